"""One group's line in a report: its best arm, and what may be holding it back."""

import numpy as np

from corbandit.live.experiment.state.session import Session
from corbandit.model.lines.stock import StockLine
from corbandit.report.experiment.census import Census
from corbandit.report.experiment.contents import GroupReport, Limit
from corbandit.report.experiment.outlooks import View

_LIKELY = 0.75
_MANY_STEPS = 5  # decisions that the step limit needs to reach the best


def group_report(session: Session, census: Census, group: str | None, view: View) -> GroupReport:
    offering, found, best = session.offering, view.standings, view.standings.best
    line, limit = offering.model.line, None
    if census.by_group[group]:
        limit = _step_limit(session, census.last_arms.get(group), view) or _end_of_list(
            session, view
        )
    return GroupReport(
        name=group or "",
        observations=census.by_group[group],
        baseline=offering.baseline_of(group),
        recommended=offering.name(view.best_arm),
        probability_best=float(found.probability_best[best]),
        mean=float(found.mean[best]),
        low=float(found.low[best]),
        high=float(found.high[best]),
        terms=line.with_terms(view.terms).terms if line else {},
        limit=limit,
        held_out=session.settings.holds_out(group),
        elasticity=view.elasticity,
    )


def _step_limit(session: Session, last: float | None, view: View) -> Limit | None:
    most, offered = session.settings.max_step, view.menu.offered
    if not most or last is None or session.summary.concluded_arm:
        return None
    ends = np.array([last, view.best_arm])
    places = ends if offered is None else np.searchsorted(offered, ends)
    return "step" if np.ptp(places) > most * _MANY_STEPS else None


def _end_of_list(session: Session, view: View) -> Limit | None:
    line, offered, best = session.offering.model.line, view.menu.offered, view.best_arm
    lowest, highest = view.menu[2:] if offered is None else (offered[0], offered[-1])
    if isinstance(line, StockLine):
        return "highest" if best + 1 > highest and _would_sell_more(view) else None
    if (past := view.elasticity) and not past.lowest_price <= best <= past.highest_price:
        return "untried"
    if not line or lowest == highest or view.standings.probability_best.max() < _LIKELY:
        return None
    return "highest" if best >= highest else "lowest" if best <= lowest else None


def _would_sell_more(view: View) -> bool:
    """Whether one more unit than the best quantity would pay for itself."""
    outlook, terms = view.outlook, view.terms
    sells = outlook.mixes[:, outlook.states > view.best_arm].sum(axis=1).mean()
    return bool(sells * (terms["price"] - terms["salvage"]) > terms["cost"] - terms["salvage"])
