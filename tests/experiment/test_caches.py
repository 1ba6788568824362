"""Everything follows from the log: checked against a plain reading of it, and without caches."""

from datetime import datetime, timedelta

import numpy as np
import pytest
import sqlalchemy

import corbandit as cb
from corbandit.errors import ConflictError, NotFoundError
from corbandit.live.experiment import teaching
from corbandit.model.times import DAY, to_micros
from corbandit.policies.driver import Driver
from corbandit.policies.registry import as_policy
from corbandit.store.store import Store

WINDOW = {"window": timedelta(hours=5), "silence": 0}
HALF_LIFE = {"half_life": timedelta(hours=1)}
OUTCOMES = ["sold", "not sold"]


def mess(handle, clock, steps):
    """Late, repeated and corrected reports, sent through `handle()`. Yields after each step."""
    rng, ids = np.random.default_rng(1), []
    for step in range(steps):
        clock.advance(minutes=int(rng.integers(1, 45)))
        experiment, outcome = handle(), OUTCOMES[rng.integers(2)]
        action = rng.choice(5, p=[0.35, 0.4, 0.1, 0.1, 0.05]) if ids else 0
        pull = ids[-min(len(ids), rng.geometric(0.04))] if ids else None
        try:
            if action == 0:
                ids += [decision.id for decision in experiment.choose_many(rng.integers(1, 4))]
            elif action == 1:
                experiment.record(pull, outcome=outcome)
            elif action == 2:
                ids.append(experiment.observe(6, outcome=outcome))
            elif action == 3:
                experiment.correct(pull, outcome=outcome)
            else:
                experiment.void(pull)
        except ConflictError:
            pass
        if step == steps // 2:
            experiment.add_arm(5)
        yield step


def counted_pulls(experiment, now, window=None, **_):
    """(cell, time) of each pull, in the order that they came to count, by a plain reading."""
    model, log = experiment.model, [event for event in experiment.events() if event["id"]]
    arrivals = {
        e["id"]: (datetime.fromisoformat(e["time"]), 1, e["seq"]) for e in log[::-1] if e["outcome"]
    }
    counted = []
    for pull_id, event in {event["id"]: event for event in log}.items():
        pulled, outcome = datetime.fromisoformat(event["pulled"]), event["outcome"]
        turn = arrivals.get(pull_id)
        if window and pull_id.startswith("d"):
            outcome = (outcome or "not sold") if pulled + window <= now else None
            turn = pulled + window, 0, len(counted)
        if outcome and event["kind"] != "void":
            counted.append((turn, model.cell(event["arm"], outcome=outcome), pulled))
    return [(cell, pulled) for _, cell, pulled in sorted(counted)]


@pytest.mark.parametrize("options", [{}, WINDOW, HALF_LIFE, WINDOW | HALF_LIFE], ids="-".join)
def test_the_counts_are_those_of_the_log(create, reopen, clock, monkeypatch, options):
    monkeypatch.setattr(teaching, "_STRETCH", 8)
    handles = [create(**options), reopen()]
    for step in mess(lambda: handles.reverse() or handles[0], clock, 200):
        if step % 20 < 19:
            continue
        with handles[0].reading() as session:
            now = clock.now
            counts = teaching.taught_learner(session).counts(to_micros(now) / DAY)
        expected = np.zeros_like(counts)
        for cell, pulled in counted_pulls(handles[0], now, **options):
            expected[cell] += 0.5 ** ((now - pulled) / options.get("half_life", timedelta.max))
        assert counts == pytest.approx(expected, rel=1e-6, abs=1e-8)
    assert counts.sum() > 0


@pytest.mark.parametrize("options", [{}, WINDOW], ids="-".join)
def test_a_replay_from_checkpoints_is_a_replay_from_the_start(create, clock, monkeypatch, options):
    monkeypatch.setattr(teaching, "_STRETCH", 8)
    experiment = create("u-c-ucb", **options)
    for step in mess(lambda: experiment, clock, 200):
        if step % 10 < 9:
            continue
        with experiment.reading() as session:
            state, now = teaching.taught_learner(session).driver.state, clock.now
        plain = Driver(as_policy("u-c-ucb"), experiment.model)
        cells = [cell for cell, _ in counted_pulls(experiment, now, **options)]
        plain.learn(np.array(cells, dtype=np.int64))
        assert state.mass.tolist() == plain.state.mass.tolist()
        assert state.rule.totals.tolist() == plain.state.rule.totals.tolist()


@pytest.mark.parametrize(
    ("policy", "options"), [("ts", WINDOW | HALF_LIFE), ("u-c-ucb", WINDOW)], ids=["ts", "u-c-ucb"]
)
def test_deleting_the_cached_state_changes_no_decision_and_no_report(
    create, reopen, sql, clock, monkeypatch, policy, options
):
    monkeypatch.setattr(teaching, "_STRETCH", 8)
    start = clock.now
    steady = create(policy, "steady", **options)
    list(mess(lambda: steady, clock, 120))
    cached = reopen("steady").report()
    assert sql("SELECT name FROM corbandit_caches")

    clock.now = start
    store = create(policy, **options).store

    def forgetful():
        sql("DELETE FROM corbandit_caches")
        return cb.Experiment.open(store, "spring", clock=clock)

    list(mess(forgetful, clock, 120))
    story = [
        [(event["kind"], event["arm"], event["probability"]) for event in experiment.events()]
        for experiment in (steady, forgetful())
    ]
    assert story[0] == story[1]
    assert reopen("steady").report() == cached


def test_a_log_of_several_pages_is_read_to_its_end(create, reopen, sql, clock, monkeypatch):
    monkeypatch.setattr("corbandit.store.log._PAGE", 10)
    experiment = create(**WINDOW)
    experiment.record_many({"id": d.id, "outcome": "sold"} for d in experiment.choose_many(99))
    clock.advance(days=1)
    sql("DELETE FROM corbandit_caches")
    assert sum(arm.outcomes.get("sold", 0) for arm in reopen().report().arms) == 99
    assert [event["seq"] for event in reopen().events()] == list(range(1, 201))


def test_a_damaged_cache_is_rebuilt(create, reopen, sql):
    experiment = create("u-c-ucb")
    experiment.record_many([{"arm": 6, "outcome": "sold"}] * 600)
    experiment.choose()
    sql("UPDATE corbandit_caches SET content = replace(content, '600', '700') || ' '")
    assert reopen().report() == experiment.report()
    assert reopen().choose(available=[4]).arm == "4"


def test_a_running_process_notices_a_restored_backup(create, reopen, sql):
    experiment = create()
    experiment.observe(4, 3)
    lost = experiment.choose_many(200)[0]
    sql("DELETE FROM corbandit_events WHERE seq > 2")
    assert experiment.choose().id.split("-")[0] == lost.id.split("-")[0]
    with pytest.raises(NotFoundError):
        experiment.record(lost.id, 0)
    assert experiment.report().decisions == reopen().report().decisions == 1


@pytest.mark.parametrize("policy", ["auto", "u-c-ucb"])
@pytest.mark.parametrize("options", [{}, WINDOW], ids="-".join)
@pytest.mark.slow
def test_opening_and_choosing_read_little_of_a_long_log(tmp_path, prices, clock, policy, options):
    """SQLite counts the steps of its virtual machine, which needs no stopwatch."""

    def steps_after(decisions):
        path = tmp_path / f"{decisions}.db"
        experiment = cb.Experiment.create(path, "a", prices, policy, seed=0, clock=clock, **options)
        for _ in range(2):
            made = experiment.choose_many(decisions // 2)
            experiment.record_many({"id": d.id, "outcome": "sold"} for d in made[-10:])
            clock.advance(hours=3)
        experiment.choose()
        experiment.observe(4, 0)  # so that the allocation is estimated again
        clock.advance(minutes=1)
        store, steps = Store(path), []
        sqlalchemy.event.listen(
            store._backend.engine,
            "checkout",
            lambda connection, *_: connection.set_progress_handler(lambda: steps.append(1), 10),
        )
        cb.Experiment.open(store, "a", clock=clock).choose(key="new")
        return len(steps)

    assert 0 < steps_after(10_240) < 2 * steps_after(1024)


def test_results_that_are_always_late_need_only_the_end_of_the_log(
    tmp_path, prices, clock, monkeypatch
):
    monkeypatch.setattr(teaching, "_STRETCH", 8)
    store = cb.Experiment.create(tmp_path / "shop.db", "a", prices, seed=0, clock=clock).store
    days, starts, read = [], [], teaching.results_after
    monkeypatch.setattr(teaching, "results_after", lambda *of: starts.append(of[1]) or read(*of))
    for day in range(30):
        shop = cb.Experiment.open(store, "a", clock=clock)
        days.append(shop.choose_many(6))
        due = [*days[day][:3], *(days[day - 3][3:] if day >= 3 else ())]
        shop.record_many({"id": made.id, "outcome": OUTCOMES[day % 2]} for made in due)
        clock.advance(days=1)
    assert starts[-1].taught > 140
    assert all(start.taught for start in starts[-20:])
