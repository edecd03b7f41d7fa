"""report.html, rendered in a browser."""

import csv
import io
import math
import struct
from xml.etree import ElementTree

import numpy as np
import pytest

from e2e.specs import make_feedback, make_spec, make_two_players
from e2e.support import ROOT

DILEMMA = ROOT / "examples/prisoners_dilemma.yaml"
COURNOT = ROOT / "examples/cournot.yaml"
DISTANCE_PLOT = '[data-plot="distance_sq"]'
ROUNDS = np.unique(np.geomspace(1, 10_000, 81).round().astype(int))
SVG_NAMESPACE = "{http://www.w3.org/2000/svg}"

# For each plot, the number of pixels in the colour of the first line (blue).
BLUE_COUNT_SCRIPT = """Object.fromEntries([...document.querySelectorAll("figure")].map((figure) => {
  const canvas = figure.querySelector("canvas");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const blue = new Uint32Array(data.buffer).filter((pixel) => pixel === 0xffb27200);
  return [figure.dataset.plot, blue.length];
}))"""


def open_report(page, results, **size):
    page.open((results.path / "report.html").as_uri(), **size)


def open_combined_report(page, hannan, *results):
    out = hannan.directory / "together.html"
    hannan.start("report", *(r.path for r in results), "--out", out).expect_success()
    page.open(out.as_uri())


def open_report_of_curves(page, hannan, curves, metric="distance_sq"):
    """Reports on a match whose only series has these values, indexed [replica, round]."""
    n = len(curves)
    results = hannan.play_match("simulate", COURNOT, "--set", f"replicas={n}")
    names = [f"{kind}{i}" for kind in ["replica", "group"] for i in range(n)]
    metrics = ["round,metric,player,mean,sd,q05,q50,q95"]
    samples = [",".join(["round,metric,player", *names])]
    for t, values in zip(ROUNDS, np.transpose(curves), strict=True):
        statistics = [values.mean(), 0, min(values), np.median(values), max(values)]
        metrics.append(",".join(map(str, [t, metric, "", *statistics])))
        samples.append(",".join(map(str, [t, metric, "", *values, *values])))
    (results.path / "metrics.csv").write_text("\n".join(metrics) + "\n")
    (results.path / "samples.csv").write_text("\n".join(samples) + "\n")
    open_combined_report(page, hannan, results)


def download_plot(page, hannan, plot, kind):
    button = f'[data-plot="{plot}"] [aria-label="Save as {kind.upper()}"]'
    return page.download(button, hannan.directory / f"{plot.replace('-', '_')}.{kind}")


def download_rows(page, hannan, plot):
    return list(csv.reader(io.StringIO(download_plot(page, hannan, plot, "csv").decode())))[1:]


def test_every_chart_is_drawn_and_fits_a_phone(page, hannan):
    open_report(page, hannan.play_match("simulate", DILEMMA), width=360)
    blue_pixel_counts = page.evaluate(BLUE_COUNT_SCRIPT)
    assert {"regret", "nash_gap", "action-0", "square-reported_log_strategy"} <= set(
        blue_pixel_counts
    )
    assert min(blue_pixel_counts.values()) > 0, blue_pixel_counts
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.get_texts('[data-plot="reported_log_strategy-0"] .tag') == ["self-reported"]


def test_labels_stay_text_on_the_page_and_in_saved_files(page, hannan):
    markup, formula = "</script><!--<img src=x>/*SCRIPTS*/", '=1+1,"2"'
    game = {
        "title": markup,
        "actions": [[markup, formula]] * 2,
        "payoffs": [[[1, 0], [0, 1]]] * 2,
    }
    open_report(
        page,
        hannan.play_match("simulate", {"game": {"normal_form": game}, "rounds": 50, "seed": 1}),
    )
    assert page.get_texts("img") == []
    assert page.get_texts('[data-plot="action-0"] .legend button') == [markup, formula]
    svg = ElementTree.fromstring(download_plot(page, hannan, "action-0", "svg"))
    assert markup in [node.text for node in svg.iter(f"{SVG_NAMESPACE}text")]
    assert {row[0] for row in download_rows(page, hannan, "action-0")} == {markup, "'" + formula}


def test_a_power_law_gets_its_exponent_and_a_jackknife_interval(page, hannan):
    curves = np.array([3.0 * ROUNDS**-power for power in [0.6, 0.7, 0.75, 0.9]])
    open_report_of_curves(page, hannan, curves)
    in_last_decade = ROUNDS >= 1000

    def fit_slope(selected_curves):
        return np.polyfit(
            np.log(ROUNDS[in_last_decade]), np.log(selected_curves.mean(axis=0)[in_last_decade]), 1
        )[0]

    error = math.sqrt(3 * np.var([fit_slope(np.delete(curves, i, axis=0)) for i in range(4)]))
    expected = f"mean, slope \N{MINUS SIGN}{-fit_slope(curves):.2f} ± {3.182 * error:.2f}"
    assert page.get_texts(f"{DISTANCE_PLOT} .legend button")[0] == expected


def test_one_replica_gets_no_interval_and_an_unknown_metric_a_chart(page, hannan):
    open_report_of_curves(page, hannan, [5 * ROUNDS**-0.75])
    assert page.get_texts(f"{DISTANCE_PLOT} .legend button")[0] == "mean, slope \N{MINUS SIGN}0.75"
    open_report_of_curves(page, hannan, [np.sqrt(ROUNDS)], metric="novelty")
    assert page.evaluate(BLUE_COUNT_SCRIPT)["novelty"] > 0


def test_a_narrow_interval_gets_more_decimals_and_is_never_shown_as_zero(page, hannan):
    # With two groups the jackknife's error is half the difference of their slopes: 12.706 * 0.0001.
    open_report_of_curves(page, hannan, [ROUNDS**-0.7499, ROUNDS**-0.7501])
    assert (
        page.get_texts(f"{DISTANCE_PLOT} .legend button")[0]
        == "mean, slope \N{MINUS SIGN}0.750 ± 0.001"
    )
    open_report_of_curves(page, hannan, [ROUNDS**-0.75, 2 * ROUNDS**-0.75])
    assert page.get_texts(f"{DISTANCE_PLOT} .legend button")[0] == "mean, slope \N{MINUS SIGN}0.75"


def test_exponential_decay_gets_no_exponent(page, hannan):
    open_report_of_curves(page, hannan, [np.exp(-ROUNDS / 500)])
    assert page.get_texts(f"{DISTANCE_PLOT} .legend button")[0] == "mean"


def read_slope_labels(page):
    return [label for label in page.get_texts(".legend button") if ", slope" in label]


@pytest.mark.parametrize("time_unit", [1, 2.0**-40, 2.0**20])
def test_rounding_noise_gets_no_slope_in_any_unit(page, hannan, time_unit):
    """Braess's network reaches its equilibrium exactly, long before the last decade of rounds."""
    routing = ROOT / "examples/routing"
    lines = [line.split() for line in (routing / "bridge_net.tntp").read_text().splitlines()]
    for fields in lines:
        if fields and fields[0].isdigit():
            fields[4] = repr(float(fields[4]) * time_unit)
    network = hannan.write_file("net.tntp", "".join(" ".join(fields) + "\n" for fields in lines))
    game = {"routing": {"network": str(network), "trips": str(routing / "bridge_trips.tntp")}}
    open_report(page, hannan.play_match("simulate", {"game": game, "rounds": 1000, "seed": 7}))
    assert read_slope_labels(page) == []
    assert "within rounding error" in page.get_texts('[data-plot="nash_gap"] .note')[0]


def test_a_distance_that_is_rounding_noise_from_round_one_gets_no_slope(page, hannan):
    open_report_of_curves(page, hannan, [(4e-16 * ROUNDS**-0.1) ** 2])
    assert read_slope_labels(page) == []


@pytest.mark.parametrize("payoff_unit", [2.0**-70, 2.0**40])
def test_a_power_law_keeps_its_slope_in_any_unit(page, hannan, payoff_unit):
    """A player who never learns loses the same each round, so regret is linear."""
    payoffs = [[[payoff_unit] * 2, [0] * 2], [[payoff_unit, 0]] * 2]
    players = [{"count": 2, "learner": {"constant": {"action": 1}}}]
    game = {"normal_form": {"payoffs": payoffs}}
    open_report(
        page, hannan.play_match("simulate", {"game": game, "players": players, "rounds": 1000})
    )
    labels = page.get_texts('[data-plot="regret"] .legend button')
    assert [label.partition(", ")[2] for label in labels] == ["slope 1.00"] * 2


def test_a_tiny_probability_keeps_its_slope(page, hannan):
    open_report_of_curves(page, hannan, [ROUNDS**-5.0], metric="dominated")
    assert read_slope_labels(page) == ["mean, slope \N{MINUS SIGN}5.00"]


def test_zeros_are_shown_on_a_linear_axis_and_counted_on_a_log_axis(page, hannan):
    open_report_of_curves(page, hannan, [np.where(ROUNDS > 100, 0, 1 / ROUNDS)])
    assert "not drawn" not in page.get_texts(f"{DISTANCE_PLOT} .note")[0]
    page.press(f'{DISTANCE_PLOT} [data-axis="y"]')
    assert (
        f"negative or infinite: {sum(ROUNDS > 100)}." in page.get_texts(f"{DISTANCE_PLOT} .note")[0]
    )


def test_a_dominated_action_is_drawn_against_the_summed_steps(page, hannan):
    open_report(page, hannan.play_match("simulate", DILEMMA))
    plot = page.evaluate("document.querySelector('[data-plot$=theta]').dataset.plot")
    rows = download_rows(page, hannan, plot)
    theta = np.cumsum([0, 0, *0.1 * np.arange(1, 10_000) ** -0.6])
    assert [float(row[2]) for row in rows] == pytest.approx([theta[int(row[1])] for row in rows])
    line = np.array([row[2:4] for row in rows if "Theorem 1" in row[0]], dtype=float)
    # Defecting pays at least 1 more than cooperating.
    assert (line[1, 1] - line[0, 1]) / (line[1, 0] - line[0, 0]) == pytest.approx(-1)
    harmonic = page.evaluate("summedSteps({ power: 1 })(2e9 + 1)")
    assert harmonic == pytest.approx(math.log(2e9) + np.euler_gamma, abs=1e-8)


def test_two_theorem_lines_each_name_their_action(page, hannan):
    own = np.array([[0] * 3, [2] * 3, [3] * 3])
    game = {"actions": [["worst", "poor", "best"]] * 2, "payoffs": [own.tolist(), own.T.tolist()]}
    players = make_two_players("hedge", step={"scale": 0.1, "power": 0.6})
    match = make_spec(
        {"normal_form": game}, players=players, feedback=make_feedback("vector", "gaussian")
    )
    open_report(page, hannan.play_match("simulate", match))
    legend = page.get_texts('[data-plot="reported_log_strategy-0-theta"] .legend button')
    assert [label.partition(": ")[2] for label in legend if "Theorem 1" in label] == [
        "slope \N{MINUS SIGN}3 or less for worst",
        "slope \N{MINUS SIGN}1 or less for poor",
    ]


def test_three_actions_are_drawn_in_a_triangle(page, hannan):
    results = hannan.play_match(
        "simulate", make_spec("rock_paper_scissors", players=make_two_players("hedge"))
    )
    open_report(page, results)
    plot = "triangle-1-reported_log_strategy"
    assert page.evaluate(BLUE_COUNT_SCRIPT)[plot] > 0
    logs = [
        float(row["replica0"])
        for row in results.read_rows("samples.csv")
        if row["metric"].startswith("reported_log_strategy") and row["player"] == "1"
    ]
    rows = download_rows(page, hannan, plot)

    def get_points(series):
        return np.array([row[2:] for row in rows if row[0] == series], dtype=float)

    assert get_points("replica 0") == pytest.approx(np.exp(logs).reshape(-1, 3))
    assert get_points("equilibrium") == pytest.approx(np.full((1, 3), 1 / 3))
    svg = ElementTree.fromstring(download_plot(page, hannan, plot, "svg"))
    label_x_positions = {
        node.text.lower(): float(node.get("x")) for node in svg.iter(f"{SVG_NAMESPACE}text")
    }
    assert label_x_positions["rock"] < label_x_positions["scissors"] < label_x_positions["paper"]


def test_an_overlay_names_its_matches_and_saves_what_is_shown(page, hannan):
    first, second = (
        hannan.play_match("simulate", COURNOT, "--set", f"seed={seed}", out=hannan.directory / name)
        for seed, name in enumerate(["first", "second"])
    )
    open_combined_report(page, hannan, first, second)
    legend = page.get_texts(f"{DISTANCE_PLOT} .legend button")
    assert [label.split(",")[0] for label in legend[:2]] == ["first", "second"]

    page.press(f"{DISTANCE_PLOT} .legend button")
    rows = download_rows(page, hannan, "distance_sq")
    assert "first" not in {row[0] for row in rows}
    assert [float(row[3]) for row in rows if row[0] == "second"] == [
        float(row["mean"])
        for row in second.read_rows("metrics.csv")
        if row["metric"] == "distance_sq"
    ]
    png = download_plot(page, hannan, "distance_sq", "png")
    assert png.startswith(b"\x89PNG")
    assert struct.unpack(">I", png[16:20])[0] >= 2400


def test_a_section_updates_without_replacing_its_canvas(page, hannan):
    open_report(page, hannan.play_match("simulate", COURNOT))
    same_canvas, before, after = page.evaluate("""{
      const [view] = JSON.parse(document.getElementById("data").textContent).matches;
      const section = new MatchSection(document.body);
      section.update({ name: "empty" });
      const early = view.metrics_csv.split("\\n").filter((row) => !(parseInt(row) > 5)).join("\\n");
      section.update({ ...view, metrics_csv: early });
      const canvas = () => section.node.querySelector('[data-plot="payoff"] canvas');
      const lastRound = () => Chart.getChart(canvas()).data.datasets[0].data.at(-1).source.x;
      const [old, before] = [canvas(), lastRound()];
      section.update(view);
      [old === canvas(), before, lastRound()];
    }""")
    assert (same_canvas, before, after) == (True, 5, 10_000)
