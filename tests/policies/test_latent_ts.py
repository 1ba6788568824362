"""What latent-ts is for: low regret, no lock-in, and surviving a wrong table."""

import numpy as np
import pytest

import corbandit as cb


def mean_regret(scenario, policy, rounds, runs):
    if isinstance(scenario, str):
        scenario = cb.Scenario.load(scenario)
    result = cb.simulate(scenario, policy, rounds, runs)
    return dict(zip(result.rounds.tolist(), result.regret[policy].mean(axis=0), strict=True))


def ratio_to_ts(scenario, rounds, runs, policy="latent-ts"):
    ours, theirs = (mean_regret(scenario, each, rounds, runs)[rounds] for each in (policy, "ts"))
    return ours / theirs


@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("stock-steak", 0.1),
        ("launch-phones", 0.3),
        ("invertible", 0.5),
        ("rank-deficient", 1.25),
        ("survey-coffee-experts", 0.5),
        ("survey-models-office", 0.6),
        ("wrong-models", 2.0),
    ],
)
@pytest.mark.slow
def test_regret_against_independent_thompson_sampling(name, most):
    assert ratio_to_ts(name, 3000, 40) < most


@pytest.mark.parametrize("name", ["lock-in", "paper-counter-example", "wrong-coffee"])
def test_it_does_not_lock_in(name):
    regret = mean_regret(name, "latent-ts", 100_000, 20)
    assert regret[100_000] < 3 * regret[10_000]


def test_it_finds_a_small_segment_that_pays_the_top_price():
    mix = np.zeros(21)
    mix[[2, 20]] = 0.85, 0.15
    segments = cb.Scenario(cb.problems.pricing(range(5, 101, 5)), mix)
    assert ratio_to_ts(segments, 10_000, 20) < 1.25


def test_it_copes_when_one_of_many_states_holds_the_whole_mix():
    successes = np.random.default_rng(3).random((8, 20))
    model = cb.Model.from_probabilities(np.stack([1 - successes, successes], axis=2), [0, 1])
    assert ratio_to_ts(cb.Scenario(model, np.eye(20)[0]), 10_000, 20) < 1


def test_doubt_recovers_from_an_exact_table_that_is_wrong():
    def arms(*successes):
        return np.stack([1 - np.array(successes), successes], axis=2)

    model = cb.Model.from_probabilities(arms([0.6, 0.7], [0.3, 0.4]), [0, 1])
    truth = cb.Model.from_probabilities(arms([0.3, 0.4], [0.6, 0.7]), [0, 1])
    swapped = cb.Scenario(model, [0.5, 0.5], truth)

    assert mean_regret(swapped, "latent-ts", 5000, 20)[5000] == pytest.approx(0.3 * 5000)
    assert mean_regret(swapped, "latent-ts:doubt=true", 5000, 20)[5000] < 60


def test_an_arm_that_no_mix_makes_best_is_never_played():
    model = cb.Model.from_rewards([[1, 0], [0, 1], [0.4, 0.4]])
    result = cb.simulate(cb.Scenario(model, [0.5, 0.5]), "latent-ts", 1000, 20)
    assert result.pulls["latent-ts"][:, 2].max() == 0


def test_a_survey_with_no_answers_costs_about_as_much_as_having_none():
    successes = np.array([[0.3, 0.4], [0.5, 0.6], [0.45, 0.5]])
    truth = cb.Model.from_probabilities(np.stack([1 - successes, successes], axis=2), [0, 1])
    empty = cb.Model.from_counts(np.zeros((3, 2, 2)), [0, 1])
    assert ratio_to_ts(cb.Scenario(empty, [0.5, 0.5], truth), 3000, 200) < 1.25
