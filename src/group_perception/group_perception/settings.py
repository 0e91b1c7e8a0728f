"""Typed settings. ROS parameters and command options are derived from these fields."""

import math
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from group_perception.errors import SettingsError
from group_perception.frames import plain_name

T = TypeVar("T")


def setting(
    default: T,
    description: str,
    *,
    between: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
    ids: bool = False,
) -> T:
    """A field of type bool, int, float, str or tuple[str, ...], described for users.

    Text that holds people's `ids` is spelt as `plain_name` spells it.
    """
    metadata = {"description": description, "between": between, "choices": choices, "ids": ids}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Settings:
    """Base that checks each `setting` field against its range or choices."""

    def __post_init__(self) -> None:
        for spec in fields(self):
            value: Any = getattr(self, spec.name)
            if spec.metadata["ids"]:
                value = plain_name(value) if isinstance(value, str) else (*map(plain_name, value),)
                object.__setattr__(self, spec.name, value)
            low, high = spec.metadata["between"] or (-math.inf, math.inf)
            if spec.metadata["between"] and not low <= value <= high:
                raise SettingsError(f"{spec.name} must lie between {low} and {high}, not {value}.")
            if (choices := spec.metadata["choices"]) and value not in choices:
                raise SettingsError(
                    f"{spec.name} must be one of {', '.join(choices)}, not {value!r:.80}."
                )


@dataclass(frozen=True)
class PipelineSettings(Settings):
    members: tuple[str, ...] = setting(
        (), "Ids of the one group to watch; empty to detect groups.", ids=True
    )
    newcomers: tuple[str, ...] = setting(
        (), "Ids of the only newcomers; empty for anyone.", ids=True
    )
    min_members: int = setting(
        2, "Fewest people who make a group; 1 lets the robot ask a person alone.", between=(1, 8)
    )
    encounter_range: float = setting(
        4.0, "Metres from a group's ring within which an encounter starts.", between=(1.0, 10.0)
    )
    stale_after: float = setting(
        0.5, "Seconds without a person, or any input, that end a verdict.", between=(0.1, 2.0)
    )
    smoothing: float = setting(
        0.1, "Time constant of the probability, in seconds.", between=(0.0, 5.0)
    )
    confidence: float = setting(0.75, "Probability that a verdict needs.", between=(0.5, 1.0))
    hysteresis: float = setting(
        0.25, "How far below `confidence` a verdict is still held.", between=(0.0, 0.5)
    )
    patience: float = setting(
        3.0, "Seconds before IGNORE may be said of a group still far away.", between=(0.0, 60.0)
    )
    robot_radius: float = setting(
        0.3, "Metres that the approach pose keeps clear of people.", between=(0.0, 2.0)
    )
    waiting_distance: float = setting(
        1.2, "Metres from the ring at which to wait while ignored.", between=(0.5, 5.0)
    )

    @property
    def roles_are_fixed(self) -> bool:
        return bool(self.members and self.newcomers)

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < len(set(self.members)) < self.min_members:
            raise SettingsError(
                f"members needs {self.min_members} or more ids, as min_members says,"
                f" not only {', '.join(map(repr, sorted(set(self.members))))}."
            )
        if both := sorted(set(self.members) & set(self.newcomers)):
            raise SettingsError(f"{both[0]!r} is named both in members and in newcomers.")
