"""What an experiment has found, as plain data."""

import math
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal, TypeAlias

from corbandit.analysis.estimation.elasticities import Elasticity as Elasticity
from corbandit.analysis.uplift import Uplift
from corbandit.beliefs.belief import Effect
from corbandit.report.nouns import Nouns, nouns_for

# What keeps a choice from where the results point: an end of its list, the step limit, or a
# shelf price's being beyond all that have been charged.
Limit: TypeAlias = Literal["lowest", "highest", "step", "untried"]


@dataclass(frozen=True)
class ArmReport:
    """One arm's traffic, and its estimated mean reward with an interval."""

    name: str
    value: float | None  # the number that the name spells
    retired: bool
    decisions: int
    observations: int
    outcomes: dict[str, int]  # how often each was counted, silence included
    mean: float
    low: float
    high: float
    probability_best: float  # among the active arms; 0 for a retired one
    expected_loss: float  # for each pull, from fixing this arm in place of each pull's own best


@dataclass(frozen=True)
class StateReport:
    """One state's estimated share of the mix, with an interval.

    States that the data can't tell apart have equal shares, and intervals over all they allow.
    """

    name: str
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class Period:
    """How many decisions each arm had, from `start` for the report's `period`."""

    start: datetime
    decisions: dict[str, int]  # arms with none are left out


@dataclass(frozen=True)
class Leftover:
    """An item's stock or, with no group, the whole experiment's stock or budget."""

    group: str | None
    amount: float
    left: float
    held: float  # of what is left, for pending decisions


@dataclass(frozen=True)
class GroupReport:
    """One group's best arm in the report's context, on its own list and under its own terms."""

    name: str
    observations: int
    baseline: str | None
    recommended: str
    probability_best: float
    mean: float
    low: float
    high: float
    terms: dict[str, float] = field(default_factory=dict)
    limit: Limit | None = None
    held_out: bool = False  # the whole group stays on its baseline
    elasticity: Elasticity | None = None


@dataclass(frozen=True)
class CurvePoint:
    """The chance that the hidden value (demand, say) is at least `value`, with an interval."""

    value: float
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class Earning:
    """What one period's decisions earned, and about what the baseline would have, if known."""

    start: datetime
    pulls: int
    reward: float
    baseline: float | None


@dataclass(frozen=True)
class ClockRepair:
    """At `time`, a repair of the clock gave new times to so many events, dated `ahead` of it."""

    time: datetime
    events: int
    ahead: timedelta


@dataclass(frozen=True)
class Report:
    """An experiment as it stands. It depends on the log and the time alone."""

    name: str
    description: str
    problem: str | None  # the builder that made the model, such as "pricing", if one did
    policy: str
    created: datetime
    updated: datetime  # when the last event was stored
    window: timedelta | None
    silence: str | None
    half_life: timedelta | None
    floor: float

    decisions: int
    observations: int  # the results that count in the estimates
    silent: int  # of those, decisions whose window closed with no report
    pending: int  # decisions that await a report, or the end of their window
    without_decision: int  # past data and overrides
    late: int  # reports that came after the window and replaced silence
    corrected: int
    voided: int
    refused: int  # refused reports, with a batch counted once
    last_refusal: str | None

    recommended: str | None  # the proven arm, or else the best active one, if an item lists it
    probability_best: float | None  # of the recommended arm, like `expected_loss`
    expected_loss: float | None
    proven: str | None  # with a policy that proves, once it is proven
    delta: float | None  # with such a policy: the most that its chance of error can be,
    epsilon: float | None  # and how far below the best the proven arm may be

    level: float  # of the intervals
    arms: tuple[ArmReport, ...]
    mix: tuple[StateReport, ...]
    indistinguishable: tuple[tuple[str, ...], ...]  # states that the data can't tell apart
    warning: str | None  # the model check's, if the data contradict the model
    period: timedelta
    traffic: tuple[Period, ...]  # consecutive, from the first decision to the last

    terms: dict[str, float] = field(default_factory=dict)  # the group's, or else the model's now
    features: dict[str, str] = field(default_factory=dict)
    context: dict[str, str | float] = field(default_factory=dict)  # what the estimates are for,
    group: str | None = None  # with typical values for whatever wasn't given
    groups: tuple[GroupReport, ...] = ()
    effects: tuple[Effect, ...] = ()
    curve: tuple[CurvePoint, ...] = ()  # for a builder's model

    baseline: str | None = None
    holdout: float | None = None
    holdout_by: Literal["decision", "customer", "group"] = "decision"  # whose lots they are
    max_step: int | None = None
    limit: Limit | None = None
    elasticity: Elasticity | None = None
    leftovers: tuple[Leftover, ...] = ()  # of each stock, or of this period's budget
    stock_keeps: bool = False  # then no one quantity is best, and none is recommended
    earned: float | None = None  # by the decisions that count; None if rewards are hidden
    uplift: Uplift | None = None  # None with no baseline, or too few results
    earnings: tuple[Earning, ...] = ()  # consecutive periods of one length
    concluded: bool = False
    concluded_arm: str | None = None  # None where each context gets its best
    alerts: tuple[str, ...] = ()  # all that an operator should hear of, with the `warning`
    clock_repairs: tuple[ClockRepair, ...] = ()  # that the log records
    period_days: float = 1  # how long one decision on stock or a shelf price lasts

    @property
    def nouns(self) -> Nouns:
        return nouns_for(self.problem, self.period_days)

    def summary(self) -> dict[str, Any]:
        """Every field, ready for JSON: times in ISO 8601, and durations in seconds."""
        summary: dict[str, Any] = plain(asdict(self))
        return summary


def plain(value: Any) -> Any:
    match value:
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case tuple():
            return [plain(item) for item in value]
        case float() if value == math.inf:  # a shelf life
            return "inf"
        case datetime():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
    return value
