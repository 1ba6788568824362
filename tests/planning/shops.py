"""Small made-up shops."""

import numpy as np
import pandas as pd

import corbandit as cb

BREAD = cb.problems.stocking(price=3, cost=1)
NAMED = {"time": "date", "group": "item", "outcome": "sales"}
TOMORROW = pd.Timestamp("2025-03-02")


def history(means=None, days=60, freq="D", seed=0):
    """Poisson sales, up to the day before TOMORROW."""
    rng, dates = (
        np.random.default_rng(seed),
        pd.date_range(end="2025-03-01", periods=days, freq=freq),
    )
    parts = [
        pd.DataFrame({"date": dates, "item": item, "sales": rng.poisson(mean, days)})
        for item, mean in (means or {"rye": 40, "tart": 8}).items()
    ]
    return pd.concat(parts, ignore_index=True)


def quantities(plan):
    return dict(zip(plan.table["item"], plan.table["quantity"], strict=True))
