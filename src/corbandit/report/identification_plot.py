"""When identification runs end, and where their pulls go."""

from os import PathLike
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from corbandit.evaluate.simulation.identification import Identification
from corbandit.report.figures import COLOURS, literal
from corbandit.report.panels import GivenAxes, panels

_ARMS_SHOWN = 12


def plot_identification(
    found: Identification, path: str | PathLike[str] | None = None, ax: GivenAxes = None
) -> Figure:
    with panels(path, ax, 8, 3.6, ncols=2, width_ratios=(3, 2)) as drawn:
        for draw, axes in zip((_draw_endings, _draw_pulls), drawn.axes, strict=False):
            draw(axes, found)
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=(1, 2, 5, 10)))
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        warning = f"Warning: {found.policy.caveat}"
        if found.policy.caveat and drawn.is_own:
            drawn.figure.supxlabel(warning, fontsize="medium")
        elif found.policy.caveat:
            drawn.axes[0].set_xlabel(f"Pulls\n{fill(warning, 50)}")
    return drawn.figure


def _draw_endings(axes: Axes, found: Identification) -> None:
    """The share of runs that have answered, and answered wrongly, by each number of pulls."""
    runs, end = len(found.arms), 1.02 * max(found.samples.max(), found.lower_bound or 1)
    curves = {"Answered": found.decided, "Wrong": found.wrong}
    for colour, (label, counted) in zip(COLOURS, curves.items(), strict=False):
        times = np.concatenate([[0], np.sort(found.samples[counted]), [end]])
        shares = np.minimum(np.arange(len(times)), counted.sum()) / runs
        legend = f"{label}: {counted.sum():,} of {runs:,} runs"
        axes.step(times, shares, where="post", color=colour, label=legend)
    if found.lower_bound:
        legend = "Lower bound on the mean"
        axes.axvline(found.lower_bound, color="black", linestyle=":", label=legend)
    axes.set(xlabel="Pulls", ylabel="Share of runs", xlim=(0, end), ylim=(-0.02, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_title(literal(str(found.policy), most=64), loc="left")
    axes.legend(loc="best")


def _draw_pulls(axes: Axes, found: Identification) -> None:
    pulls, gaps = found.pulls.mean(axis=0), found.scenario.gaps
    by_use = np.lexsort((-pulls, gaps > 0))
    shown, rest = np.sort(by_use[:_ARMS_SHOWN]), by_use[_ARMS_SHOWN:]
    bars = [
        (literal(found.scenario.model.arms[arm], most=24), pulls[arm], gaps[arm] == 0)
        for arm in shown
    ]
    if len(rest):
        bars.append((f"{len(rest):,} more", pulls[rest].sum(), False))
    names, lengths, are_best = zip(*bars, strict=True)
    colours = [COLOURS[2] if is_best else "#999999" for is_best in are_best]
    axes.barh(range(len(bars)), lengths, color=colours, tick_label=names)
    axes.invert_yaxis()
    axes.grid(visible=False, axis="y")
    axes.set(xlabel="Mean pulls", xlim=(0, None))
    axes.set_title("Where the pulls go (best in green)", loc="left")
