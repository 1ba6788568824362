"""The belief for pricing and bidding, where a pull shows only which side of it the value fell.

    log-odds that the value reaches an offer = level - slope * u + curve * u^2 + steps + details

Here u is the offer's logarithm. There is a step between each offer and the next, so enough results
can give the curve any shape. Nothing holds the level near a half, so it suits a conversion of 0.1%.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from scipy.special import expit

from corbandit.arrays import Floats
from corbandit.beliefs.line.baseline import heed_baseline_offer
from corbandit.beliefs.line.cells import (
    CELL_FIELDS,
    RUN_FIELDS,
    USED,
    Bench,
    Ladder,
    learn_offer,
)
from corbandit.beliefs.line.curves import Curve, draw_curves, find_curve
from corbandit.beliefs.line.design import CURVE, SHOCK, Design
from corbandit.beliefs.line.expectations import offer_priors
from corbandit.beliefs.line.line_belief import LineBelief, as_line
from corbandit.beliefs.line.parts import GroupPart, padded
from corbandit.beliefs.varying import Draws
from corbandit.model.features import Features, Lesson, Setting
from corbandit.model.line import Line
from corbandit.model.payoff import Payoff
from corbandit.numerics.compiling import compile_entry
from corbandit.numerics.rng import Rng

_learn_offer = compile_entry(learn_offer, "learning from offers")
_find_curve = compile_entry(find_curve, "the demand curve")
_draw_curves = compile_entry(draw_curves, "draws of the demand curve")

_MOST_KNOTS = 40
_SHARED_CELL_ROOM, _GROUP_CELL_ROOM = 16_000, 2_000  # numbers
_REVISITS = 2  # other cells, for each of a lesson's first few customers
_ODD = 3.0  # deviations, from which a period counts as odd

# Most choices draw at a share of the posterior's spread. The rest are bold, against locking in.
_HONEST, _TIMID = np.ones(1), 0.4
_LEAST_BOLD = 10  # in a hundred
_EARLY, _TRIAL, _NEAR_BASELINE = 10, 60, 300  # runs of lessons


class OfferBelief(LineBelief):
    def __init__(self, line: Line, features: Features) -> None:
        self._line = line
        self._ladder, span = _ladder(line)
        knots, terms = self._ladder.basis.shape
        design = Design(features, terms - 2)
        super().__init__(design, offer_priors(design, span), knots)
        places = self._ladder.positions[self._ladder.rungs]
        # Each arm's log-odds as a sum of the terms.
        self._forms = np.array(
            [np.interp(places, range(knots), term) for term in self._ladder.basis.T]
        ).T
        self._room_for = 0
        self._make_scratch()

    def draws(self, setting: Setting, payoff: Payoff, count: int, rng: Rng) -> Draws:
        reached = self._reached(setting, payoff, count, rng, _HONEST)
        mixes = -np.diff(reached, axis=1, append=0.0)
        return Draws(np.maximum(mixes, 0), as_line(payoff).expected_above(reached))

    def _rough_means(self, setting: Setting, payoff: Payoff, count: int, rng: Rng) -> Floats:
        runs, spread = self._weights.shared.runs, _TIMID
        bold = _LEAST_BOLD + (100 - _LEAST_BOLD) / (1 + (1 + runs) / _EARLY)
        if setting.baseline is not None:
            # A bold draw may go far from the baseline. A few test the hint at the start, on behalf
            # of all groups, and after that a group can afford them only in time.
            own, spread = self._group(setting.group).runs, _TIMID / 2
            bold *= max(own / (own + _NEAR_BASELINE), 0.5 / (1 + runs / _TRIAL))
        reached = self._reached(setting, payoff, count, rng, _spreads(spread, int(bold)))
        return as_line(payoff).expected_above(reached)

    def _mean_values(self, own: GroupPart, weights: Floats, row: Floats) -> Floats:
        """A value counts as the highest offer that it reaches, since no result shows more."""
        ladder = self._ladder
        terms = np.hstack(
            [weights @ self._design.sums(row).T, weights[:, CURVE : 1 + ladder.basis.shape[1]]]
        )
        reached = expit(terms @ ladder.basis.T + self._offsets(row)[0])
        values = np.interp(range(len(ladder.basis)), ladder.positions, self._line.thresholds)
        return np.asarray(reached @ np.diff(values, prepend=0))

    def _reached(
        self, setting: Setting, payoff: Payoff, count: int, rng: Rng, spreads: Floats
    ) -> Floats:
        """Draws of each state's chance of being reached."""
        own, row = self._group_at(setting), self._design.row(setting.context)
        # A choice may use what today's customers share. A report is about a usual day.
        is_today = setting.time is not None and math.floor(setting.time) == own.period
        with_shock = is_today and spreads is not _HONEST
        self._make_scratch()
        joint, bench, curve = self._weights.joint(own), self._bench, self._curve
        _find_curve(joint, self._design.layout, self._details, bench, curve, row, with_shock)
        if setting.baseline is not None:
            heed_baseline_offer(
                curve.mean, curve.cov, self._forms, as_line(payoff), setting.baseline
            )
        reached = np.empty((count, len(self._ladder.rungs) + 1))
        _draw_curves(self._ladder.positions, curve, spreads, rng, reached)
        return reached

    def _teach(self, own: GroupPart, row: Floats, lesson: Lesson) -> None:
        counts = [0.0, 0.0]
        for outcome, count in lesson.counts:
            counts[outcome] += count
        below, above = counts
        if not len(own.cells):
            own.cells, own.run = np.zeros((1, CELL_FIELDS + len(row))), np.zeros(RUN_FIELDS)
        cells, width = own.cells.shape
        room = _SHARED_CELL_ROOM if lesson.setting.group is None else _GROUP_CELL_ROOM
        if own.run[USED] == cells and 2 * cells * width <= room:
            own.cells = padded(own.cells, 2 * cells, width)
        revisits = _REVISITS * min(int(above + below), 8)
        self._count(own, row, lesson.arm, above, below, revisits)

    def _count(self, own: GroupPart, row: Floats, *news: Any) -> None:
        self._make_scratch()
        fixed = self._design.layout, self._ladder, self._details, self._bench
        _learn_offer(self._weights.joint(own), *fixed, own.cells, own.run, row, *news)

    def _close_period(self, own: GroupPart) -> tuple[float, float] | None:
        if not len(own.cells):
            return None
        row, cells = own.cells[0, CELL_FIELDS:], int(own.run[USED])
        self._count(own, row, 0, 0.0, 0.0, cells)
        result = self._surprise(own)
        if result and result[0] ** 2 > _ODD**2 * (result[1] + own.priors[SHOCK]):
            # So odd a day is put down to its own shock. If the next agrees, the level has jumped.
            self._weights.change_own_prior(own, SHOCK, result[0] ** 2)
        own.cells, own.run = np.zeros((0, 0)), np.zeros(0)
        return result

    def _surprise(self, own: GroupPart) -> tuple[float, float] | None:
        """What the results alone say of the period's shock: a mean and a variance."""
        (mean, variance), prior = self._weights.shock(own), own.priors[SHOCK]
        if variance >= prior * (1 - 1e-9):
            return None
        known = 1 - variance / prior
        return mean / known, variance / known

    def _make_scratch(self) -> None:
        if self._room_for != len(self._weights.shared.mean):
            form, (knots, terms) = self._weights.blank_form(), self._ladder.basis.shape
            self._room_for, both = len(form.shared), len(form.shared) + len(form.own)
            self._bench = Bench(form, np.zeros(self._room_for))
            self._curve = Curve(
                mean=np.zeros(terms),
                cov=np.zeros((terms, terms)),
                asks=np.zeros((terms, both)),
                gains=np.zeros((both, terms)),
                offsets=np.zeros(knots),
                offset_variances=np.zeros(knots),
                odds=np.zeros(knots),
                variances=np.zeros(knots),
                loadings=np.zeros((terms, knots)),
                basis=self._ladder.basis.T.copy(),
                order=np.zeros((knots, 3), dtype=np.int64),
                drawn=np.zeros(knots),
            )


@cache
def _spreads(timid: float, bold: int) -> Floats:
    """A hundred spreads, of which `bold` are the posterior's own, or for one of them twice that."""
    wide = min(bold // 5, 1)
    return np.repeat([timid, 1.0, 2.0], [100 - bold, bold - wide, wide])


def _ladder(line: Line) -> tuple[Ladder, float]:
    """The ladder, and how far its logarithms span."""
    values = line.thresholds
    positive = values[values > 0]
    logs = np.log(values + (positive[0] / 2 if 0 < len(positive) < len(values) else 1e-300))
    picked = np.linspace(0, len(values) - 1, min(len(values), _MOST_KNOTS)).round().astype(int)
    knots, middle = logs[picked], len(picked) // 2
    span = max(float(knots[-1] - knots[0]), 1e-9)
    along = (knots - knots[middle]) / span
    # Steps count outwards from the middle. Half of their variance goes by width, and half evenly.
    sizes = np.sqrt((np.diff(along) + 1 / max(len(knots) - 1, 1)) / 2)
    rungs, gaps = np.arange(len(knots))[:, None], np.arange(len(sizes))
    steps = sizes * ((gaps < middle) * 1.0 - (gaps < rungs))
    basis = np.column_stack([np.ones(len(knots)), -along, -(along**2), steps])
    return Ladder(basis, np.interp(logs, knots, np.arange(len(knots))), line.cuts - 1), span
