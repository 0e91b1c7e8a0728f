"""Reads a report, as text and in a browser."""

import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")


def embedded(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])


def tags(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def run_in_browser(html, script, tmp_path):
    """The page after `script` has run, which must log no error."""
    (tmp_path / "used.html").write_text(f"{html}<script>{script}</script>", encoding="utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync enable-logging=stderr dump-dom"
    flags += " no-sandbox" * (os.geteuid() == 0)
    words = [*(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    browser = subprocess.run(
        ["chromium", *words, (tmp_path / "used.html").as_uri()],
        capture_output=True,
        encoding="utf-8",
        timeout=60,
        check=True,
    )
    assert "CONSOLE" not in browser.stderr
    return browser.stdout
