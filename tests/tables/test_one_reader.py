"""One table, in several layouts, gives the same result through every entry point."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import corbandit as cb
from corbandit.model.times import to_datetime, to_micros
from corbandit.tables.pulls import read_pulls

PRICES = cb.problems.pricing([4, 6, 8], cost=1)
SOLD = {"4": (3, 1), "6": (2, 2), "8": (1, 3)}  # and not sold
PULLS = [(arm, at < sold) for arm, (sold, _) in SOLD.items() for at in range(4)]


def lines(header, rows):
    return "\n".join([header, *rows, ""])


OFFERS = {
    "a row a pull": (lines("arm,outcome", (f"{a},{'not ' * (not s)}sold" for a, s in PULLS)), ""),
    "rewards": (lines("arm,reward", (f"{a},{(int(a) - 1) * s}" for a, s in PULLS)), ""),
    "own words": (lines("offered,sold", (f"{a},{int(s)}" for a, s in PULLS)), ""),
    "yes and no": (
        lines("Price;Bought", (f"{a},00 €;{'Yes' if s else 'No'}" for a, s in PULLS)),
        "--column arm=price --column sold=bought",
    ),
    "counts": (
        lines("arm,outcome,n", (f"{a},yes,{s}\n{a},no,{n}" for a, (s, n) in SOLD.items())),
        "--column count=n",
    ),
    "totals": (
        lines("price,visitors,sales", (f"{a},4,{s}" for a, (s, _) in SOLD.items())),
        "--column arm=price --column outcome=sales",
    ),
}
DAYS = {
    "a row a day": "date,item,qty\n2025-05-05,rye,5\n2025-05-05,bun,2\n2025-05-06,rye,0\n"
    "2025-05-06,bun,3\n2025-05-07,rye,4\n2025-05-07,bun,0\n",
    "lines": "date,item,qty\n2025-05-07 09:00,rye,4\n2025-05-05 08:00,rye,6\n"
    "2025-05-05 23:30,Rye,-1\n2025-05-05 10:00,bun,2\n2025-05-06 10:00,bun,3\n",
    "a zone": "date,item,qty\n2025-05-05T23:30:00-07:00,rye,5\n2025-05-05T00:30:00+02:00,bun,2\n"
    "2025-05-06T20:00:00-07:00,bun,3\n2025-05-07T22:00:00-07:00,rye,4\n",
    "serial dates": "date;item;qty\n45782,5;rye;5\n45782,9;bun;2\n"
    "45782,999999999;bun;3\n45784;rye;4\n",
    "other columns": 'date,item,qty,Count,Price\n"May 5, 2025, 2:00 PM",rye,6,6,$9\n'
    '"May 5, 2025, 3:00 PM",rye,1-,-1,-$3\n"May 5, 2025, 3:00 PM",bun,2,2,free\n'
    '"May 6, 2025, 9:00 AM",bun,3,3,$1\n"May 7, 2025, 9:00 AM",rye,4,4,$6\n',
}
BY_DAY = "--column demand=qty --time date --group item --absent zero"


def seen(model, table, **options):
    """How often each arm showed each outcome, as `Pulls` numbers them."""
    pulls, counts = read_pulls(model, table, **options).pulls, Counter()
    for arm, outcome, count in zip(pulls.arms, pulls.outcomes, pulls.counts, strict=True):
        counts[arm, outcome] += count
    return counts


def stored(shop):
    counts = shop.pulls().groupby(["arm", "outcome"])["count"].sum()
    return {arm: (counts[arm, "sold"], counts[arm, "not sold"]) for arm in SOLD}


@pytest.mark.parametrize(("text", "options"), OFFERS.values(), ids=OFFERS)
def test_offers(run, experiment, text, options):
    Path("t.csv").write_text(text, encoding="utf-8")
    means = {arm: (int(arm) - 1) * sold / 4 for arm, (sold, _) in SOLD.items()}
    history = "model pricing --prices 4,6,8 --cost 1 --out o.json --json --history"
    assert run(f"{history} t.csv {options}").json()["means"] == pytest.approx(means)
    estimate = run(f"estimate m.json t.csv {options} --draws 100 --json").json()
    assert {arm: of["mean"] for arm, of in estimate["arms"].items()} == pytest.approx(means, 1e-3)
    played = run(f"backtest m.json t.csv {options} -p ts --json").json()
    assert (played["rows"], played["scores"]["actual"]["total"]) == (12, 3 * 3 + 2 * 5 + 7)
    shop = experiment("m.json")
    assert run(f"experiment observe s.db e --file t.csv {options}").status == 0
    assert stored(shop) == SOLD
    keywords = dict(pair.split("=") for pair in options.split()[1::2])
    for table in ("t.csv", pd.read_csv("t.csv", sep=None, engine="python")):
        past = cb.problems.from_history(PRICES, table, **keywords)
        assert past.means == pytest.approx(list(means.values()))
    counts = seen(PRICES, shop.pulls())
    assert {arm: (counts[int(arm), 1], counts[int(arm), 0]) for arm in SOLD} == SOLD


@pytest.mark.parametrize(
    ("header", "row"),
    [("id,outcome,count", "{0},sold,{1}\n{0},no,{2}"), ("id,sold,visitors", "{0},{1},4")],
)
def test_decisions_held_for_many_customers(run, experiment, header, row):
    shop = experiment("m.json")
    rows = (row.format(shop.choose(available=[arm]).id, *SOLD[arm]) for arm in SOLD)
    Path("t.csv").write_text(lines(header, rows))
    for new in (3, 0):
        assert run("experiment record s.db e --file t.csv --json").json()["new"] == new
    assert stored(shop) == SOLD


@pytest.mark.parametrize("text", DAYS.values(), ids=DAYS)
def test_days(run, experiment, text):
    Path("t.csv").write_text(text)
    history = "model stocking --quantities 0:12 --price 3 --cost 1 --out o.json --history"
    assert run(f"{history} t.csv {BY_DAY}").status == 0
    assert cb.Scenario.load("o.json").mix[:6] * 6 == pytest.approx([2, 0, 1, 1, 1, 1])
    assert run(f"estimate q.json t.csv {BY_DAY} --draws 100 --json").json()["observations"] == 6
    played = run(f"backtest q.json t.csv {BY_DAY} --warm-up 0 --json").json()
    best = played["scores"]["best-fixed-arm"]
    assert (played["rows"], best["total"] + 6 * best["shortfall"]) == pytest.approx((6, 2 * 14))
    shop = experiment("q.json", features={"weekday": "category"})
    for new in (6, 0):
        assert run(f"experiment observe s.db e --file t.csv {BY_DAY} --json").json()["new"] == new
    assert "and 6 already known" in run(f"experiment observe s.db e --file t.csv {BY_DAY}").out
    sold = shop.pulls().set_index(["group", "weekday"])["outcome"]
    sold = sold.rename(str.lower, level=0).astype(int).unstack()[["Mon", "Tue", "Wed"]]
    assert sold.to_numpy().tolist() == [[2, 3, 0], [5, 0, 4]]


def test_timed_totals_count_once(run, experiment):
    shop = experiment("m.json")
    rows = (f"2025-05-0{arm},{arm},4,{sold}" for arm, (sold, _) in SOLD.items())
    Path("t.csv").write_text(lines("week,offered,visitors,sold", rows))
    for new in (3, 0):
        assert run("experiment observe s.db e --file t.csv --time week --json").json()["new"] == new
    assert stored(shop) == SOLD


def test_an_export_of_pulls_is_read_back(run, experiment):
    features = {"count": "number", "kind": "category"}
    shop = experiment("m.json", features=features)
    about = {"context": {"count": 2, "kind": "=new"}, "group": "-x", "time": "2025-05-05"}
    shop.record(shop.choose("k", **about, terms={"cost": 2}).id, counts={"sold": 3, "not sold": 9})
    shop.choose("pending")
    assert run("experiment export s.db e --pulls --out p.csv").status == 0
    with cb.Experiment.create("s.db", "copy", PRICES, features=features) as copy:
        assert run("experiment observe s.db copy --file p.csv").status == 0
        same = ["time", "key", "group", "context.count", "kind", "arm", "outcome", "count"]
        assert copy.pulls()[same].to_numpy().tolist() == shop.pulls()[same][:2].to_numpy().tolist()


def test_a_past_price_that_is_no_arm_teaches_and_is_never_chosen(run, experiment):
    Path("t.csv").write_text("arm,outcome,count\n7,sold,60\n7,not sold,40\n")
    assert seen(PRICES, "t.csv") == {(7, 1): 60, (7, 0): 40}
    shop = experiment("m.json")
    assert "added 7 as retired" in run("experiment observe s.db e --file t.csv").err
    assert "7" not in {decision.arm for decision in shop.choose_many(50)}


def test_a_proof_ignores_columns_that_would_void_it(run):
    Path("t.csv").write_text("arm,outcome,group,cost\n4,sold,a,2\n")
    shop = cb.Experiment.create("s.db", "e", PRICES, "certified", window="1d", silence=0)
    assert run("experiment observe s.db e --file t.csv").status == 0
    assert (shop.groups, shop.pulls()["reward"].tolist()) == ([], [3])


def test_bids_and_terms():
    bids = cb.problems.bidding([2, 4], value=5)
    by_label = seen(bids, {"offered": [2, 4], "won": ["no", "yes"]})
    by_reward = seen(bids, {"arm": [2, 4], "reward": [0, 6], "v": [7, 10]}, value="v")
    totals = seen(bids, {"offered": [2, 4], "won": [0, 1], "visitors": 1})
    assert by_label == by_reward == totals == {(2, 1): 1, (4, 0): 1}  # a rival reached the 2


@pytest.mark.parametrize("row", ["6,sold,0", "6,not sold,5", "6,not sold,2"])
def test_an_outcome_and_a_reward_that_contradict_each_other(run, experiment, row):
    shop = experiment("m.json")
    ids = [shop.choose(available=[6]).id for _ in range(2)]
    Path("t.csv").write_text(f"arm,outcome,reward,id\n6,sold,5,{ids[0]}\n{row},{ids[1]}\n")
    for command in (
        "estimate m.json",
        *(f"experiment {of} s.db e --file" for of in ("observe", "record")),
    ):
        assert "line 3: the outcome and the reward contradict" in run(f"{command} t.csv").err
    assert shop.pulls()["outcome"].isna().all()
    assert run("experiment record s.db e --file t.csv --column reward=").status == 0


def test_counts_weigh_a_history_as_repeated_rows_do():
    rng = np.random.default_rng(0)
    stocked, times = rng.integers(1, 9, (2, 60))
    sales = np.minimum(rng.poisson(4, 60), stocked)
    for model, past in [
        (cb.problems.stocking(range(9), 3, 1), {"stocked": stocked, "sales": sales}),
        (cb.problems.stocking(range(9), 3, 1), {"demand": sales}),
        (PRICES, {"offered": stocked, "sold": sales == stocked}),
    ]:
        repeated = {field: np.repeat(values, times) for field, values in past.items()}
        counted = cb.problems.from_history(model, **past, count=times)
        assert counted.mix == pytest.approx(cb.problems.from_history(model, **repeated).mix)


def test_too_many_rows_for_one_batch_are_refused(run, experiment):
    experiment("m.json")
    Path("t.csv").write_text("arm,reward\n" + "4,3\n" * 100_001)
    assert "limit of 100,000" in run("experiment observe s.db e --file t.csv").err


def test_a_message_names_the_flag_or_the_argument(run):
    Path("t.csv").write_text("arm;reward\n4;1.234\n")
    assert "with --decimal . or --decimal ," in run("estimate m.json t.csv").err
    with pytest.raises(cb.CorbanditError, match=r"with decimal='\.' or decimal=','$"):
        cb.estimate(PRICES, "t.csv")


@pytest.mark.parametrize("time", [45717.5, 1740830400, "1740830400000", 1740830400 * 10**9])
def test_a_number_as_a_time_in_python(time):
    assert f"{to_datetime(to_micros(time)):%F %T}" == "2025-03-01 12:00:00"
    with pytest.raises(cb.CorbanditError, match="serial date, or for epoch seconds"):
        to_micros(17)


def test_a_label_that_looks_like_a_missing_value():
    rewards = pd.DataFrame([[1, 0], [0, 1]], index=["sell", "taste"])
    shown = pd.DataFrame([["rotten", "good"], ["-", "-"]], index=["taste", "sell"])
    model = cb.Model.from_feedback(rewards, shown, arms=rewards.index)
    log = {"arm": ["sell", "taste", "sell"], "outcome": ["-", "good", None]}
    assert seen(model, log) == {(0, 0): 1, (1, 1): 1}


def test_a_history_goes_by_its_own_words_and_an_estimate_by_the_usual_ones():
    table = {"arm": [4], "outcome": ["sold"], "offered": [6], "sold": [0]}
    assert cb.problems.from_history(PRICES, table | {"reward": ["?"]}).means[1] == 0
    for log in (table, {"arm": [4], "reward": [3], "sold": [0]}):
        assert seen(PRICES, log) == {(4, 1): 1}


def test_a_column_of_words_that_only_shares_a_fields_name_is_left_unread(run, experiment):
    shop = experiment("m.json")
    Path("t.csv").write_text("arm,outcome,cost,visitors\n4,1,low,Ann\n6,0,high,Bob\n")
    assert "'cost' has no numbers" in run("experiment observe s.db e --file t.csv").err
    assert run("model pricing --prices 4,6 --history t.csv --out h.json").status == 0
    assert run("experiment observe s.db e --file t.csv --column cost=cost").status == 2
    Path("t.csv").write_text(f"id,outcome,offered\n{shop.choose(available=[8]).id},sold,Monday\n")
    assert run("experiment record s.db e --file t.csv").status == 0
    assert shop.pulls()["reward"].tolist() == [3, 0, 7]


def test_nobody_is_told_to_fill_in_a_pending_pull(run):
    Path("t.csv").write_text("arm,outcome,status\n4,sold,reported\n6,no,silent\n6,,pending\n")
    finished = run("estimate pricing:prices=4,6 t.csv --draws 100")
    assert "left out line 4, with no result\n" in finished.err
    assert finished.status == 0
