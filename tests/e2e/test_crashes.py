"""Killed processes and dropped connections, at seeded random times, change no result."""

import collections
import contextlib
import random
import time

import psutil
import pytest

from e2e.proxy import Proxy
from e2e.specs import COURNOT, DILEMMA, KELLY, make_feedback, make_spec
from e2e.support import SOAK, is_running, wait_until

THREE_FIRMS = {"cournot": COURNOT["cournot"] | {"costs": [1, 2, 3], "capacities": [4, 5, 3]}}
MATCHES = {
    "finite": make_spec(DILEMMA, feedback=make_feedback("vector", "gaussian"), players=[{}, {}]),
    "hosted": make_spec(
        THREE_FIRMS, feedback=make_feedback("bandit", "laplace"), players=[{}, {"hosted": True}, {}]
    ),
    "budgets": make_spec(KELLY, feedback=make_feedback("bandit"), players=[{}, {}]),
}


class ServeHarness:
    """Runs `serve` with its agents behind a proxy, and restarts each killed process."""

    faults = ("server killed", "agent killed", "connections cut")
    rounds = 2000

    def __init__(self, hannan, match):
        self.hannan, self.match, self.proxy = hannan, match, Proxy()
        hannan.callback(self.proxy.close)
        self.server = hannan.serve(match)
        self.proxy.target = self.server.address
        seats = [i for i, player in enumerate(match["players"]) if not player.get("hosted")]
        self.agents = {seat: self.start_agent(seat) for seat in seats}

    def start_agent(self, seat):
        return self.hannan.start_agent(self.proxy, "--seat", seat, "--wait", 600)

    def inject_fault(self, fault, rng):
        if fault == "connections cut":
            self.proxy.disconnect_all()
        elif fault == "agent killed":
            seat = rng.choice(list(self.agents))
            assert self.agents[seat].popen.poll() is None, self.agents[seat].stderr
            self.agents[seat].kill()
            self.agents[seat] = self.start_agent(seat)
        else:
            self.proxy.target = None
            self.server.kill()
            self.server = self.hannan.serve(self.match, out=self.server.results.path)
            self.proxy.target = self.server.address

    def finish(self):
        for agent in self.agents.values():
            agent.expect_success()
        return self.server.expect_success().results


class RunHarness:
    """Runs `run`, and repeats the command whenever it or one of its agents is killed."""

    faults = ("server killed", "agent killed")
    rounds = 8000

    def __init__(self, hannan, match):
        self.hannan, self.match = hannan, match
        self.server = hannan.start_match("run", match)

    def inject_fault(self, fault, rng):
        agents = wait_until(self.server.list_descendants, "an agent")
        if fault == "agent killed":
            rng.choice(agents).kill()
            self.server.expect_failure("seat", "To resume")
        else:
            self.server.popen.kill()
            self.server.popen.wait()
        for agent in filter(is_running, agents):
            with contextlib.suppress(psutil.NoSuchProcess):
                agent.kill()
        self.server = self.hannan.start_match("run", self.match, out=self.server.results.path)

    def finish(self):
        return self.server.expect_success().results


def get_journal_size(results):
    journal = results.path / "journal.bin"
    return journal.stat().st_size if journal.exists() else 0


def play_with_faults(hannan, harness, match, uninterrupted, faults, rng):
    """Injects each fault in the first half of the match, or during recovery from the last one."""
    harness = harness(hannan, match)
    thresholds = sorted(rng.uniform(0, get_journal_size(uninterrupted) / 2) for _ in faults)
    for fault, threshold in zip(faults, thresholds, strict=True):
        if rng.random() < 0.3:
            time.sleep(rng.uniform(0, 0.05))
        else:
            wait_until(
                lambda m=threshold: get_journal_size(harness.server.results) > m, "more rounds"
            )
        assert harness.server.popen.poll() is None, harness.server.stderr
        harness.inject_fault(fault, rng)
    return harness.finish()


@pytest.mark.parametrize("name", MATCHES if SOAK else ["finite", "hosted"])
@pytest.mark.parametrize("harness", [ServeHarness, RunHarness], ids=["serve", "run"])
def test_kills_and_disconnections_leave_the_results_byte_identical(hannan, harness, name):
    match = MATCHES[name] | {"rounds": harness.rounds}
    uninterrupted = hannan.play_match("run", match)
    fault_counts = collections.Counter()
    for seed in range(3 if SOAK else 1):
        rng = random.Random(f"{harness.__name__} {name} {seed}")
        faults = list(harness.faults) * (6 if SOAK else 2)
        rng.shuffle(faults)
        results = play_with_faults(hannan, harness, match, uninterrupted, faults, rng)
        for file in "final.csv", "metrics.csv":
            assert results.read_bytes(file) == uninterrupted.read_bytes(file), (seed, file)
        hannan.start("replay", results.path).expect_success()
        fault_counts.update(faults)
    print(f"\n{harness.__name__}, {name}: identical after {dict(fault_counts)}")


def test_an_agent_takes_over_its_seat_from_a_half_open_connection(hannan):
    match = MATCHES["finite"] | {"rounds": ServeHarness.rounds}
    harness = ServeHarness(hannan, match)
    harness.server.results.wait_for_round(20)
    harness.proxy.disconnect_all(notify_server=False)
    results = harness.finish()
    assert results.read_bytes() == hannan.play_match("simulate", match).read_bytes()
    assert (
        results.read_incidents(0) == results.read_incidents(1) == {"disconnected": 1, "rejoined": 1}
    )
