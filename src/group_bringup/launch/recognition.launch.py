"""Starts the recognition node, which activates itself."""

from launch import LaunchDescription

from group_bringup.launching import describe_node


def generate_launch_description() -> LaunchDescription:
    overrides = {
        "model": "A model's name, or the path of a model file.",
        "source": "The kind of input to subscribe to.",
    }
    return describe_node("recognition_node", "recognition.yaml", overrides)
