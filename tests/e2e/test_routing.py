"""Traffic from TNTP files reaches the known equilibria, and bad files are refused."""

import os
import shutil
from pathlib import Path

import pytest

from e2e.support import ROOT

EXAMPLE = ROOT / "examples/routing"


@pytest.fixture
def simulate_network(hannan):
    if not os.environ.get("HANNAN_TEST_DATA"):
        pytest.skip("HANNAN_TEST_DATA is not set")
    directory = Path(os.environ["HANNAN_TEST_DATA"]).resolve() / "tntp"

    def simulate(name, **extra_fields):
        files = {
            "network": f"{directory}/{name}_net.tntp",
            "trips": f"{directory}/{name}_trips.tntp",
        }
        spec = {
            "game": {"routing": files | extra_fields},
            "rounds": 1000,
            "seed": 7,
            "report": False,
        }
        return hannan.play_match("simulate", spec).read_final()

    return simulate


def test_learners_reach_the_best_known_flows_of_sioux_falls(simulate_network):
    final = simulate_network("SiouxFalls")
    assert final["beckmann", None] == pytest.approx([4_231_335.287], rel=1e-4)
    assert final["relative_gap", None][0] < 1e-4


@pytest.mark.parametrize(("closed_links", "travel_time"), [([], 92), ([[3, 4]], 83)])
def test_closing_braesss_link_shortens_every_trip(simulate_network, closed_links, travel_time):
    final = simulate_network("Braess", closed_links=closed_links)
    assert final["travel_time", None] == pytest.approx([travel_time], abs=1e-4)


@pytest.mark.parametrize(("closed_links", "travel_time"), [("[]", 98), ("[[2, 3]]", 80)])
def test_the_example_shows_the_paradox(hannan, closed_links, travel_time):
    """Open: each narrow road's time rises to 50 - 2. Closed: each carries 2,000 and takes 30."""
    override = f"--set=game.routing.closed_links={closed_links}"
    final = hannan.play_match("run", EXAMPLE / "bridge.yaml", override).read_final()
    assert final["travel_time", None] == pytest.approx([travel_time])


def test_the_gap_counts_routes_that_no_player_has(hannan):
    """One pass finds only the bridge. It takes 50 + 2 + 50 when full, and a wide road 50 + 50."""
    override = "--set=game.routing.search_passes=1"
    final = hannan.play_match("simulate", EXAMPLE / "bridge.yaml", override).read_final()
    assert final["regret", 0] == [0]
    assert final["relative_gap", None] == pytest.approx([2 / 102])


@pytest.mark.parametrize(
    ("file", "old", "new", "phrases"),
    [
        ("net", "<END OF METADATA>", "", ["<END OF METADATA>"]),
        ("net", "<NUMBER OF NODES> 4", "", ["<NUMBER OF NODES>"]),
        ("net", "3 4 1000 8 10 1 1 ;", "", ["<NUMBER OF LINKS> is 5", "is it truncated?"]),
        ("net", "2 3 1000", "2 9 1000", [":11", "a node from 1 to 4"]),
        ("net", "2 3 1000", "2 3 0", [":11", "a capacity"]),
        ("net", "2 3 1000", "2 3 1,000", [":11", "a capacity"]),
        ("net", "1 2 0 1 ;", "1 nan 0 1 ;", [":11", "a free-flow time"]),
        ("net", "1 2 0 1 ;", "1 2 ;", [":11", "the end of the line"]),
        ("trips", "Origin 1", "", [":6", "Origin N"]),
        ("trips", "4 : 4000", "4 : -4000", [":6", "a demand"]),
        ("trips", "4 : 4000", "4 : 400", ["add up to 400"]),
        ("trips", "4 : 4000", "4 : 2000; 4 : 2000", [":6", "twice"]),
    ],
)
def test_a_bad_file_is_refused_by_name(hannan, file, old, new, phrases):
    directory = shutil.copytree(EXAMPLE, hannan.directory / "example")
    path = directory / f"bridge_{file}.tntp"
    path.write_text(path.read_text().replace(old, new))
    process = hannan.start_match("simulate", directory / "bridge.yaml").expect_failure(
        path.name, *phrases
    )
    assert not process.results.path.exists()


@pytest.mark.parametrize(
    ("closed_links", "phrase"),
    [("[[4, 1]]", "closed_links[0]"), ("[[1, 2], [1, 3]]", "no route leads")],
)
def test_a_bad_closure_is_refused(hannan, closed_links, phrase):
    override = f"--set=game.routing.closed_links={closed_links}"
    hannan.start_match("simulate", EXAMPLE / "bridge.yaml", override).expect_failure(phrase)


def write_single_link_spec(hannan, link, metadata="", demand=10_000):
    """Writes a one-link network. `link` is capacity, length, time, B, power, speed and toll."""
    header = f"<NUMBER OF NODES> 2\n<NUMBER OF LINKS> 1\n{metadata}<END OF METADATA>\n"
    hannan.write_file("net.tntp", f"{header}1 2 {link} 1 ;\n")
    hannan.write_file("trips.tntp", f"<END OF METADATA>\nOrigin 1\n2 : {demand};\n")
    return {"game": {"routing": {"network": "net.tntp", "trips": "trips.tntp"}}, "rounds": 2}


def test_a_steep_link_takes_the_time_of_its_formula(hannan):
    final = hannan.play_match(
        "simulate", write_single_link_spec(hannan, "1 1 10 1e-68 17 0 0")
    ).read_final()
    assert final["travel_time", None] == pytest.approx([20], rel=1e-12)
    assert final["beckmann", None] == pytest.approx([10_000 * (10 + 10 / 18)], rel=1e-12)


def test_tolls_and_lengths_count_by_the_files_factors(hannan):
    factors = "<TOLL FACTOR> 0.02\n<DISTANCE FACTOR> 0.5\n"
    final = hannan.play_match(
        "simulate", write_single_link_spec(hannan, "10000 6 10 1 1 0 100", factors)
    ).read_final()
    assert final["travel_time", None] == pytest.approx([20 + 2 + 3])
    assert final["beckmann", None] == pytest.approx([10_000 * (15 + 2 + 3)])


@pytest.mark.parametrize(
    ("link", "metadata", "phrase"),
    [
        ("1e-6 1 10 1 20 0 0", "", "the link from 1 to 2 would overflow"),
        ("1 1 10 1 1 0 0", "<TOLL FACTOR> 0,02\n", "net.tntp:3: <TOLL FACTOR> must be a number"),
        ("1 1 10 1 1 0 -5", "<TOLL FACTOR> 1\n", "net.tntp:5: expected a toll"),
        ("1 1 10 1 1 0 0", "<FIRST THRU NODE> 9\n", "beyond the last node"),
    ],
)
def test_a_link_whose_time_cannot_be_computed_is_refused(hannan, link, metadata, phrase):
    hannan.start_match("simulate", write_single_link_spec(hannan, link, metadata)).expect_failure(
        phrase
    )
