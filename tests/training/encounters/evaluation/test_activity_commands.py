"""`recognize` and `evaluate` with activity models, and their report."""

import csv
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from selenium.webdriver.support.select import Select
from sklearn.metrics import f1_score
from support.browser import check_history, embedded, tags
from support.played import write_matches

from group_models.activity.model import load_activity_model
from group_perception.activity.answers import reported_rows
from group_perception.activity.events import Coded
from group_perception.activity.recognizer import ActivityRecognizer
from group_perception.recordings.events import write_events
from group_training.activity import report
from group_training.activity.learning.matches import labelled_matches
from group_training.activity.learning.task import network_answers
from synthetic.activities import random_match, write_random_model

MARKUP = "=</script><u>{{7*7}}&,"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_random_model(tmp_path_factory.mktemp("model") / "model.npz")


@pytest.fixture
def matches(tmp_path):
    return write_matches(tmp_path / "matches")


def read_rows(text):
    return list(csv.DictReader(text.splitlines()))


def test_each_match_gets_a_row_for_each_step_and_agent(run, model, matches, tmp_path):
    status, out, _ = run("recognize", tmp_path / "matches" / "events.csv", "--model", model)
    assert status == 0
    for name, events in matches.events.items():
        rows = [row for row in read_rows(out) if row["match"] == name]
        whole = ActivityRecognizer(load_activity_model(model)).run(events)
        assert [row["agent"] for row in rows] == [f"p{code}" for code in whole.agents.codes]
        assert [float(row["time"]) for row in rows] == pytest.approx(whole.stamps / 1e9)
        for level, chances in whole.probabilities.items():
            assert [row[level] for row in rows] == [
                whole.classes[level][c] for c in chances.argmax(1)
            ]
            assert [float(r[f"p_{level}"]) for r in rows] == pytest.approx(chances.max(1), abs=1e-5)


def test_at_a_fixed_rate_an_agent_has_no_rows_after_its_last_event(model):
    loaded = load_activity_model(model)
    whole, schema = ActivityRecognizer(loaded).run(random_match()), loaded.info.schema
    assert len(reported_rows(schema, whole)) == len(whole)
    assert 0 < len(reported_rows(replace(schema, irregular=False), whole)) < len(whole)


def test_lacking_columns_are_named(run, refusal, model, tmp_path):
    path = tmp_path / "events.csv"
    path.write_text("match,time,agent,x,why\nm,0,a,1,2\n")
    assert "no values for y, which" in refusal("recognize", path, "--model", model)
    path.write_text("match,time,agent,X,Y\nm,0,a,1,2\n")
    status, out, err = run("recognize", path, "--model", model, "--report", tmp_path / "r.html")
    assert (status, len(read_rows(out))) == (0, 1)
    assert "no values for gold, action" in err


@pytest.mark.parametrize("command", ["recognize", "evaluate"])
def test_the_wrong_kind_of_model_or_option_is_refused(refusal, command, model, matches, dataset):
    folder = dataset.with_name("matches")
    for path in folder, folder / "events.csv":
        assert "needs an activity model" in refusal(command, path)
    for path in dataset, dataset / "yes.csv":
        assert "give a skeleton model" in refusal(command, path, "--model", model)
    assert "Leave out --up-axis" in refusal(command, folder, "--model", model, "--up-axis", "y")
    assert "No weights ship" in refusal(command, folder, "--model", "deep-lstm")


def test_a_report_needs_an_activity_model_and_a_path_of_its_own(refusal, model, matches, dataset):
    folder = dataset.with_name("matches")
    assert "Leave out --report" in refusal("recognize", dataset / "yes.csv", "--report", "r.html")
    words = "recognize", folder, "--model", model, "--report"
    assert "overwrite the input" in refusal(*words, folder / "labels.csv")
    assert "separate paths" in refusal(*words, folder.with_name("refused"))


def test_evaluate_scores_as_crossval_would(evaluate, model, matches, tmp_path):
    twin = shutil.copy(model, tmp_path / "twin.npz")
    summary = evaluate(tmp_path / "matches", "--model", model, "--model", twin)
    played, classes = labelled_matches(matches)
    loaded = load_activity_model(model)
    truth = np.concatenate([match.truth[match.samples] for match in played])
    answers = np.concatenate([network_answers(loaded, match)[0] for match in played])
    for at, level in enumerate(classes):
        true = np.array(classes[level])[truth[:, at]]
        said = np.array(loaded.info.classes[level])[answers[:, at]]
        for name, own in (summary, said), (summary["constant"], ["Nothing"] * len(true)):
            expected = f1_score(true, own, average="macro")
            assert name["levels"][level]["macro_f1"] == pytest.approx(expected)
    assert (summary["level"], len(summary["models"])) == ("group", 2)
    assert summary["macro_f1"] == summary["levels"]["group"]["macro_f1"]


def test_a_label_that_the_model_lacks_is_an_error_and_named(evaluate, model, matches, tmp_path):
    labels = tmp_path / "matches" / "labels.csv"
    labels.write_text(labels.read_text().replace("fight", "dance").replace("farm", "FARM"))
    summary = evaluate(labels.parent, "--model", model)
    assert summary["f1"]["dance"] == 0
    assert ["no group class dance" in warning for warning in summary["warnings"]] == [True]


def test_timelines_hold_the_answers_the_labels_and_the_tracks(run, model, matches, tmp_path):
    page = tmp_path / "report.html"
    _, out, _ = run("recognize", tmp_path / "matches", "--model", model, "--report", page)
    data = embedded(page.read_text())
    match = next(each for each in data["models"][0]["matches"] if each["name"] == "one")
    agent, names = match["agents"][0], data["classes"]
    rows = [row for row in read_rows(out) if (row["match"], row["agent"]) == ("one", "p0")]
    said = [names["individual"][code] for code in agent["individual"] if code >= 0]
    assert said == [row["individual"] for row in rows]
    fights = np.flatnonzero(np.array(agent["groupLabel"]) == names["group"].index("fight"))
    times = match["start"] + (agent["first"] + fights[[0, -1]]) * match["width"]
    assert times == pytest.approx([15, 20], abs=1)
    assert max(max(each["x"] + each["y"]) for each in match["agents"]) == 1000
    assert "This model has no temporal attention." in page.read_text()


def test_a_full_report_keeps_the_worst_and_says_so(evaluate, model, tmp_path, monkeypatch):
    write_matches(tmp_path / "matches", ["a", "b", "c"])
    pages = []
    for cells in report.MAX_CELLS, 800:
        monkeypatch.setattr(report, "MAX_CELLS", cells)
        evaluate(tmp_path / "matches", "--model", model)
        pages.append((tmp_path / "out" / "report.html").read_text())
    whole, cut = ([m["right"] for m in embedded(p)["models"][0]["matches"]] for p in pages)
    assert cut == sorted(whole, key=lambda right: min(right.values()))[:2]
    assert "shows 2 of the 3 matches" in pages[1]


def test_a_browser_shows_attention_and_users_text_as_text(run, browser, tmp_path):
    model = write_random_model(tmp_path / "dual.npz", "dual-attention-lstm")
    events = random_match()
    agents = Coded(events.agents.codes, tuple(MARKUP + name for name in events.agents.names))
    write_events(tmp_path / "<u>.csv", {MARKUP: replace(events, agents=agents)})
    page = tmp_path / "report.html"
    _, out, _ = run("recognize", tmp_path / "<u>.csv", "--model", model, "--report", page)
    assert read_rows(out)[0]["match"] == f"'{MARKUP}"
    found = tags(page.read_text())
    assert [a[key] for _, a in found for key in ("src", "href") if key in a] == ["data:,"]
    browser.open(page.as_uri() + "#time=0")
    browser.one("#play").click()
    browser.wait_until("player.position > 1")
    assert browser.value("document.querySelector('u')") is None
    for text in "Temporal attention", "most attention on", f"{MARKUP}p0":
        assert text in browser.text("body")


def test_back_reload_and_links_keep_the_model_match_and_agent(
    evaluate, model, matches, browser, tmp_path
):
    def view():
        controls = "[...document.querySelectorAll('select')].map((each) => each.value)"
        pictures = "[...document.querySelectorAll('.lane canvas')].map((each) => each.toDataURL())"
        return browser.value(controls), browser.value(pictures), browser.text(".browser")

    other = write_random_model(tmp_path / "dual.npz", "dual-attention-lstm")
    summary = evaluate(tmp_path / "matches", "--model", model, "--model", other)
    browser.open((tmp_path / "out" / "report.html").as_uri())
    titles = re.findall(r"individual (\d+)%, group (\d+)% right", browser.text("#match"))
    for shares, scores in zip(np.array(titles, int).T, summary["levels"].values(), strict=True):
        assert shares.min() <= 100 * scores["accuracy"] < shares.max() + 1
    colors = "new Set([...document.querySelectorAll('.legend')].slice(0, 2)"
    colors += ".flatMap((legend) => [...legend.children]).map((each) => {})).size"
    assert browser.value(colors.format("each.innerText")) == browser.value(
        colors.format("each.firstChild.style.background")
    )

    views = [view()]
    Select(browser.one("#match")).select_by_index(1)
    views.append(view())
    Select(browser.one("#model")).select_by_index(1)
    views.append(view())
    browser.one("#timelines button").click()
    assert browser.one("#agent").get_attribute("value") == "p0"
    assert browser.text("#timelines [aria-pressed=true]") == "p0"
    check_history(browser, view, [*views, view()])
