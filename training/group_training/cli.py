"""The whole `group-behavior` command: recognition's commands, and those of this package."""

import shlex
import sys
from collections.abc import Sequence

from group_perception import cli

COMMANDS = {
    "group_perception.cli": cli.COMMANDS,
    "group_training.commands": {
        "recognize": "Say how each group in a recording treats each newcomer, or label a match.",
        "evaluate": "Score models against labelled recordings, and write a report.",
        "encounters": "List a recording's encounters as a labels.csv to fill in.",
        "label": "Label the listed encounters in a browser, or compare two raters.",
        "simulate": "Write a dataset of simulated approaches.",
        "phantom": "Make a dataset from unlabelled recordings, with newcomers who were not there.",
        "import": "Turn game logs, replays or tracks into an activity dataset.",
    },
    "group_training.commands.learning": {
        "train": "Train a model on a dataset.",
        "crossval": "Score models on split groups that they were not trained on.",
        "congreg8": "Cross-validate the rows of the paper's Table 1 on the CongreG8 dataset.",
        "export": "Export a model for inference.",
    },
}
EXTRA_OF_MODULE = {
    "gem": "dem",
    "onnx": "train",
    "onnxscript": "train",
    "sklearn": "train",
    "torch": "train",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return the exit status."""
    try:
        return cli.run(COMMANDS, argv)
    except ModuleNotFoundError as error:
        if error.name not in EXTRA_OF_MODULE:
            raise
        hint = _install_hint(EXTRA_OF_MODULE[error.name])
        return cli.fail(f"This command needs {error.name}; {hint}")


def _install_hint(extra: str) -> str:
    """A clause that ends in a command. It lists the extra's packages, as no index has ours."""
    from importlib.metadata import requires  # Slow to import.

    requirements = (line.partition(";") for line in requires("group-behavior") or ())
    packages = [package for package, _, marker in requirements if f'extra == "{extra}"' in marker]
    command = shlex.join([sys.executable, "-m", "pip", "install", *packages])
    return f"install the {extra} extra with: {command}"


if __name__ == "__main__":
    sys.exit(main())
