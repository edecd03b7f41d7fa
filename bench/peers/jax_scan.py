# mypy: disable-error-code="import-not-found"
"""Hedge in JAX: one `scan` over the rounds under `jit`, in float32, on every core."""

import functools
import time
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from bench.contender import Outcome
from bench.workload import SEED, Workload


@dataclass(frozen=True)
class JaxScan:
    name: str = "JAX, `jit` and `scan`"

    def play(self, workload: Workload, rounds: int, replicas: int) -> Outcome:
        compiled = _compile(workload, rounds, replicas)
        key = jax.random.key(SEED)
        start = time.perf_counter()
        regret = compiled(key).block_until_ready()
        return Outcome(time.perf_counter() - start, np.asarray(regret, float))


@functools.cache
def _compile(workload: Workload, rounds: int, replicas: int) -> Any:
    """Arrays are indexed [player][action][replica]."""
    payoffs = workload.get_payoffs_by_player().astype(np.float32)
    steps = workload.compute_schedule("step", rounds).astype(np.float32)
    prefix_sums = np.tri(workload.actions, dtype=np.float32)
    shape = (2, workload.actions, replicas)

    def play_round(state: Any, inputs: Any) -> Any:
        (scores, regrets), (step, keys) = state, inputs
        cumulative = prefix_sums @ jnp.exp(scores - scores.max(axis=1, keepdims=True))
        threshold = jax.random.uniform(keys[0], (2, 1, replicas)) * cumulative[:, -1:]
        played = jax.nn.one_hot((cumulative[:, :-1] <= threshold).sum(axis=1), shape[1], axis=1)
        vectors = payoffs @ played[::-1]
        realized = (vectors * played).sum(axis=1, keepdims=True)
        noise = workload.sigma * jax.random.normal(keys[1], shape)
        return (scores + step * (vectors + noise), regrets + vectors - realized), None

    def play_match(key: Any) -> Any:
        inputs = steps, jax.random.split(key, (rounds, 2))
        (_, regrets), _ = jax.lax.scan(play_round, (jnp.zeros(shape), jnp.zeros(shape)), inputs)
        return regrets.max(axis=1)

    return jax.jit(play_match).lower(jax.random.key(SEED)).compile()
