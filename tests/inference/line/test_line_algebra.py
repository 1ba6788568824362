import numpy as np
import pytest
from scipy import special, stats

from corbandit.beliefs.line.binomial import binomial_factor
from corbandit.beliefs.line.joint import Form, Joint, weigh
from corbandit.beliefs.line.sales import Normal, Sales, reaching, scaled, updated
from corbandit.beliefs.line.scaler import Scaler


def test_updating_one_group_at_a_time_gives_the_posterior_of_all_together():
    random, columns = np.random.default_rng(0), np.array([0, 2])
    mean, cov = np.zeros(3), np.eye(3)
    groups = [
        Joint(mean, cov, np.zeros(2), np.zeros((2, 3)), np.eye(2) / 2, columns) for _ in range(2)
    ]
    precision, pull = np.diag([1.0, 1, 1, 2, 2, 2, 2]), np.zeros(7)
    for group in random.integers(2, size=12):
        x, amount, push = random.normal(size=3), random.random(), random.normal()
        weigh(groups[group], Form(x, x[columns], *map(np.zeros, (3, 3, 2))), amount, push, False)
        whole = np.concatenate([x, x[columns] * (group == 0), x[columns] * (group == 1)])
        precision += amount * np.outer(whole, whole)
        pull += push * whole

    true_cov, first = np.linalg.inv(precision), groups[0]
    assert mean == pytest.approx((true_cov @ pull)[:3])
    assert cov == pytest.approx(true_cov[:3, :3])
    assert first.own_mean + first.link @ mean == pytest.approx((true_cov @ pull)[3:5])
    assert first.own_cov + first.link @ cov @ first.link.T == pytest.approx(true_cov[3:5, 3:5])


@pytest.mark.parametrize(
    ("mean", "variance", "above", "below"),
    [(0, 1, 1, 0), (-1, 9, 0, 1), (0, 9, 1, 999), (8, 4, 0, 50), (0, 9, 2e6, 5e6), (0, 9, 95, 0)],
)
def test_a_binomial_factor_gives_the_true_posteriors_moments(mean, variance, above, below):
    odds = np.linspace(-25, 25, 400_001)
    density = above * special.log_expit(odds) + below * special.log_expit(-odds)
    masses = special.softmax(density + stats.norm.logpdf(odds, mean, variance**0.5))
    true_mean = masses @ odds
    deviation = np.sqrt(masses @ (odds - true_mean) ** 2)

    precision, pull = binomial_factor(mean, variance, above, below)
    precision += 1 / variance
    assert (pull + mean / variance) / precision == pytest.approx(true_mean, abs=0.02 * deviation)
    assert precision**-0.5 == pytest.approx(deviation, rel=0.03)


@pytest.mark.parametrize("days", [1, 40])
def test_sales_give_the_true_posteriors_moments(days):
    prior = Normal(np.array([3.0, -1.8]), np.array([[1.0, 0.1], [0.1, 0.3]]))
    edges = np.array([scaled(np.array([20.0, 26, 35])), [*scaled(np.array([21.0, 27])), np.inf]])
    points = np.array(np.meshgrid(np.linspace(-1, 7, 1200), np.linspace(-4.5, 1, 200)))
    points = points.reshape(2, -1)
    lower, upper = reaching(edges[..., None], points[0], np.exp(points[1]))
    density = stats.multivariate_normal(*prior).logpdf(points.T)
    masses = special.softmax(density + days * np.log(lower - upper).sum(axis=0))
    true_cov = np.cov(points, aweights=masses, ddof=0)

    found = updated(prior, prior, Sales(edges, np.full(3, days), np.zeros(3)))
    deviations = np.sqrt(true_cov.diagonal())
    assert (found.mean - points @ masses) / deviations == pytest.approx([0, 0], abs=0.1)
    assert np.sqrt(found.cov.diagonal()) == pytest.approx(deviations, rel=0.15)


def test_one_mistyped_number_leaves_the_scale_as_it_was():
    scaler = Scaler()
    for value in [*np.random.default_rng(0).normal(20, 5, 200), 1e90]:
        scaler.note(value)
    assert scaler.score(25) - scaler.score(20) == pytest.approx(1, rel=0.6)
