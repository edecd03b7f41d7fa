"""The matches that are timed beside peers."""

import functools
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Spec = dict[str, Any]
SEED = 7
EPISODE_ROUNDS = 20


@dataclass(frozen=True, eq=False)
class Workload:
    name: str
    fields: Spec = field(default_factory=dict)
    """The spec, without its rounds, replicas and seed."""

    actions: int = 0
    """If set, the game is a random square table of this size, which peers can read too."""

    metric: str = "regret"
    check_size: tuple[int, int] = (400, 1024)
    """The rounds and replicas over which a peer's `metric` must agree with Hannan's."""

    rounds: int = 0
    """If set, every timed match has this length, because its rate depends on it."""

    def build_spec(self, rounds: int, replicas: int) -> Spec:
        game = {"game": {"file": str(write_nfg_file(self.actions))}} if self.actions else {}
        size = {"rounds": rounds, "replicas": replicas, "seed": SEED, "report": False}
        return game | size | self.fields

    @property
    def game(self) -> Any:
        """The parameters of the game's family."""
        [parameters] = self.fields["game"].values()
        return parameters

    @property
    def learner(self) -> Any:
        """The parameters of the learner that every seat uses."""
        [parameters] = self.fields["players"][0]["learner"].values()
        return parameters

    @property
    def player_count(self) -> int:
        return sum(entry["count"] for entry in self.fields["players"])

    @property
    def sigma(self) -> float:
        return float(self.fields["feedback"]["noise"]["gaussian"]["sigma"])

    def compute_schedule(self, name: str, rounds: int) -> Floats:
        """Returns a schedule of the learner, round by round."""
        scale, power = self.learner[name]["scale"], self.learner[name]["power"]
        values: Floats = scale * np.arange(1.0, rounds + 1) ** -power
        return values

    def get_payoffs_by_player(self) -> Floats:
        """Returns the table, indexed [player][own action][rival's action]."""
        row, column = _make_payoff_table(self.actions)
        return np.array([row, column.T])


def _make_payoff_table(actions: int) -> Floats:
    return np.random.default_rng(SEED).integers(10_000, size=(2, actions, actions)) / 10_000


@functools.cache
def _get_temp_directory() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="hannan-bench-")


def write_temp_file(name: str, text: str) -> Path:
    """Writes a file that lasts as long as the benchmark."""
    path = Path(_get_temp_directory().name, name)
    path.write_text(text)
    return path


@functools.cache
def write_nfg_file(actions: int) -> Path:
    header = f'NFG 1 R "Random" {{ "Row" "Column" }} {{ {actions} {actions} }}\n\n'
    payoffs = " ".join(map(str, _make_payoff_table(actions).T.ravel().tolist()))
    return write_temp_file(f"random{actions}.nfg", f"{header}{payoffs}\n")


def disable_curves(rounds: int) -> Spec:
    """Records only the last round. Curves take a larger share of a shorter match."""
    return {"metrics": ["standard"], "record_every": rounds}


def make_players(count: int, learner: str, **parameters: object) -> Spec:
    return {"players": [{"count": count, "learner": {learner: parameters}}]}


def make_cournot_game(firms: int) -> Spec:
    costs = np.linspace(1, 2, firms).tolist()
    market = {"intercept": 10, "slope": 1, "costs": costs, "capacities": [4] * firms}
    return {"game": {"cournot": market}}


def make_kelly_game(bidders: int, resources: int) -> Spec:
    auction = {
        "gains": np.linspace(3, 5, bidders).tolist(),
        "budgets": [2] * bidders,
        "quantities": np.linspace(1, 2, resources).tolist(),
        "barriers": [0.5] * resources,
    }
    return {"game": {"kelly": auction}}


def _make_schedule(scale: float, power: float) -> Spec:
    return {"scale": scale, "power": power}


NOISY: Spec = {"feedback": {"kind": "vector", "noise": {"gaussian": {"sigma": 1}}}}
BANDIT: Spec = {"feedback": {"kind": "bandit"}}
HEDGE = NOISY | make_players(2, "hedge", step=_make_schedule(1, 0.5))
_DESCENT = {"step": _make_schedule(0.2, 1), "radius": _make_schedule(1, 1 / 3)}
_PRICES = {"lower": 1.427721, "upper": 1.970186, "count": 15}
_MARKET = {"qualities": [2, 2], "costs": [1, 1], "mu": 0.25, "prices": _PRICES}


def compute_logit_profits(market: Spec) -> Floats:
    """Returns a symmetric duopoly's profits, indexed [own price][rival's price]."""
    grid = market["prices"]
    prices = np.linspace(grid["lower"], grid["upper"], grid["count"])[:, None]
    logit_weights = np.exp((market["qualities"][0] - prices) / market["mu"])
    profits: Floats = (
        (prices - market["costs"][0]) * logit_weights / (1 + logit_weights + logit_weights.T)
    )
    return profits


W = Workload("W", HEDGE, actions=10)
W_EPISODES = replace(W, name=f"W, episodes of {EPISODE_ROUNDS}", check_size=(EPISODE_ROUNDS, 1024))
W_2 = Workload("W, 2 actions", HEDGE, actions=2)
W_1000 = Workload("W, 1,000 actions", HEDGE, actions=1000, check_size=(200, 64))
EPSILON_HEDGE = Workload(
    "ε-Hedge",
    BANDIT
    | make_players(
        2, "epsilon_hedge", step=_make_schedule(1, 0.75), exploration=_make_schedule(1, 0.2)
    ),
    actions=7,
)
COURNOT = Workload(
    "Cournot", make_cournot_game(5) | BANDIT | make_players(5, "mirror_descent", **_DESCENT)
)
KELLY = Workload(
    "Kelly",
    make_kelly_game(4, 3) | BANDIT | make_players(4, "mirror_descent", **_DESCENT),
    metric="regret_bound",
)
PRICING = Workload(
    "Q-learning",
    {"game": {"pricing": _MARKET}, "feedback": {"kind": "bandit", "reveal_actions": True}}
    | make_players(
        2,
        "q_learning",
        learning_rate=0.15,
        discount=0.95,
        initial_values=(compute_logit_profits(_MARKET).mean(axis=1) / 0.05).tolist(),
    ),
    check_size=(50_000, 128),
)
_AUCTION = {
    "price": "first",
    "private_values": [{"count": 2, "uniform": {"lower": 0, "upper": 1, "levels": 20}}],
    "bids": {"lower": 0, "upper": 1, "count": 41},
}
FIRST_PRICE = Workload(
    "First price",
    {"game": {"auction": _AUCTION}} | make_players(2, "ada_hedge"),
    check_size=(4000, 256),
    rounds=200_000,
)
SHORT_FIRST_PRICE = replace(FIRST_PRICE, name="First price, 10,000 rounds", rounds=10_000)
FICTITIOUS = Workload(
    "Fictitious play", make_players(2, "fictitious_play"), actions=10, check_size=(100, 128)
)
# The same match, with a check that a peer in plain Python can finish.
PRICING_BRIEF_CHECK = replace(PRICING, check_size=(3000, 48))
