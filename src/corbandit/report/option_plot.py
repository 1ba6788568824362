"""A study's means against one option of its policies, with a panel for each scenario."""

from os import PathLike
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from corbandit.errors import OptionError
from corbandit.evaluate.studies.results import Study
from corbandit.model.names import as_name
from corbandit.report.figures import line_style, literal
from corbandit.report.panels import GivenAxes, panels

_COLUMNS = 3
_LINEAR_UP_TO = 30  # values that differ by a larger factor get a logarithmic axis


def plot_against(
    study: Study, option: str, path: str | PathLike[str] | None = None, ax: GivenAxes = None
) -> Figure:
    count = len(study.scenarios)
    rows, columns = -(-count // _COLUMNS), min(count, _COLUMNS)
    size = 2.4 + 3.2 * columns, 0.6 + 2.6 * rows
    with panels(path, ax, *size, nrows=rows, ncols=columns) as drawn:
        if len(drawn.axes) < count:
            raise OptionError(f"the study has {count} scenarios; give ax an Axes for each")
        for scenario, axes in enumerate(drawn.axes[:count]):
            _draw_scenario(axes, study, scenario, option)
        drawn.legend(drawn.axes[columns - 1])
        if drawn.is_own:
            for spare in drawn.axes[count:]:
                spare.remove()
            caption = f"Mean of {study.method.runs:,} runs, with 95% intervals"
            drawn.figure.suptitle(caption, x=0.01, ha="left", fontsize="medium")
    return drawn.figure


def _draw_scenario(axes: Axes, study: Study, scenario: int, option: str) -> None:
    measure = study.method.columns[0]
    means, lows, highs = (study.grid(column)[scenario] for column in (measure, "low", "high"))
    values = [study.policies_played[key].options.get(option) for key in study.policies]
    places = _lay_out(axes, [value for value in values if value is not None])
    for index, (label, members) in enumerate(_families(study, option).items()):
        style: dict[str, Any] = line_style(index) | {"label": literal(label)}
        if values[members[0]] is None:
            axes.axhline(means[members[0]], linewidth=1, **style)
            continue
        ordered = sorted(members, key=lambda member: places[values[member]])
        errors = (means - lows)[ordered], (highs - means)[ordered]
        across = [places[values[member]] for member in ordered]
        axes.errorbar(across, means[ordered], errors, marker="o", ms=3.5, capsize=2, **style)
    axes.set(xlabel=literal(option), ylabel=measure.capitalize())
    axes.set_ylim(0, 1.05 * np.fmax.reduce([*means, *highs], initial=0) or 1)
    axes.set_title(literal(study.scenarios[scenario], 32), loc="left")


def _lay_out(axes: Axes, values: list[Any]) -> dict[Any, float]:
    """Each value's place on the axis: a number at itself, and anything else in the order given."""
    if all(isinstance(value, int | float) and not isinstance(value, bool) for value in values):
        if 0 < _LINEAR_UP_TO * min(values) < max(values):
            axes.set_xscale("log")
        return {value: value for value in values}
    places = {value: float(place) for place, value in enumerate(dict.fromkeys(values))}
    axes.set_xticks(list(places.values()), [literal(as_name(value), 16) for value in places])
    return places


def _families(study: Study, option: str) -> dict[str, list[int]]:
    """The policies that differ in nothing but the option. One that doesn't set it stands alone."""
    families: dict[str, list[int]] = {}
    for index, (key, policy) in enumerate(study.policies_played.items()):
        name, _, listed = str(policy).partition(":")
        others = [pair for pair in listed.split(",") if pair and not pair.startswith(f"{option}=")]
        if policy.options.get(option) is not None:
            label = f"{name}:{','.join(others)}" if others else name
        else:
            label = f"{key} (default {option})" if option in policy.options else key
        families.setdefault(label, []).append(index)
    return families
