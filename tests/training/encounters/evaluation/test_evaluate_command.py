import shutil
import subprocess
import sys
import tracemalloc

import pytest

from group_models.inference import find_model_file, load_model
from group_perception.frames import SECOND
from group_perception.intake import InputSettings
from group_perception.pipeline import Pipeline
from group_perception.recordings import read_recording, write_recording
from group_perception.recordings.bag_writer import bag_writer, write_bag
from group_perception.recordings.decision_bag import DecisionBag
from group_perception.settings import PipelineSettings
from group_training.datasets.labels import read_labels
from group_training.encounters.evaluation import replay
from synthetic.scenes import START, approach, edit, pose

RULE = ["--model", "geometric"]
PEOPLE = "new,m0|m1|m2"


def frames(**options):
    return approach(**{"welcome": True, "figure": pose, "rate": 10} | options)


def value(result, name, model="geometric"):
    return result["models"][model]["per_moment"][name]["value"]


def test_a_dataset_is_scored_beside_the_baselines(dataset, evaluate):
    result = evaluate(dataset)
    assert list(result["models"]) == ["ag-gcn", "geometric", "always-accommodate", "always-ignore"]
    assert result["models"]["ag-gcn"]["trained_on"] == load_model().trained_on
    assert (value(result, "macro_f1"), value(result, "false_welcome_rate")) == (1, 0)
    assert value(result, "macro_f1", "always-ignore") == pytest.approx(1 / 3)
    assert (result["dataset"]["seconds"], result["dataset"]["trials"]) == (4, 2)
    assert result["models"]["geometric"]["unlabelled_welcomes"]["spells"] == 2


def test_rows_that_are_left_out_are_counted(dataset, evaluate, write_labels):
    words = "accommodate", "", " ", "Unsure"
    labels = write_labels(dataset, *(f"yes.csv,104,106,{PEOPLE},{w}," for w in words), ",,,,,,")
    assert evaluate(labels, *RULE)["warnings"][1:] == [
        "Rows that are unlabelled, left out: 2.",
        "Rows that are unsure, left out: 1.",
    ]


def test_the_source_is_quoted_first_everywhere(dataset, run, tmp_path):
    (dataset / "SOURCE.txt").write_text("Stick figures.\n")
    _, out, _ = run("evaluate", dataset, *RULE, "--out", tmp_path)
    assert out.startswith("Source: Stick figures.\n")
    assert "geometric: trained on: nothing" in out
    assert (tmp_path / "metrics.json").read_text().startswith('{\n "source": "Stick figures.",')
    assert "Stick figures." in (tmp_path / "report.html").read_text("utf-8").split("</header>")[0]


def test_models_share_one_reading_and_keep_apart(dataset, evaluate, tmp_path, monkeypatch):
    copy, read = shutil.copy(find_model_file("ag-gcn"), tmp_path), []
    monkeypatch.setattr(replay, "read_recording", lambda *a: read.append(a) or read_recording(*a))
    models = evaluate(dataset, "--model", "ag-gcn", "--model", copy, "--model", "ag-gcn")["models"]
    assert (len(read), len(models)) == (2, 5)
    assert models["ag-gcn"] == models[f"ag-gcn ({copy})"]


def test_pipeline_options_apply_and_misses_count(dataset, evaluate):
    result = evaluate(dataset, *RULE, "--newcomers", "nobody")
    assert (value(result, "macro_f1"), value(result, "ece")) == (0, None)
    course = result["models"]["geometric"]["per_encounter"]
    assert (course["time_to_decision"]["value"], course["never_right"]["value"]) == (None, 1)


def test_input_options_apply_and_wrong_units_are_an_error(dataset, evaluate, refusal, write_labels):
    big = edit(approach(welcome=True, rate=10), lambda _, p: p._replace(points=p.points * 1000))
    write_recording(dataset / "mm.csv", big)
    write_labels(dataset, f"mm.csv,104.5,106.5,{PEOPLE},accommodate,")
    assert "No verdict in any label: mm.csv: " in refusal("evaluate", dataset, *RULE)
    assert value(evaluate(dataset, *RULE, "--units", "mm"), "accuracy") == 1


def test_recordings_are_found_in_labels_by_path_or_by_name(dataset, evaluate, tmp_path):
    elsewhere = shutil.copy(dataset / "labels.csv", tmp_path)
    for labels in (dataset / "labels.csv", elsewhere):
        result = evaluate(dataset / "no.csv", "--labels", labels, *RULE)
        assert result["dataset"]["encounters"] == {"accommodate": 0, "ignore": 1}
        assert "Labels of other recordings, left out: 1." in result["warnings"]
        assert result["models"]["geometric"]["per_moment"]["macro_f1"]["low"] is None


def test_a_namesake_does_not_get_another_recordings_labels(dataset, refusal, tmp_path):
    twin = shutil.copy(dataset / "yes.csv", tmp_path / "no.csv")
    assert "has no label for" in refusal("evaluate", twin, "--labels", dataset / "labels.csv")
    (tmp_path / "third").mkdir()
    labels = shutil.copy(dataset / "labels.csv", tmp_path / "third")
    error = refusal("evaluate", twin, dataset / "no.csv", "--labels", labels)
    assert "Several recordings are called no.csv" in error


def test_a_small_overhang_is_not_scored(dataset, evaluate, write_labels):
    write_labels(dataset, f"./yes.csv,105,107.5,{PEOPLE},accommodate,")
    result = evaluate(dataset, *RULE)
    assert (result["dataset"]["seconds"], value(result, "accuracy")) == (1.9, 1)


@pytest.mark.parametrize(
    ("row", "text"),
    [
        (f"yes.csv,4,6,{PEOPLE},ignore,", "from 4.0 to 6.0 s lies outside the recording, which"),
        (f"yes.csv,104,109,{PEOPLE},ignore,", "runs from 100.0 to 106.9 s"),
        (f"yes.csv,107,107.5,{PEOPLE},ignore,", "lies outside"),
        (f"yes.csv,104.001,104.002,{PEOPLE},ignore,", "too short"),
        (f"yes.csv,0,1e9,{PEOPLE},ignore,", "lasts over 24 hours"),
        (f"yes.csv,104,106,{PEOPLE},welcome,", "unknown class 'welcome'; write accommodate or"),
        ("yes.csv,104,106,new,m0|m9,ignore,", "names 'm9', who is not in"),
        ("yes.csv,104,106,New,m0|m1,ignore,", "(ids seen: 'm0', 'm1', 'm2', 'new')"),
        (f"gone.csv,104,106,{PEOPLE},ignore,", "names the recording 'gone.csv', but"),
        (f"yes.csv,104,106,{PEOPLE},,", "has no labelled row"),
    ],
)
def test_a_bad_label_is_named(dataset, refusal, write_labels, row, text):
    write_labels(dataset, row)
    assert text in refusal("evaluate", dataset, *RULE)


def test_bad_arguments_are_named(dataset, refusal, run):
    assert "recordings and --labels" in refusal("evaluate", dataset / "yes.csv")
    assert "nowhere does not exist" in refusal("evaluate", dataset / "nowhere")
    assert "yes.csv is not a bag" in refusal("evaluate", dataset, "--recorded")
    assert "is a file" in run("evaluate", dataset, "--out", dataset / "yes.csv")[2]


def test_labels_use_lasting_ids(dataset, evaluate, refusal, write_labels):
    def rename(time, person):
        return person._replace(id="later") if person.id == "new" and time > 2 else person

    write_recording(dataset / "yes.csv", edit(frames(), rename))
    assert value(evaluate(dataset, *RULE), "accuracy") == 1
    write_labels(dataset, "yes.csv,104.5,106.5,later,m0|m1|m2,accommodate,")
    assert "'later', who first had the id 'new'" in refusal("evaluate", dataset, *RULE)


def test_someone_whom_the_sensor_lost_is_a_miss_with_a_warning(dataset, evaluate):
    lost = edit(frames(), lambda time, p: None if p.id == "new" and time > 1 else p)
    write_recording(dataset / "yes.csv", lost)
    result = evaluate(dataset, *RULE)
    assert result["encounters"][0]["models"]["geometric"]["moments"]["missed"] == 80
    assert "'new' is not tracked during the label of yes.csv" in result["warnings"][-1]


@pytest.mark.parametrize(("storage", "suffix"), [("mcap", "mcap"), ("sqlite3", "db3")])
def test_an_emptied_bag_is_named(dataset, refusal, write_labels, storage, suffix):
    write_bag(dataset / "walk", frames(), storage=storage)
    file = dataset / "walk" / f"walk.{suffix}"
    file.write_bytes(b"")
    write_labels(dataset, f"walk,101,102,{PEOPLE},ignore,")
    assert f"{file} is truncated" in refusal("evaluate", dataset, *RULE)
    assert f"{file} is truncated" in refusal("evaluate", dataset, "--recorded")


def test_time_that_starts_again_is_refused(dataset, refusal, write_labels):
    with bag_writer(dataset / "walk") as bag:
        for number, frame in enumerate(frames() * 2):
            header = bag.header(frame.stamp, "map")
            bag.write("/skeletons", number, bag.types["group_msgs/msg/SkeletonArray"](header, []))
    write_labels(dataset, f"walk,101,102,{PEOPLE},ignore,")
    assert "Time jumps back from 106.9 to 100.0 s" in refusal("evaluate", dataset, *RULE)


def record_live(path, scene, model):
    """A bag of the input and of the messages that the node fills from it."""
    write_bag(path, scene)
    scene = list(read_recording(path, InputSettings()))  # With the precision of the wire.
    with bag_writer(path) as bag:
        sent = (bag.write_frame(frame) or frame for frame in scene)
        assert list(DecisionBag(bag).run(Pipeline(model), sent))


def test_a_recorded_topic_scores_as_its_replay_does(dataset, evaluate, write_labels):
    gap = [frame for frame in frames(rate=30) if not 4 < (frame.stamp - START) / SECOND < 4.8]
    record_live(dataset / "a", gap, load_model("geometric"))
    record_live(dataset / "b", frames(welcome=False), load_model("geometric"))
    write_labels(dataset, f"a,102,106,{PEOPLE},accommodate,", f"b,100,107,{PEOPLE},ignore,")
    result = evaluate(dataset, "--recorded")
    recorded, replayed, *constants = result["models"].values()
    assert "live decisions of geometric" in recorded.pop("trained_on")
    del replayed["trained_on"]
    assert (recorded, len(constants)) == (replayed, 2)
    assert 0 < value(result, "accuracy", "recorded") < 1


def test_a_bag_without_the_recorded_topic_lists_what_it_holds(dataset, refusal, write_labels):
    write_bag(dataset / "walk", frames())
    write_labels(dataset, f"walk,101,102,{PEOPLE},ignore,")
    error = refusal("evaluate", dataset, "--recorded", "verdicts")
    assert "no messages on verdicts; it holds /skeletons" in error


def test_a_recorded_probability_that_is_no_number_is_named(dataset, refusal, write_labels):
    broken = load_model("geometric")
    broken.classify = lambda history, present, _: (present[:, 0] * float("nan"), present)
    record_live(dataset / "walk", frames(), broken)
    write_labels(dataset, f"walk,101,102,{PEOPLE},ignore,")
    assert "on /group_behavior has a behavior, prob" in refusal("evaluate", dataset, "--recorded")


def test_unlabelled_time_takes_no_memory(dataset, monkeypatch):
    scene, labels = frames(rate=5), read_labels(dataset / "labels.csv")[:1]

    def held_after(repeats):
        def read(*_):
            for repeat in range(repeats):
                yield from (f._replace(stamp=f.stamp + 7 * repeat * SECOND) for f in scene)
            snapshot = tracemalloc.take_snapshot()
            ours = snapshot.filter_traces([tracemalloc.Filter(True, "*/group_training/*")])
            sizes.append(sum(trace.size for trace in ours.traces))

        sizes, models = [], {"rule": replay.Scored.of(replay.load("geometric", "cpu", ""))}
        monkeypatch.setattr(replay, "read_recording", read)
        tracemalloc.start()
        try:
            replay.Evaluation(models, InputSettings(), PipelineSettings()).add({dataset: labels})
        finally:
            tracemalloc.stop()
        return sizes[0]

    assert held_after(20) < held_after(2) + 8000


def test_it_imports_neither_ros_nor_torch_nor_matplotlib(dataset, tmp_path):
    script = (
        "import sys; from group_training.cli import main; status = main(sys.argv[1:]);"
        "sys.exit(status or bool({'rclpy', 'torch', 'matplotlib', 'sklearn'} & set(sys.modules)))"
    )
    words = ["evaluate", dataset, "--device", "cpu", "--out", tmp_path / "out"]
    subprocess.run([sys.executable, "-c", script, *words], check=True, capture_output=True)
