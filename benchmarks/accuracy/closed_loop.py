"""The example planner against simulated groups that react to it, in simulated time."""

import argparse
import statistics
import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from group_bringup.planners.velocity_controller import CONTROL_PERIOD, JoinPlanner, Velocity
from group_models.geometric import GeometricRule
from group_models.inference import DEFAULT_MODEL, Model, load_model
from group_models.relations import Floats, History
from group_perception.pipeline import Pipeline
from group_training.simulation.closed_loop.referee import Referee
from group_training.simulation.closed_loop.world import BRAKING_TIME, DURATION, World

LABELS = ("accommodate", "ignore")


class AlwaysWelcome(GeometricRule):
    """Turns the same pipeline and planner into one that approaches every group."""

    def classify(
        self, history: History, present: Floats, embeddings: Floats
    ) -> tuple[Floats, Floats]:
        return np.ones(len(present), np.float32), present


class Outcome(NamedTuple):
    seed: int
    label: str
    joined: bool
    entered: bool
    margin: float
    clearance: float
    seconds: float


def run_scene(seed: int, model: Model) -> Outcome:
    """Groups of even seeds welcome the robot."""
    world = World(seed, LABELS[seed % 2])
    pipeline, planner, referee = Pipeline(model), JoinPlanner(), Referee(world)
    command, end = Velocity(), DURATION
    while world.time < end:
        for frame in world.advance(world.time + CONTROL_PERIOD, command):
            with_robot = frame._replace(people=(*frame.people, world.robot_person()))
            for decision in pipeline.step(with_robot):
                planner.hear(world.time, decision)
        referee.watch()
        command = planner.steer(world.time, world.robot)
        if planner.is_done:
            end = min(end, world.time + BRAKING_TIME)
    return Outcome(
        seed,
        world.label,
        referee.joined,
        referee.entered,
        referee.least_margin,
        referee.least_clearance,
        world.time,
    )


def summarize(outcomes: Sequence[Outcome]) -> dict[str, str]:
    welcoming, ignoring = ([o for o in outcomes if o.label == label] for label in LABELS)
    joining_times = [o.seconds for o in welcoming if o.joined]
    return {
        "welcoming groups joined": f"{len(joining_times)} of {len(welcoming)}",
        "ignoring groups entered": f"{sum(o.entered for o in ignoring)} of {len(ignoring)}",
        "scenes with a collision": f"{sum(o.clearance < 0 for o in outcomes)} of {len(outcomes)}",
        "least margin to an ignoring group, m": f"{min(o.margin for o in ignoring):.2f}",
        "least clearance to a person, m": f"{min(o.clearance for o in outcomes):.2f}",
        "median time to join, s": f"{statistics.median(joining_times or [np.nan]):.1f}",
    }


def main(argv: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=6_000_000)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    args = parser.parse_args(argv)
    if args.scenes < 2 or args.first_seed < 0:
        parser.error("--scenes must be 2 or more, and --first-seed 0 or more")
    seeds = range(args.first_seed, args.first_seed + args.scenes)
    model = load_model(args.model)

    print(f"Simulated scenes, seeds {seeds[0]} to {seeds[-1]}; model {model.name}.", flush=True)
    outcomes = [run_scene(seed, model) for seed in seeds]
    baseline = summarize([run_scene(seed, AlwaysWelcome()) for seed in seeds])
    print(f"{'':<38}{'example planner':>16}{'always approach':>18}")
    for name, value in summarize(outcomes).items():
        print(f"{name:<38}{value:>16}{baseline[name]:>18}")
    not_joined = [o.seed for o in outcomes if o.label == "accommodate" and not o.joined]
    entered = [o.seed for o in outcomes if o.label == "ignore" and o.entered]
    print(f"Seeds not joined: {not_joined or 'none'}. Seeds entered: {entered or 'none'}.")


if __name__ == "__main__":
    main(sys.argv[1:])
