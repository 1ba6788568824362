"""An experiment at one moment: its log, the summary of it, and what stored events mean."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from corbandit.arrays import Flags, Floats
from corbandit.live.experiment.settings import Settings
from corbandit.live.experiment.state.log_summary import LogSummary
from corbandit.live.requests import check_new_terms
from corbandit.model.features import Context, Lesson, Setting, check_group_count
from corbandit.model.model import Model
from corbandit.model.times import to_days
from corbandit.store import events
from corbandit.store.events import Event
from corbandit.store.log import Log


@dataclass
class Session:
    log: Log
    summary: LogSummary
    model: Model  # under the terms that it was created with
    now: int  # never before the log's last event
    clock: int  # what this process takes the time to be

    @property
    def settings(self) -> Settings:
        return self.summary.settings

    @property
    def next_seq(self) -> int:
        return self.summary.head + 1

    @property
    def active(self) -> Flags:
        flags = np.ones(len(self.model.arms), dtype=np.bool_)
        flags[[self.model.arm_index(arm) for arm in self.summary.retired]] = False
        return flags

    @property
    def active_arms(self) -> list[str]:
        retired = set(self.summary.retired)
        return [arm for arm in self.model.arms if arm not in retired]

    @property
    def current_model(self) -> Model:
        """The model under the terms now in force."""
        terms = self.summary.terms
        return _under(self.model, tuple(terms.items())) if terms else self.model

    def append(self, kind: str, content: object = None, **fields: Any) -> Event:
        if content is not None:
            fields["detail"] = json.dumps(content)
        return self.add(Event(self.next_seq, self.now, kind, **fields))

    def add(self, event: Event) -> Event:
        self.log.append(event)
        self.summary.apply(event)
        return event

    def close_windows(self) -> None:
        self.summary.close_windows(self.log, self.now)

    def new_groups(self, groups: Iterable[str | None]) -> list[str]:
        """Those that the log has yet to meet. It refuses more than the limit."""
        named = [group for group in dict.fromkeys(groups) if group is not None]
        if named and not self.summary.groups:
            self.settings.check_varying()
        check_group_count(len(named))
        new = [group for group in named if not self.log.has_group(group)]
        check_group_count(self.summary.groups + len(new))
        return new

    def admit(self, contexts: Iterable[Context], new_groups: Iterable[str]) -> None:
        """The last check before pulls are stored, since it notes their categories and groups."""
        self.summary.vocabulary.admit(*contexts)
        for group in new_groups:
            self.append(events.GROUP, group=group)

    def stored_terms(self, given: Mapping[str, object] | None) -> str | None:
        """The terms of a pull made now, so that its reward never changes."""
        if given is None or (isinstance(given, Mapping) and not given):
            return events.as_json(self.summary.terms)
        terms = self.current_model.line_under(given).terms
        if terms != self.current_model.line_under({}).terms:
            check_new_terms(self.settings.policy)
        return events.as_json({name: terms[name] for name in (*self.summary.terms, *given)})

    def setting(self, context: Context, group: str | None, time: int | None) -> Setting:
        baseline = self.settings.baseline_of(group)
        index = None if baseline is None else self.model.arm_index(baseline)
        return Setting(context, group, None if time is None else to_days(time), index)

    def context_of(self, pull: Event) -> Context:
        with pull.being_read():
            return self.settings.features.context(pull.parsed(pull.context))

    def outcomes(self, pull: Event) -> tuple[int, tuple[tuple[int, int], ...]]:
        """A pull's arm and its outcomes with their counts, by index. No report means silence."""
        with pull.being_read():
            arm, results = self.model.arm_index(pull.arm), pull.results
            counts: Any = {None: 1} if results is None else results
            return arm, tuple((self._outcome(arm, label), n) for label, n in counts.items() if n)

    def lesson(self, pull: Event) -> Lesson:
        setting = self.setting(self.context_of(pull), pull.group, pull.happened)
        return Lesson(*self.outcomes(pull), setting)

    def cell_counts(self) -> Floats:
        """What each cell weighs now, unless the settings let the mix vary."""
        counts, first_cell = np.zeros(self.model.n_cells), self.model.feedback.first_cell
        for name, label, weight in self.summary.cells.weights(self.now):
            arm = self.model.arm_index(name)
            counts[first_cell[arm] + self._outcome(arm, label)] += weight
        return counts

    def _outcome(self, arm: int, label: str | None) -> int:
        entry = self.model.table[arm]
        return self.settings.silent_outcome(entry) if label is None else entry.labelled(label)


@lru_cache(maxsize=8)
def _under(model: Model, terms: tuple[tuple[str, float], ...]) -> Model:
    return model.with_terms(dict(terms))
