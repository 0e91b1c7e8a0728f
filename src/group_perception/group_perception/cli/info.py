"""`group-behavior info`: what a model is, and what it was trained on."""

import argparse

import yaml

from group_models.geometric import GeometricRule
from group_models.inference import DEFAULT_MODEL, find_model_file
from group_models.model_file import ActivityInfo, ModelInfo, read_any_model_file
from group_perception.frames import SECOND


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", nargs="?", default=DEFAULT_MODEL, help="A name or a file. Default: %(default)s."
    )


def run(args: argparse.Namespace) -> None:
    facts: dict[str, object] = {"name": GeometricRule.name, "trained_on": GeometricRule.trained_on}
    if args.model != GeometricRule.name:
        file = read_any_model_file(find_model_file(args.model))
        facts = file.info.to_mapping() | {
            **_inputs(file.info),
            "weights": sum(weight.size for weight in file.weights.values()),
            "exported": bool(file.graphs),
        }
        del facts["fingerprints"]
    print(yaml.safe_dump(facts, sort_keys=False, default_flow_style=None), end="")


def _inputs(info: ModelInfo | ActivityInfo) -> dict[str, object]:
    """In place of the file's own, longer account of them."""
    if isinstance(info, ModelInfo):
        return {"layout": {"name": info.layout.name, "joints": info.layout.joints}}
    schema = info.schema
    facts = {
        "step_seconds": schema.step / SECOND,
        "hold_steps": schema.hold,
        "numeric": list(schema.numeric),
        "categorical": schema.categories,
        "position": list(schema.position),
        "box": list(schema.box),
        "features": len(schema.features),
    }
    return {"schema": facts}
