"""`stop` and `deviation`, against NumPy and through every entry point."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import hannan as sdk
from e2e.support import BINARY, ROOT
from hannan.gymnasium import SeatEnv, SeatVectorEnv
from python.agents import ScriptedAgent, create_match_env

CALVANO = ROOT / "examples/pricing/calvano.yaml"
QUICK_OVERRIDES = {
    "players[0].learner.q_learning.decay": 2e-4,
    "stop.stable_for": 2000,
    "replicas": 24,
}
STAG_HUNT_SPEC = {
    "game": "stag_hunt",
    "players": [{"count": 2, "learner": {"hedge": {"step": {"scale": 0.1}}}}],
    "stop": {"stable_for": 20},
    "rounds": 500,
    "replicas": 37,
    "seed": 3,
}
Q_LEARNER = {"q_learning": {"decay": 0.02, "learning_rate": 0.3, "discount": 0.5}}
Q_LEARNING_SPEC = STAG_HUNT_SPEC | {
    "feedback": {"kind": "bandit", "reveal_actions": True},
    "players": [{"count": 2, "learner": Q_LEARNER}],
    "metrics": ["deviation"],
}


def compute_prices_and_profits():
    """Calvano's prices, and profits [firm][price of 0][price of 1]."""
    prices = np.linspace(1.427721, 1.970186, 15)
    demand_weights = np.exp((2 - prices[:, None]) / 0.25)
    own = (prices[:, None] - 1) * demand_weights / (1 + demand_weights + demand_weights.T)
    return prices, np.array([own, own.T])


def compute_greedy_path(policy, profile, rounds):
    path = [tuple(profile)]
    for _ in range(rounds):
        path.append(tuple(policy[:, path[-1][0], path[-1][1]]))
    return np.array(path)


def test_deviation_metrics_follow_from_the_saved_states():
    results = sdk.simulate(CALVANO, overrides=QUICK_OVERRIDES | {"stop.stable_for": 20_000})
    prices, profits = compute_prices_and_profits()
    q = np.stack([results.state(firm)["q"] for firm in (0, 1)], axis=1)
    names = [f"impulse_{role}[{k}]" for role in ("deviator", "rival") for k in range(21)]
    names = ["deviation_unprofitable", "rival_response", *names]
    actual = np.array([results[name] for name in names]).T
    for replica, policy in enumerate(q.argmax(axis=-1).reshape(-1, 2, 15, 15)):
        last = divmod(int(results.state(0)["last"][replica, 0]), 15)
        cycle = np.unique(compute_greedy_path(policy, last, 450)[225:], axis=0)
        rows = []
        for before, firm in [(before, firm) for before in cycle for firm in (0, 1)]:
            on_path = compute_greedy_path(policy, before, 601)[1:]
            forced = on_path[0].copy()
            forced[firm] = profits[0, :, forced[1 - firm]].argmax()
            path = compute_greedy_path(policy, forced, 600)
            gained = profits[firm][tuple(path.T)] - profits[firm][tuple(on_path.T)]
            path_prices = prices[[before, *path[:20]]].T
            own, rival = path_prices[firm], path_prices[1 - firm]
            rows.append(
                [gained @ 0.95 ** np.arange(601) < 0, rival[2] / rival[1] - 1, *own, *rival]
            )
        assert results["cycle_length"][replica] == len(cycle)
        assert_allclose(actual[replica], np.mean(rows, axis=0), atol=1e-5)
    assert results["cycle_length"].nunique() > 1


def test_against_uniform_is_the_mean_profit_over_one_less_the_discount():
    results = sdk.simulate(CALVANO, overrides={"rounds": 1, "players[0].frozen": True})
    released = [5.7898, 6.0081, 6.1621, 6.2516, 6.2780, 6.2437, 6.1526, 6.0097]
    released += [5.8207, 5.5925, 5.3320, 5.0466, 4.7435, 4.4296, 4.1112]
    assert np.abs(results.state(1)["q"] - released).max() < 1e-4


def test_trained_firms_keep_their_gain_with_their_own_rival_but_not_with_a_new_one():
    trained = sdk.simulate(CALVANO, overrides=QUICK_OVERRIDES | {"stop.stable_for": 20_000})

    def simulate_profit_gain(shift):
        sources = {f"players[{firm}].start.from": trained for firm in (0, 1)}
        overrides = sources | {"players[1].start.shift": shift, "replicas": 24}
        return sdk.simulate(CALVANO.with_name("new_rival.yaml"), overrides=overrides)["profit_gain"]

    assert_allclose(simulate_profit_gain(0), trained["profit_gain"], atol=0.01)
    assert simulate_profit_gain(1).mean() < trained["profit_gain"].mean() - 0.1


def find_first_stable_round(choices, rounds):
    """Returns the first round that ends `rounds` unchanged rounds. `choices[0]` is round 0."""
    changed = 0
    for round in range(1, len(choices)):
        changed = changed if np.array_equal(choices[round], choices[round - 1]) else round
        if round - changed == rounds:
            return round


def test_converged_at_follows_from_the_actions():
    stopped = sdk.simulate(STAG_HUNT_SPEC)
    unstopped = sdk.simulate(
        {k: v for k, v in STAG_HUNT_SPEC.items() if k != "stop"} | {"trace": ["action", "payoff"]}
    )
    actions = np.stack([unstopped.trace("action", player) for player in (0, 1)], axis=-1)
    ends = [find_first_stable_round([None, *own], 20) for own in actions.swapaxes(0, 1)]
    assert stopped["converged_at"].tolist() == ends
    assert stopped.complete
    assert stopped.summary["rounds_played"] == max(ends) < 500
    payoffs = unstopped.trace("payoff", 0)
    assert_allclose(stopped["payoff"][0], [payoffs[:end, r].mean() for r, end in enumerate(ends)])


def test_converged_at_and_the_state_follow_from_q_learning_on_the_traces():
    stopped = sdk.simulate(
        Q_LEARNING_SPEC | {"feedback": {"kind": "bandit"}, "trace": ["action", "payoff"]}
    )
    for replica, end in enumerate(stopped["converged_at"].astype(int)):
        q, policies = np.zeros((2, 2)), [[0, 0]]
        for round in range(end):
            for firm, row in enumerate(q):
                a, u = (stopped.trace(name, firm)[round, replica] for name in ("action", "payoff"))
                row[a] += 0.3 * (u + 0.5 * row.max() - row[a])
            policies.append(q.argmax(axis=1))
        assert find_first_stable_round(policies, 20) == end
        assert_allclose([stopped.state(firm)["q"][replica, 0] for firm in (0, 1)], q)
        assert (stopped.trace("action", 0)[end:, replica] == -1).all()


@pytest.mark.parametrize("spec", [STAG_HUNT_SPEC, Q_LEARNING_SPEC], ids=["actions", "policies"])
def test_a_replica_stops_identically_with_any_threads_transport_or_batch_size(spec):
    spec = spec | {"replicas": 300}
    results = sdk.simulate(spec, threads=1)
    for other in (sdk.simulate(spec, threads=3), sdk.run(spec, out="run")):
        assert_frame_equal(other.final, results.final, check_exact=True)
        assert_frame_equal(other.metrics, results.metrics, check_exact=True)
        for name, array in results.state(1).items():
            assert_array_equal(other.state(1)[name], array)
    small_batch = sdk.simulate(spec | {"replicas": 5}).final
    assert_frame_equal(small_batch, results.final[: len(small_batch)], check_exact=True)
    subprocess.run([BINARY, "replay", "run"], check=True, capture_output=True)


BIDS = {
    "price": "first",
    "private_values": [{"count": 2, "uniform": {"lower": 0, "upper": 1, "levels": 2}}],
    "bids": {"lower": 0, "upper": 1, "count": 3},
}


class ContextAgent(ScriptedAgent):
    def see(self, context):
        pass


@pytest.mark.parametrize("game", ["stag_hunt", {"auction": BIDS}], ids=["plain", "contexts"])
@pytest.mark.parametrize("play", [sdk.simulate, sdk.run])
def test_agents_act_in_no_round_after_the_stop(play, game):
    acted_rounds = []

    def script(round):
        acted_rounds.append(round)
        return (round < np.array([3, 5])).astype(int)

    spec = {"game": game, "stop": {"stable_for": 4}, "rounds": 50, "replicas": 2}
    agents = [ContextAgent(script), ContextAgent(np.zeros(2, int))]
    assert play(spec, agents)["converged_at"].tolist() == [7, 9]
    assert (
        acted_rounds == [feedback.round for feedback in agents[0].feedbacks] == list(range(1, 10))
    )


def test_play_returns_when_the_match_stops(hannan):
    server = hannan.serve(
        STAG_HUNT_SPEC | {"players": [{"count": 2, "external": True}], "replicas": 1}
    )
    agents = [ScriptedAgent([0]), ScriptedAgent([0])]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda agent: sdk.play(agent, server.address, retry_seconds=3), agents))
    assert (
        server.expect_success().results.read_final()["converged_at", None]
        == [21]
        == [len(agents[0].feedbacks)]
    )


@pytest.mark.parametrize("play", [sdk.simulate, sdk.run])
def test_a_mechanism_stops_like_the_same_table(play):
    table = np.array([[4.0, 0], [3, 3]])
    game = sdk.Mechanism(lambda a, b: [table[a, b], table[b, a]], [sdk.Finite(2)] * 2)
    results, expected = (
        play(STAG_HUNT_SPEC | {"game": game}),
        sdk.simulate(STAG_HUNT_SPEC | {"game": [table, table.T]}),
    )
    for name in ("converged_at", "regret", "nash_gap"):
        assert_allclose(results[name], expected[name])


def test_a_continuous_mechanism_has_its_gap_in_the_round_of_the_stop():
    game = sdk.Mechanism(lambda x: [x[:, 0]], [sdk.Box(0, 1)])
    spec = {"game": game, "stop": {"stable_for": 14}, "rounds": 50}
    assert_allclose(sdk.simulate(spec, [ScriptedAgent([[0.25]])])["nash_gap"], [0.75], atol=1e-6)


@pytest.mark.parametrize(("rounds", "ends"), [(50, (True, False)), (4, (False, True))])
def test_stop_terminates_an_episode(rounds, ends):
    spec = {"game": "stag_hunt", "stop": {"stable_for": 4}, "rounds": rounds}
    rival = {1: ScriptedAgent([0])}
    expected = [(False, False)] * (min(rounds, 5) - 1) + [ends]
    command = {"players": [{}, {"command": ["hannan", "agent", "--learner", "best_response"]}]}
    for env in (SeatEnv(spec, agents=rival), SeatVectorEnv(spec, num_envs=1, agents=rival)):
        env.reset(seed=1)
        action = 0 if isinstance(env, SeatEnv) else [0]
        assert [tuple(map(np.all, env.step(action)[2:4])) for _ in expected] == expected
    with SeatEnv(spec | command) as env:
        env.reset(seed=1)
        while not any(last := env.step(0)[2:4]):
            pass
        assert last == ends
    env = create_match_env(spec)
    env.reset(seed=1)
    steps = [env.step({"player_0": 0, "player_1": 0})[2:4] for _ in expected]
    assert [(a["player_0"], b["player_1"]) for a, b in steps] == expected
    assert env.agents == []


def test_sweeps_and_studies_count_unsettled_replicas():
    truncated = sdk.simulate(STAG_HUNT_SPEC | {"rounds": 40})
    unsettled_count, settled = truncated.summary["unsettled"], truncated["converged_at"]
    assert 0 < unsettled_count == 37 - len(settled) < 36
    with pytest.warns(UserWarning, match=f"{unsettled_count} replicas in 1 cells"):
        swept = sdk.sweep(STAG_HUNT_SPEC | {"sweep": {"rounds": [40, 500]}})
    with pytest.warns(UserWarning, match=f"{unsettled_count} replicas in 1 cells"):
        study = sdk.sweep(
            lambda rounds: STAG_HUNT_SPEC | {"rounds": rounds}, grid={"rounds": [40, 500]}
        )
    for table in (swept.table, study.table):
        rows = table[table["metric"] == "converged_at"]
        assert rows["unsettled"].tolist() == [unsettled_count, 0]
        assert rows["se"].iloc[0] == pytest.approx(settled.sem())


def test_a_pooled_curve_keeps_the_cells_that_have_settled():
    study = sdk.sweep(
        lambda seed: STAG_HUNT_SPEC | {"seed": seed}, grid={"seed": range(3)}, threads=1
    )
    matches = [sdk.simulate(STAG_HUNT_SPEC | {"seed": seed}) for seed in range(3)]
    assert len({results.summary["rounds_played"] for results in matches}) > 1
    end = study.pool(study.curves, "seed").query("metric == 'regret' and player == 0")
    end = end.sort_values("round").iloc[-1]
    assert end["cells"] == 3
    assert end["mean"] == pytest.approx(np.mean([results["regret"][0] for results in matches]))


def test_resuming_a_match_that_had_already_settled_needs_no_agent(tmp_path):
    spec = {"game": "stag_hunt", "rounds": 50, "seed": 1, "stop": {"stable_for": 3}}
    spec["players"] = [{"external": True}, {"learner": "constant"}]
    results = sdk.run(spec, [ScriptedAgent([0])], out=tmp_path / "match")
    (results.path / "final.csv").unlink()
    assert sdk.run(spec, out=results.path)["converged_at"].tolist() == [4]
