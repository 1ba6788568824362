"""How `auto` prices and bids in made-up markets: steady, shifted, wobbling, and with a baseline.

python benchmarks/offers.py [steady] [shift] [coverage] [baseline] [--runs 100]
"""

import argparse
from collections import Counter

import numpy as np
from scipy import stats

import corbandit as cb
from corbandit.beliefs.belief import Setup
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.model.situations import Categories, Situations
from corbandit.policies.auto import start_auto

COFFEE = cb.problems.pricing([2, 4, 6, 8, 10, 15, 20], cost=1)
USUAL = cb.Scenario.load("price-coffee").mix
SHIRTS = cb.problems.pricing([16, 18, 20, 22, 24], cost=10)


def scaled(*weights):
    return np.array(weights) / np.sum(weights)


STEADY = {
    "price-coffee": USUAL,
    "70% pay 4, and 30% pay 20": scaled(0, 0, 70, 0, 0, 0, 0, 30),
    "62% pay 8, and 33% pay 20": scaled(5, 0, 0, 0, 62, 0, 0, 33),
    "most pay under 6": scaled(20, 20, 25, 20, 10, 3, 1.5, 0.5),
    "3% buy at all": scaled(970, 3, 5, 7, 6, 5, 2, 2),
}
SHIFTED = {
    "down one price": scaled(USUAL[:2].sum(), *USUAL[2:], 0),
    "up two prices": scaled(0, 0, *USUAL[:-3], USUAL[-3:].sum()),
    "only buyers at 8 pay more": scaled(*USUAL[:4], 0.05, 0.05, 0.1, 0.494),
}


def on(day, rows=1):
    return Situations(Categories.of([None] * rows), np.full(rows, float(day)))


def tallies(situations, prices, buyers, visitors):
    sold = Pulls.of(situations, prices, 1, counts=buyers)
    return Pulls.joined([sold, Pulls.of(situations, prices, 0, counts=visitors - buyers)])


def trade(model, chances_by_day, seed, customers=100, at_once=50):
    """Each day's regret, and the learner as it stands on that evening."""
    learner, rng = start_auto(Setup(model)), np.random.default_rng(seed)
    for day, chances in enumerate(chances_by_day):
        means, regret = chances * model.line.margins, 0.0
        for _ in range(customers // at_once):
            [arms], [shares], _ = learner.allocate(Requests.of(model, on(day)), at_once, rng)
            prices = rng.choice(arms, at_once, p=shares)
            arms = np.searchsorted(model.menu, prices)
            learner.teach(Pulls.of(on(day, at_once), prices, rng.random(at_once) < chances[arms]))
            regret += (means.max() - means[arms]).sum()
        yield regret, learner


def drawn_means(learner):
    requests = Requests.of(learner.setup.model, Situations.nowhere(1))
    return learner.belief.outlooks(requests, 400, np.random.default_rng(0))[0].means


def buying(mix):
    return np.cumsum(mix[::-1])[::-1][1:]


def with_error(values):
    return f"{np.mean(values):.0f} ± {stats.sem(values):.0f}"


def steady(runs):
    print("Regret after 10,000 customers: auto over 100 days, auto with no dates, latent-ids")
    for name, mix in STEADY.items():
        days = [buying(mix)] * 100
        dated = [sum(regret for regret, _ in trade(COFFEE, days, seed)) for seed in range(runs)]
        found = cb.simulate(cb.Scenario(COFFEE, mix), ["auto", "latent-ids"], 10_000, runs)
        regrets = [dated, *(regret[:, -1] for regret in found.regret.values())]
        print(f"  {name:28}", *(f"{with_error(each):>12}" for each in regrets))


def shift(runs):
    print("Runs that recommend the new best price, 10, 30 and 60 days after a shift on day 40")
    for name, mix in SHIFTED.items():
        best, right = COFFEE.line.expected(mix).argmax(), Counter()
        for seed in range(runs):
            days = trade(COFFEE, [buying(USUAL)] * 40 + [buying(mix)] * 60, seed)
            for since, (_, learner) in enumerate(days, -39):
                if since in (10, 30, 60):
                    right[since] += int(drawn_means(learner).mean(axis=0).argmax() == best)
        print(f"  {name:28}", *(f"{count / runs:6.0%}" for count in right.values()))


def rare_sales(seed):
    """1,000 customers, of whom 0.1% buy at the middle price."""
    rates = 0.001 * (SHIRTS.menu / 20) ** -2
    *_, (_, learner) = trade(SHIRTS, [rates] * 10, seed)
    return learner, rates


def weekly_prices(seed):
    """One price a week for 5,000 visitors, while conversion wobbles by 15%."""
    rates, learner = 0.05 * (SHIRTS.menu / 20) ** -2, start_auto(Setup(SHIRTS))
    rng = np.random.default_rng(seed)
    for week, arm in enumerate([0, 1, 2, 3, 4] * 2):
        buyers = rng.binomial(5000, rates[arm] * rng.lognormal(-(0.15**2) / 2, 0.15))
        learner.teach(tallies(on(7 * week), SHIRTS.menu[arm], buyers, 5000))
    return learner, rates


def coverage(runs):
    print("Runs in which the leader's 95% interval holds its true mean")
    for market in (rare_sales, weekly_prices):
        covered = 0
        for learner, rates in map(market, range(runs)):
            means = drawn_means(learner)
            leader = means.mean(axis=0).argmax()
            low, high = np.quantile(means[:, leader], [0.025, 0.975])
            covered += low <= (rates * SHIRTS.line.margins)[leader] <= high
        print(f"  {market.__doc__:75}{covered / runs:6.0%}")


def chain(seed, error, is_hinted, products=200):
    """The products' gain over their old prices in 26 weeks, and the gain of the best prices.

    Demand has a constant elasticity. Each old price is the best, give or take `error`.
    """
    model = cb.problems.pricing([14, 16, 18, 20, 22, 24, 26, 28], cost=10)
    learner, rng, everyone = start_auto(Setup(model)), np.random.default_rng(seed), range(products)
    elasticity = rng.uniform(1.6, 3.2, (products, 1))
    rates = rng.lognormal(np.log(0.04), 0.5, (products, 1)) * (model.menu / 20) ** -elasticity
    means = rates * model.line.margins
    guesses = 10 * elasticity / (elasticity - 1) * rng.lognormal(0, error, (products, 1))
    old, earned = np.abs(model.menu - guesses).argmin(axis=1), 0.0
    for week in range(26):
        at = Situations(Categories.of(map(str, everyone)), np.full(products, 7.0 * week))
        requests = Requests.of(model, at, baselines=model.menu[old] if is_hinted else np.nan)
        prices = learner.allocate(requests, 1, rng).arms[:, 0]
        arms = np.searchsorted(model.menu, prices)
        wobble = rng.lognormal(-(0.15**2) / 2, 0.15, products)
        buyers = rng.binomial(5000, np.minimum(rates[everyone, arms] * wobble, 1))
        learner.teach(tallies(at, prices, buyers, 5000))
        earned += means[everyone, arms].sum() / 26
    before = means[everyone, old].sum()
    return earned / before - 1, means.max(axis=1).sum() / before - 1


def baseline(runs):
    print("Gain over the old prices: with the baseline, without it, and of the best prices")
    for error in (0.1, 0.2, 0.3):
        seeds = range(max(runs // 10, 1))
        hinted, best = np.mean([chain(seed, error, True) for seed in seeds], axis=0)
        plain, _ = np.mean([chain(seed, error, False) for seed in seeds], axis=0)
        print(f"  old prices off by {error:.0%}{hinted:8.1%}{plain:8.1%}{best:8.1%}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (steady, shift, coverage, baseline)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--runs", type=int, default=100)
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.runs)
