"""Memory use is proportional to what a match needs, and a match that does not fit is refused."""

import numpy as np
import pytest

from .specs import make_spec, make_two_players
from .support import SANITIZED

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitizer reserves terabytes of addresses")


def simulate_with_limit(hannan, match, megabytes):
    prefix = ["prlimit", f"--as={megabytes * 10**6}"]
    return hannan.start_match("simulate", match | {"report": False}, "--threads=1", prefix=prefix)


@pytest.mark.parametrize(("action_count", "state_count"), [(8000, 0), (3000, 6)])
def test_payoff_tables_that_do_not_fit_are_refused(hannan, action_count, state_count):
    game = {"random": {"actions": [action_count] * 2}}
    if state_count:
        game = {"states": {"games": [game] * state_count, "switch_every": 1}}
    simulate_with_limit(hannan, make_spec(game), 700).expect_failure(
        "payoff table would take", "fewer"
    )


def test_a_matrix_file_that_does_not_fit_is_refused(hannan):
    hannan.write_file("large.csv", ("1," * 4999 + "1\n") * 5000)
    simulate_with_limit(hannan, make_spec({"file": "large.csv"}), 700).expect_failure(
        "large.csv would take"
    )


@pytest.mark.parametrize("stop", [{"stable_for": 5}, {"chance": 0.1}])
def test_a_trace_takes_memory_only_for_the_rounds_played(hannan, stop):
    match = make_spec(rounds=2_000_000_000, stop=stop, trace=["action", "payoff"])
    results = simulate_with_limit(hannan, match, 700).expect_success().results
    shape = np.load(results.path / "trace/action-0.npy").shape
    assert shape == (results.read_summary()["rounds_played"], 3)


def test_a_trace_that_outgrows_the_memory_stops_the_match_with_its_results(hannan):
    match = make_spec(players=make_two_players("uniform"), rounds=2_000_000_000, replicas=256)
    match |= {"stop": {"stable_for": 1000}, "trace": ["payoff"]}
    results = (
        simulate_with_limit(hannan, match, 400).expect_failure("`trace`", "would take").results
    )
    rounds_played = results.read_summary()["rounds_played"]
    assert np.load(results.path / "trace/payoff-0.npy", mmap_mode="r").shape == (rounds_played, 256)
