"""Gradients, gaps and regret derived from a payoff function, against closed forms."""

import itertools

import numpy as np
import pytest

import hannan as sdk
from hannan._mechanisms import geometry
from hannan._mechanisms.evaluator import MechanismEvaluator, MechanismOutputs, Setup

REPLICAS = 24
EFFORT_SETS = [sdk.Box(1e-6, 10)] * 3
ACTION_SETS = [sdk.Box([0, -1, 2], [1, 1, 2.5]), sdk.Simplex(3), sdk.Budget(3, 2)]


def compute_tullock_payoffs(*efforts):
    return [10 * x / sum(efforts) - x for x in efforts]


def compute_tullock_gradients(*efforts):
    return [10 * (sum(efforts) - x) / sum(efforts) ** 2 - 1 for x in efforts]


def sample_actions(sets, replicas=REPLICAS):
    rng = np.random.default_rng(1)
    return [geometry.sample_actions(action_set, rng, (replicas,)) for action_set in sets]


def evaluate_mechanism(game, played, rounds=(1,)):
    replicas = len(played[0])
    evaluator = MechanismEvaluator(game, Setup(replicas, max(rounds), 7, True, True, game.regret))
    for round in rounds:
        payoff, gain, regret = np.full((3, len(played), replicas), np.nan)
        vector = [np.empty((replicas, action_set.size)) for action_set in game.actions]
        outputs = MechanismOutputs(payoff, vector, gain, regret)
        evaluator.evaluate_round(round, played, round == rounds[-1], outputs)
    return outputs


def require_feasible(sets, compute_payoffs):
    def compute_checked_payoffs(*played):
        assert all(action_set.contains(x).all() for action_set, x in zip(sets, played, strict=True))
        return compute_payoffs(*played)

    return compute_checked_payoffs


@pytest.mark.parametrize("concave", [False, True])
def test_tullock_has_its_gradients_and_best_replies(concave):
    played = sample_actions(EFFORT_SETS)
    played[0][:3], played[1][1:4], played[2][1:4] = 1e-6, 1e-6, [[1e-6], [10], [1e-3]]
    outputs = evaluate_mechanism(
        sdk.Mechanism(
            require_feasible(EFFORT_SETS, compute_tullock_payoffs), EFFORT_SETS, concave=concave
        ),
        played,
    )
    np.testing.assert_allclose(
        outputs.vector, compute_tullock_gradients(*played), rtol=1e-3, atol=1e-7
    )
    for x, payoff, gain in zip(played, outputs.payoff, outputs.gain, strict=True):
        rivals = (sum(played) - x)[:, 0]
        best = (np.sqrt(10 * rivals) - rivals).clip(1e-6, 10)
        np.testing.assert_allclose(gain, 10 * best / (best + rivals) - best - payoff, atol=1e-6)


def test_a_function_in_single_precision_has_its_gradients():
    played = sample_actions(EFFORT_SETS)
    game = sdk.Mechanism(lambda *x: compute_tullock_payoffs(*np.float32(x)), EFFORT_SETS)
    np.testing.assert_allclose(
        evaluate_mechanism(game, played).vector, compute_tullock_gradients(*played), atol=2e-3
    )


@pytest.mark.parametrize("action_set", ACTION_SETS, ids=repr)
def test_probes_stay_inside_each_kind_of_set(action_set):
    """The payoff is linear minus a quadratic penalty, so its gradient and maximum are known."""
    sets, prices = [action_set, sdk.Finite(2)], np.array([1.0, 3, 2])
    played = sample_actions(sets)
    played[0][:2] = geometry.get_endpoints(action_set)
    game = sdk.Mechanism(
        require_feasible(sets, lambda x, a: [(x * (prices - x)).sum(1), 2 * a]), sets
    )
    outputs = evaluate_mechanism(game, played)
    error = outputs.vector[0] - (prices - 2 * played[0])
    if isinstance(action_set, sdk.Simplex):
        error -= error.mean(axis=1, keepdims=True)
    assert abs(error).max() < 1e-6
    best = {sdk.Box: [0.5, 1, 2], sdk.Simplex: [0, 0.75, 0.25], sdk.Budget: [1 / 6, 7 / 6, 2 / 3]}
    x = np.array(best[type(action_set)])
    np.testing.assert_allclose(outputs.gain[0] + outputs.payoff[0], x @ (prices - x), atol=1e-7)
    np.testing.assert_array_equal(outputs.gain[1], 2 - 2 * played[1])


def test_the_best_response_search_converges_on_an_ill_conditioned_payoff():
    sets = [sdk.Box([0] * 4, [1] * 4)]
    game = sdk.Mechanism(lambda x: [-100 * np.var(x, 1) - (x.mean(1) - 0.3) ** 2], sets)
    outputs = evaluate_mechanism(game, sample_actions(sets))
    np.testing.assert_allclose(outputs.gain + outputs.payoff, 0, atol=1e-5)


def test_the_global_maximum_of_a_multimodal_payoff_is_found():
    sets = [sdk.Box(0, 10)]
    game = sdk.Mechanism(lambda x: [np.cos(3 * (x - 7.1)) - (x - 7.1) ** 2 / 20], sets)
    outputs = evaluate_mechanism(game, sample_actions(sets))
    np.testing.assert_allclose(outputs.gain + outputs.payoff, 1, atol=1e-7)


def test_the_best_bid_is_just_above_the_rival():
    sets = [sdk.Box(0, 1)] * 2
    game = sdk.Mechanism(lambda a, b: [(a > b) * (2 - a), (b > a) * (2 - b)], sets)
    played = sample_actions(sets)
    outputs = evaluate_mechanism(game, played)
    np.testing.assert_allclose(
        outputs.gain + outputs.payoff, 2 - np.array(played)[::-1, :, 0], atol=1e-5
    )


def test_a_replica_does_not_depend_on_the_others():
    game, played = sdk.Mechanism(compute_tullock_payoffs, EFFORT_SETS), sample_actions(EFFORT_SETS)
    standalone = evaluate_mechanism(game, [x[:1] for x in played])
    np.testing.assert_array_equal(standalone.gain, evaluate_mechanism(game, played).gain[:, :1])


@pytest.mark.parametrize("peaks", [lambda _: np.arange(REPLICAS), np.arange])
def test_each_replica_may_have_its_own_parameters(peaks):
    sets = [sdk.Box(0, REPLICAS)]
    played = sample_actions(sets)
    outputs = evaluate_mechanism(
        sdk.Mechanism(lambda x: [-((x[:, 0] - peaks(len(x))) ** 2)], sets), played
    )
    distance = np.arange(REPLICAS) - played[0][:, 0]
    np.testing.assert_allclose(outputs.vector[0][:, 0], 2 * distance, atol=1e-5)
    np.testing.assert_allclose(outputs.gain[0], distance**2, atol=1e-6)
    finite = sdk.Mechanism(lambda a: [a * peaks(len(a))], [sdk.Finite(REPLICAS)])
    assert "payoffs" not in finite.spec()["mechanism"]


@pytest.mark.parametrize("factor", [-1, 0, 1.05])
def test_a_wrong_gradient_is_refused(factor):
    def compute_gradients(*x):
        return np.array(compute_tullock_gradients(*x)) * np.array([1, factor, 1])[:, None, None]

    with pytest.raises(sdk.BadValue, match=r"vectors of player 1, round 1.*Correct the gradient"):
        evaluate_mechanism(
            sdk.Mechanism(compute_tullock_payoffs, EFFORT_SETS, vectors=compute_gradients),
            sample_actions(EFFORT_SETS, 1),
        )


@pytest.mark.parametrize(
    ("payoff", "slope"),
    [
        (lambda a, b: -abs(a - b), lambda a, b: np.sign(b - a)),
        (lambda a, b: (a > b) * (1 - a), lambda a, b: -1.0 * (a > b)),
        (lambda a, b: np.sqrt(a) + 1e9, lambda a, b: 0.5 / np.sqrt(a + 1e-30)),
        (lambda a, b: np.float32(a * (b - a) + 5), lambda a, b: b - 2 * a),
        (lambda a, b: (a - 0.5) ** 3, lambda a, b: 3 * (a - 0.5) ** 2),
    ],
)
def test_a_right_gradient_passes_at_kinks_jumps_and_boundaries(payoff, slope):
    game = sdk.Mechanism(
        lambda a, b: [payoff(a, b), payoff(b, a)],
        [sdk.Box(0, 1)] * 2,
        vectors=lambda a, b: [slope(a, b), slope(b, a)],
    )
    ties = np.resize([0, 0.5, 1], (3000, 1))
    np.testing.assert_array_equal(
        evaluate_mechanism(game, [ties, ties]).vector[0], slope(ties, ties)
    )


@pytest.mark.parametrize("changed_call", [1, 3, 12, 100])
def test_a_change_in_one_cell_of_a_table_is_refused(changed_call):
    calls = itertools.count()

    def compute_payoffs(a, b):
        return [a + (next(calls) >= changed_call) * (a == 0) * (b == 0), b]

    with pytest.raises(sdk.BadValue, match="`vectors=None`"):
        evaluate_mechanism(
            sdk.Mechanism(compute_payoffs, [sdk.Finite(2)] * 2),
            [np.zeros(1, int)] * 2,
            range(1, 200),
        )


def test_a_history_with_a_gap_gives_no_regret():
    game, played = (
        sdk.Mechanism(compute_tullock_payoffs, EFFORT_SETS, regret=True),
        sample_actions(EFFORT_SETS),
    )
    complete = evaluate_mechanism(game, played, [1, 2, 2, 3])
    np.testing.assert_allclose(complete.regret, 3 * complete.gain, atol=1e-6)
    assert np.isnan(evaluate_mechanism(game, played, [2, 3]).regret).all()


def test_a_history_too_big_for_memory_is_refused():
    with pytest.raises(sdk.HannanError, match="GiB of memory"):
        evaluate_mechanism(
            sdk.Mechanism(compute_tullock_payoffs, EFFORT_SETS, regret=True),
            sample_actions(EFFORT_SETS),
            [10**8],
        )
