"""Hand-written Numba loops as a contender. Each thread takes a share of the replicas."""

import functools
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.contender import Outcome
from bench.peers import numba_auction, numba_continuous, numba_finite, numba_network
from bench.player_workloads import PAYOFFS, GraphWorkload
from bench.workload import SEED, Floats, Workload, compute_logit_profits

# Takes a number of replicas and a generator, and returns regrets, [player][replica].
_Loop = Callable[[int, np.random.Generator], Floats]


@dataclass(frozen=True)
class NumbaLoop:
    threads: int

    @property
    def name(self) -> str:
        return f"Numba, {self.threads} thread{'s' if self.threads > 1 else ''}"

    def play(self, workload: Workload, rounds: int, replicas: int) -> Outcome:
        loop = _select_loop(workload, rounds)
        # In Numba a Generator outruns the legacy np.random functions.
        rngs = np.random.Generator(np.random.SFC64(SEED)).spawn(self.threads)
        shares = [len(part) for part in np.array_split(range(replicas), self.threads)]
        loop(0, rngs[0])  # Compiles before the clock starts.
        with ThreadPoolExecutor(self.threads) as pool:
            start = time.perf_counter()
            regrets = list(pool.map(loop, shares, rngs))
            seconds = time.perf_counter() - start
        return Outcome(seconds, np.concatenate(regrets, axis=1))


def _select_loop(workload: Workload, rounds: int) -> _Loop:
    def get_schedule(name: str) -> Floats:
        return workload.compute_schedule(name, rounds)

    def get_game_parameters(*names: str) -> list[Floats]:
        return [np.array(workload.game[name], float)[()] for name in names]

    def get_payoff_table() -> Floats:
        return np.ascontiguousarray(workload.get_payoffs_by_player().transpose(0, 2, 1))

    kernel: Any
    match workload.fields["players"][0]["learner"], workload.fields.get("game"):
        case {"hedge": _}, _ if isinstance(workload, GraphWorkload):
            # Numba checks every signed index for a negative value.
            matrix = workload.adjacency
            graph = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
            return functools.partial(
                numba_network.play_hedge, *graph, PAYOFFS, get_schedule("step"), workload.sigma
            )
        case {"hedge": _}, _:
            return functools.partial(
                numba_finite.play_hedge, get_payoff_table(), get_schedule("step"), workload.sigma
            )
        case {"epsilon_hedge": _}, _:
            schedules = get_schedule("step"), get_schedule("exploration")
            return functools.partial(
                numba_finite.play_epsilon_hedge, get_payoff_table(), *schedules
            )
        case {"q_learning": q}, {"pricing": market}:
            profits = np.array([compute_logit_profits(market).T] * 2, order="C")
            settings = np.array(q["initial_values"]), q["learning_rate"], q["discount"], rounds
            return functools.partial(numba_finite.play_q_learning, profits, *settings)
        case {"ada_hedge": _}, {"auction": auction}:
            levels = auction["private_values"][0]["uniform"]["levels"]
            values = (np.arange(levels) + 0.5) / levels
            bids = np.linspace(0, 1, auction["bids"]["count"])
            return functools.partial(numba_auction.play_first_price, values, bids, rounds)
        case {"mirror_descent": _}, {"cournot": _}:
            kernel = numba_continuous.play_cournot
            parameters = get_game_parameters("intercept", "slope", "costs", "capacities")
        case {"mirror_descent": _}, {"kelly": _}:
            kernel = numba_continuous.play_kelly
            parameters = get_game_parameters("gains", "budgets", "quantities", "barriers")
        case _:
            raise ValueError(f"no Numba loop plays {workload.name}")
    return functools.partial(kernel, *parameters, get_schedule("step"), get_schedule("radius"))
