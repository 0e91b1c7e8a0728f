"""Reads a report, as text and in a browser."""

import json
import re
from html.parser import HTMLParser


def embedded(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])


def tags(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def wait_for_view(browser, view, expected):
    """Until `view()` gives `expected`. A page that comes back takes a moment to be there."""
    browser.wait_until(lambda: browser.value("typeof state") == "object" and view() == expected)


def check_history(browser, view, views):
    """`views` are what `view()` gave after each step so far. Every way back must give them too."""
    assert len({*map(str, views)}) == len(views)
    link = browser.current_url
    browser.refresh()
    wait_for_view(browser, view, views[-1])
    browser.get("about:blank")
    for expected in reversed(views):
        browser.back()
        wait_for_view(browser, view, expected)
    browser.forward()
    wait_for_view(browser, view, views[1])
    browser.open(link)
    assert view() == views[-1]
