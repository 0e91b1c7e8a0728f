"""Runs the manual's examples, and checks the names in those that cannot run."""

import ast
import os
import re
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from manual.inputs import fill_in_labels, provide
from manual.pages import PAGES, ROOT, steps

from group_perception.cli import parse
from group_training.cli import COMMANDS


def pages_with(wanted):
    pages = [page for page in PAGES if any(map(wanted, steps(page.read_text("utf-8"))))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


def run(step, folder):
    provide(step.text, folder)
    program = [sys.executable] if step.language == "python" else ["bash", "-o", "pipefail"]
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": f"{ROOT}{os.pathsep}{os.environ.get('PYTHONPATH', '')}",
    }
    result = subprocess.run(
        [*program, "-c", step.text],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert result.returncode == 0, f"line {step.line}: {step.text}\n{result.stderr}"
    if step.text.startswith("group-behavior encounters"):
        fill_in_labels(folder)


def launch_source(name):
    """A launch file's text, with that of the files it includes and of the shared arguments."""
    files = f"launch/{name}", "group_bringup/launching.py"
    text = "".join((ROOT / "src/group_bringup" / file).read_text() for file in files)
    included = set(re.findall(r'"(\w+\.launch\.py)"', text)) - {name}
    return text + "".join(map(launch_source, included))


def check(command):
    words = [word for word in shlex.split(command) if not re.match(r"[A-Z_]+=", word)]
    match words:
        case ["group-behavior", *arguments]:
            parse(COMMANDS, arguments)
        case ["torchrun", *arguments]:
            parse(COMMANDS, arguments[arguments.index("group_training.cli") + 1 :])
        case ["make", *targets]:
            known = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
            assert set(targets) <= set(known), command
        case ["ros2", "launch", "group_bringup", file, *arguments]:
            source = launch_source(file)
            for name in (word.partition(":=")[0] for word in arguments if ":=" in word):
                assert f'"{name}"' in source, command
        case ["ros2", "run", package, executable, *_] if package.startswith("group_"):
            assert f'"{executable} = ' in (ROOT / "src" / package / "setup.py").read_text(), command
        case [python, "-m", module, *_] if python.endswith("python"):
            assert find_spec(module), command
    for path in re.findall(r"(?<![\w/])(?:docker|scripts|requirements)/[\w./-]+", command):
        assert (ROOT / path).exists(), command


@pages_with(lambda step: not step.not_run)
def test_the_examples_run_as_written(page, tmp_path):
    for step in steps(page.read_text("utf-8")):
        if not step.not_run:
            run(step, tmp_path)


@pages_with(lambda step: step.not_run)
def test_the_other_examples_name_what_exists(page):
    for step in steps(page.read_text("utf-8")):
        if step.language == "python":
            ast.parse(step.text)
        elif step.not_run:
            check(step.text)


@pytest.mark.parametrize(
    "command",
    [
        "group-behavior recognize take.csv --colour red",
        "torchrun -m group_training.cli train lab",
        "make coffee",
        "ros2 launch group_bringup replay.launch.py colour:=red",
        "ros2 run group_bringup absent",
        "python -m benchmarks.absent",
        "source scripts/absent.sh",
    ],
)
def test_an_outdated_command_is_noticed(command):
    with pytest.raises((AssertionError, SystemExit)):
        check(command)


def test_markers_choose_commands_of_the_next_block_only():
    block = "```bash\nfirst \\\n a  # why\n# a remark\nsecond\n```\n"
    markers = '<!-- not run "first": no sensor -->\n<!-- shortened "second": --quick -->\n'
    assert [(step.text.split(), step.not_run) for step in steps(markers + block + block)] == [
        (["first", "a"], "no sensor"),
        (["second", "--quick"], ""),
        (["first", "a"], ""),
        (["second"], ""),
    ]


@pytest.mark.parametrize(
    "marker",
    ["<!-- not run -->", '<!-- not run "absent": why -->', "<!-- not run: why -->\n\nText"],
)
def test_a_marker_without_a_reason_or_a_command_is_refused(marker):
    with pytest.raises(AssertionError):
        steps(f"{marker}\n```bash\ntrue\n```\n")
