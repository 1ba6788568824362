"""Drawing the chance that a customer reaches each rung of a price list."""

import math
from typing import NamedTuple

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.line.binomial import sigmoid
from corbandit.beliefs.line.cells import Bench
from corbandit.beliefs.line.design import SHOCK, Layout, spell
from corbandit.beliefs.line.details import Details, sum_details
from corbandit.beliefs.line.joint import (
    Joint,
    add_scaled,
    clear,
    dot,
    find_gains,
    include_departures,
)
from corbandit.numerics.compiling import kernel
from corbandit.numerics.rng import Rng


class Curve(NamedTuple):
    """The Gaussian law of one setting's terms: its level, slope, curve and steps."""

    mean: Floats
    cov: Floats
    asks: Floats  # terms x (shared weights, then departures)
    gains: Floats  # the other way about
    offsets: Floats  # the details' mean at each knot
    offset_variances: Floats
    # At the knots: the log-odds' mean and variance, and what each standard normal adds to them.
    odds: Floats
    variances: Floats
    loadings: Floats
    basis: Floats  # the ladder's, transposed
    order: Ints  # the knots, best known first, each with those that bound it
    drawn: Floats


def find_curve(
    joint: Joint,
    layout: Layout,
    details: Details,
    bench: Bench,
    curve: Curve,
    row: Floats,
    with_shock: bool,
) -> None:
    """Fill in the terms' mean and covariance for a row, and its details."""
    form, shared = bench.form, len(joint.mean)
    spell(layout, row, form.shared, bench.slope)
    form.shared[SHOCK] = 1.0 if with_shock else 0.0
    for term in range(len(curve.mean)):
        if term:
            clear(form.shared)
            add_scaled(form.shared, bench.slope, 1.0 if term == 1 else 0.0)
            form.shared[1 + term] = 1.0
        include_departures(joint, form)
        find_gains(joint, form)
        curve.mean[term] = dot(form.own, joint.own_mean) + dot(form.reach, joint.mean)
        for i in range(shared):
            curve.asks[term, i], curve.gains[i, term] = form.reach[i], form.gain[i]
        for i in range(len(form.own)):
            curve.asks[term, shared + i] = form.own[i]
            curve.gains[shared + i, term] = form.own_gain[i]
    _multiply(curve.cov, curve.asks, curve.gains)
    sum_details(details, layout, row, curve.offsets, curve.offset_variances)


@kernel
def _multiply(product: Floats, left: Floats, right: Floats) -> None:
    for i in range(len(product)):
        clear(product[i])
        for j in range(len(right)):
            if left[i, j] != 0:
                add_scaled(product[i], right[j], left[i, j])


@kernel
def _factorise(matrix: Floats) -> None:
    """Replace a covariance C with the upper triangle U for which U'U = C."""
    for i in range(len(matrix)):
        row = matrix[i]
        scale = 1 / math.sqrt(row[i]) if row[i] > 1e-12 else 0.0
        for j in range(len(row)):
            row[j] = row[j] * scale if j >= i else 0.0
        for j in range(i + 1, len(matrix)):
            add_scaled(matrix[j], row, -row[j])


@kernel
def _rank_knots(variances: Floats, order: Ints) -> None:
    """Sort the knots by variance, and note each one's nearest better-known neighbours."""
    for knot in range(len(variances)):
        rank, lower, higher = 0, -1, -1
        for other in range(len(variances)):
            if other < knot and variances[other] <= variances[knot]:
                rank, lower = rank + 1, other
            elif other > knot and variances[other] < variances[knot]:
                rank, higher = rank + 1, other if higher < 0 else higher
        order[rank, 0], order[rank, 1], order[rank, 2] = knot, lower, higher


@kernel
def _make_falling(odds: Floats, order: Ints) -> None:
    """Fewer customers reach a higher price. Where a draw says otherwise, the better known wins."""
    for rank in range(len(order)):
        knot, lower, higher = order[rank, 0], order[rank, 1], order[rank, 2]
        if lower >= 0:
            odds[knot] = min(odds[knot], odds[lower])
        if higher >= 0:
            odds[knot] = max(odds[knot], odds[higher])


@kernel
def _averaged(odds: float, variance: float) -> float:
    """The log-odds of the mean chance, when the log-odds are uncertain."""
    shift = odds / math.sqrt(1 + math.pi / 8 * variance) - odds
    return odds + min(max(shift, -variance / 2), variance / 2)


@kernel
def _spread_over_knots(curve: Curve) -> None:
    _factorise(curve.cov)
    _multiply(curve.loadings, curve.cov, curve.basis)
    for knot in range(len(curve.odds)):
        curve.odds[knot], curve.variances[knot] = curve.offsets[knot], curve.offset_variances[knot]
    for term in range(len(curve.mean)):
        add_scaled(curve.odds, curve.basis[term], curve.mean[term])
        for knot in range(len(curve.odds)):
            curve.variances[knot] += curve.loadings[term, knot] * curve.loadings[term, knot]
    _rank_knots(curve.variances, curve.order)


def draw_curves(
    positions: Floats, curve: Curve, spreads: Floats, rng: Rng, reached: Floats
) -> None:
    """Fill each row of `reached` with a draw of every state's chance of being reached.

    Each draw takes its spread, as a share of the posterior's, from a random entry of `spreads`.
    What it leaves out of the spread it averages over.
    """
    _spread_over_knots(curve)
    odds = curve.drawn
    for draw in range(len(reached)):
        spread = spreads[int(rng.random() * len(spreads))]
        for knot in range(len(odds)):
            odds[knot] = curve.odds[knot]
            if curve.offset_variances[knot] > 0 and spread >= 1:
                odds[knot] += math.sqrt(curve.offset_variances[knot]) * rng.standard_normal()
        for term in range(len(curve.mean) if spread else 0):
            add_scaled(odds, curve.loadings[term], spread * rng.standard_normal())
        for knot in range(len(odds) if spread < 1 else 0):
            odds[knot] = _averaged(odds[knot], (1 - spread * spread) * curve.variances[knot])
        _make_falling(odds, curve.order)
        reached[draw, 0] = 1.0
        for rung in range(len(positions)):
            low = int(positions[rung])
            rise = odds[min(low + 1, len(odds) - 1)] - odds[low]
            reached[draw, 1 + rung] = sigmoid(odds[low] + (positions[rung] - low) * rise)
