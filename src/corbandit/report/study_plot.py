"""A study's figure: each scenario's intervals or, for too many to read, a performance profile."""

from collections import Counter
from os import PathLike
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator

from corbandit.arrays import Floats
from corbandit.evaluate.studies.results import Study
from corbandit.report.figures import line_style, literal
from corbandit.report.panels import GivenAxes, panels

MOST_SCENARIOS_NAMED = 40

_MARKERS = "osD^vPX*"
_MARGIN = 1.3  # a factor, at each end of a log axis


def plot_study(
    study: Study, path: str | PathLike[str] | None = None, ax: GivenAxes = None
) -> Figure:
    is_named = len(study.scenarios) <= MOST_SCENARIOS_NAMED
    row_height = 0.14 + 0.05 * len(study.policies)
    height = max(1.2 + row_height * len(study.scenarios), 0.6 + 0.2 * len(study.policies))
    with panels(path, ax, 7.2, height if is_named else 4) as drawn:
        axes = drawn.axes[0]
        (_draw_intervals if is_named else _draw_profile)(axes, study)
        _label_log_axis(axes)
        drawn.legend(axes)
    return drawn.figure


def _draw_intervals(axes: Axes, study: Study) -> None:
    measure = study.method.columns[0]
    means, lows, highs = map(study.grid, (measure, "low", "high"))
    places = np.arange(len(study.scenarios))
    for index, label in enumerate(_labels(study)):
        heights = places + 0.7 * ((index + 0.5) / len(study.policies) - 0.5)
        colour, marker = line_style(index)["color"], _MARKERS[index % len(_MARKERS)]
        axes.hlines(heights, lows[:, index], highs[:, index], color=colour, linewidth=1)
        style: dict[str, Any] = {"color": colour, "ms": 3.5, "label": label, "clip_on": False}
        axes.plot(means[:, index], heights, marker, **style)
    for place in places[::2]:
        axes.axhspan(place - 0.5, place + 0.5, color="#f4f4f4", zorder=0, linewidth=0)

    # An interval that nearly reaches 0 runs off the edge, or it would stretch the axis.
    smallest, largest = _limits(np.concatenate([means, highs, np.maximum(lows, means / 10)]))
    if (means == 0).any():
        axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(smallest)), linscale=0.5)
        smallest = 0
    else:
        axes.set_xscale("log")
    axes.set(xlim=(smallest, largest), ylim=(len(places) - 0.5, -0.5))
    axes.set_xlabel(f"{measure.capitalize()} (log scale)")
    axes.set_yticks(places, [literal(name, 32) for name in study.scenarios])
    axes.grid(visible=False, axis="y")
    axes.set_title(f"Mean of {study.method.runs:,} runs, with 95% intervals", loc="left")


def _draw_profile(axes: Axes, study: Study) -> None:
    """For each factor, the share of scenarios in which a policy is within it of the best."""
    measure = study.method.columns[0]
    means = study.grid(measure)
    lowest = np.fmin.reduce(means, axis=1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        factors = np.where(means == lowest, 1.0, means / lowest)
    widest = max(_limits(factors)[1], 5)
    for index, label in enumerate(_labels(study)):
        reached = np.sort(factors[np.isfinite(factors[:, index]), index])
        shares = np.arange(len(reached) + 1) / len(means)
        steps = [1, *reached, widest], [*shares, shares[-1]]
        axes.step(*steps, where="post", label=label, **line_style(index))
    axes.set(xscale="log", xlim=(1, widest), ylim=(0, 1.02), ylabel="Share of scenarios")
    axes.set_xlabel(f"Mean {measure} within this factor of the lowest (log scale)")
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.0%}"))
    axes.set_title(f"{len(means):,} scenarios; a higher curve is better", loc="left")


def _labels(study: Study) -> list[str]:
    """The policies' names, each saying how many of its means are missing, and why."""
    missing: dict[str, Counter[str]] = {policy: Counter() for policy in study.policies}
    for row in study.rows:
        if row[study.method.columns[0]] is None:
            missing[row["policy"]]["skipped" if row["status"] == "skipped" else "undecided"] += 1
    labels = []
    for policy, causes in missing.items():
        note = ", ".join(f"{cause} in {count:,}" for cause, count in sorted(causes.items()))
        labels.append(literal(policy) + (f" ({note})" if note else ""))
    return labels


def _limits(values: Floats) -> tuple[float, float]:
    shown = values[np.isfinite(values) & (values > 0)]
    return (shown.min() / _MARGIN, shown.max() * _MARGIN) if shown.size else (1, 10)


def _label_log_axis(axes: Axes) -> None:
    left, right = axes.get_xlim()
    if right < 200 * left:  # powers of ten would be too few
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.8g}"))
    axes.tick_params(axis="x", which="minor", labelbottom=False)
