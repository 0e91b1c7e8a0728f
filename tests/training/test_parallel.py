"""Jobs on several cores give one core's results, and end cleanly however they end."""

import logging
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count, islice
from types import SimpleNamespace

import pytest
from support.clips import QUICK, write_clips

from group_perception.cli import progress
from group_perception.errors import RecordingError, SettingsError
from group_perception.frames import SECOND, Frame
from group_perception.recordings import write_recording
from group_training import parallel
from group_training.cli import main
from group_training.parallel import WorkerError, run_jobs, using_workers, worker_count
from synthetic.scenes import approach, people_at, pose

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has workers")


@pytest.fixture(autouse=True)
def two_workers():
    with using_workers(2):
        yield
    assert not multiprocessing.active_children()


def test_results_and_log_lines_come_in_order_from_other_processes(caplog):
    second_is_done = multiprocessing.Event()

    def work(job):
        logging.getLogger("reader").warning("job %d", job)
        if job == 0:
            assert second_is_done.wait(60)
        second_is_done.set()
        return job, os.getpid()

    jobs, processes = zip(*run_jobs(work, range(5), ""), strict=True)
    assert (jobs, caplog.messages) == (tuple(range(5)), [f"job {n}" for n in range(5)])
    assert len(set(processes) - {os.getpid()}) == 2


def test_the_error_is_that_of_the_first_failing_job():
    def work(job):
        time.sleep(0.1 * (job == 1))
        if job:
            raise RecordingError(f"job {job}")

    with pytest.raises(RecordingError, match="job 1"):
        list(run_jobs(work, range(100), ""))


def test_a_killed_worker_is_an_error_and_the_other_is_stopped():
    def work(job):
        return os.kill(os.getpid(), signal.SIGKILL) if job else time.sleep(600)

    with pytest.raises(WorkerError, match=r"was killed.*--jobs"):
        list(run_jobs(work, range(2), ""))


def test_results_do_not_pile_up_behind_a_slow_job(tmp_path):
    def work(job):
        time.sleep(0.3 * (job == 0))
        (tmp_path / str(job)).touch()

    assert len(list(islice(run_jobs(work, range(1000), ""), 1))) == 1
    assert len(list(tmp_path.iterdir())) <= 2 * parallel.AHEAD


def test_workers_follow_the_cores_that_may_be_used(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 2, 4, 5, 6, 7})
    parallel._chosen.set(None)
    assert worker_count() == 6
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    assert worker_count() == 3
    with pytest.raises(SettingsError, match="--jobs must"), using_workers(0):
        pass


CHILD = """
import signal, sys
from group_training.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts without it.
sys.exit(main(sys.argv[1:]))
"""


@pytest.mark.parametrize(
    ("send", "number", "status"), [(os.killpg, signal.SIGINT, 130), (os.kill, signal.SIGKILL, -9)]
)
def test_no_worker_outlives_its_command(tmp_path, send, number, status):
    words = ["simulate", "--scenes", "5000", "--jobs", "2", "--out", tmp_path / "data"]
    command = [sys.executable, "-c", CHILD, *words]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as child:
        try:
            while child.poll() is None and not any(tmp_path.glob(".partial-*/new/data/*.csv")):
                time.sleep(0.05)
            send(child.pid, number)
            _, errors = child.communicate(timeout=60)  # Workers hold the pipe while they live.
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
    assert child.returncode == status
    assert all(line.startswith(b"Simulating: ") for line in errors.splitlines())
    assert [path.name[:9] for path in tmp_path.iterdir()] == [".partial-"] * (status < 0)


def outputs_by_jobs(folder, *words):
    results = []
    for jobs in (1, 2):
        out = folder / f"out{jobs}"
        assert main([*map(str, words), "--out", str(out), "--jobs", str(jobs)]) == 0
        files = (path for path in out.rglob("*") if path.is_file() and path.suffix != ".npz")
        results.append({path.relative_to(out): path.read_bytes() for path in files})
    assert len(results[0]) > 1
    return results


def test_simulate_and_evaluate_write_the_same_on_two_cores(tmp_path):
    one, two = outputs_by_jobs(tmp_path, "simulate", "--scenes", 3)
    assert one == two
    one, two = outputs_by_jobs(tmp_path / "scores", "evaluate", tmp_path / "out1")
    assert one == two


def test_encounters_and_phantom_write_the_same_on_two_cores(tmp_path):
    takes = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for center, take in enumerate(takes):
        write_recording(take, approach(welcome=True, figure=pose, rate=10, center=center + 0j))
    one, two = outputs_by_jobs(tmp_path, "encounters", *takes)
    assert one == two
    for center, take in enumerate(takes):
        group = people_at(0, welcome=False, figure=pose, center=center + 0j)[1:]
        write_recording(take, [Frame(n * SECOND // 5, group) for n in range(120)])
    one, two = outputs_by_jobs(tmp_path / "scenes", "phantom", *takes, "--scenes", 4)
    assert one == two
    assert len(one) == 2 * 4 + 3


def test_crossval_learns_the_same_on_two_cores(tmp_path, monkeypatch):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, path: path.touch())  # Slow.
    write_clips(tmp_path, 12, 2)
    one, two = outputs_by_jobs(tmp_path, "crossval", tmp_path, *QUICK, "--geometry-epochs", 1)
    assert one == two


def test_a_log_shows_the_progress_within_jobs_in_few_lines(monkeypatch, capsys):
    monkeypatch.setattr(progress, "SHORTEST_PAUSE", 5.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=count(0, 4).__next__))

    def work(_):
        with progress.progress_bar("a part") as show:
            for step in range(450):
                show(step, 450)

    list(run_jobs(work, range(2), "An hour"))
    lines = capsys.readouterr().err.splitlines()
    assert lines[0].startswith("An hour: 0% after 00:08, about ")
    assert 15 < len(lines) < 30
    shares = [int(line.split()[2].rstrip("%")) for line in lines]
    assert shares == sorted(shares)
    assert shares[-1] > 75
