"""What earlier releases wrote opens whole, and carries on. The scripts here show what it holds."""

import json
import random
from datetime import datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from old_stores import RELEASES, restore_old_store

import corbandit as cb

CUSTOMERS = [3, 5, 8, 8, 9, 12]  # for whom 8 is the best price
FACTS = (
    *("name", "policy", "floor", "window", "half_life", "decisions", "observations", "pending"),
    *("silent", "without_decision", "late", "corrected", "voided", "refused", "last_refusal"),
)


def expected(kind):
    """Each fixture of a kind, with what its release said of it."""
    return [
        pytest.param(folder / f"{kind}-{name}.json", said, id=f"{release}-{name}")
        for release, folder in RELEASES.items()
        for name, said in json.loads((folder / f"{kind}s-expected.json").read_bytes()).items()
    ]


def outcome(arm, rng, customers=CUSTOMERS):
    return "sold" if rng.choice(customers) >= float(arm) else "not sold"


@pytest.mark.parametrize(("old", "said"), expected("model"))
def test_a_model_file_opens_and_is_saved_again_as_it_was(old, said, tmp_path):
    model = cb.Model.load(old)
    assert (list(model.arms), list(model.states)) == (said["arms"], said["states"])
    np.testing.assert_allclose(model.means, said["means"], atol=1e-12)
    model.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_bytes()) == json.loads(old.read_bytes())


def old_bandit(release, name):
    return cb.Bandit.from_json((RELEASES[release] / f"bandit-{name}.json").read_text("utf-8"))


@pytest.mark.parametrize(("old", "said"), expected("bandit"))
def test_a_saved_bandit_opens_and_carries_on(old, said):
    bandit = cb.Bandit.from_json(old.read_text("utf-8"))
    assert (bandit.pulls, bandit.settled_arm) == (said["pulls"], said["settled_arm"])
    assert [[choice, choice.number] for choice in bandit.unanswered] == said["unanswered"]
    for arm, number in said["unanswered"]:
        bandit.update(cb.Choice(arm, number), outcome="not sold")
    for _ in range(5):
        arm = bandit.choose()
        bandit.update(arm, outcome=bandit.model.table[bandit.model.arm_index(arm)].label(0))
    saved = bandit.to_json()
    assert json.loads(saved)["policy"] == json.loads(old.read_bytes())["policy"]
    added = len(said["unanswered"]) + 5
    assert sum(cb.Bandit.from_json(saved).pulls.values()) == sum(said["pulls"].values()) + added


def test_a_saved_bandit_keeps_its_contexts_groups_terms_and_sell_outs():
    markets, bakery = old_bandit("0.2", "auto"), old_bandit("0.2", "bakery")
    assert markets.model.problem["cost"] == 2
    for market, best in {"home": "6", "abroad": "10"}.items():
        chances = markets.probabilities(context={"market": market}, group="thé")
        assert max(chances, key=chances.get) == best
    assert 9 <= int(bakery.choose(group="rye")) <= 13
    assert int(bakery.choose(group="bun")) > 20


@pytest.mark.parametrize("release", RELEASES)
def test_a_saved_bandits_unfinished_proof_finishes(release):
    bandit, rng = old_bandit(release, "certified"), random.Random(0)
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
    """Opens one of an old store's experiments, at the moment when its release left it."""

    def open_one(release, name):
        shop = SimpleNamespace(**restore_old_store(store_url, release)[name])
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


def assert_whole(shop):
    assert_same_events(shop)
    report = shop.experiment.report().summary()
    assert {fact: report[fact] for fact in FACTS} == {fact: shop.report[fact] for fact in FACTS}
    assert report["earned"] == pytest.approx(shop.report.get("earned", report["earned"]))
    return report


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("name", ["windowed", "fading", "changed", "proving"])
def test_an_experiment_opens_whole_and_carries_on(old, release, name):
    shop = old(release, name)
    report = assert_whole(shop)
    for arm, before in zip(report["arms"], shop.report["arms"], strict=True):
        for field in ("name", "retired", "outcomes"):
            assert arm[field] == before[field]
        assert before["low"] <= arm["high"]
        assert arm["low"] <= before["high"]

    offered = shop.experiment.active_arms
    first = next(of for of in shop.events if of["kind"] == "decision" and of["arm"] in offered)
    assert shop.experiment.choose(first["key"]).id == first["id"]
    trade(shop, days=2, count=5)
    shop.now += timedelta(days=2)
    after = shop.experiment.report()
    assert after.decisions == report["decisions"] + 10
    assert after.observations == report["observations"] + report["pending"] + 10


def test_a_catalogue_keeps_each_groups_prices_and_terms(old):
    shop = old("0.2", "catalogue")
    assert_whole(shop)
    assert [shop.experiment.report(group=group).recommended for group in ("tea", "pie")] == [
        "6",
        "10",
    ]


def test_a_bakery_keeps_its_sell_outs(old):
    shop = old("0.2", "bakery")
    assert_whole(shop)
    assert 9 <= shop.experiment.choose(group="rye").value <= 13
    assert shop.experiment.choose(group="bun").value > 20


def test_a_log_whose_clock_was_repaired_opens_whole(old):
    assert_whole(old("0.2", "repaired"))


@pytest.mark.parametrize("release", RELEASES)
def test_an_experiments_unfinished_proof_finishes(old, release):
    shop = old(release, "proving")
    assert shop.experiment.report().proven is None
    trade(shop, days=10, count=200)
    assert shop.experiment.report().proven == "8"


def test_an_experiment_harmed_by_a_fast_clock_learns_again(old):
    shop = old("0.1", "harmed")
    assert shop.report["pending"] == 33  # all that was chosen since the fast clock's one decision
    report = shop.experiment.report()
    assert report.decisions == shop.report["decisions"]
    trade(shop, days=6, count=100, customers=[4, 4, 5, 4, 4, 3])
    report = shop.experiment.report()
    assert (report.pending, report.recommended) == (33, "4")  # those wait for their own stamps
