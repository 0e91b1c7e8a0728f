"""The CPU back end: ONNX Runtime on one thread, without torch."""

import os
from collections.abc import Mapping, Sequence

from group_models.relations import Floats

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read at import; the Linux wheels upload otherwise.

import onnxruntime


class OnnxBackend:
    keeps_state = False

    def __init__(self, graphs: Mapping[str, bytes]) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # It keeps a plan for every batch size ever seen.
        options.log_severity_level = 4
        self._sessions = {}
        for name, graph in graphs.items():
            session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
            inputs = [value.name for value in session.get_inputs()]
            outputs = [value.name for value in session.get_outputs()]
            self._sessions[name] = session, inputs, outputs

    def run(self, graph: str, inputs: Sequence[Floats]) -> Sequence[Floats]:
        session, input_names, output_names = self._sessions[graph]
        return session.run(output_names, dict(zip(input_names, inputs, strict=True)))
