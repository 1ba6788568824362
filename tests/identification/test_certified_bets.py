"""The conditions of the proof, checked by enumerating every outcome in every state."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corbandit as cb
from corbandit.model.files.loading import example_names
from corbandit.numerics.rng import Rng
from corbandit.policies.certified import planning
from corbandit.policies.certified.gaps import estimate_gap, largest_bias, weigh
from corbandit.policies.certified.proof import Certified
from corbandit.policies.driver import Driver

LEARNABLE = [name for name in example_names() if name != "hopeless"]


def plans(scenario, policy, seed=0):
    """The driver after more and more pulls, until it has an answer."""
    model, data = scenario.model, np.random.default_rng(seed)
    driver, rng = Driver(policy, model), Rng.seeded(seed)
    laws = np.asarray(scenario.matrix @ scenario.mix)
    for count in (1, 3, 10, 60, 500):
        arms, tickets = driver.choose(np.ones(len(model.arms), dtype=bool), rng, count)
        ends = np.searchsorted(np.cumsum(laws), arms + data.random(count))
        driver.learn(ends, tickets)
        if driver.answer() is not None:
            return
        yield driver


def read_bets(driver):
    """From the documented layout: the leader, the rivals, and factors by cell, kind and rival."""
    kinds, factors = 1 + (driver.policy.epsilon > 0), []
    for arm, entry in enumerate(driver.model.table):
        ticket = driver.ticket(arm)
        leader, bets, outcomes = int(ticket[0]), int(ticket[1]), len(entry.rewards)
        rivals = ticket[2 : 2 + bets].astype(int)
        factors.append(ticket[2 + bets :][: outcomes * kinds * bets].reshape(outcomes, kinds, bets))
    return leader, rivals, np.concatenate(factors)


def shares_by_cell(driver):
    everything = np.ones(len(driver.model.arms), dtype=bool)
    allocation = driver.allocation(everything, None)
    assert allocation.sum() == pytest.approx(1, abs=1e-12)
    assert allocation.min() >= max(driver.policy.floor, 1e-6)
    return allocation[driver.model.flat.cell_arm]


def true_means(model, matrix):
    """Arms x states, when the outcomes follow this matrix."""
    if model.hides_rewards:
        return model.flat.means
    return np.add.reduceat(model.flat.cell_reward[:, None] * matrix, model.flat.first_cell[:-1])


def is_multiple(gains, gaps):
    """Whether gains = stake x gaps in every state, for one stake that isn't negative."""
    stake = max(gains @ gaps / max(gaps @ gaps, 1e-300), 0)
    return np.allclose(gains, stake * gaps, rtol=0, atol=1e-7 * (1 + stake))


def check_bets(driver, matrix):
    """In each state, a factor's expectation is 1 + stake x (a true gap, + epsilon if lenient)."""
    model = driver.model
    leader, rivals, factors = read_bets(driver)
    assert factors.min() > 0
    means = true_means(model, matrix)
    gains = np.einsum("c,cx,ckb->kbx", shares_by_cell(driver), matrix, factors) - 1
    for bet, rival in enumerate(rivals):
        if rival == leader:
            assert any(is_multiple(gains[0, bet], other - means[leader]) for other in means)
            continue
        for kind, gain in enumerate(gains[:, bet]):
            slack = kind * driver.policy.epsilon / model.reward_span
            assert is_multiple(gain, means[leader] - means[rival] + slack)
    return np.abs(gains).max()


@pytest.mark.parametrize("name", LEARNABLE)
def test_gap_estimates_are_unbiased_in_every_state(name):
    scenario = cb.Scenario.load(name)
    model, matrix = scenario.model, scenario.matrix.toarray()  # the truth, where there is one
    means = true_means(model, matrix)
    *_, driver = plans(scenario, Certified(delta=1e-200))
    evidence, plan, estimate = driver.state.gaps, driver.state.plan, np.zeros(model.n_cells)
    for rival in range(1, min(len(model.arms), 4)):
        estimate_gap(evidence, plan.allocation, 0, rival, estimate)
        expected = (shares_by_cell(driver) * estimate) @ matrix
        assert expected == pytest.approx(means[0] - means[rival], abs=1e-7)


@pytest.mark.parametrize("epsilon", [0, 0.02])
@pytest.mark.parametrize("name", LEARNABLE)
def test_factors_are_positive_and_fair_in_every_state(name, epsilon):
    scenario = cb.Scenario.load(name)
    policy = Certified(delta=1e-9, epsilon=epsilon * scenario.model.reward_span)
    gains = [check_bets(driver, scenario.matrix.toarray()) for driver in plans(scenario, policy)]
    assert max(gains) > 1e-4  # so real bets were checked


@given(st.integers(0, 10**6), st.integers(2, 5), st.integers(1, 7), st.booleans(), st.booleans())
def test_factors_are_fair_on_random_models(seed, arms, states, is_noisy, has_floor):
    data = np.random.default_rng(seed)
    if is_noisy:
        table = data.dirichlet([0.3] * 3, (arms, states))
        model = cb.Model.from_probabilities(table, [-4, 0, 9])
    else:
        model = cb.Model.from_rewards(data.integers(-1, 3, (arms, states)))
    scenario = cb.Scenario(model, data.dirichlet([0.3] * states))
    policy = Certified(epsilon=0.1 * (seed % 2), floor=0.15 * has_floor)
    for driver in plans(scenario, policy, seed):
        check_bets(driver, model.matrix.toarray())


@given(st.integers(0, 10**6), st.integers(2, 4), st.integers(2, 5))
def test_a_random_game_is_refused_exactly_when_a_gap_cannot_be_learnt(seed, arms, states):
    data = np.random.default_rng(seed)
    rewards, labels = data.integers(0, 4, (arms, states)), data.choice(["x", "y"], (arms, states))
    model = cb.Model.from_feedback(rewards, labels)
    matrix = model.matrix.toarray()
    with_gaps = np.vstack([matrix, rewards - rewards[0]])
    if np.linalg.matrix_rank(with_gaps) > np.linalg.matrix_rank(matrix):
        with pytest.raises(cb.ModelError, match="needs to learn every gap"):
            Driver(Certified(), model)
    else:
        for driver in plans(cb.Scenario(model, data.dirichlet([1] * states)), Certified(), seed):
            check_bets(driver, matrix)


@pytest.mark.parametrize(("name", "doubt"), [("survey-coffee-older", False), ("invertible", True)])
def test_bets_on_a_doubted_table_are_fair_under_any_other_table(name, doubt):
    scenario, data = cb.Scenario.load(name), np.random.default_rng(1)
    laws = [data.dirichlet(np.ones(len(arm.rewards)), 9).T for arm in scenario.model.table]
    for driver in plans(scenario, Certified(epsilon=0.05, doubt=doubt)):
        assert check_bets(driver, np.vstack(laws)) > 0


def test_a_trusted_table_is_needed_so_the_check_can_fail():
    scenario, data = cb.Scenario.load("invertible"), np.random.default_rng(1)
    laws = [data.dirichlet(np.ones(4), 9).T for _ in range(3)]
    with pytest.raises(AssertionError):
        check_bets(next(plans(scenario, Certified())), np.vstack(laws))


def test_the_estimate_has_the_least_variance():
    scenario = cb.Scenario.load("launch-phones")
    model, matrix = scenario.model, scenario.model.matrix.toarray()
    *_, driver = plans(scenario, Certified(delta=1e-9))
    evidence, estimate = driver.state.gaps, np.zeros(model.n_cells)
    allocation = np.random.default_rng(0).dirichlet(np.ones(len(model.arms)))
    weigh(evidence, allocation)
    estimate_gap(evidence, allocation, 3, 7, estimate)
    weights = allocation[model.flat.cell_arm] / evidence.laws
    gap = model.flat.means[3] - model.flat.means[7]
    theta = np.linalg.solve(matrix.T @ (weights[:, None] * matrix), gap)
    assert estimate == pytest.approx(matrix @ theta / evidence.laws, abs=1e-8)


def test_a_biased_estimate_is_measured():
    scenario = cb.Scenario.load("paper-one-competitive")
    model, driver = scenario.model, next(plans(scenario, Certified()))
    estimate = np.random.default_rng(0).normal(size=model.n_cells)
    expected = (shares_by_cell(driver) * estimate) @ model.matrix.toarray()
    bias = largest_bias(driver.state.gaps, driver.state.plan.allocation, 2, 0, estimate)
    assert bias == pytest.approx(max(expected - model.flat.means[2] + model.flat.means[0]))


def test_rivals_take_turns_when_a_plan_has_no_room_for_all(monkeypatch):
    scenario = cb.Scenario.load("price-coffee")
    monkeypatch.setattr(planning, "_MOST_FACTORS", 3 * scenario.model.n_cells)
    for driver in plans(scenario, Certified(epsilon=0.01)):
        assert len(read_bets(driver)[1]) <= 3
        check_bets(driver, scenario.matrix.toarray())
    found = cb.identify(scenario, runs=20)
    assert found.decided.all()
    assert found.wrong.sum() <= 2
