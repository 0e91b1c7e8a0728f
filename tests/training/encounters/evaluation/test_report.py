import csv
import json

import pytest
from selenium.webdriver.support.select import Select
from support.browser import check_history, embedded, tags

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


def address(tmp_path):
    return (tmp_path / "out" / "report.html").as_uri()


def test_a_browser_shows_users_text_as_text(marked_up, browser, tmp_path):
    browser.open(address(tmp_path) + "#time=0")
    assert (browser.text("#recording"), browser.text("#clock")) == ("<u>é.csv", "102.500 s")
    assert browser.text("#title").startswith(f"{MARKUP}new approaches")
    assert browser.value("document.querySelector('u')") is None
    browser.one("#play").click()
    browser.wait_until("player.position > 0")


def test_back_reload_and_links_keep_the_model_and_encounter(dataset, evaluate, browser, tmp_path):
    def view():
        controls = "[byId('model').value, byId('search').value, byId('timelines').innerHTML]"
        return *browser.value(controls), browser.text("#list"), browser.text("#player")

    evaluate(dataset)
    browser.open(address(tmp_path))
    views = [view()]
    Select(browser.one("#model")).select_by_visible_text("geometric")
    views.append(view())
    first = browser.text("#recording")
    browser.one("#next:enabled, #previous:enabled").click()
    assert {first, browser.text("#recording")} == {"yes.csv", "no.csv"}
    browser.one("#search").send_keys("YES m1")
    assert (browser.text("#recording"), browser.text("#place")) == ("yes.csv", "1 of 1")
    browser.one("#scrub").send_keys("\ue012" * 3)  # The left arrow.
    check_history(browser, view, [*views, view()])

    assert not browser.one("#absent").is_displayed()
    browser.open(address(tmp_path) + "#model=gone&encounter=gone&time=x")
    assert (browser.one("#absent").is_displayed(), view()[:2]) == (True, ("ag-gcn", ""))


def test_the_replay_shows_each_decisions_own_probability(dataset, run, evaluate, browser, tmp_path):
    write_recording(dataset / "yes.csv", approach(welcome=True, figure=pose))
    (dataset / "labels.csv").write_text(
        (dataset / "labels.csv").read_text().replace("104.5", "103")
    )
    evaluate(dataset, *RULE)
    rows = csv.DictReader(run("recognize", dataset / "yes.csv", *RULE)[1].splitlines())
    decided = [r for r in rows if r["behavior"].lower() != "unknown" and float(r["time"]) < 106.5]
    assert min(float(r["p_accommodate"]) for r in decided) < 0.3
    assert max(float(r["p_accommodate"]) for r in decided) > 0.7
    browser.open(address(tmp_path) + "#search=yes")
    shown = browser.execute_script(
        "return arguments[0].map((time) => (go({ time }, false), byId('verdict').textContent))",
        [row["time"] for row in decided],
    )
    for row, text in zip(decided, shown, strict=True):
        verdict, probability = text.split(": p = ")
        assert verdict == row["behavior"].lower()
        assert float(probability) == pytest.approx(float(row["p_accommodate"]), abs=0.006)
