"""Looks for a robot in a bag."""

from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from rosbags.rosbag2 import Reader

from group_perception.intake.tf.links import read_links
from group_perception.recordings.bags.definitions import deserializer
from group_perception.recordings.bags.reader import ODOMETRY, TF, naming_faults

_BASES = ("base_link", "base_footprint")
"""REP 105 and REP 120."""
_TF_MESSAGES = 200


def robot_option(path: Path) -> str | None:
    """The option that would make the bag's robot a newcomer, if it has one."""
    frames: set[str] = set()
    with naming_faults(path), Reader(path) as reader:
        recorded = [each for each in reader.connections if each.msgcount]
        if tf := [each for each in recorded if each.msgtype == TF]:
            with closing(reader.messages(tf)) as messages:
                for connection, _, data in islice(messages, _TF_MESSAGES):
                    with suppress(Exception):  # Reading the people did without this message.
                        links = read_links(data, deserializer(connection))
                        frames.update(link.child for link in links)
    for base in _BASES:
        if named := sorted(frame for frame in frames if frame.rpartition("/")[2] == base):
            return f"--robot-frame {named[0]}"
    odometry = sorted(each.topic for each in recorded if each.msgtype == ODOMETRY)
    return f"--robot-odometry {odometry[0]}" if odometry else None
