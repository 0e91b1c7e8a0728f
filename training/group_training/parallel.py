"""Runs a command's independent jobs on every core, with the results of running them in turn.

Workers are forked, so they start at once and share what is loaded: only results are pickled.
Each has a pipe of its own. A pool's shared queue would hang if a worker were killed while writing.
"""

import argparse
import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from functools import partial
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection, wait
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar

from group_models.errors import GroupBehaviorError
from group_perception.cli.progress import progress_bar, reporting_to
from group_perception.errors import SettingsError

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_WORKERS = 256
AHEAD = 8
"""For each worker, how many results may wait for an earlier job to end."""
REPORTED_STEP = 0.002
"""Of a job: the least progress that a worker reports."""
GRACE = 2.0
"""Seconds in which a stopped worker may remove its partial files."""

_chosen: ContextVar[int | None] = ContextVar("workers", default=None)


class WorkerError(GroupBehaviorError):
    """A worker process ended in the middle of its job."""


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs",
        type=int,
        metavar="N",
        help="Processes to run at once; the results are the same. Default: one for each core.",
    )


@contextmanager
def using_workers(count: int | None) -> Iterator[None]:
    """Set the number of workers for every `run_jobs` within. None leaves it as it is."""
    if count is not None and not 1 <= count <= MAX_WORKERS:
        raise SettingsError(f"--jobs must lie between 1 and {MAX_WORKERS}, not {count}.")
    token = _chosen.set(count or _chosen.get())
    try:
        yield
    finally:
        _chosen.reset(token)


def worker_count() -> int:
    """By default, the cores that this process may use, shared among those of `torchrun`."""
    if sys.platform != "linux":  # Elsewhere, forking is unsafe or impossible.
        return 1
    cores = len(os.sched_getaffinity(0)) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    return _chosen.get() or min(max(cores, 1), MAX_WORKERS)


def run_jobs(
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    description: str,
    *,
    forks: bool = True,
    hidden: bool = False,
) -> Generator[Result, None, None]:
    """Yield each job's result in order, or raise its error in its turn, under one progress bar.

    A `progress_bar` within `work` shows as part of that. Work that uses a GPU or a process group
    cannot be forked, and runs here without `forks`. Closing the generator ends the workers.
    """
    count = min(worker_count(), len(jobs)) if forks else 1
    with progress_bar(description, hidden=hidden) as progress:
        shares, done = [0.0] * len(jobs), 0.0

        def advance(index: int, share: float) -> None:
            nonlocal done
            if share > shares[index]:
                done, shares[index] = done + share - shares[index], share
                progress(done, len(jobs))

        progress(0, len(jobs))
        if count > 1:
            yield from _in_workers(lambda index: work(jobs[index]), len(jobs), count, advance)
            return
        for index, job in enumerate(jobs):
            with reporting_to(partial(advance, index)):
                result = work(job)
            advance(index, 1.0)
            yield result


class _Outcome(NamedTuple):
    result: Any
    error: Exception | None
    trace: str
    records: list[logging.LogRecord]

    def unpack(self) -> Any:
        """As if the job had run here."""
        for record in self.records:
            logging.getLogger(record.name).handle(record)
        if self.error:
            raise self.error from WorkerError(self.trace)
        return self.result


def _in_workers(
    work: Callable[[int], Any], total: int, count: int, advance: Callable[[int, float], None]
) -> Iterator[Any]:
    with ExitStack() as stack:
        idle = [stack.enter_context(closing(_Worker(work))) for _ in range(count)]
        busy: dict[Any, _Worker] = {}
        outcomes: dict[int, _Outcome] = {}
        started, stop = 0, total
        for turn in range(total):
            while True:
                while idle and started < min(stop, turn + AHEAD * count):
                    worker = idle.pop()
                    worker.start_job(started)
                    busy[worker.pipe], started = worker, started + 1
                if turn in outcomes:
                    break
                for pipe in wait(busy):
                    worker, message = busy[pipe], busy[pipe].receive()
                    if isinstance(message, _Outcome):
                        outcomes[worker.job] = message
                        idle.append(busy.pop(pipe))
                        stop, message = started if message.error else stop, 1.0
                    advance(worker.job, message)
            yield outcomes.pop(turn).unpack()


class _Worker:
    def __init__(self, work: Callable[[int], Any]) -> None:
        context = multiprocessing.get_context("fork")
        self.job = 0
        self.pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(work, far_end), daemon=True)
        # Ctrl-C reaches every process of the command. The worker keeps it blocked for good.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            with far_end:
                self._process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def start_job(self, job: int) -> None:
        self.job = job
        with self._alive():
            self.pipe.send(job)

    def receive(self) -> Any:
        """The share of its job that is done, or the outcome."""
        with self._alive():
            return self.pipe.recv()

    def close(self) -> None:
        self._process.terminate()
        self._process.join(GRACE)
        self._process.kill()
        self._process.join()
        self.pipe.close()

    @contextmanager
    def _alive(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError) as error:
            raise WorkerError(
                "A worker process was killed, perhaps for want of memory; try fewer --jobs."
            ) from error


def _serve(work: Callable[[int], Any], pipe: Connection) -> None:
    gc.freeze()  # Collecting would copy every page of objects that the parent shares.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    log: SimpleQueue[logging.LogRecord] = SimpleQueue()
    logging.root.handlers = [QueueHandler(log)]
    _chosen.set(1)
    reported = 0.0

    def report(share: float) -> None:
        nonlocal reported
        if share >= reported + REPORTED_STEP:
            pipe.send(reported := share)

    while True:
        job, reported = pipe.recv(), 0.0
        try:
            with reporting_to(report):
                outcome = _Outcome(work(job), None, "", [])
        except Exception as error:
            outcome = _Outcome(None, error, traceback.format_exc(), [])
        outcome.records.extend(log.get() for _ in range(log.qsize()))
        pipe.send(outcome)
        del outcome  # It may be large, and the next job long.


def _end_with_parent() -> None:
    parent, main = multiprocessing.parent_process(), threading.main_thread().ident
    assert parent
    assert main
    parent.join()
    signal.pthread_kill(main, signal.SIGTERM)
