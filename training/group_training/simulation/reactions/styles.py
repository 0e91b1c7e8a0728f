"""The named ways in which a group accommodates or ignores a newcomer."""

from collections.abc import Callable, Iterable

from group_training.simulation.motion import SimulationError
from group_training.simulation.reactions import refusals, welcomes
from group_training.simulation.reactions.moves import Moves

Style = Callable[[Moves], None]

ACCOMMODATING: dict[str, Style] = {
    style.__name__: style
    for style in (
        *(welcomes.step_back, welcomes.step_aside, welcomes.door, welcomes.one_member),
        *(welcomes.widen, welcomes.redistribute, welcomes.turn, welcomes.silent_step),
        *(welcomes.beckon, welcomes.back_off, welcomes.unfold, welcomes.two_steps),
    )
}
IGNORING: dict[str, Style] = {
    style.__name__: style
    for style in (
        *(refusals.carry_on, refusals.glance, refusals.gestures, refusals.shuffle),
        *(refusals.far_step, refusals.turn_away, refusals.close_ranks, refusals.drift),
        *(refusals.huddle, refusals.look_elsewhere, refusals.leave, refusals.move_on),
    )
}
STYLES = ACCOMMODATING | IGNORING
WEIGHTS = dict.fromkeys(STYLES, 1.0) | {"turn": 2.0, "carry_on": 2.5, "glance": 3.0}
WALKING_OFF = ("leave", "move_on")


def style_names(
    label: str, among: Iterable[str] | None = None, *, stepping: bool = False
) -> list[str]:
    """The styles of one label.

    `stepping` leaves out the welcome in which nobody steps, and the styles in which people walk
    off, and so keeps those that a robot can be driven against.
    """
    by_label = {"accommodate": ACCOMMODATING, "ignore": IGNORING}
    if label not in by_label:
        raise SimulationError(f"The label must be accommodate or ignore, not {label!r}.")
    allowed = set(STYLES if among is None else among)
    if unknown := sorted(allowed - STYLES.keys()):
        raise SimulationError(f"There is no style {unknown[0]!r}; use {', '.join(STYLES)}.")
    if stepping:
        allowed -= {"turn", *WALKING_OFF}
    return [name for name in by_label[label] if name in allowed]
