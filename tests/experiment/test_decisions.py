from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import corbandit as cb
from corbandit.errors import ConflictError, DataError, ModelError, OptionError


def allocations(experiment):
    return sum(event["kind"] == "allocation" for event in experiment.events())


def test_a_decision_has_an_id_an_arm_and_a_value(create, clock):
    decision = create().choose()
    assert decision.value == float(decision.arm)
    assert 0 < decision.probability < 1
    assert decision.summary()["time"] == clock.now.isoformat()


def test_arms_are_drawn_with_the_logged_probability(create):
    decisions = create(floor=0.05).choose_many(6000)
    logged = {decision.arm: decision.probability for decision in decisions}
    drawn = Counter(decision.arm for decision in decisions)
    assert sum(logged.values()) == pytest.approx(1)
    expected = [6000 * logged[arm] for arm in logged]
    assert stats.chisquare([drawn[arm] for arm in logged], expected).pvalue > 0.01


def test_the_allocation_is_the_policys(create):
    experiment = create(model=cb.Model.from_rewards([[0, 1], [1, 0]], arms="ab"))
    experiment.record_many([{"arm": "a", "reward": reward} for reward in (1, 1, 1, 0)])
    exact = integrate.quad(lambda x: stats.beta.pdf(x, 4, 2) * x, 0, 1)[0]
    arms = [d.arm for _ in range(4) for d in experiment.choose_many(2000)]
    assert arms.count("a") / len(arms) == pytest.approx(exact, abs=0.04)


def test_the_floor_is_each_arms_least_probability(create):
    experiment = create(floor=0.1)
    experiment.record_many([{"arm": 9.9, "outcome": "sold"}] * 500)
    logged = {decision.arm: decision.probability for decision in experiment.choose_many(200)}
    assert logged == pytest.approx({"4": 0.1, "6": 0.1, "9.9": 0.8})


def test_only_the_arms_on_offer_need_room_for_the_floor(create):
    experiment = create(floor=0.3)
    for arm, retired in ((12, 4), (4, 6)):  # a new arm, then a retired one
        with pytest.raises(OptionError, match=r"with 4 arms on offer.*retire an arm first"):
            experiment.add_arm(arm)
        experiment.retire_arm(retired)
        assert experiment.add_arm(arm)
    assert min(decision.probability for decision in experiment.choose_many(50)) >= 0.3


def test_a_whole_float_is_the_same_key_as_its_integer(create):
    numbers = [1234567890123456, 1234567890123457, 2**53 - 1, 0]
    decisions = create().choose_many(keys=map(float, numbers))
    assert [decision.key for decision in decisions] == list(map(str, numbers))


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (2.0**53, "too large to be exact"),
        (-np.inf, "too large to be exact"),
        (np.float32(2**24), "too large to be exact"),
        (pd.NA, "empty"),
        (pd.NaT, "empty"),
        (pd.Series(["ann", "bob"]), "one value"),
    ],
)
def test_a_key_that_names_no_one_customer_is_refused(create, key, message):
    experiment = create()
    with pytest.raises(DataError, match=message):
        experiment.choose(key)
    with pytest.raises(DataError, match=message):
        experiment.observe(4, 0, key=key)


def test_a_returning_customer_gets_the_same_decision(create, reopen):
    experiment = create()
    first = experiment.choose(key=42)
    assert reopen().choose(key="42") == first
    again, new, twin, anonymous, other = experiment.choose_many(keys=[42, "é", "é", None, None])
    assert (again, new) == (first, twin)
    assert anonymous.id != other.id
    assert experiment.report().decisions == 4


@pytest.mark.parametrize("key", ["", " ", "x" * 201, "a\0b", "\ud800", float("nan")])
def test_keys_that_cannot_tell_customers_apart_are_refused(create, key):
    with pytest.raises(DataError, match="key"):
        create().choose(key)


def test_batches_have_a_limit(create):
    experiment = create()
    assert experiment.choose_many(0) == []
    with pytest.raises(OptionError, match="100000"):
        experiment.choose_many(10**9)
    with pytest.raises(DataError, match="at most 100,000"):
        experiment.choose_many(keys=range(10**12))
    with pytest.raises(DataError, match="should be a list"):
        experiment.choose_many(keys="ann")


def test_choosing_among_the_available_arms(create):
    experiment = create()
    for _ in range(3):
        assert {d.arm for d in experiment.choose_many(100, available=[4, "6.0"])} == {"4", "6"}
        assert experiment.choose(available="9.90").probability == 1
    assert allocations(experiment) == 2
    with pytest.raises(DataError, match="unknown arm '5'"):
        experiment.choose(available=[5])
    with pytest.raises(OptionError, match="at least one"):
        experiment.choose(available=[])


def test_a_young_experiment_reacts_to_each_result_and_a_busy_one_less_often(create):
    experiment = create()
    for _ in range(30):
        experiment.record(experiment.choose().id, 0)
    assert allocations(experiment) == 30
    experiment.record_many({"id": d.id, "reward": 0} for d in experiment.choose_many(970))
    for _ in range(100):
        experiment.record(experiment.choose().id, 0)
    assert allocations(experiment) == 31 + 2


def test_a_quiet_experiment_reacts_to_each_result_however_old(create, clock):
    experiment = create()
    experiment.record_many({"id": d.id, "reward": 0} for d in experiment.choose_many(1000))
    for _ in range(5):
        clock.advance(minutes=1)
        experiment.record(experiment.choose().id, 0)
    assert allocations(experiment) == 1 + 5


def test_a_retired_arm_keeps_its_history_and_can_return(create):
    experiment = create()
    decision = experiment.choose(available=[9.9])
    assert experiment.retire_arm("9.90")
    assert not experiment.retire_arm(9.9)
    experiment.record(decision.id, outcome="sold")
    assert {d.arm for d in experiment.choose_many(100)} <= {"4", "6"} == {*experiment.active_arms}
    report = experiment.report()
    retired = report.arms[2]
    assert (retired.retired, retired.observations, retired.probability_best) == (True, 1, 0)
    assert report.recommended != "9.9"
    assert sum(arm.probability_best for arm in report.arms) == pytest.approx(1)
    assert experiment.add_arm(9.9)
    assert not experiment.add_arm(9.9)
    assert "9.9" in {d.arm for d in experiment.choose_many(100)}


def test_the_last_arm_cannot_be_retired(create):
    experiment = create()
    experiment.retire_arm(4)
    experiment.retire_arm(6)
    with pytest.raises(ConflictError, match="only one left"):
        experiment.retire_arm(9.9)


@pytest.mark.parametrize("policy", ["ts", "u-c-ucb"])
def test_a_new_price_rebuilds_the_model_and_inherits_what_is_known(create, reopen, policy):
    experiment, other = create(policy), reopen()
    waiting = other.choose()
    half = [{"outcome": "sold"}, {"outcome": "not sold"}] * 300
    experiment.record_many([{"arm": arm, **row} for arm in (4, 6) for row in half])
    experiment.choose()
    assert experiment.add_arm(5)
    assert other.model.arms == ("4", "6", "9.9", "5")
    assert other.record(waiting.id, 0)
    assert other.choose(available=[5]).value == 5
    cheaper, dearer, _, new = other.report().arms
    assert dearer.low / 5 - 0.01 < new.low / 4 < 0.5 < new.high / 4 < cheaper.high / 3 + 0.01
    assert new.high - new.low < 1.2  # of a possible 4; one day's results share a shock


def test_any_other_model_needs_the_new_arms_table(create):
    experiment = create(model=cb.Model.from_rewards([[0, 1]], arms=["a"]))
    with pytest.raises(ModelError, match="needs its table"):
        experiment.add_arm("b")
    with pytest.raises(ModelError, match="covers 3 states"):
        experiment.add_arm("b", {"rewards": [1, 2, 3]})
    assert experiment.add_arm("b", {"rewards": [5, 7]})
    assert not experiment.add_arm("b", {"rewards": [5, 7]})
    with pytest.raises(ConflictError, match="another table"):
        experiment.add_arm("b", {"rewards": [5, 8]})
    assert experiment.choose().arm == "b"


class Stubborn(cb.policies.Policy):
    """Plays the arm that last paid anything."""

    def start(self, model):
        return {"arm": 0}

    def choose(self, state, available, rng):
        return state["arm"] if available[state["arm"]] else int(np.argmax(available))

    def learn(self, state, pull):
        if pull.reward > 0:
            state["arm"] = pull.arm


def test_a_policy_of_your_own_is_given_again_to_choose(create, reopen):
    create(Stubborn).observe(6, outcome="sold")
    assert reopen().report().observations == 1
    with pytest.raises(OptionError, match="policy=your_policy"):
        reopen().choose()
    with pytest.raises(OptionError, match="is Stubborn, not ts"):
        reopen(policy="ts")
    assert reopen(policy=Stubborn).choose().arm == "6"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"floor": 0.5}, "at most 0.3333"),
        ({"floor": float("nan")}, "floor"),
        ({"window": "3d"}, "go together"),
        ({"silence": 0}, "go together"),
        ({"window": 3, "silence": 0}, "with its unit"),
        ({"window": "0d", "silence": 0}, "between a millisecond"),
        ({"window": "3d", "silence": "no sale"}, "silence: .*not sold"),
        ({"half_life": "3M"}, "minutes or months; write 3min .* 90d or 13w"),
        ({"window": "3 m", "silence": 0}, "minutes or months"),
        ({"half_life": "1 month"}, "with its unit"),
        ({"policy": "u-c-ucb", "half_life": "1d"}, "order of results"),
        ({"policy": "rmd"}, "reveal the state"),
        ({"policy": "certified"}, "no window would void the proof"),
        ({"policy": "certified", "window": "1d", "silence": 0, "floor": 0.1}, "certified:floor"),
        ({"policy": "certified", "window": "1d", "silence": 0, "half_life": "9d"}, "half-life"),
        ({"name": " "}, "name is empty"),
        ({"model": "price-coffee"}, "needs a Model"),
    ],
)
def test_bad_options_are_refused_before_any_file_is_made(tmp_path, prices, options, message):
    with pytest.raises(cb.CorbanditError, match=message):
        cb.Experiment.create(tmp_path / "shop.db", **{"name": "a", "model": prices, **options})
    assert not list(tmp_path.iterdir())
