"""What the people show of the set-up: the up axis, the depth's unit, and a camera without TF."""

import cmath
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from support.replay import Replay

from group_models.inference import load_model
from group_models.layouts import POSE
from group_perception.frames import SECOND, Frame
from group_perception.intake import InputSettings
from group_perception.intake.checks.camera_pose import CameraPoseCheck
from group_perception.intake.checks.up_axis import up_axis_of
from group_perception.pipeline import Pipeline
from group_perception.recordings import read_recording, write_recording
from group_perception.results import Behavior
from group_training.cli import main
from synthetic import scenes, sensors
from synthetic.sensors import OPTICAL, header, message, placement, wire

Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
CAMERA = "camera_optical_frame"
both_answers = pytest.mark.parametrize("welcome", [True, False], ids=["welcome", "refusal"])


def scene(welcome=False, **options):
    return scenes.approach(welcome=welcome, rate=10.0, **options)


def seconds(frame):
    return (frame.stamp - scenes.START) / SECOND


def run(frames):
    """The verdicts in order, and the problems."""
    pipeline = Pipeline(load_model("ag-gcn"))
    return scenes.verdicts(list(pipeline.run(frames))), " ".join(pipeline.problems_seen)


def expected(welcome):
    return Behavior.ACCOMMODATE if welcome else Behavior.IGNORE


def motive_wires(source, frames):
    """Motive turns the bodies' own axes too, so each still faces along its x axis."""
    wires = []
    for frame in frames:
        head = header(frame.stamp, "map")
        poses = {p.id: sensors.pose(Y_UP.T @ sensors.torso(p) @ Y_UP) for p in frame.people}
        if source == "poses":
            kind = "geometry_msgs/PoseStamped"
            wires += [wire(f"/{n}/pose", message(kind, header=head, pose=poses[n])) for n in poses]
        else:
            kind = "mocap4r2_msgs/RigidBody"
            bodies = [message(kind, rigid_body_name=name, pose=poses[name]) for name in poses]
            wires.append(wire("/rigid_bodies", sensors.rigid_bodies(head, bodies)))
    return wires


@both_answers
@pytest.mark.parametrize("source", ["mocap_bodies", "poses"])
@pytest.mark.parametrize("center", [0j, 1 - 1.5j])
def test_y_up_rigid_bodies_need_no_setting(source, center, welcome):
    replay = Replay(motive_wires(source, scene(welcome, center=center)), source=source)
    assert run(replay.frames)[0][-1] is expected(welcome)
    assert replay.frames[-1].people[0].points[0, 2] == pytest.approx(0.93)
    assert "y points up" in " ".join(replay.log)


def test_y_up_markers_need_no_setting():
    frames = [sensors.seen_from(frame, Y_UP, "map") for frame in scene(welcome=True)]
    replay = Replay(sensors.encode_all("mocap_markers", frames), source="mocap_markers")
    assert run(replay.frames)[0][-1] is Behavior.ACCOMMODATE


@given(
    st.lists(
        st.tuples(
            *[st.floats(-6, 6)] * 2, st.floats(0.8, 2), st.floats(-4, 4), st.floats(-0.2, 0.2)
        ),
        min_size=2,
        max_size=6,
    ),
    st.sampled_from("yz"),
)
def test_the_up_axis_is_right_or_in_doubt(bodies, up):
    poses = np.array(
        [
            [(x, y, z), (x + math.cos(yaw), y + math.sin(yaw), z + nod)]
            for x, y, z, yaw, nod in bodies
        ]
    )
    poses = poses @ Y_UP[:3, :3] if up == "y" else poses
    is_a_line = not np.ptp(poses[..., 2])
    assert is_a_line or up_axis_of([(POSE, pose[None]) for pose in poses], 1) in (up, "auto")


@pytest.mark.parametrize("floor", [-1.6, -0.75, 3])
def test_y_up_poses_whose_origin_is_off_the_floor_are_not_taken_for_z_up(floor):
    places = [(0, 0.4), (0.8, 1.3), (3, 2.0)]
    poses = [np.array([[(x, floor + 1, z), (math.nan,) * 3]]) for x, z in places]
    assert up_axis_of([(POSE, pose) for pose in poses], 1) == "auto"


@both_answers
def test_y_up_positions_in_a_table_need_no_setting(tmp_path, welcome):
    rows = ["time,person,joint,x,y,z"]
    for frame in scene(welcome, figure=scenes.pose):
        for person in frame.people:
            for joint, (x, y, _) in zip(POSE.joints, person.points, strict=True):
                rows.append(f"{seconds(frame)},{person.id},{joint},{x},1.7,{-y}")
    (tmp_path / "take.csv").write_text("\n".join(rows))
    assert run(read_recording(tmp_path / "take.csv", InputSettings()))[0][-1] is expected(welcome)


def test_there_is_no_verdict_while_the_up_axis_is_in_doubt():
    def in_a_row(frame):
        places = [(0, 0), (1.2, math.pi), (max(5 - 0.8 * seconds(frame), 2.2), math.pi)]
        people = [
            scenes.skeleton(f"p{n}", x - 1.5j - 0.03j * n, a) for n, (x, a) in enumerate(places)
        ]
        return frame._replace(people=tuple(people))

    wires = motive_wires("mocap_bodies", map(in_a_row, scene()))
    verdicts, problems = run(Replay(wires, source="mocap_bodies").frames)
    assert verdicts == []
    assert "whether y or z points up" in problems
    assert run(Replay(wires, source="mocap_bodies", up_axis="y").frames) == ([Behavior.IGNORE], "")


@pytest.mark.parametrize(
    ("scale", "units", "divisor"),
    [(1e-3, "m", 1), (1e-3, "km", 1), (1e3, "m", 1000), (1e3, "mm", 1000)],
)
def test_yolos_depth_in_other_units_names_its_divisor(tmp_path, capsys, scale, units, divisor):
    camera = np.array([0.2, 0, 1.1])

    def scaled(person):
        return person._replace(points=camera + (person.points - camera) * scale)

    frames = [f._replace(people=tuple(map(scaled, f.people))) for f in scene(seconds=1)]
    wires, advice = sensors.encode_all("yolo", frames), f"depth_image_units_divisor to {divisor},"
    assert advice in run(Replay(wires, source="yolo", units=units).frames)[1]
    assert main(["recognize", str(sensors.write_bag(tmp_path / "bag", wires)), "--units", units])
    assert advice in capsys.readouterr().err


@pytest.mark.parametrize("axes", [np.eye(3), OPTICAL[:3, :3]], ids=["z up", "y down"])
@pytest.mark.parametrize("count", [1, 4])
def test_hip_centred_skeletons_are_named(count, axes):
    def centred(person):
        return person._replace(points=(person.points - person.points[11:13].mean(axis=0)) @ axes)

    frames = [f._replace(people=tuple(map(centred, f.people[:count]))) for f in scene(seconds=2)]
    assert "centred on its own hips" in run(frames)[1]


def filmed(frames, pose_at):
    return [sensors.seen_from(f, pose_at(seconds(f)) @ OPTICAL, CAMERA) for f in frames]


def tilted(pitch, roll=0):
    matrix = placement(-4, 0.5, 2)
    matrix[:3, :3] = Rotation.from_euler("yx", [pitch, roll], degrees=True).as_matrix()
    return matrix


def through_intake(frames):
    return Replay(sensors.encode_all("skeletons", frames)).frames


@both_answers
@pytest.mark.parametrize(("pitch", "roll"), [(20, 0), (45, 0), (-15, 20)])
def test_a_tilted_camera_is_levelled(pitch, roll, welcome):
    frames = through_intake(filmed(scene(welcome), lambda _: tilted(pitch, roll)))
    verdicts, problems = run(frames)
    assert verdicts[-1] is expected(welcome)
    assert "tilted" in problems
    assert np.ptp([person.points[0, 2] for person in frames[-1].people]) < 0.02


@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize(
    "motion", [(0.3, 0, 0), (-0.2, 0, 0), (0, 0.15, 0), (0, 0, 0.1), (0.2, 0.1, -0.05)]
)
@pytest.mark.parametrize("start", [0, 3])
def test_a_moving_camera_gives_no_welcome_and_ends_without_a_verdict(start, motion, size):
    def pose_at(time):
        x, y, yaw = np.multiply(motion, max(time - start, 0))
        return placement(x - 4, y, 1.2, yaw)

    pipeline = Pipeline(load_model("ag-gcn"))
    frames = through_intake(filmed(scene(size=size), pose_at))
    decisions = [decision for frame in frames for decision in pipeline.step(frame)]
    assert Behavior.ACCOMMODATE not in scenes.verdicts(decisions)
    assert not any(decision.behavior for decision in pipeline.decisions)
    assert "the camera moves" in " ".join(pipeline.problems)


@pytest.mark.parametrize("motion", [(0.1, 0, 0), (-0.1, 0.05, 0), (0, 0.1, 0), (0, 0, 0.03)])
@pytest.mark.parametrize("size", [2, 3])
def test_a_drift_that_has_not_shown_yet_gives_no_welcome(size, motion):
    def pose_at(time):
        x, y, yaw = np.multiply(motion, time)
        return placement(x - 4, y, 0, yaw)

    frames = [sensors.seen_from(f, pose_at(seconds(f)), "camera_link") for f in scene(size=size)]
    assert Behavior.ACCOMMODATE not in run(f._replace(may_move=True) for f in frames)[0]


@both_answers
@pytest.mark.parametrize("size", [2, 3, 5])
def test_a_still_camera_gives_the_verdicts_of_a_fixed_frame(size, welcome):
    frames = scene(welcome, size=size)
    seen = through_intake(filmed(frames, lambda _: placement(-4, 0, 1.2)))
    assert seen[-1].may_move
    assert run(seen) == run(frames)


def test_verdicts_return_once_the_camera_stands():
    before = [frame._replace(people=frame.people[1:]) for frame in scene(seconds=6)]
    frames = before + scene(start=scenes.START + 6 * SECOND)
    frames = filmed(frames, lambda time: placement(0.3 * min(time, 2) - 4, 0, 1.2))
    assert run(through_intake(frames))[0] == [Behavior.IGNORE]


def test_a_table_in_optical_axes_is_checked_too(tmp_path):
    frames = filmed(scene(seconds=2), lambda time: placement(0.3 * time - 4, 0, 1.2))
    write_recording(tmp_path / "take.csv", frames)
    *_, last = read_recording(tmp_path / "take.csv", InputSettings(up_axis="optical"))
    assert "the camera moves" in last.doubt


@both_answers
@pytest.mark.parametrize("size", [2, 3, 5])
def test_a_level_and_still_camera_passes_despite_noise(size, welcome):
    rng, check = np.random.default_rng(0), CameraPoseCheck()
    for frame in scene(welcome, size=size):
        noisy = (p._replace(points=rng.normal(p.points, 0.04)) for p in frame.people)
        frame = Frame(frame.stamp, tuple(noisy), "camera_link")
        checked = check.check(frame)
        assert checked.people is frame.people
        assert not checked.doubt


def test_people_who_walk_together_are_not_a_moving_camera():
    check = CameraPoseCheck()
    for frame in scene():
        way = cmath.rect(1, 0.4)
        people = (scenes.skeleton(str(n), way * (seconds(frame) + 0.7j * n), 0.4) for n in range(3))
        assert not check.check(Frame(frame.stamp, tuple(people), "camera_link")).doubt
