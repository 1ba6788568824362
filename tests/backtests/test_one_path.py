"""One history, played through `backtest`, `Bandit` and `Experiment`, leaves the same belief."""

import numpy as np
import pandas as pd
import pytest

import corbandit as cb
from corbandit.live.experiment.teaching import taught_learner
from corbandit.model.requests import Requests
from corbandit.model.situations import Categories, Situations


def live_pair(tmp_path, model, **options):
    shop = cb.Experiment.create(tmp_path / "shop.db", "shop", model, seed=0, **options)
    return cb.Bandit(model, seed=0, **options), shop


def assert_same_beliefs(model, result, bandit, shop):
    with shop.reading() as session:
        stored = taught_learner(session).belief
    asked = Requests.of(model, Situations(Categories.of(["bun", "rye"]), np.full(2, np.nan)))
    played, *live = (
        np.hstack([of.means for of in belief.outlooks(asked, 20, np.random.default_rng(0))])
        for belief in (result.beliefs["auto"], bandit.belief, stored)
    )
    assert played.std(axis=0).any()
    for means in live:
        assert means == pytest.approx(played, rel=1e-6, abs=1e-9)


def days_of(values):
    dates = pd.date_range("2025-04-14", periods=len(values) // 2).repeat(2)
    return pd.DataFrame(
        {"date": dates.date, "item": ["bun", "rye"] * (len(dates) // 2), "x": values}
    )


def test_stocking_under_a_step_limit_makes_the_same_choices_too(tmp_path):
    model, history = cb.problems.stocking(price=3, cost=1), days_of([30, 8, 26, 11, 33, 9] * 5)
    items = pd.DataFrame({"item": ["bun", "rye"], "cost": [0.5, 2], "baseline": [10, 15]})
    rules = {"items": items, "holidays": "DE-BY", "max_step": 3}
    result = cb.backtest(model, history, demand="x", time="date", group="item", warm_up=4, **rules)

    bandit, shop = live_pair(tmp_path, model, **rules)
    for date, item, demand in history[:8].itertuples(index=False):
        bandit.update(None, outcome=demand, group=item, time=date, chosen=False)
        shop.observe(outcome=demand, group=item, time=date)
    stocked = []
    for date, day in history[8:].groupby("date"):
        asked = [{"group": item, "time": date} for item in day["item"]]
        made = [(bandit.choose(**about), shop.choose(**about)) for about in asked]
        for about, (choice, decision), demand in zip(asked, made, day["x"], strict=True):
            assert choice == decision.arm
            bandit.update(choice, outcome=min(demand, int(choice)), **about)
            shop.record(decision.id, outcome=min(demand, int(choice)))
            stocked.append(choice)

    assert stocked[:4] == ["13", "12", "16", "9"]
    assert result.choices().query("method == 'auto'")["arm"].tolist() == stocked
    assert_same_beliefs(model, result, bandit, shop)


def test_prices_under_a_holdout(tmp_path):
    """Each home draws its own lots, so the live ones are offered just the backtest's price."""
    model = cb.problems.pricing([4, 6, 8, 10], cost=1)
    history, rules = (
        days_of(np.random.default_rng(0).uniform(2, 12, 40)),
        {"baseline": 6, "holdout": 0.2},
    )
    result = cb.backtest(model, history, state="x", time="date", group="item", **rules)

    bandit, shop = live_pair(tmp_path, model, **rules)
    prices = result.choices().query("method == 'auto'")["arm"]
    for (date, item, willing), price in zip(history.itertuples(index=False), prices, strict=True):
        about, seen = {"group": item, "time": date}, "sold" if willing >= int(price) else "not sold"
        bandit.update(bandit.choose(available=[price], **about), outcome=seen, **about)
        shop.record(shop.choose(available=[price], **about).id, outcome=seen)
    assert_same_beliefs(model, result, bandit, shop)
