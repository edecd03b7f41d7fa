"""The Java example as a tournament entrant, confined and unconfined."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from e2e.support import SANITIZED
from e2e.test_access import create_certificate
from e2e.test_languages import build_java_agent
from e2e.test_tournament_submissions import read_failure_reasons, write_submissions
from e2e.tournaments import read_standings, start_tournament, wait_for_entrant_tokens, write_roster

ROUNDS = 100
# Action 1 pays 1 and action 0 pays 0, whatever the rival plays.
GAME = {"normal_form": {"payoffs": [[[0, 0], [1, 1]], [[0, 1], [0, 1]]]}}
RULES = {
    "baselines": [{"learner": "uniform"}],
    "games": [{"game": GAME, "rounds": ROUNDS, "replicas": 4}],
    "deadlines": {"round_seconds": 20},
}


@pytest.fixture
def jar(tmp_path_factory):
    return Path(build_java_agent(tmp_path_factory)[-1])


@pytest.fixture(scope="module")
def private_java_home(tmp_path_factory):
    """A copy of the Java runtime outside /usr."""
    home = Path(shutil.which("java")).resolve().parents[1]
    copy = tmp_path_factory.mktemp("jdk")
    for name in "bin", "conf", "lib":
        shutil.copytree(home / name, copy / name, ignore=shutil.ignore_patterns("*.zip", "*.sym"))
    yield copy
    shutil.rmtree(copy)


def assert_entrants_learned(server, names):
    assert read_failure_reasons(server.expect_success()) == {}
    standings = read_standings(server)
    for name in names:
        _, regret, match_count, forfeit_count = standings[name]
        assert (match_count, forfeit_count) == (2 * len(names), 0)
        # After t rounds the agent errs with probability Phi(-sqrt(t / 2)), which sums to about 1.3.
        assert regret < 5


def test_a_script_and_a_command_run_confined_on_a_runtime_outside_usr(
    hannan, jar, private_java_home
):
    (hannan.directory / "tools").mkdir()
    (hannan.directory / "tools/java").symlink_to(private_java_home / "bin/java")
    check_runtime = f"test $(readlink -f $(command -v java)) = {private_java_home}/bin/java"
    write_submissions(
        hannan, {"script/run": f"#!/bin/sh -e\n{check_runtime}\nexec java -jar agent.jar\n"}
    )
    jar.copy_into(hannan.directory / "agents/script")
    write_roster(hannan, {"command": f"{private_java_home}/bin/java -jar {jar}"})
    path = {"PATH": f"{hannan.directory / 'tools'}:{os.environ['PATH']}"}
    rules = RULES | {"agents": "agents", "roster": "roster.csv"}
    assert_entrants_learned(start_tournament(hannan, rules, env=path), ["script", "command"])


@pytest.mark.skipif(SANITIZED, reason="the tests lift the memory limit for a sanitizer")
def test_a_confined_jvm_fits_its_heap_to_the_memory_limit_on_a_large_machine(hannan, jar):
    # With 512 GB, a JVM's default heap starts at 8 GB.
    write_roster(hannan, {"a": f"java -XX:MaxRAM=512g -jar {jar}"})
    server = start_tournament(hannan, RULES | {"roster": "roster.csv"}, "--memory", 300)
    assert_entrants_learned(server, ["a"])


def test_with_tls_one_entrant_connects_itself_and_one_is_started_unconfined(hannan, jar):
    certificate, key = create_certificate(hannan.directory, "server")
    write_roster(hannan, {"remote": "", "started": f"java -jar {jar}"})
    flags = "--unconfined", "--tls-cert", certificate, "--tls-key", key
    server = start_tournament(hannan, RULES | {"roster": "roster.csv"}, *flags)
    environment = {
        "HANNAN_SERVER": server.address,
        "HANNAN_TOKEN": wait_for_entrant_tokens(server)["remote"],
        "HANNAN_TLS_CA": str(certificate),
    }
    subprocess.run(["java", "-jar", jar], env=os.environ | environment, check=True, timeout=120)
    assert_entrants_learned(server, ["remote", "started"])
