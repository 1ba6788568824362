"""Regret curves."""

import logging
import re
from os import PathLike

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from corbandit.analysis.lower_bounds import regret_lower_bound, why_no_lower_bound
from corbandit.evaluate.simulation.regret_results import Simulation
from corbandit.evaluate.simulation.statistics import mean_interval
from corbandit.model.scenario import Scenario
from corbandit.report.figures import line_style, literal
from corbandit.report.panels import GivenAxes, panels

_LINEAR_UP_TO = 15  # beyond this ratio, the lowest curve would lie flat on a linear axis
_LABEL_WIDTH = 28  # letters; a wider legend would take the curves' room

_log = logging.getLogger("corbandit")


def plot_regret(
    simulation: Simulation,
    path: str | PathLike[str] | None = None,
    *,
    lower_bound: bool = False,
    ax: GivenAxes = None,
) -> Figure:
    with panels(path, ax, 6.4, 3.8) as drawn:
        axes = drawn.axes[0]
        draw_regret(axes, simulation, _slope(simulation.scenario) if lower_bound else None)
        runs = simulation.runs
        title = "One run" if runs == 1 else f"Mean of {runs:,} runs, with 95% intervals"
        axes.set_title(title, loc="left")
        # The legend runs in the order in which the curves end, so that the eye can match them.
        named = [line for line in axes.get_lines() if not str(line.get_label()).startswith("_")]
        curves = sorted(named, key=lambda line: -np.asarray(line.get_ydata())[-1:].sum())
        drawn.legend(axes, handles=curves, handlelength=2.6)
    return drawn.figure


def draw_regret(axes: Axes, simulation: Simulation, slope: float | None = None) -> None:
    """Draw each policy's curve and band, on a logarithmic axis if they differ widely.

    A `slope` C adds the curve C ln t.
    """
    rounds, finals = simulation.rounds, []
    marker = "o" if len(rounds) == 1 else ""
    for index, (policy, regret) in enumerate(simulation.regret.items()):
        mean, low, high = mean_interval(regret)
        style = line_style(index)
        name = _wrapped(policy if mean[-1] else f"{policy} (no regret)")
        axes.plot(rounds, mean, label=name, marker=marker, **style)
        axes.fill_between(rounds, low, high, color=style["color"], alpha=0.2, lw=0)
        finals.append(mean[-1])
    if slope:
        label = f"{_number(float(f'{slope:.3g}'))} ln t: Graves-Lai\nasymptotic slope"
        axes.plot(rounds, slope * np.log(rounds), label=label, color="0.4", lw=1, dashes=(6, 3))
        finals.append(slope * np.log(rounds[-1]))
    _fit_axes(axes, int(rounds[-1]), finals)


def _wrapped(label: str) -> str:
    """On several lines, broken between options, since two policies may differ only in the last."""
    lines = re.findall(rf".{{1,{_LABEL_WIDTH}}}(?:$|(?<=[,: ]))|.{{{_LABEL_WIDTH}}}", label)
    if len(lines) > 4:
        lines[3:] = [f"…{label[1 - _LABEL_WIDTH :]}"]
    return "\n".join(map(literal, lines))


def _fit_axes(axes: Axes, rounds: int, finals: list[float]) -> None:
    lowest = min((final for final in finals if final > 0), default=np.inf)
    if max(finals) > _LINEAR_UP_TO * lowest:
        axes.set(yscale="log", ylabel="Regret (log scale)", ylim=(lowest / 10, max(finals) * 2))
    else:
        axes.set(ylabel="Regret", ylim=(0, None))
    axes.set(xlabel="Round t", xlim=(0, rounds))
    axes.locator_params(axis="x", nbins=5, integer=True)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: _number(value)))


def _slope(scenario: Scenario) -> float | None:
    slope = regret_lower_bound(scenario)
    if slope is None:
        _log.warning("The plot has no Graves-Lai slope: %s.", why_no_lower_bound(scenario))
    elif slope == 0:
        _log.warning("The Graves-Lai slope is 0, so it isn't drawn: regret can stay bounded here.")
    return slope


def _number(value: float) -> str:
    return f"{value:,.8g}"
