"""The memory, directories and processes of a sweep."""

import contextlib
import shutil
import signal

import psutil
import pytest

from e2e.specs import make_spec
from e2e.support import BINARY, SANITIZED, is_running, wait_until
from e2e.test_sweep import BASE_SPEC, GRID_SPEC, SIGMA, STEP
from e2e.test_sweep_report import HEAT_MAP, open_report, read_drawn_curves, select_option

AGENT_SCRIPT = f"exec '{BINARY}' agent --quiet"
skip_if_sanitized = pytest.mark.skipif(SANITIZED, reason="a sanitizer needs far more memory")


@skip_if_sanitized
def test_cells_that_do_not_fit_in_memory_together_run_sequentially(hannan):
    large = make_spec(rounds=2, replicas=300_000, sweep={"seed": [*range(8)]})
    limit = ["prlimit", f"--as={700 << 20}"]
    results = hannan.play_match("sweep", large, "-j8", prefix=limit, env={"MALLOC_ARENA_MAX": "1"})
    assert {int(row["cell"]) for row in results.read_rows("sweep.csv")} == set(range(8))


@skip_if_sanitized
def test_many_cells_take_little_memory_and_give_a_small_page(hannan, page):
    sigmas, steps = range(1, 121), range(1, 101)
    grid = BASE_SPEC | {"rounds": 1, "replicas": 1, "sweep": {SIGMA: [*sigmas], STEP: [*steps]}}
    limit = {"prefix": ["prlimit", f"--data={100 << 20}"]}
    results = hannan.play_match("sweep", grid, "-j2", **limit)
    hannan.start("merge", results.path, "--out", "merged", **limit).expect_success()
    assert (hannan.directory / "merged/sweep.csv").read_bytes() == results.read_bytes("sweep.csv")
    assert len(results.read_bytes("report.html")) < 7e6

    open_report(page, results)
    select_option(page, "metric", "payoff")
    select_option(page, "across", SIGMA)
    lines = read_drawn_curves(page)
    point_count = len(lines["scale = 100"])
    assert f"{point_count} of the 120 values of sigma" in page.get_texts("#thinned")[0]
    cells = page.evaluate(f"document.querySelectorAll('{HEAT_MAP} [data-state=played]').length")
    assert (len(lines), cells % point_count) == (12, 0)
    assert 5_000 < cells <= 10_000
    means = {
        (row[STEP], int(row[SIGMA])): float(row["mean"])
        for row in results.read_rows("sweep.csv")
        if (row["metric"], row["player"]) == ("payoff", "0")
    }
    for label, points in lines.items():
        assert (points[0][0], points[-1][0]) == (1, 120)
        assert all(mean == means[label.split()[-1], x] for x, mean, *_ in points)


def test_a_command_needs_no_journal(hannan):
    players = [{"command": ["sh", "agent.sh"]}, {}]
    grid = BASE_SPEC | {"players": players, "journal": False, "sweep": {SIGMA: [1, 2]}}
    hannan.write_file("agent.sh", "exit 3")
    out = (
        hannan.start_match("sweep", grid).expect_failure("2 cells failed", "status 3").results.path
    )
    hannan.write_file("agent.sh", AGENT_SCRIPT)
    table = hannan.play_match("sweep", grid, out=out).read_bytes("sweep.csv")
    assert table == hannan.play_match("sweep", grid | {"players": [{}, {}]}).read_bytes("sweep.csv")
    assert sorted(path.name for path in out.glob("cells/*")) == ["0", "1"]

    shutil.rmtree(out / "cells/1")
    hannan.write_file("agent.sh", "exit 3")
    sweep = hannan.start_match("sweep", grid, "--keep", out=out).expect_failure(
        "cell 1 cannot be played again"
    )
    assert sweep.results.read_bytes("sweep.csv") == table


def test_keep_plays_the_cells_that_lack_a_complete_directory(hannan):
    results = hannan.play_match("sweep", GRID_SPEC)
    table = results.read_bytes("sweep.csv")
    hannan.play_match("sweep", GRID_SPEC, "--keep", out=results.path)
    finals = [results.read_bytes(f"cells/{cell}/final.csv") for cell in range(6)]
    shutil.rmtree(results.path / "cells/1")
    (results.path / "cells/4/final.csv").write_text("")
    assert (
        "skipped 4"
        in hannan.start_match("sweep", GRID_SPEC, "--keep", out=results.path)
        .expect_success()
        .stdout
    )
    assert [results.read_bytes(f"cells/{cell}/final.csv") for cell in range(6)] == finals
    assert results.read_bytes("sweep.csv") == table


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("command", ["sweep", "run"])
def test_a_commands_background_children_end_with_it(hannan, command, signal_number):
    script = "sleep 600 & setsid sh -c 'sleep 600 & wait' & wait"
    match = make_spec(players=[{"command": ["sh", "-c", script]}, {}])
    process = hannan.start_match(
        command, match | ({"sweep": {"seed": [1]}} if command == "sweep" else {})
    )

    def find_sleep_processes():
        children = [child for child in process.list_descendants() if child.name() == "sleep"]
        return len(children) == 2 and children

    sleep_processes = wait_until(find_sleep_processes, "the background children")
    process.send_signal(signal_number)
    assert process.popen.wait() != 0
    survivors = [child for child in sleep_processes if is_running(child)]
    for child in survivors:
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()
    assert survivors == []
