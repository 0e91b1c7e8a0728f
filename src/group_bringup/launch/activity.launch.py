"""Starts the activity node, which activates itself."""

from launch import LaunchDescription

from group_bringup.launching import describe_node


def generate_launch_description() -> LaunchDescription:
    overrides = {"model": "An exported activity model's file."}
    return describe_node("activity_node", "activity.yaml", overrides)
