import cmath
import math
from types import SimpleNamespace as Fields

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from group_bringup.planners.floor_map import FloorMap, read_map
from group_perception.errors import InputError
from group_perception.results import Pose

places = st.complex_numbers(max_magnitude=20)
poses = st.builds(Pose, places, st.floats(-math.pi, math.pi))


@given(origin=poses, frame=poses, offset=st.complex_numbers(max_magnitude=1.0))
def test_a_post_blocks_a_disc_of_the_robots_radius_in_any_frame(origin, frame, offset):
    assume(abs(abs(offset) - 0.3) > 1e-6)
    cells = np.zeros((60, 80), np.int8)
    cells[25, 40] = 100
    post = origin.position + (4.05 + 2.55j) * cmath.rect(1, origin.yaw)
    asked = (post + offset - frame.position) / cmath.rect(1, frame.yaw)
    assert FloorMap(cells, 0.1, origin, frame).is_free(asked, 0.3) == (abs(offset) > 0.3)


def test_unknown_floor_and_places_off_the_map_are_not_free():
    floor = FloorMap(np.array([[0, -1]], np.int8), 1.0, Pose(0j, 0.0))
    assert [floor.is_free(x + 0.5j, 0.3) for x in (-0.5, 0.5, 1.5, 2.5)] == [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("cells", "resolution", "text"), [(5, 0.05, "5 cells, not 3 x 2"), (6, 0.0, "1 mm to 1 m")]
)
def test_a_damaged_map_is_refused(cells, resolution, text):
    origin = Fields(position=Fields(x=0.0, y=0.0), orientation=Fields(x=0.0, y=0.0, z=0.0, w=1.0))
    info = Fields(width=3, height=2, resolution=resolution, origin=origin)
    with pytest.raises(InputError, match=text):
        read_map(Fields(info=info, data=[0] * cells))
