"""Spoils valid files and messages at random. `random` is a `random.Random`, or hypothesis's."""

import math
import re
import struct
from copy import deepcopy
from dataclasses import fields, is_dataclass

import numpy as np

WORDS = (
    *("", " ", "0", "-1", "1", "7", "0.5", "1e-320", "1e308", "-1e308", "1e999", "1e999999999"),
    *("nan", "inf", "-inf", "9" * 30, "9" * 5000, "4294967296", "1_0", "0x10", "1,5", "\u0663"),
    *("\u00b2", "True", "null", "NA", '"', '""', '"a\nb"', "'", "|", "a|b", "=1+1", "\0", "\u00e9"),
    *("\ufeff", "\x0c", "\u2028", "\r", "\n", ",", ";", "\t", "[", "{", "}", "[]", "{}", "*a"),
    *("[" * 2000, "x" * 200_000, "position", "ahead", "robot", "pose", "..", "/"),
)
NUMBERS = (math.nan, math.inf, -math.inf, 0.0, -0.0, 1e-40, 9e7, -1e9, 3e38, 1e308, -1e308, 1.0)
NAMES = ("", " ", "m0", "new", "robot", "a|b", "\u00e9\u4eba", "x" * 2000, "=1", "m0#2", "/")
NAMES += ("pose", "COCO17", "zed18", "map", "odom", "camera_optical", "a\0b")
_WORD = re.compile(r"[^,;\t\n :\[\]{}]+")


def damaged_text(text, random):
    """Words are replaced; lines are lost, repeated or moved; or the end is cut off."""
    lines = text.splitlines(keepends=True)
    for _ in range(random.randint(1, 3)):
        # Half of the damage goes to the header, where a parser has most to decide.
        at = random.randrange(min(len(lines), random.choice((8, len(lines)))))
        line, kind = lines[at], random.randrange(10)
        if kind < 6 and (words := list(_WORD.finditer(line))):
            word = random.choice(words[: random.choice((8, None))])
            new = random.choice(WORDS) if kind else random.choice(words)[0]
            if kind == 1:
                lines = [each.replace(word[0], new[:50]) for each in lines]
            else:
                lines[at] = line[: word.start()] + new + line[word.end() :]
        elif kind == 6:
            lines[at] = ""
        elif kind == 7:
            lines.insert(random.randrange(len(lines)), line)
        elif kind == 8:
            cut = random.randint(0, len(line))
            lines[at] = line[:cut] + random.choice(WORDS) + line[cut:]
        else:
            lines[at:] = [line[: random.randint(0, len(line))]]
    return "".join(lines)


def damaged_bytes(data, random):
    """Bytes or whole counts are overwritten, or a part is lost."""
    data = bytearray(data)
    for _ in range(random.randint(1, 3)):
        at = random.randint(0, min(len(data), random.choice((32, 1500, len(data)))))
        at = random.choice((at, at, len(data) - at))
        kind = random.randrange(8)
        if kind < 3:
            data[at : at + 1] = [random.randrange(256)]
        elif kind < 6:
            count = random.choice((0, 1, 2, 255, 2**16, 2**31 - 1, 2**31, 2**32 - 1, 0x7FC00000))
            data[at - at % 4 : at - at % 4 + 4] = struct.pack("<I", count)
        else:
            del data[at : random.choice((at + 1, at + 8, None))]
    return bytes(data)


def damaged_message(message, random):
    """A rosbags message with absurd values that are valid for their types."""
    message = deepcopy(message)
    for _ in range(random.randint(1, 3)):
        _damage_field(message, random)
    return message


def _damage_field(message, random):
    name = random.choice([each.name for each in fields(message) if each.name[0].islower()])
    value = getattr(message, name)
    if is_dataclass(value):
        _damage_field(value, random)
    elif isinstance(value, list) and value and is_dataclass(value[0]) and random.randrange(4):
        _damage_field(random.choice(value), random)
    else:
        setattr(message, name, _absurd(name, value, random))


def _absurd(name, value, random):
    if isinstance(value, str):
        return random.choice(NAMES)
    if isinstance(value, list) and name not in ("keypoints", "corners"):  # Of fixed length.
        return random.choice(([], value[1:], value * 2, value[:1] * 201))
    if isinstance(value, np.ndarray):
        if name in ("positions", "yaw") and not random.randrange(3):
            return np.resize(value, random.choice((0, 1, 3, 50) if name != "yaw" else (0, 1)))
        if value.dtype.kind == "f":
            with np.errstate(over="ignore"):
                value[random.randrange(3) :: random.randint(1, 40)] = random.choice(NUMBERS)
        return value
    if name == "sec":
        return random.choice((0, -1, 98, 106, 10**6, -(2**31), 2**31 - 1))
    if name == "nanosec":
        return random.choice((0, 10**9, 2**32 - 1))
    if name in ("x", "y", "z", "w"):
        return random.choice(NUMBERS)
    return value if isinstance(value, list) else random.choice((0, 1, 3, 127))
