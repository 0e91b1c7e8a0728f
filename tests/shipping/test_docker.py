"""What can be known of the images without building them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "docker/Dockerfile").read_text()
SERVICES = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]
STAGES = re.findall(r"^FROM \S+ AS (\w+)$", DOCKERFILE, re.MULTILINE)


def test_the_default_image_is_the_cpu_one_and_no_image_runs_as_root():
    assert STAGES[-1] == "cpu"
    assert re.findall(r"^USER (.+)", DOCKERFILE, re.MULTILINE) == ["1000:1000"]


@pytest.mark.parametrize("name", SERVICES)
def test_a_service_builds_a_stage_and_has_no_network(name):
    build = SERVICES[name]["build"]
    assert (ROOT / "docker" / build["context"] / build["dockerfile"]).is_file()
    assert build["target"] in STAGES
    assert SERVICES[name]["network_mode"] == "none"


def test_rosdep_leaves_exactly_pips_packages_to_the_venv():
    manifests = "".join(path.read_text() for path in ROOT.glob("src/*/package.xml"))
    skipped = re.search(r'--skip-keys "(.+?)"', DOCKERFILE)[1].split()
    assert set(skipped) == set(re.findall(r">([\w-]+-pip)<", manifests))


def test_each_script_is_executable():
    scripts = re.findall(r"(?:scripts|docker)/\w+\.sh", DOCKERFILE)
    assert scripts
    assert all(os.access(ROOT / script, os.X_OK) for script in scripts)


def test_the_image_installs_each_released_message_package_that_the_ros_tests_name():
    tests = "".join(path.read_text() for path in ROOT.glob("tests/ros/*.py"))
    manifests = "".join(path.read_text() for path in ROOT.glob("src/*/package.xml"))
    named = set(re.findall(r'(?:needs|importorskip)\("(\w+_msgs)', tests))
    present = DOCKERFILE.replace("-", "_") + manifests
    assert {name for name in named if name not in present} == {"people_msgs", "yolo_msgs"}


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("pytest.importorskip('absent_msgs')", 1),
        ("pytestmark = pytest.mark.skip('needs tf2_ros')", 1),
        ("pytestmark = pytest.mark.skip('needs yolo_msgs, tf2_ros')", 1),
        ("pytestmark = pytest.mark.skip('needs yolo_msgs')", 0),
        ("pytestmark = pytest.mark.skip('zed_msgs is installed')", 0),
    ],
)
def test_the_test_stage_fails_on_a_skip_for_want_of_ros(tmp_path, monkeypatch, line, status):
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    (tmp_path / "tests/ros").mkdir(parents=True)
    (tmp_path / "conftest.py").write_text((ROOT / "conftest.py").read_text())
    (tmp_path / "tests/test_other.py").write_text("def test(): pass")
    (tmp_path / "tests/ros/test_it.py").write_text(f"import pytest\n{line}\ndef test(): pass")
    command = [sys.executable, "-m", "pytest", "--require-ros"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, "1 passed" in result.stdout) == (status, True), result.stdout
