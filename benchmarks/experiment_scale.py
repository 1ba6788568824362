"""Many groups, many experiments, and a heavy neighbour in one SQLite file.

    python benchmarks/experiment_scale.py [groups] [list] [neighbour]

Each part prints a ratio between two things timed in this run.
"""

import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

import corbandit as cb
from corbandit.report.experiment.watching import statuses

START = datetime(2025, 1, 6, tzinfo=UTC)
PRICES = cb.problems.pricing([4, 6, 8, 10], cost=1)
HEAVY = {
    "adding an arm to 1,990 prices": (
        "cb.Experiment.create(store, name, cb.problems.pricing(range(1, 1991)), 'latent-ts')",
        "shop.add_arm(2.5)",
    ),
    "a decision by `certified` on 999 prices": (
        "cb.Experiment.create(store, name, cb.problems.pricing(range(1, 1000)), 'certified', "
        "window='1h', silence=0)",
        "shop.observe(5, outcome='sold'); shop.choose()",
    ),
}


def seconds(call) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def chain(path: Path, groups: int, days: int) -> None:
    model, rng = cb.problems.stocking(range(61), price=5, cost=2), np.random.default_rng(0)
    shop = cb.Experiment.create(path, "chain", model, features={"weekday": "category"})
    for day in range(days):
        about = {"time": START + timedelta(days=day), "weekday": day % 7}
        sales = rng.poisson(20, groups).tolist()
        shop.record_many(
            {"arm": 60, "outcome": n, "group": at, **about} for at, n in enumerate(sales)
        )


def groups(folder: Path) -> None:
    """Each timing follows a new result, so the allocation has to be estimated."""
    sizes = [(20, 7), (2_000, 7), (20, 700)]
    paths = [folder / f"chain-{groups}-{days}.db" for groups, days in sizes]
    for path, size in zip(paths, sizes, strict=True):
        chain(path, *size)

    def open_and_choose(path: Path, group: int) -> float:
        cb.Experiment.open(path, "chain").observe(60, outcome=20, group=group)
        asking = {"group": group, "context": {"weekday": 1}}
        return seconds(lambda: cb.Experiment.open(path, "chain").choose(**asking))

    timings = [
        [
            open_and_choose(path, 97 * turn % groups)
            for path, (groups, _) in zip(paths, sizes, strict=True)
        ]
        for turn in range(40)
    ]
    medians = list(map(statistics.median, zip(*timings, strict=True)))
    print("| Groups | Results | Open and choose | Ratio |\n|--:|--:|--:|--:|")
    for (groups, days), taken in zip(sizes, medians, strict=True):
        print(
            f"| {groups:,} | {groups * days:,} | {1e3 * taken:.1f} ms | {taken / medians[0]:.2f} |"
        )


def listing(folder: Path, experiments: int = 400) -> None:
    """Results come one at a time, so only a list fills the cache that later lists read."""
    store, rng = cb.Store(folder / "many.db", create=True), np.random.default_rng(0)
    shops = [
        cb.Experiment.create(store, f"shop {number}", PRICES, baseline=6, holdout=0.2)
        for number in range(experiments)
    ]
    for shop in shops:
        for made in shop.choose_many(20):
            shop.record(made.id, outcome="sold" if made.value <= rng.uniform(0, 14) else "not sold")
    reports = seconds(lambda: [shop.report() for shop in shops])
    first = seconds(lambda: statuses(store))
    for shop in shops:
        shop.record(shop.choose().id, outcome="sold")
    later = seconds(lambda: statuses(store))
    print(f"| {experiments} experiments | Seconds | Share of the reports' time |\n|---|--:|--:|")
    rows = {"every report": reports, "a list with nothing cached": first}
    for name, taken in (rows | {"a list after another sale in each": later}).items():
        print(f"| {name} | {taken:.2f} | {taken / reports:.3f} |")


def neighbour(folder: Path) -> None:
    path = folder / "shared.db"
    small, keys = cb.Experiment.create(path, "small", PRICES, "ts"), itertools.count()
    small.choose()
    print("| Beside | It takes | The slowest small decision | Ratio |\n|---|--:|--:|--:|")
    for name, (create, work) in HEAVY.items():
        script = (
            f"import time, corbandit as cb; store, name = {str(path)!r}, {name!r}\n"
            f"shop = {create}\n"
            f"print(flush=True); started = time.perf_counter(); {work}\n"
            "print(time.perf_counter() - started)"
        )
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as heavy:
            heavy.stdout.readline()
            slowest = 0.0
            while heavy.poll() is None:
                slowest = max(slowest, seconds(lambda: small.choose(next(keys))))
                time.sleep(0.005)
            taken = float(heavy.stdout.read())
        print(f"| {name} | {taken:.2f} s | {slowest:.3f} s | {slowest / taken:.3f} |")


if __name__ == "__main__":
    parts = {"groups": groups, "list": listing, "neighbour": neighbour}
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or parts:
            parts[part](Path(scratch))
            print()
