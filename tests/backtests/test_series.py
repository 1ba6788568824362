import numpy as np
import pytest
from scipy.signal import lfilter

from corbandit.evaluate.backtests.series import series_mean


def days_alike(rng, days, likeness):
    return lfilter([1], [1, -likeness], rng.normal(size=days + 200))[200:]


@pytest.mark.parametrize(("days", "likeness"), [(30, 0.0), (84, 0.5), (730, 0.9)])
def test_the_interval_covers_when_neighbouring_days_are_alike(days, likeness):
    rng = np.random.default_rng(0)
    found = [series_mean(days_alike(rng, days, likeness), np.arange(days)) for _ in range(1000)]
    assert 0.92 <= np.mean([each.low <= 0 <= each.high for each in found]) <= 0.97


def test_copies_of_a_days_row_make_it_no_surer():
    values, days = np.random.default_rng(0).normal(size=100), np.arange(100)
    copied = series_mean(values.repeat(7), days.repeat(7))
    assert copied == pytest.approx(series_mean(values, days))


def test_two_days_give_students_interval():
    assert series_mean(np.array([1.0, 3.0]), np.arange(2)) == pytest.approx(
        (2, 2 - 12.7062, 2 + 12.7062), abs=1e-4
    )


def test_one_period_gives_no_interval():
    assert series_mean(np.array([1.0, 3.0]), np.zeros(2, int)) == (2, None, None)
