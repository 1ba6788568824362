"""Terms, counts, contexts and groups in an experiment."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import corbandit as cb
from corbandit.live.experiment import teaching
from corbandit.live.experiment.ordering import Bookmark, results_after
from corbandit.live.experiment.usual import usual_requests
from corbandit.live.results import pulls_of
from corbandit.model import features
from corbandit.policies.auto import start_auto

FEATURES = {"weekday": "category", "rain": "number"}
GROUPS = [f"shop {number}" for number in range(12)]


@pytest.mark.parametrize("policy", ["auto", "ts", "u-c-ucb"])
def test_a_past_reward_stays_what_it_was(create, reopen, policy):
    shop = create(policy)
    early, dear = shop.choose(available=[6]), shop.choose(available=[6], terms={"cost": 4})
    assert (shop.set_terms(cost=2), shop.set_terms(cost=2)) == (True, False)
    late = reopen().choose(available=[6])
    for decision, reward in ((early, 5), (dear, 2), (late, 4)):
        shop.record(decision.id, reward)
    assert shop.pulls().reward.tolist() == [5, 2, 4]
    assert [e["reward"] for e in shop.events() if e["kind"] == "reward"] == [5, 2, 4]
    report = reopen().report()
    assert (report.earned, report.terms, shop.model.problem["cost"]) == (11, {"cost": 2}, 2)
    assert report.arms[1].high <= 4


@pytest.mark.parametrize("policy", ["auto", "ucb"])
def test_no_bid_is_above_its_value_whatever_the_floor_and_the_baseline(create, policy):
    bids = cb.problems.bidding([10, 30, 50, 70], value=100)
    shop = create(policy, model=bids, floor=0.1, baseline=70, holdout=0.5, max_step=1)
    for value in (40, 5, 100, 29):
        assert max(d.value for d in shop.choose_many(20, terms={"value": value})) <= max(value, 10)


@pytest.mark.parametrize("options", [{}, {"window": "1h", "silence": 0}], ids="-".join)
@pytest.mark.parametrize("policy", ["auto", "ts"])
def test_one_decision_can_be_held_for_many_customers(create, clock, policy, options):
    shop = create(policy, **options)
    decision, counts = shop.choose(available=[6]), {"sold": 170, "not sold": 10**9}
    assert shop.record(decision.id, counts=counts)
    assert not shop.record(decision.id, counts={"Not sold": 10**9, "sold": 170.0})
    with pytest.raises(cb.ConflictError):
        shop.record(decision.id, counts={"sold": 171})
    clock.advance(hours=2)
    assert shop.report().arms[1].outcomes == counts
    shop.correct(decision.id, counts={"sold": 7, "not sold": 3})
    shop.void(shop.observe(6, outcome="sold", count=95))
    report = shop.report()
    assert (report.observations, report.pending, report.earned) == (10, 0, 35)
    assert shop.pulls()[["outcome", "count"]].to_numpy().tolist() == [["not sold", 3], ["sold", 7]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda shop, id: shop.record(id, counts={"sold": -1}), "whole number"),
        (lambda shop, id: shop.record(id, counts={"sold": 1.5}), "whole number"),
        (lambda shop, id: shop.record(id, counts={"bought": 1}), "can't give"),
        (lambda shop, id: shop.record(id, counts={}), "each outcome"),
        (lambda shop, id: shop.record(id, outcome="sold", counts={"sold": 1}), "not both"),
        (lambda shop, _: shop.observe(6, 5, count=np.inf, group="new"), "whole number"),
        (lambda shop, _: shop.observe(6, 5, context={"rain": "wet"}), "is a number"),
        (lambda shop, _: shop.choose(context={"rian": 1}), "did you mean 'rain'"),
        (lambda shop, _: shop.choose(group="new", terms={"value": 1}), "unknown term"),
        (lambda shop, _: shop.choose(time="soon"), "not a time"),
        (lambda shop, _: shop.choose_many(rows=[{}, {"grup": "a"}]), "row 2: .*mean 'group'"),
        (lambda shop, _: shop.set_terms(cost="much"), "cost should be"),
        (lambda shop, _: shop.report(group="rey"), "unknown group"),
    ],
)
def test_bad_input_stores_no_more_than_a_refusal(create, call, message):
    shop = create("auto", features=FEATURES)
    decision, before = shop.choose(), list(shop.events())
    with pytest.raises(cb.CorbanditError, match=message):
        call(shop, decision.id)
    assert [event for event in shop.events() if event["kind"] != "refusal"] == before


def test_what_would_void_a_proof_is_refused(create):
    shop = create("certified", window="1h", silence=0)
    decision = shop.choose()
    for call in (
        lambda: shop.record(decision.id, counts={"sold": 2}),
        lambda: shop.choose(terms={"cost": 2}),
        lambda: shop.choose(group="north"),
        lambda: shop.set_terms(cost=2),
        lambda: create("certified", "other", window="1h", silence=0, max_step=1),
    ):
        with pytest.raises(cb.OptionError, match="would void the proof"):
            call()


def test_independent_waits_for_the_bad_news(create):
    model = cb.Model.from_rewards([[0.5, 0.5], [1, 0]], arms=["sure", "gamble"])
    shop, rng = create("independent", model=model), np.random.default_rng(0)
    rows = [
        {"id": made.id, "reward": 0.5 if made.arm == "sure" else float(rng.random() < 0.3)}
        for made in shop.choose_many(1500)
    ]
    shop.record_many(row for row in rows if row["reward"])
    assert shop.report().proven is None
    shop.record_many(row for row in rows if not row["reward"])
    assert shop.report().proven == "sure"


def test_limits_hold_across_processes(create, reopen, monkeypatch):
    monkeypatch.setattr(features, "MAX_GROUPS", 2)
    monkeypatch.setattr(features, "MAX_CATEGORIES", 2)
    shop = create("auto", features=FEATURES)
    shop.choose_many(rows=[{"group": "a", "weekday": "Mon"}, {"group": "b", "weekday": "Tue"}])
    reopen().observe(6, 5, group="b", context={"weekday": "Mon"})
    with pytest.raises(cb.DataError, match="over 2 groups"):
        reopen().choose(group="c")
    with pytest.raises(cb.DataError, match="over 2 categories"):
        reopen().observe(6, 5, context={"weekday": "Wed"})


def test_a_past_price_that_is_not_on_offer_teaches_and_is_never_chosen(create):
    shop = create("auto")
    with pytest.raises(cb.DataError, match="unknown arm"):
        shop.observe(7, outcome="sold")
    shop.observe(11, outcome="sold", count=500, time="2029-12-01", group="a")
    assert (shop.active_arms, shop.report().recommended) == (["4", "6", "9.9"], "9.9")


def trade(handle, clock, steps):
    """Decisions in many groups, with results that come late, are corrected and are voided."""
    rng, ids = np.random.default_rng(2), []
    for step in range(steps):
        clock.advance(hours=2)
        shop, outcome = handle(), ["sold", "not sold"][rng.integers(2)]
        about = {"group": rng.choice(GROUPS), "context": {"weekday": step % 3, "rain": step}}
        ids += [made.id for made in shop.choose_many(2, **about)]
        shop.correct(ids[-min(len(ids), rng.geometric(0.1))], outcome=outcome)
        past = shop.observe(6, outcome=outcome, count=3, **about)
        if step % 7 == 0:
            shop.void(past)
        yield step


@pytest.mark.parametrize("options", [{}, {"window": "9h", "silence": 0}], ids="-".join)
def test_a_belief_from_checkpoints_is_the_belief_from_the_start(
    create, reopen, sql, clock, monkeypatch, options
):
    monkeypatch.setattr(teaching, "_STRETCH", 6)
    handles = [create("auto", features=FEATURES, **options), reopen()]
    for step in trade(lambda: handles.reverse() or handles[0], clock, 45):
        if step == 30:
            sql("DELETE FROM corbandit_caches WHERE name = 'policy' AND checkpoint > 40")
        if step % 9 == 8:
            with handles[0].reading() as session:
                restored, asked = teaching.taught_learner(session), usual_requests(session, GROUPS)
                plain = start_auto(session.offering.setup)
                for results, _ in results_after(session, Bookmark(), False, 10**6):
                    plain.teach(pulls_of(results, plain.setup.features))
            means = [
                [of.means for of in each.belief.outlooks(asked, 3, np.random.default_rng(0))]
                for each in (restored, plain)
            ]
            np.testing.assert_allclose(*means, rtol=1e-6)
    [(versions,)] = sql("SELECT count(*) FROM corbandit_caches WHERE name = 'policy'")
    assert 2 <= versions <= 12


def test_deleting_the_caches_changes_no_decision(create, sql, clock, monkeypatch):
    monkeypatch.setattr(teaching, "_STRETCH", 6)
    start, kept = clock.now, create("auto", "kept", features=FEATURES)
    list(trade(lambda: kept, clock, 25))
    clock.now = start
    store = create("auto", features=FEATURES).store

    def forgetful():
        sql("DELETE FROM corbandit_caches")
        return cb.Experiment.open(store, "spring", clock=clock)

    list(trade(forgetful, clock, 25))
    stories = [shop.pulls().drop(columns="id") for shop in (kept, forgetful())]
    pd.testing.assert_frame_equal(*stories)


def test_the_report_is_for_a_context_and_has_a_row_for_each_group(create, caplog):
    shop = create("auto", model=cb.problems.stocking(range(80), 5, 2), features=FEATURES)
    days = pd.date_range("2029-01-01", periods=70)
    rows = [
        {
            "arm": 79,
            "outcome": usual * (1 + (name == "Saturday")),
            "group": group,
            "time": day,
            "weekday": name,
        }
        for group, usual in (("rye", 10), ("white", 30))
        for day, name in zip(days, days.day_name(), strict=True)
    ]
    shop.record_many(pd.DataFrame(rows))
    report = shop.report(context={"weekday": "Saturday"}, group="rye")
    assert [group.name for group in report.groups] == ["rye", "white"] == shop.groups
    assert [int(group.recommended) for group in report.groups] == pytest.approx([20, 60], rel=0.15)
    assert int(report.recommended) == pytest.approx(20, rel=0.15)
    assert report.curve[10].share > 0.9 > 0.1 > report.curve[35].share
    json.dumps(report.summary(), allow_nan=False)
    assert not caplog.records
    shop.report(context={"weekday": "saturday"})
    assert "did you mean 'Saturday'" in caplog.text


def test_an_added_arm_stores_only_its_name(create):
    shop = create("auto", model=cb.problems.pricing(range(1, 1991)))
    shop.add_arm(2.5)
    assert sum(len(event["detail"] or "") for event in shop.events()) < 20_000
    assert pickle.loads(pickle.dumps(shop.store)).experiments()[0].events == 2


def test_a_repeated_key_is_marked(create, clock):
    shop = create()
    first = shop.choose("ann")
    clock.advance(days=200)
    again = shop.choose("ann")
    assert (again, first.new, again.new) == (first, True, False)
    assert [made.new for made in shop.choose_many(keys=["bo", "ann", "bo"])] == [True, False, False]
