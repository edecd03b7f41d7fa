"""Help, listings, progress, and a match started with separate `serve` and `agent` commands."""

import os
import re
import select
import subprocess

import pytest

from e2e.specs import COURNOT, make_feedback, make_spec, make_two_players
from e2e.support import BINARY, LONG_MATCH_ROUNDS, wait_until

COMMANDS = ["run", "simulate", "serve", "agent", "list", "replay"]
COMMANDS += ["create", "matches", "watch", "cancel", "download"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_in_the_help_and_has_examples(hannan, command):
    assert re.search(
        rf"^  {command} ", hannan.start("--help").expect_success().stdout, re.MULTILINE
    )
    assert (
        f"Examples:\n  hannan {command}" in hannan.start(command, "--help").expect_success().stdout
    )


def test_a_mistyped_command_gets_a_suggestion(hannan):
    hannan.start("simulte").expect_failure("Did you mean 'simulate'", status=2)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("cournot", {"intercept", "slope", "costs", "capacities"}),
        ("kelly", {"gains", "budgets", "quantities", "barriers"}),
        ("hedge", {"step", "initial_scores"}),
        ("epsilon_hedge", {"step", "exploration"}),
        ("mirror_descent", {"step", "radius", "regularizer"}),
        ("student_t", {"sigma", "dof"}),
    ],
)
def test_list_shows_each_entry_with_its_parameters(hannan, name, parameters):
    entry = re.search(rf"\n  {name} .*(\n   .*)*", hannan.start("list").expect_success().stdout)[0]
    assert set(re.findall(r"\n {6}(\w+)", entry)) >= parameters


def test_the_closing_table_shows_each_firm_beside_its_equilibrium(hannan):
    table = hannan.start_match("run", make_spec(COURNOT, rounds=1000)).expect_success().stdout
    # Firm i sells (intercept - 2 * its cost + the other's cost) / 3.
    for seat, quantity in enumerate([10 / 3, 7 / 3]):
        *_, played, equilibrium = re.search(rf"Firm {seat}.*", table)[0].split()
        assert float(equilibrium) == pytest.approx(quantity, abs=0.001)
        assert float(played) == pytest.approx(quantity, abs=0.01)


@pytest.mark.parametrize("command", ["run", "simulate"])
def test_a_terminal_gets_a_progress_bar_with_the_time_left(hannan, command):
    pty_reader, pty_writer = os.openpty()
    hannan.callback(os.close, pty_reader)
    hannan.callback(os.close, pty_writer)
    hannan.start_match(command, make_spec(rounds=LONG_MATCH_ROUNDS), stderr=pty_writer)
    output = bytearray()

    def find_progress_bar():
        if select.select([pty_reader], [], [], 0)[0]:
            output.extend(os.read(pty_reader, 4096))
        return re.search(rb"\r\[[# ]+\] +\d+% .* [\d.]+ (s|min|h) left", output)

    assert wait_until(find_progress_bar, "the progress bar")
    assert b"\n" not in output


def test_a_log_file_gets_no_progress_bar(hannan):
    match = hannan.start_match("run", make_spec(rounds=5000)).expect_success()
    assert match.stderr == ""
    assert "\033" not in match.stdout


def test_quiet_prints_nothing(hannan):
    assert hannan.start_match("run", make_spec(), "--quiet").expect_success().stdout == ""


def test_serve_and_agents_in_any_order_play_the_same_match_as_simulate(hannan):
    match = make_spec(
        feedback=make_feedback("vector", "gaussian"), players=make_two_players("hedge")
    )
    server = hannan.serve(match)
    second = hannan.start_agent(server, "--seat", 1, "--name", "early bird")
    wait_until(lambda: "seat 1" in second.stdout, "seat 1 to be taken")
    first = hannan.start_agent(server)
    for process in (first, second, server):
        process.expect_success()
    assert server.results.read_bytes() == hannan.play_match("simulate", match).read_bytes()
    assert [p["agent"] for p in server.results.read_summary()["players"]] == ["hedge", "early bird"]


def test_an_agents_own_learner_replaces_the_specs(hannan):
    server = hannan.serve(make_spec(players=make_two_players("ada_hedge")))
    for _ in range(2):
        hannan.start_agent(server, "--learner", "{hedge: {step: {scale: 0.1}}}")
    expected = hannan.play_match(
        "simulate", make_spec(players=make_two_players("hedge", step={"scale": 0.1}))
    )
    assert server.expect_success().results.read_bytes() == expected.read_bytes()


def test_an_incompatible_learner_reports_an_error_and_frees_the_seat(hannan):
    server = hannan.serve(make_spec())
    hannan.start_agent(server, "--learner", "epsilon_hedge").expect_failure("needs bandit feedback")
    for _ in range(2):
        hannan.start_agent(server)
    assert server.expect_success().results.read_summary()["status"] == "complete"


@pytest.mark.parametrize("command", [["inspect", "stag_hunt", "--json"], ["list"], ["--help"]])
def test_output_that_cannot_be_written_is_a_failure(command):
    with open("/dev/full", "w") as full:
        process = subprocess.run([BINARY, *command], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (process.returncode, process.stderr) == (1, "hannan: cannot write to standard output\n")
