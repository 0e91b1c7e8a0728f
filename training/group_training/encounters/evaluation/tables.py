"""The tables that follow the scores, as the terminal and the report both show them."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from group_training.metrics import Estimate


class Figure(NamedTuple):
    key: str
    title: str
    format: str

    def text(self, value: float) -> str:
        if math.isfinite(value):
            return format(value, self.format)
        return "never" if math.isinf(value) else "-"

    def interval(self, estimate: Estimate) -> str:
        if not estimate.low < estimate.high:  # Resamples that all agree do not show certainty.
            return ""
        return f"{self.text(estimate.low)} to {self.text(estimate.high)}"

    def with_interval(self, estimate: Estimate) -> str:
        interval = self.interval(estimate)
        return self.text(estimate.value) + (f" ({interval})" if interval else "")


class Table(NamedTuple):
    rows: list[list[str]]
    """The first is the heading."""
    note: str


COMPARED = (
    Figure("macro_f1", "Macro-F1", "+.3f"),
    Figure("false_welcome_rate", "False welcomes", "+.1%"),
)
_P_VALUE = Figure("p_holm", "p (Holm)", ".2g")
_ROBOT = (
    Figure("time_to_join", "Time to join, s", ".1f"),
    Figure("nearest_approach", "Nearest approach, m", ".2f"),
    Figure("intrusion", "Intrusion, m", ".2f"),
)


def further_tables(summary: Mapping[str, Any]) -> list[Table]:
    tables = _comparisons(summary), _unknowns(summary), _robot(summary)
    return [table for table in tables if len(table.rows) > 1]


def _comparisons(summary: Mapping[str, Any]) -> Table:
    titles = (title for figure in COMPARED for title in (figure.title, _P_VALUE.title))
    rows = [["Paired difference", *titles]]
    for pair in summary["comparisons"]:
        rows.append([f"{pair['first']} minus {pair['second']}"])
        for figure in COMPARED:
            result = pair[figure.key]
            rows[-1] += figure.with_interval(result["difference"]), _P_VALUE.text(result["p_holm"])
    note = (
        "Per moment. p is from a two-sided permutation test that exchanges the two models' answers"
        " in whole split groups, with Holm's correction for the number of pairs. With fewer than"
        " six split groups, it cannot fall below 0.05."
    )
    return Table(rows, note)


def _unknowns(summary: Mapping[str, Any]) -> Table:
    models = {
        n: m["without_verdict"] for n, m in summary["models"].items() if "without_verdict" in m
    }
    rows = [["No verdict, by reason", *models]]
    for reason in dict.fromkeys(reason for reasons in models.values() for reason in reasons):
        shares = (own[reason]["share"] if reason in own else 0 for own in models.values())
        rows.append([reason, *(f"{share:.1%}" for share in shares)])
    note = (
        "Shares of the labelled moments. Missed means that no encounter with these people was"
        " running; the rest are the reasons given with UNKNOWN."
    )
    return Table(rows, note)


def _robot(summary: Mapping[str, Any]) -> Table:
    rows = [["The robot, by label", "Joined", *(figure.title for figure in _ROBOT)]]
    for label, own in summary["robot"].items():
        figures = (figure.text(own[figure.key]) for figure in _ROBOT)
        rows.append([label, f"{own['joined']} of {own['encounters']}", *figures])
    note = (
        "What the robot did in the recording, whichever model is scored: the median time from a"
        " label's start to joining, the least distance from its centre to a person's, and the"
        " farthest that its centre went inside the members' ring."
    )
    return Table(rows, note)
