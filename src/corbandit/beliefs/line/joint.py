"""A Gaussian over the weights that all groups share, and one group's departures from them.

Groups are independent once the shared weights are given. So each keeps only its conditional law,

    departures | shared ~ Normal(own_mean + link @ shared, own_cov),

and a result updates that and the shared law exactly, without touching any other group.

Sums run in a fixed order, so these functions give the same bits compiled and as Python.
"""

from typing import NamedTuple

from corbandit.arrays import Floats, Ints
from corbandit.numerics.compiling import kernel

_LEAST_KEPT = 0.1  # of a variance's precision, when some is taken away


class Joint(NamedTuple):
    mean: Floats
    cov: Floats
    own_mean: Floats
    link: Floats  # departures x shared weights
    own_cov: Floats
    own_columns: Ints  # the shared weight that each departure is from


class Form(NamedTuple):
    """A weighted sum of the weights and departures, with the scratch that `measure` fills."""

    shared: Floats
    own: Floats
    reach: Floats  # what it asks of the shared weights, directly and through the link
    gain: Floats  # its covariance with each shared weight
    own_gain: Floats  # and with each departure, given the shared weights


@kernel
def add_scaled(target: Floats, source: Floats, scale: float) -> None:
    if scale != 0:
        for i in range(len(target)):
            target[i] += scale * source[i]


@kernel
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        if left[i] != 0:
            total += left[i] * right[i]
    return total


@kernel
def clear(target: Floats) -> None:
    for i in range(len(target)):
        target[i] = 0.0


@kernel
def include_departures(joint: Joint, form: Form) -> None:
    """Make a sum of shared weights into the same sum of the group's weights."""
    for i in range(len(form.own)):
        form.own[i] = form.shared[joint.own_columns[i]]


@kernel
def find_gains(joint: Joint, form: Form) -> None:
    for i in range(len(form.reach)):
        form.reach[i] = form.shared[i]
    clear(form.gain)
    clear(form.own_gain)
    for i in range(len(form.own)):
        if form.own[i] != 0:
            add_scaled(form.reach, joint.link[i], form.own[i])
            add_scaled(form.own_gain, joint.own_cov[i], form.own[i])
    for i in range(len(form.reach)):
        if form.reach[i] != 0:
            add_scaled(form.gain, joint.cov[i], form.reach[i])


@kernel
def measure(joint: Joint, form: Form) -> tuple[float, float]:
    """The form's mean and variance."""
    find_gains(joint, form)
    mean = dot(form.own, joint.own_mean) + dot(form.reach, joint.mean)
    return mean, dot(form.own, form.own_gain) + dot(form.reach, form.gain)


@kernel
def absorb(joint: Joint, form: Form, precision: float, pull: float) -> None:
    """Multiply the density by exp(pull * x - precision * x^2 / 2), for a form x just measured."""
    damping = 1 / (1 + precision * dot(form.own, form.own_gain))
    pull = (pull - precision * dot(form.own, joint.own_mean)) * damping
    precision *= damping
    add_scaled(joint.own_mean, form.own_gain, pull)
    for i in range(len(form.own)):
        add_scaled(joint.link[i], form.reach, -precision * form.own_gain[i])
    _subtract_square(joint.own_cov, form.own_gain, precision)

    damping = 1 / (1 + precision * dot(form.reach, form.gain))
    add_scaled(joint.mean, form.gain, (pull - precision * dot(form.reach, joint.mean)) * damping)
    _subtract_square(joint.cov, form.gain, precision * damping)


@kernel
def _subtract_square(matrix: Floats, vector: Floats, scale: float) -> None:
    """The order of the products keeps the matrix exactly symmetric."""
    for i in range(len(vector)):
        entry, row = vector[i], matrix[i]
        if entry != 0:
            for j in range(len(vector)):
                row[j] -= scale * (entry * vector[j])


def weigh(joint: Joint, form: Form, precision: float, pull: float, guarded: bool) -> float:
    """Measure and absorb. If `guarded`, a variance may grow only tenfold; returns the precision."""
    _, variance = measure(joint, form)
    if guarded and 1 + precision * variance < _LEAST_KEPT:
        precision = (_LEAST_KEPT - 1) / variance
    absorb(joint, form, precision, pull)
    return precision
