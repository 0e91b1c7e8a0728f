"""The inbox on real subscriptions."""

import time

import pytest
from rclpy.serialization import deserialize_message
from rclpy.utilities import get_rmw_implementation_identifier
from std_msgs.msg import Int32

from group_perception.nodes.base.backlog import MAX_WAIT
from group_perception.nodes.base.inbox import QOS, Inbox


class Desk:
    def __init__(self, probe, topics=("a",), seconds=0.0):
        self.probe, self.inbox, self.handled, self.seconds = probe, Inbox(probe), [], seconds
        for topic in topics:
            self.inbox.subscribe(Int32, topic, self.handle)
        self.publishers = [probe.create_publisher(Int32, topic, 10) for topic in topics]
        probe.connect(*self.publishers)

    def handle(self, data):
        self.handled.append(deserialize_message(data, Int32).data)
        time.sleep(self.seconds)

    def send(self, numbers):
        """All at once, taking turns among the publishers."""
        for number in numbers:
            self.publishers[number % len(self.publishers)].publish(Int32(data=number))
        self.probe.spin_until(lambda: numbers[-1] in self.handled, "the newest message")


def test_a_burst_on_several_topics_keeps_its_order(probe):
    desk = Desk(probe, ("a", "b", "c"))
    desk.send(range(90))
    assert sorted(desk.handled) == list(range(90))
    assert desk.handled[1:] == sorted(desk.handled[1:])  # The executor chooses the first.
    assert desk.inbox.problems() == []


def test_overload_drops_the_oldest_and_counts_every_one(probe):
    desk, sent = Desk(probe), 2 * QOS.depth
    desk.send(range(1))
    desk.seconds = MAX_WAIT / 10
    desk.send(range(1, sent))
    inbox = desk.inbox
    assert desk.handled == sorted(desk.handled)
    assert inbox.too_old["/a"] > 0
    assert len(desk.handled) + inbox.too_old["/a"] == inbox.received["/a"] < sent
    assert "Overloaded" in inbox.problems()[0]
    if "fastrtps" not in get_rmw_implementation_identifier():
        pytest.skip("only Fast DDS is known to number its messages")
    assert inbox.received["/a"] + inbox.lost["/a"] == sent


def test_two_publishers_on_a_topic_are_not_taken_for_losses(probe):
    desk = Desk(probe)
    desk.send(range(50))
    desk.publishers.append(probe.create_publisher(Int32, "a", 10))
    probe.connect(*desk.publishers)
    desk.send(range(50, 100))
    assert (sorted(desk.handled), desk.inbox.lost["/a"]) == (list(range(100)), 0)
