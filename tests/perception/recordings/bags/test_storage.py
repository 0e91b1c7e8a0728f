"""Bags as recorders really leave them."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tracemalloc
from contextlib import closing

import pytest
from mcap.writer import CompressionType, IndexType, Writer
from rosbags import rosbag1
from rosbags.typesys import Stores, get_typestore
from support.replay import assert_same_frames

from group_perception.errors import RecordingError
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording
from group_perception.recordings.bags.bag import open_bag, zstd
from synthetic import scenes
from synthetic.sensors import encode_all, write_bag

FRAMES = scenes.approach(welcome=True, seconds=0.3, rate=10.0)
WIRES = encode_all("skeletons", FRAMES)
ROWS = [(f"/{'ab'[n % 2]}", 1000 + n, b"\0\1\0\0" + bytes([n + 1]) * 700) for n in range(200)]
PLAIN = {"compression": CompressionType.NONE}
MCAP_KINDS = {
    "ordinary": {},
    "lz4": {"compression": CompressionType.LZ4},
    "no message indexes": {"index_types": IndexType.CHUNK},
    "no indexes": {"index_types": IndexType.NONE},
    "no statistics": {"use_statistics": False},
    "no channels in the summary": {"repeat_channels": False, "repeat_schemas": False},
    "unchunked": {"use_chunking": False},
    "unknown definitions": {"encoding": "unknown"},
}


def write_mcap(path, rows=ROWS, encoding="ros2msg", **options):
    with path.open("wb") as file:
        writer = Writer(file, **{"chunk_size": 10_000} | options)
        writer.start("ros2")
        schema = writer.register_schema("lab_msgs/msg/Blob", encoding, b"uint8[] data")
        channels = {topic: writer.register_channel(topic, "cdr", schema) for topic in ("/a", "/b")}
        for topic, time, data in rows:
            writer.add_message(channels[topic], time, data, time)
        writer.finish()
    return path


def write_db3(path, rows=ROWS, encoding="ros2msg"):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"""
            PRAGMA synchronous = OFF;
            CREATE TABLE topics (id INTEGER PRIMARY KEY, name, type, serialization_format);
            CREATE TABLE message_definitions (topic_type, encoding, encoded_message_definition);
            CREATE TABLE messages (id INTEGER PRIMARY KEY, topic_id, timestamp, data);
            CREATE INDEX timestamp_idx ON messages (timestamp);
            INSERT INTO topics VALUES (1, '/a', 'x/msg/X', 'cdr'), (2, '/b', 'x/msg/X', 'cdr');
            INSERT INTO message_definitions VALUES ('x/msg/X', '{encoding}', '');
        """)
        insert(database, rows)
    return path


def insert(database, rows):
    with database:
        statement = "INSERT INTO messages VALUES (NULL, 1 + (? = '/b'), ?, ?)"
        database.executemany(statement, rows)


WRITERS = {"mcap": write_mcap, "db3": write_db3}


def read(path, topics=("/a", "/b"), *times):
    with open_bag(path) as bag:
        return list(bag.messages(topics, *times))


def pack(path):
    packed = path.with_name(f"{path.name}.zstd")
    packed.write_bytes(zstd.compress(path.read_bytes()))
    path.unlink()
    return packed


@pytest.mark.parametrize("kind", [*MCAP_KINDS, "db3"])
def test_any_whole_file_gives_chosen_topics_and_times_in_order(tmp_path, kind, caplog):
    rows = [*ROWS[:50], *ROWS[51:90], ROWS[50], *ROWS[90:]]
    if kind == "db3":
        path = write_db3(tmp_path / "take #1?%20.db3", rows, "unknown")
    else:
        path = write_mcap(tmp_path / "take.mcap", rows, **MCAP_KINDS[kind])
    assert read(path) == ROWS
    assert read(path, ["/a"], 1050, 1100) == ROWS[50:100:2]
    with open_bag(tmp_path) as bag:
        assert (bag.start, bag.end, bag.topics["/b"].count) == (1000, 1199, 100)
    assert not caplog.text


@pytest.mark.parametrize("kind", ["ordinary", "unchunked", "no indexes", "db3"])
def test_memory_does_not_grow_with_the_bag(tmp_path, kind):
    rows = [("/a", time, b"\0\1" * 250_000) for time in range(40)]
    if kind == "db3":
        write_db3(tmp_path / "take.db3", rows)
    else:
        write_mcap(tmp_path / "take.mcap", rows, **MCAP_KINDS[kind])
    tracemalloc.start()
    try:
        with open_bag(tmp_path) as bag:
            assert sum(1 for _ in bag.messages(["/a"])) == 40
        assert tracemalloc.get_traced_memory()[1] < 8_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("zeros", [False, True])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("mcap", {}),
        ("mcap", PLAIN),
        ("mcap", PLAIN | {"chunk_size": 1_000_000}),
        ("mcap", {"use_chunking": False}),
        ("db3", {}),
    ],
)
def test_a_cut_file_gives_what_is_whole_and_says_so(tmp_path, name, options, zeros, caplog):
    path = WRITERS[name](tmp_path / f"take.{name}", **options)
    data, counts = path.read_bytes(), []
    for share in (0.3, 0.41, 0.52, 0.63, 0.7):
        kept = int(len(data) * share)
        path.write_bytes(data[:kept].ljust(len(data) * zeros, b"\0"))
        rows = read(path)
        assert rows == ROWS[: len(rows)]
        assert f"take.{name} is cut short after {len(rows)} messages" in caplog.messages[-1]
        counts.append(len(rows))
    assert 30 < counts[0] < counts[2] < counts[4] > 110


@pytest.mark.parametrize("tail", [bytes, random.Random(0).randbytes], ids=["zeros", "old data"])
@pytest.mark.parametrize("size", [300, 4700, 9000])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("mcap", {"use_chunking": False}),
        ("mcap", PLAIN | {"enable_crcs": False}),
        ("mcap", {"compression": CompressionType.LZ4, "enable_crcs": False}),
        ("db3", {}),
    ],
)
def test_a_message_that_may_be_spoilt_is_lost(tmp_path, name, options, size, tail, caplog):
    rng = random.Random(1)
    rows = [(topic, time, b"\0\1" + rng.randbytes(size)) for topic, time, _ in ROWS[:100]]
    path = WRITERS[name](tmp_path / f"take.{name}", rows, **options)
    data = path.read_bytes()
    for kept in rng.sample(range(len(data) * 3 // 4, len(data) - 4096), 8):
        path.write_bytes(data[:kept] + tail(len(data) - kept))
        caplog.clear()
        found = read(path)
        assert found == rows[: max(len(found), 30)]
        assert f"is cut short after {len(found)} messages" in caplog.text


def test_a_last_page_of_zeros_is_a_loss_unless_the_bag_was_closed(tmp_path, caplog):
    rows = [*ROWS[:21], ("/a", 2000, b"\0\1" + bytes(21_000))]
    path = write_db3(tmp_path / "take.db3", rows)
    assert rows[-1] not in read(path)
    assert "is cut short" in caplog.text
    (tmp_path / "metadata.yaml").touch()
    assert read(path) == rows


@pytest.mark.parametrize("name", WRITERS)
def test_a_cut_within_an_image_loses_only_the_end(tmp_path, name):
    rows = [(topic, time, data * 100) for topic, time, data in ROWS[:20]]
    path = WRITERS[name](tmp_path / f"take.{name}", rows)
    os.truncate(path, path.stat().st_size // 2)
    found = read(path)
    assert found == rows[: max(len(found), 8)]


def test_a_cut_compressed_part_gives_what_is_whole(tmp_path, caplog):
    rows = [(topic, time, data * 5) for topic, time, data in ROWS]
    path = pack(write_mcap(tmp_path / "take.mcap", rows, **PLAIN))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    found = read(path)
    assert found == rows[: max(len(found), 30)]
    assert "take.mcap.zstd is cut short" in caplog.text


@pytest.mark.parametrize("with_shm", [True, False])
def test_a_killed_recorders_log_is_read_and_left_as_it_is(tmp_path, with_shm, caplog):
    live, killed = tmp_path / "live", tmp_path / "killed"
    live.mkdir()
    with closing(sqlite3.connect(write_db3(live / "take.db3", ROWS[:80]))) as database:
        database.execute("PRAGMA journal_mode = WAL")
        insert(database, ROWS[80:])
        shutil.copytree(live, killed, ignore=None if with_shm else shutil.ignore_patterns("*-shm"))

    def files():
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in killed.iterdir()}

    before = files()
    (tmp_path / "link.db3").symlink_to(killed / "take.db3")
    assert read(killed) == read(tmp_path / "link.db3") == ROWS
    for path in (*before, killed):
        path.chmod(0o555)
    assert read(killed) == ROWS
    assert (files(), caplog.text) == (before, "")


@pytest.mark.parametrize("name", WRITERS)
def test_parts_are_read_in_numeric_order_packed_or_not(tmp_path, name, caplog):
    for part in range(12):
        rows = ROWS[part * 10 : part * 10 + 10]
        if part % 3 == 0:
            rows = [(topic, time, zstd.compress(data)) for topic, time, data in rows]
        path = WRITERS[name](tmp_path / f"take_7_{part}.{name}", rows)
        if part % 4 == 0:
            pack(path)
    (tmp_path / f"take_7_11.{name}.zstd").write_bytes(b"\x28\xb5")  # Killed while packing.
    (tmp_path / f"._take_7_0.{name}").write_bytes(b"from a Mac")
    assert (read(tmp_path), caplog.text) == (ROWS[:120], "")
    assert read(tmp_path / f"take_7_0.{name}.zstd") == ROWS[:10]

    (tmp_path / f"take_7_1.{name}").unlink()
    (tmp_path / f"take_7_12.{name}").touch()
    assert read(tmp_path) == ROWS[:10] + ROWS[20:120]
    assert f"take_7_1.{name} is missing; take_7_12.{name} cannot be read (it is e" in caplog.text


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("storage_identifier: ", "storage_identifier: '' # "),
        lambda text: text.replace("offered_qos_profiles: []", "offered_qos_profiles: other"),
        lambda text: text.replace("message_count: 3", "message_count: 0"),
        lambda text: text.replace("walk.", "renamed."),
        lambda text: text[:100],
        lambda text: "\0" * len(text),
    ],
)
def test_the_storage_files_count_for_more_than_the_metadata(tmp_path, storage, edit, caplog):
    path = write_bag(tmp_path / "walk", WIRES, storage=storage)
    text = (path / "metadata.yaml").read_text()
    assert edit(text) != text
    (path / "metadata.yaml").write_text(edit(text))
    assert_same_frames(list(read_recording(path, InputSettings())), FRAMES)
    assert not caplog.text


def test_only_the_metadata_can_choose_among_recordings(tmp_path, caplog):
    path = write_bag(tmp_path / "walk", WIRES)
    write_mcap(path / "other.mcap")
    metadata = path / "metadata.yaml"
    metadata.write_text(metadata.read_text().replace("message_count: 3", "message_count: 5"))
    assert len(read(path, ["/skeletons", "/a"])) == 3
    assert "lists 5 messages, and 3 are there" in caplog.text
    metadata.unlink()
    with pytest.raises(RecordingError, match=r"several recordings; name one of other\.mcap, walk"):
        read(path)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (b"", "corrupt: it is empty"),
        (b"time,person", "it is no MCAP, SQLite or ROS 1 file"),
        (b"\x89MCAP0\r\n", "no whole message: take.mcap is cut short before its first message"),
        (b"#ROSBAG V2.0\n", "run rosbag reindex"),
    ],
)
def test_a_file_without_messages_is_refused_with_the_cause(tmp_path, content, text):
    (tmp_path / "take.mcap").write_bytes(content)
    with pytest.raises(RecordingError, match=text):
        read(tmp_path)


def test_a_ros1_bag_gives_ros2_messages(tmp_path):
    store = get_typestore(Stores.ROS1_NOETIC)
    kinds = {"/ann/pose": "geometry_msgs/msg/PoseStamped", "/info": "sensor_msgs/msg/CameraInfo"}
    with rosbag1.Writer(tmp_path / "take.bag") as writer:
        for (topic, kind), size in zip(kinds.items(), (72, 297), strict=True):
            content = store.deserialize_ros1(bytes(size), kind)
            content.header.seq, content.header.stamp.sec, content.header.frame_id = 9, 5, "map"
            if topic == "/info":
                content.K = content.K + 500
            else:
                content.pose.position.x, content.pose.orientation.w = 2.0, 1.0
            connection = writer.add_connection(topic, kind, typestore=store)
            writer.write(connection, 7, store.serialize_ros1(content, kind))
    (frame,) = read_recording(tmp_path / "take.bag", InputSettings(topics=("/ann/pose",)))
    assert (frame.stamp, frame.frame_id, frame.people[0].points[0, 0]) == (5 * 10**9, "map", 2.0)
    with open_bag(tmp_path) as bag:
        ((_, _, data),) = bag.messages(["/info"])
        assert bag.deserializer("/info")(data).k[0] == 500


def test_only_unusual_files_need_the_mcap_library(tmp_path):
    paths = write_mcap(tmp_path / "a.mcap"), write_mcap(tmp_path / "b.mcap", use_chunking=False)
    program = """if True:
        import pathlib, sys
        sys.modules["mcap"] = None
        from group_perception.recordings.bags.bag import open_bag
        for path in sys.argv[1:]:
            with open_bag(pathlib.Path(path)) as bag:
                print(*bag.types)
    """
    done = subprocess.run([sys.executable, "-c", program, *paths], capture_output=True, text=True)
    assert done.stdout == "/a /b\n"
    assert f"b.mcap needs the mcap library; run {sys.executable} -m pip install" in done.stderr
