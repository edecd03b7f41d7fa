"""Seats that receive a context before they act."""

import runpy
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env

import hannan as sdk
from e2e.support import Results, wait_until
from hannan.gymnasium import SeatEnv, SeatVectorEnv
from python.agents import EXAMPLES, NOISY_SPEC, Hedge, ScriptedAgent, create_match_env

Bidder = runpy.run_path(EXAMPLES / "bidder.py")["Bidder"]

UNIFORM = {"count": 2, "uniform": {"lower": 0, "upper": 1}}
LEVELS = {"count": 2, "uniform": {"lower": 0, "upper": 1, "levels": 4}}
BIDS = np.arange(9) / 8
DELAYED_FEEDBACK = {"delay": {"max": 4}, "loss": 0.3}


def make_auction_spec(price="first", values=LEVELS, count=9, **fields):
    bids = {"lower": 0, "upper": 1, "count": count}
    game = {"auction": {"price": price, "private_values": [values], "bids": bids, **fields}}
    traces = ["action", "payoff", "context"]
    return {"game": game, "rounds": 40, "replicas": 3, "seed": 5, "trace": traces}


FIRST_PRICE_SPEC = make_auction_spec()
BUDGET_SPEC = make_auction_spec("second", UNIFORM, 0, budgets=[3, 4]) | {
    "feedback": {"kind": "bandit"}
}
STATES_SPEC = FIRST_PRICE_SPEC | {
    "game": {
        "states": {
            "games": [{"classic": "stag_hunt"}, {"classic": "matching_pennies"}],
            "switch_every": 3,
            "observed": True,
        }
    },
    "trace": ["context", "state"],
}


class TruthfulAgent(sdk.Agent):
    """Plays the action nearest to its context's first number, and logs the calls."""

    def start(self, seat):
        self.seat, self.contexts, self.calls = seat, [], []

    def see(self, context):
        self.contexts.append(context)
        self.calls.append("see")

    def act(self, round):
        self.calls.append(round)
        value = self.contexts[-1][..., :1]
        if isinstance(self.seat.actions, sdk.Box):
            return value
        if len(self.seat.action_values):
            return abs(self.seat.action_values - value).argmin(axis=-1)
        return value[..., 0].astype(int)

    def observe(self, feedback):
        self.calls.append("observe")


def list_expected_calls(rounds):
    return [call for round in range(1, rounds + 1) for call in ("see", round, "observe")]


def assert_same_results(actual, expected):
    pd.testing.assert_frame_equal(actual.final, expected.final, check_exact=True)
    pd.testing.assert_frame_equal(actual.metrics, expected.metrics, check_exact=True)


@pytest.mark.parametrize("agent", [TruthfulAgent(), sdk.PerReplica(TruthfulAgent)])
def test_truthful_bidding_has_no_regret_at_the_second_price_only(agent):
    second = sdk.simulate(make_auction_spec("second") | {"rounds": 400}, [agent])
    np.testing.assert_allclose(second["regret"][0], 0, atol=1e-12)
    assert (second["regret"][1] > 0).all()
    assert (sdk.simulate(FIRST_PRICE_SPEC | {"rounds": 400}, [agent])["regret"][0] > 0).all()


@pytest.mark.parametrize("play", [sdk.simulate, sdk.run])
def test_a_seat_sees_its_own_value_once_before_each_action(play):
    agents = [TruthfulAgent(), TruthfulAgent()]
    results = play(make_auction_spec("second"), agents)
    values = [np.array(agent.contexts) for agent in agents]
    assert (values[0] != values[1]).any()
    for player, agent in enumerate(agents):
        assert agent.calls == list_expected_calls(40)
        assert (agent.seat.context, values[player].shape) == (("value",), (40, 3, 1))
        np.testing.assert_array_equal(agent.seat.levels, BIDS[1::2, None])
        np.testing.assert_array_equal(agent.seat.action_values, BIDS)
        np.testing.assert_array_equal(results.trace("context", player), values[player])
        surplus = np.maximum(values[player] - values[1 - player], 0)[..., 0]
        np.testing.assert_allclose(results.trace("payoff", player), surplus, atol=1e-12)


@pytest.mark.parametrize(
    ("spec", "make_agents"),
    [
        (FIRST_PRICE_SPEC, lambda: [Bidder()]),
        (FIRST_PRICE_SPEC | {"feedback": DELAYED_FEEDBACK}, lambda: [Bidder(), Bidder()]),
        (
            FIRST_PRICE_SPEC | {"feedback": DELAYED_FEEDBACK},
            lambda: [None, sdk.PerReplica(lambda: TruthfulAgent())],
        ),
        (BUDGET_SPEC, lambda: [TruthfulAgent()]),
        (STATES_SPEC, lambda: [TruthfulAgent()]),
    ],
)
def test_a_match_is_the_same_as_over_grpc(spec, make_agents):
    actual, expected = sdk.simulate(spec, make_agents()), sdk.run(spec, make_agents())
    assert_same_results(actual, expected)
    for name in spec["trace"]:
        np.testing.assert_array_equal(actual.trace(name, 0), expected.trace(name, 0))


@pytest.mark.parametrize("play", [sdk.simulate, sdk.run])
def test_the_state_is_traced_under_player_0(play):
    results = play(STATES_SPEC, [None, agent := TruthfulAgent()])
    schedule = np.repeat(np.arange(40)[:, None] // 3 % 2, 3, axis=1)
    np.testing.assert_array_equal(results.trace("state", 0), schedule)
    np.testing.assert_array_equal(np.array(agent.contexts)[..., 0], schedule)
    with pytest.raises(sdk.HannanError, match=r"player 1 has no state trace; it is kept for \[0\]"):
        results.trace("state", 1)


def test_see_is_not_called_without_a_context():
    class ContextRejectingAgent(Hedge):
        def see(self, context):
            raise AssertionError

    assert_same_results(
        sdk.simulate(NOISY_SPEC, [ContextRejectingAgent()]),
        sdk.run(NOISY_SPEC, [ContextRejectingAgent()]),
    )


def test_a_level_is_a_row_of_the_levels():
    levels = np.array([[2.0, 1], [-1, 0], [2, 0], [0.5, 7]])
    fields = {"match": "", "player": 0, "rounds": 1, "replicas": 5, "key": 0}
    fields |= {"actions": sdk.Finite(2), "feedback": "bandit", "context": ("a", "b")}
    seat, rows = sdk.Seat(**fields, levels=levels), [3, 0, 2, 1, 0]
    assert seat.level(np.asfortranarray(levels[rows])).tolist() == rows
    assert [0, 1, 2, 3][seat.level([2, -0.0])] == 2
    with pytest.raises(ValueError, match=r"rows of `seat\.levels`"):
        seat.level([[2, 7]])
    with pytest.raises(sdk.Unsupported, match="with levels"):
        sdk.Seat(**fields).level(levels)


@pytest.mark.parametrize("play", [sdk.simulate, sdk.run])
@pytest.mark.parametrize(
    "agents",
    [
        [Hedge()],
        [TruthfulAgent(), Hedge()],
        [sdk.PerReplica(Hedge)],
        [sdk.PerReplica(lambda: ScriptedAgent(0))],
    ],
)
def test_an_agent_without_see_is_refused(play, agents):
    with pytest.raises(sdk.HannanError, match=r"seat \d is told its value .* `see`"):
        play(FIRST_PRICE_SPEC, agents)


def test_a_refusal_leaves_the_seat_to_an_agent_that_sees(hannan):
    server = hannan.serve(FIRST_PRICE_SPEC | {"players": [{}, {"hosted": True}]})
    with pytest.raises(sdk.HannanError, match="`see`"):
        sdk.play(sdk.PerReplica(Hedge), server.address)
    sdk.play(Bidder(), server.address)
    assert_same_results(
        sdk.load(server.expect_success().results.path), sdk.simulate(FIRST_PRICE_SPEC, [Bidder()])
    )


def test_a_mechanism_deals_to_one_seat_and_not_the_other():
    faults = []

    def deal_coin(rng, replicas):
        if faults:
            raise faults.pop()
        return rng.integers(2, size=replicas), None

    def compute_payoffs(a, b, contexts):
        return 1.0 * (a == contexts[0][:, 0]), 1.0 * (a == b)

    contexts = [sdk.Context("coin", levels=[0, 1]), None]
    game = sdk.Mechanism(  # `faults` is not part of the game's state.
        compute_payoffs, [sdk.Finite(2)] * 2, contexts=contexts, deal=deal_coin, reset=lambda: None
    )
    actual, expected = (
        play(FIRST_PRICE_SPEC | {"game": game}, [TruthfulAgent(), Hedge()])
        for play in (sdk.simulate, sdk.run)
    )
    assert_same_results(actual, expected)
    assert (actual.trace("payoff", 0) == 1).all()
    assert set(actual.trace("action", 0).flat) == {0, 1}

    # It is resumed before the first contexts, after them, and after some rounds.
    class FailingAgent(TruthfulAgent):
        def act(self, round):
            return super().act(round) if round != failing_round else 1 / 0

    faults.append(ZeroDivisionError())
    for failing_round in 0, 1, 20:  # noqa: B007
        with pytest.raises(ZeroDivisionError):
            sdk.run(FIRST_PRICE_SPEC | {"game": game}, [FailingAgent(), Hedge()], out="out")
    assert_same_results(
        sdk.run(FIRST_PRICE_SPEC | {"game": game}, [TruthfulAgent(), Hedge()], out="out"), actual
    )


class FaultInjectingAgent(Bidder):
    def __init__(self, faults):
        self.faults, self.context_count = faults, 0

    def see(self, context):
        super().see(context)
        self.context_count += 1

    def act(self, round):
        self.faults.pop(round, lambda: None)()
        return super().act(round)


@pytest.mark.parametrize("feedback", [{}, DELAYED_FEEDBACK])
def test_a_resumed_match_recaps_each_round_with_its_context(feedback):
    spec = FIRST_PRICE_SPEC | {"feedback": feedback}
    with pytest.raises(ZeroDivisionError):
        sdk.simulate(spec, [FaultInjectingAgent({20: lambda: 1 / 0})], out="out")
    assert_same_results(
        sdk.run(spec, [agent := FaultInjectingAgent({})], out="out"), sdk.simulate(spec, [Bidder()])
    )
    assert agent.context_count == 40


def test_a_killed_server_changes_no_result(hannan):
    spec = FIRST_PRICE_SPEC | {"players": [{}, {"hosted": True}]}
    servers = [hannan.serve(spec)]
    address, out = servers[0].address, servers[0].results.path

    def restart_server():
        servers[-1].kill()
        servers.append(hannan.start_match("serve", spec, "--listen", address, out=out))

    sdk.play(FaultInjectingAgent({7: restart_server, 23: restart_server}), address)
    servers[-1].expect_success()
    assert_same_results(sdk.load(out), sdk.simulate(FIRST_PRICE_SPEC, [Bidder()]))


def test_a_context_is_seen_once_however_often_it_is_sent(protocol_server):
    seat = {"actions": {"finite": {"count": 4}}, "rounds": 2, "replicas": 1, "next_round": 1}
    seat |= {"feedback": "FEEDBACK_KIND_BANDIT", "context": {"names": ["state"]}}

    def add_context(state, **message):
        return {"context": {"values": [state]}, **message}

    first, last = ({"round": round, "values": [0]} for round in (1, 2))
    ending = ["read", {"feedback": last}, {"end": {"outcome": "OUTCOME_COMPLETE"}}]
    address, received = protocol_server(
        [add_context(3, seat=seat), "read"],
        [add_context(3, seat=seat), "read"],
        [
            {"seat": seat | {"catching_up": True}},
            add_context(3, recap={"feedback": first, "action": {"indices": [3]}}),
            add_context(1, resume={"round": 2}),
            *ending,
        ],
    )
    sdk.play(agent := TruthfulAgent(), address)
    assert agent.calls == list_expected_calls(2)
    assert [message.action.indices[0] for message in received if message.HasField("action")] == [
        3,
        3,
        1,
    ]


def test_an_entrant_plays_a_tournament_of_auctions(hannan):
    hannan.write_file("roster.csv", "name\nalone\n")
    tournament = {
        "roster": "roster.csv",
        "games": [{"game": FIRST_PRICE_SPEC["game"], "rounds": 5}],
    }
    tournament["baselines"] = [{"name": "house", "learner": "hedge"}]
    server = hannan.start_match("tournament", tournament, "--listen", "127.0.0.1:0")
    address = server.address
    wait_until((server.token_directory / "entrants.csv").exists, "the tokens")
    (entrant,) = Results(server.token_directory).read_rows("entrants.csv")
    sdk.play(agent := TruthfulAgent(), address, token=entrant["token"])
    server.expect_success()
    assert agent.calls == list_expected_calls(5)


@pytest.mark.parametrize("feedback", [{}, DELAYED_FEEDBACK, {"reveal_actions": True}])
def test_the_example_learns_to_bid_half_its_value(feedback):
    spec = make_auction_spec(values=LEVELS | {"uniform": {"upper": 1, "levels": 20}}, count=41)
    results = sdk.simulate(spec | {"rounds": 6000, "feedback": feedback}, [Bidder(), Bidder()])
    bids, values = results.trace("action", 0) / 40, results.trace("context", 0)[..., 0]
    assert abs(bids - values / 2)[-1000:].mean() < 0.04


@pytest.mark.parametrize("feedback", [{}, DELAYED_FEEDBACK | {"reveal_actions": True}])
def test_an_observation_ends_with_the_context_of_the_next_action(feedback):
    spec = make_auction_spec("second") | {"feedback": feedback}
    with closing(SeatVectorEnv(spec, seat=1, num_envs=3)) as env:
        observations = [env.reset(seed=5)[0]]
        for _ in range(40):
            observations.append(env.step((observations[-1][:, -1] * 8).astype(int))[0])
        assert_same_results(env.results, sdk.simulate(spec, [None, TruthfulAgent()]))
        np.testing.assert_array_equal(
            np.array(observations)[:-1, :, -1:], env.results.trace("context", 1)
        )
    assert not observations[0][:, :-1].any()
    assert not observations[-1][:, -1].any()


def test_an_environment_on_a_server_sees_the_same(hannan, monkeypatch):
    server = hannan.serve(FIRST_PRICE_SPEC | {"replicas": 1, "players": [{}, {"hosted": True}]})
    monkeypatch.setenv("HANNAN_SERVER", server.address)
    with SeatEnv() as remote, SeatEnv(FIRST_PRICE_SPEC) as local:
        np.testing.assert_array_equal(remote.reset()[0], local.reset(seed=5)[0])
        for _ in range(40):
            np.testing.assert_array_equal(remote.step(2)[0], local.step(2)[0])
    server.expect_success()


@pytest.mark.filterwarnings("ignore:.*(infinity|symmetric and normalized)")
@pytest.mark.parametrize("spec", [FIRST_PRICE_SPEC, BUDGET_SPEC])
def test_gymnasium_accepts_a_seat(spec):
    with SeatEnv(spec) as env:
        check_env(env, skip_render_check=True)


def test_each_pettingzoo_player_observes_its_own_value_and_budget():
    with closing(create_match_env(BUDGET_SPEC)) as env:
        observations = [env.reset(seed=1)[0]]
        while env.agents:
            observations.append(
                env.step({name: observations[-1][name][-2:-1] for name in env.agents})[0]
            )
    assert [observations[0][name][-1] for name in env.possible_agents] == [3, 4]
    for player, name in enumerate(env.possible_agents):
        contexts = env.results.trace("context", player)[:, 0].astype(np.float32)
        np.testing.assert_array_equal(
            [observation[name][-2:] for observation in observations[:-1]], contexts
        )
