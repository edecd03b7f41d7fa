"""Late and lost feedback, and revealed actions."""

import numpy as np
import pytest

import hannan as sdk
from hannan.gymnasium import SeatVectorEnv
from python.agents import COURNOT_GAME, PAYOFFS, SMALL_SPEC, ScriptedAgent

DELAYED_FEEDBACK = {"delay": {"max": 4}, "loss": 0.3, "reveal_actions": True}
SPEC = SMALL_SPEC | {"feedback": DELAYED_FEEDBACK | {"kind": "bandit"}, "rounds": 30}
ROWS = np.random.default_rng(1).integers(3, size=(31, 4))  # By round and replica.
COLUMNS = np.random.default_rng(2).integers(2, size=(31, 4))
REPLICAS = np.arange(4)


class HistoryAgent(ScriptedAgent):
    def start(self, seat):
        super().start(seat)
        self.history, self.recalled = sdk.History(seat), []

    def act(self, round):
        action = super().act(round)
        self.history.record(round, np.stack([action, np.full_like(action, round)], axis=-1))
        return action

    def observe(self, feedback):
        super().observe(feedback)
        self.recalled.append(self.history.recall(feedback))


def test_the_action_and_the_history_are_those_of_the_source_round():
    sdk.run(SPEC, [row := HistoryAgent(ROWS.__getitem__), ScriptedAgent(COLUMNS.__getitem__)])
    assert (row.seat.max_delay, row.seat.revealed) == (4, (sdk.Finite(3), sdk.Finite(2)))
    for feedback, recalled in zip(row.feedbacks, row.recalled, strict=True):
        rounds = np.where(feedback.arrived, feedback.source_rounds, feedback.round)
        own, other = ROWS[rounds, REPLICAS], COLUMNS[rounds, REPLICAS]
        np.testing.assert_array_equal(feedback.action, own)
        np.testing.assert_array_equal(feedback.values, PAYOFFS[0, own, other] * feedback.arrived)
        np.testing.assert_array_equal(recalled.T, [own, rounds])
        current_round = feedback.round
        np.testing.assert_array_equal(
            feedback.profile, [ROWS[current_round], COLUMNS[current_round]]
        )
    assert {f.round - t for f in row.feedbacks for t in f.source_rounds if t} == {0, 1, 2, 3, 4}
    assert not all(feedback.arrived.all() for feedback in row.feedbacks[5:])


def test_a_scalar_agent_is_called_only_when_its_feedback_arrives():
    adapter = sdk.PerReplica(lambda: HistoryAgent(lambda round: round % 3))
    spec = SMALL_SPEC | {"feedback": {"delay": {"fixed": 2}, "reveal_actions": True}}
    sdk.run(spec, [adapter, ScriptedAgent([1] * 4)])
    for agent in adapter.agents:
        received = [(f.round, f.source_rounds, f.action, *f.profile) for f in agent.feedbacks]
        assert received == [(3, 1, 1, 0, 1), (4, 2, 2, 1, 1), (5, 3, 0, 2, 1)]
        assert np.array(agent.recalled).tolist() == [[1, 1], [2, 2], [0, 3]]


def test_an_environment_shows_the_age_of_feedback_and_revealed_actions():
    feedback = {"kind": "bandit", "delay": {"fixed": 1}, "reveal_actions": True}
    env = SeatVectorEnv(
        SMALL_SPEC | {"feedback": feedback}, num_envs=1, agents={1: ScriptedAgent([1])}
    )
    env.reset(seed=1)
    first, second = env.step(np.array([2])), env.step(np.array([0]))
    env.close()
    payoff = PAYOFFS[0, 2, 1]
    assert first[0].tolist() == [[0, 0, 0, 0, 0, 0, *(0, 0, 1), *(0, 1)]]
    assert second[0].tolist() == [[0, 0, 1, payoff, 1, 1, *(1, 0, 0), *(0, 1)]]
    assert (first[1].tolist(), second[1].tolist()) == ([0], [payoff])
    assert second[0] in env.observation_space


class GradientAscentAgent(sdk.Agent):
    """Projected gradient ascent with step 1/16. Raises KeyboardInterrupt in `interrupt_round`."""

    def __init__(self, interrupt_round=None):
        self.interrupt_round = interrupt_round

    def start(self, seat):
        self.x, self.played, self.feedbacks = np.full((seat.replicas, 1), 2.0), {}, []

    def act(self, round):
        if round == self.interrupt_round:
            raise KeyboardInterrupt
        self.played[round] = self.x
        return self.x

    def observe(self, feedback):
        self.feedbacks.append(feedback)
        for replica in np.flatnonzero(feedback.arrived):
            source = feedback.source_rounds[replica]
            assert feedback.action[replica] == self.played[source][replica]
        self.x = np.clip(self.x + feedback.values / 16, 0, 4)

    def strategy(self):
        return self.x


GRADIENT_ASCENT_SPEC = {
    "game": COURNOT_GAME,
    "feedback": DELAYED_FEEDBACK | {"noise": {"gaussian": {"sigma": 1}}},
    "players": [
        {"learner": {"mirror_descent": {"step": {"scale": 1 / 16, "power": 0}}}},
        {"count": 2, "hosted": True},
    ],
    "rounds": 60,
    "replicas": 5,
    "seed": 3,
}


def test_a_delayed_match_equals_its_simulation_also_after_catching_up(hannan):
    simulated = hannan.play_match("simulate", GRADIENT_ASCENT_SPEC).read_bytes()
    assert hannan.play_match("run", GRADIENT_ASCENT_SPEC).read_bytes() == simulated
    results = sdk.run(GRADIENT_ASCENT_SPEC, [GradientAscentAgent()])
    assert (results.path / "final.csv").read_bytes() == simulated

    server = hannan.serve(GRADIENT_ASCENT_SPEC)
    with pytest.raises(KeyboardInterrupt):
        sdk.play(GradientAscentAgent(interrupt_round=25), server.address)
    sdk.play(GradientAscentAgent(), server.address)
    assert server.expect_success().results.read_bytes() == simulated


def test_a_built_in_bandit_learner_catches_up_on_delayed_feedback(hannan):
    spec = SPEC | {"game": "shapley"}
    script = COLUMNS.__getitem__
    uninterrupted = sdk.run(spec, {1: ScriptedAgent(script)})
    server = hannan.serve(spec)
    agents = [hannan.start_agent(server, "--seat", 0)]

    def restart_rival(round):
        if round == 15:
            agents[0].kill()
            agents.append(hannan.start_agent(server, "--seat", 0))
        return script(round)

    sdk.play(ScriptedAgent(restart_rival), server.address, seat=1)
    agents[1].expect_success()
    assert (
        server.expect_success().results.read_bytes()
        == (uninterrupted.path / "final.csv").read_bytes()
    )


def test_feedback_from_before_an_agent_joined_does_not_arrive(hannan):
    server = hannan.serve(
        GRADIENT_ASCENT_SPEC | {"feedback": {"delay": {"fixed": 3}}, "rounds": 10}
    )
    with pytest.raises(KeyboardInterrupt):
        sdk.play(GradientAscentAgent(interrupt_round=6), server.address)
    sdk.play(agent := GradientAscentAgent(), server.address, catch_up=False)
    received = [(f.round, f.source_rounds[0], f.values.any()) for f in agent.feedbacks]
    assert received == [(6, 0, False), (7, 0, False), (8, 0, False), (9, 6, True), (10, 7, True)]
