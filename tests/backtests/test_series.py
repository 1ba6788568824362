import numpy as np
import pytest
from scipy.signal import lfilter

from corbandit.evaluate.backtests.series import series_mean


def days_alike(rng, days, likeness):
    return lfilter([1], [1, -likeness], rng.normal(size=days + 200))[200:]


@pytest.mark.parametrize(
    ("days", "likeness", "most"), [(76, 0.0, 1.5), (84, 0.5, 1.5), (76, 0.9, 1.7), (730, 0.98, 2)]
)
def test_the_interval_covers_when_neighbouring_days_are_alike(days, likeness, most):
    rng = np.random.default_rng(0)
    found = [series_mean(days_alike(rng, days, likeness), np.arange(days)) for _ in range(1000)]
    means, lows, highs = np.array(found).T
    assert np.mean((lows <= 0) & (highs >= 0)) >= 0.945
    assert np.median(highs - means) < most * 1.96 * means.std()


def test_copies_of_a_days_row_make_it_no_surer():
    values, days = np.random.default_rng(0).normal(size=100), np.arange(100)
    copied = series_mean(values.repeat(7), days.repeat(7))
    assert copied == pytest.approx(series_mean(values, days))


def test_a_constant_has_no_doubt():
    assert series_mean(np.full(9, 2.0), np.arange(9)) == (2, 2, 2)


def test_one_period_gives_no_interval():
    assert series_mean(np.array([1.0, 3.0]), np.zeros(2, int)) == (2, None, None)
