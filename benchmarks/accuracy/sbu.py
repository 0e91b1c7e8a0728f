"""SBU Kinect over its standard five folds, for the presets that `comparison` leaves out.

Name presets to run only those. The data is not part of the repository.
"""

import argparse
import json
import sys
import tempfile
import time
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

from benchmarks import SHARED_DATA
from group_training import cli
from group_training.sbu import convert_sbu

DATA = SHARED_DATA / "sbu_kinect"
ROWS = (("ag-gcn", ""), ("ag-gcn", "--no-contact"), ("hierarchical-attention-lstm", ""))


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", help="Default: all.")
    parser.add_argument("--data", type=Path, default=DATA, help="The folder with s01s02, ...")
    args = parser.parse_args(argv or [])
    if not args.data.is_dir():
        print(f"Skipped: SBU Kinect is not in {args.data}.")
        return
    print(f"{'model':<29}{'accuracy':>9}{'macro-F1':>9}{'s':>5}  {'by fold':<31}options")
    with tempfile.TemporaryDirectory() as scratch:
        dataset, out = Path(scratch, "sbu"), Path(scratch, "out")
        convert_sbu(args.data, dataset)
        for model, options in ROWS:
            if args.presets and model not in args.presets:
                continue
            start = time.process_time()
            command = ["crossval", str(dataset), "--model", model, "--out", str(out), "--overwrite"]
            with redirect_stdout(StringIO()):
                if status := cli.main([*command, *options.split()]):
                    raise SystemExit(status)
            scores = json.loads((out / "metrics.json").read_bytes())
            folds = " ".join(f"{accuracy:.3f}" for accuracy in scores["fold_accuracy"])
            figures = f"{scores['accuracy']:>9.3f}{scores['macro_f1']:>9.3f}"
            seconds = time.process_time() - start
            print(f"{model:<29}{figures}{seconds:>5.0f}  {folds:<31}{options}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
