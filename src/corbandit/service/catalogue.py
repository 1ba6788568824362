"""The experiments that one worker has open."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from corbandit.errors import DeletedError, NotFoundError, StoreError
from corbandit.live.experiment.experiment import Experiment
from corbandit.model.names import checked_text
from corbandit.remembering import cached_property
from corbandit.store.store import Store

P = ParamSpec("P")
T = TypeVar("T")

PROBE_SECONDS = 2.0


class Catalogue:
    """An open experiment catches up with the log on every call, so it never goes stale."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._open: dict[str, Experiment] = {}

    @property
    def store(self) -> Store:
        return self._stores[0]

    @cached_property
    def _stores(self) -> tuple[Store, Store]:
        """One for requests, and an impatient one for probes, which never wait for its connections.

        They are opened on first use, so that a worker can start while the database is down.
        """
        try:
            return Store(self._url), Store(self._url, timeout=PROBE_SECONDS)
        except NotFoundError as error:  # the operator's trouble, and no fault of the request
            raise StoreError(str(error)) from None

    def without_address(self, error: Exception) -> str:
        """An error's message for a client, who needn't know where the store is."""
        return str(error).removeprefix(f"{self.store}: " if "_stores" in vars(self) else "")

    def call(
        self,
        name: str,
        method: Callable[Concatenate[Experiment, P], T],
        /,
        *given: P.args,
        **named: P.kwargs,
    ) -> T:
        """Call one of an experiment's methods, even if the name has since passed to a new one."""
        was_open = name in self._open
        try:
            return method(self._experiment(name), *given, **named)
        except DeletedError:
            self._open.pop(name, None)
            if not was_open:
                raise
        return method(self._experiment(name), *given, **named)

    def check_health(self) -> None:
        self._stores[1].ping()

    def check_ready(self, name: str | None) -> None:
        """Raise a `StoreError` unless a decision could be committed now, with little waiting."""
        store = self._stores[1]
        store.check_writable(None if name is None else store.find(checked_text("name", name))[0])

    def _experiment(self, name: str) -> Experiment:
        if name in self._open:
            return self._open[name]
        experiment = Experiment.open(self.store, name)
        return self._open.setdefault(experiment.name, experiment)
