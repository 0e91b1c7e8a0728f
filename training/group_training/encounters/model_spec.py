"""What is to be trained: a preset or an earlier model, fitted to the data's classes and joints."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

from group_models.architecture import CLIP_AG_GCN, PRESETS, TABLE_1, Architecture
from group_models.inference import ACCOMMODATE, IGNORE, find_model_file
from group_models.layouts import Layout, builtin_layout
from group_models.model_file import ModelFile, read_model_file
from group_training.engine.errors import TrainingError
from group_training.engine.settings import TrainingSettings

LIVE_CLASSES = (ACCOMMODATE, IGNORE)
_PAPERS = {"agnet": "agnet-paper", "ag-transformer": "ag-transformer-paper"}
_STRIDES = (1, 3, 5, 15)
"""They leave a window whose steps a graph encoder can halve twice."""


@dataclass(frozen=True)
class ModelSpec:
    name: str
    architecture: Architecture
    layout: Layout
    classes: tuple[str, ...] = LIVE_CLASSES
    initial: ModelFile | None = None

    @property
    def live(self) -> bool:
        """A model for the node must be right at every moment; any other, once for each clip."""
        return self.classes == LIVE_CLASSES

    @property
    def has_geometry(self) -> bool:
        """Whether pair features do most of the work, and the encoder only refines it."""
        relations, fusion = self.architecture.relations, self.architecture.fusion
        return not fusion and relations not in ("none", "distance-angle")

    @property
    def is_trained(self) -> bool:
        """Whether the initial model already tells these classes apart."""
        return self.initial is not None and self.initial.info.classes == self.classes

    def history(self, data: str) -> str:
        """Everything that the model will have been trained on."""
        if not self.initial:
            return data
        part = "" if self.is_trained else ", keeping only the encoders,"
        return f"{self.initial.info.trained_on}; then fine-tuned{part} on {data}"


def preset_for(model: str, classes: tuple[str, ...]) -> str:
    """Evidence is summed only for a welcome. Other classes are learnt by the paper's network."""
    return model if classes == LIVE_CLASSES else _PAPERS.get(model, model)


def plan(
    settings: TrainingSettings, labels: Collection[str], layout_for: Callable[[Layout], Layout]
) -> ModelSpec:
    """`layout_for` maps the preset's layout to the one that the data can fill."""
    classes = tuple(sorted(set(labels)))
    if len(classes) < 2:
        raise TrainingError(f"Training needs two or more labels, but found {list(classes)}.")
    if settings.initial:
        if (settings.model, settings.width) != (TrainingSettings.model, TrainingSettings.width):
            raise TrainingError("--initial fixes the network; leave out --model and --width.")
        initial = read_model_file(find_model_file(settings.initial))
        info = initial.info
        name = Path(settings.initial).stem
        model_spec = ModelSpec(name, info.architecture, info.layout, classes, initial)
    elif settings.model not in PRESETS:
        raise TrainingError(
            f"{settings.model} reads an activity dataset, a folder with events.csv; for skeletons,"
            f" choose one of {', '.join(PRESETS)}."
        )
    else:
        preset = preset_for(settings.model, classes)
        architecture = PRESETS[preset].scaled(settings.width)
        if preset in TABLE_1:
            if settings.stride not in _STRIDES:
                raise TrainingError(f"stride must be one of {_STRIDES}, not {settings.stride}.")
            architecture = architecture.strided(settings.stride)
        layout = layout_for(builtin_layout(architecture.layout))
        model_spec = ModelSpec(settings.model, architecture, layout, classes)
    if model_spec.is_trained:
        return model_spec
    architecture = replace(model_spec.architecture, contact=False)
    if model_spec.has_geometry and not model_spec.live:
        # Where other classes are learnt, the newcomer is only a name for one of the people.
        if architecture.sums_evidence:
            architecture = replace(
                CLIP_AG_GCN.scaled(settings.width),
                encoder=architecture.encoder,
                window=CLIP_AG_GCN.window if architecture.streams else architecture.window,
                stride=architecture.stride,
            )
        architecture = replace(architecture, contact=settings.contact, relations="motion")
    return replace(model_spec, architecture=architecture)
