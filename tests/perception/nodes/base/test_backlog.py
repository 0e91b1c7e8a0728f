"""The queue's policy, on a made-up clock."""

from itertools import pairwise

import pytest

from group_perception.nodes.base.backlog import MAX_BYTES, MAX_WAIT, Backlog, Item


def serve(arrivals, cost):
    """Handle (arrival, topic) pairs in `cost` seconds each; (when, item) handled, and dropped."""
    handled, dropped, now = [], [], 0.0
    backlog = Backlog(dropped.append)
    coming = [Item(arrival, topic, print, None) for arrival, topic in sorted(arrivals)][::-1]
    while coming or backlog:
        if not backlog:
            backlog.rest(coming[-1].arrival - now)
            now = max(now, coming[-1].arrival)
        while coming and coming[-1].arrival <= now:
            backlog.add(coming.pop())
        handled.append((now, backlog.take(now)))
        now += cost
    assert len(handled) + len(dropped) == len(arrivals)
    return handled, dropped


def steady(rate, start, end, topic="people"):
    return [(start + number / rate, topic) for number in range(round((end - start) * rate))]


def test_bursts_lose_nothing():
    _, dropped = serve([(float(second), "people") for second in range(5)] * 100, cost=0.003)
    assert dropped == []


@pytest.mark.parametrize("excess", [1.5, 10, 100])
def test_overload_drops_the_oldest_leaves_no_long_gap_and_ends_at_once(excess):
    handled, dropped = serve(steady(200 * excess, 0, 3) + steady(40, 3, 5), cost=0.005)
    assert max(when - item.arrival for when, item in handled) <= MAX_WAIT
    assert max(when - item.arrival for when, item in handled if when > 2) < 0.1
    assert max(when - item.arrival for when, item in handled if when > 3.2) == 0
    assert all(0 < b.arrival - a.arrival < 0.1 for (_, a), (_, b) in pairwise(handled))
    assert max(item.arrival for item in dropped) < 3


def test_bursts_lose_nothing_again_after_an_overload():
    _, dropped = serve(steady(5000, 0, 1) + steady(4, 1.25, 4) * 40, cost=0.003)
    assert max(item.arrival for item in dropped) < 1


def test_a_flood_on_one_topic_does_not_starve_another():
    _, dropped = serve(steady(5000, 0, 3, "tf") + steady(10, 0, 3), cost=0.002)
    assert {item.topic for item in dropped} == {"tf"}


def test_large_messages_are_bounded_by_their_size():
    dropped = []
    backlog = Backlog(dropped.append)
    for number in range(10):
        backlog.add(Item(0.0, "people", print, number, MAX_BYTES // 4))
    assert ([item.content for item in dropped], backlog.take(0.0).content) == ([*range(6)], 6)
