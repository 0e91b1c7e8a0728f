"""Starts the recognition node, which activates itself."""

from launch import LaunchDescription

from group_bringup.launching import describe_node


def generate_launch_description() -> LaunchDescription:
    overrides = {
        "model": "A model's name, or the path of a model file.",
        "source": "The kind of input to subscribe to.",
        "robot_frame": "The robot's TF frame, to make it a newcomer.",
        "robot_odometry": "The robot's Odometry topic, in place of robot_frame.",
        "camera_info": "The CameraInfo topic of the camera that sees the people.",
        "keepout": "Whether to publish a mask for Nav2's keepout filter: true or false.",
    }
    return describe_node("recognition_node", "recognition.yaml", overrides, switches=["keepout"])
