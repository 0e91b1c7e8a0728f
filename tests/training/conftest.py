import pytest


@pytest.fixture(scope="session")
def chromium():
    from synthetic.browser import IS_INSTALLED, Browser  # Slow to import.

    if not IS_INSTALLED:
        pytest.skip("chromium or chromedriver is not on PATH")
    with Browser() as started:
        yield started


@pytest.fixture
def browser(chromium):
    """Fails the test if a page's script does."""
    # A history of 50 entries drops those that came without a key or click, however recent.
    chromium.execute_cdp_cmd("Page.resetNavigationHistory", {})
    yield chromium
    chromium.get("about:blank")
    assert chromium.script_errors() == []
