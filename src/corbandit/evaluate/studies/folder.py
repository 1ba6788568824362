"""The output folder, from which an interrupted study resumes."""

import json
from os import PathLike
from pathlib import Path

from corbandit.errors import FileError
from corbandit.evaluate.studies.tasks import Row, Task
from corbandit.model.files.output import check_writable, write_text
from corbandit.numerics.compiling.digests import digest


class OutputFolder:
    """One file for each finished task, named by its key, so that studies can share a folder."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.table = Path(path) / "study.csv"
        self._finished = Path(path) / "finished"
        try:
            self._finished.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FileError(
                f"{path}: can't be the output folder ({error.strerror}); choose another path"
            ) from None
        check_writable(self.table)

    def find(self, task: Task) -> Row | None:
        """The task's row, unless it is missing, damaged or edited."""
        try:
            stored = json.loads(self._file(task).read_bytes())
            return (
                dict(stored["row"]) if stored["check"] == digest(task.key, stored["row"]) else None
            )
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def save(self, task: Task, row: Row) -> None:
        write_text(self._file(task), json.dumps({"row": row, "check": digest(task.key, row)}))

    def _file(self, task: Task) -> Path:
        return self._finished / f"{task.key}.json"
