"""Reads the manual's Markdown. CONTRIBUTING.md describes the markers above code blocks."""

import re
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
SHELLS = ("bash", "sh", "shell")

_MARKER = re.compile(r'<!-- (not run|shortened)(?: "(.+?)")?: (\S.*?) -->')


class Step(NamedTuple):
    """One shell command, or a whole Python block."""

    language: str
    text: str
    line: int
    not_run: str
    """The reason; empty for a step that runs."""


def tokens(markdown):
    return MarkdownIt("commonmark").enable("table").parse(markdown)


def steps(markdown):
    found, markers = [], []
    for token in tokens(markdown):
        if token.type == "html_block" and token.content.lstrip().startswith("<!--"):
            marker = _MARKER.fullmatch(token.content.strip())
            assert marker, f"line {token.map[0] + 1} is not a marker: {token.content}"
            markers.append(marker.groups(default=""))
        elif token.type == "fence" and token.info in (*SHELLS, "python"):
            found += _block_steps(token, markers)
            markers = []
        else:
            assert not markers, f"no bash or python block follows {markers}"
    return found


def _block_steps(fence, markers):
    texts = [fence.content] if fence.info == "python" else _commands(fence.content)
    for _, selector, _ in markers:
        assert any(selector in text for text in texts), f"no command holds {selector!r}"
    for text in texts:
        chosen = {kind: value for kind, selector, value in markers if selector in text}
        text = f"{text} {chosen.get('shortened', '')}".strip()
        yield Step(fence.info, text, fence.map[0] + 1, chosen.get("not run", ""))


def _commands(script):
    lines = script.replace("\\\n", " ").splitlines()
    return [command for line in lines if (command := re.sub(r"(^|\s)#.*", "", line).strip())]


def links(markdown):
    inline = (child for token in tokens(markdown) for child in token.children or ())
    return [target for each in inline if (target := each.attrGet("href") or each.attrGet("src"))]


def anchors(markdown):
    """The headings' ids on GitHub."""
    parsed = tokens(markdown)
    titles = (parsed[i + 1].content for i, each in enumerate(parsed) if each.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
