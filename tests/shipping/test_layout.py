"""The shape of the source tree. pyproject.toml has the rules for imports."""

from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[2]
MAX_MODULES = 12


def test_no_source_folder_has_over_a_dozen_modules():
    sources = [*ROOT.glob("src/**/*.py"), *ROOT.glob("training/**/*.py")]
    sizes = Counter(str(path.parent.relative_to(ROOT)) for path in sources)
    assert sizes
    assert {folder: size for folder, size in sizes.items() if size > MAX_MODULES} == {}
