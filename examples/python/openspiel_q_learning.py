"""OpenSpiel's tabular Q-learner, unmodified, in a seat. Needs open_spiel and gymnasium."""

from open_spiel.python.algorithms.tabular_qlearner import QLearner
from open_spiel.python.rl_environment import StepType, TimeStep

from hannan.gymnasium import SeatEnv


def train(env: SeatEnv, actions: int) -> None:
    """Plays one match. The learner's state is its own last action."""
    learner = QLearner(player_id=0, num_actions=actions, discount_factor=0.5)
    observation, _ = env.reset(seed=7)
    reward, truncated = 0.0, False
    while not truncated:
        view = {"info_state": [observation[:actions]], "legal_actions": [list(range(actions))]}
        choice = learner.step(TimeStep(view, [reward], [1], StepType.MID))
        observation, reward, _, truncated, _ = env.step(choice.action)


if __name__ == "__main__":
    with SeatEnv({"game": "prisoners_dilemma", "rounds": 1000}) as env:
        train(env, actions=2)
        assert env.results is not None
        print(env.results["regret"])
