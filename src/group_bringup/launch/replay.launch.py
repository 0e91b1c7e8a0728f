"""Plays a bag into the recognition node on simulated time, and shuts down when it ends."""

import threading
from pathlib import Path, PurePosixPath

from ament_index_python import get_package_share_path
from launch import Action, Event, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    IncludeLaunchDescription,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
    TimerAction,
)
from launch.conditions import IfCondition
from launch.event_handlers import OnProcessExit
from launch.substitutions import LaunchConfiguration
from launch_ros.ros_adapters import get_ros_node
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from rclpy.task import Future

POLL_PERIOD = 0.2
# Seconds between the player's start and its first message, for DDS discovery.
DISCOVERY_TIME = 1.0
# Seconds for the node's last messages: more than the largest `stale_after`.
DRAIN_TIME = 2.5


def bag_path(context: LaunchContext) -> Path:
    return Path(LaunchConfiguration("bag").perform(context)).expanduser()


def require_bag(context: LaunchContext) -> None:
    if not (bag := bag_path(context)).exists():
        raise FileNotFoundError(f"bag '{bag}' does not exist.")


def in_namespace(context: LaunchContext, name: str) -> str:
    return str(PurePosixPath("/", LaunchConfiguration("namespace").perform(context), name))


def play_once_node_is_active(context: LaunchContext) -> list[Action]:
    service = in_namespace(context, "recognition_node/get_state")
    client = get_ros_node(context).create_client(GetState, service)
    active = threading.Event()

    def on_reply(reply: Future) -> None:
        if reply.result().current_state.id == State.PRIMARY_STATE_ACTIVE:
            active.set()

    def poll(context: LaunchContext) -> list[Action]:
        if context.is_shutdown:
            return []
        if active.is_set():
            return [player(context)]
        if client.service_is_ready():
            client.call_async(GetState.Request()).add_done_callback(on_reply)
        return [TimerAction(period=POLL_PERIOD, actions=[OpaqueFunction(function=poll)])]

    return poll(context)


def player(context: LaunchContext) -> ExecuteProcess:
    command = ["ros2", "bag", "play", str(bag_path(context)), "--clock"]
    command += ["--rate", LaunchConfiguration("rate").perform(context)]
    command += ["--delay", str(DISCOVERY_TIME), "--disable-keyboard-controls"]
    command += ["--remap", f"/skeletons:={in_namespace(context, 'skeletons')}"]
    # Decisions recorded in the bag must not mix with the new ones.
    command += ["--exclude-topics", in_namespace(context, "group_behavior")]
    if IfCondition(LaunchConfiguration("loop")).evaluate(context):
        command.append("--loop")
    return ExecuteProcess(cmd=command, name="bag_player", output="screen")


def shut_down_after_drain(_: Event, context: LaunchContext) -> list[Action]:
    if context.is_shutdown:
        return []
    return [TimerAction(period=DRAIN_TIME, actions=[Shutdown(reason="the replay ended")])]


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
            RegisterEventHandler(OnProcessExit(on_exit=shut_down_after_drain)),
            IncludeLaunchDescription(
                str(share / "launch" / "recognition.launch.py"),
                launch_arguments=[("use_sim_time", "true")],
            ),
            OpaqueFunction(function=play_once_node_is_active),
        ]
    )
