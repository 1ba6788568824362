"""What each arm pays in each state. It is all that choosing adds to a belief."""

from typing import NamedTuple, TypeAlias

from corbandit.arrays import Floats
from corbandit.model.lines.line import Line


class PayoffTable(NamedTuple):
    by_state: Floats  # arms x states

    def expected(self, mixes: Floats) -> Floats:
        """Each arm's mean reward under each mix (the last axis)."""
        return mixes @ self.by_state.T


Payoff: TypeAlias = Line | PayoffTable
