"""Specs from Python, and results as frames."""

import gc
import html
import shutil
import subprocess

import numpy as np
import pytest

import hannan as sdk
from e2e.support import BINARY, ROOT
from hannan._protocol import messages
from python.agents import COURNOT_GAME, SMALL_SPEC, ScriptedAgent


def test_a_file_plays_as_on_the_command_line(hannan):
    path = ROOT / "examples/cournot.yaml"
    expected = hannan.play_match("simulate", path, "--set", "rounds=50").read_final()
    sdk.simulate(path, overrides={"rounds": 50}, out="kept", threads=2)
    results = sdk.load("kept")
    assert results["regret"][2].tolist() == expected["regret", 2]
    assert results["distance_sq"].tolist() == expected["distance_sq", None]
    assert results.metrics["round"].max() == 50
    assert results.final.equals(sdk.run(path, overrides={"rounds": 50}).final)
    assert html.escape((results.path / "report.html").read_text()) in results._repr_html_()
    with pytest.raises(KeyError, match=r"there are .*regret"):
        results["regrets"]


def test_payoffs_too_large_for_a_spec_keep_their_order_and_labels():
    payoffs = np.random.default_rng(0).normal(size=(3, 50, 40, 40))
    names = ['The "first"', "Zoë \\", "C"]
    game = {"normal_form": {"payoffs": payoffs, "players": names}}
    agents = [ScriptedAgent([action]) for action in (3, 17, 38)]
    results = sdk.run({"game": game, "rounds": 1}, agents)
    np.testing.assert_array_equal(agents[1].feedbacks[0].values[0], payoffs[1, 3, :, 38])
    assert [player["name"] for player in results.summary["players"]] == names


@pytest.mark.parametrize("actions", [3, 300])
def test_pairs_are_by_row_and_column(actions):
    pairs = np.random.default_rng(0).normal(size=(actions, actions, 2))
    spec = {"game": {"normal_form": {"pairs": pairs}}, "rounds": 1}
    results = sdk.run(spec, [ScriptedAgent([2]), ScriptedAgent([1])])
    assert results["payoff"].loc[0].tolist() == pytest.approx(pairs[2, 1])


def test_an_array_is_by_player_even_if_it_looks_like_pairs():
    payoffs = np.array([[[3, 3], [0, 5]], [[5, 0], [1, 1]]])
    for game in (payoffs, payoffs.tolist(), {"normal_form": {"payoffs": payoffs}}):
        results = sdk.run({"game": game, "rounds": 1}, [ScriptedAgent([0]), ScriptedAgent([1])])
        assert results["payoff"].loc[0].tolist() == [3, 0]


PAIRS_LOOKALIKE = np.array([[[3, 3], [0, 5]], [[5, 0], [1, 1]]])
LOOKALIKE_GAME = {"normal_form": {"payoffs": PAIRS_LOOKALIKE}}


@pytest.mark.parametrize(
    ("game", "overrides"),
    [
        ({"normal_form": {"payoffs": list(PAIRS_LOOKALIKE)}}, {}),
        ({"states": {"games": [LOOKALIKE_GAME] * 2, "switch_every": 1}}, {}),
        ("stag_hunt", {"game": LOOKALIKE_GAME}),
        (np.zeros((2, 2, 2)), {"game.normal_form": LOOKALIKE_GAME["normal_form"]}),
        (np.zeros((2, 2, 2)), {"game.normal_form.payoffs": PAIRS_LOOKALIKE}),
    ],
    ids=["list_of_arrays", "states", "override_game", "override_form", "override_payoffs"],
)
def test_an_array_is_by_player_wherever_it_is_given(game, overrides):
    agents = [ScriptedAgent([0]), ScriptedAgent([1])]
    results = sdk.simulate({"game": game, "rounds": 2}, agents, overrides=overrides)
    assert results["payoff"].loc[0].tolist() == [3, 0]


@pytest.mark.parametrize(
    "axis", [{"game": [LOOKALIKE_GAME]}, {"game.normal_form.payoffs": [PAIRS_LOOKALIKE]}]
)
def test_a_swept_array_is_by_player(axis):
    players = [{"learner": {"constant": {"action": action}}} for action in (0, 1)]
    spec = {"game": np.zeros((2, 3, 3)), "players": players, "rounds": 1}
    for _ in range(2):  # The second call resumes.
        results = sdk.sweep(spec | {"sweep": axis}, out="out")
        assert results.table.query("metric == 'payoff'")["mean"].tolist() == [3, 0]


def test_files_in_a_dict_are_relative_to_the_current_directory(tmp_path):
    (tmp_path / "game.nfg").write_text('NFG 1 R "Tiny" { "A" "B" } { 1 1 }\n3 4\n')
    results = sdk.simulate({"game": {"file": "game.nfg"}, "rounds": np.int64(1)})
    assert results["payoff"].loc[0].tolist() == [3, 4]


def test_overrides_of_a_dict_are_relative_to_the_current_directory(tmp_path):
    (tmp_path / "game.csv").write_text("3|4,3|4\n")
    for overrides in ({"game.file": "game.csv"}, {"game": {"file": "game.csv"}}):
        assert sdk.simulate(SMALL_SPEC, overrides=overrides)["payoff"].loc[0].tolist() == [3, 4]
    (tmp_path / "agent").symlink_to(BINARY)
    players = [{"count": 2, "command": ["./agent", "agent", "--quiet"]}]
    assert sdk.run(SMALL_SPEC, overrides={"players": players}).complete


def test_a_road_network_in_a_dict_is_relative_to_the_current_directory():
    shutil.copytree(ROOT / "examples/routing", "roads")
    files = {"network": "roads/bridge_net.tntp", "trips": "roads/bridge_trips.tntp"}
    spec = {"game": {"routing": files | {"closed_links": [[2, 3]]}}, "rounds": 100}
    # Half of the 4,000 drivers take each route: 10 + 2000 / 100 + 50.
    assert sdk.simulate(spec)["travel_time"][0] == pytest.approx(80)
    swept = sdk.sweep(spec | {"sweep": {"game.routing.trips": [files["trips"]]}}).table
    assert swept.query("metric == 'travel_time'")["mean"].tolist() == pytest.approx([80])


def test_a_temporary_directory_has_the_lifetime_of_its_results():
    results = sdk.simulate(SMALL_SPEC)
    results.save("copy")
    path = results.path
    del results
    gc.collect()
    assert not path.exists()
    assert sdk.load("copy").complete


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sdk.simulate(SMALL_SPEC | {"round": 3}), "^spec: .*round"),
        (lambda: sdk.run(SMALL_SPEC | {"rounds": -1}, [ScriptedAgent(0)]), "^spec: rounds"),
        (lambda: sdk.simulate(SMALL_SPEC, {5: ScriptedAgent(0)}), "5"),
        (lambda: sdk.simulate(SMALL_SPEC | {"players": [{"command": ["a"]}, {}]}), "command"),
        (lambda: sdk.run(SMALL_SPEC, {5: ScriptedAgent(0)}), "5"),
        (lambda: sdk.run(SMALL_SPEC, [ScriptedAgent(0)] * 2), "one agent has two seats"),
        (
            lambda: sdk.run(
                SMALL_SPEC | {"players": [{"count": 2, "external": True}]}, [ScriptedAgent(0)]
            ),
            "seat 1 is external",
        ),
        (lambda: sdk.simulate({"game": np.zeros((200, 200))}), r"got \(200, 200\)"),
        (lambda: sdk.simulate({"game": COURNOT_GAME, "rounds": object()}), "cannot hold"),
        (lambda: sdk.run(SMALL_SPEC | {"players": [ScriptedAgent(0), {}]}), "agents={0: agent}"),
        (lambda: sdk.run(SMALL_SPEC | {"game": lambda a, b: (a, b)}), "hannan.Mechanism"),
        (lambda: sdk.simulate("absent.yaml"), "absent.yaml"),
        (lambda: sdk.load("."), "not a match's directory"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(sdk.HannanError, match=message):
        call()


def test_a_missing_program_is_explained(monkeypatch):
    monkeypatch.setenv("HANNAN_BINARY", "absent")
    with pytest.raises(sdk.HannanError, match="HANNAN_BINARY is absent"):
        sdk.run(SMALL_SPEC)


def test_the_shipped_descriptors_match_the_proto(tmp_path):
    pytest.importorskip("grpc_tools")
    subprocess.run([ROOT / "scripts/python-descriptors", tmp_path / "fresh"], check=True)
    shipped = ROOT / "client/python/hannan/_protocol/play.binpb"
    assert shipped.read_bytes() == (tmp_path / "fresh").read_bytes(), (
        "run scripts/python-descriptors"
    )


def test_the_shipped_descriptors_read_a_seat_without_knowing_its_learner(request):
    pytest.importorskip("grpc_tools")
    protocol = request.getfixturevalue("protocol")
    sent = protocol.get_message_class("ServerMessage")(
        seat={"learner": {"hedge": {}}, "next_round": 3}
    )
    seat = messages.ServerMessage.FromString(sent.SerializeToString()).seat
    assert seat.next_round == 3
    assert not seat.learner.DESCRIPTOR.fields
