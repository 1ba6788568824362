"""The filters' algebra, against one dense Gaussian over everything."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal, truncnorm

import corbandit as cb
from corbandit.beliefs.segments.context_columns import Columns
from corbandit.beliefs.segments.directions import Directions
from corbandit.beliefs.segments.filters import RIVALS, SPREADS, Leaf, Trunk, observe
from corbandit.beliefs.segments.relevance import revise
from corbandit.beliefs.segments.simplex import within_simplex
from corbandit.model.features import Features

RNG = np.random.default_rng(0)
GROUPS, DAYS = RNG.integers(2, size=12), np.sort(RNG.integers(6, size=12))
SLOPES, VALUES, NOISES = RNG.normal(size=(12, 2)), RNG.normal(size=12) / 5, RNG.random(12) / 50


def filtered(common):
    trunk = Trunk.start()
    trunk.extend(2, common)
    spread = np.multiply.outer(SPREADS, np.eye(2))
    leaves = [Leaf.around(np.zeros((len(RIVALS), 2, 3)), spread, 0) for _ in range(2)]
    for group, day, slopes, value, noise in zip(GROUPS, DAYS, SLOPES, VALUES, NOISES, strict=True):
        if day != leaves[group].day:
            leaves[group].open_day(day, 2)
        observe(trunk, leaves[group], np.append(0, slopes), np.tile(slopes, 2), value, noise)
    return trunk, leaves


@pytest.mark.parametrize("index", range(len(RIVALS)))
def test_a_trunk_and_its_leaves_give_the_exact_posterior_and_evidence(index):
    prior, spread, drift, shock = RIVALS[index]
    lasting = spread + drift * np.minimum.outer(DAYS, DAYS)
    together = np.equal.outer(GROUPS, GROUPS) * (lasting + shock * np.equal.outer(DAYS, DAYS))
    covariance = (0.25 + together) * (SLOPES @ SLOPES.T) + np.diag(NOISES)
    with_last_mix = SLOPES.T * (0.25 + (GROUPS[-1] == GROUPS) * lasting[-1])

    trunk, leaves = filtered(0.25)
    mean, leaf = trunk.mean[index], leaves[GROUPS[-1]]
    wanted = with_last_mix @ np.linalg.solve(covariance, VALUES)
    assert mean[1:] + leaf.affine[index, :2] @ mean == pytest.approx(wanted)
    evidence = multivariate_normal(cov=covariance).logpdf(VALUES) + np.log(prior)
    assert trunk.evidence[index] == pytest.approx(evidence + np.log(2 * np.pi * NOISES).sum() / 2)


@pytest.mark.parametrize(("old", "new"), [(0.25, 1e-3), (1e-4, 0.15)])
def test_revising_a_prior_equals_starting_with_it(old, new):
    revised, fresh = filtered(old)[0], filtered(new)[0]
    revise(revised, np.array([1, 2]), old, np.array([new]), slice(None))
    for name, array in vars(fresh).items():
        assert getattr(revised, name) == pytest.approx(array, abs=1e-9)


def test_the_basis_has_the_covariance_of_one_customers_state():
    directions = Directions(cb.Model.load("survey-coffee-older"))
    centre, basis = directions.centre, directions.basis
    assert basis @ basis.T == pytest.approx(np.diag(centre) - np.outer(centre, centre))


def test_a_share_is_cut_off_at_zero():
    mean, covariance = within_simplex(np.array([-0.3]), np.eye(1) / 25, np.array([0.2]), np.eye(1))
    wanted = truncnorm(0.5, np.inf, loc=-0.3, scale=0.2)
    assert (mean.item(), covariance.item()) == pytest.approx((wanted.mean(), wanted.var()))


def test_a_new_column_is_zero_in_every_earlier_row():
    columns, rows = Columns(Features({"kind": "category", "size": "number"}), 64), {}
    for context in zip(map(str, range(30)), RNG.normal(size=30).tolist(), strict=True):
        columns.observe(context)
        rows[context] = columns.row(context)
    for context, row in rows.items():
        assert columns.row(context).tolist() == np.pad(row, (0, columns.width - len(row))).tolist()


def test_an_early_outlier_does_not_blur_the_other_values():
    columns = Columns(Features({"size": "number"}), 64)
    for value in [0.0, 1e9, *RNG.uniform(0, 10, 30).tolist()]:
        columns.observe((value,))
    assert (columns.row((9.0,)) - columns.row((1.0,))).sum() > 0.3


def test_an_id_leaves_columns_for_the_other_features():
    columns = Columns(Features({"id": "category", "weekday": "category"}), 32)
    for visitor in range(700):
        columns.observe((str(visitor), str(visitor // 100)))
    assert (len(columns.places(0)), len(columns.places(1))) == (24, 7)
