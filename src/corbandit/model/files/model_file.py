"""The JSON model file. docs/formats.md describes it."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from corbandit.arrays import Floats
from corbandit.errors import CorbanditError, FileError, ModelError, located, unknown
from corbandit.model.arms import Arm, CountedArm, ExactArm, NoisyArm, arm_with_feedback
from corbandit.model.files.output import write_text
from corbandit.model.limits import check_size
from corbandit.model.lines.kinds import line_of
from corbandit.model.model import Model
from corbandit.model.scenario import Mix, Scenario, checked_mix
from corbandit.phrasing import argument

VERSION = 3  # the newest; a model is saved in the oldest version that can hold it
_KEYS_OF_VERSION_2 = ("feedback", "pseudo_rewards")  # of an arm


@dataclass(frozen=True)
class Document:
    """What a model file holds."""

    model: Model
    mix: Floats | None = None
    truth: Model | None = None

    def scenario(self, mix: Mix | None = None) -> Scenario:
        mix = self.mix if mix is None else mix
        if mix is None:
            raise ModelError(
                f"there is no mix; give the {len(self.model.states)} states' probabilities "
                f'with {argument("mix")}, or under "mix" in the file'
            )
        return Scenario(self.model, mix, self.truth)


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


class _ArmEntry(_Entry):
    rewards: list[float] | None = None
    outcomes: list[float] | None = None
    probabilities: list[list[float]] | None = None
    counts: list[list[float]] | None = None
    labels: list[str | int | float] | None = None
    feedback: list[str | int | float] | None = None
    pseudo_rewards: list[list[float]] | None = None


class _FileEntry(_Entry):
    version: float  # some programs write 1 as 1.0
    description: str | None = None
    states: list[str | int | float] | None = None
    mix: list[float] | None = None
    arms: dict[str, Any] = {}
    truth: dict[str, Any] | None = None
    problem: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None


EntryT = TypeVar("EntryT", bound=_Entry)


def parse(text: str) -> Document:
    try:
        content = json.loads(text, object_pairs_hook=_without_duplicates, parse_int=_integer)
        return from_dict(content)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise FileError(f"{place}: not valid JSON; {_remedy(error)}") from None
    except RecursionError:
        raise FileError("the JSON is nested too deeply to be a model") from None


def from_dict(content: object) -> Document:
    version = content.get("version") if isinstance(content, dict) else None
    if isinstance(version, int | float) and version not in range(1, VERSION + 1):
        remedy = "upgrade corbandit" if version > VERSION else 'write "version": 1'
        raise FileError(f"the file has version {version}, and this reads 1 to {VERSION}; {remedy}")
    entry = _validated(_FileEntry, content)
    check_size(len(entry.arms), len(entry.states or ()))
    if not (entry.arms or (entry.problem and entry.version >= 3)):
        raise FileError('the key "arms" is missing or empty; give at least one arm')
    if entry.arms and entry.version < _version_needed(entry.arms, entry.truth):
        keys = " or ".join(f'"{key}"' for key in _KEYS_OF_VERSION_2)
        raise FileError(f'an arm with {keys} needs a newer format; write "version": 2')
    model = Model(
        _built_arms(entry) or _arms(entry.arms),
        entry.states,
        description=entry.description or "",
        problem=entry.problem,
        metadata=entry.metadata,
    )
    with located("truth"):
        truth = None if entry.truth is None else Model(_arms(entry.truth), model.states)
    return Document(model, None if entry.mix is None else checked_mix(entry.mix, model), truth)


def to_dict(document: Document) -> dict[str, Any]:
    model, truth = document.model, document.truth
    arms = {arm.name: arm.to_dict() for arm in model.table}
    true_arms = None if truth is None else {arm.name: arm.to_dict() for arm in truth.table}
    content = {
        "version": _version_needed(arms, true_arms) if arms else 3,
        "description": model.description,
        "problem": model.problem,
        "metadata": model.metadata,
        "states": list(model.states),
        "mix": None if document.mix is None else document.mix.tolist(),
        "arms": arms,
        "truth": true_arms,
    }
    return {key: value for key, value in content.items() if value}


def packed(model: Model) -> dict[str, Any]:
    """A model for a store or a saved bandit. A builder's is its arithmetic, with no table."""
    if model.line is None or model.has_pseudo_rewards:
        return to_dict(Document(model))
    notes = {"description": model.description, "metadata": model.metadata}
    return {"problem": model.line.problem, **notes}


def unpacked(content: dict[str, Any]) -> Model:
    if "arms" in content or "problem" not in content:
        return from_dict(content).model
    model = Model.on_line(line_of(content["problem"]))
    model.description, model.metadata = content["description"], content["metadata"]
    return model


def save(document: Document, path: str | PathLike[str]) -> None:
    """Write one line for each key and each arm, so that the file reads and diffs well."""
    lines = []
    for key, value in to_dict(document).items():
        if key in ("arms", "truth"):
            arms = ",\n".join(f"  {_json(name)}: {_json(arm)}" for name, arm in value.items())
            lines.append(f' "{key}": {{\n{arms}\n }}')
        else:
            with located(key):
                lines.append(f' "{key}": {_json(value)}')
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def arm_from_dict(name: object, content: object) -> Arm:
    """One arm, from its entry under "arms"."""
    with located(f"arm {name!r}"):
        entry = _validated(_ArmEntry, content)
        arm = _arm_with_table(name, entry)
        return (
            arm if entry.pseudo_rewards is None else arm.with_pseudo_rewards(entry.pseudo_rewards)
        )


def _arm_with_table(name: object, entry: _ArmEntry) -> Arm:
    match entry.rewards, entry.outcomes, entry.probabilities, entry.counts, entry.feedback:
        case list(rewards), None, None, None, None:
            return ExactArm(name, rewards, entry.labels)
        case list(rewards), None, None, None, list(feedback) if entry.labels is None:
            return arm_with_feedback(name, rewards, feedback)
        case None, list(outcomes), list(probabilities), None, None:
            return NoisyArm(name, outcomes, probabilities, entry.labels)
        case None, list(outcomes), None, list(counts), None:
            return CountedArm(name, outcomes, counts, entry.labels)
    if entry.feedback is not None:
        raise FileError('"feedback" goes with "rewards", and takes the place of "labels"')
    raise FileError('give "rewards" alone, or "outcomes" with "probabilities" or "counts"')


def _version_needed(*tables: Mapping[str, Any] | None) -> int:
    arms = [arm for table in tables for arm in (table or {}).values() if isinstance(arm, dict)]
    return 2 if any(key in arm for arm in arms for key in _KEYS_OF_VERSION_2) else 1


def _built_arms(entry: _FileEntry) -> list[Arm]:
    """A builder's own arms, if the file's are just those. Comparing is far quicker than reading."""
    try:
        arms = Model.on_line(line_of(entry.problem or {})).table
    except CorbanditError:
        return []
    is_same = [arm.name for arm in arms] == list(entry.arms) and all(
        arm.to_dict() == entry.arms[arm.name] for arm in arms
    )
    return list(arms) if is_same else []


def _arms(entries: Mapping[str, Any]) -> list[Arm]:
    return [arm_from_dict(name, content) for name, content in entries.items()]


def _validated(kind: type[EntryT], content: object) -> EntryT:
    if not isinstance(content, dict):
        raise FileError("expected an object, in braces")
    # A misspelt key explains a missing one, so it is reported first.
    for key in content:
        if key not in kind.model_fields:
            raise FileError(unknown("key", str(key), kind.model_fields))
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
    key, *inner = fault["loc"]
    if fault["type"] == "missing":
        raise FileError(f'the key "{key}" is missing; add it')
    place = "".join(f", item {index + 1}" for index in inner if isinstance(index, int))
    reason = fault["msg"].removeprefix("Input ")
    raise FileError(f'"{key}"{place} {reason}, not {fault["input"]!r:.40}')


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content = dict(pairs)
    if len(content) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise FileError(f"duplicate key {key!r}; rename or remove one")
    return content


def _integer(digits: str) -> int | float:
    """Python refuses to read thousands of digits as an int; as a float they are merely infinite."""
    return int(digits) if len(digits) < 300 else float(digits)


def _remedy(error: json.JSONDecodeError) -> str:
    """What to change, for the slips that people make when they type JSON."""
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if after.startswith(("#", "//", "/*")):
        return 'remove the comment, or move it to "description"'
    if re.match(r",\s*[]}]", before[-1:] + after) or re.match(r",\s*[]}]", after):
        return "remove the comma after the last item"
    if after.startswith(("'", "\u201c", "\u2018")):
        return 'put text in straight double quotes (")'
    if re.match(r"-?\.\d", after):
        return "write a 0 before the decimal point"
    return error.msg[0].lower() + error.msg[1:].removesuffix(" at")


def _json(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise FileError(f"can't be saved as JSON ({error})") from None
