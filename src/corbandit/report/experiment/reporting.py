"""Working out an experiment's report."""

import logging
from collections import Counter
from statistics import fmean
from typing import Any

import numpy as np

from corbandit.analysis.estimation.estimate import MAX_OBSERVATIONS, estimate_from_counts
from corbandit.analysis.estimation.estimates import Estimate
from corbandit.analysis.estimation.from_belief import estimate_from_belief
from corbandit.analysis.estimation.intervals import share_intervals
from corbandit.arrays import Floats
from corbandit.beliefs.varying import Draws
from corbandit.errors import unknown
from corbandit.live.experiment.learning.drawing import doubts_table, posterior_draws
from corbandit.live.experiment.learning.teaching import Teacher
from corbandit.live.experiment.pulls import standing_pulls
from corbandit.live.experiment.state.session import Session
from corbandit.model.features import Context, Setting
from corbandit.model.flat import TOLERANCE
from corbandit.model.times import MICROSECOND, to_datetime
from corbandit.report.experiment import alerts, earnings
from corbandit.report.experiment.census import Census
from corbandit.report.experiment.contents import (
    ArmReport,
    ClockRepair,
    CurvePoint,
    GroupReport,
    Period,
    Report,
    StateReport,
)

_LEVEL = 0.95  # of `estimate`'s intervals

_log = logging.getLogger("corbandit")


class Reporter:
    """The report for one context and group. With neither, it is for a typical pull."""

    def __init__(self, session: Session, context: Context = (), group: str | None = None) -> None:
        session.close_windows()
        self._session, self._model, settings = session, session.current_model, session.settings
        self._groups = session.log.groups() if session.summary.groups else []
        if group is None and len(self._groups) == 1:
            group = self._groups[0]
        self._setting = session.setting(context, group, None)
        _warn_of_unseen_categories(session, context)
        self.census, self._takings = Census(session), earnings.Takings(session)
        for pull in standing_pulls(session):
            self.census.add(pull)
            self._takings.add(pull)
        self._steady_draws: Draws | None = None
        self._proves = settings.policy is not None and settings.policy.proves
        is_needed = settings.lets_mix_vary or self._proves
        self._learner = Teacher().informed(session, self._groups) if is_needed else None

    def report(self, name: str, created: int, with_groups: bool = True) -> Report:
        session, census = self._session, self.census
        summary, settings, model = session.summary, session.settings, self._model
        found, drawn = self._posterior()
        period, traffic = census.traffic()
        arms = self._arms(found, drawn.means, traffic)
        observations, proof = int(census.counts.sum()), self._proof()
        best = min((arm for arm in arms if not arm.retired), key=lambda arm: arm.expected_loss)
        best = next((arm for arm in arms if arm.name == proof["proven"]), best)
        uplift, earned_by_period = self._takings.against_baseline(self._draws)
        warning = None if found.check.passed else found.check.message
        belief = self._learner and self._learner.belief
        return Report(
            name=name,
            description=model.description,
            problem=str(model.problem.get("kind")) if model.problem else None,
            policy=settings.label,
            created=to_datetime(created),
            updated=to_datetime(summary.time),
            window=None if settings.window is None else settings.window * MICROSECOND,
            silence=settings.silence,
            half_life=None if settings.half_life is None else settings.half_life * MICROSECOND,
            floor=settings.floor,
            decisions=summary.decisions,
            observations=observations,
            silent=census.silent,
            pending=census.pending,
            without_decision=summary.undecided,
            late=summary.late,
            corrected=summary.corrected,
            voided=summary.voided,
            refused=summary.refused,
            last_refusal=summary.last_refusal,
            recommended=best.name if observations else None,
            probability_best=best.probability_best if observations else None,
            expected_loss=best.expected_loss if observations else None,
            **proof,
            level=_LEVEL,
            arms=arms,
            mix=_mix(found, drawn.mixes),
            indistinguishable=tuple(group.states for group in found.groups),
            warning=warning,
            period=period * MICROSECOND,
            traffic=traffic,
            terms=dict(model.line.terms) if model.line else {},
            features=dict(settings.features.kinds),
            context=settings.features.by_name(self._setting.context),
            group=self._setting.group,
            groups=tuple(map(self._group, self._groups)) if with_groups else (),
            effects=tuple(belief.effects(self._setting.group)) if belief else (),
            curve=self._curve(drawn.mixes),
            baseline=settings.baseline_of(self._setting.group),
            holdout=settings.holdout,
            max_step=settings.max_step,
            earned=self._takings.earned,
            uplift=uplift,
            earnings=earned_by_period,
            concluded=summary.is_concluded,
            concluded_arm=summary.concluded_arm,
            alerts=tuple(alert.message for alert in self._alerts(warning)),
            clock_repairs=tuple(map(self._clock_repair, summary.clock_repairs)),
        )

    @property
    def heard(self) -> int | None:
        """When a result was last reported or, if decisions have had none, when they began."""
        session = self._session
        if session.summary.is_concluded or not session.summary.decisions:
            return None
        first = session.log.first_decision_after(-(2**63), 1)
        return max(self.census.last_report or -(2**63), first.time) if first else None

    def _alerts(self, warning: str | None) -> list[alerts.Alert]:
        session = self._session
        patience = alerts.patience(self.census.report_days, session.settings.window)
        return [
            *alerts.quiet(session.now, self.heard, patience),
            *alerts.refusals(session.log, session.summary.head, session.now),
            *alerts.failed_check(warning),
            *alerts.clock(session.clock, session.summary.time),
        ]

    def _posterior(self) -> tuple[Estimate, Draws]:
        """`estimate`'s intervals, and the draws behind them.

        Its best fit isn't used: after two refusals, that says a price pays nothing.
        """
        model, seed = self._model, self._session.settings.seed
        belief = self._learner and self._learner.belief
        counts = self.census.counts if belief else self._session.cell_counts()
        counts = counts / max(1, 2 * counts.sum() / MAX_OBSERVATIONS)
        if belief:
            varies = self.census.varies
            return estimate_from_belief(
                model, belief, self._setting, counts, varies=varies, seed=seed
            )
        doubt, half_lives = doubts_table(self._session), self._half_lives()
        return estimate_from_counts(model, counts, seed=seed, doubt=doubt, half_lives=half_lives)

    def _half_lives(self) -> float | None:
        session, half_life = self._session, self._session.settings.half_life
        return half_life and (session.now - session.log.at(1).time) / half_life

    def _draws(self, setting: Setting) -> Draws:
        """A few, for one of many settings. One steady mix serves them all."""
        payoff = self._model.payoff
        if self._steady_draws is not None:
            return self._steady_draws
        drawn = posterior_draws(self._session, self._learner, setting, payoff, earnings.DRAWS)
        self._steady_draws = None if self._session.settings.lets_mix_vary else drawn
        return drawn

    def _arms(
        self, found: Estimate, means: Floats, traffic: tuple[Period, ...]
    ) -> tuple[ArmReport, ...]:
        model, retired = self._model, set(self._session.summary.retired)
        decisions = sum((Counter(period.decisions) for period in traffic), Counter[str]())
        standing = (figures.tolist() for figures in self._standing(means))
        counts = np.split(self.census.counts, model.feedback.first_cell[1:-1])
        rows = zip(model.table, found.arms.values(), counts, *standing, strict=True)
        return tuple(
            ArmReport(
                name=arm.name,
                value=arm.value,
                retired=arm.name in retired,
                decisions=decisions[arm.name],
                observations=int(seen.sum()),
                outcomes={arm.label(at): int(seen[at]) for at in np.flatnonzero(seen).tolist()},
                mean=mean,
                low=min(estimate.low, mean),
                high=max(estimate.high, mean),
                probability_best=chance,
                expected_loss=loss,
            )
            for arm, estimate, seen, mean, chance, loss in rows
        )

    def _standing(self, means: Floats) -> tuple[Floats, Floats, Floats]:
        """Each arm's mean and, against the active arms, its chance of being best and expected loss.

        All three average the same draws, so the arm with the highest mean has the least loss.
        """
        active = self._session.active
        losses = means[:, active].max(axis=1, keepdims=True) - means
        losses[losses <= TOLERANCE * self._model.reward_span] = 0
        wins = active & (losses == 0)
        chances = wins / wins.sum(axis=1, keepdims=True)
        return means.mean(axis=0), chances.mean(axis=0), losses.mean(axis=0)

    def _group(self, group: str) -> GroupReport:
        drawn = self._draws(self._session.setting(self._setting.context, group, None)).means
        means, chances, losses = self._standing(drawn)
        best = int(np.where(self._session.active, losses, np.inf).argmin())
        low, high = np.quantile(drawn[:, best], [0.025, 0.975]).tolist()
        return GroupReport(
            name=group,
            observations=self.census.by_group[group],
            baseline=self._session.settings.baseline_of(group),
            recommended=self._model.arms[best],
            probability_best=float(chances[best]),
            mean=float(means[best]),
            low=min(low, float(means[best])),
            high=max(high, float(means[best])),
        )

    def _curve(self, mixes: Floats) -> tuple[CurvePoint, ...]:
        if self._model.line is None:
            return ()
        reached = np.clip(1 - np.cumsum(mixes, axis=1)[:, :-1], 0, 1)
        means, (lows, highs) = reached.mean(axis=0), share_intervals(reached)
        columns = (
            self._model.line.thresholds,
            means,
            np.minimum(lows, means),
            np.maximum(highs, means),
        )
        return tuple(CurvePoint(*point) for point in np.column_stack(columns).tolist())

    def _proof(self) -> dict[str, Any]:
        """Whoever voids a decision has seen its result, which can bias any proof."""
        if not self._proves or self._learner is None:
            return dict.fromkeys(("proven", "delta", "epsilon"))
        answer, options = self._learner.answer(), self._learner.policy.options
        is_proven = answer is not None and not self._session.summary.voided_decisions
        proven = self._model.arms[answer or 0] if is_proven else None
        return {"proven": proven, "delta": options.get("delta"), "epsilon": options.get("epsilon")}

    def _clock_repair(self, seq: int) -> ClockRepair:
        event = self._session.log.at(seq)
        with event.being_read():
            ahead = event.content["ahead"] * MICROSECOND
            return ClockRepair(to_datetime(event.time), event.content["events"], ahead)


def _warn_of_unseen_categories(session: Session, context: Context) -> None:
    for name, value in session.settings.features.by_name(context).items():
        seen = session.summary.vocabulary.categories[name]
        if isinstance(value, str) and value not in seen:
            hint = unknown(name, value, sorted(seen))
            _log.warning("The report is for a typical %s, since no pull has this: %s", name, hint)


def _mix(found: Estimate, mixes: Floats) -> tuple[StateReport, ...]:
    shares = dict(zip(found.states, mixes.mean(axis=0).tolist(), strict=True))
    for group in found.groups:
        shares |= dict.fromkeys(group.states, fmean(shares[name] for name in group.states))
    return tuple(
        StateReport(name, shares[name], min(state.low, shares[name]), max(state.high, shares[name]))
        for name, state in found.states.items()
    )
