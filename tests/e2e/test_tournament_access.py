"""What an entrant's token gives access to, in a tournament and in practice mode."""

import itertools
import json
import re
import signal
import urllib.error
import urllib.request

import grpc

from e2e.support import TIMEOUT_SECONDS, expect_rpc_error, wait_until
from e2e.tournaments import (
    SEAT_PAYOFFS,
    SHORT_SPEC,
    compute_standings,
    count_finished_matches,
    list_matches,
    make_baselines,
    read_standings,
    start_entrant,
    start_tournament,
    wait_for_entrant_tokens,
    write_roster,
)


def fetch_path(server, path, token):
    """The status and text of a reply."""
    url = re.search(r"(http\S+)/metrics", server.stdout)[1] + path
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"})
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(request, timeout=TIMEOUT_SECONDS) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def test_an_entrant_sees_the_leaderboard_and_no_match_seed_or_other_token(
    hannan, connect, connect_operator
):
    write_roster(hannan, {"Team 1": "", "Team 2": ""})
    rules = {
        "roster": "roster.csv",
        "baselines": make_baselines({"A": 2, "B": 6}),
        "games": [SHORT_SPEC],
    }
    server = start_tournament(hannan, rules)
    tokens = wait_for_entrant_tokens(server)
    class_token = re.search(r"for the class: \S+#token=(\w+)", server.stdout)[1]
    wait_until(
        lambda: '"payoff"' in fetch_path(server, "/api/leaderboard", class_token)[1], "a score"
    )
    wait_until(lambda: count_finished_matches(server) == 2, "the baselines' matches")
    match, operator = list_matches(server)[0], connect_operator(server)
    seed = re.search(r"seed: (\d+)", server.results.read_bytes("tournament.yaml").decode())[1]
    secrets = [seed, match.read_summary()["seed"], operator.token, *tokens.values()]
    assert not any(secret in server.stdout + server.stderr for secret in secrets)
    assert (server.token_directory / "entrants.csv").stat().st_mode & 0o077 == 0

    public = ["/api/leaderboard", "/api/leaderboard.csv", "/api/head_to_head.csv"]
    parts = ["", "/view", "/files/spec.yaml", "/files/summary.json"]
    private = ["/api/matches", *(f"/api/matches/{match.path.name}{part}" for part in parts)]
    assert {fetch_path(server, path, operator.token)[0] for path in private} == {200}
    for token in (tokens["Team 1"], class_token):
        for path in ["/", "/metrics", *public]:
            status, text = fetch_path(server, path, token)
            assert status == 200
            assert not any(secret in text for secret in secrets)
        assert {fetch_path(server, path, token)[0] for path in private} == {401}
        operator.token = token
        assert expect_rpc_error(operator.call, "List").code() == grpc.StatusCode.UNAUTHENTICATED
    assert {fetch_path(server, path, token)[0] for path in public for token in ("", "0" * 32)} == {
        401
    }
    for token in ("", class_token):  # Even on loopback, only an entrant's own token takes a seat.
        refusal = expect_rpc_error(connect(server.address).join, token=token)
        assert refusal.code() == grpc.StatusCode.PERMISSION_DENIED


def test_practice_is_unscored_and_its_tokens_serve_for_the_tournament(hannan):
    write_roster(hannan, {"Team 1": ""})
    rules = {
        "roster": "roster.csv",
        "baselines": make_baselines({"House": 6}),
        "games": [SHORT_SPEC],
    }
    practice = start_tournament(hannan, rules, "--practice")
    tokens = wait_for_entrant_tokens(practice)
    for seat in (0, 1):
        output = start_entrant(hannan, practice, "Team 1", 1).expect_success().stdout
        action_payoffs = [row[6] for row in SEAT_PAYOFFS[seat]]
        assert (
            f"payoff {action_payoffs[1]}, regret {5 * (max(action_payoffs) - action_payoffs[1])}"
            in output
        )
    leaderboard = json.loads(fetch_path(practice, "/api/leaderboard", tokens["Team 1"])[1])
    assert leaderboard["practice"]
    assert not any("payoff" in standing for standing in leaderboard["standings"])
    practice.send_signal(signal.SIGINT)
    practice.expect_success()

    server = start_tournament(hannan, rules, out=practice.results.path)
    assert wait_for_entrant_tokens(server) == tokens
    start_entrant(hannan, server, "Team 1", 2).expect_success()
    actions = {"Team 1": 2, "House": 6}
    pairs = itertools.permutations(actions, 2)
    assert read_standings(server.expect_success()) == compute_standings(actions, pairs, rounds=5)
