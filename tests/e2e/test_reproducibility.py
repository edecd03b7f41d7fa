"""A seed fixes the results, whatever the transport, threads, instruction set or batch size."""

from pathlib import Path

import pytest

from e2e.specs import (
    COURNOT,
    DILEMMA,
    KELLY,
    MIXED,
    TWO_BY_THREE,
    make_feedback,
    make_spec,
    make_two_players,
)


def make_case(game, kind, noise, **fields):
    # 301 replicas make several blocks, the last of which does not fill a SIMD vector.
    return make_spec(game, feedback=make_feedback(kind, noise), replicas=301, rounds=60, **fields)


# `simulate` plays the three firms of equal capacity in one batch.
BATCHED_FIRMS = {
    "cournot": {"intercept": 10, "slope": 1, "costs": [1, 2, 1, 3], "capacities": [5, 4, 4, 4]}
}
CASES = {
    "hedge": make_case(TWO_BY_THREE, "vector", "gaussian", players=make_two_players("hedge")),
    "epsilon_hedge": make_case(
        DILEMMA, "bandit", "uniform", players=make_two_players("epsilon_hedge")
    ),
    "finite_defaults": make_case(
        DILEMMA,
        "vector",
        "laplace",
        players=[{}, {"feedback": make_feedback("bandit", "student_t")}],
    ),
    "mixed_entropic": make_case(
        MIXED,
        "vector",
        "lognormal",
        players=make_two_players("mirror_descent", regularizer="entropic"),
    ),
    "cournot_bandit": make_case(
        COURNOT, "bandit", None, players=make_two_players("mirror_descent")
    ),
    "like_firms_late_and_noisy": make_case(BATCHED_FIRMS, "bandit", "gaussian")
    | {"feedback": make_feedback("bandit", "gaussian") | {"delay": {"max": 3}}},
    "like_firms_with_gradients": make_case(BATCHED_FIRMS, "vector", None),
    "like_hedges": make_case(DILEMMA, "vector", "gaussian", players=make_two_players("hedge")),
    "kelly_defaults": make_case(
        KELLY,
        "bandit",
        "gaussian",
        players=[{}, {"feedback": make_feedback("vector", "student_t")}],
    ),
}
parametrize_cases = pytest.mark.parametrize("match", CASES.values(), ids=CASES)

CPU_FLAGS = set(Path("/proc/cpuinfo").read_text().split())
SIMD_FLAGS = {
    "avx512": {"avx512f", "avx512vl", "avx512dq", "avx512bw"},
    "avx2": {"avx2", "fma", "bmi2"},
    "sse4": {"sse4_2", "aes", "pclmulqdq"},
    "baseline": set(),
}
SUPPORTED_SIMD = [name for name, flags in SIMD_FLAGS.items() if flags <= CPU_FLAGS]


@parametrize_cases
def test_run_and_simulate_write_the_same_bytes_on_any_number_of_threads(hannan, match):
    networked = hannan.play_match("run", match)
    for threads in (1, 2, 5):
        local = hannan.play_match("simulate", match, "--threads", threads)
        assert local.read_bytes("final.csv") == networked.read_bytes("final.csv")
        assert local.read_bytes("metrics.csv") == networked.read_bytes("metrics.csv")


@parametrize_cases
@pytest.mark.parametrize("simd", SIMD_FLAGS)
def test_every_instruction_set_writes_the_same_bytes(hannan, simd, match):
    if simd not in SUPPORTED_SIMD:
        pytest.skip(f"this CPU has no {simd}")
    expected = hannan.play_match("simulate", match).read_bytes()
    for command in ("run", "simulate"):
        assert hannan.play_match(command, match, env={"HANNAN_SIMD": simd}).read_bytes() == expected


@pytest.mark.parametrize(
    "simd", ["mmx", *(name for name in SIMD_FLAGS if name not in SUPPORTED_SIMD)]
)
def test_an_unsupported_instruction_set_is_refused_with_the_supported_ones(hannan, simd):
    refused = hannan.start_match("simulate", make_spec(), env={"HANNAN_SIMD": simd})
    refused.expect_failure(f"'{simd}'", *SUPPORTED_SIMD)
    assert not refused.results.path.exists()


@parametrize_cases
def test_a_replica_is_the_same_in_a_batch_of_any_size(hannan, match):
    full_batch = hannan.play_match("simulate", match).read_final()
    for command, size in [("run", 1), ("simulate", 1), ("simulate", 7), ("simulate", 130)]:
        small_batch = hannan.play_match(command, match | {"replicas": size}).read_final()
        assert small_batch == {series: values[:size] for series, values in full_batch.items()}


def test_replicas_and_seeds_differ_from_each_other(hannan):
    match = CASES["cournot_bandit"]
    one, other = (
        hannan.play_match("simulate", match | {"seed": s}).read_final()["payoff", 0] for s in (1, 2)
    )
    assert len(set(one + other)) > match["replicas"]
    assert one != other


def test_an_unset_seed_is_random_and_recorded(hannan):
    match = {key: value for key, value in CASES["hedge"].items() if key != "seed"}
    first, second = hannan.play_match("simulate", match), hannan.play_match("simulate", match)
    assert first.read_summary()["seed"] != second.read_summary()["seed"]
    assert hannan.play_match("run", first.path / "spec.yaml").read_bytes() == first.read_bytes()
