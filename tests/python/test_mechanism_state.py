"""A Mechanism that keeps state: resuming, reusing it, and episodes."""

import dataclasses
import itertools
from contextlib import closing

import numpy as np
import pytest

import hannan as sdk
from hannan.gymnasium import SeatEnv, SeatVectorEnv
from python.agents import ScriptedAgent, create_match_env

SPEC = {"rounds": 10, "seed": 1}
MEAN_CATCH = 10 * (1 - 0.9**10)  # The mean of 10 * 0.9^t over t = 0, ..., 9.
REUSE_ERROR = "state from an earlier match.*`reset`"


class Fishery:
    """Each round pays a tenth of the remaining stock."""

    def __init__(self, initial_stock=100.0):
        self.stock = np.array([initial_stock])

    def reset(self, replicas):
        self.stock = np.full(replicas, 100.0)

    def compute_payoffs(self, action):
        catch = 0.1 * self.stock
        self.stock -= catch
        return [catch + 0 * action]


def create_game(has_reset=False, initial_stock=100.0):
    fishery = Fishery(initial_stock)
    options = {"reset": fishery.reset} if has_reset else {}
    return sdk.Mechanism(fishery.compute_payoffs, [sdk.Finite(2)], vectors=None, **options)


def interrupt_match(game, play=sdk.simulate):
    def act(round):
        if round == 6:
            raise ConnectionError("injected failure")
        return [0]

    with pytest.raises(ConnectionError):
        play(SPEC | {"game": game}, [ScriptedAgent(act)], out="match")


def resume_match(game):
    """Returns the mean payoff."""
    return sdk.run(SPEC | {"game": game}, [ScriptedAgent([0])], out="match")["payoff"].iloc[0, 0]


@pytest.mark.parametrize("play", [sdk.simulate, sdk.run])
def test_resume_replays_earlier_rounds_through_a_new_game(play):
    interrupt_match(create_game(), play)
    assert resume_match(create_game()) == pytest.approx(MEAN_CATCH)


def test_resume_resets_the_same_game():
    interrupt_match(game := create_game(has_reset=True))
    assert resume_match(game) == pytest.approx(MEAN_CATCH)


def test_resume_refuses_a_used_or_different_game_and_stays_resumable():
    interrupt_match(game := create_game())
    with pytest.raises(sdk.HannanError, match=REUSE_ERROR):
        resume_match(game)
    with pytest.raises(sdk.MatchStopped, match="round 1"):
        resume_match(create_game(initial_stock=50.0))
    assert resume_match(create_game()) == pytest.approx(MEAN_CATCH)


def test_resume_replays_a_dealer_that_keeps_state():
    def create_counting_game():
        counter = itertools.count(1)
        return sdk.Mechanism(
            lambda action, contexts: [contexts[0][:, 0]],
            [sdk.Finite(2)],
            contexts=[sdk.Context("value")],
            deal=lambda: [[next(counter)]],
        )

    class ContextAgent(ScriptedAgent):
        def see(self, context):
            pass

    failing = ContextAgent(lambda round: [0 // (6 - round)])
    with pytest.raises(ZeroDivisionError):
        sdk.run(SPEC | {"game": create_counting_game()}, [failing], out="match")
    spec = SPEC | {"game": create_counting_game()}
    assert sdk.run(spec, [ContextAgent([0])], out="match")["payoff"].iloc[0, 0] == pytest.approx(
        5.5
    )
    with pytest.raises(sdk.HannanError, match=REUSE_ERROR):
        sdk.simulate(spec, [ContextAgent([0])])


def test_a_served_game_resumes_with_its_state(hannan, tmp_path):
    spec = SPEC | {"game": create_game().spec(), "players": [{"hosted": True}]}
    fishery = Fishery()

    def fail_in_round_6(action):
        if fishery.stock[0] < 100 * 0.9**4.5:
            raise ConnectionError("injected failure")
        return fishery.compute_payoffs(action)

    first = hannan.serve(spec, out=tmp_path / "match")
    with pytest.raises(ConnectionError):
        dataclasses.replace(create_game(), payoffs=fail_in_round_6).serve(first.address)
    first.expect_failure("injected failure")
    second = hannan.serve(spec, out=tmp_path / "match")
    create_game().serve(second.address)
    assert second.expect_success().results.read_final()["payoff", 0] == pytest.approx([MEAN_CATCH])


def test_a_second_match_needs_the_initial_state():
    stock = np.array([100.0])

    def compute_payoffs(action):
        stock[:] *= 0.9
        return [stock / 9]

    def compute_mean_payoff():
        game = sdk.Mechanism(compute_payoffs, [sdk.Finite(2)], vectors=None)
        return sdk.simulate(SPEC | {"game": game})["payoff"].iloc[0, 0]

    assert compute_mean_payoff() == pytest.approx(MEAN_CATCH)
    with pytest.raises(sdk.HannanError, match=REUSE_ERROR):
        compute_mean_payoff()
    stock[:] = 100
    assert compute_mean_payoff() == pytest.approx(MEAN_CATCH)


@pytest.mark.parametrize("play", [sdk.simulate, sdk.run])
def test_a_game_without_state_may_be_reused_with_other_parameters(play):
    generator = np.random.default_rng(0)
    game = sdk.Mechanism(
        lambda action: [prize + 0 * generator.random(1)], [sdk.Finite(2)], vectors=None
    )
    for prize in (3, 3, 5):
        assert play(SPEC | {"game": game})["payoff"].iloc[0, 0] == pytest.approx(prize)


@pytest.mark.parametrize("kind", ["seat", "vector", "pettingzoo"])
@pytest.mark.parametrize("has_reset", [False, True])
def test_an_episode_starts_from_the_initial_state_or_is_refused(kind, has_reset):
    spec = SPEC | {"game": create_game(has_reset)}
    if kind == "seat":
        env, action = SeatEnv(spec), 0
    elif kind == "vector":
        env, action = SeatVectorEnv(spec, num_envs=2), np.zeros(2, int)
    else:
        env, action = create_match_env(spec), {"player_0": 0}

    def play_episode():
        env.reset()
        rewards = [env.step(action)[1] for _ in range(3)]
        return [
            np.mean(reward["player_0"] if kind == "pettingzoo" else reward) for reward in rewards
        ]

    with closing(env):
        assert play_episode() == pytest.approx([10, 9, 8.1])
        if has_reset:
            assert play_episode() == pytest.approx([10, 9, 8.1])
        else:
            with pytest.raises(sdk.HannanError, match=REUSE_ERROR):
                env.reset()


@pytest.mark.parametrize("has_reset", [False, True])
def test_two_environments_cannot_share_a_state(has_reset):
    spec = SPEC | {"game": create_game(has_reset)}
    with SeatEnv(spec) as first, SeatEnv(spec) as second:
        assert second.step(0)[1] == pytest.approx(10)
        with pytest.raises(sdk.HannanError, match="at the same time"):
            first.step(0)


def test_two_environments_may_share_a_game_without_state():
    game = sdk.Mechanism(lambda action: [2.0 * action], [sdk.Finite(2)], vectors=None)
    with SeatEnv(SPEC | {"game": game}) as first, SeatEnv(SPEC | {"game": game}) as second:
        assert [env.step(1)[1] for env in (first, second, first, second)] == [2] * 4


def test_a_bad_reset_is_refused():
    with pytest.raises(sdk.HannanError, match="reset: expected a function or None, got 3"):
        dataclasses.replace(create_game(), reset=3)
