"""An experiment's report: an estimate from its belief, with its traffic and its earnings."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from corbandit.analysis.estimation.estimates import Estimate
from corbandit.analysis.estimation.from_outlook import estimate_from_outlook
from corbandit.arrays import Floats
from corbandit.beliefs.belief import Outlook
from corbandit.beliefs.forecasts import Forecaster
from corbandit.errors import unknown
from corbandit.live.experiment.accounts import Accounts
from corbandit.live.experiment.pulls import standing_pulls
from corbandit.live.experiment.state.session import Session
from corbandit.live.experiment.teaching import taught_learner
from corbandit.live.experiment.usual import usual_requests
from corbandit.live.outcomes import outcome_label
from corbandit.live.results import pulls_of
from corbandit.model.features import Context, Setting
from corbandit.model.names import numeric_value
from corbandit.model.times import MICROSECOND, to_datetime
from corbandit.policies.auto import start_auto
from corbandit.policies.ordering.horizons import period_length
from corbandit.report.experiment import alerts
from corbandit.report.experiment.census import Census
from corbandit.report.experiment.contents import (
    ArmReport,
    ClockRepair,
    CurvePoint,
    GroupReport,
    Leftover,
    Report,
    StateReport,
)
from corbandit.report.experiment.earnings import holdout_share, stock_keeps, takings
from corbandit.report.experiment.groups import group_report
from corbandit.report.experiment.outlooks import FEW_DRAWS, View, Viewpoint, served
from corbandit.report.nouns import nouns_for
from corbandit.store.events import Event

_LEVEL = 0.95  # of every interval
_DRAWS = 1_000
_GROUP_DRAWS = 10_000  # that the groups share

_log = logging.getLogger("corbandit")


class Reporter:
    """The report for one context and group. With neither, it is for a typical pull."""

    def __init__(self, session: Session, context: Context = (), group: str | None = None) -> None:
        self._session, self._offering = session, session.offering
        self._problem = line.kind if (line := self._offering.model.line) else None
        self._pulls, self.census = list(standing_pulls(session)), Census()
        for pull in self._pulls:
            self.census.add(pull)
        pulled = session.log.groups() if session.summary.groups else []
        self._groups = list(dict.fromkeys([*pulled, *self._offering.items]))
        if group is None and len(self._groups) == 1:
            group = self._groups[0]
        # A half-life fades results as time passes. Else the latest day with results is meant.
        day = session.present.day if session.settings.half_life else None
        self._setting = Setting(context, group, day)
        self._results = [r for r in self.census.results if group in (None, r.setting.group)]
        self._facts = pulls_of(self.census.results, self._offering.features)
        self._warn_of_unseen_categories()
        self._viewpoint = Viewpoint(session, self._belief())

    def report(self, name: str, created: int) -> tuple[Report, list[alerts.Alert]]:
        """The report, and those of its alerts that follow from the results and not the time."""
        session, census, offering = self._session, self.census, self._offering
        summary, settings, group = session.summary, session.settings, self._setting.group
        [view] = self._viewpoint.views([self._typical()], [self._other_arms()], _DRAWS)
        found = self._estimate(view)
        arms, proof = self._arms(view, found), self._proof()
        best_name = proof["proven"] or offering.name(view.best_arm)
        best = next(arm for arm in arms if arm.name == best_name)
        observations, (period, traffic) = census.by_group.total(), census.traffic()
        own, groups = group_report(session, census, group, view), self._each_group(view)
        # What to order for a shelf that keeps depends on what is on it, so that is left to a plan.
        keeps = any(stock_keeps(each.terms) for each in (own, *groups))
        recommends = observations and not keeps and self._is_on_offer(offering.arm(best_name, True))
        warning = None if found.check.passed else found.check.message
        findings = self._findings(() if keeps else groups or (own,), warning)
        all_alerts = (
            *alerts.quiet(session.now, self.heard, self.patience),
            *alerts.refusals(session.log, summary.head, session.now),
            *findings,
            *alerts.clock(session.now, summary.time),
        )
        belief = self._viewpoint.belief
        report = Report(
            name=name,
            description=offering.current_model.description,
            problem=self._problem,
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
            last_refusal=session.last_refusal,
            recommended=best.name if recommends else None,
            probability_best=best.probability_best if recommends else None,
            expected_loss=best.expected_loss if recommends else None,
            **proof,
            level=_LEVEL,
            arms=arms,
            mix=_mix(found),
            indistinguishable=tuple(alike.states for alike in found.groups),
            warning=warning,
            period=period,
            traffic=traffic,
            terms=own.terms,
            features=dict(offering.features.kinds),
            context=offering.features.by_name(self._setting.context),
            group=group,
            groups=() if keeps else groups,
            effects=tuple(belief.effects(group)),
            curve=_curve(view.outlook) if self._problem else (),
            baseline=own.baseline,
            holdout=holdout_share(session, self._pulls),
            holdout_by=self._holdout_by(),
            max_step=settings.max_step,
            limit=None if keeps else own.limit,
            elasticity=own.elasticity if group or not groups else None,
            leftovers=self._leftovers(),
            stock_keeps=keeps,
            **takings(session, self._pulls, self._viewpoint)._asdict(),
            concluded=summary.is_concluded,
            concluded_arm=summary.concluded_arm,
            alerts=tuple(alert.message for alert in all_alerts),
            clock_repairs=tuple(map(_clock_repair, map(session.log.at, summary.clock_repairs))),
            period_days=period_length(belief) if isinstance(belief, Forecaster) else 1,
        )
        return report, findings

    @property
    def heard(self) -> int | None:
        """Since when a result has been awaited, if one is."""
        summary = self._session.summary
        return self.census.heard if summary.decisions and not summary.is_concluded else None

    @property
    def patience(self) -> int:
        return alerts.patience(self.census.report_days, self._session.settings.window)

    def _typical(self) -> Setting:
        """An open shelf has no prices but its items' own, so the busiest one stands for all."""
        setting, busiest = self._setting, self.census.by_group.most_common(1)
        if self._problem == "shelf_pricing" and setting.group is None and busiest:
            return setting._replace(group=busiest[0][0])
        return setting

    def _is_on_offer(self, arm: float) -> bool:
        """A typical pull has the model's own list, which no item of a catalogue may use."""
        if self._typical().group is not None or not self._groups or self.census.by_group[None]:
            return True
        menus = usual_requests(self._session, self._groups).by_menu()
        return any(menu.allows(arm) for menu, _ in menus)

    def _belief(self) -> Any:
        """`auto`'s own. Any other policy's results are shown to a fresh one."""
        policy = self._session.settings.policy
        if policy is not None and policy.name == "auto":
            return taught_learner(self._session).belief
        learner = start_auto(self._offering.setup)
        learner.teach(self._facts)
        return learner.belief

    def _estimate(self, view: View) -> Estimate:
        model, seed = self._offering.current_model, self._session.settings.seed
        return estimate_from_outlook(model, view.outlook, self._facts, terms=view.terms, seed=seed)

    def _leftovers(self) -> tuple[Leftover, ...]:
        accounts, day, group = Accounts(), self._session.present.day, self._setting.group
        accounts.catch_up(self._session)
        return tuple(
            Leftover(name, of.limit.amount, of.left(day), of.left(day) - of.free(day))
            for name, of in accounts.by_group.items()
            if group is None or of is accounts.of(group)
        )

    def _other_arms(self) -> set[float]:
        """Those that have a row although they can't be chosen here."""
        offering, is_catalogue = self._offering, self._setting.group is None and self._groups
        used = {result.arm for result in self._results if result.arm is not None}
        if self._setting.group is not None:
            return used
        listed = {offering.arm(name) for name in (*offering.model.arms, *offering.retired)}
        return listed if is_catalogue else listed | used

    def _arms(self, view: View, found: Estimate) -> tuple[ArmReport, ...]:
        offering, group = self._offering, self._setting.group
        decisions = Counter(
            pull.first.arm
            for pull in self._pulls
            if pull.first.was_chosen and group in (None, pull.first.group)
        )
        seen: defaultdict[float | None, Counter[float]] = defaultdict(Counter)
        for result in self._results:
            seen[result.arm][result.outcome] += result.count
        columns = view.standings._replace(expected_loss=self._losses(view))[:-1]
        rows, eligible = {}, set(view.outlook.arms[view.eligible].tolist())
        for arm, mean, low, high, chance, loss in np.column_stack(columns).tolist():
            name = offering.name(arm)
            if group is not None and not (seen[arm] or decisions[name] or arm in eligible):
                continue
            if name in found.arms:  # it may allow for more, where the results can't fix a mean
                low, high = min(low, found.arms[name].low), max(high, found.arms[name].high)
            outcomes = {
                outcome_label(offering.model, arm, outcome): count
                for outcome, count in sorted(seen[arm].items())
            }
            traffic = name in offering.retired, decisions[name], seen[arm].total(), outcomes
            rows[name] = ArmReport(
                name, numeric_value(name), *traffic, mean, low, high, chance, loss
            )
        is_as_listed = rows.keys() == set(offering.model.arms)
        return tuple(rows[name] for name in (offering.model.arms if is_as_listed else rows))

    def _losses(self, view: View) -> Floats:
        """Fixing an arm gives up a choice for each context, group and weekday that is served."""
        traffic = served(self._results, self._setting)
        if len(traffic) <= 1:
            return view.standings.expected_loss
        return self._viewpoint.losses_from_fixing(view.outlook.arms, traffic)

    def _each_group(self, own: View) -> tuple[GroupReport, ...]:
        settings = [self._setting._replace(group=group) for group in self._groups]
        draws = min(max(_GROUP_DRAWS // max(len(settings), 1), FEW_DRAWS // 3), _DRAWS)
        views = zip(self._groups, self._viewpoint.views(settings, draws=draws), strict=True)
        return tuple(
            group_report(self._session, self.census, of, own if of == self._setting.group else view)
            for of, view in views
        )

    def _findings(self, groups: Sequence[GroupReport], warning: str | None) -> list[alerts.Alert]:
        latest = np.fmax.reduce(self._facts.situations.days, initial=-math.inf)
        due = (self.census.heard or 0) - self.patience
        older = (
            pull for pull in self._pulls if pull.first.was_chosen and pull.first.happened < due
        )
        return [
            *alerts.unanswered([pull.status == "pending" for pull in older]),
            *alerts.failed_check(warning),
            *alerts.strangers(self._groups, self._offering.items),
            *alerts.absentees(self._session.settings.held_out_groups, self.census.decided),
            *alerts.unmeasured(self._lacking_lots()),
            *alerts.uncompared(groups, self._offering.baseline is not None),
            *alerts.limits(groups, self._problem, nouns_for(self._problem)),
            *alerts.changes(self._viewpoint.belief.changes(), latest, self._problem),
        ]

    def _lacking_lots(self) -> list[bool]:
        """A customer's or a group's lot covers its later decisions, so only single ones count."""
        settings, is_open = self._session.settings, not self._session.summary.is_concluded
        if not (settings.holdout and is_open and self._holdout_by() == "decision"):
            return []
        made = (pull for pull in self._pulls if pull.first.was_chosen and pull.baseline is not None)
        return [pull.first.holdout is None for pull in made]

    def _holdout_by(self) -> Any:
        has_customers = any(pull.first.customer for pull in self._pulls if pull.first.was_chosen)
        by = self._session.settings.holdout_by
        return "customer" if has_customers and by == "decision" else by

    def _proof(self) -> dict[str, Any]:
        """Whoever voids a decision has seen its result, which can bias any proof."""
        session, policy = self._session, self._session.settings.policy
        if policy is None or not policy.proves:
            return dict.fromkeys(("proven", "delta", "epsilon"))
        answer = None if session.summary.voided_decisions else taught_learner(session).answer()
        proven = None if answer is None else self._offering.name(answer)
        return {"proven": proven, **{at: policy.options.get(at) for at in ("delta", "epsilon")}}

    def _warn_of_unseen_categories(self) -> None:
        for name, value in self._offering.features.by_name(self._setting.context).items():
            seen = getattr(self._facts.situations.context.get(name), "names", ())
            if isinstance(value, str) and value not in seen:
                hint = unknown(name, value, sorted(seen))
                _log.warning(
                    "The report is for a typical %s, as no result has this: %s", name, hint
                )


def _clock_repair(event: Event) -> ClockRepair:
    with event.being_read():
        ahead = event.content["ahead"] * MICROSECOND
        return ClockRepair(to_datetime(event.time), event.content["events"], ahead)


def _curve(outlook: Outlook) -> tuple[CurvePoint, ...]:
    reached = np.clip(1 - np.cumsum(outlook.mixes, axis=1)[:, :-1], 0, 1)
    means, (lows, highs) = reached.mean(axis=0), np.quantile(reached, [0.025, 0.975], axis=0)
    columns = outlook.states[1:], means, np.minimum(lows, means), np.maximum(highs, means)
    return tuple(CurvePoint(*point) for point in np.column_stack(columns).tolist())


def _mix(found: Estimate) -> tuple[StateReport, ...]:
    """States that the results can't tell apart split their share evenly."""
    even = {
        name: alike.share / len(alike.states) for alike in found.groups for name in alike.states
    }
    shares = ((name, even.get(name, at.share or 0.0), at) for name, at in found.states.items())
    return tuple(
        StateReport(name, share, min(at.low, share), max(at.high, share))
        for name, share, at in shares
    )
