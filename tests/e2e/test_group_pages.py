"""Groups and graphs in the report, on the live page and in a sweep's report."""

from xml.etree import ElementTree

import numpy as np
import pytest

from e2e.support import wait_until
from e2e.test_live_page import wait_for_live_link
from e2e.test_report import SVG_NAMESPACE, download_plot, download_rows, open_report
from e2e.test_sweep_report import read_drawn_curves, select_option

PHONE = {"width": 375, "height": 667}
LINEAR_QUADRATIC = {"linear_quadratic": {"intercept": 1, "influence": 0.05, "upper": 5}}
GRAPH_LEGEND = '[data-plot="graph"] .legend button'
PLOT_IDS_SCRIPT = "[...document.querySelectorAll('figure')].map((figure) => figure.dataset.plot)"


def make_network_spec(graph, payoff=None, **fields):
    network = graph | (payoff or {"edge_game": "stag_hunt"})
    return {"game": {"network": network}, "rounds": 3, "replicas": 2, "seed": 1, **fields}


def open_graph(page, hannan, graph, payoff=None):
    """Returns the results, and the saved chart's players, actions and positions by player."""
    results = hannan.play_match("simulate", make_network_spec(graph, payoff))
    open_report(page, results)
    rows = sorted(download_rows(page, hannan, "graph"), key=lambda row: int(row[0]))
    positions = np.array([complex(float(row[2]), float(row[3])) for row in rows])
    return results, [int(row[0]) for row in rows], [row[1] for row in rows], positions


def load_player_values(results, name):
    return np.load(results.path / f"players/{name}.npy")


def test_a_group_has_one_curve_whose_band_is_over_its_players(page, hannan):
    spec = make_network_spec({"barabasi_albert": {"size": 60}}, rounds=50)
    results = hannan.play_match("simulate", spec)
    open_report(page, results, **PHONE)
    plots = page.evaluate(PLOT_IDS_SCRIPT)
    assert plots[:2] == ["graph", "action_share-0"]
    assert not [plot for plot in plots if "_q" in plot]
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.get_texts('[data-label="Players"]') == ["60"]
    for metric in ["payoff", "regret"]:
        values = load_player_values(results, metric)
        low, median, high = np.quantile(values, [0.05, 0.5, 0.95], axis=1).mean(axis=1)
        mean_row, median_row = [r for r in download_rows(page, hannan, metric) if r[1] == "50"]
        assert [float(cell) for cell in mean_row[3:]] == pytest.approx([values.mean(), low, high])
        assert float(median_row[3]) == pytest.approx(median)
    shares = [float(r[3]) for r in download_rows(page, hannan, "action_share-0") if r[1] == "50"]
    last_actions = load_player_values(results, "last_action")
    assert shares == pytest.approx([np.mean(last_actions == k) for k in range(2)])


def test_a_ring_is_a_circle_coloured_by_the_last_actions(page, hannan):
    results, players, actions, positions = open_graph(page, hannan, {"ring": {"size": 24}})
    labels = results.read_summary()["players"][0]["actions"]
    assert players == list(range(24))
    assert actions == [labels[int(k)] for k in load_player_values(results, "last_action")[0]]
    assert page.get_texts(GRAPH_LEGEND) == [f"{name}: {actions.count(name)}" for name in labels]
    assert positions == pytest.approx(1j * np.exp(-2j * np.pi * np.arange(24) / 24))
    assert "part of the graph" not in page.get_texts('[data-plot="graph"] .note')[0]
    svg = ElementTree.fromstring(download_plot(page, hannan, "graph", "svg"))
    assert len(list(svg.iter(f"{SVG_NAMESPACE}circle"))) == 24 + len(labels)


def test_a_periodic_lattice_is_a_grid(page, hannan):
    *_, positions = open_graph(page, hannan, {"lattice": {"size": 20, "width": 5}})
    rows, columns = np.divmod(np.arange(20), 5)
    assert positions - positions[0] == pytest.approx((columns - 1j * rows) / 2)


def test_a_part_of_a_graph_is_marked_and_always_laid_out_alike(page, hannan):
    graph = {"barabasi_albert": {"size": 1000}}
    results, players, actions, positions = open_graph(page, hannan, graph, LINEAR_QUADRATIC)
    assert page.get_texts('[data-plot="graph"] .tag') == ["400 of 1,000 nodes"]
    values = load_player_values(results, "last_action")[0, players]
    assert [float(action) for action in actions] == pytest.approx(values, rel=1e-6)
    steps = [text.replace(" to ", ": ").split(": ") for text in page.get_texts(GRAPH_LEGEND)]
    bounds = [float(steps[0][0]), *(float(high) for _, high, _ in steps)]
    assert len(steps) > 2
    assert [int(count) for *_, count in steps] == list(np.histogram(values, bounds)[0])
    assert list(open_graph(page, hannan, graph, LINEAR_QUADRATIC)[3]) == list(positions)


@pytest.mark.parametrize(
    ("players", "seat_count"),
    [
        ([{"count": 100}], 1),
        ([{"count": 100, "group": False}], 100),
        ([{"count": 4, "group": True}] * 25, 25),
    ],
)
def test_the_first_chart_of_100_firms_is_within_two_phone_screens(
    page, hannan, players, seat_count
):
    game = {"cournot": {"intercept": 10, "slope": 1, "costs": [1] * 100, "capacities": [1] * 100}}
    spec = {"game": game, "players": players, "rounds": 20, "replicas": 2, "seed": 1}
    open_report(page, hannan.play_match("simulate", spec), **PHONE)
    bottom = page.evaluate("document.querySelector('canvas').getBoundingClientRect().bottom")
    assert bottom <= 2 * PHONE["height"]
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert len(page.get_texts('[aria-label="Players"] tbody tr')) == seat_count


def test_the_live_page_ends_with_the_graph_and_the_group(browser, hannan):
    spec = make_network_spec({"ring": {"size": 30}}, rounds=20)
    server = hannan.start_match("run", spec, "--page")
    browser.open(wait_for_live_link(server), **PHONE)
    wait_until(lambda: browser.get_texts(GRAPH_LEGEND), "the graph")
    assert browser.evaluate(PLOT_IDS_SCRIPT)[:3] == ["graph", "action_share-0", "regret"]
    browser.wait_for_text('[data-label="Players"]', "30")
    assert [error for error in browser.errors if error.get("source") != "network"] == []
    browser.open("about:blank")


def test_a_sweep_draws_a_group_with_the_band_of_its_players(page, hannan):
    spec = make_network_spec({"barabasi_albert": {"size": 60}}, rounds=20, metrics=["action"])
    spec["sweep"] = {"game.network.barabasi_albert.attachments": [1, 2]}
    results = hannan.play_match("sweep", spec)
    open_report(page, results, **PHONE)
    select_option(page, "metric", "payoff")
    rows = results.read_rows("sweep.csv")
    expected = [
        [float(row["mean"]) for row in rows if row["metric"] == metric]
        for metric in ["payoff", "payoff_q05", "payoff_q95"]
    ]
    drawn = np.array(read_drawn_curves(page)["Seat 0 (group)"])
    assert drawn[:, 1:] == pytest.approx(np.transpose(expected))
    plots = page.evaluate(PLOT_IDS_SCRIPT)
    assert "action_share[0]-by-attachments" in plots
    assert not [plot for plot in plots if "_q" in plot]
