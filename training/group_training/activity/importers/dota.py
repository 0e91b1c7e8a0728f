"""The agents and columns that all DotA 2 importers share.

An agent is a player's slot: 0 to 4 are Radiant, 5 to 9 Dire. Positions are in cells of 128 game
units, with the middle of the map at (128, 128).
"""

from pathlib import Path

from group_perception.activity.events import Events
from group_training.activity.importers.match import EventLog, Value

SLOTS = range(10)
TEAMS = RADIANT, DIRE = ("radiant", "dire")
TICKS_PER_SECOND = 30
CELL = 128
DEATH = "death"

_KINDS = {
    "_hero_": "hero",
    "_creep_": "creep",
    "_siege": "creep",
    "_neutral_": "neutral",
    "_roshan": "roshan",
    **dict.fromkeys(("_tower", "_rax_", "_fort", "_fillers", "_healers"), "building"),
}


def team_of(slot: int) -> str:
    return TEAMS[slot // 5]


class DotaLog:
    """Turns heroes' states and a combat log into events. Other units' doings are left out."""

    def __init__(self, path: Path) -> None:
        self._log = EventLog(path)
        self._slots: dict[str, int] = {}

    def name_hero(self, slot: int, unit: str) -> None:
        self._slots[_hero(unit)] = slot

    def add(self, stamp: int, slot: int | None, **values: Value) -> None:
        if slot is not None and slot in SLOTS:
            self._log.add(stamp, str(slot), {"team": team_of(slot), **values})

    def act(self, stamp: int, unit: str, event: str, **values: Value) -> None:
        self.add(stamp, self._slots.get(_hero(unit)), event=event, **values)

    def strike(
        self, stamp: int, event: str, unit: str, target: str, illusion: bool, amount: float | None
    ) -> None:
        """`event` is damage, heal or kill. A hero that is hurt or killed gets an event too."""
        values = {"damage": {"damage": amount}, "heal": {"healing": amount}}.get(event, {})
        self.act(
            stamp, unit, event, linked_unit="illusion" if illusion else _kind(target), **values
        )
        if event == "damage" and not illusion:
            self.act(stamp, target, "damage_taken", linked_unit=_kind(unit), damage_taken=amount)
        elif event == "kill" and not illusion:
            self.act(stamp, target, DEATH, linked_unit=_kind(unit))

    def events(self) -> Events:
        return self._log.events()


def _hero(unit: str) -> str:
    """The entity CDOTA_Unit_Hero_AntiMage is npc_dota_hero_antimage in the combat log."""
    letters = unit.lower().replace("_", "")
    return letters.replace("cdotaunithero", "npcdotahero", 1)


def _kind(unit: str) -> str:
    return next((kind for part, kind in _KINDS.items() if part in unit), "other")
