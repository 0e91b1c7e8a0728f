"""Learns a schema from training matches: the step, the vocabularies, and each feature's scale."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from group_models.activity_spec.schema import (
    AMOUNT,
    CHANGE,
    LEVEL,
    MAX_HOLD,
    POSITION,
    Column,
    Feature,
    Schema,
    Units,
)
from group_perception.activity.events import Events, plain_word
from group_perception.activity.features import (
    VELOCITY_LAG,
    Indices,
    Values,
    box_size,
    describe,
)
from group_perception.activity.stepping import Steps, whole_match
from group_perception.frames import SECOND
from group_perception.intake.names import column_name
from group_training.engine.errors import TrainingError
from group_training.engine.settings import ActivitySettings

USUAL_STEP = 0.3
"""Seconds. Activities last far longer, and shorter steps only make a network's memory shorter."""
STEPS_IN_A_LABEL = 8
MAX_WORDS, MAX_CODES, MAX_FEATURES = 64, 12, 1024
MAX_ROWS, MAX_VALUES = 8_000_000, 250_000_000
MANY_MATCHES = 8
"""Of this many, a word that only one match has would tell the match, not the activity."""
SAMPLED_ROWS, SAMPLED_STEPS = 50_000, 20

_POINT = "(?:pos(?:ition)?|loc(?:ation)?|c|cent(?:er|re|roid)|foot|feet|px?|pixel|image|world|map)"
_BOX = r"(?:b?box_?|bb_?)?"
_X_NAMES = (
    "x",
    rf"{_BOX}(?:{_POINT}_?x|x_?{_POINT})",
    rf"{_BOX}x_?(?:min|left|[01])?",
    r"(?!(?:v|d|acc|look|gaze|fac|head|size|scale))\w+_x|x_\w+",
)
"""Most telling first. The partner's name has a y in place of the x."""
_OTHER_POSITIONS = ("left", "top"), ("bb_left", "bb_top"), ("u", "v"), ("longitude", "latitude")
_ANGLE = re.compile("orientation|yaw|heading|facing|angle|direction|theta|bearing")


def fit_schema(
    matches: Sequence[Events], label_seconds: float, settings: ActivitySettings
) -> Schema:
    """`label_seconds` is how long a label typically lasts."""
    position = position_columns(matches, settings)
    numbers = tuple(_columns(matches, position))
    box = box_columns([column.name for column in numbers]) if position else ()
    numbers = tuple(
        Column(column.name, sparse=column.sparse) if column.name in position + box else column
        for column in numbers
    )
    vocabularies = {name: _vocabulary(matches, name) for name in matches[0].categories}
    categories = {name: words for name, words in vocabularies.items() if words}
    if not (numbers or categories):
        raise TrainingError("No column of the training events varies, so nothing can be learnt.")
    schema = Schema(*_grid(matches, label_seconds, settings), numbers, categories, position, box)
    return _measured(schema, matches)


def _grid(
    matches: Sequence[Events], label_seconds: float, settings: ActivitySettings
) -> tuple[int, int, int, bool]:
    """The schema's first four fields. Where events are regular, a step is whole frames."""
    gaps = np.concatenate([_gaps(events) for events in matches])
    count, gaps = len(gaps), gaps[gaps > 0] if gaps.any() else np.array([SECOND])
    median = np.quantile(gaps, 0.5, method="lower")
    usual = np.abs(gaps - median) <= median // 4
    frame = gaps[usual].mean()  # Times are often rounded.
    wanted = min(USUAL_STEP, label_seconds / STEPS_IN_A_LABEL) * SECOND
    step = round(settings.step * SECOND or frame * max(round(wanted / frame), 1))
    if step < 1000:
        raise TrainingError("A step would be under a microsecond; give the times in seconds.")
    longest = np.quantile(gaps, 0.99) / step
    hold = 2 if longest < 1.5 else min(math.ceil(2 * longest), MAX_HOLD)
    return step, int(min(frame, step)) // 2, hold, bool(usual.sum() < 0.9 * count)


def _gaps(events: Events) -> Indices:
    order = np.argsort(events.agents.codes, kind="stable")
    return np.diff(events.stamps[order])[np.diff(events.agents.codes[order]) == 0]


def _columns(matches: Sequence[Events], position: tuple[str, ...]) -> Iterator[Column]:
    for name in matches[0].numbers:
        values = np.concatenate([events.numbers[name] for events in matches])
        given = np.isfinite(values)
        distinct, sparse = np.unique(values[given]), not given.all()
        if len(distinct) + sparse < 2 and name not in position:
            continue
        if 2 < len(distinct) <= MAX_CODES and (distinct % 1 == 0).all():
            yield Column(name, codes=tuple(distinct.tolist()), sparse=sparse)
        elif _ANGLE.search(name) and 3 < (extent := np.abs(distinct).max()) <= 360:
            yield Column(name, period=2 * math.pi if extent < 6.3 else 360.0, sparse=sparse)
        else:
            yield Column(name, sparse=sparse)


def position_columns(matches: Sequence[Events], settings: ActivitySettings) -> tuple[str, ...]:
    numeric = list(matches[0].numbers)
    if names := tuple(map(column_name, settings.position)):
        if names == ("none",):
            return ()
        if len(set(names)) != 2 or not set(names) <= set(numeric):
            raise TrainingError(
                "position must name two numeric columns, or be none; the numeric"
                f" columns are {', '.join(numeric)}."
            )
        return names
    pairs = [
        (name, name[:at] + "y" + name[at + 1 :])
        for pattern in _X_NAMES
        for name in numeric
        if re.fullmatch(pattern, name)
        for at, letter in enumerate(name)
        if letter == "x"
    ]
    return next((pair for pair in (*pairs, *_OTHER_POSITIONS) if set(pair) <= set(numeric)), ())


def box_columns(names: list[str]) -> tuple[str, ...]:
    sides = [
        next((name for name in names if re.fullmatch(f"{_BOX}(?:{side})(?:_px)?", name)), "")
        for side in ("w|width", "h|height")
    ]
    return tuple(sides) if all(sides) else ()


def _vocabulary(matches: Sequence[Events], column: str) -> tuple[str, ...]:
    """The commonest words. Any other is read like an empty cell."""
    events: Counter[str] = Counter()
    seen_in: Counter[str] = Counter()
    for codes, names in (match.categories[column] for match in matches):
        used, counts = np.unique(codes[codes >= 0], return_counts=True)
        words = [plain_word(names[code]) for code in used.tolist()]
        for word, count in zip(words, counts.tolist(), strict=True):
            events[word] += count
        seen_in.update(set(words))
    least = 2 if len(matches) >= MANY_MATCHES else 1
    shared = [word for word in sorted(events) if seen_in[word] >= least]
    return tuple(sorted(sorted(shared, key=lambda word: -events[word])[:MAX_WORDS]))


def _measured(schema: Schema, matches: Sequence[Events]) -> Schema:
    """The schema with its features and units, from a sample of all steps."""
    share, random = SAMPLED_ROWS / sum(len(m.stamps) for m in matches), np.random.default_rng(0)
    samples, movements, spacings, rows = [], [], [], 0
    for steps in (steps for events in matches for steps in whole_match(schema, events)):
        taken = (steps.rows.idle == 0) & (random.random(len(steps.numbers)) < share)
        described = [(*what, values[taken]) for *what, values in describe(schema, steps.rows)]
        if len(described) > MAX_FEATURES:
            raise TrainingError(
                f"The columns make {len(described)} features, and the limit is {MAX_FEATURES}."
            )
        most = min(MAX_ROWS, MAX_VALUES // len(described))
        if (rows := rows + len(steps.numbers)) > most:
            raise TrainingError(
                f"Steps of {schema.step / SECOND:g} s make more than {most:,} agent-steps, the"
                f" limit with {len(described)} features; give a longer --step."
            )
        samples.append(described)
        if schema.position:
            movements.append(_movements(schema, steps)[:, taken])
            spacings += _spacings(schema, steps, random)
    features = tuple(
        _feature(parts[0][0], parts[0][1], np.concatenate([part[2] for part in parts]))
        for parts in zip(*samples, strict=True)
    )
    if not schema.position:
        return replace(schema, features=features)
    x, y, strides, sizes = np.concatenate(movements, axis=1)
    size = _typical(sizes, 0.5)
    spacing = _typical(np.concatenate([[], *spacings]), 0.5) * size
    units = Units(_middle(x), _middle(y), spacing, _typical(strides, 0.75) * size, size)
    return replace(schema, features=features, units=units)


def _movements(schema: Schema, steps: Steps) -> Values:
    rows, (x, y) = steps.rows, map(schema.numeric.index, schema.position)
    size = box_size(schema, rows)
    stride = np.hypot(rows.rate(x, VELOCITY_LAG), rows.rate(y, VELOCITY_LAG)) / size
    return np.stack([rows.value(x), rows.value(y), stride, size])


def _spacings(schema: Schema, steps: Steps, random: np.random.Generator) -> list[Values]:
    """Each agent's distance to the nearest other, in sizes of its box, at a few steps."""
    x, y, _, size = _movements(schema, steps)
    result = []
    for number in random.choice(steps.numbers, SAMPLED_STEPS):
        there = slice(*np.searchsorted(steps.numbers, [number, number + 1]))
        apart = np.hypot(x[there, None] - x[there], y[there, None] - y[there])
        result.append(np.where(apart > 0, apart, np.inf).min(axis=1) / size[there])
    return result


def _feature(name: str, kind: str, values: Values) -> Feature:
    if kind in (LEVEL, POSITION):
        centre = _middle(values)
        return Feature(name, kind, centre, 2 * _typical(np.abs(values - centre), 0.75))
    if kind in (CHANGE, AMOUNT):
        return Feature(name, kind, 0.0, _typical(np.abs(values), 0.4))
    return Feature(name, kind)


def _middle(values: Values) -> float:
    values = values[np.isfinite(values)]
    return float(np.median(values)) if len(values) else 0.0


def _typical(magnitudes: Values, quantile: float) -> float:
    """Of those that are more than rounding errors."""
    magnitudes = magnitudes[np.isfinite(magnitudes) & (magnitudes > 0)]
    if not len(magnitudes):
        return 1.0
    return float(
        np.quantile(magnitudes[magnitudes > 1e-6 * np.quantile(magnitudes, 0.99)], quantile)
    )
