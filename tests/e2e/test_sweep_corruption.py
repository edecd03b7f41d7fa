"""Recovery of sweep and tournament directories whose files a power failure corrupted."""

import shutil

import pytest

from e2e import tournaments
from e2e.test_sweep import GRID_SPEC, read_ledger, run_shards

UNSEEDED = {name: value for name, value in GRID_SPEC.items() if name != "seed"}
CORRUPTIONS = {
    "emptied": lambda data: b"",
    "halved": lambda data: data[: len(data) // 2],
    "shortened": lambda data: data[:-2],
    "zeroed": lambda data: data[: len(data) // 2].ljust(len(data), b"\0"),
}
parametrize_corruptions = pytest.mark.parametrize(
    "corruption", CORRUPTIONS.values(), ids=CORRUPTIONS
)


def corrupt_file(path, corruption):
    path.write_bytes(corruption(path.read_bytes()))


@parametrize_corruptions
@pytest.mark.parametrize(("spec", "options"), [(UNSEEDED, []), (GRID_SPEC, ["--shard=1/2"])])
def test_the_same_command_repairs_any_one_file(hannan, corruption, spec, options):
    results = hannan.play_match("sweep", spec, *options)
    files = {path: data for path, (data, _) in results.take_snapshot().items()}
    line_count = len(read_ledger(results))
    for path in files:
        corrupt_file(path, corruption)
        sweep = hannan.start_match("sweep", spec, *options, out=results.path).expect_success()
        assert path.name == "ledger.jsonl" or "Played 0 cells" in sweep.stdout
        assert len(read_ledger(results)) == line_count
        for other, data in files.items():
            assert other.name == "ledger.jsonl" or other.read_bytes() == data, (path, other)


def test_zeros_before_a_later_line_of_the_ledger_are_played_again(hannan):
    results = hannan.play_match("sweep", GRID_SPEC)
    expected = results.read_bytes("sweep.csv")
    corrupt_file(
        results.path / "ledger.jsonl", lambda data: data[:-4000] + bytes(2000) + data[-2000:]
    )
    assert (
        hannan.play_match("sweep", GRID_SPEC, out=results.path).read_bytes("sweep.csv") == expected
    )


@parametrize_corruptions
def test_a_damaged_plan_admits_no_other_seed(hannan, corruption):
    results = hannan.play_match("sweep", GRID_SPEC, "--keep")
    other, before = GRID_SPEC | {"seed": 8}, read_ledger(results)
    corrupt_file(results.path / "sweep.json", corruption)
    hannan.start_match("sweep", other, out=results.path).expect_failure("never overwritten")

    shutil.rmtree(results.path / "spare")  # As version 0.1.0 left it.
    hannan.play_match("sweep", other, "--keep", out=results.path)
    assert results.read_bytes("sweep.csv") == hannan.play_match("sweep", other).read_bytes(
        "sweep.csv"
    )
    assert results.read_bytes("unidentified/ledger.jsonl").decode().splitlines() == before


@parametrize_corruptions
def test_merge_reads_shards_with_a_damaged_plan_or_number(hannan, corruption):
    first, second = run_shards(hannan, GRID_SPEC, 2)
    corrupt_file(first / "sweep.json", corruption)
    corrupt_file(second / "shard.txt", corruption)
    hannan.start("merge", first, second, "--out", "merged").expect_success()
    expected = hannan.play_match("sweep", GRID_SPEC).read_bytes("sweep.csv")
    assert (hannan.directory / "merged/sweep.csv").read_bytes() == expected


@parametrize_corruptions
def test_a_tournament_resumes_with_a_corrupt_rules_file(hannan, corruption):
    rules = {"games": [tournaments.SHORT_SPEC], "seed": 3}
    rules["baselines"] = tournaments.make_baselines({"one": 1, "two": 2})
    results = tournaments.start_tournament(hannan, rules).expect_success().results
    names = "tournament.yaml", "ledger.jsonl", "leaderboard.csv"
    before = [results.read_bytes(name) for name in names]
    corrupt_file(results.path / "tournament.yaml", corruption)
    tournaments.start_tournament(hannan, rules, out=results.path).expect_success()
    assert [results.read_bytes(name) for name in names] == before


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_the_ledger_is_synced_in_batches_and_before_the_results(hannan):
    trace = hannan.directory / "trace"
    strace = ["strace", "-fy", "--seccomp-bpf", "-e", "trace=write,fdatasync", "-o", trace]
    spec = GRID_SPEC | {"sweep": {"seed": [*range(200)]}}
    hannan.play_match("sweep", spec, prefix=strace, env={"ASAN_OPTIONS": "detect_leaks=0"})
    calls = trace.read_text().splitlines()
    table = next(n for n, call in enumerate(calls) if "sweep.csv" in call)
    synced = ["fdatasync(" in call for call in calls[:table] if "ledger.jsonl>" in call]
    assert synced[-1]
    assert synced.count(False) == 200
    assert synced.count(True) < 50
