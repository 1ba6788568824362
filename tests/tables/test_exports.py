"""A till's exports, as they become an experiment's days."""

import itertools
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import corbandit as cb

BREAD = cb.problems.stocking(price=3, cost=1)
START = pd.Timestamp("2025-05-05")


@pytest.fixture
def create(tmp_path):
    store, names = cb.Store(tmp_path / "s.db", create=True), itertools.count()
    yield lambda **options: cb.Experiment.create(store, f"e{next(names)}", BREAD, seed=0, **options)
    store.close()


def send(shop, lines, header="date item qty", **options):
    """A line starts with its time, in days from the start."""
    table = pd.DataFrame(lines, columns=header.split())
    table["date"] = START + pd.to_timedelta(table["date"], unit="D")
    return shop.observe_table(table, time="date", group="item", **{"absent": "mixed"} | options)


def days(shop):
    pulls = shop.pulls().dropna(subset="outcome")
    keys = [
        (group, time.day - START.day)
        for group, time in zip(pulls["group"], pulls["time"], strict=True)
    ]
    assert len(set(keys)) == len(keys)
    return dict(zip(keys, pulls["outcome"].astype(float), strict=True))


TILLS = st.lists(
    st.tuples(
        st.integers(0, 47).map(lambda at: (at + 0.5) / 8),
        st.sampled_from("abc"),
        st.integers(-1, 3),
    ),
    min_size=1,
    max_size=14,
)


@settings(max_examples=25, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(TILLS, st.sampled_from(["mixed", "zero", "closed"]), st.booleans(), st.data())
def test_however_an_export_is_cut_overlapped_ordered_or_sent_again(
    create, till, absent, timed, data
):
    till = till if timed else [(int(time), *rest) for time, *rest in till]
    moments = sorted({(time, item) for time, item, _ in till})
    pieces = data.draw(st.lists(st.sets(st.sampled_from(moments), min_size=1), max_size=4))
    pieces += [{moment} for moment in moments if not any(moment in piece for piece in pieces)][:3]
    pieces.append(set(moments).difference(*pieces) or pieces[0])
    shop = create(features={"weekday": "category"})
    for piece in data.draw(st.permutations(pieces)):
        send(shop, [line for line in till if line[:2] in piece], absent=absent)

    dates = {int(time) for time, _, _ in till}
    due = {"mixed": dates, "zero": range(max(dates) + 1), "closed": ()}[absent]
    right = {(item, day): 0 for time, item, _ in till for day in due if day >= int(time)}
    for time, item, units in till:
        right[item, int(time)] = right.get((item, int(time)), 0) + units
    assert days(shop) == {day: max(units, 0) for day, units in right.items()}
    assert (shop.pulls()["weekday"] == shop.pulls()["time"].dt.strftime("%a")).all()


def test_a_fuller_export_of_a_day_replaces_a_partial_one(create):
    shop, noon = create(), [(0, "rye", 2), (0, "bun", 1)]
    for lines, new in ((noon, 2), ([*noon, (0, "rye", 3)], 1), (noon, 0)):
        assert sum(receipt.new for receipt in send(shop, lines).receipts) == new
    assert days(shop) == {("rye", 0): 5, ("bun", 0): 1}


def test_a_days_total_and_its_lines_are_the_same_sales(create):
    lines, total = [(0.3, "rye", 2), (0.6, "rye", 3)], [(0, "rye", 5)]
    for exports in ((lines, total), (total, lines)):
        shop = create()
        for export in exports:
            send(shop, export)
        assert days(shop) == {("rye", 0): 5}


def test_other_lines_for_a_stored_day_are_refused(create):
    shop = create()
    send(shop, [(0, "rye", 300)])
    with pytest.raises(cb.ConflictError, match=r"row 2: .* total of 30, .* stored as 300"):
        send(shop, [(1, "rye", 28), (0, "rye", 30)])
    assert days(shop) == {("rye", 0): 300}


def test_an_old_export_undoes_no_correction_and_no_void(create):
    shop, lines = create(), [(0, "rye", 300), (1, "rye", 9), (1, "bun", 1)]
    first, second, _ = send(shop, lines).receipts
    shop.correct(first.id, outcome=30)
    shop.void(second.id)
    send(shop, lines)
    assert days(shop) == {("rye", 0): 30, ("bun", 1): 1}


def test_a_product_is_not_filled_in_after_its_last_day(create):
    shop = create(items={"rye": {}, "stollen": {"last": "2025-05-05"}})
    send(shop, [(0, "rye", 3), (0, "stollen", 2)])
    send(shop, [(1, "rye", 4)])
    send(shop, [(2, "rye", 4)])
    assert [day for day in days(shop) if day[0] == "stollen"] == [("stollen", 0)]


@pytest.mark.parametrize("clock", ["", "T06:00", "T00:00+01:00", "T23:00-08:00"])
def test_a_planned_day_is_its_plans_result(create, clock):
    shop = create()
    for item in ("rye", "bun", "pie"):
        shop.choose(group=item, time=f"2025-05-05{clock}", available=[6])
    send(shop, [(0.3, "rye", 4)])
    send(shop, [(0.6, "rye", 2), (0.6, "bun", 9)])
    # More buns sold than were planned, so more were made, and that is their demand.
    assert shop.pulls()[["group", "arm", "outcome", "sold_out"]].to_numpy().tolist() == [
        ["rye", "6", "6", True],
        ["bun", "6", "9", False],
        ["pie", "6", "0", False],
    ]


def test_a_quantity_that_was_changed_by_hand_is_the_plans_result(create):
    shop = create()
    for item in ("rye", "bun"):
        shop.choose(group=item, time="2025-05-05", available=[6])
    send(shop, [(0, "rye", 4, 4), (0, "bun", 8, 6)], "date item stocked sales")
    assert shop.pulls()[["outcome", "sold_out", "status"]].to_numpy().tolist() == [
        ["4", True, "reported"],
        ["6", False, "reported"],
    ]


def test_a_repeated_group_gives_a_series_for_each_pair(run, experiment):
    shop = experiment("q.json", features={})
    Path("t.csv").write_text(
        "date,shop,item,qty\n2025-05-05,north,bun,10\n2025-05-05,south,bun,300\n"
    )
    command = "experiment observe s.db e --file t.csv --time date --group shop --group item"
    assert "--time is given twice" in run(f"{command} --time shop").err
    assert run(command).status == 0
    assert days(shop) == {("north | bun", 0): 10, ("south | bun", 0): 300}
    chosen = run("experiment choose s.db e --group North --group bun --json").json()
    assert chosen["group"] == "north | bun"
