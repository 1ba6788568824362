"""A baseline, a holdout, an ending, forgetting, and the data that come out."""

import base64
import json
import zlib
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

import corbandit as cb
from corbandit.report.experiment.watching import statuses

STATES = "corbandit_caches WHERE name = 'policy'"
WOULD_PAY = [3, 5, 7, 10, 10, 10]  # 9.9 earns 4.45, 6 earns 3.33, and 4 earns 2.5


def sell(shop, clock, days, customers=100, seed=0, only_sales=False):
    """Returns what each customer would pay, by the decision's id."""
    rng, would_pay = np.random.default_rng(seed), {}
    for _ in range(days):
        made = shop.choose_many(customers)
        would_pay |= {each.id: rng.choice(WOULD_PAY) for each in made}
        sold = {each.id: each.value <= would_pay[each.id] for each in made}
        rows = [{"id": id, "outcome": "sold" if sale else "not sold"} for id, sale in sold.items()]
        shop.record_many(row for row in rows if not only_sales or row["outcome"] == "sold")
        clock.advance(days=1)
    return would_pay


def test_each_logged_probability_is_the_frequency_of_its_arm(create):
    made = create(baseline=6, holdout=0.3, floor=0.1).choose_many(6000)
    logged, seen = {each.arm: each.probability for each in made}, Counter(d.arm for d in made)
    assert sum(logged.values()) == pytest.approx(1)
    assert {arm: count / 6000 for arm, count in seen.items()} == pytest.approx(logged, abs=0.02)
    assert {each.arm for each in made if each.holdout} == {"6"}
    assert np.mean([each.holdout for each in made]) == pytest.approx(0.3, abs=0.02)


def test_no_group_moves_further_than_its_step(create, reopen):
    model = cb.problems.pricing([9, 1, 7, 3, 5, 11, 13])
    shop = create("ts", model=model, baseline={"rye": 1, "white": 13}, max_step=1, holdout=0.2)
    shop.retire_arm(5)
    rows = [{"group": group} for group in ("rye", "white") * 100]
    made = [each for _ in range(10) for each in reopen().choose_many(rows=rows)]
    order = ["1", "3", "7", "9", "11", "13"]
    for group, start in (("rye", "1"), ("white", "13")):
        path = [start, *(d.arm for d in made if d.group == group and not d.holdout)]
        assert {abs(order.index(a) - order.index(b)) for a, b in pairwise(path)} == {0, 1}
    # Were the probabilities wrong, their inverses wouldn't average the number of arms in reach.
    rye = [each for each in made if each.group == "rye"]
    assert np.mean([(d.arm == "1") / d.probability for d in rye]) == pytest.approx(1, abs=0.12)


def test_a_void_decision_is_no_step(create):
    shop = create("ts", model=cb.problems.pricing(range(1, 21)), baseline=1, max_step=1)
    for group in (None, "rye") * 10:
        made = shop.choose(group=group)
        assert made.value <= 2
        shop.void(made.id)


def test_a_decision_beyond_its_window_is_refused(create):
    shop = create(window="1d", silence=0)
    shop.choose(time="2030-01-01T18:00")
    with pytest.raises(cb.OptionError, match="would close before"):
        shop.choose(time="2030-01-03")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": 5}, "baseline: unknown arm '5'"),
        ({"baseline": {"rye": 5}}, "baseline: unknown arm '5'"),
        ({"holdout": 0.1}, "give baseline="),
        *(({"baseline": 4, "holdout": share}, "holdout should be") for share in (0, 1, np.nan)),
        ({"max_step": 0}, "max_step should be"),
    ],
)
def test_bad_options_create_nothing(create, options, message):
    store = create(name="other").store
    with pytest.raises(cb.CorbanditError, match=message):
        create(**options)
    assert len(store.experiments()) == 1


@pytest.mark.parametrize("holdout", [0.2, None])
@pytest.mark.parametrize("policy", ["auto", "latent-ts"])
@pytest.mark.slow
def test_the_uplift_is_near_the_true_gain(create, clock, policy, holdout):
    shop = create(policy, baseline=4, holdout=holdout)
    assert shop.report().uplift is None
    would_pay = sell(shop, clock, 8, 250)
    report, pulls = shop.report(), shop.pulls()
    gains = pulls.reward - 3 * (pulls.id.map(would_pay) >= 4)
    true, uplift = gains[~pulls.holdout].mean(), report.uplift
    assert (uplift.is_estimate, uplift.pulls) == (holdout is None, (~pulls.holdout).sum())
    assert uplift.mean == pytest.approx(true, abs=0.35)
    assert 0 < uplift.low < (uplift.mean if uplift.is_estimate else true) < uplift.high
    assert uplift.total == pytest.approx(uplift.mean * uplift.pulls)
    assert report.earned == pytest.approx(pulls.reward.sum())
    gains = sum(period.reward - period.baseline for period in report.earnings)
    assert gains == pytest.approx(uplift.total)


def test_a_decision_held_for_many_customers_is_one_draw(create):
    shop = create(baseline=4, holdout=0.5)
    counts = {"4": (5000, 5000), "6": (5000, 5000), "9.9": (5000, 5000)}
    for made in shop.choose_many(8):
        shop.record(made.id, counts=dict(zip(("sold", "not sold"), counts[made.arm], strict=True)))
    uplift = shop.report().uplift
    assert uplift.low < 0 < uplift.high


def test_a_rise_that_the_holdout_has_yet_to_meet_is_no_gain(create):
    """Both sides get one price, and conversion doubles just as the holdout has a dry spell."""
    shop = create(model=cb.problems.pricing([4]), baseline=4, holdout=0.05)
    made = shop.choose_many(600)
    held = [at for at, each in enumerate(made) if each.holdout]
    start, end = max(pairwise(held), key=lambda pair: pair[1] - pair[0])
    sales = [200 if at <= start else 400 for at in range(end)]
    shop.record_many(
        {"id": each.id, "counts": {"sold": sold, "not sold": 1000 - sold}}
        for each, sold in zip(made, sales, strict=False)
    )
    uplift = shop.report().uplift
    assert (uplift.low, uplift.mean, uplift.high) == (0, 0, 0)


@pytest.mark.parametrize("policy", ["auto", "ts"])
def test_a_concluded_experiment_explores_no_more(create, reopen, clock, policy):
    shop = create(policy, baseline=4, holdout=0.3, floor=0.1)
    sell(shop, clock, 8)
    waiting = shop.choose()

    def served(**asking):
        return {(d.arm, d.probability, d.holdout) for d in reopen().choose_many(60, **asking)}

    assert (shop.conclude(6), shop.conclude(6), served()) == (True, False, {("6", 1, False)})
    assert served(available=[4, 9.9]) == {("9.9", 1, False)}
    with pytest.raises(cb.ConflictError, match="reopen"):
        shop.retire_arm(6)
    shop.conclude()
    assert (served(), shop.report().concluded) == ({("9.9", 1, False)}, True)
    assert shop.record(waiting.id, outcome="sold")
    assert shop.report().observations == 801
    assert (shop.reopen(), shop.reopen()) == (True, False)
    assert len(served()) > 2


def test_deleting_needs_the_name_and_frees_it(create, reopen):
    shop, other = create(), reopen()
    with pytest.raises(cb.OptionError, match="name again"):
        shop.delete("Spring")
    shop.choose()
    shop.delete("spring")
    assert create().report().decisions == 0
    with pytest.raises(cb.NotFoundError, match="deleted"):
        other.choose()


def test_a_forgotten_customer_leaves_only_a_result(create, reopen, sql, store_url, tmp_path, clock):
    shop, elsewhere = create("auto", features={"town": "category"}), reopen()
    made = shop.choose("ann@example.org", context={"town": "Ambleside"})
    shop.record(made.id, outcome="sold")
    with pytest.raises(cb.ConflictError):
        shop.observe(made.arm, outcome="sold", key="ann@example.org")
    sell(shop, clock, 3)
    elsewhere.choose(context={"town": "Bath"})

    def traces():
        stored = [sql(f"SELECT * FROM corbandit_{table}") for table in ("events", "caches")]
        files = [path.read_bytes() for path in tmp_path.glob("shop.db*")]
        states = [json.loads(content) for [content] in sql(f"SELECT content FROM {STATES}")]
        parts = [zlib.decompress(base64.b64decode(each["state"])) for each in states]
        text = str((stored, files, list(shop.events()), shop.pulls().to_csv(), parts))
        return [secret for secret in ("ann@example.org", "Ambleside") if secret in text]

    # Reading the files would drop this process's locks on them, so the first look leaves them out.
    [[state], *_] = sql(f"SELECT content FROM {STATES}")
    assert b"Ambleside" in zlib.decompress(base64.b64decode(json.loads(state)["state"]))
    before = shop.report().observations
    assert shop.forget("ann@example.org") == 1
    sell(elsewhere, clock, 2)
    assert (shop.report().observations, shop.report().refused) == (before + 200, 1)
    with pytest.raises(cb.NotFoundError, match="no pull has that key"):
        shop.forget("ann@example.org")
    assert traces() == []


def test_estimate_on_the_pulls_agrees_with_the_report(create, clock, tmp_path):
    shop = create("auto", window="2d", silence="not sold")
    sell(shop, clock, 8, only_sales=True)
    shop.void(shop.choose().id)
    report, pulls = shop.report(), shop.pulls()
    statuses = pulls.status.value_counts().to_dict()
    assert (len(pulls), statuses["pending"], statuses["silent"]) == (800, 100, report.silent)
    assert pulls.outcome.isna().tolist() == (pulls.status == "pending").tolist()
    found = cb.estimate(shop.model, pulls)
    assert (found.best_arm, found.observations) == (report.recommended, report.observations)
    means = [arm.mean for arm in found.arms.values()]
    assert means == pytest.approx([arm.mean for arm in report.arms], rel=0.03)


def test_the_list_has_the_reports_figures_without_making_it_again(create, clock):
    shop = create(baseline=4, holdout=0.2)
    sell(shop, clock, 1, 400)
    report = shop.report()
    statuses(shop.store, clock)
    shop.record(shop.choose_many(5)[0].id, outcome="sold")
    [status] = statuses(shop.store, clock)
    assert (status.decisions, status.results, status.alerts) == (405, 401, ())
    assert (status.recommended, status.uplift) == (report.recommended, report.uplift)
    shop.retire_arm(report.recommended)
    assert (
        statuses(shop.store, clock)[0].recommended
        == shop.report().recommended
        != status.recommended
    )


def test_an_operator_is_warned(create, clock):
    shop = create()

    def alerts():
        [status] = statuses(shop.store, clock)
        assert tuple(alert.message for alert in status.alerts) == shop.report().alerts
        return [alert.kind for alert in status.alerts]

    sell(shop, clock, 3, 20)
    assert alerts() == []
    clock.advance(days=2)
    assert alerts() == ["quiet"]
    for _ in range(5):
        shop.count_refusal("unreadable")
    assert alerts() == ["quiet", "refusals"]
    shop.delete("spring")
    shop = create()
    shop.observe(4, outcome="not sold", count=500)
    shop.observe(9.9, outcome="sold", count=500)
    assert alerts() == ["model"]
