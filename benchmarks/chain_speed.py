"""How many rows a second a chain's backtest plays on one core, and how that scales.

    python benchmarks/chain_speed.py [FILE] [--against CHECKOUT] [--sample 20] [--scaling] [--large]

FILE has the columns `date`, `item` and `demand`, and any others are numeric features. LightGBM and
another checkout of corbandit, whose cost for a row hardly depends on the number of series, play
only a sample of them. Times include reading the file and playing the plain rivals. Each is taken
in a process of its own, which also gives its peak memory.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

TERMS = {"price": 4, "cost": 1, "salvage": 0}
COLUMNS = {"state": "demand", "time": "date", "group": "item"}
ONE_CORE = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def made_up(series, days):
    rng, dates = np.random.default_rng(0), pd.date_range("2020-01-01", periods=days)
    week = rng.lognormal(0, 0.2, (7, series))[dates.day_of_week]
    means = rng.lognormal(1, 1, series) * week * rng.lognormal(0, 0.1, (days, 1))
    items = pd.Categorical.from_codes(np.tile(np.arange(series), days), [*map(str, range(series))])
    demand = rng.poisson(means).ravel()
    return pd.DataFrame({"date": dates.repeat(series), "item": items, "demand": demand})


def player(kind, path, features):
    """A function that plays the file. Importing and compiling are over when it is returned."""
    if kind == "lightgbm":
        from lightgbm_rival import shortfall

        return lambda: shortfall(pd.read_csv(path), TERMS, features, "US")
    import corbandit as cb

    model, options = None, {"features": features, **COLUMNS}
    if kind == "ours":
        model, options["holidays"] = cb.problems.stocking(**TERMS), "US"
    else:  # an earlier checkout needs a range of quantities, and to be told of the weekday
        model = cb.problems.stocking(range(pd.read_csv(path)["demand"].max() + 1), **TERMS)
        options["features"] = features | {"weekday": "category"}
    cb.backtest(model, made_up(2, 30).assign(**dict.fromkeys(features, 0)), **options)
    return lambda: cb.backtest(model, path, **options).scores["auto"].shortfall


def child(kind, path, *features):
    play = player(kind, path, dict.fromkeys(features, "number"))
    start = time.process_time()
    play()
    seconds, usage = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF)
    print(json.dumps([seconds, usage.ru_maxrss / 1e6]))


def timed(title, frame, kind="ours", suffix=".csv", checkout=None):
    """Seconds for a row."""
    source = {"PYTHONPATH": str(checkout / "src")} if checkout else {}
    features, rows = frame.columns.difference(list(COLUMNS.values())), len(frame)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "history").with_suffix(suffix)
        (frame.to_csv if suffix == ".csv" else frame.to_parquet)(path, index=False)
        del frame
        command = [sys.executable, __file__, "--child", kind, path, *features]
        out = subprocess.check_output(command, env=os.environ | ONE_CORE | source)
    seconds, gigabytes = json.loads(out)
    print(f"| {title} | {rows:,} | {rows / seconds:,.0f} | {gigabytes:.2f} |", flush=True)
    return seconds / rows


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--sample", type=int, default=20, help="series for the slower methods")
    parser.add_argument("--scaling", action="store_true", help="ten times the series, and days")
    parser.add_argument("--large", action="store_true", help="10,000 series over two years")
    given = parser.parse_args()

    print("| Backtest | Rows | Rows a second | Peak GB |\n|---|--:|--:|--:|")
    frame = pd.read_csv(given.file, dtype={"item": str}) if given.file else made_up(600, 730)
    some = frame[
        frame["item"].isin(frame["item"].drop_duplicates().sample(given.sample, random_state=0))
    ]
    ours = timed("corbandit", frame)
    ratios = {"LightGBM's time for a row": timed("LightGBM", some, "lightgbm") / ours}
    if given.against:
        theirs = timed("the other checkout", some, "other", checkout=given.against)
        ratios["The other checkout's"] = theirs / ours
    if given.scaling:
        small = timed("300 series, 150 days", made_up(300, 150))
        for title, size in {"the series": (3000, 150), "the days": (300, 1500)}.items():
            ratios[f"Ten times {title}"] = 10 * timed(f"ten times {title}", made_up(*size)) / small
    if given.large:
        timed("10,000 series, 730 days, from Parquet", made_up(10_000, 730), suffix=".parquet")
    print("", *(f"{title}: {ratio:.1f} times" for title, ratio in ratios.items()), sep="\n")


if __name__ == "__main__":
    child(*sys.argv[2:]) if sys.argv[1:2] == ["--child"] else main()
