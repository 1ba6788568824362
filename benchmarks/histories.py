"""Mean shortfall on every history of some folders, as a Markdown table.

    python benchmarks/histories.py [FOLDER ...] [--only NAME ...] [--seeds 3] [--lightgbm]

A folder has a `jobs.json`, and a CSV file for each of its entries. An entry is like the bundled
one or, for a file of `date`, `item` and `demand`, just a `price`, a `cost`, `holidays` and
`features`. If a folder has a `reference.csv`, its other methods join the table.

For stocking, it also gives how often demand fell within the 80% range forecast the day before.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import corbandit as cb
from corbandit.beliefs.belief import Setup
from corbandit.evaluate.backtests.jobs import BUNDLED, HistoryJob, read_jobs
from corbandit.evaluate.backtests.reading import read_history
from corbandit.evaluate.backtests.replay import Replay
from corbandit.evaluate.playing import play
from corbandit.model.features import Features
from corbandit.policies.auto import start_auto
from corbandit.policies.deciding import Rules

LEAST_MEAN = 10  # with smaller counts, whole numbers make any range cover more than it says


def jobs_of(folder):
    entries = json.loads((folder / "jobs.json").read_text())
    if all("problem" in entry for entry in entries.values()):
        return read_jobs(folder)
    return {
        name: HistoryJob(
            cb.problems.stocking(price=entry.pop("price"), cost=entry.pop("cost")),
            folder / f"{name}.csv",
            {"state": "demand", "time": "date", "group": "item", **entry},
        )
        for name, entry in entries.items()
    }


def measured(job, seeds, with_lightgbm):
    result = cb.backtest(job.model, job.path, **job.columns, runs=seeds)
    row = {name: score.shortfall for name, score in result.scores.items()}
    if result.problem == "stocking" and result.is_dated:
        row["80% range covers"] = coverage(job)
        if with_lightgbm:
            from lightgbm_rival import shortfall

            about = job.columns["features"] or {}, job.columns["holidays"]
            row["lightgbm"] = shortfall(pd.read_csv(job.path), job.model.line.terms, *about)
    return row


def coverage(job):
    columns = dict(job.columns)
    features, region = Features(columns.pop("features")), columns.pop("holidays")
    setup = Setup(job.model, features, region, gaps_are_closures=False)
    history, _ = read_history(setup, job.path, None, 14, None, None, columns)
    learner, ranges = start_auto(history.setup), []

    class Watched(Replay):
        def turns(self):
            for turn in super().turns():
                if turn.requests is not None:
                    forecast = learner.belief.forecast(turn.requests.situations)
                    ends = forecast.quantile(np.tile([0.1, 0.9], (len(turn.requests), 1)))
                    ranges.append(np.c_[ends, forecast.mean])
                yield turn

    play(learner, Watched(history, delay=0, seed=0), Rules(), 0)
    (low, high, mean), demand = np.concatenate(ranges).T, history.truth.worst[history.played]
    return pd.Series((low <= demand) & (demand <= high))[mean >= LEAST_MEAN].mean()


def with_reference(table, path):
    """Add the methods that weren't run here, and say how near the others are to theirs."""
    reference = pd.read_csv(path)
    if "method" in reference:
        reference = reference.pivot_table("shortfall", "history", "method", sort=False)
    else:
        reference = reference.set_index("history")
    reference = reference.reindex(table.index).dropna(axis="columns", how="all")
    for method in reference.columns.intersection(table.columns):
        gap = (table[method] / reference[method] - 1).abs().max()
        print(f"{method} is within {gap:.2%} of its reference", file=sys.stderr)
    return table.join(reference[reference.columns.difference(table.columns, sort=False)])


def markdown(table):
    def cell(value):
        return "" if pd.isna(value) else f"{value:,.0f}" if value >= 1000 else f"{value:#.4g}"

    lines = [["History", *table.columns], ["---", *["--:"] * len(table.columns)]]
    lines += [[name, *map(cell, row)] for name, row in table.iterrows()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", type=Path, default=[BUNDLED])
    parser.add_argument("--only", nargs="+", metavar="NAME", help="play just these histories")
    parser.add_argument("--seeds", type=int, default=1, help="runs of each policy to average")
    parser.add_argument("--lightgbm", action="store_true", help="add it as a rival in stocking")
    given = parser.parse_args()

    jobs, rows = {name: job for at in given.folders for name, job in jobs_of(at).items()}, {}
    if missing := set(given.only or ()) - set(jobs):
        parser.error(f"no history {missing.pop()!r}; choose from {', '.join(jobs)}")
    for name in given.only or jobs:
        start = time.process_time()
        rows[name] = measured(jobs[name], given.seeds, given.lightgbm)
        print(f"{name} took {time.process_time() - start:.1f} s", file=sys.stderr)
    table = pd.DataFrame(rows).T
    for folder in given.folders:
        if (reference := folder / "reference.csv").exists():
            table = with_reference(table, reference)
    print(markdown(table))


if __name__ == "__main__":
    try:
        main()
    except cb.CorbanditError as error:
        sys.exit(f"error: {error}")
