"""The choice of device and precision. The models here only have a speed and an answer."""

from typing import NamedTuple

import numpy as np
import pytest

from group_models import loading
from group_models.backends import pytorch
from group_models.inference import load_model


class Contender(NamedTuple):
    name: str
    milliseconds: float
    answer: float = 1.0


@pytest.fixture
def gpu_present(monkeypatch):
    monkeypatch.setattr(loading, "has_driver", lambda: True)
    monkeypatch.setattr(loading, "cuda_available", lambda: True)


@pytest.fixture
def choose(monkeypatch, gpu_present):
    clock = [0.0]
    monkeypatch.setattr(loading.time, "perf_counter", lambda: clock[0])

    def rehearse(model):
        while True:
            clock[0] += model.milliseconds / 1000
            yield [np.full(3, model.answer, np.float32)]

    def chosen(device, cpu, *gpus):
        def on_gpu():
            if not gpus:
                raise RuntimeError("out of memory")
            return [
                Contender(name, *gpu) for name, gpu in zip(("full", "half"), gpus, strict=False)
            ]

        return loading.choose(device, Contender("cpu", cpu), on_gpu, rehearse).name

    return chosen


def test_auto_takes_the_faster_device(choose):
    assert choose("auto", 4, [1]) == "full"
    assert choose("auto", 1, [2]) == "cpu"


def test_auto_leaves_a_quick_model_on_the_cpu(choose):
    assert choose("auto", 0.3, [0.2]) == "cpu"


def test_a_named_device_is_taken_however_slow(choose):
    assert choose("cpu", 4, [1]) == "cpu"
    assert choose("cuda", 0.1, [1]) == "full"


def test_half_precision_is_taken_only_if_it_is_faster_and_its_results_hold(choose):
    assert choose("cuda", 4, [1], [0.5, 1.001]) == "half"
    assert choose("cuda", 4, [1], [0.95, 1.001]) == "full"
    assert choose("cuda", 4, [1], [0.5, 1.01]) == "full"
    assert choose("cuda", 4, [1], [0.5, np.nan]) == "full"


def test_a_gpu_that_fails_or_disagrees_is_passed_over_by_auto_and_an_error_otherwise(choose):
    assert choose("auto", 4) == choose("auto", 4, [1, 2.0]) == "cpu"
    with pytest.raises(RuntimeError, match="out of memory"):
        choose("cuda", 4)
    with pytest.raises(ValueError, match="differ from the CPU's"):
        choose("cuda", 4, [1, 2.0])


def test_the_torch_back_end_passes_the_check_against_the_cpu(monkeypatch, gpu_present):
    real = pytorch.in_each_precision
    monkeypatch.setattr(pytorch, "in_each_precision", lambda file, _: real(file, "cpu"))
    monkeypatch.setattr("group_models.inference.check_device", lambda _: None)
    assert load_model(device="cuda").device == "cuda"
