"""Every metric against its definition, on scripted play sent through `hannan serve`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from .specs import COURNOT, DILEMMA, KELLY, make_spec

ROUNDS, REPLICAS = 12, 5
GENERAL_METRICS = ["action", "frequency", "strategy", "distance", "cce_gap", "welfare"]
FINITE_GAME_METRICS = [*GENERAL_METRICS, "dominated", "equilibrium", "swap_regret"]
# Only a mixture dominates the column player's last action. There are two pure equilibria.
PAYOFFS = np.array([[[4, 0, 2], [1, 3, 7]], [[6, 0, 2], [1, 5, 2.5]]])
GAME = {"normal_form": {"payoffs": PAYOFFS.tolist()}}
DOMINATED, EQUILIBRIA = [[], [2]], [(0, 0), (1, 1)]


@pytest.fixture
def play_script(hannan, connect):
    """Plays a script. Each player's actions and reports are [round, (component,) replica]."""

    def play(game, actions, reports=None, **fields):
        rounds, replicas = len(actions[0]), actions[0].shape[-1]
        server = hannan.serve(make_spec(game, rounds=rounds, replicas=replicas, **fields))
        streams = [connect(server.address) for _ in actions]
        for i, stream in enumerate(streams):
            stream.join(seat=i)
        for t in range(rounds):
            for i, stream in enumerate(streams):
                message = {"indices" if actions[i].ndim == 2 else "points": actions[i][t].ravel()}
                if reports and reports[i] is not None:
                    message["report"] = reports[i][t].ravel()
                stream.send_action(t + 1, **message)
            for stream in streams:
                stream.receive("feedback")
        for stream in streams:
            stream.receive_end()
        return server.expect_success().results

    return play


def split_components(name, player, values):
    return {(f"{name}[{k}]", player): row for k, row in enumerate(values)}


def compute_shared_metrics(x, u, regret, gain, target, average="action_avg"):
    """x is [player][round, component, replica] and u is [player, round, replica]."""
    metrics = {
        ("nash_gap", None): sum(gain),
        ("welfare", None): u[:, -1].sum(0),
        ("welfare_avg", None): u.sum(0).mean(0),
        ("cce_gap_avg", None): np.max(regret, 0).clip(0) / len(x[0]),
        ("l1", None): sum(abs(x[i][-1] - target[i]).sum(0) for i in (0, 1)),
        ("l1_avg", None): sum(abs(x[i].mean(0) - target[i]).sum(0) for i in (0, 1)),
    }
    for i in (0, 1):
        metrics |= {("payoff", i): u[i].mean(0), ("regret", i): regret[i]}
        metrics |= split_components("action", i, x[i][-1]) | split_components(
            average, i, x[i].mean(0)
        )
    return metrics


def compute_finite_metrics(x, logs, target, average):
    target = [np.array(part)[:, None] for part in target]
    v = [np.einsum("ab,tbr->tar", PAYOFFS[0], x[1]), np.einsum("ab,tar->tbr", PAYOFFS[1], x[0])]
    u = np.array([(x[i] * v[i]).sum(1) for i in (0, 1)])
    regret = [v[i].sum(0).max(0) - u[i].sum(0) for i in (0, 1)]
    gain = [v[i][-1].max(0) - u[i, -1] for i in (0, 1)]
    swap = [np.einsum("tar,tbr->abr", x[i], v[i]).max(1).sum(0) - u[i].sum(0) for i in (0, 1)]
    at_equilibrium = np.array(
        [(x[0][-1, a] >= 0.99) & (x[1][-1, b] >= 0.99) for a, b in EQUILIBRIA]
    )
    target_point, reported_logs = np.vstack(target), np.vstack([log[-1] for log in logs])
    support = target_point[:, 0] > 0
    with np.errstate(divide="ignore"):
        log_average = np.log(np.vstack([part.mean(0) for part in x]))

    def compute_kl(log):
        return (target_point[support] * (np.log(target_point[support]) - log[support])).sum(0)

    metrics = compute_shared_metrics(x, u, regret, gain, target, average) | {
        ("ce_gap_avg", None): np.max(swap, 0) / len(x[0]),
        ("equilibrium_index", None): np.where(at_equilibrium.any(0), at_equilibrium.argmax(0), -1),
        ("kl_avg", None): compute_kl(log_average),
        ("reported_kl", None): compute_kl(reported_logs),
        ("distance_sq", None): sum(((x[i][-1] - target[i]) ** 2).sum(0) for i in (0, 1)),
        ("reported_log_l1", None): np.log(abs(np.exp(reported_logs) - target_point).sum(0)),
        ("reported_log_dominated", 1): logs[1][-1, 2],
    }
    for i in (0, 1):
        mass = x[i][:, DOMINATED[i]].sum(1)
        metrics |= {("dominated", i): mass[-1], ("dominated_avg", i): mass.mean(0)}
        metrics |= {("swap_regret", i): swap[i]} | split_components(
            "reported_log_strategy", i, logs[i][-1]
        )
    return metrics | split_components("at_equilibrium", None, at_equilibrium * 1.0)


def assert_series_match(results, compute_expected, rounds):
    """Compares every series: each replica at the end, and the mean at each recorded round."""
    final, expected = results.read_final(), compute_expected(rounds[-1])
    assert set(final) == set(expected)
    for key, values in expected.items():
        assert_allclose(final[key], values, rtol=1e-10, atol=1e-12, err_msg=str(key))
    history = {t: compute_expected(t) for t in rounds}
    for name, column in ("metrics.csv", "mean"), ("samples.csv", "replica1"):
        rows = results.read_rows(name)
        assert [int(row["round"]) for row in rows] == [t for t in rounds for _ in expected]
        for row in rows:
            key = row["metric"], int(row["player"]) if row["player"] else None
            values = history[int(row["round"])][key]
            expected_value, tolerance = (
                (values.mean(), 1e-10) if column == "mean" else (values[1], 1e-6)
            )
            assert float(row[column]) == pytest.approx(expected_value, rel=tolerance, abs=1e-12), (
                row
            )


def draw_mixed_strategies(rng):
    return [rng.dirichlet(np.ones(k), (ROUNDS, REPLICAS)).transpose(0, 2, 1) for k in (2, 3)]


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize(
    ("target", "point"),
    [([1, 1], [[0, 1], [0, 1, 0]]), ([[0.5, 0.5], [0.3, 0.7, 0]],) * 2],
    ids=["pure target", "mixed target"],
)
def test_finite_and_mixed_metrics_match_their_definitions(play_script, mixed, target, point):
    rng = np.random.default_rng(1)
    logs = [np.log(part) for part in draw_mixed_strategies(rng)]
    if mixed:
        actions = x = draw_mixed_strategies(rng)
        x[0][-1, :, :2] = [[0.005, 0.98], [0.995, 0.02]]  # One replica is above the 0.99 threshold.
        x[1][-1, :, :2] = [[0, 1], [1, 0], [0, 0]]
    else:
        actions = [rng.integers(k, size=(ROUNDS, REPLICAS)) for k in (2, 3)]
        actions[0][-1], actions[1][-1] = [0, 1, 0, 1, 0], [0, 1, 2, 0, 1]
        x = [np.eye(k)[a].transpose(0, 2, 1) for k, a in zip((2, 3), actions, strict=True)]
    game, average = GAME | {"mixed": mixed}, "action_avg" if mixed else "frequency"
    results = play_script(
        game, actions, logs, metrics=FINITE_GAME_METRICS, target=target, record_every=5
    )

    def compute_expected(t):
        return compute_finite_metrics([p[:t] for p in x], [p[:t] for p in logs], point, average)

    assert_series_match(results, compute_expected, [1, 5, 10, 12])


@pytest.mark.parametrize("target", [None, [1, [2]]])
def test_cournot_metrics_match_their_definitions(play_script, target):
    rng = np.random.default_rng(2)
    costs, capacities = np.array([1, 2])[:, None, None], np.array([4, 5])[:, None]
    played, pivots = rng.uniform(0, 4, (2, 2, ROUNDS, 1, REPLICAS))
    equilibrium = np.array([[10 / 3], [7 / 3]])
    target_point = np.array([[1], [2]]) if target else equilibrium

    def compute_expected(t):
        q = played[:, :t, 0]
        margin = 10 - costs - q[::-1]  # A quantity y earns y (margin - y).
        u = q * (margin - q)

        def compute_best_payoff(margin):
            y = np.clip(margin / 2, 0, capacities)
            return y * (margin - y)

        regret, gain = (
            t * compute_best_payoff(margin.mean(1)) - u.sum(1),
            compute_best_payoff(margin[:, -1]) - u[:, -1],
        )
        return compute_shared_metrics(played[:, :t], u, regret, gain, target_point) | {
            ("distance_sq", None): ((q[:, -1] - target_point) ** 2).sum(0),
            ("reported_distance_sq", None): ((pivots[:, t - 1, 0] - target_point) ** 2).sum(0),
            **{("reported_pivot[0]", i): pivots[i, t - 1, 0] for i in (0, 1)},
        }

    fields = {"metrics": GENERAL_METRICS} | ({"target": target} if target else {})
    assert_series_match(
        play_script(COURNOT, list(played), list(pivots), **fields),
        compute_expected,
        [*range(1, 13)],
    )


def test_a_probability_of_e_to_the_minus_5000_does_not_underflow(play_script):
    reports = [np.array([[[-5000.0], [0]]]), np.array([[[-5001.0], [0]]])]
    final = play_script(
        DILEMMA, [np.ones((1, 1), int)] * 2, reports, metrics=FINITE_GAME_METRICS
    ).read_final()
    assert final["reported_log_strategy[0]", 0] == final["reported_log_dominated", 0] == [-5000]
    assert_allclose(final["reported_log_l1", None], np.log(2) + np.logaddexp(-5000, -5001), 1e-14)
    assert final["reported_kl", None] == final["distance_sq", None] == [0]


def test_a_seat_that_does_not_report_has_no_reported_series(play_script):
    reports = [np.log([[[0.25], [0.75]]]), None]
    results = play_script(DILEMMA, [np.ones((1, 1), int)] * 2, reports, metrics=FINITE_GAME_METRICS)
    for name in "final.csv", "metrics.csv", "samples.csv":
        rows = results.read_rows(name)
        assert {row["player"] for row in rows if row["metric"].startswith("reported")} == {"0"}
    assert results.read_final()["l1", None] == [0]


@pytest.mark.parametrize(
    ("game", "action"),
    [
        (DILEMMA, {"indices": [0], "report": [0.5, 0.5]}),
        (DILEMMA, {"indices": [0], "report": [0]}),
        (DILEMMA, {"indices": [0], "report": [0, np.nan]}),
        (COURNOT, {"points": [1], "report": [np.inf]}),
    ],
)
def test_a_bad_report_is_rejected(hannan, connect, game, action):
    server = hannan.serve(make_spec(game, replicas=1))
    stream = connect(server.address)
    stream.join(seat=0)
    stream.send_action(1, **action)
    end = stream.receive_end()
    assert (end.outcome, end.rounds_played) == (end.OUTCOME_REJECTED, 0)
    assert "report" in end.reason


@pytest.mark.parametrize(
    ("metrics", "rounds"), [(["strategy"], [1, 40, 80, 100]), (["action"], [])]
)
def test_a_seat_receives_its_report_rounds(hannan, connect, metrics, rounds):
    server = hannan.serve(make_spec(metrics=metrics, record_every=40))
    assert list(connect(server.address).join().report_rounds) == rounds


@pytest.mark.parametrize(
    ("game", "fields", "phrase"),
    [
        (COURNOT, {"metrics": ["swap_regret"]}, "finite game"),
        (COURNOT, {"metrics": ["dominated"]}, "finite game"),
        (KELLY, {"metrics": ["equilibrium"]}, "finite game"),
        (GAME, {"metrics": ["distance"]}, "set `target`"),
        (GAME, {"metrics": ["wellfare"]}, "welfare"),
        (GAME, {"target": [0]}, "player"),
        (GAME, {"target": [2, 0]}, "from 0 to 1"),
        (GAME, {"target": [[0.5, 0.6], 0]}, "sum"),
        (COURNOT, {"target": [9, 1]}, "target[0]"),
        (GAME, {"record_every": 1, "rounds": 10_000}, "at least 5"),
    ],
)
def test_a_field_that_is_incompatible_with_the_game_is_refused_before_play(
    hannan, game, fields, phrase
):
    match = hannan.start_match("simulate", make_spec(game, **fields)).expect_failure(
        next(iter(fields)), phrase
    )
    assert not match.results.path.exists()


def test_labels_never_reach_a_csv_file(hannan):
    labels = ["=1+1", '@a,"b"']
    game = {"normal_form": DILEMMA["normal_form"] | {"players": labels, "actions": [labels] * 2}}
    labelled, plain = (
        hannan.play_match("simulate", make_spec(g, metrics=FINITE_GAME_METRICS))
        for g in (game, DILEMMA)
    )
    for name in "final.csv", "metrics.csv", "samples.csv":
        assert labelled.read_bytes(name) == plain.read_bytes(name)
    assert [player["actions"] for player in labelled.read_summary()["players"]] == [labels] * 2


def test_a_hundred_players_share_a_congested_network(play_script):
    costs = [[0, 0.01], [1], [0.5, 0, 1e-4], [0.1, 0.02]]
    routes = [[[0, 1], [2, 3], [0, 3]]] * 60 + [[[1], [2, 3]]] * 40
    groups = [{"count": 60, "routes": routes[0]}, {"count": 40, "routes": routes[-1]}]
    rng = np.random.default_rng(3)
    actions = np.array([rng.integers(len(own), size=(3, 1)) for own in routes])

    def compute_payoff(profile, i, action):
        chosen_routes = [routes[j][action if j == i else a] for j, a in enumerate(profile)]
        load = np.bincount([e for route in chosen_routes for e in route])
        return -sum(np.polyval(costs[e][::-1], load[e]) for e in chosen_routes[i])

    game = {"congestion": {"costs": costs, "groups": groups}}
    final = play_script(game, list(actions), metrics=["welfare"]).read_final()
    profiles, welfare, gap = actions[:, :, 0].T, 0, 0
    for i, own in enumerate(routes):
        v = np.array([[compute_payoff(p, i, a) for a in range(len(own))] for p in profiles])
        u = v[range(3), profiles[:, i]]
        assert_allclose(final["payoff", i], u.mean())
        assert_allclose(final["regret", i], v.sum(0).max() - u.sum(), atol=1e-12)
        welfare, gap = welfare + u[-1], gap + v[-1].max() - u[-1]
    assert_allclose([final["welfare", None], final["nash_gap", None]], [[welfare], [gap]])
