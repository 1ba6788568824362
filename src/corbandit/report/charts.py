"""The shapes of a page's charts.

They are placed in percentages and their words are HTML, so both fit any width.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from corbandit.report.experiment import Report
from corbandit.report.wording.formats import period_start
from corbandit.report.wording.gains import earning_period
from corbandit.report.wording.influences import DemandCurve

_COLOURS = 7  # the style sheet has these, and grey


class Tick(NamedTuple):
    at: float
    label: str


class LineChart(NamedTuple):
    lines: dict[str, str]  # SVG points, by the style sheet's class
    band: str
    x_ticks: list[Tick]
    y_ticks: list[Tick]


class TrafficBlock(NamedTuple):
    """One arm's part of a period's column, in percentages of the chart's height."""

    colour: int
    label: str
    decisions: int
    top: float
    height: float


class TrafficChart(NamedTuple):
    legend: list[tuple[int, str, int]]  # colour, label, decisions
    columns: list[tuple[str, list[TrafficBlock]]]
    peak: int


def scale(low: float, high: float) -> Callable[[float], float]:
    """Where a value lies between two others, as a percentage."""
    if high - low <= 1e-12 * abs(high):
        return lambda value: 50.0
    return lambda value: round(100 * min(max((value - low) / (high - low), 0), 1), 2)


def curve_chart(curve: DemandCurve) -> LineChart:
    values = [point.value for point in curve.points]
    marks = [
        mark for mark in _round_marks(values[0], values[-1]) if values[0] <= mark <= values[-1]
    ]
    return line_chart(
        values,
        {"main": [point.share for point in curve.points]},
        {mark: _plain(mark) for mark in marks},
        lambda share: f"{_plain(100 * share)}%",
        band=([point.low for point in curve.points], [point.high for point in curve.points]),
    )


def earning_charts(report: Report) -> tuple[LineChart, LineChart | None]:
    """Each period's mean reward, or its total beside the baseline's, and the running gain.

    The baseline may have had other numbers of pulls, so it has no mean that could be drawn.
    """
    periods, length = [period for period in report.earnings if period.pulls], earning_period(report)
    times = [period.start.timestamp() for period in periods]
    ends = {times[end]: period_start(periods[end].start, length) for end in (0, -1)}
    if report.uplift is None:
        means = [period.reward / period.pulls for period in periods]
        return line_chart(times, {"main": means}, ends, _plain), None
    earned, usual = [p.reward for p in periods], [p.baseline or 0 for p in periods]
    totals = line_chart(times, {"usual": usual, "main": earned}, ends, _plain)
    gains = list(accumulate(period.reward - (period.baseline or 0) for period in periods))
    is_worth_drawing = report.uplift.is_known and report.uplift.total
    return totals, line_chart(times, {"main": gains}, ends, _plain) if is_worth_drawing else None


def traffic_chart(report: Report) -> TrafficChart:
    used, nouns = [arm for arm in report.arms if arm.decisions], report.nouns
    used.sort(key=lambda arm: (arm.name != report.recommended, -arm.decisions))
    legend = [(colour, arm.name, arm.decisions) for colour, arm in enumerate(used[:_COLOURS])]
    colour_of = {name: colour for colour, name, _ in legend}
    if others := used[_COLOURS:]:
        label = f"{len(others):,} other {nouns.arms if others[1:] else nouns.arm}"
        legend.append((_COLOURS, label, sum(arm.decisions for arm in others)))

    peak = max((sum(period.decisions.values()) for period in report.traffic), default=0)
    columns = []
    for period in report.traffic:
        counts = Counter[int]()
        for name, decisions in period.decisions.items():
            counts[colour_of.get(name, _COLOURS)] += decisions
        top, blocks = 100.0, []
        for colour, decisions in sorted(counts.items()):
            height = 100 * decisions / peak
            top -= height
            blocks.append(
                TrafficBlock(colour, legend[colour][1], decisions, round(top, 2), round(height, 2))
            )
        columns.append((period_start(period.start, report.period), blocks))
    return TrafficChart(legend, columns, peak)


def line_chart(
    xs: Sequence[float],
    series: dict[str, list[float]],
    x_labels: dict[float, str],
    y_label: Callable[[float], str],
    band: tuple[list[float], list[float]] | None = None,
) -> LineChart:
    """The vertical axis always includes zero."""
    heights = [0, *(y for ys in (*series.values(), *(band or ())) for y in ys)]
    marks = _round_marks(min(heights), max(heights))
    x_at, y_at = scale(xs[0], xs[-1]), scale(marks[0], marks[-1])

    def points(ys: list[float]) -> list[str]:
        return [f"{x_at(x)},{100 - y_at(y):.2f}" for x, y in zip(xs, ys, strict=True)]

    return LineChart(
        # The first point is doubled, so that a line of one point still shows as a dot.
        {name: " ".join(points(ys)[:1] + points(ys)) for name, ys in series.items()},
        " ".join(points(band[0]) + points(band[1])[::-1]) if band else "",
        [Tick(x_at(x), label) for x, label in x_labels.items()],
        [Tick(round(100 - y_at(mark), 2), y_label(mark)) for mark in marks],
    )


def _round_marks(low: float, high: float) -> list[float]:
    """About five round numbers that span the two."""
    if high <= low:
        return [low]
    rough = (high - low) / 5
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * size for size in (1, 2, 5, 10) if unit * size >= rough * 0.999)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [step * number for number in range(first, last + 1)]


def _plain(value: float) -> str:
    return f"{value:z,.10g}"
