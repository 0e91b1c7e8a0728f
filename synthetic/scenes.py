"""Scripted scenes with rigid stick figures, written apart from the training simulator."""

import cmath
import math
from itertools import groupby

import numpy as np

from group_models.layouts import builtin_layout
from group_perception.frames import SECOND, Frame, Person, nanoseconds, pose_person
from group_perception.results import Behavior

COCO = builtin_layout("coco17")
START = 100 * SECOND
REACTION = 3.0
"""Seconds into a scene at which a welcoming group starts to move."""

# Forward, left and up, for the left side; the right is its mirror.
_LEFT = {
    "eye": (0.08, 0.03, 1.64),
    "ear": (0.0, 0.075, 1.62),
    "shoulder": (0.0, 0.19, 1.42),
    "elbow": (0.0, 0.23, 1.12),
    "wrist": (0.08, 0.22, 0.88),
    "hip": (0.0, 0.11, 0.93),
    "knee": (0.02, 0.11, 0.5),
    "ankle": (0.0, 0.11, 0.08),
}
_JOINTS = {"nose": (0.1, 0.0, 1.6)}
for _part, (_x, _y, _z) in _LEFT.items():
    _JOINTS |= {f"left_{_part}": (_x, _y, _z), f"right_{_part}": (_x, -_y, _z)}
BODY = np.array([_JOINTS[joint] for joint in COCO.joints])


def skeleton(person_id, position, yaw, head_yaw=None):
    turns = np.full(len(BODY), cmath.rect(1, yaw))
    turns[:5] = cmath.rect(1, yaw if head_yaw is None else head_yaw)
    floor = position + (BODY[:, 0] + 1j * BODY[:, 1]) * turns
    return Person(person_id, COCO, np.stack([floor.real, floor.imag, BODY[:, 2]], axis=1))


def pose(person_id, position, yaw, head_yaw=None):
    return pose_person(person_id, position.real, position.imag, yaw)


def ease(time, start, duration):
    share = min(max((time - start) / duration, 0.0), 1.0)
    return share * share * (3 - 2 * share)


def people_at(time, *, welcome, size=3, center=0j, stop=1.0, figure=skeleton, prefix=""):
    """Members m0, m1, ... round `center`; "new" walks in along +x and stops `stop` m outside."""
    radius = 0.5 + 0.07 * size
    newcomer = complex(max(radius + 3.5 - 0.8 * max(time - 0.5, 0), radius + stop), 0.05)
    people = [figure(f"{prefix}new", center + newcomer, math.pi)]
    for index in range(size):
        place = cmath.rect(radius, math.tau * (index + 0.5) / size)
        yaw = head_yaw = cmath.phase(-place)
        if welcome and index in (0, size - 1):
            done = ease(time, REACTION, 1.0)
            place += done * complex(-0.1, math.copysign(0.35, place.imag))
            turn = math.remainder(cmath.phase(newcomer - place) - yaw, math.tau)
            yaw, head_yaw = yaw + 0.6 * done * turn, yaw + done * turn
        people.append(figure(f"{prefix}m{index}", center + place, yaw, head_yaw))
    return tuple(people)


def approach(*, welcome, seconds=7.0, rate=40.0, start=START, **options):
    """The frames of one approach; `options` are those of `people_at`."""
    times = np.arange(0.0, seconds, 1 / rate).tolist()
    return [
        Frame(start + nanoseconds(time), people_at(time, welcome=welcome, **options), "map")
        for time in times
    ]


def edit(frames, change):
    """Apply `change(seconds, person)` to everyone; a result of None removes the person."""
    edited = []
    for frame in frames:
        time = (frame.stamp - frames[0].stamp) / SECOND
        people = (change(time, person) for person in frame.people)
        edited.append(frame._replace(people=tuple(filter(None, people))))
    return edited


def verdicts(decisions):
    """The distinct verdicts in order, without UNKNOWN."""
    known = (d.behavior for d in decisions if d.behavior is not Behavior.UNKNOWN)
    return [behavior for behavior, _ in groupby(known)]


def final_verdict(decisions):
    """The behavior just before the encounter's last message."""
    return [decision for decision in decisions if not decision.ended][-1].behavior
