"""Camera images of stick figures, and bags that hold them beside the people."""

import io

import numpy as np
from PIL import Image, ImageDraw

from group_perception.recordings.bag_writer import bag_writer
from synthetic.scenes import COCO

_SHIRTS = ("#b5543c", "#3c7a5a", "#c9a227", "#6a5a9c", "#3b6ea5", "#8a8f98")


def photograph(frame, eye, target, size=(640, 480)):
    """The COCO skeletons of `frame` from the point `eye`, looking at the point `target`."""
    width, height = size
    forward = np.subtract(target, eye) / np.linalg.norm(np.subtract(target, eye))
    right = np.cross(forward, (0, 0, 1))
    right /= np.linalg.norm(right)
    axes, focal = np.array([right, np.cross(forward, right), forward]), 0.9 * width
    picture = Image.new("RGB", size, "#d9d4c7")
    pen = ImageDraw.Draw(picture)
    horizon = height / 2 + focal * forward[2] / np.hypot(*forward[:2])
    pen.rectangle((0, max(horizon + 0.1 * height, 0), width, height), "#a39a88")
    seen = [
        ((person.points - eye) @ axes.T, person) for person in frame.people if person.layout is COCO
    ]
    for points, person in sorted(seen, key=lambda each: -np.nanmean(each[0][:, 2])):
        if not (distance := np.nanmin(points[:, 2])) > 0.5:
            continue
        pixels = focal * points[:, :2] / points[:, 2:] + (width / 2, height / 2)
        places = dict(zip(person.layout.joints, pixels, strict=True))
        shirt, metre = _SHIRTS[sum(person.id.encode()) % len(_SHIRTS)], focal / distance
        for edge in person.layout.edges:
            ends = np.concatenate([places[joint] for joint in edge])
            if np.isfinite(ends).all() and not any(j.endswith(("eye", "ear")) for j in edge):
                pen.line(ends.tolist(), shirt, round(0.09 * metre))
        head = (places["left_ear"] + places["right_ear"]) / 2
        for place, radius, color in (head, 0.11, "#e8c39e"), (places["nose"], 0.025, "#9c6b45"):
            if np.isfinite(place).all():
                pen.ellipse([*(place - radius * metre), *(place + radius * metre)], color)
    return picture


def raw_image(bag, stamp, picture):
    data, (width, height) = np.asarray(picture).ravel(), picture.size
    header = bag.header(stamp, "camera")
    return bag.types["sensor_msgs/msg/Image"](header, height, width, "rgb8", 0, 3 * width, data)


def jpeg_image(bag, stamp, picture):
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=95)
    data, kind = np.frombuffer(file.getvalue(), np.uint8), "sensor_msgs/msg/CompressedImage"
    return bag.types[kind](bag.header(stamp, "camera"), "rgb8; jpeg compressed bgr8", data)


def write_filmed_bag(path, frames, film, **options):
    """`film(bag, frame)` gives a frame's image messages by topic."""
    with bag_writer(path, **options) as bag:
        for frame in frames:
            for topic, message in film(bag, frame).items():
                bag.write(topic, frame.stamp, message)
            bag.write_frame(frame)
