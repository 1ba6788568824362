import numpy as np
import pandas as pd
import pytest

import corbandit as cb

JUICE = cb.problems.shelf_pricing(cost=1)
COLUMNS = {"time": "date", "group": "item", "arm": "price", "outcome": "units"}


def weeks(count=34):
    """Demand falls with the square of the price, so the best price is 2."""
    rng, dates = np.random.default_rng(0), pd.date_range("2025-01-06", periods=count, freq="7D")
    prices = rng.choice([2.5, 3, 3.5], 4 * count)
    units = rng.poisson(2000 / prices**2 * rng.lognormal(0, 0.1, 4 * count))
    return pd.DataFrame(
        {"date": dates.repeat(4), "item": [*"abcd"] * count, "price": prices, "units": units}
    )


def test_forecasts_are_scored_at_the_prices_charged_and_profit_is_called_an_estimate():
    history = weeks()
    result = cb.backtest(JUICE, history, **COLUMNS)
    table = result.table
    assert table["price"].tolist() == history["price"][56:].tolist()
    missed = (table["median"] - table["units"]).abs().sum()
    assert result.scores["auto"].error == pytest.approx(missed / history["units"][56:].sum())
    for score in result.scores.values():
        assert score.error < 0.13
        assert 0.65 < score.coverage < 0.97
    assert table["advised"].mean() < 2.6
    assert result.estimated_gain > 0
    assert "the model's own estimate" in result.notes[-1]


def test_a_weeks_own_units_change_none_of_its_forecasts():
    history = weeks(16)
    changed = history.assign(units=history["units"].mask(history.index >= 60, 1))
    before, after = (cb.backtest(JUICE, rows, **COLUMNS).table for rows in (history, changed))
    assert before.drop(columns="units").equals(after.drop(columns="units"))


def test_the_command_prints_the_errors(cli, tmp_path):
    weeks(16).to_csv(tmp_path / "in.csv", index=False)
    flags = [part for name, column in COLUMNS.items() for part in (f"--{name}", column)]
    outputs = ("--out", tmp_path / "out.csv", "--plot", tmp_path / "out.png")
    ended = cli("backtest", "shelf_pricing:cost=1", tmp_path / "in.csv", *flags, *outputs)
    assert "8 forecasts, a week ahead" in ended.out, ended.err
    assert "The model estimates" in ended.out
    assert len(pd.read_csv(tmp_path / "out.csv")) == 8


def test_what_needs_other_prices_results_is_refused():
    with pytest.raises(cb.OptionError, match=r"another shelf price.*leave out holdout="):
        cb.backtest(JUICE, weeks(16), baseline=3, holdout=0.1, **COLUMNS)
    with pytest.raises(cb.ModelError, match="needs a table"):
        cb.simulate(cb.Scenario(JUICE, [1]))
