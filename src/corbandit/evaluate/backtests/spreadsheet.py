"""The rule that a careful shopkeeper keeps in a spreadsheet."""

from collections import defaultdict
from itertools import product
from typing import NamedTuple

import numpy as np

from corbandit.evaluate.backtests.playing import play
from corbandit.evaluate.backtests.records import Record, record_of
from corbandit.evaluate.backtests.timeline import History
from corbandit.model.line import Line


class SpreadsheetRule(NamedTuple):
    weeks: int  # how many of the same weekday's sales it looks back on
    markup: float  # what it adds to a day that sold out

    def __str__(self) -> str:
        return (
            f"it looks at the same weekday's last {self.weeks} sales, and adds {self.markup:.0%} "
            "to a day that sold out"
        )


RULES = [SpreadsheetRule(*rule) for rule in product((6, 12, 26), (0.1, 0.2, 0.4))]


class Spreadsheet:
    """Stock the critical quantile of the same weekday's recent sales."""

    def __init__(self, line: Line, history: History, rule: SpreadsheetRule) -> None:
        self._rule = rule
        self._quantities = line.values.tolist()
        self._share = _critical_share(*(line.terms[n] for n in ("price", "cost", "salvage")))
        self._nearest_arm = [
            int(np.abs(line.values - wanted).argmin()) for wanted in range(len(line.states))
        ]
        self._groups, self._weekdays = history.groups.tolist(), history.weekdays.tolist()
        self._by_weekday: defaultdict[tuple[int, int], list[float]] = defaultdict(list)
        self._by_group: defaultdict[int, list[float]] = defaultdict(list)

    def choose(self, row: int) -> int:
        group, most = self._groups[row], len(self._nearest_arm) - 1
        sales = self._by_weekday[group, self._weekdays[row]] or self._by_group[group] or [most / 2]
        wanted = _quantile(sales[-self._rule.weeks :], self._share)
        return self._nearest_arm[min(round(wanted), most)]

    def learn(self, row: int, arm: int, outcome: int, chosen: bool) -> None:
        sold_out = outcome == self._quantities[arm]
        demand = max(outcome * (1 + self._rule.markup), outcome + 1) if sold_out else outcome
        self._by_weekday[self._groups[row], self._weekdays[row]].append(demand)
        self._by_group[self._groups[row]].append(demand)


def best_spreadsheet(line: Line, history: History) -> tuple[SpreadsheetRule, Record]:
    """The rule that earns most over the whole history, which nobody could have known beforehand."""
    played = ((rule, play(Spreadsheet(line, history, rule), history, seed=0)) for rule in RULES)
    found = ((rule, record_of(history.model, arms, history.scored_truth)) for rule, arms in played)
    return max(found, key=lambda pair: pair[1].profit.sum())


def _critical_share(price: float, cost: float, salvage: float) -> float:
    """The share of days on which the best quantity covers the demand."""
    lost_by_one_too_few, lost_by_one_too_many = max(price - cost, 0), max(cost - salvage, 0)
    return lost_by_one_too_few / ((lost_by_one_too_few + lost_by_one_too_many) or 1)


def _quantile(values: list[float], share: float) -> float:
    """A spreadsheet's PERCENTILE. NumPy's gives the same, and takes far longer on so few values."""
    ordered = sorted(values)
    below, part = divmod(share * (len(ordered) - 1), 1)
    low, high = ordered[int(below)], ordered[min(int(below) + 1, len(ordered) - 1)]
    return low + part * (high - low)
