"""Whatever a file holds, its reader gives a usable result or an error that a user can act on."""

import io
import json
import zipfile
from argparse import Namespace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.damage import damaged_bytes, damaged_text

from group_models import layouts
from group_models.errors import GroupBehaviorError
from group_models.inference import load_model
from group_perception.cli.options import settings_from
from group_perception.intake import InputSettings
from group_perception.pipeline import Pipeline
from group_perception.recordings import read_recording, write_recording
from group_perception.recordings.bag_writer import write_bag
from group_perception.recordings.tables import table
from group_perception.settings import PipelineSettings
from group_training.commands.learning import runs
from group_training.congreg8 import labelled_trials
from group_training.datasets.labels import read_labels, write_labels
from group_training.sbu import convert_sbu
from group_training.simulation import MotionLibrary
from synthetic import captures, scenes, sensors

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

FRAMES = scenes.approach(welcome=True, seconds=0.7, rate=10, size=2)
POSES = scenes.approach(welcome=True, seconds=0.7, rate=10, size=2, figure=scenes.pose)
ROLES = PipelineSettings(members=("m0", "m1"), newcomers=("new",))
MODEL = Path(__file__).parent / "releases/0.1.0/graph.npz"
LABELS = """recording,start,end,newcomer,members,label,split_group
a.csv,1.5,3,new,m0|m1,accommodate,g1
a.csv,3,4.5,new,m0|m1,ignore,g1
b,0,2,robot,1|2|3,ignore,
"""


def points(layout):
    return captures.named_points(scenes.edit(FRAMES, lambda _, p: sensors.as_layout(p, layout)))


def turning(named):
    return {name: (track, np.zeros(len(track))) for name, track in named.items()}


def saved(write, *content, **options):
    with TemporaryDirectory() as folder:
        write(Path(folder, "take"), *content, **options)
        path = max(Path(folder).rglob("take*"))
        return path.read_bytes()


def bvh():
    def joint(name, offset, *children):
        channels = "CHANNELS 3 Zrotation Yrotation Xrotation"
        return f"JOINT {name}\n{{\nOFFSET {offset}\n{channels}\n{''.join(children)}}}\n"

    def limb(side, names, x, y):
        lower = joint(side + names[1], "0 -4 0", joint(side + names[2], "0 -4 1"))
        return joint(side + names[0], f"{x} {y} 0", lower)

    limbs = [
        limb(side, names, x, y)
        for side, x in (("Left", 1), ("Right", -1))
        for names, y in ((("UpLeg", "Leg", "Foot"), 0), (("Arm", "ForeArm", "Hand"), 5))
    ]
    body = joint("Hips", "0 9 0", joint("Head", "0 7 0"), *limbs).replace("JOINT", "ROOT", 1)
    rows = "".join(f"{frame} " * 42 + "\n" for frame in range(16))
    return f"HIERARCHY\n{body}MOTION\nFrames: 16\nFrame Time: 0.1\n{rows}"


def workbook(path):
    book = openpyxl.Workbook()
    for row in (("group", "label"), (1, 0), (1, 1), ("t1", 1)):
        book.active.append(row)
    book.save(path)


def recognize(path, model="geometric", **settings):
    frames = read_recording(path, InputSettings(**settings))
    for decision in Pipeline(load_model(model), ROLES).run(frames):
        assert 0 <= decision.p_accommodate <= 1


def use_labels(path):
    labels = read_labels(path)
    write_labels(path, labels)
    assert read_labels(path) == labels


def use_layout(path):
    write_recording(take := path.with_name("take.csv"), FRAMES)
    recognize(take, "ag-gcn", layouts=(str(path),))


def use_config(path):
    args = Namespace(out=path.parent, config=path)
    runs.apply_config(args)
    for section in runs.SECTIONS:
        settings_from(args, section)


def use_model(path):
    for decision in Pipeline(load_model(path), ROLES).run(FRAMES):
        assert 0 <= decision.p_accommodate <= 1


def use_motion(path):
    for part in MotionLibrary([path.parent]).__dict__.values():
        assert isinstance(part, str) or (part.size and np.isfinite(part).all())


def use_sheet(path):
    path.with_name("Group1").mkdir()
    path.with_name("Group1").joinpath("1.csv").touch()
    assert labelled_trials(path.parent)[0].value in (0, 1)


def use_sbu(path):
    convert_sbu(path.parents[3], path.with_name("out"))
    assert read_labels(path.with_name("out") / "labels.csv")


CONFIG = {"epochs": 3, "width": 0.5, "mirror": False, "layouts": ["a.yaml"], "units": "mm"}
SBU_ROWS = "".join(f"{row}{',0.5,0.25,2.5' * 30}\n" for row in range(1, 4))
KINDS = {
    "skeleton.csv": (lambda: saved(write_recording, FRAMES).decode(), recognize),
    "pose.csv": (lambda: saved(write_recording, POSES).decode(), recognize),
    "markers.csv": (lambda: captures.motive_text({"Marker": points("motive37")}), recognize),
    "bones.csv": (
        lambda: captures.motive_text({"Bone": turning(points("motive_bones"))}),
        recognize,
    ),
    "bodies.csv": (
        lambda: captures.motive_text(
            {"Rigid Body": turning({p: points("coco17")[f"{p}:nose"] for p in ("m0", "m1", "new")})}
        ),
        recognize,
    ),
    "take.trc": (lambda: captures.trc_text(points("coco17")), recognize),
    "take.c3d": (lambda: saved(captures.write_c3d, points("coco17")), recognize),
    "take.mcap": (lambda: saved(write_bag, FRAMES), recognize),
    "packed.mcap": (lambda: saved(write_bag, FRAMES, compress=True), recognize),
    "take.db3": (lambda: saved(write_bag, FRAMES, storage="sqlite3"), recognize),
    "labels.csv": (lambda: LABELS, use_labels),
    "layout.yaml": (Path(layouts.__file__).with_name("coco17.yaml").read_text, use_layout),
    "settings.json": (lambda: json.dumps(CONFIG, indent=1), use_config),
    "model.npz": (MODEL.read_bytes, use_model),
    "walk.bvh": (bvh, use_motion),
    "labels.xlsx": (lambda: saved(workbook), use_sheet),
    "s01s02/01/001/skeleton_pos.txt": (lambda: SBU_ROWS, use_sbu),
}
TEXT_INSIDE = {"labels.xlsx": "xl/worksheets/sheet1.xml", "model.npz": "info.npy"}


@cache
def sample(name):
    return KINDS[name][0]()


def use(name, content, function=None):
    with TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return (function or KINDS[name][1])(path)


def damaged_inside(archive, member, random):
    """An archive whose checksums hold, as after an edit by hand."""
    with zipfile.ZipFile(io.BytesIO(archive)) as source:
        parts = {name: source.read(name) for name in source.namelist()}
    if member.endswith(".npy"):
        text = json.dumps(json.loads(np.load(io.BytesIO(parts[member])).tobytes()), indent=0)
        text = damaged_text(text, random)
        np.save(stream := io.BytesIO(), np.frombuffer(text.encode(), np.uint8))
        parts[member] = stream.getvalue()
    else:
        parts[member] = damaged_text(parts[member].decode().replace(">", ">\n"), random).encode()
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as target:
        for name, data in parts.items():
            target.writestr(name, data)
    return stream.getvalue()


def damaged(name, random):
    content = sample(name)
    if isinstance(content, str):
        return damaged_text(content, random)
    if name in TEXT_INSIDE and random.randrange(3):
        return damaged_inside(content, TEXT_INSIDE[name], random)
    return damaged_bytes(content, random)


@pytest.mark.parametrize("name", KINDS)
def test_each_sample_is_valid(name):
    use(name, sample(name))


@pytest.mark.parametrize("name", KINDS)
@given(random=st.randoms(use_true_random=True))
def test_a_damaged_file_is_read_or_refused_in_one_line(name, random):
    message = ""
    try:
        use(name, damaged(name, random))
    except GroupBehaviorError as error:
        message = str(error)
    assert len(message) < 1000
    assert "\n" not in message


@pytest.mark.parametrize("name", ["skeleton.csv", "pose.csv"])
@given(random=st.randoms(use_true_random=True))
def test_the_length_of_a_block_changes_nothing(name, random):
    def read(path):
        try:
            frames = read_recording(path, InputSettings())
            return [(f.stamp, p.id, p.points.astype("f4")) for f in frames for p in f.people]
        except GroupBehaviorError:
            return "refused"

    text, quarter = damaged(name, random), len(sample(name)) // 4
    with np.errstate(over="ignore"):
        expected = use(name, text, read)
        with patch.object(table, "BLOCK_CHARACTERS", quarter):
            found = use(name, text, read)
    np.testing.assert_equal(found, expected)
