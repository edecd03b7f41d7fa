"""A seat's link admits one browser."""

import json
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from e2e import test_human_seats
from e2e.http_play import PlayClient
from e2e.support import wait_until
from e2e.test_human_seats import (
    HUMAN,
    PHONE_VIEWPORT,
    HttpSeatClient,
    press_button,
    wait_for_link,
    wait_for_teacher_link,
)

page = test_human_seats.page

PRIVATE_VALUES = [{"count": 2, "uniform": {"upper": 1, "levels": 4}}]
AUCTION = {
    "game": {"auction": {"price": "first", "private_values": PRIVATE_VALUES}},
    "players": [HUMAN, {"hosted": True}],
    "rounds": 3,
    "seed": 1,
}
SEAT_TAKEN = (403, "another browser has taken this seat\n")


def assert_refused(client, round_number):
    assert client.post({}, name="second") == SEAT_TAKEN
    assert client.post({"round": round_number, "action": [0]}) == SEAT_TAKEN


def test_a_link_admits_one_browser_across_a_restart(hannan):
    server = hannan.serve(AUCTION, "--stay")
    link = wait_for_link(server)
    first, second = HttpSeatClient(link), HttpSeatClient(link)
    first.wait_for_view(lambda view: view["due"] == 1, name="first")
    assert_refused(second, 1)
    first.play(1, 5)
    first.wait_for_view(lambda view: view["due"] == 2)
    server.kill()

    server = hannan.serve(AUCTION, "--stay", "--http", first.host, out=server.results.path)
    assert wait_for_link(server) == link
    assert_refused(second, 2)  # Even though it reconnects before the first browser.
    first.wait_for_view(bool, name="first")
    first.play(2, 6)
    first.play(3, 7)
    view = first.wait_for_view(lambda view: view["scores"])
    assert [record["action"] for record in view["rounds"]] == [[5], [6], [7]]
    assert view["scores"][0]["agent"] == "first"
    assert_refused(second, 3)
    for content, _ in server.results.take_snapshot().values():
        assert first.browser_key.encode() not in content
        assert first.token.encode() not in content


def test_one_of_many_simultaneous_browsers_is_admitted(hannan):
    link = wait_for_link(hannan.serve(AUCTION))
    assert HttpSeatClient(link, browser_key="").post({})[0] == 401
    with ThreadPoolExecutor(8) as pool:
        statuses = pool.map(lambda _: HttpSeatClient(link).post({})[0], range(8))
    assert sorted(statuses) == [200] + [403] * 7


def test_a_second_browser_gets_a_message_and_nothing_of_the_seat(page, hannan):
    link = wait_for_link(hannan.serve(AUCTION))
    HttpSeatClient(link).wait_for_view(lambda view: view["due"] == 1)
    page.open(link, **PHONE_VIEWPORT)
    wait_until(lambda: page.get_texts("h1"), "the heading")
    assert page.get_texts("h1") == ["This seat is taken"]
    assert page.get_texts("#page :is(dd, table, fieldset, button)") == []


def test_a_resumed_run_admits_a_browser_with_its_new_link(hannan):
    server = hannan.start_match("run", AUCTION)
    first = HttpSeatClient(wait_for_link(server))
    first.play(1, 5)
    first.wait_for_view(lambda view: view["due"] == 2)
    server.kill()
    link = wait_for_link(hannan.start_match("run", AUCTION, out=server.results.path))
    HttpSeatClient(link).wait_for_view(lambda view: view["due"] == 2)
    assert_refused(HttpSeatClient(link), 2)


def test_deleting_a_claim_releases_the_seat_with_its_history(page, hannan):
    server = hannan.serve(AUCTION)
    link, teacher_client = wait_for_link(server), HttpSeatClient(wait_for_teacher_link(server))

    def list_free_seats():
        text = teacher_client.request("GET", "invitations", match=server.results.path.name)[1]
        return list(json.loads(text)["seats"])

    first = HttpSeatClient(link)
    first.play(1, 5)
    assert list_free_seats() == []
    (server.results.path / "claims/seat-0").unlink()
    assert list_free_seats() == ["0"]
    page.open(link, **PHONE_VIEWPORT)
    page.wait_for_text("#last h3", "Round 1")
    assert_refused(first, 2)
    press_button(page, 2, "button")
    page.wait_for_text("#last h3", "Round 2")


def test_a_link_token_is_not_a_seat_token(hannan, connect):
    server = hannan.serve(AUCTION)
    client = HttpSeatClient(wait_for_link(server))
    client.wait_for_view(lambda view: view["due"] == 1)
    with pytest.raises(grpc.RpcError) as refusal:
        connect(server.address).join(token=client.token, reads_context=True)
    assert refusal.value.code() == grpc.StatusCode.PERMISSION_DENIED
    assert PlayClient(client.url, client.token).post({})[0] == 401
    client.play(1, 5)
