"""Plays a bag into the recognition node on simulated time, and shuts down when it ends."""

from pathlib import Path

from ament_index_python import get_package_share_path
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
)
from launch.conditions import IfCondition
from launch.event_handlers import OnProcessExit
from launch.events.process import ProcessExited
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node


def bag_path(context: LaunchContext) -> Path:
    return Path(LaunchConfiguration("bag").perform(context)).expanduser()


def require_bag(context: LaunchContext) -> None:
    if not (bag := bag_path(context)).exists():
        raise FileNotFoundError(f"bag '{bag}' does not exist.")


def play(context: LaunchContext) -> list[Action]:
    arguments = [str(bag_path(context).absolute())]
    for name in ("rate", "namespace"):
        arguments.append(f"--{name}={LaunchConfiguration(name).perform(context)}")
    if IfCondition(LaunchConfiguration("loop")).evaluate(context):
        arguments.append("--loop")
    return [
        Node(package="group_bringup", executable="replay", arguments=arguments, output="screen")
    ]


def end(event: ProcessExited, context: LaunchContext) -> list[Action]:
    if context.is_shutdown:
        return []
    if event.returncode:  # Only an exception makes launch exit with a status other than 0.
        raise RuntimeError(f"The replay failed, as {event.process_name} did.")
    return [Shutdown(reason="the replay ended")]


def generate_launch_description() -> LaunchDescription:
    share = get_package_share_path("group_bringup")
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "bag",
                default_value=str(share / "bags" / "demo"),
                description="The bag to play. The default is a simulated scene.",
            ),
            DeclareLaunchArgument(
                "rate", default_value="1.0", description="Playback speed; 1.0 is real time."
            ),
            DeclareLaunchArgument(
                "loop", default_value="false", description="Repeat the bag until Ctrl-C."
            ),
            OpaqueFunction(function=require_bag),
            # Either process: the player at the end of the bag, or the node on a fault.
            RegisterEventHandler(OnProcessExit(on_exit=end)),
            IncludeLaunchDescription(
                str(share / "launch" / "recognition.launch.py"),
                launch_arguments=[("use_sim_time", "true")],
            ),
            OpaqueFunction(function=play),
        ]
    )
