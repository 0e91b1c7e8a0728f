"""Progress on standard error: a bar on a terminal, and ever rarer lines in a pipe or a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

from tqdm import tqdm

SHORTEST_PAUSE, LONGEST_PAUSE, PAUSE_GROWTH = 5.0, 600.0, 0.25
"""Seconds between lines, which otherwise are this share of the time so far: 27 lines an hour."""

_listener: ContextVar[Callable[[float], object] | None] = ContextVar("listener", default=None)


class ShowProgress(Protocol):
    def __call__(self, done: float, total: float, note: str = "") -> None: ...


@contextmanager
def progress_bar(description: str, *, hidden: bool = False) -> Iterator[ShowProgress]:
    """Yield `progress(done, total)`."""
    listen = _listener.get()
    if hidden or listen:

        def pass_on(done: float, total: float, note: str = "") -> None:
            if listen and total:
                listen(min(done / total, 1.0))

        yield pass_on
    elif not sys.stderr.isatty():
        yield _Lines(description)
    else:
        shape = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
        with tqdm(desc=description, bar_format=shape, leave=False, miniters=0) as bar:

            def progress(done: float, total: float, note: str = "") -> None:
                bar.total, bar.postfix = total, note
                bar.update(min(done, total) - bar.n)

            yield progress


@contextmanager
def reporting_to(listen: Callable[[float], object]) -> Iterator[None]:
    """For a part of a larger job: a progress bar draws nothing, and passes on its share done."""
    token = _listener.set(listen)
    try:
        yield
    finally:
        _listener.reset(token)


class _Lines:
    def __init__(self, description: str) -> None:
        self._description, self._start, self._due = description, time.monotonic(), SHORTEST_PAUSE
        self._first: float | None = None
        """The share at the first call, since a resumed run does not begin at nothing."""

    def __call__(self, done: float, total: float, note: str = "") -> None:
        elapsed, share = time.monotonic() - self._start, min(done / total, 1.0) if total else 0.0
        if self._first is None:
            self._first = share
        if elapsed < self._due:
            return
        self._due = elapsed + min(max(PAUSE_GROWTH * elapsed, SHORTEST_PAUSE), LONGEST_PAUSE)
        parts = [f"{self._description}: {share:.0%} after {tqdm.format_interval(elapsed)}"]
        if share > self._first:
            left = elapsed * (1 - share) / (share - self._first)
            parts.append(f"about {tqdm.format_interval(left)} left")
        print(*parts, *filter(None, [note]), sep=", ", file=sys.stderr, flush=True)
