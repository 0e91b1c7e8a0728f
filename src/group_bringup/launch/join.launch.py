"""Starts the recognition node, with the robot as newcomer and a keepout mask, and the join server.

Nav2 is started on its own.
"""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

ARGUMENTS = {
    "robot_frame": ("base_link", "The robot's TF frame."),
    "global_frame": ("map", "The frame in which Nav2 takes goals."),
    "keepout": ("true", "Whether to publish a mask for Nav2's keepout filter: true or false."),
}


def start_server(context: LaunchContext) -> list[Node]:
    kinds = {"robot_frame": str, "global_frame": str, "use_sim_time": bool}
    values = {
        name: ParameterValue(LaunchConfiguration(name), value_type=kind)
        for name, kind in kinds.items()
    }
    params_file = Path(LaunchConfiguration("params_file").perform(context)).expanduser()
    server = Node(
        package="group_bringup",
        executable="join_server",
        namespace=LaunchConfiguration("namespace"),
        parameters=[params_file, values],
        ros_arguments=["--log-level", LaunchConfiguration("log_level")],
        output="screen",
    )
    return [server]


def generate_launch_description() -> LaunchDescription:
    declared = (
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in ARGUMENTS.items()
    )
    recognition = IncludeLaunchDescription(str(Path(__file__).with_name("recognition.launch.py")))
    return LaunchDescription([*declared, recognition, OpaqueFunction(function=start_server)])
