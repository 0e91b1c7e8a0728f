import math
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from action_msgs.msg import GoalStatus
from nav_msgs.msg import OccupancyGrid
from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.task import Future
from std_msgs.msg import Empty

from group_bringup.planners.states import Outcome, State
from group_msgs.action import JoinGroup
from group_msgs.msg import GroupBehavior, GroupOpening, GroupOpeningArray
from group_perception.outputs.messages import fill_behavior, fill_opening
from group_perception.results import Behavior, Decision, Group, Opening, Pose, Reason

GROUP = Group("g1", ("a", "b", "c"), 4 + 0j, 0.8)
PROCESS = Path(__file__).parents[1] / "support/join_process.py"


class Scene:
    """A client, the recognition node's topics, and a navigator that never arrives."""

    def __init__(self, probe, process):
        self.probe, self.process = probe, process
        self.group, self.decision, self.frame_id = GROUP, None, "odom"
        self.drives, self.feedback, self.requests, self.held = [], [], 0, None
        self._ending = []
        self.client = ActionClient(probe, JoinGroup, "join_group")
        self.navigator = ActionServer(
            probe,
            JoinGroup,
            "drive",
            goal_callback=self._on_request,
            handle_accepted_callback=self.drives.append,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
            execute_callback=self._end_drive,
        )
        self._openings = probe.create_publisher(GroupOpeningArray, "group_openings", 1)
        self._decisions = probe.create_publisher(GroupBehavior, "group_behavior", 1)
        self.failure = probe.create_publisher(Empty, "fail", 1)
        self.feed = probe.create_timer(0.1, self._feed)
        probe.create_timer(0.05, self._honour_cancels)
        probe.spin_until(self.client.server_is_ready, "join_group")
        probe.connect(self._openings, self._decisions, self.failure)

    @property
    def driving(self):
        return [handle.request.group_id for handle in self.drives if handle.is_active]

    def send(self, **fields):
        reply = self.client.send_goal_async(
            JoinGroup.Goal(**fields), lambda message: self.feedback.append(message.feedback)
        )
        self.probe.spin_until(reply.done, "the goal to be accepted")
        self.handle = reply.result()
        return self.handle.get_result_async()

    def set_out(self, **fields):
        result = self.send(**fields)
        self.probe.spin_until(lambda: self.driving, "a navigation goal")
        return result

    def outcome(self, result):
        """Also waits for the robot to stand."""
        self.probe.spin_until(lambda: result.done() and not self.driving, "the end")
        return Outcome(result.result().result.outcome)

    async def _on_request(self, _):
        self.requests += 1
        if self.held is not None:
            await self.held
        return GoalResponse.ACCEPT

    def _end_drive(self, handle):
        (handle.canceled if handle.is_cancel_requested else handle.succeed)()
        return JoinGroup.Result()

    def _honour_cancels(self):
        for handle in self.drives:
            if handle.is_cancel_requested and handle not in self._ending:
                self._ending.append(handle)
                handle.execute()

    def _feed(self):
        openings = GroupOpeningArray(openings=[GroupOpening()])
        openings.header.frame_id = self.frame_id
        fill_opening(openings.openings[0], Opening(self.group, 0.5, None))
        self._openings.publish(openings)
        if self.decision:
            message = GroupBehavior()
            fill_behavior(message, self.decision, self.frame_id, "test")
            self._decisions.publish(message)


@pytest.fixture
def scene(probe):
    with subprocess.Popen([sys.executable, PROCESS], stdin=subprocess.DEVNULL) as process:
        try:
            yield Scene(probe, process)
        finally:
            process.kill()


def test_the_action_numbers_its_outcomes_and_states_as_the_logic_does():
    assert all(getattr(JoinGroup.Result, each.name) == each for each in Outcome)
    assert all(getattr(JoinGroup.Feedback, each.name) == each for each in State)


def test_it_drives_only_for_a_goal_and_in_the_navigators_frame(probe, scene):
    probe.spin_for(0.5)
    assert not scene.drives
    result = scene.set_out(group_id="g1")
    assert scene.driving == ["map 10.0 2.0"]
    probe.spin_until(lambda: scene.feedback, "feedback")
    assert (scene.feedback[-1].state, scene.feedback[-1].group_id) == (State.APPROACHING, "g1")
    scene.handle.cancel_goal_async()
    assert scene.outcome(result) is Outcome.CANCELED
    assert result.result().status == GoalStatus.STATUS_CANCELED

    assert scene.outcome(scene.set_out(timeout=2.0)) is Outcome.TIMED_OUT
    assert scene.outcome(scene.send(group_id="g2")) is Outcome.NO_GROUP
    assert scene.outcome(scene.send(timeout=math.nan)) is Outcome.INVALID_GOAL

    first, second = scene.set_out(), scene.send(group_id="g2")
    assert (scene.outcome(first), scene.outcome(second)) == (Outcome.PREEMPTED, Outcome.NO_GROUP)


def test_welcomed_it_goes_in_and_succeeds(probe, scene):
    scene.group, gap = GROUP._replace(center=2 + 0j), Pose(1.2 + 0j, 0.0)
    scene.decision = Decision(
        0, scene.group, "robot", Behavior.ACCOMMODATE, 1.0, Reason.NONE, approach=gap
    )
    result = scene.send(group_id="g1")
    probe.spin_until(lambda: "map 10.0 1.3" in scene.driving, "the way in")
    joined = {"behavior": Behavior.UNKNOWN, "reason": Reason.NEWCOMER_JOINED, "ended": True}
    scene.decision = scene.decision._replace(**joined)
    scene.drives[-1].execute()
    assert scene.outcome(result) is Outcome.JOINED
    assert result.result().status == GoalStatus.STATUS_SUCCEEDED
    assert result.result().result.group_id == "g1"


def test_a_map_in_another_frame_rules_out_viewpoints_in_its_walls(probe, scene):
    wall = OccupancyGrid(data=[100] * 400)
    wall.header.frame_id, wall.info.resolution, wall.info.width, wall.info.height = (
        "map",
        1.0,
        20,
        20,
    )
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    maps = probe.create_publisher(OccupancyGrid, "map", latched)
    maps.publish(wall)
    probe.connect(maps)
    assert scene.outcome(scene.send(group_id="g1")) is Outcome.UNREACHABLE
    assert not scene.drives


def test_without_its_pose_it_stops_at_once_and_then_says_why(probe, scene):
    result = scene.set_out()
    scene.frame_id = "camera"
    probe.spin_until(lambda: not scene.driving, "the robot to stop")
    assert not result.done()
    assert scene.outcome(result) is Outcome.STALE_INPUT
    assert "'base_link' to 'camera'" in result.result().result.message


def test_without_groups_it_stops_and_goes_on_once_they_are_back(probe, scene):
    scene.set_out()
    scene.feed.cancel()
    probe.spin_until(lambda: not scene.driving, "the robot to stop")
    scene.feed.reset()
    probe.spin_until(lambda: scene.driving, "the robot to go on")
    assert State.STOPPED in [each.state for each in scene.feedback]


def test_a_goal_that_the_navigator_accepts_too_late_is_canceled(probe, scene):
    scene.held = Future(executor=probe.spinner)
    assert scene.outcome(scene.send()) is Outcome.NO_NAVIGATION
    scene.held.set_result(None)
    probe.spin_until(lambda: scene.drives and not scene.driving, "the late goal to be canceled")
    assert [handle.status for handle in scene.drives] == [GoalStatus.STATUS_CANCELED]


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP", "exception"])
def test_however_the_process_ends_the_robot_stops(probe, scene, ending):
    result = scene.set_out()
    if ending == "exception":
        scene.failure.publish(Empty())
    else:
        scene.process.send_signal(getattr(signal, ending))
    assert scene.outcome(result) is Outcome.UNKNOWN
    probe.spin_until(lambda: scene.process.poll() is not None, "the process to end")
    assert scene.process.returncode == (ending == "exception")


def test_on_ctrl_c_it_waits_for_a_goal_that_is_not_yet_accepted(probe, scene):
    scene.held = Future(executor=probe.spinner)
    result = scene.send()
    probe.spin_until(lambda: scene.requests, "a request")
    scene.process.send_signal(signal.SIGINT)
    assert scene.outcome(result) is Outcome.UNKNOWN
    probe.spin_for(0.6)
    scene.held.set_result(None)
    probe.spin_until(lambda: scene.drives and not scene.driving, "the late goal to be canceled")


@pytest.mark.skipif(bool(find_spec("nav2_msgs")), reason="nav2_msgs is installed")
def test_without_nav2_it_names_the_missing_package(start_node):
    server = start_node(package="group_bringup", executable="join_server")
    assert server.process.wait(30) == 1
    assert "is missing; install ros-$ROS_DISTRO-" in server.output


def test_it_sends_nav2_a_pose_in_the_map_frame(probe, start_node):
    why = "it comes with an official ROS 2 and Nav2"
    nav2 = pytest.importorskip("nav2_msgs.action", reason=f"nav2_msgs is missing; {why}")
    tf2_ros = pytest.importorskip("tf2_ros", reason=f"tf2_ros is missing; {why}")
    links = [tf2_ros.TransformStamped(child_frame_id=child) for child in ("odom", "base_link")]
    links[0].header.frame_id, links[1].header.frame_id = "map", "odom"
    links[0].transform.translation.y = 5.0
    tf2_ros.StaticTransformBroadcaster(probe).sendTransform(links)
    goals = []
    ActionServer(
        probe, nav2.NavigateToPose, "navigate_to_pose", print, handle_accepted_callback=goals.append
    )
    server = start_node(package="group_bringup", executable="join_server")
    probe.create_subscription(Empty, "fail", print, 1)
    Scene(probe, server.process).send()
    probe.spin_until(lambda: goals, "a goal for Nav2")
    pose = goals[0].request.pose
    assert pose.header.frame_id == "map"
    assert (pose.pose.position.x, pose.pose.position.y) == pytest.approx((2.0, 5.0))
