"""Drives the robot into a group that welcomes it, or waits and gives up. Then it exits.

An example, with no obstacle avoidance. Its logic is `group_bringup.planners.velocity_controller`.
"""

import sys
import time

import rclpy
from geometry_msgs.msg import Twist, Vector3
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

from group_bringup.planners.velocity_controller import (
    CONTROL_PERIOD,
    SILENCE,
    JoinPlanner,
    Velocity,
)
from group_msgs.msg import GroupBehavior
from group_perception.nodes.base.process import start_ros
from group_perception.outputs.messages import read_behavior, read_pose


class ExamplePlanner(Node):
    def __init__(self) -> None:
        super().__init__("example_planner")
        self.planner = JoinPlanner(self.declare_parameter("robot_id", "robot").value)
        self._odometry, self._odometry_arrival = Odometry(), -SILENCE
        self._logged = self.planner.state
        self._velocity = self.create_publisher(Twist, "cmd_vel", 10)
        self.create_subscription(GroupBehavior, "group_behavior", self._on_decision, 50)
        self.create_subscription(Odometry, "odom", self._on_odometry, qos_profile_sensor_data)
        self.create_timer(
            CONTROL_PERIOD, self._steer, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def halt(self) -> None:
        self._velocity.publish(Twist())
        self._velocity.wait_for_all_acked(Duration(seconds=0.5))

    @property
    def _has_odometry(self) -> bool:
        return time.monotonic() - self._odometry_arrival < SILENCE

    def _on_odometry(self, message: Odometry) -> None:
        self._odometry, self._odometry_arrival = message, time.monotonic()

    def _on_decision(self, message: GroupBehavior) -> None:
        frame, own = message.header.frame_id, self._odometry.header.frame_id.lstrip("/")
        if not self._has_odometry:
            self.get_logger().warning("Not moving: no odometry on odom.", throttle_duration_sec=5.0)
        elif frame != own:
            self.get_logger().warning(
                f"Not moving: decisions are in {frame!r}; set the node's fixed_frame to {own!r}.",
                throttle_duration_sec=5.0,
            )
        else:
            self.planner.hear(time.monotonic(), read_behavior(message))

    def _steer(self) -> None:
        velocity = Velocity()
        if self._has_odometry:
            velocity = self.planner.steer(time.monotonic(), read_pose(self._odometry.pose.pose))
        if self.planner.state is not self._logged:
            self._logged = self.planner.state
            self.get_logger().info(self._logged.value)
        self._velocity.publish(
            Twist(linear=Vector3(x=velocity.forward), angular=Vector3(z=velocity.turn))
        )


def main() -> int:
    interrupted = start_ros()
    node = ExamplePlanner()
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
