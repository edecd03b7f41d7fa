"""A study's pooled errors, its report and the example notebook."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import hannan as sdk
from e2e.support import ROOT
from e2e.test_sweep_report import HEAT_MAP, MARKUP, open_report, read_drawn_curves, select_option
from hannan._sweeps.directory import pool_groups


@pytest.mark.parametrize("shared", [False, True])
def test_pooled_intervals_cover_the_true_mean(shared):
    """Each of 8 games has an effect, and a noise that is its own or the same for all."""
    rng, trials, games = np.random.default_rng(1), 4000, 8
    noise = rng.normal(size=(trials, 1 if shared else games))
    trial, game = np.divmod(np.arange(trials * games), games)
    means = (rng.normal(size=(trials, games)) + noise).ravel()
    values = np.column_stack([means, np.ones_like(means)])
    keys = np.column_stack([0 * game if shared else game, game])
    columns = ["cells", "mean", "se", "ci_low", "ci_high"]
    pooled = pd.DataFrame(pool_groups(trial, values, keys), columns=columns)
    variance = 1 / games + (1 if shared else 1 / games)
    assert (pooled["se"] ** 2).mean() == pytest.approx(variance, rel=0.03)
    covered = ((pooled["ci_low"] < 0) & (pooled["ci_high"] > 0)).mean()
    assert 0.94 < covered < (0.99 if shared else 0.96)


def test_intervals_use_the_t_quantile_of_each_sample_size():
    """With 1 and 2 degrees of freedom the quantile has a closed form, and with 0 there is none."""
    sizes = [3, 2, 1, 4, 5, 30, 5001]
    groups = np.repeat(np.arange(len(sizes)), sizes)
    cells = np.arange(len(groups))
    pairs = np.column_stack([cells, cells])
    _, mean, se, _, ci_high = pool_groups(groups, pairs, pairs).T
    expected = [0.95 * np.sqrt(2 / (1 - 0.95**2)), np.tan(0.475 * np.pi), np.nan]
    expected += [stats.t.ppf(0.975, size - 1) for size in sizes[3:]]
    np.testing.assert_allclose((ci_high - mean) / se, expected, rtol=1e-9)


def test_the_report_compares_rules_with_the_bands_of_the_frames(page):
    def make_cell_spec(rule, sigma, game):
        return {
            "game": {"random": {"actions": [3, 3], "seed": game}},
            "feedback": {"noise": {"gaussian": {"sigma": sigma}}},
            "players": [{"count": 2, "learner": rule}],
            "rounds": 30,
            "replicas": 5,
            "seed": game,
        }

    def assert_curves_match(rows):
        rows = rows.query("metric == 'regret' and player == 1 and sigma == 2")
        lines = read_drawn_curves(page)
        assert list(lines) == [f"rule = {MARKUP}", "rule = =1+1"]
        for label, curve in rows.groupby("rule", observed=True):
            expected = curve[["round", "mean", "ci_low", "ci_high"]].to_numpy()
            margin = 0.005 * (curve["ci_high"] - curve["mean"]).max()
            np.testing.assert_allclose(lines[f"rule = {label}"], expected, atol=margin)

    rules = {MARKUP: "hedge", "=1+1": "ada_hedge", "bad": MARKUP}
    with pytest.warns(UserWarning, match="6 cells failed"):
        study = sdk.sweep(make_cell_spec, grid={"rule": rules, "sigma": [0.5, 2], "game": range(3)})
    assert set(pd.read_csv(study.path / "table.csv")["rule"]) == {MARKUP, "'=1+1"}
    open_report(page, study, width=375)
    for menu, option in [("metric", "regret"), ("player", "1"), ("held-1", "2")]:
        select_option(page, menu, option)
    assert_curves_match(study.pool(study.curves, "game"))
    select_option(page, "pooled", "nothing")
    select_option(page, "held-2", "1")
    assert_curves_match(study.curves.query("game == 1"))
    assert len(page.get_texts("tbody tr")) == 6
    assert page.evaluate(
        "[document.images.length, document.documentElement.scrollWidth <= 375]"
    ) == [0, True]


def test_the_report_does_not_pool_over_a_parameter_that_is_not_a_seed(page):
    def make_spec(rule, prize):
        game = np.full((2, 2, 2), prize)
        return {"game": game, "players": [{"count": 2, "learner": rule}], "rounds": 3}

    grid = {"rule": ["hedge", "ada_hedge"], "prize": [0, 1, 2]}
    open_report(page, sdk.sweep(make_spec, grid=grid, threads=1))
    assert page.evaluate("document.getElementById('pooled').value") == "nothing"
    select_option(page, "metric", "payoff")
    assert read_drawn_curves(page)["rule = hedge"][-1][:2] == [3, 0]


def test_the_report_of_a_study_also_has_final_values_and_a_heat_map(page):
    def make_spec(prize, rounds):
        return {"game": np.full((2, 2, 2), prize), "rounds": rounds}

    open_report(page, sdk.sweep(make_spec, grid={"prize": [1, 2, 3], "rounds": [4, 5]}, threads=1))
    select_option(page, "view", "final values")
    select_option(page, "metric", "payoff")
    assert read_drawn_curves(page)["rounds = 5"] == [[prize] * 4 for prize in (1, 2, 3)]
    assert page.get_texts(f"{HEAT_MAP} g text") == ["1", "2", "3"] * 2
    select_option(page, "view", "curves over rounds")
    assert read_drawn_curves(page)["rounds = 5"][-1][0] == 5


def test_the_report_of_a_spec_with_curves_pools_over_its_seeds(page):
    spec = {"game": "shapley", "replicas": 3, "rounds": 9}
    axes = {"seed": [1, 2, 3], "players[0].learner": ["hedge", "uniform"]}
    results = sdk.sweep(spec | {"players": [{}, {}], "sweep": axes}, curves=True)
    open_report(page, results)
    assert page.evaluate("document.getElementById('pooled').value") == "seed"
    select_option(page, "metric", "payoff")
    rows = results.curves.query("metric == 'payoff' and player == 0")
    means = rows[rows["players[0].learner"] == "uniform"].groupby("round")["mean"]
    margin = stats.t.ppf(0.975, 2) * means.sem()
    expected = [margin.index, means.mean(), means.mean() - margin, means.mean() + margin]
    np.testing.assert_allclose(
        read_drawn_curves(page)["learner = uniform"], np.transpose(expected), atol=1e-6
    )


def test_the_report_flags_unsettled_cells(page):
    def make_spec(rule, seed):
        learner = {"constant": {"action": 0}} if rule == "constant" else rule
        spec = {"game": "stag_hunt", "players": [{"count": 2, "learner": learner}], "seed": seed}
        return spec | {"stop": {"stable_for": 20}, "rounds": 30, "replicas": 2}

    grid = {"rule": ["constant", "uniform"], "seed": range(3)}
    with pytest.warns(UserWarning, match="6 replicas in 3 cells"):
        open_report(page, sdk.sweep(make_spec, grid=grid, threads=1))
    assert "had not settled" in page.get_texts(".warning")[0]
    text = page.get_texts(".chosen")[0]
    assert "rule = uniform has unsettled replicas in 3 of its cells." in text
    assert "rule = constant has unsettled" not in text
    lines = read_drawn_curves(page)
    assert [point[:2] for point in lines["unsettled"]] == [lines["rule = uniform"][-1][:2]]


def test_the_notebook_does_a_whole_study():
    nbclient, nbformat = map(pytest.importorskip, ["nbclient", "nbformat"])
    notebook = nbformat.read(ROOT / "examples/study.ipynb", 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    notebook.cells.append(
        nbformat.v4.new_code_cell("study.save('saved'); final.to_csv('final.csv')")
    )
    nbclient.NotebookClient(notebook).execute()
    outputs = [
        out.data for cell in notebook.cells for out in cell.get("outputs", []) if "data" in out
    ]
    assert "image/png" in outputs[-1]
    assert outputs[0]["text/html"].startswith("<iframe")
    assert outputs[0]["text/plain"] == "<Study: cells 240/240, failed 0>"

    regret = sdk.Study("saved").table.query("metric == 'regret' and player == 0")
    np.testing.assert_allclose(regret["se"], regret["sd"] / 16)
    games = regret.groupby(["sigma", "rule"], observed=True)["mean"].agg(["mean", "sem"])
    final = pd.read_csv("final.csv", index_col=["sigma", "rule"])
    np.testing.assert_allclose(final[["mean", "se"]], games)
    np.testing.assert_allclose(final["ci_high"] - final["mean"], 2.093024 * final["se"], rtol=1e-5)
    # A learner that discounts old payoffs has more regret under larger noise.
    assert final.loc[(2, "fading Hedge"), "ci_low"] > final.loc[(0.1, "fading Hedge"), "ci_high"]
