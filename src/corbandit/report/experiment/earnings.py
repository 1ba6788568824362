"""What the decisions earned, and what the baseline would have earned in their place."""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from corbandit.analysis.uplift import Gain, Trial, randomised_gain
from corbandit.arrays import Floats
from corbandit.beliefs.varying import Draws
from corbandit.live.experiment.pulls import StandingPull
from corbandit.live.experiment.state.session import Session
from corbandit.model.features import Setting
from corbandit.model.times import to_datetime
from corbandit.report.experiment.census import periods_over
from corbandit.report.experiment.contents import Earning, Uplift
from corbandit.store.events import from_json

_MOST_SETTINGS = 300  # that the model is asked about; past it, a sample of them stands for all
DRAWS = 100


class Takings:
    """It is shown the pulls in order. Past data and overrides are no part of what was earned."""

    def __init__(self, session: Session) -> None:
        self._session, self._share = session, session.settings.holdout
        self._by_time: defaultdict[int, Floats] = defaultdict(lambda: np.zeros(2))  # pulls, reward
        self._seen: defaultdict[str | None, list[float]] = defaultdict(lambda: [0.0, 0.0])
        self._largest = 1  # the most customers that a decision has had
        self._lots: list[tuple[Any, ...]] = []
        self._by_setting: defaultdict[Any, list[StandingPull]] = defaultdict(list)
        self._range = lru_cache(maxsize=1024)(self._reward_range)

    def add(self, pull: StandingPull) -> None:
        first = pull.first
        if not first.was_chosen or pull.status == "void":
            return
        if pull.counts:
            self._by_time[first.happened] += pull.size, pull.reward
        if first.holdout is not None:
            self._note_lot(pull)
        elif not self._share and pull.outcomes and self._session.settings.baseline_of(first.group):
            self._by_setting[first.group, first.context].append(pull)

    @property
    def earned(self) -> float | None:
        """None if some reward is hidden."""
        total = math.fsum(reward for _, reward in self._by_time.values())
        return None if math.isnan(total) else total

    def against_baseline(
        self, draws: Callable[[Setting], Draws]
    ) -> tuple[Uplift | None, tuple[Earning, ...]]:
        if self.earned is None:
            return None, ()
        gain, gains = self._randomised() if self._share else self._modelled(draws)
        if gain is None:
            return None, self._earnings(None)
        totals = gain.total, gain.low, gain.high
        mean, low, high = (total / gain.pulls for total in totals)
        uplift = Uplift(mean, low, high, *totals, int(gain.pulls), is_estimate=not self._share)
        return uplift, self._earnings(gains)

    def _note_lot(self, pull: StandingPull) -> None:
        """The guess is the group's mean so far, which takes most of the noise out of the gain."""
        first, share = pull.first, self._share or 1.0
        baseline = self._session.settings.baseline_of(first.group)
        own, usual = self._range(None, first.terms), self._range(baseline, first.terms)
        pulls, reward = self._seen[first.group] if self._seen[first.group][0] else self._seen[None]
        guess = min(max(reward / pulls if pulls else 0.0, usual[0]), usual[1])
        reach = max(
            *(abs(end - guess) for end in own),
            *(abs(end - guess) * (1 - share) / share for end in usual),
        )
        if pull.counts:
            size, least = pull.size, pull.reward - guess * pull.size
            most, self._largest = least, max(self._largest, size)
            if size > 1:  # it might as well have been held out, and weighed accordingly
                reach = max(reach, abs(least) * max(1, (1 - share) / share))
            for group in {first.group, None}:
                self._seen[group][0] += size
                self._seen[group][1] += pull.reward
        elif self._session.summary.is_waiting(first):
            return
        else:
            size = self._largest
            least, most = (size * (end - guess) for end in self._range(first.arm, first.terms))
        self._lots.append((first.happened, first.holdout, size, least, most, reach))

    def _reward_range(self, arm: str | None, terms: str | None) -> tuple[float, float]:
        """One arm's or, for None, any arm's."""
        model, changed = self._session.model, from_json(terms)
        if arm is not None:
            return model.arm_under(model.arm_index(arm), changed).reward_range
        if model.line is None:
            return model.lowest_reward, model.lowest_reward + model.reward_span
        # Rewards are linear in the option, so the two ends of the line reach furthest.
        ends = int(model.line.values.argmin()), int(model.line.values.argmax())
        lows, highs = zip(
            *(model.arm_under(end, changed).reward_range for end in ends), strict=True
        )
        return min(lows), max(highs)

    def _randomised(self) -> tuple[Gain | None, dict[int, float]]:
        if not self._lots or self._share is None:
            return None, {}
        times, held_out, *figures = zip(*self._lots, strict=True)
        trial = Trial(np.array(held_out, dtype=np.bool_), *np.array(figures, dtype=np.float64))
        weights = np.where(trial.held_out, 1 - 1 / self._share, 1.0) * (trial.least == trial.most)
        gains: defaultdict[int, float] = defaultdict(float)
        for time, gain in zip(times, (weights * trial.least).tolist(), strict=True):
            gains[time] += gain
        return randomised_gain(trial, self._share), gains

    def _modelled(self, draws: Callable[[Setting], Draws]) -> tuple[Gain | None, dict[int, float]]:
        """Every so many settings stand for the rest, and resampling them allows for that."""
        alike = list(self._by_setting.values())
        step = math.ceil(len(alike) / _MOST_SETTINGS)
        sample = alike[:: step or 1]
        gains: defaultdict[int, float] = defaultdict(float)
        totals, pulls = np.zeros((len(sample), DRAWS)), sum(p.size for each in alike for p in each)
        if not pulls:
            return None, {}
        scale = pulls / sum(pull.size for each in sample for pull in each)
        for row, each in zip(totals, sample, strict=True):
            first = each[0].first
            setting = self._session.setting(self._session.context_of(first), first.group, None)
            gain_of = _gains_under(self._session, draws(setting), setting.baseline or 0)
            for pull in each:
                gain = sum(n * gain_of(pull.arm, z, pull.first.terms) for z, n in pull.outcomes)
                row += scale * gain
                gains[pull.first.happened] += scale * float(np.mean(gain))
        weights = np.random.default_rng(0).poisson(1.0, totals.shape) if step > 1 else 1
        drawn = (weights * (totals - totals.mean())).sum(axis=0) + len(totals) * totals.mean()
        low, high = np.quantile(drawn, [0.025, 0.975]).tolist()
        total = float(totals.sum(axis=0).mean())
        return Gain(total, min(low, total), max(high, total), pulls), gains

    def _earnings(self, gains: dict[int, float] | None) -> tuple[Earning, ...]:
        period, numbers = periods_over(list(self._by_time))
        sums: defaultdict[int, Floats] = defaultdict(lambda: np.zeros(3))
        for time, (pulls, reward) in self._by_time.items():
            sums[time // period] += pulls, reward, reward - (gains or {}).get(time, 0.0)
        return tuple(
            Earning(
                to_datetime(number * period), int(pulls), reward, None if gains is None else usual
            )
            for number in numbers
            for pulls, reward, usual in [sums[number].tolist()]
        )


def _gains_under(session: Session, drawn: Draws, baseline: int) -> Callable[..., Floats]:
    """What a pull gained over the baseline, under each draw.

    On a line, an outcome narrows the states down, and often settles what the baseline would have
    paid: whoever paid 10 would have paid 8. That holds however the mix has drifted since.
    """
    model = session.model

    @lru_cache(maxsize=4096)
    def gain(arm: int, outcome: int, terms: str | None) -> Floats:
        if model.line is None:
            return np.asarray(drawn.means[:, arm] - drawn.means[:, baseline])
        line = model.line_under(from_json(terms) or {})
        first, last = line.interval(arm, outcome)
        paid = line.rewards(baseline)[line.outcome_of(baseline, np.arange(first, last + 1))]
        chances = np.maximum(drawn.mixes[:, first : last + 1], 1e-300)
        return np.asarray(line.rewards(arm)[outcome] - chances @ paid / chances.sum(axis=1))

    return gain
