"""The bodies of requests, as the OpenAPI spec states them."""

from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SkipValidation,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from corbandit import problems
from corbandit.errors import located
from corbandit.model.files import model_file
from corbandit.model.model import Model
from corbandit.policies.registry import DEFAULT_POLICY

MAX_BATCH = 1_000


def _described_as(kind: str) -> WrapValidator:
    """One message for a union, where Pydantic gives one for each member."""

    def check(value: object, validate: ValidatorFunctionWrapHandler) -> object:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError(f"give {kind}") from None

    return WrapValidator(check)


# Of an arm or an outcome: 9.9 and "9.90" are the same.
Name: TypeAlias = Annotated[str | int | float, _described_as("text or a number")]
Value: TypeAlias = Annotated[str | bool | int | float | None, _described_as("text or a number")]
Key: TypeAlias = Annotated[str | int, _described_as("text or a whole number")]
Group: TypeAlias = Annotated[
    str | int | float | list[str | int | float] | dict[str, str | int | float],
    _described_as("a name, or its parts as a list or an object"),
]
# Never text, which the library would take for the name of a file.
ItemTable: TypeAlias = Annotated[
    dict[str, dict[str, Any]] | list[dict[str, Any]],
    _described_as("each group's fields, or a list of rows"),
]


class _Body(BaseModel):
    model_config = ConfigDict(
        extra="forbid", strict=True, str_strip_whitespace=True, use_attribute_docstrings=True
    )


class Pricing(_Body):
    kind: Literal["pricing"]
    prices: list[float]
    cost: float = 0


class Bidding(_Body):
    kind: Literal["bidding"]
    bids: list[float]
    value: float


class Stocking(_Body):
    kind: Literal["stocking"]
    quantities: list[int] | None = None
    """Left out, any amount may be stocked."""
    price: float
    cost: float
    salvage: float = 0
    holding: float = 0
    lead_time: int = 0
    shelf_life: int | Literal["inf"] = 1


class ShelfPricing(_Body):
    kind: Literal["shelf_pricing"]
    prices: list[float] | None = None
    """Left out, any price will do."""
    cost: float | None = None
    """Left out, each item needs its own."""
    ending: float = 0
    max_change: float = 0
    """In per cent."""
    min_days: float = 0
    clearance: bool = False


Problem: TypeAlias = Annotated[
    Pricing | Bidding | Stocking | ShelfPricing, Field(discriminator="kind")
]


class NewExperiment(_Body):
    """Give either `problem` or `model`."""

    name: str = Field(examples=["spring"])
    """Part of the experiment's paths, so it has no slash and doesn't begin with a dot."""
    problem: Problem | None = Field(
        None, examples=[{"kind": "pricing", "prices": [4, 6, 8], "cost": 1}]
    )
    model: dict[str, Any] | None = None
    """The content of a model file, never its name."""
    policy: str = DEFAULT_POLICY
    seed: int | None = None
    floor: float = 0
    """Each arm's least probability."""
    window: str | None = None
    """How long to wait for a result, such as "3d", before counting `silence`."""
    silence: Name | None = None
    half_life: str | None = None
    features: dict[str, Literal["category", "number"]] | None = None
    """The columns of a context, each with its kind."""
    baseline: Name | dict[str, Name] | None = None
    """The arm used until now, or each group's."""
    holdout: Annotated[float | list[Group], _described_as("a share or a list")] | None = None
    """The share of decisions that stay on the baseline, at random; or the groups that do."""
    holdout_by: Literal["decision", "group"] = "decision"
    max_step: int | None = None
    """How many arms a group's choice may move from its last."""
    items: ItemTable | None = None
    """Each group's own terms, prices, limits and baseline."""
    holidays: str | None = None
    """A country, with an optional region, such as "DE-BY"."""
    timezone: str | None = None
    """Where the shop's days begin and end, such as "Australia/Sydney"."""
    stock: float | None = None
    """The units that prices must make last `until` a day."""
    budget: float | None = None
    """The money that bids must make last `until` a day, or `per` period, such as "1d"."""
    until: str | None = None
    per: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.problem is None) == (self.model is None):
            raise ValueError("give either a problem or a model")
        if "/" in self.name or self.name.startswith(".") or not self.name.isprintable():
            raise ValueError("the name goes in paths, so use no slash, line break or leading dot")
        return self

    def build_model(self) -> Model:
        if self.problem is None:
            with located("model"):
                return model_file.from_dict(self.model).model
        build = getattr(problems, self.problem.kind)
        with located("problem"):
            model: Model = build(**self.problem.model_dump(exclude={"kind"}))
        return model


class _AboutAPull(_Body):
    context: dict[str, Value] | None = None
    """The features' values. Any may be left out."""
    group: Group | None = None
    """A product, shop or region; or several, such as a shop and a product."""
    customer: Key | None = None
    """All of one customer's decisions are in the holdout, or none."""
    time: str | None = None
    """When the pull takes place, in ISO 8601, if not now."""
    terms: dict[str, float] | None = None
    """A problem's cost, value, price or salvage, for this pull alone."""


class DecisionRequest(_AboutAPull):
    key: Key | None = None
    """One offer or request. The same key gets the same decision, so a retry is safe."""
    available: list[Name] | None = None
    """The arms to choose among; by default, all that aren't retired."""


class DecisionRequests(_Body):
    rows: list[DecisionRequest] = Field(max_length=MAX_BATCH)


class ResultReport(_AboutAPull):
    """A decision's `id` or, for a pull with no decision, the `arm`; and `reward` or `outcome`.

    A decision keeps its own context, group, time and terms.
    """

    id: str | None = None
    arm: Name | None = None
    reward: float | None = None
    outcome: Name | None = None
    key: Key | None = None
    """With no `id`: makes a retry safe."""
    count: int | None = None
    """How many pulls gave this reward or outcome."""
    counts: dict[str, int] | None = None
    """In place of a reward or an outcome: each outcome's count, over many customers."""
    sold_out: bool | None = None
    """Whether demand was at least the outcome. With no `id` or `arm`, the outcome is a demand."""


# The experiment checks results itself, because its report must count those that are refused.
UncheckedResult: TypeAlias = Annotated[ResultReport, SkipValidation]


class ResultReports(_Body):
    rows: list[UncheckedResult] = Field(max_length=MAX_BATCH)


class PullId(_Body):
    id: str


class Correction(PullId):
    # Left to the experiment, so that whatever can be recorded can be a correction.
    reward: Annotated[float | None, SkipValidation] = None
    outcome: Annotated[Name | None, SkipValidation] = None
    counts: Annotated[dict[str, int] | None, SkipValidation] = None
    sold_out: Annotated[bool | None, SkipValidation] = None


class ArmName(_Body):
    arm: Name


class NewArm(ArmName):
    table: dict[str, Any] | None = None
    """The arm's entry in a model file. A model made from a `problem` needs none."""


class NewTerms(_Body):
    """Those that are left out stay as they are."""

    cost: float | None = None
    value: float | None = None
    price: float | None = None
    salvage: float | None = None


class NewItems(_Body):
    items: ItemTable = Field(examples=[{"diary": {"cost": 2, "prices": [6, 8]}}])
    """Items and fields that are left out stay as they are, and null clears a field."""
    replace: bool = False
    """Drop all that is left out instead."""


class NewFeatures(_Body):
    features: dict[str, Literal["category", "number"]]


class Conclusion(_Body):
    arm: Name | None = None
    """The arm to serve; by default, the best for each context and group."""


class Customer(_Body):
    key: Key | Annotated[list[Key], Field(max_length=MAX_BATCH)]
    """A customer or a key, or a list of them."""


class Confirmation(_Body):
    name: str
    """The experiment's name again, since nothing brings it back."""


class Nothing(_Body):
    """An empty object."""
