"""Starts the recognition node, which activates itself."""

from pathlib import Path

from ament_index_python import get_package_share_path
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

# Arguments that replace the parameter file's value unless they are empty.
OVERRIDES = {
    "model": "A model's name, or the path of a model file.",
    "device": "Where the model runs: auto, cpu or cuda.",
    "source": "The kind of input to subscribe to.",
}


def recognition_node(context: LaunchContext) -> list[Node]:
    params_file = Path(LaunchConfiguration("params_file").perform(context)).expanduser()
    # launch_ros would only warn, and run the node on its defaults.
    if not params_file.is_file():
        raise FileNotFoundError(f"params_file '{params_file}' is not a file.")
    overrides = {
        name: ParameterValue(LaunchConfiguration(name), value_type=str)
        for name in OVERRIDES
        if LaunchConfiguration(name).perform(context)
    }
    overrides["use_sim_time"] = ParameterValue(LaunchConfiguration("use_sim_time"), value_type=bool)
    node = Node(
        package="group_perception",
        executable="recognition_node",
        name="recognition_node",
        namespace=LaunchConfiguration("namespace"),
        parameters=[params_file, overrides],
        ros_arguments=["--log-level", LaunchConfiguration("log_level")],
        output="screen",
    )
    return [node]


def generate_launch_description() -> LaunchDescription:
    default_params = get_package_share_path("group_bringup") / "config" / "recognition.yaml"
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(
                    name, default_value="", description=f"{text} Empty keeps params_file's value."
                )
                for name, text in OVERRIDES.items()
            ),
            DeclareLaunchArgument(
                "params_file",
                default_value=str(default_params),
                description="The node's parameter file.",
            ),
            DeclareLaunchArgument(
                "namespace", default_value="", description="Namespace of the node and its topics."
            ),
            DeclareLaunchArgument(
                "use_sim_time", default_value="false", description="Take the time from /clock."
            ),
            DeclareLaunchArgument(
                "log_level", default_value="info", description="debug, info, warn, error or fatal."
            ),
            OpaqueFunction(function=recognition_node),
        ]
    )
