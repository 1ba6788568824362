"""How `auto` does in simulated markets: steady, shifted, wobbling, and with a baseline.

python benchmarks/auto_markets.py [steady] [shift] [coverage] [baseline] [--runs 100]
"""

import argparse

import numpy as np
from scipy import stats

import corbandit as cb
from corbandit.beliefs.starting import start_varying_belief
from corbandit.model.features import Features, Lesson, Setting
from corbandit.numerics.rng import Rng

COFFEE = cb.Scenario(
    cb.problems.pricing([2, 4, 6, 8, 10, 15, 20], cost=1), cb.Scenario.load("price-coffee").mix
)
CUSTOMERS, AT_ONCE = 100, 20  # a day, and between one batch of results and the next


def scaled(*weights):
    return np.array(weights) / np.sum(weights)


STEADY = {
    "price-coffee": COFFEE.mix,
    "70% pay 4, and 30% pay 20": scaled(0, 0, 70, 0, 0, 0, 0, 30),
    "62% pay 8, and 33% pay 20": scaled(5, 0, 0, 0, 62, 0, 0, 33),
    "most pay under 6": scaled(20, 20, 25, 20, 10, 3, 1.5, 0.5),
    "3% buy at all": scaled(970, 3, 5, 7, 6, 5, 2, 2),
}
SHIFTED = {
    "down one price": scaled(COFFEE.mix[:2].sum(), *COFFEE.mix[2:], 0),
    "up two prices": scaled(0, 0, *COFFEE.mix[:-3], COFFEE.mix[-3:].sum()),
    "only buyers at 8 pay more": scaled(*COFFEE.mix[:4], 0.05, 0.05, 0.1, 0.494),
}


def sold(arm, buyers, customers, setting):
    return Lesson(int(arm), ((0, int(customers - buyers)), (1, int(buyers))), setting)


def trade(mixes, seed):
    """Price coffee through a mix for each day. Returns the regret and the belief."""
    line, belief = COFFEE.model.line, start_varying_belief(COFFEE.model, Features())
    rng, market, regret = Rng.seeded(seed), np.random.default_rng(seed), 0.0
    for day, mix in enumerate(mixes):
        today, means = Setting(time=float(day)), line.expected(mix)
        chances = np.minimum(means / line.margins, 1)
        for _ in range(CUSTOMERS // AT_ONCE):
            offers = np.bincount(belief.rough_means(today, line, AT_ONCE, rng).argmax(axis=1))
            for arm in np.flatnonzero(offers):
                buyers = market.binomial(offers[arm], chances[arm])
                belief.learn(sold(arm, buyers, offers[arm], today))
                regret += offers[arm] * (means.max() - means[arm])
    return regret, belief


def steady(runs):
    print("Regret after 100 days of 100 customers: auto, latent-ts")
    for name, mix in STEADY.items():
        ours = [trade([mix] * 100, seed)[0] for seed in range(runs)]
        scenario = cb.Scenario(COFFEE.model, mix)
        rival = cb.simulate(scenario, ["latent-ts"], rounds=10_000, runs=3 * runs, workers=1)
        theirs = rival.regret["latent-ts"][:, -1]
        print(f"  {name:28}{with_error(ours):>12}{with_error(theirs):>12}")


def with_error(values):
    return f"{np.mean(values):.0f} ± {np.std(values) / np.sqrt(len(values)):.0f}"


def shift(runs):
    print("Runs that recommend the new best price, 10 days after a shift on day 40")
    line = COFFEE.model.line
    for name, mix in SHIFTED.items():
        beliefs = (trade([COFFEE.mix] * 40 + [mix] * 10, seed)[1] for seed in range(runs))
        means = [b.draws(Setting(), line, 200, Rng.seeded(0)).means.mean(axis=0) for b in beliefs]
        print(f"  {name:28}{np.mean(np.argmax(means, axis=1) == line.expected(mix).argmax()):6.0%}")


def rare_sales(seed):
    """1,000 customers, of whom 0.1% buy at the middle price."""
    model, market = cb.problems.pricing([16, 18, 20, 22, 24], 10), np.random.default_rng(seed)
    rates, belief = 0.001 * (model.line.values / 20) ** -2, start_varying_belief(model, Features())
    rng = Rng.seeded(seed)
    for turn in range(50):
        today = Setting(time=float(turn // 5))
        offers = np.bincount(belief.rough_means(today, model.line, 20, rng).argmax(axis=1))
        for arm in np.flatnonzero(offers):
            belief.learn(sold(arm, market.binomial(offers[arm], rates[arm]), offers[arm], today))
    return belief, model.line, rates * model.line.margins


def weekly_prices(seed):
    """One price a week for 5,000 visitors, while conversion wobbles by 15%."""
    model, market = cb.problems.pricing([16, 18, 20, 22, 24], 10), np.random.default_rng(seed)
    rates, belief = 0.05 * (model.line.values / 20) ** -2, start_varying_belief(model, Features())
    for week, arm in enumerate([0, 1, 2, 3, 4] * 2):
        buyers = market.binomial(5000, rates[arm] * market.lognormal(-(0.15**2) / 2, 0.15))
        belief.learn(sold(arm, buyers, 5000, Setting(time=7.0 * week)))
    return belief, model.line, rates * model.line.margins


def stocked_days(seed):
    """84 days of stocking, for a negative binomial demand with a mean of 22."""
    model = cb.problems.stocking(range(61), price=20, cost=8)
    line, belief = model.line, start_varying_belief(model, Features())
    mix = -np.diff(stats.nbinom(7, 7 / 29).sf(np.arange(-1, 60)), append=0)
    rng, market = Rng.seeded(seed), np.random.default_rng(seed)
    for day, demand in enumerate(market.choice(len(mix), 84, p=mix)):
        today = Setting(time=float(day))
        arm = int(belief.rough_means(today, line, 1, rng).argmax())
        belief.learn(Lesson(arm, ((int(line.outcome_of(arm, demand)), 1),), today))
    return belief, line, line.expected(mix)


def coverage(runs):
    print("Runs in which the leader's 95% interval holds its true mean")
    for market in (rare_sales, weekly_prices, stocked_days):
        covered = 0
        for belief, line, truth in map(market, range(runs)):
            means = belief.draws(Setting(), line, 400, Rng.seeded(0)).means
            leader = means.mean(axis=0).argmax()
            low, high = np.quantile(means[:, leader], [0.025, 0.975])
            covered += low <= truth[leader] <= high
        print(f"  {market.__doc__:75}{covered / runs:6.0%}")


def chain(seed, error, is_hinted, products=200):
    """The products' gain over their old prices in 26 weeks, and the gain of the best prices.

    Demand has a constant elasticity. Each old price is the best, give or take `error`.
    """
    model = cb.problems.pricing([14, 16, 18, 20, 22, 24, 26, 28], cost=10)
    line, belief = model.line, start_varying_belief(model, Features())
    rng, market = Rng.seeded(seed), np.random.default_rng(seed)
    elasticity = market.uniform(1.6, 3.2, (products, 1))
    rates = market.lognormal(np.log(0.04), 0.5, (products, 1)) * (line.values / 20) ** -elasticity
    means = rates * line.margins
    guesses = 10 * elasticity / (elasticity - 1) * market.lognormal(0, error, (products, 1))
    old = np.abs(line.values - guesses).argmin(axis=1)
    earned = 0.0
    for week in range(26):
        settings = [
            Setting((), str(product), 7.0 * week, int(arm) if is_hinted else None)
            for product, arm in enumerate(old)
        ]
        arms = [belief.rough_means(setting, line, 1, rng).argmax() for setting in settings]
        wobble = market.lognormal(-(0.15**2) / 2, 0.15, products)
        buyers = market.binomial(5000, np.minimum(rates[range(products), arms] * wobble, 1))
        for arm, count, setting in zip(arms, buyers, settings, strict=True):
            belief.learn(sold(arm, count, 5000, setting))
        earned += means[range(products), arms].sum() / 26
    before = means[range(products), old].sum()
    return earned / before - 1, means.max(axis=1).sum() / before - 1


def baseline(runs):
    print("Gain over the old prices: with the baseline, without it, and of the best prices")
    for error in (0.1, 0.2, 0.3):
        seeds = range(max(runs // 30, 1))
        hinted, best = np.mean([chain(seed, error, True) for seed in seeds], axis=0)
        plain, _ = np.mean([chain(seed, error, False) for seed in seeds], axis=0)
        print(f"  old prices off by {error:.0%}{hinted:8.1%}{plain:8.1%}{best:8.1%}")


def main():
    parts = {part.__name__: part for part in (steady, shift, coverage, baseline)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--runs", type=int, default=100)
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.runs)


if __name__ == "__main__":
    main()
