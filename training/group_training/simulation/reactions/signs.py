"""Reactions that only a member's arms show."""

import math

import numpy as np

from group_training.simulation.motion import Array, ease, one_of, pulse
from group_training.simulation.reactions.moves import Moves

SMALL_TURN = np.radians(20)
_WITHIN_REACH = np.radians(100)
"""How far from a member's heading the newcomer may be for a sign without a turn."""


def wave_in(moves: Moves) -> None:
    """One member looks and beckons, again and again."""
    member = _signer(moves)
    moves.sign(member, "beckon", _bouts(moves))
    _address(moves, member, math.inf)


def invite(moves: Moves) -> None:
    """One member looks and holds out an open arm, or both."""
    member = _signer(moves)
    held = ease(moves.clock / moves.rng.uniform(0.35, 0.9))
    moves.sign(member, "invite", one_of(moves.rng, (held, _bouts(moves))))
    _address(moves, member, math.inf)


def raised_palm(moves: Moves) -> None:
    """One member faces the newcomer with a hand up, and turns back on lowering it."""
    rng = moves.rng
    length = one_of(rng, (math.inf, rng.uniform(1.5, 6)))
    if rng.random() < 0.4:
        member = _signer(moves)
        _address(moves, member, length)
    else:
        member = one_of(rng, (moves.flanks[0], moves.flanks[0], *moves.flanks))
        moves.lead(member)
        moves.attend(member, length)
    moves.sign(member, "palm", pulse(moves.clock, 0.0, length + 0.6, rng.uniform(0.3, 0.7)))


def _signer(moves: Moves) -> int:
    turns = np.abs(moves.turns_to_face)
    able = np.flatnonzero(turns <= max(_WITHIN_REACH, turns.min())).tolist()
    member: int = one_of(moves.rng, able)
    moves.lead(member)
    return member


def _address(moves: Moves, member: int, length: float) -> None:
    amount = moves.look(member, 0.0, length)
    turn = np.clip(moves.turns_to_face[member], -SMALL_TURN, SMALL_TURN)
    moves.rotate(member, turn * one_of(moves.rng, (0.0, moves.rng.random())) * amount)


def _bouts(moves: Moves) -> Array:
    rng = moves.rng
    length, pause = rng.uniform(1.8, 5), rng.uniform(0.1, 0.9)
    return pulse(np.maximum(moves.clock, 0) % (length + pause), 0.0, length, rng.uniform(0.3, 0.7))
