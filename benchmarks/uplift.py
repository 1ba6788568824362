"""How wide the holdout's interval is, beside a plain regression's, and how often it misses.

    python benchmarks/uplift.py [--shops 10] [--by decision|group]

Each shop is a real experiment: 50 products, one price a day each for 28 days, and about 420,000
visitors, after four weeks at the old prices. A fifth is held out, and the report is read weekly.
The regression has a term for each product, one for each day, and one for not being held out.
"""

import argparse
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

import corbandit as cb

PRODUCTS, DAYS, VISITORS, HOLDOUT = 50, 28, 300, 0.2
STEPS = np.array([0.9, 1.0, 1.1, 1.25, 1.4])
WEEK = np.array([0.85, 0.9, 0.9, 0.95, 1.1, 1.35, 0.95])


def run(seed: int, by: str, folder: Path) -> dict[str, float]:
    rng, now = np.random.default_rng(seed), datetime(2025, 1, 6, 8, tzinfo=UTC)
    names = [f"product {number}" for number in range(PRODUCTS)]
    old = np.round(rng.lognormal(3, 0.5, PRODUCTS))
    costs, slopes = np.round(old * rng.uniform(0.4, 0.6, PRODUCTS)), rng.uniform(0.7, 2, PRODUCTS)
    rates, sizes = rng.uniform(0.05, 0.15, PRODUCTS), rng.lognormal(-0.05, 0.3, PRODUCTS)
    items = {
        name: {"cost": cost, "prices": np.round(price * STEPS, 2).tolist(), "baseline": price}
        for name, cost, price in zip(names, costs, old, strict=True)
    }
    model, options = cb.problems.pricing([20, 25], cost=10), {"holdout": HOLDOUT, "holdout_by": by}
    shop = cb.Experiment.create(
        folder / "shop.db", str(seed), model, items=items, seed=seed, clock=lambda: now, **options
    )
    rows, truth, missed = [], 0.0, False
    for day in range(-DAYS, DAYS):
        made = shop.choose_many(rows=[{"group": name} for name in names]) if day >= 0 else []
        prices = np.array([decision.value for decision in made]) if made else old
        visitors = rng.poisson(VISITORS * sizes * WEEK[day % 7] * rng.lognormal(0, 0.1))
        buying = rng.binomial(visitors, rates)  # at the old price; a dearer one keeps only some
        kept = np.exp(-slopes * (prices / old - 1))
        sold = rng.binomial(buying, np.minimum(kept, 1))
        sold += rng.binomial(visitors - buying, np.maximum(kept - 1, 0) * rates / (1 - rates))
        counts = [{"sold": k, "not sold": n - k} for k, n in zip(sold, visitors, strict=True)]
        if made:
            shop.record_many({"id": d.id, "counts": c} for d, c in zip(made, counts, strict=True))
        else:
            shop.record_many(
                {"arm": price, "outcome": outcome, "count": count, "group": name}
                for name, price, seen in zip(names, prices, counts, strict=True)
                for outcome, count in seen.items()
                if count
            )
        profits = sold * (prices - costs)
        truth += (profits - buying * (old - costs)).sum()
        free = [not decision.holdout for decision in made] or [False] * PRODUCTS
        rows += zip(profits, free, range(PRODUCTS), [day] * PRODUCTS, strict=True)
        now += timedelta(days=1)
        if made and day % 7 == 6:
            uplift = shop.report().uplift
            missed |= not uplift.total_low <= truth <= uplift.total_high
    shop.close()
    regressed = np.array([row for row in rows if by == "group" or row[3] >= 0])
    return {
        "True gain": truth,
        "Regression, ±": regression_margin(*regressed.T),
        "Planned look, ±": (uplift.planned_high - uplift.planned_low) / 2,
        "Every look, ±": (uplift.total_high - uplift.total_low) / 2,
        "Planned look missed": not uplift.planned_low <= truth <= uplift.planned_high,
        "Any weekly look missed": missed,
    }


def regression_margin(profits, free, products, days) -> float:
    """Half the width of least squares' 95% interval for the total gain."""
    design = np.column_stack(
        [free, products[:, None] == np.unique(products), days[:, None] == np.unique(days)[1:]]
    )
    inverse = np.linalg.inv(design.T @ design)
    misses = profits - design @ inverse @ design.T @ profits
    variance = misses @ misses / (len(design) - design.shape[1])
    return 1.96 * np.sqrt(variance * inverse[0, 0]) * free.sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--shops", type=int, default=10)
    parser.add_argument("--by", choices=("decision", "group"), default="decision")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runs = [run(seed, given.by, Path(folder)) for seed in range(given.shops)]
    for name in runs[0]:
        figures = [found[name] for found in runs]
        is_count = name.endswith("missed")
        shown = f"{sum(figures)} of {len(runs)}" if is_count else f"{np.mean(figures):,.0f}"
        print(f"{name:<24}{shown}")


if __name__ == "__main__":
    main()
