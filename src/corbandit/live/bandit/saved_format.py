"""The JSON of a saved `Bandit`, in every version. docs/formats.md describes it."""

import hashlib
import json
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, NonNegativeInt, ValidationError

from corbandit.errors import FileError

FORMAT = "corbandit.Bandit"
VERSION = 3

_Count = Annotated[int, Field(ge=0, le=2**63)]


class _Strict(BaseModel):
    model_config = ConfigDict(defer_build=True)


class SavedLesson(_Strict):
    arm: str | None = None  # None for a demand that was seen with no known stock
    counts: list[tuple[str, _Count]]
    context: dict[str, str | FiniteFloat] = {}
    group: str | None = None
    time: FiniteFloat | None = None
    ticket: NonNegativeInt | None = None  # a position in `tickets`
    sold_out: bool | None = None  # where the sales don't imply it
    chosen: bool = True


class SavedBandit(_Strict):
    """The fields with a default are those that an earlier version lacks."""

    model: dict[str, Any]
    policy: str | None  # None for a user's own
    options: dict[str, Any]
    seed: Annotated[str, Field(pattern=r"^[0-9]{1,1000}$")]  # as text, which no parser rounds
    choices: _Count
    results: list[tuple[str | None, str, _Count]]  # arm, outcome, count
    order: list[NonNegativeInt] | None  # positions in `lessons`
    pending: list[tuple[str, str | None]]  # the latest choices: arm, and outcome if reported
    settled_arm: str | None
    cache: Any = None

    arms: list[str] = []  # in order, which a program that sorts keys would lose from the model
    features: list[tuple[str, str]] = []
    has_set_terms: bool = False
    lessons: list[SavedLesson] = []
    tickets: list[list[FiniteFloat]] = []
    bets: list[tuple[_Count, NonNegativeInt | None]] = []  # each pending choice's batch and ticket
    open_batch: _Count | None = None
    pooled: list[tuple[str, str]] = []
    checksum: str = ""

    items: dict[str, Any] = {}
    baseline: str | dict[str, str] | None = None
    holdout: float | None = None
    max_step: int | None = None
    last_arms: list[tuple[str | None, str]] = []  # by group, under a limit on steps
    shown: list[tuple[str | None, FiniteFloat, FiniteFloat]] = []  # a shelf's group, day and price
    holidays: str | None = None
    half_life: FiniteFloat | None = None  # in days


def checksum(facts: dict[str, Any]) -> str:
    """It survives what a JSON store may do: sorting the keys, and writing 1.0 as 1."""
    neutral = json.loads(json.dumps(facts, allow_nan=False), parse_int=float)
    return hashlib.sha256(json.dumps(neutral, sort_keys=True).encode()).hexdigest()


def parse(text: str | bytes) -> SavedBandit:
    try:
        content = json.loads(text)
    except (TypeError, ValueError, RecursionError) as error:
        raise FileError(f"not valid JSON ({error}); give the text that to_json returned") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise FileError("this JSON is something else; give the text that to_json returned")
    if (version := content.get("version")) not in range(1, VERSION + 1):
        raise FileError(
            f"it has version {version!r}, and this reads 1 to {VERSION}; upgrade corbandit"
        )
    try:
        saved = SavedBandit.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        raise FileError(f'"{fault["loc"][0]}": {fault["msg"]}; load an unedited copy') from None
    if version == 1 and "checksum" not in content:
        return _upgraded(saved)
    _check_intact(content)
    return saved


def _check_intact(content: dict[str, Any]) -> None:
    facts = {key: value for key, value in content.items() if key not in ("cache", "checksum")}
    try:
        is_intact = checksum(facts) == content.get("checksum")
    except ValueError:
        is_intact = False
    if not is_intact:
        raise FileError("it was damaged or edited, so its checksum fails; load an unedited copy")


def _upgraded(saved: SavedBandit) -> SavedBandit:
    """Version 1's order points into its results, and it kept no tickets."""
    if saved.order is not None:
        saved.lessons = [
            SavedLesson(arm=arm, counts=[(label, 1)]) for arm, label, _ in saved.results
        ]
        if len(saved.order) != sum(count for *_, count in saved.results):
            raise FileError('"order" and "results" disagree; load an unedited copy')
    saved.bets = [(1, None)] * len(saved.pending)
    return saved
