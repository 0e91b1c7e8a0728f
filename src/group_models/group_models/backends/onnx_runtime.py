"""The CPU back end: ONNX Runtime on one thread, without torch."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from group_models.backends.onnx_check import check_graph
from group_models.errors import ModelError, clause
from group_models.relations import Floats

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read at import; the Linux wheels upload otherwise.

try:
    import onnxruntime
except ImportError as error:
    raise ModelError(
        f"Networks need onnxruntime, which this Python cannot import ({clause(error):.200});"
        f" run {sys.executable} -m pip install onnxruntime"
    ) from error


class OnnxBackend:
    """A graph is checked with its first inputs, and only then does ONNX Runtime see it."""

    keeps_state = False

    def __init__(self, graphs: Mapping[str, bytes]) -> None:
        self._graphs = dict(graphs)
        self._sessions: dict[str, tuple[Any, list[str], list[str]]] = {}

    def run(self, graph: str, inputs: Sequence[Floats]) -> Sequence[Floats]:
        session, input_names, output_names = self._sessions.get(graph) or self._open(graph, inputs)
        return session.run(output_names, dict(zip(input_names, inputs, strict=True)))

    def _open(self, graph: str, inputs: Sequence[Floats]) -> tuple[Any, list[str], list[str]]:
        if graph not in self._graphs:
            raise ModelError(f"The graph {graph} is missing.")
        try:
            check_graph(self._graphs[graph], [each.shape for each in inputs])
        except ValueError as error:
            raise ModelError(
                f"The graph {graph} is not as `group-behavior export` writes it: {clause(error)}."
            ) from error
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # It keeps a plan for every batch size ever seen.
        options.log_severity_level = 4
        # It would otherwise take some bytes for its own format, which was not checked.
        options.add_session_config_entry("session.load_model_format", "ONNX")
        session = onnxruntime.InferenceSession(
            self._graphs[graph], options, ["CPUExecutionProvider"], read_config_from_model=0
        )
        input_names = [value.name for value in session.get_inputs()]
        self._sessions[graph] = session, input_names, [each.name for each in session.get_outputs()]
        return self._sessions[graph]
