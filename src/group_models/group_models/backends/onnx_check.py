"""Admits only our exporter's operators, and bounds a run's memory and time by following shapes."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from group_models.backends.onnx_format import INT64, MAX_KNOWN, Node, Tensor, read_graph, unknown

OPSET = 18
MAX_NODES = 10_000
MAX_VALUES = 1 << 28
"""In all the tensors of one run together."""
MAX_PRODUCTS = 1 << 35
"""Multiplications in the matrix products of one run: about a second."""

_CAST_TYPES = (1, 6, INT64, 9)
"""float, int32, int64 and bool."""
_KEEP_SHAPE = {
    *("Clip", "Exp", "LayerNormalization", "LeakyRelu", "Log", "Reciprocal", "Relu", "Sigmoid"),
    *("Sign", "Softmax", "Sqrt", "Tanh"),
}
# With the function that gives the values, for those that the exporter uses on shapes.
_BROADCAST: dict[str, Callable[..., Any] | None] = {
    "Abs": np.abs,
    "Add": np.add,
    "Div": lambda a, b: (a - np.fmod(a, b)) // b,
    "Equal": np.equal,
    "Greater": np.greater,
    "Less": np.less,
    "Max": np.maximum,
    "Min": np.minimum,
    "Mul": np.multiply,
    "Neg": np.negative,
    "Not": np.logical_not,
    "Pow": None,
    "Sub": np.subtract,
    "Where": np.where,
}


def check_graph(data: bytes, shapes: Sequence[tuple[int, ...]]) -> dict[str, Tensor]:
    """Every tensor of a run on inputs of these shapes. Raises ValueError with the reason."""
    tensors: dict[str, Tensor] = {}
    values = products = 0

    def define(name: str, tensor: Tensor) -> None:
        nonlocal values
        if name in tensors:
            raise ValueError(f"it defines {name!r:.40} twice")
        if (values := values + _size(tensor)) > MAX_VALUES:
            raise ValueError(f"one run needs over {MAX_VALUES:,} values")
        if name:
            tensors[name] = tensor

    try:
        graph = read_graph(data)
        if set(graph.opsets) != {OPSET} or len(graph.nodes) > MAX_NODES:
            raise ValueError(f"it needs opset {OPSET}, and at most {MAX_NODES:,} nodes")
        inputs = zip(graph.inputs, map(unknown, shapes), strict=True)
        for name, tensor in (*inputs, *graph.constants):
            define(name, tensor)
        with np.errstate(all="raise"):
            for node in graph.nodes:
                arguments = [tensors[name] if name else None for name in node.inputs]
                results = _apply(node, *arguments)
                for index, name in enumerate(node.outputs):
                    define(name, results[index])
                if (products := products + _products(node, arguments, results[0])) > MAX_PRODUCTS:
                    raise ValueError(f"one run needs over {MAX_PRODUCTS:,} multiplications")
        for name in graph.outputs:
            define("", tensors[name])  # Each is copied.
    except (LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError) as error:
        raise ValueError("it is malformed") from error
    return tensors


def _apply(node: Node, x: Any = None, *rest: Any) -> list[Tensor]:
    """The outputs, by the definitions of opset 18."""
    option, inputs = node.attributes.get, (x, *rest)
    absent: list[Any] = [None] * 4
    second, third, fourth, fifth = (*rest, *absent)[:4]
    match node.operator:
        case "Constant":
            return [node.attributes["value"]]
        case "Identity":
            return [x]
        case "Cast" if option("to") in _CAST_TYPES:
            return [x if option("to") == INT64 and x.dtype == np.int64 else unknown(x.shape)]
        case name if name in _KEEP_SHAPE:
            return [unknown(x.shape)]
        case name if name in _BROADCAST:
            function, shape = _BROADCAST[name], np.broadcast(*inputs).shape
            if function and len(inputs) <= getattr(function, "nin", 3):
                return [_result(shape, inputs, lambda: function(*inputs))]
            return [unknown(shape)]
        case "DynamicQuantizeLinear":
            return [unknown(x.shape), unknown(()), unknown(())]
        case "Shape":
            return [np.array(x.shape[option("start") : option("end")], np.int64)]
        case "ConstantOfShape":
            return [unknown(_integers(x))]
        case "Range":
            return [unknown([len(range(*(_integers(each)[0] for each in inputs)))])]
        case "Reshape":
            copies = not option("allowzero")
            sizes = enumerate(_integers(second))
            return [x.reshape([x.shape[at] if copies and not size else size for at, size in sizes])]
        case "Transpose":
            return [x.transpose(option("perm"))]
        case "Squeeze":
            return [x.squeeze(None if second is None else _integers(second) or None)]
        case "Unsqueeze":
            return [np.expand_dims(x, _integers(second))]
        case "Expand":
            return [unknown(np.broadcast(x, unknown(_integers(second))).shape)]
        case "Tile":
            return [unknown([a * b for a, b in zip(x.shape, _integers(second), strict=True)])]
        case "Pad" if fourth is None:
            pads = _integers(second)
            return [unknown([size + sum(pads[at :: x.ndim]) for at, size in enumerate(x.shape)])]
        case "Slice":
            starts, cuts = _integers(second), [slice(None)] * x.ndim
            axes = range(len(starts)) if fourth is None else _integers(fourth)
            steps = [1] * len(starts) if fifth is None else _integers(fifth)
            for axis, *cut in zip(axes, starts, _integers(third), steps, strict=True):
                if cut[-1] < 1:
                    raise ValueError("it slices backwards")
                cuts[axis] = slice(*cut)
            return [x[tuple(cuts)]]
        case "Split":
            axis, parts = option("axis", 0), len(node.outputs)
            sizes_of = [-(-x.shape[axis] // parts)] * parts if second is None else _integers(second)
            return np.split(x, np.cumsum(sizes_of)[:-1], axis)
        case "Concat":
            axis, joined = node.attributes["axis"], list(x.shape)
            joined[axis] = sum(each.shape[axis] for each in inputs)
            return [_result(joined, inputs, lambda: np.concatenate(inputs, axis))]
        case "Gather":
            axis = option("axis", 0) % x.ndim
            shape = (*x.shape[:axis], *second.shape, *x.shape[axis + 1 :])
            return [_result(shape, inputs, lambda: x.take(second, axis))]
        case "ReduceMax" | "ReduceMean" | "ReduceSum":
            reduced = [] if second is None else [axis % x.ndim for axis in _integers(second)]
            if not (reduced or option("noop_with_empty_axes")):
                reduced = [*range(x.ndim)]
            kept = unknown([1 if axis in reduced else size for axis, size in enumerate(x.shape)])
            return [kept if option("keepdims", 1) else kept.squeeze(tuple(reduced))]
        case "MatMul" | "MatMulInteger":
            batch = np.broadcast_shapes(x.shape[:-2], second.shape[:-2])
            return [unknown((*batch, *x.shape[-2:-1], *second.shape[1:][-1:]))]
        case "Gemm":
            rows = x.shape[bool(option("transA"))]
            return [unknown((rows, second.shape[not option("transB")]))]
        case "LSTM":
            if option("layout") or option("hidden_size") != third.shape[2]:
                raise ValueError("it has an LSTM of another form")
            state = len(third), x.shape[1], third.shape[2]
            return [unknown((len(x), *state)), unknown(state), unknown(state)]
    raise ValueError(f"it uses the operator {node.operator!r:.40}")


def _products(node: Node, inputs: Sequence[Any], result: Tensor) -> int:
    """Reading a value is counted as 32, since it takes as long where the result is small."""
    reading = 32 * sum(_size(each) for each in inputs if each is not None)
    match node.operator:
        case "MatMul" | "MatMulInteger" | "Gemm":
            return (
                reading + _size(result) * inputs[0].shape[-1 - bool(node.attributes.get("transA"))]
            )
        case "LSTM":  # Four gates, and the weights are read again at each step.
            return reading + 32 * _size(result) * (inputs[0].shape[2] + result.shape[3])
    return reading


def _result(shape: Sequence[int], inputs: Sequence[Tensor], compute: Callable[[], Any]) -> Tensor:
    if math.prod(shape) <= MAX_KNOWN and all(each.dtype.kind != "f" for each in inputs):
        return np.asarray(compute())
    return unknown(shape)


def _integers(tensor: Tensor) -> tuple[int, ...]:
    if tensor.dtype != np.int64:
        raise ValueError("the size of a tensor depends on data")
    return tuple(tensor.ravel().tolist())


def _size(tensor: Tensor) -> int:
    """An empty axis does not stop a loop over the others."""
    return tensor.size or math.prod(filter(None, tensor.shape))
