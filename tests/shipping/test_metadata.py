"""What the packages say of themselves agrees with their sources."""

import ast
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import group_perception

ROOT = Path(__file__).parents[2]
MANIFESTS = sorted(ROOT.glob("src/*/package.xml"))
ROSDEP_KEYS = {
    "numpy": "python3-numpy",
    "onnxruntime": "python3-onnxruntime-pip",
    "rosbags": "python3-rosbags-pip",
    **dict.fromkeys(["apsw", "backports", "compression"], "python3-rosbags-pip"),  # With it.
    "scipy": "python3-scipy",
    "tf2_ros": "tf2_ros_py",
    "tqdm": "python3-tqdm",
    "yaml": "python3-yaml",
}
# Imported only for the feature that needs them; docs/install.md lists them.
OPTIONAL = {"mcap", "nav2_msgs", "torch"}
RUN_BY_LAUNCH_FILES = {
    "ros2bag",
    "ros2launch",
    "rosbag2_storage_default_plugins",
    "rosbag2_transport",
}


def imports(folder):
    names = set()
    for path in folder.glob("*/**/*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names.add(node.module)
    return {name.partition(".")[0] for name in names} - {*sys.stdlib_module_names, folder.name}


def test_every_package_has_one_version():
    versions = {path: ElementTree.parse(path).findtext("version") for path in MANIFESTS}
    for path in (ROOT / "pyproject.toml", *ROOT.glob("src/*/setup.py")):
        versions[path] = re.search(r'version ?= ?"(.+?)"', path.read_text())[1]
    versions["--version"] = group_perception.__version__
    assert len(set(versions.values())) == 1, versions


@pytest.mark.parametrize("package", ["group_models", "group_perception", "group_bringup"])
def test_package_xml_declares_what_is_imported_and_nothing_else(package):
    folder = ROOT / "src" / package
    declared = {each.text for each in ElementTree.parse(folder / "package.xml").iter("exec_depend")}
    imported = {ROSDEP_KEYS.get(name, name) for name in imports(folder) - OPTIONAL}
    assert declared - RUN_BY_LAUNCH_FILES == imported


def test_group_msgs_declares_the_packages_of_its_fields():
    folder = ROOT / "src/group_msgs"
    fields = "\n".join(path.read_text() for path in folder.glob("msg/*.msg"))
    declared = {each.text for each in ElementTree.parse(folder / "package.xml").iter("depend")}
    used = set(re.findall(r"^(\w+)/", fields, re.MULTILINE)) - {"group_msgs"}
    assert declared == used | {"action_msgs"}  # Humble builds no action without it.
