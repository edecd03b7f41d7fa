"""The live page and the leaderboard show the true state, also at the end and after a restart."""

import itertools
import json
import time

import pytest

from e2e.specs import make_spec
from e2e.support import wait_until
from e2e.test_leaderboard_page import (
    AGENT_COMMAND,
    GAMES,
    open_mock_leaderboard,
    read_column,
    read_entrant_tokens,
    start_tournament_with_links,
)
from e2e.test_live_page import INCIDENT_ROWS, assert_chart_reaches, play_rounds, wait_for_live_link

CLOSED_MESSAGE = "The server has closed"
# Returns the state label, the speed label and the vertical offset of the charts.
PAGE_STATE_SCRIPT = """[document.querySelector("h1 .tag").textContent,
  document.querySelectorAll(".headline dd")[1].textContent,
  document.querySelector(".gallery").offsetTop]"""
LONG_NAMES = [f"Introduction to games, team {number}" for number in (1, 2)]


@pytest.fixture
def page(browser):
    yield browser
    browser.evaluate("0")
    errors = browser.errors
    browser.open("about:blank")
    assert [error for error in errors if error.get("source") != "network"] == []


def assert_page_gets_final_state(page, hannan, hidden):
    server = hannan.serve(make_spec(rounds=30, replicas=2, record_every=1))
    page.open(wait_for_live_link(server), width=375)
    page.wait_for_text(".empty", "The charts start with the first round")
    if hidden:
        page.set_visible(False)
    for _ in range(2):
        hannan.start_agent(server)
    server.expect_success()
    if hidden:
        page.set_visible(True)
    page.wait_for_text("#trouble", CLOSED_MESSAGE)
    assert (
        f"in {server.results.path} on its machine: open report.html"
        in page.get_texts("#trouble")[0]
    )
    assert page.get_texts("h1 .tag") == ["complete"]
    assert_chart_reaches(page, server.results, 30)
    assert page.get_texts(".stale") == []
    assert not page.evaluate("document.querySelector('.files').checkVisibility()")


def test_an_open_page_gets_the_end_before_the_server_exits(page, hannan):
    assert_page_gets_final_state(page, hannan, hidden=False)


def test_a_hidden_page_gets_the_end_too(page, hannan):
    assert_page_gets_final_state(page, hannan, hidden=True)


def test_the_teachers_page_names_the_results_directory(page, hannan):
    server, teacher_link, _ = start_tournament_with_links(
        hannan, {"Ann": AGENT_COMMAND, "Bob": ""}, games=GAMES[:1]
    )
    page.open(teacher_link)
    page.wait_for_text("h1", "Leaderboard")
    hannan.start_agent(server, env={"HANNAN_TOKEN": read_entrant_tokens(server)["Bob"]})
    page.wait_for_text(
        "#trouble", f"head_to_head.csv, in {server.expect_success().results.path} on its"
    )


def test_a_leaderboard_ends_on_the_winner_and_names_the_absent(page, hannan):
    entrants = {LONG_NAMES[0]: AGENT_COMMAND, LONG_NAMES[1]: ""}
    quoted = {f'"{name}"': command for name, command in entrants.items()}
    server, _, class_link = start_tournament_with_links(
        hannan, quoted, wait_seconds=4, games=GAMES[:1] * 2
    )
    page.open(class_link, width=1920, height=1080)
    server.expect_success()
    page.wait_for_text("#trouble", "leaderboard.csv")
    assert str(server.results.path) not in page.get_texts("main")[0]
    assert page.get_texts("h1 .tag") == ["complete"]
    assert read_column(page, "th") == [
        row["entrant"] for row in server.results.read_rows("leaderboard.csv")
    ]
    states = dict(zip(read_column(page, "th"), read_column(page, ".state"), strict=True))
    assert [states[name] for name in LONG_NAMES] == ["finished", "absent"]
    assert len(set(page.get_texts('[aria-label="Game"] button'))) == 2
    cells = "[...document.querySelectorAll('.board tbody th')]"
    assert page.evaluate(f"{cells}.every(cell => cell.scrollWidth <= cell.clientWidth)")


def test_a_stalled_match_stays_up_and_shows_no_seed(page, hannan):
    server = hannan.serve(make_spec(deadlines={"join_seconds": 0.2}), "--stay")
    wait_until(lambda: "stays up" in server.stdout, "the stall")
    page.open(wait_for_live_link(server))
    page.wait_for_text("#hold-up", "incomplete: waited")
    page.wait_for_text("h2", "Results")
    assert "Seed" not in page.get_texts("dt")


def test_a_restarted_tournament_lists_its_matches_and_their_files(page, hannan):
    first, _, _ = start_tournament_with_links(hannan, {"Ann": AGENT_COMMAND, "Bob": AGENT_COMMAND})
    first.expect_success()
    _, teacher_link, _ = start_tournament_with_links(
        hannan, {"Ann": AGENT_COMMAND, "Bob": AGENT_COMMAND}, "--stay", out=first.results.path
    )
    page.open(teacher_link)
    page.wait_for_text("nav a:not([hidden])", "All matches")
    page.press("#to-matches")
    page.wait_for_text(".matches a", "match-11")
    assert page.get_texts(".matches a") == [f"match-{number}" for number in range(12)]
    assert "Ann v Bob" in page.get_texts(".entrants")
    page.press("#match-match-0")
    page.wait_for_text(".files button", "final.csv")
    offered = {text.removeprefix("↓ ") for text in page.get_texts(".files button")}
    stored = {path.name for path in (first.results.path / "matches" / "match-0").iterdir()}
    assert offered <= stored


def test_a_restart_keeps_the_incidents(page, hannan, connect):
    match = make_spec(rounds=30, replicas=2)
    server = hannan.serve(match)
    rival = hannan.start_agent(server, "--seat", 1)
    stream = connect(server.address)
    stream.join(seat=0)
    play_rounds(stream, range(1, 4))
    stream.close()
    page.open(wait_for_live_link(server))
    page.wait_for_text(INCIDENT_ROWS, "Player 0 disconnected")
    server.kill()
    rival.kill()
    page.open(wait_for_live_link(hannan.serve(match, out=server.results.path)))
    page.wait_for_text(INCIDENT_ROWS, "Player 0 disconnected")


def test_only_files_that_exist_are_offered(page, hannan):
    server = hannan.serve(make_spec(report=False, journal=False), "--stay")
    for _ in range(2):
        hannan.start_agent(server)
    page.open(wait_for_live_link(server))
    page.wait_for_text(".files button", "summary.json")
    files = ["metrics.csv", "final.csv", "summary.json", "spec.yaml"]
    assert page.get_texts(".files button") == [f"↓ {name}" for name in files]


def test_a_slow_agent_does_not_make_the_state_or_the_layout_flicker(page, hannan, connect):
    server = hannan.serve(make_spec(rounds=30, replicas=2, record_every=1))
    hannan.start_agent(server, "--seat", 1)
    stream = connect(server.address)
    stream.join(seat=0)
    play_rounds(stream, [1])
    page.open(wait_for_live_link(server))
    page.wait_for_text("figure h3", "")
    page_states = []
    for round_number in range(2, 11):
        time.sleep(0.8)
        play_rounds(stream, [round_number])
        page_states.append(page.evaluate(PAGE_STATE_SCRIPT))
    states, speeds, tops = zip(*page_states[2:], strict=True)
    assert (set(states), len(set(tops))) == ({"playing"}, 1)
    speeds = [speed for speed, _ in itertools.groupby(speeds) if speed != "\N{EN DASH}"]
    assert len(speeds) in (1, 2)  # The first estimate may be corrected.
    page.wait_for_text("#hold-up", "Waiting for Player 0.")


def test_the_speed_of_slow_rounds_is_exact_and_a_stall_shows_as_waiting(page, hannan):
    """Feeds the page one status per second: rounds of 0.8 s for 40 s, and then a stall."""
    page.open(wait_for_live_link(hannan.serve(make_spec())))
    page.wait_for_text("h1 .tag", "waiting")
    statuses = [
        {
            "rounds_played": min(ms, 40_000) // 800,
            "rounds_per_second": ms // 800 - (ms - 1000) // 800 if ms <= 40_000 else 0,
            "state": "waiting" if (awaited := ms % 800 >= 500 or ms > 40_000) else "playing",
            "seats": [{"state": "connected", "awaited": awaited}],
        }
        for ms in range(1000, 45_000, 1000)
    ]
    shown = page.evaluate(f"""{{
      const pace = new Pace();
      {json.dumps(statuses)}.map((status, i) => pace.steady(readStatus(status), 1000 * i))
        .map((status) => [status.state, holdUpText(status), status.rounds_per_second]);
    }}""")
    assert {(state, wait_text) for state, wait_text, _ in shown[:40]} == {("playing", "")}
    assert {speed for _, _, speed in shown[5:40]} == {1 / 0.8}
    assert shown[-1][:2] == ["waiting", "Waiting for Player 0."]


def test_the_list_is_sorted_numerically_and_keeps_its_scroll_position_and_token(
    page, hannan, connect_operator
):
    server = hannan.serve_many()
    operator = connect_operator(server)
    names = [f"match-{number}" for number in range(1, 13)]
    for name in names:
        operator.create(make_spec(), name)
    page.open(wait_for_live_link(server), width=375, height=600)
    page.wait_for_text(".matches a", "match-12")
    assert page.get_texts(".matches a") == names
    page.evaluate("scrollTo(0, 700); document.getElementById('match-match-5').click()")
    page.wait_for_text("h1", "match-5")
    page.evaluate("history.back()")
    wait_until(lambda: page.evaluate("scrollY") == 700, "the old place")

    box = page.evaluate("document.getElementById('match-match-5').getBoundingClientRect().toJSON()")
    for kind in "mousePressed", "mouseReleased":
        position = {"x": box["x"] + 5, "y": box["y"] + 5}
        page.call(
            "Input.dispatchMouseEvent",
            type=kind,
            button="left",
            clickCount=1,
            modifiers=2,
            **position,
        )

    def list_new_tabs():
        tabs = page.call("Target.getTargets")["targetInfos"]
        return [tab for tab in tabs if tab["title"].startswith("waiting · match-5")]

    page.call(
        "Target.closeTarget", targetId=wait_until(list_new_tabs, "the new tab")[0]["targetId"]
    )


def test_a_rounding_error_is_shown_as_zero(page, hannan):
    rounding_error = -4.337e-19
    standings = [{"name": name, "payoff": {"mean": rounding_error}} for name in ("Fox", "Hen")]
    matchup = {"entrant": "Fox", "opponent": "Hen", "matches": 1, "payoff": rounding_error}
    open_mock_leaderboard(
        page, hannan, {"games": ["Pennies"], "standings": standings, "head_to_head": [matchup]}
    )
    assert read_column(page, ".payoff") == ["0.000", "0.000"]
    page.press('.matrix [tabindex="0"]')
    assert page.get_texts("#duel") == ["Fox earned 0 and Hen 0, over 1 match."]
