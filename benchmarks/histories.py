"""Mean shortfall on every history of a folder, as a Markdown table.

    python benchmarks/histories.py [FOLDER] [--only NAME ...] [--seeds 3]

The folder has a `jobs.json` like the bundled one, and a CSV file for each of its entries. If it
has a `reference.csv` (history, method, profit, shortfall), its other methods join the table.
"""

import argparse
import sys
import time
from pathlib import Path

import pandas as pd

import corbandit as cb
from corbandit.evaluate.backtests.jobs import BUNDLED, read_jobs


def measured(job, seeds):
    """Each method's shortfall, as a mean over the seeds."""
    runs = [cb.backtest(job.model, job.path, **job.columns, seed=seed) for seed in range(seeds)]
    return pd.DataFrame(
        {name: score.shortfall for name, score in run.scores.items()} for run in runs
    ).mean()


def with_reference(table, path):
    """Add the methods that weren't run here, and say how near the others are to theirs."""
    reference = pd.read_csv(path).pivot_table("shortfall", "history", "method", sort=False)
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
    parser.add_argument("folder", nargs="?", type=Path, default=BUNDLED)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="play just these histories")
    parser.add_argument("--seeds", type=int, default=1, help="runs of each policy to average")
    given = parser.parse_args()

    jobs, rows = read_jobs(given.folder), {}
    if missing := set(given.only or ()) - set(jobs):
        parser.error(f"no history {missing.pop()!r}; choose from {', '.join(jobs)}")
    for name in given.only or jobs:
        start = time.process_time()
        rows[name] = measured(jobs[name], given.seeds)
        print(f"{name} took {time.process_time() - start:.1f} s", file=sys.stderr)
    table = pd.DataFrame(rows).T
    if (reference := given.folder / "reference.csv").exists():
        table = with_reference(table, reference)
    print(markdown(table))


if __name__ == "__main__":
    try:
        main()
    except cb.CorbanditError as error:
        sys.exit(f"error: {error}")
