"""Small match files in each importer's format, and ways to damage them."""

import json
import math

from hypothesis import strategies as st

from group_perception.frames import SECOND


def rows_of(events):
    """(seconds, agent, the filled cells) of each event."""
    rows = []
    for row, stamp in enumerate(events.stamps):
        cells = {name: values[row] for name, values in events.numbers.items()}
        cells = {name: value for name, value in cells.items() if not math.isnan(value)}
        for name, (codes, names) in events.categories.items():
            if codes[row] >= 0:
                cells[name] = names[codes[row]]
        rows.append((stamp / SECOND, events.agents.names[events.agents.codes[row]], cells))
    return rows


SCRAPS = [b"", b"\xff", b"\0", b"-1", b"1e999", b"9" * 30, b"null", b"[]", b"{}", b"\\ud800"]
SCRAPS += [bytes([mark]) for mark in b"\"',;|:.<>[]{}\n\r x"]


@st.composite
def damaged(draw, text):
    content = text.encode()
    for _ in range(draw(st.integers(1, 3))):
        at, lost = draw(st.integers(0, len(content))), draw(st.integers(0, 4))
        content = content[:at] + draw(st.sampled_from(SCRAPS)) + content[at + lost :]
    return content


def json_lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def mining_events():
    return [
        {
            "timestamp": 10 * step,
            "unit": unit,
            "event_type": "dig" if step % 2 else "move",
            "posX": step,
            "posY": 2.5,
            "node_id": step,
            "node_context": {"unit_gold": 5 * step, "inventory": ["rope"] * (step % 3)},
        }
        for step in range(6)
        for unit in ("al", "bo")
    ]


def mining_labels():
    return [
        {"title": "exploring", "match": "7", "timestamp_range": [0, 20], "units": ["al", "bo"]},
        {"title": "Explosive_Miss", "match": "7", "timestamp_range": [30, 40.5], "units": ["bo"]},
    ]


def parser_log():
    """As today's parser writes it: Anti-Mage (slot 0) kills Crystal Maiden (slot 7)."""
    mage, maiden = "npc_dota_hero_antimage", "npc_dota_hero_crystal_maiden"
    state = {"type": "interval", "gold": 90, "xp": 40, "lh": 2, "level": 1, "life_state": 0}

    def combat(time, kind, attacker="dota_unknown", target="dota_unknown", **more):
        names = {"attackername": attacker, "sourcename": attacker, "targetname": target}
        return {"time": time, "type": f"DOTA_COMBATLOG_{kind}", "value": 0, **names, **more}

    return [
        {"time": -95, "type": "player_slot", "key": "0", "value": 0},
        {"time": -95, "type": "interval", "slot": 0, "gold": 0},
        combat(-90, "PURCHASE", target=mage, valuename="item_tango"),
        {"time": 1, **state, "slot": 0, "unit": "CDOTA_Unit_Hero_AntiMage", "x": 80.5, "y": 90},
        combat(2, "DAMAGE", mage, maiden, value=55),
        combat(2, "DAMAGE", mage, maiden, value=9, targetillusion=True),
        combat(2, "DAMAGE", "npc_dota_creep_badguys_melee", "npc_dota_goodguys_tower1_mid"),
        combat(3, "DEATH", mage, maiden),
        {"time": 3, **state, "slot": 7, "unit": "CDOTA_Unit_Hero_CrystalMaiden", "x": 81, "y": 91}
        | {"life_state": 1},
        combat(4, "BUYBACK", value=7),
        {"time": 5, "type": "chat", "slot": 0, "key": "gg"},
    ]


def caviar_clip(name="Meet"):
    """Two people walk for three frames, and are a group in the last two."""

    def hypothesis(movement, situation):
        fields = f"<movement>{movement}</movement><situation>{situation}</situation>"
        return f"<hypothesislist><hypothesis>{fields}</hypothesis></hypothesislist>"

    frames = ""
    for frame in range(3):
        people = "".join(
            f'<object id="{person}"><orientation>90</orientation>'
            f'<box xc="{10 * person + frame}" yc="5" w="3" h="4"/>'
            f"{hypothesis('running' if person == frame == 1 else 'walking', 'moving')}</object>"
            for person in (0, 1)
        )
        group = f'<group id="0"><members>0,1</members>{hypothesis("movement", "joining")}</group>'
        frames += (
            f'<frame number="{frame}"><objectlist>{people}</objectlist>'
            f"<grouplist>{group if frame else ''}</grouplist></frame>\n"
        )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<dataset name="{name}">\n{frames}</dataset>\n'
