"""Action errors, and a last round that is hidden from the seats."""

import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import hannan as sdk
from e2e.specs import make_spec
from e2e.test_crashes import ServeHarness, play_with_faults
from python.agents import PAYOFFS, ScriptedAgent

ACTION_ERROR_SPEC = {"game": PAYOFFS, "action_error": 0.3, "rounds": 40, "replicas": 5, "seed": 2}
ACTION_ERROR_SPEC |= {"feedback": {"kind": "bandit", "reveal_actions": True}, "trace": ["action"]}
HIDDEN_END = {"rounds": 500, "stop": {"after": 25, "chance": 0.1}}
TABLE_MECHANISM = sdk.Mechanism(lambda a, b: PAYOFFS[:, a, b], [sdk.Finite(3), sdk.Finite(2)])
DUOPOLY = sdk.Mechanism(
    lambda x, y: [(x * (3 - x - y))[:, 0], (y * (3 - x - y))[:, 0]],
    [sdk.Box([0], [2])] * 2,
    regret=True,
)
FILES = "final.csv", "metrics.csv"

parametrize_entry_points = pytest.mark.parametrize("play", [sdk.simulate, sdk.run])


class CyclingAgent(sdk.Agent):
    """Chooses each action from its executed actions so far, with or without the replica axis."""

    def __init__(self, interrupt_round=None):
        self.last = interrupt_round

    def start(self, seat):
        self.size, self.total = seat.actions.size, np.zeros(seat.replicas, int).squeeze()

    def act(self, round):
        if round == self.last:
            raise KeyboardInterrupt
        return self.total % self.size

    def observe(self, feedback):
        self.total = self.total + feedback.action + 1


def assert_same_results(first, second):
    for file in FILES:
        assert (first.path / file).read_bytes() == (second.path / file).read_bytes()


def test_errors_come_at_their_rate_are_independent_and_pick_another_action_uniformly():
    players = [{"count": 2, "learner": {"constant": {"action": 1}}}]
    fields = {"game": np.zeros((2, 4, 4)), "players": players, "rounds": 200, "replicas": 200}
    results = sdk.simulate(ACTION_ERROR_SPEC | fields)
    first, second = (results.trace("action", player) for player in (0, 1))
    probabilities = np.array([0.1, 0.7, 0.1, 0.1])
    for a, b in (first, second), (first[::2], first[1::2]), (first[:, ::2], first[:, 1::2]):
        expected = a.size * np.outer(probabilities, probabilities).ravel()
        counts = np.bincount((4 * a + b).ravel())
        assert ((counts - expected) ** 2 / expected).sum() < 37.7  # Chi-squared(15), at 0.1%.


@parametrize_entry_points
@pytest.mark.parametrize("delay", [0, 2])
def test_a_seat_receives_the_executed_action(play, delay):
    agent, feedback = (
        ScriptedAgent([1] * 5),
        ACTION_ERROR_SPEC["feedback"] | {"delay": {"fixed": delay}},
    )
    results = play(ACTION_ERROR_SPEC | {"feedback": feedback}, [agent])
    played = np.array([results.trace("action", player) for player in (0, 1)])
    assert (agent.seat.action_error, set(played[0].flat)) == (0.3, {0, 1, 2})
    assert_array_equal([received.profile for received in agent.feedbacks], played.swapaxes(0, 1))
    own, rival = played[:, : 40 - delay]
    assert_array_equal([received.action for received in agent.feedbacks[delay:]], own)
    assert_allclose(
        [received.values for received in agent.feedbacks[delay:]], PAYOFFS[0, own, rival]
    )


@pytest.mark.parametrize("game", [PAYOFFS, TABLE_MECHANISM], ids=["table", "mechanism"])
@pytest.mark.parametrize("end", [{}, HIDDEN_END], ids=["known", "hidden"])
def test_every_entry_point_gives_the_same_results(hannan, game, end):
    match = ACTION_ERROR_SPEC | end | {"game": game, "feedback": {"kind": "bandit"}}
    simulated = sdk.simulate(match, [CyclingAgent()])
    assert_same_results(simulated, sdk.run(match, [CyclingAgent()]))
    with pytest.raises(KeyboardInterrupt):
        sdk.run(match, [CyclingAgent(interrupt_round=20)], out="out")
    assert_same_results(simulated, sdk.run(match, [CyclingAgent()], out="out"))
    hannan.start("replay", "out").expect_success()


def test_scalar_agents_play_as_a_batched_one_does():
    batched, scalar = (
        sdk.simulate(ACTION_ERROR_SPEC, [a]) for a in (CyclingAgent(), sdk.PerReplica(CyclingAgent))
    )
    assert_array_equal(batched.trace("action", 0), scalar.trace("action", 0))


def test_an_agent_that_rejoins_catches_up_on_the_executed_actions(hannan):
    match = ACTION_ERROR_SPEC | HIDDEN_END | {"game": "shapley", "players": [{}, {"hosted": True}]}
    server = hannan.serve(match)
    with pytest.raises(KeyboardInterrupt):
        sdk.play(CyclingAgent(interrupt_round=20), server.address)
    sdk.play(CyclingAgent(), server.address)
    assert_same_results(server.expect_success().results, sdk.simulate(match, [CyclingAgent()]))


@pytest.mark.parametrize("kind", ["bandit", "vector"])
def test_killing_the_server_or_a_built_in_learner_changes_no_result(hannan, kind):
    fields = {"action_error": 0.2, "feedback": {"kind": kind}, "players": [{}, {}]}
    match = make_spec("shapley", rounds=ServeHarness.rounds, **fields)
    faults, rng = ["server killed", "agent killed"], random.Random(7)
    results = play_with_faults(
        hannan, ServeHarness, match, hannan.play_match("run", match), faults, rng
    )
    assert_same_results(results, hannan.play_match("simulate", match, "--threads", 2))
    hannan.start("replay", results.path).expect_success()


def test_an_environment_shows_the_action_played_and_terminates_at_the_hidden_end():
    environments = pytest.importorskip("hannan.gymnasium")
    match = ACTION_ERROR_SPEC | HIDDEN_END | {"replicas": 1, "feedback": {"kind": "vector"}}
    environment, steps = environments.SeatEnv(match), []
    environment.reset(seed=match["seed"])
    while not steps or not any(steps[-1][2:4]):
        steps.append(environment.step(1))
    results = sdk.simulate(match, [ScriptedAgent([1])])
    own, rival = (results.trace("action", player)[:, 0] for player in (0, 1))
    assert_array_equal([step[0][:3].argmax() for step in steps], own)
    assert_allclose([step[1] for step in steps], PAYOFFS[0, own, rival])
    assert steps[-1][2:4] == (True, False)


def test_the_last_round_is_geometric_over_seeds_and_capped_by_rounds():
    match = {"game": "matching_pennies", "rounds": 9, "stop": {"after": 3, "chance": 0.25}}
    last_rounds = [sdk.simulate(match | {"seed": s}).summary["rounds_played"] for s in range(500)]
    counts = np.bincount(last_rounds)
    expected = 500 * 0.75 ** np.arange(6) * [*[0.25] * 5, 1]
    assert not counts[:4].any()
    assert ((counts[4:] - expected) ** 2 / expected).sum() < 20.5  # Chi-squared(5), at 0.1%.


@parametrize_entry_points
@pytest.mark.parametrize(
    "game", ["shapley", TABLE_MECHANISM, DUOPOLY], ids=["table", "finite", "box"]
)
def test_a_hidden_end_has_the_final_results_of_a_match_of_that_length(play, game):
    match = {"game": game, "replicas": 3, "seed": 4}
    hidden = play(match | {"rounds": 5000, "stop": {"after": 136, "chance": 1}})
    known = sdk.simulate(match | {"rounds": 137})
    assert hidden.complete
    # Requesting a report in the last round would reveal that round, so none is recorded.
    measured = known.final[~known.final["metric"].str.startswith("reported_")]
    assert_frame_equal(hidden.final, measured.reset_index(drop=True))


def test_no_message_to_a_seat_reveals_the_last_round(hannan, connect):
    def collect_messages(stop):
        players = [{}, {"hosted": True}]
        match = make_spec("shapley", rounds=60, replicas=1, players=players, stop=stop)
        server = hannan.serve(match | {"action_error": 0.1})
        stream = connect(server.address)
        seat, rounds = stream.join(), []
        seat.ClearField("match")  # The name comes from the output directory, so it differs.
        while not rounds or not rounds[-1].last:
            stream.send_action(len(rounds) + 1, indices=[0])
            rounds.append(stream.receive("feedback"))
        stream.receive_end()
        rounds[-1].last = False
        assert server.expect_success().results.read_summary()["rounds_played"] == len(rounds)
        return [seat, *rounds]

    short, long = (collect_messages({"after": after, "chance": 1}) for after in (36, 52))
    assert (len(short), len(long)) == (1 + 37, 1 + 53)
    assert short == long[: len(short)]


@parametrize_entry_points
def test_no_call_to_an_agent_reveals_the_last_round(play):
    class StrategyLoggingAgent(ScriptedAgent):
        def strategy(self):
            self.feedbacks.append("asked")

    def collect_calls(after):
        agent = StrategyLoggingAgent([0] * 5)
        results = play(
            ACTION_ERROR_SPEC | {"rounds": 500, "stop": {"after": after, "chance": 1}}, [agent]
        )
        assert results.metrics["round"].max() == after + 1
        return [agent.seat.rounds, *(getattr(call, "round", call) for call in agent.feedbacks)]

    short, long = collect_calls(136), collect_calls(152)
    assert short[-1] == 137
    assert short == long[: len(short)]
