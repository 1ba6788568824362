"""Learning from offers, by expectation propagation (Minka, 2001) over the latest results.

A cell holds one arm's counts in one context, and the Gaussian factor that stands for them. The
factor is worked out afresh when the counts grow, so it doesn't matter how they were split or which
came first. Each lesson also revisits a few other cells, in the light of what has been learnt since.
"""

from typing import NamedTuple

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.line.binomial import binomial_factor
from corbandit.beliefs.line.design import SHOCK, Layout, spell
from corbandit.beliefs.line.details import Details, details_at, teach_details
from corbandit.beliefs.line.joint import (
    Form,
    Joint,
    absorb,
    add_scaled,
    include_departures,
    measure,
)
from corbandit.numerics.compiling import kernel

# A cell's fields. Its row follows.
_RUNG, _ABOVE, _BELOW, _PRECISION, _PULL, CELL_FIELDS = range(6)
# A run's fields: the cells' bookkeeping, then the latest cell's news and how it was forecast.
USED, _OLDEST, _REVISITED, _LATEST, _NEW_ABOVE, _NEW_BELOW, _MEAN, _VARIANCE, RUN_FIELDS = range(9)

_LEAST_VARIANCE = 1e-6  # of a cell's log-odds, however many it counts, to keep the algebra sound


class Ladder(NamedTuple):
    """The arms in ascending order, as the log-odds of reaching each see them."""

    basis: Floats  # knots x (level, slope, curve, each step)
    positions: Floats  # of each arm among the knots; one that lies between two mixes them
    rungs: Ints  # of each of the model's arms


class Bench(NamedTuple):
    """Scratch: a row's form and its slope's coefficients."""

    form: Form
    slope: Floats


@kernel
def _measure_cell(
    joint: Joint, layout: Layout, ladder: Ladder, bench: Bench, cell: Floats
) -> tuple[float, float]:
    form, position = bench.form, ladder.positions[int(cell[_RUNG])]
    spell(layout, cell[CELL_FIELDS:], form.shared, bench.slope)
    low = int(position)
    lower, upper = ladder.basis[low], ladder.basis[min(low + 1, len(ladder.basis) - 1)]
    add_scaled(form.shared, bench.slope, lower[1] + (position - low) * (upper[1] - lower[1]))
    for i in range(2, len(lower)):
        form.shared[1 + i] = lower[i] + (position - low) * (upper[i] - lower[i])
    form.shared[SHOCK] = 1.0
    include_departures(joint, form)
    return measure(joint, form)


@kernel
def _refit(
    joint: Joint, form: Form, cell: Floats, law: tuple[float, float], details: tuple[float, float]
) -> None:
    """Replace the factor of a cell, given the mean and variance just measured, and its details'."""
    (mean, variance), (offset, blur) = law, details
    kept = 1 - variance * cell[_PRECISION]
    if kept < 1e-12:
        return
    mean, variance = (mean - variance * cell[_PULL]) / kept, variance / kept
    blur += _LEAST_VARIANCE
    precision, pull = binomial_factor(mean + offset, variance + blur, cell[_ABOVE], cell[_BELOW])
    damping = 1 / (1 + precision * blur)
    precision, pull = precision * damping, (pull - precision * offset) * damping
    absorb(joint, form, precision - cell[_PRECISION], pull - cell[_PULL])
    cell[_PRECISION], cell[_PULL] = precision, pull


@kernel
def _is_same(cell: Floats, rung: int, row: Floats) -> bool:
    if cell[_RUNG] != rung:
        return False
    feature = 0
    while feature < len(row) and cell[CELL_FIELDS + feature] == row[feature]:
        feature += 1
    return feature == len(row)


@kernel
def _find_cell(cells: Floats, run: Floats, rung: int, row: Floats) -> int:
    """The arm's cell for this row. If there is no room for a new one, the oldest is settled."""
    for index in range(int(run[USED])):
        if _is_same(cells[index], rung, row):
            return index
    index = int(run[USED])
    if index < len(cells):
        run[USED] += 1
    else:
        index = int(run[_OLDEST])
        run[_OLDEST] = (index + 1) % len(cells)
    cell = cells[index]
    cell[_RUNG] = rung
    cell[_ABOVE] = cell[_BELOW] = cell[_PRECISION] = cell[_PULL] = 0.0
    for feature in range(len(row)):
        cell[CELL_FIELDS + feature] = row[feature]
    return index


@kernel
def _end_run(details: Details, layout: Layout, ladder: Ladder, cell: Floats, run: Floats) -> None:
    """Teach the details. They can't be revised, so they wait until a cell's news is all in."""
    if run[_NEW_ABOVE] + run[_NEW_BELOW] > 0 and len(details.sources):
        mean, variance = run[_MEAN], run[_VARIANCE]
        precision, pull = binomial_factor(mean, variance, run[_NEW_ABOVE], run[_NEW_BELOW])
        surprise, doubt = pull / precision - mean, variance + 1 / precision
        teach_details(details, layout, cell[CELL_FIELDS:], _knot(ladder, cell), surprise, doubt)
    run[_NEW_ABOVE] = run[_NEW_BELOW] = 0.0


@kernel
def _knot(ladder: Ladder, cell: Floats) -> int:
    return int(ladder.positions[int(cell[_RUNG])] + 0.5)


def learn_offer(
    joint: Joint,
    layout: Layout,
    ladder: Ladder,
    details: Details,
    bench: Bench,
    cells: Floats,
    run: Floats,
    row: Floats,
    arm: int,
    above: float,
    below: float,
    revisits: int,
) -> None:
    """Count customers above and below an arm. With none, end the run and only revisit."""
    rung, cell, has_news = ladder.rungs[arm], cells[int(run[_LATEST])], above + below > 0
    is_new_run = run[_NEW_ABOVE] + run[_NEW_BELOW] == 0 or not _is_same(cell, rung, row)
    if is_new_run or not has_news:
        _end_run(details, layout, ladder, cell, run)
    if is_new_run and has_news:
        run[_LATEST] = _find_cell(cells, run, rung, row)
        cell = cells[int(run[_LATEST])]
    cell[_ABOVE] += above
    cell[_BELOW] += below
    run[_NEW_ABOVE] += above
    run[_NEW_BELOW] += below
    for visit in range(0 if has_news else 1, 1 + min(revisits, 2 * int(run[USED]) - 2)):
        if visit:
            run[_REVISITED] = (run[_REVISITED] + 1) % run[USED]
            cell = cells[int(run[_REVISITED])]
        law = _measure_cell(joint, layout, ladder, bench, cell)
        offset = details_at(details, layout, cell[CELL_FIELDS:], _knot(ladder, cell))
        if is_new_run and not visit:
            run[_MEAN], run[_VARIANCE] = law[0] + offset[0], law[1] + offset[1]
        _refit(joint, bench.form, cell, law, offset)
