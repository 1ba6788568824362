"""What `certified` does over whole runs: its errors, its pulls, ties and late rewards."""

import statistics

import numpy as np
import pytest
from scipy.stats import binom

import corbandit as cb
from corbandit.model.files.loading import example_names
from corbandit.numerics.rng import Rng
from corbandit.policies import Certified
from corbandit.policies.driver import Driver

# Where the gap is tiny, or arms are many, the exact best arm takes too long for a test.
EPSILONS = {"paper-all-competitive": 0.015, "survey-models-office": 0.02, "stress-many-arms": 0.02}

EXACT = [
    "invertible",
    "launch-phones",
    "lock-in",
    "paper-counter-example",
    "paper-no-competitive",
    "paper-one-competitive",
    "paper-uniform-wins-a",
    "paper-uniform-wins-b",
    "price-coffee",
    "rank-deficient",
    "stock-steak",
]


def one_winner(mix):
    """Each arm pays 1 in a state of its own."""
    return cb.Scenario(cb.Model.from_rewards(np.eye(len(mix))), mix)


def is_within_delta(found):
    """False only if so many errors would be a one-in-a-thousand event at the rate delta."""
    return binom.sf(found.wrong.sum() - 1, len(found.arms), found.policy.delta) > 1e-3


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * ("stress" in name))
        for name in example_names()
        if name != "hopeless"
    ],
)
def test_the_error_is_within_delta(name):
    runs = 20 if name in EPSILONS else 100
    found = cb.identify(cb.Scenario.load(name), epsilon=EPSILONS.get(name), runs=runs, workers=1)
    assert found.decided.all()
    assert found.wrong.mean() <= 0.05


@pytest.mark.parametrize("epsilon", [0, 0.019])
@pytest.mark.parametrize("doubt", [False, True])
def test_the_error_is_within_a_large_delta_when_many_rivals_are_close(epsilon, doubt):
    scenario, policy = one_winner([0.216, *[0.196] * 4]), Certified(0.5, epsilon, doubt=doubt)
    found = cb.identify(scenario, policy, runs=400, max_samples=3000, workers=1)
    assert found.wrong.any()  # so the count has some power
    assert found.wrong.mean() <= 0.5


@pytest.mark.slow
def test_it_needs_about_twice_the_pulls_of_the_lower_bound():
    runs = [cb.identify(cb.Scenario.load(name), runs=200, workers=1) for name in EXACT]
    ratios = [found.samples.mean() / found.lower_bound for found in runs]
    assert 1 < min(ratios) < max(ratios) < 3
    assert statistics.geometric_mean(ratios) < 2


@pytest.mark.parametrize("name", [*EXACT, "paper-all-competitive"])
def test_it_needs_a_fifth_of_the_pulls_of_elimination(name):
    scenario = cb.Scenario.load(name)
    ours = cb.identify(scenario, runs=50 if name in EXACT else 5, workers=1).samples.mean()
    theirs = cb.identify(scenario, "elimination", runs=5, max_samples=int(20 * ours), workers=1)
    assert theirs.samples.mean() >= 5 * ours


@pytest.mark.parametrize("mix", [[0.4, 0.4, 0.2], [0.25] * 4])
def test_an_epsilon_ends_a_tie(mix):
    found = cb.identify(one_winner(mix), epsilon=0.1, runs=50, max_samples=50_000)
    assert found.decided.all()
    assert is_within_delta(found)


def test_identical_arms_end_at_once_with_an_epsilon_and_never_without():
    scenario = cb.Scenario(cb.Model.from_rewards([[0, 1], [0, 1]]), [0.5, 0.5])
    assert cb.identify(scenario, epsilon=1e-3, runs=5).samples.max() < 20
    assert not cb.identify(scenario, runs=5, max_samples=100_000).decided.any()


def test_epsilon_is_in_the_rewards_units():
    table, mix = np.array([[1, 0, 0], [0, 1, 0.5]]), [0.45, 0.35, 0.2]
    small, large = (
        cb.identify(cb.Scenario(cb.Model.from_rewards(table * unit), mix), epsilon=unit / 8, runs=9)
        for unit in (1, 1024)
    )
    assert small.samples.tolist() == large.samples.tolist()


def test_a_run_that_loses_the_best_arm_still_ends_when_the_next_two_tie():
    found = cb.identify(one_winner([0.4, 0.3, 0.3]), delta=0.6, runs=300, max_samples=10**6)
    assert found.wrong.any()
    assert found.decided.all()


def test_a_table_that_is_the_reverse_of_the_truth_misleads_only_when_trusted():
    rows, outcomes = np.array([[[1, 9], [4, 6]], [[6, 4], [9, 1]]]), [0, 1]
    truth = cb.Model.from_probabilities(rows[::-1] / 10, outcomes)

    def wrong(model, policy):
        return cb.identify(cb.Scenario(model, [0.5, 0.5], truth), policy, runs=100).wrong.mean()

    typed = cb.Model.from_probabilities(rows / 10, outcomes)
    assert wrong(typed, "certified") > 0.9
    assert wrong(typed, "certified:doubt=true") <= 0.05
    assert wrong(cb.Model.from_counts(rows * 1000, outcomes), "certified") <= 0.05


def test_late_rewards_keep_the_guarantee():
    """Each pull is learnt with its own ticket, after one or two batches more have been chosen."""
    scenario, policy = one_winner([0.55, 0.45]), Certified(delta=0.2)
    laws, data, answers = scenario.matrix @ scenario.mix, np.random.default_rng(0), []
    for run in range(100):
        driver, rng, waiting = Driver(policy, scenario.model), Rng.seeded(run), []
        while driver.answer() is None:
            arms, tickets = driver.choose(np.ones(2, dtype=bool), rng, 50)
            waiting.append((np.searchsorted(np.cumsum(laws), arms + data.random(50)), tickets))
            if len(waiting) > 2:
                driver.learn(*waiting.pop(0))
        answers.append(driver.answer())
    assert np.mean(answers) <= 0.2


@pytest.mark.parametrize("policy", ["certified:doubt=True", "independent", "elimination"])
def test_a_method_that_needs_to_see_rewards_refuses_hidden_ones(policy):
    with pytest.raises(cb.ModelError, match=f"{policy} needs to see every reward"):
        cb.identify(cb.Scenario.load("apple-tasting"), policy)


def test_a_gap_that_no_feedback_shows_is_refused():
    with pytest.raises(cb.ModelError, match="no feedback tells how arm"):
        cb.identify(cb.Scenario.load("hopeless"))


def test_hidden_gaps_are_enough_though_no_mean_can_be_learnt():
    """The last two states look alike, and both arms pay 5 more in one of them."""
    model = cb.Model.from_feedback([[1, 0, 5], [0, 1, 6]], [["a", "b", "b"], ["-", "-", "-"]])
    found = cb.identify(cb.Scenario(model, [0.4, 0.1, 0.5]), runs=100, workers=1)
    assert found.decided.all()
    assert is_within_delta(found)
    assert found.pulls[:, 0].sum() > 0.9 * found.samples.sum()  # the worse arm, which shows more


def test_a_policy_that_only_earns_is_refused_by_its_own_name():
    with pytest.raises(cb.OptionError, match="auto never names a best arm; choose from certified"):
        cb.identify(cb.Scenario.load("price-coffee"), "auto")
