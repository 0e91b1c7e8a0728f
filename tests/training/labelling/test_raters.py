import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from group_perception.frames import SECOND
from group_training.cli import main
from group_training.labelling.raters import cohens_kappa, copy_drafts, pair_rows, rater_file
from group_training.labelling.session import CHOICES
from group_training.labelling.sheet import Sheet


def rate(sheet, *labels, **changes):
    for row, label in zip(sheet.read().rows, labels, strict=True):
        sheet.replace(row, row._replace(label=label, **changes))


@pytest.mark.filterwarnings("ignore")  # scikit-learn's, where kappa is undefined.
@given(st.lists(st.tuples(*[st.sampled_from(CHOICES)] * 2), min_size=1, max_size=40))
def test_kappa_is_scikit_learns(labels):
    expected = cohen_kappa_score(*zip(*labels, strict=True))
    assert cohens_kappa(labels) == pytest.approx(expected, nan_ok=True)


def test_the_second_raters_file_holds_no_trace_of_the_first(folder):
    first, before, after = (Sheet(folder / f"labels{end}.csv") for end in ("", "-x", "-y"))
    copy_drafts(first, before)
    rate(first, "unsure", "ignore", "accommodate", start=103 * SECOND)
    header, *lines = first.path.read_text().splitlines()
    first.path.write_text("\n".join([header, *reversed(lines)]))
    copy_drafts(first, after)
    assert after.path.read_bytes() == before.path.read_bytes()

    rate(after, "ignore", "", "ignore", end=102 * SECOND)
    rated = after.path.read_bytes()
    copy_drafts(first, after)
    assert after.path.read_bytes() == rated
    assert len(pair_rows(first.read().rows, after.read().rows)) == 3


def test_rows_pair_once_and_by_their_best_overlap(folder):
    row = Sheet(folder / "labels.csv").read().rows[0]
    early, late, whole = (row._replace(drafted=span) for span in ((0, 2), (2, 9), (0, 9)))
    strangers = row._replace(drafted=(0, 2), members=("x", "y"))
    assert pair_rows([early, late], [whole, strangers]) == [(late, whole)]


def test_compare_lists_the_disagreements(folder, capsys):
    first, second = Sheet(folder / "labels.csv"), Sheet(rater_file(folder, "two"))
    copy_drafts(first, second)
    assert main(["label", str(folder), "--compare", "two"]) == 0
    assert "Labelled by both: 0. Agreed: 0. Cohen's kappa: undefined" in capsys.readouterr().err
    rate(first, "accommodate", "ignore", "ignore")
    rate(second, "accommodate", "ignore", "unsure")
    assert main(["label", str(folder), "--compare", "two"]) == 0
    out, err = capsys.readouterr()
    assert out.splitlines()[1:] == ["c.csv,101.0,106.0,new,m0|m1|m2,ignore,unsure,"]
    assert err.splitlines() == [
        "Labelled by both: 3. Agreed: 2. Cohen's kappa: 0.500.",
        "Of these, neither unsure: 2. Agreed: 2. Cohen's kappa: 1.000.",
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--rater", "../x"], "A rater's name"),
        (["--settle", "nobody"], "label with --rater nobody first"),
        (["absent.csv"], "absent.csv does not exist"),
        (["--port", "70000"], "--port must"),
    ],
)
def test_bad_options_are_named(folder, capsys, words, message):
    assert main(["label", str(folder), *words]) == 1
    assert message in capsys.readouterr().err


def test_a_dataset_that_was_moved_without_its_recordings_is_refused(folder, capsys):
    (folder / "moved").mkdir()
    labels = (folder / "labels.csv").rename(folder / "moved" / "labels.csv")
    assert main(["label", str(labels), "--no-browser"]) == 1
    assert "Move a dataset together with its recordings" in capsys.readouterr().err
