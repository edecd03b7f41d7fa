"""A tournament's input: the roster, the directory of agents and the rules."""

import itertools

import pytest

from e2e.tournaments import (
    SHORT_SPEC,
    compute_standings,
    make_agent_command,
    make_baselines,
    read_standings,
    start_tournament,
    wait_for_entrant_tokens,
    write_roster,
)


def start_with_roster(hannan, content):
    (hannan.directory / "roster.csv").write_bytes(content)
    return start_tournament(hannan, {"roster": "roster.csv", "games": [SHORT_SPEC]}, "--practice")


@pytest.mark.parametrize(
    "text",
    [
        "name\nTeam 1\nÉquipe 2",
        "\ufeffName,Command\r\nTeam 1,\r\nÉquipe 2,\r\n,\r\n",
        "ID;Full name;Mark\n1;Team 1;1,5\n2;Équipe 2;2,5\n",
        "sep=;\nID;Name\n1;Team 1\n2;Équipe 2\n",
        "ID\tStudent\n1\tTeam 1\n2\tÉquipe 2\n",
        'Games 101,,\n,,\nLast name,First name,Notes\n1,Team,"a, b\nc"\n2,Équipe,\n',
        ',name\n,"  Team   1 "\n\n,name\n,Équipe 2\n',
        "Name,First name\n1,Team\n2,Équipe\n",
        "Name,Surname\nTeam,1\nÉquipe,2\n",
        "Name,First name\nTeam 1,Team\nÉquipe 2,Équipe\n",
        "Student,ID,Quiz\n,,Manual Posting\n    Points Possible,,10\nTeam 1,1,9\nÉquipe 2,2,8\n",
        'name\n"Team" 1\n"Équipe 2"\n',
    ],
)
def test_a_roster_is_read_as_spreadsheets_save_it(hannan, text):
    assert list(wait_for_entrant_tokens(start_with_roster(hannan, text.encode()))) == [
        "Team 1",
        "Équipe 2",
    ]


@pytest.mark.parametrize(
    ("content", "phrases"),
    [
        (b"Team 1\nTeam 2\n", ["roster.csv:1", "`name`"]),
        (b"name\n", ["roster.csv:1", "no name follows"]),
        (b"name\nTeam 1\nTeam 2\nTeam 1\n", ["roster.csv:4", "line 2"]),
        (b"name,id\nTeam 1,1\n,2\n", ["roster.csv:3", "no name"]),
        (b"name\nTeam 1\nTeam, 2\n", ["roster.csv:3", "in quotes"]),
        (b'name\nTeam 1\n"Team 2\n', ["roster.csv:3", "never closed"]),
        (b"name,command\nTeam 1,run 'a\n", ["roster.csv:2", "never closed"]),
        ("name\nTeam 1\nÉquipe 2\n".encode("cp1252"), ["roster.csv:3", "UTF-8"]),
        (b"PK\x03\x04\x14\x00", ["roster.csv", "is a workbook"]),
        (b"name\nTeam 1\n", ["2 seats", "add baselines"]),
        (b"name\n" + b"".join(b"Team %d\n" % n for n in range(501)), ["500 entrants"]),
        (b"name\n" + b"".join(b"Team %d\n" % n for n in range(400)), ["`sample`"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_a_bad_roster_is_refused_with_its_line_and_the_fix(hannan, content, phrases):
    server = start_with_roster(hannan, content).expect_failure(*phrases)
    assert not server.results.path.exists()


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        ({"games": []}, "needs at least one"),
        ({"games": [SHORT_SPEC | {"seed": 1}]}, "no `seed`"),
        ({"deadlines": {"on_fault": "wait"}}, "random or repeat"),
        ({"baselines": [{"learner": "hedge"}] * 2}, "rename one"),
        ({"baselines": [{}, {"learner": "mirror_descent"}]}, "baselines[1]"),
        ({"roster": "missing.csv"}, "missing.csv"),
        ({"agents": "missing"}, "missing"),
    ],
)
def test_bad_rules_are_refused(hannan, change, phrase):
    rules = {"baselines": make_baselines({"A": 0, "B": 1}), "games": [SHORT_SPEC]}
    start_tournament(hannan, rules | change).expect_failure(phrase)


def test_each_program_in_the_agents_directory_is_an_entrant(hannan):
    directory = hannan.directory / "agents"
    format_shell_script = "#!/bin/sh\necho started\nexec {}\n".format
    format_python_script = (
        "import os, shlex\nwords = shlex.split({!r})\nos.execv(words[0], words)\n".format
    )
    for name, text in {
        "a.sh": format_shell_script(make_agent_command(1)),
        "b.py": format_python_script(make_agent_command(2)),
        "c/run": format_shell_script(make_agent_command(3)),
        "d/agent.py": format_python_script(make_agent_command(4)),
        "_shared.py": "",
        "notes.txt": "",
    }.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
        (directory / name).chmod(0o755 if text.startswith("#!") else 0o644)
    rules = {"agents": "agents", "games": [SHORT_SPEC]}
    server = start_tournament(hannan, rules).expect_success()
    actions = {"a": 1, "b": 2, "c": 3, "d": 4}
    assert read_standings(server) == compute_standings(
        actions, itertools.permutations(actions, 2), rounds=5
    )
    assert (server.results.path / "logs/0-a.log").read_text().count("started") == 1

    (directory / "empty").mkdir()
    start_tournament(hannan, rules).expect_failure("agents/empty", "no agent.py")


def test_names_stay_text_in_every_csv_file(hannan):
    names = ["=1+1", "+2", "-3", "@SUM(A1)", 'Team "4", a;b', "../../Team 5"]
    write_roster(hannan, dict.fromkeys(names, make_agent_command(0)))
    server = start_tournament(
        hannan, {"roster": "roster.csv", "games": [SHORT_SPEC], "sample": 1}
    ).expect_success()
    cells = {"'" + name for name in names[:4]} | set(names[4:])
    assert set(wait_for_entrant_tokens(server)) == set(read_standings(server)) == cells
    for column in ("entrant", "opponent"):
        assert {row[column] for row in server.results.read_rows("head_to_head.csv")} == cells
    assert len(list(server.results.path.glob("logs/*.log"))) == len(names)
