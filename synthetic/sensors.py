"""Encodes a Frame as the serialised messages that each source would publish for it.

`encode(source, frame)` takes people with COCO joints, z up. Its messages read back under
`InputSettings(source=source, topics=people_topics(messages))`.
"""

import math
from functools import cache
from importlib import import_module
from typing import NamedTuple

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import StoragePlugin, Writer
from scipy.spatial.transform import Rotation

from group_models.layouts import POSE, builtin_layout
from group_perception.frames import SECOND, Frame, Person
from group_perception.intake.sources import SOURCES
from group_perception.recordings.bags.definitions import typestore

COCO = builtin_layout("coco17")


class Wire(NamedTuple):
    topic: str
    type: str
    data: bytes


def message(kind, /, **values):
    """A message such as "std_msgs/Header", with defaults in the fields not given."""
    kind = kind if "/msg/" in kind else kind.replace("/", "/msg/")
    return typestore().types[kind](**_defaults(kind) | values)


@cache
def _defaults(kind):
    return {name: _default(field) for name, field in typestore().fielddefs[kind][1]}


def _default(field):
    node, detail = field
    if node == Nodetype.NAME:
        return message(detail)
    if node == Nodetype.BASE:
        return "" if detail[0] == "string" else 0
    item, length = detail[0], detail[1] if node == Nodetype.ARRAY else 0
    if item[0] == Nodetype.BASE and item[1][0] != "string":
        return np.zeros(length, item[1][0])
    return [_default(item)] * length


def wire(topic, content, little_endian=True):
    kind = content.__msgtype__
    data = typestore().serialize_cdr(content, kind, little_endian=little_endian)
    return Wire(topic, kind, bytes(data))


def ros_class(kind):
    """The generated rclpy class of a type such as "std_msgs/msg/Header"."""
    package, _, name = kind.split("/")
    return getattr(import_module(f"{package}.msg"), name)


def header(stamp, frame_id):
    time = message("builtin_interfaces/Time", sec=stamp // SECOND, nanosec=stamp % SECOND)
    return message("std_msgs/Header", stamp=time, frame_id=frame_id)


def point(position, kind="geometry_msgs/Point"):
    return message(kind, **dict(zip("xyz", map(float, position), strict=True)))


def placement(x=0.0, y=0.0, z=0.0, yaw=0.0):
    """A 4x4 transform."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, z], [0, 0, 0, 1]])


def _quaternion(matrix):
    is_turned = (matrix[:3, :3] != np.eye(3)).any()
    parts = Rotation.from_matrix(matrix[:3, :3]).as_quat().tolist() if is_turned else (0, 0, 0, 1)
    return message("geometry_msgs/Quaternion", **dict(zip("xyzw", parts, strict=True)))


def pose(matrix):
    position = point(matrix[:3, 3])
    return message("geometry_msgs/Pose", position=position, orientation=_quaternion(matrix))


def tf(stamp, *links, static=False):
    """Each link is (parent, child, 4x4 pose of the child)."""
    transforms = [
        message(
            "geometry_msgs/TransformStamped",
            header=header(stamp, parent),
            child_frame_id=child,
            transform=message(
                "geometry_msgs/Transform",
                translation=point(matrix[:3, 3], "geometry_msgs/Vector3"),
                rotation=_quaternion(matrix),
            ),
        )
        for parent, child, matrix in links
    ]
    content = message("tf2_msgs/TFMessage", transforms=transforms)
    return wire("/tf_static" if static else "/tf", content)


def odometry(stamp, matrix, frame_id="odom"):
    where = message("geometry_msgs/PoseWithCovariance", pose=pose(matrix))
    return wire("/odom", message("nav_msgs/Odometry", header=header(stamp, frame_id), pose=where))


def camera_info(frame_id, focal=320.0, region=(0, 0, 0, 0), **values):
    """Of a 640 x 480 image. `region` is its x and y offset, width and height."""
    fields = dict(zip(("x_offset", "y_offset", "width", "height"), region, strict=True))
    usual = {
        "header": header(0, frame_id),
        "width": 640,
        "height": 480,
        "k": np.array([focal, 0, 320, 0, focal, 240, 0, 0, 1], float),
        "roi": message("sensor_msgs/RegionOfInterest", **fields),
    }
    return wire("/camera_info", message("sensor_msgs/CameraInfo", **usual | values))


OPTICAL = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
"""The pose of an optical frame (x right, y down, z forward) in its camera's link."""


def seen_from(frame, matrix, frame_id):
    """The frame in the coordinates of a sensor whose pose is `matrix`."""
    people = (p._replace(points=(p.points - matrix[:3, 3]) @ matrix[:3, :3]) for p in frame.people)
    return Frame(frame.stamp, tuple(people), frame_id)


def as_layout(person, name):
    """COCO joints under another layout's names. Its other joints are missing."""
    layout = builtin_layout(name)
    points = np.full((len(layout.joints), 3), np.nan)
    for joint, position in zip(COCO.joints, person.points, strict=True):
        points[list(layout.sources(joint))] = position
    ears = person.points[3:5].mean(axis=0)
    points[list(layout.sources("head"))] = ears
    points[list(layout.sources("head_top"))] = ears + np.array([0, 0, 0.12])
    return Person(person.id, layout, points)


def _facing(left, right):
    x, y, z = (left + right) / 2
    return placement(x, y, z, math.atan2(right[0] - left[0], left[1] - right[1]))


def torso(person):
    return _facing(*person.points[11:13])


def _skeleton(person):
    positions, yaw = person.points, []
    if person.layout is POSE:
        x, y, _ = person.points[1] - person.points[0]
        positions, yaw = person.points[0], [] if math.isnan(x) else [math.atan2(y, x)]
    return message(
        "group_msgs/Skeleton",
        id=person.id,
        layout=person.layout.name,
        positions=positions.astype(np.float32).ravel(),
        yaw=np.array(yaw, np.float32),
    )


def skeletons(frame, head):
    people = list(map(_skeleton, frame.people))
    return message("group_msgs/SkeletonArray", header=head, skeletons=people)


def kinect(frame, head):
    markers = [
        message(
            "visualization_msgs/Marker",
            header=head,
            id=100 * number + joint,
            pose=message("geometry_msgs/Pose", position=point(position)),
        )
        for number, person in enumerate(frame.people, 1)
        for joint, position in enumerate(as_layout(person, "kinect32").points)
    ]
    return message("visualization_msgs/MarkerArray", markers=markers)


def zed(frame, head, layout="zed38", package="zed_msgs"):
    objects = []
    for number, person in enumerate(frame.people, 1):
        joints = as_layout(person, layout).points
        slots = np.pad(joints, ((0, 70 - len(joints)), (0, 0))).astype(np.float32)
        keypoints = [message(f"{package}/Keypoint3D", kp=slot) for slot in slots]
        body = message(
            f"{package}/Object",
            label=f"Body_{number}",
            label_id=number,
            tracking_state=1,
            skeleton_available=True,
            body_format=["zed18", "zed34", "zed38"].index(layout),
            skeleton_3d=message(f"{package}/Skeleton3D", keypoints=keypoints),
        )
        objects.append(body)
    return message(f"{package}/ObjectsStamped", header=head, objects=objects)


def yolo(frame, head):
    detections = []
    for person in frame.people:
        seen = [
            message("yolo_msgs/KeyPoint3D", id=number, point=point(position), score=0.9)
            for number, position in enumerate(person.points, 1)
            if not np.isnan(position).any()
        ]
        keypoints = message("yolo_msgs/KeyPoint3DArray", data=seen, frame_id=frame.frame_id)
        found = {"class_name": "person", "id": person.id, "keypoints3d": keypoints}
        detections.append(message("yolo_msgs/Detection", **found))
    image = header(frame.stamp, "camera_color_optical_frame")
    return message("yolo_msgs/DetectionArray", header=image, detections=detections)


def ros4hri(frame, head):
    return message("hri_msgs/IdsList", header=head, ids=[person.id for person in frame.people])


def body_links(frame, faces=True):
    """The TF links of ROS4HRI bodies, and of faces whose ids are unrelated to theirs."""
    links = []
    for person in frame.people:
        root, body = torso(person), f"body_{person.id}"
        links.append((frame.frame_id, body, root))
        limbs = as_layout(person, "ros4hri")
        for name, position in zip(limbs.layout.joints[1:-3], limbs.points[1:], strict=False):
            local = (position - root[:3, 3]) @ root[:3, :3]
            links.append((body, f"{name}_{person.id}", placement(*local)))
        if faces:
            links.append((frame.frame_id, f"face_{person.id[::-1]}x", _facing(*person.points[3:5])))
    return links


def marker(name, position, package="mocap4r2_msgs"):
    translation = point(np.nan_to_num(position))
    return message(f"{package}/Marker", marker_name=name, translation=translation)


def _markers(person, prefix, package):
    suit = as_layout(person, "motive37")
    named = zip(suit.layout.joints, suit.points, strict=True)
    return [marker(prefix + name, position, package) for name, position in named]


def mocap_markers(frame, head, prefix="{}:", package="mocap4r2_msgs"):
    markers = [each for p in frame.people for each in _markers(p, prefix.format(p.id), package)]
    kind = "Markers" if package == "mocap4r2_msgs" else "MarkerArray"
    return message(f"{package}/{kind}", header=head, markers=markers)


def mocap_bodies(frame, head, segments=True, with_markers=True, package="mocap4r2_msgs"):
    """By default as Vicon's driver does it: segments, each with all the markers so far."""
    kind, bodies, markers = f"{package}/RigidBody", [], []
    for person in frame.people:
        if not segments:
            bodies.append(message(kind, rigid_body_name=person.id, pose=pose(torso(person))))
            continue
        markers = markers + _markers(person, "", package) if with_markers else []
        bones = as_layout(person, "vicon_segments")
        for name, position in zip(bones.layout.joints, np.nan_to_num(bones.points), strict=True):
            where = message("geometry_msgs/Pose", position=point(position))
            name = f"{person.id}.{name}"
            bodies.append(message(kind, rigid_body_name=name, markers=markers, pose=where))
    return rigid_bodies(head, bodies, package)


def rigid_bodies(head, bodies, package="mocap4r2_msgs"):
    if package == "mocap4r2_msgs":
        return message("mocap4r2_msgs/RigidBodies", header=head, rigidbodies=bodies)
    return message("mocap_interfaces/RigidBodyArray", header=head, rigid_bodies=bodies)


def people(frame, head):
    found = [
        message("people_msgs/Person", name=person.id, position=point(torso(person)[:3, 3]))
        for person in frame.people
    ]
    return message("people_msgs/People", header=head, people=found)


def encode(source, frame, **options):
    """The messages for one frame, in the order to publish them."""
    head = header(frame.stamp, frame.frame_id)
    if source == "poses":
        kind = "geometry_msgs/PoseStamped"
        return [
            wire(f"/people/{person.id}/pose", message(kind, header=head, pose=pose(torso(person))))
            for person in frame.people
        ]
    encoders = (skeletons, kinect, zed, yolo, ros4hri, mocap_markers, mocap_bodies, people)
    content = {each.__name__: each for each in encoders}[source](frame, head, **options)
    before = [tf(frame.stamp, *body_links(frame))] if source == "ros4hri" else []
    return [*before, wire(f"/{SOURCES[source].default_topic}", content)]


def encode_all(source, frames, **options):
    return [each for frame in frames for each in encode(source, frame, **options)]


def people_topics(wires):
    """The value of the `topics` setting that reads these messages."""
    others = ("/tf", "/tf_static", "/odom", "/camera_info")
    return tuple(dict.fromkeys(each.topic for each in wires if each.topic not in others))


def write_bag(path, wires, *, storage="mcap", store=None):
    """Record the messages in their order."""
    with Writer(path, version=9, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        connections = {}
        for received, (topic, kind, data) in enumerate(wires):
            if topic not in connections:
                connections[topic] = writer.add_connection(
                    topic, kind, typestore=store or typestore()
                )
            writer.write(connections[topic], SECOND + received * 1_000_000, data)
    return path
