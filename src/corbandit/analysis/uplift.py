"""From a ledger of decisions, with its gaps and late results, to the gain over the baseline."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from corbandit.analysis.gain import Gain, Trial, codes, randomised_gain
from corbandit.arrays import Flags, Floats, Ints

_PROMPT = 0.95  # a report is overdue once this share of the others came sooner
_REVISIONS_ALLOWED = 2  # times as many as older decisions suggest are still to come
_MOST_TO_COME = 5  # that one revision can stand for
_FIRST_SILENCE = 3  # days for which the oldest must have lasted, before any is believed


@dataclass(frozen=True)
class Uplift:
    """What the decisions earned, less what the baseline would have earned in their place.

    `total` is over the first `pulls` pulls outside the holdout, `mean` is for each of them, and
    `percent` is of what the baseline would have earned on them, where that is above zero.

    With a holdout, the 95% intervals rest on its lots alone and hold however often one looks.
    `planned_low` and `planned_high` are narrower, and hold for one look whose day was fixed
    beforehand. With no holdout, `is_estimate` is true, and all the figures rest on the model.
    """

    mean: float
    low: float
    high: float
    total: float
    total_low: float
    total_high: float
    pulls: int
    is_estimate: bool
    percent: float | None = None
    planned_low: float | None = None
    planned_high: float | None = None

    @classmethod
    def of(
        cls,
        total: float,
        interval: tuple[float, float],
        pulls: int,
        earned: float,
        planned: tuple[float, float] | None = None,
    ) -> Self:
        """`earned` is by those pulls. Only a holdout has an interval for a `planned` look."""
        totals = total, *interval
        mean, low, high = (each / pulls for each in totals)
        percent = 100 * total / (earned - total) if earned > total else None
        return cls(mean, low, high, *totals, pulls, planned is None, percent, *planned or ())

    @property
    def is_known(self) -> bool:
        """Whether the interval says which is ahead, or that neither is."""
        return self.total_low > 0 or self.total_high < 0 or self.total_low == self.total_high


class Ledger(NamedTuple):
    """A row for each decision that could have been held out, in the order made."""

    lots: Ints  # decisions that have one in common were held out together, or not
    lasts: Flags  # its lot is a customer's or a group's, and not its own
    held_out: Flags
    at_baseline: Flags
    chances: Floats  # of its arm, with the lot allowed for
    groups: Ints
    days: Floats  # that it was for
    ages: Floats  # days since it was made
    pulls: Floats  # NaN, like `rewards`, where it awaits its result or is void
    rewards: Floats
    is_void: Flags
    delays: Floats  # days from the decision to its latest report; NaN with none
    silences: Floats  # days since its window closed with no report; else NaN
    revisions: Floats  # how much its reward has changed since it first counted
    ranges: Floats  # rows x 2: the least and the most that one pull of its arm pays,
    usual_ranges: Floats  # and of the baseline
    steps: Floats  # what one more sale on the baseline pays
    past: Floats  # where the lot is a group's, what that group earned a day before; else NaN


def holdout_uplift(ledger: Ledger, share: float) -> tuple[Uplift, Floats] | None:
    """The uplift, and about how much of it each row's day brought. None while it is too early."""
    rows = len(ledger.lots)
    ledger = Ledger(*(column[: _settled(ledger)] for column in ledger))  # type: ignore[arg-type]
    is_known, outside = ~np.isnan(ledger.rewards), ~ledger.held_out
    if not ledger.pulls[is_known & outside].sum():
        return None
    pulls = int(np.nan_to_num(ledger.pulls, nan=1)[outside].sum())
    earned = float(np.nansum(ledger.rewards[outside]))
    if ledger.at_baseline.all():
        return Uplift.of(0.0, (0.0, 0.0), pulls, earned, (0.0, 0.0)), np.zeros(rows)

    sides = _Sides(ledger, share)
    if (gain := randomised_gain(sides.trial())) is None:
        return None
    lowest, highest = sides.possible_gains()
    gain = gain._replace(total=min(max(gain.total, lowest), highest))
    down, up, variance = sides.still_to_come()

    def interval(planned: bool) -> tuple[float, float]:
        low, high = gain._replace(variance=gain.variance + variance).interval(planned)
        return max(low, lowest) - down, min(high, highest) + up

    uplift = Uplift.of(gain.total, interval(False), pulls, earned, interval(True))
    return uplift, np.append(sides.gains_by_row(gain), np.zeros(rows - len(ledger.lots)))


def unknown_gain(ledger: Ledger, is_left_out: Flags) -> float:
    """How far a model's total may be off, if results are missing because of what they were."""
    is_open = is_left_out & (np.cumsum(~is_left_out[::-1])[::-1] > 0)
    if not (ledger.silences >= _FIRST_SILENCE).any():
        is_open |= ~np.isnan(ledger.silences)
    least, most = _possible_rewards(ledger, np.True_)
    return float((most - least)[is_open & ~ledger.at_baseline].sum())


def _settled(ledger: Ledger) -> int:
    """How many rows come before the first whose result is missing and isn't overdue."""
    is_known, delays = ~np.isnan(ledger.rewards), ledger.delays[~np.isnan(ledger.delays)]
    is_early = np.cumsum(is_known[::-1])[::-1] == 0
    is_early |= ledger.ages < (np.quantile(delays, _PROMPT) if len(delays) else 0)
    return int(np.append(is_early & ~is_known & ~ledger.is_void, True).argmax())


class _Sides:
    """A decision with a lot of its own stayed on the baseline if it got that arm, for any reason.

    A customer or a group stayed only if held out, since one decision can change the later ones.
    """

    def __init__(self, ledger: Ledger, share: float) -> None:
        self.ledger, self.is_known = ledger, ~np.isnan(ledger.rewards)
        self.stayed = np.where(ledger.lasts, ledger.held_out, ledger.at_baseline)
        chances = np.where(ledger.lasts, share, np.clip(ledger.chances, share, 1))
        self.odds = np.where(chances > 1 - 1e-9, 0.0, (1 - chances) / chances)
        self.has_counts = bool((ledger.pulls[self.is_known] != 1).any())
        ends = _possible_rewards(ledger, ledger.is_void | self.has_counts)
        self.least, self.most = (np.where(self.is_known, ledger.rewards, end) for end in ends)
        _, self.firsts, self.lots = np.unique(ledger.lots, return_index=True, return_inverse=True)

    def trial(self) -> Trial:
        ledger, firsts = self.ledger, self.firsts
        least, most = (np.bincount(self.lots, end).astype(float) for end in (self.least, self.most))
        past = ledger.past[firsts] * (ledger.days.max() - ledger.days[firsts] + 1)
        if np.nansum(past) > 0:  # a past may be undated, or from a quieter season
            past *= least[~np.isnan(past)].sum() / np.nansum(past)
        groups = codes(2 * ledger.groups[firsts] + ledger.lasts[firsts])
        days, step = codes(np.floor(ledger.days[firsts])), float(ledger.steps.mean())
        return Trial(self.stayed[firsts], self.odds[firsts], least, most, groups, days, past, step)

    def possible_gains(self) -> tuple[float, float]:
        """The baseline can't have earned what it never pays, however many pulls it had."""
        left = ~self.stayed
        floor, ceiling = self.ledger.usual_ranges[left].sum(axis=0)
        if self.has_counts or self.ledger.lasts.any():
            floor, ceiling = (0 if self.ledger.usual_ranges.min() >= 0 else -np.inf), np.inf
        return float(self.least[left].sum() - ceiling), float(self.most[left].sum() - floor)

    def still_to_come(self) -> tuple[float, float, float]:
        """How far late reports and corrections may yet move the total down and up, and its noise.

        One that came after some days stands for like ones on the decisions that aren't so old. The
        largest is taken for a slip that won't recur. At first none has had time to come, so each
        silence counts with all that it could yet bring.
        """
        ledger, shifts, variance = self.ledger, list[float](), 0.0
        weights, is_silent = np.where(self.stayed, -self.odds, 1), ~np.isnan(ledger.silences)
        if not (ledger.silences >= _FIRST_SILENCE).any():
            for end in _possible_rewards(ledger, np.bool_(self.has_counts)):
                shifts += (weights * (end - ledger.rewards))[is_silent].tolist()
        changes = weights * ledger.revisions
        changes[np.abs(changes).argmax()] = 0
        for side in (self.stayed, ~self.stayed):
            ages, revised = np.sort(ledger.ages[side]), side & (changes != 0)
            delays = ledger.delays[revised]
            younger = np.searchsorted(ages, delays, side="right") * (delays > 0)
            ratios = np.minimum(younger / np.maximum(len(ages) - younger, 1), _MOST_TO_COME)
            shifts.append(_REVISIONS_ALLOWED * float(changes[revised] @ ratios))
            variance += float(changes[revised] ** 2 @ (ratios * (1 + ratios)))
        return -sum(min(s, 0) for s in shifts), sum(max(s, 0) for s in shifts), variance

    def gains_by_row(self, gain: Gain) -> Floats:
        """The total, spread so that what is left for the baseline is an amount it could earn."""
        ledger, rewards = self.ledger, np.nan_to_num(self.ledger.rewards)
        left = self.is_known & ~self.stayed
        floor = 0 if ledger.usual_ranges.min() >= 0 else -np.inf
        guessed = np.maximum(gain.guesses[self.lots], floor) * left
        instead = np.where(ledger.lasts, self.odds * rewards * self.stayed, guessed)
        sizes = np.abs(instead) if instead.any() else left
        instead = instead + (rewards @ left - gain.total - instead.sum()) * sizes / sizes.sum()
        instead = np.maximum(instead, floor)
        if not self.has_counts:
            ceiling = np.where(ledger.lasts | ~left, np.inf, ledger.usual_ranges[:, 1])
            instead = np.minimum(instead, ceiling)
        return np.asarray(rewards * left - instead)


def _possible_rewards(ledger: Ledger, is_loose: Flags | np.bool_) -> tuple[Floats, Floats]:
    """The least and the most that each row's arm pays or, where loose, that any does.

    With counts there is no limit, so what its group's other decisions earned stands in.
    """
    ends = []
    for end, furthest in enumerate((np.fmin, np.fmax)):
        seen = np.full(ledger.groups.max() + 1, np.nan)
        furthest.at(seen, ledger.groups, ledger.rewards)
        seen = np.nan_to_num(seen, nan=furthest.reduce(seen))[ledger.groups]
        limits = ledger.ranges[:, end], ledger.usual_ranges[:, end]
        own, usual = (np.where(np.isinf(limit), seen, limit) for limit in limits)
        ends.append(np.where(is_loose, furthest(furthest(own, usual), seen), own))
    return ends[0], ends[1]
