"""From a sensor's messages to frames in metres, z up, in a fixed frame. No ROS import."""

from group_perception.intake.axes import to_metres_z_up
from group_perception.intake.settings import InputSettings

__all__ = ["InputSettings", "to_metres_z_up"]
