"""Forgetting customers. The searching is done with no lock held, so decisions go on meanwhile."""

from typing import Any

from corbandit.errors import NotFoundError
from corbandit.live.checks import is_many
from corbandit.live.experiment.state.session import Session
from corbandit.live.experiment.state.transactions import Transactions
from corbandit.model.names import checked_text
from corbandit.store import events
from corbandit.store.events import checked_key
from corbandit.store.store import Store


def forget(store: Store, experiment: int, log: Transactions, given: Any) -> int:
    """Each step can be repeated, so a call that was cut short is finished by calling again."""
    names = {
        checked_key(name) or checked_text("customer", name)
        for name in (given if is_many(given) else [given])
    }
    with store.forgotten(experiment, locked=True) as forgotten:
        forgotten.add(names)
    with store.forgotten(experiment, locked=False) as forgotten:
        pulls = forgotten.pulls_of(names)
    contexts = {pull.context for pull in pulls if pull.context}

    def erase(session: Session) -> None:
        session.log.forgotten.erase(pulls)
        if contexts:  # a learner's state may hold their categories
            session.log.caches.drop_after(0)
        if pulls:
            session.append(events.FORGETTING, {"pulls": len(pulls), "contexts": len(contexts)})

    log.write(erase)
    store.scrub({*names, *contexts, *(pull.key for pull in pulls if pull.key)})
    if not (pulls or is_many(given)):
        raise NotFoundError(
            "no pull has that key or customer, though it is now barred from the store; check it, "
            "or it may be forgotten already"
        )
    return len(pulls)
