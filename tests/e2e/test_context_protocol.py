"""Contexts on the wire, through crashes, for every learner, and in sweeps and tournaments."""

import random
import re

import grpc
import numpy as np
import pytest
from numpy.testing import assert_allclose

from e2e import tournaments
from e2e.auctions import (
    load_all_traces,
    load_trace,
    make_auction,
    make_state_game,
    make_traced_spec,
    make_uniform_values,
)
from e2e.specs import COURNOT, DILEMMA, make_feedback, make_spec, make_two_players
from e2e.support import BINARY
from e2e.test_crashes import ServeHarness, play_with_faults

TRANSITIONS = [[0.9, 0.1], [0.2, 0.8]]
LOW_DEMAND_COURNOT = {"cournot": COURNOT["cournot"] | {"intercept": 6}}
GAMES = {
    "auction": make_auction(),
    "pacing": make_auction("second", [make_uniform_values()], 0, budgets=[20, 100]),
    "seen": make_state_game(COURNOT, LOW_DEMAND_COURNOT, transitions=TRANSITIONS, observed=True),
    "unseen": make_state_game(DILEMMA, "stag_hunt", transitions=TRANSITIONS),
}
DELAYED_FEEDBACK = {"delay": {"min": 0, "max": 4}, "loss": 0.1}
FILES = "final.csv", "metrics.csv"
ONE_HOSTED_SEAT_SPEC = make_traced_spec(make_auction(), rounds=20, players=[{}, {"hosted": True}])

parametrize_games = pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
parametrize_delivery = pytest.mark.parametrize(
    "delivery", [{}, DELAYED_FEEDBACK], ids=["prompt", "late"]
)


@parametrize_games
@parametrize_delivery
def test_run_and_simulate_write_the_same_bytes_on_any_number_of_threads(hannan, game, delivery):
    match = make_spec(game, replicas=301, rounds=60, feedback=delivery)
    networked = hannan.play_match("run", match)
    for threads in (1, 2, 5):
        local = hannan.play_match("simulate", match, "--threads", threads)
        for file in FILES:
            assert local.read_bytes(file) == networked.read_bytes(file)
    single_replica = hannan.play_match("simulate", match | {"replicas": 1}).read_final()
    assert single_replica["payoff", 0] == networked.read_final()["payoff", 0][:1]
    assert (
        hannan.play_match("simulate", match, env={"HANNAN_SIMD": "baseline"}).read_bytes()
        == local.read_bytes()
    )


@parametrize_games
@parametrize_delivery
def test_killing_the_server_or_an_agent_changes_no_result(hannan, game, delivery):
    match = make_spec(game, rounds=ServeHarness.rounds, feedback=delivery, players=[{}, {}])
    faults, rng = ["server killed", "agent killed"], random.Random(7)
    results = play_with_faults(
        hannan, ServeHarness, match, hannan.play_match("run", match), faults, rng
    )
    simulated = hannan.play_match("simulate", match)
    for file in FILES:
        assert results.read_bytes(file) == simulated.read_bytes(file)
    hannan.start("replay", results.path).expect_success()


def test_a_seat_receives_its_own_value_with_no_extra_message(hannan, connect):
    server = hannan.serve(ONE_HOSTED_SEAT_SPEC)
    stream = connect(server.address)
    stream.send(join={"reads_context": True})
    for round_number in range(1, 21):
        stream.send_action(round_number, indices=[0, 1, 2])
    messages, _ = stream.read_remaining()
    assert [m.WhichOneof("kind") for m in messages] == ["seat", *["feedback"] * 20, "end"]
    context_schema = messages[0].seat.context
    assert (context_schema.names, context_schema.levels) == (
        ["value"],
        [0.125, 0.375, 0.625, 0.875],
    )
    values = load_trace(server.expect_success().results, "context")[..., 0]
    assert_allclose([m.context.values for m in messages[:20]], values)
    assert_allclose(
        np.array(context_schema.levels)[[list(m.context.indices) for m in messages[:20]]], values
    )


def test_an_agent_that_does_not_read_contexts_is_refused_and_the_seat_stays_free(hannan, connect):
    server = hannan.serve(ONE_HOSTED_SEAT_SPEC)
    with pytest.raises(grpc.RpcError) as refusal:
        connect(server.address).join()
    assert refusal.value.code() == grpc.StatusCode.UNIMPLEMENTED
    assert re.search("seat 0 is told its value.*`reads_context`", refusal.value.details())
    hannan.start_agent(server).expect_success()
    assert (
        server.expect_success().results.read_bytes()
        == hannan.play_match("simulate", ONE_HOSTED_SEAT_SPEC).read_bytes()
    )


def test_replay_exports_contexts_and_states(hannan):
    game = make_state_game(
        make_auction(), make_auction("second"), transitions=TRANSITIONS, observed=True
    )
    results = hannan.play_match("run", make_traced_spec(game, rounds=20))
    hannan.start("replay", results.path, "--csv", "rounds.csv").expect_success()
    rows = results.read_rows(hannan.directory / "rounds.csv")
    contexts = np.moveaxis(load_all_traces(results, "context"), 0, 2)
    for name, expected in ("context", contexts), ("state", load_trace(results, "state")):
        assert [float(r["value"]) for r in rows if r["quantity"] == name] == list(expected.flat)


# A single player is paid for matching the state: its best action is 1 in state 0, and 0 in state 1.
STATE_MATCHING_GAMES = [{"normal_form": {"payoffs": [row]}} for row in ([0, 1], [1, 0])]
MONOPOLY_GAMES = [
    {"cournot": {"intercept": a, "slope": 1, "costs": [0.5], "capacities": [1]}} for a in (2.5, 0.5)
]
LEARNERS = [
    (game, kind, learner)
    for game, kind, learners in [
        (
            STATE_MATCHING_GAMES,
            "vector",
            "hedge ada_hedge optimistic_hedge swap_hedge regret_matching_plus",
        ),
        (STATE_MATCHING_GAMES, "vector", "fictitious_play best_response m2wu"),
        (STATE_MATCHING_GAMES, "bandit", "epsilon_hedge exp3_ix tsallis_inf q_learning"),
        (STATE_MATCHING_GAMES, "bandit", "robust_bandit ucb thompson epsilon_greedy"),
        (
            MONOPOLY_GAMES,
            "vector",
            "mirror_descent optimistic_mirror_descent adaptive_gradient anchored_gradient",
        ),
        (MONOPOLY_GAMES, "bandit", "mirror_descent adaptive_bandit probing_gradient barrier"),
    ]
    for learner in learners.split()
]
MEMORY_ONE = [
    {"memory_one": {"cooperate": [0.9, 0.2, 0.6, 0.3]}},
    *({name: {}} for name in ("tit_for_tat", "grim_trigger", "win_stay_lose_shift")),
]
FIXED_STRATEGIES = [*MEMORY_ONE, {"constant": {"action": 1}}, {"uniform": {}}]


def test_the_learner_lists_cover_every_learner_but_pacing(hannan):
    listed = re.findall(r"^  (\w+)", hannan.start("list", "learners").expect_success().stdout, re.M)
    assert set(listed) == {learner for *_, learner in LEARNERS}.union(*FIXED_STRATEGIES, ["pacing"])


@pytest.mark.parametrize("learner", FIXED_STRATEGIES, ids=[name for (name,) in FIXED_STRATEGIES])
def test_a_fixed_strategy_plays_the_same_whether_or_not_it_sees_the_state(hannan, learner):
    def simulate_actions(observed):
        game = make_state_game(DILEMMA, DILEMMA, transitions=TRANSITIONS, observed=observed)
        players = [{"learner": learner}, {"learner": "uniform"}]
        match = make_traced_spec(
            game, rounds=60, feedback={"reveal_actions": True}, players=players
        )
        return load_trace(hannan.play_match("simulate", match), "action").tolist()

    assert simulate_actions(observed=True) == simulate_actions(observed=False)


@pytest.mark.statistical
@pytest.mark.parametrize(
    ("games", "kind", "learner"), LEARNERS, ids=[f"{name}-{kind}" for _, kind, name in LEARNERS]
)
@parametrize_delivery
def test_every_learner_learns_an_action_for_each_context(hannan, games, kind, learner, delivery):
    if learner == "m2wu":  # Its default step is for far longer matches.
        learner = {learner: {"step": {"scale": 1, "power": 0.75}}}
    game = make_state_game(*games, transitions=[[0.5, 0.5]] * 2, observed=True)
    fields = {"feedback": make_feedback(kind) | delivery, "players": [{"learner": learner}]}
    results = hannan.play_match(
        "simulate", make_traced_spec(game, rounds=3000, replicas=8, **fields)
    )
    state, actions = load_trace(results, "state")[-500:], load_trace(results, "action")[-500:]
    # A learner that ignored the context would have the same mean in both.
    assert actions[state == 0].mean() > 0.75
    assert actions[state == 1].mean() < 0.25


def test_a_sweeps_cells_are_the_matches_of_its_reserves(hannan):
    match = make_spec(
        make_auction("second", reserve=0), sweep={"game.auction.reserve": [0.25, 0.5]}
    )
    rows = hannan.play_match("sweep", match).read_rows("sweep.csv")
    standalone = [
        hannan.play_match("simulate", make_spec(make_auction("second", reserve=r)))
        for r in (0.25, 0.5)
    ]
    assert_allclose(
        [float(row["mean"]) for row in rows if row["metric"] == "revenue"],
        [np.mean(results.read_final()["revenue", None]) for results in standalone],
    )


def test_a_tournaments_entrant_bids_as_the_same_learner_does_when_hosted(hannan):
    tournaments.write_roster(hannan, {"Team": f"'{BINARY}' agent --learner fictitious_play"})
    rules = {"roster": "roster.csv", "baselines": [{"learner": "fictitious_play"}]}
    games = [{"game": make_auction(), "rounds": 100, "replicas": 3}]
    server = tournaments.start_tournament(hannan, rules | {"games": games}).expect_success()
    played = tournaments.list_matches(server)
    assert len(played) == 2
    for match in played:
        standalone = make_spec(
            make_auction(),
            seed=match.read_summary()["seed"],
            players=make_two_players("fictitious_play"),
        )
        assert (
            match.read_final()["regret", 0]
            == hannan.play_match("simulate", standalone).read_final()["regret", 0]
        )


def test_check_runs_trials_with_contexts(hannan):
    output = (
        hannan.start("check", "--no-score", "--", BINARY, "agent", "--quiet")
        .expect_success()
        .stdout
    )
    assert set(re.findall(r"^(\w+) .*a context", output, re.MULTILINE)) == {"ok"}
