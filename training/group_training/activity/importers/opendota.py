"""The JSON lines of OpenDota's replay parser, in today's format and in that of 2015."""

from pathlib import Path

from group_training.activity.importers.dota import DotaLog
from group_training.activity.importers.json_records import Record, json_records, number, stamp
from group_training.activity.importers.match import Imported, match_name

# Type of entry: our event, and the field that names who did it.
_ACTS = {
    "DOTA_COMBATLOG_ABILITY": ("ability", "attackername"),
    "DOTA_COMBATLOG_ITEM": ("item", "attackername"),
    "DOTA_COMBATLOG_PURCHASE": ("purchase", "targetname"),
    "DOTA_COMBATLOG_GOLD": ("gold", "targetname"),
    "DOTA_COMBATLOG_XP": ("xp", "targetname"),
    "ability_uses": ("ability", "unit"),
    "item_uses": ("item", "unit"),
    "purchase": ("purchase", "unit"),
    "gold_reasons": ("gold", "unit"),
    "xp_reasons": ("xp", "unit"),
}
_STRIKES = {
    "DOTA_COMBATLOG_DAMAGE": "damage",
    "DOTA_COMBATLOG_HEAL": "heal",
    "DOTA_COMBATLOG_DEATH": "kill",
    "damage": "damage",
    "healing": "heal",
    "kills": "kill",
}
_BUYBACKS = {"DOTA_COMBATLOG_BUYBACK": "value", "buyback_log": "slot"}
_STATE = {"x": "x", "y": "y", "gold": "gold", "xp": "xp", "last_hits": "lh", "level": "level"}

# The old format gives a player's hero only by Valve's number, counted from 1. 24 is unused.
_HEROES_OF_2015 = """
antimage axe bane bloodseeker crystal_maiden drow_ranger earthshaker juggernaut mirana morphling
nevermore phantom_lancer puck pudge razor sand_king storm_spirit sven tiny vengefulspirit
windrunner zuus kunkka - lina lion shadow_shaman slardar tidehunter witch_doctor lich riki enigma
tinker sniper necrolyte warlock beastmaster queenofpain venomancer faceless_void skeleton_king
death_prophet phantom_assassin pugna templar_assassin viper luna dragon_knight dazzle rattletrap
leshrac furion life_stealer dark_seer clinkz omniknight enchantress huskar night_stalker
broodmother bounty_hunter weaver jakiro batrider chen spectre ancient_apparition doom_bringer ursa
spirit_breaker gyrocopter alchemist invoker silencer obsidian_destroyer lycan brewmaster
shadow_demon lone_druid chaos_knight meepo treant ogre_magi undying rubick disruptor nyx_assassin
naga_siren keeper_of_the_light wisp visage slark medusa troll_warlord centaur magnataur shredder
bristleback tusk skywrath_mage abaddon elder_titan legion_commander techies ember_spirit
earth_spirit abyssal_underlord terrorblade phoenix oracle winter_wyvern arc_warden
"""
_HERO_NAMES = dict(enumerate(_HEROES_OF_2015.split(), 1))


def read_opendota(path: Path) -> Imported:
    """Times count from the horn, as today's parser writes them."""
    log, horn = DotaLog(path), 0
    # Heroes may act before the entry that names them, and the horn comes later still.
    for entry, place in json_records(path):
        try:
            if entry.get("type") == "state" and entry.get("key") == "PLAYING":
                horn = stamp(entry.get("time"), "time")
            elif (hero := _hero(entry)) and (slot := _whole(entry, "slot")) is not None:
                log.name_hero(slot, hero)
        except ValueError as error:
            raise place.fault(str(error)) from None
    for entry, place in json_records(path):
        try:
            _add(log, entry, horn)
        except ValueError as error:
            raise place.fault(str(error)) from None
    return Imported({match_name(path): log.events()})


def _hero(entry: Record) -> str | None:
    if entry.get("type") == "interval":
        return _text(entry, "unit")
    if entry.get("type") != "hero_log":
        return None
    hero = _whole(entry, "key")
    if hero and hero not in _HERO_NAMES:
        raise ValueError(f"hero {hero} is newer than this format; parse the replay again")
    return f"npc_dota_hero_{_HERO_NAMES[hero]}" if hero else None


def _add(log: DotaLog, entry: Record, horn: int) -> None:
    kind = _text(entry, "type")
    if not kind:
        raise ValueError("the entry has no type, so this is not a log of OpenDota's parser")
    if not (kind == "interval" or kind in _ACTS or kind in _STRIKES or kind in _BUYBACKS):
        return
    when = stamp(entry.get("time"), "time") - horn
    if kind in _ACTS:
        event, field = _ACTS[kind]
        log.act(when, _text(entry, field), event)
    elif kind in _STRIKES:
        unit = _text(entry, "sourcename", "attackername", "unit")
        target = _text(entry, "targetname", "key")
        illusion = entry.get("targetillusion") or entry.get("target_illusion")
        amount = number(entry.get("value"), "value")
        log.strike(when, _STRIKES[kind], unit, target, bool(illusion), amount)
    elif kind in _BUYBACKS:
        log.add(when, _whole(entry, _BUYBACKS[kind]), event="buyback")
    elif entry.get("x") is not None:  # During the draft a player has no hero yet.
        state = {column: number(entry.get(field), field) for column, field in _STATE.items()}
        life = _whole(entry, "life_state")
        log.add(when, _whole(entry, "slot"), **state, alive=None if life is None else life == 0)


def _text(entry: Record, *fields: str) -> str:
    """The first of `fields` that says something."""
    values = map(entry.get, fields)
    return next((str(value) for value in values if value and value != "dota_unknown"), "")


def _whole(entry: Record, field: str) -> int | None:
    value = number(entry.get(field), field)
    return None if value is None else int(value)
