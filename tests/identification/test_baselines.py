"""`elimination` against its printed form and its claims, and `independent` against its proof."""

import itertools
import math

import numpy as np
import pytest
from identification.playing import play
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.stats import beta

import corbandit as cb
from corbandit.numerics.rng import Rng
from corbandit.policies import Certified, Elimination, Independent
from corbandit.policies.driver import Driver
from corbandit.policies.independent import mixture_cost


def printed_algorithm(model, pull, delta, c):
    """Algorithm 2, line by line. It yields the survivors after each pull."""
    arms, matrix, owner = len(model.arms), model.matrix.toarray(), model.flat.cell_arm
    survivors, counts, t = list(range(arms)), np.zeros(model.n_cells), 0
    while len(survivors) > 1:
        rows = np.isin(owner, survivors)
        merged, superpoints = np.unique(matrix[rows], axis=1, return_index=True)
        counts[pull(survivors[t % len(survivors)])] += 1
        t += 1
        pulls = np.bincount(owner, counts)
        if pulls.all():
            mix = np.linalg.pinv(merged) @ (counts / pulls[owner])[rows]
            means = model.flat.means[:, superpoints] @ mix
            alpha = math.sqrt(math.log(c * arms * t**2 / delta) / t)
            survivors = [s for s in survivors if means[survivors].max() - means[s] < 2 * alpha]
        yield survivors


@pytest.mark.parametrize("name", ["paper-no-competitive", "rank-deficient", "launch-phones"])
def test_elimination_follows_the_printed_algorithm_pull_for_pull(name):
    scenario, data, policy = cb.Scenario.load(name), np.random.default_rng(0), Elimination(0.1, c=2)
    driver, totals = Driver(policy, scenario.model), np.cumsum(scenario.matrix @ scenario.mix)
    everything, rng = np.ones(len(scenario.gaps), dtype=bool), Rng.seeded(0)

    def pull(arm):
        assert driver.choose(everything, rng)[0] == [arm]
        cell = np.searchsorted(totals, arm + data.random(1))
        driver.learn(cell)
        return cell

    for survivors in itertools.islice(printed_algorithm(scenario.model, pull, 0.1, 2), 3000):
        assert np.flatnonzero(policy.survivors(driver.state)).tolist() == survivors
    assert len(survivors) < len(everything)


def rounds_to_resolve(gap, arms):
    """Equation 17: the width meets the gap at t = 4 ln(c K t^2 / delta) / gap^2."""
    return brentq(lambda t: t - 4 * math.log(4 * arms * t**2 / 0.05) / gap**2, 10, 1e9)


@pytest.mark.parametrize("name", ["invertible", "lock-in", "paper-one-competitive", "price-coffee"])
def test_elimination_ends_when_its_width_meets_the_smallest_gap(name):
    scenario = cb.Scenario.load(name)
    gap = np.sort(scenario.gaps)[1] / scenario.model.reward_span
    samples = cb.identify(scenario, "elimination", runs=30, workers=1).samples
    assert samples.mean() == pytest.approx(rounds_to_resolve(gap, len(scenario.gaps)), rel=0.12)


def test_elimination_errs_far_more_than_delta_on_many_arms():
    scenario = cb.Scenario.load("stress-many-arms")
    found = cb.identify(scenario, "elimination", runs=40, max_samples=3000, workers=1)
    assert np.mean([scenario.best_arms[0] not in left for left in found.survivors]) > 0.25


@pytest.mark.parametrize("gap", [0.2, 0.1, 0.05, 0.025])
def test_the_pulls_of_elimination_grow_as_equation_17_says(gap):
    scenario = cb.Scenario(cb.Model.from_rewards(np.eye(2)), [(1 + gap) / 2, (1 - gap) / 2])
    found = cb.identify(scenario, "elimination", runs=30, workers=1)
    assert found.samples.mean() == pytest.approx(rounds_to_resolve(gap, 2), rel=0.12)


@pytest.mark.parametrize(("pulls", "mean"), [(1, 0), (1, 0.3), (12, 1), (40, 0.25)])
def test_the_cost_of_the_mixture_matches_its_integral(pulls, mean):
    def likelihood(chance):
        return chance ** (pulls * mean) * (1 - chance) ** (pulls * (1 - mean))

    ratio, _ = quad(lambda q: likelihood(q) / likelihood(mean) * beta.pdf(q, 0.5, 0.5), 0, 1)
    assert mixture_cost(pulls, mean) == pytest.approx(-math.log(ratio), abs=1e-6)


@pytest.mark.parametrize("name", ["paper-one-competitive", "launch-phones", "wrong-coffee"])
@pytest.mark.slow
def test_independent_is_right_and_slower_than_certified(name):
    scenario = cb.Scenario.load(name)
    found = cb.identify(scenario, "independent", runs=20, workers=1)
    assert set(found.arms) == set(scenario.best_arms)
    assert found.samples.mean() > 2 * cb.identify(scenario, runs=20, workers=1).samples.mean()


@pytest.mark.parametrize("policy", [Independent, Elimination])
def test_a_tie_is_undecided_until_there_is_an_epsilon(policy):
    scenario = cb.Scenario(cb.Model.from_rewards(np.eye(3), arms="abc"), [0.45, 0.45, 0.1])
    tied = cb.identify(scenario, policy, runs=5, max_samples=50_000)
    assert tied.arms == [None] * 5
    assert all({"a", "b"} <= set(left) for left in tied.survivors)
    epsilon = tied.summary()["suggested_epsilon"]
    found = cb.identify(scenario, policy, epsilon=epsilon, runs=5, max_samples=50_000)
    assert set(found.arms) <= {"a", "b"}


PRICES = cb.Scenario.load("price-coffee")
EVERY_PRICE = np.ones(len(PRICES.gaps), dtype=bool)


@pytest.mark.parametrize("results", [0, 1, 700])
@pytest.mark.parametrize("policy", [Independent, Elimination])
def test_pulls_are_spread_while_results_are_pending(policy, results):
    driver, rng = Driver(policy(), PRICES.model), Rng.seeded(0)
    play(driver, PRICES, rng, np.random.default_rng(0), results)
    arms, _ = driver.choose(EVERY_PRICE, rng, 7000)
    shares = driver.allocation(EVERY_PRICE, rng)
    assert np.bincount(arms, minlength=len(shares)) / 7000 == pytest.approx(shares, abs=0.02)
    assert shares.max() < 2 / 3


def test_independent_proves_nothing_from_pulls_that_it_did_not_choose():
    driver = Driver(Independent(), cb.Model.from_rewards(np.eye(2)))
    only_the_first_pays, counts = np.array([1, 2]), np.array([1e6, 1e6])
    driver.learn(only_the_first_pays, weights=counts)
    assert driver.answer() is None
    driver.learn(np.tile(only_the_first_pays, 20), np.zeros((40, 1)))
    assert driver.answer() == 0


@pytest.mark.parametrize("policy", [Certified(), Elimination(delta=1e-200)], ids=str)
def test_a_count_teaches_what_as_many_pulls_do(policy):
    counts = np.random.default_rng(0).integers(1, 30, PRICES.model.n_cells)
    at_once, singly = Driver(policy, PRICES.model), Driver(policy, PRICES.model)
    at_once.learn(np.arange(len(counts)), weights=counts.astype(float))
    singly.learn(np.repeat(np.arange(len(counts)), counts))
    if isinstance(policy, Certified):
        assert at_once.state.gaps.counts.tolist() == counts.tolist()
        assert at_once.state.clock[0] == singly.state.clock[0]
    else:
        assert at_once.state.estimates == pytest.approx(singly.state.estimates)


def test_elimination_does_not_judge_an_arm_on_one_outcomes_count():
    """The first arm pays 60% of the time, and its failures are reported before its successes."""
    model = cb.Model.from_rewards([[0, 1, 0, 1], [0, 0, 1, 1]])
    driver = Driver(Elimination(), model)
    driver.learn(np.array([2, 3, 0]), weights=np.array([5e8, 5e8, 4e8]))
    assert driver.answer() is None
    driver.learn(np.array([1, 2]), weights=np.array([6e8, 1]))
    assert driver.answer() == 0
