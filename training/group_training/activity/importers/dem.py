"""DotA 2 replays of the Source 2 engine, read by the optional gem-dota package."""

import logging
from pathlib import Path
from typing import Any

from group_perception.errors import RecordingError
from group_perception.frames import SECOND
from group_perception.recordings.tables.compression import open_bytes
from group_training.activity.importers.dota import CELL, TICKS_PER_SECOND, DotaLog
from group_training.activity.importers.match import Imported, match_name

MAGIC = b"PBDEMS2\0"
MAX_BYTES = 1 << 30
MILLISECOND = SECOND // 1000

_STRIKES = {"DAMAGE": "damage", "HEAL": "heal", "DEATH": "kill"}
_QUIET = logging.NullHandler()  # gem logs the fault that we raise.


def read_dem(path: Path) -> Imported:
    """Times count from the horn without pauses, or from the file's start if it has no horn."""
    clock, snapshots, combat = _parse(path)

    def stamp(tick: int) -> int:
        seconds = clock.game_time_at(tick)
        return round((tick / TICKS_PER_SECOND if seconds is None else seconds) * 1000) * MILLISECOND

    log = DotaLog(path)
    for hero in snapshots:
        log.name_hero(hero.player_id, hero.npc_name)
        if hero.x is not None and hero.y is not None:
            log.add(
                stamp(hero.tick),
                hero.player_id,
                x=hero.x / CELL,
                y=hero.y / CELL,
                gold=hero.total_earned_gold,
                xp=hero.total_earned_xp,
                last_hits=hero.lh,
                level=hero.level,
                alive=hero.life_state == 0,
                health=hero.hp,
            )
    for entry in combat:
        kind, when = str(entry.log_type), stamp(entry.tick)
        if kind in _STRIKES:
            unit, illusion = (
                entry.damage_source_name or entry.attacker_name,
                entry.target_is_illusion,
            )
            log.strike(when, _STRIKES[kind], unit, entry.target_name, illusion, entry.value)
        elif kind in ("ABILITY", "ITEM"):
            log.act(when, entry.attacker_name, kind.lower())
        elif kind in ("PURCHASE", "GOLD", "XP"):
            log.act(when, entry.target_name, kind.lower())
        elif kind == "BUYBACK":
            log.add(when, entry.value, event="buyback")
    return Imported({match_name(path): log.events()})


def _parse(path: Path) -> tuple[Any, list[Any], list[Any]]:
    """The game's clock, each hero once a second, and the combat log."""
    with open_bytes(path) as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise RecordingError(f"{path} is not a DotA 2 replay from September 2015 or later.")
        replay = MAGIC + file.read(MAX_BYTES)
    if len(replay) > MAX_BYTES:
        raise RecordingError(f"{path} passes the limit of 1 GiB for a replay.")
    from gem.extractors.players import PlayerExtractor
    from gem.parser import ReplayParser

    logging.getLogger("gem").addHandler(_QUIET)
    parser, heroes = ReplayParser(replay), PlayerExtractor(minute_snapshots=False)
    heroes.attach(parser)
    combat: list[Any] = []
    parser.on_combat_log_entry(combat.append)
    try:
        parser.parse()
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        parser.parse_error = error  # Some damage gets past gem's own checks.
    if parser.parse_error:
        raise RecordingError(
            f"{path} is damaged or cut short at {max(parser.tick, 0) // TICKS_PER_SECOND} s "
            f"({parser.parse_error}); download it again."
        )
    return parser.game_clock, heroes.snapshots, combat
