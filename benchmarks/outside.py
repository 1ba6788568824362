"""Others' benchmarks, beside their figures: "Published benchmarks" in docs/results.md.

    python benchmarks/outside.py [FOLDER] [--policy NAME] [--runs N]

Each scenario in FOLDER that has pseudo-rewards is played against C-UCB and C-TS as their authors
run them on ratings from 1 to 5. The peers' figures below are quoted, and are not run again here.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy import stats

import corbandit as cb

# Heuillet, Ahmad and Durand (2024): mean regret after 20,000 rounds, over 96 mixes.
GAME_ROUNDS, MIXES = 20_000, 96
GAME_PEERS = ("RandCBP", "CBP", "TSPM", "PM-DMED")
GAMES = {
    ("apple-tasting", "lopsided"): (4.45, 8.67, 15.9, 24.1),
    ("apple-tasting", "even"): (40.6, 72.7, 51.7, 213),
    ("label-efficient", "lopsided"): (10.8, 16.5, None, 1473),
    ("label-efficient", "even"): (360, 727, None, 1046),
}

# Weaver, Kumar and Jain: GP-TS-M's percentage of the best listed price's revenue, with its
# standard error, by the Beta law of valuations and the number of prices.
CUSTOMERS, HELD_FOR = 2500, 10
MARKETS = {
    ((2, 9), 5): (95.9, 0.5),
    ((2, 9), 10): (96.7, 0.5),
    ((2, 9), 100): (94.6, 0.5),
    ((2, 2), 10): (96.9, 0.6),
    ((9, 2), 10): (98.6, 0.1),
}

RATING_ROUNDS = 5000
RATING_PEERS = ("c-ucb:reference=frequent,bound=5", "c-ts:reference=frequent,sigma=2")


def final_regret(scenario, policy, rounds, runs, options, **more):
    result = cb.simulate(scenario, policy, rounds, runs, workers=options.workers, **more)
    return result.regret[policy][:, -1]


def with_error(values):
    return f"{np.mean(values):,.1f} ± {stats.sem(values):,.1f}"


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*titles):
    print()
    print_row(*titles)
    print(f"|---|{'--:|' * (len(titles) - 1)}")


def first_state_shares(kind):
    """The paper draws these at random. Even steps cover the same range with less noise."""
    steps = (np.arange(MIXES) + 0.5) / MIXES
    if kind == "even":
        return 0.4 + 0.2 * steps
    return np.where(np.arange(MIXES) % 2, 0.2 * steps, 1 - 0.2 * steps)


def partial_monitoring(options):
    print_header("Game and mixes", f"`{options.policy}`", *GAME_PEERS)
    ratios, runs = [], max(options.runs // 20, 1)
    for (name, kind), peers in GAMES.items():
        model = cb.Model.load(name)
        scenarios = [cb.Scenario(model, [share, 1 - share]) for share in first_state_shares(kind)]
        ours = np.concatenate(
            [
                final_regret(scenario, options.policy, GAME_ROUNDS, runs, options, seed=seed)
                for seed, scenario in enumerate(scenarios)
            ]
        )
        ratios.append(ours.mean() / peers[0])
        quoted = ("" if peer is None else f"{peer:,g}" for peer in peers)
        print_row(f"{name}, {kind}", with_error(ours), *quoted)
    print(f"\nThe geometric mean of the ratios to RandCBP is {stats.gmean(ratios):.2f}.")


def pricing(options):
    print_header("Valuations and prices", f"`{options.policy}`", "GP-TS-M", "Ratio of losses")
    for (shape, prices), (theirs, error) in MARKETS.items():
        model = cb.problems.pricing(np.arange(1, prices + 1) / prices)
        scenario = cb.Scenario(model, stats.beta(*shape))
        lost = final_regret(
            scenario, options.policy, CUSTOMERS, options.runs, options, batch=HELD_FOR
        )
        lost *= 100 / (CUSTOMERS * (model.means @ scenario.mix).max())
        ratio = f"{lost.mean() / (100 - theirs):.2f}"
        print_row(f"Beta{shape}, {prices}", with_error(100 - lost), f"{theirs} ± {error}", ratio)


def paying_for_information(options):
    policies = (options.policy, "latent-ts")
    print_header("Game", *(f"`{policy}`" for policy in policies))
    for name in ("probe", "pricing-hard"):
        scenario = cb.Scenario.load(name)
        regrets = (
            final_regret(scenario, policy, 10_000, options.runs, options) for policy in policies
        )
        print_row(name, *map(with_error, regrets))


def ratings(options):
    policies = (options.policy, *RATING_PEERS)
    print_header("Scenario", f"`{options.policy}`", "Ratio to C-UCB", "Ratio to C-TS")
    for path in sorted(options.folder.glob("*.json")):
        scenario = cb.Scenario.load(path)
        if scenario.model.has_pseudo_rewards:
            ours, *peers = (
                final_regret(scenario, policy, RATING_ROUNDS, options.runs, options)
                for policy in policies
            )
            ratios = (f"{ours.mean() / theirs.mean():.2f}" for theirs in peers)
            print_row(path.stem, with_error(ours), *ratios)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--policy", default="auto")
    parser.add_argument("--runs", type=int, default=20, help="a twentieth as many for each mix")
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    if given.folder and not given.folder.is_dir():
        parser.error(f"{given.folder} is not a folder")
    partial_monitoring(given)
    pricing(given)
    paying_for_information(given)
    if given.folder:
        ratings(given)
