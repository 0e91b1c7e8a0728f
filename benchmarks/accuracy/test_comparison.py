import numpy as np

from benchmarks.accuracy.comparison import Answers, report


def test_the_report_names_only_rows_that_differ_by_more_than_luck():
    truth, groups = np.arange(60) % 2, [f"trial{each // 2}" for each in range(60)]

    def row(wrong):
        answers = np.where(np.arange(60) < wrong, 1 - truth, truth)
        return Answers(groups, np.eye(2)[truth][:, :, None] * np.eye(2)[answers][:, None])

    *table, verdict = report({"best": row(0), "close": row(2), "poor": row(30)}, "macro-F1")
    assert [line.split()[1] for line in table[1:]] == ["1.000", "0.967", "0.500"]
    assert "best and poor" in verdict
    assert "best and close" not in verdict
