"""Impulse responses, strategy maps, basins and unsettled replicas, on the pages."""

import csv
import io
import json
from xml.etree import ElementTree

import pytest

from e2e.specs import make_spec
from e2e.test_live_page import wait_for_live_link
from e2e.test_report import (
    SVG_NAMESPACE,
    download_plot,
    download_rows,
    open_combined_report,
    open_report,
)

# The stag is the better reply to a rival that hunts it with a probability above 1/2.
STAG_HUNT = {"normal_form": {"payoffs": [[[4, 0], [2, 2]], [[4, 2], [0, 2]]]}}
MARKET = {"qualities": [2, 2], "costs": [1, 1], "mu": 0.25, "prices": {"count": 4}}
PLOT_NAMES_SCRIPT = '[...document.querySelectorAll("figure")].map((figure) => figure.dataset.plot)'


def make_duopoly_spec(**fields):
    return {
        "game": {"pricing": MARKET},
        "feedback": {"kind": "bandit", "reveal_actions": True},
        "players": [{"count": 2, "learner": {"q_learning": {"decay": 1e-3}}}],
        "stop": {"stable_for": 2000},
        "metrics": ["deviation"],
        "rounds": 1_000_000,
        "replicas": 4,
        "seed": 7,
    } | fields


def read_facts(page):
    return dict(zip(page.get_texts(".facts dt"), page.get_texts(".facts dd"), strict=True))


def test_a_settled_match_looks_finished_and_shows_its_impulse_response(page, hannan):
    results = hannan.play_match("simulate", make_duopoly_spec())
    rounds_played = results.read_summary()["rounds_played"]
    assert rounds_played < 1_000_000
    open_report(page, results, width=375)
    assert page.get_texts(".warning") == []
    assert (read_facts(page)["Rounds"], read_facts(page)["Settled"]) == (
        f"{rounds_played:,}",
        "4 of 4",
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    plots = page.evaluate(PLOT_NAMES_SCRIPT)
    assert plots[:3] == ["impulse", "strategy-0", "strategy-1"]
    assert not {"impulse_deviator", "impulse_rival", "cycle_length"} & set(plots)
    axis = """Chart.getChart(document.querySelector('[data-plot="converged"] canvas')).scales.x"""
    assert 10 ** page.evaluate(f"{axis}.max") == pytest.approx(rounds_played)

    last_means = {row["metric"]: float(row["mean"]) for row in results.read_rows("metrics.csv")}
    rows = download_rows(page, hannan, "impulse")
    for name in ["deviator", "rival"]:
        drawn = [[float(row[2]), float(row[3])] for row in rows if row[0] == name]
        assert drawn == [[k, last_means[f"impulse_{name}[{k}]"]] for k in range(21)]


def test_a_strategy_map_has_a_cell_for_each_pair_of_prices(page, hannan):
    results = hannan.play_match("simulate", make_duopoly_spec())
    open_report(page, results)
    player = results.read_summary()["players"][1]
    prices = [float(name) for name in player["actions"]]
    button = '[data-plot="strategy-1"] [aria-label="Save as {}"]'.format
    saved = page.download(button("CSV"), hannan.directory / "strategy_1_map.csv").decode()
    header, *rows = csv.reader(io.StringIO(saved))
    assert header == ["last price of Firm 0", "last price of Firm 1", "mean next price"]
    cells = {(float(a), float(b)): float(mean) for a, b, mean in rows}
    assert [cells[a, b] for a in prices for b in prices] == pytest.approx(player["strategy_map"])
    svg = page.download(button("SVG"), hannan.directory / "strategy_1_map.svg")
    texts = {node.text for node in ElementTree.fromstring(svg).iter(f"{SVG_NAMESPACE}text")}
    assert {f"{price:.3g}" for price in prices} <= texts


def test_unsettled_replicas_are_flagged_alone_and_in_an_overlay(page, hannan):
    short = hannan.play_match("simulate", make_duopoly_spec(rounds=1000))
    open_report(page, short)
    assert "4 of 4 replicas had not settled" in page.get_texts(".warning")[0]
    open_combined_report(page, hannan, short, hannan.play_match("simulate", make_duopoly_spec()))
    assert page.get_texts('[aria-label="Matches"] td:last-child') == [
        "complete, 4 unsettled",
        "complete",
    ]
    assert len(page.get_texts('[data-plot="impulse"] .legend button')) == 4


def test_the_basins_of_a_stag_hunt_meet_at_the_diagonal(page, hannan):
    player = {"learner": {"hedge": {"step": {"scale": 0.05, "power": 0}}}, "count": 2}
    player["start"] = {"uniform": {"lower": -3, "upper": 3}}
    match = make_spec(STAG_HUNT, players=[player], rounds=1000, replicas=200)
    open_report(page, hannan.play_match("simulate", match))
    assert not any(plot.startswith(("start", "end")) for plot in page.evaluate(PLOT_NAMES_SCRIPT))
    rows = download_rows(page, hannan, "basins")
    assert len(rows) == 200
    # Actions are sampled, so a start near the diagonal can end on either side.
    sums = [(name, float(x) + float(y)) for name, x, y, _, _ in rows]
    assert {name for name, total in sums if total > 1.4} == {"ends near (1, 1)"}
    assert {name for name, total in sums if total < 0.6} == {"ends near (0, 0)"}
    svg = ElementTree.fromstring(download_plot(page, hannan, "basins", "svg"))
    assert len(list(svg.iter(f"{SVG_NAMESPACE}circle"))) == 200 + 2  # The legend has two more.


def test_a_sweep_marks_the_cells_that_did_not_settle(page, hannan):
    axes = {"rounds": [500, 1000, 1_000_000], "seed": [1, 2]}
    open_report(page, hannan.play_match("sweep", make_duopoly_spec(sweep=axes)))
    assert read_facts(page)["Unsettled"] == "4"
    assert "had not settled" in page.get_texts(".warning")[0]
    assert len(page.get_texts('[data-plot="map"] .flag')) == 4
    assert all("4 marked as unsettled" in text for text in page.get_texts("figure h3"))
    header, *rows = csv.reader(
        io.StringIO(download_plot(page, hannan, "profit_gain-by-rounds", "csv").decode())
    )
    assert header[-1] == "unsettled"
    assert {(row[1], row[-1]) for row in rows} == {("500", "1"), ("1000", "1"), ("1000000", "0")}


def test_a_sweep_counts_its_unsettled_cells_at_the_end(hannan):
    sweep = hannan.start_match("sweep", make_duopoly_spec(sweep={"rounds": [500, 1000, 1_000_000]}))
    sweep.expect_success()
    assert "did not settle in 2 cells" in sweep.stderr


def test_the_live_page_of_a_settled_match_looks_finished(browser, hannan):
    server = hannan.serve_many()
    match = make_duopoly_spec()
    match["players"][0]["hosted"] = True
    hannan.start_operator_command(
        server, "create", hannan.write_file("duopoly.yaml", json.dumps(match))
    ).expect_success()
    browser.open(wait_for_live_link(server))
    browser.wait_for_text('[data-plot="strategy-1"] h3', "Strategy map")
    assert browser.evaluate(PLOT_NAMES_SCRIPT)[0] == "impulse"
    assert browser.evaluate('document.querySelector("progress").value') == 100
    assert not any(" of " in text for text in browser.get_texts(".headline dd"))
    assert [error for error in browser.errors if error.get("source") != "network"] == []
