import itertools

import numpy as np
import pytest
from inference.sampling import coins, draw_counts
from scipy.stats import binom

import corbandit as cb
from corbandit.analysis.estimation.estimators import (
    ESTIMATORS,
    maximum_likelihood,
    pseudo_distribution,
    pseudo_inverse,
)

PRICES = cb.Model.from_rewards([[0, 1, 1], [0, 0, 2]])


def squared_error(estimator, scenario, pulls, runs):
    rng = np.random.default_rng(pulls)
    mixes = [estimator(scenario.model, draw_counts(scenario, pulls, rng)) for _ in range(runs)]
    return np.square(mixes - scenario.mix).sum(axis=1).mean()


def test_the_pseudo_inverse_is_unbiased_over_every_possible_log():
    chances = np.array([[0.9, 0.2, 0.1], [0.3, 0.8, 0.1], [0, 0, 1]])
    model, mix, pulls = coins(chances), np.array([0.5, 0.45, 0.05]), np.array([3, 1, 4])
    expectation = np.zeros(3)
    for ones in itertools.product(*map(range, pulls + 1)):
        counts = np.column_stack([pulls - ones, ones]).ravel().astype(float)
        expectation += binom.pmf(ones, pulls, chances @ mix).prod() * pseudo_inverse(model, counts)
    assert expectation == pytest.approx(mix)


@pytest.mark.parametrize("name", ["rank-deficient", "launch-phones", "stock-steak"])
def test_the_pseudo_inverse_matches_numpys_on_the_played_arms(name):
    scenario = cb.Scenario.load(name)
    pulls = np.resize([50, 0, 50], len(scenario.gaps))
    counts = draw_counts(scenario, pulls, np.random.default_rng(0))
    played = pulls[scenario.model.flat.cell_arm] > 0
    expected = np.linalg.pinv(scenario.model.matrix.toarray()[played]) @ counts[played] / 50
    assert pseudo_inverse(scenario.model, counts) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("name", ["price-coffee", "launch-phones", "stock-steak", "wrong-coffee"])
def test_no_mix_is_likelier_than_the_maximum(name):
    scenario = cb.Scenario.load(name)
    counts = draw_counts(scenario, 40, np.random.default_rng(0))
    matrix = scenario.model.matrix.toarray()[counts > 0]
    mix = maximum_likelihood(scenario.model, counts)
    # The log-likelihood is concave, so this bounds what any other mix could gain.
    gradient = (counts[counts > 0] / (matrix @ mix)) @ matrix
    assert gradient.max() - gradient @ mix < 0.01
    assert (mix.min() >= 0, mix.sum()) == (True, pytest.approx(1))


def test_maximum_likelihood_pools_prices_whose_sales_are_out_of_order():
    mix = maximum_likelihood(PRICES, np.array([60.0, 40, 150, 150]))
    assert mix == pytest.approx([210 / 400, 0, 190 / 400], abs=1e-6)
    assert mix[1] == 0


def test_the_pseudo_distribution_spreads_each_pull_evenly():
    mix = pseudo_distribution(PRICES, np.array([1.0, 4, 2, 3]))
    assert mix == pytest.approx(np.array([1 + 2 / 2, 4 / 2 + 2 / 2, 4 / 2 + 3]) / 10)


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (maximum_likelihood, "paper-one-competitive"),
        (pseudo_inverse, "paper-one-competitive"),
        (pseudo_distribution, "invertible"),
    ],
)
def test_squared_error_falls_as_one_over_t(estimator, name):
    pulls = [300, 3_000, 30_000]
    errors = [squared_error(estimator, cb.Scenario.load(name), t, runs=200) for t in pulls]
    assert np.diff(np.log10(errors)) == pytest.approx([-1, -1], abs=0.15)


def test_the_pseudo_distribution_stays_biased_when_arms_hide_the_state():
    scenario = cb.Scenario(PRICES, [0.1, 0.1, 0.8])
    limit = np.array([0.1 + 0.2 / 2, 0.9 / 2 + 0.2 / 2, 0.9 / 2 + 0.8]) / 2
    error = squared_error(pseudo_distribution, scenario, 10**8, runs=1)
    assert error == pytest.approx(np.square(limit - scenario.mix).sum(), rel=1e-2)


@pytest.mark.parametrize("estimator", ESTIMATORS.values())
def test_no_data_give_the_even_mix(estimator):
    assert estimator(PRICES, np.zeros(4)) == pytest.approx([1 / 3] * 3)
