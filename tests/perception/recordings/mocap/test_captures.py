import json
import struct
from pathlib import Path

import numpy as np
import pytest

from group_models.layouts import POSE, builtin_layout
from group_perception.bodies import sight
from group_perception.errors import RecordingError
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording
from group_perception.recordings.mocap import capture
from group_training.cli import main
from group_training.encounters.evaluation.dataset import find_dataset
from group_training.simulation import Sensor, simulate
from synthetic import scenes, sensors
from synthetic.captures import motive_text, named_points, trc_text, write_c3d

TRIAL = simulate(2_000_001, layout="motive37", sensor=Sensor(rate=120), robot=False, group_size=3)
FRAMES = TRIAL.frames[:5]
MARKERS = named_points(FRAMES)
SOMEONE = FRAMES[0].people[0].id
ALONE = {name.split(":")[1]: at for name, at in MARKERS.items() if name.startswith(f"{SOMEONE}:")}
FORMATS = ["csv", "trc", "c3d"]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(capture, "BLOCK_FRAMES", 2)


@pytest.fixture
def write(tmp_path):
    def write(suffix, markers=MARKERS, **options):
        path = tmp_path / f"take.{suffix}"
        if suffix == "c3d":
            write_c3d(path, markers, **options)
        elif suffix == "trc":
            path.write_text(trc_text(markers, **options))
        else:
            path.write_text(motive_text({"Bone Marker": markers}, **options))
        return path

    return write


@pytest.fixture
def read_text(tmp_path):
    def read_text(text, suffix="csv", **settings):
        path = tmp_path / f"take.{suffix}"
        path.write_bytes(text.encode())
        return read(path, **settings)

    return read_text


def read(path, **settings):
    return list(read_recording(path, InputSettings(**settings)))


def assert_same(frames, markers=MARKERS):
    np.testing.assert_allclose([f.stamp / 1e9 for f in frames], np.arange(5) / 120, atol=1e-6)
    found = named_points(frames)
    assert found.keys() == markers.keys()
    np.testing.assert_allclose([found[name] for name in markers], [*markers.values()], atol=1e-5)


def still(x, y, z):
    return np.tile([x, y, z], (5, 1)).astype(float)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(("units", "up"), [("m", "y"), ("mm", "y"), ("mm", "z"), ("cm", "z")])
def test_units_and_up_axis_need_no_option_and_are_applied_once(write, suffix, units, up):
    path = write(suffix, units=units, up=up)
    assert_same(read(path))
    assert_same(read(path, units=units, up_axis=up))


def test_options_correct_a_header_and_outrank_the_body(read_text, write):
    assert_same(read_text(trc_text(MARKERS).replace("\tmm", "\tm"), "trc", units="mm"))
    lying = read(write("trc"), up_axis="z")
    assert all(sighting.fault.name == "IMPLAUSIBLE_BODY" for sighting in sight(lying[0].people))


@pytest.mark.parametrize("version", ["1.21", "1.23", "1.25"])
@pytest.mark.parametrize("separator", ":_ ")
def test_motive_versions_and_subject_prefixes(read_text, version, separator):
    markers = named_points(FRAMES, separator)
    strays = {"Unlabeled 12": still(1, 2, 3), **{name: at + 1 for name, at in markers.items()}}
    assert_same(read_text(motive_text({"Marker": strays, "Bone Marker": markers}, version=version)))


@pytest.mark.parametrize("suffix", FORMATS)
def test_occluded_points_are_missing_and_people_may_enter_late(write, suffix):
    markers = {name: at.copy() for name, at in MARKERS.items()}
    markers[f"{SOMEONE}:RToeIn"][3] = np.nan
    markers[f"{SOMEONE}:Chest"][3] = 0
    for at in markers.values():
        at[:2] = np.nan
    frames = read(write(suffix, markers, up="z"))
    assert [len(frame.people) for frame in frames] == [0, 0, 4, 4, 4]
    person, expected = frames[3].people[0], FRAMES[3].people[0].points.copy()
    expected[[5, 36]] = np.nan
    np.testing.assert_allclose(person.points, expected, atol=1e-5)


@pytest.mark.parametrize(
    "name",
    [
        *("vicon_cmu", "helen_hayes", "motive_core", "opensim_gait", "plug_in_gait", "davis"),
        *("vicon_segments", "plug_in_gait_sacrum", "openpose", "qualisys_cast", "qualisys_gait"),
    ],
)
def test_marker_sets_are_known_in_any_spelling(write, name):
    layout = builtin_layout(name)
    markers = {
        f"Ann_B:{joint.upper().replace('.', '_')}": still(row, 1, 2)
        for row, joint in enumerate(layout.joints)
    }
    (person,) = read(write("trc", markers))[0].people
    assert (person.id, person.layout) == ("Ann_B", layout)
    np.testing.assert_allclose(person.points[:, 0], range(len(layout.joints)))


def test_c3d_labels_past_the_first_255(write):
    markers = {f"{copy}{name}": at for copy in "ab" for name, at in MARKERS.items()}
    assert_same(read(write("c3d", markers)), markers)


def bones(torso_yaw, head_yaw):
    """Someone who at rest faces Motive's +z, which is our -y."""
    turn = np.array([np.cos(torso_yaw), np.sin(torso_yaw), 0])
    places = {"Chest": (0, 1.2), "Neck": (0, 1.45), "Head": (0, 1.55)}
    places |= {"LUArm": (0.18, 1.4), "RUArm": (-0.18, 1.4), "LShoulder": (0.04, 1.4)}
    places |= {"LThigh": (0.1, 0.9), "RThigh": (-0.1, 0.9)}
    return {
        f"Ann:{bone}": (
            still(1, 2, height) + left * turn,
            head_yaw if bone == "Head" else torso_yaw,
        )
        for bone, (left, height) in places.items()
    }


@pytest.mark.parametrize("up", "yz")
def test_bones_give_the_torso_and_the_gaze(read_text, up):
    (seen,) = sight(read_text(motive_text({"Bone": bones(0.5, 1.2)}, up=up))[0].people)
    assert seen.position == pytest.approx(1 + 2j)
    assert np.angle([seen.facing, seen.gaze]) + np.pi / 2 == pytest.approx([0.5, 1.2], abs=1e-3)


def test_the_37_markers_outrank_bones_and_bones_outrank_other_markers(read_text):
    markers = {f"Ann:{name}": at for name, at in ALONE.items()}
    for layout in ("motive37", "motive_bones"):
        frames = read_text(motive_text({"Bone": bones(0, 0), "Bone Marker": markers}))
        assert [person.layout.name for person in frames[0].people] == [layout]
        markers.popitem()


def test_bones_relative_to_their_parents_are_refused(read_text):
    with pytest.raises(RecordingError, match="export it with global coordinates"):
        read_text(motive_text({"Bone": bones(0, 0)}, space="Local"))


HATS = {"hat1": (still(0, -1, 1.7), 0.5), "hat2": (still(1, 3, 1.6), 1.0)}
BALL = {"ball": (still(2, 2, 0.1), 0.0)}


@pytest.mark.parametrize("up", "yz")
def test_rigid_bodies_at_head_height_are_people_without_a_heading(read_text, up):
    seen = sight(read_text(motive_text({"Rigid Body": HATS}, up=up))[0].people)
    assert [(s.person.id, s.position, s.facing) for s in seen] == [
        ("hat1", -1j, 0),
        ("hat2", 1 + 3j, 0),
    ]


def test_rigid_bodies_beside_a_prop_must_be_mapped(read_text):
    text = motive_text({"Rigid Body": HATS | BALL})
    with pytest.raises(RecordingError, match=r"rigid bodies hat1, hat2, ball; .* --rigid-bodies"):
        read_text(text)
    with pytest.raises(RecordingError, match="no rigid body 'cap'"):
        read_text(text, rigid_bodies=("cap=ann",))
    (ann,) = sight(read_text(text, rigid_bodies=("hat1=ann",))[0].people)
    assert (ann.person.id, ann.position) == ("ann", -1j)
    assert np.angle(ann.facing) == pytest.approx(0.5, abs=1e-4)


def test_beside_skeletons_only_the_robot_is_taken(read_text):
    bodies = HATS | {"robot": BALL["ball"]}
    people = read_text(motive_text({"Bone Marker": ALONE, "Rigid Body": bodies}))[0].people
    assert [(p.id, p.layout is POSE, p.is_robot) for p in people] == [
        ("person", False, False),
        ("robot", True, True),
    ]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", ",,,\n") + ",,,\n\n",
        lambda text: text.replace("\n\n", "\nSecond attempt\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t").replace("\n0\t0.000000", "\n0\t0"),
        lambda text: "Monday's take\n" + text.replace(",", ", ").rstrip(),
    ],
)
def test_a_resaved_export_reads_the_same(read_text, resave):
    assert_same(read_text(resave(motive_text({"Bone Marker": MARKERS}))))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:-200], "line 12: the last row is cut short"),
        (lambda text: text[:-1] + ",7\n", "line 12: the row has a stray separator"),
        (lambda text: text[:-1] + "x\n", r"line 12: '.*x' in column 113 is not a number"),
        (lambda text: text[:-1] + "e999\n", "line 12: .* is not finite"),
        (lambda text: text.replace("2,0.016667", "2,0.008333"), "line 10: the time 0.008333"),
        (lambda text: text.replace("Meters", "Feet"), "gives its unit as 'Feet'"),
        (lambda text: text.replace("Time (Seconds)", "X"), "lacks the header"),
        (lambda text: text.replace("Frame,", "0,"), "lacks the header"),
        (lambda text: text[: text.index("\n0,")], "no frame with a position"),
        (lambda text: text.replace("HeadSide", "Chest"), "has Chest 2 times for 'person'"),
    ],
)
def test_a_spoilt_export_is_refused(read_text, spoil, message):
    with pytest.raises(RecordingError, match=message):
        read_text(spoil(motive_text({"Bone Marker": ALONE})))


def with_header(text, change):
    *header, rows = text.split("\n", 5)
    return "\n".join([*map(change, header), rows])


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("PathFileType\t4\t(X/Y/Z)\t", "PathFileType  4\t(X/Y/Z) a,b"),
        lambda text: text.replace("PathFileType\t4\t(X/Y/Z)\t", "PathFileType 4 (X/Y/Z) "),
        lambda text: with_header(text, lambda line: line.replace("\t", "\t\t")),
        lambda text: with_header(text, lambda line: line.replace("\t\t\t", "\t")),
        lambda text: text.replace("\t148\tmm", "\t\t148\t\tmm"),
        lambda text: text.replace("\t148\tmm", "\t7\tmm"),
        lambda text: text.replace("\t148\tmm", "\t999999999999\tmm").rstrip(),
        lambda text: text.replace("\t148\tmm", "\t149\tmm").rstrip() + "\t1\t2\t3\n",
        lambda text: text.replace("\t", " "),
    ],
)
def test_a_trc_reads_the_same_from_any_writer(read_text, resave):
    assert resave(trc_text(MARKERS)) != trc_text(MARKERS)
    assert_same(read_text(resave(trc_text(MARKERS)), "trc"))


def test_an_unnamed_trc_marker_never_shifts_the_others(read_text):
    (person,) = read_text(trc_text(ALONE).replace("HeadSide", ""), "trc")[0].people
    found = dict(zip(person.layout.joints, person.points, strict=True))
    np.testing.assert_allclose(found["RToeIn"], ALONE["RToeIn"][0], atol=1e-5)
    with pytest.raises(RecordingError, match="36 marker names for 37 markers"):
        read_text(trc_text(ALONE).replace("HeadSide\t\t\t", ""), "trc")


def test_a_repeated_name_is_harmless_on_the_same_joint(read_text):
    text = trc_text(MARKERS | {"medial": MARKERS[f"{SOMEONE}:LKneeOut"] + 0.05})
    assert_same(read_text(text.replace("medial", f"{SOMEONE}:LKneeOut"), "trc"))


@pytest.fixture
def take(tmp_path):
    """A file for each person, as Pose2Sim writes them."""
    (folder := tmp_path / "take").mkdir()
    for person in FRAMES[0].people:
        own = {n.split(":")[1]: at for n, at in MARKERS.items() if n.split(":")[0] == person.id}
        (folder / f"walk_{person.id}_filtered.trc").write_text(trc_text(own))
    return folder


def test_several_files_are_one_take(take, capsys):
    files = sorted(take.iterdir())
    files[0].write_text(files[0].read_text().replace("\t0.008333\t", "\t0.0083333\t"))
    assert_same(read(take))
    assert_same(read(files))
    assert main(["groups", *map(str, files)]) == 0
    assert len({row.split(",")[0] for row in capsys.readouterr().out.splitlines()[1:]}) == 5


def test_a_folder_is_one_take_in_a_dataset(take):
    labels = take.with_name("labels.csv")
    labels.write_text(
        "recording,start,end,newcomer,members,label,split_group\ntake,0,1,a,b|c,ignore,\n"
    )
    assert list(find_dataset([take.parent], None).recordings) == [take]
    assert list(find_dataset([take], labels).recordings) == [take]


def test_a_copy_or_another_take_is_not_joined(take, write):
    (take / "walk_raw.trc").write_text(trc_text({name: at + 0.01 for name, at in ALONE.items()}))
    with pytest.raises(RecordingError, match="hold the same person"):
        read(take)
    elsewhere = {name: at + 9 for name, at in MARKERS.items()}
    with pytest.raises(RecordingError, match="hold the same person"):
        read([write("trc"), write("c3d", elsewhere)])
    with pytest.raises(RecordingError, match=r"take\.trc ends before .*take\.c3d starts"):
        read([write("trc"), write("c3d", ALONE, first=100)])


def test_c3d_frames_may_be_numbered_from_0(write):
    path = write("c3d")
    data = path.read_bytes()
    path.write_bytes(data[:6] + struct.pack("<2H", 0, 4) + data[10:])
    assert_same(read(path))


def test_c3d_frames_past_the_headers_65535(write):
    frames = read(write("c3d", first=65533))
    assert [round(frame.stamp * 120e-9) for frame in frames] == list(range(65532, 65537))


def test_c3d_points_may_be_integers(write):
    found = named_points(read(write("c3d", scale=0.5)))
    np.testing.assert_allclose([found[name] for name in MARKERS], [*MARKERS.values()], atol=1e-3)


def test_a_c3d_may_repeat_a_parameter_and_contradict_its_scale(write):
    path = write("c3d", texts={"WEIGHT1": "70", "WEIGHT2": "71"})
    data = path.read_bytes().replace(b"WEIGHT2", b"WEIGHT1")
    path.write_bytes(data[:12] + struct.pack("<f", -0.01) + data[16:])
    assert_same(read(path))


def test_c3d_labels_cut_to_four_letters_are_completed(write):
    names = ["L.Shoulder", "R.Shoulder", "L.ASIS", "R.ASIS", "L.Wrist"]
    markers = {name.replace(".", "")[:4].upper(): still(n, 1, 2) for n, name in enumerate(names)}
    (person,) = read(write("c3d", markers, texts={"DESCRIPTIONS": names}))[0].people
    assert person.layout.name == "helen_hayes"
    assert person.points[person.layout.joints.index("L.Wrist"), 0] == pytest.approx(4)


@pytest.mark.parametrize("up", "yz")
def test_a_c3d_states_its_up_axis_and_bodies_outrank_that(write, up):
    hips = {"l asis": still(1, 2, 0.9), "r asis": still(1.2, 2, 0.9)}
    (seen,) = sight(read(write("c3d", hips, up=up, texts={"Y_SCREEN": f"+{up.upper()}"}))[0].people)
    assert seen.position == pytest.approx(1.1 + 2j)
    assert_same(read(write("c3d", up=up, texts={"Y_SCREEN": "+Z" if up == "y" else "+Y"})))


def test_a_damaged_c3d_is_read_or_refused(write):
    path, rng = write("c3d", ALONE), np.random.default_rng(0)
    whole, refused = np.frombuffer(path.read_bytes(), np.uint8), 0
    for _ in range(200):
        data = whole.copy()
        data[rng.integers([24, 1500, 1500, len(data)])] = rng.integers(256, size=4)
        path.write_bytes(data.tobytes())
        try:
            read(path)
        except RecordingError:
            refused += 1
    assert 0 < refused < 200


@pytest.mark.parametrize(("size", "message"), [(100, "not a valid C3D"), (-3000, "3 of its 5")])
def test_a_cut_c3d_is_refused(write, size, message):
    path = write("c3d")
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(RecordingError, match=message):
        read(path)


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_file_without_a_person_is_refused_with_what_it_holds(write, suffix):
    with pytest.raises(RecordingError, match=r"no person .* markers Wand:Tip, Wand:Head;"):
        read(write(suffix, {"Wand:Tip": still(1, 1, 1), "Wand:Head": still(1, 1, 2)}))


@pytest.mark.parametrize("suffix", FORMATS)
def test_one_person_yields_no_encounters(write, suffix, capsys):
    assert main(["recognize", str(write(suffix, ALONE)), "--model", "geometric"]) == 0
    assert "No encounters" in capsys.readouterr().err


def test_recognize_finds_the_encounter_in_an_export(write, capsys):
    path = write("csv", named_points(TRIAL.frames[::4]), rate=30)
    (label,) = TRIAL.labels
    roles = ["--members", ",".join(label.members), "--newcomers", label.newcomer]
    assert main(["recognize", str(path), "--model", "geometric", *roles]) == 0
    assert f",{'|'.join(label.members)},{label.newcomer}," in capsys.readouterr().out


@pytest.mark.parametrize("name", ["davis", "helen_hayes", "plug_in_gait_sacrum"])
def test_markers_on_the_front_of_the_pelvis_do_not_pass_for_a_mirror_image(write, capsys, name):
    def marked(person):
        points = person.points.copy()
        points[11:13] += 0.5 * np.cross(points[11] - points[12], (0, 0, 1))
        points[:5] = np.nan
        return sensors.as_layout(person._replace(points=points), name)

    frames = scenes.approach(welcome=True, rate=10)
    frames = [frame._replace(people=tuple(map(marked, frame.people))) for frame in frames]
    assert main(["recognize", str(write("c3d", named_points(frames), rate=10))]) == 0
    assert "1 accommodate" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "layout", "count"),
    [
        ("motive_csv/v123_skeleton_bones_only.csv", "motive_bones", 1000),
        ("motive_csv/v125_skeleton_bonemarkers.csv", "motive_bones", 32),
        ("c3d_trc/cmu_02_01_walk.c3d", "vicon_cmu", 343),
        ("c3d_trc/subject01_walk1.trc", "opensim_gait", 151),
    ],
)
def test_real_people_are_upright_and_look_ahead(shared_data, name, layout, count):
    seen = [s for frame in read(shared_data / name) for s in sight(frame.people)]
    assert len(seen) == count
    assert {(s.person.layout.name, s.fault.name) for s in seen} == {(layout, "NONE")}
    assert 1.4 < np.median([np.nanmax(s.person.points[:, 2]) for s in seen]) < 1.9
    assert np.mean([s.gaze / s.facing for s in seen]).real > 0.9


def test_a_real_walker_faces_along_the_path(shared_data):
    seen = [sight(frame.people)[0] for frame in read(shared_data / "c3d_trc/cmu_02_01_walk.c3d")]
    path = seen[-1].position - seen[0].position
    assert abs(path) > 3
    assert all(abs(np.angle(s.facing / path)) < 0.4 for s in seen)


@pytest.mark.parametrize(
    ("name", "layout", "left_toe", "left_heel"),
    [
        ("motive_csv/v123_skeleton_bones_only.csv", "motive_bones", "LToe", "LFoot"),
        ("motive_csv/v125_skeleton_bonemarkers.csv", "motive_core", "LToeTip", "LHeel"),
        ("c3d_trc/subject01_walk1.trc", "opensim_gait", "L.Toe.Tip", "L.Heel"),
    ],
)
def test_real_people_face_where_their_toes_point(
    shared_data, tmp_path, name, layout, left_toe, left_heel
):
    """These stay in place, so their feet show that nothing is mirrored."""
    facing = [sight(frame.people)[0].facing for frame in read(shared_data / name)]
    body = builtin_layout(layout).to_mapping()
    body["joints"] = [*dict.fromkeys([left_toe, left_heel, *body["joints"]])]
    (tmp_path / "feet.yaml").write_text(json.dumps(body))
    # Without the word Rotation, bones no longer outrank markers.
    copy = tmp_path / Path(name).name
    copy.write_bytes((shared_data / name).read_bytes().replace(b"Rotation", b""))
    frames = read(copy, layouts=(str(tmp_path / "feet.yaml"),))
    feet = np.array([[complex(*point[:2]) for point in f.people[0].points[:2]] for f in frames])
    assert abs(np.angle(np.nansum((feet[:, 0] - feet[:, 1]) / facing))) < 0.8


def test_a_name_that_swallowed_the_file_is_cut_short_in_a_message():
    assert capture.listed("markers", ["a", "b\n" * 5000]) == f"markers a, {'b ' * 48}b..."


@pytest.mark.parametrize("name", ["v121_rigidbody_cmu.csv", "v123_rigidbody_grvc.csv"])
def test_real_props_are_refused(shared_data, name):
    with pytest.raises(RecordingError, match="holds no person that is known, but rigid bodies"):
        read(shared_data / "motive_csv" / name)
