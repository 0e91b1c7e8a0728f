import pytest

from group_perception.recordings import write_recording
from synthetic.scenes import approach, pose


@pytest.fixture
def folder(tmp_path):
    """Three unlabelled encounters from 101 to 106 s, in which "new" walks up to m0, m1 and m2."""
    rows = ["recording,start,end,newcomer,members,label,split_group"]
    for name in "abc":
        write_recording(tmp_path / f"{name}.csv", approach(welcome=True, figure=pose, rate=10))
        rows.append(f"{name}.csv,101.0,106.0,new,m0|m1|m2,,team {name}")
    (tmp_path / "labels.csv").write_text("\n".join([*rows, ""]))
    return tmp_path
