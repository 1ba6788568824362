"""Changing what is offered: arms, terms, items, features and the ending. History stays true.

Checking a large model or table takes seconds. So such a change is drafted with no lock held, as an
action that is refused its turn if another change has come first.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from corbandit.errors import ConflictError, ModelError, OptionError
from corbandit.live.checks import check_holdout, check_varying, refuse_if_allocation_is_fixed
from corbandit.live.experiment.pulls import stock_is_out_of_date
from corbandit.live.experiment.state.session import Session
from corbandit.live.experiment.state.transactions import Transactions
from corbandit.model.features import Features
from corbandit.model.files import model_file
from corbandit.model.items import Items
from corbandit.model.lines.line import storable_terms
from corbandit.model.model import Model
from corbandit.model.names import checked_text, name_key, numeric_value
from corbandit.problems.builders import with_arms
from corbandit.store import events

Draft: TypeAlias = dict[str, Any] | None  # the arguments of `Session.append`, or no change

_FIXED_ARMS = "create another experiment with the arms you want"
_MOST_ITEM_EVENTS = 32  # that are read to know the items; then they are all stored again


def apply(log: Transactions, draft: Callable[[Session], Draft]) -> bool:
    """Whether anything changed."""

    def append(session: Session) -> bool:
        return session.summary.changed == known and bool(session.append(**event or {}))

    while True:
        with log.reading() as session:
            event, known = draft(session), session.summary.changed
        if event is None or log.write(append):
            return event is not None


def new_arm(session: Session, arm: object, table: Mapping[str, Any] | None) -> Draft:
    offering, name = session.offering, checked_text("arm's name", arm)
    model, spellings = offering.model, {name_key(of): of for of in offering.names.values()}
    known = spellings.get(name_key(name))
    if known in model.arms and table is not None:
        old = model.table[model.arm_index(known)]
        if model_file.arm_from_dict(name, table).to_dict() != old.to_dict():
            raise ConflictError(f"arm {known!r} exists with another table; choose another name")
    if known in model.arms and known not in offering.retired:
        return None
    session.settings.check_floor(len(offering.active_arms) + 1, "retire an arm first")
    if known in offering.retired:
        return {"kind": events.REINSTATEMENT, "arm": known}
    refuse_if_allocation_is_fixed(offering.policy, "adding an arm", _FIXED_ARMS)
    if table is None:
        larger = _rebuilt(model, name)
    elif offering.terms or offering.items:
        raise OptionError("an arm with a table can't follow terms or items that were set; omit it")
    else:
        larger = model.with_arm(model_file.arm_from_dict(name, table))
    session.settings.check_offering(replace(offering, model=larger))
    entry = None if table is None else larger.table[-1].to_dict()
    return {"kind": events.ARM, "content": entry, "arm": larger.arms[-1]}


def retirement(session: Session, arm: object) -> Draft:
    offering = session.offering
    if not offering.names:
        raise OptionError(
            "any quantity may be stocked, so none can be retired; set an item's limits"
        )
    name = offering.name(offering.arm(arm))
    if name in offering.retired:
        return None
    refuse_if_allocation_is_fixed(offering.policy, "retiring an arm", _FIXED_ARMS)
    gone = {*offering.retired, name}
    if gone.issuperset(offering.model.arms):
        raise ConflictError(f"arm {name!r} is the only one left; add another before retiring it")
    for group, item in offering.items.items():
        if item.prices and gone.issuperset(map(offering.name, item.prices)):
            raise ConflictError(f"{name!r} is all that {group!r} has left; first give it another")
    if name == session.summary.concluded_arm:
        raise ConflictError(f"the experiment is concluded on arm {name!r}; reopen it first")
    return {"kind": events.RETIREMENT, "arm": name}


def new_terms(session: Session, terms: Mapping[str, object]) -> Draft:
    offering, model = session.offering, session.offering.current_model
    if model.line_under(terms).terms == model.line_under({}).terms:
        return None
    in_force = offering.terms_for(None, offering.own_terms(terms))
    return {"kind": events.TERMS, "terms": events.as_json(storable_terms(in_force))}


def new_items(session: Session, source: Any, group: Any, replaces: bool, dialect: Any) -> Draft:
    old, settings, groups = session.offering, session.settings, session.log.groups()
    is_stale = stock_is_out_of_date(session)  # then only what is counted anew has a count
    kept = old.without_stock() if is_stale else old
    items = kept.changed_items(source, group, groups, replaces, **dialect)
    if items == old.items and not is_stale:
        return None
    if not old.items:
        check_varying(old.policy)
    new = replace(old, items=items)
    check_holdout(settings.rules, settings.baseline, items)
    settings.check_offering(new)
    new.name_strangers(groups)
    if replaces or len(session.summary.items) >= _MOST_ITEM_EVENTS:
        return {"kind": events.CATALOGUE, "content": items.stored()}
    changed = {name: item for name, item in items.items() if item != old.items.get(name)}
    return {"kind": events.ITEMS, "content": Items(changed).stored()}


def new_features(session: Session, declared: Mapping[str, str]) -> Draft:
    known, given = session.offering.features.kinds, Features(declared).kinds
    for name in given.keys() & known.keys():
        if given[name] != known[name]:
            raise ConflictError(f"feature {name!r} is a {known[name]} already; use another name")
    if not (added := {name: kind for name, kind in given.items() if name not in known}):
        return None
    Features(known | added)
    check_varying(session.settings.policy)
    return {"kind": events.FEATURES, "content": added}


def conclusion(session: Session, arm: object) -> Draft:
    summary, offering = session.summary, session.offering
    name = None if arm is None else offering.name(offering.arm(arm))
    if name in summary.retired:
        raise ConflictError(f"arm {name!r} is retired; add it again, or conclude on another")
    if summary.is_concluded and summary.concluded_arm == name:
        return None
    return {"kind": events.CONCLUSION, "arm": name}


def reopening(session: Session) -> Draft:
    return {"kind": events.REOPENING} if session.summary.is_concluded else None


def _rebuilt(model: Model, name: str) -> Model:
    value = numeric_value(name)
    if not model.problem:
        raise ModelError(
            f"the model wasn't made by a builder, so arm {name!r} needs its table, as in a model "
            'file: for example {"rewards": [...]}, with a reward for each state'
        )
    if not model.arms:
        raise OptionError("this model has no list of arms, so every amount is on offer already")
    if value is None:
        raise OptionError(f"a new price, bid or quantity should be a number, not {name!r}")
    return with_arms(model, [value])
