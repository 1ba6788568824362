"""A policy making live decisions, in a database. docs/experiments.md is the manual."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field

from corbandit.errors import (
    DataError,
    ModelError,
    NotFoundError,
    OptionError,
    located,
    unknown,
)
from corbandit.live.experiment import batches, changes, export, recording
from corbandit.live.experiment.choosing import Decision, Wish
from corbandit.live.experiment.decider import Decider
from corbandit.live.experiment.erasure import forget
from corbandit.live.experiment.pulls import pull_frame
from corbandit.live.experiment.recording import Receipt
from corbandit.live.experiment.settings import Settings
from corbandit.live.experiment.state.transactions import Transactions
from corbandit.live.requests import require_model
from corbandit.model.features import checked_group
from corbandit.model.files import model_file
from corbandit.model.files.output import write_csv
from corbandit.model.model import Model
from corbandit.model.names import checked_text
from corbandit.model.times import Clock, present
from corbandit.options import checked
from corbandit.policies.registry import DEFAULT_POLICY, PolicyLike
from corbandit.store import events
from corbandit.store.events import Event, checked_key
from corbandit.store.store import Store, StoreLike

if TYPE_CHECKING:
    import pandas as pd

    from corbandit.report.experiment import Report

_Count = Annotated[int, Field(ge=0, le=batches.MAX_BATCH)]
_LARGE_BATCH = 50


class Experiment:
    """Chooses arms and learns from their results, which may come late, twice or never.

    Whatever a call stores is on disk before it returns, and a refused call changes no result. Any
    number of threads, processes and hosts can share an experiment. Use `create` or `open`.
    """

    def __init__(
        self, store: Store, name: str, policy: PolicyLike | None, clock: Clock | None
    ) -> None:
        self.store, self.name, self._clock = store, name, clock
        self._number, self._created, stored = store.find(name)
        self._settings = Settings.from_json(stored, policy)
        self._log = Transactions(store, self._number, self._settings, clock)
        self._decider = Decider(self._log, self._settings)

    @classmethod
    def create(
        cls,
        store: StoreLike,
        name: str,
        model: Model,
        policy: PolicyLike = DEFAULT_POLICY,
        *,
        seed: int | None = None,
        floor: float = 0.0,
        window: timedelta | str | None = None,
        silence: str | float | None = None,
        half_life: timedelta | str | None = None,
        features: Mapping[str, str] | None = None,
        baseline: object = None,
        holdout: float | None = None,
        max_step: int | None = None,
        clock: Clock | None = None,
    ) -> Self:
        """Start an experiment in a `Store`, or at a path or URL. A name that is taken is refused.

        `floor` is each arm's least probability. With a `window` ("3d", "12h"), a decision counts
        only once that long has passed, and as the outcome or reward `silence` if nothing was
        reported. With a `half_life`, a result's weight halves each time that long passes.

        `features` gives each column of a context its kind. `baseline` is the arm used until now,
        or a dictionary with each group's. `holdout` is the share of decisions that stay on it, and
        `max_step` is how many arms a group's choice may move from its last.
        """
        name = checked_text("experiment's name", name)
        require_model(model, "an experiment")
        settings = Settings.resolved(
            model, policy, seed=seed, floor=floor, window=window, silence=silence,
            half_life=half_life, features=features, baseline=baseline, holdout=holdout,
            max_step=max_step,
        )  # fmt: skip
        try:
            content = json.dumps(model_file.packed(model), allow_nan=False)
        except (TypeError, ValueError) as error:
            raise ModelError(f"the model's metadata can't be stored as JSON ({error})") from None
        store = store if isinstance(store, Store) else Store(store, create=True)
        first = Event(1, present(clock, store.now()), events.MODEL, detail=content)
        store.add(name, settings.to_json(), first)
        return cls(store, name, settings.policy, clock)

    @classmethod
    def open(
        cls,
        store: StoreLike,
        name: str,
        *,
        policy: PolicyLike | None = None,
        clock: Clock | None = None,
    ) -> Self:
        """Carry on with an experiment. Only a policy of your own needs to be given again."""
        name = checked_text("experiment's name", name)
        return cls(store if isinstance(store, Store) else Store(store), name, policy, clock)

    def choose(
        self,
        key: object = None,
        *,
        available: Iterable[object] | None = None,
        context: Mapping[str, object] | None = None,
        group: object = None,
        time: date | str | None = None,
        terms: Mapping[str, object] | None = None,
    ) -> Decision:
        """Decide among the `available` arms, or all. A `key` always gets the same decision.

        `context`, `group` and `time` say whom the decision is for, and `terms` replace some of a
        builder's for it alone. All are stored with it.
        """
        wish = Wish.of(self._settings.features, key, available, context, group, time, terms)
        return self._decider.decide([wish])[0]

    def choose_many(
        self,
        count: int | None = None,
        *,
        keys: Iterable[object] | None = None,
        rows: Iterable[Any] | None = None,
        places: Sequence[str] | None = None,
        **shared: Any,
    ) -> list[Decision]:
        """`count` decisions, or one for each of `keys` or of `rows`, stored together.

        A row holds arguments of `choose`, and those that all share can be given as keywords.
        `places` names the rows in errors.
        """
        if sum(given is not None for given in (count, keys, rows)) != 1:
            raise DataError("give either a count, or a list of keys or of rows")
        common = Wish.read(shared, self._settings.features)
        if count is not None:
            return self._decider.decide([common] * checked("count", count, _Count))
        if keys is not None:
            return self._decider.decide(
                [common._replace(key=checked_key(k)) for k in batches.listed("keys", keys)]
            )
        wishes, listed = [], batches.listed_rows(rows)
        for row, place in zip(listed, batches.places_of(places, len(listed)), strict=True):
            with located(place):
                wishes.append(Wish.read(row, self._settings.features, shared))
        return self._decider.decide(wishes)

    def record(
        self,
        id: str,
        reward: object = None,
        *,
        outcome: object = None,
        counts: Mapping[Any, object] | None = None,
    ) -> bool:
        """Report a decision's result, by its reward or its outcome's label. False for a repeat.

        For a decision that was held for many customers, give each outcome's count in `counts`. An
        unknown id, an impossible result and a second, different result are refused.
        """
        row = {"id": id, "reward": reward, "outcome": outcome, "counts": counts}
        return self._record([row], None)[0].new

    def observe(
        self,
        arm: object,
        reward: object = None,
        *,
        outcome: object = None,
        key: object = None,
        time: date | str | None = None,
        count: object = None,
        context: Mapping[str, object] | None = None,
        group: object = None,
        terms: Mapping[str, object] | None = None,
    ) -> str:
        """Record a pull that had no decision, such as past data or an override, and return its id.

        With a `key`, a repeat changes nothing. `time` is when it happened, and `count` is how many
        such pulls there were.
        """
        row = {"arm": arm, "reward": reward, "outcome": outcome, "key": key, "time": time}
        row |= {"count": count, "context": context, "group": group, "terms": terms}
        return self._record([row], None)[0].id

    def record_many(
        self,
        rows: Iterable[Any],
        *,
        places: Sequence[str] | None = None,
        unlisted_arms: bool = False,
    ) -> list[Receipt]:
        """Store every row or, if one is refused, none. Each gets a receipt, with `id` and `new`.

        A row holds the arguments of `record` (it has an "id") or of `observe` (it has none). The
        rows are dictionaries, or a pandas or Polars frame with those columns.
        `places` names the rows in errors; by default they are "row 1", "row 2" and so on.

        A past price or quantity that a builder's model lacks is added as a retired arm, if its row
        has a time or `unlisted_arms` is true.
        """
        try:
            listed = batches.listed_rows(rows)
        except DataError as error:
            self.count_refusal(error)
            raise
        receipts = self._record(listed, batches.places_of(places, len(listed)), unlisted_arms)
        if len(listed) >= _LARGE_BATCH:
            self._decider.digest()
        return receipts

    def correct(
        self,
        id: str,
        reward: object = None,
        *,
        outcome: object = None,
        counts: Mapping[Any, object] | None = None,
    ) -> bool:
        """Replace a result, after a typo or a refund. False if it was that already."""
        row = {"id": id, "reward": reward, "outcome": outcome, "counts": counts}
        return self._log.write(lambda session: recording.correct(session, row))

    def void(self, id: str) -> bool:
        """Leave a pull out for good, as if it never happened. False if it was void already."""
        return self._log.write(lambda session: recording.void(session, id))

    def count_refusal(self, reason: str | Exception) -> None:
        """Add to the report's `refused` a result that was turned away before it got here."""
        self._log.write(lambda session: recording.count_refusal(session, reason))

    def add_arm(self, arm: object, table: Mapping[str, Any] | None = None) -> bool:
        """Offer a new arm, or a retired one again. False if it is on offer already.

        A builder's model is rebuilt with the new price, bid or quantity. Any other needs the arm's
        `table`, as in a model file: `{"rewards": [0, 0, 5]}`.
        """
        while True:
            with self._log.reading() as session:
                addition = changes.prepare_addition(session, arm, table)
            action = partial(changes.add, arm=arm, table=table, addition=addition)
            if (changed := self._log.write(action)) is not None:
                return changed

    def retire_arm(self, arm: object) -> bool:
        """Stop choosing an arm. Its results, past and to come, still count. False for a repeat."""
        return self._log.write(lambda session: changes.retire(session, arm))

    def set_terms(self, /, **terms: object) -> bool:
        """Change a builder's cost, value, price or salvage from now on. False if they were so.

        Nothing is forgotten, and each earlier pull keeps the reward that its own terms give.
        """
        return self._log.write(lambda session: changes.set_terms(session, terms))

    def conclude(self, arm: object = None) -> bool:
        """Stop exploring: serve one arm or, with none, the best for each context and group.

        The holdout ends too, and late results still count. False for a repeat.
        """
        return self._log.write(lambda session: changes.conclude(session, arm))

    def reopen(self) -> bool:
        """Explore again after `conclude`. False if the experiment was open."""
        return self._log.write(changes.reopen)

    def forget(self, customers: object) -> int:
        """Erase a customer, or a list of them, for good. Returns how many pulls were theirs.

        Their names, keys and contexts go, also from whatever is sent later, and their results stay.
        A key such as "customer-17/3" is that of "customer-17".
        """
        return forget(self.store, self._number, self._log, customers)

    def delete(self, name: str) -> None:
        """Remove the experiment and its whole log, for good. Give its name again, to be sure."""
        if name != self.name:
            raise OptionError(f"to delete {self.name!r}, give that name again, not {name!r:.60}")
        self.store.remove(self._number)

    def report(
        self, *, context: Mapping[str, object] | None = None, group: object = None
    ) -> "Report":
        """What was earned, the recommended arm, the estimates and the traffic.

        The recommendation and the estimates are for this context and group, or for a typical pull.
        """
        from corbandit.report.experiment.reporting import Reporter

        values, named = self._settings.features.context(context), checked_group(group)
        with self._log.reading() as session:
            if named is not None and not session.log.has_group(named):
                raise NotFoundError(unknown("group", named, session.log.groups()))
            return Reporter(session, values, named).report(self.name, self._created)

    def pulls(self) -> "pd.DataFrame":
        """A row for each pull, with silence filled in. `estimate` reads it as the report does."""
        with self._log.reading() as session:
            session.close_windows()
            return pull_frame(session)

    def events(self) -> Iterator[dict[str, Any]]:
        """The log in order, each event a dictionary of `export.COLUMNS`, ready for JSON."""
        with self._log.reading() as session:
            head, model = session.summary.head, session.model
        return export.readable(self._log.events(head), model)

    def export(self, path: str | PathLike[str]) -> None:
        """Write the log as a CSV file."""
        write_csv(path, export.COLUMNS, (list(row.values()) for row in self.events()))

    @property
    def model(self) -> Model:
        """The model as it is now, with every arm that was ever added."""
        with self._log.reading() as session:
            return session.current_model

    @property
    def active_arms(self) -> list[str]:
        """The arms that aren't retired."""
        with self._log.reading() as session:
            return session.active_arms

    @property
    def features(self) -> dict[str, str]:
        return dict(self._settings.features.kinds)

    @property
    def proves(self) -> bool:
        """Whether the policy gives a proof, which needs one mix and one set of terms."""
        return self._settings.policy is not None and self._settings.policy.proves

    @property
    def groups(self) -> list[str]:
        """Every group that has had a pull, in the order that they came."""
        with self._log.reading() as session:
            return session.log.groups()

    def close(self) -> None:
        """Close the store's idle connections. Nothing is lost without it."""
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.store, self.name, self._settings.policy, self._clock)

    def __repr__(self) -> str:
        return f"<Experiment {self.name!r} in {self.store}>"

    def _record(
        self, rows: Sequence[object], places: Sequence[str] | None, unlisted_arms: bool = False
    ) -> list[Receipt]:
        return self._log.write(
            lambda session: recording.record(session, rows, places, unlisted_arms)
        )
