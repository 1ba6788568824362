"""The contract between a policy and whatever drives it. docs/adding-a-policy.md is the guide."""

import dataclasses
import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple, Self, get_type_hints

from corbandit.arrays import Flags, Floats
from corbandit.errors import ModelError, OptionError, located, unknown
from corbandit.model.features import Features, Lesson, Setting
from corbandit.model.model import Model
from corbandit.model.names import as_name
from corbandit.model.payoff import Payoff
from corbandit.numerics.compiling import kernel
from corbandit.numerics.rng import Rng
from corbandit.options import checked

UNDECIDED = -1


class Pull(NamedTuple):
    """What `learn` is told."""

    arm: int
    cell: int  # the arm and its outcome together: a row of the matrix A
    reward: float  # scaled to [0, 1]
    weight: float  # how many such pulls; 1 for a policy of your own without `counts_suffice`
    ticket: Floats  # as written when the arm was chosen; empty if the policy didn't choose it


class Request(NamedTuple):
    """All that one choice is told."""

    available: Flags
    payoff: Payoff  # under this decision's terms
    setting: Setting = Setting()


@kernel
def write_no_ticket(state: Any, arm: int, ticket: Floats) -> None:
    pass


@kernel
def never_answer(state: Any) -> int:
    return UNDECIDED


class Policy(ABC):
    """An algorithm's options. All that it learns lives in the state that `start` returns.

    Where `choose` and `learn` are static kernels and the state is a `NamedTuple` of arrays and
    numbers, the policy runs compiled. Otherwise it runs as Python, with any state.
    """

    name: ClassVar[str]

    # The state depends on the count of each cell alone, not on their order. Then old pulls can
    # fade, and a correction needs no replay.
    counts_suffice: ClassVar[bool] = False

    # It reads each pull's reward, so it refuses a model that hides some.
    needs_rewards: ClassVar[bool] = True

    # Its answer comes with a guarantee. Whatever drives it must then teach it in the order that it
    # chose, with nothing left out, and refuse anything else that would void the proof.
    proves: ClassVar[bool] = False

    # Its proof holds only if arms are drawn with exactly the probabilities that it gave.
    fixes_allocation: ClassVar[bool] = False

    # It is told each request whole, with its context, group and time: `auto`, or a `RequestPolicy`.
    takes_request: ClassVar[bool] = False

    def __new__(cls, *values: Any, **options: Any) -> Self:
        """Refuse an unknown option here, where Python's own error would suggest nothing."""
        if values or options:
            _check_arguments(cls, options)
        return super().__new__(cls)

    @abstractmethod
    def start(self, model: Model) -> Any:
        """A fresh state. Arrays that never change are read-only, and are not saved with it."""

    @abstractmethod
    def choose(self, state: Any, available: Any, rng: Rng, /) -> int:
        """The index of an available arm. Choosing teaches nothing, so it can be repeated."""

    @abstractmethod
    def learn(self, state: Any, pull: Any, /) -> None:
        """Take in a `Pull`, possibly long after its arm was chosen."""

    def ticket_size(self, model: Model) -> int:
        """How many numbers `write_ticket` may write."""
        return 0

    # write_ticket(state, arm, ticket) runs as an arm is chosen; `learn` gets the ticket back.
    write_ticket = staticmethod(write_no_ticket)

    # answer(state) is the arm that an identifying policy has settled on, or UNDECIDED.
    answer = staticmethod(never_answer)

    def allocation(self, state: Any, available: Flags) -> Floats | None:
        """Each arm's exact probability of being chosen, or None to have it estimated."""
        return None

    def check_model(self, model: Model) -> None:
        """Refuse a model that hides what this policy needs to see, and warn of a hopeless one."""
        if not self.takes_request:
            model.require_table(self)
        if not model.hides_rewards:
            return
        if self.needs_rewards:
            hiding = next(arm.name for arm in model.table if arm.hides_reward)
            raise ModelError(
                f"{self} needs to see every reward, and arm {hiding!r} hides its own; use auto"
            )
        # The analysis loads SciPy's solvers, which no other model should wait for.
        from corbandit.model.observability import warn_if_hopeless

        warn_if_hopeless(model)

    def __post_init__(self) -> None:
        """Check a dataclass policy's options against their annotations."""
        kinds = get_type_hints(type(self), include_extras=True)
        for option, value in self.options.items():
            object.__setattr__(self, option, checked(option, value, kinds[option]))

    @property
    def options(self) -> dict[str, Any]:
        """Every option's value, defaults included."""
        return {field.name: getattr(self, field.name) for field in _fields(self)}

    @property
    def title(self) -> str:
        """The name, with no options."""
        return str(getattr(self, "name", type(self).__name__))

    def __str__(self) -> str:
        """The policy as `name:option=value,...`, without the options left at their defaults."""
        changed = ",".join(
            f"{field.name}={as_name(getattr(self, field.name))}"
            for field in _fields(self)
            if getattr(self, field.name) != field.default
        )
        return f"{self.title}:{changed}" if changed else self.title


class RequestPolicy(Policy):
    """A policy that is told the whole request, and each result's setting. It runs as Python."""

    takes_request = True

    @abstractmethod
    def start(self, model: Model, features: Features | None = None) -> Any:
        """A fresh state."""

    @abstractmethod
    def choose(self, state: Any, request: Request, rng: Rng, /) -> int:
        """The index of an available arm. Choosing teaches nothing, so it can be repeated."""

    @abstractmethod
    def learn(self, state: Any, lesson: Lesson, /) -> None:
        """Take in what an arm showed, possibly long after it was chosen."""

    def shares(self, state: Any, request: Request, rng: Rng) -> Floats | None:
        """Each arm's probability of being chosen, or None to have it counted from choices."""
        return None


def check_option_names(given: Iterable[str], known: list[str]) -> None:
    for option in given:
        if option not in known:
            raise OptionError(unknown("option", option, known))


def _check_arguments(kind: type[Policy], options: dict[str, Any]) -> None:
    name = getattr(kind, "name", kind.__name__)
    if kind.__init__ is object.__init__:
        raise OptionError(f"{name} takes no options")
    _, *parameters = inspect.signature(kind.__init__).parameters.values()
    if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters):
        with located(name):
            check_option_names(options, [parameter.name for parameter in parameters])


def _fields(policy: Any) -> tuple[dataclasses.Field[Any], ...]:
    return dataclasses.fields(policy) if dataclasses.is_dataclass(policy) else ()
