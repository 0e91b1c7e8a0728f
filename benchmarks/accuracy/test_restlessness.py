import numpy as np
import pytest

from benchmarks import SHARED_DATA
from benchmarks.accuracy import restlessness
from benchmarks.accuracy.restlessness import RATE, Spells, measure, simulated


def test_one_step_in_a_spell_is_counted_once_with_its_size():
    position = np.where(np.arange(25 * RATE) > 12 * RATE, 0.3j, 0)[None]
    position = position * np.linspace(1, 1.001, position.size)
    found = measure(Spells(position, np.zeros(position.shape)))
    assert found.steps_a_minute == pytest.approx(3, abs=0.05)
    assert found.step_size == pytest.approx(0.3, abs=0.001)
    assert found.displacement[[0, -1], 0] == pytest.approx([0, 0.3], abs=0.001)


@pytest.mark.parametrize(
    ("folder", "read", "liveliness", "sensor", "factor"),
    [
        ("cocktail_party", restlessness.cocktail_party, 2, restlessness.HEAD_TRACKER, 1.35),
        ("uol_social", restlessness.talking_pairs, 1, restlessness.SKELETON_TRACKER, 2.0),
    ],
)
def test_simulated_people_move_as_recorded_ones_do(folder, read, liveliness, sensor, factor):
    if not (SHARED_DATA / folder).is_dir():
        pytest.skip(f"The public recordings are not in {SHARED_DATA}.")
    real, made = measure(read(SHARED_DATA / folder)), measure(simulated(60, liveliness, sensor))
    for name, one, other in zip(real._fields, real, made, strict=True):
        assert np.abs(np.log(one / other)).max() < np.log(factor), name
