"""Reading a till's lines and summing them by day, against pandas.read_csv and a groupby.

python benchmarks/reading.py [--lines 2000000]
"""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from corbandit.problems import stocking
from corbandit.tables.pulls import read_pulls

DAYS = 730
# Each till's number of shops, of 200 products each, and how it writes its dates.
TILLS = {
    "One shop, 2025-03-31": (1, "%Y-%m-%d"),
    "One shop, 31/03/2025 14:30": (1, "%d/%m/%Y %H:%M"),
    "50 shops, 2025-03-31": (50, "%Y-%m-%d"),
}


def write_till(path, lines, shops, stamp):
    """One line in a hundred is a return."""
    rng = np.random.default_rng(0)
    minutes = pd.date_range("2023-01-01", periods=DAYS * 288, freq="5min").strftime(stamp)
    till = {
        "date": minutes.to_numpy()[np.sort(rng.integers(len(minutes), size=lines))],
        "shop": rng.integers(shops, size=lines),
        "item": np.array([f"product {at}" for at in range(200)])[rng.integers(200, size=lines)],
        "quantity": rng.choice([1, 2, 3, -1], lines, p=[0.7, 0.2, 0.09, 0.01]),
    }
    pd.DataFrame(till).to_csv(path, index=False)


def with_pandas(path, stamp):
    """It is told the dates' format, and fills in no day that sold nothing."""
    lines = pd.read_csv(path)
    days = pd.to_datetime(lines["date"], format=stamp).dt.floor("D")
    return lines.groupby([days, "shop", "item"])["quantity"].sum().clip(lower=0)


def with_corbandit(path, _):
    columns = {"time": "date", "group": ["shop", "item"], "outcome": "quantity"}
    return read_pulls(stocking(price=3, cost=1), path, ask=False, **columns).pulls.outcomes


def measured(read, *arguments):
    start = time.process_time()
    days = read(*arguments)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return time.process_time() - start, megabytes, len(days), days.sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=2_000_000)
    lines = parser.parse_args().lines
    print("| Till | Lines | Products' days | pandas, s | corbandit, s | Ratio | Peak memory, MB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, fresh:
        path = Path(folder) / "till.csv"
        for name, (shops, stamp) in TILLS.items():
            fresh.submit(write_till, path, lines, shops, stamp).result()
            plain, _, _, total = fresh.submit(measured, with_pandas, path, stamp).result()
            ours, peak, days, units = fresh.submit(measured, with_corbandit, path, stamp).result()
            assert units == total
            print(
                f"| {name} | {lines:,} | {days:,} | {plain:.1f} | {ours:.1f} | {ours / plain:.1f} "
                f"| {peak:,.0f} |"
            )


if __name__ == "__main__":
    main()
