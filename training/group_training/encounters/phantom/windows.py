"""Runs a recording through the tracker and the detector, and keeps only the last seconds of it."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from group_perception.frames import SECOND, Frame, nanoseconds
from group_perception.intake import InputSettings
from group_perception.results import Group
from group_perception.scene import Scene
from group_perception.tracking import Track
from group_perception.tracking.stamps import Arrival

LEADS = (10.0, 7.0, 4.0)
"""Seconds of a scene before the newcomer appears, the best first."""
DURATION = 10.0
"""Seconds of a scene from then on."""
LOOK_AHEAD = 5.0
"""Seconds after a scene in which a real arrival may explain what the group did in it."""
MARGIN = 1.5
"""Seconds on either side of a scene that show whether someone in it is leaving."""
MAX_GAP = SECOND
"""No scene spans a longer silence of the input."""
_MEDIAN_SAMPLES = 5

Places = NDArray[np.complex128]


class _Sample(NamedTuple):
    stamp: int
    people: dict[str, tuple[complex, complex, bool, bool]]
    """Position, facing, and whether they are in view or else held out of view."""
    groups: Sequence[Group]


class Window:
    """What was tracked around the stamp at which a newcomer is to appear.

    Arrays are (samples, people), five samples a second.
    """

    def __init__(self, stamp: int, frames: Iterable[Frame], samples: Sequence[_Sample]) -> None:
        self.stamp = stamp
        self.frames = tuple(frames)
        """As recorded, but with lasting ids."""
        self.times = np.array([sample.stamp - stamp for sample in samples]) / SECOND
        self.groups = [sample.groups for sample in samples]
        self.ids = sorted({person for sample in samples for person in sample.people})
        self._columns = {person: column for column, person in enumerate(self.ids)}
        absent = complex(np.nan, np.nan), 0j, False, False
        values = np.array(
            [[sample.people.get(person, absent) for person in self.ids] for sample in samples],
            np.complex128,
        ).reshape(len(samples), len(self.ids), len(absent))
        self.position: Places = _median(values[..., 0].real) + 1j * _median(values[..., 0].imag)
        """Over a second, so that a stray sample is nobody's walk. NaN while not tracked."""
        self.facing: Places = values[..., 1]
        self.seen: NDArray[np.bool_] = values[..., 2].real > 0
        self.held: NDArray[np.bool_] = values[..., 3].real > 0

    def during(self, start: float, end: float) -> slice:
        """The samples between two times, in seconds from `stamp`."""
        return slice(*np.searchsorted(self.times, (start, end)).tolist())

    def columns(self, people: Iterable[str]) -> list[int]:
        return [self._columns[person] for person in people]

    def places_at(self, time: float) -> Places:
        """Where each person is, or was last tracked, or will first be."""
        tracked = np.isfinite(self.position)
        delay = np.where(tracked, np.abs(self.times - time)[:, None], np.inf)
        return self.position[delay.argmin(axis=0), np.arange(len(self.ids))]


def windows(frames: Iterable[Frame], scene: Scene, every: int) -> Iterator[Window]:
    """A window at each multiple of `every` nanoseconds that has room for a scene around it."""
    kept: deque[Frame] = deque()
    samples: deque[_Sample] = deque()
    due = 0

    def ripe(margin: float) -> Iterator[Window]:
        nonlocal due
        while kept and due + nanoseconds(DURATION + margin) <= kept[-1].stamp:
            yield Window(due, kept, samples)
            due += every

    for frame in frames:
        arrival = scene.update(frame)
        if arrival is Arrival.LATE:
            continue
        if not kept or arrival is Arrival.RESTART or frame.stamp - kept[-1].stamp > MAX_GAP:
            yield from ripe(0.0)
            kept.clear()
            samples.clear()
            earliest = frame.stamp + nanoseconds(LEADS[-1])
            due = earliest + -earliest % every
        kept.append(_with_lasting_ids(frame, scene.tracks))
        if scene.regrouped:
            samples.append(_sample(frame.stamp, scene))
        yield from ripe(LOOK_AHEAD)
        for recent in (kept, samples):
            while len(recent) > 1 and recent[1].stamp <= due - nanoseconds(LEADS[0] + MARGIN):
                recent.popleft()
    yield from ripe(0.0)


def _sample(stamp: int, scene: Scene) -> _Sample:
    oldest = stamp - nanoseconds(scene.settings.stale_after)
    people = {
        person: (track.position, track.sighting.facing, track.last_seen >= oldest, track.is_hidden)
        for person, track in scene.tracks.items()
    }
    return _Sample(stamp, people, tuple(scene.groups))


def _with_lasting_ids(frame: Frame, tracks: Mapping[str, Track]) -> Frame:
    """So that labels hold wherever a scene begins. Ghosts stay, unless their id is taken."""
    lasting = {t.source_id: t.id for t in sorted(tracks.values(), key=lambda t: t.last_seen)}
    people = {}
    for person in sorted(frame.people, key=lambda person: person.id in lasting):
        name = InputSettings.robot_id if person.is_robot else lasting.get(person.id, person.id)
        people[name] = person._replace(id=name)
    return frame._replace(people=tuple(people.values()))


def _median(values: NDArray[np.float64]) -> NDArray[np.float64]:
    half = _MEDIAN_SAMPLES // 2
    padded = np.pad(values, ((half, half), (0, 0)), "edge")
    return np.sort(sliding_window_view(padded, _MEDIAN_SAMPLES, axis=0))[..., half]  # NaN is last.
