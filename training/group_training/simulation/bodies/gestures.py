"""The forms that a gesture takes, as the directions of a left upper arm and forearm.

Directions are in the body's frame: ahead, outward and up.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from group_training.simulation.motion import Array, SimulationError, one_of, unit, wander

Direction = tuple[float, float, float]


class Form(NamedTuple):
    """The arm swings between two poses."""

    upper: tuple[Direction, Direction]
    fore: tuple[Direction, Direction]
    rate: float
    """Swings a second, for a person of average tempo."""
    other_arm: float = 0.0
    """How far the other arm does the same."""
    flourish: float = 0.05
    """The deviation of irregular movement on top."""


def _held(upper: Direction, fore: Direction, other_arm: float = 0.0) -> Form:
    return Form((upper, upper), (fore, fore), 0.0, other_arm)


_ELBOW_IN = ((0.2, 0.2, -1.0), (0.25, 0.2, -1.0))
_ELBOW_AHEAD = ((0.8, 0.15, -0.6), (0.65, 0.15, -0.75))
_CURL = ((1.0, 0.0, 0.15), (-0.05, -0.15, 1.0))
FORMS = {
    "beckon_curl": Form(_ELBOW_AHEAD, _CURL, 1.5),
    "beckon_small": Form(_ELBOW_AHEAD, ((0.85, 0.0, 0.45), (0.3, -0.1, 0.95)), 2.0),
    "beckon_both": Form(_ELBOW_AHEAD, _CURL, 1.2, other_arm=1.0),
    "beckon_sweep": Form(
        ((0.6, 0.7, -0.3), (0.6, 0.2, -0.6)), ((0.6, 0.8, 0.1), (0.25, -0.9, 0.4)), 0.95
    ),
    "beckon_scoop": Form(
        ((0.7, 0.15, -0.7), (0.2, 0.15, -1.0)), ((1.0, 0.0, -0.35), (0.35, -0.25, 0.9)), 1.1
    ),
    "beckon_high": Form(
        ((0.9, 0.3, 0.15), (0.8, 0.35, 0.1)), ((0.85, 0.0, 0.5), (-0.4, -0.2, 0.9)), 1.3
    ),
    "invite_open": _held((0.4, 0.65, -0.65), (0.55, 0.85, -0.05), other_arm=1.0),
    "invite_offer": _held((0.65, 0.35, -0.7), (0.85, 0.4, -0.3)),
    "invite_usher": Form(
        ((0.7, 0.4, -0.6), (0.3, 0.75, -0.6)), ((0.95, 0.3, -0.15), (0.3, 0.95, -0.2)), 0.35
    ),
    "palm_straight": _held((1.0, 0.1, -0.05), (0.9, 0.0, 0.4)),
    "palm_bent": _held((0.65, 0.2, -0.7), (0.3, 0.0, 0.95)),
    "palm_high": _held((0.85, 0.35, 0.1), (0.25, 0.0, 0.95)),
    "palm_push": Form(
        ((0.8, 0.15, -0.55), (0.95, 0.1, -0.25)), ((0.45, 0.0, 0.9), (0.65, 0.0, 0.75)), 0.8
    ),
    "palm_wag": Form(_ELBOW_AHEAD, ((0.4, 0.3, 0.9), (0.4, -0.3, 0.9)), 1.8),
    "palm_both": _held((0.75, 0.25, -0.55), (0.5, 0.05, 0.85), other_arm=1.0),
    "talk_loose": Form(_ELBOW_IN, ((1.0, 0.15, 0.3),) * 2, 0.0, 0.5, 0.35),
    "talk_beat": Form(_ELBOW_IN, ((1.0, -0.1, 0.45), (1.0, -0.1, -0.05)), 1.9, 0.0, 0.2),
    "talk_spread": Form(_ELBOW_IN, ((1.0, -0.4, 0.2), (0.8, 0.6, 0.15)), 0.6, 1.0, 0.2),
    "talk_high": Form(_ELBOW_IN, ((0.7, -0.2, 0.7), (0.8, 0.3, 0.5)), 0.8, 0.6, 0.3),
    "talk_wide": Form(
        ((0.2, 0.2, -1.0), (0.35, 0.55, -0.8)), ((0.9, -0.3, 0.3), (0.7, 0.5, 0.5)), 0.5, 0.3, 0.35
    ),
    "talk_chop": Form(
        ((0.3, 0.2, -1.0), (0.4, 0.1, -0.9)), ((0.8, 0.1, 0.6), (0.9, -0.5, -0.1)), 1.2, 0.8, 0.2
    ),
    "busy_drinking": Form(
        ((0.1, 0.1, -1.0), (0.7, 0.3, -0.6)), ((1.0, -0.35, 0.25), (-0.3, -0.55, 0.8)), 0.2
    ),
    "busy_calling": _held((0.6, 0.3, -0.7), (-0.45, -0.25, 0.9)),
    "busy_texting": _held((0.15, 0.05, -1.0), (0.8, -0.45, 0.45), other_arm=0.9),
    "busy_pointing": _held((0.9, 0.3, -0.2), (1.0, 0.25, 0.0)),
    "busy_scratching": Form(
        ((0.6, 0.7, 0.1),) * 2, ((-0.4, -0.7, 0.6), (-0.3, -0.7, 0.7)), 2.0, 0.0
    ),
    "busy_crossed": _held((0.3, 0.05, -1.0), (0.35, -1.0, 0.15), other_arm=1.0),
    "greet_wave": Form(((0.4, 0.8, -0.1),) * 2, ((0.15, 0.4, 1.0), (0.15, -0.4, 1.0)), 1.7),
}
"""By name, which starts with the kind."""
HELD_OUT_FORMS = ("beckon_high", "palm_both", "talk_chop")
"""Never in the default model's training scenes."""
NUMBERS = {name: number for number, name in enumerate(FORMS)}

_POSES = np.array([(form.upper, form.fore) for form in FORMS.values()])
_RATES, _OTHER_ARM, _FLOURISH = np.array([form[2:] for form in FORMS.values()]).T


def forms_of(kind: str) -> list[str]:
    return [name for name in FORMS if name.startswith(f"{kind}_")]


class Repertoire:
    """The forms that a scene may use."""

    def __init__(self, without: Iterable[str] = ()) -> None:
        left_out = set(without)
        if unknown := sorted(left_out - FORMS.keys()):
            raise SimulationError(f"There is no form {unknown[0]!r}; use {', '.join(FORMS)}.")
        self._numbers: dict[str, list[int]] = {}
        for name, number in NUMBERS.items():
            kept = self._numbers.setdefault(name.partition("_")[0], [])
            if name not in left_out:
                kept.append(number)
        for kind, numbers in self._numbers.items():
            if not numbers:
                raise SimulationError(f"Keep at least one of {', '.join(forms_of(kind))}.")

    def draw(self, rng: Generator, kind: str) -> int:
        return one_of(rng, self._numbers[kind])

    def draw_many(self, rng: Generator, kind: str, shape: tuple[int, ...]) -> Array:
        numbers = np.array(self._numbers[kind])
        return numbers[(rng.random(shape) * len(numbers)).astype(int)]


def perform(
    rng: Generator, bones: Array, times: Array, amount: Array, form: Array, aim: Array
) -> None:
    """Move `bones` (times, people, side, segment, 3) toward each person's form, as in `Motion`.

    Everyone has their own tempo, reach and way of holding the arm.
    """
    people = amount.shape[1]
    tempo, phase = rng.uniform(0.65, 1.4, (people,)), rng.random((people,))
    reach, manner = rng.uniform(0.65, 1.15, (people,)), rng.normal(0, 0.13, (people, 2, 2, 3))
    irregular = wander(rng, times, people * 7, rng.uniform(0.8, 2)).reshape(-1, people, 7)
    when, who = at = np.nonzero(amount)
    form, irregular = form[at], irregular[at]
    cycles = _RATES[form] * tempo[who] * times[when] + phase[who] + 0.04 * irregular[:, 6]
    swing = (0.5 + 0.5 * reach[who] * np.cos(2 * np.pi * cycles))[:, None, None]
    target = (_POSES[form, :, 0] * swing + _POSES[form, :, 1] * (1 - swing))[:, None] + manner[who]
    flourish = irregular[:, :6].reshape(-1, 2, 1, 3) * np.array([[0.4], [1.0]])
    target += flourish * _FLOURISH[form, None, None, None]
    size = np.abs(amount[at])
    target[..., 2] += 0.5 * np.maximum(size - 1, 0)[:, None, None]
    level = (target[..., 0] + 1j * target[..., 1]) * unit(aim[at][:, None, None] * [[1], [-1]])
    target[..., 0], target[..., 1] = level.real, level.imag
    leading = (amount[at] > 0)[:, None] == [True, False]
    share = np.where(leading, 1.0, _OTHER_ARM[form, None]) * np.minimum(size, 1)[:, None]
    bones[at] += (target - bones[at]) * share[..., None, None]
