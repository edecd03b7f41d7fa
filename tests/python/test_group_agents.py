"""Agents and environments in the seat of a group."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hannan as sdk
from hannan.gymnasium import SeatEnv, SeatVectorEnv

from .agents import SMALL_SPEC, Hedge, ScriptedAgent, create_match_env

TABLE = np.array([[4.0, 0], [3, 2]])  # The stag hunt.
RING_SPEC = {
    "game": {"network": {"ring": {"size": 5}, "edge_game": "stag_hunt"}},
    "rounds": 4,
    "replicas": 2,
    "seed": 1,
}
ACTIONS = np.array([[0, 1], [0, 0], [1, 0], [1, 0], [0, 1]])  # (member, replica)
VECTORS = TABLE.T[np.roll(ACTIONS, 1, axis=0)] + TABLE.T[np.roll(ACTIONS, -1, axis=0)]
PAYOFFS = np.take_along_axis(VECTORS, ACTIONS[..., None], axis=2)[..., 0]
each_transport = pytest.mark.parametrize("play", [sdk.simulate, sdk.run])


class AlwaysHare(sdk.Agent):
    def start(self, seat):
        self.seat = seat

    def act(self, round):
        return np.ones(self.seat.replicas, int)


@each_transport
def test_an_agent_sees_each_member_as_further_replicas(play):
    agent = ScriptedAgent(ACTIONS.ravel())
    results = play(RING_SPEC, [agent])
    assert (agent.seat.group_size, agent.seat.replicas) == (5, 10)
    assert_array_equal(agent.feedbacks[-1].values, VECTORS.reshape(10, 2))
    assert_array_equal(results.players["last_action"], ACTIONS.T)


def test_an_ordinary_seat_is_a_group_of_one():
    agent = ScriptedAgent(np.zeros(4, int))
    sdk.simulate(SMALL_SPEC, {1: agent})
    assert (agent.seat.group_size, agent.seat.profile_index) == (1, 1)


def test_a_learning_agent_with_late_feedback_has_the_same_results_on_both_transports():
    spec = RING_SPEC | {
        "players": [{"count": 2}, {"count": 3}],
        "feedback": {"delay": {"max": 2}, "noise": {"gaussian": {"sigma": 1}}},
        "rounds": 20,
    }
    in_process, over_grpc = sdk.simulate(spec, {1: Hedge()}), sdk.run(spec, {1: Hedge()})
    assert_array_equal(in_process.players["regret"], over_grpc.players["regret"])


def test_per_replica_creates_an_agent_for_each_member_and_replica():
    rows = iter(ACTIONS.ravel())
    wrapper = sdk.PerReplica(lambda: ScriptedAgent(next(rows)))
    sdk.simulate(RING_SPEC, [wrapper])
    assert {(agent.seat.group_size, agent.seat.replicas) for agent in wrapper.agents} == {(1, 1)}
    assert_array_equal([a.feedbacks[0].values for a in wrapper.agents], VECTORS.reshape(10, 2))


@each_transport
@pytest.mark.parametrize(
    ("sizes", "counts"), [({"size": 12}, [4, 2, 6]), ({"sizes": [6, 6]}, [6, 2, 4])]
)
def test_a_population_reveals_the_partner_that_determined_the_payoff(play, sizes, counts):
    rng = np.random.default_rng(0)
    agents = [ScriptedAgent(lambda _, n=n: rng.integers(2, size=2 * n)) for n in counts]
    spec = RING_SPEC | {
        "game": {"population": {"game": "stag_hunt", **sizes}},
        "players": [{"count": count} for count in counts],
        "feedback": {"reveal_actions": True},
    }
    play(spec, agents)
    assert [agent.seat.profile_index for agent in agents] == [0, 1, int("sizes" in sizes)]
    for agent in agents:
        own = agent.seat.profile_index
        assert agent.seat.revealed == (sdk.Finite(2),) * 2
        for feedback in agent.feedbacks:
            assert_array_equal(feedback.profile[own], feedback.action)
            assert_array_equal(feedback.values, TABLE.T[feedback.profile[1 - own]])


def test_a_group_with_revealed_actions_is_refused_outside_a_population():
    spec = RING_SPEC | {"players": [{"group": True}], "feedback": {"reveal_actions": True}}
    with pytest.raises(sdk.HannanError, match="reveal_actions"):
        sdk.simulate(spec, [AlwaysHare()])


def test_a_study_seats_its_agents_by_group():
    """The stag hunters at the ends of their arc earn 4 and the one between them 8."""

    def make_cell_spec(learner):
        stag = {"count": 3, "learner": {"hedge": {"initial_scores": [1e6, 0]}}}
        return RING_SPEC | {"players": [stag, {"count": 2, "learner": learner}]}

    table = sdk.sweep(make_cell_spec, grid={"learner": [AlwaysHare]}, threads=1).table
    assert_allclose(table.query("metric == 'payoff'")["mean"], [16 / 3, 5])


def test_a_vector_environment_has_a_row_for_each_member_and_replica():
    env = SeatVectorEnv(RING_SPEC, num_envs=10)
    assert env.reset(seed=1)[0].shape == (10, 4)
    for _ in range(4):
        observation, reward, _, truncated, _ = env.step(ACTIONS.ravel())
    assert_array_equal(reward, PAYOFFS.ravel())
    assert_array_equal(observation[:, 2:], VECTORS.reshape(10, 2))
    assert truncated.all()
    assert env.results.summary["replicas"] == 2


def test_an_environment_that_would_divide_a_group_is_refused():
    for create in (lambda: SeatEnv(RING_SPEC), lambda: SeatVectorEnv(RING_SPEC, num_envs=7)):
        with pytest.raises(sdk.Unsupported, match=r"group of 5 players.*num_envs=5"):
            create()


def test_a_single_environment_plays_beside_a_group():
    hare = {"count": 4, "learner": {"hedge": {"initial_scores": [0, 1e6]}}}
    with SeatEnv(RING_SPEC | {"players": [hare, {"count": 1}]}, seat=1) as env:
        env.reset()
        assert env.step(1)[1] == 2 * TABLE[1, 1]


def test_a_match_environment_has_an_agent_for_each_member():
    env = create_match_env(RING_SPEC | {"players": [{"count": 1}, {"count": 4}]})
    env.reset()
    assert env.agents == ["player_0", *(f"player_1_{member}" for member in range(4))]
    observations, rewards, *_ = env.step(dict(zip(env.agents, ACTIONS[:, 0], strict=True)))
    assert list(rewards.values()) == PAYOFFS[:, 0].tolist()
    assert_array_equal([row[2:] for row in observations.values()], VECTORS[:, 0])
