"""The examples of the JSON protocol, and the agent on its page of the manual."""

import csv
import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from e2e.http_play import wait_for_url
from e2e.specs import make_spec
from e2e.support import BINARY, ROOT, TIMEOUT_SECONDS
from e2e.test_languages import build_java_agent, require_program
from e2e.tournaments import start_tournament, wait_for_entrant_tokens

EXAMPLES = ROOT / "examples/json"
# Action 1 pays 1 more than action 0, whatever the rival does.
DOMINANT_GAME = {"normal_form": {"payoffs": [[[0, 0.5], [1, 1.5]], [[0, 1], [0.5, 1.5]]]}}


@dataclass(frozen=True)
class Entrant:
    protocol: str
    command: list


@pytest.fixture
def python_lines():
    return Entrant("jsonl", [sys.executable, str(EXAMPLES / "lines_hedge.py")])


@pytest.fixture
def python_http():
    return Entrant("http", [sys.executable, str(EXAMPLES / "http_agent.py")])


@pytest.fixture
def r_lines():
    require_program("Rscript")
    return Entrant("jsonl", ["Rscript", str(EXAMPLES / "regret_matching.R")])


@pytest.fixture
def java_grpc(tmp_path_factory):
    return Entrant("grpc", build_java_agent(tmp_path_factory))


# The names of fixtures that return an Entrant. test_languages.py checks the Java agent.
ENTRANT_FIXTURES = ["python_lines", "python_http", "r_lines"]


@pytest.mark.parametrize("name", ENTRANT_FIXTURES)
def test_an_example_passes_the_check(hannan, request, name):
    entrant = request.getfixturevalue(name)
    flags = [f"--{entrant.protocol}"]
    check = hannan.start(
        "check", "--no-score", f"--timeout={TIMEOUT_SECONDS}", *flags, "--", *entrant.command
    )
    passed_trials = re.findall(r"^ok +(.*)", check.expect_success().stdout, re.MULTILINE)
    for trial in "7 replicas", "late and lost", "a context", "two matches", "5 MB":
        assert any(trial in passed_trial for passed_trial in passed_trials), trial


def test_the_check_reports_the_invalid_request_of_an_http_agent(hannan):
    source = (EXAMPLES / "http_agent.py").read_text().replace(": leaders}", ": leaders[:1]}")
    agent = hannan.write_file("agent.py", source)
    hannan.start("check", "--http", "--", sys.executable, agent).expect_failure(
        "the agent broke the rule", "one number for each of 7 replicas"
    )


def test_the_examples_play_one_tournament(hannan, request):
    """Hannan starts and confines every entrant, except those that need the network for HTTP."""
    entrants = {name: request.getfixturevalue(name) for name in [*ENTRANT_FIXTURES, "java_grpc"]}
    with (hannan.directory / "roster.csv").open("w", newline="") as file:
        rows = [
            (
                name,
                "" if entrant.protocol == "http" else shlex.join(entrant.command),
                entrant.protocol,
            )
            for name, entrant in entrants.items()
        ]
        csv.writer(file).writerows([("name", "command", "protocol"), *rows])
    game = {"game": DOMINANT_GAME, "rounds": 50, "replicas": 4}
    deadlines = {"round_seconds": TIMEOUT_SECONDS}
    server = start_tournament(
        hannan, {"roster": "roster.csv", "games": [game], "deadlines": deadlines, "seed": 1}
    )
    tokens, agents = wait_for_entrant_tokens(server), []
    for name, entrant in entrants.items():
        if entrant.protocol == "http":
            variables = {"HANNAN_URL": wait_for_url(server), "HANNAN_TOKEN": tokens[name]}
            agents.append(subprocess.Popen(entrant.command, env=os.environ | variables))
            hannan.callback(agents[-1].kill)

    rows = server.expect_success().results.read_rows("leaderboard.csv")
    assert [agent.wait(TIMEOUT_SECONDS) for agent in agents] == [0] * len(agents)
    assert {row["entrant"] for row in rows} == entrants.keys()
    for row in rows:
        assert (int(row["matches"]), row["forfeits"], row["faults"]) == (
            2 * len(rows) - 2,
            "0",
            "0",
        )
        # Uniform play would regret 25. The target is tuned Hedge's bound.
        assert float(row["regret"]) < (50 * np.log(2) / 2) ** 0.5


def test_run_starts_an_http_agent_beside_a_json_lines_agent(hannan, python_http, python_lines):
    players = [vars(entrant) for entrant in (python_http, python_lines)]
    results = hannan.play_match("run", make_spec(DOMINANT_GAME, players=players, rounds=20))
    agents = [player["agent"] for player in results.read_summary()["players"]]
    assert agents == ["http-follow-the-leader", "lines_hedge.py"]
    assert results.read_final()["regret", 0] == [1] * 3  # It plays action 0 in round 1 only.


def test_a_page_of_another_origin_plays_a_match(hannan, browser):
    spec = make_spec(DOMINANT_GAME, players=[{}, {"hosted": True}], rounds=40)
    server = hannan.serve(spec)
    url, token = wait_for_url(server), (server.token_directory / "seat-0").read_text().strip()
    browser.open((EXAMPLES / "browser_agent.html").as_uri())
    browser.evaluate(f"document.forms[0].url.value = '{url}'")
    for typed_token, expected_status in ("wrong", "The server refused"), (token, "is complete"):
        browser.evaluate(f"document.forms[0].token.value = '{typed_token}'")
        browser.press("button")
        browser.wait_for_text("#status", expected_status)
    assert server.results.read_summary()["players"][0]["agent"] == "browser-epsilon-greedy"
    assert np.mean(server.results.read_final()["regret", 0]) < 10  # Uniform play would regret 20.


def test_the_first_section_of_the_manual_works(tmp_path):
    text = (ROOT / "docs/json-protocol.md").read_text().partition("\n## Messages")[0]
    directories = [Path(sys.executable).parent, BINARY.parent, os.environ["PATH"]]
    environment = os.environ | {"PATH": os.pathsep.join(map(str, directories))}
    for code in re.findall(r"^```(?:python|yaml|sh)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if file := re.match(r"# (\w+\.\w+)\n", code):
            (tmp_path / file[1]).write_text(code)
        else:
            subprocess.run(["bash", "-euc", code], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "results/json/final.csv").exists()
