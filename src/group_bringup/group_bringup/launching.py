"""The launch arguments that every node takes."""

import signal
from collections.abc import Collection, Mapping
from pathlib import Path

from ament_index_python import get_package_share_path
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.events import Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from group_perception.nodes.base.process import stop_signals


def shut_down_on_hang_up(context: LaunchContext) -> None:
    """launch would die of it, and leave its nodes running unless they get the signal too."""
    if signal.SIGHUP in stop_signals():
        loop, event = context.asyncio_loop, Shutdown(reason="hang-up")
        signal.signal(
            signal.SIGHUP, lambda *_: loop.call_soon_threadsafe(context.emit_event_sync, event)
        )


def describe_node(
    executable: str, config: str, overrides: Mapping[str, str], switches: Collection[str] = ()
) -> LaunchDescription:
    """`overrides` describes the arguments that, unless empty, replace the file's parameters.

    They are text, but for `switches`, which are true or false.
    """
    overrides = {**overrides, "device": "Where the model runs: auto, cpu or cuda."}
    default_params = get_package_share_path("group_bringup") / "config" / config
    arguments = {
        name: ("", f"{text} Empty keeps params_file's value.") for name, text in overrides.items()
    } | {
        "params_file": (str(default_params), "The node's parameter file."),
        "namespace": ("", "Namespace of the node and its topics."),
        "use_sim_time": ("false", "Take the time from /clock."),
        "log_level": ("info", "debug, info, warn, error or fatal."),
    }

    def start(context: LaunchContext) -> list[Node]:
        params_file = Path(LaunchConfiguration("params_file").perform(context)).expanduser()
        # launch_ros would only warn, and run the node on its defaults.
        if not params_file.is_file():
            raise FileNotFoundError(f"params_file '{params_file}' is not a file.")
        given = [name for name in overrides if LaunchConfiguration(name).perform(context)]
        kinds = {name: bool if name in switches else str for name in given}
        values = {
            name: ParameterValue(LaunchConfiguration(name), value_type=kind)
            for name, kind in {**kinds, "use_sim_time": bool}.items()
        }
        node = Node(
            package="group_perception",
            executable=executable,
            name=executable,
            namespace=LaunchConfiguration("namespace"),
            parameters=[params_file, values],
            ros_arguments=["--log-level", LaunchConfiguration("log_level")],
            output="screen",
        )
        shut_down_on_hang_up(context)
        return [node]

    declared = (
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in arguments.items()
    )
    return LaunchDescription([*declared, OpaqueFunction(function=start)])
