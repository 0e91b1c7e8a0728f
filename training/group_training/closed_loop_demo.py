"""A simulated robot, driven over DDS by the installed node and the example planner. Needs ROS."""

import signal
import sys
import time
from contextlib import ExitStack

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry

from group_bringup.isolation import private_domain
from group_bringup.node_process import NodeError, NodeProcess, interrupt_on_signals
from group_bringup.planners.velocity_controller import Velocity
from group_bringup.probe import Probe, open_probe
from group_models.errors import GroupBehaviorError
from group_msgs.msg import GroupBehavior, Skeleton, SkeletonArray
from group_perception.frames import Frame
from group_perception.outputs.messages import fill_header, fill_pose
from group_perception.results import Behavior
from group_training.simulation import HeadCamera
from group_training.simulation.closed_loop.base import BRAKING_TIME
from group_training.simulation.closed_loop.referee import Referee
from group_training.simulation.closed_loop.world import DURATION, World

SEED, SIZE = 4_000_000, 3
STYLES = {"accommodate": "door", "ignore": "glance"}
CAMERA = HeadCamera(rate=30.0)


class Simulation:
    """Stands in for a robot's head camera and base: skeletons and odom out, cmd_vel in."""

    def __init__(self, probe: Probe, world: World) -> None:
        self.referee = Referee(world, world)
        self._probe, self._world = probe, world
        self._command = Velocity()
        self._told: dict[str, str] = {}
        self._skeletons = probe.create_publisher(SkeletonArray, "skeletons", 10)
        self._odometry = probe.create_publisher(Odometry, "odom", 10)
        probe.create_subscription(Twist, "cmd_vel", self._on_command, 10)
        probe.create_subscription(GroupBehavior, "group_behavior", self._on_decision, 50)

    def run(self, planner: NodeProcess) -> None:
        """In real time, until the planner has exited and the robot stands."""
        world, probe = self._world, self._probe
        probe.spin_until(lambda: self._odometry.get_subscription_count() > 1, "both nodes")
        probe.connect(self._skeletons, topics=("/cmd_vel", "/group_behavior"))
        origin, start, end = time.time_ns(), time.monotonic(), DURATION
        while world.time < end:
            probe.spin_for(start + world.time + 1 / CAMERA.rate - time.monotonic())
            for frame in world.advance(world.time + 1 / CAMERA.rate, self._command):
                self._publish(frame._replace(stamp=origin + frame.stamp))
            self.referee.watch()
            self._narrate(planner)
            if planner.process.poll() is not None:
                end = min(end, world.time + BRAKING_TIME)

    def _publish(self, frame: Frame) -> None:
        odometry, people = Odometry(child_frame_id="base_link"), SkeletonArray()
        for message in (odometry, people):
            fill_header(message.header, frame.stamp, frame.frame_id)
        fill_pose(odometry.pose.pose, self._world.robot)
        people.skeletons = [
            Skeleton(id=each.id, layout=each.layout.name, positions=each.points.ravel().tolist())
            for each in frame.people
        ]
        self._odometry.publish(odometry)
        self._skeletons.publish(people)

    def _on_command(self, message: Twist) -> None:
        self._command = Velocity(message.linear.x, message.angular.z)

    def _on_decision(self, message: GroupBehavior) -> None:
        self._tell("node", f"{Behavior(message.behavior).name} {message.reason}")

    def _narrate(self, planner: NodeProcess) -> None:
        if self._world.reaction:
            self._tell("group", f"notices the robot: {self._world.style}")
        if lines := planner.output.splitlines():
            self._tell("planner", lines[-1].partition("]: ")[2])

    def _tell(self, speaker: str, news: str) -> None:
        if self._told.get(speaker) != news:
            self._told[speaker] = news
            when, where = self._world.time, self.referee.distance
            print(f"{when:5.1f} s  {where:5.2f} m  {speaker:<8} {news}".rstrip(), flush=True)


def run_scene(label: str) -> bool:
    """Whether the robot did as it should."""
    world = World(SEED, label, camera=CAMERA, size=SIZE, style=STYLES[label])
    print(f"\nA simulated group of {len(world.people)} that will {label} the robot:", flush=True)
    with ExitStack() as running:
        running.enter_context(private_domain())
        node = running.enter_context(NodeProcess({"robot_odometry": "odom"}))
        planner = NodeProcess(package="group_bringup", executable="example_planner")
        running.enter_context(planner)
        probe = running.enter_context(open_probe())
        probe.watched.append(node)
        simulation = Simulation(probe, world)
        simulation.run(planner)
        if planner.process.poll():
            raise NodeError(f"example_planner failed:\n{planner.output}")
    referee = simulation.referee
    outcome = "entered the inner space of" if referee.entered else "stayed out of"
    print(
        f"The robot {'joined' if referee.joined else outcome} the group,"
        f" and came within {referee.least_clearance:.2f} m of a person."
    )
    return referee.joined if label == "accommodate" else not referee.entered


def main() -> int:
    interrupt_on_signals()
    print("The robot, its camera and the people are simulated; node, planner and DDS are real.")
    print("Each row gives the time, the robot's distance from the group's ring, and what changed.")
    try:
        outcomes = [run_scene(label) for label in STYLES]
    except GroupBehaviorError as error:
        print(f"The demo failed: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
