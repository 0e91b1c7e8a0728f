"""Says how to add an optional part, however the project itself was installed."""

import shlex
import sys

DISTRIBUTION = "group-behavior"
EXTRA_OF_MODULE = {
    "gem": "dem",
    "onnx": "train",
    "onnxscript": "train",
    "sklearn": "train",
    "torch": "train",
}


def install_hint(extra: str) -> str:
    """A clause that ends in a command. It lists the extra's packages, as no index has ours."""
    from importlib.metadata import requires  # Slow to import.

    requirements = (line.partition(";") for line in requires(DISTRIBUTION) or ())
    packages = [package for package, _, marker in requirements if f'extra == "{extra}"' in marker]
    command = shlex.join([sys.executable, "-m", "pip", "install", *packages])
    return f"install the {extra} extra with: {command}"
