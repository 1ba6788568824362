"""Wall time of one study on two local threads and on two Dask worker processes.

    python benchmarks/dask_overhead.py [FOLDER] [--seconds 60]

The study is sized to take about that long on the threads. The cluster is on loopback and is
running, as a real one would be; its time includes connecting, and each worker's first imports.
"""

import argparse
import logging
import time

from distributed import LocalCluster

import corbandit as cb
from corbandit.model.files.loading import EXAMPLES

POLICIES = ["ucb", "c-ucb", "ts", "kl-ucb"]
RUNS = 40
TRIAL_ROUNDS = 5_000


def timed(folder, rounds, **where):
    start = time.perf_counter()
    results = cb.study(folder, POLICIES, rounds=rounds, runs=RUNS, **where)
    return time.perf_counter() - start, results.rows


def rounds_that_take(seconds, folder):
    timed(folder, 1, workers=2)  # compiles, or loads the machine code
    set_up, _ = timed(folder, 1, workers=2)
    trial, _ = timed(folder, TRIAL_ROUNDS, workers=2)
    return max(1, round(TRIAL_ROUNDS * (seconds - set_up) / (trial - set_up)))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", default=EXAMPLES)
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()

    rounds = rounds_that_take(arguments.seconds, arguments.folder)
    local, local_rows = timed(arguments.folder, rounds, workers=2)
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.ERROR,
    ) as cluster:
        remote, remote_rows = timed(arguments.folder, rounds, scheduler=cluster.scheduler_address)

    print(f"{len(local_rows)} rows, each of {RUNS} runs of {rounds:,} rounds\n")
    print("| Where | Seconds | Ratio | Same rows |\n|---|---:|---:|---|")
    print(f"| two threads | {local:.1f} | 1.00 | |")
    print(
        f"| two Dask workers | {remote:.1f} | {remote / local:.2f} | {remote_rows == local_rows} |"
    )


if __name__ == "__main__":
    main()
