"""Ids and words that look the same are the same, wherever they enter."""

from dataclasses import replace

import numpy as np
import pytest
from support.played import event, message
from support.replay import Replay, assert_same_frames, ids

from group_perception.activity.events import Coded, Vocabulary
from group_perception.activity.intake import EventIntake
from group_perception.activity.stepping import whole_match
from group_perception.frames import Frame, pose_person
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording, write_recording
from group_perception.settings import PipelineSettings
from group_training.activity.learning.schema_fitting import _vocabulary
from group_training.datasets.files import recording_path
from group_training.datasets.labels import read_labels
from synthetic import captures, scenes
from synthetic.activities import random_checkpoint, random_match
from synthetic.sensors import encode_all

JOINED, APART = "zo\u00eb", "zoe\u0308"
FRAMES = [
    frame._replace(people=(frame.people[0]._replace(id=name),))
    for frame, name in zip(
        scenes.approach(welcome=True, seconds=0.3, rate=10.0), (APART, JOINED, APART), strict=True
    )
]


@pytest.mark.parametrize("source", ["skeletons", "people", "yolo", "ros4hri", "mocap_bodies"])
def test_messages(source):
    frames = Replay(encode_all(source, FRAMES), source=source).frames
    assert [ids(frame) for frame in frames] == [[JOINED]] * 3


def test_joint_names_in_full_width_letters(tmp_path):
    path, wide = tmp_path / "take.csv", "".join(chr(ord(letter) + 0xFEE0) for letter in "left_ear")
    write_recording(path, FRAMES)
    expected = list(read_recording(path, InputSettings()))
    text = path.read_text("utf-8")
    assert "left_ear" in text
    path.write_text(text.replace("left_ear", wide), "utf-8")
    assert_same_frames(list(read_recording(path, InputSettings())), expected)


@pytest.mark.parametrize(("sent", "given"), [(JOINED, APART), (APART, JOINED)])
@pytest.mark.parametrize("source", ["skeletons", "mocap_bodies"])
def test_the_robots_id(source, sent, given):
    if source == "skeletons":
        wires = encode_all(source, [Frame(1, (pose_person(sent, 1.0, 2.0, 0.0),))])
    else:
        body = FRAMES[0].people[0]._replace(id=sent)
        wires = encode_all(source, [Frame(1, (body,))], segments=False)
    (frame,) = Replay(wires, source=source, robot_id=given).frames
    assert frame.people[0].is_robot


def test_files(tmp_path):
    write_recording(tmp_path / "take.csv", FRAMES)
    person = FRAMES[0].people[0]
    joints = zip(person.layout.joints, person.points, strict=True)
    points = {f"{APART}:{joint}": np.tile(point, (3, 1)) for joint, point in joints}
    (tmp_path / "take.trc").write_text(captures.trc_text(points), "utf-8")
    for path in tmp_path.iterdir():
        assert [ids(frame) for frame in read_recording(path, InputSettings())] == [[JOINED]] * 3


def test_settings():
    settings = PipelineSettings(members=(APART, "Zo\u00eb"), newcomers=(f"{APART}2",))
    assert (settings.members, settings.newcomers) == ((JOINED, "Zo\u00eb"), (f"{JOINED}2",))
    inputs = InputSettings(rigid_bodies=(f"{APART}={APART}",), layouts=(APART,))
    assert (inputs.people_by_rigid_body, inputs.layouts) == ({JOINED: JOINED}, (APART,))


def test_labels(tmp_path):
    header = "recording,start,end,newcomer,members,label,split_group"
    (tmp_path / "labels.csv").write_text(
        f"{header}\n{JOINED},0,1,{APART}2,a|{APART},ignore,", "utf-8"
    )
    (tmp_path / APART).touch()
    (label,) = read_labels(tmp_path / "labels.csv")
    assert (label.newcomer, label.members) == (f"{JOINED}2", ("a", JOINED))
    assert recording_path(tmp_path, label.recording).exists()


def shouted(events):
    codes, names = events.categories["action"]
    codes = np.where((codes >= 0) & (np.arange(len(codes)) % 2 == 0), codes + len(names), codes)
    return replace(events, categories={"action": Coded(codes, (*names, *map(str.upper, names)))})


def test_words_in_training_and_in_recorded_events():
    events, schema = random_match(), random_checkpoint().info.schema
    assert _vocabulary([shouted(events)], "action") == ("dig", "move", "shoot")
    found, expected = (
        [steps.rows.shares for steps in whole_match(schema, each)]
        for each in (shouted(events), events)
    )
    np.testing.assert_equal(found, expected)


def test_live_events():
    schema = replace(random_checkpoint().info.schema, categories={"action": ("a", "Caf\u00e9")})
    sent = message(1, event(APART, action="CAFE\u0301"), match=APART)
    instant = EventIntake(schema).read(sent)
    assert (instant.match, instant.agents, instant.words) == (JOINED, [JOINED], [[1]])


def test_a_stored_vocabulary_keeps_the_words_that_it_told_apart():
    vocabulary = Vocabulary(("Run", "Walk", "run"))
    assert [*map(vocabulary.code, ("Run", "run", "RUN", "walk", "sit"))] == [0, 2, 2, 1, -1]
