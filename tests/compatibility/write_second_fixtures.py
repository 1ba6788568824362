"""How the files in release-0.2/ were written. They are never edited or written again.

It ran on release 0.2 (commit 8f24053), with a folder, an empty PostgreSQL database and that
checkout. Beside each fixture it records what that release itself said about it.
"""

import json
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

from write_first_fixtures import PRICES, START, Shop, outcome, write_json

import corbandit as cb

BREAD = cb.problems.stocking(range(41), price=3, cost=1)
FENCED = re.compile(r"(?:<!-- not tested -->\s*)?^```.*?^```$(\s*(?=```))?", re.M | re.S)


def write_models(folder):
    models = {
        "hidden": cb.Model.load("apple-tasting"),
        "pseudo": cb.Model.from_rewards([[0, 1], [1, 0]]).with_pseudo_rewards(
            [[[0, 1], [1, 0.5]], [[1, 0], [0.5, 1]]]
        ),
        "stocking": cb.problems.stocking([0, 2, 4], price=5, cost=2, salvage=0.5),
    }
    said = {}
    for name, model in models.items():
        model.save(folder / f"model-{name}.json")
        names = {"arms": list(model.arms), "states": list(model.states)}
        said[name] = names | {"means": model.means.tolist()}
    write_json(folder / "models-expected.json", said)


def write_bandits(folder):
    bandits, rng = {}, random.Random(1)
    for policy in ("latent-ts", "u-c-ucb", "certified"):
        bandit = bandits[policy] = cb.Bandit(PRICES, policy, seed=1)
        bandit.update([4, 10], outcome=["sold", "not sold"], chosen=False)
        for _ in range(40):
            arm = bandit.choose()
            bandit.update(arm, outcome=outcome(arm, rng))
        bandit.update(bandit.choose(4)[2], outcome="sold")

    markets = bandits["auto"] = cb.Bandit(PRICES, seed=1, features={"market": "category"})
    markets.set_terms(cost=2)
    for day in range(5):
        for market, most in {"home": 6, "abroad": 10}.items():
            about = {"context": {"market": market}, "group": "thé", "time": START + timedelta(day)}
            for price in (4, 6, 8, 10):
                shown = "sold" if price <= most else "not sold"
                markets.update(price, outcome=shown, count=50, **about)

    bakery = bandits["bakery"] = cb.Bandit(BREAD, seed=1)
    for day in range(30):
        bakery.update(40, outcome=rng.randint(9, 11), group="rye", time=START + timedelta(day))
        bakery.update(20, outcome=20, group="bun", time=START + timedelta(day))

    phones = bandits["phones"] = cb.Bandit(cb.Model.load("launch-phones"), seed=1)
    for arm in phones.choose(20):
        phones.update(arm, phones.model.table[phones.model.arm_index(arm)].rewards[0])

    said = {}
    for name, bandit in bandits.items():
        (folder / f"bandit-{name}.json").write_text(bandit.to_json())
        unanswered = [[choice, choice.number] for choice in bandit.unanswered]
        said[name] = {"pulls": bandit.pulls, "unanswered": unanswered}
        said[name] |= {"settled_arm": bandit.settled_arm}
    write_json(folder / "bandits-expected.json", said)


def write_store(url):
    windowed = Shop(url, "windowed", "auto", window="36h", silence="not sold", floor=0.05)
    late = windowed.experiment.choose("Zoë")
    windowed.trade(4, 8, only_sales=True)
    windowed.experiment.record(late.id, outcome="sold")

    fading = Shop(url, "fading", "auto", half_life="2d")
    fading.experiment.observe(7, outcome="sold", key="past", time="2025-12-25", count=3)
    fading.trade(4, 6)

    changed = Shop(url, "changed", "auto", baseline=6, holdout=0.25, max_step=1)
    changed.trade(2, 8)
    changed.experiment.add_arm(7)
    changed.experiment.retire_arm(10)
    changed.experiment.set_terms(cost=2)
    changed.trade(2, 8)
    refunded, mistaken = changed.experiment.choose_many(2)
    changed.experiment.record(refunded.id, outcome="sold")
    changed.experiment.correct(refunded.id, outcome="not sold")
    changed.experiment.void(mistaken.id)
    changed.experiment.count_refusal("unreadable")
    changed.experiment.conclude()
    changed.experiment.reopen()

    proving = Shop(url, "proving", "certified", window="36h", silence="not sold")
    proving.trade(5, 10, only_sales=True)

    features = {"market": "category", "heat": "number"}
    catalogue = Shop(url, "catalogue", "auto", features=features, baseline={"tea": 4, "pie": 8})
    for day in range(6):
        for group, prices, cost in (("tea", [4, 6], 1), ("pie", [8, 10], 7.5)):
            about = {"context": {"market": "home", "heat": day}, "terms": {"cost": cost}}
            made = catalogue.experiment.choose(
                f"{group}-{day}", group=group, available=prices, time=catalogue.now, **about
            )
            catalogue.experiment.record(made.id, counts={"sold": 40, "not sold": 60})
        catalogue.now += timedelta(days=1)
    catalogue.experiment.forget("pie-2")

    repaired = Shop(url, "repaired", "latent-ts", window="1h", silence="not sold")
    repaired.trade(2, 4, only_sales=True)
    cb.Experiment.open(url, "repaired", clock=lambda: repaired.now + timedelta(days=365)).choose()
    repaired.trade(2, 4, only_sales=True)

    bakery = Shop.__new__(Shop)
    bakery.now, rng = START, random.Random(3)
    bakery.experiment = cb.Experiment.create(url, "bakery", BREAD, seed=3, clock=lambda: bakery.now)
    for day in range(20):
        bakery.experiment.observe(40, outcome=rng.randint(9, 11), group="rye", key=f"rye-{day}")
        bakery.experiment.observe(20, outcome=20, group="bun", key=f"bun-{day}")
        bakery.now += timedelta(days=1)
    bakery.experiment.choose("tomorrow", group="rye")

    return {
        shop.experiment.name: {
            "now": shop.now,
            "report": shop.experiment.report().summary(),
            "events": list(shop.experiment.events()),
        }
        for shop in (windowed, fading, changed, proving, catalogue, repaired, bakery)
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


def write_manual(folder, checkout):
    """Each page's examples, without its prose."""
    for page in [checkout / "README.md", *checkout.glob("docs/**/*.md")]:
        text, name = page.read_text("utf-8"), page.relative_to(checkout)
        parts = [found[0] + ("" if found[1] else "\n\n---\n\n") for found in FENCED.finditer(text)]
        if parts:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(
                f"# The examples in release 0.2's {name}\n\n" + "".join(parts)
            )
    for data in checkout.glob("docs/**/*.csv"):
        shutil.copy(data, folder / data.relative_to(checkout))


if __name__ == "__main__":
    destination = Path(sys.argv[1])
    write_models(destination)
    write_bandits(destination)
    write_stores(destination, sys.argv[2])
    write_manual(destination / "manual", Path(sys.argv[3]))
