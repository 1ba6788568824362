"""A backtest, a `Bandit` and an `Experiment` are one learner under one set of rules."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

import corbandit as cb
from corbandit.live.experiment.teaching import taught_learner
from corbandit.live.experiment.usual import usual_requests
from corbandit.live.saved_states import dumped_state, resume

DAYS = pd.date_range("2025-12-01", periods=40)
FEATURES = {"promo": "number"}


def history(usual):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame([(day, item) for day in DAYS for item in usual], columns=["day", "item"])
    rows["promo"] = rng.integers(2, size=len(rows))
    return rows.assign(state=rng.poisson(rows["item"].map(usual) * (1 + rows["promo"] / 2)))


def played_everywhere(tmp_path, model, past, options, **backtesting):
    """The backtest's result, and a `Bandit` and an `Experiment` that have learnt nothing yet."""
    options |= {"features": FEATURES, "holidays": "FR", "seed": 0}
    named = {"state": "state", "time": "day", "group": "item"}
    result = cb.backtest(model, past, **named, **options, **backtesting)
    now = datetime(2026, 6, 1, tzinfo=UTC)
    shop = cb.Experiment.create(tmp_path / "shop.db", "a", model, clock=lambda: now, **options)
    return result, cb.Bandit(model, **options), shop


def about(row):
    return {"group": row.item, "time": row.day, "context": {"promo": row.promo}}


def assert_same_beliefs(result, bandit, shop):
    with cb.Experiment.open(shop.store, shop.name).reading() as session:
        asked, live = usual_requests(session, shop.groups), taught_learner(session).belief
    first, *others = (
        np.concatenate([of.means for of in belief.outlooks(asked, 20, np.random.default_rng(0))], 1)
        for belief in (result.beliefs["auto"], bandit.belief, live)
    )
    for means in others:
        np.testing.assert_allclose(means, first, rtol=1e-6, atol=1e-9)


def test_stocking_under_a_step_limit_makes_the_same_decisions_and_beliefs(tmp_path):
    past, items = history({"rye": 20, "bun": 60}), {"rye": {"cost": 2, "baseline": 5}}
    options = {"items": items, "baseline": 30, "max_step": 3}
    model = cb.problems.stocking(price=3, cost=1)
    result, bandit, shop = played_everywhere(tmp_path, model, past, options, warm_up=7)
    chosen = []
    for day, rows in past.groupby("day"):
        today = list(rows.itertuples())
        if day < DAYS[7]:
            for row in today:
                bandit.update(None, outcome=row.state, chosen=False, **about(row))
                shop.observe(outcome=row.state, **about(row))
            continue
        made = shop.choose_many(rows=map(about, today))
        assert [bandit.choose(**about(row)) for row in today] == [each.arm for each in made]
        for row, decision in zip(today, made, strict=True):
            bandit.update(decision.arm, outcome=min(decision.value, row.state), **about(row))
            shop.record(decision.id, outcome=min(decision.value, row.state))
        chosen += [each.arm for each in made]
    assert chosen == result.choices().query("method == 'auto'")["arm"].tolist()
    assert chosen[:4] == ["8", "33", "11", "36"]
    assert_same_beliefs(result, bandit, shop)


def test_prices_with_a_holdout_give_the_same_beliefs(tmp_path):
    """Each has random numbers of its own, so the others are offered the backtest's price."""
    past, items = history({"tea": 6, "pie": 12}), {"pie": {"cost": 4, "prices": [8, 12, 16]}}
    options = {"items": items, "baseline": 8, "holdout": 0.2, "max_step": 1}
    model = cb.problems.pricing([4, 6, 8], cost=1)
    result, bandit, shop = played_everywhere(tmp_path, model, past, options)
    prices = result.choices().query("method == 'auto'")["arm"]
    for row, price in zip(past.itertuples(), prices, strict=True):
        outcome = "sold" if row.state >= float(price) else "not sold"
        bandit.update(bandit.choose(available=price, **about(row)), outcome=outcome, **about(row))
        shop.record(shop.choose(available=price, **about(row)).id, outcome=outcome)
    assert_same_beliefs(result, bandit, shop)


def test_a_bandit_keeps_its_items_and_rules_when_saved():
    items = {"coat": {"cost": 20, "prices": [24, 28, 32, 36], "baseline": 24}}
    bandit = cb.Bandit(cb.problems.pricing([4, 6]), items=items, holdout=0.25, max_step=1, seed=0)
    for price in (24, 28, 32, 36):
        bandit.update([price] * 2, outcome=["sold", "not sold"], count=5000, group="coat")
    assert bandit.probabilities(group="coat") == {"4": 0, "6": 0, "24": 0.25, "28": 0.75}
    bandit.choose(30, group="coat")
    loaded = cb.Bandit.from_json(bandit.to_json())
    assert loaded.probabilities(group="coat")["36"] == 0.75
    loaded.set_items({"coat": {"highest": 32}})
    assert set(loaded.choose(50, group="coat")) == {"24", "32"}


@pytest.mark.parametrize(
    ("model", "arm", "outcome"),
    [
        (cb.problems.stocking(price=3, cost=1), 40, 30),
        (cb.problems.pricing([4, 6]), 4, "sold"),
        (cb.Model.from_rewards([[0, 1], [1, 0]]), 1, 1),
    ],
)
def test_a_saved_bandit_resumes_and_can_still_take_an_older_result(model, arm, outcome):
    bandit, told = cb.Bandit(model, holidays="FR", seed=0), {"outcome": [outcome] * 20}
    bandit.update([arm] * 20, **told, time=DAYS[20:], group=[("north", "rye")] * 20)
    loaded = cb.Bandit.from_json(bandit.to_json())
    assert loaded._memory.learner.horizon > 0
    for each in (bandit, loaded):
        each.update([arm] * 20, **told, time=DAYS[:20], group={"shop": "north", "item": "rye"})
    assert loaded.probabilities(group="north | rye") == bandit.probabilities(group="north | rye")


@pytest.mark.parametrize(
    ("model", "arm", "outcomes"),
    [
        (cb.problems.stocking(price=3, cost=1), 40, [20, 40]),
        (cb.problems.pricing([4, 6]), 4, ["sold", "not sold"]),
        (cb.problems.shelf_pricing(cost=1), 2, [20, 40]),
        (cb.Model.from_rewards([[0, 1], [1, 0]]), 1, [0, 1]),
    ],
)
def test_a_belief_with_groups_and_features_can_be_resumed(model, arm, outcomes):
    """A state that is refused is only learnt again, so nothing but slowness would show it."""
    rng, options = np.random.default_rng(0), {"features": FEATURES, "holidays": "FR"}
    bandit = cb.Bandit(model, **options)
    for day in DAYS[:4]:
        where = {"group": ["a", "b"] * 15, "context": {"promo": rng.random(30)}, "time": day}
        bandit.update([arm] * 30, outcome=rng.choice(outcomes, 30), **where)
    bandit.choose(group="a")
    fresh = cb.Bandit(model, **options)._memory.learner
    assert resume(fresh, dumped_state(bandit._memory.learner))


def test_a_cached_state_can_build_nothing_but_a_belief(tmp_path, monkeypatch):
    class Intruder:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    learner = cb.Bandit(cb.problems.pricing([4, 6]))._memory.learner
    monkeypatch.setattr(learner, "state", Intruder)
    assert not resume(learner, dumped_state(learner))
    assert not list(tmp_path.iterdir())


def test_a_busy_bandit_still_answers_big_news_and_new_terms_at_once():
    bandit = cb.Bandit(cb.problems.pricing([4, 6, 8]), seed=0)
    for _ in range(600):
        price = bandit.choose()
        bandit.update(price, outcome="sold" if price == "4" else "not sold")
    assert [bandit.choose() for _ in range(5)].count("4") >= 4
    bandit.update(8, outcome="sold", count=10**6)
    assert bandit.choose() == "8"
    bandit.update(8, outcome="not sold", count=10**9)
    bandit.choose()
    bandit.set_terms(cost=7)
    assert bandit.choose() == "8"
