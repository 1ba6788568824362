"""How soon the stock follows a lasting change of demand, and how little a passing one moves it.

    python benchmarks/change.py [--seeds 4]

A lone product has 60 days at a steady level, and then `auto` stocks it and sees only its own sales.
Demand is a Poisson count whose rate varies from day to day by the noise.
"""

import argparse
import copy
import itertools

import numpy as np
import pandas as pd

import corbandit as cb

BREAD = cb.problems.stocking(price=3, cost=1)
SHARE = 2 / 3  # of demand that it pays to meet
LEVELS, NOISES, STEADY = (5, 100, 2000), (0.0, 0.1, 0.3), 60
# Each day's demand as a multiple of the level, and how far off the next plan may be.
CASES = {
    "No change": ([1] * 3, 0.1),
    "3 days after one day of five times the demand": ([5, 1, 1, 1], 0.1),
    "3 days after a week's closure": ([0] * 7 + [1] * 3, 0.1),
    "10 days after a fall to a half": ([1 / 2] * 10, 0.25),
    "10 days after a fall to a fifteenth": ([1 / 15] * 10, 0.25),
    "21 days after a fourfold rise": ([4] * 21, 0.25),
    "21 days after a start from nothing": ([1] * 21, 0.25),
}
DAYS = pd.date_range("2025-01-06", periods=STEADY + 30)


def demands(rng: np.random.Generator, means: np.ndarray, noise: float) -> np.ndarray:
    return rng.poisson(means * rng.gamma(noise**-2, noise**2, len(means)) if noise else means)


def taught(history: np.ndarray) -> cb.Bandit:
    shop = cb.Bandit(BREAD, seed=0)
    shop.update([None] * STEADY, outcome=history, time=DAYS[:STEADY])
    shop.choose(time=DAYS[STEADY])
    return shop


def plan_after(shop: cb.Bandit, wanted: np.ndarray) -> int:
    shop = copy.deepcopy(shop)
    for day, demand in zip(DAYS[STEADY:], wanted, strict=False):
        stock = int(shop.choose(time=day))
        shop.update(stock, outcome=min(stock, int(demand)), time=day)
    return int(shop.choose(time=DAYS[STEADY + len(wanted)]))


def main(seeds: int) -> None:
    dead, rows = taught(np.zeros(STEADY, int)), []
    for seed, level, noise in itertools.product(range(seeds), LEVELS, NOISES):
        rng = np.random.default_rng([seed, level, round(10 * noise)])
        steady = taught(demands(rng, np.full(STEADY, level), noise))
        for case, (multiples, tolerance) in CASES.items():
            means = level * np.array(multiples)
            plan = plan_after(dead if "nothing" in case else steady, demands(rng, means, noise))
            right = np.quantile(demands(rng, np.full(100_000, means[-1]), noise), SHARE)
            rows.append((case, noise, abs(plan - right) <= max(tolerance * right, 1)))
    table = pd.DataFrame(rows, columns=["case", "noise", "near"])
    print(f"Plans that are near the right one, of {seeds * len(LEVELS)}")
    print(table.pivot_table("near", "case", "noise", aggfunc="sum", sort=False))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4)
    main(parser.parse_args().seeds)
