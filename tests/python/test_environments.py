"""Gymnasium and PettingZoo."""

import runpy
from contextlib import closing
from functools import partial

import numpy as np
import psutil
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import ClipReward

import hannan as sdk
from hannan.gymnasium import SeatEnv, SeatVectorEnv
from python.agents import (
    COURNOT_GAME,
    EXAMPLES,
    KELLY_GAME,
    NOISY_SPEC,
    PAYOFFS,
    SMALL_SPEC,
    ScriptedAgent,
    create_match_env,
)

BANDIT = {"feedback": {"kind": "bandit"}, "rounds": 10}
SPECS = {
    "finite": NOISY_SPEC,
    "box": BANDIT | {"game": COURNOT_GAME},
    "budget": BANDIT | {"game": KELLY_GAME},
    "simplex": BANDIT | {"game": {"classic": "shapley", "mixed": True}},
}


# Payoffs have no bounds, and actions keep the game's own units.
@pytest.mark.filterwarnings("ignore:.*(infinity|symmetric and normalized)")
@pytest.mark.parametrize("kind", SPECS)
def test_gymnasium_accepts_a_seat(kind):
    with SeatEnv(SPECS[kind], seat=1) as env:
        check_env(env, skip_render_check=True)


@pytest.mark.parametrize("kind", ["finite", "budget"])
def test_pettingzoo_accepts_a_match(kind):
    env = create_match_env(SPECS[kind])
    pytest.importorskip("pettingzoo.test").parallel_api_test(env, num_cycles=50)
    env.close()


def test_a_seed_repeats_a_match():
    pytest.importorskip("pettingzoo.test").parallel_seed_test(
        lambda: create_match_env(NOISY_SPEC), num_cycles=5
    )


def test_every_seat_sees_its_action_and_its_feedback():
    game = sdk.Mechanism(lambda a, b: PAYOFFS[:, a, b], [sdk.Finite(3), sdk.Finite(2)])
    env = create_match_env({"game": game, "rounds": 1})
    env.reset()
    observations, rewards, _, truncated, _ = env.step({"player_0": 2, "player_1": 0})
    assert observations["player_0"].tolist() == [0, 0, 1, *PAYOFFS[0, :, 0]]
    assert list(rewards.values()) == list(PAYOFFS[:, 2, 0])
    assert all(truncated.values())
    assert env.results["payoff"].loc[0].tolist() == list(rewards.values())


def test_replicas_are_the_vector_environments():
    columns = [0, 1, 1]
    earlier_children = set(psutil.Process().children())
    env = SeatVectorEnv(
        SMALL_SPEC, num_envs=3, agents={1: ScriptedAgent(columns)}, overrides={"rounds": 2}
    )
    env.reset(seed=1)
    steps = [env.step(np.array([2, 0, 1])) for _ in range(4)]
    env.close()
    assert all(observation in env.observation_space for observation, *_ in steps)
    payoffs = PAYOFFS[0, [2, 0, 1], columns].tolist()
    assert [step[1].tolist() for step in steps] == [payoffs, payoffs, [0, 0, 0], payoffs]
    assert [step[3].all() for step in steps] == [False, True, False, False]
    assert set(psutil.Process().children()) <= earlier_children


@pytest.mark.parametrize("kind", ["vector", "bandit"])
def test_wrappers_may_change_rewards_and_observations_in_place(kind):
    spec = SMALL_SPEC | {"feedback": {"kind": kind}}
    env = SeatVectorEnv(spec, num_envs=3, agents={1: ScriptedAgent([0, 1, 1])})
    with closing(ClipReward(env, 0.25, 0.8)) as clipped:
        first, _ = clipped.reset()
        second, reward, *_ = clipped.step(np.array([2, 0, 1]))
    assert reward.tolist() == [0.75, 0.8, 0.25]  # From 3/4, 4/4 and 0.
    assert first.flags.writeable
    assert second.flags.writeable


def test_replicas_are_reset_together_or_not_at_all():
    with closing(SeatVectorEnv(SMALL_SPEC | {"rounds": 2}, num_envs=2)) as env:
        actions = np.array([0, 1])
        env.reset()
        env.step(actions)
        for mask in [True, False], [False, False], [True]:
            with pytest.raises(sdk.BadValue, match="reset_mask"):
                env.reset(options={"reset_mask": np.array(mask)})
        truncated = env.step(actions)[3]
        assert truncated.all()
        assert not env.reset(options={"reset_mask": truncated})[0].any()
        assert [env.step(actions)[3].all() for _ in range(2)] == [False, True]


@pytest.mark.parametrize(
    "make_env", [SeatEnv, partial(SeatVectorEnv, num_envs=2), create_match_env]
)
def test_the_only_render_mode_is_none(make_env):
    with closing(make_env(SMALL_SPEC, render_mode=None)) as env:
        assert (env.render_mode, env.metadata["render_modes"]) == (None, [])
    with pytest.raises(TypeError, match="render_mode must be None"):
        make_env(SMALL_SPEC, render_mode="human")


def test_a_bad_action_does_not_end_the_episode():
    with SeatEnv(SMALL_SPEC | {"rounds": 1}) as env:
        env.reset()
        with pytest.raises(sdk.BadValue, match="expected an index from 0 to 2, got 3"):
            env.step(3)
        assert env.step(0)[3]
        with pytest.raises(ResetNeeded):
            env.step(0)


def test_a_seat_without_a_reward_is_refused():
    with pytest.raises(sdk.Unsupported, match="kind: bandit"):
        SeatEnv({"game": COURNOT_GAME, "rounds": 1})


def test_an_environment_can_join_a_server(hannan, monkeypatch):
    server = hannan.serve(NOISY_SPEC | {"rounds": 1, "players": [{}, {"hosted": True}]})
    monkeypatch.setenv("HANNAN_SERVER", server.address)
    env = SeatVectorEnv(num_envs=3)
    env.reset()
    assert env.step(np.array([0, 2, 2]))[3].all()
    assert server.expect_success().results.read_final()["action[2]", 0] == [0, 1, 1]


def test_openspiel_learns_to_defect():
    pytest.importorskip("open_spiel")
    train = runpy.run_path(EXAMPLES / "openspiel_q_learning.py")["train"]
    np.random.seed(0)
    spec = {"game": "prisoners_dilemma", "rounds": 1000, "metrics": ["frequency"]}
    with SeatEnv(spec) as env:
        train(env, actions=2)
    # It explores a fifth of the time, so at best it defects in 90% of rounds.
    assert env.results["frequency[1]"].loc[0, 0] > 0.75
