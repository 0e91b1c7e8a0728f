"""Rounds an exported model's encoders to 8 bits, if its decisions stay as they were."""

import logging
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import onnx

from group_models.backends.onnx_runtime import OnnxBackend
from group_models.errors import ModelError
from group_models.inference import GESTURE_WEIGHTS, NetworkModel
from group_models.model_file import GROUP_GRAPH, ModelFile, ModelInfo
from group_training.encounters.agreement import agreement, decide, scenes_with_joints
from group_training.encounters.model_spec import LIVE_CLASSES

SCENES = 12
TOLERANCE = 0.02
"""In P(accommodate)."""


def with_int8_encoders(file: ModelFile[Any], scene_count: int = SCENES) -> ModelFile[ModelInfo]:
    info = file.info
    if not (isinstance(info, ModelInfo) and info.classes == LIVE_CLASSES):
        raise ModelError(f"--int8 is for models of {' and '.join(LIVE_CLASSES)}; leave it out.")
    rounded = int8_graphs(file.graphs)
    scenes = scenes_with_joints(info.architecture.layout, scene_count)
    gestures = file.weights.get(GESTURE_WEIGHTS)
    found, reference = (
        decide(NetworkModel(info, OnnxBackend(graphs), "cpu", gestures), scenes)
        for graphs in (rounded, file.graphs)
    )
    result = agreement(found, reference)
    if not result.verdicts:
        raise ModelError("The model gave no verdict with which to check --int8; leave it out.")
    if result.changed_scenes or not result.probability_error <= TOLERANCE:
        raise ModelError(
            f"In 8 bits the verdicts of {result.changed_scenes} of {scene_count} simulated scenes"
            f" change, and a probability by {result.probability_error:.2g}; leave out --int8."
        )
    scores = {**info.scores, "int8_on_simulated_scenes": result._asdict()}
    return ModelFile(replace(info, scores=scores), file.weights, rounded)


def int8_graphs(graphs: Mapping[str, bytes]) -> dict[str, bytes]:
    return {
        name: graph if name == GROUP_GRAPH else _quantised(graph) for name, graph in graphs.items()
    }


def _quantised(graph: bytes) -> bytes:
    from onnxruntime.quantization import quantize_dynamic  # After telemetry has been turned off.

    model = onnx.load_from_string(graph)
    # The quantiser transposes weights, and trips on their old shapes.
    del model.graph.value_info[:]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "graph.onnx")
        logging.disable(logging.WARNING)  # It advises on every graph, through the root logger.
        try:
            # Full-range products overflow on processors without VNNI.
            quantize_dynamic(model, path, ["MatMul"], per_channel=True, reduce_range=True)
        finally:
            logging.disable(logging.NOTSET)
        return path.read_bytes()
