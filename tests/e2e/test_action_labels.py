"""Tables that describe the same actions are aligned by their labels."""

import pytest

from .specs import make_spec

ROW_PAYOFFS = ",cooperate,defect\ncooperate,3,0\ndefect,5,1\n"
FILES = {"file": "row.csv", "column_file": "column.csv"}


def play_profile(hannan, game, row, column):
    """Returns both payoffs of one profile of actions."""
    points = [[1 - action, action] for action in (row, column)]
    constants = [{"point": point} for point in points]
    if not game.get("mixed"):
        constants = [{"action": row}, {"action": column}]
    players = [{"learner": {"constant": constant}} for constant in constants]
    final = hannan.play_match(
        "simulate", make_spec(game, players=players, replicas=1, rounds=10)
    ).read_final()
    return final["payoff", 0][0], final["payoff", 1][0]


@pytest.mark.parametrize(
    "column_payoffs",
    [
        ",defect,cooperate\ndefect,1,0\ncooperate,5,3\n",
        ",defect,cooperate\ncooperate,5,3\ndefect,1,0\n",
        ",C,D\nC,3,5\nD,0,1\n",
        "3,5\n0,1\n",
    ],
    ids=["both reversed", "columns reversed", "other names", "no labels"],
)
def test_a_column_file_follows_the_labels_of_the_file(hannan, column_payoffs):
    hannan.write_file("row.csv", ROW_PAYOFFS)
    hannan.write_file("column.csv", column_payoffs)
    assert play_profile(hannan, FILES, 0, 0) == (3, 3)
    assert play_profile(hannan, FILES, 0, 1) == (0, 5)


@pytest.mark.parametrize("mixed", [False, True])
def test_states_follow_the_labels_of_the_first(hannan, mixed):
    hannan.write_file("first.csv", ",cooperate,defect\ncooperate,3 3,0 5\ndefect,5 0,1 1\n")
    hannan.write_file("second.csv", ",defect,cooperate\ncooperate,0 7,3 3\ndefect,1 1,5 0\n")
    states = {"games": [{"file": "first.csv"}, {"file": "second.csv"}], "switch_every": 1}
    game = {"states": states, "mixed": mixed}
    assert play_profile(hannan, game, 0, 0) == (3, 3)
    assert play_profile(hannan, game, 0, 1) == (0, 6)


def test_labels_that_match_only_in_part_are_refused(hannan):
    hannan.write_file("row.csv", ROW_PAYOFFS)
    hannan.write_file("column.csv", ",defect,help\ndefect,1,0\nhelp,5,3\n")
    hannan.start_match("simulate", make_spec(FILES)).expect_failure(
        "column.csv", "'defect'", "same, distinct labels"
    )
    states = {"games": [{"file": "row.csv"}, {"file": "column.csv"}], "switch_every": 1}
    hannan.start_match("simulate", make_spec({"states": states})).expect_failure(
        "games[1]", "'defect'"
    )


def test_a_transposed_column_file_is_refused(hannan):
    hannan.write_file("row.csv", ",left,right\nup,3,0\ndown,5,1\n")
    hannan.write_file("column.csv", ",up,down\nleft,3,0\nright,5,1\n")
    hannan.start_match("simulate", make_spec(FILES)).expect_failure(
        "column.csv", "rows and columns are swapped"
    )
