"""A sweep's report.html, in a browser, against its sweep.csv."""

import csv
import io
import json
import math
from xml.etree import ElementTree

import pytest

from e2e.specs import COURNOT, DILEMMA, make_feedback, make_spec, make_two_players

MARKUP = "</script><img src=x onerror=alert(1)>"
SIGMA, SCALE = "feedback.noise.gaussian.sigma", "players[0].learner.hedge.step.scale"
CURVES_SELECTOR, HEAT_MAP = ".chosen .gallery figure", '[data-plot="map"]'


def open_report(page, results, **size):
    page.open((results.path / "report.html").as_uri(), **size)


def select_option(page, menu, option):
    page.evaluate(f"""{{
      const menu = document.getElementById("{menu}");
      menu.focus();
      menu.value = {json.dumps(option)};
      menu.dispatchEvent(new Event("change"));
    }}""")
    assert page.evaluate("[document.activeElement.id, document.activeElement.value]") == [
        menu,
        option,
    ]


def read_drawn_curves(page):
    """{label: [[position on the x axis, mean, q05, q95], ...]} of the chosen metric's curves."""
    return page.evaluate(f"""Object.fromEntries(
      Chart.getChart(document.querySelector("{CURVES_SELECTOR} canvas")).data.datasets
        .filter((line) => line.label)
        .map(({{ label, data }}) =>
          [label, data.map(({{ x, source: s }}) => [x, s.y, s.low, s.high])])
    )""")


def read_statistics(results, metric, player, filters):
    all_filters = filters | {"metric": metric, "player": player}
    (row,) = [row for row in results.read_rows("sweep.csv") if all_filters.items() <= row.items()]
    return [float(row[name]) for name in ("mean", "q05", "q95")]


def test_curves_and_map_show_the_chosen_slice_of_three_fields(page, hannan, tmp_path):
    axes = {SIGMA: [2, 0, 1], SCALE: [0.01, 0.1, 1, 10], "rounds": [20, 40]}
    players = make_two_players("hedge", step={"scale": 1})
    grid = make_spec(players=players, feedback=make_feedback("vector", "gaussian"), sweep=axes)
    results = hannan.play_match("sweep", grid)
    open_report(page, results)
    select_option(page, "metric", "regret")
    select_option(page, "player", "1")
    select_option(page, "held-2", "40")

    def read_regret(sigma, scale):
        filters = {SIGMA: str(sigma), SCALE: str(scale), "rounds": "40"}
        return read_statistics(results, "regret", "1", filters)

    assert read_drawn_curves(page) == {
        f"sigma = {sigma}": [
            [math.log10(scale), *read_regret(sigma, scale)] for scale in axes[SCALE]
        ]
        for sigma in axes[SIGMA]
    }
    cells = [(sigma, scale) for sigma in (0, 1, 2) for scale in axes[SCALE]]
    means = [read_regret(*cell)[0] for cell in cells]
    cell_values = [
        float(text.replace("\N{MINUS SIGN}", "-")) for text in page.get_texts(f"{HEAT_MAP} g text")
    ]
    assert cell_values == pytest.approx(means, rel=0.005)
    fills = page.evaluate(
        f"[...document.querySelectorAll('{HEAT_MAP} g rect')].map((r) => r.getAttribute('fill'))"
    )
    assert fills[means.index(min(means))] == "rgb(68, 1, 84)"  # The ends of viridis.
    assert fills[means.index(max(means))] == "rgb(253, 231, 37)"

    def download_map(kind):
        path = tmp_path / f"regret_by_scale_map.{kind.lower()}"
        return page.download(f'{HEAT_MAP} [aria-label="Save as {kind}"]', path)

    rows = list(csv.DictReader(io.StringIO(download_map("CSV").decode())))
    saved = [(float(row[SIGMA]), float(row[SCALE]), float(row["regret"])) for row in rows]
    assert saved == [(*cell, mean) for cell, mean in zip(cells, means, strict=True)]
    texts = list(ElementTree.fromstring(download_map("SVG")).itertext())
    assert {"Cumulative regret: Player 1, rounds = 40", SIGMA, SCALE} <= set(texts)
    assert download_map("PNG").startswith(b"\x89PNG")

    # The fields swap, and evenly spaced values get a linear axis.
    select_option(page, "across", SIGMA)
    assert read_drawn_curves(page)["scale = 10"] == [
        [sigma, *read_regret(sigma, 10)] for sigma in (0, 1, 2)
    ]


def test_failed_and_missing_cells_are_marked_and_values_stay_text(page, hannan):
    titled = {"normal_form": DILEMMA["normal_form"] | {"title": MARKUP}}
    axes = {"game": [titled, COURNOT], "players[0].learner": ["hedge", "ada_hedge", "swap_hedge"]}
    shard = hannan.start_match(
        "sweep", make_spec(players=make_two_players("hedge"), sweep=axes), "--shard", "0/2"
    )
    results = shard.expect_failure("failed").results
    open_report(page, results, width=360)
    played = {int(row["cell"]) for row in results.read_rows("sweep.csv")}
    failed = {int(row["cell"]) for row in results.read_rows("failed.csv")}
    assert (len(played), len(failed)) in [(1, 2), (2, 1)]

    states = page.evaluate(
        f"[...document.querySelectorAll('{HEAT_MAP} g')].map((g) => g.dataset.state)"
    )
    assert states == [
        "played" if cell in played else "failed" if cell in failed else "not played"
        for cell in range(6)
    ]
    assert f"{len(failed)} failed, 3 not played" in page.get_texts(f"{CURVES_SELECTOR} .note")[0]
    errors = page.get_texts('[aria-label="Failed cells"] td:last-child')
    assert errors == [row["error"] for row in results.read_rows("failed.csv")]
    ticks = f"Chart.getChart(document.querySelector('{CURVES_SELECTOR} canvas')).scales.x.ticks"
    assert page.evaluate(f"{ticks}.map((tick) => tick.label)") == axes["players[0].learner"]
    assert MARKUP in page.get_texts(f"{CURVES_SELECTOR} .legend button")[0]
    assert page.get_texts("img") == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_one_field_gives_a_line_for_each_player_and_no_map(page, hannan):
    results = hannan.play_match("sweep", make_spec(sweep={"rounds": [10, 20, 30]}))
    open_report(page, results)
    select_option(page, "metric", "payoff")
    assert read_drawn_curves(page) == {
        f"Player {player}": [
            [rounds, *read_statistics(results, "payoff", player, {"rounds": str(rounds)})]
            for rounds in (10, 20, 30)
        ]
        for player in "01"
    }
    assert page.evaluate(f"document.querySelector('{HEAT_MAP}').hidden")
