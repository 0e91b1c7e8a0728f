import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from group_models.atomic import atomic_path

WRITER = """
import sys
from pathlib import Path
from group_models.atomic import atomic_path

with atomic_path(Path(sys.argv[1])) as partial:
    partial.write_text("new")
    print(flush=True)
    sys.stdin.read()
"""


def half_written(path):
    """A process that is amid writing `path`, and finishes when its input closes."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    child = subprocess.Popen([sys.executable, "-c", WRITER, path], **pipes)
    child.stdout.readline()
    return child


def write(path, text):
    with atomic_path(path) as partial:
        partial.write_text(text)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_killed_writes_keep_the_old_file_and_do_not_pile_up(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    (tmp_path / ".partial-mine/new").mkdir(parents=True)
    for _ in range(3):
        with half_written(path) as child:
            child.send_signal(signal.SIGKILL)
        assert path.read_text() == "old"
        assert len(names(tmp_path)) == 3
    write(tmp_path / "other.csv", "")
    assert names(tmp_path) == [".partial-mine", "other.csv", "out.csv"]


def test_a_write_in_progress_is_no_leftover(tmp_path):
    with half_written(tmp_path / "out.csv") as child:
        write(tmp_path / "out.csv", "first")
    assert child.returncode == 0
    assert (tmp_path / "out.csv").read_text() == "new"
    assert names(tmp_path) == ["out.csv"]


def test_data_reaches_the_disk_before_its_name(tmp_path, monkeypatch):
    flushed, folder = {}, tmp_path / "out"

    def fsync(file):
        flushed[os.fstat(file).st_ino] = folder.exists()

    monkeypatch.setattr(os, "fsync", fsync)
    with atomic_path(folder) as partial:
        partial.mkdir()
        (partial / "a").write_text("a")
    was_in_place = [flushed[path.stat().st_ino] for path in (folder / "a", folder, tmp_path)]
    assert was_in_place == [False, False, True]


def test_a_new_file_follows_the_umask_and_a_private_one_stays_private(tmp_path):
    path, plain = tmp_path / "out.csv", tmp_path / "plain"
    write(path, "old")
    plain.touch()
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o600)
    write(path, "new")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write any file")
def test_a_read_only_file_is_not_replaced(tmp_path):
    write(path := tmp_path / "out.csv", "old")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match=r"out\.csv"):
        write(path, "new")
    assert path.read_text() == "old"


def test_an_interrupt_between_two_renames_keeps_the_old_folder(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    write(tmp_path / "bag/data", "old")
    monkeypatch.setattr(Path, "replace", interrupt)
    writing = atomic_path(tmp_path / "bag", replace_folder=True)
    with pytest.raises(KeyboardInterrupt), writing as partial:
        partial.mkdir()
    assert (tmp_path / "bag/data").read_text() == "old"
    assert names(tmp_path) == ["bag"]
