import json

import pytest
from support.browser import embedded, needs_chromium, run_in_browser, tags

from group_perception.recordings import write_recording
from group_training.reports import encounters as report
from synthetic.scenes import approach, pose

RULE = ["--model", "geometric"]
MARKUP = "</script><u>{{7*7}}&"


def page(tmp_path):
    return (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


@pytest.fixture
def marked_up(dataset, evaluate, write_labels, tmp_path):
    """The report of a dataset with markup in its ids, file name and source."""
    scene = approach(welcome=True, figure=pose, rate=10, prefix=MARKUP)
    write_recording(dataset / "<u>é.csv", scene)
    write_labels(dataset, f"<u>é.csv,104.5,106.5,{MARKUP}new,{MARKUP}m0|{MARKUP}m1,accommodate,")
    (dataset / "SOURCE.txt").write_text(MARKUP)
    evaluate(dataset, *RULE)
    return page(tmp_path)


def test_users_text_stays_text_and_nothing_is_fetched(marked_up):
    found = tags(marked_up)
    assert [tag for tag, _ in found if tag in ("script", "u")] == ["script", "script"]
    assert [a[key] for _, a in found for key in ("src", "href") if key in a] == ["data:,"]
    assert embedded(marked_up)["encounters"][0]["newcomer"] == f"{MARKUP}new"


def test_the_replay_holds_the_people_the_ring_and_the_approach_pose(marked_up):
    (encounter,) = embedded(marked_up)["encounters"]
    people = {name.removeprefix(MARKUP): rows for name, rows in encounter["people"]}
    assert sorted(people) == ["m0", "m1", "m2", "new"]
    # The newcomer starts 1.6 m into a walk along -x that ends 2.5 m along, 1.71 m from the centre.
    first, *_, last = people["new"]
    assert (first[1:3], last[1:3], abs(last[3])) == ([0, 0], [-90, 0], 314)
    _, x, y, radius, goal_x, _, _ = encounter["models"][0]["geometry"][-1]
    assert (x, y, radius) == pytest.approx((-267, -5, 85), abs=10)
    assert goal_x > x


@pytest.mark.parametrize("limit", ["MAX_ENCOUNTERS", "MAX_DATA_BYTES"])
def test_a_full_report_keeps_the_worst_and_says_so(
    dataset, evaluate, write_labels, tmp_path, monkeypatch, limit
):
    write_labels(
        dataset,
        "no.csv,104,105,new,m0|m1|m2,ignore,right",
        "no.csv,105,106,new,m0|m1|m2,accommodate,wrong",
        "yes.csv,105,106,new,m0|m1|m2,ignore,false welcome",
    )
    evaluate(dataset, *RULE)
    size = len(json.dumps(embedded(page(tmp_path))["encounters"], separators=",:"))
    monkeypatch.setattr(report, limit, 2 if limit == "MAX_ENCOUNTERS" else 0.9 * size)
    assert len(evaluate(dataset, *RULE)["encounters"]) == 3
    shown = embedded(page(tmp_path))["encounters"]
    assert [encounter["split_group"] for encounter in shown] == ["false welcome", "wrong"]
    assert "leaves out the other 1." in page(tmp_path)


@needs_chromium
def test_a_browser_runs_the_replay_without_errors(marked_up, tmp_path):
    scrub = "byId('scrub').value = 0; byId('scrub').dispatchEvent(new Event('input'));"
    shown = run_in_browser(marked_up, scrub, tmp_path)
    assert "Time: 102.50 s." in shown
    assert "&lt;u&gt;é.csv</b>" in shown
    assert "u" not in dict(tags(shown))
