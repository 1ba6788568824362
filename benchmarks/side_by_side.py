"""Warm speeds of this checkout against another's, in turns on one core.

    git worktree add ../release-0.1 849f3e0
    python benchmarks/side_by_side.py ../release-0.1 [--only WORD ...]

Each side is a process that stays up, and times a job in processor seconds whenever it is asked.
"""

import argparse
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import corbandit as cb

REPEATS = 7


def simulate(policy, name, rounds):
    cb.simulate(cb.Scenario.load(name), policy, rounds, runs=4, workers=1)
    return 4 * rounds


def identify(policy, name, runs):
    return cb.identify(cb.Scenario.load(name), policy, runs=runs, workers=1).samples.sum()


def outcome(price, customer):
    return "sold" if float(price) <= (5, 9, 8, 12, 3, 9)[customer % 6] else "not sold"


def bandit(policy, pulls=4_000):
    """With no policy, each side uses its own default."""
    live = cb.Bandit(cb.problems.pricing([4, 6, 8, 10], cost=1), *policy, seed=0)
    for customer in range(pulls):
        price = live.choose()
        live.update(price, outcome=outcome(price, customer))
    return pulls


def experiment(policy, pulls=150):
    model = cb.problems.pricing([4, 6, 8, 10], cost=1)
    with TemporaryDirectory() as folder:
        shop = cb.Experiment.create(f"{folder}/shop.db", "spring", model, *policy, seed=0)
        for customer in range(pulls):
            offer = shop.choose(key=customer)
            shop.record(offer.id, outcome=outcome(offer.arm, customer))
    return pulls


JOBS = {
    "`simulate`, `ucb`": partial(simulate, "ucb", "launch-phones", 500_000),
    "`simulate`, `c-ucb`": partial(simulate, "c-ucb", "paper-uniform-wins-a", 1_000_000),
    "`simulate`, `latent-ts`": partial(simulate, "latent-ts", "launch-phones", 20_000),
    "`identify`, `certified`": partial(identify, "certified", "price-coffee", 150),
    "`identify`, `independent`": partial(identify, "independent", "price-coffee", 100),
    "`identify`, `elimination`": partial(identify, "elimination", "price-coffee", 40),
    "`Bandit`, `latent-ts`": partial(bandit, ["latent-ts"]),
    "`Bandit`, the default": partial(bandit, []),
    "`Experiment`, `latent-ts`": partial(experiment, ["latent-ts"]),
    "`Experiment`, the default": partial(experiment, []),
}


def serve():
    """Answer each job's name with its pulls a second."""
    for line in sys.stdin:
        started = time.process_time()
        pulls = JOBS[line.strip()]()
        print(pulls / (time.process_time() - started), flush=True)


def start_side(checkout):
    variables = {"PYTHONPATH": str(checkout.resolve() / "src")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [sys.executable, __file__, "--serve"]
    return subprocess.Popen(command, env=os.environ | variables, text=True, **pipes)


def rate(side, job):
    print(job, file=side.stdin, flush=True)
    return float(side.stdout.readline())


def compare(other, words):
    """Print the turn with the median ratio. A slow spell of the machine hits both its sides."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print("| Work | Pulls/s here | Pulls/s there | Ratio |\n|---|--:|--:|--:|")
    with start_side(Path(__file__).parents[1]) as ours, start_side(other) as theirs:
        for job in (job for job in JOBS if any(word in job for word in words)):
            _compiling, *turns = [(rate(ours, job), rate(theirs, job)) for _ in range(1 + REPEATS)]
            here, there = sorted(turns, key=lambda turn: turn[0] / turn[1])[REPEATS // 2]
            print(f"| {job} | {here:,.0f} | {there:,.0f} | {here / there:.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", type=Path, help="a checkout of the release to compare with")
    parser.add_argument("--only", nargs="+", default=[""], help="words in the jobs' names")
    options = parser.parse_args()
    if not (options.other / "src" / "corbandit").is_dir():
        parser.error(f"{options.other} has no src/corbandit")
    compare(options.other, options.only)


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else main()
