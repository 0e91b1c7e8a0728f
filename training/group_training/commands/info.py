"""`group-behavior info`: what a model is, and what it was trained on."""

import argparse

import yaml

from group_models.geometric import GeometricRule
from group_models.inference import DEFAULT_MODEL, find_model_file
from group_models.model_file import read_model_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", nargs="?", default=DEFAULT_MODEL, help="A name or a file. Default: %(default)s."
    )


def run(args: argparse.Namespace) -> None:
    facts: dict[str, object] = {"name": GeometricRule.name, "trained_on": GeometricRule.trained_on}
    if args.model != GeometricRule.name:
        file = read_model_file(find_model_file(args.model))
        facts = file.info.to_mapping() | {
            "layout": {"name": file.info.layout.name, "joints": file.info.layout.joints},
            "weights": sum(weight.size for weight in file.weights.values()),
            "exported": bool(file.graphs),
        }
    print(yaml.safe_dump(facts, sort_keys=False, default_flow_style=None), end="")
