"""The holdout's interval, against shops whose true gain is known."""

import numpy as np
import pytest

from corbandit.analysis.uplift import Trial, randomised_gain


def ever_misses(rng, share, rates, prices, late=False, days=30):
    """One shop, looked at every day. `rates` has each side's chance of a sale on each day."""
    customers = 100
    day = np.repeat(np.arange(days), customers)
    held_out = rng.random(len(day)) < share
    price = np.where(held_out, prices[0], prices[1])
    sold = rng.random(len(day)) < np.where(held_out, rates[0][day], rates[1][day])
    true_gain = np.cumsum((prices[1] * rates[1] - prices[0] * rates[0])[day] * ~held_out)
    known_on = day + (np.where(sold, 0, rng.integers(0, 4, len(day))) if late else 0)
    reach = np.full(len(day), max(*prices, prices[0] * (1 - share) / share))
    for today in range(days):
        so_far, known = day <= today, known_on <= today
        least, most = np.where(known, price * sold, 0), np.where(known, price * sold, price)
        columns = held_out, np.ones(len(day)), least, most, reach
        gain = randomised_gain(Trial(*(column[so_far] for column in columns)), share)
        if gain is not None:
            truth = true_gain[np.searchsorted(np.cumsum(~held_out), gain.pulls)]
            if not gain.low <= truth <= gain.high:
                return True
    return False


DRIFT = np.linspace(0.1, 0.6, 30)
SHOPS = {
    "steady": (0.1, np.full((2, 30), [[0.5], [0.4]]), (6.0, 9.0)),
    "rare sales": (0.05, np.full((2, 30), [[0.004], [0.002]]), (6.0, 20.0)),
    "drift": (0.5, np.array([DRIFT, DRIFT[::-1]]), (6.0, 9.0)),
    "sales come first": (0.2, np.full((2, 30), [[0.2], [0.5]]), (6.0, 6.0), True),
}


@pytest.mark.parametrize("shops", [20, pytest.param(250, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", SHOPS)
def test_the_interval_seldom_misses_however_often_one_looks(kind, shops):
    rng = np.random.default_rng(0)
    assert sum(ever_misses(rng, *SHOPS[kind]) for _ in range(shops)) <= 0.05 * shops


def test_the_total_is_horvitz_and_thompsons_and_the_margin_a_few_standard_errors():
    rng = np.random.default_rng(0)
    held_out, rewards = rng.random(100_000) < 0.25, rng.uniform(-1, 1, 100_000)
    ones = np.ones(100_000)
    gain = randomised_gain(Trial(held_out, ones, rewards, rewards, 3 * ones), 0.25)
    assert gain.total == pytest.approx(rewards.sum() - rewards[held_out].sum() / 0.25)
    error = np.sqrt(100_000 * (0.75 + 0.25 * 9) / 3)
    assert 2.5 < (gain.high - gain.total) / error < 4.2


def test_there_is_no_figure_until_both_sides_have_a_result():
    ones = np.ones(3)
    assert randomised_gain(Trial(np.zeros(3, dtype=bool), ones, ones, ones, ones), 0.1) is None
