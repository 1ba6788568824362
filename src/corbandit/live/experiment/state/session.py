"""An experiment at one moment: its log, the summary of it, and what stored events mean."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from corbandit.live import outcomes
from corbandit.live.checks import check_varying
from corbandit.live.experiment.settings import Settings
from corbandit.live.experiment.state.log_summary import LogSummary
from corbandit.live.experiment.state.stored_offering import StoredOffering, stored_offering
from corbandit.live.moments import Moment
from corbandit.live.offering import Offering
from corbandit.live.results import Result
from corbandit.model.features import Context, Setting, check_group_count
from corbandit.model.lines.line import storable_terms
from corbandit.model.times import DAY
from corbandit.store import events
from corbandit.store.events import Event
from corbandit.store.log import Log


@dataclass
class Session:
    log: Log
    settings: Settings
    summary: LogSummary
    stored: StoredOffering
    now: int  # by this process's clock, which others' events may be ahead of
    _shown: dict[object, list[tuple[Any, ...]]] = field(default_factory=dict)

    @property
    def offering(self) -> Offering:
        self.stored = stored_offering(self.log, self.summary, self.settings, self.stored)
        return self.stored.offering

    @property
    def next_seq(self) -> int:
        return self.summary.head + 1

    @property
    def present(self) -> Moment:
        return Moment.at(self.now, self.offering.timezone)

    @property
    def latest_credible(self) -> int:
        """A pull stamped after this had a fast clock, and waits until its time comes.

        Where the log's last event is ahead too, this clock may be the one that is wrong.
        """
        return max(self.now, self.summary.time) + DAY

    @property
    def last_refusal(self) -> str | None:
        if self.summary.last_refusal is None:
            return None
        event = self.log.at(self.summary.last_refusal)
        with event.being_read():
            return str(event.content["reason"])

    def is_waiting(self, pull: Event) -> bool:
        """Whether it is too soon for the pull to count.

        Within its window, a reported sale waits as well. Sales are known sooner than silence is,
        so counting them at once would flatter whatever was offered lately.
        """
        window, pulled = self.settings.window, pull.pulled or 0
        if window is not None and pull.was_chosen:
            return self.now < pulled + window
        return pulled > self.latest_credible

    def append(self, kind: str, content: object = None, **fields: Any) -> Event:
        if content is not None:
            fields["detail"] = json.dumps(content)
        return self.add(Event(self.next_seq, self.now, kind, **fields))

    def add(self, event: Event) -> Event:
        self.log.append(event)
        self.summary.apply(event)
        return event

    def new_groups(self, groups: Iterable[str | None], contexts: Iterable[Context]) -> list[str]:
        """Those that the log has yet to meet. It refuses too many of them, or of categories."""
        named = [group for group in dict.fromkeys(groups) if group is not None]
        if self.offering.features:
            self.summary.check_categories(map(self.offering.features.by_name, set(contexts)))
        if not named:
            return []
        if not (self.summary.groups or self.offering.items):
            check_varying(self.settings.policy)
        check_group_count(len(named))
        new = [group for group in named if not self.log.has_group(group)]
        check_group_count(self.summary.groups + len(new))
        self.offering.name_strangers(named)
        return new

    def pull_columns(
        self, context: Context, group: str | None, terms: Mapping[str, float], **own: Any
    ) -> dict[str, Any]:
        """Its terms are stored with a pull, so that its reward never changes.

        `detail` says what the pull itself was given, apart from what was in force.
        """
        offering = self.offering
        own["terms"] = group and storable_terms(terms)
        return {
            "group": group,
            "context": events.as_json(offering.features.by_name(context)),
            "terms": events.as_json(storable_terms(offering.terms_for(group, terms))),
            "detail": events.as_json(
                {
                    name: value
                    for name, value in own.items()
                    if value or (name in ("on_hand", "left") and value == 0)
                }
            ),
        }

    def context_of(self, pull: Event) -> Context:
        with pull.being_read():
            return self.offering.features.context(pull.parsed(pull.context))

    def arm_of(self, pull: Event) -> float | None:
        with pull.being_read():
            return None if pull.arm is None else self.offering.arm(pull.arm, True)

    def results(self, pull: Event) -> list[Result]:
        """One for each outcome in a pull's latest event. No report means silence."""
        report = pull.arm, pull.outcome, pull.counts, pull.sold_out
        if report not in self._shown:
            self._shown[report] = self._outcomes(pull)
        setting = Setting(self.context_of(pull), pull.group, Moment(pull.happened, pull.zone).day)
        return [Result(*shown, setting, pull.was_chosen) for shown in self._shown[report]]  # type: ignore[call-arg]

    def _outcomes(self, pull: Event) -> list[tuple[Any, ...]]:
        model, arm = self.offering.model, self.arm_of(pull)
        with pull.being_read():
            if (counts := pull.results) is None:
                seen = {outcomes.silent_outcome(model, arm or 0.0, str(self.settings.silence)): 1}
            else:
                seen = {outcomes.labelled_outcome(model, arm, of): n for of, n in counts.items()}
        return [
            (arm, outcome, outcomes.has_sold_out(model, arm, outcome, pull.sold_out), count)
            for outcome, count in seen.items()
            if count
        ]
