"""Runs an installed node as a child process, as `ros2 run` would."""

import json
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from ament_index_python import get_package_prefix

from group_models.errors import GroupBehaviorError
from group_perception.nodes.base.process import stop_signals

STOP_TIMEOUT = 10.0


class NodeError(GroupBehaviorError):
    """A node exited or does not answer."""


def interrupt_on_signals() -> None:
    """The first raises KeyboardInterrupt. No later one cuts short the stopping of children."""

    def interrupt(*_: object) -> None:
        for number in stop_signals():
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in stop_signals():
        signal.signal(number, interrupt)


class NodeProcess:
    """A running node. Leaving the `with` block stops it and discards its log."""

    def __init__(
        self,
        parameters: Mapping[str, object] | None = None,
        *,
        ros_args: Sequence[str] = (),
        package: str = "group_perception",
        executable: str = "recognition_node",
    ) -> None:
        self._name = executable
        self._folder = tempfile.TemporaryDirectory(prefix=f"{executable}-")
        self._log = Path(self._folder.name, "output.log")
        program = Path(get_package_prefix(package), "lib", package, executable)
        command = [str(program), "--ros-args", *ros_args]
        if parameters:
            # JSON is YAML with every string quoted, so each value keeps its type.
            params_file = Path(self._folder.name, "parameters.yaml")
            content = {"/**": {"ros__parameters": dict(parameters)}}
            params_file.write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
            command += ["--params-file", str(params_file)]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=subprocess.STDOUT
            )

    @property
    def output(self) -> str:
        """All that the node has printed so far."""
        return self._log.read_text(errors="replace")

    def check_alive(self) -> None:
        if (status := self.process.poll()) is not None:
            raise NodeError(f"{self._name} exited with status {status}:\n{self.output.rstrip()}")

    def stop(self) -> int:
        """Interrupt the node as Ctrl-C does, kill it if it lingers, and return its exit status."""
        self.process.send_signal(signal.SIGINT)
        try:
            return self.process.wait(STOP_TIMEOUT)
        except subprocess.TimeoutExpired:
            return -signal.SIGKILL
        finally:
            self.process.kill()
            self.process.wait()

    def __enter__(self) -> "NodeProcess":
        return self

    def __exit__(self, *_: object) -> None:
        with self._folder:
            self.stop()
