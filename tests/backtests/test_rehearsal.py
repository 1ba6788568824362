"""The live rules in a backtest and a simulation, and that both run the learner that runs live."""

import numpy as np
import pytest

import corbandit as cb
from corbandit.policies import Policy, RequestPolicy, starting

PRICES = cb.problems.pricing([2, 4, 6, 8, 10])
MARKET = cb.Scenario(PRICES, [0, 0, 0, 0, 0, 1])  # everybody pays the top price
BUYERS = {"willingness": np.random.default_rng(0).choice([1, 11], 300, p=[0.3, 0.7])}


class Dearest(RequestPolicy):
    def start(self, model, features=None):
        return None

    def choose(self, state, request, rng):
        return len(request.available) - 1

    def learn(self, state, lesson):
        pass


def prices_of(result, method="Dearest"):
    return result.choices().query("method == @method")["arm"].astype(float).to_numpy()


def test_steps_and_the_holdout_cost_what_they_kept_from_the_best_price():
    result = cb.backtest(PRICES, BUYERS, policies=Dearest, baseline=2, holdout=0.2, max_step=1)
    prices, buys = prices_of(result), BUYERS["willingness"] > 10
    assert prices[prices > 2][:5].tolist() == [4, 6, 8, 10, 10]
    assert np.mean(prices == 2) == pytest.approx(0.2, abs=0.06)
    found = result.rehearsals["Dearest"]
    assert found.cost == pytest.approx(np.mean((10 - prices) * buys))
    assert found.gain == pytest.approx(result.gains["baseline"].mean / 0.8)
    assert found.low < found.cost < found.high
    assert 5 <= found.pulls_to_show_gain < 300


def test_a_holdout_shows_no_gain_where_there_is_none():
    result = cb.backtest(PRICES, BUYERS, policies=Dearest, baseline=10, holdout=0.2)
    assert result.summary()["rehearsals"]["Dearest"] == {
        "cost": 0, "low": 0, "high": 0, "gain": 0, "pulls_to_show_gain": None
    }  # fmt: skip


def test_a_baseline_that_could_never_be_held_is_refused():
    with pytest.raises(cb.OptionError, match="the baseline, 5, isn't on the list"):
        cb.backtest(PRICES, BUYERS, baseline=5, holdout=0.2)


def test_late_results_come_in_order_with_their_tickets():
    known, returned = [], []

    class Counting(Policy):
        def start(self, model):
            returned.clear()

        def ticket_size(self, model):
            return 1

        def write_ticket(self, state, arm, ticket):
            ticket[0] = arm

        def choose(self, state, available, rng):
            known.append(len(returned))
            return len(known) % 5

        def learn(self, state, pull):
            returned.append(pull.ticket[0] == pull.arm)

    cb.backtest(PRICES, {"willingness": [5] * 7}, policies=Counting, delay=3)
    assert known == [0, 0, 0, 0, 1, 2, 3, *range(7)]  # with the delay, and then without
    assert returned == [True] * 7


def test_a_simulation_says_what_the_rules_cost():
    stepped = cb.simulate(MARKET, Dearest, rounds=100, runs=2, baseline=2, max_step=1)
    assert stepped.pulls["Dearest"].tolist() == [[0, 1, 1, 1, 97]] * 2
    assert stepped.regret["Dearest"][0, :4].tolist() == [6, 10, 12, 12]
    assert stepped.rehearsals["Dearest"].cost == pytest.approx(12 / 100)

    held = cb.simulate(MARKET, Dearest, rounds=1000, runs=2, baseline=8, holdout=0.25)
    found = held.rehearsals["Dearest"]
    assert (found.cost, found.gain) == pytest.approx((0.5, 2), rel=0.15)
    assert found.pulls_to_show_gain < 1000


@pytest.mark.parametrize("pace", [{}, {"batch": 7, "delay": 30}])
def test_a_simulation_plays_the_learner_that_runs_live_on_the_usual_states(monkeypatch, pace):
    learners, lessons, start_auto = [], [], starting.start_auto

    def watched(setup):
        learners.append(learner := start_auto(setup))
        teach = learner.teach
        learner.teach = lambda pulls: (lessons.append(pulls), teach(pulls))
        return learner

    class Seer(Policy):
        def start(self, model):
            return None

        def choose(self, state, available, rng):
            return 0

        def learn(self, state, pull):
            states.append(pull.cell)

    monkeypatch.setattr(starting, "start_auto", watched)
    scenario, states = cb.Scenario(cb.Model.from_rewards([[0, 1], [0.2, 0.9]]), [0.5, 0.5]), []
    result = cb.simulate(scenario, ["auto", Seer], rounds=400, runs=1, workers=1, **pace)
    assert learners[-1].belief is not None
    assert np.concatenate([pulls.outcomes for pulls in lessons]).tolist() == states
    assert len(lessons) < 120
    assert result.regret["auto"][0, -1] == pytest.approx(result.pulls["auto"][0] @ scenario.gaps)
