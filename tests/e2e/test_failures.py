"""A failure ends a match promptly, keeps the results so far, and leaves no process running."""

import signal
import socket

import pytest

from e2e.specs import make_feedback, make_spec
from e2e.support import LONG_MATCH_ROUNDS, is_running, wait_until

LONG_SPEC = make_spec(feedback=make_feedback("vector", "gaussian"), rounds=LONG_MATCH_ROUNDS)


def wait_until_playing(match):
    match.results.wait_for_round(20)
    return match


def assert_kept_as_incomplete(hannan, results, reason):
    """Asserts that the results equal those of a match with only the rounds that were played."""
    summary = results.read_summary()
    assert summary["status"] == "incomplete"
    assert reason in summary["reason"]
    assert 20 <= summary["rounds_played"] < LONG_MATCH_ROUNDS
    shorter = hannan.play_match("simulate", LONG_SPEC | {"rounds": summary["rounds_played"]})
    # Agents report only in recorded rounds, and the match may have stopped between two of them.
    last_round = summary["rounds_played"]
    for name in "final.csv", "metrics.csv":
        expected_rows = shorter.read_rows(name)
        unreported = [
            row
            for row in expected_rows
            if int(row.get("round", last_round)) < last_round
            or not row["metric"].startswith("reported_")
        ]
        assert results.read_rows(name) in (expected_rows, unreported)


def wait_until_all_exit(processes):
    wait_until(lambda: not any(map(is_running, processes)), "every process to end")


def test_a_dead_agent_ends_a_run(hannan):
    match = wait_until_playing(hannan.start_match("run", LONG_SPEC))
    killed_agent, other = match.list_descendants()
    killed_agent.kill()
    match.expect_failure("seat", "incomplete")
    assert not is_running(other)
    assert_kept_as_incomplete(hannan, match.results, "seat")


def test_an_agent_that_exits_before_joining_ends_a_run(hannan):
    match = hannan.start_match("run", make_spec(players=[{}, {"command": ["sh", "-c", "exit 3"]}]))
    summary = match.expect_failure("seat 1", "status 3").results.read_summary()
    assert (summary["status"], summary["rounds_played"]) == ("incomplete", 0)


@pytest.mark.parametrize(("command", "child_count"), [("run", 2), ("simulate", 0)])
@pytest.mark.parametrize(
    ("signal_number", "reason"),
    [(signal.SIGINT, "Ctrl-C"), (signal.SIGTERM, "terminate")],
    ids=["SIGINT", "SIGTERM"],
)
def test_a_signal_stops_the_match_and_keeps_its_results(
    hannan, command, child_count, signal_number, reason
):
    match = wait_until_playing(hannan.start_match(command, LONG_SPEC))
    agents = match.list_descendants()
    assert len(agents) == child_count
    match.send_signal(signal_number)
    match.expect_failure(reason, "incomplete", status=128 + signal_number)
    assert not any(map(is_running, agents))
    assert_kept_as_incomplete(hannan, match.results, reason)


def test_ctrl_c_also_ends_an_agent_that_ignores_signals_and_its_children(hannan):
    signal_ignoring_player = {"command": ["sh", "-c", "trap '' INT TERM; sleep 600 & wait"]}
    match = hannan.start_match("run", make_spec(players=[{}, signal_ignoring_player]))
    wait_until(lambda: len(match.list_descendants()) == 3, "the agents to start")
    wait_until((match.results.path / "summary.json").exists, "the match to open")
    descendants = match.list_descendants()
    match.send_signal(signal.SIGINT)
    match.expect_failure("Ctrl-C", status=130)
    wait_until_all_exit(descendants)


def test_a_killed_run_leaves_no_orphan_and_a_directory_marked_incomplete(hannan):
    match = wait_until_playing(hannan.start_match("run", LONG_SPEC))
    agents = match.list_descendants()
    assert len(agents) == 2
    match.popen.kill()
    wait_until_all_exit(agents)
    assert match.results.read_summary()["status"] == "incomplete"
    assert int(match.results.read_rows("metrics.csv")[-1]["round"]) >= 20


def test_ctrl_c_on_a_server_notifies_its_agents(hannan):
    server = hannan.serve(LONG_SPEC)
    agents = [hannan.start_agent(server) for _ in range(2)]
    wait_until_playing(server).send_signal(signal.SIGINT)
    server.expect_failure("Ctrl-C", status=130)
    for agent in agents:
        agent.expect_failure(
            f"stopped after round {server.results.read_summary()['rounds_played']}"
        )
    assert_kept_as_incomplete(hannan, server.results, "Ctrl-C")


def test_a_dead_server_ends_its_agents(hannan):
    server = hannan.serve(LONG_SPEC)
    address = server.address
    agents = [hannan.start_agent(server, "--wait", 1) for _ in range(2)]
    wait_until_playing(server).kill()
    for agent in agents:
        agent.expect_failure("lost the server", address)
    assert server.results.read_summary()["status"] == "incomplete"


def test_an_agent_with_no_server_times_out_and_says_how_to_start_one(hannan):
    with socket.socket() as non_listening_socket:  # Bound, so that nothing else listens there.
        non_listening_socket.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{non_listening_socket.getsockname()[1]}"
        hannan.start("agent", "--server", address, "--wait", 0.1).expect_failure(
            address, "hannan serve"
        )


def test_two_servers_never_share_a_port(hannan):
    first = hannan.serve(make_spec())
    second = hannan.start_match("serve", make_spec(), "--listen", first.address).expect_failure(
        first.address
    )
    assert not second.results.path.exists()
    for _ in range(2):
        hannan.start_agent(first)
    first.expect_success()
