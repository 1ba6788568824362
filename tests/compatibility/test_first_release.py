"""What release 0.1 wrote opens whole, and carries on. `write_first_fixtures.py` shows what each holds."""

import json
import random
from datetime import datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from old_stores import FIXTURES, restore_old_store

import corbandit as cb
from corbandit.live.bandit.choices import Choice

CUSTOMERS = [3, 5, 8, 8, 9, 12]  # for whom 8 is the best price
FACTS = (
    *("name", "policy", "floor", "window", "half_life", "decisions", "observations", "pending"),
    *("silent", "without_decision", "late", "corrected", "voided", "refused", "last_refusal"),
)


def expected(kind):
    return json.loads((FIXTURES / f"{kind}-expected.json").read_text("utf-8"))


def outcome(arm, rng, customers=CUSTOMERS):
    return "sold" if rng.choice(customers) >= float(arm) else "not sold"


@pytest.mark.parametrize(("name", "said"), expected("models").items(), ids=expected("models"))
def test_a_model_file_opens_and_is_saved_again_as_it_was(name, said, tmp_path):
    old = FIXTURES / f"model-{name}.json"
    model = cb.Model.load(old)
    assert (list(model.arms), list(model.states)) == (said["arms"], said["states"])
    np.testing.assert_allclose(model.means, said["means"], atol=1e-12)
    model.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_bytes()) == json.loads(old.read_bytes())


def old_bandit(policy):
    return cb.Bandit.from_json((FIXTURES / f"bandit-{policy}.json").read_text("utf-8"))


@pytest.mark.parametrize(("policy", "said"), expected("bandits").items(), ids=expected("bandits"))
def test_a_saved_bandit_opens_and_carries_on(policy, said):
    bandit, rng = old_bandit(policy), random.Random(0)
    assert (bandit.pulls, bandit.settled_arm) == (said["pulls"], said["settled_arm"])
    assert [[choice, choice.number] for choice in bandit.unanswered] == said["unanswered"]
    for arm, number in said["unanswered"]:
        bandit.update(Choice(arm, number), outcome="not sold")
    for _ in range(20):
        arm = bandit.choose()
        bandit.update(arm, outcome=outcome(arm, rng))
    saved = bandit.to_json()
    assert json.loads(saved)["policy"] == policy
    added = len(said["unanswered"]) + 20
    assert sum(cb.Bandit.from_json(saved).pulls.values()) == sum(said["pulls"].values()) + added


def test_a_saved_bandits_unfinished_proof_finishes():
    bandit, rng = old_bandit("certified"), random.Random(0)
    assert len(bandit.unanswered) == 3
    for choice in bandit.unanswered:
        bandit.update(choice, outcome=outcome(choice, rng))
    for _ in range(5000):
        arm = bandit.choose()
        bandit.update(arm, outcome=outcome(arm, rng))
        if bandit.settled_arm:
            break
    assert bandit.settled_arm == "8"


@pytest.fixture
def old(store_url):
    """Opens one of the old store's experiments, at the moment when release 0.1 left it."""
    said = restore_old_store(store_url)

    def open_one(name):
        shop = SimpleNamespace(**said[name])
        shop.now = datetime.fromisoformat(shop.now)
        shop.experiment = cb.Experiment.open(store_url, name, clock=lambda: shop.now)
        return shop

    return open_one


def trade(shop, days, count, customers=CUSTOMERS):
    rng = random.Random(0)
    for _ in range(days):
        decisions = shop.experiment.choose_many(count)
        shop.experiment.record_many(
            {"id": made.id, "outcome": outcome(made.arm, rng, customers)} for made in decisions
        )
        shop.now += timedelta(days=1)


def assert_same_events(shop):
    """Events may have gained fields, and have lost none."""
    events = json.loads(json.dumps(list(shop.experiment.events()), default=str))
    for event, before in zip(events, shop.events, strict=True):
        assert {field: event[field] for field in before} == before


@pytest.mark.parametrize("name", ["windowed", "fading", "changed", "proving"])
def test_an_experiment_opens_whole_and_carries_on(old, name):
    shop = old(name)
    assert_same_events(shop)
    report = shop.experiment.report().summary()
    assert {fact: report[fact] for fact in FACTS} == {fact: shop.report[fact] for fact in FACTS}
    for arm, before in zip(report["arms"], shop.report["arms"], strict=True):
        for field in ("name", "retired", "outcomes"):
            assert arm[field] == before[field]
        assert before["low"] <= arm["mean"] <= before["high"]

    first = next(event for event in shop.events if event["kind"] == "decision")
    assert shop.experiment.choose(first["key"]).id == first["id"]
    trade(shop, days=2, count=5)
    shop.now += timedelta(days=2)
    after = shop.experiment.report()
    assert after.decisions == report["decisions"] + 10
    assert after.observations == report["observations"] + report["pending"] + 10


def test_an_experiments_unfinished_proof_finishes(old):
    shop = old("proving")
    assert shop.experiment.report().proven is None
    trade(shop, days=10, count=200)
    assert shop.experiment.report().proven == "8"


def test_an_experiment_harmed_by_a_fast_clock_learns_again(old):
    shop = old("harmed")
    assert shop.report["pending"] == 33  # all that was chosen since the fast clock's one decision
    report = shop.experiment.report()
    assert report.decisions == shop.report["decisions"]
    assert report.pending <= 1
    trade(shop, days=6, count=100, customers=[4, 4, 5, 4, 4, 3])
    report = shop.experiment.report()
    assert (report.pending <= 1, report.recommended) == (True, "4")
