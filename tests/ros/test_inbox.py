"""The inbox on real subscriptions."""

import time

import pytest
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from std_msgs.msg import Int32, UInt32

from group_bringup.probe import open_probe
from group_perception.nodes.base.inbox import DEPTH, Inbox
from group_perception.nodes.base.lag import MAX_WAIT

RELIABLE, BEST_EFFORT = ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT


class Listener:
    def __init__(self, probe, node=None):
        self.probe, self.node, self.handled, self.seconds = probe, node or probe, [], 0.0
        self.inbox = Inbox(self.node)

    def handle(self, data):
        self.handled.append(deserialize_message(data, Int32).data)
        time.sleep(self.seconds)

    def publisher(self, topic, reliability=RELIABLE):
        qos = QoSProfile(depth=DEPTH, reliability=reliability)
        return self.probe.create_publisher(Int32, topic, qos)

    def open(self, topic, **options):
        publisher = self.publisher(topic)
        self.inbox.subscribe([Int32], topic, self.handle, **options)
        self.probe.spin_until(publisher.get_subscription_count)
        return publisher

    def wait_for(self, *numbers):
        self.probe.spin_until(lambda: set(numbers) <= set(self.handled), f"the messages {numbers}")

    @property
    def reliabilities(self):
        return [each.qos_profile.reliability for each in self.node.subscriptions]


def send(publisher, numbers):
    for number in numbers:
        publisher.publish(Int32(data=number))


def test_after_a_stall_what_goes_first_catches_up_first_and_nothing_is_lost(probe):
    listener = Listener(probe)
    people, tf = listener.open("people"), listener.open("tf", goes_first=True)
    send(people, range(20))
    send(tf, range(100, 160))
    listener.wait_for(19, 159)
    assert [number for number in listener.handled if number < 100] == list(range(20))
    assert listener.handled.index(159) < listener.handled.index(19)
    assert (len(listener.handled), listener.inbox.problems()) == (80, [])


def test_overload_skips_the_oldest_counts_them_and_spares_other_topics(probe):
    listener = Listener(probe)
    people, tf = listener.open("people"), listener.open("tf", goes_first=True)
    listener.seconds = MAX_WAIT / 10
    send(tf, range(100, 100 + DEPTH))
    send(people, range(2))
    listener.wait_for(0, 1, 99 + DEPTH)
    flood, facts = [n for n in listener.handled if n >= 100], listener.inbox.facts(["/tf"], 0)
    assert flood == sorted(flood)
    assert len(flood) + facts["dropped in overload"] == facts["received"] == DEPTH
    assert len(flood) < DEPTH / 2
    assert "Overloaded" in listener.inbox.problems()[0]


def test_reliability_follows_the_publishers_and_no_message_is_lost_or_doubled(probe):
    node = Node(
        "listener", context=probe.context, cli_args=["--ros-args", "-r", "a:=b", "-r", "b:=c"]
    )
    probe.spinner.add_node(node)
    listener, sent = Listener(probe, node), []
    listener.inbox.subscribe([Int32], "a", listener.handle)

    def stream_until(publisher, reliability):
        def is_matched():
            sent.append(len(sent) // 2)  # Equal messages are not taken for copies.
            send(publisher, sent[-1:])
            probe.spin_for(0.02)
            return listener.reliabilities == [reliability]

        probe.spin_until(is_matched, f"a subscription that is {reliability.name}")
        probe.spin_until(lambda: len(listener.handled) >= len(sent))
        assert listener.handled == sent

    reliable = listener.publisher("b")
    stream_until(reliable, RELIABLE)
    latecomer = listener.publisher("b", BEST_EFFORT)
    stream_until(reliable, BEST_EFFORT)
    stream_until(latecomer, BEST_EFFORT)
    probe.destroy_publisher(latecomer)
    stream_until(reliable, RELIABLE)
    node.destroy_node()


@pytest.mark.parametrize("kinds", [[Int32, UInt32], [Int32]])
def test_the_type_follows_the_publisher_or_is_named(probe, kinds):
    heard = []
    subscription = Inbox(probe).subscribe(kinds, "a", heard.append)
    with open_probe() as driver:
        publisher = driver.create_publisher(UInt32, "a", 10)
        probe.spin_until(
            lambda: publisher.publish(UInt32(data=7)) or heard or subscription.other_types
        )
    if UInt32 in kinds:
        assert subscription.deserialize(heard[0]) == UInt32(data=7)
    else:
        assert subscription.other_types == ["std_msgs/msg/UInt32"]
