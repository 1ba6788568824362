"""The live rules, as a backtest or a simulation takes them, and what they turn out to cost."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from pydantic import Field

from corbandit.errors import OptionError
from corbandit.options import OpenUnit, checked
from corbandit.phrasing import argument
from corbandit.policies.deciding import Rules


@dataclass(frozen=True)
class Rehearsal:
    """What the live rules did to one policy. Amounts are means for a pull."""

    cost: float  # how much more it earned with no holdout, no limit on steps and no delay
    low: float | None  # the cost's 95% interval
    high: float | None
    gain: float | None  # over the baseline, under the rules and outside the holdout
    pulls_to_show_gain: int | None  # by when half of all holdouts would show it

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def checked_rules(holdout: object, max_step: object, has_baseline: bool) -> Rules:
    if holdout is not None and not has_baseline:
        raise OptionError(
            f"a holdout stays on the baseline, the choice used so far; give {argument('baseline')}"
        )
    places = Annotated[int, Field(ge=1)]
    return Rules(
        holdout=0.0 if holdout is None else checked("holdout", holdout, OpenUnit),
        max_step=None if max_step is None else checked("max_step", max_step, places),
    )
