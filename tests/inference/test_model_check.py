import math

import numpy as np
import pytest
from inference.sampling import coins, draw_counts, laws
from scipy.optimize import brentq
from scipy.special import betaln, rel_entr
from scipy.stats import chi2

import corbandit as cb
from corbandit.analysis.check.evidence import Evidence
from corbandit.analysis.check.model_check import check_model
from corbandit.analysis.check.survey_error import allowances, surveyed_matrix

CHANCES = np.array([[0.2, 0.7], [0.6, 0.1], [0.4, 0.5]])
SURVEY = cb.Model.from_counts(
    np.stack([100 - 100 * CHANCES, 100 * CHANCES], axis=2).round(), [0, 1]
)


def evidence(model, counts):
    counts = np.array(counts, dtype=float)
    return Evidence(model, surveyed_matrix(model), allowances(model, 0.025), counts)


def test_the_evidence_is_a_fair_bet_when_arms_are_chosen_by_past_results():
    model, mix = coins(CHANCES), np.array([0.3, 0.7])
    chances = model.matrix @ mix

    def expectation(counts, pulls_left):
        if pulls_left == 0:
            return math.exp(evidence(model, counts).weigh(mix).against_mix)
        arm = np.argmax(counts[1::2] - counts[::2])
        cells = (2 * arm, 2 * arm + 1)
        return sum(chances[c] * expectation(counts + np.eye(6)[c], pulls_left - 1) for c in cells)

    assert expectation(np.zeros(6), 8) == pytest.approx(1)


def test_a_counted_arm_gets_the_likeliest_law_that_its_survey_allows():
    mix, (zeros, ones) = np.array([0.3, 0.7]), (100, 900)
    surveyed, allowed = CHANCES[0] @ mix, chi2.isf(0.025 / 3, df=1) / 2 / 100
    edge = brentq(
        lambda q: rel_entr([surveyed, 1 - surveyed], [q, 1 - q]).sum() - allowed, surveyed, 0.9
    )
    mixture = betaln(zeros + 0.5, ones + 0.5) - betaln(0.5, 0.5)
    expected = mixture - ones * math.log(edge) - zeros * math.log1p(-edge)
    found = evidence(SURVEY, [zeros, ones, 0, 0, 0, 0]).weigh(mix)
    assert found.misfits[0] == pytest.approx(expected)


@pytest.mark.parametrize("model", [coins(CHANCES), SURVEY], ids=["noisy", "counted"])
@pytest.mark.parametrize("seed", range(3))
def test_the_search_brackets_the_least_evidence_on_a_grid_of_mixes(model, seed):
    against = evidence(model, np.random.default_rng(seed).integers(20, 600, 6))
    grid = [against.weigh(np.array([p, 1 - p])) for p in np.linspace(0, 1, 101)]
    least = min(at.against_mix for at in grid)
    assert max(at.against_all for at in grid) <= least + 1e-6
    assert against.search(np.array([0.5, 0.5]), least + 0.1).against_mix < least + 0.1
    assert against.search(np.array([0.5, 0.5]), least - 1).against_all >= least - 1


def chase_the_misfit(scenario, rng, looks, pulls=10):
    """Yield counts and G statistics, while pulling whichever arm looks most wrong."""
    truth = np.array(laws(scenario))
    counts = draw_counts(scenario, pulls, rng).reshape(truth.shape)
    for _ in range(looks):
        misfits = 2 * rel_entr(counts, counts.sum(axis=1, keepdims=True) * truth).sum(axis=1)
        yield counts.ravel().copy(), misfits.sum()
        counts[misfits.argmax()] += rng.multinomial(pulls, truth[misfits.argmax()])


def test_false_alarms_stay_under_the_level_where_a_classical_tests_do_not():
    # With one state nothing is fitted, which leaves the check the least slack.
    scenario, level = cb.Scenario(coins([[0.3], [0.5]]), [1]), 0.2
    rng, ours, classical = np.random.default_rng(0), [], []
    for _ in range(150):
        looks = list(chase_the_misfit(scenario, rng, looks=25))
        ours.append(any(not check_model(scenario.model, c, level).passed for c, _ in looks))
        classical.append(any(g > chi2.isf(level, df=2) for _, g in looks))
    assert 0 < np.mean(ours) < level
    assert np.mean(classical) > 2 * level


@pytest.mark.parametrize("name", ["price-coffee", "launch-phones"])
@pytest.mark.slow
def test_false_alarms_stay_under_the_level_on_real_tables(name):
    scenario, rng = cb.Scenario.load(name), np.random.default_rng(0)
    alarms = [
        any(not check_model(scenario.model, counts).passed for counts, _ in looks)
        for looks in (chase_the_misfit(scenario, rng, looks=30, pulls=40) for _ in range(60))
    ]
    assert np.mean(alarms) <= 0.05


def test_an_honest_surveys_sampling_error_raises_no_alarm_however_long_the_log():
    rng, scenario = np.random.default_rng(0), cb.Scenario(coins(CHANCES), [0.3, 0.7])
    as_counted, as_exact = [], []
    for _ in range(60):
        ones, counts = rng.binomial(100, CHANCES), draw_counts(scenario, 10**6, rng)
        survey = cb.Model.from_counts(np.stack([100 - ones, ones], axis=2), [0, 1])
        as_counted.append(check_model(survey, counts).passed)
        as_exact.append(check_model(coins(ones / 100), counts).passed)
    assert np.mean(as_counted) >= 0.95
    assert np.mean(as_exact) < 0.2


@pytest.mark.parametrize("pulls", [1500, [20, 9750, 200, 20]], ids=["evenly", "as a policy would"])
def test_it_catches_wrong_coffee(pulls):
    scenario, rng = cb.Scenario.load("wrong-coffee"), np.random.default_rng(0)
    for _ in range(10):
        check = check_model(scenario.model, draw_counts(scenario, pulls, rng))
        assert not check.passed
        assert "B" in check.arms
        assert "even allowing for the survey's sampling error" in check.message


def test_the_one_wrong_arm_is_named():
    chances = np.array([[0.1, 0.9], [0.2, 0.7], [0.9, 0.3], [0.8, 0.1], [0.3, 0.6]])
    truth = coins(chances + np.eye(5)[2][:, None] * -0.2)
    counts = draw_counts(cb.Scenario(truth, [0.5, 0.5]), 2000, np.random.default_rng(0))
    check = check_model(coins(chances), counts)
    assert check.arms == ("3",)
    assert "arm '3' disagrees" in check.message


def test_both_arms_are_named_when_either_could_be_wrong():
    model = cb.Model.from_rewards([[0, 1, 1, 1], [0, 0, 2, 2], [0, 0, 0, 3]])
    check = check_model(model, np.array([50.0, 950, 700, 300, 400, 600]))
    assert (check.passed, check.arms) == (False, ("2", "3"))


def test_one_impossible_outcome_is_enough():
    check = check_model(coins([[0.5, 0.2], [0, 0]]), np.array([0.0, 0, 0, 1]))
    assert (check.passed, check.arms) == (False, ("2",))
    assert "arm '2' gave 1, which no state can give" in check.message


def test_hidden_rewards_leave_the_feedback_to_be_checked():
    model = cb.Model.from_feedback([[0, 1, 2], [2, 1, 0]], [["a", "b", "b"], ["a", "a", "b"]])
    assert check_model(model, np.array([300.0, 700, 600, 400])).passed
    assert not check_model(model, np.array([600.0, 400, 300, 700])).passed


def test_an_alarm_that_a_thin_state_could_explain_says_so():
    """The survey is honest, and the market lies mostly in the state that had 5 answers."""
    rng, answers = np.random.default_rng(0), np.array([5, *[600] * 5])
    chances = rng.uniform(0.2, 0.8, (8, 6))
    scenario, alarms = cb.Scenario(coins(chances), [0.9, *[0.02] * 5]), []
    for _ in range(20):
        ones = rng.binomial(answers, chances)
        survey = cb.Model.from_counts(np.stack([answers - ones, ones], axis=2), [0, 1])
        check = check_model(survey, draw_counts(scenario, 10**5, rng))
        alarms += [] if check.passed else [check.message]
    caveat = f"hardly covers ({survey.states[0]!r})"
    unqualified = [alarm for alarm in alarms if caveat not in alarm]
    assert len(unqualified) <= 0.05 * 20 < len(alarms)


def test_an_alarm_that_no_thin_state_could_explain_is_not_qualified():
    survey = cb.Model.from_counts([[[900, 100], [36, 4]], [[100, 900], [4, 36]]], [0, 1])
    check = check_model(survey, np.array([100.0, 900, 900, 100]))
    assert not check.passed
    assert "hardly covers" not in check.message
