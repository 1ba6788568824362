"""Asking the belief about groups and contexts, each on its own list and under its own terms."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from corbandit.analysis.estimation.elasticities import Elasticity, elasticities
from corbandit.analysis.estimation.standings import Standings, standings
from corbandit.arrays import Flags, Floats
from corbandit.beliefs.belief import Belief, Outlook
from corbandit.beliefs.shelf.forecaster import ShelfForecaster
from corbandit.live.experiment.state.session import Session
from corbandit.live.experiment.usual import usual_requests
from corbandit.live.results import Result
from corbandit.model.features import Setting
from corbandit.model.requests import Menu, Requests
from corbandit.model.situations import Situations
from corbandit.policies.repricing.price_points import ShownPrices, allowed_prices

FEW_DRAWS = 200  # for each of many settings
_AT_ONCE = 50  # settings whose draws are in memory together
_MOST_SERVED = 40  # settings that stand for all the traffic
_DAYS_FOR_WEEKDAYS = 14  # with results, before the days of the week are told apart


class View(NamedTuple):
    """One setting's draws, and how the arms that it may have stand in them."""

    outlook: Outlook
    standings: Standings
    eligible: Flags
    menu: Menu
    terms: dict[str, float]
    elasticity: Elasticity | None

    @property
    def best_arm(self) -> float:
        return float(self.outlook.arms[self.standings.best])


class Viewpoint:
    """The same questions always get the same draws, so a report depends on the log alone."""

    def __init__(self, session: Session, belief: Belief) -> None:
        self._session, self.belief = session, belief

    def views(
        self,
        settings: Sequence[Setting],
        also: Sequence[Iterable[float]] | None = None,
        draws: int = FEW_DRAWS,
    ) -> Iterator[View]:
        """`also` has, for each setting, arms to draw beside its own. They can't be its best."""
        session, rng = self._session, np.random.default_rng(self._session.settings.seed)
        usual = usual_requests(session, [setting.group for setting in settings])
        usual = replace(usual, situations=Situations.of(settings, session.offering.features))
        for first in range(0, len(settings), _AT_ONCE):
            requests = usual[first : first + _AT_ONCE]
            slopes: Sequence[Elasticity | None] = [None] * len(requests)
            if isinstance(self.belief, ShelfForecaster):
                requests = self._within_the_shops_rules(requests, rng)
                slopes = elasticities(self.belief.curves(requests.situations))
            menus = [requests.menus[at] for at in requests.menu_of.tolist()]
            if also is not None:
                requests = self._widened(requests, also[first : first + _AT_ONCE], rng)
            for row, outlook in enumerate(self.belief.outlooks(requests, draws, rng)):
                eligible = _is_allowed(outlook.arms, menus[row])
                found = standings(outlook.arms, outlook.means, eligible)
                terms = requests.terms_of(row)
                yield View(outlook, found, eligible, menus[row], terms, slopes[row])

    def losses_from_fixing(self, arms: Floats, traffic: Counter[Setting]) -> Floats:
        """What each arm would lose on a pull, against each setting's own best."""
        settings, weights = list(traffic), np.array(list(traffic.values()), np.float64)
        if len(settings) > _MOST_SERVED:
            rng = np.random.default_rng(0)
            drawn = rng.choice(len(settings), _MOST_SERVED, p=weights / weights.sum())
            settings, weights = [settings[at] for at in drawn.tolist()], np.ones(_MOST_SERVED)
        losses = [
            view.standings.expected_loss[np.searchsorted(view.outlook.arms, arms)]
            for view in self.views(settings, [arms] * len(settings))
        ]
        return np.asarray(np.average(losses, axis=0, weights=weights))

    def _within_the_shops_rules(self, requests: Requests, rng: np.random.Generator) -> Requests:
        """Each row's prices that have its ending and cover its cost, however long they take."""
        ranges = np.array([each.arms[[0, -1]] for each in self.belief.outlooks(requests, 1, rng)])
        unknown = np.full(len(requests), np.nan)
        allowed = allowed_prices(requests, ShownPrices(unknown, unknown), ranges.T)
        return _with_lists(requests, map(np.unique, allowed))

    def _widened(
        self, requests: Requests, also: Sequence[Iterable[float]], rng: np.random.Generator
    ) -> Requests:
        lists = [requests.menus[at].listed for at in requests.menu_of.tolist()]
        if any(listed is None for listed in lists):  # the belief picks a grid for an open range
            lists = [outlook.arms for outlook in self.belief.outlooks(requests, FEW_DRAWS, rng)]
        whole = (np.union1d(own, list(more)) for own, more in zip(lists, also, strict=True))
        return _with_lists(requests, whole)


def _with_lists(requests: Requests, lists: Iterable[Floats]) -> Requests:
    menus = [Menu(arms, arms) for arms in lists]
    return replace(requests, menus=menus, menu_of=np.arange(len(menus)))


def _is_allowed(arms: Floats, menu: Menu) -> Flags:
    if menu.offered is None:
        return (arms >= menu.lowest) & (arms <= menu.highest)
    return np.isin(arms, menu.offered)


def served(results: Sequence[Result], asked: Setting) -> Counter[Setting]:
    """How often each setting comes up, given what was asked about. Days fall in the coming week."""
    days = {math.floor(r.setting.time) for r in results if r.setting.time is not None}
    latest = max(days) if len(days) >= _DAYS_FOR_WEEKDAYS else None
    traffic: Counter[Setting] = Counter()
    for result in results:
        context, group, day = result.setting[:3]
        if asked.context:
            pairs = zip(asked.context, context or asked.context, strict=True)
            context = tuple(own if given is None else given for given, own in pairs)
        coming = asked.time
        if coming is None and day is not None and latest is not None:
            coming = latest + 7 - (latest - math.floor(day)) % 7
        traffic[Setting(context, group, coming)] += result.count
    return traffic
