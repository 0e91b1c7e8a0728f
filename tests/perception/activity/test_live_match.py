"""The activity node's work, without ROS."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.played import event, message, messages

from group_models.activity.model import load_activity_model
from group_perception.activity import live_match
from group_perception.activity.live_match import LateError, LiveMatch
from group_perception.activity.recognizer import ActivityRecognizer
from group_perception.activity.stepping import MAX_AGENTS
from group_perception.errors import InputError
from group_perception.frames import SECOND
from synthetic.activities import random_match, write_random_model

TENTH = SECOND // 10


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return load_activity_model(write_random_model(tmp_path_factory.mktemp("m") / "m.npz"), "cpu")


class Live:
    def __init__(self, model, *sent):
        self.answers, self.dropped = [], []
        self.match = LiveMatch(model, TENTH, self.answers.append, self.dropped.append)
        self.send(*sent)

    def send(self, *sent):
        for each in sent:
            self.match.add(self.match.intake.read(each))

    @property
    def activities(self):
        return [answer.activities for answer in self.answers if answer.activities]

    @property
    def reasons(self):
        return [answer.reason for answer in self.answers if answer.reason]


def at(seconds, agent="a", **options):
    return message(round(seconds * SECOND), event(agent, x=1.0, y=2.0), **options)


def assert_same(pieces, wholes):
    def rows(parts):
        return [
            (stamp, part.agents.names[code])
            for part in parts
            for stamp, code in zip(part.stamps, part.agents.codes, strict=True)
        ]

    assert rows(pieces) == rows(wholes)
    for level in wholes[0].classes:
        live, offline = (
            np.concatenate([p.probabilities[level] for p in ps]) for ps in (pieces, wholes)
        )
        np.testing.assert_allclose(live, offline, atol=1e-5)


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from([0.2, 3.0, 20.0]), st.sampled_from([-90, 0, 1.8e9]))
def test_overtaken_messages_still_give_the_offline_answers(model, seed, rate, start):
    events = random_match(seed, seconds=15, rate=rate)
    events = replace(events, stamps=events.stamps + int(start) * SECOND)
    arrivals = events.stamps + np.random.default_rng(seed).integers(0, TENTH, len(events.stamps))
    sent = list(messages(events))
    live = Live(model, *(sent[row] for row in np.argsort(arrivals)))
    live.match.flush()
    assert not live.dropped
    assert_same(live.activities, [ActivityRecognizer(model).run(events)])


@pytest.mark.parametrize(("name", "start"), [("", 0), ("next", 100 * SECOND)])
def test_a_jump_back_or_another_name_starts_a_new_match(model, name, start):
    first, second = random_match(0, seconds=8), random_match(1, seconds=8)
    second = replace(second, stamps=second.stamps + start)
    live = Live(model, *messages(first), *messages(second, name))
    live.match.flush()
    assert (live.match.matches, live.reasons, live.match.problems()) == (2, ["new match"], [])
    assert_same(live.activities, [ActivityRecognizer(model).run(each) for each in (first, second)])


def test_two_clocks_are_reported(model):
    live = Live(model, *(at(t + shift) for t in range(1, 4) for shift in (500, 0)))
    assert "share one clock" in live.match.problems()[0]


def test_a_step_waits_for_a_later_stamp_unless_the_next_is_announced(model):
    assert not Live(model, at(0)).answers
    assert not Live(model, at(0, next_in=0.01)).answers
    assert len(Live(model, at(0, next_in=0.5)).answers) == 1
    assert len(Live(model, at(0), message(SECOND)).answers) == 1


def test_late_and_unstamped_messages_are_dropped_and_the_match_goes_on(model):
    live = Live(model, at(1.8e9), at(1.8e9 + 1), at(1.8e9, "b"), at(0), at(1.8e9 + 2))
    assert [type(error) for error in live.dropped] == [LateError, InputError]
    assert (live.match.matches, live.activities[-1].agents.names) == (1, ("a",))


def test_a_frozen_stamp_is_no_sign_of_life_and_fills_no_memory(model, monkeypatch):
    monkeypatch.setattr(live_match, "MAX_STEP_EVENTS", 5)
    live = Live(model)
    assert [live.match.add(live.match.intake.read(at(3))) for _ in range(7)] == [True] + [False] * 6
    assert [str(error)[:22] for error in live.dropped] == ["more than 5 events are"] * 2


def test_too_many_agents_withdraw_the_answers_until_they_have_gone(model):
    crowd = message(SECOND, *(event(f"p{n}", x=1.0, y=1.0) for n in range(MAX_AGENTS + 1)))
    live = Live(model, at(0), crowd, at(2), at(3), at(4))
    assert live.reasons == ["too many agents"]
    assert f"limit is {MAX_AGENTS}" in str(live.dropped[0])
    assert live.activities[-1].agents.names == ("a",)


def test_answers_are_unknown_until_the_needed_columns_have_come(model):
    live = Live(model, message(0, event("a", x=1.0, posy=2.0), next_in=1.0))
    assert (live.reasons, live.match.lacking) == (["input lacks y"], (["y"], ["gold", "action"]))
    live.send(message(SECOND, event("a", **{" Y": 2.0, "Action": "unheard of"}), next_in=1.0))
    assert (live.answers[-1].reason, live.match.problems()) == ("", [])


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (message(0, event("")), "names no agent"),
        (message(0, event("a" * 257)), "longer than 256"),
        (message(0, event("a", x="left")), "did not learn 'x' as a categorical"),
        (message(0, event("a", action=3.0)), "did not learn 'action' as a numeric"),
        (message(0, event("a", x=1.0, X=2.0)), "gives 'x' twice"),
        (message(0, next_in=math.nan), "next_in is nan"),
        (message(2**31 * SECOND), "out of range"),
    ],
)
def test_a_bad_message_is_refused_with_its_cause(model, sent, cause):
    with pytest.raises(InputError, match=cause):
        Live(model, sent)
