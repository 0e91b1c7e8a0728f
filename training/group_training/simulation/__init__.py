"""Simulated scenes of a newcomer and a standing group. See docs/simulator.md."""

from group_training.simulation.bodies.gestures import FORMS, HELD_OUT_FORMS
from group_training.simulation.bodies.recorded import MotionLibrary
from group_training.simulation.camera.head_camera import HeadCamera, draw_camera
from group_training.simulation.curriculum import HELD_OUT, training_scene
from group_training.simulation.group import StandingGroup
from group_training.simulation.motion import SimulationError
from group_training.simulation.reactions.reaction import Reaction
from group_training.simulation.reactions.styles import ACCOMMODATING, IGNORING, STYLES, style_names
from group_training.simulation.scene import Trial, simulate
from group_training.simulation.sensors import Sensor

__all__ = [
    "ACCOMMODATING",
    "FORMS",
    "HELD_OUT",
    "HELD_OUT_FORMS",
    "IGNORING",
    "STYLES",
    "HeadCamera",
    "MotionLibrary",
    "Reaction",
    "Sensor",
    "SimulationError",
    "StandingGroup",
    "Trial",
    "draw_camera",
    "simulate",
    "style_names",
    "training_scene",
]
