"""One seat plays a group of players, whose results stay available for each player."""

import csv
import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from e2e.specs import COURNOT, DILEMMA, KELLY, make_feedback, make_spec
from e2e.support import ROOT

RING = {"network": {"ring": {"size": 12}, "edge_game": "stag_hunt"}}
POPULATION = {"population": {"game": "stag_hunt", "size": 12}}
# The players 0, 2 and 3 have one action set, 1 and 5 another, and 4 a third.
SPLIT_COURNOT = {
    "cournot": COURNOT["cournot"] | {"costs": [1] * 6, "capacities": [1, 2, 1, 1, 3, 2]}
}
CONGESTION = {
    "congestion": {"costs": [[0, 1], [2]], "groups": [{"count": 3, "routes": [[0], [1]]}]}
}
NOISY_SPEC = make_spec(RING, feedback=make_feedback("vector", "gaussian"), rounds=20, report=False)


def make_cournot(firm_count):
    costs = np.linspace(0, 1, firm_count).tolist()
    return {
        "cournot": {"intercept": 10, "slope": 0.1, "costs": costs, "capacities": [4] * firm_count}
    }


def list_group_sizes(results):
    return [seat.get("group_size", 1) for seat in results.read_summary()["players"]]


def collect_player_values(results, metric):
    """Returns (replicas, players) from the final.csv of a match without groups."""
    final = results.read_final()
    return np.transpose([final[metric, player] for player in range(len(list_group_sizes(results)))])


SEATINGS = {
    "network": (RING, {}, [12]),
    "network_entries": (RING, {"players": [{"count": 7}, {}, {"count": 4}]}, [7, 1, 4]),
    "network_ungrouped": (RING, {"players": [{"group": False}]}, [1] * 12),
    "network_revealed": (RING, {"feedback": {"reveal_actions": True}}, [1] * 12),
    "population_revealed": (POPULATION, {"feedback": {"reveal_actions": True}}, [12]),
    "population_roles": ({"population": {"game": "matching_pennies", "sizes": [5, 5]}}, {}, [5, 5]),
    "50_firms": (make_cournot(50), {}, [1] * 50),
    "51_firms": (make_cournot(51), {}, [51]),
    "51_firms_version_3": (make_cournot(51), {"version": 3}, [1] * 51),
    "51_firms_version_1": (make_cournot(51), {"version": 1}, [1] * 51),
    "congestion": (CONGESTION, {"players": [{"count": 3, "group": True}]}, [3]),
}


@pytest.mark.parametrize(("game", "fields", "group_sizes"), SEATINGS.values(), ids=SEATINGS)
def test_entries_form_the_documented_seats_and_the_stored_spec_keeps_them(
    hannan, game, fields, group_sizes
):
    results = hannan.play_match("simulate", make_spec(game, rounds=5, report=False, **fields))
    assert list_group_sizes(results) == group_sizes
    repeated = hannan.play_match("simulate", results.path / "spec.yaml")
    assert repeated.read_bytes() == results.read_bytes()


def test_serve_gives_each_firm_a_seat_unless_the_spec_has_a_group(hannan, connect):
    seat = connect(hannan.serve(make_spec(make_cournot(51))).address).join(seat=50)
    assert (seat.player, seat.replicas, seat.HasField("group_size")) == (50, 3, False)


def test_an_entry_has_a_seat_for_each_action_set(hannan):
    spec = make_spec(SPLIT_COURNOT, players=[{"count": 6, "group": True}], report=False)
    results = hannan.play_match("run", spec)
    assert list_group_sizes(results) == [3, 2, 1]
    assert_array_equal(results.load_array("players/seat"), [[0, 1, 0, 0, 2, 1]] * 3)


@pytest.mark.parametrize(
    "game", [RING, POPULATION, make_cournot(12)], ids=["network", "population", "cournot"]
)
def test_grouping_changes_no_number(hannan, game):
    spec = NOISY_SPEC | {"game": game, "metrics": ["welfare"]}
    grouped, ungrouped = (
        hannan.play_match("simulate", spec | {"players": [{"count": 12, "group": is_group}]})
        for is_group in (True, False)
    )
    for metric in "payoff", "regret":
        expected = collect_player_values(ungrouped, metric)
        assert_array_equal(grouped.load_array(f"players/{metric}"), expected)
    for metric in "nash_gap", "welfare", "welfare_avg":
        assert grouped.read_final()[metric, None] == ungrouped.read_final()[metric, None]


def test_a_groups_series_are_the_means_and_quantiles_of_its_members(hannan):
    players = [{"count": 7, "learner": "uniform"}, {"count": 5, "learner": "hedge"}]
    spec = NOISY_SPEC | {"players": players, "trace": ["action", "payoff", "strategy"]}
    results = hannan.play_match("simulate", spec)
    assert results.load_array("trace/strategy-1").shape == (20, 3, 5, 2)
    actions, payoffs = (
        np.concatenate([results.load_array(f"trace/{name}-{seat}") for seat in (0, 1)], axis=-1)
        for name in ("action", "payoff")
    )
    neighbour_actions = np.roll(actions, 1, axis=-1), np.roll(actions, -1, axis=-1)
    vectors = sum(np.array([[4, 3], [0, 2]])[each] for each in neighbour_actions)
    assert_array_equal(payoffs, np.take_along_axis(vectors, actions[..., None], axis=-1)[..., 0])
    expected = {
        "payoff": payoffs.mean(axis=0),
        "regret": vectors.sum(axis=0).max(axis=-1) - payoffs.sum(axis=0),
    }
    assert_array_equal(results.load_array("players/last_action"), actions[-1])
    assert_array_equal(results.load_array("players/action[1]"), actions[-1])

    final = results.read_final()
    for seat, members in enumerate([np.s_[:, :7], np.s_[:, 7:]]):
        assert_allclose(final["action_share[1]", seat], actions[-1][members].mean(axis=1))
        assert ("action[1]", seat) not in final
        for metric, values in expected.items():
            assert_allclose(results.load_array(f"players/{metric}"), values)
            assert_allclose(final[metric, seat], values[members].mean(axis=1))
            for percent in 5, 50, 95:
                quantiles = np.percentile(values[members], percent, axis=1)
                assert_allclose(final[f"{metric}_q{percent:02}", seat], quantiles, atol=1e-12)


def test_replay_exports_each_players_rounds_under_its_own_number(hannan):
    spec = make_spec(SPLIT_COURNOT, rounds=4, feedback=make_feedback("bandit"), report=False)
    exports = []
    for is_group in True, False:
        results = hannan.play_match(
            "simulate", spec | {"players": [{"count": 6, "group": is_group}]}
        )
        path = hannan.directory / f"{is_group}.csv"
        hannan.start("replay", results.path, "--csv", path).expect_success()
        exports.append(sorted(csv.reader(path.read_text().splitlines())))
    assert len(exports[0]) == 1 + 4 * 3 * 6 * len(["action", "payoff", "feedback"])
    assert exports[0] == exports[1]


def test_one_stream_carries_a_row_for_each_member_and_replica(hannan, connect):
    """On the path 0 - 1 - 2, the agent plays 0 and 1, and player 2 always hunts the stag."""
    hannan.write_file("path.txt", "0 1\n1 2\n")
    hunter = {"learner": {"constant": {"action": 0}}, "hosted": True}
    game = {"network": {"edges": "path.txt", "edge_game": "stag_hunt"}}
    players = [{"count": 2, "group": True, "external": True}, hunter]
    server = hannan.serve(make_spec(game, players=players, rounds=1))
    stream = connect(server.address)
    seat = stream.join()
    assert (seat.player, seat.group_size, seat.replicas) == (0, 2, 6)
    stream.send_action(1, indices=[0, 0, 1, 0, 1, 1])
    stag_payoffs, hare_payoffs = [4, 0, 0, 8, 8, 4], [3, 2, 2, 6, 6, 5]
    assert stream.receive("feedback").values == stag_payoffs + hare_payoffs
    stream.receive_end()
    payoffs = server.expect_success().results.load_array("players/payoff")
    assert_array_equal(payoffs, [[4, 8, 4], [0, 6, 0], [2, 5, 0]])


@pytest.mark.parametrize(("agent", "kind"), [("hedge", "vector"), ("epsilon_greedy", "bandit")])
def test_an_example_agent_plays_a_group_unchanged(hannan, agent, kind):
    """Defection is dominant. In round 200, epsilon_greedy cooperates with probability 0.09."""
    command = [sys.executable, str(ROOT / f"examples/python/{agent}.py")]
    spec = make_spec(
        {"network": {"ring": {"size": 60}, "edge_game": "prisoners_dilemma"}},
        players=[{"count": 20}, {"count": 40, "group": True, "command": command}],
        feedback={"kind": kind},
        rounds=200,
        report=False,
    )
    results = hannan.play_match("run", spec)
    assert list_group_sizes(results) == [20, 40]
    assert np.mean(results.read_final()["action_share[1]", 1]) > 0.8
    hannan.start("replay", results.path).expect_success()


def test_a_command_plays_one_player_unless_its_entry_has_group(hannan):
    players = [{"count": 10}, {"count": 2, "command": ["hannan", "agent"]}]
    assert list_group_sizes(hannan.play_match("run", NOISY_SPEC | {"players": players})) == [
        10,
        1,
        1,
    ]


def test_a_group_continues_from_each_members_stored_state(hannan):
    """Without noise, the gradient steps of 8 and then 12 rounds are those of 20 rounds."""
    learner = {"mirror_descent": {"step": {"scale": 0.05, "power": 1}}}
    entry = {"count": 12, "group": True, "learner": learner}
    spec = make_spec(make_cournot(12), players=[entry], report=False)
    first = hannan.play_match("simulate", spec | {"rounds": 8})
    assert_array_equal(first.load_array("state/0")["member"].ravel(), np.repeat(range(12), 3))
    players = [entry | {"start": {"from": str(first.path)}}]
    continued = hannan.play_match("simulate", spec | {"rounds": 12, "players": players})
    expected = hannan.play_match("simulate", spec | {"rounds": 20}).load_array(
        "players/last_action"
    )
    assert len(np.unique(expected)) == 12
    assert_array_equal(continued.load_array("players/last_action"), expected)


def test_a_replica_stops_when_no_member_has_changed_its_action(hannan):
    spec = NOISY_SPEC | {"rounds": 500, "replicas": 5, "trace": ["action"]}
    spec |= {"players": [{"learner": "hedge"}]}
    actions = hannan.play_match("simulate", spec).load_array("trace/action-0")
    is_unchanged = (actions[1:] == actions[:-1]).all(axis=-1)
    is_stable = np.lib.stride_tricks.sliding_window_view(is_unchanged, 4, axis=0).all(axis=-1)
    assert is_stable.any(axis=0).all()
    results = hannan.play_match("simulate", spec | {"stop": {"stable_for": 4}})
    last_rounds = is_stable.argmax(axis=0) + 5
    assert_array_equal(results.read_final()["converged_at", None], last_rounds)
    assert_array_equal(
        results.load_array("players/last_action"), actions[last_rounds - 1, range(5)]
    )


def test_a_target_has_an_entry_for_each_player(hannan):
    players = [{"learner": {"constant": {"action": 0}}}]
    results = hannan.play_match(
        "simulate", NOISY_SPEC | {"players": players, "target": [0] * 7 + [1] * 5}
    )
    assert results.read_final()["l1", None] == [2 * 5] * 3


def make_group_spec(game, count, **fields):
    return make_spec(game, players=[{"count": count, "group": True}], **fields)


REFUSED_SPECS = {
    "table": (make_group_spec(DILEMMA, 2), ["players[0].group: needs a network"]),
    "kelly": (make_group_spec(KELLY, 2), ["players[0].group: needs a network"]),
    "mixed": (
        make_group_spec(CONGESTION | {"mixed": True}, 3),
        ["players[0].group: needs a network"],
    ),
    "states": (
        make_group_spec({"states": {"games": [RING] * 2, "switch_every": 1}}, 12),
        ["players[0].group: needs a network"],
    ),
    "reveal_actions": (
        make_group_spec(RING, 12, feedback={"reveal_actions": True}),
        ["`reveal_actions`, which needs a seat for each player"],
    ),
    **{
        metric: (
            make_group_spec(CONGESTION, 3, metrics=[metric]),
            ["needs a payoff table", "`group: false`"],
        )
        for metric in ("dominated", "equilibrium", "exploitability", "deviation")
    },
    "target_for_each_seat": (make_group_spec(RING, 12, target=[0]), ["target: needs 12 entries"]),
    "q_learning_start": (
        make_spec(RING, players=[{"learner": {"q_learning": {"start": "optimistic"}}}]),
        ["start", "initial_values"],
    ),
    "too_few_players": (make_group_spec(RING, 11), ["11 players", "12 players"]),
    "human": (
        make_spec(RING, players=[{"count": 12, "group": True, "human": True}], replicas=1),
        ["players[0].group", "`human`"],
    ),
    "too_many_seats": (
        make_spec(
            {"population": {"game": "stag_hunt", "size": 10_002}}, players=[{"group": False}]
        ),
        ["10,000 seats", "`group: true`"],
    ),
    "too_much_memory": (
        make_spec({"population": {"game": "stag_hunt", "size": 10**6}}, replicas=2000),
        ["memory"],
    ),
}


@pytest.mark.parametrize(("spec", "phrases"), REFUSED_SPECS.values(), ids=REFUSED_SPECS)
def test_what_a_group_does_not_support_is_refused_with_the_reason(hannan, spec, phrases):
    assert not hannan.start_match("run", spec).expect_failure(*phrases).results.path.exists()


def test_a_group_too_large_for_a_message_is_refused(hannan):
    game = {"population": {"game": "viossat_zapechelnyuk", "size": 1000}}
    hannan.start_match("run", make_spec(game, replicas=2200)).expect_failure("64 MiB")


def test_a_stored_group_of_another_size_is_refused(hannan):
    start = {"from": str(hannan.play_match("simulate", NOISY_SPEC).path)}
    spec = NOISY_SPEC | {"players": [{"count": 6, "start": start}, {"count": 6}]}
    hannan.start_match("simulate", spec).expect_failure("start.from", "12 players", "plays 6")


def test_an_entry_with_several_seats_cannot_continue_or_be_checked(hannan):
    spec = make_group_spec(SPLIT_COURNOT, 6, report=False)
    path = hannan.write_file("split.yaml", json.dumps(spec))
    hannan.start("check", "--spec", path, "--", "hannan", "agent").expect_failure("not consecutive")
    spec["players"][0]["start"] = {"from": str(hannan.play_match("simulate", spec).path)}
    hannan.start_match("simulate", spec).expect_failure("start.from", "different actions")


def test_learners_reach_the_best_known_objective_of_chicago_sketch(hannan):
    """The network file's header omits the two factors of the published solution."""
    if not os.environ.get("HANNAN_TEST_DATA"):
        pytest.skip("HANNAN_TEST_DATA is not set")
    prefix = Path(os.environ["HANNAN_TEST_DATA"]).resolve() / "tntp/ChicagoSketch"
    routing = {"network": f"{prefix}_net.tntp", "trips": f"{prefix}_trips.tntp"}
    routing |= {"toll_factor": 0.02, "distance_factor": 0.04, "search_passes": 8}
    spec = make_spec({"routing": routing}, rounds=80, replicas=1, report=False)
    results = hannan.play_match("simulate", spec)
    assert sum(list_group_sizes(results)) == 93_135
    assert results.read_final()["beckmann", None] == pytest.approx([17_313_018.74], rel=1e-4)
