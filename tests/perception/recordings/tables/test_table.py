from hypothesis import given
from hypothesis import strategies as st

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
