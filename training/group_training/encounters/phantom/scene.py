"""One phantom scene and its twins, whose frames are built on request."""

import cmath
from itertools import count

import numpy as np

from group_models.inference import ACCOMMODATE, IGNORE
from group_perception.frames import SECOND, Frame, nanoseconds, pose_person
from group_training.datasets.files import PHANTOM_ID
from group_training.datasets.labels import Label
from group_training.encounters.phantom.newcomer import Walk
from group_training.encounters.phantom.welcomes import Welcomes
from group_training.encounters.phantom.windows import DURATION, Window

SURROUNDINGS = 6.0
"""Metres from the newcomer's stop within which a real person is part of the scene."""
_MILLISECOND = SECOND // 1000


class PhantomScene:
    """Stamps are on the recording's clock."""

    def __init__(
        self, window: Window, members: tuple[str, ...], lead: float, walk: Walk, welcomes: Welcomes
    ) -> None:
        self._window, self._walk, self._welcomes = window, walk, welcomes
        self.members = members
        names = (PHANTOM_ID if n == 1 else f"{PHANTOM_ID}{n}" for n in count(1))
        self.newcomer = next(name for name in names if name not in window.ids)
        self.start = window.stamp - nanoseconds(lead)
        self.appears = window.stamp
        self.reaction = window.stamp + nanoseconds(welcomes.onset)
        """When a twin's welcome begins."""
        self.end = window.stamp + nanoseconds(DURATION)
        self.styles = tuple(welcomes.moves)
        """Those asked for that can show here: whoever faces the newcomer cannot turn to them."""

    def frames(self, style: str | None = None) -> list[Frame]:
        """The real motion and the newcomer, and with a `style` that welcome laid over it."""
        window, moves = self._window, self._welcomes.moves[style] if style else {}
        distances = np.fmin.reduce(np.abs(window.position - self._walk.stop))
        far = {p for p, d in zip(window.ids, distances, strict=True) if d > SURROUNDINGS}
        left_out = far.difference(self.members) | {self.newcomer}
        real = [frame for frame in window.frames if self.start <= frame.stamp <= self.end]
        times = np.array([frame.stamp - self.appears for frame in real]) / SECOND
        places, yaw = self._walk.places(times).tolist(), cmath.phase(self._walk.heading)
        frames = []
        for frame, time, place in zip(real, times.tolist(), places, strict=True):
            people = [
                moves[person.id].apply(person, time) if person.id in moves else person
                for person in frame.people
                if person.id not in left_out
            ]
            if time >= 0:
                people.append(pose_person(self.newcomer, place.real, place.imag, yaw))
            frames.append(frame._replace(people=tuple(people)))
        return frames

    def label(self, recording: str, style: str | None = None, split_group: str = "") -> Label:
        """Twins are labelled over the same time: from when a welcome would show, to the end."""
        start = self.appears + nanoseconds(self._welcomes.shown)
        end = max(frame.stamp for frame in self._window.frames if frame.stamp <= self.end)
        # Whole milliseconds survive a spreadsheet, even on the Unix clock.
        start, end = start - start % _MILLISECOND, end - end % _MILLISECOND
        kind = ACCOMMODATE if style else IGNORE
        group = split_group or recording
        return Label(recording, start, end, self.newcomer, self.members, kind, group)
