"""A Mechanism with Groups, against formulas evaluated on the traced actions."""

import logging

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hannan as sdk
from hannan._mechanisms import progress
from hannan._mechanisms.evaluator import MechanismEvaluator, MechanismOutputs, Setup

from .agents import ScriptedAgent

TABLE = np.array([[4.0, 0, 1], [3, 2, 0.5], [1, 5, 0]])
RING = [sdk.Group(sdk.Finite(3), 7)]
SPEC = {"rounds": 12, "replicas": 3, "seed": 2, "trace": ["action", "payoff"]}
each_transport = pytest.mark.parametrize("play", [sdk.simulate, sdk.run])


def compute_ring_vectors(actions):
    """The left neighbour counts twice, so that a reversed player axis changes the result."""
    return 2 * TABLE.T[np.roll(actions, 1, axis=-1)] + TABLE.T[np.roll(actions, -1, axis=-1)]


def compute_ring_payoffs(actions):
    return np.take_along_axis(compute_ring_vectors(actions), actions[..., None], -1)[..., 0]


def compute_ring_regret(actions):
    best = compute_ring_vectors(actions).sum(axis=0).max(axis=-1)
    return best - compute_ring_payoffs(actions).sum(axis=0)


def compute_quadratic_gradients(x):
    return 1 - x + 0.3 * np.roll(x, 1, axis=-2)


def compute_quadratic_payoffs(x):
    return (x * (1 - x / 2 + 0.3 * np.roll(x, 1, axis=-2))).sum(axis=-1)


def join_traces(results, name):
    """Returns the traces of all seats as one array, (rounds, replicas, players)."""
    traces = [results.trace(name, seat) for seat in range(len(results.summary["players"]))]
    return np.concatenate([np.atleast_3d(trace) for trace in traces], axis=2)


@each_transport
@pytest.mark.parametrize("vectors", ["auto", compute_ring_vectors], ids=["derived", "supplied"])
@pytest.mark.parametrize("counts", [[7], [2, 1, 4]], ids=["one seat", "three seats"])
def test_a_ring_has_the_payoffs_and_regret_of_its_formula(play, vectors, counts):
    game = sdk.Mechanism(compute_ring_payoffs, RING, vectors=vectors)
    players = [{"count": count, "learner": "hedge"} for count in counts]
    results = play(SPEC | {"game": game, "players": players})
    actions = join_traces(results, "action")
    assert actions.shape == (12, 3, 7)
    assert_allclose(join_traces(results, "payoff"), compute_ring_payoffs(actions))
    assert_allclose(results.players["regret"], compute_ring_regret(actions), atol=1e-12)
    assert_array_equal(results.players.seats, np.repeat(range(len(counts)), counts))


@each_transport
def test_a_game_from_vectors_pays_the_entry_played(play):
    def compute_vectors(leader, actions, round):
        return np.tile([0, round], (len(leader), 1)), compute_ring_vectors(actions)

    game = sdk.Mechanism.from_vectors(compute_vectors, [sdk.Finite(2), *RING])
    results = play(SPEC | {"game": game, "players": [{}, {"count": 2}, {"count": 5}]})
    actions, payoffs = join_traces(results, "action"), join_traces(results, "payoff")
    assert_array_equal(payoffs[..., 0], actions[..., 0] * np.arange(1, 13)[:, None])
    assert_array_equal(payoffs[..., 1:], compute_ring_payoffs(actions[..., 1:]))


@pytest.mark.parametrize("replicas", [1, 3])
@pytest.mark.parametrize("group", [True, False])
def test_a_group_plays_as_the_same_ordinary_players_do(replicas, group):
    spec = SPEC | {"replicas": replicas}
    ordinary = sdk.Mechanism(lambda *a: compute_ring_payoffs(np.stack(a, 1)).T, [sdk.Finite(3)] * 7)
    grouped = sdk.Mechanism(compute_ring_payoffs, RING)
    assert_array_equal(
        sdk.simulate(spec | {"game": grouped, "players": [{"count": 7, "group": group}]}).players[
            "regret"
        ],
        sdk.simulate(spec | {"game": ordinary}).players["regret"],
    )


@each_transport
def test_groups_mix_with_ordinary_players(play):
    def compute_payoffs(price, buyers, x):
        total = x.sum(axis=(1, 2))
        return (
            price[:, 0] * buyers.sum(axis=1),
            buyers * (np.arange(3) - price),
            (x * [1, 2]).sum(axis=2) - total[:, None] ** 2,
        )

    sets = [sdk.Box(0, 2), sdk.Group(sdk.Finite(2), 3), sdk.Group(sdk.Box([0, 0], [1, 1]), 4)]
    rng = np.random.default_rng(0)
    price, buyers, x = rng.random((2, 1)), rng.integers(2, size=(3, 2)), rng.random((4, 2, 2))
    agents = [ScriptedAgent(a) for a in (price, buyers.ravel(), x.reshape(8, 2))]
    spec = {
        "game": sdk.Mechanism(compute_payoffs, sets),
        "players": [{}, {"count": 3}, {"count": 4}],
        "feedback": {"kind": "vector"},
        "rounds": 2,
        "replicas": 2,
    }
    play(spec, agents)
    seller, buyer, producer = (agent.feedbacks[-1].values for agent in agents)
    assert_allclose(seller[:, 0], buyers.sum(axis=0), atol=1e-8)
    assert_allclose(buyer[:, 0], 0)
    assert_allclose(buyer[:, 1].reshape(3, 2), np.arange(3)[:, None] - price[:, 0])
    expected = np.broadcast_to([1, 2] - 2 * x.sum(axis=(0, 2))[:, None], x.shape)
    assert_allclose(producer.reshape(x.shape), expected, atol=1e-6)


@each_transport
@pytest.mark.parametrize("size", [1, 2])
def test_gains_and_regret_of_a_continuous_group_have_their_closed_forms(play, size):
    sets = [sdk.Group(sdk.Box([0] * size, [2] * size), 3)]
    game = sdk.Mechanism(compute_quadratic_payoffs, sets, concave=True, regret=True)
    players = [{"count": 2}, {}]
    results = play(SPEC | {"game": game, "players": players, "rounds": 4, "record_every": 4})
    x = np.concatenate([results.trace("action", 0), results.trace("action", 1)[:, :, None]], axis=2)
    best_response, earned = 1 + 0.3 * np.roll(x, 1, axis=2), compute_quadratic_payoffs(x)
    gains = (best_response[-1] ** 2 / 2).sum(axis=-1) - earned[-1]
    assert_allclose(results["nash_gap"], gains.sum(axis=1), atol=1e-6)
    best_total = len(x) * (best_response.mean(axis=0) ** 2 / 2).sum(axis=-1)
    assert_allclose(results.players["regret"], best_total - earned.sum(axis=0), atol=1e-6)


@each_transport
def test_each_member_has_its_own_context(play):
    def deal(round, replicas):
        return None, 1 + (round + np.arange(5) + 2 * np.arange(replicas)[:, None]) % 3

    def compute_payoffs(leader, followers, contexts):
        assert contexts[0].shape == (len(leader), 0)
        return leader * 1.0, followers * (contexts[1][..., 0] - 2)

    game = sdk.Mechanism(
        compute_payoffs,
        [sdk.Finite(2), sdk.Group(sdk.Finite(2), 5)],
        contexts=[None, sdk.Context("value", levels=[1, 2, 3])],
        deal=deal,
    )
    results = play(SPEC | {"game": game, "players": [{}, {"count": 2}, {"count": 3}]})
    values = np.array([deal(round, 3)[1] for round in range(1, 13)])
    earned = join_traces(results, "action")[..., 1:] * (values - 2)
    assert_allclose(join_traces(results, "payoff")[..., 1:], earned)
    best_total = (values == 3).sum(axis=0)
    assert_allclose(results.players["regret"][:, 1:], best_total - earned.sum(axis=0))


def test_supplied_vectors_need_no_call_for_each_player():
    row_counts = []

    def compute_payoffs(x):
        row_counts.append(len(x))
        return compute_quadratic_payoffs(x)

    sets = [sdk.Group(sdk.Box(0, 2), 2000)]
    game = sdk.Mechanism(compute_payoffs, sets, vectors=compute_quadratic_gradients, concave=True)
    results = sdk.simulate({"game": game, "rounds": 100, "replicas": 1})
    assert sum(row_counts) < 1000
    assert_allclose(results.players["last_action"], 1 / 0.7, atol=1e-3)


@pytest.mark.parametrize(
    "sets", [[sdk.Group(sdk.Finite(2), 1000)], [sdk.Box([0] * 600, [1] * 600)] * 2]
)
def test_derivation_batches_calls_within_the_memory_bound(sets):
    sizes = []

    def compute_payoffs(*actions):
        sizes.append(sum(a.nbytes for a in actions))
        return [a if a.dtype.kind == "i" else a[:, 0] for a in actions]

    rows, size = (4000, 2) if len(sets) == 1 else (4, 600)
    played = [np.zeros(rows, int) if len(sets) == 1 else np.zeros((rows, size)) for _ in sets]
    out = MechanismOutputs([np.empty(rows) for _ in sets], [np.empty((rows, size)) for _ in sets])
    setup = Setup(4, 1, 0, vectors=True, gains=False, regret=False)
    MechanismEvaluator(sdk.Mechanism(compute_payoffs, sets), setup).evaluate_round(
        1, played, False, out
    )
    assert len(sizes) < 200
    assert max(sizes) <= 64 * 2**20
    assert_allclose(out.vector[0][:, :2], [[0, 1] if len(sets) == 1 else [1, 0]] * rows)


@pytest.mark.parametrize("sets", [[sdk.Group(sdk.Finite(2), 30)], [sdk.Finite(2)] * 30])
def test_a_slow_derivation_shows_progress_and_names_the_faster_option(
    sets, monkeypatch, caplog, capsys
):
    spec = {"game": sdk.Mechanism(lambda *a: a, sets), "rounds": 10}
    sdk.simulate(spec)
    assert not caplog.records
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0)
    sdk.simulate(spec)
    ((_, level, message),) = caplog.record_tuples
    assert level == logging.WARNING
    assert "each of 30 players" in message
    assert "`vectors=None`" in message
    assert "0/10" in capsys.readouterr().err


def test_only_a_small_group_searches_for_gains_by_default():
    def get_gains(count, **options):
        sets = [sdk.Group(sdk.Box(0, 1), count)]
        return sdk.Mechanism(compute_quadratic_payoffs, sets, **options).spec()["mechanism"][
            "gains"
        ]

    assert get_gains(100)
    assert not get_gains(100, gains=False)
    assert not get_gains(101)
    assert get_gains(101, gains=True)


def test_a_wrong_gradient_of_the_first_member_is_refused():
    def compute_gradients(x):
        return compute_quadratic_gradients(x) + (np.arange(500) == 0)[:, None]

    sets = [sdk.Group(sdk.Box(0, 2), 500)]
    game = sdk.Mechanism(compute_quadratic_payoffs, sets, vectors=compute_gradients)
    with pytest.raises(sdk.BadValue, match=r"vectors of player 0, round 1.*Correct the gradient"):
        sdk.simulate({"game": game, "rounds": 2})


@pytest.mark.parametrize(
    ("compute_payoffs", "message"),
    [
        (lambda a: a.T, r"players 0 to 6, round 1: expected shape \(3, 7\).*got \(7, 3\)"),
        (lambda a: a.sum(axis=1), r"expected shape \(3, 7\).*got \(3,\)"),
        (lambda a: [a, a], "expected 1 arrays, one per player or Group, got 2"),
        (lambda a: a * 1j, "expected real numbers"),
        (
            lambda a: np.where(np.arange(21).reshape(3, 7) == 11, np.nan, a),
            "payoffs of player 4, round 1, replica 1: expected finite",
        ),
    ],
)
@pytest.mark.parametrize("vectors", ["auto", None])
def test_a_bad_result_is_refused_with_its_location(compute_payoffs, message, vectors):
    with pytest.raises(sdk.BadValue, match=message):
        sdk.simulate(SPEC | {"game": sdk.Mechanism(compute_payoffs, RING, vectors=vectors)})


def test_a_group_function_that_keeps_state_is_refused():
    total = np.zeros(7)

    def compute_payoffs(actions):
        total[5] += 1
        return actions + total

    with pytest.raises(sdk.BadValue, match=r"payoffs of player 5.*keep no state"):
        sdk.simulate(SPEC | {"game": sdk.Mechanism(compute_payoffs, RING)})


@pytest.mark.parametrize(
    ("create", "message"),
    [
        (lambda: sdk.Group(1000, sdk.Finite(2)), "actions must be a Finite"),
        (lambda: sdk.Group(sdk.Finite(2), 1e3), "count must be a positive integer, got 1000.0"),
        (lambda: sdk.Group(sdk.Finite(2), 0), "count must be a positive integer"),
        (lambda: sdk.Mechanism.from_vectors(abs, [sdk.Box(0, 1)]), "needs Finite actions"),
        (lambda: sdk.Mechanism(abs, RING[0]), "actions: expected a list"),
        (lambda: sdk.Mechanism(abs, RING, vectors=None, gains=True), "`gains=True` calls"),
        (lambda: sdk.Mechanism(abs, [sdk.Group(sdk.Finite(2), 10_001)]), "at most 10,000"),
    ],
)
def test_a_bad_definition_is_refused(create, message):
    with pytest.raises(sdk.HannanError, match=message):
        create()


def test_a_mechanism_for_another_number_of_players_is_refused(hannan):
    server = hannan.serve({"game": sdk.Mechanism(abs, RING).spec(), "rounds": 2})
    with pytest.raises(sdk.HannanError, match=r"the spec has 7 players .* mechanism's 8 players"):
        sdk.Mechanism(abs, [sdk.Group(sdk.Finite(3), 8)]).serve(server.address)
