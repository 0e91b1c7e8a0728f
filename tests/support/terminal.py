"""A command in a terminal that can be closed."""

import os
import pty
import signal
import subprocess
from contextlib import contextmanager, suppress


@contextmanager
def in_terminal(*command):
    """Yields the process, and a function that closes its terminal. Its writes then fail."""
    master, slave = pty.openpty()
    with os.fdopen(master, "rb") as window:
        process = subprocess.Popen(
            ["setsid", "--ctty", *command], stdin=slave, stdout=slave, stderr=slave
        )
        os.close(slave)
        try:
            yield process, window.close
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
