"""Learners together with action errors, contexts, `frozen` and `start.from`."""

import math
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from .specs import COURNOT, DILEMMA, make_spec, make_two_players

REVEALED_ACTIONS_FEEDBACK = {"kind": "bandit", "reveal_actions": True}
ALTERNATING_STATES = {
    "states": {
        "games": [{"normal_form": {"payoffs": [[[u], [u]], [[0], [0]]]}} for u in (1, 0)],
        "switch_every": 1,
        "observed": True,
    }
}


def load_state(results, player=0):
    return np.load(results.path / f"state/{player}.npy")


def load_trace(results, name, player=0):
    return np.load(results.path / f"trace/{name}-{player}.npy")


def test_q_learning_updates_every_action_from_the_executed_profile(hannan):
    """The reference applies the update rule to the traced actions, for player 0."""
    size, rate, discount = 4, 0.3, 0.9
    payoffs = np.random.default_rng(1).random((2, size, size))
    players = make_two_players("q_learning", learning_rate=rate, discount=discount)
    players[0]["start"] = {"array": "last", "values": [0]}
    match = make_spec(
        {"normal_form": {"payoffs": payoffs.tolist()}},
        feedback={"kind": "vector", "reveal_actions": True},
        players=players,
        action_error=0.3,
        trace=["action"],
        rounds=300,
    )
    results = hannan.play_match("simulate", match)
    own, rival = (load_trace(results, "action", player) for player in (0, 1))
    for replica in range(match["replicas"]):
        q, state = np.zeros((size, size, size)), (0, 0)
        for a, b in zip(own[:, replica], rival[:, replica], strict=True):
            q[state] += rate * (payoffs[0][:, b] + discount * q[:, b].max(axis=1) - q[state])
            state = (a, b)
        assert_allclose(load_state(results)["q"][replica], q.reshape(-1, size), rtol=1e-12)


@pytest.mark.parametrize("command", ["simulate", "run"])
@pytest.mark.parametrize(
    "feedback",
    [{"kind": "bandit"}, {"kind": "vector"}, {"kind": "bandit", "delay": {"max": 3}}],
    ids=["bandit", "vector", "delayed"],
)
def test_q_learning_bootstraps_from_the_next_context(hannan, command, feedback):
    """Payoffs 1 and 0 alternate, so Q0 = 1 + Q1 / 2 and Q1 = Q0 / 2."""
    learner = {"q_learning": {"discount": 0.5, "exploration": {"scale": 1}, "learning_rate": 0.5}}
    players = [{"learner": learner}, {"learner": "constant"}]
    match = make_spec(ALTERNATING_STATES, feedback=feedback, players=players, rounds=600)
    q = load_state(hannan.play_match(command, match))["q"]
    assert_allclose(q, np.broadcast_to([[4 / 3], [2 / 3]], q.shape), rtol=1e-6)


def test_q_learning_catches_up_with_the_next_context_of_each_round(hannan):
    players = [{"learner": "q_learning"}, {"learner": "constant"}]
    match = make_spec(ALTERNATING_STATES, players=players, rounds=40)
    complete = hannan.play_match("run", match)
    truncated = shutil.copytree(complete.path, hannan.directory / "cut")
    for name in ("summary.json", "final.csv", "state/0.npy"):
        (truncated / name).unlink()
    journal = (truncated / "journal.bin").read_bytes()
    (truncated / "journal.bin").write_bytes(journal[: len(journal) // 2])
    resumed = hannan.start_match("run", match, out=truncated).expect_success()
    assert "Resuming after round" in resumed.stdout
    assert resumed.results.read_bytes("state/0.npy") == hannan.play_match(
        "simulate", match
    ).read_bytes("state/0.npy")


@pytest.mark.parametrize("observed_states", [False, True])
@pytest.mark.parametrize(
    ("learner", "values"),
    [
        ("epsilon_hedge", [0, 1000]),
        ("epsilon_greedy", [0, 1]),
        ({"thompson": {"sigma": 100}}, [0, 1]),
    ],
)
def test_a_frozen_seat_does_not_explore(hannan, learner, values, observed_states):
    game = {"normal_form": {"payoffs": [[0, 1]]}}
    if observed_states:
        game = {"states": {"games": [game, game], "switch_every": 1, "observed": True}}
    player = {"learner": learner, "start": {"values": values}, "frozen": True}
    match = make_spec(game, feedback={"kind": "bandit"}, players=[player], replicas=20)
    assert hannan.play_match("simulate", match).read_final()["payoff", 0] == [1] * 20


def test_frozen_ucb_plays_the_highest_mean_without_its_bonus(hannan):
    state = np.zeros(1, [("means", "<f8", (2,)), ("counts", "<f8", (2,))])
    state["means"], state["counts"] = [0, 1], [1, 1000]
    np.save(hannan.directory / "start.npy", state)
    player = {"learner": "ucb", "start": {"from": "start.npy"}, "frozen": True}
    game = {"normal_form": {"payoffs": [[0, 1]]}}
    match = make_spec(game, feedback={"kind": "bandit"}, players=[player])
    assert hannan.play_match("simulate", match).read_final()["payoff", 0] == [1] * 3


@pytest.mark.parametrize("learner", ["tit_for_tat", "grim_trigger"])
def test_a_frozen_memory_one_strategy_still_retaliates(hannan, learner):
    """It gets 0 in round 1, and 1 in the other nine."""
    players = [{"learner": learner, "frozen": True}, {"learner": {"constant": {"action": 1}}}]
    results = hannan.play_match(
        "simulate", make_spec(feedback=REVEALED_ACTIONS_FEEDBACK, players=players, rounds=10)
    )
    assert results.read_final()["payoff", 0] == pytest.approx([0.9] * 3)


def test_grim_trigger_defects_for_ever_once_the_rival_has(hannan):
    error, rounds, replicas = 0.05, 200, 4000
    players = [{"learner": "grim_trigger"}, {"learner": "constant"}]
    match = make_spec(
        feedback=REVEALED_ACTIONS_FEEDBACK,
        players=players,
        action_error=error,
        rounds=rounds,
        replicas=replicas,
    )
    final = hannan.play_match("simulate", match).read_final()
    untriggered_fraction = np.mean((1 - error) ** np.arange(rounds))
    cooperate = np.array([1 - error, error])
    own = untriggered_fraction * cooperate + (1 - untriggered_fraction) * cooperate[::-1]
    for player, payoffs in enumerate(DILEMMA["normal_form"]["payoffs"]):
        values = final["payoff", player]
        standard_error = np.std(values) / math.sqrt(replicas)
        assert np.mean(values) == pytest.approx(own @ payoffs @ cooperate, abs=4 * standard_error)


def test_a_continued_match_draws_new_values_and_new_actions_for_fresh_seats(hannan):
    values = [{"count": 2, "uniform": {"upper": 1, "levels": 10}}]
    game = {"auction": {"price": "first", "private_values": values}}
    players = [{"learner": "hedge"}, {"learner": "uniform"}]
    match = make_spec(game, players=players, trace=["context", "action"])
    segments = [hannan.play_match("simulate", match)]
    for _ in range(2):
        players[0]["start"] = {"from": str(segments[-1].path)}
        segments.append(hannan.play_match("simulate", match))
    for name, player in (("context", 0), ("action", 1)):
        first, second, third = (load_trace(results, name, player) for results in segments)
        for a, b in ((first, second), (second, third), (first, third)):
            assert np.mean(a == b) < 0.2  # By chance, 0.1 or less.


def test_a_match_in_segments_converges_like_an_unsegmented_one(hannan):
    def play_segments(segment_count, rounds):
        players = make_two_players("mirror_descent", step={"scale": 2, "power": 1})
        noise = {"noise": {"gaussian": {"sigma": 1}}}
        match = make_spec(COURNOT, players=players, feedback=noise, rounds=rounds, replicas=1000)
        for _ in range(segment_count):
            results = hannan.play_match("simulate", match | {"report": False})
            players[0]["start"] = {"from": str(results.path)}
        return np.mean(results.read_final()["distance_sq", None])

    assert play_segments(5, 200) == pytest.approx(play_segments(1, 1000), rel=0.2)


def test_state_files_have_the_round_of_a_hidden_end(hannan):
    match = make_spec(players=make_two_players("hedge"), stop={"chance": 0.1}, rounds=1_000_000)
    results = hannan.play_match("run", match)
    assert results.read_summary()["rounds_played"] < 1000
    assert_array_equal(load_state(results)["round"], results.read_summary()["rounds_played"])


@pytest.mark.parametrize("command", ["simulate", "sweep"])
def test_an_interrupted_match_is_a_start_only_through_its_state_file(hannan, command):
    first = hannan.start_match(
        "simulate", make_spec(players=make_two_players("hedge"), rounds=2_000_000_000)
    )
    first.results.wait_for_round(100)
    first.popen.terminate()
    first.popen.wait()
    match = make_spec(
        players=make_two_players("hedge"), sweep={"seed": [1]} if command == "sweep" else None
    )
    match["players"][0]["start"] = {"from": str(first.results.path)}
    hannan.start_match(command, match).expect_failure(
        "players[0].start.from", "interrupted after round"
    )
    match["players"][0]["start"] = {"from": str(first.results.path / "state/0.npy")}
    hannan.start_match(command, match).expect_success()


@pytest.mark.parametrize("command", ["run", "replay"])
def test_state_files_are_rebuilt_after_a_kill_that_follows_the_last_round(hannan, command):
    match = make_spec(ALTERNATING_STATES, players=[{"learner": "q_learning"}, {}], action_error=0.1)
    results = hannan.play_match("run", match)
    expected = [results.read_bytes(f"state/{player}.npy") for player in (0, 1)]
    shutil.rmtree(results.path / "state")
    (results.path / "final.csv").unlink()
    if command == "run":
        hannan.play_match("run", match, out=results.path)
    else:
        results = hannan.play_match("replay", results.path)
    assert [results.read_bytes(f"state/{player}.npy") for player in (0, 1)] == expected


def test_constant_and_uniform_play_report_their_strategies(hannan):
    players = [{"learner": {"constant": {"action": 1}}}, {"learner": "uniform"}]
    results = hannan.play_match("simulate", make_spec(players=players, trace=["strategy"]))
    assert_array_equal(load_trace(results, "strategy", 0)[-1, 0], [0, 1])
    assert_allclose(load_trace(results, "strategy", 1)[-1, 0], [0.5, 0.5])
