"""Renders a page: one HTML file with its style, script and data inside."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from group_training.metrics import Values

COMPACT: dict[str, Any] = {"separators": (",", ":"), "allow_nan": False}


def render(template: str, *folders: Path, **values: Any) -> str:
    """Templates are looked for here, then in `folders`."""
    environment = Environment(
        loader=FileSystemLoader([Path(__file__).parent, *folders]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = COMPACT
    return environment.get_template(template).render(values)


def packed(rows: Values, origin: Sequence[float]) -> list[list[int | None]]:
    """Rows of a snapshot number and whole hundredths, without the unknowns that end a row."""
    whole = np.column_stack([rows[:, 0], np.rint(100 * (rows[:, 1:] - origin))])
    known = np.isfinite(whole)
    cells = np.where(known, whole, 0).astype(np.int64).astype(object)
    cells[~known] = None
    lengths = whole.shape[1] - np.argmax(known[:, ::-1], axis=1)
    return [row[:length] for row, length in zip(cells.tolist(), lengths, strict=True)]
