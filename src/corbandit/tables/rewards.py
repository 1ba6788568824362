"""Outcomes from what they paid, and the check that a row which gives both agrees with itself."""

from collections.abc import Mapping

import numpy as np

from corbandit.arrays import Flags, Floats
from corbandit.model.items import Items
from corbandit.model.lines.line import Line
from corbandit.model.model import Model
from corbandit.model.names import as_name
from corbandit.tables.field_names import Fields
from corbandit.tables.results import for_each_kind
from corbandit.tables.table_rows import TableRows


def with_rewards_read(rows: TableRows, fields: Fields, items: Items) -> TableRows:
    """Give each row that has an arm and a reward its outcome."""
    if rows.rewards is None:
        return rows
    outcomes, is_paid = rows.pulls.outcomes, ~np.isnan(rows.rewards + rows.pulls.arms)
    if fields.line:
        implied, disagrees = _on_a_line(rows, rows.rewards, is_paid, fields, fields.line, items)
    else:
        implied, disagrees = _in_a_table(rows, rows.rewards, is_paid, fields.model)
    rows.refuse(
        disagrees,
        "the outcome and the reward contradict each other; correct one of them, or leave the "
        f"rewards unread with {fields.naming('reward', '')}",
    )
    return rows.with_pulls(outcomes=np.where(np.isnan(outcomes), implied, outcomes))


def _in_a_table(
    rows: TableRows, rewards: Floats, is_paid: Flags, model: Model
) -> tuple[Floats, Flags]:
    def outcome(arm: float, reward: float) -> float:
        return model.table[int(arm)].outcome_index(reward)

    def can_pay(arm: float, shown: float, reward: float) -> float:
        entry = model.table[int(arm)]
        return entry.hides_reward or bool(_is_near(reward, entry.rewards[int(shown)]))

    arms, shown = rows.pulls.arms, rows.pulls.outcomes
    implied = for_each_kind(rows.place, is_paid & np.isnan(shown), outcome, arms, rewards)
    agrees = for_each_kind(rows.place, is_paid & ~np.isnan(shown), can_pay, arms, shown, rewards)
    return implied, agrees == 0


def _on_a_line(
    rows: TableRows, rewards: Floats, is_paid: Flags, fields: Fields, line: Line, items: Items
) -> tuple[Floats, Flags]:
    """What a pull pays is linear in its outcome, which can therefore be solved for."""
    arms, shown, terms = rows.pulls.arms, rows.pulls.outcomes, _terms(rows, line, items)
    most = arms if fields.is_stock else np.ones(len(rows))
    least_pay, most_pay = line.paid(arms, 0 * most, terms), line.paid(arms, most, terms)
    is_flat = (most_pay == least_pay) & (most > 0)
    solved = most * (rewards - least_pay) / np.where(most_pay == least_pay, 1, most_pay - least_pay)
    implied = solved.round().clip(0, np.inf if fields.counts_units else 1)
    fits = _is_near(rewards, line.paid(arms, implied, terms))

    needed = is_paid & np.isnan(shown)
    for row in np.flatnonzero(needed & (is_flat | ~fits))[:1]:
        arm, reward = as_name(arms[row]), as_name(rewards[row])
        fault = f"reward {reward} fits several outcomes of arm {arm!r}"
        if not fits[row]:
            fault = f"arm {arm!r} can't give reward {reward}"
        rows.refuse(np.arange(len(rows)) == row, f"{fault}; give the outcome instead")

    differs = is_paid & ~needed & ~_is_near(rewards, line.paid(arms, shown, terms))
    has_failed = fields.is_offer & (shown == (line.kind == "bidding"))  # no terms make that pay
    if differs.any():
        rows.notes.append(
            f"the reward in {rows.unit} {rows.lines[differs.argmax()]} was taken as paid under "
            "other terms; where a row has both, its outcome counts"
        )
    return implied, differs & (fits | has_failed)


def _terms(rows: TableRows, line: Line, items: Items) -> Mapping[str, Floats]:
    terms = {of: items.column(of, rows.situations.groups, x) for of, x in line.all_terms.items()}
    for name, own in rows.pulls.terms.items():
        terms[name] = np.where(np.isnan(own), terms[name], own)
    return terms


def _is_near(given: Floats | float, due: Floats) -> Flags:
    """Single precision, or rounding to a cent, explains the difference."""
    return np.asarray(np.isclose(given, due, rtol=1e-6, atol=1e-9) | (np.round(due, 2) == given))
