"""What every built-in policy must do. A new file in policies/ is tested without being listed."""

import numpy as np
import pytest

import corbandit as cb
from corbandit.errors import ModelError, OptionError
from corbandit.numerics.rng import Rng
from corbandit.policies.base import never_answer
from corbandit.policies.binding import is_compiled
from corbandit.policies.driver import Driver
from corbandit.policies.registry import as_policy, built_in_policies

NAMES = [name for name in built_in_policies() if name != "auto"]  # which has no `Driver`
IDENTIFYING = [name for name in NAMES if as_policy(name).answer is not never_answer]
SIMULATED = [name for name in built_in_policies() if name not in IDENTIFYING]
COUNTING = [name for name in NAMES if as_policy(name).counts_suffice]
NEED_EVERY_ARM = ["certified"]

REVEALING = cb.Scenario.load("invertible")  # every policy accepts it, rmd included


def exact(table, mix):
    return cb.Scenario(cb.Model.from_rewards(table), mix)


def surprising():
    model = cb.Model.from_probabilities([[[1, 0, 0], [0, 1, 0]], [[0, 1, 0], [1, 0, 0]]], [0, 1, 2])
    truth = cb.Model.from_rewards([[2, 1], [1, 0]])
    return cb.Scenario(model, [0.5, 0.5], truth)


ODD = {
    "one arm": exact([[1, 2]], [0.5, 0.5]),
    "one state": exact([[3], [1], [2]], [1]),
    "one arm and one state": exact([[0]], [1]),
    "all rewards equal": exact([[5, 5], [5, 5]], [0.5, 0.5]),
    "tied best arms": exact([[1, 3], [3, 1], [0, 0.5]], [0.5, 0.5]),
    "identical arms": exact([[2, 3], [2, 3], [0, 1]], [0.5, 0.5]),
    "states of probability 0": exact([[0, 3, 1], [9, 1, 8]], [0, 1, 0]),
    "negative rewards": exact([[-1, -2], [-5, -4]], [0.5, 0.5]),
    "rewards near 1e9": exact(1e9 + np.array([[3, 2], [0, 1]]), [0.5, 0.5]),
    "rewards near 1e-9": exact(1e-9 * np.array([[3, 2], [0, 1]]), [0.5, 0.5]),
    "an outcome that no state gives": surprising(),
    "a state with no answers": cb.Scenario(
        cb.Model.from_counts([[[0, 9], [0, 0]], [[9, 0], [0, 0]]], [0, 1]), [0.9, 0.1]
    ),
}


def drive(driver, scenario, rounds, offer=None, delay=0):
    """Yield what was available and what was chosen. Outcomes arrive `delay` rounds late."""
    first_cell = scenario.model.flat.first_cell
    laws = np.split(scenario.matrix @ scenario.mix, first_cell[1:-1])
    rng, world, pending = Rng.seeded(0), np.random.default_rng(0), []
    for _ in range(rounds):
        available = offer(world) if offer else np.ones(len(laws), dtype=bool)
        (arm,), tickets = driver.choose(available, rng)
        yield available, arm
        outcome = world.multinomial(1, laws[arm]).argmax()
        pending.append((np.array([first_cell[arm] + outcome]), tickets))
        if len(pending) > delay:
            driver.learn(*pending.pop(0))


def choices(name, scenario, rounds=150):
    return [arm for _, arm in drive(Driver(as_policy(name), scenario.model), scenario, rounds)]


def unless_refused(name, scenario):
    """Only rmd may turn a model down, and only for the reason that it states."""
    if name == "rmd" and not all(arm.reveals_state for arm in scenario.model.table):
        with pytest.raises(ModelError, match="arm '1' gives the same outcome in two states"):
            as_policy(name).start(scenario.model)
        return []
    return [scenario]


def test_the_registry_finds_the_policies():
    assert {"ucb", "kl-ucb", "ts", "c-ucb", "c-ts", "u-c-ucb", "rmd"} <= set(SIMULATED)


@pytest.mark.parametrize("name", NAMES)
def test_it_is_compiled_documented_and_named_as_it_is_parsed(name):
    policy = as_policy(name)
    assert is_compiled(policy)
    assert not policy.__doc__.startswith(f"{type(policy).__name__}(")
    assert str(policy) == name
    assert type(policy)(**policy.options) == policy


@pytest.mark.parametrize("name", NEED_EVERY_ARM)
def test_it_says_so_if_it_cannot_do_without_an_arm(name):
    with pytest.raises(OptionError, match="needs every arm"):
        Driver(as_policy(name), REVEALING.model).choose(np.arange(3) > 0, Rng.seeded(0))


@pytest.mark.parametrize("delay", [0, 20])
@pytest.mark.parametrize("name", [name for name in NAMES if name not in NEED_EVERY_ARM])
def test_it_chooses_only_available_arms(name, delay):
    def offer(world):
        return (world.random(3) < 0.4) | (np.arange(3) == world.integers(3))

    driver = Driver(as_policy(name), REVEALING.model)
    for available, arm in drive(driver, REVEALING, 200, offer, delay):
        assert available[arm]
    shares = driver.allocation(np.array([False, True, True]), Rng.seeded(1), draws=50)
    assert shares[0] == 0
    assert shares.min() >= 0
    assert shares.sum() == pytest.approx(1)


@pytest.mark.parametrize("name", NAMES)
def test_a_state_shares_nothing_with_the_next(name):
    assert choices(name, REVEALING) == choices(name, REVEALING)


@pytest.mark.parametrize("name", NAMES)
def test_it_takes_outcomes_that_it_did_not_choose(name):
    driver = Driver(as_policy(name), REVEALING.model)
    driver.learn(np.arange(REVEALING.model.n_cells))
    assert len(list(drive(driver, REVEALING, 20))) == 20


@pytest.mark.parametrize("name", COUNTING)
def test_counts_suffice_where_that_is_declared(name):
    model, world = REVEALING.model, np.random.default_rng(0)
    for size in (5, 20, 60, 200):
        cells = world.integers(model.n_cells, size=size)
        in_order, reversed_, at_once = drivers = [Driver(as_policy(name), model) for _ in range(3)]
        in_order.learn(cells)
        reversed_.learn(cells[::-1].copy())
        at_once.learn_counts(np.bincount(cells, minlength=model.n_cells).astype(float))
        first, *others = (d.choose(np.ones(3, dtype=bool), Rng.seeded(0), 50)[0] for d in drivers)
        np.testing.assert_array_equal(others, [first, first])


@pytest.mark.parametrize("weight", [1e-6, 0.3, 1e9])
@pytest.mark.parametrize("name", COUNTING)
def test_counts_may_have_faded_or_be_huge(name, weight):
    driver = Driver(as_policy(name), REVEALING.model)
    driver.learn_counts(weight * (REVEALING.matrix @ np.array([1.0, 0, 0, 0])))
    arms, _ = driver.choose(np.ones(3, dtype=bool), Rng.seeded(0), 100)
    assert 1 in arms  # the best arm in the only state seen


@pytest.mark.parametrize("odd", ODD)
@pytest.mark.parametrize("name", SIMULATED)
def test_it_favours_a_best_arm_of_an_odd_model(name, odd):
    for scenario in unless_refused(name, ODD[odd]):
        result = cb.simulate(scenario, name, rounds=400, runs=4, workers=1)
        pulls = result.pulls[name]
        assert pulls.sum(axis=1).tolist() == [400] * 4
        assert result.best_arm_led(name) >= 0.5
        np.testing.assert_allclose(result.regret[name][:, -1], pulls @ scenario.gaps)


@pytest.mark.parametrize("name", IDENTIFYING)
def test_it_names_no_worse_arm_of_an_odd_model(name):
    for scenario in ODD.values():
        driver = Driver(as_policy(name), scenario.model)
        answers = (driver.answer() for _ in drive(driver, scenario, 150))
        answer = next((arm for arm in answers if arm is not None), None)
        assert answer is None or scenario.gaps[answer] == 0


@pytest.mark.parametrize("name", IDENTIFYING)
def test_simulate_points_an_identifying_policy_to_identify(name):
    with pytest.raises(OptionError, match="use it with identify"):
        cb.simulate(REVEALING, name)


def rescaled(scenario, scale, shift):
    return exact(scenario.model.means * scale + shift, scenario.mix)


def scaling_scenario(name):
    return REVEALING if name == "rmd" else cb.Scenario.load("paper-one-competitive")


@pytest.mark.parametrize("name", IDENTIFYING)
def test_units_change_no_choice(name):
    scenario = scaling_scenario(name)
    assert choices(name, rescaled(scenario, 2.0**30, -(2.0**33))) == choices(name, scenario)


@pytest.mark.parametrize("name", SIMULATED)
def test_regret_scales_with_the_rewards_and_ignores_a_shift(name):
    def regret(scale, shift):
        scenario = rescaled(scaling_scenario(name), scale, shift)
        return cb.simulate(scenario, name, rounds=500, runs=5, workers=1).regret[name] / scale

    plain = regret(1, 0)
    assert plain[:, -1].sum() > 0
    for power_of_two in (2.0**-30, 2.0**30):
        np.testing.assert_array_equal(regret(power_of_two, 0), plain)
    for scale, shift in ((1e-9, 0), (1e9, 0), (0.7, -100.1), (1, 1e9)):
        np.testing.assert_allclose(regret(scale, shift), plain, rtol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("name", SIMULATED)
def test_it_plays_a_thousand_arms_in_a_thousand_states(name):
    table = np.random.default_rng(0).random((1000, 1000))
    result = cb.simulate(exact(table, np.full(1000, 1e-3)), name, rounds=20, runs=1)
    assert result.pulls[name].sum() == 20
