"""What a study can run, and the figures that each run adds to the table."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

from corbandit.errors import OptionError, unknown
from corbandit.evaluate.simulation.identification import MAX_SAMPLES, identify
from corbandit.evaluate.simulation.regret import simulate
from corbandit.evaluate.simulation.workers import Progress
from corbandit.model.scenario import Scenario
from corbandit.options import Delay, NonNegative, OpenUnit, Rounds, Runs, checked
from corbandit.policies.base import Policy


class Measured(NamedTuple):
    figures: dict[str, Any]  # a value for each of the method's columns
    by_run: dict[str, list[Any]]  # a list for each of its run columns


class Method(Protocol):
    """A dataclass of settings."""

    name: ClassVar[str]
    default_policies: ClassVar[tuple[str, ...]]
    columns: ClassVar[tuple[str, ...]]  # the first is compared: less is better
    run_columns: ClassVar[tuple[str, ...]]  # the first is what that one averages

    @property
    def runs(self) -> int: ...

    def measure(
        self, scenario: Scenario, policy: Policy, seed: int, workers: int, progress: Progress | None
    ) -> Measured: ...


@dataclass(frozen=True)
class Simulate:
    runs: int
    rounds: int = 10_000
    batch: int = 1
    delay: int = 0

    name: ClassVar[str] = "simulate"
    default_policies: ClassVar[tuple[str, ...]] = ("ucb", "c-ucb", "ts", "latent-ts", "auto")
    columns: ClassVar[tuple[str, ...]] = ("regret", "low", "high", "best_arm_led")
    run_columns: ClassVar[tuple[str, ...]] = ("regret", "regret_share")

    def measure(
        self, scenario: Scenario, policy: Policy, seed: int, workers: int, progress: Progress | None
    ) -> Measured:
        result = simulate(
            scenario, policy, **asdict(self), seed=seed, workers=workers, progress=progress
        )
        [figures] = result.summary()["policies"].values()
        [regrets] = (curves[:, -1].tolist() for curves in result.regret.values())
        best = result.best_reward
        by_run = {"regret": regrets, "regret_share": [best and lost / best for lost in regrets]}
        return Measured({column: figures[column] for column in self.columns}, by_run)


@dataclass(frozen=True)
class Identify:
    runs: int
    delta: float | None = None  # None leaves the policy's own, as in `identify`
    epsilon: float | None = None
    max_samples: int = MAX_SAMPLES

    name: ClassVar[str] = "identify"
    default_policies: ClassVar[tuple[str, ...]] = ("independent", "certified")
    columns: ClassVar[tuple[str, ...]] = (
        "samples",
        "low",
        "high",
        "median",
        "p90",
        "wrong",
        "undecided",
    )
    run_columns: ClassVar[tuple[str, ...]] = ("samples", "arm", "wrong")

    def measure(
        self, scenario: Scenario, policy: Policy, seed: int, workers: int, progress: Progress | None
    ) -> Measured:
        found = identify(
            scenario, policy, **asdict(self), seed=seed, workers=workers, progress=progress
        )
        summary = found.summary()
        figures = summary | summary["samples"] | {"samples": summary["samples"]["mean"]}
        samples = zip(found.samples.tolist(), found.decided, strict=True)
        by_run = {
            "samples": [pulls if is_decided else None for pulls, is_decided in samples],
            "arm": list(found.arms),
            "wrong": found.wrong.tolist(),
        }
        return Measured({column: figures[column] for column in self.columns}, by_run)


_METHODS: dict[str, Any] = {method.name: method for method in (Simulate, Identify)}
_RANGES = {
    "runs": Runs,
    "rounds": Rounds,
    "batch": Rounds,
    "delay": Delay,
    "delta": OpenUnit,
    "epsilon": NonNegative,
    "max_samples": Rounds,
}


def build_method(name: str, **settings: object) -> Method:
    """A method with checked settings. Those given as None keep their defaults."""
    if name not in _METHODS:
        raise OptionError(unknown("method", name, _METHODS))
    given = {setting: value for setting, value in settings.items() if value is not None}
    for setting, value in given.items():
        if setting not in _METHODS[name].__dataclass_fields__:
            raise OptionError(f"method {name} takes no {setting}; remove it, or change the method")
        given[setting] = checked(setting, value, _RANGES[setting])
    method: Method = _METHODS[name](**given)
    return method
