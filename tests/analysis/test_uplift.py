"""The holdout's interval, against shops in which both prices' results are known for everybody."""

import os
from dataclasses import dataclass

import numpy as np
import pytest

from corbandit.analysis.gain import Trial, pulls_to_show, randomised_gain
from corbandit.analysis.uplift import Ledger, holdout_uplift

DAYS, LOOKS = 20, (1, 2, 3, 6, 12, 20)
RUNS = int(os.environ.get("CORBANDIT_TEST_SHOPS", "20"))


@dataclass(frozen=True)
class Shop:
    """Each pair is for the baseline and for the other price."""

    margins: tuple = (3.0, 7.0)
    buys: tuple = (0.6, 0.3)
    visits: tuple | None = None  # for each decision, on average
    voids: tuple = (0, 0)  # of refusals, for which a clerk then makes a sale at the baseline
    delays: tuple = (0, 0)  # a sale's, at most, in days
    lost: tuple = (0, 0)  # sales that are never reported
    refunds: tuple = (0, 0)  # which come a day after the sale is reported
    leaves: tuple | None = None  # regulars, after a refusal
    window: bool = False  # silence counts as a refusal
    share: float = 0.2
    crowd: int = 60

    def looks(self, rng):
        """The uplift and the truth, on some days. The policy leaves the baseline more and more."""
        shape, day = (DAYS, self.crowd), np.repeat(np.arange(DAYS), self.crowd)
        lots = np.arange(day.size) % (self.crowd if self.leaves else day.size)
        held_out, leaving = (rng.random(day.size) < self.share)[lots], 0.5 + day / 50
        arms = (~held_out & (rng.random(day.size) < leaving)).astype(int)
        chances = np.where(arms, 0, 1) + np.where(arms, 1, -1) * (1 - self.share) * leaving
        sizes, luck = rng.lognormal(-0.3, 0.8, day.size), rng.random((5, day.size))

        def play(arms):
            def of(pair):
                return np.array(pair)[arms]

            visits = np.ceil(sizes * of(self.visits)) if self.visits else np.ones(day.size)
            sales = rng.binomial(visits.astype(int), of(self.buys))
            left = ((sales == 0) & (luck[0] < of(self.leaves or (0, 0)))).reshape(shape)
            came = (np.cumsum(left, axis=0) - left == 0).ravel()
            is_void = (sales == 0) & (luck[1] < of(self.voids))
            first, refunded = sales * of(self.margins), (sales > 0) & (luck[2] < of(self.refunds))
            final = came * np.where(is_void, self.margins[0], first * ~refunded)
            delays = np.floor(luck[3] * (of(self.delays) + 1)) * (sales > 0)
            delays[(sales > 0) & (luck[4] < of(self.lost))] = np.inf
            return visits, came, is_void, first, refunded, final, delays

        visits, came, is_void, first, refunded, final, delays = play(arms)
        usual = play(np.zeros_like(arms))[5]
        gains = (final - usual) * (~held_out if self.leaves else arms)
        for today in LOOKS:
            ages = today - day - 0.5
            has_come, is_refunded = ages > delays, refunded & (ages > delays + 1)
            rewards = np.where(is_void, np.nan, first * has_come * ~is_refunded)
            rewards[~has_come & ~np.bool_(self.window)] = np.nan
            counted_first = first * (delays == 0) if self.window else first * has_come
            ranges = np.column_stack([0 * arms, np.array(self.margins)[arms]])
            columns = (
                *(lots, np.full(day.size, bool(self.leaves)), held_out, arms == 0, chances),
                *(0 * day, day, ages, visits + 0 * rewards, rewards, is_void),
                np.where(has_come, delays + is_refunded, np.nan) + 0.25,
                np.where(~has_come & self.window, ages - 0.25, np.nan),
                np.nan_to_num(rewards - counted_first),
                *(ranges, np.tile([0, self.margins[0]], (day.size, 1))),
                *(np.full(day.size, self.margins[0]), np.full(day.size, np.nan)),
            )
            rows = np.flatnonzero(came & (day < today))
            ledger = Ledger(*(column[rows] for column in columns))
            if found := holdout_uplift(ledger, self.share):
                pulls = np.cumsum(np.nan_to_num(ledger.pulls, nan=1) * ~ledger.held_out)
                last = np.searchsorted(pulls, found[0].pulls)
                end = today * self.crowd if last + 1 >= pulls.argmax() else rows[last] + 1
                # Nothing can foresee a shop's first refund, so until then its sales are the truth.
                unforeseen = (first * refunded * arms)[:end].sum() * (not is_refunded.any())
                yield today, found[0], gains[:end].sum() + unforeseen


SHOPS = {
    "steady": Shop(),
    "rare sales": Shop(margins=(6.0, 20.0), buys=(0.02, 0.002), share=0.05),
    "fewer visits": Shop(buys=(0.9, 0.7), visits=(10, 4)),
    "voids": Shop(voids=(0.05, 0.7)),
    "slow sales": Shop(delays=(0, 4)),
    "sales after the window": Shop(delays=(0, 2), window=True, buys=(0.6, 0.4)),
    "lost sales": Shop(lost=(0, 0.3)),
    "refunds": Shop(refunds=(0, 0.4)),
    "regulars who leave": Shop(buys=(0.9, 0.6), leaves=(0.05, 0.6), crowd=100),
    "all at once": Shop(
        visits=(3, 1.5), voids=(0.05, 0.3), delays=(1, 3), refunds=(0.02, 0.2), leaves=(0.05, 0.4)
    ),
}


@pytest.mark.parametrize("kind", SHOPS)
def test_the_interval_covers_at_every_look(kind):
    rng, misses, shown = np.random.default_rng(0), dict.fromkeys(LOOKS, 0), 0
    for _ in range(RUNS):
        for day, uplift, truth in SHOPS[kind].looks(rng):
            misses[day] += not uplift.total_low - 1e-9 <= truth <= uplift.total_high + 1e-9
            shown += day == DAYS
    print(f"\n{kind}: misses in {RUNS} shops, by day: {misses}")
    assert max(misses.values()) <= 0.05 * RUNS
    assert shown == RUNS


@pytest.mark.parametrize("kind", ["fewer visits", "regulars who leave"])
def test_a_loss_that_each_visit_hides_is_found(kind):
    *_, (_, uplift, truth) = SHOPS[kind].looks(np.random.default_rng(0))
    assert uplift.total_low < truth < uplift.total_high < 0


def trial_of(rewards, stayed, share):
    alike, odds = np.zeros(len(stayed), int), np.full(len(stayed), (1 - share) / share)
    return Trial(stayed, odds, rewards, rewards, alike, alike, np.nan * odds)


def test_with_nothing_to_go_by_it_is_the_difference_of_two_means():
    rng = np.random.default_rng(0)
    stayed = rng.random(20_000) < 0.25
    rewards = rng.normal(5, 2, 20_000) + ~stayed
    gain = randomised_gain(trial_of(rewards, stayed, 0.25))
    left, difference = (~stayed).sum(), rewards[~stayed].mean() - rewards[stayed].mean()
    error = left * 2 * np.sqrt(1 / left + 1 / stayed.sum())
    assert gain.total == pytest.approx(left * difference, abs=0.05 * error)
    assert np.ptp(gain.interval(planned=True)) / 2 == pytest.approx(1.96 * error, rel=0.03)
    assert 3 < np.ptp(gain.interval()) / 2 / error < 3.5


def test_there_is_no_figure_until_both_sides_have_a_result():
    assert randomised_gain(trial_of(np.ones(3), np.zeros(3, bool), 0.1)) is None


def test_a_rehearsal_says_when_half_of_the_holdouts_would_show_the_gain():
    rng, alike = np.random.default_rng(0), np.zeros(2_000, int)
    usual = rng.normal(5, 2, 2_000)
    needed = pulls_to_show(np.full(2_000, 0.3), usual, 0.2, alike, alike)
    assert needed > 2_000

    def shows():
        stayed = rng.random(needed) < 0.2
        rewards = rng.normal(5, 2, needed) + 0.3 * ~stayed
        return randomised_gain(trial_of(rewards, stayed, 0.2)).interval()[0] > 0

    assert 0.35 < np.mean([shows() for _ in range(100)]) < 0.65
    assert pulls_to_show(np.full(2_000, -0.3), usual, 0.2, alike, alike) is None
