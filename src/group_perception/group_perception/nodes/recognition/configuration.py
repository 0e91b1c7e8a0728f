"""The parameters of recognition_node."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from group_models.inference import DEFAULT_MODEL, DEVICES
from group_perception.intake import InputSettings
from group_perception.nodes.base import parameters
from group_perception.nodes.recognition.scene_outputs import KeepoutSettings
from group_perception.settings import PipelineSettings, Settings, setting


@dataclass(frozen=True)
class NodeSettings(Settings):
    model: str = setting(
        DEFAULT_MODEL, "A model's name (ag-gcn, agnet, ag-transformer, geometric) or a model file."
    )
    device: str = setting("auto", "Where a network runs.", choices=DEVICES)
    autostart: bool = setting(True, "Activate on start; false waits for a lifecycle manager.")


class Configuration(NamedTuple):
    node: NodeSettings
    input: InputSettings
    keepout: KeepoutSettings
    pipeline: PipelineSettings


SETTINGS_CLASSES = tuple(Configuration.__annotations__.values())


def read_configuration(values: Mapping[str, Any]) -> Configuration:
    return Configuration(*(parameters.read(cls, values) for cls in SETTINGS_CLASSES))
