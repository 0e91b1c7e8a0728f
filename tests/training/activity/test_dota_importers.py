import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
from support.match_files import json_lines, parser_log, rows_of

from group_perception.errors import RecordingError
from group_perception.frames import SECOND
from group_training.activity.dataset import read_activity_dataset
from group_training.activity.importers import dem, read_matches
from group_training.activity.team_fights import find_deaths, label_team_fights
from group_training.cli import main
from synthetic.dota import position_table, skirmish

RADIANT, DIRE = {"team": "radiant"}, {"team": "dire"}
STATE = {"gold": 90, "xp": 40, "last_hits": 2}


def read(path, text):
    path.write_text(text)
    (events,) = read_matches(path).values()
    return events


def test_todays_parser_log_gives_each_heros_states_and_doings(tmp_path):
    hit = {"event": "damage", "linked_unit": "hero", "damage": 55}
    assert rows_of(read(tmp_path / "m.jsonl", json_lines(parser_log()))) == [
        (-90, "0", RADIANT | {"event": "purchase"}),
        (1, "0", RADIANT | STATE | {"x": 80.5, "y": 90, "level": 1, "alive": 1}),
        (2, "0", RADIANT | hit),
        (2, "7", DIRE | {"event": "damage_taken", "linked_unit": "hero", "damage_taken": 55}),
        (2, "0", RADIANT | hit | {"linked_unit": "illusion", "damage": 9}),
        (3, "0", RADIANT | {"event": "kill", "linked_unit": "hero"}),
        (3, "7", DIRE | {"event": "death", "linked_unit": "hero"}),
        (3, "7", DIRE | STATE | {"x": 81, "y": 91, "level": 1, "alive": 0}),
        (4, "7", DIRE | {"event": "buyback"}),
    ]


def test_the_log_of_2015_gives_the_same_columns_and_counts_from_the_horn(tmp_path):
    entries = [
        {"time": 70, "type": "hero_log", "key": "5", "slot": 7},
        {"time": 190, "type": "interval", "slot": 7, "gold": 90, "xp": 40, "lh": 2, "x": 8, "y": 9},
        {"time": 200, "type": "state", "key": "PLAYING", "value": 200},
        {"time": 203, "type": "kills", "unit": "npc_dota_roshan"}
        | {"key": "npc_dota_hero_crystal_maiden"},
        {"type": "name", "key": "someone", "slot": 7},
    ]
    assert rows_of(read(tmp_path / "m.jsonl", json_lines(entries))) == [
        (-10, "7", DIRE | STATE | {"x": 8, "y": 9}),
        (3, "7", DIRE | {"event": "death", "linked_unit": "roshan"}),
    ]


def test_a_bad_log_entry_is_refused_with_its_line(tmp_path):
    with pytest.raises(RecordingError, match=r'm\.jsonl, line 4: x is "left", not a number'):
        read(tmp_path / "m.jsonl", json_lines(parser_log()).replace("80.5", '"left"'))


def test_positions_join_cell_and_offset_and_skip_heroes_that_do_not_exist(tmp_path):
    places = [[0j] * 9 + [171.5 + 80.25j], [75 + 76j] + [0j] * 9]
    assert rows_of(read(tmp_path / "m.csv", position_table(places))) == [
        (0, "9", DIRE | {"x": 171.5, "y": 80.25}),
        (1, "0", RADIANT | {"x": 75, "y": 76}),
    ]


@pytest.mark.parametrize(
    ("deaths", "fights"),
    [
        ({0: (30, 60), 5: (45, 70), 6: (50, 80)}, [(15, 65)]),
        ({0: (30, 60), 5: (46, 70), 6: (50, 80)}, []),
        ({0: (30, 34), 5: (45, 70), 6: (50, 80)}, []),
        ({0: (95, 110), 5: (100, 115), 6: (110, 118)}, []),
    ],
    ids=["three deaths", "too far apart", "one only teleports home", "cut by the end"],
)
def test_a_team_fight_is_three_deaths_in_a_row_for_the_heroes_nearby(tmp_path, deaths, fights):
    (tmp_path / "coord_1.csv").write_text(position_table(skirmish(deaths)))
    command = ["import", "dota-positions", str(tmp_path), "--out", str(tmp_path / "out")]
    assert main([*command, "--team-fights"]) == 0
    data = read_activity_dataset(tmp_path / "out")
    assert data.labels == [
        ("1", start * SECOND, end * SECOND, tuple("012345678"), "group", "Team Fight")
        for start, end in fights
    ]
    assert "machine-made" in data.description


def test_a_real_logs_deaths_can_be_told_from_its_positions(shared_data):
    (events,) = read_matches(shared_data / "dota2_event_log/1318234022.jsonl.xz").values()
    logged, inferred = find_deaths(events), find_deaths(replace(events, categories={}))
    assert len(logged) == 59
    assert len(label_team_fights("m", events)) == 5
    found = sum(
        any(agent == other and abs(stamp - near) <= 3 * SECOND for near, other in inferred)
        for stamp, agent in logged
    )
    assert found >= 0.75 * max(len(logged), len(inferred))


def test_a_real_replay_gives_ten_heroes_and_a_cut_one_is_refused(shared_data, tmp_path):
    pytest.importorskip("gem", reason="the dem extra is not installed")
    path = shared_data / "dota2_dem_sample/bot_match_27s.dem"
    rows = rows_of(read_matches(path)["bot_match_27s"])
    states = [(time, agent, cells) for time, agent, cells in rows if "x" in cells]
    assert [(time, int(agent)) for time, agent, _ in states] == [
        (time, slot) for time in range(1, 28) for slot in range(10)
    ]
    assert (states[0][2]["x"], states[0][2]["health"]) == (pytest.approx(75.66, abs=0.01), 582)
    assert {cells["event"] for _, _, cells in rows if "event" in cells} == {"purchase"}
    (tmp_path / "cut.dem").write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(RecordingError, match=r"cut\.dem is damaged or cut short"):
        read_matches(tmp_path / "cut.dem")


def test_replays_name_their_extra_and_their_engine(tmp_path, monkeypatch, capsys):
    def find_spec(name, *_):
        if name == "gem":
            raise ModuleNotFoundError(name=name)

    for name in [name for name in sys.modules if name.split(".")[0] == "gem"]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setattr(sys, "meta_path", [SimpleNamespace(find_spec=find_spec), *sys.meta_path])
    command = ["import", "dem", str(tmp_path / "m.dem"), "--out", str(tmp_path / "out")]
    for start, message in ((dem.MAGIC, "install the dem extra"), (b"PBUFDEM\0", "not a DotA 2")):
        (tmp_path / "m.dem").write_bytes(start)
        assert main(command) == 1
        assert message in capsys.readouterr().err
