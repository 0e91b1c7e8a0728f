import subprocess
import sys
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from group_models.activity.model import ActivityModel, load_activity_model
from group_models.activity_spec.schema import Column, Schema
from group_models.backends.onnx_runtime import OnnxBackend
from group_models.backends.pytorch import TorchBackend
from group_models.networks.activity import restore_activity_network
from group_perception.activity.events import Coded, Events
from group_perception.activity.recognizer import ActivityRecognizer
from group_perception.activity.stepping import MAX_AGENTS, Stepper, rows_of_events
from group_perception.errors import InputError
from group_perception.frames import SECOND
from synthetic.activities import (
    random_checkpoint,
    random_export,
    random_match,
    some_events,
    write_random_model,
)

PRESETS = "hierarchical-attention-lstm", "dual-attention-lstm"
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


@cache
def model(preset=PRESETS[0]):
    file = random_export(preset)
    return ActivityModel(file.info, OnnxBackend(file.graphs), "cpu")


def run(events, preset=PRESETS[0]):
    return ActivityRecognizer(model(preset)).run(events)


def keys(activities):
    names = [activities.agents.names[code] for code in activities.agents.codes]
    return list(zip(activities.stamps.tolist(), names, activities.observed, strict=True))


def figures(activities):
    attention = activities.feature_attention, activities.temporal_attention
    parts = *activities.probabilities.values(), *(part for part in attention if part is not None)
    return np.column_stack(parts)


def test_events_become_steps():
    schema = Schema(SECOND, SECOND // 4, 1, True, (Column("gold"),), {"action": ("dig", "move")})
    events = Events(
        (np.array([10.0, 10.6, 11.2, 11.2, 20.0]) * SECOND).astype(np.int64),
        Coded(np.array([0, 0, 0, 1, 0], np.int32), ("b", "a")),
        {"gold": np.array([1.0, 2.0, np.nan, 7.0, np.nan])},
        {"action": Coded(np.array([0, 0, 1, 2, -1], np.int32), ("move", "dig", "fly"))},
    )
    stepper = Stepper(schema)
    steps, last = *stepper.push(events), *stepper.flush()
    assert steps.numbers.tolist() == [0, 1, 1, 2, 2]
    assert (steps.stamps / SECOND).tolist() == [10.0, 11.2, 11.2, 12.0, 12.0]
    assert [steps.agents.names[code] for code in steps.agents.codes] == list("babab")
    assert steps.rows.value(0).tolist() == [1, 7, 2, 7, 2]
    assert steps.rows.rate(0, 1).tolist() == [0, 0, 1, 0, 0]
    assert steps.rows.counts.tolist() == [1, 1, 2, 0, 0]
    assert steps.rows.shares.T.tolist() == [[0, 1], [0, 0], [0.5, 0.5], [0, 0], [0.5, 0.5]]
    assert (last.numbers.tolist(), last.rows.ages.tolist()) == ([10], [0])
    assert np.isnan(last.rows.value(0)).all(), "an agent who comes back starts afresh"


@pytest.mark.parametrize("preset", PRESETS)
@settings(max_examples=12, derandomize=True, deadline=None)
@given(seed=st.integers(0, 99), agents=st.integers(1, 6), pieces=st.sampled_from([2, 9, 900]))
def test_a_match_in_any_pieces_gives_the_whole_pass(preset, seed, agents, pieces):
    events = random_match(seed, agents, seconds=40.0, rate=1.0)
    cuts = np.sort(np.random.default_rng(seed).integers(len(events.stamps), size=pieces))
    recognizer = ActivityRecognizer(model(preset))
    parts = [
        recognizer.push(some_events(events, slice(a, b)))
        for a, b in pairwise([0, *np.unique(cuts), None])
    ]
    parts.append(recognizer.flush())
    whole = run(events, preset)
    assert [key for part in parts for key in keys(part)] == keys(whole)
    np.testing.assert_allclose(np.concatenate([*map(figures, parts)]), figures(whole), atol=1e-5)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_torch_gives_what_onnx_does(preset, device):
    file, events = random_checkpoint(preset), random_match(7)
    backend = TorchBackend(restore_activity_network(file).graphs(), device)
    recognizer = ActivityRecognizer(ActivityModel(file.info, backend, device))
    parts = [
        recognizer.push(some_events(events, slice(at, at + 5)))
        for at in range(0, len(events.stamps), 5)
    ]
    ours = np.concatenate([*map(figures, [*parts, recognizer.flush()])])
    np.testing.assert_allclose(ours, figures(run(events, preset)), atol=1e-4)


def test_names_and_the_clocks_origin_do_not_matter():
    events = random_match(3)
    renamed = events.agents._replace(names=events.agents.names[::-1])
    other = replace(events, agents=renamed, stamps=events.stamps + 1_700_000_000 * SECOND + 17)
    answers = []
    for match in (events, other):
        found = run(match)
        answers.append(
            figures(found)[rows_of_events(model().info.schema, match, found.steps, found.agents)]
        )
    np.testing.assert_allclose(*answers, atol=1e-5)


def test_a_gap_of_years_costs_nothing_and_starts_everyone_afresh():
    events, recognizer = random_match(4), ActivityRecognizer(model())
    first = recognizer.run(events)
    later = recognizer.push(replace(events, stamps=events.stamps + 10**9 * SECOND))
    again = figures(later)[later.stamps > 10**8 * SECOND]
    assert len(later) < 2 * len(first)
    np.testing.assert_allclose(again, figures(first)[: len(again)], atol=1e-5)


def test_an_unseen_category_is_read_as_an_empty_cell_and_wild_numbers_are_survived():
    events = random_match(5)
    codes = events.categories["action"].codes
    unseen = replace(events, categories={"action": Coded(codes, ("dig", "move", "teleport"))})
    blank = Coded(np.where(codes == 2, -1, codes), ("dig", "move"))
    expected = figures(run(replace(events, categories={"action": blank})))
    np.testing.assert_array_equal(figures(run(unseen)), expected)
    wild = np.resize([np.nan, np.inf, 1e308, -1e308, 0.0], len(codes))
    for values in (wild, np.full(len(codes), np.nan)):
        found = run(replace(events, numbers=dict.fromkeys(events.numbers, values)))
        assert np.isfinite(figures(found)).all()


def test_refused_events_change_nothing():
    events, recognizer, many = random_match(6), ActivityRecognizer(model()), MAX_AGENTS + 1
    crowd = Coded(np.arange(many, dtype=np.int32), tuple(map(str, range(many))))
    first = recognizer.push(some_events(events, slice(100)))
    for bad, message in [
        (some_events(events, [0]), "came after its step was answered"),
        (Events(np.full(many, events.stamps[100]), crowd, {}, {}), "the limit is 256"),
        (replace(events, numbers={"action": events.numbers["x"]}), "with text in the column"),
    ]:
        with pytest.raises(InputError, match=message):
            recognizer.push(bad)
    parts = first, recognizer.push(some_events(events, slice(100, None))), recognizer.flush()
    np.testing.assert_allclose(
        np.concatenate([*map(figures, parts)]), figures(run(events)), atol=1e-5
    )
    with pytest.raises(InputError, match="The events lack action"):
        run(replace(events, categories={}))


def test_the_cpu_needs_no_torch(tmp_path):
    path = write_random_model(tmp_path / "game.npz")
    assert load_activity_model(path, "cpu").name == PRESETS[0]
    code = (
        "import sys, group_perception.activity.recognizer, group_models.activity.model as m;"
        f"m.load_activity_model({str(path)!r}, 'cpu');"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
