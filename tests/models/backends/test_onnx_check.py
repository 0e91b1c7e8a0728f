"""A model file runs only what our exporter writes, in bounded memory and time."""

import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
from google.protobuf.message import DecodeError
from hypothesis import given
from hypothesis import strategies as st
from onnx import helper, numpy_helper
from onnx.helper import make_node as node

from group_models.activity.model import load_activity_model
from group_models.backends import onnx_runtime
from group_models.backends.onnx_check import check_graph
from group_models.backends.onnx_format import read_graph
from group_models.errors import ModelError
from group_models.inference import SHIPPED, load_model
from group_models.model_file import (
    ModelInfo,
    read_any_model_file,
    read_model_file,
    write_model_file,
)

RELEASED = Path(__file__).parents[2] / "training/releases"
FILES = [*sorted(SHIPPED.glob("*.npz")), *sorted(RELEASED.glob("*/*.npz"))]
DEFAULT, ACTIVITY = SHIPPED / "ag-gcn.npz", RELEASED / "0.2.0/seats.npz"


def load(path):
    is_skeleton = isinstance(read_any_model_file(path).info, ModelInfo)
    return (load_model if is_skeleton else load_activity_model)(path, "cpu")


def constant(name, value):
    return numpy_helper.from_array(np.array(value), name)


def adding(*nodes, **constants):
    def edit(model):
        model.graph.initializer.extend(constant(*each) for each in constants.items())
        model.graph.node.append(node("Identity", [model.graph.input[0].name], ["given"]))
        model.graph.node.extend(nodes)

    return edit


def external(tensor):
    tensor.ClearField("raw_data")
    tensor.data_location = tensor.EXTERNAL
    tensor.external_data.add(key="location", value="notes.txt")
    return tensor


BODY = helper.make_graph([], "body", [], [])
SQUARE = node("ConstantOfShape", ["size"], ["square"])
EDITS = [
    ("external data", lambda model: external(model.graph.initializer[0])),
    ("external data", adding(node("Constant", [], ["c"], value=external(constant("", [1.0]))))),
    ("a subgraph", adding(node("Loop", ["n", ""], ["c"], body=BODY), n=2**60)),
    ("functions", lambda model: model.functions.add(name="Relu")),
    ("field 15 in a graph", lambda model: model.graph.sparse_initializer.add()),
    ("another domain", adding(node("Relu", ["given"], ["c"], domain="com.microsoft"))),
    ("operator 'NonZero'", adding(node("NonZero", ["given"], ["c"]))),
    ("opset 18", lambda model: model.opset_import.add(version=9)),
    ("defines 'given' twice", adding(node("Relu", ["given"], ["given"]))),
    ("values", adding(SQUARE, size=[10**5, 10**5])),
    ("values", adding(node("Range", ["a", "b", "c"], ["d"]), a=0, b=2**40, c=1)),
    ("values", adding(node("Expand", ["a", "b"], ["c"]), a=1.0, b=[0, 2**40])),
    (
        "values",
        adding(*(node("Concat", [f"a{n}"] * 2, [f"a{n + 1}"], axis=0) for n in range(40)), a0=[1]),
    ),
    ("multiplications", adding(SQUARE, node("MatMul", ["square"] * 2, ["c"]), size=[4000, 4000])),
    ("depends on data", adding(node("Cast", ["given"], ["size"], to=7), SQUARE)),
]


@pytest.mark.parametrize(("path", "name"), [(DEFAULT, "encoder0.stage0"), (ACTIVITY, "steps")])
@pytest.mark.parametrize(("reason", "edit"), EDITS)
def test_anything_else_is_refused_before_onnx_runtime_sees_it(
    tmp_path, monkeypatch, path, name, reason, edit
):
    file = read_any_model_file(path)
    edit(model := onnx.load_from_string(file.graphs[name]))
    graphs = {**file.graphs, name: model.SerializeToString()}
    write_model_file(tmp_path / "model.npz", replace(file, graphs=graphs))
    monkeypatch.delattr(onnx_runtime.onnxruntime, "InferenceSession")
    with pytest.raises(ModelError, match=f"graph {name} is not as .* writes it: .*{reason}"):
        load(tmp_path / "model.npz")


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_the_check_finds_the_shapes_that_onnx_runtime_does(path, monkeypatch):
    checked = []

    def compare(data, shapes):
        tensors, model = check_graph(data, shapes), onnx.load_from_string(data)
        names = [name for each in model.graph.node for name in each.output if name]
        del model.graph.output[:]
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
        session = onnx_runtime.onnxruntime.InferenceSession(model.SerializeToString())
        inputs = zip(model.graph.input, shapes, strict=True)
        found = session.run(names, {each.name: np.ones(shape, "f4") for each, shape in inputs})
        assert [each.shape for each in found] == [tensors[name].shape for name in names]
        checked.append(data)

    monkeypatch.setattr(onnx_runtime, "check_graph", compare)
    load(path)
    assert sorted(checked) == sorted(read_any_model_file(path).graphs.values())


GRAPH = read_model_file(RELEASED / "0.1.0/lstm.npz").graphs["group"]


@given(st.integers(0, len(GRAPH) - 1), st.binary(max_size=4), st.integers(0, 4))
def test_damaged_bytes_are_refused_or_are_read_as_onnx_reads_them(at, inserted, removed):
    data = GRAPH[:at] + inserted + GRAPH[at + removed :]
    with suppress(ValueError, LookupError, DecodeError):
        ours, theirs = read_graph(data).nodes, onnx.load_from_string(data).graph.node
        assert [each[:3] for each in ours] == [(n.op_type, n.input, n.output) for n in theirs]


def test_a_second_graph_cannot_be_merged_into_the_first():
    with pytest.raises(ValueError, match="field 7 in a model"):
        check_graph(GRAPH + onnx.ModelProto(graph=BODY).SerializeToString(), [])


@pytest.mark.parametrize(
    ("sizes", "encoder"),
    [
        ({"window": 10**9}, {}),
        ({"encoders": 1000}, {}),
        ({}, {"layers": 1000}),
        ({}, {"layers": 16, "kernel": 999}),
        ({}, {"channels": (8,) * 60}),
    ],
)
def test_an_architecture_cannot_demand_huge_memory(tmp_path, sizes, encoder):
    file = read_model_file(DEFAULT)
    usual = file.info.architecture
    huge = replace(usual, encoder=replace(usual.encoder, **encoder), **sizes)
    write_model_file(tmp_path / "m.npz", replace(file, info=replace(file.info, architecture=huge)))
    with pytest.raises(ModelError, match=r"beyond the limits|too much of each person"):
        load_model(tmp_path / "m.npz")


def test_a_small_file_cannot_unpack_to_a_large_one(tmp_path):
    np.savez_compressed(tmp_path / "m.npz", info=np.zeros(40 << 20, np.uint8))
    with pytest.raises(ModelError, match="unpacks to more than 32 MB"):
        load_model(tmp_path / "m.npz")


@pytest.mark.parametrize(
    ("module", "arguments"),
    [
        ("cli", ["recognize", "take.csv"]),
        ("nodes.recognition.node", []),
        ("nodes.activity.node", ["--ros-args", "-p", f"model:={ACTIVITY}"]),
    ],
)
def test_without_onnxruntime_one_line_names_the_interpreter_and_the_fix(module, arguments):
    if module != "cli":
        pytest.importorskip("rclpy", reason="ROS is not installed")
    program = (
        "import sys; sys.modules['onnxruntime'] = None;"
        f"from group_perception.{module} import main; sys.exit(main())"
    )
    command = [sys.executable, "-c", program, *arguments]
    environment = os.environ | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=60)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert line.endswith(f"run {sys.executable} -m pip install onnxruntime")
