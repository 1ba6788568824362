"""Paired differences, shares, tables of runs and plots on a caller's axes."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

import corbandit as cb

SCENARIO = cb.Scenario.load("paper-one-competitive")
SWEEP = ["ucb:bound=2", "ucb:bound=0.5", "ucb:bound=1", "ts", "rmd"]


@pytest.fixture(scope="module")
def result():
    return cb.simulate(SCENARIO, ["ucb", "ts"], rounds=300, runs=12, workers=1)


@pytest.fixture(scope="module")
def sweep():
    return cb.study(["paper-one-competitive", "invertible"], SWEEP, rounds=200, runs=6, workers=1)


def test_a_difference_has_the_interval_of_a_paired_t_test(result):
    ts, ucb = (result.regret[key][:, -1] for key in ("ts", "ucb"))
    mean, *limits = result.difference("ts", "ucb")
    assert mean == pytest.approx(ts.mean() - ucb.mean())
    assert limits == pytest.approx(stats.ttest_rel(ts, ucb).confidence_interval())
    assert result.summary()["policies"]["ts"]["minus_first"]["high"] == limits[1] < 0
    with pytest.raises(cb.OptionError, match="did you mean 'ucb'"):
        result.difference("ts", "ucbb")


def test_the_share_is_what_the_pulls_fell_short_by(result):
    earned = result.pulls["ucb"].mean(axis=0) @ SCENARIO.means
    assert result.regret_share("ucb").mean == pytest.approx(1 - earned / 300 / SCENARIO.means.max())


def test_there_is_no_share_of_a_loss():
    losing = cb.Scenario(cb.Model.from_rewards([[-1], [-2]]), [1])
    with pytest.raises(cb.OptionError, match="isn't above 0"):
        cb.simulate(losing, "ucb", rounds=5, runs=2).regret_share("ucb")


def test_the_default_policy_is_auto():
    assert list(cb.simulate(SCENARIO, rounds=20, runs=2).regret) == ["auto"]


def test_a_study_gives_each_run_with_its_options(sweep, tmp_path):
    runs, row = sweep.runs, sweep.rows[1]
    assert len(runs) == 6 * (4 + 5)  # rmd refuses the first scenario
    alone = cb.simulate(SCENARIO, row["policy"], rounds=200, runs=6, seed=row["seed"])
    found = runs.query(
        "scenario == 'paper-one-competitive' and algorithm == 'ucb' and bound == 0.5"
    )
    assert found.regret.tolist() == alone.regret[row["policy"]][:, -1].tolist()
    assert found.regret_share.mean() == pytest.approx(alone.regret_share(row["policy"]).mean)
    sweep.runs_to_csv(tmp_path / "runs.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "runs.csv"), runs)


def test_a_studys_differences_are_paired_too(sweep):
    alone = cb.simulate(SCENARIO, ["ts", SWEEP[0]], rounds=200, runs=6, seed=sweep.rows[0]["seed"])
    found = sweep.differences("ts").set_index(["scenario", "policy"]).drop(columns="baseline")
    paired = alone.difference(SWEEP[0], "ts")
    assert tuple(found.loc["paper-one-competitive", SWEEP[0]]) == pytest.approx(paired)
    assert found.loc["paper-one-competitive", "rmd"].isna().all()


def test_a_resumed_study_of_auto_keeps_its_runs_and_minds_the_pace(tmp_path):
    def run(**pace):
        return cb.study("apple-tasting", ["auto"], rounds=60, runs=3, output=tmp_path, **pace)

    first, again, held = run(), run(), run(batch=60)
    assert (first.resumed, again.resumed, held.resumed) == (0, 1, 0)
    pd.testing.assert_frame_equal(first.runs, again.runs)
    assert set(held.runs.regret.round(9)) <= {0, 6}


def test_regret_is_plotted_against_an_option(sweep):
    for axes, means in zip(sweep.plot(against="bound").axes, sweep.grid("regret"), strict=True):
        curve = axes.containers[0].lines[0]
        assert curve.get_xydata().tolist() == [[0.5, means[1]], [1, means[2]], [2, means[0]]]
    with pytest.raises(cb.OptionError, match="no policy has a value for the option 'epsilon'"):
        sweep.plot(against="epsilon")
    with pytest.raises(cb.OptionError, match="give ax an Axes for each"):
        sweep.plot(against="bound", ax=Figure().subplots())


@pytest.mark.parametrize("given", [1, 2])
def test_every_plot_draws_on_the_axes_given_and_no_others(result, sweep, given, tmp_path):
    found = cb.identify(cb.Scenario.load("invertible"), "elimination", runs=2, max_samples=50)
    for subject, panels in ((result, 1), (sweep, 1), (cb.inspect(SCENARIO), 2), (found, 2)):
        figure = Figure()
        axes = figure.subplots(1, 3)
        assert subject.plot(ax=axes[0] if given == 1 else axes[:2]) is figure
        drawn = np.arange(3) < min(given, panels)
        assert [each.has_data() for each in figure.axes] == drawn.tolist()
    result.plot(tmp_path / "both.svg", ax=axes[2])
    assert "Regret" in (tmp_path / "both.svg").read_text(encoding="utf-8")
    with pytest.raises(cb.OptionError, match="ax should be a Matplotlib Axes"):
        result.plot(ax=figure)
