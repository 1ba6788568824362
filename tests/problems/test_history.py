import numpy as np
import pandas as pd
import pytest
from scipy import stats

import corbandit as cb
from corbandit.problems import bidding, from_history, pricing, stocking

STEAKS = stocking(range(10, 41), price=20, cost=8)
DEMAND = np.random.default_rng(0).negative_binomial(6, 0.21, 4000)


def censored(least, most):
    stocked = np.random.default_rng(1).integers(least, most + 1, len(DEMAND))
    return {"sales": np.minimum(DEMAND, stocked), "stocked": stocked}


def test_true_values_give_each_option_its_average_reward():
    values = np.array([0, 1.99, 2, 3, 4, 50])
    sold = from_history(pricing([2, 4], 1), willingness=values)
    assert sold.means == pytest.approx([4 / 6, 3 * 2 / 6])
    assert from_history(bidding([2, 4], 5), rival=values).means == pytest.approx([1, 4 / 6])
    profits = [np.mean(20 * np.minimum(DEMAND, q) - 8 * q) for q in range(10, 41)]
    assert from_history(STEAKS, demand=DEMAND).means == pytest.approx(profits)


def test_the_censored_estimate_is_kaplan_meier():
    past = censored(14, 30)
    out = past["sales"] == past["stocked"]
    seen = stats.CensoredData(past["sales"][~out], right=past["stocked"][out] - 0.5)
    mix = from_history(STEAKS, **past).mix
    assert np.cumsum(mix)[:30] == pytest.approx(stats.ecdf(seen).cdf.evaluate(np.arange(30)))


def test_sales_are_not_demand():
    past = pd.DataFrame(censored(14, 30))
    best = int(from_history(STEAKS, demand=DEMAND).best_arms[0])
    right, wrong = from_history(STEAKS, past), from_history(STEAKS, past, demand="sales")
    assert abs(int(right.best_arms[0]) - best) <= 1
    assert right.notes == ()
    assert int(wrong.best_arms[0]) <= best - 3
    assert "sales understate demand" in wrong.notes[0]


@pytest.mark.parametrize(
    ("model", "past", "note"),
    [
        (STEAKS, censored(12, 16), "beyond anything tried (12 to 16)"),
        (STEAKS, {"sales": [12], "stocked": [12]}, "can't rule out 13, 14"),
        (pricing([2, 4, 6]), {"offered": [2, 4], "sold": [1, 1]}, "can't rule out 6,"),
        (bidding([2, 4, 6], 9), {"offered": [4, 6], "won": [1, 1]}, "can't rule out 2,"),
        (pricing([2, 4]), {"willingness": [9]}, "add higher ones"),
    ],
)
def test_it_says_when_the_best_may_lie_beyond(model, past, note):
    assert note in from_history(model, **past).notes[0]


def test_no_lower_price_is_suggested_when_everyone_paid_the_lowest():
    assert from_history(pricing([4, 6]), willingness=[4, 5]).notes == ()
    assert "add lower ones" in from_history(pricing([4, 6]), willingness=[4, 3]).notes[0]


def test_offers_pool_where_a_higher_price_sold_more():
    offered, sold = [1, 1, 2, 2, 2, 3, 3], ["Sold", "yes", 1, 0, "not sold", 1, None]
    scenario = from_history(pricing([1, 2, 3]), offered=offered, sold=sold)
    assert scenario.means == pytest.approx([1, 2 * 2 / 4, 3 * 2 / 4])
    assert (scenario.rows_used, scenario.rows_skipped) == (6, 1)


@pytest.mark.parametrize(
    ("past", "message"),
    [
        ({"sales": [1, 5], "stocked": [4, 4]}, "row 2: what was sold is more than the stock"),
        ({"stocked": [1]}, "either demand, or stocked and sales"),
        ({"demand": [1], "sales": [1]}, "either demand"),
        ({"demand": [-1]}, "negative"),
        ({"demand": [1.5]}, "whole number"),
        ({"demand": []}, "no row has demand"),
        ({"sales": [1], "stocked": [1, 2]}, "same length"),
    ],
)
def test_bad_input(past, message):
    with pytest.raises(cb.CorbanditError, match=message):
        from_history(STEAKS, **past)


@pytest.mark.parametrize(
    "noisy",
    [np.float32, lambda exact: np.nextafter(exact, 0), lambda exact: np.nextafter(exact, 1e9)],
)
def test_float_noise_changes_nothing(noisy):
    options = [3.3, 3.45, 4.99, 5.99, 19999.99]
    for model, amounts, results in [
        (pricing(options), {"willingness": options}, {}),
        (pricing(options), {"offered": options}, {"sold": [1, 1, 1, 0, 0]}),
        (pricing(options), {"offered": options}, {"sold": [1] * 5}),
        (bidding(options, 3e4), {"rival": options}, {}),
        (bidding(options, 3e4), {"offered": options}, {"won": [0, 0, 1, 1, 1]}),
        (STEAKS, {"demand": [12.0, 20.0]}, {}),
        (STEAKS, {"sales": [12.0, 20.0]}, {"stocked": [20, 20]}),
    ]:
        frame = pd.DataFrame({role: noisy(of) for role, of in amounts.items()} | results)
        exact = from_history(model, **amounts, **results)
        assert from_history(model, frame).mix.tolist() == exact.mix.tolist()


def test_an_offer_is_one_offer_whatever_its_noise():
    past = from_history(pricing([0.2, 1]), offered=[0.3, 0.1 + 0.2, 0.1], sold=[1, 0, 1])
    assert past.means[0] == pytest.approx(0.2 * 0.75)


def test_a_cent_is_not_noise():
    assert from_history(pricing([1e6]), willingness=[999_999.99]).means == [0]


def test_prices_in_single_precision_keep_their_names():
    assert pricing(pd.Series([4.99, 5.99], dtype="float32")).arms == ("4.99", "5.99")
