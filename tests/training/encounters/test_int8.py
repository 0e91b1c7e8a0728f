from dataclasses import replace

import pytest

from group_models.errors import ModelError
from group_models.inference import find_model_file, load_model
from group_models.model_file import read_model_file, write_model_file
from group_perception.pipeline import Pipeline
from group_perception.results import Behavior
from group_training.encounters import int8
from synthetic.scenes import approach, final_verdict


@pytest.fixture(scope="module")
def shipped():
    return read_model_file(find_model_file("ag-gcn"))


def test_an_int8_model_is_smaller_and_decides_as_before(shipped, tmp_path):
    rounded = int8.with_int8_encoders(shipped, scene_count=1)
    assert rounded.graphs["group"] == shipped.graphs["group"]
    assert len(rounded.graphs["encoder0.stage2"]) < len(shipped.graphs["encoder0.stage2"]) / 2
    write_model_file(tmp_path / "small.npz", rounded)
    model = load_model(tmp_path / "small.npz", "cpu")
    for welcome, expected in ((True, Behavior.ACCOMMODATE), (False, Behavior.IGNORE)):
        assert final_verdict(Pipeline(model).run(approach(welcome=welcome))) is expected


def test_rounding_that_moves_a_probability_too_far_is_refused(shipped, monkeypatch):
    monkeypatch.setattr(int8, "TOLERANCE", 0.0)
    with pytest.raises(ModelError, match="leave out --int8"):
        int8.with_int8_encoders(shipped, scene_count=1)


def test_a_model_of_other_classes_is_refused(shipped):
    other = replace(shipped, info=replace(shipped.info, classes=("hug", "kick")))
    with pytest.raises(ModelError, match="accommodate and ignore"):
        int8.with_int8_encoders(other)
