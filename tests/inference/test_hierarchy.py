"""The hierarchy against one dense Gaussian over the shared weights and every departure."""

import numpy as np
import pytest

from corbandit.beliefs.hierarchy import Hierarchy

SERIES, COLUMNS, OWN = 4, 5, np.array([0, 2, 3])


def spelt_out(series, forms):
    whole = np.zeros((len(series), SERIES, len(OWN)))
    whole[np.arange(len(series)), series] = forms[:, OWN]
    return np.hstack([forms, whole.reshape(len(series), -1)])


@pytest.mark.parametrize("changes_priors", [False, True])
def test_it_is_the_exact_posterior(changes_priors):
    rng, hierarchy, everyone = np.random.default_rng(0), Hierarchy(), np.arange(SERIES)
    shared, own = rng.uniform(0.2, 2, COLUMNS), rng.uniform(0.2, 2, (SERIES, len(OWN)))
    hierarchy.grow(SERIES, shared, OWN)
    hierarchy.loosen(everyone, own)
    series, forms = rng.choice(SERIES, 30, p=[0.6, 0.2, 0.2, 0]), rng.normal(size=(30, COLUMNS))
    precisions, pulls = rng.uniform(0, 3, 30), rng.normal(size=30)
    hierarchy.absorb(series, forms, 2 * precisions, 3 * pulls)
    hierarchy.absorb(series, forms, -precisions, -2 * pulls)
    if changes_priors:
        shared, own = shared[::-1], own[::-1]
        hierarchy.change_prior(shared)
        hierarchy.change_own_prior(everyone, own)

    seen = spelt_out(series, forms)
    cov = np.linalg.inv(np.diag(1 / np.append(shared, own)) + seen.T * precisions @ seen)
    mean, asked = cov @ seen.T @ pulls, spelt_out(np.arange(30) % SERIES, forms)
    means, variances = hierarchy.law(np.arange(30) % SERIES, forms)
    assert means == pytest.approx(asked @ mean)
    assert variances == pytest.approx(np.diag(asked @ cov @ asked.T))

    together = spelt_out(np.full(30, 1), forms)
    [loadings] = hierarchy.loadings(np.array([1]), forms[None])[1]
    assert loadings @ loadings.T == pytest.approx(together @ cov @ together.T)
    departures, doubts = hierarchy.departures(everyone)
    assert departures.ravel() == pytest.approx(mean[COLUMNS:])
    assert doubts.ravel() == pytest.approx(np.diag(cov)[COLUMNS:])
