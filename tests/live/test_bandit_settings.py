"""A `Bandit` that is told each pull's context, group and time."""

import json
import os
import signal
import threading

import numpy as np
import pandas as pd
import pytest

import corbandit as cb
from corbandit.model import features

FEATURES = {"weekday": "category", "temperature": "number"}
BREAD = cb.problems.stocking(range(61), price=5, cost=2)
TEAS = cb.Model.from_rewards([[1, 0], [0, 1]], arms=["mint", "plum"])


def bake(bandit, days):
    chosen = []
    for day in days:
        for group, usual in (("rye", 10), ("white", 25)):
            context = {"weekday": "Sat" if day % 2 else "Mon", "temperature": day % 5 or None}
            about = {"context": context, "group": group, "time": np.datetime64("2025-01-01") + day}
            chosen.append(bandit.choose(**about))
            bandit.update(chosen[-1], outcome=min(int(chosen[-1]), usual * (1 + day % 2)), **about)
    return chosen


def test_the_choice_follows_the_context_and_the_group():
    quantities = list(map(int, bake(cb.Bandit(BREAD, features=FEATURES, seed=0), range(60))))
    assert quantities[-4:] == pytest.approx([10, 25, 20, 50], rel=0.2)


@pytest.mark.parametrize("cache", ["kept", "removed"])
def test_a_saved_bandit_keeps_every_setting(cache):
    bandit = cb.Bandit(BREAD, features=FEATURES, seed=0)
    bake(bandit, range(15))
    saved = json.loads(bandit.to_json()) | ({"cache": None} if cache == "removed" else {})
    loaded = cb.Bandit.from_json(json.dumps(saved, sort_keys=True))
    about = {"context": {"weekday": "Sat"}, "group": "rye"}
    assert loaded.probabilities(**about) == bandit.probabilities(**about)
    if cache == "kept":
        assert bake(loaded, range(15, 20)) == bake(bandit, range(15, 20))


def test_a_table_keeps_its_results_when_groups_first_appear():
    bandit = cb.Bandit(TEAS, seed=0)
    bandit.update("mint", 1, count=40)
    for _ in range(60):
        bandit.update(["mint", "mint"], [0, 1], group=["north", "south"])
    for each in (bandit, cb.Bandit.from_json(bandit.to_json())):
        assert each.probabilities(group="north")["plum"] > 0.9
        assert each.probabilities(group="south")["mint"] > 0.9
        assert each.pulls["mint"] == 160


def test_a_batch_takes_its_contexts_as_a_frame_a_list_or_columns():
    rows = [{"weekday": "Sat", "temperature": 3.0}, {"weekday": "Mon", "temperature": None}]
    frame, texts = pd.DataFrame(rows), set()
    for context in (rows, frame, frame.to_dict("list")):
        bandit = cb.Bandit(BREAD, features=FEATURES, seed=0)
        bandit.update([30, 30], outcome=[25, 9], context=context, group="rye")
        texts.add(bandit.to_json())
    assert len(texts) == 1


@pytest.mark.parametrize(
    ("about", "message"),
    [
        ({"context": {"wekday": "Sat"}}, "did you mean 'weekday'"),
        ({"context": {"temperature": "warm"}}, "'temperature' is a number"),
        ({"context": {"temperature": np.inf}}, "finite"),
        ({"context": ["Sat", 3]}, "by name"),
        ({"time": "yesterday"}, "not a time"),
        ({"group": "x" * 201}, "limit is 200"),
    ],
)
def test_a_bad_setting_changes_nothing(about, message):
    bandit = cb.Bandit(BREAD, features=FEATURES, seed=0)
    before = bandit.to_json()
    for call in (bandit.choose, lambda **about: bandit.update(5, outcome=5, **about)):
        with pytest.raises(cb.CorbanditError, match=message):
            call(**about)
    assert bandit.to_json() == before


def test_a_customer_id_is_refused_as_a_category_and_as_a_group(monkeypatch):
    monkeypatch.setattr(features, "MAX_GROUPS", 5)
    bandit = cb.Bandit(BREAD, features={"who": "category"}, seed=0)
    before, ids = bandit.to_json(), list(range(1001))
    with pytest.raises(cb.DataError, match="over 1,000 categories"):
        bandit.update([5] * 1001, outcome=[5] * 1001, context={"who": ids})
    with pytest.raises(cb.DataError, match="over 5 groups"):
        bandit.update([5] * 6, outcome=[5] * 6, group=ids[:6])
    assert bandit.to_json() == before


def test_a_policy_for_one_mix_says_that_it_ignores_features(caplog):
    cb.Bandit(BREAD, "ts", features=FEATURES)
    assert "ts learns one mix" in caplog.text


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_can_use_a_bandit_that_another_thread_held():
    bandit = cb.Bandit(TEAS, "ts")
    bandit.choose()
    bandit._lock.acquire()
    threading.Timer(0.05, bandit._lock.release).start()
    if (child := os.fork()) == 0:
        signal.alarm(20)
        os._exit(bandit.choose() not in TEAS.arms)
    assert os.waitpid(child, 0)[1] == 0
