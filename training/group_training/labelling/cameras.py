"""A bag's camera images, found by the clock of its people."""

import base64
import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

from group_perception.errors import InputError
from group_perception.frames import SECOND
from group_perception.intake import InputSettings
from group_perception.recordings.bags.bag import Bag, open_bag
from group_perception.recordings.bags.topics import choose_topics
from group_training.labelling.pixels import as_jpeg

IMAGES_PER_SECOND = 15
MAX_LATENCY = 5 * SECOND
"""Images and people that arrive together, yet are stamped farther apart, are on two clocks."""
_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_NOT_COLOR = re.compile(r"depth|disparity|confidence|mask|infra|(\b|_)ir(\b|_)", re.IGNORECASE)
_SEARCH_STEP = SECOND // 4


class Cameras:
    def __init__(self, path: Path, inputs: InputSettings) -> None:
        with ExitStack() as stack:
            self._bag = bag = stack.enter_context(open_bag(path, quiet=True))
            self._people = choose_topics(bag.types, inputs).topics[0]
            self.close = stack.pop_all().close
        topics = (name for name, kind in bag.types.items() if kind in _TYPES)
        self.topics = sorted(topics, key=lambda name: bool(_NOT_COLOR.search(name)))
        """Colour first."""
        self._opened: dict[str, _Camera] = {}

    def second(self, topic: str, second: int) -> dict[str, Any]:
        """The images of one whole second, each as its time and a data URL."""
        if topic not in self._opened:
            self._opened[topic] = _Camera(self._bag, topic, self._people)
        camera, images = self._opened[topic], {}
        note = "The camera has its own clock, so images are placed by their arrival."
        note *= camera.delay is not None
        for stamp, message in camera.between(second * SECOND, (second + 1) * SECOND):
            slot = stamp * IMAGES_PER_SECOND // SECOND
            if slot not in images:
                try:
                    text = base64.b64encode(as_jpeg(message)).decode()
                    images[slot] = [stamp / SECOND, f"data:image/jpeg;base64,{text}"]
                except InputError as error:
                    note = str(error)
        return {"images": sorted(images.values()), "note": note}


class _Camera:
    """A bag is indexed by arrival, which may be on any clock, so a stamp is found by bisection."""

    def __init__(self, bag: Bag, topic: str, people: str) -> None:
        self._bag, self._topic = bag, topic
        self._first_after = cache(self._first_stamp)
        self.delay: int | None = None
        """From the people's stamps to arrival, if the images' own stamps are of no use."""
        arrival, _ = next(_messages(bag, topic, bag.start), (bag.end, None))
        stamped = ((at, _stamp(message)) for at, message in _messages(bag, people, arrival))
        arrival, stamp = next((each for each in stamped if each[1]), (bag.end + 1, 0))
        for at, image in _messages(bag, topic, arrival):
            if abs((at - _stamp(image)) - (arrival - stamp)) > MAX_LATENCY or not _stamp(image):
                self.delay = arrival - stamp
            break

    def between(self, start: int, stop: int) -> Iterator[tuple[int, Any]]:
        arrivals = range(self._bag.start, self._bag.end + 1, _SEARCH_STEP)
        later = bisect_left(arrivals, start, key=self._first_after)
        for stamp, message in self._images(arrivals[max(later - 1, 0)]):
            if stamp >= stop:
                return
            if stamp >= start:
                yield stamp, message

    def _first_stamp(self, arrival: int) -> int:
        return next((stamp for stamp, _ in self._images(arrival)), 2**63)

    def _images(self, start: int) -> Iterator[tuple[int, Any]]:
        for arrival, message in _messages(self._bag, self._topic, start):
            yield (_stamp(message) if self.delay is None else arrival - self.delay), message


def _messages(bag: Bag, topic: str, start: int) -> Iterator[tuple[int, Any]]:
    deserialize = bag.deserializer(topic)
    for _, arrival, data in bag.messages([topic], start):
        try:
            message = deserialize(data)
        except Exception:  # A damaged message fails in many ways, and the next may be whole.
            continue
        yield arrival, message


def _stamp(message: Any) -> int:
    """0 if it has none. An array of markers has its first marker's."""
    header = getattr(next(iter(getattr(message, "markers", ())), None), "header", None)
    header = getattr(message, "header", header)
    return header.stamp.sec * SECOND + header.stamp.nanosec if header else 0
