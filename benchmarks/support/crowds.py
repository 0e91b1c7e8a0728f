"""Scripted crowds of any size and length, seen through a noisy sensor that misses joints."""

import cmath
import math
from functools import partial

import numpy as np

from group_perception.frames import SECOND, Frame, Person
from synthetic.scenes import BODY, COCO, START, people_at

NOISE = 0.015
MISSING = 0.1
"""The share of joints that are hidden in a frame."""
GROUP_SIZES = (3, 2, 4, 3, 3)
LAP = 14.0
"""Seconds in which a newcomer walks up to a group, waits and walks off."""


def _place(person_id, position, yaw, head_yaw=None):
    return person_id, position, yaw, yaw if head_yaw is None else head_yaw


def welcomes(person_id):
    """Whether this guest's group makes room."""
    return sum(map(int, person_id.split(".")[:2])) % 2 == 0


def party(people, time, *, stay=math.inf):
    """Groups 7 m apart, each with a newcomer. After `stay` seconds others take their place."""
    places, number = [], 0
    while len(places) < people:
        visit, age = divmod(time + 1.7 * number, min(stay, 1e9))
        prefix = f"{number}.{visit:.0f}."
        places += people_at(
            LAP / 2 - abs(age % LAP - LAP / 2),
            welcome=welcomes(prefix),
            size=GROUP_SIZES[number % len(GROUP_SIZES)],
            center=7 * complex(*divmod(number, 4)) + 3.5j * (visit % 2),
            figure=_place,
            prefix=prefix,
        )
        number += 1
    return places[:people]


def churn(people, time):
    """A party that changes every 7 s, under a tracker that renews each id every 2 s."""
    return [
        (f"{name}.{(time + 0.37 * index) // 2:.0f}", *rest)
        for index, (name, *rest) in enumerate(party(people, time, stay=LAP / 2))
    ]


def blob(people, time):
    """Everyone stands 0.7 m from the next, sways and looks about."""
    side = math.ceil(math.sqrt(people))
    return [
        _place(
            f"p{n}",
            0.7 * complex(*divmod(n, side)) + cmath.rect(0.1, n * n + 0.5 * time),
            2.4 * n + 0.6 * math.sin(0.4 * time + n),
        )
        for n in range(people)
    ]


def audience(people, time):
    """Everyone crowds round one point and looks at it."""
    places = (cmath.rect(0.4 * math.sqrt(n + 2), 2.4 * n) for n in range(people))
    return [_place(f"p{n}", place, cmath.phase(-place)) for n, place in enumerate(places)]


def walking(people, time):
    """Pairs walk in circles that cross each other."""
    places = []
    for n in range(people):
        radius, sense = 2.5 + 0.7 * (n % 2), 1 if n // 2 % 2 else -1
        angle = n // 2 + sense * 0.45 * time
        position = 3 * complex(*divmod(n // 2, 5)) + cmath.rect(radius, angle)
        places.append(_place(f"p{n}", position, angle + sense * math.pi / 2))
    return places


KINDS = {"party": party, "churn": churn, "blob": blob, "audience": audience, "walking": walking}
visitors = partial(party, stay=LAP / 2)


def crowd(kind, people, seconds, *, rate=40, start=START, seed=0):
    """Yield the frames of `kind(people, time)`."""
    random = np.random.default_rng(seed)
    for index in range(round(seconds * rate)):
        names, positions, yaws, head_yaws = zip(*kind(people, index / rate), strict=True)
        turns = np.exp(1j * np.repeat([head_yaws, yaws], [5, len(BODY) - 5], axis=0).T)
        floor = np.array(positions)[:, None] + (BODY[:, 0] + 1j * BODY[:, 1]) * turns
        points = np.stack(np.broadcast_arrays(floor.real, floor.imag, BODY[:, 2]), axis=2)
        points += random.normal(0.0, NOISE, points.shape)
        points[random.random(floor.shape) < MISSING] = np.nan
        bodies = (Person(name, COCO, body) for name, body in zip(names, points, strict=True))
        yield Frame(start + index * SECOND // rate, tuple(bodies), "map")
