"""What the decisions earned, and what the baseline would have earned in their place."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from corbandit.analysis.uplift import Uplift, holdout_uplift, unknown_gain
from corbandit.arrays import Floats
from corbandit.beliefs.belief import Outlook
from corbandit.live.experiment.pulls import StandingPull
from corbandit.live.experiment.state.session import Session
from corbandit.model.lines.line import Line
from corbandit.model.lines.offers import BidLine, PriceLine
from corbandit.model.lines.stock import StockLine
from corbandit.model.times import to_datetime
from corbandit.report.experiment.census import periods_over, shown_time
from corbandit.report.experiment.contents import Earning
from corbandit.report.experiment.ledgers import ledger_of
from corbandit.report.experiment.outlooks import FEW_DRAWS, Viewpoint

_MOST_SETTINGS = 300  # that the belief is asked about; past it, a sample of them stands for all

_Gains = dict[int, float]  # by each decision's place in the log


class Takings(NamedTuple):
    """Past data and overrides are no part of what was earned."""

    earned: float | None  # None if some reward is hidden
    uplift: Uplift | None
    earnings: tuple[Earning, ...]


def takings(session: Session, pulls: Sequence[StandingPull], viewpoint: Viewpoint) -> Takings:
    counted = [pull for pull in pulls if pull.first.was_chosen and pull.counts]
    earned, line = math.fsum(pull.reward for pull in counted), session.offering.model.line
    # Where stock keeps, a day's order and that day's sales don't make a profit between them.
    if math.isnan(earned) or any(stock_keeps(pull.terms) for pull in counted):
        return Takings(None, None, ())
    if (share := holdout_share(session, pulls)) is not None:
        uplift, gains = _randomised(session, pulls, share)
    else:
        compared = [pull for pull in counted if pull.results and _had_baseline(session, pull)]
        uplift, gains = _modelled(compared, line, viewpoint, _doubt(session, pulls))
    period, numbers = periods_over([shown_time(pull) for pull in counted])
    sums: defaultdict[int, list[float]] = defaultdict(lambda: [0, 0.0, 0.0])
    for pull in counted:
        figures = sums[shown_time(pull) // period]
        figures[0] += pull.size
        figures[1] += pull.reward
        figures[2] += pull.reward - gains.get(pull.first.seq, 0.0)
    earnings = (
        Earning(to_datetime(number * period), int(size), reward, usual if uplift else None)
        for number in numbers
        for size, reward, usual in [sums[number]]
    )
    return Takings(earned, uplift, tuple(earnings))


def stock_keeps(terms: Mapping[str, float]) -> bool:
    return terms.get("shelf_life", 1) > 1 or terms.get("lead_time", 0) > 0


def holdout_share(session: Session, pulls: Sequence[StandingPull]) -> float | None:
    """A list of groups is taken to be as good as a lot that held out as many."""
    if not (listed := session.settings.held_out_groups):
        return session.settings.holdout
    groups = {pull.first.group for pull in pulls if pull.first.holdout is not None}
    return len(groups.intersection(listed)) / max(len(groups), 1)


def _randomised(
    session: Session, pulls: Sequence[StandingPull], share: float
) -> tuple[Uplift | None, _Gains]:
    ledger, rows = ledger_of(session, pulls)
    if not share or (found := holdout_uplift(ledger, share)) is None:
        return None, {}
    return found[0], dict(zip((pull.first.seq for pull in rows), found[1].tolist(), strict=True))


def _had_baseline(session: Session, pull: StandingPull) -> bool:
    """A decision among a coat's prices isn't compared with the price of socks."""
    if not pull.first.was_chosen or pull.baseline is None:
        return False
    available = (pull.first.content or {}).get("available")
    return not available or session.offering.name(pull.baseline) in available


def _doubt(session: Session, pulls: Sequence[StandingPull]) -> float:
    is_compared = partial(_had_baseline, session)
    if all(pull.status == "reported" for pull in pulls if is_compared(pull)):
        return 0.0
    ledger, rows = ledger_of(session, pulls, is_compared)
    is_left_out = np.array([not pull.counts for pull in rows], np.bool_)
    return 0.0 if is_left_out.all() else unknown_gain(ledger, is_left_out)


def _modelled(
    compared: Sequence[StandingPull], line: Line | None, viewpoint: Viewpoint, doubt: float
) -> tuple[Uplift | None, _Gains]:
    """Every so many settings stand for the rest, and resampling them allows for that."""
    moved = [pull for pull in compared if pull.arm != pull.baseline]
    if not compared:
        return None, {}
    alike: defaultdict[Any, list[StandingPull]] = defaultdict(list)
    for pull in moved:
        alike[pull.results[0].setting[:2]].append(pull)
    step = math.ceil(len(alike) / _MOST_SETTINGS)
    sample = list(alike.values())[:: step or 1]
    arms: Any = [[arm for p in each for arm in (p.arm, p.baseline)] for each in sample]
    settings = [each[0].results[0].setting._replace(time=None) for each in sample]
    gains, totals = _Gains(), np.zeros((len(sample), FEW_DRAWS))
    for row, each, view in zip(totals, sample, viewpoint.views(settings, arms), strict=True):
        gain_of = _gains_under(view.outlook, line)
        for pull in each:
            terms = (*pull.terms.items(),)
            gain = sum(r.count * gain_of(*r[:3], pull.baseline, terms) for r in pull.results)
            row += gain
            gains[pull.first.seq] = float(np.mean(gain))
    scale = sum(pull.size for pull in moved) / max(sum(p.size for each in sample for p in each), 1)
    total = scale * math.fsum(gains.values())
    if step > 1:
        weights = np.random.default_rng(0).poisson(1.0, totals.shape)
        totals = weights * (totals - totals.mean()) + totals.mean()
        rest = [pull for pull in moved if pull.first.seq not in gains]
        each_unit = (total - total / scale) / (math.fsum(abs(pull.reward) for pull in rest) or 1)
        gains |= {pull.first.seq: each_unit * abs(pull.reward) for pull in rest}
    low, high = np.quantile(scale * totals.sum(axis=0), [0.025, 0.975]).tolist()
    pulls, earned = sum(pull.size for pull in compared), sum(pull.reward for pull in compared)
    interval = min(low, total) - doubt, max(high, total) + doubt
    return Uplift.of(total, interval, pulls, earned), gains


def _gains_under(outlook: Outlook, line: Line | None) -> Any:
    """What a pull gained over the baseline, under each draw.

    On a line, an outcome narrows the states down, and often settles what the baseline would have
    paid: whoever paid 10 would have paid 8. That holds however the mix has drifted since.
    """
    states = outlook.states

    @lru_cache(maxsize=4096)
    def gain(arm: Any, outcome: Any, sold_out: bool, baseline: Any, terms: Any) -> Floats:
        if isinstance(line, PriceLine | BidLine):
            fits, would_show = (states >= arm) == outcome, 1.0 * (states >= baseline)
        elif isinstance(line, StockLine):
            fits = np.append(states[1:], np.inf) > outcome
            would_show = np.maximum(states * sold_out, outcome)
        else:
            own, usual = outlook.means[:, np.searchsorted(outlook.arms, [arm, baseline])].T
            return np.asarray(own - usual)
        given = line.all_terms | dict(terms)
        chances = np.maximum(outlook.mixes[:, fits], 1e-300)
        gains = line.paid(arm, outcome, given) - line.paid(baseline, would_show[fits], given)
        return np.asarray(chances @ gains / chances.sum(axis=1))

    return gain
