"""People without joints."""

from typing import Any

from group_perception.frames import Frame, pose_person
from group_perception.intake.cdr import Cursor
from group_perception.intake.fields import placement_of, rigid_person, stamp_of
from group_perception.intake.sources.adapter import Adapter, Context
from group_perception.quaternions import Placement, rigid_rows


class People(Adapter):
    """people_msgs has no heading, and a velocity says nothing of where someone standing looks."""

    types = ("people_msgs/msg/People",)
    default_topic = "people"
    install = "build people_msgs from the ros2 branch of github.com/wg-perception/people"

    def decode(self, message: Any) -> Frame:
        people = (
            pose_person(person.name, person.position.x, person.position.y, z=person.position.z)
            for person in message.people
        )
        return Frame(stamp_of(message.header), tuple(people), message.header.frame_id)


class Poses(Adapter):
    """One topic per person, who is named by what sets that topic apart from the others."""

    types = ("geometry_msgs/msg/PoseStamped",)
    default_topic = ""
    install = "install ros-$ROS_DISTRO-geometry-msgs"
    general_type = reads_bytes = True

    def __init__(self, context: Context, topic: str) -> None:
        super().__init__(context, topic)
        parts = topic.strip("/").split("/")
        shared = set(parts).intersection(*(other.split("/") for other in context.topics))
        own = "/".join(part for part in parts if part not in shared)
        self._id = own or topic.removesuffix("/pose").rpartition("/")[2]

    def decode(self, message: Any) -> Frame:
        pose = placement_of(message.pose.position, message.pose.orientation)
        return self._frame(stamp_of(message.header), message.header.frame_id, pose)

    def read_bytes(self, cursor: Cursor) -> Frame:
        header, pose = cursor.header(), cursor.read("<7d", 8)
        cursor.finish()
        return self._frame(*header, pose)

    def _frame(self, stamp: int, frame_id: str, pose: Placement) -> Frame:
        is_robot = self._id == self.context.robot_id
        person = rigid_person(self._id, rigid_rows(pose), is_robot=is_robot)
        return Frame(stamp, (person,), frame_id)
