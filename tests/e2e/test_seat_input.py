"""The play page submits what a person entered, and its history shows the executed actions."""

from urllib.parse import urlsplit

import pytest

from e2e import test_human_seats
from e2e.support import wait_until
from e2e.test_human_seats import (
    HEDGE,
    HISTORY_ROWS,
    HUMAN,
    PHONE_VIEWPORT,
    create_client_from_page,
    press_button,
    read_cells,
    type_text,
    wait_for_link,
)

page = test_human_seats.page

ROCK_PAPER_SCISSORS = {"game": "rock_paper_scissors", "players": [HUMAN, HEDGE], "seed": 1}


def make_auction_spec(bids, **rules):
    """One bidder at the first price, who therefore always wins and pays its bid."""
    auction = {"price": "first", "values": [5000], "bids": bids, **rules}
    return {"game": {"auction": auction}, "players": [HUMAN], "feedback": {"kind": "bandit"}}


def read_own_actions(page, round_count):
    page.wait_for_text("#last h3", f"Round {round_count}")
    column_index = page.get_texts('[aria-label="History"] thead th').index("You")
    return [row[column_index] for row in reversed(read_cells(page, HISTORY_ROWS))]


def test_only_changed_actions_are_marked_as_slipped(page, hannan):
    spec = ROCK_PAPER_SCISSORS | {"rounds": 20, "action_error": 0.4}
    server = hannan.serve(spec)
    link = wait_for_link(server)
    page.open(link, **PHONE_VIEWPORT)
    page.wait_for_text("#turn", "Round 1 of")
    labels = page.get_texts("fieldset button")
    client = create_client_from_page(page, link)
    for round_number in range(1, 13):
        client.play(round_number, round_number % 3)
    rounds = client.wait_for_view(lambda view: len(view["rounds"]) == 12)["rounds"]
    executed = [labels[record["action"][0]] for record in rounds]
    chosen = [labels[round_number % 3] for round_number in range(1, 13)]
    expected = [
        actual if actual == intended else f"{actual} (slipped from {intended})"
        for actual, intended in zip(executed, chosen, strict=True)
    ]
    assert {"slipped" in text for text in expected} == {True, False}
    assert read_own_actions(page, 12) == expected

    server.kill()
    wait_for_link(hannan.serve(spec, "--http", urlsplit(link).netloc, out=server.results.path))
    page.reload()
    assert read_own_actions(page, 12) == expected


@pytest.mark.parametrize("action_error", [0, 0.4])
def test_missed_deadlines_are_marked_before_and_after_joining(page, hannan, action_error):
    deadlines = {"on_fault": "random", "round_seconds": 0.2, "join_seconds": 0.2}
    spec = ROCK_PAPER_SCISSORS | {"rounds": 1000, "action_error": action_error, "record_every": 1}
    server = hannan.serve(spec | {"deadlines": deadlines})
    link = wait_for_link(server)
    server.results.wait_for_round(2)
    page.open(link, **PHONE_VIEWPORT)
    first_count = len(wait_until(lambda: read_cells(page, HISTORY_ROWS), "the history"))
    wait_until(lambda: len(read_cells(page, HISTORY_ROWS)) > first_count, "another round")
    assert {row[1].partition(" ")[2] for row in read_cells(page, HISTORY_ROWS)} == {
        "(played for you)"
    }


def test_an_invalid_bid_is_refused_and_a_decimal_comma_is_read(page, hannan):
    spec = make_auction_spec({"upper": 2000, "count": 0}) | {"rounds": 4}
    link = wait_for_link(hannan.serve(spec, "--stay"))
    page.open(link, **PHONE_VIEWPORT)
    page.wait_for_text("#turn", "Round 1 of")
    range_error = "Type a number from 0 to 2000."
    errors = dict.fromkeys(["", "2001", "-3", "ten", "1.2.3", "0x10", "1 5"], range_error)
    errors["1,500"] = "1,500 is ambiguous. Type 1500 or 1.500."
    for text, error in errors.items():
        type_text(page, text)
        page.evaluate("document.querySelector('fieldset button').click()")
        assert page.get_texts(".input-error") == [error], text
    for round_number, text in enumerate(["0,5", " 12.25 ", "2,125", "2000"], 1):
        page.wait_for_text("#turn", f"Round {round_number} of")
        type_text(page, text)
        press_button(page, round_number, "button")
    rounds = create_client_from_page(page, link).wait_for_view(lambda view: view["scores"])[
        "rounds"
    ]
    assert [record["action"][0] for record in rounds] == [[0.5], [12.25], [2.125], [2000]]


@pytest.mark.parametrize("bid_count", [0, 5])
def test_the_history_shows_a_bid_after_its_budget_cap(page, hannan, bid_count):
    spec = make_auction_spec({"upper": 8, "count": bid_count}, budgets=[7]) | {"rounds": 3}
    link = wait_for_link(hannan.serve(spec, "--stay"))
    page.open(link, **PHONE_VIEWPORT)
    page.wait_for_text("#turn", "Round 1 of")
    client = create_client_from_page(page, link)
    for round_number in (1, 2, 3):
        client.play(round_number, 2 if bid_count else 4)  # Index 2 of the grid is the bid 4.
    assert read_own_actions(page, 3) == ["4", "3 (capped from 4)", "0 (capped from 4)"]
    assert [row[-1] for row in reversed(read_cells(page, HISTORY_ROWS))] == [
        "4,996",
        "4,997",
        "5,000",
    ]


def test_a_double_tap_plays_one_round(page, hannan):
    page.open(wait_for_link(hannan.serve(ROCK_PAPER_SCISSORS | {"rounds": 5})), **PHONE_VIEWPORT)
    wait_until(lambda: page.get_texts("fieldset:enabled"), "the controls")
    labels = page.get_texts("fieldset button")
    # The test sets the page's clock, so that the machine's speed does not matter.
    page.evaluate("var clockMs = performance.now(); performance.now = () => clockMs")
    press_button(page, 1, '[data-action="0"]')
    page.wait_for_text("#turn", "Round 2 of")
    page.evaluate("clockMs += 300; document.querySelector('fieldset button').click()")
    page.evaluate("clockMs += 300")
    wait_until(lambda: page.get_texts("fieldset:enabled"), "the controls")
    page.press('[data-action="1"]')
    assert read_own_actions(page, 2) == labels[:2]
