"""What a user may choose about joining."""

from dataclasses import dataclass

from group_perception.settings import Settings, setting

MAX_TIMEOUT = 86_400.0


@dataclass(frozen=True)
class JoinSettings(Settings):
    robot_id: str = setting("robot", "The robot's id as a newcomer.")
    robot_radius: float = setting(
        0.3, "Metres that a pose keeps from the map's obstacles.", between=(0.0, 2.0)
    )
    waiting_distance: float = setting(
        1.2, "Metres from the ring at which to wait for a verdict.", between=(0.5, 5.0)
    )
    wait_for_welcome: float = setting(
        10.0, "Seconds to wait at a viewpoint for a lasting welcome.", between=(1.0, 600.0)
    )
    overshoot: float = setting(
        0.1, "Metres past a gap at which to aim, since Nav2 stops short.", between=(0.0, 0.2)
    )
    refusal_memory: float = setting(
        300.0, "Seconds for which a refusing group is left alone.", between=(0.0, MAX_TIMEOUT)
    )
    search_radius: float = setting(
        4.0, "Metres to drive for a new look round; 0 only turns on the spot.", between=(0.0, 20.0)
    )
    timeout: float = setting(
        300.0, "Seconds for a goal that sets no timeout.", between=(1.0, MAX_TIMEOUT)
    )
