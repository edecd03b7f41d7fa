"""What `instructions` and `reveal_game` tell a seat, and what they do not."""

import json
from dataclasses import replace

import numpy as np
import pytest

import hannan as sdk
from e2e.support import ROOT
from python.agents import COURNOT_GAME, KELLY_GAME

SEED = 987654321
PRICING = {"qualities": [2, 2.5], "costs": [1, 1.25], "mu": 0.25, "outside": 0.5}
PRIVATE_VALUES = [{"count": 2, "uniform": {"upper": 2}}, {"listed": {"values": [0.5, 1]}}]
ROUTING = {
    "network": str(ROOT / "examples/routing/bridge_net.tntp"),
    "trips": str(ROOT / "examples/routing/bridge_trips.tntp"),
}
# Each game, with phrases of the rules that its last player is told.
GAMES = {
    "classic": ("battle_of_the_sexes", ["you are player 1", "\nfootball, football: 1, 2"]),
    "random": ({"random": {"actions": [2, 3, 2], "seed": SEED}}, ["3 players", "\n1, 2, 0: 0."]),
    "large": ({"random": {"actions": [40, 40]}}, ["too large to list"]),
    "file": ({"file": "secret_name.csv"}, ["\nup, right: 2, -2"]),
    "mixed": ({"classic": "stag_hunt", "mixed": True}, ["stag, hare: 0, 3", "a probability"]),
    "cournot": (COURNOT_GAME, ["price is 10 - 1 * (", "Player 1 has unit cost 1.5 and capacity 4"]),
    "kelly": (KELLY_GAME, ["Resource 1 has quantity 1", "value 2 per unit and budget 2"]),
    "congestion": (
        {
            "congestion": {
                "costs": [[1, 2, 3], [4]],
                "groups": [{"count": 3, "routes": [[0], [0, 1]]}],
            }
        },
        ["costs 1 + 2 * n + 3 * n^2.", "Each of players 0 to 2 has the routes [0], [0, 1]."],
    ),
    "price interval": ({"pricing": PRICING}, ["any number from", "exp(0.5 / 0.25)", "quality 2.5"]),
    "price grid": ({"pricing": PRICING | {"prices": {"count": 5}}}, ["one of 5 evenly spaced"]),
    "first price": (
        {"auction": {"price": "first", "values": [1, 2]}},
        ["pays its own bid", "21 evenly spaced numbers from 0 to 2", "Player 1 has value 2."],
    ),
    "second price": (
        {"auction": {"price": "second", "values": [1, 2], "reserve": 0.5, "bids": {"count": 0}}},
        ["pays the highest other bid", "reserve price of 0.5", "any number from 0 to 2"],
    ),
    "all pay": (
        {"auction": {"price": "all_pay", "private_values": PRIVATE_VALUES, "budgets": [3, 4, 5]}},
        ["Every player pays", "0 to 1 has a value drawn uniformly", "from 0.5, 1 with", "3, 4, 5"],
    ),
    "cycle": (
        {"states": {"games": ["stag_hunt", "matching_pennies"], "switch_every": 2}},
        ["not told the state", "each for 2 rounds", "State 1:\n", "heads, tails: -1, 1"],
    ),
    "chain": (
        {
            "states": {
                "games": [{"random": {"actions": [2, 2], "seed": SEED + n}} for n in (0, 1)],
                "transitions": [[0.25, 0.75], [1, 0]],
                "observed": True,
            },
            "mixed": True,
        },
        ["are told the state", "are 0.25, 0.75."],
    ),
}


class SeatRecorder(sdk.Agent):
    def start(self, seat):
        self.seat = seat
        raise sdk.Unsupported("only the seat is needed")

    def see(self, context):
        pass

    def act(self, round):
        raise AssertionError


def get_seat(game, player=0, play=sdk.simulate, **spec_fields):
    agent = SeatRecorder()
    with pytest.raises(sdk.Unsupported):
        play({"game": game, "rounds": 6, "seed": SEED} | spec_fields, {player: agent})
    return agent.seat


def play_uniformly(game, player_count):
    players = [{"count": player_count, "learner": "uniform"}]
    spec = {"game": game, "players": players, "rounds": 6, "replicas": 8, "trace": ["payoff"]}
    results = sdk.simulate(spec | {"seed": 1})
    return [results.trace("payoff", player) for player in range(player_count)]


@pytest.mark.parametrize("name", GAMES)
def test_a_game_is_revealed_as_text_and_as_parameters_that_define_it(name, tmp_path):
    (tmp_path / "secret_name.csv").write_text(",left,right\nup,1,2\ndown,3,4\n")
    game, phrases = GAMES[name]
    player_count = len(sdk.simulate({"game": game, "rounds": 1}).summary["players"])
    seat = get_seat(game, player_count - 1, feedback={"reveal_game": True})
    assert [phrase for phrase in phrases if phrase not in seat.rules] == []
    revealed_text = seat.rules + json.dumps(seat.parameters)
    assert str(SEED)[:-1] not in revealed_text
    assert "secret_name" not in revealed_text
    np.testing.assert_allclose(
        play_uniformly(seat.parameters, player_count), play_uniformly(game, player_count)
    )


def test_a_road_network_is_revealed_without_its_files_or_closed_links():
    game = {"routing": ROUTING | {"closed_links": [[2, 3]]}}
    seat = get_seat(game, feedback={"reveal_game": True})
    assert sorted(seat.labels) == ["1-2-4", "1-3-4"]
    assert "from 1 to 2 takes the time 10 * (1 + 1 * (f / 1000)^1) + 0." in seat.rules
    routing = seat.parameters["routing"]
    assert routing["trips"] == [{"origin": 1, "destination": 4, "demand": 4000}]
    ends = [(link["from"], link["to"]) for link in routing["links"]]
    assert ends == [(1, 2), (1, 3), (2, 4), (3, 4)]


def test_the_rules_depend_on_neither_the_seed_nor_the_hidden_end():
    game, feedback = GAMES["all pay"][0], {"reveal_game": True}
    seat = get_seat(game, feedback=feedback)
    other = get_seat(game, feedback=feedback, seed=1, stop={"chance": 0.5, "after": 2})
    assert replace(other, key=seat.key) == seat
    assert other.parameters == seat.parameters


@pytest.mark.parametrize("play", [sdk.simulate, sdk.run])
def test_a_seat_is_told_only_what_the_spec_asks_for(play):
    def list_descriptions(**spec_fields):
        seat = get_seat("stag_hunt", play=play, **spec_fields)
        names = {"instructions", "labels", "revealed_labels", "rules", "parameters", "game"}
        return {name: getattr(seat, name) for name in names if getattr(seat, name)}

    labels, text = ("stag", "hare"), 'Hunt "well".\n価格'
    assert list_descriptions(feedback={"reveal_actions": True}) == {}
    assert list_descriptions(instructions=text) == {"instructions": text, "labels": labels}
    assert list_descriptions(instructions=text, feedback={"reveal_actions": True}) == {
        "instructions": text,
        "labels": labels,
        "revealed_labels": (labels, labels),
    }
    revealed = list_descriptions(feedback={"reveal_game": True})
    assert revealed.keys() == {"labels", "rules", "parameters", "game"}
    assert list_descriptions(players=[{}, {"feedback": {"reveal_game": True}}]) == {}


def test_what_cannot_be_revealed_is_refused_with_its_field():
    with pytest.raises(sdk.HannanError, match=r"instructions.*65537 bytes"):
        sdk.simulate({"game": "stag_hunt", "rounds": 1, "instructions": "x" * 65537})
    mechanism = sdk.Mechanism(lambda actions: [actions[0][:, 0]], [sdk.Box(0, 1)])
    spec = {"game": mechanism, "players": [{"feedback": {"reveal_game": True}}], "rounds": 1}
    with pytest.raises(sdk.HannanError, match=r"players\[0\].feedback.reveal_game.*`instructions`"):
        sdk.simulate(spec)
