"""`start.from`, combined with seeds, overrides and incomplete matches."""

import pytest

import hannan as sdk
from python.agents import ScriptedAgent

DILEMMA = {"game": "prisoners_dilemma", "seed": 1}


def test_a_continued_match_draws_new_noise():
    """Four segments with one seed must converge as one match of the same total length does."""
    market = {"intercept": 10, "slope": 1, "costs": [1, 2], "capacities": [5, 5]}
    spec = {"game": {"cournot": market}, "feedback": {"noise": {"gaussian": {"sigma": 1}}}}
    spec |= {"replicas": 1000, "seed": 1, "metrics": ["distance"]}
    entry = {"count": 2, "learner": {"mirror_descent": {"step": {"scale": 2, "power": 1}}}}
    unsegmented = sdk.simulate(spec | {"rounds": 800, "players": [entry]})
    for _ in range(4):
        segment = sdk.simulate(spec | {"rounds": 200, "players": [entry]})
        entry = entry | {"start": {"from": segment}}
    assert segment["distance_sq"].mean() == pytest.approx(
        unsegmented["distance_sq"].mean(), rel=0.2
    )


@pytest.mark.parametrize("play", [sdk.simulate, sdk.run])
def test_an_override_reaches_every_seat_of_an_entry_with_a_start(play):
    entry = {"count": 2, "learner": {"hedge": {"step": {"scale": 0.01}}}}
    trained = sdk.simulate(DILEMMA | {"rounds": 2, "players": [entry]})
    entry = {"count": 2, "learner": "hedge", "start": {"from": trained}}
    spec = DILEMMA | {"rounds": 100}
    overridden = play(spec | {"players": [entry]}, overrides={"players[0].frozen": True})
    expected = sdk.simulate(spec | {"players": [entry | {"frozen": True}]})
    assert overridden["regret"].equals(expected["regret"])
    for player in (0, 1):
        assert overridden.state(player)["round"].item() == 2


@pytest.mark.parametrize("output_directory", [None, "stopped"])
def test_an_incomplete_match_is_refused_as_a_start(output_directory):
    spec = DILEMMA | {"rounds": 10, "players": [{"learner": "hedge"}, {}]}
    failing = ScriptedAgent(lambda round: [0 // (6 - round)])
    with pytest.raises(ZeroDivisionError) as failure:
        sdk.simulate(spec, {1: failing}, out=output_directory)
    stopped = failure.value.results
    for source in (stopped, stopped.path):
        players = [{"learner": "hedge", "start": {"from": source}}, {}]
        for play in (sdk.simulate, sdk.run):
            with pytest.raises(sdk.HannanError, match=r"start\.from.*complete"):
                play(spec | {"players": players})
