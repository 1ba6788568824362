import numpy as np
import pytest

import corbandit as cb
from corbandit.problems import bidding, pricing, stocking, with_arms


@pytest.mark.parametrize(
    ("example", "build"),
    [
        ("price-coffee", lambda arms: pricing(arms, cost=1)),
        ("stock-steak", lambda arms: stocking(arms, price=20, cost=8)),
    ],
)
def test_builders_reproduce_the_examples(example, build):
    known = cb.Model.load(example)
    built = build([float(arm) for arm in known.arms])
    assert built.arms == known.arms
    states = [built.state_index(state) for state in known.states]
    np.testing.assert_array_equal(built.means[:, states], known.means)


def test_a_bid_must_be_above_the_rival():
    model = bidding([20, 10], value=15)
    assert model.states == ("0", "10", "20")
    assert model.means.tolist() == [[-5, -5, 0], [5, 0, 0]]
    assert set(model.table[0].labels) == {"won", "lost"}


@pytest.mark.parametrize("price", [4, 0])
def test_a_price_equal_to_cost_still_teaches(price):
    model = pricing([price, 9.99], cost=price)
    assert model.cell(price, outcome="sold") != model.cell(price, outcome="not sold")


def test_stocking_has_every_whole_demand_and_counts_salvage():
    model = stocking([3], price=9.99, cost=4, salvage=1)
    assert model.states == model.table[0].labels == ("0", "1", "2", "3")
    assert model.means.tolist() == [[-9, -0.01, 8.98, 17.97]]


@pytest.mark.parametrize(
    "model", [pricing([9.99, 4.1], 4), bidding([0.1 + 0.2, 7], 9), stocking([2, 4], 20, 8.1, -1)]
)
def test_new_arms_leave_the_old_ones_alone(model, tmp_path):
    model.save(tmp_path / "model.json")
    larger = with_arms(cb.Model.load(tmp_path / "model.json"), np.array([6, 1]))
    assert larger.arms == (*model.arms, "6", "1")
    for old, new in zip(model.table, larger.table, strict=False):
        assert (new.labels, new.rewards.tolist()) == (old.labels, old.rewards.tolist())


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: pricing([9.9, "9.90"]), "duplicate price 9.9"),
        (lambda: pricing([2, -1]), "a price should be greater than or equal to 0"),
        (lambda: pricing([]), "at least one price"),
        (lambda: pricing("24"), "give a list"),
        (lambda: bidding([1], float("nan")), "value should be a finite"),
        (lambda: stocking([1.5], 2, 1), "a quantity should be a valid integer"),
        (lambda: stocking([10**9], 2, 1), "leave the quantities out"),
        (lambda: with_arms(pricing([2]), [2]), "duplicate price 2"),
        (lambda: with_arms(cb.Model.from_rewards([[1]]), [2]), "wasn't made by a builder"),
        (
            lambda: with_arms(cb.Model(pricing([2]).table, problem=pricing([2], 1).problem), [3]),
            "don't give the model's arms",
        ),
    ],
)
def test_bad_input(build, message):
    with pytest.raises(cb.CorbanditError, match=message):
        build()
