"""The CongreG8 dataset's folder and spreadsheet, as interval labels."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import openpyxl

from group_perception.errors import RecordingError, SettingsError
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording
from group_training.labels import Label

PEOPLE = ("p1", "p2", "p3", "p4")
TRIALS_PER_NEWCOMER = 10
_TRIAL = re.compile(r"group(\d+)/0*([1-9]\d*)\.csv", re.IGNORECASE)
_ROBOT_ROW = re.compile(r"t\d+", re.IGNORECASE)


class Trial(NamedTuple):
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


def labelled_trials(folder: Path) -> list[Trial]:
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
            trials.append(Trial(group, number, found[0], value))
    if not trials:
        raise RecordingError(f"{folder} has no labelled trial, such as Group1/1.csv.")
    return sorted(trials)


def majority(trials: list[Trial]) -> str:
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
    try:
        rows = openpyxl.load_workbook(sheet, data_only=True).worksheets[0].values
    except (BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise RecordingError(f"{sheet} is not an Excel workbook; save it as .xlsx.") from error
    header = [_text(cell).lower() for cell in next(rows, ())]
    if "label" not in header:
        raise RecordingError(f"{sheet} needs a column called label in its first row.")
    values: dict[int, list[int | None]] = {}
    for line, row in enumerate(rows, 2):
        group, value = _text(row[0]), _text(row[header.index("label")])
        if not (group or value) or _ROBOT_ROW.fullmatch(group):
            continue
        if not group.isdecimal() or value not in ("0", "1", ""):
            raise RecordingError(
                f"{sheet}, row {line}: expected a group's number and the label 0 or 1, "
                f"not {group!r} and {value!r}."
            )
        values.setdefault(int(group), []).append(int(value) if value else None)
    return values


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
