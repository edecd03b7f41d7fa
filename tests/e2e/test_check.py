"""`hannan check` names the rule that an agent breaks, and its scores tell learners apart."""

import json
import re
import sys
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2

from e2e.support import BINARY, ROOT
from python import test_docs

FAULTS = {
    "never_connects": ("joins", "exited with status 0 before it sent a Join"),
    "has_no_token": ("token", "HANNAN_TOKEN"),
    "skips_a_round": ("order", "round 2: got an action for round 3"),
    "joins_twice": ("order", "other than an Action"),
    "plays_one_replica": ("shape", "round 2"),
    "counts_from_one": ("feasible", "round 2"),
    "reports_probabilities": ("report", "round 2"),
    "falls_silent": ("acts", "no action for round 2"),
    "crashes": ("stays", "ended in round 2"),
    "gives_up": ("stays", "it left: bored"),
    "declines_late": ("stays", "it left: too late"),
    "plays_one_match": ("returns", "exited with status 0 after an End with `more`"),
    "lingers": ("exits", "still running"),
    "exits_badly": ("exits", "status 3 after a complete match"),
}


@pytest.fixture(scope="module")
def faulty_command(protocol, tmp_path_factory):
    """The command line of faulty_agent.py, without its final FAULT argument."""
    proto_file = protocol.get_message_class("Join").DESCRIPTOR.file
    descriptor_set = descriptor_pb2.FileDescriptorSet()
    for file in (*proto_file.dependencies, proto_file):
        file.CopyToProto(descriptor_set.file.add())
    path = tmp_path_factory.mktemp("faulty") / "play.binpb"
    path.write_bytes(descriptor_set.SerializeToString())
    return [sys.executable, Path(__file__).with_name("faulty_agent.py"), path]


def parse_scores(output):
    """{trial: (regret, growth)}, where a growth that is not shown counts as 0."""
    rows = re.findall(r"^  (.+?)  +(-?[\d.]+) +(\S+) +[a-z]", output, re.MULTILINE)
    return {
        name: (float(regret), 0 if growth == "-" else float(growth))
        for name, regret, growth in rows
    }


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_agent_fails_with_the_name_of_the_rule(hannan, faulty_command, fault):
    rule, detail = FAULTS[fault]
    timeout = 3 if fault in ("falls_silent", "lingers") else 20
    check = hannan.start("check", "--timeout", timeout, "--", *faulty_command, fault)
    check.expect_failure(f"broke the rule `{rule}`", detail)
    trials = {"plays_one_replica": "7 replicas", "plays_one_match": "two matches with hidden ends"}
    trial = trials.get(fault, "1 replica")
    assert check.stdout.splitlines()[-1] == f"FAILED   3 actions, vector, {trial}"


def test_every_documented_rule_has_a_faulty_agent():
    documented = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/check.md").read_text(), re.MULTILINE)
    assert set(documented) == {rule for rule, _ in FAULTS.values()}


def test_an_agent_that_never_joins_times_out(hannan):
    hannan.start("check", "--timeout", 0.1, "--", "sleep", 60).expect_failure(
        "`joins`", "within 0.1 s"
    )


def test_declining_every_seat_fails_the_check(hannan, faulty_command):
    check = hannan.start("check", "--", *faulty_command, "declines_everything")
    check.popen.wait(120)
    check.expect_failure("declares every kind of seat unsupported")


def test_an_agent_that_does_not_learn_passes_with_linear_regret(hannan, faulty_command):
    output = hannan.start("check", "--", *faulty_command, "none").expect_success(120).stdout
    trials = re.findall(r"^(ok|skipped) +(.+)", output, re.MULTILINE)
    assert {verdict for verdict, _ in trials} == {"ok", "skipped"}
    for verdict, name in trials:
        assert (verdict == "ok") == bool(
            re.match(r"[\d,]+ actions, vector(?!, a context)", name)
        ), name

    scores = parse_scores(output)
    assert len(scores) == 3  # Declined trials are not scored.
    # Action 0 is the better one, by 0.7 - 0.4, in a quarter of the replicas. The sd is 9.
    regret, growth = scores["4 actions, vector, stationary"]
    assert regret == pytest.approx(2000 * 0.3 * 3 / 4, abs=40)
    assert growth == pytest.approx(1, abs=0.1)
    # The adaptive opponent pays 1 for every action but the one that it expects.
    assert scores["4 actions, vector, adaptive"] == (2000, 1)


def test_the_default_learners_pass_every_trial_with_sublinear_regret(hannan):
    output = hannan.start("check", "--", BINARY, "agent", "--quiet").expect_success(120).stdout
    assert "41 trials passed, 0 skipped" in output
    scores = parse_scores(output)
    assert len(scores) == 16
    for opponent in ("stationary", "switching", "adaptive"):
        # AdaHedge's bound for T rounds, K actions and payoffs in [0, 1] is
        # sqrt(T ln K) + 4/3 ln K + 2 = 56.5.
        regret, growth = scores[f"4 actions, vector, {opponent}"]
        assert regret < 56.5
        assert growth < 0.8


DILEMMA = {
    "game": {"normal_form": {"payoffs": [[[3, 0], [5, 1]], [[3, 5], [0, 1]]]}},
    "feedback": {"reveal_actions": True},
    "rounds": 10,
    "replicas": 2,
}
TIT_FOR_TAT_COMMAND = [BINARY, "agent", "--quiet", "--learner", "tit_for_tat"]


def write_class_file(directory, content):
    path = directory / "class.yaml"
    path.write_text(json.dumps(content))
    return path


def parse_payoffs(check):
    lines = re.findall(
        r"^ok .*, (seat .*): payoff (\S+)$", check.expect_success().stdout, re.MULTILINE
    )
    return {name: float(payoff) for name, payoff in lines}


def test_tit_for_tat_passes_a_tournament_whose_roster_and_submissions_are_absent(hannan, tmp_path):
    baselines = [
        {"name": "dove", "learner": "constant"},
        {"name": "hawk", "learner": {"constant": {"action": 1}}},
    ]
    rules = {"roster": "no.csv", "agents": "no", "baselines": baselines, "games": [DILEMMA]}
    check = hannan.start(
        "check", "--tournament", write_class_file(tmp_path, rules), "--", *TIT_FOR_TAT_COMMAND
    )
    # The hawk exploits it once, and then each earns 1 in nine rounds of ten.
    assert parse_payoffs(check) == {
        f"seat {seat}, against {name}": payoff
        for seat in (0, 1)
        for name, payoff in (("dove", 3), ("hawk", 0.9))
    }


def test_without_baselines_the_rival_is_the_default_learner(hannan, tmp_path):
    path = write_class_file(tmp_path, {"games": [DILEMMA]})
    check = hannan.start("check", "--tournament", path, "--seat", 1, "--", *TIT_FOR_TAT_COMMAND)
    assert list(parse_payoffs(check)) == ["seat 1, against default"]


def test_a_spec_is_played_against_its_own_learners(hannan, tmp_path):
    players = [{"learner": "grim_trigger"}, {"learner": {"constant": {"action": 1}}}]
    path = write_class_file(tmp_path, DILEMMA | {"players": players})
    check = hannan.start("check", "--spec", path, "--", *TIT_FOR_TAT_COMMAND)
    assert parse_payoffs(check) == {"seat 0": 0.9, "seat 1": 3}


@pytest.mark.parametrize(
    ("fault", "detail"),
    [
        ("never_connects", "exited with status 0 and sent no Join"),
        ("has_no_token", "HANNAN_TOKEN"),
        ("counts_from_one", "round 2: rejected"),
        ("falls_silent", "round 2: missed the deadline"),
        ("crashes", "round 2: disconnected"),
        ("gives_up", "round 2: left: bored"),
        ("plays_one_match", "no Join after an End with `more`"),
        ("exits_badly", "status 3 after the last End"),
    ],
)
def test_a_fault_in_the_games_of_a_tournament_fails(
    hannan, faulty_command, tmp_path, fault, detail
):
    path = write_class_file(tmp_path, {"games": [DILEMMA]})
    hannan.start("check", "--tournament", path, "--", *faulty_command, fault).expect_failure(detail)


def test_a_seat_that_no_game_has_is_refused(hannan, tmp_path):
    path = write_class_file(tmp_path, DILEMMA)
    hannan.start("check", "--spec", path, "--seat", 2, "--", "true").expect_failure(
        "no game has a seat 2"
    )


def test_the_examples_in_the_documentation_run(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    test_docs.test_a_page_works("check.md", monkeypatch)
