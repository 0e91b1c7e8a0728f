"""Starts the activity node, which activates itself."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

# Each parameter's type, default (None if it must be given) and description.
PARAMETERS = {
    "model": (str, None, "An exported activity model's file."),
    "device": (str, "auto", "Where the model runs: auto, cpu or cuda."),
    "use_sim_time": (bool, "false", "Take the time from /clock."),
}
OTHERS = {
    "namespace": ("", "Namespace of the node and its topics."),
    "log_level": ("info", "debug, info, warn, error or fatal."),
}


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (*_, default, text) in {**PARAMETERS, **OTHERS}.items()
    ]
    values = {
        name: ParameterValue(LaunchConfiguration(name), value_type=kind)
        for name, (kind, *_) in PARAMETERS.items()
    }
    node = Node(
        package="group_perception",
        executable="activity_node",
        namespace=LaunchConfiguration("namespace"),
        parameters=[values],
        ros_arguments=["--log-level", LaunchConfiguration("log_level")],
        output="screen",
    )
    return LaunchDescription([*arguments, node])
