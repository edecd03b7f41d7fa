"""Bid functions, contexts and states, in reports and on the live page."""

import json
from xml.etree import ElementTree

import pytest

from e2e.support import ROOT, wait_until
from e2e.test_live_page import wait_for_live_link
from e2e.test_report import (
    BLUE_COUNT_SCRIPT,
    SVG_NAMESPACE,
    download_plot,
    download_rows,
    open_combined_report,
    open_report,
)

PRICING = ROOT / "examples/pricing"
SHORT_OVERRIDES = ["--set", "rounds=2000", "--set", "replicas=4"]
EQUILIBRIUM_LABEL = "Bayes\N{EN DASH}Nash"
LEGEND_SELECTOR = '[data-plot="bid"] .legend button'
CONTEXTUAL_REGRET_NOTE = "best fixed map from context to action"

# The [value, round, bid] of each point of bidder 0's line, as it is on the canvas.
DRAWN_BIDS_SCRIPT = """{
  const canvas = document.querySelector('[data-plot="bid"] canvas');
  const points = canvas && Chart.getChart(canvas)?.data.datasets[0].data;
  (points ?? []).map(({ source }) => [source.x, source.round, source.y]);
}"""


def make_auction_spec(bidders=2, values=None, **rules):
    values = values or {"uniform": {"upper": 1, "levels": 4}}
    rules |= {"private_values": [{"count": bidders, **values}], "bids": {"upper": 1, "count": 9}}
    game = {"auction": {"price": "first", **rules}}
    return {"game": game, "rounds": 300, "replicas": 2, "seed": 1}


def read_recorded_bids(results, player, round_number):
    """The mean, q05 and q95 of each bid[k]."""
    return [
        [float(row[column]) for column in ["mean", "q05", "q95"]]
        for row in results.read_rows("metrics.csv")
        if row["metric"].startswith("bid[")
        and (row["player"], row["round"]) == (str(player), str(round_number))
    ]


def get_saved_line(rows, name):
    return [[float(field) for field in row[2:] if field] for row in rows if row[0] == name]


def test_whole_bid_functions_are_drawn_and_saved_beside_half_the_value(page, hannan):
    results = hannan.play_match("simulate", PRICING / "first_price.yaml", *SHORT_OVERRIDES)
    open_report(page, results, width=375)
    blue_pixel_counts = page.evaluate(BLUE_COUNT_SCRIPT)
    assert [plot for plot in blue_pixel_counts if plot.startswith("bid")] == ["bid", "bid_error"]
    assert {"revenue", "efficiency", "dynamic_regret"} <= set(blue_pixel_counts)
    assert min(blue_pixel_counts.values()) > 0, blue_pixel_counts
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.get_texts(".warning") == []
    assert page.get_texts(LEGEND_SELECTOR) == ["Bidder 0", "Bidder 1", EQUILIBRIUM_LABEL]
    assert CONTEXTUAL_REGRET_NOTE in page.get_texts('[data-plot="regret"] .note')[0]

    rows, values = download_rows(page, hannan, "bid"), [(k + 0.5) / 20 for k in range(20)]
    assert get_saved_line(rows, EQUILIBRIUM_LABEL) == [pytest.approx([v, v / 2]) for v in values]
    for i in range(2):
        bids = zip(values, read_recorded_bids(results, i, 2000), strict=True)
        assert get_saved_line(rows, f"Bidder {i}") == [pytest.approx([v, *bid]) for v, bid in bids]
    svg = ElementTree.fromstring(download_plot(page, hannan, "bid", "svg"))
    assert {"value", "bid", EQUILIBRIUM_LABEL} <= {
        node.text for node in svg.iter(f"{SVG_NAMESPACE}text")
    }


def test_the_equilibrium_line_starts_at_the_reserve(page, hannan):
    open_report(page, hannan.play_match("simulate", make_auction_spec(reserve=0.5)))
    expected = [pytest.approx([v, (v * v + 0.25) / (2 * v)]) for v in [0.625, 0.875]]
    assert get_saved_line(download_rows(page, hannan, "bid"), EQUILIBRIUM_LABEL) == expected
    assert "not drawn" not in page.get_texts('[data-plot="bid"] .note')[0]


def test_listed_values_are_put_in_order_and_get_no_equilibrium_line(page, hannan):
    results = hannan.play_match(
        "simulate", make_auction_spec(values={"listed": {"values": [1, 0.25, 0.5]}})
    )
    open_report(page, results)
    assert page.get_texts(LEGEND_SELECTOR) == ["Bidder 0", "Bidder 1"]
    assert [value for value, _, _ in page.evaluate(DRAWN_BIDS_SCRIPT)] == [0.25, 0.5, 1]


@pytest.mark.parametrize(
    ("absent_fields", "axis_label", "expected_values"),
    [
        (["equilibrium_bids"], "value", [0.125, 0.375, 0.625, 0.875]),
        (["equilibrium_bids", "bid_values"], "index of the value", [0, 1, 2, 3]),
    ],
)
def test_bids_are_drawn_without_the_fields_that_differ_between_states(
    page, hannan, absent_fields, axis_label, expected_values
):
    results = hannan.play_match("simulate", make_auction_spec())
    summary = results.read_summary() | {"states": 2}
    for player in summary["players"]:
        for field in absent_fields:
            del player[field]
    (results.path / "summary.json").write_text(json.dumps(summary))
    open_combined_report(page, hannan, results)
    assert page.get_texts(LEGEND_SELECTOR) == ["Bidder 0", "Bidder 1"]
    bids = zip(expected_values, read_recorded_bids(results, 0, 300), strict=True)
    assert page.evaluate(DRAWN_BIDS_SCRIPT) == [[value, 300, bid[0]] for value, bid in bids]
    svg = ElementTree.fromstring(download_plot(page, hannan, "bid", "svg"))
    assert axis_label in {node.text for node in svg.iter(f"{SVG_NAMESPACE}text")}
    assert "current state" in page.get_texts('[data-plot="bid_error"] .note')[0]
    assert "Last action, mean over replicas" not in page.get_texts("th")


def test_an_overlay_gives_each_auction_its_own_equilibrium(page, hannan):
    matches = {n: hannan.play_match("simulate", make_auction_spec(n)) for n in [2, 3]}
    open_combined_report(page, hannan, *matches.values())
    rows = download_rows(page, hannan, "bid")
    for n, results in matches.items():
        line = get_saved_line(rows, f"{EQUILIBRIUM_LABEL} for {results.path.name}")
        assert line == [pytest.approx([v / 8, v / 8 * (n - 1) / n]) for v in [1, 3, 5, 7]]


def test_paced_bidders_show_their_spending_and_no_paths(page, hannan):
    open_report(page, hannan.play_match("simulate", PRICING / "pacing.yaml", *SHORT_OVERRIDES))
    blue_pixel_counts = page.evaluate(BLUE_COUNT_SCRIPT)
    assert min(blue_pixel_counts["bid"], blue_pixel_counts["spending"]) > 0
    assert not any(plot.startswith("square") for plot in blue_pixel_counts)


@pytest.mark.parametrize("observed", [False, True])
def test_a_changing_game_is_not_drawn_as_a_fixed_one(page, hannan, observed):
    options = ["--set", f"game.states.observed={str(observed).lower()}"]
    options += ["--set", "players=[{count: 2, learner: {mirror_descent: {}}}]"]
    open_report(
        page,
        hannan.play_match("simulate", PRICING / "shifting_demand.yaml", *SHORT_OVERRIDES, *options),
    )
    assert "of the current state" in page.get_texts('[data-plot="distance_sq"] .note')[0]
    assert (CONTEXTUAL_REGRET_NOTE in page.get_texts('[data-plot="regret"] .note')[0]) == observed
    assert page.evaluate(BLUE_COUNT_SCRIPT)["dynamic_regret"] > 0
    assert not any(
        "or less" in text or text == "equilibrium" for text in page.get_texts(".legend *")
    )


def test_a_label_is_not_mistaken_for_a_context(page, hannan):
    game = {"title": 'a " context: b', "payoffs": [[[1, 0], [0, 1]]] * 2}
    open_report(
        page,
        hannan.play_match("simulate", {"game": {"normal_form": game}, "rounds": 50, "seed": 1}),
    )
    assert CONTEXTUAL_REGRET_NOTE not in page.get_texts("main")[0]


def test_bid_functions_form_on_the_live_page(browser, hannan, connect):
    server = hannan.serve(make_auction_spec() | {"record_every": 1})
    browser.open(wait_for_live_link(server))
    hannan.start_agent(server, "--seat", 1)
    stream = connect(server.address)
    stream.join(seat=0, reads_context=True)
    for rounds, index in [(range(1, 41), 1), (range(41, 121), 3)]:
        for round_number in rounds:
            stream.send_action(round_number, indices=[index] * 2)
            stream.receive("feedback")
        browser.wait_for_text('figure:first-child[data-plot="bid"] .tag', f"round {round_number}")
        expected = [[v / 8, round_number, index / 8] for v in [1, 3, 5, 7]]
        wait_until(
            lambda bids=expected: browser.evaluate(DRAWN_BIDS_SCRIPT) == bids, "the latest bids"
        )
    assert browser.get_texts(LEGEND_SELECTOR) == ["Bidder 0", "Bidder 1", EQUILIBRIUM_LABEL]
    assert CONTEXTUAL_REGRET_NOTE in browser.get_texts('[data-plot="regret"] .note')[0]
    assert [error for error in browser.errors if error.get("source") != "network"] == []
