"""Reading one reported result: the arguments of `record`, `observe` or `correct`."""

from collections import Counter
from typing import Any, NamedTuple

from corbandit.errors import DataError
from corbandit.live import batches, outcomes
from corbandit.live.checks import checked_count
from corbandit.live.experiment.decisions import checked_customer
from corbandit.live.experiment.state.session import Session
from corbandit.live.moments import Moment
from corbandit.live.offering import Offering
from corbandit.live.shelves import is_shelf
from corbandit.model.features import Context
from corbandit.store.events import checked_key


class Reported(NamedTuple):
    """As it is stored: each outcome's count, and `sold_out` where the sales don't imply it."""

    counts: dict[str, int] | None
    sold_out: bool | None = None


class ResultRow(NamedTuple):
    """With an `id`, the pull's own key, customer, time, context, group and terms apply.

    A shelf price is set ahead of its period, so its result may bring a newer cost.
    """

    id: str | None
    outcome: object
    arm: object
    reward: object
    count: object  # type: ignore[assignment]
    counts: Any
    sold_out: bool | None
    key: str | None = None
    customer: str | None = None
    time: Moment | None = None
    context: Context = ()
    group: str | None = None
    terms: Any = None

    @classmethod
    def read(cls, row: object, session: Session) -> "ResultRow":
        offering = session.offering
        get = batches.checked_row(row, cls._fields, offering.features).get
        result: Any = map(get, ("outcome", "arm", "reward", "count", "counts"))
        result = *result, outcomes.read_sold_out(get("sold_out"))
        if get("id") is not None:
            terms = offering.own_terms(get("terms")) if is_shelf(offering.model) else None
            return cls(spelt(get("id")), *result)._replace(terms=terms)
        moment = Moment.read(get("time"), offering.timezone)
        return cls(None, *result)._replace(
            key=checked_key(get("key")),
            customer=checked_customer(get("customer")),
            time=moment,
            context=offering.features.context(get("context"), moment and moment.day),
            group=offering.group(get("group"), session.log.has_group),
            terms=offering.own_terms(get("terms")),
        )

    def reported(self, offering: Offering, arm: float | None, terms: outcomes.Terms) -> Reported:
        """Outcomes that never came are left out."""
        model, told, totals = offering.model, self.sold_out, Counter[float]()
        if self.counts is None:
            count = 1 if self.count is None else checked_count(self.count, offering.policy)
            totals[outcomes.read_outcome(model, arm, terms, self.reward, self.outcome, told)] = (
                count
            )
        elif any(given is not None for given in (self.reward, self.outcome, self.count)):
            raise DataError("give counts, or else one outcome or reward, but not both")
        elif not hasattr(self.counts, "items") or not len(self.counts):
            raise DataError(
                'counts gives each outcome its count, such as {"sold": 3, "not sold": 9}'
            )
        else:
            for label, count in self.counts.items():
                outcome = outcomes.read_outcome(model, arm, terms, None, label, told)
                totals[outcome] += checked_count(count, offering.policy)
        seen = sorted(+totals)
        is_implied = told is None or all(
            outcomes.has_sold_out(model, arm, of, None) == told for of in seen
        )
        counts = {outcomes.outcome_label(model, arm, of): totals[of] for of in seen}
        return Reported(counts, None if is_implied else told)


def spelt(pull_id: object) -> str:
    return str(getattr(pull_id, "id", pull_id)).strip().lower()
