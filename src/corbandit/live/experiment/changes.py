"""Changing the rules: arms, terms and the ending. The history stays true under each."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from corbandit.errors import ConflictError, ModelError, OptionError
from corbandit.live.experiment.state.session import Session
from corbandit.live.requests import refuse_if_allocation_is_fixed
from corbandit.model.files import model_file
from corbandit.model.model import Model
from corbandit.model.names import checked_text, name_key, numeric_value
from corbandit.problems.builders import with_arms
from corbandit.store import events
from corbandit.store.log import Log

_FIXED_ARMS = "create another experiment with the arms you want"


class Addition(NamedTuple):
    """A larger model, and the model events that it was built on."""

    base: Sequence[int]
    larger: Model


def stored_model(log: Log, seqs: Sequence[int]) -> Model:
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


def prepare_addition(session: Session, arm: object, table: Mapping[str, Any] | None) -> Addition:
    """Checking that the policy accepts a large model takes seconds, so no lock is held here."""
    model, name = session.model, checked_text("arm's name", arm)
    if _known(model, name) is None:
        refuse_if_allocation_is_fixed(session.settings.policy, "adding an arm", _FIXED_ARMS)
        if table is None:
            model = _rebuilt(model, name)
        elif session.summary.terms:
            raise OptionError("an arm with a table can't follow the terms that were set; omit it")
        else:
            model = model.with_arm(model_file.arm_from_dict(name, table))
        session.settings.check_model(model)
    return Addition(session.summary.model, model)


def add(session: Session, arm: object, table: Any, addition: Addition) -> bool | None:
    """Whether anything changed, or None if another writer changed the model first."""
    if addition.base != session.summary.model:
        return None
    name = checked_text("arm's name", arm)
    known = _known(session.model, name)
    if known is None:
        _check_room(session)
        entry = None if table is None else addition.larger.table[-1].to_dict()
        session.append(events.ARM, entry, arm=addition.larger.arms[-1])
        session.model = addition.larger
        return True
    old = session.model.table[known]
    if table is not None and model_file.arm_from_dict(name, table).to_dict() != old.to_dict():
        raise ConflictError(f"arm {old.name!r} exists with another table; choose another name")
    if old.name not in session.summary.retired:
        return False
    _check_room(session)
    session.append(events.REINSTATEMENT, arm=old.name)
    return True


def add_retired(session: Session, larger: Model) -> None:
    """Store the prices or quantities that past data used and that aren't on offer."""
    for name in larger.arms[len(session.model.arms) :]:
        session.append(events.ARM, arm=name)
        session.append(events.RETIREMENT, arm=name)
    session.model = larger


def retire(session: Session, arm: object) -> bool:
    name = session.model.arms[session.model.arm_index(arm)]
    if name in session.summary.retired:
        return False
    refuse_if_allocation_is_fixed(session.settings.policy, "retiring an arm", _FIXED_ARMS)
    if session.active_arms == [name]:
        raise ConflictError(f"arm {name!r} is the only one left; add another before retiring it")
    if name == session.summary.concluded_arm:
        raise ConflictError(f"the experiment is concluded on arm {name!r}; reopen it first")
    session.append(events.RETIREMENT, arm=name)
    return True


def set_terms(session: Session, terms: Mapping[str, object]) -> bool:
    if session.current_model.line_under(terms).terms == session.current_model.line_under({}).terms:
        return False
    session.append(events.TERMS, terms=session.stored_terms(terms))
    return True


def conclude(session: Session, arm: object) -> bool:
    summary = session.summary
    name = None if arm is None else session.model.arms[session.model.arm_index(arm)]
    if name in summary.retired:
        raise ConflictError(f"arm {name!r} is retired; add it again, or conclude on another")
    if summary.is_concluded and summary.concluded_arm == name:
        return False
    session.append(events.CONCLUSION, arm=name)
    return True


def reopen(session: Session) -> bool:
    was_concluded = session.summary.is_concluded
    if was_concluded:
        session.append(events.REOPENING)
    return was_concluded


def _known(model: Model, name: str) -> int | None:
    return next((at for at, old in enumerate(model.arms) if name_key(old) == name_key(name)), None)


def _check_room(session: Session) -> None:
    session.settings.check_floor(len(session.active_arms) + 1, "retire an arm first")


def _rebuilt(model: Model, name: str) -> Model:
    value = numeric_value(name)
    if not model.problem:
        raise ModelError(
            f"the model wasn't made by a builder, so arm {name!r} needs its table, as in a model "
            'file: for example {"rewards": [...]}, with a reward for each state'
        )
    if value is None:
        raise OptionError(f"a new price, bid or quantity should be a number, not {name!r}")
    return with_arms(model, [value])
