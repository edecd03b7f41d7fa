"""Fixtures for the Python tests. HANNAN_BINARY names the program under test."""

import os

import pytest

pytest.register_assert_rewrite("e2e.support", "e2e.tournaments")

from e2e.browser import Chromium  # noqa: E402
from e2e.model_server import ModelServer  # noqa: E402
from e2e.support import Hannan, Operator, Protocol  # noqa: E402


@pytest.fixture
def hannan(tmp_path):
    """Runs `hannan` in an empty directory, and kills remaining processes after the test."""
    with Hannan(tmp_path) as program:
        yield program


@pytest.fixture(scope="session")
def protocol(tmp_path_factory):
    return Protocol(tmp_path_factory.mktemp("protocol"))


@pytest.fixture
def connect(protocol):
    """Opens raw streams to an address, and closes them after the test."""
    streams = []

    def open_stream(address):
        streams.append(protocol.connect(address))
        return streams[-1]

    yield open_stream
    for stream in streams:
        stream.close()


@pytest.fixture
def connect_operator(protocol, hannan):
    """Opens the Control service of a server."""

    def open_operator(server):
        operator = Operator(protocol, server)
        hannan.callback(operator.channel.close)
        return operator

    return open_operator


@pytest.fixture
def model_server(monkeypatch):
    """A mock endpoint. The developer's own endpoint and key leave the environment."""
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Chromium(tmp_path_factory.mktemp("browser")) as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    """The browser. Asserts at teardown that the page had no error and no network request."""
    yield browser
    browser.evaluate("0")
    assert browser.errors == []
    assert [url for url in browser.requests if not url.startswith(("file:", "data:"))] == []
