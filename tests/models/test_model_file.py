import json
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from group_models.backends.devices import cuda_available
from group_models.errors import ModelError
from group_models.inference import find_model_file, load_model
from group_models.model_file import read_model_file, write_model_file

SHIPPED = find_model_file("ag-gcn")


class Trap:
    """Leaves a file behind if it is ever unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def refusal(path):
    with pytest.raises(ModelError) as error:
        load_model(path)
    assert str(path) in str(error.value)
    assert "\n" not in str(error.value)
    return str(error.value)


def test_the_shipped_model_is_small_and_says_that_it_is_simulated():
    assert SHIPPED.stat().st_size <= 3_000_000
    assert "simulated" in load_model().trained_on


def test_the_graphs_hold_no_paths():
    assert not any(b".py" in graph for graph in read_model_file(SHIPPED).graphs.values())


def test_a_model_reads_back_whole(tmp_path):
    original = read_model_file(SHIPPED)
    write_model_file(tmp_path / "copy.model", original)
    copy = read_model_file(tmp_path / "copy.model")
    assert copy.info.to_mapping() == original.info.to_mapping()
    assert copy.graphs == original.graphs
    assert all(np.array_equal(copy.weights[name], w) for name, w in original.weights.items())


@pytest.mark.parametrize("share", [0.0, 0.01, 0.5, 0.999])
def test_a_truncated_file_is_refused(tmp_path, share):
    data = SHIPPED.read_bytes()
    (path := tmp_path / "cut.npz").write_bytes(data[: int(share * len(data))])
    assert "damaged" in refusal(path)


def test_a_flipped_byte_is_noticed(tmp_path):
    data = bytearray(SHIPPED.read_bytes())
    data[len(data) // 3] ^= 0x10
    (path := tmp_path / "flipped.npz").write_bytes(data)
    assert "damaged" in refusal(path)


@pytest.mark.parametrize("kind", ["pickle", "torch", "numpy"])
def test_nothing_is_unpickled(tmp_path, kind):
    trap, path = Trap(tmp_path / "sprung"), tmp_path / "weights.npz"
    if kind == "pickle":
        path.write_bytes(pickle.dumps(trap))
    elif kind == "torch":
        torch.save(trap, path)
    else:
        np.savez(path, info=np.array([trap], object))
    assert "pickled" in refusal(path)
    assert not trap.path.exists()


def test_a_newer_format_is_refused(tmp_path):
    info = json.dumps({"format_version": 99}).encode()
    np.savez(path := tmp_path / "new.npz", info=np.frombuffer(info, np.uint8))
    assert "format version 99" in refusal(path)


def test_unusable_contents_are_refused_on_loading(tmp_path):
    file, path = read_model_file(SHIPPED), tmp_path / "model.npz"
    write_model_file(path, replace(file, graphs={}))
    assert "export" in refusal(path)
    write_model_file(path, replace(file, graphs={**file.graphs, "group": b"no graph"}))
    assert "Cannot run" in refusal(path)
    write_model_file(path, replace(file, info=replace(file.info, classes=("hug", "kick"))))
    assert "hug, kick" in refusal(path)


def test_unknown_names_say_what_would_work():
    assert "ag-gcn, ag-transformer, agnet, geometric" in refusal("aggcn")
    assert "group-behavior train" in refusal("ag-gcn-paper")


@pytest.mark.skipif(cuda_available(), reason="there is a CUDA device")
def test_cuda_without_a_gpu_is_an_error_and_auto_is_not():
    with pytest.raises(ModelError, match="no GPU"):
        load_model(device="cuda")
    assert load_model(device="auto").device == "cpu"


def test_cpu_inference_imports_neither_torch_nor_ros_and_turns_telemetry_off(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    code = (
        "import os, sys; import group_perception.pipeline;"
        "from group_models.inference import load_model; load_model(device='cpu');"
        "print(sorted({'torch', 'rclpy'} & set(sys.modules)), os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[] 1\n"
