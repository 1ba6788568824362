"""Orders that take time, on real chains, beside plain rules.

    python benchmarks/stock_that_keeps.py FOLDER [challenge last-year earlier walmart french]

The folder holds vn2.csv (date, store, product, demand, in_stock), vn2-start.csv (the position
after week 157), walmart.csv and french.csv. In VN2 an order placed before week t arrives for week
t + 2, a lost sale costs 1, and a unit left at a week's end costs 0.2. The scoring here shares no
code with the product, whose own backtest is printed beside it. A fresh plan every week is slow, so
only the challenge has that unless you give --fresh. `earlier` has only weeks before the other two.
"""

import argparse
import math
from pathlib import Path

import numpy as np
import pandas as pd

import corbandit as cb

LEAD, HOLDING = 2, 0.2
KEYS, POSITION = ["store", "product"], ["on_hand", "due_1", "due_2"]
TINS = cb.problems.stocking(price=1, cost=0, holding=HOLDING, lead_time=LEAD, shelf_life=math.inf)
# The weeks of history, and the orders that are placed after them.
ROUNDS = {"challenge": (157, 6), "last-year": (105, 50), "earlier": (80, 23)}
DAILY = {
    "walmart": (
        {"price": 4, "cost": 1, "holding": 0.24, "lead_time": 3, "shelf_life": math.inf},
        {"holidays": "US", "features": {"snap": "number"}},
    ),
    "french": ({"price": 5, "cost": 2, "shelf_life": 2}, {"holidays": "FR"}),
}


class Chain:
    """Tables of items x weeks."""

    def __init__(self, folder):
        rows = pd.read_csv(folder / "vn2.csv", parse_dates=["date"])
        demand = rows.pivot(index=KEYS, columns="date", values="demand")
        self.keys, self.weeks, self.demand = demand.index, demand.columns, demand.to_numpy(float)
        self.in_stock = rows.pivot(index=KEYS, columns="date", values="in_stock").to_numpy() != 0
        self.start = pd.read_csv(folder / "vn2-start.csv", index_col=KEYS).loc[self.keys]

    def position(self, week):
        if week == ROUNDS["challenge"][0]:
            return self.start[POSITION].to_numpy(float)
        return np.repeat(self.demand[:, week - 8 : week].mean(axis=1).round()[:, None], 3, axis=1)

    def cost(self, policy, first, orders):
        """The total over the weeks that the orders arrive for."""
        position, total = self.position(first), 0.0
        sales, sold_out = self.demand.copy(), ~self.in_stock
        for week in range(first, first + orders + LEAD):
            order = np.zeros(len(position))
            if week < first + orders:
                order = policy(self, sales[:, :week], sold_out[:, :week], position)
            stock, demand = position[:, 0] + position[:, 1], self.demand[:, week]
            sales[:, week] = np.minimum(stock, demand)
            sold_out[:, week] |= demand >= stock
            left = stock - sales[:, week]
            if week >= first + LEAD:
                total += (demand - sales[:, week]).sum() + HOLDING * left.sum()
            position = np.column_stack([left, position[:, 2], order])
        return total


def weeks_of_cover(weeks):
    """The organisers' benchmark: a seasonal 13-week mean of the true demand."""

    def policy(chain, sales, sold_out, position):
        now = sales.shape[1]
        known = pd.DataFrame(np.where(chain.in_stock, chain.demand, np.nan)[:, :now])
        coming = chain.weeks[0] + pd.to_timedelta(7 * np.arange(now + weeks), "D")
        numbers = coming.isocalendar().week.to_numpy(int)
        season = known.mean().groupby(numbers[:now]).mean()
        season = (season / season.mean()).reindex(numbers).fillna(1).to_numpy()
        level = (known / season[:now]).iloc[:, -13:].mean(axis=1).fillna(0).to_numpy()
        return np.maximum(level * season[now:].sum() - position.sum(axis=1), 0).round()

    return policy


def planned(chain, sales, sold_out, position):
    """A fresh plan each week, from its own sales alone."""
    weeks = sales.shape[1]
    history = chain.keys.repeat(weeks).to_frame(index=False)
    history["date"] = np.tile(chain.weeks[:weeks], len(chain.keys))
    history["sales"], history["ran_out"] = sales.ravel(), sold_out.ravel()
    items = pd.DataFrame(position, chain.keys, POSITION).reset_index()
    named = {"time": "date", "group": KEYS, "outcome": "sales", "sold_out": "ran_out"}
    plan = cb.plan(TINS, history, items=items, **named)
    return plan.table.set_index(KEYS)["quantity"].loc[chain.keys].to_numpy()


def backtested(chain, first, orders):
    weeks = first + orders + LEAD
    history = chain.keys.repeat(weeks).to_frame(index=False)
    history["date"] = np.tile(chain.weeks[:weeks], len(chain.keys))
    history["demand"], history["gone"] = (
        chain.demand[:, :weeks].ravel(),
        ~chain.in_stock[:, :weeks].ravel(),
    )
    items = pd.DataFrame(chain.position(first), chain.keys, POSITION).reset_index()
    named = {"time": "date", "group": KEYS, "state": "demand", "sold_out": "gone"}
    result = cb.backtest(TINS, history, items=items, warm_up=first, **named)
    return {name: score.shortfall * result.scored_rows for name, score in result.scores.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=["challenge", "last-year", *DAILY])
    parser.add_argument("--fresh", action="store_true")
    given = parser.parse_args()
    for case in given.cases:
        if case in ROUNDS:
            chain = Chain(given.folder)
            methods = {"4 weeks' cover": weeks_of_cover(4), "3 weeks' cover": weeks_of_cover(3)}
            methods |= {"plan": planned} if given.fresh or case == "challenge" else {}
            costs = {name: chain.cost(policy, *ROUNDS[case]) for name, policy in methods.items()}
            costs |= {f"backtest: {of}": x for of, x in backtested(chain, *ROUNDS[case]).items()}
            for name, cost in costs.items():
                print(f"{case:10} {name:24} {cost:10,.0f}", flush=True)
        else:
            terms, options = DAILY[case]
            history, model = given.folder / f"{case}.csv", cb.problems.stocking(**terms)
            result = cb.backtest(
                model, history, state="demand", time="date", group="item", **options
            )
            for name, score in result.scores.items():
                print(f"{case:10} {name:24} {score.shortfall:10.3f}", flush=True)


if __name__ == "__main__":
    main()
