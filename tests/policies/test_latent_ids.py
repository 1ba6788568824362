"""What latent-ids is for: paying for information, with an exact allocation and no lock-in."""

import numpy as np
import pytest
from scipy import stats

import corbandit as cb
from corbandit.beliefs.table.priors import has_ordered_feedback
from corbandit.numerics.rng import Rng
from corbandit.policies.driver import Driver


def final_regret(scenario, policy, rounds, runs, **options):
    if isinstance(scenario, str):
        scenario = cb.Scenario.load(scenario)
    return cb.simulate(scenario, policy, rounds, runs, **options).regret[policy][:, -1].mean()


def taught(name, pulls_of_each_arm):
    scenario = cb.Scenario.load(name)
    driver = Driver(cb.policies.LatentIDS(), scenario.model)
    driver.learn_counts(pulls_of_each_arm * (scenario.matrix @ scenario.mix))
    return driver


def test_it_pulls_a_probe_that_can_never_be_the_best_arm():
    assert final_regret("probe", "latent-ids", 3000, 20) < 50
    assert final_regret("probe", "latent-ts", 3000, 20) > 80


@pytest.mark.slow
def test_it_learns_a_game_in_which_the_good_arms_show_nothing():
    assert final_regret("label-efficient", "auto", 10_000, 40) < 150
    assert final_regret("label-efficient", "latent-ts", 10_000, 4) > 500


@pytest.mark.slow
def test_it_finds_a_small_segment_that_pays_the_top_price():
    mix = np.zeros(41)
    mix[[4, 40]] = 0.85, 0.15
    market = cb.Scenario(cb.problems.pricing(range(1, 41)), mix)
    assert final_regret(market, "auto", 10_000, 10) < 0.6 * final_regret(market, "ts", 10_000, 10)


@pytest.mark.slow
def test_it_soon_leaves_prices_that_are_far_too_high():
    market = cb.Scenario(cb.problems.pricing(np.arange(1, 11) / 10), stats.beta(2, 9))
    ours, theirs = (final_regret(market, p, 2500, 30, batch=10) for p in ("auto", "latent-ts"))
    assert ours < 0.8 * theirs


def test_doubt_recovers_from_an_exact_table_that_is_wrong():
    def model(*successes):
        table = np.stack([1 - np.array(successes), successes], axis=2)
        return cb.Model.from_probabilities(table, [0, 1])

    swapped = cb.Scenario(model([0.6, 0.7], [0.3, 0.4]), [0.5, 0.5], model([0.3, 0.4], [0.6, 0.7]))
    assert final_regret(swapped, "latent-ids", 5000, 5) == pytest.approx(0.3 * 5000)
    assert final_regret(swapped, "latent-ids:doubt=true", 5000, 20) < 60


def test_it_comes_back_to_an_arm_that_almost_every_draw_has_given_up_on():
    model = cb.Model.load("apple-tasting")
    driver, rng = Driver(cb.policies.LatentIDS(), model), Rng.seeded(0)
    counts = np.zeros(model.n_cells)
    counts[[model.cell("taste", outcome="good"), model.cell("sell", outcome="-")]] = 10, 100_000
    driver.learn_counts(counts)  # about one draw in 4,000 still favours tasting
    sold, shares = np.array([model.cell("sell", outcome="-")]), []

    for _ in range(200):
        driver.choose(np.ones(2, dtype=bool), rng)
        shares.append(driver.allocation(np.ones(2, dtype=bool), rng)[model.arm_index("taste")])
        driver.learn(sold, weights=np.array([5000.0]))

    assert 0 < np.count_nonzero(shares) < 50


@pytest.mark.slow
@pytest.mark.parametrize("name", ["lock-in", "paper-counter-example", "wrong-coffee"])
def test_it_does_not_lock_in(name):
    result = cb.simulate(cb.Scenario.load(name), "auto", 100_000, 40)
    regret = dict(zip(result.rounds.tolist(), result.regret["auto"].mean(axis=0), strict=True))
    assert regret[100_000] < 3 * regret[10_000]


@pytest.mark.parametrize("pulls", [0, 3, 40])
@pytest.mark.parametrize("name", ["price-coffee", "survey-coffee-older", "pricing-hard"])
def test_the_allocation_is_the_law_of_the_next_choices(name, pulls):
    driver = taught(name, pulls)
    available = np.arange(len(driver.model.arms)) != 1

    shares = driver.allocation(available, Rng.seeded(0))
    arms, _ = driver.choose(available, Rng.seeded(1), 20_000)

    assert shares[1] == 0
    assert np.bincount(arms, minlength=len(shares)) / 20_000 == pytest.approx(shares, abs=0.015)
    np.testing.assert_array_equal(driver.allocation(available, Rng.seeded(2)), shares)


def test_asking_for_probabilities_changes_no_later_choice():
    def choices(is_asking):
        model, made = cb.problems.pricing(range(1, 8)), []
        bandit = cb.Bandit(model, "latent-ids", seed=0)
        for turn in range(150):
            made.append(bandit.choose())
            for outcome in ("sold" if turn % 3 else "not sold", "not sold"):
                bandit.update(made[-1], outcome=outcome, chosen=False)
                if is_asking:
                    bandit.probabilities(available=model.arms[turn % 2 :])
        return made

    assert choices(True) == choices(False)


@pytest.mark.parametrize(("name", "pulls"), [("price-coffee", 0), ("price-coffee", 30)])
def test_a_batch_spreads_over_the_plausible_prices(name, pulls):
    arms, _ = taught(name, pulls).choose(np.ones(7, dtype=bool), Rng.seeded(0), 1000)
    assert (np.bincount(arms) >= 10).sum() >= 3


def test_millions_of_pulls_settle_it():
    driver = taught("price-coffee", 5e6)
    shares = driver.allocation(np.ones(7, dtype=bool), Rng.seeded(0))
    assert shares[cb.Scenario.load("price-coffee").gaps == 0].tolist() == [1]


@pytest.mark.parametrize(
    ("name", "is_ordered"),
    [
        ("price-coffee", True),
        ("stock-steak", True),
        ("pricing-hard", True),
        ("probe", False),  # a miss is the states on both sides of one
        ("invertible", False),  # every outcome is one state, so any order would do
        ("launch-phones", False),
    ],
)
def test_order_is_read_from_the_feedback(name, is_ordered):
    assert has_ordered_feedback(cb.Model.load(name)) == is_ordered
