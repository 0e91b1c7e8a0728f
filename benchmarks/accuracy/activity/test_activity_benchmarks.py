"""What the two real-data benchmarks read and how they score, without any training."""

import numpy as np
import pytest

from benchmarks.accuracy.activity import caviar_pairs, team_fights
from group_training.activity.importers import read_matches
from synthetic.dota import position_table, skirmish


@pytest.mark.parametrize(("task", "positive"), [("move", 6272), ("meet", 3622)])
def test_the_caviar_pairs_have_the_published_folds_and_frames(shared_data, task, positive):
    pairs = caviar_pairs.read_pairs(shared_data / "caviar/mln_fragment" / task).values()
    assert (len(pairs), len({pair.fold for pair in pairs})) == (19, 10)
    assert sum(pair.truth.size for pair in pairs) == 25_758
    assert sum(pair.truth.sum() for pair in pairs) == positive


def test_fights_are_scored_by_the_second_and_as_wholes(tmp_path):
    (tmp_path / "m.csv").write_text(position_table(skirmish({}, seconds=100)))
    answers = np.zeros(100, bool)
    answers[[*range(15, 25), 50, *range(90, 99)]] = True
    row = team_fights.against([(10, 19), (50, 59)], read_matches(tmp_path / "m.csv")["m"], answers)
    assert row.split() == ["0.300", "0.300", "0.300", "1", "of", "2", "1"]
