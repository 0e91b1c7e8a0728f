"""Puts a robot, and the limits of its camera, into scripted scenes."""

import cmath
import math

import numpy as np

from group_perception.bodies import mirrored, sight
from group_perception.frames import SECOND, View, pose_person
from synthetic.scenes import COCO, START, edit

WAITING = 1.9
"""x of a place 1.2 m outside the ring of three."""


def seconds(stamp):
    return (stamp - START) / SECOND


def with_robot(frames, path=((0, WAITING),), yaw=((0, math.pi),)):
    """The robot takes the newcomer's part. `path` and `yaw` are pairs of seconds and values."""

    def change(time, person):
        if person.id != "new":
            return person
        place = complex(np.interp(time, *zip(*path, strict=True)))
        heading = float(np.interp(time, *zip(*yaw, strict=True)))
        return pose_person("robot", place.real, place.imag, heading)._replace(is_robot=True)

    return edit(frames, change)


def through_camera(frames, half_angle=40.0, nearest=0.7, *, camera_info=False, pan=0.0):
    """Only those who stand in the robot's image. `pan` turns the camera on the robot."""
    seen = []
    for frame in frames:
        sightings = sight(frame.people)
        robot = next(each for each in sightings if each.person.is_robot)
        forward = robot.facing * cmath.rect(1, pan(seconds(frame.stamp)) if pan else 0.0)
        rays = {each.person.id: (each.position - robot.position) / forward for each in sightings}
        people = tuple(
            person
            for person in frame.people
            if person.is_robot
            or (
                abs(rays[person.id]) > nearest
                and abs(cmath.phase(rays[person.id])) < math.radians(half_angle)
            )
        )
        edge = math.tan(math.radians(half_angle))
        view = View(
            (robot.position.real, robot.position.imag, 1.2),
            (forward.imag, -forward.real, 0.0),
            (0.0, 0.0, -1.0),
            (forward.real, forward.imag, 0.0),
            (-edge, edge),
            (-0.5, 0.5),
        )
        seen.append(frame._replace(people=people, view=view if camera_info else None))
    return seen


def only(person, *parts):
    """With no joints but those whose names hold one of `parts`."""
    shown = [any(part in joint for part in parts) for joint in COCO.joints]
    return person._replace(points=np.where(np.array(shown)[:, None], person.points, np.nan))


def mirrored_back(person):
    """As a tracker gives a back that it takes for a front: no face, and the sides exchanged."""
    return mirrored(only(person, "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle"))


def moved(person, shift, turn=0.0):
    floor = (person.points[:, 0] + 1j * person.points[:, 1]) * cmath.rect(1, turn) + shift
    return person._replace(points=np.stack([floor.real, floor.imag, person.points[:, 2]], axis=1))
