"""A game is parsed as its author intended, or refused with the cause."""

import json

import pytest

from e2e.specs import make_spec

PAIRS = [[[3, 3], [0, 5]], [[5, 0], [1, 1]]]
DILEMMA = [[[3, 0], [5, 1]], [[3, 5], [0, 1]]]
SIGNED_PAYOFFS = [[[-1, 2, 3], [-4, 5, 6]], [[1, -2, -3], [4, -5, -6]]]
MINUS, EN_DASH, EM_DASH = "\u2212", "\u2013", "\u2014"
EN_DASH_CSV = f"{EN_DASH}1,2,3\n{EN_DASH}4,5,6\n"


def inspect_payoffs(hannan, path):
    return json.loads(hannan.start("inspect", path, "--json").expect_success().stdout)["payoffs"]


def write_table_spec(hannan, **normal_form):
    return hannan.write_file("table.yaml", json.dumps(make_spec({"normal_form": normal_form})))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("g.csv", EN_DASH_CSV, SIGNED_PAYOFFS),
        ("g.tsv", f"{EM_DASH}1\t2\t3\n{MINUS}4\t5\t6\n", SIGNED_PAYOFFS),
        ("g.tsv", "(3,3)\t(0,5)\n(5,0)\t(1,1)\n", DILEMMA),
        ("g.csv", ";C;D\nC;(3,3);(0,5)\nD;(5,0);(1,1)\n", DILEMMA),
        ("g.csv", '"Dilemma" game\n,Player 2\n,"C",D\nC,3 3,0 5\nD,5 0,1 1\n', DILEMMA),
        ("g.csv", ",10%,20%\n10%,3 3,0 5\n20%,5 0,1 1\n", DILEMMA),
        ("g.csv", "策略1,3 3,0 5\n策略2,5 0,1 1\n", DILEMMA),
        ("g.csv", "0,125;1/2;1000\n", [[[0.125, 0.5, 1000]], [[-0.125, -0.5, -1000]]]),
        ("g.csv", "1 500,0 5\n", [[[1, 0]], [[500, 5]]]),
        ("g.nfg", f'NFG 1 R "" {{"a" "b"}} {{1 1}} {MINUS}1 {EN_DASH}2', [[[-1]], [[-2]]]),
        (
            "g.yaml",
            f"game: {{normal_form: {{pairs: [[[{MINUS}1, {EN_DASH}2]]]}}}}",
            [[[-1]], [[-2]]],
        ),
    ],
)
def test_a_file_is_read_as_typed(hannan, name, text, expected):
    assert inspect_payoffs(hannan, hannan.write_file(name, text)) == expected


@pytest.mark.parametrize(
    ("name", "text", "phrase"),
    [
        ("g.csv", "½,2,3\n¼,5,6\n", ":1: '½' could be a label or a payoff"),
        ("g.csv", "1 €,2,3\n4 €,5,6\n", ":1: '1 €' could be a label"),
        ("g.csv", "$1,$2\n3,4\n5,6\n", ":1: '$1' could be a label"),
        ("g.csv", ",My game\n1,2,3\n4,5,6\n", ":2: '1' could be a label"),
        ("g.csv", "1\t2\n1,000\t4\n", ":2: column 1: '1,000' may hold a thousands"),
        ("g.tsv", "2\n1,500\n", ":2: column 1: '1,500' may hold a thousands"),
        ("g.csv", "1.500;2\n3;4\n", "thousands"),
        ("g.csv", "1 000,2 000\n3 000,4 000\n", "thousands"),
        ("g.csv", "1,000,2\n3,000,4\n", "thousands"),
        ("g.csv", "1 500,2 500\n", "a pair of payoffs or one number"),
        ("g.csv", "1 1/2,2 1/4\n", "a pair of payoffs or one number"),
        ("g.csv", "3/3,1/4\n4/1,2/2\n", "a fraction or a pair"),
        ("g.csv", "3,3,0,5\n5,0,1,1\n", "2 x 2 table of pairs"),
        ("g.csv", ",,Player 2\n,,C,D\nPlayer 1,C,3 3,0 5\n,D,5 0,1 1\n", ":3: 'Player 1' looks"),
        ("g.csv", "Player 1,Player 2\n3,3\n0,5\n", "a player's heading"),
        ("g.csv", ",C,D\nCoopérer,1,2\nD,3,4\n", ":2: this line is not UTF-8"),
        ("g.nfg", 'NFG 1 R "Coopérer" {"a"} {1} 1', ":1: this line is not UTF-8"),
        ("g.yaml", "game: {normal_form: {payoffs: [[1]], actions: [[Coopérer]]}}", "not UTF-8"),
        ("g.efg", 'EFG 2 R "" {"a"}', "extensive form"),
        ("g.xlsx", "PK\x03\x04\x00", "is a workbook"),
    ],
)
def test_an_ambiguous_or_unreadable_file_is_refused(hannan, name, text, phrase):
    (hannan.directory / name).write_text(text, encoding="cp1252" if "é" in text else "utf-8")
    hannan.start("inspect", name).expect_failure(name, phrase)


def test_a_symmetric_game_is_accepted_though_its_pairs_would_be_constant_sum(hannan):
    coordination = [[[1, 0], [0, 1]]] * 2
    assert inspect_payoffs(hannan, write_table_spec(hannan, payoffs=coordination)) == coordination


def test_pairs_are_a_textbooks_table(hannan):
    assert inspect_payoffs(hannan, write_table_spec(hannan, pairs=PAIRS)) == DILEMMA
    wide = [[[1, 10], [2, 20], [3, 30]]]
    assert inspect_payoffs(hannan, write_table_spec(hannan, pairs=wide)) == [
        [[1, 2, 3]],
        [[10, 20, 30]],
    ]


@pytest.mark.parametrize(
    ("normal_form", "phrase"),
    [
        ({"pairs": PAIRS, "payoffs": DILEMMA}, "keep one"),
        ({"pairs": []}, "pairs"),
        ({"pairs": [PAIRS[0], [[1, 1]]]}, "pairs[1]"),
        ({"pairs": [[[1, 2, 3]]]}, "pairs[0][0]"),
        ({"pairs": [[[1, "x"]]]}, "pairs[0][0][1]"),
        ({"payoffs": [[[0, 0]] * 3] * 3}, "goes under `pairs`"),
    ],
)
def test_bad_pairs_are_refused(hannan, normal_form, phrase):
    hannan.start("inspect", write_table_spec(hannan, **normal_form)).expect_failure(phrase)


@pytest.mark.parametrize(
    ("matrices", "kind"),
    [
        (PAIRS, "symmetric"),
        ([[[2, 1], [0, 0]], [[0, 0], [1, 2]]], "symmetric"),
        ([[[0.1, 0.2], [0.3, 0]], [[0.7, -0.4], [1, -0.7]]], "constant-sum"),
        ([[[1, -1], [2, -2], [3, -3]], [[4, -4], [0, 0], [6, -6]]], "constant-sum"),
    ],
)
def test_pairs_under_payoffs_are_refused_with_the_equivalent_pairs_field(hannan, matrices, kind):
    refusal = hannan.start("inspect", write_table_spec(hannan, payoffs=matrices)).expect_failure(
        f"is {kind} only if"
    )
    suggested = json.loads(refusal.stderr.split("`pairs: ")[1].split("`")[0])
    assert inspect_payoffs(hannan, write_table_spec(hannan, pairs=suggested)) == matrices


@pytest.mark.parametrize("command", ["run", "simulate"])
def test_a_small_table_is_shown_as_read(hannan, command):
    path = write_table_spec(hannan, pairs=PAIRS, actions=[["C", "D"], ["L", "R"]])
    assert "L R C 3, 3 0, 5 D 5, 0 1, 1" in " ".join(
        hannan.start_match(command, path).expect_success().stdout.split()
    )
    assert hannan.start_match(command, path, "--quiet").expect_success().stdout == ""


@pytest.mark.parametrize(
    ("game", "version_1_payoffs", "current_payoffs"),
    [
        ({"file": "g.csv"}, [[[2, 3], [5, 6]], [[-2, -3], [-5, -6]]], SIGNED_PAYOFFS),
        ({"normal_form": {"payoffs": PAIRS}}, PAIRS, None),
    ],
)
def test_a_stored_match_is_parsed_by_the_rules_of_its_version(
    hannan, game, version_1_payoffs, current_payoffs
):
    hannan.write_file("g.csv", EN_DASH_CSV)
    for fields, expected in (({"version": 1}, version_1_payoffs), ({}, current_payoffs)):
        if expected:
            stored = hannan.play_match("run", make_spec(game, **fields)).path
            assert inspect_payoffs(hannan, stored / "spec.yaml") == expected
            hannan.start("replay", stored).expect_success()


def test_a_spec_without_a_version_resumes_a_match_of_version_1(hannan):
    match = make_spec({"normal_form": {"payoffs": PAIRS}})
    results = hannan.play_match("run", match | {"version": 1})
    expected = results.read_rows("metrics.csv")
    (results.path / "summary.json").unlink()
    assert hannan.play_match("run", match, out=results.path).read_rows("metrics.csv") == expected
