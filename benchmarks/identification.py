"""The table of "Naming the best arm" in docs/results.md, for any folder of scenarios.

    python benchmarks/identification.py [FOLDER] [--epsilon 0.01] [--only NAME ...]
    python benchmarks/identification.py --speed SCENARIO

The folder defaults to the built-in examples. If it holds a reference.csv, with the columns
scenario, figure, method, mean and se, the rows whose figure is `samples` are compared too.
"""

import argparse
import csv
import math
import statistics
import time
from pathlib import Path

import numpy as np
import numpy_loops

import corbandit as cb
from corbandit.evaluate.simulation.statistics import mean_interval

METHODS = ("certified", "independent", "elimination")
MAX_SAMPLES = 10**9
PILOT_RUNS = 3
RUNS_FOR_A_MARGIN = 10
REPEATS = 5


def read_reference(folder):
    """The mean pulls and their standard error, by scenario and method."""
    if not (folder / "reference.csv").exists():
        return {}
    with (folder / "reference.csv").open(encoding="utf-8", newline="") as stream:
        rows = [row for row in csv.DictReader(stream) if row["figure"] == "samples"]
    return {
        (row["scenario"], row["method"]): (float(row["mean"]), float(row["se"])) for row in rows
    }


def measure(scenario, method, epsilon, options):
    """As many runs as the budget of pulls allows, or None if the model is past a limit."""
    settings = {"epsilon": epsilon, "max_samples": MAX_SAMPLES, "workers": options.workers}
    try:
        pilot = cb.identify(scenario, method, runs=PILOT_RUNS, **settings)
    except cb.CorbanditError:
        return None
    runs = min(int(options.budget / max(pilot.samples.mean(), 1)), options.runs)
    return cb.identify(scenario, method, runs=runs, **settings) if runs > PILOT_RUNS else pilot


def describe(found):
    """Two cells: the mean pulls with its 95% margin, and the wrong answers."""
    if found is None:
        return "refused", ""
    mean, _, high = mean_interval(found.samples)
    form = ",.0f" if mean >= 100 else ".1f"
    if not found.decided.all():
        pulls = f"over {mean:,.0f}"
    elif len(found.arms) < RUNS_FOR_A_MARGIN:
        pulls = f"about {float(f'{mean:.1g}'):,.0f}"
    else:
        pulls = f"{mean:{form}} ± {high - mean:{form}}"
    return pulls, f"{found.wrong.sum()}/{len(found.arms)}"


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_header(first, *others):
    print_row(first, *others)
    print("|---|" + "--:|" * len(others))


def compare_methods(paths, options):
    columns = (cell for method in options.methods for cell in (f"`{method}`", "Wrong"))
    print_header("Scenario", "Lower bound", *columns)
    results = {}
    for path in paths:
        scenario = cb.Scenario.load(path)
        epsilon = options.epsilon * scenario.model.reward_span
        found = {method: measure(scenario, method, epsilon, options) for method in options.methods}
        results |= {(path.stem, method): result for method, result in found.items() if result}
        bound = next((result.lower_bound for result in found.values() if result), None)
        cells = (cell for result in found.values() for cell in describe(result))
        print_row(path.stem, "" if bound is None else f"{bound:,.0f}", *cells)
    return results


def compare_reference(results, reference):
    """Certified against the reference's prototype, and elimination against its namesake."""
    print()
    print_header("Scenario", "Method", "Mean", "Reference", "Ratio", "Standard errors apart")
    ratios = []
    for (name, method), found in results.items():
        other = "prototype" if method == "certified" else method
        if (name, other) in reference:
            (theirs, error), ours = reference[name, other], found.samples.mean()
            error = math.hypot(error, found.samples.std(ddof=1) / math.sqrt(len(found.arms)))
            figures = f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.2f}"
            print_row(name, method, *figures, f"{(ours - theirs) / error:+.1f}")
            ratios += [ours / theirs] * (method == "certified")
    if ratios:
        print(f"\ncertified / prototype, geometric mean: {statistics.geometric_mean(ratios):.3f}")


def compare_speed(scenario, rounds=5_000):
    """Each side's best rate on one core. They take turns, so a slow spell hits both."""

    def rate(pull):
        started = time.process_time()
        return pull() / (time.process_time() - started)

    def certified():
        return cb.identify(scenario, runs=50, workers=1).samples.sum()

    def plain():
        numpy_loops.c_ucb(scenario, rounds, np.random.default_rng(0))
        return rounds

    ours, theirs = np.max([(rate(certified), rate(plain)) for _ in range(REPEATS)], axis=0)
    print(f"Pulls a second: certified {ours:,.0f}, NumPy loop of c-ucb {theirs:,.0f}")
    print(f"Ratio: {ours / theirs:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=Path(cb.__path__[0], "examples"))
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--only", nargs="+", default=["*"], help="scenarios' names, or patterns")
    parser.add_argument("--epsilon", type=float, default=0, help="as a share of the rewards' range")
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument(
        "--budget", type=float, default=1e7, help="pulls for each cell of the table"
    )
    parser.add_argument("--workers", type=int)
    parser.add_argument("--speed", metavar="SCENARIO", help="time certified on this, and no more")
    options = parser.parse_args()
    if options.speed:
        compare_speed(cb.Scenario.load(options.speed))
        return
    paths = {path for name in options.only for path in options.folder.glob(f"{name}.json")}
    results = compare_methods(sorted(paths), options)
    reference = read_reference(options.folder)
    if not options.epsilon and any(name == path.stem for name, _ in reference for path in paths):
        compare_reference(results, reference)


if __name__ == "__main__":
    main()
