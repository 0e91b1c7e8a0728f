"""The baseline for delay: an rclpy node that sends each message straight back."""

import contextlib

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.qos import qos_profile_sensor_data

from group_msgs.msg import SkeletonArray

if __name__ == "__main__":
    rclpy.init()
    node = rclpy.create_node("echo")
    publisher = node.create_publisher(SkeletonArray, "echo_out", 10)
    node.create_subscription(SkeletonArray, "echo_in", publisher.publish, qos_profile_sensor_data)
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)
