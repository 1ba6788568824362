"""An estimate: the mix, each arm's mean, and each arm's probability of being best."""

from collections.abc import Sequence
from os import PathLike
from textwrap import fill
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from corbandit.analysis.estimation.estimates import Estimate, StateGroup
from corbandit.analysis.estimation.estimators import MAXIMUM_LIKELIHOOD
from corbandit.report.figures import COLOURS, labelled_places, literal
from corbandit.report.panels import GivenAxes, panels

_MOST_LABELS = 80
_KNOWN, _ALARM, _OPEN = COLOURS[0], COLOURS[1], "#b0b0b0"


class _Range(NamedTuple):
    label: str
    point: float | None  # None where the data give only a range
    low: float
    high: float


def plot_estimate(
    estimate: Estimate, path: str | PathLike[str] | None = None, ax: GivenAxes = None
) -> Figure:
    rows = max(len(estimate.arms), len(estimate.states) + len(estimate.groups))
    height = 2 + min(0.22 * rows, 0.15 * min(rows, _MOST_LABELS) + 1)
    mix = [draw_mix] if estimate.states else []
    widths = (3, 3, 1.6)[1 - len(mix) :]
    with panels(path, ax, 10, height, ncols=len(widths), width_ratios=widths) as drawn:
        # The means are the main panel, but on a figure of our own the mix stands to their left.
        order = [draw_means, _draw_chances]
        order = [*mix, *order] if drawn.is_own else [*order, *mix]
        for draw, axes in zip(order, drawn.axes, strict=False):
            draw(axes, estimate)
        if drawn.is_own:
            _write_margins(drawn.figure, estimate)
    return drawn.figure


def _write_margins(figure: Figure, estimate: Estimate) -> None:
    caption = f"{estimate.observations:,.0f} observations. Dots: {_dots(estimate)}. "
    caption += "Lines: 95% intervals."
    if estimate.groups:
        caption += " Grey: the data allow anything in this range."
    figure.supxlabel(fill(caption, 160), fontsize=8, x=0.01, ha="left")
    if not estimate.check.passed:
        warning = fill(literal(estimate.check.message, 400), 140)
        figure.suptitle(warning, color=_ALARM, fontsize=9, x=0.01, ha="left")


def draw_mix(axes: Axes, estimate: Estimate) -> None:
    """Each state's share. A group's total stands above the range of each of its states."""
    led_by = {group.states[0]: group for group in estimate.groups}
    rows: list[_Range] = []
    totals = []
    for name, state in estimate.states.items():
        if group := led_by.get(name):
            totals.append(len(rows))
            rows.append(_Range(_group_label(group), group.share, group.low, group.high))
        rows.append(_Range(name, state.share, state.low, state.high))
    _draw_rows(axes, rows, totals)
    axes.xaxis.set_major_formatter(FuncFormatter(_percent))
    axes.set_title("Share of each state", loc="left")


def draw_means(axes: Axes, estimate: Estimate) -> None:
    arms = estimate.arms.items()
    rows = [_Range(k, a.mean if a.identified else None, a.low, a.high) for k, a in arms]
    _draw_rows(axes, rows, _leaders(estimate))
    axes.set_title("Mean reward of each arm", loc="left")


def _draw_chances(axes: Axes, estimate: Estimate) -> None:
    chances = [arm.probability_best for arm in estimate.arms.values()]
    colours = [_KNOWN if arm.identified else _OPEN for arm in estimate.arms.values()]
    bars = axes.barh(range(len(chances)), chances, height=0.6, color=colours)
    shown = labelled_places(len(chances), _MOST_LABELS, _leaders(estimate))
    labels = [f"{p:.0%}" if p >= 0.005 and arm in shown else "" for arm, p in enumerate(chances)]
    axes.bar_label(bars, labels, padding=2, fontsize=8)
    axes.set(xlim=(0, 1.25 * max(chances)), ylim=(len(chances) - 0.5, -0.5), yticks=[])
    axes.locator_params(axis="x", nbins=3, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter(FuncFormatter(_percent))
    axes.set_title("Probability of\nbeing best", loc="left")


def _draw_rows(axes: Axes, rows: Sequence[_Range], first: Sequence[int]) -> None:
    labels, points, lows, highs = zip(*rows, strict=True)
    places, is_open = np.arange(len(rows)), np.array([point is None for point in points])
    size = max(min(1.0, _MOST_LABELS / len(rows)), 0.3)
    colours, widths = np.where(is_open, _OPEN, _KNOWN), size * np.where(is_open, 5, 1.5)
    axes.hlines(places, lows, highs, colors=colours.tolist(), linewidths=widths)
    axes.plot(np.array(points, dtype=float), places, "o", color=_KNOWN, markersize=4 * size)
    shown = labelled_places(len(rows), _MOST_LABELS, first)
    axes.set_yticks(shown, [literal(labels[place], 28) for place in shown])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="y", visible=False)


def _leaders(estimate: Estimate) -> list[int]:
    """The best arm's row, then those of the others with a real chance, likeliest first."""
    chances = np.array([arm.probability_best for arm in estimate.arms.values()])
    likely = np.argsort(-chances)[: (chances >= 0.05).sum()].tolist()
    return [list(estimate.arms).index(estimate.best_arm), *likely]


def _dots(estimate: Estimate) -> str:
    if estimate.doubted and estimate.method == MAXIMUM_LIKELIHOOD:
        return f"{estimate.method} estimates for states, posterior means for arms"
    return f"{estimate.method} estimates"


def _percent(share: float, _: int) -> str:
    return f"{100 * share:zg}%"


def _group_label(group: StateGroup) -> str:
    joined = " + ".join(group.states)
    return joined if len(joined) <= 28 else f"{group.states[0][:16]} + {len(group.states) - 1} more"
