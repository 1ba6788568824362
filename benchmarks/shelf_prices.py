"""Shelf prices: forecasts on a real history, and profit in a made-up market.

    python benchmarks/shelf_prices.py [--history FILE] [--seeds 10]

The history has the columns date, store, brand, price, cost, deal, advertised and units.
"""

import argparse

import numpy as np
import pandas as pd

import corbandit as cb

ITEMS, PAST, WEEKS = 120, 30, 26
MODEL = cb.problems.shelf_pricing(cost=1)
COLUMNS = {"time": "date", "arm": "price", "outcome": "units"}
MARKETS = {
    "power curve": (0.2, False),
    "exponential curve": (0.2, True),
    "old prices nearly right": (0.1, False),
}


def play(seed, mispricing, is_exponential):
    """The share of the attainable gain, and of the last plan's intervals that hold the truth."""
    rng = np.random.default_rng(seed)
    old = rng.uniform(3, 30, ITEMS).round(2)
    best = old * np.exp(rng.normal(0, mispricing, ITEMS))
    steepness = np.exp(rng.uniform(np.log(1.4), np.log(5), ITEMS))
    cost = np.minimum(best * (1 - 1 / steepness), 0.9 * old).round(2)
    size = rng.lognormal(4.5, 0.8, ITEMS)

    def rate(price):
        distance = (price - old) / best if is_exponential else np.log(price / old)
        return size * np.exp(-steepness * distance)

    def gain(price):
        return (price - cost) * rate(price) - (old - cost) * rate(old)

    names = [f"i{number}" for number in range(ITEMS)]
    limits = {"lowest": (0.7 * old).round(2), "highest": (1.4 * old).round(2)}
    items = pd.DataFrame({"item": names, "cost": cost, **limits})
    attainable = np.max([gain(old * step) for step in np.linspace(0.7, 1.4, 71)], axis=0).sum()
    rows, level, price, gained = [], np.zeros(ITEMS), old, 0.0
    for week, date in enumerate(pd.date_range("2024-01-01", periods=PAST + WEEKS, freq="7D")):
        if week >= PAST:
            plan = cb.plan(MODEL, pd.concat(rows), group="item", items=items, **COLUMNS)
            table = plan.table.set_index("item").loc[names]
            price = table.price.to_numpy()
        level += rng.normal(0, 0.02, ITEMS)
        luck = np.exp(level + rng.normal(0, 0.1) + rng.normal(0, 0.15, ITEMS))
        units = rng.poisson(rate(price) * luck)
        rows.append(pd.DataFrame({"date": date, "item": names, "price": price, "units": units}))
        gained += gain(price).sum()
    truth = -steepness * (price / best if is_exponential else 1)
    covered = (table.elasticity_low <= truth) & (truth <= table.elasticity_high)
    return gained / WEEKS / attainable, covered.mean()


def forecast(history):
    """Every fourth week from the 20th, a week ahead, at the prices really charged."""
    features, weeks = {"deal": "number", "advertised": "number"}, []
    for date in np.sort(history.date.unique())[20::4]:
        past, now = history[history.date < date], history[history.date == date]
        future = now.drop(columns="units")
        plan = cb.plan(
            MODEL, past, group=["store", "brand"], features=features, future=future, **COLUMNS
        )
        weeks.append(plan.table.assign(units=now.units.to_numpy()))
    table = pd.concat(weeks)
    for column in ("median", "forecast"):
        error = (table[column] - table.units).abs().sum() / table.units.sum()
        print(f"error of the {column}: {error:.3f}")
    print(f"80% ranges cover {table.units.between(table.low, table.high).mean():.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--history")
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    if arguments.history:
        forecast(pd.read_csv(arguments.history, parse_dates=["date"]))
    for name, market in MARKETS.items() if arguments.seeds else ():
        share, covered = np.mean([play(seed, *market) for seed in range(arguments.seeds)], axis=0)
        print(f"{name}: {share:.2f} of the attainable gain; intervals cover {covered:.0%}")
