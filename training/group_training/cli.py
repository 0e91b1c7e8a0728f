"""The `group-behavior` command. Only the chosen command's module is imported."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from keyword import iskeyword

from group_models.errors import GroupBehaviorError
from group_training.extras import EXTRA_OF_MODULE, install_hint

PROGRAM = "group-behavior"
COMMANDS = {
    "recognize": "Say how each group in a recording treats each newcomer, or label a match.",
    "groups": "List who stands with whom at each time of a recording.",
    "evaluate": "Score models against labelled recordings, and write a report.",
    "encounters": "List a recording's encounters as a labels.csv to fill in.",
    "simulate": "Write a dataset of simulated approaches.",
    "import": "Turn game logs, replays or tracks into an activity dataset.",
    "train": "Train a model on a dataset.",
    "crossval": "Score models on split groups that they were not trained on.",
    "congreg8": "Cross-validate the rows of the paper's Table 1 on the CongreG8 dataset.",
    "export": "Export a model for inference.",
    "info": "Describe a model.",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Piped tables match those written by --out.
    try:
        args = _parse(sys.argv[1:] if argv is None else argv)
        args.run_command(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except GroupBehaviorError as error:
        return _fail(str(error))
    except OSError as error:
        where = f": {error.filename2 or error.filename}" if error.filename else ""
        return _fail(f"{error.strerror or error}{where}.")
    except ModuleNotFoundError as error:
        if error.name not in EXTRA_OF_MODULE:
            raise
        hint = install_hint(EXTRA_OF_MODULE[error.name])
        return _fail(f"This command needs {error.name}; {hint}")
    return 0


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog=PROGRAM, description="Does a standing group accommodate or ignore a newcomer?"
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    chosen = next((word for word in argv if not word.startswith("-")), None)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = import_module(f"group_training.commands.{name}{'_' * iskeyword(name)}")
            module.add_arguments(command)
            command.set_defaults(run_command=module.run)
    args = parser.parse_args(argv)
    if args.version:
        from importlib.metadata import version  # Slow to import.

        print(PROGRAM, version(PROGRAM))
        parser.exit()
    if chosen is None:
        parser.error(f"choose a command: {', '.join(COMMANDS)}")
    return args


def _fail(sentence: str) -> int:
    print(f"{PROGRAM}: {sentence}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
