"""When choices are due a fresh fit. The rows decide, and not batches or questions."""

from collections import defaultdict

from corbandit.model.pulls import Pulls

_GROWTH, _MOST_PULLS = 0.15, 4096.0  # of a group's pulls
_ARM_GROWTH, _ARM_PULLS = 0.3, 2.0


class Cuts:
    """A cut comes when a group's or an arm's pulls have grown by a share.

    One also comes when the rows since the last would move an outcome's frequency by a standard
    error, so a fit is never far from the facts, even if all the sales come before the refusals.
    """

    def __init__(self) -> None:
        self.pulls = 0.0  # before the last cut
        self._later = 0.0
        # Pulls by (group,), by (group, arm) and by (group, arm, outcome).
        self._before: dict[object, float] = {}
        self._since: dict[object, float] = defaultdict(float)

    def last_in(self, pulls: Pulls) -> int:
        """Count some rows, and return how many of them come before the last cut."""
        last, before, since = 0, self._before, self._since
        columns = pulls.situations.groups.tolist(), pulls.arms.tolist(), pulls.outcomes.tolist()
        cells = zip(*columns, strict=True)
        for row, (cell, count) in enumerate(zip(cells, pulls.counts.tolist(), strict=True), 1):
            group, arm = cell[:1], cell[:2]
            self._later += count
            since[group] += count
            since[arm] += count
            since[cell] += count
            played, seen = before.get(arm, 0.0), before.get(cell, 0.0)
            frequency = seen / (played or 1.0)
            excess = since[cell] - frequency * since[arm]
            if (
                since[group] >= min(_GROWTH * before.get(group, 0.0), _MOST_PULLS)
                or since[arm] >= _ARM_GROWTH * played + _ARM_PULLS
                or excess**2 > seen * (1 - frequency) + _ARM_PULLS
            ):
                last = row
                self.cut()
        return last

    def cut(self) -> None:
        for key, count in self._since.items():
            self._before[key] = self._before.get(key, 0.0) + count
        self._since.clear()
        self.pulls, self._later = self.pulls + self._later, 0.0

    def fade(self, kept: float) -> None:
        self.pulls *= kept
        self._before = {key: kept * count for key, count in self._before.items()}
