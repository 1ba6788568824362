"""Every policy behind the batch contract."""

import numpy as np
import pytest

import corbandit as cb
from corbandit.beliefs.belief import Setup
from corbandit.model.items import Item, Items
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.model.situations import Categories, Situations
from corbandit.policies import RequestPolicy
from corbandit.policies.registry import as_policy
from corbandit.policies.starting import start_learner

PRICES = cb.problems.pricing([10, 4, 8, 6], cost=1)
SOLD = np.array([900, 700, 400, 200]) * 50  # of 50,000: 6 is best at a cost of 1, and 8 at 5


class Counting(RequestPolicy):
    def start(self, model, features=None):
        return np.zeros((len(model.arms), 2))

    def choose(self, state, request, rng):
        margins = request.payoff.margins
        return int(np.where(request.available, margins * state[:, 1], -np.inf).argmax())

    def learn(self, state, lesson):
        for outcome, count in lesson.counts:
            state[lesson.arm, outcome] += count


def on(day, rows=1, group=None):
    return Situations(Categories.of([group] * rows), np.full(rows, float(day)))


def sales(day=np.nan, sold=SOLD):
    counts = np.r_[sold, 50_000 - sold]
    return Pulls.of(on(day, 8), [4, 6, 8, 10] * 2, [1] * 4 + [0] * 4, counts=counts)


def favourite(learner, day=np.nan, group=None, **asking):
    setup = learner.setup
    requests = Requests.of(setup.model, on(day, group=group), items=setup.items, **asking)
    shares = learner.allocate(requests, 100, np.random.default_rng(0)).by_arm(0)
    return max(shares, key=shares.get)


@pytest.mark.parametrize("policy", ["auto", "ts", "u-c-ucb", Counting])
def test_a_learner_chooses_under_each_requests_terms_and_arms(policy):
    learner = start_learner(as_policy(policy), Setup(PRICES))
    learner.teach(sales())
    assert (favourite(learner), favourite(learner, terms={"cost": 5.0})) == (6, 8)
    assert favourite(learner, available=np.array([4.0, 10.0])) == 4
    asked = Requests.of(PRICES, on(np.nan, 2), terms={"cost": np.array([np.nan, 5])})
    assert learner.best(asked, np.random.default_rng(0)).tolist() == [6, 8]


def test_a_steady_policy_can_offer_a_price_that_only_an_item_lists():
    setup = Setup(PRICES, items=Items({"coat": Item(prices=(80.0, 100.0))}))
    assert favourite(start_learner(as_policy("ts"), setup), group="coat") in (80, 100)


def test_a_half_life_fades_a_steady_policys_counts():
    learner = start_learner(as_policy("ts"), Setup(PRICES, half_life=2))
    learner.teach(sales(20, SOLD[::-1]))
    learner.teach(sales(0))
    assert learner.counts(22).sum() == pytest.approx(200_000 * (2**-1 + 2**-11))
    assert favourite(learner, 22) == 10


def test_a_table_of_stocks_learns_whole_demands_and_unlisted_sell_outs():
    model = cb.problems.stocking([2, 5], price=3, cost=1)
    learner = start_learner(as_policy("ts"), Setup(model))
    sold_out = [False, False, True, True]
    learner.teach(Pulls.of(on(0, 4), [np.nan, 4, 4, 1], [300, 3, 4, 1], sold_out=sold_out))
    cells = [model.cell(arm, outcome=sold) for arm, sold in ((2, 2), (5, 3), (5, 5))]
    assert np.flatnonzero(learner.counts()).tolist() == cells


def test_no_offer_loses_money_while_another_does_not():
    terms = {"cost": np.array([np.nan, 7, 50, 7])}
    asked = Requests.of(PRICES, on(0, 4), terms=terms, available=[None, None, None, (4.0, 6.0)])
    offered = [asked.menus[menu].offered.tolist() for menu in asked.menu_of]
    assert offered == [[4, 6, 8, 10], [8, 10], [10], [6]]
