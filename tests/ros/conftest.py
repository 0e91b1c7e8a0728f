"""Fixtures for tests on real rclpy and DDS. Test modules here may import ROS at the top."""

import os
from contextlib import ExitStack
from importlib.util import find_spec

import pytest

# scripts/env.sh sets this to what `make setup` installed: official, wheels or none.
PROMISED_ROS = os.environ.get("GROUP_BEHAVIOR_ROS")
MISSING = [name for name in ("rclpy", "group_msgs", "group_bringup") if find_spec(name) is None]


class ModuleWithoutRos(pytest.Module):
    def collect(self):
        missing = f"cannot import {', '.join(MISSING)}"
        if PROMISED_ROS == "none":
            pytest.skip(f"{missing}: the set-up has neither an official ROS 2 nor the wheels")
        if PROMISED_ROS is None:
            pytest.skip(f"{missing}: run 'make test', or 'source scripts/env.sh' first")
        pytest.fail(f"{missing}, though the set-up uses ROS 2 ({PROMISED_ROS})", pytrace=False)


def pytest_pycollect_makemodule(module_path, parent):
    return ModuleWithoutRos.from_parent(parent, path=module_path) if MISSING else None


@pytest.fixture(autouse=True)
def ros_domain(tmp_path, monkeypatch):
    """A domain on loopback that no other test is using."""
    from group_bringup.isolation import private_domain

    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "ros_log"))
    with private_domain() as domain:
        yield domain


@pytest.fixture
def probe(ros_domain):
    """An rclpy node with `collect`, `connect`, `spin_until` and `spin_for`."""
    from group_bringup.probe import open_probe

    with open_probe() as node:
        yield node


@pytest.fixture
def start_node(ros_domain):
    """Starts installed nodes; takes NodeProcess's arguments. SIGINT stops them after the test."""
    from group_bringup.node_process import NodeProcess

    with ExitStack() as running:

        def start(parameters=None, **options):
            node = running.enter_context(NodeProcess(parameters, **options))
            running.callback(lambda: print(node.output))  # pytest shows it on failure
            return node

        yield start
