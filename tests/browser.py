"""Local pages in a real browser. The fixture `browse` is there for every test."""

import shutil
from typing import Any, NamedTuple

import pytest

WIDE, NARROW = 1200, 360

# Markup that would load something, run, or end its element, if a page did not escape it.
HOSTILE = "</title></svg>\"'><img src=stray.png><script>document.title='ran'</script> &amp; {{7*7}}"


class Visit(NamedTuple):
    page: Any  # Playwright's, for locators and screenshots
    requests: list[str]  # the addresses of all else that the page asked for, none of which it got

    @property
    def text(self):
        """As a reader sees it, with every <details> open."""
        self.page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        return self.page.inner_text("body")

    @property
    def scrolls_sideways(self):
        root = "document.documentElement"
        return self.page.evaluate(f"{root}.scrollWidth > {root}.clientWidth")


def visit(browser, path, width=WIDE):
    address, requests = path.resolve().as_uri(), []

    def only_the_page(route):
        if route.request.url == address:
            route.continue_()
        else:
            requests.append(route.request.url)
            route.abort()

    # A page's own policy would hide what it asks for.
    page = browser.new_page(viewport={"width": width, "height": 900}, offline=True, bypass_csp=True)
    page.route("**/*", only_the_page)
    page.goto(address)
    return Visit(page, requests)


@pytest.fixture(scope="module")
def browse():
    """`browse(path, width)` opens a file in Chromium, and gives a Visit."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        yield lambda path, width=WIDE: visit(browser, path, width)
        browser.close()
