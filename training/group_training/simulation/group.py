"""A standing group that can react to a newcomer whose path is not known in advance."""

from typing import NamedTuple

import numpy as np

from group_training.simulation.formation import draw_formation
from group_training.simulation.idle import draw_habits, idle_motion
from group_training.simulation.motion import NECK_LIMIT, Array, Motion, Stream
from group_training.simulation.reactions.moves import Moves, WelcomeRule
from group_training.simulation.reactions.refusals import shut_out
from group_training.simulation.reactions.styles import ACCOMMODATING, STYLES
from group_training.simulation.reactions.welcomes import keep_attending


class Reaction(NamedTuple):
    style: str
    time: float
    """Seconds into the scene at which it begins."""
    toward: complex
    """A place outside the ring, x + iy, from which the group expects the newcomer."""
    gap: float = 0.0
    """Metres between members' centres that a style with a step clears along that way in."""
    rule: WelcomeRule = WelcomeRule.USUAL


class StandingGroup:
    """A group around the origin, drawn from a seed."""

    def __init__(
        self,
        seed: int,
        *,
        size: int | None = None,
        liveliness: float | None = None,
        attempt: int = 0,
    ) -> None:
        self._seed = seed
        rng = Stream.FORMATION.of(seed, attempt)
        self.formation = draw_formation(rng, size)
        self.habits = draw_habits(rng, len(self.formation.places))
        if liveliness is not None:
            self.habits = self.habits._replace(liveliness=liveliness)

    def motion(
        self, times: Array, newcomer: Array | complex, reaction: Reaction | None = None
    ) -> Motion:
        """The members at `times`, with the newcomer at x + iy then.

        Each instant depends only on that instant's arguments, so a closed loop may ask for one at
        a time. Before `reaction.time` the motion is that of a group that never reacts.
        """
        motion = idle_motion(Stream.IDLE.of(self._seed), self.formation, self.habits, times)
        if reaction is not None:
            moves = Moves(
                Stream.REACTION.of(self._seed),
                self.formation,
                motion,
                clock=times - reaction.time,
                newcomer=np.broadcast_to(newcomer, times.shape),
                toward=reaction.toward,
                liveliness=self.habits.liveliness,
                gap=reaction.gap,
                rule=reaction.rule,
            )
            STYLES[reaction.style](moves)
            (keep_attending if reaction.style in ACCOMMODATING else shut_out)(moves)
            motion = moves.finish()
        return motion._replace(neck=np.clip(motion.neck, -NECK_LIMIT, NECK_LIMIT))
