"""The `group-behavior` command. Only the chosen command's module is imported."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from keyword import iskeyword

from group_models.errors import GroupBehaviorError
from group_perception import __version__

PROGRAM = "group-behavior"
COMMANDS = {
    "recognize": "Say how each group in a recording treats each newcomer.",
    "groups": "List who stands with whom at each time of a recording.",
    "info": "Describe a model.",
}
GET_TRAINING = (
    "To label, evaluate, simulate, train or read matches, install the whole project: in its clone,"
    f" run {sys.executable} -m pip install '.[train]'"
)

Commands = Mapping[str, Mapping[str, str]]
"""By package, each command's summary. A command is a module with `add_arguments` and `run`."""


def main(argv: Sequence[str] | None = None) -> int:
    """The program that colcon installs. Where pip has added training's commands, it has those."""
    from importlib.metadata import entry_points  # Slow to import.

    for whole_program in entry_points(group="group_behavior", name="main"):
        return whole_program.load()(argv)
    return run({__name__: COMMANDS}, argv, GET_TRAINING)


def run(commands: Commands, argv: Sequence[str] | None, note: str = "") -> int:
    """Run one command and return the exit status. `note` says how to get further commands."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Piped tables match those written by --out.
    try:
        args = parse(commands, sys.argv[1:] if argv is None else argv, note)
        args.run_command(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except GroupBehaviorError as error:
        return fail(str(error))
    except OSError as error:
        where = f": {error.filename2 or error.filename}" if error.filename else ""
        return fail(f"{error.strerror or error}{where}.")
    return 0


def parse(commands: Commands, argv: Sequence[str], note: str = "") -> argparse.Namespace:
    """A later package's command replaces an earlier one's of the same name."""
    question = "Does a standing group accommodate or ignore a newcomer?"
    parser = argparse.ArgumentParser(PROGRAM, description=question, epilog=note.replace("%", "%%"))
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    chosen = next((word for word in argv if not word.startswith("-")), None)
    packages = {name: package for package, names in commands.items() for name in names}
    for name, package in packages.items():
        summary = commands[package][name]
        command = subparsers.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = import_module(f"{package}.{name}{'_' * iskeyword(name)}")
            module.add_arguments(command)
            command.set_defaults(run_command=module.run)
    if chosen not in packages:
        if chosen is None:
            parser.parse_args(argv)  # Answers --help and --version.
        parser.error(f"choose a command: {', '.join(packages)}. {note}".strip())
    return parser.parse_args(argv)


def fail(sentence: str) -> int:
    print(f"{PROGRAM}: {sentence}", file=sys.stderr)
    return 1
