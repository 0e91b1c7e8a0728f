import base64
import io
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from group_perception.errors import InputError
from group_perception.frames import SECOND
from group_perception.intake import InputSettings
from group_perception.recordings import write_recording
from group_perception.recordings.bag_writer import bag_writer
from group_perception.settings import PipelineSettings
from group_training.cli import main
from group_training.labelling import playback as playback_module
from group_training.labelling.pixels import MAX_SIZE, as_jpeg
from group_training.labelling.playback import Playback
from synthetic.images import raw_image
from synthetic.scenes import COCO, START, approach, edit, pose

R, G, B = COLOR = 200, 100, 30
Y, U, V = Image.new("RGB", (1, 1), COLOR).convert("YCbCr").getpixel((0, 0))
WHITE, SIZE = (255, 255, 255), 16


def raw(encoding, *rows, dtype="u1", repeat=SIZE):
    """Each of `rows` is a pattern. They are repeated, and padded at their ends."""
    pixels = np.array([row * repeat + [0] * 4 for row in rows] * (SIZE // len(rows) or 1), dtype)
    return SimpleNamespace(
        encoding=encoding,
        height=SIZE,
        width=SIZE,
        is_bigendian=dtype[0] == ">",
        step=pixels[0].nbytes,
        data=pixels.view(np.uint8).ravel(),
    )


def packed(name, kind, mode="RGB", color=COLOR, prefix=b"", size=SIZE):
    file = io.BytesIO()
    Image.new(mode, (size, size), color).save(file, kind)
    return SimpleNamespace(format=name, data=np.frombuffer(prefix + file.getvalue(), np.uint8))


@pytest.mark.parametrize(
    ("message", "color"),
    [
        (raw("rgb8", [R, G, B]), COLOR),
        (raw("bgr8", [B, G, R]), COLOR),
        (raw("8UC3", [B, G, R]), COLOR),
        (raw("rgba8", [R, G, B, 0]), COLOR),
        (raw("bgra8", [B, G, R, 0]), COLOR),
        (raw("bgr16", [0, 2000, 4000], dtype=">u2"), (255, 127, 0)),
        (raw("mono8", [G]), (G, G, G)),
        (raw("mono16", [900], dtype="<u2"), WHITE),
        (raw("16UC1", [900], dtype="<u2"), WHITE),
        (raw("32FC1", [2.5], dtype="<f4"), WHITE),
        (raw("32FC1", [np.nan], dtype="<f4"), (0, 0, 0)),
        (raw("bayer_rggb8", [R, G], [G, B], repeat=8), COLOR),
        (raw("bayer_gbrg8", [G, B], [R, G], repeat=8), COLOR),
        (raw("yuv422", [U, Y, V, Y], repeat=8), COLOR),
        (raw("yuv422_yuy2", [Y, U, Y, V], repeat=8), COLOR),
        (raw("nv21", *[[Y, Y]] * 16, *[[V, U]] * 8, repeat=8), COLOR),
        (packed("rgb8; jpeg compressed bgr8", "JPEG", size=2 * MAX_SIZE), COLOR),
        (packed("png", "PNG", "RGBA"), COLOR),
        (packed("16UC1; compressedDepth png", "PNG", "I;16", 900, bytes(12)), WHITE),
    ],
    ids=lambda value: getattr(value, "encoding", getattr(value, "format", "")),
)
def test_each_encoding_keeps_its_colour(message, color):
    picture = Image.open(io.BytesIO(as_jpeg(message))).convert("RGB")
    assert picture.width <= MAX_SIZE
    assert np.abs(np.asarray(picture) - np.array(color)).max() <= 4


@pytest.mark.parametrize("message", [raw("odd", [1]), raw("rgb8", [1]), packed("h264", "GIF")])
def test_what_cannot_be_shown_is_named(message):
    with pytest.raises(InputError, match=r"damaged, or '(odd|rgb8|h264)'"):
        as_jpeg(message)


@pytest.fixture
def playback(tmp_path):
    with closing(Playback(InputSettings(), PipelineSettings(), tmp_path)) as opened:
        yield opened


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize(
    ("arrival", "camera_clock"),
    [
        pytest.param(lambda t: t + SECOND // 3, lambda t: t, id="one clock"),
        pytest.param(lambda t: 10**18 + 3 * t, lambda t: t, id="slow simulation"),
        pytest.param(lambda t: 10**18 + t, lambda t: t - 60 * SECOND, id="own clock"),
        pytest.param(lambda t: t, lambda t: 0, id="unstamped"),
    ],
)
def test_images_are_found_by_the_peoples_clock(tmp_path, playback, storage, arrival, camera_clock):
    with bag_writer(path := tmp_path / "bag", storage=storage) as bag:
        write = bag.write
        bag.write = lambda topic, stamp, message: write(topic, arrival(stamp), message)
        for number, frame in enumerate(approach(welcome=True, rate=10)):
            picture = Image.new("RGB", (8, 8), (3 * number,) * 3)
            for topic in "/a/depth", "/b/color":
                bag.write(topic, frame.stamp, raw_image(bag, camera_clock(frame.stamp), picture))
            bag.write_frame(frame)
    assert playback.cameras(path) == ["/b/color", "/a/depth"]
    for second in 105, 100, 103:
        times, urls = zip(*playback.images(path, "/b/color", second)["images"], strict=True)
        assert times == pytest.approx(second + np.arange(10) / 10)
        first = Image.open(io.BytesIO(base64.b64decode(urls[0].split(",")[1])))
        assert first.getpixel((0, 0))[0] == pytest.approx(30 * (second - 100), abs=1)
    assert playback.images(path, "/b/color", 200)["images"] == []


def test_people_have_their_lasting_ids_heads_and_arms(tmp_path, playback, monkeypatch):
    def change(time, person):
        if person.id == "m1" and time > 4.95:
            person.points[COCO.joints.index("left_wrist"), 2] = 1.72
        return person._replace(id="renamed") if person.id == "m1" and time > 1 else person

    write_recording(path := tmp_path / "a.csv", edit(approach(welcome=True, rate=10), change))
    monkeypatch.setattr(playback_module, "READING_SECONDS", 0)
    assert list(playback.people(path, START + 4 * SECOND, START + 9 * SECOND)) == ["progress"]
    monkeypatch.setattr(playback_module, "READING_SECONDS", 60)
    clip = playback.people(path, START + 4 * SECOND, START + 9 * SECOND)
    assert (clip["start"], clip["end"], clip["isLast"]) == (104, 106.9, True)
    people = dict(clip["people"])
    assert sorted(people) == ["m0", "m1", "m2", "new"]
    assert [row[0] for row in people["m1"]] == list(range(30))
    assert [people["m1"][at][11] for at in (9, 10)] == [-54, 30]  # The wrist above the shoulder.
    assert people["m0"][-1][3] != people["m0"][-1][4]
    assert "ends before this" in playback.people(path, START + 9 * SECOND, 2 * START)["note"]


def test_nobody_is_drawn_in_a_gap(tmp_path, playback):
    scenes = [approach(welcome=True, figure=pose, rate=10, start=s) for s in (START, 10**6 * START)]
    write_recording(path := tmp_path / "a.csv", scenes[0] + scenes[1])
    assert playback.people(path, 2 * START, 3 * START)["people"] == []


def test_what_encounters_cached_plays_at_once_unless_it_is_stale(tmp_path, monkeypatch):
    def clip(seconds, **options):
        monkeypatch.setattr(playback_module, "READING_SECONDS", seconds)
        with closing(Playback(InputSettings(**options), PipelineSettings(), tmp_path)) as playback:
            return playback.people(path, START + 4 * SECOND, START + 9 * SECOND)

    write_recording(path := tmp_path / "a.csv", approach(welcome=True, rate=10))
    read = clip(60)
    assert main(["encounters", str(path), "--out", str(tmp_path)]) == 0
    assert clip(0) == read
    assert "progress" in clip(0, robot_id="other")
    path.write_text(path.read_text().replace("m0", "m7"))
    assert "m7" in dict(clip(60)["people"])
