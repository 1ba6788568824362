"""What each method of a backtest had gained, as the history went on."""

from os import PathLike
from typing import Any

from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from corbandit.evaluate.backtests.scores import BEST_FIXED, Backtest
from corbandit.evaluate.backtests.shelf_prices import ShelfBacktest
from corbandit.report.figures import line_style, literal
from corbandit.report.nouns import nouns_for
from corbandit.report.panels import GivenAxes, panels


def plot_backtest(backtest: Backtest, path: str | PathLike[str] | None, ax: GivenAxes) -> Figure:
    with panels(path, ax, 6.4, 3.0) as drawn:
        _draw_gains(drawn.axes[0], backtest)
    return drawn.figure


def _draw_gains(axes: Axes, backtest: Backtest) -> None:
    """Running totals would all look alike, so each is drawn less that of the last rival."""
    nouns, is_timed, last = nouns_for(backtest.problem), backtest.is_dated, [*backtest.scores][-1]
    totals = backtest.totals("time" if is_timed else "period")[[*backtest.scores]].cumsum()
    gains = totals.sub(totals[last], axis=0).drop(columns=last)
    when: Any = totals.index if is_timed else totals.index + 1

    axes.axhline(0, color="0.35", lw=0.8)
    place = {name: index for index, name in enumerate(backtest.scores)}
    # The legend runs in the order in which the curves end, so that the eye can match them.
    for name in gains.iloc[-1].sort_values(ascending=False).index:
        label = literal(name)
        marker = "o" if len(gains) == 1 else ""
        axes.plot(when, gains[name], label=label, marker=marker, **line_style(place[name]))
    axes.legend(loc="best")
    rival = f"the best fixed {nouns.arm}" if last == BEST_FIXED else last
    axes.set_title(f"Total {nouns.reward} above that of {rival}", loc="left")
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axes.margins(x=0)
    if is_timed:
        _label_dates(axes)
    else:
        axes.set_xlabel(nouns.pull.capitalize())


def plot_shelf_backtest(
    backtest: ShelfBacktest, path: str | PathLike[str] | None, ax: GivenAxes
) -> Figure:
    by = "time" if "time" in backtest.table else "period"
    totals = backtest.table.groupby(by)[["units", "median"]].sum()
    with panels(path, ax, 6.4, 3.0) as drawn:
        axes = drawn.axes[0]
        for place, (column, label) in enumerate({"units": "sold", "median": "forecast"}.items()):
            axes.plot(totals[column], label=label, **line_style(place))
        axes.legend(loc="best")
        axes.set_title("Units at the prices really charged", loc="left")
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
        axes.set_ylim(bottom=0)
        if by == "time":
            _label_dates(axes)
    return drawn.figure


def _label_dates(axes: Axes) -> None:
    locator = AutoDateLocator(maxticks=9)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
