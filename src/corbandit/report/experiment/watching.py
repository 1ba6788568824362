"""Every experiment in a store, at a glance."""

from weakref import WeakKeyDictionary

from corbandit.errors import DamagedError, NotFoundError
from corbandit.live.experiment.settings import Settings
from corbandit.live.experiment.state.transactions import Transactions
from corbandit.model.times import Clock, present
from corbandit.report.experiment import status
from corbandit.store.store import Store

# A list writes nothing, so what it had to work out is kept for as long as its store is.
_FOUND: WeakKeyDictionary[Store, dict[int, status.KeptReport]] = WeakKeyDictionary()


def statuses(store: Store, clock: Clock | None = None) -> list[status.Status]:
    """Oldest first. Only an experiment whose findings are out of date is opened."""
    found, kept = [], _FOUND.setdefault(store, {})
    for number, listing in store.listings().items():
        try:
            with store.reading(number) as log:
                now = present(clock, log.database_time)
                if number in kept and kept[number].are_current(log, now):
                    found.append(kept[number].status(log, listing, now))
                    continue
            settings = Settings.from_json(store.find(listing.name)[2], None)
            with Transactions(store, number, settings, clock).reading() as session:
                kept[number] = status.KeptReport(session)
                found.append(kept[number].status(session.log, listing, now))
        except DamagedError as error:
            found.append(status.unreadable(listing, error))
        except NotFoundError:  # deleted since it was listed
            continue
    return found
