import json

import numpy as np
import pytest
from inference.sampling import coins, draw_counts
from scipy.stats import beta

import corbandit as cb
from corbandit.analysis.estimation.estimate import estimate_log
from corbandit.analysis.estimation.estimators import ESTIMATORS
from corbandit.analysis.estimation.logs import PullLog
from corbandit.beliefs.belief import Setup
from corbandit.model.features import Setting
from corbandit.model.items import NO_ITEMS
from corbandit.model.pulls import Pulls
from corbandit.model.situations import Situations

PRICES = cb.problems.pricing([2, 5, 10])


def from_counts(model, counts, *arguments, **options):
    """From the count of each cell, which may be a fraction."""
    [cells], arms = np.nonzero(counts), model.feedback.cell_arm
    values = model.line.values[arms] if model.line else arms
    outcomes = cells - model.feedback.first_cell[arms[cells]]
    pulls = Pulls.of(
        Situations.nowhere(len(cells)), values[cells], outcomes, counts=np.array(counts)[cells]
    )
    log = PullLog(pulls, NO_ITEMS, Setting())
    return estimate_log(Setup(model), log, {}, *arguments, **options)


def sales(price, sold, unsold):
    return [(price, price)] * sold + [(price, 0)] * unsold


def covers(found, truths):
    pairs = zip(found.values(), truths, strict=True)
    return [interval.low - 1e-9 <= truth <= interval.high + 1e-9 for interval, truth in pairs]


def coverage(scenario, pulls, runs):
    """How often each arm's and each state's interval holds the truth."""
    rng = np.random.default_rng(0)
    logs = (draw_counts(scenario, pulls, rng) for _ in range(runs))
    found = [from_counts(scenario.model, c, seed=n, draws=500) for n, c in enumerate(logs)]
    arms = [covers(each.arms, scenario.means) for each in found]
    states = [covers(each.states, scenario.mix) for each in found]
    return np.mean(arms, axis=0), np.mean(states, axis=0)


@pytest.mark.parametrize(
    ("name", "pulls"),
    [
        ("paper-one-competitive", 200),
        ("invertible", [300, 0, 0]),
        ("price-coffee", 1000),
        ("launch-phones", 2000),
    ],
)
@pytest.mark.slow
def test_intervals_cover_about_95_percent(name, pulls):
    for rates in coverage(cb.Scenario.load(name), pulls, runs=200):
        assert 0.92 < rates.mean() < 0.98
        assert rates.min() > 0.88


@pytest.mark.slow
def test_a_state_that_never_occurs_is_covered():
    _, states = coverage(cb.Scenario(PRICES, [0.3, 0, 0.3, 0.4]), 300, runs=100)
    assert states[1] > 0.88


def test_ranges_cover_what_the_data_leave_open():
    # The truth is at the very end of what sales at 5 allow.
    arms, states = coverage(cb.Scenario(PRICES, [0.4, 0, 0, 0.6]), [0, 300, 0], runs=100)
    assert min(*arms, *states) > 0.88


def test_two_revealed_states_give_the_beta_posterior():
    model = cb.Model.from_rewards([[0, 1], [0.5, 0.5]], arms=["risky", "safe"])
    found = cb.estimate(model, [("risky", 1)] * 110 + [("risky", 0)] * 90, draws=20_000)
    risky, posterior = found.arms["risky"], beta(111, 91)
    assert found.mix == pytest.approx({"x1": 0.45, "x2": 0.55})
    assert (risky.low, risky.high) == pytest.approx(posterior.interval(0.95), abs=0.003)
    assert risky.probability_best == pytest.approx(posterior.sf(0.5), abs=0.01)
    loss = posterior.expect(lambda mean: mean - 0.5, lb=0.5)
    assert found.arms["safe"].expected_loss == pytest.approx(loss, abs=0.001)
    assert (found.best_arm, found.observations, found.doubted) == ("risky", 200, False)


def test_an_unplayed_arm_is_learnt_from_one_that_reveals_the_state():
    model = cb.Model.from_rewards([[1, 2, 3], [10, 0, 4]])
    found = cb.estimate(model, [(1, 1)] * 20 + [(1, 2)] * 30 + [(1, 3)] * 50)
    unplayed = found.arms["2"]
    assert (unplayed.pulls, unplayed.identified, unplayed.mean) == (0, True, pytest.approx(4))
    assert unplayed.low < 4 < unplayed.high < unplayed.low + 1.5


@pytest.mark.parametrize("method", ESTIMATORS)
def test_states_that_the_played_arms_confuse_get_no_split(method):
    found = cb.estimate(PRICES, sales(5, 6000, 4000), method)
    assert set(found.mix.values()) == {None}
    assert [group.states for group in found.groups] == [PRICES.states[:2], PRICES.states[2:]]
    assert [group.share for group in found.groups] == pytest.approx([0.4, 0.6])
    ranges = np.array([(state.low, state.high) for state in found.states.values()])
    assert ranges == pytest.approx(np.array([[0, 0.41]] * 2 + [[0, 0.61]] * 2), abs=0.003)
    cheap, played, dear = found.arms.values()
    assert (cheap.identified, played.identified, dear.identified) == (False, True, False)
    assert (cheap.low, cheap.high, dear.low, dear.high) == pytest.approx(
        (1.18, 2, 0, 6.1), abs=0.02
    )


def test_a_rank_deficient_model_gives_frechets_bounds_and_sharp_means():
    # The states are the four ways two coins can fall, and each arm shows one coin.
    found = from_counts(cb.Model.load("rank-deficient"), [3e7, 7e7, 6e7, 4e7])
    assert set(found.mix.values()) == {None}
    ranges = np.array([(state.low, state.high) for state in found.states.values()])
    assert ranges == pytest.approx(np.array([[0, 3], [0, 3], [3, 6], [1, 4]]) / 10, abs=1e-3)
    means = np.array([(arm.low, arm.high) for arm in found.arms.values()])
    assert means == pytest.approx(np.array([[0.7, 0.7], [0.4, 0.4]]), abs=1e-3)


def test_an_empty_log_allows_anything():
    found = cb.estimate(PRICES, [])
    assert {(s.share, s.low, s.high) for s in found.states.values()} == {(None, 0, 1)}
    assert [(arm.low, arm.high) for arm in found.arms.values()] == [(0, 2), (0, 5), (0, 10)]


def test_twins_share_the_probability_of_being_best():
    found = from_counts(coins([[0.9, 0.6], [0.9, 0.6], [0.1, 0.2]]), [2, 8, 0, 0, 0, 0])
    assert [arm.probability_best for arm in found.arms.values()] == [0.5, 0.5, 0]


def test_a_refuted_table_gives_way_to_each_arms_own_results():
    found = cb.estimate(PRICES, sales(2, 400, 1600) + sales(10, 1600, 400))
    assert (found.check.passed, found.doubted) == (False, True)
    assert (found.arms["2"].mean, found.arms["10"].mean) == pytest.approx((0.4, 8), rel=0.03)


def test_doubt_widens_an_unplayed_arms_interval():
    model = cb.Model.load("invertible")
    counts = [400, 300, 200, 100] + [0] * 8
    sure, unsure = (from_counts(model, counts, doubt=d).arms["2"] for d in (False, True))
    assert unsure.high - unsure.low > 2 * (sure.high - sure.low)


def random_model(rng):
    shape = arms, states, outcomes = rng.integers(1, [6, 8, 5])
    weights = rng.random(shape) * (rng.random(shape) < 0.7) + np.eye(outcomes)[0] / 1000
    return [
        cb.Model.from_rewards(rng.integers(-2, 3, (arms, states)) * rng.choice([1e-9, 1, 1e9])),
        cb.Model.from_probabilities(weights / weights.sum(axis=2)[..., None], range(outcomes)),
        cb.Model.from_counts(rng.poisson(rng.choice([0.3, 5, 1000]), shape), range(outcomes)),
    ][rng.integers(3)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ESTIMATORS)
def test_contradictory_data_give_finite_and_ordered_figures(method):
    rng, refuted = np.random.default_rng(len(method)), 0
    for _ in range(40):
        model = random_model(rng)
        counts = rng.choice([0, 0, 1e-7, 1, 7, 1e3, 1e6, 1e10], model.n_cells)
        found = from_counts(model, counts, method, draws=100)
        json.dumps(found.summary(), allow_nan=False)
        refuted += not found.check.passed
        assert sum(arm.probability_best for arm in found.arms.values()) == pytest.approx(1)
        for arm in found.arms.values():
            low, high = (np.array([arm.low, arm.high]) - model.lowest_reward) / model.reward_span
            assert -1e-6 <= low <= high + 1e-6 <= 1 + 2e-6
        for state in (*found.states.values(), *found.groups):
            assert -1e-6 <= state.low <= state.high + 1e-6 <= 1 + 2e-6
    assert refuted > 15


def test_the_seed_fixes_the_draws_and_rewards_keep_their_units():
    table, counts = np.array([[0, 1, 1], [0, 0, 2]]), [30, 70, 60, 40]
    model = cb.Model.from_rewards(table)
    found = from_counts(model, counts, seed=3)
    assert found == from_counts(model, counts, seed=3)
    assert found != from_counts(model, counts, seed=4)
    moved = from_counts(cb.Model.from_rewards(8 * table + 1e9), counts, seed=3)
    assert moved.states == found.states
    assert (moved.arms["2"].low - 1e9) / 8 == pytest.approx(found.arms["2"].low)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "pseudoinverse"}, "did you mean 'pseudo-inverse'"),
        ({"draws": 5}, "draws"),
        ({"seed": -1}, "seed"),
        ({"log": {"arm": [2, 5] * 600, "reward": [0] * 1200, "count": [1e9] * 1200}}, "at most"),
        ({"holidays": "Atlantis"}, "country"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(cb.CorbanditError, match=message):
        cb.estimate(PRICES, **{"log": [], **options})


def test_a_scenario_is_refused_with_the_remedy():
    with pytest.raises(cb.CorbanditError, match=r"scenario\.model"):
        cb.estimate(cb.Scenario.load("lock-in"), [])
