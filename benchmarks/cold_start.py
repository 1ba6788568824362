"""`auto`'s first decision and report with nothing compiled, against those of a second process.

python benchmarks/cold_start.py
"""

import os
import resource
import subprocess
import sys
from tempfile import TemporaryDirectory

import corbandit as cb

MODELS = {
    "pricing": cb.problems.pricing([4, 6, 8, 10], cost=1),
    "stocking": cb.problems.stocking(range(20), price=3, cost=1),
    "launch-phones": cb.Model.load("launch-phones"),
}


def seconds(command, folder, cache):
    """Of processor time."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    arguments = [sys.executable, "-m", "corbandit", "experiment", command, "shop.db", "spring"]
    variables = os.environ | {"NUMBA_CACHE_DIR": cache}
    subprocess.run(arguments, cwd=folder, env=variables, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


if __name__ == "__main__":
    print("| Process | Cold, s | Warm, s | Ratio |\n|---|--:|--:|--:|")
    for name, model in MODELS.items():
        with TemporaryDirectory() as folder:
            shop = cb.Experiment.create(f"{folder}/shop.db", "spring", model, seed=0)
            for turn in range(100):
                offer = shop.choose()
                labels = model.table[model.arm_index(offer.arm)].labels
                shop.record(offer.id, outcome=labels[turn % len(labels)])
            for command in ("choose", "report"):
                cold, warm = (seconds(command, folder, f"{folder}/{command}") for _ in range(2))
                print(f"| {command}, {name} | {cold:.1f} | {warm:.1f} | {cold / warm:.2f} |")
