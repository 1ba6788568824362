"""An experiment's report in the terminal."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import TypeVar

from corbandit.cli.terminal import print_table, say
from corbandit.errors import listing
from corbandit.model.names import as_name
from corbandit.report.experiment import Report
from corbandit.report.wording import formats, gains, influences, verdicts

T = TypeVar("T")

_ROWS_SHOWN = 12
_GROUPS_SHOWN = 500


def print_report(found: Report) -> None:
    say(f"{found.name}\n")
    if earned := gains.earnings(found):
        say("\n".join(earned) + "\n")
    _print_verdict(found)
    if verdicts.recommended_arm(found) or (found.observations and verdicts.spans_groups(found)):
        if found.groups[1:]:
            _print_groups(found)
        if found.effects:
            _print_effects(found)
        if not verdicts.spans_groups(found):
            _print_arms(found)
            if found.curve:
                _print_curve(found)
        if not found.problem:
            _print_mix(found)
    if found.uplift and found.uplift.is_known and found.earnings[1:]:
        _print_earnings(found)
    elif found.traffic and not found.groups[1:]:
        _print_traffic(found)


def _print_verdict(found: Report) -> None:
    nouns, best = found.nouns, verdicts.recommended_arm(found)
    noun, groups = nouns.arm, formats.counted(len(found.groups), nouns.group)
    if found.observations and verdicts.spans_groups(found):
        say(f"Each of the {groups} has its own best {noun}; --group shows one.")
    else:
        lead = f"Recommended {noun}{verdicts.subject(found)}: {best.name}\n" if best else ""
        say("\n".join([lead + verdicts.verdict(found), *verdicts.reasons(found)]))
    if ending := verdicts.ending(found):
        say(f"\n{ending}")
    for caution in verdicts.cautions(found):
        say(f"\nWarning: {caution}")
    say()
    lines = [(label, f"{count:,}") for label, count in verdicts.tallies(found)]
    for label, value in (*lines, *verdicts.settings(found)):
        say(f"{label:<25}{value}")


def _print_groups(found: Report) -> None:
    nouns, groups = found.nouns, verdicts.largest_groups(found)[:_GROUPS_SHOWN]
    columns = {
        nouns.group.capitalize(): [group.name for group in groups],
        f"Best {nouns.arm}": [group.recommended for group in groups],
        "Baseline": [group.baseline or "" for group in groups],
        nouns.mean_reward: [formats.money(group.mean) for group in groups],
        f"{found.level:.0%} interval": [formats.span(group.low, group.high) for group in groups],
        "Chance best": [verdicts.chance_of_best(group) for group in groups],
        "Elasticity": [verdicts.elasticity(group.elasticity) for group in groups],
        "Results": [f"{group.observations:,}" for group in groups],
        **{
            verdicts.term_title(term): [verdicts.term_of(group, term) for group in groups]
            for term in verdicts.own_terms(found)
        },
        "Note": [verdicts.remark(group) for group in groups],
    }
    shown = {title: cells for title, cells in columns.items() if any(cells)}
    say(f"\nEach {nouns.group}{verdicts.setting(found)}:\n")
    print_table(list(shown), zip(*shown.values(), strict=True))
    if len(groups) < len(found.groups):
        say(f"These earn most; --json has all {len(found.groups):,}.")


def _print_effects(found: Report) -> None:
    effects = influences.clear_effects(found)
    say(f"\nAgainst a typical {found.nouns.pull}, with {found.level:.0%} intervals:")
    for effect in effects[:_ROWS_SHOWN]:
        sentence = influences.effect_sentence(effect, found.problem)
        say(f"  {sentence} ({influences.effect_interval(effect)}).")
    if smaller := effects[_ROWS_SHOWN:]:
        say(f"  --json has {formats.counted(len(smaller), 'smaller effect')}.")
    if unclear := influences.unclear_features(found):
        say(f"  {unclear}")


def _print_arms(found: Report) -> None:
    nouns, amount = found.nouns, formats.amounts(found)
    shown, rest = verdicts.leading_arms(found, _ROWS_SHOWN)
    rows = [
        (
            arm.name,
            amount(arm.mean),
            f"{amount(arm.low)} to {amount(arm.high)}",
            "retired" if arm.retired else formats.percent(arm.probability_best),
            formats.loss_amount(arm.expected_loss),
            f"{arm.observations:,}",
        )
        for arm in shown
    ]
    if rest:
        results = sum(arm.observations for arm in rest)
        rows.append((f"{len(rest):,} more", "", "", "", "", f"{results:,}"))
    say()
    figures = (nouns.mean_reward, f"{found.level:.0%} interval", "Chance best", "Expected loss")
    print_table((nouns.arm.capitalize(), *figures, "Results"), rows)


def _print_curve(found: Report) -> None:
    curve = influences.demand_curve(found)
    rows = [
        (as_name(point.value), f"{point.share:z.1%}", f"{point.low:z.1%} to {point.high:z.1%}")
        for *_, point in _runs(curve.points)
    ]
    say()
    noun = found.nouns.arm.capitalize()
    print_table((noun, curve.meaning, f"{found.level:.0%} interval"), rows)


def _print_mix(found: Report) -> None:
    largest = sorted(found.mix, key=lambda state: -state.share)
    shown, rest = set(largest[:_ROWS_SHOWN]), largest[_ROWS_SHOWN:]
    rows = [
        (state.name, f"{state.share:.1%}", f"{state.low:.1%} to {state.high:.1%}")
        for state in found.mix
        if state in shown
    ]
    if rest:
        rows.append((f"{len(rest):,} more", f"{sum(state.share for state in rest):.1%}", ""))
    say()
    print_table(("State", "Share", f"{found.level:.0%} interval"), rows)
    for note in verdicts.mix_notes(found):
        say(note)


def _print_earnings(found: Report) -> None:
    nouns, length, rows = found.nouns, gains.earning_period(found), []
    for periods in _runs([period for period in found.earnings if period.pulls], length):
        earned = sum(period.reward for period in periods)
        usual = sum(period.baseline or 0 for period in periods)
        start, pulls = periods[0].start, sum(period.pulls for period in periods)
        figures = formats.money(earned), formats.money(usual), gains.signed(earned - usual)
        rows.append((formats.period_start(start, length), f"{pulls:,}", *figures))
    say()
    print_table(("From", f"{nouns.pull.capitalize()}s", "Earned", "Baseline", "Gain"), rows)


def _print_traffic(found: Report) -> None:
    rows = []
    for periods in _runs(found.traffic, found.period):
        counts = sum((Counter(period.decisions) for period in periods), Counter[str]())
        total = counts.total()
        shares = [f"{arm} ({formats.part(count, total)})" for arm, count in counts.most_common(3)]
        rows.append((formats.moment(periods[0].start), listing(shares), f"{total:,}"))
    say()
    print_table(("From", "Most chosen", "Decisions"), rows, left=2)


def _runs(items: Sequence[T], period: timedelta = timedelta(minutes=1)) -> list[Sequence[T]]:
    """Neighbours taken together, so that they fit a screen, and periods last a minute or more."""
    step = math.ceil(max(len(items) / _ROWS_SHOWN, timedelta(minutes=1) / period))
    return [items[first : first + step] for first in range(0, len(items), step)]
