"""A power failure can leave any unsynced file empty or truncated. No result may be lost."""

import re
import shutil
import subprocess

import pytest

from e2e.specs import make_spec
from e2e.support import Hannan, Results

TABLES = ["metrics.csv", "samples.csv", "final.csv"]
MATCH = {key: value for key, value in make_spec().items() if key != "seed"}


@pytest.fixture(scope="module")
def intact_results(tmp_path_factory):
    with Hannan(tmp_path_factory.mktemp("whole")) as hannan:
        return hannan.play_match("run", MATCH)


@pytest.fixture
def copy_with_truncated_file(hannan, intact_results):
    def copy_and_truncate(name, fraction):
        directory = shutil.copytree(intact_results.path, hannan.directory / "matches/cut")
        lines = intact_results.read_bytes(name).splitlines(keepends=True)
        (directory / name).write_bytes(b"".join(lines[: int(fraction * len(lines))]))
        return directory

    return copy_and_truncate


def assert_rebuilt(directory, intact_results):
    assert Results(directory).read_summary()["status"] == "complete"
    assert Results(directory).read_summary()["players"] == intact_results.read_summary()["players"]
    assert [Results(directory).read_bytes(name) for name in TABLES] == list(
        map(intact_results.read_bytes, TABLES)
    )
    assert (directory / "report.html").read_text().endswith("</html>\n")


@pytest.mark.parametrize("fraction", [0, 0.5])
@pytest.mark.parametrize("name", ["summary.json", "report.html", *TABLES])
def test_replay_and_the_same_command_rebuild_a_truncated_file(
    hannan, intact_results, copy_with_truncated_file, name, fraction
):
    directory = copy_with_truncated_file(name, fraction)
    hannan.start("replay", directory, "--out", "again").expect_success()
    assert_rebuilt(hannan.directory / "again", intact_results)
    hannan.play_match("run", MATCH, out=directory)
    assert_rebuilt(directory, intact_results)


def test_a_server_of_many_matches_rebuilds_a_truncated_summary(
    hannan, connect_operator, intact_results, copy_with_truncated_file
):
    directory = copy_with_truncated_file("summary.json", 0)
    server = hannan.serve_many(out=directory.parent)
    assert_rebuilt(connect_operator(server).wait_for_results("cut").path, intact_results)


def test_a_truncated_spec_is_reported_and_no_file_changes(hannan, copy_with_truncated_file):
    results = Results(copy_with_truncated_file("spec.yaml", 0))
    (results.path / "final.csv").unlink()
    before = results.take_snapshot()
    hannan.start_match("run", MATCH, out=results.path).expect_failure("spec.yaml is damaged")
    assert results.take_snapshot() == before


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_every_result_is_synced_before_the_summary_says_complete(hannan):
    if subprocess.run(["strace", "true"], capture_output=True).returncode != 0:
        pytest.skip("tracing is not permitted")
    trace = hannan.directory / "trace"
    prefix = ["strace", "-f", "-y", "-e", "trace=/^(f.*sync|rename.*)$", "-o", trace]
    directory = hannan.play_match(
        "run", MATCH, prefix=prefix, env={"ASAN_OPTIONS": "detect_leaks=0"}
    ).path
    *before, after = re.split(r'rename.*summary\.json"', trace.read_text())
    for name in ["journal.bin", "metrics.csv", "samples.csv", "final.csv.part", "spec.yaml.part"]:
        assert f"/{name}>" in "".join(before)
    assert "/summary.json.part>" in before[-1]
    assert f"{directory}>" in after
