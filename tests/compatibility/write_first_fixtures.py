"""How the files in release-0.1/ were written. They are never edited or written again.

It ran on release 0.1 (commit 849f3e0), with a folder and an empty PostgreSQL database.
Beside each fixture it records what that release itself said about it.
"""

import json
import random
import sqlite3
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import corbandit as cb

PRICES = cb.problems.pricing([4, 6, 8, 10], cost=1)
CUSTOMERS = [3, 5, 8, 8, 9, 12]
START = datetime(2026, 1, 1, tzinfo=UTC)


def outcome(arm, rng):
    return "sold" if rng.choice(CUSTOMERS) >= float(arm) else "not sold"


def write_json(path, content):
    path.write_text(json.dumps(content, indent=1, default=str) + "\n")


def write_models(folder):
    models = {
        "pricing": PRICES,
        "bidding": cb.problems.bidding([1, 2, 3], value=4),
        "stocking": cb.problems.stocking(range(0, 5), price=5, cost=2, salvage=0.5),
        "table": cb.Model.from_rewards(
            [[1, 0, 0.5], [0, 1, 0.5]], arms=["thé", "茶"], states=["a", "b", "c"]
        ),
        "survey": cb.Model.load("survey-coffee-older"),
    }
    for name, model in models.items():
        model.save(folder / f"model-{name}.json")
    said = {
        name: {
            "arms": list(model.arms),
            "states": list(model.states),
            "means": model.means.tolist(),
        }
        for name, model in models.items()
    }
    write_json(folder / "models-expected.json", said)


def write_bandits(folder):
    said = {}
    for policy in ("latent-ts", "ts", "ucb", "c-ucb", "u-c-ucb", "independent", "certified"):
        bandit, rng = cb.Bandit(PRICES, policy, seed=1), random.Random(1)
        bandit.update([4, 10], outcome=["sold", "not sold"], chosen=False)
        for _ in range(40):
            arm = bandit.choose()
            bandit.update(arm, outcome=outcome(arm, rng))
        waiting = bandit.choose(4)
        bandit.update(waiting[2], outcome="sold")  # out of order, so a proof must hold it back
        (folder / f"bandit-{policy}.json").write_text(bandit.to_json())
        unanswered = [[choice, choice.number] for choice in bandit.unanswered]
        said[policy] = {"pulls": bandit.pulls, "unanswered": unanswered}
        said[policy] |= {"settled_arm": bandit.settled_arm}
    write_json(folder / "bandits-expected.json", said)


class Shop:
    """An experiment on a clock of its own."""

    def __init__(self, url, name, policy, **options):
        self.now, self.rng = START, random.Random(2)
        self.experiment = cb.Experiment.create(
            url, name, PRICES, policy, seed=3, clock=lambda: self.now, **options
        )

    def trade(self, days, customers, only_sales=False):
        for _ in range(days):
            keys = [f"{self.now:%j}-{number}" for number in range(customers)]
            for decision in self.experiment.choose_many(keys=keys):
                result = outcome(decision.arm, self.rng)
                if result == "sold" or not only_sales:
                    self.experiment.record(decision.id, outcome=result)
            self.now += timedelta(days=1)


def write_store(url):
    windowed = Shop(url, "windowed", "latent-ts", window="36h", silence="not sold", floor=0.05)
    late = windowed.experiment.choose("Zoë")
    windowed.trade(4, 8, only_sales=True)
    windowed.experiment.record(late.id, outcome="sold")

    fading = Shop(url, "fading", "ts", half_life="2d")
    fading.experiment.observe(6, outcome="sold", key="past", time="2025-12-25")
    fading.trade(4, 6)

    changed = Shop(url, "changed", "u-c-ucb")
    changed.trade(2, 6)
    changed.experiment.add_arm(7)
    changed.experiment.retire_arm(10)
    changed.experiment.retire_arm(4)
    changed.trade(2, 6)
    changed.experiment.add_arm(4)
    refunded, mistaken = changed.experiment.choose_many(2)
    changed.experiment.record(refunded.id, outcome="sold")
    changed.experiment.correct(refunded.id, outcome="not sold")
    changed.experiment.void(mistaken.id)
    changed.experiment.count_refusal("unreadable")

    proving = Shop(url, "proving", "certified", window="36h", silence="not sold")
    proving.trade(5, 10, only_sales=True)

    harmed = Shop(url, "harmed", "latent-ts", window="1h", silence="not sold")
    harmed.trade(2, 8, only_sales=True)
    cb.Experiment.open(url, "harmed", clock=lambda: harmed.now + timedelta(days=365)).choose()
    harmed.trade(4, 8, only_sales=True)

    return {
        shop.experiment.name: {
            "now": shop.now,
            "report": shop.experiment.report().summary(),
            "events": list(shop.experiment.events()),
        }
        for shop in (windowed, fading, changed, proving, harmed)
    }


def write_stores(folder, postgresql):
    with tempfile.TemporaryDirectory() as scratch:
        said = write_store(f"{scratch}/shop.db")
        dump = "\n".join(sqlite3.connect(f"{scratch}/shop.db").iterdump())
    (folder / "store-sqlite.sql").write_text(dump + "\n")
    (folder / "store-sqlite-expected.json").write_text(json.dumps(said, default=str) + "\n")

    said = write_store(postgresql)
    command = ["pg_dump", "--no-owner", "--inserts", "-f", folder / "store-postgresql.sql"]
    subprocess.run([*command, postgresql], check=True)
    (folder / "store-postgresql-expected.json").write_text(json.dumps(said, default=str) + "\n")


if __name__ == "__main__":
    destination = Path(sys.argv[1])
    write_models(destination)
    write_bandits(destination)
    write_stores(destination, sys.argv[2])
