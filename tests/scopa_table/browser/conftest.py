"""Real browsers, against a real server."""

from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browsers import launch_chromium, program
from tests.scopa_table.servers import PATIENCE

# Without lookups Firefox reaches none of its own services, and the table's address needs none.
PREFERENCES = {"network.dns.disabled": True, "ui.prefersReducedMotion": 1}


@pytest.fixture(scope="package")
def driver():
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="package")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="package")
def chromium(driver, downloads):
    return launch_chromium(driver, downloads_path=downloads)


@pytest.fixture
def firefox(driver, downloads, opened):
    """An ordinary build, driven over WebDriver BiDi."""
    path = program("firefox-esr", "firefox")
    options = {"channel": "moz-firefox", "firefox_user_prefs": PREFERENCES}
    return opened(driver.firefox.launch(executable_path=path, downloads_path=downloads, **options))


@pytest.fixture
def browser(request):
    return request.getfixturevalue(getattr(request, "param", "chromium"))


@pytest.fixture
def browse(browser, server, opened):
    """Opens a page in a browser of its own. An error or a request to elsewhere fails the test."""
    faults = []

    def browse(url=server.url, **options):
        options = {"locale": "en-GB", "reduced_motion": "reduce"} | options
        page = opened(browser.new_context(**options)).new_page()
        page.set_default_timeout(1000 * PATIENCE)
        page.add_init_script(path=Path(__file__).with_name("rigging.js"))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda m: "WebSocket" in m.text or faults.append(m.text))
        site = url.partition("#")[0]
        page.on("request", lambda r: site in r.url or faults.append(r.url))
        page.goto(url)
        return page

    yield browse
    assert faults == []
