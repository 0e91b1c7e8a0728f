"""Plays an events.csv to a running activity_node, and prints each change of activity."""

import argparse
import math
import sys
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from rclpy.utilities import remove_ros_args

from group_bringup.probe import Probe, run_command
from group_msgs.msg import AgentActivityArray, AgentEvent, AgentEventArray
from group_perception.activity.events import Events
from group_perception.frames import SECOND
from group_perception.intake.fields import stamp_of
from group_perception.outputs.messages import fill_header
from group_perception.recordings.events import read_events

QUEUE_DEPTH = 1000
LAST_ANSWER = 1.0
"""Seconds to wait for it."""


def event_messages(match: str, events: Events) -> Iterator[AgentEventArray]:
    """One for each instant."""
    stamps, firsts = np.unique(events.stamps, return_index=True)
    spans = pairwise([*firsts.tolist(), len(events.stamps)])
    gaps = [*(np.diff(stamps) / SECOND).tolist(), math.inf]
    for stamp, span, gap in zip(stamps.tolist(), spans, gaps, strict=True):
        own = [_event(events, row) for row in range(*span)]
        message = AgentEventArray(match=match, events=own, next_in=gap)
        fill_header(message.header, stamp, "")
        yield message


def _event(events: Events, row: int) -> AgentEvent:
    return AgentEvent(
        agent=events.agents.names[events.agents.codes[row]],
        numeric_names=list(events.numbers),
        numeric_values=[float(values[row]) for values in events.numbers.values()],
        categorical_names=list(events.categories),
        categorical_values=[
            names[codes[row]] if codes[row] >= 0 else ""
            for codes, names in events.categories.values()
        ],
    )


class _Changes:
    def __init__(self) -> None:
        self._doing: dict[str, str] = {}

    def show(self, message: AgentActivityArray) -> None:
        before, self._doing = self._doing, {}
        for each in message.agents:
            labels = filter(None, (each.individual.label, each.group.label))
            doing = self._doing[each.agent] = " / ".join(labels) or f"unknown ({message.reason})"
            if doing != before.get(each.agent):
                seconds = stamp_of(message.header) / SECOND
                print(f"{message.match} {seconds:9.2f} s  {each.agent}: {doing}", flush=True)


def play(probe: Probe, matches: dict[str, Events], rate: float, namespace: str) -> None:
    prefix = "".join(f"/{part}" for part in namespace.split("/") if part)
    publisher = probe.create_publisher(AgentEventArray, f"{prefix}/agent_events", QUEUE_DEPTH)
    show = _Changes().show
    probe.create_subscription(AgentActivityArray, f"{prefix}/activities", show, QUEUE_DEPTH)
    probe.connect(publisher, topics=(f"{prefix}/activities",))
    for match, events in matches.items():
        start = time.monotonic()
        for message in event_messages(match, events):
            due = start + (stamp_of(message.header) - int(events.stamps[0])) / SECOND / rate
            probe.spin_for(due - time.monotonic())
            publisher.publish(message)
    probe.spin_for(LAST_ANSWER)


def main() -> int:
    parser = argparse.ArgumentParser(prog="play_events", description=__doc__)
    parser.add_argument("events", type=Path, help="An events.csv, or a folder that holds one.")
    parser.add_argument("--rate", type=float, default=1.0, help="Times real time. Default: 1.")
    parser.add_argument("--namespace", default="", help="The node's namespace.")
    args = parser.parse_args(remove_ros_args(sys.argv)[1:])
    if not args.rate > 0:
        parser.error("--rate must be above 0")
    path = args.events / "events.csv" if args.events.is_dir() else args.events
    return run_command(
        parser.prog, lambda probe: play(probe, read_events(path), args.rate, args.namespace)
    )


if __name__ == "__main__":
    sys.exit(main())
