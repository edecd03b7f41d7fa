"""`hannan.sweep`, alone and on Dask."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import hannan as sdk
from e2e.support import BINARY, ROOT, TIMEOUT_SECONDS, wait_until
from hannan._engine.program import run_program
from python.agents import NOISY_SPEC

SIGMA = "feedback.noise.gaussian.sigma"
GRID = NOISY_SPEC | {"sweep": {SIGMA: np.array([0.5, 2]), "rounds": range(10, 40, 10)}}
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
LOOPBACK |= {"protocol": "tcp://", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}


def read_table(results):
    return (results.path / "sweep.csv").read_bytes()


@pytest.fixture
def client():
    """One worker in this process."""
    distributed = pytest.importorskip("distributed")
    with distributed.Client(n_workers=1, processes=False, **LOOPBACK) as client:
        yield client


def test_a_sweep_gives_a_frame_and_a_report():
    results = sdk.sweep(GRID, overrides={"seed": 9})
    regret = results.table.query("metric == 'regret' and player == 0").set_index([SIGMA, "rounds"])
    standalone = sdk.simulate(NOISY_SPEC, overrides={SIGMA: 2, "rounds": 20, "seed": 9})
    assert regret.loc[(2, 20), "mean"] == pytest.approx(standalone["regret"][0].mean())
    assert regret.loc[(2, 20), "se"] == pytest.approx(standalone["regret"][0].sem())
    assert list(results.failed) == ["cell", SIGMA, "rounds", "error"]
    assert repr(results) == "<SweepResults: cells 6, failed 0>"
    assert results._repr_html_().startswith("<iframe")
    with pytest.raises(sdk.HannanError, match=r"^spec: .*roundz"):
        sdk.sweep(NOISY_SPEC | {"sweep": {"roundz": [1]}})


def test_curves_are_those_of_simulate_and_change_no_final_value(client):
    plain, results = sdk.sweep(GRID, out="plain"), sdk.sweep(GRID, curves=True, out="curves")
    assert read_table(results) == read_table(plain)
    overrides = {SIGMA: 2, "rounds": 20, "metrics": ["standard"]}
    expected = sdk.simulate(NOISY_SPEC, overrides=overrides).metrics
    curves = results.curves.query("cell == 4").reset_index()
    pd.testing.assert_frame_equal(curves[list(expected)], expected, check_exact=True)

    run_program(["sweep", "--curves", "--keep", "--out=kept"], GRID)
    remote = sdk.sweep(GRID, curves=True, client=client, shards=2)
    for other in (sdk.SweepResults("kept"), remote, sdk.sweep(GRID, out="curves")):
        pd.testing.assert_frame_equal(other.curves, results.curves, check_exact=True)
    with pytest.raises(sdk.HannanError, match="with `curves=True`"):
        _ = plain.curves
    with pytest.raises(sdk.HannanError, match="a sweep without curves"):
        sdk.sweep(GRID, curves=True, out="plain")


def test_a_table_pools_over_a_swept_seed():
    results = sdk.sweep(NOISY_SPEC | {"sweep": {"seed": range(4)}})
    rows = results.table.query("metric == 'regret' and player == 0")
    (pooled,) = results.pool(rows, "seed").itertuples()
    assert (pooled.mean, pooled.se) == pytest.approx((rows["mean"].mean(), rows["mean"].sem()))


def test_a_sweep_of_version_1_opens_with_the_values_of_its_csv():
    directory = ROOT / "tests/fixtures/v1/finished-sweep/out"
    table = sdk.SweepResults(directory).table
    expected = pd.read_csv(directory / "sweep.csv", dtype={"player": "Int64"})
    pd.testing.assert_frame_equal(table[list(expected)], expected)
    np.testing.assert_allclose(table["se"], expected["sd"] / np.sqrt(2))


def test_opening_a_sweep_of_release_0_2_0_warns_of_its_fault():
    with pytest.warns(UserWarning, match="1 cell, starting with cell 1, .* frozen memory-one"):
        results = sdk.SweepResults(ROOT / "tests/fixtures/v2/sweep/out")
    assert results.table["players[0].frozen"].unique().tolist() == [False, True]


def test_a_large_array_game_resumes():
    spec = {"game": np.ones((2, 80, 80)), "rounds": 2, "sweep": {"seed": [1, 2]}}
    assert read_table(sdk.sweep(spec, out="out")) == read_table(sdk.sweep(spec, out="out"))


def test_an_array_game_resumes_a_sweep_that_stored_it_as_payoffs():
    row = np.array([[3, 0], [5, 1]])
    game, spec = np.array([row, row.T]), {"rounds": 2, "sweep": {"seed": [1, 2]}}
    first = sdk.sweep(spec | {"game": {"normal_form": {"payoffs": game.tolist()}}}, out="out")
    assert read_table(first) == read_table(sdk.sweep(spec | {"game": game}, out="out"))


def test_workers_get_the_game_files_and_report_failed_cells(client):
    for payoff in (3, 5):
        Path(f"{payoff}.nfg").write_text('NFG 1 R "" {"a" "b"} {2 2}\n' + f"{payoff} 0 " * 4)
    axes = {"game.file": ["3.nfg", "5.nfg"], SIGMA: [1, -1]}
    spec = NOISY_SPEC | {"game": {"file": "3.nfg"}, "sweep": axes}
    with pytest.warns(UserWarning, match="2 cells failed"):
        results = sdk.sweep(spec, client=client, shards=1)
    assert results.table.query("metric == 'payoff' and player == 0")["mean"].tolist() == [3, 5]
    assert results.failed["cell"].tolist() == [1, 3]


def test_a_second_call_skips_the_finished_shards(client, monkeypatch):
    expected = read_table(sdk.sweep(GRID))
    log, failure_flag, wrapper = (Path(name).absolute() for name in ("log", "broken", "wrapper"))
    wrapper.write_text(
        f"#!/bin/sh\ncase $* in *--shard=*) echo $5 >>{log};; esac\n"
        f"case $* in *--shard=1/3*) [ -e {failure_flag} ] && echo no room >&2 && exit 1;; esac\n"
        f'exec {BINARY} "$@"\n'
    )
    wrapper.chmod(0o755)
    monkeypatch.setenv("HANNAN_BINARY", str(wrapper))
    failure_flag.touch()
    with pytest.raises(sdk.HannanError, match="shard 1/3, on a worker: no room"):
        sdk.sweep(GRID, out="out", client=client, shards=3)
    failure_flag.unlink()
    log.unlink()
    for shards in (3, 4):
        assert read_table(sdk.sweep(GRID, out="out", client=client, shards=shards)) == expected
    assert log.read_text() == "--shard=1/3\n"


def test_killing_one_of_two_workers_changes_no_result(monkeypatch):
    distributed = pytest.importorskip("distributed")
    spec = NOISY_SPEC | {"rounds": 3000, "replicas": 32, "sweep": {SIGMA: range(1, 25)}}
    expected = read_table(sdk.sweep(spec))
    # Workers start the program through a wrapper that blocks the first attempt at shard 5/12.
    blocking_wrapper = Path("gate").absolute()
    blocking_wrapper.write_text(
        f"#!/bin/sh\ncase $* in *--shard=5/12*) mkdir {blocking_wrapper}.held 2>/dev/null && "
        f"echo $PPID $$ >{blocking_wrapper}.pids && exec sleep {TIMEOUT_SECONDS};; esac\n"
        f'exec {BINARY} "$@"\n'
    )
    blocking_wrapper.chmod(0o755)
    monkeypatch.setenv("HANNAN_BINARY", str(blocking_wrapper))
    pids = Path("gate.pids")
    with distributed.Client(n_workers=2, **LOOPBACK) as client, ThreadPoolExecutor(1) as pool:
        sweep = pool.submit(sdk.sweep, spec, out="out", client=client, shards=12)
        worker_pid, blocked_pid = map(
            int, wait_until(lambda: pids.exists() and pids.read_text(), "it").split()
        )
        wait_until(lambda: any(map(Path.read_text, Path().glob("out/*/*/*.jsonl"))), "a shard")
        assert not sweep.done()
        for pid in (worker_pid, blocked_pid):
            psutil.Process(pid).kill()
        assert read_table(sweep.result(TIMEOUT_SECONDS)) == expected
