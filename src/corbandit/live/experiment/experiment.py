"""A policy making live decisions, in a database. docs/experiments.md is the manual."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from datetime import date, timedelta
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field

from corbandit.errors import (
    CorbanditError,
    DataError,
    ModelError,
    NotFoundError,
    OptionError,
    StoreError,
    unknown,
)
from corbandit.live import batches
from corbandit.live.checks import require_model
from corbandit.live.experiment import changes, export, recording
from corbandit.live.experiment.choosing import Chooser
from corbandit.live.experiment.decisions import Asked, Decision
from corbandit.live.experiment.erasure import forget
from corbandit.live.experiment.pulls import pull_frame
from corbandit.live.experiment.recording import Receipt
from corbandit.live.experiment.settings import Settings
from corbandit.live.experiment.state.session import Session
from corbandit.live.experiment.state.transactions import Transactions
from corbandit.live.offering import Offering
from corbandit.model.files import model_file
from corbandit.model.files.output import write_csv
from corbandit.model.items import Items
from corbandit.model.model import Model
from corbandit.model.names import checked_text
from corbandit.model.times import Clock, present
from corbandit.options import checked
from corbandit.policies.registry import DEFAULT_POLICY, PolicyLike, as_policy
from corbandit.store import events
from corbandit.store.events import Event
from corbandit.store.store import Store, StoreLike

if TYPE_CHECKING:
    import pandas as pd

    from corbandit.live.experiment.importing import Imported
    from corbandit.planning.results import Plan
    from corbandit.report.experiment import Report

_Count = Annotated[int, Field(ge=0, le=batches.MAX_BATCH)]
_LARGE_BATCH = 50
_DIALECT = "decimal", "delimiter", "encoding", "sheet"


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
        self._chooser = Chooser(self._log)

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
        holdout: float | Iterable[object] | None = None,
        holdout_by: str = "decision",
        max_step: int | None = None,
        items: Any = None,
        holidays: str | None = None,
        timezone: str | None = None,
        stock: float | None = None,
        until: date | str | None = None,
        budget: float | None = None,
        per: timedelta | str | None = None,
        clock: Clock | None = None,
    ) -> Self:
        """Start an experiment in a `Store`, or at a path or URL. A name that is taken is refused.

        `floor` is each arm's least probability. With a `window` ("3d", "12h"), a decision counts
        only once that long has passed, and as the outcome or reward `silence` if nothing was
        reported. With a `half_life`, a result's weight halves each time that long passes.

        `features` gives each column of a context its kind. `baseline` is the arm used until now,
        or a dictionary with each group's. `holdout` is the share of decisions that stay on it, and
        `max_step` is how many arms a group's choice may move from its last, along its own list.
        With `holdout_by="group"`, the share is of whole groups; `holdout` may also list them.

        `items` is a table with each group's own terms, prices and baseline, as for `set_items`.
        `holidays` is a country with an optional region, such as "DE-BY". `timezone`, such as
        "Australia/Sydney", says when the shop's days begin; without it, a time's own zone does.

        Prices make a `stock` last `until` a day, as they do for an item's `on_hand` and `last`.
        Bids make a `budget` last `until` a day, or `per` period, such as "1d". A pending decision
        holds all that it might use, and one that the rest can't cover gets a `ConflictError`.
        """
        name = checked_text("experiment's name", name)
        require_model(model, "an experiment")
        chosen = as_policy(policy)
        listed = Offering(model, chosen).changed_items(items, None, (), replace=True)
        settings = Settings.resolved(
            model, listed, chosen, seed=seed, floor=floor, window=window, silence=silence,
            half_life=half_life, features=features, baseline=baseline, holdout=holdout,
            holdout_by=holdout_by, max_step=max_step, holidays=holidays, timezone=timezone,
            stock=stock, until=until, budget=budget, per=per,
        )  # fmt: skip
        try:
            content = json.dumps(model_file.packed(model), allow_nan=False)
        except (TypeError, ValueError) as error:
            raise ModelError(f"the model's metadata can't be stored as JSON ({error})") from None
        store = store if isinstance(store, Store) else Store(store, create=True)
        now = present(clock, store.now())
        first = [Event(1, now, events.MODEL, detail=content)]
        if listed:
            first.append(Event(2, now, events.CATALOGUE, detail=json.dumps(listed.stored())))
        store.add(name, settings.to_json(), *first)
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
        customer: object = None,
    ) -> Decision:
        """Decide among the `available` arms, or all.

        A `key` always gets the same decision, or a `ConflictError` if that isn't on offer for this
        request. `context`, `group` and `time` say what the decision is for; a group may be a tuple,
        such as a shop and a product. `terms` replace some of the item's or the model's, for this
        decision alone. All of one `customer`'s decisions are in the holdout, or none.

        The keys 42, 42.0 and "42" are the same. A float of 2^53 or more may have lost digits, and
        is refused as a key.
        """
        shared = {"available": available, "context": context, "group": group, "time": time}
        return self._choose(shared | {"terms": terms}, [{"key": key, "customer": customer}])[0]

    def choose_many(
        self,
        /,
        count: int | None = None,
        *,
        keys: Iterable[object] | None = None,
        customers: Iterable[object] | None = None,
        rows: Iterable[Any] | None = None,
        places: Sequence[str] | None = None,
        by_day: bool = False,
        **shared: Any,
    ) -> list[Decision]:
        """`count` decisions, or one for each of `keys`, `customers` or `rows`, stored together.

        Keys and customers can be given side by side. A row holds arguments of `choose`, and those
        that all share can be given as keywords. `places` names the rows in errors.

        With `by_day`, a row's time and group stand for its key, and it has its group's latest terms
        unless it gives any. Asking again with other terms or another context replaces its decision,
        until that has a result.
        """
        named = {"key": keys, "customer": customers}
        columns = {of: batches.listed(f"{of}s", it) for of, it in named.items() if it is not None}
        if (count is not None) + bool(columns) + (rows is not None) != 1:
            raise DataError("give either a count, or a list of keys, of customers or of rows")
        if len(set(map(len, columns.values()))) > 1:
            raise DataError("there aren't as many customers as keys; give one for each")
        if count is not None:
            return self._choose(shared, [{}] * checked("count", count, _Count))
        if columns:
            cells = zip(*columns.values(), strict=True)
            rows = [dict(zip(columns, row, strict=True)) for row in cells]
        listed = batches.listed_rows(rows)
        return self._choose(shared, listed, batches.places_of(places, len(listed)), by_day)

    def plan(
        self,
        *,
        future: Any = None,
        periods: int = 1,
        capacity: float | None = None,
        items: Any = None,
        time: str | None = None,
        group: str | Sequence[str] | None = None,
        **dialect: Any,
    ) -> "Plan":
        """Plan the periods after the latest results, as `corbandit.plan` does, and log each row.

        Planning a day again replaces those of its decisions that would change and have no result
        yet. `items`, such as today's stock, are stored first, as by `set_items`. `time` and `group`
        name the columns of `future` and of the plan, whose `ids` are its decisions'.
        """
        from corbandit.live.experiment.live_plans import live_plan
        from corbandit.planning.plan import checked_limits

        self._settings.required_policy()
        periods, capacity = checked_limits(periods, capacity)
        for option in dialect.keys() - {*_DIALECT, "date_format"}:
            raise OptionError(
                unknown("option", option, ["future", "periods", "capacity", "items", *_DIALECT])
            )
        if items is not None:
            self.set_items(items, group=group)
        return live_plan(
            self._log, future, periods, capacity, dialect | {"time": time, "group": group}
        )

    def record(
        self,
        id: str,
        reward: object = None,
        *,
        outcome: object = None,
        counts: Mapping[Any, object] | None = None,
        sold_out: bool | None = None,
        arm: object = None,
    ) -> bool:
        """Report a decision's result, by its reward or its outcome's label. False for a repeat.

        For a decision that was held for many customers, give each outcome's count in `counts`. An
        unknown id, an impossible result and a second, different result are refused.

        A stock counts as `sold_out` if all of it was sold, unless you say otherwise. With
        `sold_out=False` the outcome is the whole demand, and may be more than was stocked. If a
        planned day's quantity was changed by hand, give that as `arm`.
        """
        row = {
            "arm": arm,
            "id": id,
            "reward": reward,
            "outcome": outcome,
            "counts": counts,
            "sold_out": sold_out,
        }
        return self._record([row], None)[0].new

    def observe(
        self,
        arm: object = None,
        reward: object = None,
        *,
        outcome: object = None,
        key: object = None,
        time: date | str | None = None,
        count: object = None,
        context: Mapping[str, object] | None = None,
        group: object = None,
        terms: Mapping[str, object] | None = None,
        customer: object = None,
        sold_out: bool | None = None,
    ) -> str:
        """Record a pull that had no decision, such as past data or an override, and return its id.

        With a `key`, a repeat changes nothing. `time` is when it happened, and `count` is how many
        such pulls there were. For stocking, with no arm the outcome is a whole demand, of any size;
        with `sold_out`, the demand was at least that.
        """
        row = {"arm": arm, "reward": reward, "outcome": outcome, "key": key, "time": time}
        row |= {"count": count, "context": context, "group": group, "terms": terms}
        return self._record([row | {"customer": customer, "sold_out": sold_out}], None)[0].id

    def observe_table(self, table: Any, **reading: Any) -> "Imported":
        """Store a file or a frame of pulls that had no decision: every row, or none.

        The keywords name its columns and say how it is written, as for `plan`. With `time`, a
        till's lines are summed by day, a day that was planned becomes its plan's result, and
        exports may overlap or come in any order. The result has `receipts` and `notes`.
        """
        return self._import(table, False, reading)

    def record_table(self, table: Any, **reading: Any) -> "Imported":
        """Like `observe_table`, for decisions' results. It needs a column of their ids."""
        return self._import(table, True, reading)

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

        A past price or quantity needn't be among a builder's arms, if its row has a time or
        `unlisted_arms` is true. Otherwise it may be a typo, and is refused.
        """
        try:
            listed = batches.listed_rows(rows)
        except DataError as error:
            self.count_refusal(error)
            raise
        receipts = self._record(listed, batches.places_of(places, len(listed)), unlisted_arms)
        if len(listed) >= _LARGE_BATCH:
            self._relearning(True)
        return receipts

    def correct(
        self,
        id: str,
        reward: object = None,
        *,
        outcome: object = None,
        counts: Mapping[Any, object] | None = None,
        sold_out: bool | None = None,
    ) -> bool:
        """Replace a result, after a typo or a refund. False if it was that already."""
        row = {
            "id": id,
            "reward": reward,
            "outcome": outcome,
            "counts": counts,
            "sold_out": sold_out,
        }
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
        return changes.apply(self._log, partial(changes.new_arm, arm=arm, table=table))

    def retire_arm(self, arm: object) -> bool:
        """Stop choosing an arm. Its results, past and to come, still count. False for a repeat."""
        return changes.apply(self._log, partial(changes.retirement, arm=arm))

    def set_terms(self, /, **terms: object) -> bool:
        """Change a builder's cost, value, price or salvage from now on. False if they were so.

        An item's own terms stay. Nothing is forgotten, and each earlier pull keeps its reward.
        """
        return changes.apply(self._log, partial(changes.new_terms, terms=terms))

    def set_items(
        self,
        /,
        items: Any,
        *,
        group: str | Sequence[str] | None = None,
        replace: bool = False,
        **dialect: Any,
    ) -> bool:
        """Store groups' own terms, prices, limits and baselines. False if they were so already.

        `items` is a file, a frame, a list of dictionaries, or a dictionary of each group's fields.
        `group` names the columns that name the items, where that isn't plain. Items and columns
        that are left out stay as they are, unless you `replace` them all; an empty cell clears.
        If a row is refused, none is stored. Each earlier pull keeps its reward. A file's `decimal`,
        `delimiter`, `encoding` and `sheet` are detected unless you give them.
        """
        for option in dialect.keys() - _DIALECT:
            raise OptionError(unknown("option", option, ["group", "replace", *_DIALECT]))
        draft = partial(
            changes.new_items, source=items, group=group, replaces=replace, dialect=dialect
        )
        return self._relearning(changes.apply(self._log, draft))

    def add_features(self, features: Mapping[str, str]) -> bool:
        """Declare more features, which earlier pulls lack. False if all were declared already."""
        draft = partial(changes.new_features, declared=features)
        return self._relearning(changes.apply(self._log, draft))

    def conclude(self, arm: object = None) -> bool:
        """Stop exploring: serve one arm or, with none, the best for each context and group.

        A request that gives no terms or arms then has its group's latest. The holdout ends,
        and late results still count. False for a repeat.
        """
        return changes.apply(self._log, partial(changes.conclusion, arm=arm))

    def reopen(self) -> bool:
        """Explore again after `conclude`. False if the experiment was open."""
        return changes.apply(self._log, changes.reopening)

    def forget(self, customers: object) -> int:
        """Erase a customer, or a list of them, for good. Returns how many pulls were theirs.

        Their names, keys and contexts go, also from whatever is sent later, and their results stay.
        A key such as "customer-17/3" is that of "customer-17".
        """
        pulls = forget(self.store, self._number, self._log, customers)
        self._relearning(bool(pulls))
        return pulls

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

        with self.reading() as session:
            values = session.offering.features.context(context)
            named = session.offering.group(group, session.log.has_group)
            if named and named not in session.offering.items and not session.log.has_group(named):
                raise NotFoundError(unknown("group", named, session.log.groups()))
            return Reporter(session, values, named).report(self.name, self._created)[0]

    def pulls(self) -> "pd.DataFrame":
        """A row for each pull, with silence filled in. `estimate` reads it as the report does."""
        with self._log.reading() as session:
            return pull_frame(session)

    def events(self) -> Iterator[dict[str, Any]]:
        """The log in order, each event a dictionary of `export.COLUMNS`, ready for JSON."""
        with self._log.reading() as session:
            head, offering = session.summary.head, session.offering
        return export.readable(self._log.events(head), offering)

    def export(self, path: str | PathLike[str]) -> None:
        """Write the log as a CSV file."""
        write_csv(path, export.COLUMNS, (list(row.values()) for row in self.events()))

    def reading(self) -> AbstractContextManager[Session]:
        """The experiment at one moment, for reports. It holds up no writer."""
        return self._log.reading()

    @property
    def model(self) -> Model:
        """The model as it is now, with every arm that was ever added."""
        return self._offering.current_model

    @property
    def active_arms(self) -> list[str]:
        """The model's and the items' arms that aren't retired."""
        return self._offering.active_arms

    @property
    def features(self) -> dict[str, str]:
        return dict(self._offering.features.kinds)

    @property
    def items(self) -> Items:
        """Each group's own facts, by its name."""
        return self._offering.items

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

    @property
    def _offering(self) -> Offering:
        with self.reading() as session:
            return session.offering

    def _choose(
        self,
        shared: dict[str, Any],
        rows: list[Any],
        places: Sequence[str] | None = None,
        by_day: bool = False,
    ) -> list[Decision]:
        self._settings.required_policy()
        if isinstance(shared.get("available"), Iterator):  # it may be read more than once
            shared["available"] = list(shared["available"])
        return self._chooser.choose(Asked(shared, rows, places, by_day)) if rows else []

    def _import(self, source: Any, by_id: bool, options: dict[str, Any]) -> "Imported":
        from corbandit.live.experiment import importing

        try:
            table = importing.read_results(self._offering, source, by_id, self.groups, options)
        except CorbanditError as error:
            self.count_refusal(error)
            raise
        imported = self._log.write(lambda session: importing.store(session, table, options))
        if len(imported.receipts) >= _LARGE_BATCH:
            self._relearning(True)
        return imported

    def _relearning(self, changed: bool) -> bool:
        """Learn now, so that no customer has to wait for that."""
        if changed and self._settings.policy is not None:
            with suppress(StoreError):  # the change is stored, whatever happens here
                self._chooser.catch_up()
        return changed

    def _record(
        self, rows: Sequence[object], places: Sequence[str] | None, unlisted_arms: bool = False
    ) -> list[Receipt]:
        return self._log.write(
            lambda session: recording.record(session, rows, places, unlisted_arms)
        )
