"""Where people come from, and in which coordinates."""

from dataclasses import dataclass

from group_perception.errors import SettingsError
from group_perception.intake.sources import SOURCES
from group_perception.settings import Settings, setting

_METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001, "km": 1000.0}


@dataclass(frozen=True)
class InputSettings(Settings):
    source: str = setting("skeletons", "What publishes the people.", choices=tuple(SOURCES))
    topics: tuple[str, ...] = setting(
        (), "Input topics, synchronised if several; empty for the source's usual one."
    )
    fixed_frame: str = setting(
        "", "TF frame that stands still; empty for the odom, map or world above the input's."
    )
    units: str = setting("m", "Unit of the input's positions.", choices=tuple(_METRES_PER_UNIT))
    up_axis: str = setting(
        "auto",
        "The input's up axis; auto is z, optical in an optical frame, or what mocap data shows.",
        choices=("auto", "z", "y", "optical"),
    )
    layouts: tuple[str, ...] = setting((), "YAML files with further skeleton layouts.")
    rigid_bodies: tuple[str, ...] = setting(
        (), "The mocap bodies that are people, each as NAME=PERSON; empty for all.", ids=True
    )
    robot_frame: str = setting("", "TF frame of the robot, to make it a newcomer.")
    robot_odometry: str = setting("", "Odometry topic of the robot, to make it a newcomer.")
    robot_id: str = setting("robot", "The robot's id as a newcomer.", ids=True)
    camera_info: str = setting(
        "", "CameraInfo topic of the camera, to tell an empty place from one out of view."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.robot_frame and self.robot_odometry:
            raise SettingsError("Set robot_frame or robot_odometry, not both.")
        if not self.robot_id:
            raise SettingsError("robot_id must not be empty.")
        for entry in self.rigid_bodies:
            if entry.count("=") != 1 or not all(part.strip() for part in entry.split("=")):
                raise SettingsError(f"rigid_bodies takes entries like 1=ann, not {entry!r}.")
        people = self.people_by_rigid_body
        if len(set(people.values())) < len(self.rigid_bodies):
            raise SettingsError("rigid_bodies must name each body and each person once.")

    @property
    def metres_per_unit(self) -> float:
        return _METRES_PER_UNIT[self.units]

    @property
    def people_by_rigid_body(self) -> dict[str, str]:
        pairs = (entry.split("=") for entry in self.rigid_bodies)
        return {body.strip(): person.strip() for body, person in pairs}
