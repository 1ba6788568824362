"""Playing the policies and their rivals on a history, and gathering how each did."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from corbandit.analysis.gain import pulls_to_show
from corbandit.beliefs.belief import Belief
from corbandit.evaluate.backtests.budgets import best_fixed_bids, until_spent
from corbandit.evaluate.backtests.hindsight import best_fixed_arms, ceiling
from corbandit.evaluate.backtests.history import History, rows_by_value
from corbandit.evaluate.backtests.limits import all_within_limits
from corbandit.evaluate.backtests.plain_rules import PlainRule, best_in_hindsight
from corbandit.evaluate.backtests.records import Record, mean_profit, record_of
from corbandit.evaluate.backtests.reordering import OrderUpTo, WeeksOfCover
from corbandit.evaluate.backtests.runs import Played, PolicyRun
from corbandit.evaluate.backtests.scores import ACTUAL, BASELINE, BEST_FIXED, Backtest
from corbandit.evaluate.backtests.series import series_mean
from corbandit.evaluate.backtests.spreadsheet import Spreadsheet
from corbandit.evaluate.rehearsal import Rehearsal
from corbandit.evaluate.simulation.workers import Progress
from corbandit.model.situations import Selection
from corbandit.policies.base import Policy
from corbandit.policies.deciding import Rules


@dataclass
class Contest:
    history: History
    policies: Mapping[str, Policy]
    rules: Rules
    delay: int
    seeds: range
    scheduler: Any = None
    progress: Progress | None = None
    _done: int = field(default=0, init=False)

    def result(self, notes: Sequence[str]) -> Backtest:
        played, records = self._play_policies(), dict[str, list[Record]]()
        beliefs: dict[str, Belief] = {}
        for name, (ruled, *_) in played.items():
            records[name] = [record_of(self.history, run.arms) for run in ruled]
            beliefs |= {name: ruled[0].belief} if ruled[0].belief else {}
        rivals, settings = self._rivals()
        rehearsals = {
            name: self._rehearsal(records[name], ways[-1])
            for name, ways in played.items()
            if len(ways) > 1
        }
        records |= {name: [record] for name, record in rivals.items()}
        most, said = ceiling(self.history), (*notes, *settings)
        return Backtest(self.history, records, most, said, self.seeds[0], rehearsals, beliefs)

    @property
    def _ways(self) -> list[tuple[Rules, int]]:
        """Under the live rules and then, if there are any, free of them."""
        return list(dict.fromkeys([(self.rules, self.delay), (Rules(), 0)]))

    @property
    def _plain_rules(self) -> list[type[PlainRule]]:
        history = self.history
        if not history.is_stocking:
            return []
        if history.requests.terms["lead_time"].any():
            return [WeeksOfCover, OrderUpTo]
        return [Spreadsheet, WeeksOfCover, OrderUpTo] if history.keeps else [Spreadsheet]

    def _advance(self, rows: int) -> None:
        self._done += rows
        if self.progress:
            plays = len(self.policies) * len(self._ways) * len(self.seeds) + len(self._plain_rules)
            self.progress(self._done, plays * len(self.history))

    def _play_policies(self) -> dict[str, list[list[Played]]]:
        """Each policy's play of the whole history, for each of the ways and seeds."""
        history = self.history
        parts: list[tuple[Selection, History]] = [(slice(None), history)]
        if history.parts.names:
            by_part = rows_by_value(history.parts.codes)
            parts = [(rows, history[rows]) for _, rows in by_part if history.played[rows].any()]
        keys = list(product(self.policies, self._ways, self.seeds))
        runs = [
            PolicyRun(name, part, self.policies[name], *way, seed)
            for name, way, seed in keys
            for _, part in parts
        ]
        pieces, whole = iter(self._run(runs)), {}
        for key in keys:
            whole[key] = _joined([(rows, next(pieces)) for rows, _ in parts], len(history))
        return {
            name: [[whole[name, way, seed] for seed in self.seeds] for way in self._ways]
            for name in self.policies
        }

    def _run(self, runs: list[PolicyRun]) -> list[Played]:
        if self.scheduler is None:
            return [run.run(self._advance) for run in runs]
        from corbandit.evaluate.cluster import run_on_cluster

        found: dict[int, Played] = {}

        def keep(run: PolicyRun, played: Played) -> None:
            found[id(run)] = played
            self._advance(run.size)

        run_on_cluster(runs, keep, self.scheduler)
        return [found[id(run)] for run in runs]

    def _rivals(self) -> tuple[dict[str, Record], list[str]]:
        """Their records, and the setting that each plain rule was given."""
        history, found, settings = self.history, {}, []
        for kind in self._plain_rules:
            orders, setting = best_in_hindsight(kind, history, self.delay, self._advance)
            found[kind.name] = record_of(history, orders)
            settings.append(setting)
        if history.truth.actual is not None and not history.keeps:  # stock doesn't tell the orders
            found[ACTUAL] = record_of(history, history.truth.actual)
        if not np.isnan((usual := history.requests.baselines)[history.played]).any():
            usual = until_spent(history, history.budget, usual) if history.budget else usual
            found[BASELINE] = record_of(history, usual)
        if history.budget:
            found[BEST_FIXED] = record_of(history, best_fixed_bids(history, history.budget))
        elif not history.keeps:
            arms = best_fixed_arms(history)
            arms = all_within_limits(history, arms) if history.is_stocking else arms
            found[BEST_FIXED] = record_of(history, arms)
        return found, settings

    def _rehearsal(self, ruled: list[Record], free: list[Played]) -> Rehearsal:
        history, rows, share = self.history, self.history.scored_rows, self.rules.holdout
        profit, periods = mean_profit(ruled), history.periods[rows]
        unruled = mean_profit([record_of(history, run.arms) for run in free])
        cost, baselines = series_mean(unruled - profit, periods), history.requests.baselines
        has_one = ~np.isnan(baselines[rows])
        if not has_one.any():
            return Rehearsal(*cost, None, None)
        usual = record_of(history, np.nan_to_num(baselines)).profit[has_one]
        gains = (profit[has_one] - usual) / (1 - share)
        groups, days = history.groups.codes[rows], history.requests.situations.days[rows]
        about = groups[has_one], np.nan_to_num(days[has_one]).astype(np.int64)
        pulls = pulls_to_show(gains, usual, share, *about) if share else None
        return Rehearsal(*cost, float(gains.mean()), pulls)


def _joined(pieces: list[tuple[Selection, Played]], length: int) -> Played:
    if isinstance(pieces[0][0], slice):
        return pieces[0][1]
    whole = Played(np.zeros(length), None)
    for rows, piece in pieces:
        whole.arms[rows] = piece.arms
    return whole
