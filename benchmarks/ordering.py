"""The ordering rule beside exact dynamic programming, and how long `corbandit plan` takes.

python benchmarks/ordering.py [rule] [speed]
"""

import itertools
import math
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

COMMAND = (
    "plan till.csv --time Date --group Item --sales Qty --price 3 --cost 1 --periods 2 "
    "--out plan.csv"
)


def small_shops():
    """Poisson demand, and `top` units on hand and due at most."""
    for (mean, top), lead, holding in itertools.product(
        [(0.3, 5), (2, 16)], (0, 1, 2), (0.05, 0.25)
    ):
        terms = {"price": 2, "cost": 1, "holding": holding, "shelf_life": math.inf}
        yield {"mean": mean, "top": top, "lead_time": lead, **terms}
    for (mean, top), life, lead, cost in itertools.product(
        [(0.3, 4), (1, 7), (3, 14)], (2, 3), (0, 1), (1, 2, 3.5)
    ):
        terms = {"price": 5, "cost": cost, "holding": 0.02, "shelf_life": life}
        yield {"mean": mean, "top": top, "lead_time": lead, **terms}


def rule():
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "planning"))
    from known_demand import SmallShop

    gaps = []
    for options in small_shops():
        shop = SmallShop(**options)
        gaps.append(shop.shortfall(shop.rule_choices(2000)) / shop.shortfall() - 1)
        if gaps[-1] > 0.02:
            print(f"{gaps[-1]:.1%} {options}")
    print(
        f"{len(gaps)} cases: shortfall {np.mean(gaps):.1%} above the least, at most {max(gaps):.1%}"
    )


def seconds(folder, *arguments):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def speed():
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=365)
    till = pd.MultiIndex.from_product([days, range(200)], names=["Date", "Item"]).to_frame()
    till["Qty"] = rng.poisson(np.tile(rng.lognormal(2, 1, 200), len(days)))
    runs = (
        ("-c", "import pandas; pandas.read_csv('till.csv')"),
        ("-m", "corbandit", *COMMAND.split()),
    )
    with tempfile.TemporaryDirectory() as folder:
        till.to_csv(Path(folder) / "till.csv", index=False)
        reading, planning = np.min(
            [[seconds(folder, *run) for run in runs] for _ in range(3)], axis=0
        )
    print(
        f"A year of 200 products: {planning:.2f} s, {planning / reading:.1f} times pandas' reading"
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ("rule", "speed"):
        {"rule": rule, "speed": speed}[name]()
