"""The installed node, over real DDS."""

import math
import threading
import time
from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path

import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from lifecycle_msgs.msg import State, Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rclpy.parameter import Parameter
from rclpy.parameter_client import AsyncParameterClient
from rclpy.qos import QoSProfile, ReliabilityPolicy

from group_bringup.player import demo_bag
from group_models.architecture import SHIPPED_PRESETS
from group_models.backends.devices import cuda_available
from group_models.inference import find_model_file, load_model
from group_msgs.msg import (
    GroupArray,
    GroupBehavior,
    GroupOpeningArray,
    Roles,
    Skeleton,
    SkeletonArray,
)
from group_perception.frames import SECOND
from group_perception.intake import InputSettings
from group_perception.nodes.activity.node import ActivityNodeSettings
from group_perception.nodes.recognition.configuration import SETTINGS_CLASSES
from group_perception.nodes.recognition.node import RecognitionNode
from group_perception.outputs.messages import fill_header, read_opening
from group_perception.pipeline import Pipeline
from group_perception.recordings import read_recording
from synthetic.scenes import approach

WELCOME = approach(welcome=True, seconds=5.5)


def to_message(frame):
    message = SkeletonArray()
    fill_header(message.header, frame.stamp, frame.frame_id)
    for person in frame.people:
        positions = person.points.ravel().tolist()
        message.skeletons.append(Skeleton(id=person.id, layout="coco17", positions=positions))
    return message


def stamp_of(message):
    return message.header.stamp.sec * SECOND + message.header.stamp.nanosec


class Rig:
    """A running node, a publisher into it, and what comes out."""

    def __init__(self, probe, node, namespace="", reliability=ReliabilityPolicy.BEST_EFFORT):
        self.probe, self.node, self.name = probe, node, f"{namespace}/recognition_node"
        probe.watched.append(node)
        self.decisions = probe.collect(GroupBehavior, f"{namespace}/group_behavior")
        self.groups = probe.collect(GroupArray, f"{namespace}/groups")
        self.openings = probe.collect(GroupOpeningArray, f"{namespace}/group_openings")
        self.diagnostics = probe.collect(DiagnosticArray, "/diagnostics")
        qos = QoSProfile(depth=100, reliability=reliability)
        self.publisher = probe.create_publisher(SkeletonArray, f"{namespace}/skeletons", qos)

    def connect(self):
        self.probe.connect(self.publisher)
        return self

    def send(self, frames):
        for frame in frames:
            self.publisher.publish(to_message(frame))
            self.probe.spin_for(0.004)

    def wait_for(self, behavior):
        self.probe.spin_until(lambda: behavior in {d.behavior for d in self.decisions}, "a verdict")

    def wait_for_end(self):
        self.probe.spin_until(lambda: self.decisions and self.decisions[-1].ended, "a last message")

    def status(self, accept=lambda status: True):
        """The next diagnostics that `accept` takes."""
        self.diagnostics.clear()
        self.probe.spin_until(lambda: self.diagnostics and accept(self.diagnostics[-1].status[0]))
        return self.diagnostics[-1].status[0]

    def answer(self, future):
        self.probe.spin_until(future.done, "a reply")
        return future.result()

    def call(self, service, name, **request):
        client = self.probe.create_client(service, f"{self.name}/{name}")
        self.probe.spin_until(client.service_is_ready, name)
        self.probe.connect()
        return self.answer(client.call_async(service.Request(**request)))

    def parameters(self):
        client = AsyncParameterClient(self.probe, self.name)
        self.probe.spin_until(client.services_are_ready, "the parameter services")
        self.probe.connect()
        return client

    def set(self, client, name, value):
        return self.answer(client.set_parameters([Parameter(name, value=value)])).results[0]


def facts(status):
    return {pair.key: pair.value for pair in status.values}


def test_the_node_and_replay_give_the_same_decisions(probe, start_node):
    frames = list(read_recording(demo_bag(), InputSettings()))
    rig = Rig(probe, start_node({"stale_after": 2.0})).connect()
    pipeline, expected = Pipeline(load_model(), SETTINGS_CLASSES[-1](stale_after=2.0)), []
    for frame in frames:  # In step with the node, which on a busy machine would drop a backlog.
        rig.send([frame])
        expected.extend(pipeline.step(frame))
        probe.spin_until(lambda: len(rig.decisions) >= len(expected), "this frame's decisions")
    expected.extend(pipeline.flush())
    probe.spin_until(lambda: len(rig.decisions) == len(expected), "every decision")
    for message, decision in zip(rig.decisions, expected, strict=True):
        assert (stamp_of(message), message.header.frame_id) == (decision.stamp, "map")
        assert (message.group_id, tuple(message.member_ids)) == decision.group[:2]
        assert (message.newcomer_id, message.model) == (decision.newcomer_id, "ag-gcn")
        assert (message.behavior, message.reason) == (decision.behavior, decision.reason.value)
        assert message.p_accommodate == pytest.approx(decision.p_accommodate, abs=1e-6)
        assert list(message.influence) == pytest.approx(decision.influence, abs=1e-6)
        assert message.has_approach_pose == (decision.approach is not None)
    assert "simulated" in rig.node.output


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("model", SHIPPED_PRESETS)
def test_each_shipped_model_finds_a_welcome_on_each_device(probe, start_node, model, device):
    if device == "cuda" and not cuda_available():
        pytest.skip("there is no CUDA device")
    rig = Rig(probe, start_node({"model": model, "device": device})).connect()
    rig.send(WELCOME)
    rig.wait_for(GroupBehavior.ACCOMMODATE)
    assert f"Model {model} runs on {device}." in rig.node.output


@pytest.mark.parametrize("reliability", [ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT])
def test_silence_withdraws_the_verdict_in_a_namespace_on_sim_time(probe, start_node, reliability):
    node = start_node({"use_sim_time": True}, ros_args=["-r", "__ns:=/robot"])
    rig = Rig(probe, node, "/robot", reliability).connect()
    rig.send(WELCOME)
    rig.wait_for_end()
    before, last = rig.decisions[-2:]
    assert (before.behavior, last.behavior) == (GroupBehavior.ACCOMMODATE, GroupBehavior.UNKNOWN)
    assert (last.reason, last.has_approach_pose) == ("stale input", False)
    assert [list(group.member_ids) for group in rig.groups[-1].groups] == [["m0", "m1", "m2"]]
    assert rig.groups[-1].groups[0].id == last.group_id
    (opening,) = map(read_opening, rig.openings[-1].openings)
    assert opening.group.id == last.group_id
    assert opening.openness > 0
    assert abs(opening.entry.position - opening.group.center) >= opening.group.radius - 1e-6


def test_a_stalled_node_loses_nothing_and_ends_nothing(probe):
    """In this process, since Fast DDS drops what is sent to one that is frozen for a second."""
    overrides = [Parameter("stale_after", value=1.0)]
    node = RecognitionNode(context=probe.context, parameter_overrides=overrides)
    probe.spinner.add_node(node)
    node.start()
    rig = Rig(probe, node)
    probe.watched.clear()
    rig.connect().send(WELCOME[:-20])
    probe.spin_until(lambda: rig.decisions and stamp_of(rig.decisions[-1]) == WELCOME[-21].stamp)
    time.sleep(1.2)
    probe.spin_for(0.15)  # Its watchdog comes round before the input does.
    rig.send(WELCOME[-20:])
    rig.wait_for_end()
    node.stop()
    node.destroy_node()
    expected = Pipeline(load_model()).run(WELCOME)
    assert [(stamp_of(d), d.ended) for d in rig.decisions] == [(d.stamp, d.ended) for d in expected]


def test_ctrl_c_sends_a_last_message_and_exits_cleanly(probe, start_node):
    rig = Rig(probe, start_node({"stale_after": 2.0})).connect()
    rig.send(WELCOME)
    rig.wait_for(GroupBehavior.ACCOMMODATE)
    probe.watched.clear()
    assert rig.node.stop() == 0
    rig.wait_for_end()
    assert "Traceback" not in rig.node.output


def test_malformed_messages_are_dropped_counted_and_logged_sparingly(probe, start_node):
    rig = Rig(probe, start_node()).connect()
    faults = [Skeleton(id="a", layout="coco17", positions=[1.0]), Skeleton(id="a", layout="nope")]
    for index, frame in enumerate(WELCOME[:30]):
        message = to_message(frame)
        message.skeletons = [faults[index % 2]]
        rig.publisher.publish(message)
    rig.status(lambda status: facts(status)["dropped"] == "30")
    assert 1 <= rig.node.output.count("layout") <= 6
    rig.send(WELCOME)
    rig.wait_for(GroupBehavior.ACCOMMODATE)


def test_diagnostics_say_why_the_node_is_silent(probe, start_node):
    rig = Rig(probe, start_node()).connect()
    silent = rig.status(lambda status: status.level == DiagnosticStatus.WARN)
    assert "No messages on /skeletons" in silent.message
    assert (facts(silent)["model"], facts(silent)["device"]) == ("ag-gcn", "cpu")

    in_mm = [
        f._replace(people=[p._replace(points=p.points * 1e3) for p in f.people]) for f in WELCOME
    ]
    rig.send(in_mm)
    rig.status(lambda status: "body height" in status.message)
    assert rig.decisions == []

    assert rig.set(rig.parameters(), "units", "mm").successful
    probe.connect(rig.publisher)
    rig.diagnostics.clear()
    rig.send(in_mm)
    rig.wait_for(GroupBehavior.ACCOMMODATE)
    probe.spin_until(
        lambda: any("processing delay (ms)" in facts(d.status[0]) for d in rig.diagnostics)
    )
    assert max(float(facts(d.status[0])["input rate (Hz)"]) for d in rig.diagnostics) > 0


def test_the_model_changes_while_running_and_bad_values_change_nothing(probe, start_node, tmp_path):
    (cut := tmp_path / "cut.npz").write_bytes(find_model_file("ag-gcn").read_bytes()[:5000])
    rig = Rig(probe, start_node()).connect()
    client = rig.parameters()
    assert rig.set(client, "model", "geometric").successful
    for name, value, reason in [
        ("model", str(cut), "damaged"),
        ("device", "tpu", "one of auto, cpu, cuda"),
        ("confidence", math.nan, "between"),
        ("smoothing", "much", "a number"),
        ("members", ["solo"], "2 or more"),
        ("topics", ["not a topic"], "not a valid topic"),
    ]:
        result = rig.set(client, name, value)
        assert (result.successful, reason in result.reason) == (False, True), result.reason
    assert rig.answer(client.get_parameters(["model"])).values[0].string_value == "geometric"
    rig.send(WELCOME)
    rig.wait_for(GroupBehavior.ACCOMMODATE)
    assert {decision.model for decision in rig.decisions} == {"geometric"}


def test_roles_can_be_fixed_by_topic(probe, start_node):
    rig = Rig(probe, start_node())
    roles = probe.create_publisher(Roles, "roles", 1)
    probe.connect(rig.publisher, roles)
    roles.publish(Roles(member_ids=["m0", "m2"], newcomer_ids=["new"]))
    probe.spin_for(0.3)
    rig.send(WELCOME)
    rig.wait_for_end()
    assert {(d.group_id, *d.member_ids) for d in rig.decisions} == {("fixed", "m0", "m2")}


def test_a_lifecycle_manager_can_drive_it(probe, start_node):
    rig = Rig(probe, start_node({"autostart": False, "stale_after": 2}))

    def change(transition):
        assert rig.call(ChangeState, "change_state", transition=Transition(id=transition)).success

    assert rig.call(GetState, "get_state").current_state.id == State.PRIMARY_STATE_UNCONFIGURED
    assert "Inactive" in rig.status().message
    change(Transition.TRANSITION_CONFIGURE)
    change(Transition.TRANSITION_ACTIVATE)
    rig.connect().send(WELCOME)
    rig.wait_for(GroupBehavior.ACCOMMODATE)
    change(Transition.TRANSITION_DEACTIVATE)
    rig.wait_for_end()
    probe.spin_until(lambda: not rig.publisher.get_subscription_count(), "the subscription's end")
    assert rig.groups[-1].groups == []
    probe.spin_until(lambda: not rig.openings[-1].openings, "the openings to be withdrawn")
    assert ("install ros-$ROS_DISTRO-bondpy" in rig.node.output) == (not find_spec("bondpy"))


def test_each_activation_by_a_manager_forms_a_bond_and_deactivation_breaks_it(probe, start_node):
    bondpy = pytest.importorskip("bondpy.bondpy", reason="bondpy is not installed")
    rig = Rig(probe, start_node({"autostart": False, "model": "geometric"}))

    def change(transition):
        assert rig.call(ChangeState, "change_state", transition=Transition(id=transition)).success

    change(Transition.TRANSITION_CONFIGURE)
    for _ in range(2):
        change(Transition.TRANSITION_ACTIVATE)
        formed = threading.Event()
        bond = bondpy.Bond(probe, "bond", "recognition_node", on_formed=formed.set)
        bond.start()
        probe.spin_until(formed.is_set, "the bond")
        assert not bond.is_broken()
        change(Transition.TRANSITION_DEACTIVATE)
        probe.spin_until(bond.is_broken, "the bond's end")
        probe.destroy_subscription(bond.sub)
    assert "Traceback" not in rig.node.output


def test_a_node_that_has_started_itself_refuses_configure_and_goes_on(probe, start_node):
    rig = Rig(probe, start_node({"model": "geometric", "stale_after": 2}))
    configure = Transition(id=Transition.TRANSITION_CONFIGURE)
    assert not rig.call(ChangeState, "change_state", transition=configure).success
    assert "Set autostart: false" in rig.node.output
    rig.connect().send(WELCOME)
    rig.wait_for(GroupBehavior.ACCOMMODATE)


@pytest.mark.parametrize(
    ("parameters", "named"),
    [({"model": "absent.npz"}, "absent.npz"), ({"confidense": 0.9}, "did you mean confidence")],
)
def test_a_bad_start_is_one_sentence_and_a_failure(start_node, parameters, named):
    node = start_node(parameters)
    assert node.process.wait(30) == 1
    assert named in node.output
    assert "Traceback" not in node.output


@pytest.mark.parametrize(
    ("node", "settings"), [("recognition", SETTINGS_CLASSES), ("activity", [ActivityNodeSettings])]
)
def test_the_parameter_file_lists_every_parameter_at_its_default(node, settings):
    path = Path(__file__).parents[2] / f"src/group_bringup/config/{node}.yaml"
    listed = yaml.safe_load(path.read_text())[f"/**/{node}_node"]["ros__parameters"]
    defaults = {spec.name: spec.default for cls in settings for spec in fields(cls)}
    assert {name: () if value == [""] else value for name, value in listed.items()} == defaults
