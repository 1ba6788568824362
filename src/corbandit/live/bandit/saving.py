"""Saving a `Bandit`: facts, by name, and a cache that only the same code and facts will accept."""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from corbandit.errors import FileError, OptionError, located
from corbandit.live import checks, outcomes
from corbandit.live.bandit.choices import Pending
from corbandit.live.bandit.facts import Cell, cell_order
from corbandit.live.bandit.lookahead import Lookahead
from corbandit.live.bandit.memory import Memory
from corbandit.live.bandit.saved_format import FORMAT, VERSION, SavedBandit, checksum, parse
from corbandit.live.offering import Offering
from corbandit.live.results import NOWHERE, Result
from corbandit.live.saved_states import dumped_state, resume
from corbandit.model.features import Features, Setting
from corbandit.model.files import model_file
from corbandit.model.items import Items
from corbandit.model.model import Model
from corbandit.numerics.compiling import source_digest
from corbandit.numerics.rng import Rng
from corbandit.policies.base import Policy
from corbandit.policies.registry import build_policy, is_built_in

_Ticket = tuple[float, ...] | None


def dumps(memory: Memory) -> str:
    memory.lookahead = Lookahead()  # so that this bandit and its copy go on alike
    facts = _facts(memory)
    try:
        digest = checksum(facts)
    except (TypeError, ValueError) as error:
        raise FileError(f"the model's metadata can't be saved as JSON ({error})") from None
    state = dumped_state(memory.learner) if is_built_in(memory.policy) else None
    cache = {"rng": memory.rng.words.tobytes().hex(), "state": state}
    cache["stamp"] = _stamp(digest, cache)
    return json.dumps({**facts, "checksum": digest, "cache": cache}, separators=(",", ":"))


def loads(text: str | bytes, other: Policy | None) -> Memory:
    saved = parse(text)
    policy = other or _policy(saved)
    rules = checks.checked_rules(policy, 0, saved.holdout, saved.max_step)
    memory = Memory(offering := _offering(saved, policy), policy, rules, int(saved.seed))
    # Another policy's bets prove nothing about this one's question.
    is_same = other is None or policy == (saved.policy and _policy(saved))
    tickets = [tuple(ticket) if is_same or not saved.policy else None for ticket in saved.tickets]
    _restore_results(memory, saved, tickets)
    _restore_choices(memory, saved, tickets)
    state = _restore_cache(memory, saved)
    if not (is_same and state and resume(memory.learner, state)):
        memory.relearn(offering)
    memory.lookahead = Lookahead()
    if is_same and saved.settled_arm is not None and memory.learner.answer() is None:
        memory.settled = offering.arm(saved.settled_arm)
    return memory


def _facts(memory: Memory) -> dict[str, Any]:
    offering, policy, queue, answer = memory.offering, memory.policy, memory.queue, memory.answer()
    model, totals, tickets = offering.current_model, memory.facts.totals, dict[_Ticket, int]()

    def position(ticket: _Ticket) -> int | None:
        return None if ticket is None else tickets.setdefault(ticket, len(tickets))

    def names(arm: float | None, outcome: float | None) -> tuple[str | None, str | None]:
        label = None if outcome is None else outcomes.outcome_label(model, arm, outcome)
        return None if arm is None else offering.name(arm), label

    def written(result: Result) -> dict[str, Any]:
        (arm, label), (context, group, time, _) = names(*result[:2]), result.setting
        is_implied = result.sold_out == outcomes.has_sold_out(model, *result[:2], None)
        row = {"arm": arm, "counts": [(label, result.count)], "group": group, "time": time}
        details = {
            "context": offering.features.by_name(context) or None,
            "ticket": position(result.ticket),
            "sold_out": None if is_implied else result.sold_out,
            "chosen": None if result.chosen else False,
        }
        return {key: value for key, value in {**row, **details}.items() if value is not None}

    pooled = [result for pool in queue.pools.values() for result in pool] if queue else []
    return {
        "format": FORMAT,
        "version": VERSION,
        "model": model_file.packed(model),
        "arms": model.arms,
        "has_set_terms": bool(offering.terms),
        "features": list(offering.features.kinds.items()),
        "items": offering.items.stored(),
        "holidays": offering.holidays,
        "half_life": offering.half_life,
        "baseline": offering.baseline,
        "holdout": memory.rules.holdout or None,
        "max_step": memory.rules.max_step,
        "policy": policy.name if is_built_in(policy) else None,
        "options": policy.options if is_built_in(policy) else {},
        "seed": str(memory.seed),
        "choices": memory.choices,
        "last_arms": [(group, offering.name(arm)) for group, arm in memory.last_arms.items()],
        "shown": [(group, *of) for group, days in memory.shown.items() for of in days.items()],
        "results": [
            (*names(*of), totals[of]) for of in sorted(totals, key=cell_order) if totals[of]
        ],
        "lessons": list(map(written, memory.facts.kinds)),
        "order": memory.facts.order.tolist() or None,
        "pending": [names(it.arm, it.result and it.result.outcome) for it in queue or ()],
        "bets": [(each.batch, position(each.ticket)) for each in queue or ()],
        "open_batch": queue.open_batch if queue else None,
        "pooled": [names(*result[:2]) for result in sorted(pooled, key=lambda it: it.arm or 0)],
        "tickets": list(tickets),
        "settled_arm": None if answer is None else offering.name(answer),
    }


def _stamp(digest: str, cache: dict[str, Any]) -> str:
    covered = f"{source_digest()} {digest} {cache['rng']} {cache['state']}"
    return hashlib.sha256(covered.encode()).hexdigest()


def _restore_cache(memory: Memory, saved: SavedBandit) -> str | None:
    """Take the random numbers back, and return the learner's state, if the cache is sound."""
    with suppress(LookupError, TypeError, ValueError):
        if saved.cache["stamp"] == _stamp(saved.checksum, saved.cache):
            memory.rng.words[:] = np.frombuffer(bytes.fromhex(saved.cache["rng"]), np.uint64)
            return str(saved.cache["state"] or "")
    memory.rng = Rng.seeded(memory.seed, memory.choices, 1)  # a stream that it hasn't used
    return None


def _restore_results(memory: Memory, saved: SavedBandit, tickets: list[_Ticket]) -> None:
    offering, model, facts, kinds = memory.offering, memory.offering.model, memory.facts, []
    with located("results"):
        totals = [facts.plain(*_cell(offering, *row[:2]), row[2]) for row in saved.results]
        for row in saved.lessons:
            at = Setting(offering.features.context(row.context or None), row.group, row.time)
            ticket = None if row.ticket is None else tickets[row.ticket]
            about = NOWHERE if at == NOWHERE else at, row.chosen, ticket
            cells = [(_cell(offering, row.arm, label), count) for label, count in row.counts]
            kinds.append([
                Result(arm, of, outcomes.has_sold_out(model, arm, of, row.sold_out), n, *about)
                for (arm, of), n in cells
            ])  # fmt: skip
    memory.admit([result.setting for kind in kinds for result in kind])
    is_in_range = max(saved.order or (), default=-1) < len(kinds)
    order = saved.order or () if is_in_range else ()
    facts.add((result for position in order for result in kinds[position]), in_order=True)
    facts.totals.clear()
    facts.add(totals, in_order=False)
    if not is_in_range or min(facts.unordered().values(), default=0) < 0:
        raise FileError('"order" and "results" disagree; load an unedited copy')


def _restore_choices(memory: Memory, saved: SavedBandit, tickets: list[_Ticket]) -> None:
    offering, queue, memory.choices = memory.offering, memory.queue, saved.choices
    memory.last_arms = {group: offering.arm(arm, True) for group, arm in saved.last_arms}
    for group, day, price in saved.shown:
        memory.shown.setdefault(group, {})[day] = price

    def result(arm: str, label: str) -> Result:
        return memory.facts.plain(*_cell(offering, arm, label))

    with located("pending"):
        pooled = [result(*row) for row in saved.pooled]
        pending = [
            (offering.arm(arm), result(arm, of) if of else None) for arm, of in saved.pending
        ]
    if queue is None:
        memory.facts.add([*(seen for _, seen in pending if seen), *pooled], in_order=False)
        return
    first = saved.choices - len(pending) + 1
    for number, ((arm, seen), (batch, bet)) in enumerate(zip(pending, saved.bets, strict=True)):
        queue.add(Pending(first + number, arm, batch, None if bet is None else tickets[bet], seen))
    for seen in pooled:
        queue.pools[seen.arm].append(seen)
    queue.open_batch = saved.open_batch


def _offering(saved: SavedBandit, policy: Policy) -> Offering:
    with located("model"):
        model = _model(saved)
    features, items = Features(dict(saved.features)), Items.from_stored(saved.items)
    if features or items:
        checks.check_varying(policy)
    if saved.half_life is not None:
        checks.checked_half_life(policy, f"{saved.half_life:f}d")
    terms = model.line.terms if model.line and saved.has_set_terms else {}
    offering = Offering(model, policy, features, items, terms, baseline=saved.baseline)
    return replace(offering, holidays=saved.holidays, half_life=saved.half_life)


def _model(saved: SavedBandit) -> Model:
    content = saved.model
    if saved.arms and "arms" in content:
        content = content | {"arms": {arm: content["arms"][arm] for arm in saved.arms}}
    return model_file.unpacked(content)


def _policy(saved: SavedBandit) -> Policy:
    if saved.policy is None:
        raise OptionError("it ran a policy of your own; give that again, as policy=")
    return build_policy(saved.policy, saved.options)


def _cell(offering: Offering, name: str | None, label: str) -> Cell:
    arm = None if name is None else offering.arm(name, True)
    return arm, outcomes.labelled_outcome(offering.model, arm, label)
