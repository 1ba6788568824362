"""`auto`'s regret on steady tables, for "Tables and surveys" in docs/results.md.

    python benchmarks/regret.py [FOLDER] [--groups GROUP ...] [--runs N] [--policies NAME ...]

Scenarios are grouped by the first word of their names: survey, wrong and stress; the rest are
exact. The group `mislabelled` is made here: tables with many arms, whose labels are wrong.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.special import softmax
from scipy.stats import gmean, sem

import corbandit as cb

GROUPS = ("exact", "survey", "wrong", "mislabelled", "stress")
SMALL = 10  # with fewer arms and states than this, regret is heavy-tailed and needs more runs
STATES, ANSWERS = 6, 300


def mislabelled(how, arms, outcomes, spread, is_counted=True):
    """A table whose arms are shuffled or reversed, or whose best is swapped with a poor one."""
    rng, ratings = np.random.default_rng(arms + outcomes), np.arange(outcomes)
    appeal = spread * (rng.standard_normal((arms, 1)) + 0.6 * rng.standard_normal((arms, STATES)))
    usual = np.log(rng.dirichlet(np.full(outcomes, 8.0)))
    laws = softmax(usual + appeal[..., None] * np.linspace(-1, 1, outcomes), axis=2)
    mix = rng.dirichlet(np.ones(STATES))
    ranked, real = np.argsort(laws @ ratings @ mix), np.arange(arms)
    moved = ranked[[arms // 4, -1]] if how == "swapped" else ranked
    real[moved] = rng.permutation(moved) if how == "shuffled" else moved[::-1]
    model = cb.Model.from_probabilities(laws, ratings)
    if is_counted:
        model = cb.Model.from_counts(rng.multinomial(ANSWERS, laws), ratings)
    return cb.Scenario(model, mix, cb.Model.from_probabilities(laws[real], ratings))


def scenarios_in(group, folder):
    if group == "mislabelled":
        yield "survey of 30, shuffled", mislabelled("shuffled", 30, 2, 0.3)
        yield "survey of 60, shuffled", mislabelled("shuffled", 60, 5, 0.3)
        yield "survey of 24, reversed", mislabelled("reversed", 24, 5, 0.4)
        yield "survey of 20, two swapped", mislabelled("swapped", 20, 5, 0.3)
        yield "survey of 40, two swapped", mislabelled("swapped", 40, 2, 0.5)
        yield "typed table of 20, shuffled", mislabelled("shuffled", 20, 5, 0.4, is_counted=False)
    for path in sorted(folder.glob("*.json")):
        first_word = path.stem.split("-")[0]
        if group == (first_word if first_word in GROUPS else "exact"):
            yield path.stem, cb.Scenario.load(path)


def main(options):
    policies, summary = ["auto", *options.policies], []
    print(f"| Scenario | {' | '.join(policies)} |\n|---|{'--:|' * len(policies)}")
    for group in options.groups:
        ratios = []
        for name, scenario in scenarios_in(group, options.folder):
            is_small = max(len(scenario.model.arms), len(scenario.model.states)) < SMALL
            runs = options.runs * (3 if is_small else 1)
            played = cb.simulate(scenario, policies, options.rounds, runs, workers=options.workers)
            lost = np.array([played.regret[policy][:, -1] for policy in policies])
            ratios.append(lost[0].mean() / lost[1:].mean(axis=1))
            cells = (f"{each.mean():,.1f} ± {sem(each):,.1f}" for each in lost)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
        if ratios:
            pairs = zip(gmean(ratios), np.max(ratios, axis=0), strict=True)
            summary.append(f"| {group} | {' | '.join(f'{a:.2f} ({b:.2f})' for a, b in pairs)} |")
    print(
        "\nThe geometric mean of auto's ratios to each policy, and the worst:", *summary, sep="\n"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    bundled = Path(cb.__file__).parent / "examples"
    parser.add_argument("folder", type=Path, nargs="?", default=bundled)
    parser.add_argument("--rounds", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=30, help="three times more on small scenarios")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--policies", nargs="+", default=["latent-ids", "latent-ts", "ts"])
    main(parser.parse_args())
