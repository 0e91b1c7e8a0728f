"""The CongreG8 dataset's folder and spreadsheet, as interval labels."""

import re
import warnings
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import openpyxl

from group_perception.errors import RecordingError, SettingsError
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording
from group_perception.recordings.tables.text import MAX_TITLE_LINES
from group_training.datasets.labels import Label

PEOPLE = ("p1", "p2", "p3", "p4")
TRIALS_PER_NEWCOMER = 10
MAX_ROWS = 2**20
"""As in Excel."""
_TRIAL = re.compile(r"group(\d+)/0*([1-9]\d*)\.csv", re.IGNORECASE)
_ROBOT_ROW = re.compile(r"t\d+", re.IGNORECASE)


class TrialRow(NamedTuple):
    group: int
    number: int
    recording: str
    value: int
    """The spreadsheet's 0 or 1."""


def read_congreg8(
    folder: Path | str,
    accommodate: int,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Label]:
    """One label for each human trial, over the time that all four people are in view.

    `accommodate` is the spreadsheet's value for that class. Recordings are relative to `folder`.
    """
    trials = labelled_trials(Path(folder))
    if accommodate not in (0, 1):
        raise SettingsError(f"accommodate must be 0 or 1, not {accommodate!r}. {majority(trials)}")
    labels = []
    for trial in trials:
        newcomer = PEOPLE[max(len(PEOPLE) - 1 - (trial.number - 1) // TRIALS_PER_NEWCOMER, 0)]
        members = tuple(person for person in PEOPLE if person != newcomer)
        start, end = _interval(Path(folder) / trial.recording)
        name = "accommodate" if trial.value == accommodate else "ignore"
        labels.append(
            Label(trial.recording, start, end, newcomer, members, name, f"group{trial.group}")
        )
        progress(len(labels), len(trials))
    return labels


def labelled_trials(folder: Path) -> list[TrialRow]:
    """Trial N takes its group's Nth row, so that a missing file moves no other trial's label."""
    sheet = _spreadsheet(folder)
    values = _values_by_group(sheet)
    trials = []
    for path in folder.glob("*/*"):
        if not (found := _TRIAL.fullmatch(path.relative_to(folder).as_posix())):
            continue
        group, number = int(found[1]), int(found[2])
        rows = values.get(group, [])
        if number > len(rows):
            raise RecordingError(
                f"{sheet} has {len(rows)} rows for group {group}, so it is unclear which belongs "
                f"to {found[0]}; give every trial a row, with an empty label if it has none."
            )
        if (value := rows[number - 1]) is not None:
            trials.append(TrialRow(group, number, found[0], value))
    if not trials:
        raise RecordingError(f"{folder} has no labelled trial, such as Group1/1.csv.")
    return sorted(trials)


def majority(trials: list[TrialRow]) -> str:
    """Tells the user what is known about the meaning of 0 and 1."""
    value, count = Counter(trial.value for trial in trials).most_common(1)[0]
    return (
        f"{count} of the {len(trials)} trials have the label {value}; "
        "in the paper, Accommodate is the majority."
    )


def _spreadsheet(folder: Path) -> Path:
    # Excel and macOS leave companions named ~$... and ._... beside a file.
    sheets = [path for path in folder.iterdir() if re.fullmatch(r"[^~.].*\.xlsx", path.name)]
    if len(sheets) != 1:
        raise RecordingError(
            f"{folder} must hold one .xlsx file of labels beside its Group folders, "
            f"not {len(sheets)}."
        )
    return sheets[0]


def _values_by_group(sheet: Path) -> dict[int, list[int | None]]:
    values: dict[int, list[int | None]] = {}
    for line, group, value in _label_rows(sheet):
        if not (group or value) or _ROBOT_ROW.fullmatch(group):
            continue
        if not re.fullmatch(r"\d{1,9}", group) or value not in ("0", "1", ""):
            raise RecordingError(
                f"{sheet}, row {line}: expected a group's number and the label 0 or 1, "
                f"not {group!r:.40} and {value!r:.40}."
            )
        values.setdefault(int(group), []).append(int(value) if value else None)
    return values


def _label_rows(sheet: Path) -> list[tuple[int, str, str]]:
    """Row number, first cell and label, below the first cell called label in any worksheet."""
    for rows in _worksheets(sheet):
        for line, header in enumerate(rows[: MAX_TITLE_LINES + 1], 1):
            at = next((at for at, name in header.items() if name.lower() == "label"), None)
            if at is None:
                continue
            first = min(min(row) for row in rows[line - 1 :] if row)
            if first == at:
                raise RecordingError(f"{sheet} needs the group's number in its first column.")
            body = enumerate(rows[line:], line + 1)
            return [(number, row.get(first, ""), row.get(at, "")) for number, row in body]
    raise RecordingError(f"{sheet} needs a column called label.")


def _worksheets(sheet: Path) -> list[list[dict[int, str]]]:
    """Each row is its filled cells by column."""
    worksheets = []
    try:
        with sheet.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions, which are not read.
            for worksheet in openpyxl.load_workbook(file, read_only=True, data_only=True):
                worksheet.reset_dimensions()  # Formatting can stretch them to a million rows.
                rows = (map(_text, row) for row in islice(worksheet.values, MAX_ROWS))
                worksheets.append([{at: x for at, x in enumerate(row) if x} for row in rows])
    except Exception as error:  # openpyxl passes on the errors of zip, zlib and XML.
        raise RecordingError(f"{sheet} is not an Excel workbook; save it as .xlsx.") from error
    return worksheets


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip().removesuffix(".0")


def _interval(path: Path) -> tuple[int, int]:
    stamps, seen = [], set()
    for frame in read_recording(path, InputSettings()):
        ids = {person.id for person in frame.people}
        seen |= ids
        if ids.issuperset(PEOPLE):
            stamps.append(frame.stamp)
    if len(stamps) < 2:
        raise RecordingError(
            f"{path} shows {', '.join(sorted(seen))}, but never p1 to p4 together; "
            "empty its label to leave it out."
        )
    return stamps[0], stamps[-1]
