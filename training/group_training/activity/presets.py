"""The label sets of Ahmad, Seif El-Nasr and Elhamifar (2021), Table 1."""

from typing import NamedTuple

from group_perception.intake.names import column_name
from group_training.activity.labels import GROUP, INDIVIDUAL, NOTHING


class LabelSet(NamedTuple):
    """A game's activities, without "Nothing"."""

    individual: tuple[str, ...]
    group: tuple[str, ...]

    def look_up(self, title: str) -> tuple[str, str] | None:
        """The level and the spelling of `title`, whatever its letter case and spacing."""
        for level, labels in ((INDIVIDUAL, (NOTHING, *self.individual)), (GROUP, self.group)):
            for label in labels:
                if _letters(label) == _letters(title):
                    return level, label
        return None


PRESETS = {
    "boomtown": LabelSet(
        individual=(
            *("Exploring", "Pickaxing for Gold", "Tunneling Pickaxe", "Explosive Inner"),
            *("Explosive Tunneling", "Explosive Miss", "Explosive Quick Mine"),
        ),
        group=(),
    ),
    "dota2": LabelSet(
        individual=("Farm", "Kill", "Roam"),
        group=("Gank", "Group Fight", "Push", "Roshan", "Split Push", "Team Fight"),
    ),
}


def _letters(title: str) -> str:
    return column_name(title).replace("_", "")
