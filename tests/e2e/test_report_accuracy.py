"""Reports describe the match accurately, and a saved chart matches the one on screen."""

import json
import math
import re

import numpy as np
import pytest

from e2e import specs
from e2e.specs import make_spec, make_two_players
from e2e.support import ROOT
from e2e.test_convergence_pages import read_facts
from e2e.test_report import COURNOT, DILEMMA, download_rows, open_combined_report, open_report

# The colour at each of the first line's points, on the page's canvas and in the saved picture.
POINT_COLOURS_SCRIPT = """async (id) => {
  const canvas = document.querySelector(`[data-plot="${id}"] canvas`);
  const chart = Chart.getChart(canvas);
  let layout;
  savePlot = (shown) => { layout = shown; };
  canvas.closest("figure").querySelector('[aria-label="Save as PNG"]').click();
  const image = await createImageBitmap(await pngBlob(layout));
  const file = new OffscreenCanvas(image.width, image.height);
  file.getContext("2d").drawImage(image, 0, 0);
  const area = plotSvg(layout).querySelector("clipPath rect");
  const [left, top, w, h] = ["x", "y", "width", "height"].map((name) => +area.getAttribute(name));
  const pixel = (from, scale, x, y) =>
    [...from.getContext("2d").getImageData(scale * x, scale * y, 1, 1).data].slice(0, 3);
  const share = (value, { min, max }) => (value - min) / (max - min);
  return layout.lines[0].points.slice(5, -5).map(({ x, y }) => [
    pixel(canvas, 2, chart.scales.x.getPixelForValue(x), chart.scales.y.getPixelForValue(y)),
    pixel(file, 4, left + w * share(x, layout.x), top + h * (1 - share(y, layout.y))),
  ]);
}"""


def read_legend(page, plot):
    return page.get_texts(f'[data-plot="{plot}"] .legend button')


def rewrite_summary(results, change):
    summary = results.read_summary()
    change(summary)
    (results.path / "summary.json").write_text(json.dumps(summary))


def play_21_action_match(hannan):
    """A match in which only the first player's action 19 pays."""
    own = [[float(k == 19)] * 2 for k in range(21)]
    names = [[f"bid {k}" for k in range(21)], ["left", "right"]]
    game = {"normal_form": {"actions": names, "payoffs": [own, [[0, 1]] * 21]}}
    match = make_spec(game, players=make_two_players("hedge"), rounds=2000, metrics=["frequency"])
    return hannan.play_match("simulate", match)


def test_substituted_actions_are_not_attributed_to_the_agent(page, hannan, connect):
    players = [{}, {"learner": {"hedge": {}}, "hosted": True}]
    deadlines = {"on_fault": "random", "round_seconds": 0.01}
    server = hannan.serve(make_spec(players=players, deadlines=deadlines, rounds=6))
    connect(server.address).join(seat=0)
    open_report(page, server.expect_success().results)
    assert "substituted 6 times" in page.get_texts("h1 + p + .warning")[0]
    assert read_facts(page)["Status"] == "complete, with incidents"
    agents = page.get_texts('[data-label="Agent"]')
    assert ["referee played in 6 of 6" in agent for agent in agents] == [True, False]
    assert read_legend(page, "payoff") == ["Player 0 with the referee", "Player 1"]


def test_a_headline_figure_has_its_interval_and_a_single_point_its_quantiles(page, hannan):
    overrides = ["--set", "rounds=10000", "--set", "replicas=9", "--set", "game.pricing.window=100"]
    results = hannan.play_match("simulate", ROOT / "examples/pricing/calvano.yaml", *overrides)
    open_report(page, results)
    gains = results.read_final()["profit_gain", None]
    mean, margin = map(float, read_facts(page)["Profit gain over Nash"].split(" ± "))
    assert mean == pytest.approx(np.mean(gains), rel=1e-3)
    assert margin == pytest.approx(2.306 * np.std(gains, ddof=1) / math.sqrt(9), rel=0.05)
    chart = """Chart.getChart(document.querySelector('[data-plot="profit_gain"] canvas'))"""
    bar = page.evaluate(f"{chart}.data.datasets[1].data.slice(0, 2).map((point) => point.y)")
    assert bar == pytest.approx(np.quantile(gains, [0.05, 0.95]))
    open_report(page, hannan.play_match("simulate", ROOT / "examples/routing/bridge.yaml"))
    assert float(read_facts(page)["Mean travel time"].split()[0]) == pytest.approx(98, abs=0.5)


def test_a_saved_chart_has_the_same_line_on_top_as_the_screen(page, hannan):
    # Without noise, the two players' regrets coincide.
    game = specs.DILEMMA | {"mixed": True}
    symmetric_spec = make_spec(
        game, players=make_two_players("hedge"), feedback={"kind": "vector"}, rounds=1000
    )
    open_report(page, hannan.play_match("simulate", symmetric_spec))
    colours = np.array(page.evaluate(f"({POINT_COLOURS_SCRIPT})('regret')"))
    assert len(colours) > 20
    assert np.abs(colours - [0, 0x72, 0xB2]).max() < 40
    chart = """Chart.getChart(document.querySelector('[data-plot="regret"] canvas'))"""
    drawn = page.evaluate(f"{chart}.data.datasets.map((d) => [d.borderWidth, d.borderColor])")
    assert max(drawn) > drawn[0]
    assert max(drawn)[1] == drawn[1][1]


def test_a_partly_overlapped_line_stays_visible(page, hannan):
    open_report(page, hannan.play_match("simulate", make_spec()))
    # Line 1 overlaps line 0 up to x = 50. Line 2 only crosses both.
    *lines, halo = page.evaluate("""layOut({
      x: {}, y: {},
      lines: [(x) => x, (x) => Math.min(x, 50), (x) => 60 - x].map((f, n) => ({
        label: `line ${n}`, colour: n, points: [...Array(101).keys()].map((x) => ({ x, y: f(x) })),
      })),
    }).lines.map(({ colour, width, points }) => [colour, width, points.at(-1).x])""")
    assert lines == [[n, 2, 100] for n in range(3)]
    assert halo == [1, 4, 50]


def test_saved_rows_name_their_series(page, hannan):
    open_report(page, hannan.play_match("simulate", make_spec(players=make_two_players("hedge"))))
    series = {row[0] for row in download_rows(page, hannan, "square-reported_log_strategy")}
    assert {"replica 0", "replica 1", "replica 2", "end of replica 2"} <= series
    open_report(page, hannan.play_match("simulate", COURNOT, "--set", "rounds=100"))
    rows = download_rows(page, hannan, "action")
    levels = {row[0]: float(row[3]) for row in rows if row[0].startswith("equilibrium for")}
    assert list(levels.values()) == pytest.approx([2.625, 2.125, 1.625])


def test_the_last_action_names_what_was_played(page, hannan):
    open_report(page, play_21_action_match(hannan))
    assert page.get_texts('[data-label^="Last action"]')[0] == "bid 19: 1"


def test_charts_show_the_most_played_beyond_the_first_16(page, hannan):
    open_report(page, play_21_action_match(hannan))
    names = read_legend(page, "frequency-0")
    assert names[0] == "bid 19"
    assert len([name for name in names if name.startswith("bid")]) == 16


def test_matches_from_directories_of_one_name_are_named_by_what_differs(page, hannan):
    matches = []
    for scale in [0.1, 0.2]:
        (hannan.directory / str(scale)).mkdir()
        step = f"players[0].learner.hedge.step.scale={scale}"
        overrides = ["--set", step, "--set", "replicas=4", "--set", "rounds=200"]
        out = hannan.directory / str(scale) / "out"
        matches.append(hannan.play_match("simulate", DILEMMA, *overrides, out=out))
    open_combined_report(page, hannan, *matches)
    assert page.get_texts('[aria-label="Matches"] tbody th') == ["scale 0.1", "scale 0.2"]
    theorems = [text for text in page.get_texts(".legend button") if "Theorem" in text]
    assert theorems
    assert all(re.search(r"for scale 0\.[12]", text) for text in theorems)


def test_an_overlay_names_the_match_of_each_equilibrium_line(page, hannan):
    matches = [
        hannan.play_match(
            "simulate", COURNOT, "--set", "rounds=50", "--set", f"game.cournot.slope={b}"
        )
        for b in [1, 2]
    ]
    open_combined_report(page, hannan, *matches)
    assert read_legend(page, "action")[-2:] == [f"equilibrium for {m.path.name}" for m in matches]


def test_a_sweep_names_values_by_what_differs_and_fits_the_print_layout(page, hannan):
    learners = [{"hedge": {"step": {"scale": s, "power": 0.5}}} for s in [0.1, 0.2, 0.4]]
    match = make_spec(
        players=make_two_players("hedge"), sweep={"players[0].learner": learners, "rounds": [9, 20]}
    )
    open_report(page, hannan.play_match("sweep", match))
    names = page.get_texts(".chosen .legend button")
    assert [name.split(" = ", 1)[1] for name in names] == [f"scale {s}" for s in [0.1, 0.2, 0.4]]
    page.call("Emulation.setEmulatedMedia", media="print")
    try:
        page.resize(700, 900)
        assert page.evaluate("document.documentElement.scrollWidth") <= 700
        overflow_script = (
            "[...document.querySelectorAll('figure')].map(f => f.scrollHeight - f.clientHeight)"
        )
        assert max(page.evaluate(overflow_script)) <= 1
    finally:
        page.call("Emulation.setEmulatedMedia", media="")


def test_a_killed_match_counts_its_recorded_rounds_and_fits_a_phone(page, hannan):
    results = hannan.play_match("simulate", COURNOT, "--set", "rounds=100")
    killed = {"status": "incomplete", "rounds": 3000, "rounds_played": 0}
    rewrite_summary(results, lambda summary: summary.update(killed))
    open_combined_report(page, hannan, results)
    page.open((hannan.directory / "together.html").as_uri(), width=375)
    assert read_facts(page)["Rounds"] == "100 of 3,000"
    table = """document.querySelector('[aria-label="Players"]')"""
    assert page.evaluate(f"{table}.scrollWidth - {table}.clientWidth") == 0


def test_pure_equilibria_are_named_by_their_actions(page, hannan):
    open_report(
        page, hannan.play_match("simulate", make_spec("stag_hunt", metrics=["equilibrium"]))
    )
    names = {name.lower() for name in read_legend(page, "at_equilibrium")}
    assert names == {"(stag, stag)", "(hare, hare)"}


def test_a_long_record_makes_a_small_page_that_ends_on_the_last_round(page, hannan):
    overrides = ["--set", "rounds=2000", "--set", "record_every=1", "--set", "replicas=8"]
    overrides += ["--set", f"game.cournot.costs={[1] * 12}", "--set", "players[0].count=12"]
    overrides += ["--set", f"game.cournot.capacities={[4] * 12}"]
    results = hannan.play_match("simulate", COURNOT, *overrides)
    assert len(results.read_bytes("samples.csv")) > 15e6
    assert len(results.read_bytes("report.html")) < 8e6
    open_report(page, results)
    assert download_rows(page, hannan, "payoff")[-1][1] == "2000"
