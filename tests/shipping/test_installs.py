"""Installs the project as its users do, into empty environments: `make test-installs`."""

import csv
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import PathDistribution
from pathlib import Path

import pytest

from group_perception import __version__

pytestmark = pytest.mark.installs

ROOT = Path(__file__).parents[2]
DEMO_BAG = ROOT / "src/group_bringup/bags/demo"
JAZZY_NUMPY = "numpy==1.26.*"
# What would let this checkout's workspace stand in for the install under test.
INHERITED = re.compile(r"PYTHONPATH|LD_LIBRARY_PATH|VIRTUAL_ENV|\w+_PREFIX_PATH|_ROS_WHEELS\w+")


def run(*command, cwd, status=0, **variables):
    environment = {name: text for name, text in os.environ.items() if not INHERITED.fullmatch(name)}
    result = subprocess.run(
        command, cwd=cwd, env=environment | variables, capture_output=True, encoding="utf-8"
    )
    assert result.returncode == status, f"{command}\n{result.stdout}\n{result.stderr}"
    return result


def copy_checkout(folder):
    """A repository of the files as they are now, committed or not."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.stdout.split("\0"):
        if name and (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    author = "-c", "user.name=test", "-c", "user.email=test@example.org"
    for words in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "--message=Copy"]):
        run("git", *words, cwd=folder)
    return folder


def interpreter(version):
    for python in (sys.executable, shutil.which(f"python{version}")):
        check = [python, "-c", "import ensurepip, sys; print(sys.version)"]
        if python and subprocess.run(check, capture_output=True).stdout.startswith(
            version.encode()
        ):
            return python
    pytest.skip(f"no working python{version} is on PATH")


def install(python, folder, *packages):
    """A new environment with only `packages`; returns its folder of programs."""
    run(python, "-m", "venv", "venv", cwd=folder)
    run(folder / "venv/bin/pip", "install", "--no-compile", *packages, cwd=folder)
    return folder / "venv/bin"


def package_files(checkout):
    """The files of the Python packages, by their paths once installed."""
    return {
        Path(folder, name).relative_to(package.parent)
        for package in (*checkout.glob("src/group_*/group_*"), checkout / "training/group_training")
        if package.suffix != ".egg-info"
        for folder, _, names in os.walk(package, followlinks=True)
        for name in names
    }


def assert_recognizes(programs, folder):
    run(programs / "group-behavior", "recognize", DEMO_BAG, "--out", "decisions.csv", cwd=folder)
    rows = csv.DictReader((folder / "decisions.csv").read_text("utf-8-sig").splitlines())
    assert {row["behavior"].lower() for row in rows} >= {"accommodate", "ignore"}


def assert_evaluates(programs, folder):
    for words in ("simulate --out scenes --scenes 2", "evaluate scenes --out results"):
        run(programs / "group-behavior", *words.split(), cwd=folder)
    assert (folder / "results/report.html").is_file()


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    return copy_checkout(tmp_path_factory.mktemp("checkout"))


@pytest.fixture(scope="module")
def wheel(checkout, tmp_path_factory):
    """Built from the sdist, which lies beside it."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, cwd=checkout)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_of_its_packages(checkout, wheel):
    held = {Path(name) for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert held == set(package_files(checkout))


def test_the_wheel_recognizes_without_torch_and_says_how_to_train(wheel, tmp_path):
    programs = install(sys.executable, tmp_path, wheel)
    assert "torch" not in run(programs / "pip", "freeze", cwd=tmp_path).stdout
    assert_recognizes(programs, tmp_path)
    assert_evaluates(programs, tmp_path)

    train = "train", "scenes", "--out", "run"
    refusal = run(programs / "group-behavior", *train, cwd=tmp_path, status=1).stderr
    sentence, _, command = refusal.rpartition(": ")
    python, *words = shlex.split(command)
    assert sentence.endswith("install the train extra with")
    assert (Path(python).parent, words[:3]) == (programs, ["-m", "pip", "install"])
    packages = {word.partition(">")[0] for word in words}
    assert {"torch", "onnx", "onnxscript", "scikit-learn"} <= packages


def test_the_sdist_works_with_the_lowest_declared_versions(wheel, tmp_path):
    python = interpreter("3.10")
    (metadata,) = (path for path in zipfile.Path(wheel).iterdir() if ".dist-info" in path.name)
    needs = [need for need in PathDistribution(metadata).requires if "extra ==" not in need]
    lowest = [need.replace(">=", "==") for need in needs]
    programs = install(python, tmp_path, *wheel.parent.glob("*.tar.gz"), *lowest)
    assert_recognizes(programs, tmp_path)
    assert_evaluates(programs, tmp_path)


def test_a_git_url_works_on_jazzys_python_and_numpy(checkout, tmp_path):
    programs = install(interpreter("3.12"), tmp_path, f"git+{checkout.as_uri()}", JAZZY_NUMPY)
    assert_recognizes(programs, tmp_path)
    assert_evaluates(programs, tmp_path)


@pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"),
    reason="the ROS 2 wheels are for x86_64 Linux",
)
def test_a_colcon_install_runs_the_demo_and_the_command_without_its_sources(wheel, tmp_path):
    python, workspace = interpreter("3.12"), tmp_path / "workspace"
    clone = copy_checkout(workspace / "src/group_behavior")
    manifests = "".join(path.read_text() for path in clone.glob("src/*/package.xml"))
    declared = set(re.findall(r"depend>python3-(\w+)", manifests.replace("-yaml", "-pyyaml")))
    ros = [f"-r{clone}/requirements/{name}.txt" for name in ("colcon", "ros-jazzy-wheels")]
    programs = install(python, tmp_path, *ros, *declared, JAZZY_NUMPY)
    run(programs / "python", clone / "scripts/repair_ros_wheels.py", cwd=tmp_path)
    underlay = {
        "AMENT_PREFIX_PATH": str(programs.parent),
        "CMAKE_PREFIX_PATH": str(programs.parent),
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
    }
    expected = {path for path in package_files(clone) if path.parts[0] != "group_training"}

    run("colcon", "build", "--packages-up-to", "group_bringup", cwd=workspace, **underlay)
    for name in ("src", "build"):
        shutil.rmtree(workspace / name)

    libraries = workspace.glob("install/*/lib/*/site-packages")
    installed = {path.relative_to(each) for each in libraries for path in each.glob("**/*.*")}
    assert expected - installed == set()
    assert not [path for path in workspace.glob("install/**/*") if not path.exists()]
    demo = "source install/setup.bash && install/group_bringup/lib/group_bringup/demo"
    output = run("bash", "-c", demo, cwd=workspace, **underlay).stdout
    assert output.index("ACCOMMODATE") < output.index("IGNORE")

    def command(*words, status=0):
        sourced = 'source install/setup.bash && "$@"'
        return run("bash", "-c", sourced, "bash", *words, cwd=workspace, status=status, **underlay)

    # The second is what `ros2 run group_perception group-behavior` starts.
    for program in "group-behavior", "install/group_perception/lib/group_perception/group-behavior":
        assert command(program, "--version").stdout == f"group-behavior {__version__}\n"
    assert ",accommodate," in command("group-behavior", "recognize", DEMO_BAG).stdout
    assert "|" in command("group-behavior", "groups", DEMO_BAG).stdout
    assert "trained_on" in command("group-behavior", "info").stdout
    simulate = "group-behavior", "simulate", "--scenes", "1", "--out", "scenes"
    assert "-m pip install" in command(*simulate, status=2).stderr
    run(programs / "pip", "install", "--no-deps", wheel, cwd=tmp_path)
    assert "install/group_perception" in command("which", "group-behavior").stdout
    command(*simulate)
    assert (workspace / "scenes/labels.csv").is_file()
