import numpy as np
import pytest

from group_models.errors import GroupBehaviorError
from group_models.layouts import builtin_layout
from group_training.cli import main
from group_training.simulation import MotionLibrary, Sensor, simulate
from group_training.simulation.bodies.bvh import read_bvh
from group_training.simulation.bodies.figure import skeletons
from group_training.simulation.motion import Motion

COCO = builtin_layout("coco17")
TIMES = np.arange(0, 8, 0.1)


def joint(name, offset, inside=""):
    return f"JOINT {name} {{ OFFSET {offset} CHANNELS 3 Zrotation Xrotation Yrotation {inside} }}"


def limb(side, names, origin, bone):
    end = joint(side + names[2], f"0 -{bone} 0", "End Site { OFFSET 0 0 1 }")
    return joint(side + names[0], origin, joint(side + names[1], f"0 -{bone} 0", end))


def write_take(path, speed):
    """Y is up and the figure goes along z, in centimetres, swinging its legs if it moves."""
    legs, arms = ("UpLeg", "Leg", "Foot"), ("Arm", "ForeArm", "Hand")
    body = [limb("Left", legs, "10 0 0", 42), limb("Right", legs, "-10 0 0", 42)]
    body += [limb("Left", arms, "20 50 0", 28), limb("Right", arms, "-20 50 0", 28)]
    seconds, rows = np.arange(120) / 30, np.zeros((120, 45))
    rows[:, 1], rows[:, 2] = 90, 100 * speed * seconds
    rows[:, 7] = 25 * speed * np.sin(2 * np.pi * seconds)
    rows[:, 16] = -rows[:, 7]
    path.write_text(
        "HIERARCHY ROOT Hips { OFFSET 0 0 0 CHANNELS 6 Xposition Yposition Zposition Zrotation"
        f" Xrotation Yrotation {' '.join(body)} {joint('Head', '0 70 0')} }}\n"
        f"MOTION\nFrames: 120\nFrame Time: {1 / 30}\n{' '.join(map(str, rows.flat))}"
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    write_take(folder / "stand.bvh", 0.0)
    write_take(folder / "walk.bvh", 1.0)
    return folder


def stride(library, speed):
    """The deviation of the distance from one ankle to the other, along the way."""
    still = np.zeros((len(TIMES), 1), int)
    motion = Motion(speed * TIMES[:, None] + 0j, *[still] * 7)
    rng = np.random.default_rng(0)
    body = skeletons(rng, motion, TIMES, COCO, library.play(rng, motion, TIMES))[:, 0]
    left, right = (body[:, COCO.joints.index(f"{side}_ankle")] for side in ("left", "right"))
    assert (left - right)[:, 1].mean() > 0
    return (left - right)[:, 0].std()


def test_joints_follow_their_parents_rotation_with_z_up(folder):
    take = read_bvh(folder / "walk.bvh")
    swing = np.radians(25 * np.sin(2 * np.pi / 6))
    assert take.rate == pytest.approx(30)
    assert take.positions["LeftFoot"][5] == pytest.approx(
        [10, 84 * np.sin(swing) - 100 / 6, 90 - 84 * np.cos(swing)]
    )


def test_a_walker_gets_the_walk_and_someone_still_the_stand(folder):
    library = MotionLibrary([folder])
    assert stride(library, 1.0) > 0.3
    assert stride(library, 0.0) < 0.01


def test_so_they_do_from_the_public_recordings(shared_data):
    library = MotionLibrary([shared_data / "bvh_cmu", shared_data / "bvh_accad"])
    assert stride(library, 1.0) > 0.2 > 0.08 > stride(library, 0.0)
    assert "NSF EIA-0196217" in library.credit
    assert "ACCAD" in library.credit


def test_recorded_bodies_do_not_foretell_the_reaction(folder):
    def before_reaction(seed, label, motion):
        trial = simulate(seed, label=label, sensor=Sensor(10), robot=False, motion=motion)
        return [[p.points for p in f.people] for f in trial.frames if f.stamp < trial.reaction]

    library, recorded = MotionLibrary([folder]), 0
    for seed in range(8):
        welcome = before_reaction(seed, "accommodate", library)
        np.testing.assert_allclose(welcome, before_reaction(seed, "ignore", library), atol=1e-9)
        recorded += not np.allclose(welcome, before_reaction(seed, "accommodate", None))
    assert 0 < recorded < 8


def test_a_dataset_credits_its_motion(folder, tmp_path):
    assert main(["simulate", "--out", str(tmp_path), "--scenes", "1", "--motion", str(folder)]) == 0
    assert f"Body motion from {folder.name}." in (tmp_path / "SOURCE.txt").read_text()


def test_a_folder_without_motion_or_with_a_broken_file_is_named(tmp_path):
    with pytest.raises(GroupBehaviorError, match=r"There is no motion in .*absent"):
        MotionLibrary([tmp_path / "absent"])
    (tmp_path / "notes.bvh").write_text("walk, then stand")
    with pytest.raises(GroupBehaviorError, match=r"notes\.bvh is not a BVH file"):
        MotionLibrary([tmp_path])
