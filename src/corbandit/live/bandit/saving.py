"""Saving a `Bandit`: facts, by name, and a cache that only the same code and facts will accept."""

import json
from contextlib import suppress
from typing import Any

import numpy as np

from corbandit.arrays import Floats
from corbandit.errors import FileError, OptionError, located
from corbandit.live.bandit.choices import Pending
from corbandit.live.bandit.memory import Memory, single
from corbandit.live.bandit.saved_format import FORMAT, VERSION, SavedBandit, checksum, parse
from corbandit.live.learner import Result
from corbandit.live.snapshot import SnapshotError, dump_state, load_state
from corbandit.model.features import Features, Lesson, Setting
from corbandit.model.files import model_file
from corbandit.model.model import Model
from corbandit.numerics.compiling import source_digest
from corbandit.numerics.rng import Rng
from corbandit.policies.base import Policy
from corbandit.policies.registry import build_policy, is_built_in


def dumps(memory: Memory) -> str:
    facts = _facts(memory)
    try:
        digest = checksum(facts)
    except (TypeError, ValueError) as error:
        raise FileError(f"the model's metadata can't be saved as JSON ({error})") from None
    parts = [memory.learner.dump(group) for group in _saved_parts(memory)]
    cache = {"rng": dump_state(_stamped_rng(memory, digest, parts)), "parts": parts}
    return json.dumps({**facts, "checksum": digest, "cache": cache}, separators=(",", ":"))


def loads(text: str | bytes, policy: Policy | None) -> Memory:
    saved = parse(text)
    with located("model"):
        model = _model(saved)
    memory = Memory(
        model, policy or _policy(saved), Features(dict(saved.features)), int(saved.seed)
    )
    # Another policy's bets prove nothing about this one's question.
    is_same = policy is None or memory.policy == (saved.policy and _policy(saved))
    tickets = [
        np.array(ticket) if is_same or not saved.policy else None for ticket in saved.tickets
    ]
    memory.has_set_terms = saved.has_set_terms
    _restore_results(memory, saved, tickets)
    _restore_choices(memory, saved, tickets)
    if not _restore_cache(memory, saved, _saved_parts(memory) if is_same else []):
        memory.relearn()
    if is_same and saved.settled_arm is not None and memory.learner.answer() is None:
        memory.settled = model.arm_index(saved.settled_arm)
    return memory


def _facts(memory: Memory) -> dict[str, Any]:
    model, policy, queue, answer = memory.model, memory.policy, memory.queue, memory.answer()
    tickets: dict[bytes, int] = {}

    def position(ticket: Floats | None) -> int | None:
        return None if ticket is None else tickets.setdefault(ticket.tobytes(), len(tickets))

    def names(arm: int, outcome: int | None) -> tuple[str, str | None]:
        return model.arms[arm], None if outcome is None else model.table[arm].label(outcome)

    def written(lesson: Lesson, ticket: Floats | None) -> dict[str, Any]:
        context, group, time, _ = lesson.setting
        counts = [(names(lesson.arm, outcome)[1], count) for outcome, count in lesson.counts]
        details = {"context": memory.features.by_name(context) or None, "group": group}
        row: dict[str, Any] = {"arm": model.arms[lesson.arm], "counts": counts, **details}
        row |= {"time": time, "ticket": position(ticket)}
        return {key: value for key, value in row.items() if value is not None}

    pools = sorted(queue.pools.items()) if queue else []
    return {
        "format": FORMAT,
        "version": VERSION,
        "model": model_file.packed(model),
        "arms": model.arms,
        "has_set_terms": memory.has_set_terms,
        "features": list(memory.features.kinds.items()),
        "policy": policy.name if is_built_in(policy) else None,
        "options": policy.options if is_built_in(policy) else {},
        "seed": str(memory.seed),
        "choices": memory.choices,
        "results": [(*names(*cell), count) for cell, count in sorted(memory.facts.totals.items())],
        "lessons": [written(*result) for result in memory.facts.kinds],
        "order": memory.facts.order.tolist() or None,
        "pending": [names(each.arm, each.outcome) for each in queue or ()],
        "bets": [(each.batch, position(each.ticket)) for each in queue or ()],
        "open_batch": queue.open_batch if queue else None,
        "pooled": [names(arm, outcome) for arm, pool in pools for outcome in pool],
        "tickets": [np.frombuffer(ticket).tolist() for ticket in tickets],
        "settled_arm": None if answer is None else model.arms[answer],
    }


def _saved_parts(memory: Memory) -> list[str | None]:
    if not (is_built_in(memory.policy) and memory.learner.can_be_saved):
        return []
    return [None, *sorted(memory.groups)] if memory.learner.belief else [None]


def _stamped_rng(memory: Memory, digest: str, parts: list[Any]) -> tuple[Any, ...]:
    """The digests are constants in this state, so its checksum covers them."""
    return source_digest(), digest, *(part["checksum"] for part in parts), memory.rng


def _restore_cache(memory: Memory, saved: SavedBandit, groups: list[str | None]) -> bool:
    """Whether the learner came back too. The random numbers may come back without it."""
    with suppress(SnapshotError, LookupError, TypeError):
        parts = saved.cache["parts"]
        load_state(_stamped_rng(memory, saved.checksum, parts), saved.cache["rng"])
        for group, part in zip(groups, parts, strict=False):
            memory.learner.load(group, part)
        return len(parts) == len(groups) > 0
    memory.rng = Rng.seeded(memory.seed, memory.choices, 1)  # a stream that it hasn't used
    return False


def _restore_results(memory: Memory, saved: SavedBandit, tickets: list[Floats | None]) -> None:
    model, facts, kinds = memory.model, memory.facts, []
    with located("results"):
        totals = [single(*_cell(model, arm, label), count) for arm, label, count in saved.results]
        for row in saved.lessons:
            counts = tuple((_cell(model, row.arm, label)[1], count) for label, count in row.counts)
            setting = Setting(memory.features.context(row.context or None), row.group, row.time)
            lesson = Lesson(model.arm_index(row.arm), counts, setting)
            kinds.append(Result(lesson, None if row.ticket is None else tickets[row.ticket]))
    memory.admit([kind.lesson.setting for kind in kinds])
    is_in_range = max(saved.order or (), default=-1) < len(kinds)
    facts.add(map(kinds.__getitem__, saved.order or () if is_in_range else ()), in_order=True)
    facts.totals.clear()
    facts.add(totals, in_order=False)
    if not is_in_range or min(facts.unordered().values(), default=0) < 0:
        raise FileError('"order" and "results" disagree; load an unedited copy')


def _restore_choices(memory: Memory, saved: SavedBandit, tickets: list[Floats | None]) -> None:
    model, queue, memory.choices = memory.model, memory.queue, saved.choices
    with located("pending"):
        pooled = [_cell(model, arm, label) for arm, label in saved.pooled]
        pending = [
            (model.arm_index(arm), None if label is None else _cell(model, arm, label)[1])
            for arm, label in saved.pending
        ]
    if queue is None:
        reported = [single(arm, seen) for arm, seen in (*pending, *pooled) if seen is not None]
        memory.facts.add(reported, in_order=False)
        return
    first = saved.choices - len(pending) + 1
    for number, ((arm, outcome), (batch, bet)) in enumerate(zip(pending, saved.bets, strict=True)):
        ticket = None if bet is None else tickets[bet]
        queue.add(Pending(first + number, arm, batch, ticket, outcome))
    for arm, outcome in pooled:
        queue.pools[arm].append(outcome)
    queue.open_batch = saved.open_batch


def _model(saved: SavedBandit) -> Model:
    content = saved.model
    if saved.arms and "arms" in content:
        content = content | {"arms": {arm: content["arms"][arm] for arm in saved.arms}}
    return model_file.unpacked(content)


def _policy(saved: SavedBandit) -> Policy:
    if saved.policy is None:
        raise OptionError("it ran a policy of your own; give that again, as policy=")
    return build_policy(saved.policy, saved.options)


def _cell(model: Model, arm: str, label: str) -> tuple[int, int]:
    index = model.arm_index(arm)
    return index, model.table[index].labelled(label)
