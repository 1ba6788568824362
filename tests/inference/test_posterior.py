"""The fit and the posterior draws, against SciPy, the exact Dirichlet and quadrature."""

import numpy as np
import pytest
from scipy import optimize, stats

import corbandit as cb
from corbandit.beliefs.table.fit import maximise, start_fit
from corbandit.beliefs.table.many_fits import ManyFits
from corbandit.beliefs.table.posterior import draw_posterior, fit_mix
from corbandit.beliefs.table.table_belief import NONE, draw, recentre, start_belief
from corbandit.numerics import banded
from corbandit.numerics.rng import Rng
from corbandit.policies.driver import Driver

# Arms x states: each arm's probability of success.
NOISY = np.array([[0.1, 0.5, 0.9], [0.8, 0.2, 0.6]])


def bernoulli_model(successes):
    return cb.Model.from_probabilities(np.stack([1 - successes, successes], axis=2), [0, 1])


@pytest.mark.parametrize("starts", [[0, 1, 2, 3, 4], [0, 0, 1, 2, 3], [0, 0, 2, 0, 3], [0] * 5])
def test_the_banded_solver_agrees_with_numpy(starts):
    generator, starts = np.random.default_rng(0), np.array(starts, dtype=np.uint64)
    lower = np.tril(generator.normal(size=(5, 5)), -1) * (np.arange(5) >= starts[:, None])
    matrix, vector = lower + lower.T + 9 * np.eye(5), generator.normal(size=5)
    factor, solution = matrix.copy(), vector.copy()

    banded.factorise(factor, starts)
    length = banded.solve(factor, starts, solution)

    assert solution == pytest.approx(np.linalg.solve(matrix, vector))
    assert length == pytest.approx(vector @ solution)
    assert banded.log_determinant(factor) == pytest.approx(np.linalg.slogdet(matrix)[1])


@pytest.mark.parametrize("name", ["price-coffee", "launch-phones", "rank-deficient", "stock-steak"])
def test_the_fit_is_as_likely_as_scipys(name):
    scenario = cb.Scenario.load(name)
    matrix = scenario.model.matrix.toarray()
    counts = np.random.default_rng(1).poisson(20 * matrix @ scenario.mix).astype(float)

    def loss(logits):
        mix = np.exp(logits) / np.exp(logits).sum()
        return -counts @ np.log(matrix @ mix) - 0.5 * np.log(mix).sum()

    theirs = optimize.minimize(loss, np.zeros(len(scenario.mix)), method="BFGS")
    ours = fit_mix(scenario.model, counts, prior=0.5)

    assert loss(np.log(ours)) <= theirs.fun + 1e-6
    assert ours == pytest.approx(np.exp(theirs.x) / np.exp(theirs.x).sum(), abs=1e-3)


@pytest.mark.parametrize("seen", [[0, 0, 0, 0], [3, 0, 1, 0], [400, 90, 7, 0]])
def test_draws_are_dirichlet_where_arms_reveal_the_state(seen):
    model = cb.Model.from_rewards([[1, 2, 3, 4], [5, 6, 7, 9]])
    counts = np.array([*seen, *seen], dtype=float)
    shapes = 2 * np.array(seen) + 1

    mixes = draw_posterior(model, counts, 10_000, Rng.seeded(0)).mixes

    for share, shape in zip(mixes.T, shapes, strict=True):
        assert stats.kstest(share, stats.beta(shape, shapes.sum() - shape).cdf).statistic < 0.02


@pytest.mark.parametrize("counts", [[2, 3, 1, 4], [12, 18, 14, 16], [150, 150, 130, 170]])
def test_draws_are_close_to_quadrature_on_a_noisy_model(counts):
    model, counts = bernoulli_model(NOISY), np.array(counts, dtype=float)
    first, second = np.meshgrid(*[(np.arange(600) + 0.5) / 600] * 2)
    grid = np.stack([first, second, 1 - first - second], axis=-1)[first + second < 0.9999]
    log_density = np.log(grid @ model.matrix.toarray().T) @ counts
    density = np.exp(log_density - log_density.max())

    draws = draw_posterior(model, counts, 10_000, Rng.seeded(0))

    drawn, exact = np.hstack([draws.mixes, draws.means]), np.hstack([grid, grid @ NOISY.T])
    for sample, values in zip(drawn.T, exact.T, strict=True):
        order = np.argsort(values)
        cdf = np.cumsum(density[order]) / density.sum()
        found = np.searchsorted(np.sort(sample), values[order]) / len(sample)
        assert np.abs(found - cdf).max() < 0.025


@pytest.mark.parametrize(
    ("seen", "prior"),
    [([60, 25, 15] + [0] * 17, 0.1), ([40] * 20, 1.0)],
    ids=["concentrated", "even"],
)
def test_with_many_states_the_data_choose_the_prior(seen, prior):
    model, shapes = cb.Model.from_rewards([np.arange(20)]), np.array(seen) + prior

    mixes = draw_posterior(model, np.array(seen, dtype=float), 5000, Rng.seeded(0)).mixes

    exact = stats.beta(shapes[0], shapes[1:].sum())
    assert stats.kstest(mixes[:, 0], exact.cdf).statistic < 0.03


@pytest.mark.parametrize("buying", [0.02, 0.5, 0.97])
def test_many_prices_do_not_drag_a_played_one_from_its_own_results(buying):
    model, visitors = cb.problems.pricing(range(1, 31)), 1000
    counts = np.zeros(model.n_cells)
    counts[model.cell("10", outcome="sold")] = buying * visitors
    counts[model.cell("10", outcome="not sold")] = (1 - buying) * visitors

    rates = draw_posterior(model, counts, 1000, Rng.seeded(0)).means[:, 9] / 10

    error = np.sqrt(buying * (1 - buying) / visitors)
    assert rates.mean() == pytest.approx(buying, abs=error / 2)
    assert rates.std() == pytest.approx(error, rel=0.15)


def test_a_doubted_arm_ends_at_its_own_mean_whatever_the_table_says():
    model = bernoulli_model(np.array([[0.1, 0.2], [0.5, 0.6]]))
    counts = np.array([200.0, 1800, 0, 0])

    trusting = draw_posterior(model, counts, 500, Rng.seeded(0)).means[:, 0]
    doubting = draw_posterior(model, counts, 500, Rng.seeded(0), doubt=True).means[:, 0]

    assert trusting.max() <= 0.2
    assert doubting.mean() == pytest.approx(0.9, abs=0.003)
    assert doubting.std() == pytest.approx(np.sqrt(0.9 * 0.1 / 2000), rel=0.15)


@pytest.mark.parametrize("doubt", [False, True])
@pytest.mark.parametrize("size", [1e-9, 1, 1e12])
def test_counts_that_no_mix_explains_still_give_mixes(size, doubt):
    model = cb.problems.pricing([1, 2, 3])
    counts = np.zeros(model.n_cells)
    counts[[model.cell("1", outcome="not sold"), model.cell("3", outcome="sold")]] = size

    draws = draw_posterior(model, counts, 200, Rng.seeded(0), doubt)

    assert np.isfinite(draws.means).all()
    assert draws.mixes.min() >= 0
    assert draws.mixes.sum(axis=1) == pytest.approx(1)


def test_vast_counts_on_a_table_with_more_states_than_cells_still_give_mixes():
    generator = np.random.default_rng(0)
    model = cb.Model.from_rewards(generator.integers(0, 2, (4, 30)))
    for _ in range(20):
        counts = 1e11 * generator.random(model.n_cells) * generator.integers(0, 2, model.n_cells)
        mixes = draw_posterior(model, counts, 20, Rng.seeded(0)).mixes
        assert mixes.min() >= 0
        assert mixes.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("reach", [1, 3, 24, 40])
def test_many_fits_at_once_agree_with_one_at_a_time(reach):
    """Each arm tells whether the state is in a run of `reach`, which sets the Hessian's band."""
    behind = np.arange(50) - np.arange(0, 50, 2)[:, None]
    model = cb.Model.from_rewards(((behind >= 0) & (behind < reach)).astype(float))
    fit, generator = start_fit(model), np.random.default_rng(0)
    kept = np.arange(3, len(fit.values))
    weights, start = generator.gamma(2, 5, (4, len(kept))), fit.values[kept]

    _, fits = ManyFits.of(model.feedback).fitting(np.arange(model.n_cells) >= 3)
    start = np.tile(start, (4, 1))
    found, _ = fits.maximise(weights, start, 1 / start, 1e-12)

    for row, values in zip(weights, found, strict=True):
        fit.weights[kept] = row
        maximise(fit, 1e-12)
        assert values == pytest.approx(fit.values[kept], rel=1e-5)


def test_a_report_draws_from_the_law_that_the_policy_draws_from():
    model = cb.Model.load("survey-coffee-older")
    counts = np.random.default_rng(0).poisson(60 * model.matrix.mean(axis=1)).astype(float)
    belief, rng, singly = start_belief(model, doubt=False, rough=False), Rng.seeded(1), []
    belief.counts[:] = counts
    belief.pulls[:] = np.add.reduceat(counts, model.flat.first_cell[:-1])
    for _ in range(3):
        recentre(belief)
    for _ in range(600):
        draw(belief, rng, NONE)
        means = model.lowest_reward + model.reward_span * belief.means
        singly.append([*belief.fit.values[model.n_cells :], *means])

    together = np.hstack(draw_posterior(model, counts, 4000, Rng.seeded(0)))

    assert stats.ks_2samp(np.array(singly), together).pvalue.min() > 1e-3


def test_extrapolated_draws_have_the_spread_of_fitted_ones():
    generator = np.random.default_rng(0)
    model = cb.Model.from_rewards(generator.integers(0, 2, (6, 100)))
    counts = generator.poisson(40 * model.matrix.mean(axis=1)).astype(float)
    fitted = draw_posterior(model, counts, 600, Rng.seeded(0)).means
    driver = Driver(cb.policies.LatentTS(), model)
    driver.learn_counts(counts)
    belief, rng, rough = driver.state.belief, Rng.seeded(1), []
    assert len(belief.centre_factors) == 2

    for _ in range(600):
        driver.choose(np.ones(6, dtype=bool), rng)
        rough.append(belief.means.copy())

    assert np.mean(rough, axis=0) == pytest.approx(fitted.mean(axis=0), abs=0.01)
    assert np.std(rough, axis=0) == pytest.approx(fitted.std(axis=0), rel=0.15)
