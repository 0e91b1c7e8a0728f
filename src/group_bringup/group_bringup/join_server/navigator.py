"""Keeps an action server driving to the newest pose, and leaves no goal of ours running on it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionClient
from rclpy.task import Future

from group_bringup.planners.states import Navigation
from group_bringup.planners.viewpoints import angle_between
from group_perception.outputs.messages import fill_pose
from group_perception.results import Pose

MOVED, TURNED = 0.1, 0.2
"""Metres and radians by which a goal must change to be sent again."""
RETRY, DEADLINE = 0.5, 5.0
"""Seconds between goals, and for which the server may fail to take one."""


@dataclass(eq=False)
class _Request:
    goal: Pose
    handle: Any = None
    """Once it is accepted."""
    canceled: float | None = None
    progress: Navigation = Navigation.UNDER_WAY


class Navigator:
    def __init__(
        self, client: ActionClient, new_goal: Callable[[PoseStamped], Any], frame_id: str
    ) -> None:
        self.frame_id = frame_id
        self._client, self._new_goal = client, new_goal
        self._open: list[_Request] = []
        """Those that the server has neither rejected nor ended."""
        self._newest: _Request | None = None
        self._wanted: Pose | None = None
        self._last_sent = -math.inf
        self._waiting_since: float | None = None

    @property
    def progress(self) -> Navigation:
        return self._newest.progress if self._newest and self._is_sent() else Navigation.UNDER_WAY

    @property
    def is_idle(self) -> bool:
        return not self._open

    def is_unavailable(self, now: float) -> bool:
        return self._waiting_since is not None and now - self._waiting_since >= DEADLINE

    def go(self, now: float, goal: Pose | None) -> None:
        """Call at every step. None stops the robot."""
        self._wanted = goal
        if goal is None:
            self._cancel(now)
            return
        is_ready = self._client.server_is_ready()
        if is_ready and not self._is_sent() and self._may_send(now):
            self._send(now, goal)
        if is_ready and self._is_sent() and self._newest and self._newest.handle:
            self._waiting_since = None
        elif self._waiting_since is None:
            self._waiting_since = now

    def _is_sent(self) -> bool:
        if self._newest is None or self._wanted is None:
            return False
        sent, wanted = self._newest.goal, self._wanted
        is_there = abs(sent.position - wanted.position) < MOVED
        return is_there and angle_between(sent.yaw, wanted.yaw) < TURNED

    def _may_send(self, now: float) -> bool:
        """Nav2 drops a goal that arrives while it is cancelling another."""
        self._open = [  # A server that has died ends nothing.
            r for r in self._open if r.canceled is None or abs(now - r.canceled) < DEADLINE / 2
        ]
        is_settled = all(r.handle and r.canceled is None for r in self._open)
        return is_settled and abs(now - self._last_sent) >= RETRY

    def _send(self, now: float, goal: Pose) -> None:
        message = PoseStamped()  # To TF, a stamp of zero means the newest.
        message.header.frame_id = self.frame_id
        fill_pose(message.pose, goal)
        self._newest, self._last_sent = _Request(goal), now
        self._open.append(self._newest)
        reply = self._client.send_goal_async(self._new_goal(message))
        reply.add_done_callback(partial(self._on_reply, self._newest))

    def _cancel(self, now: float) -> None:
        self._newest = self._waiting_since = None
        for request in self._open:
            if request.canceled is None:
                request.canceled = now
                if request.handle:
                    request.handle.cancel_goal_async()

    def _on_reply(self, request: _Request, reply: Future) -> None:
        handle = reply.result()
        if not handle.accepted:
            self._close(request)
            self._newest = None if request is self._newest else self._newest
            return
        request.handle = handle
        handle.get_result_async().add_done_callback(partial(self._on_result, request))
        if request.canceled is not None:
            handle.cancel_goal_async()

    def _on_result(self, request: _Request, result: Future) -> None:
        has_arrived = result.result().status == GoalStatus.STATUS_SUCCEEDED
        request.progress = Navigation.ARRIVED if has_arrived else Navigation.FAILED
        self._close(request)

    def _close(self, request: _Request) -> None:
        self._open = [other for other in self._open if other is not request]
