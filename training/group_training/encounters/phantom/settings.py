"""What a user may choose about phantom scenes."""

import math
from dataclasses import dataclass

from group_perception.errors import SettingsError
from group_perception.settings import Settings, setting
from group_training.encounters.phantom.welcomes import PLAIN, STYLES

MAX_SCENES = 10_000


@dataclass(frozen=True)
class PhantomSettings(Settings):
    start: float = setting(
        0.0, "Seconds after each recording's first frame at which to begin.", between=(0, math.inf)
    )
    end: float = setting(
        math.inf, "Seconds after its first frame at which to stop.", between=(0, math.inf)
    )
    every: float = setting(1.0, "Seconds between one group's newcomers.", between=(0.2, 3600))
    scenes: int = setting(
        200, "The most scenes to keep, drawn at random; each has a twin.", between=(1, MAX_SCENES)
    )
    styles: tuple[str, ...] = setting(
        (PLAIN,), f"The simulated welcomes to draw from: {', '.join(STYLES)}."
    )
    seed: int = setting(0, "Of every random choice.", between=(0, 2**63))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.end <= self.start:
            raise SettingsError(f"end {self.end:g} must come after start {self.start:g}.")
        if not self.styles or not set(self.styles) <= STYLES.keys():
            raise SettingsError(
                f"styles must be among {', '.join(STYLES)}, not {','.join(self.styles)!r:.80}."
            )
