"""False welcomes on real groups: phantom scenes through the whole pipeline, at default settings."""

import argparse
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks import SHARED_DATA
from benchmarks.accuracy.phantoms.scoring import PARTS, PARTY, PARTY_HALF, Runner, table
from group_models.geometric import GeometricRule
from group_models.inference import DEFAULT_MODEL, find_model_file
from group_models.model_file import read_model_file
from group_training import cli
from group_training.encounters.phantom.dataset import WHICH_HALF_IS_REAL


def adapt(runner: Runner, part: str, model: str) -> None:
    """Fine-tune on one stretch of CocktailParty with the commands, and score the next."""
    split = PARTY_HALF / 2 if part == "development" else PARTY_HALF
    scored = PARTS[part][0]._replace(start=split)
    with tempfile.TemporaryDirectory() as folder:
        scenes, run, adapted = (Path(folder, name) for name in ("scenes", "run", "adapted.npz"))
        for words in (
            ("phantom", runner.data / PARTY, "--end", split, "--out", scenes),
            ("train", scenes, "--initial", model, "--out", run),
            ("export", run, "--out", adapted),
        ):
            if status := cli.main(list(map(str, words))):
                sys.exit(status)
        outcomes = runner.score(scored, {"before": model, "after": str(adapted)})
    print("", *table(f"CocktailParty after {split:g} s", outcomes), sep="\n")


def main(argv: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=PARTS, default="development")
    parser.add_argument("--model", action="append", help="A name or a file; repeat it to compare.")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--thin", type=int, default=1, metavar="N", help="Take every Nth scene.")
    parser.add_argument("--baselines", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--adapt", action="store_true", help=adapt.__doc__)
    parser.add_argument("--data", type=Path, default=SHARED_DATA)
    args = parser.parse_args(argv)
    if min(args.jobs, args.thin) < 1:
        parser.error("--jobs and --thin must be 1 or more")
    if not (args.data / PARTY).exists():
        parser.error(f"{args.data / PARTY} does not exist; give --data the public recordings")
    runner, requests = Runner(args.data, args.jobs, args.thin), args.model or [DEFAULT_MODEL]
    print(f"{WHICH_HALF_IS_REAL}\nPart: {args.part}.", flush=True)
    if args.adapt:
        adapt(runner, args.part, requests[0])
        return

    models, folds = {request: request for request in requests}, ()
    if args.baselines:
        models[GeometricRule.name] = GeometricRule.name
        network = requests[0] if requests[0] != GeometricRule.name else DEFAULT_MODEL
        features = read_model_file(find_model_file(network)).info.architecture.relations
        folds = runner.fit_linear(features, cross_fitted=args.part == "development")
    for source in PARTS[args.part]:
        print("", *table(source.name, runner.score(source, models, folds)), sep="\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
