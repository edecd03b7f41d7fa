"""Each player's values, and the traces and states of groups, in memory and on disk."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hannan as sdk

from .agents import PAYOFFS, SMALL_SPEC

TABLE = np.array([[4.0, 0], [3, 2]])  # The stag hunt.
RING_SPEC = {
    "game": {"network": {"ring": {"size": 8}, "edge_game": "stag_hunt"}},
    "players": [
        {"count": count, "learner": {"hedge": {"step": {"scale": 0.25, "power": 0}}}}
        for count in (5, 1, 2)
    ],
    "trace": ["action", "payoff", "strategy"],
    "rounds": 6,
    "replicas": 3,
    "seed": 4,
}


@pytest.fixture(params=["memory", "directory", "saved", "pickled"])
def simulate(request):
    def simulate_and_store(spec):
        results = sdk.simulate(spec, out="out" if request.param == "directory" else None)
        if request.param == "saved":
            results.save("copy")
            return sdk.load("copy")
        return pickle.loads(pickle.dumps(results)) if request.param == "pickled" else results

    return simulate_and_store


def test_values_traces_and_states_have_the_replica_before_the_player(simulate):
    results = simulate(RING_SPEC)
    actions = np.dstack([results.trace("action", seat) for seat in range(3)])
    vectors = TABLE.T[np.roll(actions, 1, axis=2)] + TABLE.T[np.roll(actions, -1, axis=2)]
    payoffs = np.take_along_axis(vectors, actions[..., None], axis=3)[..., 0]
    players = results.players
    assert_allclose(results.trace("payoff", 0), payoffs[..., :5])
    assert_allclose(players["regret"], vectors.sum(axis=0).max(axis=2) - payoffs.sum(axis=0))
    assert_array_equal(players["last_action"], actions[-1])
    assert_array_equal(players.seats, [0, 0, 0, 0, 0, 1, 2, 2])
    assert players.names[7] == "Player 7"
    assert not players["regret"].flags.writeable
    assert_allclose(results["regret"][2], players["regret"][:, 6:].mean(axis=1))

    weights = np.exp(0.25 * vectors[:-1].sum(axis=0))[:, :5]
    assert_allclose(results.trace("strategy", 0)[-1], weights / weights.sum(axis=2, keepdims=True))
    scores = results.state(0)["scores"]
    assert "member" not in results.state(0)
    assert_allclose(np.diff(scores), 0.25 * np.diff(vectors.sum(axis=0))[:, :5], atol=1e-12)
    assert results.state(1)["scores"].shape == (3, 2)
    with pytest.raises(sdk.HannanError, match="expected a seat from 0 to 2, got 7"):
        results.state(7)


@pytest.mark.parametrize("size", [1, 2])
def test_continuous_actions_keep_their_component_axis(simulate, size):
    sets = [sdk.Group(sdk.Box([0] * size, [1] * size), 4)]
    game = sdk.Mechanism(lambda x: x[..., -1], sets, vectors=None)
    results = simulate({"game": game, "rounds": 5, "replicas": 3, "trace": ["action", "payoff"]})
    actions = results.trace("action", 0)
    assert actions.shape == (5, 3, 4, size)
    assert_array_equal(results.trace("payoff", 0), actions[..., -1])
    column = "last_action" if size == 1 else "last_action[1]"
    assert_array_equal(results.players.to_frame()[column].unstack(), actions[-1, ..., -1])


def test_names_from_an_edge_list_are_unescaped(simulate):
    Path("graph.csv").write_text('source,target\n=1+1,"b, c"\n"b, c",\'d\n', encoding="utf-8")
    network = {"edges": "graph.csv", "edge_game": "stag_hunt"}
    players = simulate({"game": {"network": network}, "rounds": 2, "replicas": 2}).players
    assert players.names == ["=1+1", "b, c", "'d"]
    assert players.to_frame().loc[1, 2][["name", "seat"]].tolist() == ["'d", 0]


def test_a_match_without_groups_has_player_values_too(simulate):
    results = simulate(SMALL_SPEC | {"trace": ["action"]})
    rows, columns = results.trace("action", 0), results.trace("action", 1)
    regret = PAYOFFS[1, rows].sum(axis=0).max(axis=1) - PAYOFFS[1, rows, columns].sum(axis=0)
    assert results.players["regret"].shape == (4, 2)
    assert_allclose(results.players["regret"][:, 1], regret)
    assert results.players.names == ["Player 0", "Player 1"]
    with pytest.raises(KeyError, match="no per-player metric 'nash_gap'; there are"):
        results.players["nash_gap"]


def test_frames_and_printing_do_not_grow_with_the_players():
    def simulate_ring(size):
        network = {"ring": {"size": size}, "edge_game": "stag_hunt"}
        return sdk.simulate({"game": {"network": network}, "rounds": 3, "replicas": 2})

    small, large = simulate_ring(100), simulate_ring(5000)
    assert len(large.final) == len(small.final)
    assert len(large.metrics) == len(small.metrics)
    assert len(repr(large) + repr(large.players)) < 300


def test_a_group_starts_from_its_earlier_results():
    trained = sdk.simulate(RING_SPEC)
    players = [
        entry | {"start": {"from": trained}, "frozen": True} for entry in RING_SPEC["players"]
    ]
    results = sdk.simulate(RING_SPEC | {"players": players})
    weights = np.exp(trained.state(2)["scores"])
    assert_allclose(results.trace("strategy", 2)[-1], weights / weights.sum(axis=2, keepdims=True))
