"""Every experiment in a store, at a glance."""

from corbandit.errors import DamagedError, NotFoundError
from corbandit.live.experiment.settings import Settings
from corbandit.live.experiment.state.transactions import Transactions
from corbandit.model.times import Clock, present
from corbandit.report.experiment import status
from corbandit.store.store import Store


def statuses(store: Store, clock: Clock | None = None) -> list[status.Status]:
    """Oldest first. Only an experiment whose cached findings are out of date is opened."""
    found = []
    for number, listing in store.listings().items():
        try:
            with store.reading(number) as log:
                now = present(clock, log.database_time)
                if findings := status.cached(log, now):
                    found.append(status.status(log, listing, findings, now))
                    continue
            settings = Settings.from_json(store.find(listing.name)[2], None)
            findings = status.refresh(Transactions(store, number, settings, clock))
            with store.reading(number) as log:
                found.append(status.status(log, listing, findings, now))
        except DamagedError as error:
            found.append(status.unreadable(listing, error))
        except NotFoundError:  # deleted since it was listed
            continue
    return found
