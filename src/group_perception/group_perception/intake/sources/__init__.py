"""One adapter per source of people, shared by the node and the bag reader. No ROS import."""

from group_perception.intake.sources.adapter import Adapter
from group_perception.intake.sources.kinect import Kinect
from group_perception.intake.sources.mocap import MocapBodies, MocapMarkers
from group_perception.intake.sources.poses import People, Poses
from group_perception.intake.sources.ros4hri import Ros4Hri
from group_perception.intake.sources.skeletons import Skeletons
from group_perception.intake.sources.yolo import Yolo
from group_perception.intake.sources.zed import Zed

SOURCES: dict[str, type[Adapter]] = {
    "skeletons": Skeletons,
    "kinect": Kinect,
    "zed": Zed,
    "yolo": Yolo,
    "ros4hri": Ros4Hri,
    "mocap_markers": MocapMarkers,
    "mocap_bodies": MocapBodies,
    "people": People,
    "poses": Poses,
}
