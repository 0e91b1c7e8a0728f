from urllib.parse import unquote, urlsplit

import pytest
from manual.pages import PAGES, ROOT, anchors, links


def relative_links(page):
    """(file, anchor) for each link that stays in the repository."""
    parts = (urlsplit(link) for link in links(page.read_text("utf-8")))
    return [
        ((page.parent / unquote(part.path or page.name)).resolve(), unquote(part.fragment))
        for part in parts
        if not part.scheme
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_a_file_and_a_heading(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in relative_links(page)
        if not file.exists() or (anchor and anchor not in anchors(file.read_text("utf-8")))
    ]
    assert broken == []


def test_every_page_is_linked_from_another():
    linked = {file for page in PAGES for file, _ in relative_links(page) if file != page}
    assert set(ROOT.glob("docs/*.md")) - linked == set()
