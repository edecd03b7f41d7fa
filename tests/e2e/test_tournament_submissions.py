"""Submissions run confined, and each failure is reported with a reason."""

import json
import os
import socket
import sys
from pathlib import Path

import psutil
import pytest

from e2e.support import BINARY, SANITIZED, wait_until
from e2e.test_tournament_access import fetch_path
from e2e.tournaments import (
    ACTION_COUNT,
    DEADLINE_SECONDS,
    SHORT_SPEC,
    compute_standings,
    make_agent_command,
    make_baselines,
    read_standings,
    start_tournament,
    wait_for_entrant_tokens,
    write_roster,
)

AGENT_TEMPLATE = """
import hannan

class Agent(hannan.Agent):
    def start(self, seat):
        self.replicas = seat.replicas
    def act(self, round):
        {act}
        return [0] * self.replicas
    def observe(self, feedback):
        {observe}

hannan.play(Agent())
"""
RULES = {"agents": "agents", "games": [SHORT_SPEC]}
BASELINE_RULES = {"baselines": make_baselines({"House": 6})}
PYTHON_PATH_ENV = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


def make_agent_source(act="pass", observe="pass"):
    return AGENT_TEMPLATE.format(act=act, observe=observe)


def write_submissions(hannan, files):
    for name, text in files.items():
        path = hannan.directory / "agents" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755 if text.startswith("#!") else 0o644)


def read_failure_reasons(server):
    return {row["entrant"]: row["failure"] for row in server.results.read_rows("failures.csv")}


@pytest.mark.skipif(SANITIZED, reason="a sanitizer needs far more memory")
def test_five_bad_submissions_change_no_score_in_a_class_of_thirty(hannan):
    # Five entrants are subprocesses and twenty are hosted, which keeps the test short.
    actions = {f"sound{n}": n % ACTION_COUNT for n in range(25)}
    started, hosted = list(actions)[:5], list(actions)[5:]
    write_submissions(
        hannan, {name: f"#!/bin/sh\nexec {make_agent_command(actions[name])}\n" for name in started}
    )
    rules = RULES | {"baselines": make_baselines({name: actions[name] for name in hosted})}
    control = start_tournament(hannan, rules).expect_success()
    write_submissions(
        hannan,
        {
            "syntax.py": "def act(:\n",
            "loop.py": "while True: pass\n",
            "hog.py": "held = []\nwhile True: held.append(b'x' * 10**7)\n",
            "printer.py": "while True: print('x' * 1000)\n",
            "spy.py": f"print(open({str(hannan.directory / 'agents/sound0')!r}).read())\n",
        },
    )
    server = start_tournament(
        hannan,
        rules,
        "--memory",
        "100",
        "--start-seconds",
        str(2 * DEADLINE_SECONDS),
        env=PYTHON_PATH_ENV,
    ).expect_success()
    failed = read_failure_reasons(server)
    assert {name: reason.split(":")[0] for name, reason in failed.items()} == {
        "syntax": "syntax error",
        "loop": "time-out",
        "hog": "memory",
        "printer": "time-out",
        "spy": "exception",
    }
    assert "FileNotFoundError" in failed["spy"]
    assert all(f"{name}: {reason}" in server.stdout for name, reason in failed.items())
    assert {name: read_standings(server)[name] for name in actions} == read_standings(control)
    assert 10**6 < next(server.results.path.glob("logs/*-printer.log")).stat().st_size < 1.1e6


def test_a_submission_sees_only_its_own_files_and_leaves_no_process(hannan):
    out = hannan.directory / "class"
    marker = str(hannan.directory / "left-behind")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        probe_source = f"""
import json, os, socket, subprocess, sys
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)", {marker!r}],
                 start_new_session=True)
open("/tmp/scratch", "w").close()
print(json.dumps({{
    "beside": os.listdir(".."),
    "own": open("data.txt").read(),
    "writable": os.access("data.txt", os.W_OK),
    "class": sorted(set(os.listdir({str(hannan.directory)!r})) - {{"class", "class.tokens"}}),
    "results": os.path.exists({str(out / "tournament.yaml")!r}),
    "tokens": os.path.exists({str(out) + ".tokens/entrants.csv"!r}),
    "variable": os.environ.get("TEACHERS"),
    "processes": sum(name.isdigit() for name in os.listdir("/proc")),
    "connects": socket.socket().connect_ex({listener.getsockname()!r}) == 0,
}}))
"""
        write_submissions(
            hannan,
            {
                "a/agent.py": probe_source + make_agent_source(),
                "a/data.txt": "mine",
                "random.py": make_agent_source(),
                "notes.txt": "",
            },
        )
        # PYTHONPATH entries are visible in the sandbox, except for the class directory.
        path = f"{os.environ.get('PYTHONPATH', '')}:{hannan.directory}"
        env = PYTHON_PATH_ENV | {"TEACHERS": "secret", "PYTHONPATH": path}
        server = start_tournament(hannan, RULES, out=out, env=env).expect_success()
    assert json.loads((out / "logs/0-a.log").read_text()) == {
        "beside": ["a"],
        "own": "mine",
        "writable": False,
        "class": ["agents"],
        "results": False,
        "tokens": False,
        "variable": None,
        "processes": 3,  # Bubblewrap, the submission and its child.
        "connects": False,
    }
    assert read_standings(server) == compute_standings(
        {"a": 0, "random": 0}, [("a", "random"), ("random", "a")], rounds=5
    )
    assert "notes.txt" in server.stderr
    assert not [p for p in psutil.process_iter(["cmdline"]) if marker in (p.info["cmdline"] or [])]


def test_a_rosters_command_gets_its_own_subdirectory(hannan):
    write_submissions(hannan, {"a/main.py": "import part\n", "a/part.py": make_agent_source()})
    write_submissions(hannan, {"b/main.py": "open('agents/a/part.py')\n"})
    write_roster(hannan, {name: f"python3 agents/{name}/main.py" for name in "ab"})
    server = start_tournament(
        hannan,
        {"roster": "roster.csv", "games": [SHORT_SPEC]} | BASELINE_RULES,
        env=PYTHON_PATH_ENV,
    ).expect_success()
    assert list(read_failure_reasons(server)) == ["b"]
    assert "FileNotFoundError" in read_failure_reasons(server)["b"]


def test_crashes_against_some_rivals_leave_restarts_for_the_others(hannan):
    # Only against action 0 would action 1 pay 4 in seat 0, and 9 in seat 1.
    write_submissions(
        hannan, {"a.py": make_agent_source(observe="assert feedback.values[0, 1] not in (4, 9)")}
    )
    rules = RULES | {
        "baselines": make_baselines({"X": 0, "Y": 0, "Z": 6}),
        "deadlines": {"round_seconds": DEADLINE_SECONDS / 2, "forfeit_after": 1},
    }
    server = start_tournament(hannan, rules, env=PYTHON_PATH_ENV).expect_success()
    assert read_standings(server)["a"][2:] == (6, 4)
    assert read_failure_reasons(server)["a"].startswith("exception: AssertionError")
    events = [json.loads(line) for line in server.stderr.splitlines() if line.startswith("{")]
    assert {event["detail"].split(":")[0] for event in events} == {"a"}


def test_only_the_teacher_and_the_entrant_see_its_reason(hannan):
    write_submissions(hannan, {"a.py": "import no_such_package\n"})
    write_roster(hannan, {"Rival": ""})
    server = start_tournament(
        hannan, RULES | {"roster": "roster.csv"}, "--http", "127.0.0.1:0", env=PYTHON_PATH_ENV
    )
    tokens = wait_for_entrant_tokens(server)
    reason = "missing package: ModuleNotFoundError"
    wait_until(
        lambda: reason in fetch_path(server, "/api/leaderboard", tokens["a"])[1], "the reason"
    )
    teacher_token, class_token = (
        line.split("#token=")[1] for line in server.stdout.split() if "#tok" in line
    )
    for token, is_visible in (
        (teacher_token, True),
        (class_token, False),
        (tokens["Rival"], False),
    ):
        status, text = fetch_path(server, "/api/leaderboard", token)[:2]
        assert (status, reason in text) == (200, is_visible)


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("a.py", make_agent_source(act="while True: pass"), "time-out"),
        ("a", "#!/bin/sh\nfor n in $(seq 80); do sleep 20 & done\nwait\n", "processes"),
    ],
    ids=["loop", "processes"],
)
def test_a_tournament_in_which_every_submission_fails_is_an_error(hannan, name, text, kind):
    write_submissions(hannan, {name: text})
    rules = RULES | BASELINE_RULES | {"deadlines": {"round_seconds": 0.2, "forfeit_after": 1}}
    start_tournament(hannan, rules, env=PYTHON_PATH_ENV).expect_failure(
        "every submission", f"a: {kind}"
    )


@pytest.mark.skipif(SANITIZED, reason="a sanitizer needs far more memory")
@pytest.mark.parametrize("shared", [True, False])
def test_pages_that_processes_share_count_once_against_the_memory_limit(hannan, shared):
    """Five processes each map 60 MB: either the same pages, or their own."""
    allocate = "table = b'x' * 60_000_000"
    script = f"""
import os, time
parent_id = os.getpid()
{allocate if shared else ""}
for _ in range(4):
    if os.fork() == 0:
        break
{"" if shared else allocate}
time.sleep(1 if os.getpid() == parent_id else 60)
os.execvp("sh", ["sh", "-c", {make_agent_command(1)!r}])
"""
    write_submissions(hannan, {"a.py": script})
    server = start_tournament(
        hannan, RULES | BASELINE_RULES, "--memory", "200", env=PYTHON_PATH_ENV
    )
    if shared:
        assert read_failure_reasons(server.expect_success()) == {}
    else:
        server.expect_failure("a: memory: it used more than 200 MB")


def test_without_bubblewrap_the_unconfined_flag_is_required(hannan):
    hannan.write_file("bwrap", "#!/bin/sh\necho no namespaces here\nexit 1\n").chmod(0o755)
    write_submissions(hannan, {"a": f"#!/bin/sh\nexec '{BINARY}' agent\n"})
    broken_bwrap_env = {"PATH": str(hannan.directory)}
    refused = start_tournament(hannan, RULES | BASELINE_RULES, env=broken_bwrap_env).expect_failure(
        "no namespaces here", "--unconfined"
    )
    assert not refused.results.path.exists()
    start_tournament(hannan, RULES | BASELINE_RULES, env={"PATH": "/nowhere"}).expect_failure(
        "install bubblewrap"
    )
    start_tournament(
        hannan, RULES | BASELINE_RULES, "--unconfined", env=broken_bwrap_env
    ).expect_success()


def test_an_interpreter_behind_several_symbolic_links_runs_confined(hannan):
    """The environment's `python3` leads through a linked file and then a linked directory."""
    interpreter = Path(sys.executable).resolve()
    (hannan.directory / "current").symlink_to(interpreter.parent)
    (hannan.directory / "alternatives").mkdir()
    (hannan.directory / "alternatives/python3").symlink_to(f"../current/{interpreter.name}")
    environment = hannan.directory / "environment"
    (environment / "bin").mkdir(parents=True)
    (environment / "bin/python3").symlink_to(hannan.directory / "alternatives/python3")
    Path(sys.prefix, "pyvenv.cfg").copy_into(environment)
    (environment / "lib").symlink_to(Path(sys.prefix, "lib"))
    write_submissions(hannan, {"ann.py": make_agent_source()})
    path = {"PATH": f"{environment / 'bin'}:{os.environ['PATH']}"}
    server = start_tournament(hannan, RULES | BASELINE_RULES, env=path).expect_success()
    pairs = [("ann", "House"), ("House", "ann")]
    assert read_standings(server) == compute_standings(
        {"ann": 0, "House": 6}, pairs, rounds=SHORT_SPEC["rounds"]
    )
