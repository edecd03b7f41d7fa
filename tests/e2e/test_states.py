"""Games that change, against a calculation from the traced rounds."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from e2e import auctions
from e2e.auctions import (
    load_all_traces,
    load_trace,
    make_auction,
    make_state_game,
    make_traced_spec,
)
from e2e.specs import COURNOT, DILEMMA, TWO_BY_THREE, make_spec, make_two_players

TABLES = np.random.default_rng(7).integers(10, size=(3, 2, 2, 3))  # [state][player][row][column]
GAMES = [{"normal_form": {"payoffs": table.tolist()}} for table in TABLES]
TRANSITIONS = [[0.8, 0.2, 0], [0.1, 0.6, 0.3], [0.5, 0, 0.5]]
STATE_DYNAMICS = {"schedule": {"switch_every": 7}, "markov": {"transitions": TRANSITIONS}}
INTERCEPTS = np.array([10, 6, 8])
MARKETS = [{"cournot": COURNOT["cournot"] | {"intercept": int(a)}} for a in INTERCEPTS]

parametrize_dynamics = pytest.mark.parametrize(
    "dynamics", STATE_DYNAMICS.values(), ids=STATE_DYNAMICS
)
parametrize_observed = pytest.mark.parametrize("observed", [True, False], ids=["seen", "unseen"])


def test_a_schedule_cycles_through_the_states_and_sends_them_if_observed(hannan):
    results = hannan.play_match(
        "simulate", make_traced_spec(make_state_game(*GAMES, switch_every=7, observed=True))
    )
    assert (np.arange(300) // 7 % 3 == load_trace(results, "state").T).all()
    assert (load_all_traces(results, "context")[..., 0] == load_trace(results, "state")).all()


@pytest.mark.statistical
# The tolerance is over 3 standard errors.
def test_each_replica_follows_the_markov_chain_from_the_first_state(hannan):
    match = make_traced_spec(
        make_state_game(*GAMES, transitions=TRANSITIONS), rounds=2000, replicas=40
    )
    state = load_trace(hannan.play_match("simulate", match), "state")
    assert (state[0] == 0).all()
    assert np.unique(state, axis=1).shape == state.shape
    transition_counts = np.bincount((3 * state[:-1] + state[1:]).ravel(), minlength=9).reshape(3, 3)
    assert_allclose(
        transition_counts / transition_counts.sum(axis=1)[:, None], TRANSITIONS, rtol=0.06
    )


@parametrize_dynamics
@parametrize_observed
@pytest.mark.parametrize("kind", ["vector", "bandit"])
def test_regrets_in_tables_equal_a_calculation_from_the_rounds(hannan, dynamics, observed, kind):
    game = make_state_game(*GAMES, observed=observed, **dynamics)
    results = hannan.play_match("simulate", make_traced_spec(game, feedback={"kind": kind}))
    state, (row, column) = load_trace(results, "state"), load_all_traces(results, "action")
    final = results.read_final()
    for i, vectors in enumerate([TABLES[state, 0, :, column], TABLES[state, 1, row]]):
        payoffs = TABLES[state, i, row, column]
        assert_allclose(load_trace(results, "payoff", i), payoffs)
        regret = auctions.compute_contextual_regret(vectors, payoffs, state * observed)
        assert_allclose(final["regret", i], regret)
        assert_allclose(
            final["dynamic_regret", i], auctions.compute_dynamic_regret(vectors, payoffs)
        )


@parametrize_dynamics
@parametrize_observed
def test_regrets_and_distance_in_a_market_equal_their_formulas(hannan, dynamics, observed):
    game = make_state_game(*MARKETS, observed=observed, **dynamics)
    results = hannan.play_match("simulate", make_traced_spec(game, feedback={"kind": "bandit"}))
    state, x, final = (
        load_trace(results, "state"),
        load_all_traces(results, "action")[..., 0],
        results.read_final(),
    )
    for i, (cost, capacity) in enumerate([(1, 4), (2, 5)]):
        margin = INTERCEPTS[state] - cost - x[1 - i]  # Selling q earns q (margin - q).
        payoffs = x[i] * (margin - x[i])
        best_response = np.clip(margin / 2, 0, capacity)
        assert_allclose(
            final["dynamic_regret", i],
            (best_response * (margin - best_response) - payoffs).sum(axis=0),
        )
        contexts, best = state * observed, 0
        for context in np.unique(contexts):
            q = np.clip(margin.mean(axis=0, where=contexts == context) / 2, 0, capacity)
            best += (q * (margin - q)).sum(axis=0, where=contexts == context)
        assert_allclose(final["regret", i], best - payoffs.sum(axis=0))
    equilibrium = np.array([INTERCEPTS[state[-1]], INTERCEPTS[state[-1]] - 3]) / 3
    assert_allclose(final["distance_sq", None], ((x[:, -1] - equilibrium) ** 2).sum(axis=0))


@parametrize_dynamics
@parametrize_observed
def test_an_auctions_rules_can_change(hannan, dynamics, observed):
    games = [make_auction("first"), make_auction("second", reserve=0.5), make_auction("all_pay")]
    results = hannan.play_match(
        "simulate", make_traced_spec(make_state_game(*games, observed=observed, **dynamics))
    )
    state, final = load_trace(results, "state"), results.read_final()
    values, bids = (
        load_all_traces(results, "context")[..., 0],
        load_all_traces(results, "action") / 8,
    )
    rules = [game["auction"] for game in games]
    shares, payments = np.choose(
        state, [np.array(auctions.compute_allocation(rule, bids)) for rule in rules]
    )
    assert_allclose(final["revenue", None], payments.sum(axis=0).mean(axis=0))
    for i, payoffs in enumerate(shares * values - payments):
        vectors_by_state = [
            auctions.compute_payoff_vectors(rule, values, bids, i) for rule in rules
        ]
        vectors, contexts = (
            np.choose(state[..., None], vectors_by_state),
            values[i] + state * observed,
        )
        assert_allclose(
            final["regret", i], auctions.compute_contextual_regret(vectors, payoffs, contexts)
        )
        assert_allclose(
            final["dynamic_regret", i], auctions.compute_dynamic_regret(vectors, payoffs)
        )


@pytest.mark.parametrize(
    ("games", "learner", "kind"),
    [([DILEMMA, "stag_hunt"], "hedge", "vector"), (MARKETS, "mirror_descent", "bandit")],
)
def test_inspect_and_the_theorems_do_not_treat_a_changing_game_as_fixed(
    hannan, games, learner, kind
):
    def inspect_game(game):
        match = make_spec(game, players=make_two_players(learner), feedback={"kind": kind})
        path = hannan.write_file("spec.yaml", json.dumps(match))
        return json.loads(hannan.start("inspect", path, "--json").expect_success().stdout)

    inspection, state_inspections = (
        inspect_game(make_state_game(*games, switch_every=5)),
        [inspect_game(game) for game in games],
    )
    for field in "payoffs", "pure_equilibria", "equilibrium", "monotonicity":
        assert field not in inspection
        assert [state.get(field) for state in inspection["states"]] == [
            state.get(field) for state in state_inspections
        ]
    assert any(theorem["applies"] for theorem in state_inspections[0]["theorems"])
    assert {theorem["applies"] for theorem in inspection["theorems"]} == {False}
    assert "the same in every round" in str(inspection["theorems"])
    assert "delay" not in str(inspection["theorems"])


THREE_FIRMS = {"cournot": COURNOT["cournot"] | {"costs": [1, 2, 3], "capacities": [4, 5, 3]}}


@pytest.mark.parametrize(
    ("game", "phrases"),
    [
        (
            make_state_game(COURNOT, THREE_FIRMS, switch_every=5),
            ["states.games[1]", "the same players"],
        ),
        (
            make_state_game(DILEMMA, TWO_BY_THREE, switch_every=5),
            ["states.games[1]", "the same actions"],
        ),
        (
            make_state_game(DILEMMA, COURNOT, switch_every=5),
            ["states.games[1]", "the same actions"],
        ),
        (make_state_game(*GAMES), ["game.states", "`switch_every`", "`transitions`"]),
        (make_state_game(*GAMES, switch_every=-1), ["states.switch_every"]),
        (make_state_game(*GAMES, transitions=TRANSITIONS[:2]), ["states.transitions", "state"]),
        (
            make_state_game(*GAMES[:2], transitions=[[1, 0], [0.5, 0.6]]),
            ["transitions[1]", "sum to 1"],
        ),
        (
            make_state_game(make_auction(budgets=[1, 1]), switch_every=5),
            ["states.games[0]", "budgets"],
        ),
    ],
)
def test_bad_input_is_refused_before_play(hannan, game, phrases):
    assert (
        not hannan.start_match("simulate", make_spec(game))
        .expect_failure(*phrases)
        .results.path.exists()
    )
