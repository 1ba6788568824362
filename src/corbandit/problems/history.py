"""From a builder's model and the past to a scenario."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from corbandit.arrays import Floats
from corbandit.errors import DataError, OptionError, listing
from corbandit.model.flat import TOLERANCE
from corbandit.model.lines.line import Line
from corbandit.model.model import Model
from corbandit.model.names import as_name
from corbandit.model.scenario import Scenario
from corbandit.problems import survival
from corbandit.problems.builders import required_line

if TYPE_CHECKING:
    from corbandit.tables.table_rows import TableRows


class PastScenario(Scenario):
    """A scenario whose mix comes from a history. `notes` say what the history leaves open.

    Where a till's lines were summed, `rows_used` counts days. `pulls` is the number of customers,
    auctions or days that the rows stand for.
    """

    rows_used: int
    rows_skipped: int
    pulls: float
    notes: tuple[str, ...]
    _is_daily = _is_one_sided = False

    def summary(self) -> dict[str, Any]:
        return {
            "rows_used": self.rows_used,
            "rows_skipped": self.rows_skipped,
            "pulls": self.pulls,
            "by_day": self._is_daily,
            "one_sided": self._is_one_sided,
            "means": dict(zip(self.model.arms, self.means.tolist(), strict=True)),
            "best_arms": list(self.best_arms),
            "notes": list(self.notes),
        }

    @cached_property
    def _scaled_means(self) -> Floats:
        means = required_line(self.model).expected(self.mix)
        return (means - self.model.lowest_reward) / self.model.reward_span


def from_history(model: Model, history: Any = None, **columns: Any) -> PastScenario:
    """A scenario for a builder's model, with the mix that the past shows.

    ========  ==============  ==========================
    Problem   True values     Or censored ones
    ========  ==============  ==========================
    pricing   `willingness=`  `offered=` and `sold=`
    bidding   `rival=`        `offered=` and `won=`
    stocking  `demand=`       `stocked=` and `sales=`
    ========  ==============  ==========================

    Each keyword gives the values or, with `history` (a file or a frame), their column's name.
    Columns that are named like the keywords needn't be given. The other keywords are those of every
    table of results, such as `count`, `visitors`, `time`, `group`, `absent` and `decimal`. Where
    the history can't tell how an option would have done, the scenario assumes the worst.
    """
    from corbandit.tables.field_names import WORDS
    from corbandit.tables.pulls import read_pulls

    line = required_line(model)
    model.require_table("a scenario")
    if history is None:
        history, columns = _as_table(columns)
    rows = read_pulls(model, history, states=True, **columns)
    if not len(rows):
        needed = WORDS[line.kind]["state" if rows.state_column else "outcome"]
        raise DataError(f"{rows.source}: no row has {needed}; add at least one")
    cautious, hopeful = _mixes(line, rows)

    scenario = PastScenario(model, cautious)
    scenario.rows_used = len(rows) if rows.is_daily else rows.rows_read - rows.rows_skipped
    scenario.rows_skipped = rows.rows_skipped
    pulls = float(rows.pulls.counts.sum())
    scenario.pulls = int(pulls) if pulls.is_integer() else pulls
    scenario._is_daily, scenario._is_one_sided = rows.is_daily, rows.is_one_sided
    scenario.notes = (
        *_sales_as_demand(line, rows),
        *_beyond_tried(scenario, line, hopeful, rows),
        *rows.notes,
        *_pooled(rows),
        *(() if scenario._is_one_sided else _at_the_edge(scenario)),
    )
    return scenario


def _as_table(keywords: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Values that were given directly, as a table and the names of its columns."""
    from corbandit.tables.field_names import SETTINGS

    table = {of: x for of, x in keywords.items() if x is not None and of not in SETTINGS}
    for field, values in table.items():
        if isinstance(values, str) or not hasattr(values, "__len__"):
            raise OptionError(f"{field} takes a list of values, or a column's name in a history")
        table[field] = values if hasattr(values, "reindex") else list(values)
    return table, keywords | {field: field for field in table}


def _mixes(line: Line, rows: "TableRows") -> tuple[Floats, Floats]:
    """The mixes that fit the history and are worst, and best, for the options never tried."""
    pulls, marks = rows.pulls, line.thresholds
    if pulls.sold_out.any():
        curves = survival.kaplan_meier(pulls.outcomes, pulls.sold_out, pulls.counts, marks)
    elif line.kind == "stocking":
        curves = survival.empirical(pulls.outcomes, pulls.counts, marks)
    elif rows.states is not None:
        curves = survival.empirical(rows.states, pulls.counts, marks)
    else:
        curves = survival.isotonic(pulls.arms, pulls.outcomes == 1, pulls.counts, marks)
    low, high = map(survival.as_mix, curves)
    return (high, low) if line.kind == "bidding" else (low, high)


def _sales_as_demand(line: Line, rows: "TableRows") -> Iterator[str]:
    is_demand = "demand" in (rows.state_column or "").casefold()
    is_bare = np.isnan(rows.pulls.arms).all() and not rows.pulls.sold_out.any()
    if line.kind == "stocking" and is_bare and not is_demand:
        yield (
            "what was sold was taken as demand. If the stock ever ran out, sales understate "
            "demand and the best quantity: give sales with stocked, or with sold_out"
        )


def _pooled(rows: "TableRows") -> Iterator[str]:
    if (groups := len(rows.situations.groups.names)) > 1:
        yield f"the mix pools all {groups:,} groups; an experiment or a backtest keeps them apart"


def _beyond_tried(
    scenario: Scenario, line: Line, hopeful: Floats, rows: "TableRows"
) -> Iterator[str]:
    model = scenario.model
    gains = line.expected(hopeful) - scenario.means.max()
    open_arms = [model.arms[arm] for arm in np.flatnonzero(gains > TOLERANCE * model.reward_span)]
    if open_arms:
        tried = np.where(np.isnan(rows.pulls.arms), rows.pulls.outcomes, rows.pulls.arms)
        yield (
            f"the best option may lie beyond anything tried ({_span(tried)}"
            f"): the history can't rule out {listing(open_arms)}, and the scenario assumes the "
            "worst of them"
        )


def _at_the_edge(scenario: Scenario) -> Iterator[str]:
    model, mix = scenario.model, scenario.mix
    lowest, highest = min(model.arms, key=float), max(model.arms, key=float)
    for option, share_beyond, edge, further in (
        (highest, mix[-1], "highest", "higher"),
        (lowest, mix[: model.state_index(lowest)].sum(), "lowest", "lower"),
    ):
        if option in scenario.best_arms and share_beyond and float(option) and lowest != highest:
            yield (
                f"{option} is both the best option and the {edge} listed; the best may lie "
                f"beyond it, so add {further} ones"
            )


def _span(values: Sequence[float] | Floats) -> str:
    return " to ".join(dict.fromkeys([as_name(np.min(values)), as_name(np.max(values))]))
