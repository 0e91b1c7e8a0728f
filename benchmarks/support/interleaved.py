"""Times several jobs in turns, so that a busy machine slows them all alike."""

import statistics
import time
from collections.abc import Callable

ROUNDS = 15


def median_seconds(*jobs: Callable[[], object]) -> list[float]:
    """Of process CPU time."""
    seconds: list[list[float]] = [[] for _ in jobs]
    for _ in range(ROUNDS):
        for job, samples in zip(jobs, seconds, strict=True):
            start = time.process_time()
            job()
            samples.append(time.process_time() - start)
    return [statistics.median(samples) for samples in seconds]
