"""Times and ids as CSV cells. Each writer here has a reader that undoes it."""

import re
from collections.abc import Iterable
from decimal import Decimal

from group_perception.frames import SECOND, plain_name

MAX_SECONDS = 2**32

_FORMULA = re.compile(r"'*[=+\-@\s\uff1d\uff0b\uff0d\uff20]")  # The last four are full-width.
_ESCAPED = re.compile("%(?=7C|25)")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def format_time(stamp: int) -> str:
    """Nanoseconds as exact decimal seconds."""
    seconds, fraction = divmod(abs(stamp), SECOND)
    return f"{'-' * (stamp < 0)}{seconds}.{f'{fraction:09d}'.rstrip('0') or '0'}"


def parse_time(number: str) -> int:
    """Decimal seconds as nanoseconds. A float would be up to 120 ns off on the Unix clock."""
    try:
        seconds = Decimal(number)
    except ArithmeticError:
        seconds = Decimal("nan")
    if not seconds.is_finite():
        raise ValueError("is not a number; write seconds, such as 12.5")
    if seconds.copy_abs() > MAX_SECONDS:
        raise ValueError("looks like milliseconds or nanoseconds; convert the times to seconds")
    return round(seconds * SECOND)


def protect(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def unprotect(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def join_ids(ids: Iterable[str]) -> str:
    """Join ids by "|". One inside an id is written %7C, so that it cannot add a member."""
    return "|".join(_ESCAPED.sub("%25", name).replace("|", "%7C") for name in ids)


def split_ids(text: str) -> tuple[str, ...]:
    names = filter(None, map(str.strip, plain_name(text).split("|")))
    return tuple(name.replace("%7C", "|").replace("%25", "%") for name in names)
