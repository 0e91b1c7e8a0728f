"""Publishes activities, one message for each step."""

from itertools import groupby

from rclpy.duration import Duration
from rclpy.node import Node

from group_models.model_file import ActivityInfo
from group_msgs.msg import AgentActivity, AgentActivityArray
from group_perception.activity.answers import LEVELS, reported_rows
from group_perception.activity.live_match import StepResult
from group_perception.outputs.messages import fill_header

QUEUE_DEPTH = 1000
"""A burst of input can complete many steps."""


class ActivityOutput:
    def __init__(self, node: Node) -> None:
        self._publisher = node.create_publisher(AgentActivityArray, "activities", QUEUE_DEPTH)
        # Building these costs more than filling them.
        self._message = AgentActivityArray()
        self._entries: list[AgentActivity] = []

    def publish(self, answer: StepResult, info: ActivityInfo) -> None:
        message, activities = self._message, answer.activities
        message.match, message.reason, message.model = answer.match, answer.reason, info.name
        message.individual_classes, message.group_classes = (
            list(info.classes.get(level, ())) for level in LEVELS
        )
        if activities is None:
            self._send([], answer.stamp, answer.frame_id)
            return
        rows = reported_rows(info.schema, activities).tolist()
        known = {} if answer.reason else activities.probabilities
        for _, group in groupby(rows, activities.steps.__getitem__):
            step = list(group)
            self._entries += (AgentActivity() for _ in range(len(step) - len(self._entries)))
            entries = self._entries[: len(step)]
            for entry, code in zip(entries, activities.agents.codes[step].tolist(), strict=True):
                entry.agent = activities.agents.names[code]
            for level in LEVELS:
                chances = known[level][step].tolist() if level in known else [[]] * len(step)
                for entry, own in zip(entries, chances, strict=True):
                    activity, best = getattr(entry, level), max(own, default=0.0)
                    activity.label = info.classes[level][own.index(best)] if own else ""
                    activity.probability, activity.probabilities = best, own
            self._send(entries, int(activities.stamps[step[0]]), answer.frame_id)

    def wait_for_delivery(self) -> None:
        self._publisher.wait_for_all_acked(Duration(seconds=0.5))

    def _send(self, entries: list[AgentActivity], stamp: int, frame_id: str) -> None:
        fill_header(self._message.header, stamp, frame_id)
        self._message.agents = entries
        self._publisher.publish(self._message)
