import pytest

from tests.browser.driver import Server, Tab, chromium


@pytest.fixture(scope="session")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def tab(browser, server):
    opened = Tab(browser, server)
    yield opened
    opened.context.close()
    assert [url for url in opened.requests if not url.startswith((server.url, "blob:", "data:"))] == []
    assert "Traceback" not in server.log.read_text()
