"""The live page, in a browser, while real matches are played."""

import re
from urllib.parse import urlsplit

import pytest

from e2e.specs import DILEMMA, make_spec
from e2e.support import wait_until

MARKUP = "<img src=x onerror=alert(1)>"
GAME = {"normal_form": DILEMMA["normal_form"] | {"title": f"game {MARKUP}"}}
SEAT_ROWS, INCIDENT_ROWS = '[aria-label="Seats"] tbody tr', '[aria-label="Incidents"] tbody tr'

# The [round, mean] of each point of player 0's line, as it is on the canvas.
DRAWN_REGRET_SCRIPT = """{
  const canvas = document.querySelector('[data-plot="regret"] canvas');
  const points = canvas && Chart.getChart(canvas)?.data.datasets[0].data;
  (points ?? []).map(({ source }) => [source.round, source.y]);
}"""


@pytest.fixture
def page(browser):
    """The browser, whose page must raise no error, and use one server with no token in a URL."""
    yield browser
    browser.evaluate("0")
    errors, urls = browser.errors, [url for url in browser.requests if url.startswith("http")]
    browser.open("about:blank")
    assert [error for error in errors if error.get("source") != "network"] == []
    assert len({urlsplit(url).netloc for url in urls}) == 1
    assert not any("token" in url for url in urls)


def wait_for_live_link(server):
    return wait_until(lambda: re.search(r"(http\S+#token=\S+)\n", server.stdout), "the link")[1]


def play_rounds(stream, rounds):
    """Cooperates, in both replicas."""
    for round_number in rounds:
        stream.send_action(round_number, indices=[0, 0])
        stream.receive("feedback")


def assert_chart_reaches(page, results, last_round):
    wait_until(
        lambda: last_round in dict(page.evaluate(DRAWN_REGRET_SCRIPT)),
        f"round {last_round} on the chart",
    )
    rows = [
        r for r in results.read_rows("metrics.csv") if (r["metric"], r["player"]) == ("regret", "0")
    ]
    assert page.evaluate(DRAWN_REGRET_SCRIPT) == [[int(r["round"]), float(r["mean"])] for r in rows]


def test_a_match_is_followed_from_empty_seats_to_its_results(page, hannan, connect):
    server = hannan.serve(make_spec(GAME, rounds=30, replicas=2, record_every=1), "--stay")
    page.open(wait_for_live_link(server), width=360, height=1400)
    page.wait_for_text("#hold-up", "Waiting for Player 0 and Player 1 to join")
    assert "token" not in page.evaluate("location.href")

    hannan.start_agent(server, "--seat", 1)
    stream = connect(server.address)
    stream.join(seat=0, name=MARKUP)
    play_rounds(stream, range(1, 6))
    assert_chart_reaches(page, server.results, 5)
    page.press('[data-plot="regret"] [data-axis="x"]')
    play_rounds(stream, range(6, 13))
    assert_chart_reaches(page, server.results, 12)
    assert any(url.endswith("view?after=4") for url in page.requests)
    assert page.evaluate("document.activeElement.getAttribute('aria-pressed')") == "false"
    page.wait_for_text("#hold-up", "Waiting for Player 0.")
    assert page.get_texts(".headline dd")[0] == "12 of 30"
    assert page.get_texts(".files button") == []

    stream.close()
    page.wait_for_text(INCIDENT_ROWS, "Player 0 disconnected")
    assert page.get_texts(f"{SEAT_ROWS} .tag:first-child") == ["disconnected", "connected"]
    assert MARKUP in page.get_texts(SEAT_ROWS)[0]
    assert page.get_texts(".headline p") == [f"game {MARKUP}"]
    assert page.get_texts("img") == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    hannan.start_agent(server, "--seat", 0)
    page.wait_for_text("h1 .tag", "complete")
    assert_chart_reaches(page, server.results, 30)
    for name in "final.csv", "report.html":
        saved = page.download(f'[aria-label="Download {name}"]', hannan.directory / name)
        assert saved == server.results.read_bytes(name)


def test_only_the_token_shows_a_game_and_the_tab_keeps_it(page, hannan):
    link = wait_for_live_link(hannan.serve(make_spec(GAME)))
    link_without_token = link.partition("#")[0]
    page.open(link_without_token)
    page.wait_for_text("h1", "This page needs its link")
    assert "game" not in page.get_texts("main")[0]
    page.open(link)
    page.wait_for_text(".headline p", "game")
    page.open(link_without_token)
    page.wait_for_text(".headline p", "game")
    page.open(link[:-1])
    page.wait_for_text("h1", "The server refused this link")
    assert "game" not in page.get_texts("main")[0]


def test_the_list_leads_by_keyboard_to_a_match_that_is_then_cancelled(
    page, hannan, connect_operator
):
    server = hannan.serve_many()
    page.open(wait_for_live_link(server))
    page.wait_for_text(".empty", "No matches yet")
    operator = connect_operator(server)
    operator.create(make_spec(GAME), "second")
    page.wait_for_text(".matches li", f"game {MARKUP}")
    page.evaluate("document.querySelector('.matches a').focus()")
    operator.create(make_spec(), "first")
    page.wait_for_text(".matches a", "first")
    assert page.evaluate("document.activeElement.textContent") == "second"

    page.press(":focus")
    page.wait_for_text("h1", "second")
    operator.call("Cancel", name="second")
    page.wait_for_text("#hold-up", "incomplete: cancelled by the operator")
    page.wait_for_text("h2", "Results")
    assert not (server.results.path / "second" / "final.csv").exists()  # No round was played.
    assert page.get_texts(".files button") == ["↓ metrics.csv"]
    page.evaluate("location.hash = '#/matches/third'")
    page.wait_for_text("#trouble", "there is no match called")


def test_the_page_survives_a_server_restart(page, hannan, connect):
    match = make_spec(rounds=30, replicas=2, record_every=1)
    server = hannan.serve(match)
    link = wait_for_live_link(server)
    rival = hannan.start_agent(server, "--seat", 1)
    stream = connect(server.address)
    stream.join(seat=0)
    play_rounds(stream, range(1, 6))
    page.open(link)
    assert_chart_reaches(page, server.results, 5)
    rival.kill()
    server.kill()
    page.wait_for_text("#trouble", "The server does not answer")
    assert len(page.evaluate(DRAWN_REGRET_SCRIPT)) == 5

    restarted = hannan.serve(
        match, "--stay", "--http", urlsplit(link).netloc, out=server.results.path
    )
    for seat in range(2):
        hannan.start_agent(restarted, "--seat", seat)
    assert_chart_reaches(page, restarted.results, 30)
    assert page.get_texts("#trouble") == [""]
