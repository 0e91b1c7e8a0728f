"""Reads the joints of a BVH motion file."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from group_perception.frames import MAX_RATE
from group_training.simulation.motion import Array

MIN_RATE = 1
_Y_UP_TO_Z_UP = Rotation.from_euler("x", 90, degrees=True)


class Take(NamedTuple):
    """Z is up, and lengths are in the file's units."""

    rate: float
    positions: dict[str, Array]
    rotations: dict[str, Rotation]


def read_bvh(path: Path) -> Take:
    """Raises ValueError, LookupError, ArithmeticError or StopIteration if the text is not BVH."""
    hierarchy, motion = path.read_text(encoding="utf-8-sig").split("MOTION")
    _, count, _, _, interval, *numbers = motion.split()
    columns = iter(np.asarray_chkfinite(numbers, float).reshape(int(count), -1).T)
    positions, rotations = {"": np.zeros((int(count), 3))}, {"": _Y_UP_TO_Z_UP}
    words, chain, name, offset = iter(hierarchy.split()), [""], "", np.zeros(3)
    for word in words:
        if word in ("ROOT", "JOINT", "End"):
            name = next(words)
        elif word == "{":
            chain.append(name)
        elif word == "}":
            chain.pop()
        elif word == "OFFSET":
            offset = np.asarray_chkfinite([next(words) for _ in range(3)], float)
        elif word == "CHANNELS":
            channels = {next(words): next(columns) for _ in range(int(next(words)))}
            if "Xposition" in channels:
                offset = np.stack([channels.pop(f"{axis}position") for axis in "XYZ"], axis=1)
            order = "".join(channel[0] for channel in channels)
            own = Rotation.from_euler(order, np.stack([*channels.values()], axis=1), degrees=True)
            parent = chain[-2]
            positions[name] = positions[parent] + rotations[parent].apply(offset)
            rotations[name] = rotations[parent] * own
    if next(columns, None) is not None or len(chain) > 1:
        raise ValueError("the hierarchy does not match the motion")
    if not MIN_RATE <= 1 / float(interval) <= MAX_RATE:
        raise ValueError("the frame time is not in seconds")
    return Take(1 / float(interval), positions, rotations)
