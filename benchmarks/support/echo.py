"""The baseline for delay: an rclpy node that sends each message straight back."""

import contextlib
import sys

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.qos import qos_profile_sensor_data

from group_msgs import msg

if __name__ == "__main__":
    kind = getattr(msg, sys.argv[1] if sys.argv[1:] else "SkeletonArray")
    rclpy.init()
    node = rclpy.create_node("echo")
    publisher = node.create_publisher(kind, "echo_out", 10)
    node.create_subscription(kind, "echo_in", publisher.publish, qos_profile_sensor_data)
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)
