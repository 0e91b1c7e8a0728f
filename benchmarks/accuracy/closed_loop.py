"""Planners against simulated groups that react to the robot, in simulated time."""

import argparse
import math
import statistics
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.support.simulated_robot import (
    LABELS,
    Run,
    Setup,
    drive_straight,
    model_named,
    print_table,
)
from group_bringup.planners.room import SILENCE
from group_bringup.planners.velocity_controller import (
    CONTROL_PERIOD,
    JoinPlanner,
    Velocity,
)
from group_models.geometric import GeometricRule
from group_models.relations import Floats, History
from group_perception.pipeline import Pipeline
from group_perception.results import Decision, Opening, Pose, Reason
from group_training.simulation.closed_loop.referee import Referee
from group_training.simulation.closed_loop.world import DURATION

TOO_DEEP = 0.4
"""Metres inside the true ring."""
LINGER = 5.0
"""Seconds for which a scene runs on once the robot stands in the group, or its planner is done."""
ALWAYS_WELCOME = "always-welcome"


class AlwaysWelcome(GeometricRule):
    """Turns the same pipeline and planner into one that approaches every group."""

    def classify(
        self, history: History, present: Floats, embeddings: Floats
    ) -> tuple[Floats, Floats]:
        return np.ones(len(present), np.float32), present


class StraightPlanner:
    """Drives straight to the newest message's pose, and stops without one."""

    is_done = False

    def __init__(self, tolerance: float) -> None:
        self._tolerance, self._heard = tolerance, -math.inf
        self._goal: Pose | None = None

    def see(self, now: float, openings: Sequence[Opening]) -> None:
        """It heeds decisions alone."""

    def hear(self, now: float, decision: Decision) -> None:
        self._heard, self._goal = now, decision.approach

    def steer(self, now: float, robot: Pose) -> Velocity:
        if self._goal is None or now - self._heard > SILENCE:
            return Velocity()
        return drive_straight(robot, self._goal, self._tolerance)


PLANNERS: dict[str, Callable[[], JoinPlanner | StraightPlanner]] = {
    "example": JoinPlanner,
    "straight": partial(StraightPlanner, 0.08),
    "short": partial(StraightPlanner, 0.2),  # Nav2 stops about this far from its goal.
}


class Outcome(NamedTuple):
    seed: int
    label: str
    style: str
    size: int
    joined: bool
    entered: bool
    depth: float
    """The most that the robot's centre was inside the true ring, in metres."""
    pose_depth: float
    clearance: float
    encounters: int
    joinings: int
    """Decisions that first say `newcomer joined`."""
    seconds: float
    """When the robot came to stand in the group."""

    @property
    def faults(self) -> list[str]:
        found = {
            "not joined": self.label == "accommodate" and not self.joined,
            "entered": self.label == "ignore" and self.entered,
            "collision": self.clearance < 0,
            f"robot {self.depth:.2f} m inside": self.depth > TOO_DEEP,
            f"pose {self.pose_depth:.2f} m inside": self.pose_depth > TOO_DEEP,
            f"`newcomer joined` {self.joinings} times": self.joined and self.joinings != 1,
        }
        return [fault for fault, is_found in found.items() if is_found]


def run_scene(setup: Setup, planner_name: str, trace: bool, seed: int) -> Outcome:
    world = setup.world(seed)
    model = AlwaysWelcome() if setup.model == ALWAYS_WELCOME else model_named(setup.model)
    pipeline, planner, referee = Pipeline(model), PLANNERS[planner_name](), Referee(world, world)
    command, unsettled, told = Velocity(), 0.0, ""
    newest: dict[str, Decision] = {}
    pose_depth, encounters, joinings = -math.inf, 0, 0
    while world.time < min(DURATION, unsettled + LINGER):
        for frame in world.advance(world.time + CONTROL_PERIOD, command):
            for decision in pipeline.step(setup.given(frame, world)):
                if decision.newcomer_id != "robot":
                    continue
                planner.hear(world.time, decision)
                before = newest.get(decision.group.id)
                newest[decision.group.id] = decision
                begins = before is None or before.ended
                encounters += begins
                is_news = begins or (before is not None and before.reason is not decision.reason)
                joinings += is_news and decision.reason is Reason.NEWCOMER_JOINED
                if decision.approach:
                    pose_depth = max(pose_depth, -referee.outside(decision.approach.position))
                if trace and told != (told := _describe(decision, bool(world.reaction))):
                    seen = " ".join(person.id for person in frame.people)
                    print(f"{world.time:5.1f} s {referee.distance:5.2f} m  {told}; sees {seen}")
            if pipeline.scene.regrouped:
                planner.see(world.time, pipeline.scene.openings)
        referee.watch()
        command = planner.steer(world.time, world.robot)
        if not (planner.is_done or referee.joined):
            unsettled = world.time
    return Outcome(
        seed,
        world.label,
        world.style,
        len(world.people),
        referee.joined,
        referee.entered,
        referee.depth,
        pose_depth,
        referee.least_clearance,
        encounters,
        joinings,
        unsettled,
    )


def _describe(decision: Decision, has_reacted: bool) -> str:
    words = (
        "after the reaction:" if has_reacted else "before the reaction:",
        f"{decision.group.id} ({' '.join(decision.group.member_ids)})",
        decision.reason.value or decision.behavior.name,
        "ended" if decision.ended else "with a pose" if decision.approach else "no pose",
    )
    return " ".join(words)


def summarize(outcomes: Sequence[Outcome]) -> dict[str, str]:
    welcoming, ignoring = ([o for o in outcomes if o.label == label] for label in LABELS)
    joined = [o for o in welcoming if o.joined]
    depths, pose_depths = np.array([(o.depth, o.pose_depth) for o in outcomes]).T
    once = sum(o.joinings == 1 for o in joined)
    unfounded = sum(o.joinings > 0 and not o.joined for o in outcomes)
    seconds = statistics.median([o.seconds for o in joined] or [math.nan])
    return {
        "welcoming groups joined": f"{len(joined)} of {len(welcoming)}",
        "ignoring groups entered": f"{sum(o.entered for o in ignoring)} of {len(ignoring)}",
        "scenes with a collision": f"{sum(o.clearance < 0 for o in outcomes)}",
        f"scenes with the robot over {TOO_DEEP} m inside": f"{sum(depths > TOO_DEEP)}",
        "deepest inside the true ring, m": f"{depths.max():.2f}",
        f"scenes with a pose over {TOO_DEEP} m inside": f"{sum(pose_depths > TOO_DEEP)}",
        "deepest pose, m": f"{pose_depths.max():.2f}",
        "encounters per scene, mean": f"{statistics.mean(o.encounters for o in outcomes):.2f}",
        "encounters per scene, most": f"{max(o.encounters for o in outcomes)}",
        "joined, with `newcomer joined` once": f"{once} of {len(joined)}",
        "not joined, with `newcomer joined`": f"{unfounded}",
        "median time to join, s": f"{seconds:.1f}",
    }


def main(argv: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"--model {ALWAYS_WELCOME} approaches every group."
    )
    parser.add_argument("--planner", nargs="+", choices=PLANNERS, default=("example", "straight"))
    parser.add_argument("--trace", action="store_true", help="Print each change of decision.")
    run = Run(parser, argv)
    print(run.heading, flush=True)
    for planner in run.args.planner:
        results = {s.camera: run.each(run_scene, s, planner, run.args.trace) for s in run.setups}
        print_table(f"{planner} planner", {name: summarize(each) for name, each in results.items()})
        for camera, outcomes in results.items():
            for o in outcomes:
                if o.faults:
                    print(f"  {camera} {o.seed} {o.style}, {o.size} people: {', '.join(o.faults)}")


if __name__ == "__main__":
    main(sys.argv[1:])
