"""A limited stock beside dynamic programming, and a budget beside the best shading in hindsight.

    python benchmarks/limits.py [FOLDER] [--runs 10]

FOLDER has ads.csv and the jobs.json that describes it.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import corbandit as cb
from corbandit.beliefs.belief import Setup
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.model.situations import Categories, Situations
from corbandit.policies.auto import start_auto
from corbandit.policies.pacing import Account, Allowance

PRICES, DAYS, CUSTOMERS, AT_ONCE = np.arange(20.0, 61, 5), 28, 100, 25
BUYING = 0.6 * np.exp(-(PRICES - 20) / 18)  # with stock to spare, the lowest price would be best


def on(day, rows=1):
    return Situations(Categories.of([None] * rows), np.full(rows, float(day)))


def best_possible(stock, periods, sales_law):
    """By dynamic programming with the true curve. `sales_law` is prices x units in one period."""
    left, worth = np.arange(stock + 1), np.zeros(stock + 1)
    sold = np.minimum(np.arange(sales_law.shape[1])[:, None], left)
    for _ in range(periods):
        worth = (PRICES[:, None] * (sales_law @ sold) + sales_law @ worth[left - sold]).max(axis=0)
    return worth[-1]


def online_markdown(stock, seed):
    """A price for each customer, with no history."""
    model, rng, earned = cb.problems.pricing(PRICES), np.random.default_rng(seed), 0.0
    learner, account = start_auto(Setup(model)), Account(Allowance(stock, DAYS - 1))
    for turn, time in enumerate(np.arange(0, DAYS, AT_ONCE / CUSTOMERS)):
        request = account.paced(Requests.of(model, on(time)), learner.belief)
        [arms], [shares], *_ = learner.allocate(request, AT_ONCE, rng)
        prices = rng.choice(arms, AT_ONCE, p=shares)
        buys = rng.random(AT_ONCE) < BUYING[np.searchsorted(PRICES, prices)]
        buys &= buys.cumsum() <= account.free(time)
        learner.teach(Pulls.of(on(time, AT_ONCE), prices, buys))
        account.count(time, AT_ONCE)
        account.note(turn, time, buys.sum())
        earned += prices @ buys
    return earned


def shelf_markdown(stock, seed):
    """A price for each day, after two weeks at 45."""
    model, rng, earned = cb.problems.shelf_pricing(PRICES, cost=0), np.random.default_rng(seed), 0.0
    learner = start_auto(Setup(model))
    for day in range(-14, 0):
        learner.teach(Pulls.of(on(day), 45, rng.poisson(CUSTOMERS * BUYING[5])))
    for day in range(DAYS):
        request = replace(Requests.of(model, on(day)), stock=np.array([[stock, DAYS - 1.0]]))
        price = learner.allocate(request, 1, rng).arms[0, 0]
        sold = min(rng.poisson(CUSTOMERS * BUYING[np.searchsorted(PRICES, price)]), stock)
        learner.teach(Pulls.of(on(day), price, sold, sold_out=sold == stock, chosen=True))
        stock, earned = stock - sold, earned + price * sold
    return earned


def markdowns(runs):
    print("Share of dynamic programming's takings: a price for each customer, and for each day")
    one_customer = np.column_stack([1 - BUYING, BUYING])
    one_day = stats.poisson.pmf(np.arange(130), CUSTOMERS * BUYING[:, None])
    for stock in (300, 600, 1000):
        online = np.mean([online_markdown(stock, seed) for seed in range(runs)])
        online /= best_possible(stock, DAYS * CUSTOMERS, one_customer)
        shelf = np.mean([shelf_markdown(stock, seed) for seed in range(runs)])
        print(f"  {stock:5} units {online:8.1%}{shelf / best_possible(stock, DAYS, one_day):8.1%}")


def paced_ads(folder):
    job = json.loads((folder / "jobs.json").read_text())["ads"]
    model = cb.problems.bidding(job["problem"]["bids"], job["problem"]["value"])
    history, value = pd.read_csv(folder / "ads.csv"), job["problem"]["value"]
    rivals, shaded = history["rival"].to_numpy(), model.menu[:, None]
    print("Paced bidding: its share of the best constant shading's profit, and of the budget")
    for budget in (100_000, 300_000):
        wins = (shaded > rivals) & ((shaded * (shaded > rivals)).cumsum(axis=1) <= budget)
        best = ((value - shaded) * wins).sum(axis=1).max()
        played = cb.backtest(model, history, state="rival", features=job["features"], budget=budget)
        bids = played.choices().query("method == 'auto'")["arm"].to_numpy(float)
        earned, spent = (value - bids) @ (bids > rivals), bids @ (bids > rivals)
        print(f"  {budget:9,}{earned / best:8.1%}{spent / budget:8.1%}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--runs", type=int, default=10)
    given = parser.parse_args()
    markdowns(given.runs)
    if given.folder:
        paced_ads(given.folder)
