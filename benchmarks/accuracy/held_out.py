"""Scores a model on simulated scenes of styles that the default model has never trained on."""

import argparse
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from group_models.inference import DEFAULT_MODEL, Model, load_model
from group_models.model_file import read_model_file, write_model_file
from group_perception.frames import SECOND
from group_perception.intake import InputSettings
from group_perception.recordings.bag_writer import write_bag
from group_perception.settings import PipelineSettings
from group_training.encounters.evaluation.moments import Answer
from group_training.encounters.evaluation.replay import Case, Evaluation
from group_training.encounters.evaluation.scores import judge, score
from group_training.metrics import bootstrap
from group_training.simulation import HELD_OUT, Trial, simulate, training_scene

FIRST_SEED = 7_000_000
FIGURES = {
    "per_moment": ("macro_f1", "false_welcome_rate", "coverage", "ece"),
    "per_encounter": ("macro_f1", "false_welcome_rate", "ever_false_welcome"),
}


def replay(trials: Iterable[Trial], models: Mapping[str, Model]) -> tuple[list[Case], np.ndarray]:
    """Each scene's case, as `evaluate` makes it, and the seconds from its reaction to its label."""
    evaluation, leads = Evaluation(models, InputSettings(), PipelineSettings()), []
    for trial in trials:
        with tempfile.TemporaryDirectory() as folder:
            write_bag(Path(folder, trial.name), trial.frames)
            evaluation.add(Path(folder, trial.name), trial.labels)
        leads.append((trial.labels[0].start - trial.reaction) / SECOND)
    return evaluation.cases, np.array(leads)


def report(name: str, cases: Sequence[Case], leads: np.ndarray) -> None:
    outcomes = [judge(case, name) for case in cases]
    figures = score(outcomes, [case.label.split_group for case in cases])
    print(name)
    for table, keys in FIGURES.items():
        for key in keys:
            _print(f"{table} {key}", figures[table][key])
    times = leads + [outcome.time_to_decision for outcome in outcomes]
    welcomes = [outcome.truth == Answer.ACCOMMODATE for outcome in outcomes]
    print(
        f"  median seconds from first reaction to right verdict: {np.median(times):.2f},"
        f" and {np.median(times[welcomes]):.2f} for welcomes alone"
    )


def train_without_reactions(scenes: int, folder: Path) -> Model:
    # Imported here, so that the rest needs no torch.
    from group_training.encounters.examples.extraction import extract
    from group_training.encounters.learning.trainer import SkeletonTrainer
    from group_training.encounters.model_spec import LIVE_CLASSES, plan
    from group_training.engine.distributed import start_processes
    from group_training.engine.export import export
    from group_training.engine.settings import AugmentationSettings, TrainingSettings

    settings = TrainingSettings(geometry_epochs=24, epochs=2, device="cpu")
    model_spec = plan(settings, LIVE_CLASSES, lambda layout: layout)
    trials = (training_scene(seed, reactions=False) for seed in range(scenes))
    examples = [e for trial in trials for e in extract(trial.frames, trial.labels, model_spec)]
    with start_processes(settings) as processes:
        trainer = SkeletonTrainer(examples, model_spec, settings, AugmentationSettings(), processes)
        trainer.run(folder, "simulated scenes without reactions", "")
    write_model_file(folder / "control.npz", export(read_model_file(folder / "best.npz")))
    return load_model(folder / "control.npz", "cpu")


def report_control(scenes: int, seeds: range) -> None:
    """Scores the mean probability's side of 0.5, since such a model seldom has a verdict."""
    with tempfile.TemporaryDirectory() as folder:
        model = train_without_reactions(scenes, Path(folder))
    trials = (simulate(seed, styles=HELD_OUT, reactions=False) for seed in seeds)
    cases, _ = replay(trials, {"control": model})
    means = np.array([np.mean(case.traces["control"].probabilities[case.scored]) for case in cases])
    right = (means > 0.5) == [case.label.label == "accommodate" for case in cases]
    names = [case.label.split_group for case in cases]
    accuracy = bootstrap(lambda weights: {"all": weights @ right / weights.sum(axis=1)}, names)
    print(f"Trained on {scenes} scenes and tested with the members' reactions removed:")
    _print("per_encounter accuracy", accuracy["all"])


def _print(name: str, estimate: Sequence[float]) -> None:
    print("  {:<36}{:.3f} ({:.3f} to {:.3f})".format(name, *estimate), flush=True)


def main(argv: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=400)
    parser.add_argument("--models", nargs="+", default=[DEFAULT_MODEL, "geometric"])
    parser.add_argument(
        "--control",
        type=int,
        metavar="N",
        help="Instead, train on N scenes with the reactions removed, which should score 0.5.",
    )
    args = parser.parse_args(argv)
    if args.scenes < 2:
        parser.error("--scenes must be 2 or more")
    seeds = range(FIRST_SEED, FIRST_SEED + args.scenes)
    print(f"Simulated scenes, seeds {seeds[0]} to {seeds[-1]}, of {', '.join(HELD_OUT)}.")
    if args.control:
        report_control(args.control, seeds)
        return
    models = {name: load_model(name) for name in args.models}
    cases, leads = replay((simulate(seed, styles=HELD_OUT) for seed in seeds), models)
    for name in models:
        report(name, cases, leads)


if __name__ == "__main__":
    main(sys.argv[1:])
