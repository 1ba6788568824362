"""The regression's weights as they grow, and the priors that they learn for themselves.

A family of columns shares a prior variance, which is fitted to the evidence (MacKay, 1992). So a
useless feature fades away, and groups borrow as much as they have proved to be alike.
"""

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.line.design import CURVE, LEVEL, SHOCK, SLOPE, STEPS, Design
from corbandit.beliefs.line.expectations import Priors
from corbandit.beliefs.line.joint import Form, Joint, weigh
from corbandit.beliefs.line.parts import GroupPart, SharedPart, padded
from corbandit.numerics.compiling import compile_entry

_weigh = compile_entry(weigh, "the belief's weights")

_TAILS = 3.0  # how many weights its family's variance is worth, against one weight's own evidence
_MOST_GROWTH = 300.0  # of a family's variance
_WORTH_CHANGING = 0.2  # in the logarithm of a prior variance


class Weights:
    def __init__(self, design: Design, priors: Priors) -> None:
        self._design, self.priors = design, priors
        self.shared = SharedPart(
            scales=priors.shared.copy(), departures=np.zeros((2, design.n_families))
        )
        self.grow()
        self.shared.mean[[LEVEL, SLOPE]] = priors.level, priors.slope

    @property
    def own_families(self) -> Ints:
        return self._design.layout.families[self._design.own_columns]

    def grow(self) -> None:
        """Give new columns their prior."""
        shared, families = self.shared, self._design.layout.families
        old, new = len(shared.mean), len(families)
        shared.mean, shared.cov = padded(shared.mean, new), padded(shared.cov, new, new)
        shared.priors = np.append(shared.priors, shared.scales[families[old:]])
        shared.cov[old:, old:] = np.diag(shared.priors[old:])

    def is_behind(self, own: GroupPart) -> bool:
        return bool(own.link.shape[1] < len(self.shared.mean))

    def catch_up(self, own: GroupPart, departs: bool) -> None:
        """Give a group the columns that have appeared since. It replaces arrays, changing none."""
        old, new = len(own.mean), len(self._design.own_columns)
        own.mean, own.drifted = padded(own.mean, new), padded(own.drifted, new)
        own.closures = padded(own.closures, 2, new)
        own.link, own.cov = padded(own.link, new, len(self.shared.mean)), padded(own.cov, new, new)
        own.priors = np.append(own.priors, departs * self._own_scales()[self.own_families[old:]])
        own.cov[old:, old:] = np.diag(own.priors[old:])

    def joint(self, own: GroupPart) -> Joint:
        shared = self.shared
        return Joint(shared.mean, shared.cov, own.mean, own.link, own.cov, self._design.own_columns)

    def blank_form(self) -> Form:
        shared, own = len(self.shared.mean), len(self._design.own_columns)
        return Form(*map(np.zeros, (shared, own, shared, shared, own)))

    def law(self, own: GroupPart, sums: Floats) -> tuple[Floats, Floats]:
        """The mean and the covariance of some sums of the group's weights, one a row."""
        shared, departures = self.shared, sums[:, self._design.own_columns]
        reach = sums + departures @ own.link
        cov = reach @ shared.cov @ reach.T + departures @ own.cov @ departures.T
        return reach @ shared.mean + departures @ own.mean, cov

    def absorb(self, own: GroupPart, sums: Floats, precision: Floats, pull: Floats) -> None:
        """Take in a Gaussian factor on several sums, one axis at a time, additions first."""
        precisions, axes = np.linalg.eigh(precision)
        form, joint = self.blank_form(), self.joint(own)
        for amount, axis in zip(precisions[::-1], axes.T[::-1], strict=True):
            form.shared[:] = axis @ sums
            form.own[:] = form.shared[self._design.own_columns]
            _weigh(joint, form, amount, axis @ pull, False)

    def loosen(self, own: GroupPart, by_family: Floats) -> None:
        """Let the group's weights take a random step with these variances."""
        added = by_family[self.own_families]
        own.cov = own.cov + np.diag(added)
        own.priors, own.drifted = own.priors + added, own.drifted + added

    def shock(self, own: GroupPart) -> tuple[float, float]:
        """The mean and the variance of the open period's shock."""
        link = own.link[SHOCK]
        mean = own.mean[SHOCK] + link @ self.shared.mean
        return float(mean), float(own.cov[SHOCK, SHOCK] + link @ self.shared.cov @ link)

    def renew_shock(self, own: GroupPart, variance: float, kept: float) -> None:
        """Start a period whose shock has this variance, and this correlation with the last's."""
        for entries in (own.mean, own.link, own.cov, own.cov.T):
            entries[SHOCK] *= kept
        own.cov[SHOCK, SHOCK] += (1 - kept**2) * variance
        own.priors[SHOCK] = variance

    def refit_shared(self, own: GroupPart) -> None:
        shared, families = self.shared, self._design.layout.families
        evidence = _evidence(shared.mean, shared.cov.diagonal(), shared.priors)
        usual, worth = self.priors.shared.copy(), self.priors.worth.copy()
        if shared.has_baselines:
            # Steps are kept free so that a far better price can't hide. A baseline says none does.
            usual[STEPS], worth[STEPS] = self.priors.steps_near_baseline, 0.1
        fitted = _fitted(self._by_family(evidence, families), usual, worth)
        shared.scales = np.minimum(fitted, _MOST_GROWTH * self.priors.shared)
        wanted = _with_tails(shared.scales[families], evidence)
        for column in _worth_changing(shared.priors, wanted, CURVE):
            form = self.blank_form()
            form.shared[column] = 1
            shared.priors[column] = self._moved(own, form, shared.priors[column], wanted[column])
        self._widen_slope(own)

    def _widen_slope(self, own: GroupPart) -> None:
        """Where a context all but fixes the value, the slope is far steeper than was expected."""
        shared, expected = self.shared, self.priors.slope
        wanted = (shared.mean[SLOPE] - expected) ** 2
        if wanted > 2 * shared.priors[SLOPE]:
            form = self.blank_form()
            form.shared[SLOPE] = 1
            change = 1 / wanted - 1 / shared.priors[SLOPE]
            _weigh(self.joint(own), form, change, change * expected, False)
            shared.priors[SLOPE] = wanted

    def refit_own(self, own: GroupPart) -> None:
        shared, families = self.shared, self.own_families
        variances = own.cov.diagonal() + np.sum(own.link @ shared.cov * own.link, axis=1)
        evidence = _evidence(own.mean + own.link @ shared.mean, variances, own.priors)
        evidence[0] *= 1 - own.drifted / np.maximum(own.priors, 1e-300)
        told = self._by_family(evidence, families)
        shared.departures += told - padded(own.departures, *told.shape)
        own.departures = told
        wanted = _with_tails(self._own_scales()[families], evidence) + own.drifted
        for column in _worth_changing(own.priors, wanted, LEVEL):
            self.change_own_prior(own, column, wanted[column])

    def change_own_prior(self, own: GroupPart, column: int, variance: float) -> None:
        form = self.blank_form()
        form.own[column] = 1
        own.priors[column] = self._moved(own, form, own.priors[column], variance)

    def _moved(self, own: GroupPart, form: Form, old: float, new: float) -> float:
        """Change a weight's prior variance, as far as is safe, and return where it now stands."""
        return 1 / (1 / old + _weigh(self.joint(own), form, 1 / new - 1 / old, 0.0, True))

    def _own_scales(self) -> Floats:
        fitted = _fitted(np.maximum(self.shared.departures, 0), self.priors.own, self.priors.worth)
        return np.minimum(fitted, _MOST_GROWTH * self.priors.own)

    def _by_family(self, evidence: Floats, families: Ints) -> Floats:
        return np.array([np.bincount(families, row, self._design.n_families) for row in evidence])


def _evidence(means: Floats, variances: Floats, priors: Floats) -> Floats:
    """Each weight's square, and how well the results have settled it, from 0 to 1."""
    return np.array([means**2, np.clip(1 - variances / np.maximum(priors, 1e-300), 0, 1)])


def _fitted(evidence: Floats, usual: Floats, worth: Floats) -> Floats:
    squares, known = evidence
    return np.asarray((squares + worth * usual) / np.maximum(known + worth, 1e-300))


def _with_tails(scales: Floats, evidence: Floats) -> Floats:
    return np.asarray((_TAILS * scales + evidence[0]) / (_TAILS + evidence[1]))


def _worth_changing(old: Floats, new: Floats, first: int) -> list[int]:
    changes = np.abs(np.log(new[first:] / old[first:]))
    return list(first + np.flatnonzero(changes > _WORTH_CHANGING))
