"""Reruns the main page tests in Firefox, and in both browsers over TLS."""

import pytest

from e2e import test_human_seats as human_seat_tests
from e2e import test_leaderboard_page as leaderboard_tests
from e2e import test_live_page_accuracy as live_page_tests
from e2e import test_report as report_tests
from e2e import test_report_accuracy as report_accuracy_tests
from e2e import test_sweep_report as sweep_report_tests
from e2e.browser import Chromium, Firefox
from e2e.support import Hannan
from e2e.test_access import create_certificate


class TlsHannan(Hannan):
    """Starts every server with TLS, and every agent with that server's certificate as its CA."""

    def __init__(self, directory):
        super().__init__(directory)
        self.certificate, self.key = create_certificate(directory, "server")

    def start(self, command, *arguments, **options):
        server_flags = ("--tls-cert", self.certificate, "--tls-key", self.key)
        tls = {
            "serve": server_flags,
            "tournament": server_flags,
            "agent": ("--tls-ca", self.certificate),
        }
        return super().start(command, *arguments, *tls.get(command, ()), **options)


@pytest.fixture
def hannan(tmp_path, monkeypatch):
    with TlsHannan(tmp_path) as program:
        monkeypatch.setenv("SSL_CERT_FILE", str(program.certificate))
        yield program


@pytest.fixture(scope="class")
def browser(request, tmp_path_factory):
    with request.cls.browser_class(tmp_path_factory.mktemp("browser")) as instance:
        yield instance


@pytest.fixture
def page(browser):
    """The browser, whose page must fit the viewport, raise no error and use no plain HTTP."""
    yield browser
    fits_viewport = browser.evaluate("document.documentElement.scrollWidth <= innerWidth")
    errors, urls = browser.errors, browser.requests
    browser.open("about:blank")
    assert fits_viewport
    assert [error for error in errors if error.get("source") != "network"] == []
    assert not any(url.startswith("http:") for url in urls)


class ServedPageTests:
    test_live = staticmethod(live_page_tests.test_an_open_page_gets_the_end_before_the_server_exits)
    test_leaderboard = staticmethod(
        leaderboard_tests.test_the_class_follows_a_tournament_to_its_standings
    )
    test_play = staticmethod(
        human_seat_tests.test_a_match_is_played_on_a_phone_through_a_reload_and_a_restart
    )


class TestChromium(ServedPageTests):
    browser_class = Chromium


class TestFirefox(ServedPageTests):
    browser_class = Firefox
    test_report = staticmethod(report_tests.test_every_chart_is_drawn_and_fits_a_phone)
    test_overlay = staticmethod(
        report_tests.test_an_overlay_names_its_matches_and_saves_what_is_shown
    )
    test_saved = staticmethod(
        report_accuracy_tests.test_a_saved_chart_has_the_same_line_on_top_as_the_screen
    )
    test_sweep = staticmethod(
        sweep_report_tests.test_curves_and_map_show_the_chosen_slice_of_three_fields
    )
    test_shadow = staticmethod(
        leaderboard_tests.test_a_table_that_scrolls_has_a_shadow_until_its_end
    )
    test_box = staticmethod(human_seat_tests.test_a_box_is_played_to_its_bounds_and_by_typing)
    test_simplex = staticmethod(human_seat_tests.test_a_simplex_keeps_its_sum_whichever_part_moves)
