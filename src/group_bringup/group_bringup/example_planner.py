"""Drives the robot into a group that welcomes it, or gives up on them all. Then it exits.

An example, with no obstacle avoidance. Its logic is `group_bringup.planners.velocity_controller`.
"""

import sys
import time

import rclpy
from geometry_msgs.msg import Twist, TwistStamped, Vector3
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.qos import qos_profile_sensor_data

from group_bringup.planners.room import SILENCE
from group_bringup.planners.states import Outcome
from group_bringup.planners.velocity_controller import (
    CONTROL_PERIOD,
    ExampleSettings,
    JoinPlanner,
    Velocity,
)
from group_bringup.room_input import RoomInput
from group_perception.errors import SettingsError
from group_perception.nodes.base import parameters
from group_perception.nodes.base.process import start_ros
from group_perception.outputs.messages import read_pose


class ExamplePlanner(parameters.SettingsNode):
    def __init__(self) -> None:
        super().__init__("example_planner")
        settings = parameters.read(ExampleSettings, parameters.declare(self, [ExampleSettings]))
        self.planner, self._is_stamped = JoinPlanner(settings), settings.enable_stamped_cmd_vel
        self._odometry, self._odometry_arrival = Odometry(), -SILENCE
        self._logged = self._news
        kind = TwistStamped if self._is_stamped else Twist
        self._velocity = self.create_publisher(kind, "cmd_vel", 10)
        self._input = RoomInput(self, self.planner.room, time.monotonic)
        self.create_subscription(Odometry, "odom", self._on_odometry, qos_profile_sensor_data)
        self.create_timer(
            CONTROL_PERIOD, self._steer, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def halt(self) -> None:
        self._publish(Velocity())
        self._velocity.wait_for_all_acked(Duration(seconds=0.5))

    @property
    def _news(self) -> str:
        outcome = self.planner.outcome
        name = (self.planner.state if outcome is None else outcome).name.lower().replace("_", " ")
        return name if outcome in (None, Outcome.JOINED) else f"gave up: {name}"

    def _on_odometry(self, message: Odometry) -> None:
        self._odometry, self._odometry_arrival = message, time.monotonic()

    def _obstacle(self) -> str:
        """What keeps the robot from moving, if anything does."""
        frame, own = self._input.frame_id, self._odometry.header.frame_id.lstrip("/")
        if time.monotonic() - self._odometry_arrival >= SILENCE:
            return "no odometry on odom"
        if frame != own:
            return f"decisions are in {frame!r}; set the node's fixed_frame to {own!r}"
        return ""

    def _steer(self) -> None:
        room, obstacle = self.planner.room, self._obstacle()
        room.floor = self._input.map if self._input.map_frame_id == self._input.frame_id else None
        robot = None if obstacle else read_pose(self._odometry.pose.pose)
        velocity = self.planner.steer(time.monotonic(), robot)
        if obstacle and self._input.frame_id:
            if obstacle != self._logged:
                self._logged = obstacle
                self.get_logger().warning(f"Not moving: {obstacle}.")
        elif self._news != self._logged:
            self._logged = self._news
            self.get_logger().info(self._logged)
        self._publish(velocity)

    def _publish(self, velocity: Velocity) -> None:
        message = Twist(linear=Vector3(x=velocity.forward), angular=Vector3(z=velocity.turn))
        if self._is_stamped:
            message = TwistStamped(twist=message)
            message.header.stamp = self.get_clock().now().to_msg()
            message.header.frame_id = self._odometry.child_frame_id
        self._velocity.publish(message)


def main() -> int:
    interrupted = start_ros()
    try:
        node = ExamplePlanner()
    except SettingsError as error:
        print(f"example_planner: {error}", file=sys.stderr)
        rclpy.shutdown()
        return 1
    try:
        while not (interrupted.is_set() or node.planner.is_done):
            rclpy.spin_once(node)
    finally:
        node.halt()
        node.destroy_node()
        rclpy.shutdown()
    return 0


if __name__ == "__main__":
    sys.exit(main())
