"""The facts that an experiment's log holds. docs/formats.md describes them."""

import json
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from corbandit.errors import DamagedError, DataError, StoreError
from corbandit.model.names import checked_text

# A pull begins with one of these,
DECISION, OBSERVATION = "decision", "observation"
# and these say what became of it.
REWARD, CORRECTION, VOID = "reward", "correction", "void"
MODEL, ARM, TERMS = "model", "arm", "terms"
CATALOGUE, ITEMS, FEATURES = "catalogue", "items", "features"
RETIREMENT, REINSTATEMENT = "retirement", "reinstatement"
CONCLUSION, REOPENING = "conclusion", "reopening"
GROUP, FORGETTING, CLOCK = "group", "forgetting", "clock"
ALLOCATION, TICKETS, REFUSAL = "allocation", "tickets", "refusal"

_ID = re.compile(r"[do](\d{1,18})-[0-9a-f]{8}", re.ASCII)


class Event(NamedTuple):
    """One row of the log. An event about a pull repeats all that describes the pull."""

    seq: int
    time: int
    kind: str
    id: str | None = None
    subject: int | None = None  # the `seq` of the event that began the pull
    pulled: int | None = None  # when the pull took place
    arm: str | None = None
    outcome: str | None = None
    replaces: str | None = None  # the outcome reported before, if any
    key: str | None = None
    probability: float | None = None
    tickets: int | None = None  # the `seq` of the tickets that were in force
    detail: str | None = None  # JSON, like `context`, `terms` and both kinds of counts
    group: str | None = None
    context: str | None = None
    terms: str | None = None  # those that differ from the model's first
    dated: int | None = None  # the time that a decision was made for, if one was given
    counts: str | None = None  # of each outcome, unless `outcome` came just once
    replaced_counts: str | None = None
    holdout: bool | None = None  # None where no lot was drawn
    allocation: int | None = None  # the `seq` of the one that a decision was sampled from
    customer: str | None = None
    zone: int | None = None  # how many minutes the pull's local clock is ahead of UTC
    sold_out: bool | None = None  # the demand was at least the outcome

    @property
    def content(self) -> Any:
        return self.parsed(self.detail)

    @property
    def results(self) -> dict[str, int] | None:
        """How often each outcome was reported, or None if nothing was."""
        return self._counted(self.outcome, self.counts)

    @property
    def replaced(self) -> dict[str, int] | None:
        return self._counted(self.replaces, self.replaced_counts)

    @property
    def size(self) -> int:
        """How many pulls the event bears on."""
        if self.counts is None and self.replaced_counts is None:
            return 1
        return max(1, *(sum((each or {}).values()) for each in (self.results, self.replaced)))

    @property
    def happened(self) -> int:
        """The time whose mix the pull met."""
        return (self.pulled or 0) if self.dated is None else self.dated

    def parsed(self, text: str | None) -> Any:
        if text is None:
            return None
        with self.being_read():
            return json.loads(text)

    @contextmanager
    def being_read(self) -> Iterator[None]:
        """Whatever goes wrong with a stored event is damage, since we checked it as we wrote it."""
        try:
            yield
        except StoreError:
            raise
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
            raise DamagedError(
                f"event {self.seq} is damaged ({error}); restore the store from a backup"
            ) from None

    def _counted(self, outcome: str | None, counts: str | None) -> dict[str, int] | None:
        if counts is None:
            return None if outcome is None else {outcome: 1}
        with self.being_read():
            return {label: int(count) for label, count in json.loads(counts).items()}

    @property
    def was_chosen(self) -> bool:
        """Whether the pull was the policy's decision."""
        return self.id is not None and self.id.startswith("d")


def result_columns(results: Mapping[str, int] | None) -> dict[str, Any]:
    """The `outcome` and `counts` that store a result."""
    if results is None:
        return {"outcome": None, "counts": None}
    is_single = list(results.values()) == [1]
    outcome = next(iter(results)) if len(results) == 1 else None
    return {"outcome": outcome, "counts": None if is_single else json.dumps(results)}


def as_json(values: Mapping[str, object]) -> str | None:
    """A context or terms, written so that equal ones are equal as text."""
    return json.dumps(values, sort_keys=True, ensure_ascii=False) if values else None


def from_json(text: str | None) -> Any:
    return None if text is None else json.loads(text)


def new_id(kind: str, seq: int) -> str:
    """An id that finds its event. The random part exposes a typo, or another experiment's id."""
    return f"{kind[0]}{seq}-{secrets.token_hex(4)}"


def seq_of(pull_id: str) -> int | None:
    match = _ID.fullmatch(pull_id)
    return int(match[1]) if match else None


def checked_key(value: object) -> str | None:
    """A key, if there is one. A float that may have lost digits could be another customer's."""
    if value is None:
        return None
    text = checked_text("key", value)
    if isinstance(value, float | np.floating) and _may_be_rounded(value):
        raise DataError(
            f"the key {text} is a float too large to be exact; give keys as text or as integers"
        )
    return text


def _may_be_rounded(number: Any) -> bool:
    return bool(abs(number) >= 2 ** (np.finfo(type(number)).nmant + 1))
