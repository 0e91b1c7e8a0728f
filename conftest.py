import math
import os
import re
from pathlib import Path

import pytest
from hypothesis import settings

from group_training.parallel import using_workers

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # Humble's messages always check their fields' types.

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

# Reasons to skip in tests/ros that no official ROS 2 can remove. Jazzy has no release of
# people_msgs or yolo_msgs, and some tests are of what happens without a package.
LASTING_SKIPS = re.compile(r"needs (people|yolo)_msgs$|is installed$|CUDA|/proc|public recordings")


def pytest_addoption(parser):
    parser.addoption(
        "--require-ros", action="store_true", help="fail if a test skips for want of a ROS package"
    )


def pytest_sessionfinish(session):
    if not session.config.getoption("require_ros"):
        return
    terminal = session.config.pluginmanager.get_plugin("terminalreporter")
    for report in terminal.stats.get("skipped", ()):
        *_, reason = report.longrepr
        if report.nodeid.startswith("tests/ros") and not LASTING_SKIPS.search(reason):
            terminal.write_line(f"\nERROR {report.nodeid} must run here. {reason}", red=True)
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def one_quiet_process():
    """Commands run here, where tests can watch them, and print the same on a slow machine."""
    with using_workers(1), pytest.MonkeyPatch.context() as patch:
        patch.setattr("group_perception.cli.progress.SHORTEST_PAUSE", math.inf)
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public recordings, which is not part of the repository."""
    folder = Path(__file__).parents[1] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public recordings in ../shared/data are absent")
    return folder
