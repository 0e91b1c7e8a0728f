"""The CAVIAR project's ground truth: tracked boxes, with labels for people and for groups."""

import math
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from group_perception.errors import RecordingError
from group_perception.frames import SECOND
from group_perception.recordings.tables.compression import open_bytes
from group_training.activity.importers.match import EventLog, Imported, match_name
from group_training.activity.labels import GROUP, INDIVIDUAL, ActivityLabel
from group_training.datasets.intervals import Place

FRAME = SECOND // 25
MAX_FRAME = 10**9
BOX = {"x": "xc", "y": "yc", "width": "w", "height": "h"}


def read_caviar(path: Path) -> Imported:
    """Events hold the box and its orientation in pixels and degrees, and none of the labels.

    The individual label is an object's `movement`; the group label is its group's `situation`.
    """
    try:
        with open_bytes(path) as file:
            root = ElementTree.parse(file).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise RecordingError(f"{path} is not well-formed XML: {error}.") from None
    match, log = match_name(path), EventLog(path)
    labels: list[tuple[ActivityLabel, Place]] = []
    latest: dict[tuple[tuple[str, ...], str, str], int] = {}
    for frame in root.iterfind("frame"):
        place = Place(path, f"frame {frame.get('number')}")
        try:
            stamp = _stamp(frame)
            for tracked in frame.iterfind("objectlist/object"):
                log.add(stamp, _id(tracked), _track(tracked))
            doings = list(_doings(frame))
        except ValueError as error:
            raise place.fault(str(error)) from None
        for doing in doings:
            if doing in latest and labels[latest[doing]][0].end == stamp - FRAME:
                label, first = labels[latest[doing]]
                labels[latest[doing]] = label._replace(end=stamp), first
            else:
                latest[doing] = len(labels)
                labels.append((ActivityLabel(match, stamp, stamp, *doing), place))
    # Several files may label one clip, and they carry its name.
    return Imported({match: log.events()}, labels, root.get("name", "").strip() or None)


def _stamp(frame: Element) -> int:
    number = _number(frame.get("number"), "its number")
    if not 0 <= number <= MAX_FRAME:
        raise ValueError(f"its number must lie between 0 and {MAX_FRAME:,}")
    return round(number * FRAME)


def _id(tracked: Element) -> str:
    if name := tracked.get("id", "").strip():
        return name
    raise ValueError("an object has no id")


def _number(text: str | None, what: str) -> float:
    try:
        value = float(text or "")
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{what} is {'missing' if text is None else f'{text!r}, not a number'}")
    return value


def _track(tracked: Element) -> dict[str, float]:
    box = tracked.find("box")
    sides = {} if box is None else box.attrib
    track = {name: _number(sides.get(key), f"a box's {key}") for name, key in BOX.items()}
    return {**track, "orientation": _number(tracked.findtext("orientation"), "an orientation")}


def _doings(frame: Element) -> Iterator[tuple[tuple[str, ...], str, str]]:
    """Who does what on which level."""
    for tracked in frame.iterfind("objectlist/object"):
        if movement := tracked.findtext("hypothesislist/hypothesis/movement", "").strip():
            yield (_id(tracked),), INDIVIDUAL, movement
    for group in frame.iterfind("grouplist/group"):
        members = tuple(group.findtext("members", "").replace(",", " ").split())
        if situation := group.findtext("hypothesislist/hypothesis/situation", "").strip():
            yield members, GROUP, situation
