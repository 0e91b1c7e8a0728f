"""The join server's logic in simulated rooms of 3 to 6 groups, in simulated time."""

import argparse
import statistics
import sys
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.accuracy.closed_loop import ALWAYS_WELCOME, AlwaysWelcome
from benchmarks.support.simulated_robot import ALL_SEEING, Run, Setup, model_named, print_table
from group_bringup.planners.joiner import Joiner
from group_bringup.planners.room import Room
from group_bringup.planners.settings import JoinSettings
from group_bringup.planners.states import Outcome
from group_bringup.planners.velocity_controller import Velocity
from group_perception.outputs.keepout import Layout, find_layout
from group_perception.outputs.snapshot import take_snapshot
from group_perception.pipeline import Pipeline
from group_training.simulation.closed_loop.base import BRAKING_TIME
from group_training.simulation.closed_loop.grid_navigator import GridNavigator
from group_training.simulation.closed_loop.referee import Referee
from group_training.simulation.closed_loop.simulated_room import SimulatedRoom

PERIOD = 0.1
SETTINGS = JoinSettings()


class RoomResult(NamedTuple):
    seed: int
    outcome: Outcome
    has_welcome: bool
    joined: bool
    """A welcoming group, by the simulator's truth."""
    entered: tuple[str, ...]
    """The styles of the ignoring groups whose ring the robot's body crossed."""
    collided: bool
    visits: int
    seconds: float
    groups: str

    @property
    def faults(self) -> list[str]:
        found = {
            "not joined": self.has_welcome and not self.joined,
            f"entered {' '.join(self.entered)}": bool(self.entered),
            "collision": self.collided,
        }
        return [fault for fault, is_found in found.items() if is_found]


def run_room(setup: Setup, trace: bool, seed: int) -> RoomResult:
    world = SimulatedRoom(seed, setup.head_camera(seed), SETTINGS.timeout + 2 * BRAKING_TIME)
    model = AlwaysWelcome() if setup.model == ALWAYS_WELCOME else model_named(setup.model)
    pipeline, room, navigator = Pipeline(model), Room(SETTINGS), GridNavigator(world.floor)
    room.floor, joiner = world.floor, Joiner(room, 0.0)
    referees = [Referee(world, group) for group in world.groups]
    command, mask, told, end = Velocity(), Layout(SETTINGS.robot_radius), "", 0.0
    while joiner.outcome is None or world.time < end + BRAKING_TIME:
        for frame in world.advance(world.time + PERIOD, command):
            for decision in pipeline.step(setup.given(frame, world)):
                room.hear(world.time, decision)
            if pipeline.scene.regrouped:
                room.see(world.time, pipeline.scene.openings)
                seen = find_layout(take_snapshot(pipeline, "odom"), "robot", mask.robot_radius)
                mask = mask.follow(seen, world.robot.position)
        for referee in referees:
            referee.watch()
        end = world.time if joiner.outcome is None else end
        goal = joiner.step(world.time, world.robot, navigator.progress)
        command = navigator.steer(world.time, world.robot, goal, mask, world.people)
        if trace and told != (told := _describe(world, joiner, pipeline)):
            distances = " ".join(f"{referee.distance:4.1f}" for referee in referees)
            print(f"{world.time:5.1f} s  {distances} m  {told}")

    groups = [group.reacting for group in world.groups]
    judged = list(zip(groups, referees, strict=True))
    return RoomResult(
        seed,
        joiner.outcome,
        any(group.label == "accommodate" for group in groups),
        any(group.label == "accommodate" and referee.joined for group, referee in judged),
        tuple(g.style or "-" for g, referee in judged if g.label == "ignore" and referee.entered),
        any(referee.collided for referee in referees),
        len(joiner.visits),
        end,
        " ".join(
            f"{'+' * (group.label == 'accommodate')}{group.style or 'unmoved'}/{len(group.people)}"
            for group in groups
        ),
    )


def _describe(world: SimulatedRoom, joiner: Joiner, pipeline: Pipeline) -> str:
    """The state, the true reactions so far, and each verdict with the true group it is nearest."""

    def nearest(center: complex) -> int:
        return min(range(len(centers)), key=lambda index: abs(centers[index] - center))

    centers = [group.members.mean() for group in world.groups]
    target = f" {joiner.group.id}@{nearest(joiner.group.center)}" if joiner.group else ""
    reacted = [str(index) for index, group in enumerate(world.groups) if group.reacting.reaction]
    verdicts = (
        f"{d.group.id}@{nearest(d.group.center)}/{len(d.group.member_ids)}"
        f" {d.reason.value or d.behavior.name}"
        for d in pipeline.decisions
        if d.newcomer_id == "robot"
    )
    return f"{joiner.state.name}{target}; reacted: {' '.join(reacted)}; {', '.join(verdicts)}"


def summarize(results: Sequence[RoomResult]) -> dict[str, str]:
    possible = [result for result in results if result.has_welcome]
    joined = [result for result in possible if result.joined]
    said = Counter(result.outcome for result in results)
    unfounded = sum(result.outcome is Outcome.JOINED and not result.joined for result in results)
    summary = {
        "rooms with a welcome, joined": f"{len(joined)} of {len(possible)}",
        "rooms with an ignoring group entered": f"{sum(bool(r.entered) for r in results)}",
        "rooms with a collision": f"{sum(result.collided for result in results)}",
        "not joined, with the outcome JOINED": f"{unfounded}",
    }
    if joined:
        summary["median time to join, s"] = f"{statistics.median(r.seconds for r in joined):.0f}"
        summary["groups tried to join, mean"] = f"{statistics.mean(r.visits for r in joined):.1f}"
    return summary | {f"outcome {outcome.name}": f"{said[outcome]}" for outcome in sorted(said)}


def main(argv: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"--model {ALWAYS_WELCOME} enters the first group."
    )
    parser.add_argument("--trace", action="store_true", help="Print each change of state.")
    run = Run(parser, ["--scenes", "100", "--camera", "87x58", *argv])
    if {ALL_SEEING, "any-sensor"}.intersection(run.args.camera):
        parser.error("a room is seen by a head camera")
    print(run.heading, flush=True)
    results = {setup.camera: run.each(run_room, setup, run.args.trace) for setup in run.setups}
    print_table("join_group", {camera: summarize(each) for camera, each in results.items()})
    for camera, each in results.items():
        for r in each:
            if r.faults:
                print(f"  {camera} {r.seed} {r.outcome.name}: {', '.join(r.faults)} ({r.groups})")


if __name__ == "__main__":
    main(sys.argv[1:])
