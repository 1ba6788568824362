"""`auto` on a table whose mix varies, for "Tables and surveys" in docs/results.md.

    python benchmarks/segments.py [STUDY ...] [--scenario NAME] [--runs N]

The pulls of one call to `play` are all chosen before any of their results is known.
"""

import argparse
from functools import partial
from itertools import pairwise

import numpy as np

import corbandit as cb
from corbandit.beliefs.belief import Setup
from corbandit.model.features import Features, Setting
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.model.situations import Situations
from corbandit.policies.auto import start_auto


class Player:
    """`auto`'s learner, in a world whose table is the scenario's truth."""

    def __init__(self, scenario, seed, features=None):
        self.model, self.matrix = scenario.model, scenario.matrix.toarray()
        self.means, self.features = (scenario.truth or scenario.model).means, Features(features)
        self.learner = start_auto(Setup(self.model, self.features))
        self.world = np.random.default_rng(seed)
        self.cells = [slice(*ends) for ends in pairwise(self.model.feedback.first_cell)]

    def request(self, setting):
        return Requests.of(self.model, Situations.of([setting], self.features))

    def play(self, setting, mix, pulls):
        """The regret of some pulls."""
        [shares] = self.learner.allocate(self.request(setting), 1, self.world).shares
        chosen = self.world.multinomial(pulls, shares / shares.sum())
        for arm in np.flatnonzero(chosen):
            self.show(setting, mix, arm, chosen[arm])
        truths = self.means @ mix
        return chosen @ (truths.max() - truths)

    def show(self, setting, mix, arm, pulls):
        law = self.matrix[self.cells[arm]] @ mix
        counts = self.world.multinomial(pulls, law / law.sum())
        [seen] = np.nonzero(counts)
        situations = Situations.of([setting] * len(seen), self.features)
        self.learner.teach(Pulls.of(situations, arm, seen, counts=counts[seen]))

    def draws(self, setting):
        return self.learner.belief.outlooks(self.request(setting), 400, self.world)[0].means


def steady(scenario, seed, a_day, pulls=3000):
    """Results come in fives, with `a_day` pulls on each day."""
    player = Player(scenario, seed)
    settings = (Setting(time=pull // a_day) for pull in range(0, pulls, 5))
    return sum(player.play(setting, scenario.mix, 5) for setting in settings)


def regions(scenario, seed, sharing, concentration):
    """20 regions, each with 20 customers a day for 25 days."""
    mixes = np.random.default_rng(seed).dirichlet(concentration * scenario.mix, 20)
    players = [Player(scenario, 20 * seed + r) for r in range(20 if sharing == "separate" else 1)]
    return sum(
        players[region % len(players)].play(
            Setting((), str(region) if sharing == "groups" else None, day), mix, 20
        )
        for day in range(25)
        for region, mix in enumerate(mixes)
    )


def contexts(scenario, seed, declared):
    """The mix turns with the kind of visitor and with income. Further columns are noise."""
    world = np.random.default_rng(seed)
    by_kind = world.dirichlet(5 * scenario.mix, 3)
    richer = world.standard_normal(len(scenario.mix)) / 2
    kinds = ["category", "number", "category", "category", "number", "number", "number"]
    player = Player(scenario, seed, dict(enumerate(kinds[:declared])))
    regret = 0.0
    for visit in range(500):
        kind, income, noise = world.integers(3), world.standard_normal(), world.random(5).tolist()
        mix = by_kind[kind] * np.exp(richer * income)
        context = (str(kind), 3e4 * np.exp(income / 2), *(f"{5 * x:.0f}" for x in noise[:2]))
        setting = Setting((*context, *noise[2:])[:declared], None, visit // 10)
        regret += player.play(setting, mix / mix.sum(), 10)
    return regret


def shift(scenario, seed):
    """Half the customers move to the best arm's worst state. Days to win back 80% of the loss."""
    player = Player(scenario, seed)
    worst = (player.means.max(axis=0) - player.means[scenario.gaps.argmin()]).argmax()
    after = (scenario.mix + np.eye(len(scenario.mix))[worst]) / 2
    for day in range(60):
        player.play(Setting(time=day), scenario.mix, 100)
    truths = player.means @ after
    allowed = (truths.max() - truths[scenario.gaps.argmin()]) / 5
    for day in range(1, 60):
        player.play(Setting(time=59 + day), after, 100)
        if truths.max() - truths[player.draws(Setting()).mean(axis=0).argmax()] <= allowed:
            break
    return day


def covers(scenario, seed, wobble):
    """Whether the leader's interval holds its mean, after ten weeks of one arm for 5,000 each."""
    player = Player(scenario, seed)
    for week, arm in enumerate(player.world.integers(len(player.cells), size=10)):
        mix = scenario.mix * player.world.lognormal(0, wobble, len(scenario.mix))
        player.show(Setting(time=7 * week), mix / mix.sum(), arm, 5000)
    means = player.draws(Setting())
    leader = means.mean(axis=0).argmax()
    low, high = np.quantile(means[:, leader], [0.025, 0.975])
    return low <= scenario.means[leader] <= high


STUDIES = {
    "steady": {"100 pulls a day": partial(steady, a_day=100)},
    "regions": {
        f"concentration {c}, {sharing}": partial(regions, sharing=sharing, concentration=c)
        for c in (10,)
        for sharing in ("groups", "shared", "separate")
    },
    "contexts": {f"{n} features": partial(contexts, declared=n) for n in (0, 2, 7)},
    "shift": {"days": shift},
    "coverage": {f"wobble {w}": partial(covers, wobble=w) for w in (0, 0.15)},
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", nargs="*", default=list(STUDIES), help=", ".join(STUDIES))
    parser.add_argument("--scenario", type=cb.Scenario.load, default="launch-phones")
    parser.add_argument("--runs", type=int, default=20)
    given = parser.parse_args()
    for study in given.studies:
        for title, trial in STUDIES[study].items():
            found = [trial(given.scenario, seed) for seed in range(given.runs)]
            error = np.std(found) / np.sqrt(given.runs)
            print(f"{study:10} {title:30} {np.mean(found):8.2f} ± {error:.2f}", flush=True)
