"""Reads an ONNX graph without `onnx`, and refuses every field that our exporter does not write.

That leaves out external data, subgraphs, functions, sparse tensors and other domains.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_FIELDS = 500_000
MAX_KNOWN = 64
"""Values of an integer tensor that may be a shape."""
INT64 = 7
_VARINT, _BYTES, _FLOAT = 0, 2, 5
_WIRE_TYPES = {"int": _VARINT, "zero": _VARINT, "float": _FLOAT}

# By onnx.proto's numbers: a field's name, with * if it repeats, and its kind.
_FIELDS = {
    "model": {
        1: "ir_version int",
        2: "producer_name bytes",
        3: "producer_version bytes",
        7: "graph graph",
        8: "opset_import* opset",
        14: "metadata_props* bytes",
    },
    "opset": {1: "domain empty", 2: "version int"},
    "graph": {
        1: "node* node",
        2: "name bytes",
        5: "initializer* tensor",
        11: "input* value",
        12: "output* value",
        13: "value_info* bytes",
    },
    "value": {1: "name text", 2: "type bytes"},
    "node": {
        1: "input* text",
        2: "output* text",
        3: "name bytes",
        4: "op_type text",
        5: "attribute* attribute",
        7: "domain empty",
    },
    "attribute": {
        1: "name text",
        2: "value float",
        3: "value int",
        4: "value text",
        5: "value tensor",
        8: "ints* int",
        20: "type int",
    },
    "tensor": {
        1: "dims* int",
        2: "data_type int",
        4: "float_data bytes",
        5: "int32_data bytes",
        8: "name text",
        9: "raw_data bytes",
        14: "data_location zero",
        16: "metadata_props* bytes",
    },
}
_SPECS = {
    (kind, number << 3 | _WIRE_TYPES.get(part, _BYTES)): (name.rstrip("*"), "*" in name, part)
    for kind, fields in _FIELDS.items()
    for number, spec in fields.items()
    for name, part in [spec.split()]
}
_REFUSED = {
    ("model", 25): "functions",
    ("opset", 1): "another domain",
    ("node", 7): "another domain",
    ("attribute", 6): "a subgraph",
    ("attribute", 11): "subgraphs",
    ("tensor", 13): "external data",
    ("tensor", 14): "external data",
}

Tensor = NDArray[Any]
"""Small integer tensors hold their values. The others are `unknown`, and take no memory."""


class Node(NamedTuple):
    operator: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any]


class Graph(NamedTuple):
    inputs: list[str]
    outputs: list[str]
    constants: list[tuple[str, Tensor]]
    nodes: list[Node]
    opsets: list[int]


def unknown(shape: Any) -> Tensor:
    return np.ndarray(shape, np.float16, b"\0\0", strides=(0,) * len(shape))


def read_graph(data: bytes) -> Graph:
    """Raises ValueError with the reason, or LookupError if a part is missing."""
    model = _message("model", memoryview(data), iter(range(MAX_FIELDS)))
    graph = model["graph"]
    nodes = [
        Node(
            node["op_type"],
            node.get("input", []),
            node["output"],
            {each["name"]: _attribute(each) for each in node.get("attribute", [])},
        )
        for node in graph.get("node", [])
    ]
    constants = [(each["name"], _tensor(each)) for each in graph.get("initializer", [])]
    opsets = [each["version"] for each in model["opset_import"]]
    inputs, outputs = ([each["name"] for each in graph[side]] for side in ("input", "output"))
    return Graph(inputs, outputs, constants, nodes, opsets)


def _attribute(fields: dict[str, Any]) -> Any:
    value = fields.get("value", fields.get("ints", []))
    return _tensor(value) if isinstance(value, dict) else value


def _tensor(fields: dict[str, Any]) -> Tensor:
    tensor = unknown(fields.get("dims", []))
    if fields["data_type"] == INT64 and tensor.size <= MAX_KNOWN:
        return np.frombuffer(fields.get("raw_data", b""), "<i8").reshape(tensor.shape)
    return tensor


def _message(kind: str, data: memoryview, allowance: Iterator[int]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    at = 0
    while at < len(data):
        if next(allowance, None) is None:
            raise ValueError(f"it has over {MAX_FIELDS:,} fields")
        tag, at = _varint(data, at)
        name, repeats, part = _SPECS.get((kind, tag), ("", False, ""))
        value: Any = None
        if part == "float":
            at += 4
        elif part:
            value, at = _varint(data, at)
            if tag & 7 == _BYTES:
                if not 0 <= value <= len(data) - at:
                    raise ValueError("it is cut short")
                value, at = data[at : at + value], at + value
        # Protobuf would merge a field that comes twice, and so see another graph than we do.
        if not part or (part in ("zero", "empty") and value) or (name in fields and not repeats):
            found = _REFUSED.get((kind, tag >> 3), f"an unexpected field {tag >> 3} in a {kind}")
            raise ValueError(f"it holds {found}")
        if part == "text":
            value = str(value, "utf-8")
        elif part in _FIELDS:
            value = _message(part, value, allowance)
        if repeats:
            fields.setdefault(name, []).append(value)
        else:
            fields[name] = value
    return fields


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    """A signed 64-bit number, and the position after it."""
    if data[at] < 0x80:
        return data[at], at + 1
    value = 0
    for index, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80 and value < 2**64:
            return value - (value >> 63 << 64), at + index + 1
    raise ValueError("it holds a malformed number")
