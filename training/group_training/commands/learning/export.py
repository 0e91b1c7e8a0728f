"""`group-behavior export`: a training run in, a model file for the node out."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from group_models.model_file import read_any_model_file, write_model_file
from group_training.engine.run_folder import CHECKPOINT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, help="A run's folder, or a checkpoint in it.")
    parser.add_argument("--out", type=Path, required=True, help="The model file, such as lab.npz.")
    parser.add_argument(
        "--int8",
        action="store_true",
        help="Run the encoders in 8 bits, which suits paper-size models on a CPU. Refused if it"
        " changes decisions on simulated scenes.",
    )


def run(args: argparse.Namespace) -> None:
    # Imported here, so that --help needs no torch.
    from group_training.engine.export import export

    checkpoint = read_any_model_file(args.run / CHECKPOINT if args.run.is_dir() else args.run)
    # Decisions carry the model's name, so it must tell a lab's model from the shipped one.
    named = replace(checkpoint, info=replace(checkpoint.info, name=args.out.stem))
    file, check = export(named), "it streams what the trained network computes"
    if args.int8:
        from group_training.encounters.int8 import with_int8_encoders

        file, check = with_int8_encoders(file), "in 8 bits it decides simulated scenes as before"
    write_model_file(args.out, file)
    print(f"Wrote {args.out}; {check}.", file=sys.stderr)
