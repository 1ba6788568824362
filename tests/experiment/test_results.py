import csv
import json
from datetime import date

import pandas as pd
import polars as pl
import pytest
from scipy import stats

import corbandit as cb
from corbandit.errors import ConflictError, DataError, FileError, NotFoundError


def outcomes(experiment):
    return {arm.name: arm.outcomes for arm in experiment.report().arms if arm.outcomes}


def results(experiment):
    """The report, apart from its record of refusals."""
    summary = experiment.report().summary()
    return {
        key: summary[key]
        for key in summary.keys() - {"alerts", "refused", "last_refusal", "updated"}
    }


def test_a_repeat_changes_nothing(create):
    experiment = create()
    decision = experiment.choose(available=[6])
    assert experiment.report().pending == 1
    assert experiment.record(decision.id, 5)
    before = list(experiment.events())
    assert not experiment.record(f" {decision.id.upper()} ", outcome="Sold")
    assert list(experiment.events()) == before
    assert outcomes(experiment) == {"6": {"sold": 1}}
    assert experiment.report().pending == 0


def test_refused_reports_are_counted_and_change_no_result(create):
    experiment = create()
    answered, waiting = experiment.choose_many(2, available=[6])
    foreign = create(name="autumn").choose_many(2, available=[6])[1]
    experiment.record(answered.id, 5)
    before = results(experiment)
    refusals = [
        (ConflictError, "already has the outcome 'sold'", answered.id, 0),
        (DataError, r"can't give reward 6; .*not sold \(reward 0\), sold", waiting.id, 6),
        (DataError, "can't give reward nan", waiting.id, float("nan")),
        (DataError, "either a reward or an outcome", waiting.id, None),
        (NotFoundError, "unknown id", foreign.id, 5),
        (NotFoundError, "unknown id", "d" + "9" * 30 + "-00000000", 5),
        (NotFoundError, "unknown id", "\0\ud800", 5),
        (NotFoundError, "unknown id", 3, 5),
    ]
    for kind, message, pull_id, reward in refusals:
        with pytest.raises(kind, match=message):
            experiment.record(pull_id, reward)
    assert results(experiment) == before
    assert experiment.report().refused == len(refusals)
    assert "unknown id '3'" in experiment.report().last_refusal


def test_a_batch_that_is_no_list_is_counted_as_refused(create):
    experiment = create()
    with pytest.raises(DataError, match="should be a list"):
        experiment.record_many({"arm": 4, "reward": 3})
    assert experiment.report().refused == 1


def test_a_refund_is_a_further_event_that_a_retry_cannot_undo(create):
    experiment = create()
    decision = experiment.choose(available=[6])
    experiment.record(decision.id, outcome="sold")
    assert experiment.correct(decision.id, outcome="not sold")
    assert not experiment.correct(decision.id, 0)
    assert not experiment.record(decision.id, outcome="sold")
    assert outcomes(experiment) == {"6": {"not sold": 1}}
    story = [(e["kind"], e["reward"]) for e in experiment.events() if e["id"] == decision.id]
    assert story == [("decision", None), ("reward", 5), ("correction", 0)]


def test_a_void_is_final(create):
    experiment = create()
    decision = experiment.choose()
    experiment.record(decision.id, outcome="sold")
    assert experiment.void(decision.id)
    assert not experiment.void(decision.id)
    for change in (experiment.record, experiment.correct):
        with pytest.raises(ConflictError, match="was voided"):
            change(decision.id, 0)
    report = experiment.report()
    assert (report.observations, report.pending, report.voided) == (0, 0, 1)
    assert report.recommended is None


def test_an_override_is_recorded_with_no_decision(create):
    experiment = create(model=cb.problems.stocking([24, 30], price=20, cost=8))
    suggested = experiment.choose(key="monday", available=[24])
    with pytest.raises(ConflictError, match="override"):
        experiment.record_many([{"id": suggested.id, "arm": 30, "outcome": 22}])
    prepared = experiment.observe(30, outcome=27, key="monday")
    assert experiment.observe("30", outcome="27", key="monday") == prepared
    with pytest.raises(ConflictError, match=f"correct {prepared}"):
        experiment.observe(30, outcome=28, key="monday")
    experiment.correct(prepared, outcome=28)
    assert outcomes(experiment) == {"30": {"28": 1}}
    assert experiment.report().without_decision == 1
    assert experiment.choose(key="monday") == suggested


def test_a_decisions_result_sent_by_its_key_is_refused_with_the_id(create, clock):
    experiment = create(window="1d", silence=0)
    decision = experiment.choose(key="c1", available=[6])
    sale = {"key": "c1", "outcome": "sold"}
    for row in (sale, sale | {"arm": "6.0"}):
        with pytest.raises(cb.CorbanditError, match=decision.id):
            experiment.record_many([row])
    experiment.void(decision.id)
    experiment.observe(6, **sale)
    clock.advance(days=2)
    assert outcomes(experiment) == {"6": {"sold": 1}}


def test_past_data_stay_a_repeat_once_their_key_has_a_decision(create):
    experiment = create()
    pull = experiment.observe(6, outcome="sold", key="c1")
    experiment.choose(key="c1", available=[6])
    assert experiment.observe(6, outcome="sold", key="c1") == pull


def test_a_keyed_row_repeats_any_outcome_that_its_pull_has_had(create):
    experiment = create(model=cb.problems.stocking([24, 30], price=20, cost=8))
    pull = experiment.observe(30, outcome=27, key="monday")
    experiment.correct(pull, outcome=28)
    resent = [{"arm": 30, "outcome": sold, "key": "monday"} for sold in (28, 27)]
    assert experiment.record_many(resent) == [(pull, False)] * 2
    with pytest.raises(ConflictError, match=f"has the outcome '28' .* correct {pull}"):
        experiment.observe(30, outcome=20, key="monday")
    with pytest.raises(ConflictError, match=f"another key, and void {pull}"):
        experiment.observe(24, outcome=20, key="monday")
    assert outcomes(experiment) == {"30": {"28": 1}}

    experiment.void(pull)
    assert experiment.record_many(resent) == [(pull, False)] * 2
    with pytest.raises(ConflictError, match=r"was voided; .* new key"):
        experiment.observe(24, outcome=20, key="monday")
    with pytest.raises(ConflictError, match=r"was voided; .* new key"):
        experiment.correct(pull, outcome=20)
    assert outcomes(experiment) == {}
    experiment.observe(24, outcome=20, key="monday again")
    assert outcomes(experiment) == {"24": {"20": 1}}


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"arm": 7, "reward": 0}, "unknown arm '7'"),
        ({"arm": 4, "rewrad": 0}, "did you mean 'reward'"),
        ({"arm": 4, "reward": 0, "time": "3/4/25"}, "not a time"),
        ({"arm": 4, "reward": 0, "time": "2031-01-01"}, "in the future"),
        ({"arm": 4, "reward": 3, "key": "k"}, "already has"),
        ({"reward": 0}, "id or"),
        ((4, 0), "mapping"),
    ],
)
def test_a_batch_with_a_bad_row_stores_none_and_names_it(create, bad, message):
    experiment = create()
    rows = [{"id": experiment.choose().id, "reward": 0}, {"arm": 4, "reward": 0, "key": "k"}]
    with pytest.raises(cb.CorbanditError, match=f"row 3: .*{message}"):
        experiment.record_many([*rows, bad])
    assert experiment.report().observations == 0
    assert [receipt.new for receipt in experiment.record_many(rows * 2)] == [1, 1, 0, 0]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_batch_can_be_a_data_frame_with_gaps(create, frame):
    experiment = create()
    columns = {"arm": [4, 6], "outcome": ["sold", None], "reward": [None, 0], "key": ["a", None]}
    experiment.record_many(frame(columns))
    assert [arm.outcomes for arm in experiment.report().arms] == [{"sold": 1}, {"not sold": 1}, {}]


def test_a_sale_waits_for_its_window_as_silence_does(create, clock):
    experiment = create(window="3 days", silence="not sold")
    sale, late, _ = experiment.choose_many(3, available=[6])
    experiment.record(sale.id, outcome="sold")
    experiment.observe(4, outcome="sold")
    clock.advance(days=3, microseconds=-1)
    assert outcomes(experiment) == {"4": {"sold": 1}}
    assert experiment.report().pending == 3

    clock.advance(microseconds=1)
    assert outcomes(experiment)["6"] == {"sold": 1, "not sold": 2}
    experiment.choose()
    assert not any(event["outcome"] == "not sold" for event in experiment.events())

    experiment.record(late.id, outcome="sold")
    report = experiment.report()
    assert outcomes(experiment)["6"] == {"sold": 2, "not sold": 1}
    assert (report.late, report.silent, report.pending) == (1, 1, 1)


def test_a_new_arm_must_be_able_to_stay_silent(create):
    experiment = create(model=cb.Model.from_rewards([[0, 1]]), window="1h", silence=0)
    with pytest.raises(DataError, match="silence: arm 'b' can't give reward 0"):
        experiment.add_arm("b", {"rewards": [1, 2]})
    assert experiment.model.arms == ("1",)


def test_a_half_life_follows_a_drifting_mix(create):
    old = [{"arm": 9.9, "outcome": "sold", "time": date(2029, 6, 1)}] * 2000
    new = [{"arm": 9.9, "outcome": "not sold"}, {"arm": 6, "outcome": "sold"}] * 200
    fading, steady = create(half_life="2w"), create(name="steady")
    for experiment, best in ((fading, "6"), (steady, "9.9")):
        experiment.record_many(old + new)
        assert experiment.choose().arm == best
    assert fading.report().recommended == "6"


def test_the_report_is_json_with_traffic_over_time(create, clock):
    experiment = create(window="1d", silence=0)
    assert experiment.report().traffic == ()
    experiment.choose_many(2, available=[4])
    clock.advance(days=20)
    experiment.choose_many(3, available=[6])
    summary = json.loads(json.dumps(experiment.report().summary(), allow_nan=False))
    assert summary["period"] == summary["window"] == 86_400
    assert [period["decisions"] for period in summary["traffic"]] == [
        {"4": 2},
        *[{}] * 19,
        {"6": 3},
    ]
    assert summary["traffic"][-1]["start"] == "2030-01-21T00:00:00+00:00"
    assert [arm["decisions"] for arm in summary["arms"]] == [2, 3, 0]


def test_the_reports_numbers_match_a_beta_posterior(create):
    experiment = create(model=cb.Model.from_rewards([[0, 1], [0.6, 0.6]], arms=["risky", "safe"]))
    experiment.record_many([{"arm": "risky", "reward": int(n < 65)} for n in range(100)])
    report, exact = experiment.report(), stats.beta(66, 36)
    risky = report.arms[0]
    assert report.recommended == "risky"
    assert (risky.low, risky.high) == pytest.approx(exact.interval(0.95), abs=0.012)
    assert report.mix[1].share == pytest.approx(exact.mean(), abs=0.005)
    assert report.probability_best == pytest.approx(exact.sf(0.6), abs=0.03)
    assert report.expected_loss == pytest.approx(exact.expect(lambda p: 0.6 - p, ub=0.6), rel=0.3)


def test_a_few_results_give_means_that_agree_with_the_recommendation(create):
    experiment = create()
    experiment.record_many([{"arm": 6, "outcome": "not sold"}] * 2)
    report = experiment.report()
    assert report.recommended == max(report.arms, key=lambda arm: arm.mean).name
    assert len({round(arm.mean + arm.expected_loss, 6) for arm in report.arms}) == 1
    assert all(state.low <= state.share <= state.high and state.share for state in report.mix)
    assert report.problem == "pricing"


@pytest.mark.parametrize("table", [[[3]], [[1, 1], [1, 1]], [[-1e99, 1e99]], [[1e-12, 3e-12]]])
def test_odd_models_work(create, table):
    experiment = create(model=cb.Model.from_rewards(table))
    assert experiment.record(experiment.choose().id, table[0][0])
    report = experiment.report()
    assert report.probability_best == pytest.approx(1 / len(table))
    assert report.expected_loss == 0


def test_the_report_warns_when_the_data_contradict_the_model(create):
    experiment = create()
    experiment.record_many([{"arm": 4, "outcome": "not sold"}] * 100)
    report = experiment.report()
    assert report.warning is None
    assert sum(state.share for state in report.mix) == pytest.approx(1)
    experiment.record_many([{"arm": 6, "outcome": "sold"}] * 100)
    assert "prices 4, 6" in experiment.report().warning


def test_results_can_fade_to_nothing(create, clock):
    experiment = create("latent-ts", half_life="1h")
    experiment.record_many([{"arm": 9.9, "outcome": "sold"}] * 100)
    assert experiment.report().probability_best > 0.99
    for hours in (35, 10_000):
        clock.advance(hours=hours)
        assert experiment.report().probability_best < 0.7
        assert len({decision.arm for decision in experiment.choose_many(200)}) > 1


def test_exported_names_stay_text(create, tmp_path):
    experiment = create(model=cb.Model.from_rewards([[-1, 2]], arms=["=1+1"]))
    experiment.record(experiment.choose(key="@ann").id, -1)
    experiment.export(tmp_path / "log.csv")
    with (tmp_path / "log.csv").open(newline="") as stream:
        *_, decision, reward = csv.DictReader(stream)
    assert (decision["arm"], decision["key"], decision["probability"]) == ("'=1+1", "'@ann", "1.0")
    assert (reward["id"], reward["outcome"], reward["reward"]) == (decision["id"], "-1", "-1.0")


@pytest.mark.parametrize("name", ["shop.db", "shop.db-wal", "other.db"])
def test_an_export_cannot_overwrite_a_store(tmp_path, prices, name):
    cb.Experiment.create(tmp_path / "other.db", "autumn", prices).close()
    experiment = cb.Experiment.create(tmp_path / "shop.db", "spring", prices)
    with pytest.raises(FileError, match="would be lost"):
        experiment.export(tmp_path / name)
