"""Bad input is refused before play, with the file, the line and the cause."""

import pytest

from e2e.specs import make_spec

VALID_SPEC = """\
game:
  normal_form:
    payoffs:
      - [[3, 0], [5, 1]]
      - [[3, 5], [0, 1]]
rounds: 5
"""
NFG = 'NFG 1 R "title" {"a" "b"} {2 2}\n1 2 3 4\n'

BAD_SPECS = {
    "unknown_field": (VALID_SPEC + "replicsa: 3\n", 7, ["replicsa", "Did you mean 'replicas'"]),
    "unknown_learner": (
        VALID_SPEC + "players:\n  - {}\n  - learner: {hegde: {}}\n",
        9,
        ["hegde", "Did you mean 'hedge'"],
    ),
    "no_space_after_a_colon": (
        VALID_SPEC + "feedback: {kind:bandit}\n",
        7,
        ["space after the colon"],
    ),
    "command_as_one_string": (
        VALID_SPEC + "players:\n  - {}\n  - command: python3 mine.py\n",
        9,
        ["command", "[python3, agent.py]"],
    ),
    "too_many_players": (VALID_SPEC + "players:\n  - count: 3\n", 7, ["3 seats", "2 players"]),
    "too_few_players": (VALID_SPEC + "players:\n  - {}\n", 7, ["1 seat", "2 players"]),
    "learner_for_other_feedback": (
        VALID_SPEC + "players:\n  - {}\n  - learner: {epsilon_hedge: {}}\n",
        9,
        ["epsilon_hedge", "needs bandit feedback"],
    ),
    "learner_for_other_actions": (
        VALID_SPEC + "players:\n  - {}\n  - learner: {mirror_descent: {}}\n",
        9,
        ["mirror_descent", "needs continuous actions"],
    ),
    "nan_payoff": (VALID_SPEC.replace("[0, 1]", "[.nan, 1]"), 5, ["payoffs[1][1][0]", "finite"]),
    "infinite_payoff": (
        VALID_SPEC.replace("[5, 1]", "[5, .inf]"),
        4,
        ["payoffs[0][1][1]", "finite"],
    ),
    "tab_indent": (VALID_SPEC + "players:\n\t- {}\n", 8, ["YAML", "spaces"]),
    "missing_game_file": ("rounds: 5\ngame: {file: gone.nfg}\n", 2, ["gone.nfg", "No such file"]),
}

BAD_GAMES = {
    "truncated.nfg": (NFG + "5", 3, "is it truncated?"),
    "infinite.nfg": (NFG + "5 6 1e999 8\n", 3, "1e999"),
    "nan.csv": ("1,2\nnan,4\n", 2, "finite"),
    "truncated.csv": ("1,2,3\n4,5,6\n7,8", 3, "2 cells"),
}


def assert_refused(match, *phrases):
    match.expect_failure(*phrases)
    assert not match.results.path.exists()


@pytest.mark.parametrize("command", ["run", "simulate"])
@pytest.mark.parametrize(("text", "line", "phrases"), BAD_SPECS.values(), ids=BAD_SPECS)
def test_a_bad_spec_is_refused_with_its_line_and_cause(hannan, command, text, line, phrases):
    match = hannan.start_match(command, hannan.write_file("bad.yaml", text))
    assert_refused(match, f"bad.yaml:{line}:", *phrases)


def test_serve_refuses_a_bad_spec_before_it_listens(hannan):
    server = hannan.serve(hannan.write_file("bad.yaml", VALID_SPEC + "replicsa: 3\n"))
    assert_refused(server, "bad.yaml:7:")
    assert server.stdout == ""


@pytest.mark.parametrize("name", BAD_GAMES)
def test_a_bad_game_file_is_refused_with_its_line_and_cause(hannan, name):
    text, line, cause = BAD_GAMES[name]
    hannan.write_file(name, text)
    assert_refused(hannan.start_match("run", make_spec({"file": name})), f"{name}:{line}:", cause)


def write_wide_spec(hannan, actions, replicas):
    hannan.write_file("wide.csv", ",".join(["1"] * actions) + "\n")
    return hannan.write_file(
        "big.yaml", f"game: {{file: wide.csv}}\nrounds: 1\nreplicas: {replicas}\n"
    )


@pytest.mark.parametrize("command", ["run", "simulate"])
def test_a_match_too_big_for_memory_is_refused(hannan, command):
    oversized_spec = write_wide_spec(hannan, actions=100_000, replicas=10_000_000)
    assert_refused(hannan.start_match(command, oversized_spec), "big.yaml:3:", "memory", "at most")


def test_a_match_too_big_for_a_message_is_refused(hannan):
    oversized_spec = write_wide_spec(hannan, actions=1024, replicas=(64 << 20) // (8 * 1024))
    assert_refused(hannan.start_match("run", oversized_spec), "big.yaml:3:", "64 MiB", "at most")


def test_a_bad_override_is_attributed_to_the_command_line(hannan):
    match = hannan.start_match("run", make_spec(), "--set", "ronuds=5")
    assert_refused(match, "--set", "Did you mean 'rounds'")


def test_a_missing_spec_is_named(hannan):
    assert_refused(hannan.start_match("run", "gone.yaml"), "gone.yaml", "No such file")


def test_an_agent_command_that_cannot_start_is_named(hannan):
    path = hannan.write_file("bad.yaml", VALID_SPEC + "players:\n  - {}\n  - command: [./gone]\n")
    assert_refused(hannan.start_match("run", path), "bad.yaml:9:", "cannot start './gone'")
