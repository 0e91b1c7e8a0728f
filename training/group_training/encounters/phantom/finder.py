"""From one recording's frames to its phantom scenes, in one pass."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from group_perception.errors import RecordingError
from group_perception.frames import SECOND, Frame, nanoseconds
from group_perception.scene import Scene
from group_perception.settings import PipelineSettings
from group_training.encounters.evaluation.checks import Span
from group_training.encounters.phantom import rates
from group_training.encounters.phantom.newcomer import free_walk
from group_training.encounters.phantom.scene import PhantomScene
from group_training.encounters.phantom.settings import PhantomSettings
from group_training.encounters.phantom.standing import in_view, line_ups, undisturbed_lead
from group_training.encounters.phantom.welcomes import draw_welcomes
from group_training.encounters.phantom.windows import DURATION, LEADS, Window, windows

RATE_FRAMES = 50
"""How many of the first frames show a recording's rate."""


class SceneFinder:
    def __init__(self, name: str, settings: PhantomSettings | None = None) -> None:
        """The recording's `name` is for messages, and gives it random numbers of its own."""
        self._name, self._settings = name, settings or PhantomSettings()
        self._scene = Scene(PipelineSettings())
        self._span = Span(name)
        self._windows = 0
        self.skipped: Counter[str] = Counter()
        """How often a standing group got no newcomer, by cause."""
        self.interpolated_from: float | None = None
        """The recording's rate in Hz, if it was too low for a verdict."""

    @property
    def problems(self) -> list[str]:
        return self._scene.problems_seen

    def find(self, frames: Iterable[Frame]) -> Iterator[PhantomScene]:
        """Scenes in order of their newcomers' appearing. They overlap in time."""
        frames = self._at_usable_rate(self._part(frames))
        for window in windows(frames, self._scene, nanoseconds(self._settings.every)):
            self._windows += 1
            for number, members in enumerate(line_ups(window)):
                found = self._scene_for(window, members, number)
                if isinstance(found, str):
                    self.skipped[found] += 1
                else:
                    yield found

    def why_none(self) -> str:
        """A sentence, for a recording that gave no scene."""
        needed = f"{LEADS[-1] + DURATION:g} s"
        seconds = (self._span.last - (self._span.first or 0)) / SECOND
        if self._span.first is not None and seconds < self._settings.start:
            return f"It ends after {seconds:.1f} s, before --start."
        if self.skipped:
            causes = ", or ".join(cause for cause, _ in self.skipped.most_common())
            return f"No group stands undisturbed for {needed}: each time, {causes}."
        if not self._windows:
            return f"A scene needs {needed} of unbroken input, and the part read has less."
        return " ".join([f"No group stands for {needed}.", *self.problems])

    def _scene_for(
        self, window: Window, members: tuple[str, ...], number: int
    ) -> PhantomScene | str:
        if len(shown := in_view(window, members)) < 2:
            return "members were out of view"
        if (lead := undisturbed_lead(window, members)) is None:
            return "someone came or went"
        key = self._settings.seed, zlib.crc32(ascii(self._name).encode()), window.stamp % 2**64
        random = np.random.default_rng([*key, number])
        if (walk := free_walk(window, members, random)) is None:
            return "no way to the group was free"
        welcomes = draw_welcomes(window, shown, walk, random)
        moves = {s: moves for s, moves in welcomes.moves.items() if s in self._settings.styles}
        if not moves:
            return "the members already faced the newcomer"
        return PhantomScene(window, shown, lead, walk, welcomes._replace(moves=moves))

    def _part(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        for frame in frames:
            self._span.extend(frame.stamp)
            seconds = (frame.stamp - (self._span.first or 0)) / SECOND
            if seconds > self._settings.end:
                return
            if seconds >= self._settings.start and frame.stamp == self._span.last:
                yield frame._replace(people=()) if frame.doubt else frame

    def _at_usable_rate(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        first = list(islice(frames, RATE_FRAMES))
        interval, frames = rates.usual_interval(first), chain(first, frames)
        if interval > rates.TOO_SLOW:
            raise RecordingError(
                f"{self._name} has a sample every {interval / SECOND:.3g} s, which hides how people"
                " step and turn; phantom scenes need about one a second or more."
            )
        if interval <= rates.SLOW:
            return rates.thinned(frames)
        self.interpolated_from = SECOND / interval
        return rates.interpolated(frames, interval)
