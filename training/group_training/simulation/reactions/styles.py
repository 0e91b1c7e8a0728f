"""The named ways in which a group accommodates or ignores a newcomer."""

from collections.abc import Callable, Iterable

from group_training.simulation.motion import SimulationError, pulse
from group_training.simulation.reactions import lookalikes, refusals, signs, welcomes
from group_training.simulation.reactions.moves import Moves
from group_training.simulation.reactions.reaction import Cues

Style = Callable[[Moves], None]

ACCOMMODATING: dict[str, Style] = {
    style.__name__: style
    for style in (
        *(welcomes.step_back, welcomes.step_aside, welcomes.door, welcomes.one_member),
        *(welcomes.widen, welcomes.redistribute, welcomes.turn, welcomes.silent_step),
        *(welcomes.beckon, welcomes.back_off, welcomes.unfold, welcomes.two_steps),
        *(signs.wave_in, signs.invite),
    )
}
IGNORING: dict[str, Style] = {
    style.__name__: style
    for style in (
        *(refusals.carry_on, refusals.glance, refusals.gestures, refusals.shuffle),
        *(refusals.far_step, refusals.turn_away, refusals.close_ranks, refusals.drift),
        *(refusals.huddle, refusals.look_elsewhere, refusals.leave, refusals.move_on),
        *(lookalikes.shift, lookalikes.recoil, lookalikes.back_away, lookalikes.step_out),
        *(lookalikes.turn_beside, lookalikes.open_for_other, signs.raised_palm),
    )
}
STYLES = ACCOMMODATING | IGNORING
WEIGHTS = (
    dict.fromkeys(STYLES, 1.0)
    | {"turn": 2.0, "carry_on": 3.0, "glance": 3.0, "gestures": 1.5}
    | dict.fromkeys(("shift", "recoil", "turn_beside", "open_for_other"), 1.5)
    | {"wave_in": 3.0, "invite": 1.5, "raised_palm": 5.0}
)
WALKING_OFF = ("leave", "move_on", "step_out")
NEED_ARMS = ("wave_in", "invite", "raised_palm")
_TALKING_WELCOMES = 0.1
"""The share of welcomes with big talking gestures, about as among ignoring groups."""


def react(moves: Moves, style: str) -> None:
    """Play the style, and hold the group to what its label means."""
    if style in IGNORING:
        moves.deny_turn()
        IGNORING[style](moves)
        if not moves.leaves_a_gap:
            moves.deny_room()
        return
    rng = moves.rng
    if rng.random() < _TALKING_WELCOMES and style not in (*NEED_ARMS, "beckon"):
        amount = pulse(moves.clock, rng.uniform(0, 1), rng.uniform(1.5, 9), 0.5)
        talker = int(rng.integers(len(moves.places)))
        moves.sign(talker, "talk", amount * rng.uniform(0.9, 1.8), aimed=False)
    ACCOMMODATING[style](moves)
    if style not in NEED_ARMS:
        welcomes.keep_attending(moves)
    if moves.made_room:
        moves.keep_room()


def shows(style: str, cues: Cues, *, turn_shows: bool) -> bool:
    """Whether a sensor that gives these cues could tell the style's label."""
    return turn_shows if style == "turn" else cues.arms or style not in NEED_ARMS


def style_names(
    label: str, among: Iterable[str] | None = None, *, stepping: bool = False
) -> list[str]:
    """The styles of one label.

    `stepping` leaves out the welcomes in which nobody steps, the styles in which people walk off
    and those that need arms, and so keeps those that any robot can be driven against.
    """
    by_label = {"accommodate": ACCOMMODATING, "ignore": IGNORING}
    if label not in by_label:
        raise SimulationError(f"The label must be accommodate or ignore, not {label!r}.")
    allowed = set(STYLES if among is None else among)
    if unknown := sorted(allowed - STYLES.keys()):
        raise SimulationError(f"There is no style {unknown[0]!r}; use {', '.join(STYLES)}.")
    if stepping:
        allowed -= {"turn", *WALKING_OFF, *NEED_ARMS}
    return [name for name in by_label[label] if name in allowed]
