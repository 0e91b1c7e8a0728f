"""One person as an estimate, which moves only as a body can."""

import cmath
import math

from group_models.layouts import POSE
from group_perception.bodies import Sighting, mirrored, unit
from group_perception.frames import SECOND
from group_perception.results import Reason
from group_perception.tracking.shift import Shift

MIN_SPEED, WALKING_SPEED, MAX_SPEED = 0.1, 0.4, 3.0
"""Metres a second at which someone moves at all, walks, and cannot keep up."""
PLACE_TIME, VELOCITY_TIME, PACE_TIME, NOISE_TIME, PART_TIME = 0.15, 0.3, 1.5, 1.0, 0.3
"""Seconds over which each of these is averaged."""
JUMP, JUMP_PER_SECOND, JUMP_IN_NOISE = 0.12, 0.8, 4.0
"""A step that is this far from what motion so far predicts is the tracker's doing."""
MAX_JUMPS = 0.5
"""Metres by which undone jumps may put `pose` off before its history begins again."""
TURN, TURN_PER_SECOND = math.radians(35), math.radians(500)
"""The most by which shoulders seem to turn from one sighting to the next."""
FLIP, SURE_FLIP = math.radians(100), math.radians(135)
"""A turn past the first is a mirrored skeleton. Heads, and people long unseen, need the second."""
BRIEFLY = SECOND // 2


class Track:
    def __init__(self, name: str, stamp: int, sighting: Sighting, shift: Shift) -> None:
        self.id = name
        """The source's id when first seen. It stays, whatever the source calls them later."""
        self.source_id = sighting.person.id
        self.is_robot = sighting.person.is_robot
        self.first_seen = self.last_seen = stamp
        self.last_called_by_id = stamp
        """When the source last used `id` for this person."""
        self.last_usable: int | None = None
        self.sighting = sighting
        """The newest usable one, if there has been any, completed and with front at the front."""
        self.fault = sighting.fault
        """That of the newest sighting."""

        self.position = sighting.position
        """Where they were last seen."""
        self.place = sighting.position
        """The same without noise, for rings and poses."""
        self.velocity = self.pace = 0j
        """`pace` is averaged for longer, so that a single step hardly shows in it."""
        self.pose = shift.undo(sighting.position), 0j, 0j
        """Position, facing and gaze for the model: jumps and the scene's shifts are undone."""
        self.since = stamp
        """Poses from before this stamp cannot be compared with later ones."""
        self.first_facing = 0j
        """The facing in `pose` at that stamp."""

        self.confirmed = False
        self.is_hidden = False
        """Whether they are held where they stood, because that place cannot be seen."""
        self.company_seen = stamp
        """When the rest of their group was last seen, if it has a newcomer."""
        self.missing = 0
        """Nanoseconds for which they have been unseen and not hidden."""
        self.last_missed = stamp - SECOND
        self.clear_range = math.inf
        """Metres from the camera at which they were last seen for a second without fail."""
        self.is_flipped = False
        """Whether the source has their front at the back."""
        self.front_odds = 0.0
        """Log odds that `sighting.facing` is their front."""
        self.sitting = 0.0
        """From 0 for standing to 1 for sitting."""

        self._shift = shift
        self._faced = stamp
        self._last_velocity = self._jumps = self._jumped_from = 0j
        self._last_turn_rate = self._noise = 0.0

    def is_usable(self, since: int) -> bool:
        return self.last_usable is not None and self.last_usable >= since

    def is_whole(self, since: int) -> bool:
        return self.is_usable(since) and self.sighting.offset is None

    @property
    def is_walking(self) -> bool:
        known = max(-math.expm1((self.first_seen - self.last_seen) / SECOND / PACE_TIME), 0.7)
        return abs(self.pace) > 1.25 * WALKING_SPEED * known and abs(self.velocity) > WALKING_SPEED

    def expected(self, stamp: int) -> complex:
        return self.position + self.velocity * min((stamp - self.last_seen) / SECOND, 1.0)

    def predicted(self, stamp: int) -> tuple[complex, complex]:
        """Position and facing if the last step were repeated, which suits a robot's clean pose."""
        elapsed = (stamp - self.last_seen) / SECOND
        facing = self.sighting.facing * cmath.rect(1.0, self._last_turn_rate * elapsed)
        return self.position + self._last_velocity * elapsed, facing

    def jumps_to(self, stamp: int, position: complex) -> bool:
        elapsed = (stamp - (self.last_usable or self.last_seen)) / SECOND
        return self._surprise(position - self.position, elapsed) > self._reach(elapsed)

    def see(self, stamp: int, sighting: Sighting) -> None:
        """Take in a sighting, less what no body can do."""
        if sighting.fault is not Reason.NONE:
            self.accept(stamp, sighting)
            return
        if self.is_robot:
            if sighting.facing and self.sighting.facing and stamp > self.last_seen:
                turn = cmath.phase(sighting.facing / self.sighting.facing)
                self._last_turn_rate = turn * SECOND / (stamp - self.last_seen)
            self.accept(stamp, sighting)
            return
        sighting = self._faced_rightly(stamp, sighting)
        if self.last_usable is not None and stamp > self.last_usable:
            elapsed = (stamp - self.last_usable) / SECOND
            step = sighting.position - self.position
            surprise, reach = self._surprise(step, elapsed), self._reach(elapsed)
            self._noise += (min(surprise, reach) - self._noise) * min(elapsed / NOISE_TIME, 0.2)
            if surprise > reach:
                self._undo_jump(stamp, sighting, step, elapsed)
                return
        self.accept(stamp, sighting)

    def accept(self, stamp: int, sighting: Sighting) -> None:
        """Take in a sighting as it is."""
        elapsed = (stamp - (self.last_usable or self.last_seen)) / SECOND
        if sighting.fault is Reason.NONE or self.last_usable is None:
            if elapsed:
                self._last_velocity = velocity = (sighting.position - self.position) / elapsed
                self.velocity += (velocity - self.velocity) * -math.expm1(-elapsed / VELOCITY_TIME)
                self.pace += (velocity - self.pace) * -math.expm1(-elapsed / PACE_TIME)
            self.position = sighting.position
            gain = -math.expm1(-elapsed / PLACE_TIME) if elapsed and not self.is_robot else 1.0
            self.place += (self.position - self.place) * gain
        self._note(stamp, sighting)

    def hold(self) -> None:
        """Out of view they end their step and stand still. The model is shown neither that step,
        nor a look that goes on."""
        position, facing, _ = self.pose
        self.position += self.velocity * VELOCITY_TIME
        self.pose, self.place = (position, facing, facing), self.position
        self.velocity = self.pace = self._last_velocity = 0j

    def restart(self, stamp: int) -> None:
        self.since, self._jumps, self.first_facing = stamp, 0j, 0j
        self._renew_pose()

    def turn_round(self, stamp: int) -> None:
        """Front and back were mistaken for each other. Correcting that is no turn of theirs."""
        self.sighting = _turned_round(self.sighting, -self.sighting.facing)
        self.is_flipped = not self.is_flipped
        self.restart(stamp)

    def review_jumps(self, stamp: int) -> None:
        """A tracker that jumped off often slides back, and that is no step either."""
        size = abs(self._jumps)
        if size > MAX_JUMPS and abs(self._last_velocity) < MAX_SPEED:
            self.restart(stamp)
        elif size:
            back = ((self._jumped_from - self.pose[0]) * self._jumps.conjugate()).real / size
            self._jumps *= 1 - min(max(back - JUMP / 2, 0.0) / size, 1.0)

    def move(self, step: Shift, shift: Shift) -> None:
        """Go along with the scene's `step`, which makes its whole shift `shift`."""
        self._shift, turn, old = shift, step.turn, self.sighting
        self.position, self.place = step.apply(self.position), step.apply(self.place)
        self.velocity, self.pace = self.velocity * turn, self.pace * turn
        self._last_velocity *= turn
        points = old.person.points.copy()
        floor = (points[:, 0] + 1j * points[:, 1]) * turn + step.move
        points[:, 0], points[:, 1] = floor.real, floor.imag
        self.sighting = old._replace(
            person=old.person._replace(points=points),
            position=step.apply(old.position),
            facing=old.facing * turn,
            gaze=old.gaze * turn,
        )

    def _surprise(self, step: complex, elapsed: float) -> float:
        return min(abs(step - self.velocity * elapsed), abs(step - self._last_velocity * elapsed))

    def _reach(self, elapsed: float) -> float:
        return max(JUMP, JUMP_IN_NOISE * self._noise) + JUMP_PER_SECOND * elapsed

    def _undo_jump(self, stamp: int, sighting: Sighting, step: complex, elapsed: float) -> None:
        if abs(self._jumps) < JUMP / 2:
            self._jumped_from = self.pose[0]
        self._jumps += (step - self.velocity * elapsed) * self._shift.turn.conjugate()
        self._last_velocity = step / elapsed
        self.position = sighting.position
        self._note(stamp, sighting)
        if stamp - self.since < BRIEFLY:  # It may be the first samples that strayed.
            self.restart(stamp)

    def _note(self, stamp: int, sighting: Sighting) -> None:
        self.last_seen, self.missing, self.is_hidden = stamp, 0, False
        self.source_id, self.fault = sighting.person.id, sighting.fault
        if self.source_id == self.id:
            self.last_called_by_id = stamp
        if sighting.fault is Reason.NONE:
            self.sighting, self.last_usable = sighting, stamp
            self._renew_pose()

    def _renew_pose(self) -> None:
        _, position, _, facing, gaze, _, _ = self.sighting
        back = self._shift.turn.conjugate()
        self.pose = self._shift.undo(position) - self._jumps, facing * back, gaze * back
        self.first_facing = self.first_facing or self.pose[1]

    def _faced_rightly(self, stamp: int, sighting: Sighting) -> Sighting:
        """With the facing that goes on from the last, whether it is flipped or not seen at all."""
        facing, is_skeleton = sighting.facing, sighting.person.layout is not POSE
        known, unfaced = self.sighting.facing if self.first_facing else 0j, stamp - self._faced
        if not is_skeleton and not (facing and unfaced <= BRIEFLY):
            self._faced, self.is_flipped = stamp, False
            return sighting
        if facing and known:
            turn = abs(cmath.phase(facing / known))
            self.is_flipped = turn > (FLIP if is_skeleton and unfaced <= BRIEFLY else SURE_FLIP)
            if self.is_flipped:
                sighting, turn = _turned_round(sighting, -facing), math.pi - turn
            if is_skeleton and turn > TURN + TURN_PER_SECOND * unfaced / SECOND:
                facing = 0j
        elif facing and self.last_usable is not None:
            self.since = stamp  # Until now their facing was not known.
        elif self.is_flipped:
            sighting = _turned_round(sighting, known)
        if facing:
            self._faced = stamp
        else:
            sighting = sighting._replace(facing=known)
        return sighting if sighting.offset is None else self._completed(stamp, sighting, known)

    def _completed(self, stamp: int, part: Sighting, known: complex) -> Sighting:
        """A part says less than a whole body, so it moves the estimate more slowly."""
        gain = -math.expm1((self.last_seen - stamp) / SECOND / PART_TIME) if known else 1.0
        facing = unit(known + ((part.facing or part.gaze) - known) * gain)
        position = part.position - (part.offset or 0j) * facing
        return part._replace(position=position, facing=facing, gaze=part.gaze or facing)


def _turned_round(sighting: Sighting, facing: complex) -> Sighting:
    is_ahead = (sighting.gaze * facing.conjugate()).real >= 0
    return sighting._replace(
        person=mirrored(sighting.person),
        facing=facing,
        gaze=sighting.gaze if is_ahead else -sighting.gaze,
        offset=sighting.offset and sighting.offset.conjugate(),
    )
