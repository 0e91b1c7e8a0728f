"""The installed activity node, over real DDS, and its intake of damaged messages."""

import csv
import math
import subprocess
import sys
from itertools import islice

import pytest
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rclpy.context import Context
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.signals import SignalHandlerOptions
from support.damage import NAMES, NUMBERS, damaged_bytes
from support.played import write_matches

from group_bringup.play_events import event_messages
from group_models.inference import find_model_file
from group_msgs.msg import AgentActivityArray, AgentEvent, AgentEventArray
from group_perception.intake.fields import stamp_of
from group_perception.nodes.activity.node import ActivityNode
from group_perception.recordings.tables.cells import format_time
from group_training.cli import main
from synthetic.activities import random_match, write_random_model

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return str(write_random_model(tmp_path_factory.mktemp("model") / "model.npz"))


@pytest.fixture
def node(model, ros_domain, monkeypatch):
    """An active node in this process, whose output is kept in `sent`."""
    context = Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    node = ActivityNode(context=context, parameter_overrides=[Parameter("model", value=model)])
    node.sent = []

    def keep(message):
        node.sent.append(deserialize_message(serialize_message(message), AgentActivityArray))

    monkeypatch.setattr(node._output._publisher, "publish", keep)
    node.start()
    yield node
    node.destroy_node()
    context.try_shutdown()


def feed(node, messages):
    for message in messages:
        node._on_bytes(message if isinstance(message, bytes) else serialize_message(message))


def test_the_node_equals_recognize_to_the_last_step(probe, start_node, model, tmp_path):
    dataset = write_matches(tmp_path / "data", seconds=12)
    main(["recognize", str(tmp_path / "data"), "--model", model, "--out", str(tmp_path / "a.csv")])
    _, *expected = csv.reader((tmp_path / "a.csv").read_text().splitlines())

    options = {"executable": "activity_node", "ros_args": ["-r", "__ns:=/lab"]}
    probe.watched.append(node := start_node({"model": model, "use_sim_time": True}, **options))
    received = probe.collect(AgentActivityArray, "/lab/activities")
    diagnostics = probe.collect(DiagnosticArray, "/diagnostics")
    publisher = probe.create_publisher(AgentEventArray, "/lab/agent_events", 100)
    probe.connect(publisher, topics=("/lab/activities",))
    publisher.publish(AgentEventArray(events=[AgentEvent(agent="a", numeric_names=["x"])]))
    for match, events in dataset.events.items():
        for message in event_messages(match, events):
            message.next_in = 0.0  # So that only silence can end the last step.
            publisher.publish(message)
            probe.spin_for(0.004)

    def rows():
        return [(message, agent) for message in received for agent in message.agents]

    probe.spin_until(lambda: len(rows()) == len(expected), "every row")
    for (message, agent), row in zip(rows(), expected, strict=True):
        assert [message.match, format_time(stamp_of(message.header)), agent.agent] == row[:3]
        assert [agent.individual.label, agent.group.label] == row[3::2]
        chances = agent.individual.probability, agent.group.probability
        assert chances == pytest.approx([*map(float, row[4::2])], abs=1e-5)
        of_classes = dict(zip(message.group_classes, agent.group.probabilities, strict=True))
        assert of_classes[agent.group.label] == agent.group.probability

    diagnostics.clear()
    probe.spin_until(lambda: diagnostics, "diagnostics")
    facts = {pair.key: pair.value for pair in diagnostics[-1].status[0].values}
    assert (facts["dropped"], facts["matches"]) == ("1", "2")
    assert "has 1 numeric_names but 0 numeric_values" in node.output
    probe.spin_until(lambda: not received[-1].agents, "a withdrawal")
    assert [each.reason for each in received if not each.agents] == ["new match", "stale input"]
    assert node.stop() == 0


def test_the_player_prints_what_the_node_says(start_node, model, tmp_path):
    write_matches(tmp_path / "data", ["final"], seconds=12)
    start_node({"model": model}, executable="activity_node")
    words = [sys.executable, "-m", "group_bringup.play_events", tmp_path / "data", "--rate", "30"]
    shown = subprocess.run(words, capture_output=True, text=True, timeout=60, check=True).stdout
    assert all(f" s  p{agent}: " in shown for agent in range(4))


def test_without_a_model_it_exits_with_the_remedy(start_node):
    node = start_node(executable="activity_node")
    assert node.process.wait(30) == 1
    assert node.output.startswith("activity_node: No activity model ships; set the parameter")


def test_it_starts_without_torch_or_scipy(model):
    code = (
        "import sys, group_perception.nodes.activity.node as node;"
        f"node.load_activity_model({model!r}, 'cpu');"
        "assert not {'torch', 'scipy'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_refused_model_leaves_the_match_running_and_a_new_one_ends_it(node, model):
    messages = event_messages("", random_match())
    feed(node, islice(messages, 30))
    for wrong, cause in ("absent.npz", "Cannot read"), (find_model_file("ag-gcn"), "a skeleton"):
        (result,) = node.set_parameters([Parameter("model", value=str(wrong))])
        assert not result.successful
        assert cause in result.reason
    answered = len(node.sent)
    feed(node, islice(messages, 30))
    assert len(node.sent) > answered
    assert all(message.agents for message in node.sent)
    assert node.set_parameters([Parameter("model", value=model)])[0].successful
    assert (node.sent[-1].agents, node.sent[-1].reason) == ([], "model changed")


def test_deactivating_answers_the_last_step_and_withdraws(node):
    (message,) = islice(event_messages("", random_match()), 1)
    message.next_in = 0.0
    for _ in range(2):
        node.sent.clear()
        feed(node, [message])
        node.trigger_deactivate()
        assert [(len(each.agents), each.reason) for each in node.sent] == [(1, ""), (0, "stopped")]
        node.trigger_activate()


def test_activities_without_the_needed_features_are_published_as_unknown(node):
    feed(node, [AgentEventArray(events=[AgentEvent(agent="a")], next_in=1.0)])
    (agent,) = node.sent[0].agents
    assert (agent.agent, agent.group.label, agent.group.probability) == ("a", "", 0.0)
    assert node.sent[0].reason.startswith("input lacks x, y")


@st.composite
def odd_messages(draw):
    def features(values, *usual):
        names = draw(
            st.lists(
                st.sampled_from([*usual * 5, "x", "action", *NAMES[:2]]), max_size=3, unique=True
            )
        )
        return names, [draw(values) for _ in names]

    numbers = st.sampled_from(NUMBERS) | st.floats()
    message = AgentEventArray(next_in=draw(st.sampled_from([0.0] * 30 + [0.5, *NUMBERS])))
    message.header.stamp.sec = draw(st.integers(0, 5) | st.sampled_from([-(2**31), 2**31 - 1]))
    message.header.stamp.nanosec = draw(st.sampled_from([0, 5 * 10**8, 2**32 - 1]))
    for agent in draw(st.lists(st.sampled_from(NAMES), max_size=3)):
        event = AgentEvent(agent=agent)
        event.numeric_names, event.numeric_values = features(numbers, "x", "y", "gold")
        event.categorical_names, event.categorical_values = features(
            st.sampled_from(NAMES), "action"
        )
        message.events.append(event)
    return message


@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(odd=st.lists(odd_messages(), max_size=8), random=st.randoms(use_true_random=True))
def test_whatever_is_sent_the_answers_stay_valid(node, odd, random):
    sent = [serialize_message(each) for each in event_messages("", random_match(seconds=3))]
    for each in (*odd, *(damaged_bytes(data, random) for data in random.sample(sent, 4))):
        sent.insert(random.randrange(len(sent)), each)
    node.sent.clear()
    feed(node, sent)
    node._end_match("stopped")
    assert any(message.agents for message in node.sent)
    for message in node.sent:
        assert message.agents or message.reason
        for activity in (
            level for each in message.agents for level in (each.individual, each.group)
        ):
            assert bool(activity.label) != bool(message.reason)
            assert math.isclose(sum(activity.probabilities), bool(activity.label), abs_tol=1e-4)
