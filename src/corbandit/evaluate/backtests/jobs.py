"""A folder of histories, whose `jobs.json` gives each one's problem and columns."""

from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, TypeAdapter, ValidationError

from corbandit.errors import FileError, located
from corbandit.model.files.loading import EXAMPLES
from corbandit.model.lines.kinds import line_of
from corbandit.model.model import Model

BUNDLED = EXAMPLES / "histories"


class _JobEntry(BaseModel):
    problem: dict[str, Any]
    state: str
    features: dict[str, str] | None = None
    group: str | list[str] | None = None
    holidays: str | None = None
    time: str | None = None
    description: str = ""


class HistoryJob(NamedTuple):
    model: Model
    path: Path
    columns: dict[str, Any]  # keywords of `backtest`


def read_jobs(folder: Path = BUNDLED) -> dict[str, HistoryJob]:
    """Each history of a folder, by the name of its CSV file."""
    path = folder / "jobs.json"
    with located(path):
        try:
            entries = TypeAdapter(dict[str, _JobEntry]).validate_json(path.read_bytes())
        except OSError as error:
            raise FileError(f"can't be read ({error.strerror})") from None
        except ValidationError as error:
            first = error.errors()[0]
            raise FileError(": ".join([*map(str, first["loc"]), first["msg"]])) from None
        return {name: _job(folder / f"{name}.csv", entry) for name, entry in entries.items()}


def _job(path: Path, entry: _JobEntry) -> HistoryJob:
    problem = dict(entry.problem)
    match problem.get("quantities"):
        case [int(first), int(last), int(step)] if step > 0:
            problem["quantities"] = range(first, last + 1, step)
    columns = entry.model_dump(exclude={"problem", "description"})
    with located(path.stem):
        return HistoryJob(Model.on_line(line_of(problem)), path, columns)
