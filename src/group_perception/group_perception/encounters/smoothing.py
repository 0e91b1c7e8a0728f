"""Turns a noisy probability into a steady verdict."""

import math

from group_perception.frames import SECOND
from group_perception.results import Behavior
from group_perception.settings import PipelineSettings

NO_ESTIMATE = 0.5


class Smoother:
    """A running mean that starts undecided, and a verdict that is harder to reach than to keep."""

    def __init__(self, settings: PipelineSettings) -> None:
        self._settings = settings
        self.reset()

    def reset(self) -> None:
        self.probability = NO_ESTIMATE
        self.behavior = Behavior.UNKNOWN
        self._stamp: int | None = None

    def update(self, stamp: int, probability: float) -> None:
        settings = self._settings
        elapsed = 0.0 if self._stamp is None else (stamp - self._stamp) / SECOND
        self._stamp = stamp
        gain = -math.expm1(-elapsed / settings.smoothing) if settings.smoothing else 1.0
        self.probability += (probability - self.probability) * gain

        leaning = Behavior.ACCOMMODATE if self.probability > NO_ESTIMATE else Behavior.IGNORE
        needed = settings.confidence - (settings.hysteresis if leaning is self.behavior else 0.0)
        sure = max(self.probability, 1.0 - self.probability) > needed
        self.behavior = leaning if sure else Behavior.UNKNOWN
