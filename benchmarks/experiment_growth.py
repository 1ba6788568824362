"""Does opening an experiment and choosing cost more once its log is long?

    python benchmarks/experiment_growth.py [--decisions 1000000] [--policy auto] [--no-window]

The target is under 2x between 1,000 and 1,000,000 decisions. Each timing makes one keyed
decision and commits it. The short and the long log take turns. Filling the long one takes a minute.
"""

import argparse
import itertools
import secrets
import statistics
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

import corbandit as cb

SHORT = 1_000
WINDOW = timedelta(days=7)


class Shop:
    """Two weeks of decisions, of which 2% are reported. With a window, half are still open."""

    def __init__(self, store: str, policy: str, decisions: int, window: bool) -> None:
        self.store, self.name = store, f"growth-{secrets.token_hex(4)}"
        self.now, self.rng = datetime.now(UTC), np.random.default_rng(0)
        options = {"window": WINDOW, "silence": 0} if window else {}
        model = cb.Model.load("price-coffee")
        cb.Experiment.create(store, self.name, model, policy, clock=lambda: self.now, **options)
        self.kept = self.open()
        for step in range(100):
            keys = range(decisions * step // 100, decisions * (step + 1) // 100)
            reported = [
                made for made in self.kept.choose_many(keys=keys) if self.rng.random() < 0.02
            ]
            self.kept.record_many(map(self.result, reported))
            self.now += 2 * WINDOW / 100

    def result(self, decision) -> dict[str, object]:
        bought = self.rng.uniform(0, 20) >= decision.value
        return {"id": decision.id, "reward": (decision.value - 1) * bought}

    def open(self):
        return cb.Experiment.open(self.store, self.name, clock=lambda: self.now)

    def time_choice(self, opening: bool, news: bool) -> float:
        """Processor seconds. After `news`, the allocation has to be estimated again."""
        if news:
            self.kept.observe(8, 7)
            self.now += timedelta(minutes=1)
        started = time.process_time()
        experiment = self.open() if opening else self.kept
        experiment.choose(key=secrets.token_hex(8))
        return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--decisions", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=128, help="128 is one cycle of the caches")
    parser.add_argument("--policy", default="auto")
    parser.add_argument("--store", help="a scratch database; by default, temporary SQLite files")
    parser.add_argument("--window", action=argparse.BooleanOptionalAction, default=True)
    arguments = parser.parse_args()
    sizes = {"short.db": SHORT, "long.db": arguments.decisions}

    with tempfile.TemporaryDirectory() as folder:
        shops = [
            Shop(
                arguments.store or str(Path(folder, name)), arguments.policy, size, arguments.window
            )
            for name, size in sizes.items()
        ]
        print(f"| Timed | Allocation | After {SHORT:,} | After {arguments.decisions:,} | Ratio |")
        print("|---|---|--:|--:|--:|")
        for opening, news in itertools.product((True, False), (False, True)):
            timings = [
                [shop.time_choice(opening, news) for shop in shops]
                for _ in range(arguments.repeats)
            ]
            short, long = map(statistics.median, zip(*timings, strict=True))
            print(
                f"| {'open and choose' if opening else 'choose'} "
                f"| {'estimated' if news else 'reused'} "
                f"| {1e3 * short:.2f} ms | {1e3 * long:.2f} ms | {long / short:.2f} |"
            )


if __name__ == "__main__":
    main()
