import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from group_perception.errors import RecordingError
from group_perception.recordings.tables.cells import parse_time
from group_perception.recordings.tables.table import open_table


@given(
    st.sampled_from([10, 2**20, 2**31]).flatmap(
        lambda most: st.lists(st.decimals(-most, most, places=11), min_size=1)
    )
)
def test_times_are_exact_to_the_nanosecond(tmp_path_factory, times):
    cells = [*map(str, times), "1048575.0000000005", "0.0000000025"]
    path = tmp_path_factory.mktemp("table") / "times.csv"
    path.write_text("time,agent\n" + "".join(f"{cell},a\n" for cell in cells))
    with open_table(path, ("time", "agent")) as table:
        stamps = [stamp for block in table.blocks() for stamp in block.stamps("time").tolist()]
    assert stamps == [parse_time(cell) for cell in cells]


@given(
    st.lists(st.lists(st.text('a1 ,;"\n', max_size=3), min_size=2, max_size=2), max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_what_csv_writes_reads_back_without_its_empty_rows(tmp_path_factory, rows, separator, end):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end).writerows([("a", "b"), *rows])
    path = tmp_path_factory.mktemp("table") / "cells.csv"
    path.write_bytes(text.getvalue().encode())
    with open_table(path, ("a", "b")) as table:
        blocks = [zip(block.texts("a"), block.texts("b"), strict=True) for block in table.blocks()]
    stripped = [(a.strip(), b.strip()) for a, b in rows]
    assert [row for block in blocks for row in block] == list(filter(any, stripped))


def test_a_short_row_is_not_made_up_for_by_a_long_one(tmp_path):
    (path := tmp_path / "cells.csv").write_text("a,b\n1,2\n3\n4,5,6\n")
    with open_table(path, ("a", "b")) as table, pytest.raises(RecordingError, match="line 3"):
        list(table.blocks())
