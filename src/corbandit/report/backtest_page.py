"""A backtest as a page for a manager: the gain in money and per cent, and where it came from."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corbandit.evaluate.backtests.scores import ACTUAL, BASELINE, BEST_FIXED, RIVALS, Backtest
from corbandit.report import charts
from corbandit.report.nouns import Nouns, nouns_for
from corbandit.report.pages import render_page
from corbandit.report.wording.formats import amounts_between

_MOST_POINTS = 400
_GROUPS_SHOWN, _GROUPS_FOLDED = 12, 500


class GainPart(NamedTuple):
    """What one cause or one group came to under each of the two methods."""

    name: str
    ours: float
    theirs: float
    gain: float


def render_backtest(result: Backtest) -> str:
    nouns, first, rival = _nouns(result), next(iter(result.scores)), _main_rival(result)
    ours, theirs, gain = result.scores[first], result.scores[rival], result.gains[rival]
    total, groups = ours.total - theirs.total, _by_group(result, first, rival)
    ends = [end * result.scored_rows for end in (gain.low, gain.high) if end is not None]
    running = _running_gain(result, first, rival)
    return render_page(
        "backtest.html",
        result=result,
        nouns=nouns,
        titles={name: _title(name, nouns) for name in result.scores},
        first=first,
        rival=rival,
        total=total,
        ends=ends,
        share=total / theirs.total if theirs.total > 0 else None,
        amount=amounts_between(0, max(abs(total), abs(ours.total) / 100)),
        span=[_label(running.index[end], nouns) for end in (0, -1)] if result.is_dated else None,
        chart=_chart(running, nouns) if len(running) > 1 else None,
        causes=_by_cause(result, first, rival),
        groups=groups,
        shown=groups[:_GROUPS_SHOWN],
        folded=groups[_GROUPS_SHOWN:_GROUPS_FOLDED],
        scale=charts.scale,
    )


def _nouns(result: Backtest) -> Nouns:
    return nouns_for(result.problem, result.period_days)


def _main_rival(result: Backtest) -> str:
    """What was done until now if that is known, and else the strongest rule."""
    known = [name for name in (ACTUAL, BASELINE) if name in result.scores]
    rules = (name for name in result.scores if name in RIVALS)
    return known[0] if known else max(rules, key=lambda name: result.scores[name].total)


def _title(method: str, nouns: Nouns) -> str:
    titles = {
        "auto": "corbandit",
        "spreadsheet": "a well-tuned spreadsheet",
        "weeks-of-cover": "the best weeks of cover",
        "order-up-to": "the best safety stock",
        ACTUAL: "what was really done",
        BASELINE: f"the usual {nouns.arm}",
        BEST_FIXED: f"the best fixed {nouns.arm}",
    }
    return titles.get(method, method)


def _running_gain(result: Backtest, first: str, rival: str) -> "pd.Series[float]":
    totals = result.totals("time" if result.is_dated else "period")
    running = (totals[first] - totals[rival]).cumsum()
    return running.iloc[np.unique(np.linspace(0, len(running) - 1, _MOST_POINTS).astype(int))]


def _chart(running: "pd.Series[float]", nouns: Nouns) -> charts.LineChart:
    places: list[Any] = list(running.index)
    xs = [at.timestamp() if isinstance(at, pd.Timestamp) else float(at) for at in places]
    labels = {xs[end]: _label(places[end], nouns) for end in (0, -1)}
    return charts.line_chart(xs, {"main": running.tolist()}, labels, "{:z,.10g}".format)


def _label(at: Any, nouns: Nouns) -> str:
    return f"{at.day} {at:%b %Y}" if isinstance(at, pd.Timestamp) else f"{nouns.pull} {at + 1:,}"


def _by_cause(result: Backtest, first: str, rival: str) -> list[GainPart]:
    """The costs that the two ran up. What the first saved on them adds up to its gain."""
    losses = result.losses().loc[[first, rival]].dropna(axis=1)
    pairs = (
        (str(cause), costs.iloc[0], costs.iloc[1]) for cause, costs in losses.items() if costs.any()
    )
    return [GainPart(cause, ours, theirs, theirs - ours) for cause, ours, theirs in pairs]


def _by_group(result: Backtest, first: str, rival: str) -> list[GainPart]:
    """The largest differences first, whichever way they go."""
    rows = result.totals("group")[[first, rival]].itertuples()
    parts = [GainPart(str(group), ours, theirs, ours - theirs) for group, ours, theirs in rows]
    return sorted(parts, key=lambda part: -abs(part.gain)) if len(parts) > 1 else []
