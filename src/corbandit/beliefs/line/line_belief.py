"""What the beliefs about offers and about demand have in common: groups, periods and saving."""

import copy
import json
import math
from abc import abstractmethod
from functools import partial
from typing import Any

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.line.design import LEVEL, SHOCK, Design
from corbandit.beliefs.line.details import refit_details, start_details, sum_details
from corbandit.beliefs.line.drift import FADE, LONGEST_GAP
from corbandit.beliefs.line.effects import find_effects
from corbandit.beliefs.line.expectations import Priors
from corbandit.beliefs.line.parts import GroupPart, dump_fields, load_fields
from corbandit.beliefs.line.weights import Weights
from corbandit.beliefs.varying import Effect, Part, VaryingBelief
from corbandit.model.features import Lesson, Setting
from corbandit.model.line import Line
from corbandit.model.payoff import Payoff
from corbandit.numerics.compiling import compile_entry
from corbandit.numerics.rng import Rng

_sum_details = compile_entry(sum_details, "a context's details")

_EFFECT_DRAWS = 400
_LATE = 2  # days; a result that is no later than this joins the open period
_REVIEW_GROWTH = 1.2
_SPELL_KEPT = 0.75  # from one day to the next


class LineBelief(VaryingBelief):
    """A regression with Gaussian weights, which drift from day to day. docs/auto.md explains it."""

    def __init__(self, design: Design, priors: Priors, knots: int) -> None:
        self._design, self._weights = design, Weights(design, priors)
        self._details = start_details(len(design.names), knots, priors.details)
        self._groups: dict[str | None, GroupPart] = {}
        self._latest: tuple[Any, ...] = ((), -1)  # the last lesson's setting and arm
        self._groups[None] = self._new_group(None)

    def learn(self, lesson: Lesson) -> None:
        if not any(count for _, count in lesson.counts):
            return
        context, group, time, baseline = lesson.setting
        self._weights.shared.has_baselines |= baseline is not None
        day = None if time is None else math.floor(time)
        latest, self._latest = self._latest, ((*context, group, day), lesson.arm)
        self._design.note(context, is_repeat=latest[0] == self._latest[0])
        if len(self._design.layout.families) > len(self._weights.shared.mean):
            self._weights.grow()
        own = self._groups[group] = self._group(group)
        if day is not None and not own.period - _LATE <= day <= own.period:
            self._open_period(own, day)
        # A run of like lessons may be lopsided until it ends, so priors are judged only between.
        if latest != self._latest:
            self._review(own, group)
        self._teach(own, self._design.row(context, is_lesson=True), lesson)

    def rough_means(self, setting: Setting, payoff: Payoff, count: int, rng: Rng) -> Floats:
        means = self._rough_means(setting, payoff, count, rng)
        if setting.baseline is not None and not self._group(setting.group).runs:
            # A group starts at its baseline, and moves only once it has a result of its own.
            means[:, setting.baseline] = np.nextafter(means.max(axis=1), np.inf)
        return means

    def effects(self, group: str | None) -> list[Effect]:
        own = self._group(group)
        mean, cov = self._weights.law(own, np.eye(len(self._weights.shared.mean)))
        weights = np.random.default_rng(0).multivariate_normal(
            mean, cov, _EFFECT_DRAWS, check_valid="ignore", method="eigh"
        )
        return list(find_effects(self._design, partial(self._mean_values, own, weights)))

    def dump(self, group: str | None) -> Part:
        own = dump_fields(self._groups.get(group) or self._new_group(group), "own_")
        if group is not None:
            return own
        entries = np.flatnonzero(self._details.table[:, 0])
        return {
            **own,
            **dump_fields(self._weights.shared, "shared_"),
            **self._design.dump(),
            "detail_entries": entries,
            "details": self._details.table[entries].T.copy(),
            "detail_variances": self._details.variances.copy(),
            "latest": np.array([json.dumps(self._latest)]),
        }

    def load(self, group: str | None, part: Part) -> None:
        own = self._groups[group] = GroupPart()
        load_fields(own, "own_", part)
        if group is None:
            load_fields(self._weights.shared, "shared_", part)
            self._design.load(part)
            self._details.table[:] = 0
            self._details.table[part["detail_entries"]] = part["details"].T
            self._details.variances[:] = part["detail_variances"]
            setting, arm = json.loads(part["latest"].item())
            self._latest = tuple(setting), arm

    @abstractmethod
    def _rough_means(self, setting: Setting, payoff: Payoff, count: int, rng: Rng) -> Floats: ...

    @abstractmethod
    def _mean_values(self, own: GroupPart, weights: Floats, row: Floats) -> Floats:
        """A row's mean hidden value under each draw of the group's weights."""

    @abstractmethod
    def _teach(self, own: GroupPart, row: Floats, lesson: Lesson) -> None:
        """Take in a lesson, as part of the group's open period."""

    @abstractmethod
    def _close_period(self, own: GroupPart) -> tuple[float, float] | None:
        """Settle the period's results. Returns its surprise and that surprise's noise, if any."""

    def _spell_variance(self, own: GroupPart) -> float:
        """The variance of a good or bad spell: a shock that lasts for some days."""
        return 0.0

    def _offsets(self, row: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance of a row's details, at each knot."""
        means, variances = np.zeros((2, self._details.widths[0]))
        _sum_details(self._details, self._design.layout, row, means, variances)
        return means, variances

    def _group(self, group: str | None) -> GroupPart:
        """The group's part, or a stand-in if it is new or lacks columns. Nothing is changed."""
        own = self._groups.get(group) or self._new_group(group)
        if self._weights.is_behind(own):
            own = copy.copy(own)
            self._weights.catch_up(own, departs=group is not None)
        return own

    def _new_group(self, group: str | None) -> GroupPart:
        own = GroupPart()
        self._weights.catch_up(own, departs=group is not None)
        return own

    def _group_at(self, setting: Setting) -> GroupPart:
        """The group's part as it will stand at the setting's time."""
        own = self._group(setting.group)
        if setting.time is not None and math.floor(setting.time) > own.latest:
            days, own = min(math.floor(setting.time) - own.latest, LONGEST_GAP), copy.copy(own)
            self._weights.loosen(own, days * own.rate * self._weights.priors.drift)
        return own

    def _open_period(self, own: GroupPart, day: int) -> None:
        weights, shock = self._weights, float(own.priors[SHOCK])
        if (result := self._close_period(own)) and shock:
            credit = own.drift.score(*result, shock)
            weights.shared.credit = FADE * weights.shared.credit + credit
            if own.drift.has_jumped():
                weights.loosen(own, weights.priors.jump)
                own.drift.restart(weights.priors.jump[LEVEL])
        own.rate, shock = own.drift.rates(weights.shared.credit, weights.priors.shock_lean)
        if day > own.latest:
            days = min(day - own.latest, LONGEST_GAP)
            weights.loosen(own, days * own.rate * weights.priors.drift)
            own.drift.wait(days, own.rate)
        spell = self._spell_variance(own)
        shock = max(shock, spell)
        weights.renew_shock(own, shock, kept_shock(own, day))
        own.lingering = spell / shock
        own.period = float(day)
        own.latest = own.latest if own.latest > day else own.period

    def _review(self, own: GroupPart, group: str | None) -> None:
        """Fit the priors again whenever the results have grown by a fixed factor."""
        shared = self._weights.shared
        shared.runs += 1
        own.runs += 1
        if shared.runs >= shared.review_at:
            shared.review_at = math.ceil(_REVIEW_GROWTH * shared.runs)
            self._weights.refit_shared(own)
            refit_details(self._details, self._weights.priors.details)
        if group is not None and own.runs >= own.review_at:
            own.review_at = math.ceil(_REVIEW_GROWTH * own.runs)
            self._weights.refit_own(own)


def kept_shock(own: GroupPart, time: float) -> float:
    """How much of the open period's shock is left at another time."""
    return own.lingering and own.lingering * _SPELL_KEPT ** abs(math.floor(time) - own.period)


def as_line(payoff: Payoff) -> Line:
    assert isinstance(payoff, Line), "a model on a line pays by its line"
    return payoff


def generator_from(rng: Rng) -> np.random.Generator:
    return np.random.default_rng(int(rng.random() * 2**53))
