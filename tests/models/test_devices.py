import pytest

from group_models.backends import devices


def choose(monkeypatch, device, seconds):
    """`seconds` holds each device's step time; a device without one cannot be loaded."""
    loaded, clock = [], [0.0]

    def load(name):
        loaded.append(name)
        if name not in seconds:
            raise RuntimeError("out of memory")
        return name

    def rehearsal(name):
        def rehearse():
            clock[0] += 4 * seconds[name]
            return 4

        return rehearse

    monkeypatch.setattr(devices, "_has_driver", lambda: True)
    monkeypatch.setattr(devices, "cuda_available", lambda: True)
    monkeypatch.setattr(devices.time, "perf_counter", lambda: clock[0])
    return devices.load_on(device, load, rehearsal), loaded


@pytest.mark.parametrize(
    ("device", "seconds", "chosen", "tried"),
    [
        ("auto", {"cpu": 4e-3, "cuda": 1e-3}, "cuda", ["cpu", "cuda"]),
        ("auto", {"cpu": 1e-3, "cuda": 2e-3}, "cpu", ["cpu", "cuda"]),
        ("auto", {"cpu": 1e-4, "cuda": 1e-3}, "cpu", ["cpu"]),
        ("auto", {"cpu": 4e-3}, "cpu", ["cpu", "cuda"]),
        ("cpu", {"cpu": 4e-3, "cuda": 1e-3}, "cpu", ["cpu"]),
        ("cuda", {"cpu": 1e-4, "cuda": 1e-3}, "cuda", ["cuda"]),
    ],
    ids=["faster gpu", "slower gpu", "no rival", "full gpu", "told cpu", "told gpu"],
)
def test_auto_takes_the_faster_device(monkeypatch, device, seconds, chosen, tried):
    assert choose(monkeypatch, device, seconds) == (chosen, tried)
