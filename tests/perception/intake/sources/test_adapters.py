import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.replay import Replay, assert_same_frames, coco, ids

from group_models.layouts import POSE
from group_perception.frames import MAX_PEOPLE, Frame, pose_person
from group_perception.intake.sources import SOURCES
from synthetic import scenes, sensors
from synthetic.sensors import encode, header, message, placement, wire

STAMP = scenes.START
HEAD = header(STAMP, "map")
ANN = scenes.skeleton("ann", 3 + 1j, 0.5, head_yaw=1.0)
BOB = scenes.skeleton("bob", 2 - 1j, 2.0)
FRAME = Frame(STAMP, (ANN, BOB), "map")
LIMBS = slice(5, None)


def read(source, content, **settings):
    """The people in one message."""
    wires = content if isinstance(content, list) else [wire("/people", content)]
    (frame,) = Replay(wires, source=source, **settings).frames
    return frame.people


def heading(person):
    x, y, _ = person.points[1] - person.points[0]
    return math.atan2(y, x)


@pytest.mark.parametrize(
    ("source", "options", "joints"),
    [
        ("skeletons", {}, slice(None)),
        ("kinect", {}, slice(None)),
        ("zed", {"layout": "zed18"}, slice(None)),
        ("zed", {"layout": "zed34", "package": "zed_interfaces"}, slice(None)),
        ("zed", {"layout": "zed38"}, slice(None)),
        ("yolo", {}, slice(None)),
        ("ros4hri", {}, LIMBS),
        ("mocap_markers", {}, LIMBS),
        ("mocap_markers", {"prefix": ""}, LIMBS),
        ("mocap_markers", {"prefix": "the_{}_"}, LIMBS),
        ("mocap_bodies", {}, LIMBS),
    ],
)
def test_joints_arrive_where_they_were(source, options, joints):
    run = Replay(encode(source, FRAME, **options), source=source)
    (frame,) = run.frames
    assert (frame.stamp, frame.frame_id, run.problems) == (STAMP, "map", "")
    assert len(set(ids(frame))) == 2
    for found, person in zip(
        sorted(frame.people, key=lambda p: -coco(p)[5, 0]), FRAME.people, strict=True
    ):
        np.testing.assert_allclose(coco(found)[joints], person.points[joints], atol=1e-5)


@pytest.mark.parametrize("source", SOURCES)
@given(data=st.data())
def test_damaged_bytes_never_raise(source, data):
    *before, last = encode(source, FRAME)
    damaged = bytearray(last.data[: data.draw(st.none() | st.integers(0, len(last.data)))])
    for at, value in data.draw(st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 255)))):
        if damaged:
            damaged[at % len(damaged)] = value
    run = Replay([*before, last._replace(data=bytes(damaged))], source=source)
    assert len(run.frames) + run.dropped <= len(sensors.people_topics([*before, last]))


def test_layout_names_take_any_case_and_users_add_layouts(tmp_path):
    (tmp_path / "two.yaml").write_text("name: Two\njoints: [left_hip, right_hip]")
    content = sensors.skeletons(FRAME, HEAD)
    content.skeletons[0].layout = "COCO17"
    content.skeletons[1].layout, content.skeletons[1].positions = "two", np.ones(6, np.float32)
    people = read("skeletons", content, layouts=(str(tmp_path / "two.yaml"),))
    assert [person.layout.name for person in people] == ["coco17", "Two"]


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("layout", "smpl", "unknown layout 'smpl'; use one of coco17"),
        ("positions", np.ones(50, np.float32), "50 positions, but the layout coco17 needs 51"),
    ],
)
def test_a_malformed_skeleton_is_dropped_and_named(field, value, cause):
    content = sensors.skeletons(FRAME, HEAD)
    setattr(content.skeletons[1], field, value)
    run = Replay([wire("/skeletons", content)] * 3)
    assert (run.frames, run.dropped, len(run.log)) == ([], 3, 1)
    assert "/skeletons: skeleton 'bob'" in run.problems
    assert cause in run.problems


def test_a_pose_keeps_its_heading_or_its_lack_of_one():
    frame = Frame(STAMP, (pose_person("a", 0, 0, 2.0), pose_person("b", 1, 2)), "map")
    assert_same_frames(Replay(encode("skeletons", frame)).frames, [frame])


def test_too_many_people_are_refused():
    crowd = tuple(pose_person(str(n), n, 0) for n in range(MAX_PEOPLE + 1))
    run = Replay(encode("skeletons", Frame(STAMP, crowd, "map")))
    assert run.frames == []
    assert f"{MAX_PEOPLE + 1} people, and the limit is {MAX_PEOPLE}" in run.problems


@pytest.mark.parametrize("names", [("", "", ""), ("a", "a", "a#1")])
def test_empty_and_shared_ids_become_distinct_in_any_order(names):
    people = [pose_person(name, x, 0) for x, name in enumerate(names)]
    wires = [encode("skeletons", Frame(STAMP, tuple(p), "map")) for p in (people, people[::-1])]
    forward, backward = (Replay(each).frames for each in wires)
    assert len(set(ids(forward[0])) - {""}) == 3
    assert_same_frames(forward, backward)


def test_zed_leaves_out_lost_bodies_and_names_an_unknown_format():
    content = sensors.zed(FRAME, HEAD)
    content.objects[0].tracking_state = 2
    assert [person.id for person in read("zed", content)] == ["2"]
    content.objects[1].body_format = 7
    assert "body_format 7" in Replay([wire("/zed", content)], source="zed").problems


def test_yolo_goes_by_keypoint_ids_and_the_keypoints_frame():
    points = ANN.points.copy()
    points[[0, 9]] = np.nan
    content = sensors.yolo(Frame(STAMP, (ANN._replace(points=points),), "map"), HEAD)
    content.detections[0].keypoints3d.data.reverse()
    content.detections.append(message("yolo_msgs/Detection", class_name="chair"))
    (person,) = read("yolo", content)
    np.testing.assert_allclose(person.points, points)


@pytest.mark.parametrize(
    ("joints", "position", "with_tf"),
    [
        ([15], (2.2, 1.0, 0.5), True),
        ([9, 15, 16], (2.2, 1.0, 0.5), False),
        ([5], (4.5, 1.5, 1.4), False),
    ],
    ids=["no depth, known camera", "no depth, unknown camera", "background"],
)
def test_yolo_joints_with_bad_depth_are_missing(joints, position, with_tf):
    points = ANN.points.copy()
    points[joints] = position
    mount = sensors.tf(0, ("map", "camera_color_optical_frame", placement(*position)), static=True)
    wires = encode("yolo", Frame(STAMP, (ANN._replace(points=points),), "map"))
    (person,) = read("yolo", [mount] * with_tf + wires)
    assert np.flatnonzero(np.isnan(person.points[:, 0])).tolist() == joints


def test_yolo_without_keypoints_names_the_remedy():
    found = [message("yolo_msgs/Detection", class_name="person")]
    content = message("yolo_msgs/DetectionArray", header=HEAD, detections=found)
    assert "use_3d:=True" in Replay([wire("/yolo", content)], source="yolo").problems


def test_ros4hri_takes_the_head_from_the_face_and_else_leaves_it_unknown():
    links = sensors.body_links(Frame(STAMP, (ANN,), "map"))
    links += sensors.body_links(Frame(STAMP, (BOB,), "map"), faces=False)
    ann, bob = read("ros4hri", [sensors.tf(STAMP, *links), encode("ros4hri", FRAME)[1]])
    np.testing.assert_allclose(coco(ann)[3:5], ANN.points[3:5], atol=1e-6)
    assert np.isnan(coco(bob)[:5]).all()


def test_ros4hri_gives_a_face_to_the_nearest_head_alone():
    close = scenes.skeleton("bob", 3.2 + 1j, 0.5)
    links = sensors.body_links(Frame(STAMP, (close,), "map"), faces=False)
    links += sensors.body_links(Frame(STAMP, (ANN,), "map"))
    listed = encode("ros4hri", Frame(STAMP, (close, ANN), "map"))[1]
    bob, ann = read("ros4hri", [sensors.tf(STAMP, *links), listed])
    assert np.isnan(coco(bob)[3:5]).all()
    np.testing.assert_allclose(coco(ann)[3:5], ANN.points[3:5], atol=1e-6)


def test_ros4hri_follows_chains_of_links_and_bodies_on_another_camera():
    (_, root, body), *limbs = sensors.body_links(Frame(STAMP, (BOB,), "map"), faces=False)
    camera, joint = placement(1, -2, 0.5, 0.7) @ sensors.OPTICAL, placement(0.1, 0.2, 0.3, 1.1)
    fixed = [("map", "other_camera", camera)]
    fixed += [("waist_bob", child, np.linalg.inv(joint) @ pose) for _, child, pose in limbs]
    moving = [("other_camera", root, np.linalg.inv(camera) @ body), (root, "waist_bob", joint)]
    (_, root, body), *limbs = sensors.body_links(Frame(STAMP, (ANN,), "map"), faces=False)
    fixed += [("waist_ann", child, np.linalg.inv(joint) @ pose) for _, child, pose in limbs]
    moving += [(root, "waist_ann", joint), ("map", root, body)]
    wires = [sensors.tf(0, *fixed, static=True), sensors.tf(STAMP, *moving)]
    people = read("ros4hri", [*wires, encode("ros4hri", FRAME)[1]])
    for found, person in zip(people, FRAME.people, strict=True):
        np.testing.assert_allclose(coco(found)[LIMBS], person.points[LIMBS], atol=1e-5)


def test_ros4hri_leaves_out_a_body_at_the_camera_origin():
    links = sensors.body_links(FRAME)
    links[0] = ("map", "body_ann", np.eye(4))
    people = read("ros4hri", [sensors.tf(STAMP, *links), encode("ros4hri", FRAME)[1]])
    assert [person.id for person in people] == ["bob"]


def test_ros4hri_frames_that_come_late_or_never_hold_nobody_up():
    frames, wires = scenes.approach(welcome=True, seconds=1.0, rate=10.0), []
    for number, frame in enumerate(frames):
        known = frame._replace(people=frame.people[: 2 if number < 5 else 3])
        wires += [sensors.tf(frame.stamp, *sensors.body_links(known)), encode("ros4hri", frame)[1]]
    run = Replay(wires, source="ros4hri")
    assert [len(frame.people) for frame in run.frames] == [2] * 5 + [3] * 5
    assert run.delays == list(range(2, 22, 2))
    assert "'body_m2'" in run.problems


def test_ros4hri_waits_for_frames_that_follow_their_list():
    frames = scenes.approach(welcome=True, seconds=0.5, rate=10.0)
    wires = encode("ros4hri", frames[0])
    wires += [each for frame in frames[1:] for each in encode("ros4hri", frame)[::-1]]
    assert [len(frame.people) for frame in Replay(wires, source="ros4hri").frames] == [4] * 5


def test_unnamed_and_stray_markers_are_ignored():
    content = sensors.mocap_markers(FRAME, HEAD, prefix="")
    expected = read("mocap_markers", content)
    for number in range(1000):
        stray = sensors.marker(f"Unlabeled_{number}" if number % 2 else "", (number, 1, 1))
        content.markers.insert(number, stray)
    found = read("mocap_markers", content)
    assert_same_frames([Frame(0, found)], [Frame(0, expected)])


def test_markers_without_names_are_never_taken_in_list_order():
    content = sensors.mocap_markers(FRAME, HEAD)
    for each in content.markers:
        each.marker_name = ""
    run = Replay([wire("/markers", content)], source="mocap_markers")
    assert run.frames[0].people == ()
    assert "No marker names on /markers" in run.problems


def test_an_occluded_marker_is_missing():
    content = sensors.mocap_markers(FRAME, HEAD)
    content.markers[12].translation = sensors.point((0, 0, 0))
    assert np.isnan(coco(read("mocap_markers", content)[0])[5]).all()


def test_numbered_rigid_bodies_are_mapped_to_people_and_the_robot():
    numbered = [person._replace(id=str(n)) for n, person in enumerate((ANN, BOB, BOB), 1)]
    content = sensors.mocap_bodies(Frame(STAMP, numbered), HEAD, segments=False)
    ann, robot = read("mocap_bodies", content, rigid_bodies=("1=ann", "3=robot"))
    assert (ann.id, ann.layout, ann.is_robot, robot.is_robot) == ("ann", POSE, False, True)
    assert (*ann.points[0, :2], heading(ann)) == pytest.approx((3, 1, 0.5))
    run = Replay([wire("/bodies", content)], source="mocap_bodies", rigid_bodies=("7=ann",))
    assert "none of the names in `rigid_bodies`, but others such as '1'" in run.problems


def test_segments_of_no_known_layout_are_named():
    content = sensors.mocap_bodies(FRAME, HEAD)
    for body in content.rigidbodies:
        body.rigid_body_name += "X"
    run = Replay([wire("/bodies", content)], source="mocap_bodies")
    assert "'bob', such as 'HipsX', fit no layout" in run.problems


def test_people_msgs_have_no_heading():
    ann, _ = read("people", encode("people", FRAME))
    assert (ann.id, *ann.points[0, :2]) == ("ann", pytest.approx(3), pytest.approx(1))
    assert math.isnan(heading(ann))


def test_poses_are_named_by_their_topics():
    ann, bob = read("poses", encode("poses", FRAME))
    assert (ann.id, bob.id) == ("ann", "bob")
    assert (heading(ann), heading(bob)) == pytest.approx((0.5, 2.0))
    assert read("poses", encode("poses", FRAME)[:1])[0].id == "ann"


def test_a_zero_quaternion_is_an_unknown_heading():
    (person,) = read("poses", message("geometry_msgs/PoseStamped", header=HEAD))
    assert person.points[0].tolist() == [0, 0, 0]
    assert math.isnan(heading(person))


def test_a_kinect_that_sees_nobody_is_heard_but_gives_no_time():
    run = Replay(encode("kinect", Frame(STAMP, (), "map")), source="kinect")
    assert (run.frames, run.dropped) == ([], 0)
