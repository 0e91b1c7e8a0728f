"""A robot drives up to a simulated group and waits: its verdicts, and what it keeps in memory."""

import argparse
import cmath
import math
import statistics
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from benchmarks.support.simulated_robot import (
    FIELDS,
    Run,
    Setup,
    drive_straight,
    model_named,
    print_table,
)
from group_bringup.planners.room import SILENCE
from group_bringup.planners.velocity_controller import CONTROL_PERIOD
from group_perception.frames import SECOND, Frame
from group_perception.grouping import ring
from group_perception.outputs.keepout import find_layout
from group_perception.outputs.snapshot import take_snapshot
from group_perception.pipeline import Pipeline
from group_perception.results import Behavior, Decision, Pose
from group_training.simulation.closed_loop.world import DURATION, World

WAITING_DISTANCE, ARRIVED = 1.2, 0.05
SCORED_AFTER, SCORED_FOR = 1.5, 8.0
"""Seconds from the reaction, and seconds from then or from the robot's arrival."""
WATCHES, LOOKS_AWAY, LOOKS_BACK = 3.0, 20.0, 6.0
DROPPED_WITHIN = 2.0
FACING = math.radians(10)
RIGHT = "right"


class Visit:
    """The robot drives straight to its waiting place, and there faces the group's centre."""

    def __init__(self, setup: Setup, world: World) -> None:
        self.pipeline, self._setup, self._world = Pipeline(model_named(setup.model)), setup, world
        self.arrival = math.inf
        self.turn = 0.0
        """Radians by which to look past the group."""
        center, radius = ring(world.formation.places.tolist())
        inward = cmath.phase(center - world.robot.position)
        self._place = Pose(center - cmath.rect(radius + WAITING_DISTANCE, inward), inward)

    @property
    def faces_the_group(self) -> bool:
        return abs(math.remainder(self._world.robot.yaw - self._place.yaw, math.tau)) < FACING

    def frames(self) -> Iterator[Frame]:
        world = self._world
        while world.time < DURATION:
            if abs(world.robot.position - self._place.position) < ARRIVED:
                self.arrival = min(self.arrival, world.time)
            goal = self._place._replace(yaw=self._place.yaw + self.turn)
            command = drive_straight(world.robot, goal, ARRIVED)
            for frame in world.advance(world.time + CONTROL_PERIOD, command):
                yield self._setup.given(frame, world)


class Waiting(NamedTuple):
    seed: int
    style: str
    kinds: dict[str, str]
    """The scene's row in each breakdown."""
    shares: dict[str, float]
    """Of the scored frames, by what was said."""

    @property
    def right(self) -> float:
        return self.shares.get(RIGHT, 0.0)


def wait(setup: Setup, seed: int) -> Waiting:
    world = setup.world(seed, gap=0.0)
    visit, said = Visit(setup, world), Counter[str]()
    newest: dict[str, Decision] = {}
    reaction, seen = math.inf, set[str]()
    for frame in visit.frames():
        seen.update(person.id.partition("_")[0] for person in frame.people if not person.is_robot)
        for decision in visit.pipeline.step(frame):
            if decision.newcomer_id == "robot":
                newest[decision.group.id] = decision
        reaction = world.reaction.time if world.reaction else math.inf
        scored = world.time - max(reaction + SCORED_AFTER, visit.arrival)
        if scored >= SCORED_FOR:
            break
        if scored >= 0:
            fresh = (d for d in newest.values() if frame.stamp - d.stamp < SILENCE * SECOND)
            said[judge([d for d in fresh if not d.ended], world.label)] += 1
    size = len(world.people)
    kinds = {
        "label": world.label,
        "style": f"{world.label}: {world.style}",
        "group size": f"{size} people",
        "members seen": "all" if len(seen) == size else ("none", "one", "some")[min(len(seen), 2)],
        "reaction": f"the robot {'waits' if reaction >= visit.arrival else 'is on its way'}",
    }
    if setup.camera in FIELDS:
        kinds["hidden joints"] = setup.head_camera(seed).hidden_joints
    return Waiting(seed, world.style, kinds, {k: n / said.total() for k, n in said.items()})


def judge(running: Sequence[Decision], label: str) -> str:
    """One wrong verdict spoils the moment, should the group be taken for several."""
    verdicts = {d.behavior.name.lower() for d in running if d.behavior is not Behavior.UNKNOWN}
    if verdicts - {label}:
        return "false welcome" if label == "ignore" else "false ignore"
    if verdicts:
        return RIGHT
    return f"unknown: {running[0].reason.value}" if running else "no encounter"


class Memory(NamedTuple):
    seed: int
    found: bool
    """Whether there was a group when the robot turned away."""
    kept_id: bool
    kept_mask: bool
    dropped_after: float
    """Seconds from facing the place again until it last had a group or a mask."""


def look_away(setup: Setup, vanish: bool, seed: int) -> Memory:
    """With `vanish`, everyone is gone when the robot turns back."""
    world = setup.world(seed, "ignore", style="carry_on")
    visit = Visit(setup, world)
    first: set[str] = set()
    kept_id = kept_mask = True
    back, last_held = math.inf, -math.inf
    for frame in visit.frames():
        away = world.time - visit.arrival - WATCHES
        visit.turn = 2.5 if 0 <= away < LOOKS_AWAY else 0.0
        robot_alone = frame._replace(people=tuple(p for p in frame.people if p.is_robot))
        is_empty = vanish and away > LOOKS_AWAY / 2
        visit.pipeline.step(robot_alone if is_empty else frame)
        if away < -0.5:
            continue
        snapshot = take_snapshot(visit.pipeline, frame.frame_id)
        ids = {group.id for group in snapshot.groups}
        zones = find_layout(snapshot, "robot", visit.pipeline.settings.robot_radius).groups
        center, _ = ring(world.members.tolist())
        if away < 0:
            first = ids
            continue
        kept_id &= bool(first & ids)
        kept_mask &= any(abs(center - zone.center) < zone.radius for zone in zones)
        last_held = world.time if zones else last_held
        if away >= LOOKS_AWAY and visit.faces_the_group:
            back = min(back, world.time)
        if world.time > back + LOOKS_BACK:
            break
    held = math.inf if last_held == world.time else max(last_held - back, 0.0)
    return Memory(seed, bool(first), kept_id, kept_mask, held)


def _percent(shares: Iterable[float]) -> str:
    return f"{100 * statistics.mean(shares):.1f} %"


def _by_answer(scenes: Sequence[Waiting]) -> dict[str, str]:
    answers = dict.fromkeys([RIGHT, *sorted({a for scene in scenes for a in scene.shares})])
    return {answer: _percent(s.shares.get(answer, 0.0) for s in scenes) for answer in answers}


def _by_kind(scenes: Sequence[Waiting], breakdown: str) -> dict[str, str]:
    rows = defaultdict(list)
    for scene in scenes:
        if breakdown in scene.kinds:
            rows[scene.kinds[breakdown]].append(scene.right)
    return {row: f"{statistics.mean(rows[row]):.0%} of {len(rows[row])}" for row in sorted(rows)}


def report_waiting(run: Run) -> None:
    results = {setup.camera: run.each(wait, setup) for setup in run.setups}
    print_table("Share of the time", {name: _by_answer(each) for name, each in results.items()})
    for breakdown in next(iter(results.values()))[0].kinds:
        columns = {name: _by_kind(each, breakdown) for name, each in results.items()}
        print_table(f"Right, by {breakdown} (of n scenes)", columns)
    print("\nRight less than half of the time:")
    for camera, scenes in results.items():
        for scene in scenes:
            if scene.right < 0.5:
                mostly = max(scene.shares.keys() - {RIGHT}, key=scene.shares.__getitem__)
                print(
                    f"  {camera} {scene.seed} {scene.style}, {scene.kinds['group size']}: {mostly}"
                )


def report_memory(run: Run) -> None:
    columns, failures = {}, []
    for setup in run.setups:
        if setup.camera not in (*FIELDS, "any-camera"):
            continue
        stayed, gone = (run.each(look_away, setup, vanish) for vanish in (False, True))
        checks = {
            "found before turning away": [m.found for m in stayed],
            "kept its id": [m.kept_id for m in stayed],
            "kept its mask": [m.kept_mask for m in stayed],
            f"dropped within {DROPPED_WITHIN:g} s if seen gone": [
                m.dropped_after <= DROPPED_WITHIN for m in gone
            ],
        }
        column = {name: f"{sum(passed)} of {len(passed)}" for name, passed in checks.items()}
        column["slowest to be dropped, s"] = f"{max(m.dropped_after for m in gone):.1f}"
        columns[setup.camera] = column
        for name, passed in checks.items():
            if seeds := [str(seed) for seed, ok in zip(run.seeds, passed, strict=True) if not ok]:
                failures.append(f"  {setup.camera}, not {name}: {' '.join(seeds)}")
    if columns:
        print_table(f"The group, with the robot turned away for {LOOKS_AWAY:g} s", columns)
        print(*failures, sep="\n")


PARTS: dict[str, Callable[[Run], None]] = {"waiting": report_waiting, "memory": report_memory}


def main(argv: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", nargs="+", choices=PARTS, default=tuple(PARTS))
    run = Run(parser, argv)
    print(run.heading, flush=True)
    for part in run.args.part:
        PARTS[part](run)


if __name__ == "__main__":
    main(sys.argv[1:])
