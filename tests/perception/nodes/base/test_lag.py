"""What is skipped of a topic, on a made-up clock."""

from collections import deque
from itertools import pairwise

import pytest

from group_perception.nodes.base.lag import MAX_WAIT, Lag

TAKING = 0.0003


def serve(arrivals, cost):
    """Returns (when, arrival) of those handled, and the arrivals of those skipped."""
    handled, skipped, now, lag = [], [], 0.0, Lag()
    coming, queue = deque(sorted(arrivals)), deque(maxlen=250)
    while coming or queue:
        if not queue and coming[0] > now:
            lag.catch_up()
            now = coming[0]
        while coming and coming[0] <= now:
            queue.append(coming.popleft())
        arrival, is_admitted = queue.popleft(), lag.admits(now)
        lag.fall_behind(now)
        if is_admitted:
            handled.append((now, arrival))
            now += cost(now)
            lag.note_handled(now)
        else:
            skipped.append(arrival)
        now += TAKING
    return handled, skipped


def steady(rate, start, end):
    return [start + number / rate for number in range(round((end - start) * rate))]


def test_bursts_lose_nothing():
    assert serve(steady(1, 0, 5) * 100, lambda _: 0.003)[1] == []


def test_a_stall_amid_a_burst_loses_nothing():
    arrivals = [0.0] * 20 + steady(40, 0, 3)
    assert serve(arrivals, lambda now: 1.0 if 0.02 < now < 1 else 0.003)[1] == []


@pytest.mark.parametrize("excess", [1.5, 3, 10, 100])
def test_overload_skips_the_oldest_leaves_no_long_gap_and_ends_at_once(excess):
    handled, skipped = serve(steady(200 * excess, 0, 3) + steady(40, 3, 5), lambda _: 0.005)
    assert max(when - arrival for when, arrival in handled) <= MAX_WAIT
    assert max(when - arrival for when, arrival in handled if when > 2) < 0.15
    assert max(when - arrival for when, arrival in handled if when > 3.2) == 0
    assert max(b - a for (_, a), (_, b) in pairwise(handled)) < MAX_WAIT
    assert max(skipped) < 3.2


def test_bursts_lose_nothing_again_after_an_overload():
    _, skipped = serve(steady(5000, 0, 1) + steady(4, 1.25, 4) * 40, lambda _: 0.003)
    assert max(skipped) < 1
