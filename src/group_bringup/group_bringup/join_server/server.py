"""The action `join_group`: runs a `Joiner` for the newest goal, and has a navigator follow it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.task import Future

from group_bringup.join_server.navigator import Navigator
from group_bringup.planners.floor_map import SAME_FRAME, transformed
from group_bringup.planners.joiner import Joiner
from group_bringup.planners.room import Room
from group_bringup.planners.settings import MAX_TIMEOUT, JoinSettings
from group_bringup.planners.states import Outcome
from group_bringup.room_input import RoomInput
from group_msgs.action import JoinGroup
from group_perception.errors import InputError
from group_perception.results import Pose
from group_perception.settings import setting

PERIOD, FEEDBACK_PERIOD = 0.05, 0.5
MESSAGES = {
    Outcome.UNKNOWN: "The server has stopped.",
    Outcome.JOINED: "The robot has joined the group.",
    Outcome.REFUSED: "The robot was not welcome.",
    Outcome.NO_VERDICT: "No viewpoint gave a lasting verdict; see the node's diagnostics.",
    Outcome.UNREACHABLE: "Nav2 or the map allowed no way to a viewpoint, or into the gap.",
    Outcome.NO_GROUP: "No such group was found.",
    Outcome.STALE_INPUT: "Nothing arrives on group_openings.",
    Outcome.NO_NAVIGATION: "navigate_to_pose takes no goal; is Nav2 active?",
    Outcome.CANCELED: "The goal was canceled.",
    Outcome.PREEMPTED: "A newer goal took over.",
    Outcome.INVALID_GOAL: f"timeout must lie between 0 and {MAX_TIMEOUT:g} s.",
}


@dataclass(frozen=True)
class ServerSettings(JoinSettings):
    robot_frame: str = setting("base_link", "The robot's TF frame.")
    global_frame: str = setting("map", "The frame in which Nav2 takes goals.")


class _Running(NamedTuple):
    handle: ServerGoalHandle
    joiner: Joiner


class JoinServer:
    def __init__(
        self,
        node: Node,
        settings: ServerSettings,
        navigator: Navigator,
        locate: Callable[[str, str], Pose],
    ) -> None:
        """`locate` gives the pose of one frame in another, or raises InputError."""
        self.navigator = navigator
        self._node, self._settings, self._locate = node, settings, locate
        self._room = Room(settings)
        self._input = RoomInput(node, self._room, self._now)
        self._running: _Running | None = None
        self._problem = ""
        self._last_step = self._last_feedback = 0.0
        self._told: tuple[int, str] | None = None
        self._results: dict[bytes, Future] = {}
        self._server = ActionServer(
            node,
            JoinGroup,
            "join_group",
            self._deliver,
            handle_accepted_callback=self._on_goal,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        self._is_closed = False
        node.create_timer(PERIOD, self._step, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def close(self) -> None:
        """Stop the robot, and end this and every later goal. Spin on to let that be sent."""
        self._is_closed = True
        self._end(Outcome.UNKNOWN)

    def _now(self) -> float:
        return float(self._node.get_clock().now().nanoseconds / 1e9)

    def _on_goal(self, handle: ServerGoalHandle) -> None:
        goal = handle.request
        self._results[bytes(handle.goal_id.uuid)] = Future(executor=self._node.executor)
        handle.execute()
        if self._is_closed:
            self._answer(handle, Outcome.UNKNOWN)
        elif not 0 <= goal.timeout <= MAX_TIMEOUT:
            self._answer(handle, Outcome.INVALID_GOAL)
        elif not self._now():
            self._answer(
                handle, Outcome.STALE_INPUT, "use_sim_time is set, and there is no /clock."
            )
        else:
            self._end(Outcome.PREEMPTED)
            joiner = Joiner(self._room, self._now(), goal.group_id, goal.timeout)
            self._running, self._told = _Running(handle, joiner), None

    async def _deliver(self, handle: ServerGoalHandle) -> JoinGroup.Result:
        """rclpy takes a goal's result only from this callback."""
        result = await self._results[bytes(handle.goal_id.uuid)]
        del self._results[bytes(handle.goal_id.uuid)]
        return result

    def _step(self) -> None:
        now, before = self._now(), self._last_step
        self._last_step = now
        if now < before:
            self._room.forget()
            self._end(Outcome.STALE_INPUT, "Time has jumped back.")
        if self._running is None:
            return
        handle, joiner = self._running
        if handle.is_cancel_requested:
            self._end(Outcome.CANCELED)
            return
        robot, frame = self._locate_robot(now)
        goal = joiner.step(now, robot, self.navigator.progress)
        self.navigator.go(now, goal and transformed(goal, frame))
        if joiner.outcome is Outcome.TIMED_OUT:
            refusals = sum(visit.outcome is Outcome.REFUSED for visit in joiner.visits)
            self._end(joiner.outcome, f"The time ran out. Groups that refused: {refusals}.")
        elif joiner.outcome is not None:
            self._end(joiner.outcome, self._problem * (joiner.outcome is Outcome.STALE_INPUT))
        elif self.navigator.is_unavailable(now):
            self._end(Outcome.NO_NAVIGATION)
        else:
            self._report(now, handle, joiner)

    def _locate_robot(self, now: float) -> tuple[Pose | None, Pose]:
        """The robot in the groups' frame, and that frame in Nav2's. Also places the map."""
        own, floor, self._problem = self._input.frame_id, self._input.map, ""
        if not self._room.is_live(now):
            return None, SAME_FRAME
        try:
            if floor:
                self._room.floor = floor._replace(frame=self._locate(own, self._input.map_frame_id))
            robot = self._locate(self._settings.robot_frame, own)
            return robot, self._locate(own, self.navigator.frame_id)
        except InputError as error:
            self._problem = f"{error}; check robot_frame, global_frame and use_sim_time."
            return None, SAME_FRAME

    def _report(self, now: float, handle: ServerGoalHandle, joiner: Joiner) -> None:
        news = int(joiner.state), joiner.group.id if joiner.group else ""
        if news != self._told:
            self._node.get_logger().info(f"{joiner.state.name} {news[1]}".strip())
        elif now - self._last_feedback < FEEDBACK_PERIOD:
            return
        self._told, self._last_feedback = news, now
        feedback = JoinGroup.Feedback(state=news[0], group_id=news[1])
        feedback.groups_tried, feedback.seconds_left = len(joiner.visits), joiner.deadline - now
        handle.publish_feedback(feedback)

    def _end(self, outcome: Outcome, message: str = "") -> None:
        self.navigator.go(self._now(), None)
        if self._running:
            (handle, joiner), self._running = self._running, None
            group_id = joiner.visits[-1].group.id if joiner.visits else ""
            self._answer(handle, outcome, message, group_id)

    def _answer(
        self, handle: ServerGoalHandle, outcome: Outcome, message: str = "", group_id: str = ""
    ) -> None:
        message = message or MESSAGES[outcome]
        self._node.get_logger().info(f"{outcome.name}: {message}")
        endings = {Outcome.JOINED: handle.succeed, Outcome.CANCELED: handle.canceled}
        endings.get(outcome, handle.abort)()
        result = JoinGroup.Result(outcome=int(outcome), message=message, group_id=group_id)
        self._results[bytes(handle.goal_id.uuid)].set_result(result)
