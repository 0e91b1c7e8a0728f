"""A standing group that can react to a newcomer whose path is not known in advance."""

from collections.abc import Iterable

import numpy as np

from group_training.simulation.bodies.gestures import Repertoire
from group_training.simulation.formation import Formation, draw_formation
from group_training.simulation.idle import draw_habits, idle_motion
from group_training.simulation.motion import NECK_LIMIT, Array, Motion, Stream
from group_training.simulation.reactions.moves import Moves
from group_training.simulation.reactions.reaction import Reaction
from group_training.simulation.reactions.styles import ACCOMMODATING, IGNORING, react

_LONG_AGO = 60.0


class StandingGroup:
    """A group around the origin, drawn from a seed."""

    def __init__(
        self,
        seed: int,
        *,
        size: int | None = None,
        liveliness: float | None = None,
        without_forms: Iterable[str] = (),
        attempt: int = 0,
    ) -> None:
        self._seed, self._repertoire = seed, Repertoire(without_forms)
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
        motion = (
            self._idle(times) if reaction is None else self._reacting(times, newcomer, reaction)
        )
        return motion._replace(neck=np.clip(motion.neck, -NECK_LIMIT, NECK_LIMIT))

    def _idle(self, times: Array) -> Motion:
        rng = Stream.IDLE.of(self._seed)
        return idle_motion(rng, self.formation, self.habits, times, self._repertoire)

    def _reacting(self, times: Array, newcomer: Array | complex, reaction: Reaction) -> Motion:
        # One more instant, at the end, gives where everyone stands as the reaction begins.
        path = np.append(np.broadcast_to(newcomer, times.shape), reaction.toward)
        times = np.append(times, reaction.time)
        motion = self._idle(times)
        if reaction.under_way and reaction.style in IGNORING:
            # A welcome that nobody saw begin leaves old room, so an ignoring group needs it too.
            earlier = reaction._replace(time=reaction.time - _LONG_AGO)
            moves = self._moves(motion, times, path, earlier)
            ACCOMMODATING["silent_step"](moves)
            motion = moves.finish()
        moves = self._moves(motion, times, path, reaction)
        react(moves, reaction.style)
        return Motion(*(array[:-1] for array in moves.finish()))

    def _moves(self, idle: Motion, times: Array, newcomer: Array, reaction: Reaction) -> Moves:
        return Moves(
            Stream.REACTION.of(self._seed),
            Formation(idle.position[-1], idle.torso[-1], *self.formation[2:]),
            idle,
            reaction,
            times=times,
            newcomer=newcomer,
            liveliness=self.habits.liveliness,
            repertoire=self._repertoire,
        )
