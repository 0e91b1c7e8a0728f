"""Puts messages in order and into matches, and answers each step once it is complete."""

from bisect import insort
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from group_models.activity.model import ActivityModel
from group_models.errors import GroupBehaviorError
from group_perception.activity.answers import Lacking, lacking_columns
from group_perception.activity.intake import EventIntake, Instant
from group_perception.activity.recognizer import Activities, ActivityRecognizer
from group_perception.activity.stepping import MAX_STEP_EVENTS, step_numbers
from group_perception.errors import InputError
from group_perception.frames import SECOND
from group_perception.intake.faults import is_wall_time
from group_perception.tracking.stamps import MAX_LATENESS, STEADY_FRAMES


class LateError(InputError):
    """A message belongs to a step that has been answered."""


class StepResult(NamedTuple):
    stamp: int
    """Of the match's newest message."""
    match: str
    frame_id: str
    activities: Activities | None
    """None withdraws all earlier answers."""
    reason: str
    """Why the activities are unknown, if they are."""


class LiveMatch:
    """Never reads a clock, and gives the offline pass's answers unless a message is refused.

    A step is complete once a stamp lies `lateness` nanoseconds past its end, or a publisher says
    that its next stamp lies past the end.
    """

    def __init__(
        self,
        model: ActivityModel,
        lateness: int,
        on_answer: Callable[[StepResult], object],
        on_drop: Callable[[GroupBehaviorError], object],
    ) -> None:
        self.model, self.lateness = model, lateness
        self.intake = EventIntake(model.info.schema)
        self.matches = 0
        self._jumps = 0
        """New matches since one went on for STEADY_FRAMES messages."""
        self._schema, self._recognizer = model.info.schema, ActivityRecognizer(model)
        self._on_answer, self._on_drop = on_answer, on_drop
        self._is_standing = False
        """Whether there are answers that have not been withdrawn."""
        self._forget()

    def _forget(self) -> None:
        self._recognizer.reset()
        self.newest: Instant | None = None
        self._waiting: list[Instant] = []
        """In order of time."""
        self._messages = self._events = self._origin = 0
        self._open = 0
        """The first step that has not been answered."""
        self._columns: set[str] = set()
        self._last_events: int | None = None

    @property
    def lacking(self) -> Lacking:
        """The columns that no answered message of this match has named."""
        return lacking_columns(self._schema, self._columns) if self._open else Lacking([], [])

    def problems(self) -> list[str]:
        sentences = []
        if needed := self.lacking.needed:
            sentences.append(f"The events lack {', '.join(needed)}, which the model needs.")
        if self._jumps > 1:
            sentences.append(
                "The match keeps starting again; publishers must share one clock and one `match`."
            )
        return sentences

    def add(self, instant: Instant) -> bool:
        """Whether it brought events of a new instant, which shows that the input is alive."""
        before = self.newest
        if (
            before
            and (instant.stamp, instant.match) == (0, before.match)
            and is_wall_time(before.stamp)
        ):
            self._on_drop(InputError("its stamp is zero; the publisher must set header.stamp"))
            return False
        if before and self._starts_a_match(instant, before):
            self._jumps += 1
            self.end("new match")
        self.matches += not self.newest
        self._messages += 1
        if self._messages == STEADY_FRAMES:
            self._jumps = 0
        if not self.newest or instant.stamp > self.newest.stamp:
            self.newest = instant
        if instant.agents:
            try:
                self._hold(instant)
            except InputError as error:
                self._on_drop(error)
                return False
        is_news = bool(instant.agents) and instant.stamp != self._last_events
        self._last_events = instant.stamp if instant.agents else self._last_events
        if self._waiting:
            self._answer_before(self._step(instant.next_stamp or instant.stamp - self.lateness))
        return is_news

    def flush(self) -> None:
        """Answer what is waiting, since input has stopped. The match may go on."""
        if self._waiting:
            self._answer_before(self._step(self._waiting[-1].stamp) + 1)

    def withdraw(self, reason: str) -> None:
        self.flush()
        if self._is_standing:
            self._say(None, reason)

    def end(self, reason: str) -> None:
        self.withdraw(reason)
        self._forget()

    def _starts_a_match(self, instant: Instant, newest: Instant) -> bool:
        furthest = MAX_LATENESS + self._schema.step + self.lateness
        return instant.match != newest.match or newest.stamp - instant.stamp > furthest

    def _step(self, stamp: int) -> int:
        return step_numbers(self._schema, self._origin, stamp)

    def _hold(self, instant: Instant) -> None:
        if self._open and self._step(instant.stamp) < self._open:
            raise LateError(
                f"its step, at {instant.stamp / SECOND:.3f} s, has been answered; stamp each"
                " message with the time of its events, and raise `lateness` if agents report late"
            )
        if self._events + len(instant.agents) > MAX_STEP_EVENTS:
            raise InputError(f"more than {MAX_STEP_EVENTS:,} events are waiting; check the stamps")
        insort(self._waiting, instant, key=lambda each: each.stamp)
        if not self._open:
            self._origin = self._waiting[0].stamp
        self._events += len(instant.agents)

    def _answer_before(self, step: int) -> None:
        waiting = self._waiting
        ready = list(takewhile(lambda each: self._step(each.stamp) < step, waiting))
        if not ready:
            return
        self._waiting = waiting[len(ready) :]
        events = self.intake.events(ready)
        self._events -= len(events.stamps)
        self._open = self._step(ready[-1].stamp) + 1
        self._columns.update(*(each.columns for each in ready))
        try:
            activities = self._recognizer.push(events, complete=True)
        except GroupBehaviorError as error:
            # The model's state has missed a step, so the match starts again.
            for _ in waiting:
                self._on_drop(error)
            self._say(None, "too many agents")
            self._forget()
            return
        needed = self.lacking.needed
        self._say(activities, f"input lacks {', '.join(needed)}" if needed else "")

    def _say(self, activities: Activities | None, reason: str) -> None:
        assert self.newest
        self._is_standing = activities is not None
        self._on_answer(StepResult(*self.newest[:3], activities, reason))
