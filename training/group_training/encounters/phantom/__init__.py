"""Phantom scenes: real groups, and a newcomer who was never there. See docs/phantom.md."""

from group_training.encounters.phantom.finder import SceneFinder
from group_training.encounters.phantom.scene import PhantomScene
from group_training.encounters.phantom.settings import PhantomSettings
from group_training.encounters.phantom.welcomes import PLAIN, STYLES

__all__ = ["PLAIN", "STYLES", "PhantomScene", "PhantomSettings", "SceneFinder"]
