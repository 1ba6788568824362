"""The periods that an order looks ahead to, and what is known of them."""

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.forecasts import Forecaster
from corbandit.model.situations import Categories, Situations

_SHORTEST_MONTH = 28
_MEAN_MONTH = 365.25 / 12


def period_length(belief: Forecaster) -> float:
    """In days. A history with no dates is taken to be daily."""
    first, second = belief.coming_days(2)
    return _MEAN_MONTH if second - first >= _SHORTEST_MONTH else float(np.fmax(second - first, 1))


def days_later(days: Floats, periods: Floats | Ints, length: float) -> Floats:
    """The days that lie so many periods on."""
    if length < _SHORTEST_MONTH:
        return np.asarray(days + periods * length)
    dates = np.floor(np.nan_to_num(days)).astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    later = months + periods.astype(np.int64)
    same_day = later.astype("datetime64[D]") + (dates - months)
    last_day = (later + 1).astype("datetime64[D]") - 1
    return np.where(np.isnan(days), np.nan, np.minimum(same_day, last_day).astype(np.int64))


def horizon(starts: Situations, periods: int, length: float, known: Situations) -> Situations:
    """Each start's periods, one after another. A feature that isn't `known` is left missing."""
    rows = np.repeat(np.arange(len(starts)), periods)
    days = days_later(starts.days[rows], np.tile(np.arange(periods), len(starts)), length)
    ahead = Situations(starts.groups[rows], days)
    if not known.context:
        return ahead
    both = Situations.joined([known, ahead])
    keys = both.groups.codes * 2**32 + np.floor(np.nan_to_num(both.days)).astype(np.int64)
    _, earliest, key_of = np.unique(keys, return_index=True, return_inverse=True)
    context = both[earliest[key_of[len(known) :]]].context
    return Situations(ahead.groups, days, context)


def first_periods(groups: Categories, days: Floats, length: float) -> tuple[Floats, Ints]:
    """The first day among the rows of each row's group, and how many periods later the row is."""
    firsts = np.full(len(groups.names) + 1, np.inf)
    np.fmin.at(firsts, groups.codes, np.floor(days))
    starts = np.where(np.isnan(days), np.nan, firsts[groups.codes])
    return starts, np.nan_to_num((np.floor(days) - starts) / length).round().astype(np.int64)
