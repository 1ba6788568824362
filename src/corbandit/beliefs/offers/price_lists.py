"""Where an offer lies on its own item's list, so that lists of any scale can share one curve."""

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.model.items import Item, Items
from corbandit.model.situations import Categories

_MOST_KNOTS = 32
_NARROWEST = 0.1  # a list's span, in logarithms


class PriceLists:
    """Every distinct list of prices or bids, laid over the same number of knots.

    A short list has its offers at knots, and further knots between. A long one has knots at some
    of its offers. Knots run from the offer that succeeds most often: the lowest price, or the
    highest bid. A place counts knots, and may be a fraction.
    """

    def __init__(self, usual: Floats, items: Items, success: int) -> None:
        self.success, self._sign = success, 1 if success else -1  # the outcome that pays
        lists, self._of_group = {tuple(usual.tolist()): 0}, dict[str | None, int]()
        for group, item in items.items():
            self._of_group[group] = lists.setdefault(_own_list(item, usual), len(lists))
        self.offers = [np.array(offers) for offers in lists]
        in_use = sorted(set(self._of_group.values())) or [0]
        self.knots = min(max(2, *(len(self.offers[each]) for each in in_use)), _MOST_KNOTS)
        self._places = np.arange(float(self.knots))
        self._floors = np.array([_floor(offers) for offers in self.offers])
        self._logs = np.array([self._knot_logs(each) for each in range(len(lists))])
        self._middles = np.median(self._logs, axis=1)
        self.span = max(float(np.median(np.ptp(self._logs[in_use], axis=1))), _NARROWEST)
        self.knots_along = (self._logs - self._middles[:, None]) / self.span
        self._usual_shapes = self.shapes(0, self.knots_along[0], self._places)

    def of(self, groups: Categories) -> Ints:
        """Each row's list."""
        if not self._of_group:
            return np.zeros(len(groups), np.int64)
        return np.array([self._of_group.get(group, 0) for group in groups.tolist()])

    def shapes(self, lists: Ints | int, along: Floats, places: Floats) -> Floats:
        """Offers x the coefficients of the slope, the curve and each step."""
        ends = self.knots_along[lists]  # past them, a parabola would turn back
        bent = np.minimum(np.maximum(along, ends[..., 0]), ends[..., -1]) ** 2
        steps = self._places[:-1]  # they count outwards from the middle
        passed = np.minimum(np.maximum(places[:, None] - steps, 0), 1)
        return np.column_stack([-along, -bent, (2 * steps < len(steps)) - passed])

    def knot_shapes(self, which: int) -> Floats:
        if which:
            return self.shapes(which, self.knots_along[which], self._places)
        return self._usual_shapes

    def knot_offers(self, which: int) -> Floats:
        return np.asarray(np.exp(self._sign * self._logs[which]))

    def along(self, lists: Ints | int, offers: Floats) -> Floats:
        """How far each offer's logarithm lies past its list's middle, in usual spans."""
        return np.asarray((self._log(lists, offers) - self._middles[lists]) / self.span)

    def places(self, lists: Ints | int, offers: Floats) -> Floats:
        """An offer beyond the ends of its list has a place beyond them."""
        logs, knots = self._log(lists, offers)[:, None], self._logs[lists]
        shares = (logs - knots[..., :-1]) / np.diff(knots)
        beyond = np.minimum(shares[:, 0], 0) + np.maximum(shares[:, -1] - 1, 0)
        return np.asarray(np.minimum(np.maximum(shares, 0), 1).sum(axis=1) + beyond)

    def knot_shares(self, which: int, offers: Floats) -> Floats:
        """Knots x offers: what a curve at the knots is multiplied by, to give it at the offers."""
        places = np.interp(self._log(which, offers), self._logs[which], self._places)
        return np.asarray(np.maximum(1 - np.abs(self._places[:, None] - places), 0))

    def are_beyond(self, which: int, offers: Floats) -> Flags:
        """Whether each is past the ends of the list, as an old price or a baseline may be."""
        logs = self._log(which, offers)
        return np.asarray((logs < self._logs[which, 0]) | (logs > self._logs[which, -1]))

    def gaps(self, lists: Ints, offers: Floats, places: Floats) -> Floats:
        """How many steps' worth of variance an unlisted offer has, given the curve at the knots."""
        inside = np.minimum(np.maximum(places, 0), self.knots - 1)
        gaps = (inside % 1) * (1 - inside % 1) + np.minimum(np.abs(places - inside), self.knots)
        for which in set(lists[gaps > 1e-9].tolist()):
            gaps[(lists == which) & np.isin(offers, self.offers[which])] = 0
        return np.asarray(gaps)

    def _log(self, lists: Ints | int, offers: Floats) -> Floats:
        return np.asarray(self._sign * np.log(np.maximum(offers, self._floors[lists])))

    def _knot_logs(self, which: int) -> Floats:
        logs = np.unique(self._log(which, self.offers[which]))
        if len(logs) == 1:
            logs = logs + np.array([0, _NARROWEST])
        if len(logs) >= self.knots:
            picks = np.linspace(0, len(logs) - 1, self.knots).round().astype(np.int64)
            return np.asarray(logs[picks])
        places = np.linspace(0, self.knots - 1, len(logs)).round()
        return np.asarray(np.interp(self._places, places, logs))


def _own_list(item: Item, usual: Floats) -> tuple[float, ...]:
    low, high = item.lowest or 0.0, np.inf if item.highest is None else item.highest
    offers = item.prices or tuple(usual.tolist())
    return tuple(offer for offer in offers if low <= offer <= high) or offers


def _floor(offers: Floats) -> float:
    """What an offer of nothing counts as, since it has no logarithm."""
    least = float(offers[offers > 0].min()) if offers.any() else 1.0
    return least / (100 if offers[0] > 0 else 2)
