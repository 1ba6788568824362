import json
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest

import corbandit as cb
from corbandit.errors import DataError, ModelError, OptionError
from corbandit.model.arms import ExactArm

COFFEE = cb.Model.load("price-coffee")
LABELLED = cb.Model(
    [ExactArm("9.90", [0, 0], ["unsold", "sold"]), ExactArm("12", [0, 2.1], ["unsold", "sold"])]
)


def facts(bandit):
    return json.loads(bandit.to_json()) | {"cache": None}


def test_one_choice_is_a_name_and_a_batch_is_a_list():
    bandit = cb.Bandit(COFFEE, "ts", seed=0)
    assert bandit.choose() in COFFEE.arms
    assert [len(bandit.choose(count)) for count in (0, 1, np.int64(5))] == [0, 1, 5]


def test_a_batch_is_the_same_as_choices_one_by_one():
    one_by_one = cb.Bandit(COFFEE, "ts", seed=3)
    assert cb.Bandit(COFFEE, "ts", seed=3).choose(50) == [one_by_one.choose() for _ in range(50)]


def test_bandits_without_a_seed_differ():
    assert cb.Bandit(COFFEE, "ts").choose(60) != cb.Bandit(COFFEE, "ts").choose(60)


@pytest.mark.parametrize("available", [["10"], [10.0], "10", 10, {"10.0"}, np.array([10])])
def test_available_arms_are_found_by_any_spelling(available):
    assert set(cb.Bandit(COFFEE, "ts").choose(20, available=available)) == {"10"}


def test_probabilities_match_a_closed_form():
    bandit = cb.Bandit(cb.Model.from_rewards([[0, 1], [1, 0]]), "ts", seed=0)
    bandit.update("1", 1)  # Beta(2, 1) beats a uniform two times in three
    assert bandit.probabilities() == pytest.approx({"1": 2 / 3, "2": 1 / 3}, abs=0.05)


def test_outcomes_are_reported_by_label_or_by_reward():
    bandit = cb.Bandit(LABELLED, "ts")
    bandit.update(9.9, outcome="Sold")
    bandit.update(np.array(12), np.array(12 - 9.9))
    bandit.update(["12", "9.9"], [0, None], outcome=[None, "unsold"])
    assert json.loads(bandit.to_json())["results"] == [
        ["9.90", "unsold", 1],
        ["9.90", "sold", 1],
        ["12", "unsold", 1],
        ["12", "sold", 1],
    ]
    assert repr(bandit) == "<Bandit ts on 2 arms, with 4 results>"


@pytest.mark.parametrize("column", [list, tuple, iter, np.array, pd.Series, pl.Series])
def test_a_batch_of_results_is_the_same_as_one_by_one(column):
    arms, rewards = [4, 10, 10, 20], [3, 0, 9, 0]
    together, apart = (cb.Bandit(COFFEE, "ucb", seed=0) for _ in range(2))
    together.update(column(arms), column(rewards))
    for arm, reward in zip(arms, rewards, strict=True):
        apart.update(arm, reward)
    assert facts(together) == facts(apart)
    assert together.choose(20) == apart.choose(20)


@pytest.mark.parametrize(
    ("arm", "reward", "message"),
    [
        ("4", 2, "can't give reward 2; its outcomes are 0, 3"),
        ("4", float("nan"), "can't give reward nan"),
        ("4", [3], "can't give reward"),
        ("4", None, "either a reward or an outcome"),
        ("5", 0, "unknown arm '5'"),
        (None, 0, "unknown arm"),
        (["4", "6", "8"], [3, 4, 7], "row 2: arm '6' can't give reward 4.*No row was learnt"),
        (["4", "6"], [3], "1 rewards for 2 arms"),
        (["4", "6"], 0, "one reward for each"),
        (["4", "6"], "00", "one reward for each"),
        (["4", "6"], {0, 3}, "one reward for each"),
    ],
)
def test_a_bad_result_is_refused_and_changes_nothing(arm, reward, message):
    bandit = cb.Bandit(COFFEE, "ts")
    before = bandit.to_json()
    with pytest.raises(DataError, match=message):
        bandit.update(arm, reward)
    assert bandit.to_json() == before


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: cb.Bandit("price-coffee"), ModelError, "Model.load"),
        (lambda: cb.Bandit(COFFEE, "tss"), OptionError, "did you mean 'ts'"),
        (lambda: cb.Bandit(COFFEE, "ts", seed=-1), OptionError, "seed"),
        (lambda: cb.Bandit(COFFEE, "ts").choose(-1), OptionError, "count"),
        (lambda: cb.Bandit(COFFEE, "ts").choose(10**12), OptionError, "count"),
        (lambda: cb.Bandit(COFFEE, "ts").choose(available=[]), OptionError, "lists no arm"),
        (lambda: cb.Bandit(COFFEE, "ts").choose(available=[5]), DataError, "available: unknown"),
    ],
)
def test_bad_arguments_are_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_threads_lose_no_result_and_repeat_no_draw():
    shared, alone = (cb.Bandit(COFFEE, "ts", seed=0) for _ in range(2))
    learner = cb.Bandit(COFFEE, "ucb", seed=0)

    def work(_):
        arms = []
        for _ in range(20):
            arms += shared.choose(200)
            learner.update(["4"] * 200, [3] * 200)
            cb.Bandit.from_json(learner.to_json())
        return arms

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            chosen = [arm for arms in pool.map(work, range(8)) for arm in arms]
    finally:
        sys.setswitchinterval(interval)
    assert sorted(chosen) == sorted(alone.choose(32_000))
    assert learner.pulls["4"] == learner._memory.learner.driver.state.pulls[1] == 32_000


def test_what_is_kept_does_not_grow_with_pulls():
    bandit = cb.Bandit(COFFEE, "ts", seed=0)
    bandit.update(COFFEE.arms[1:], [0] * 6)
    size = len(bandit.to_json())
    bandit.update(bandit.choose(20_000, available=COFFEE.arms[1:]), [0] * 20_000)
    assert len(bandit.to_json()) < 1.5 * size
    assert bandit.unanswered == []
