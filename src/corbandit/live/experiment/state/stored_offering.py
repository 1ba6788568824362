"""What an experiment offers, as the events that changed it say."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from corbandit.live.experiment.settings import Settings
from corbandit.live.experiment.state.log_summary import LogSummary
from corbandit.live.offering import Offering
from corbandit.model.features import Features
from corbandit.model.files import model_file
from corbandit.model.items import Item, Items
from corbandit.model.model import Model
from corbandit.problems.builders import with_arms
from corbandit.store.log import Log


class StoredOffering(NamedTuple):
    """An offering, and the summary's fields that it was read by."""

    offering: Offering
    changed: int
    model: Sequence[int]
    items: Sequence[int]


def stored_offering(
    log: Log, summary: LogSummary, settings: Settings, known: StoredOffering | None
) -> StoredOffering:
    """A model and items take time to read, so the `known` ones are kept while they hold."""
    if known is not None and known.changed == summary.changed:
        return known
    if known is None or (known.model, known.items) != (summary.model, summary.items):
        model, items = _model(log, summary.model), _items(log, summary.items)
    else:
        model, items = known.offering.model, known.offering.items
    offering = replace(
        settings.offering(model),
        features=Features({**settings.features.kinds, **summary.added_features}),
        items=items,
        terms={name: float(value) for name, value in summary.terms.items()},
        retired=tuple(summary.retired),
    )
    return StoredOffering(offering, summary.changed, summary.model, summary.items)


def _model(log: Log, seqs: Sequence[int]) -> Model:
    """The model in the first of these events, with the arm that each of the others adds."""
    whole, *added = map(log.at, seqs)
    with whole.being_read():
        model = model_file.unpacked(whole.content)
    values: list[Any] = []
    for event in added:  # a run of prices is added at once
        with event.being_read():
            if event.detail is None:
                values.append(float(str(event.arm)))
            else:
                model, values = with_arms(model, values) if values else model, []
                model = model.with_arm(model_file.arm_from_dict(event.arm, event.content))
    return with_arms(model, values) if values else model


def _items(log: Log, seqs: Sequence[int]) -> Items:
    items: dict[str, Item] = {}
    for event in map(log.at, seqs):
        with event.being_read():
            items |= dict(Items.from_stored(event.content))
    return Items(items)
