"""What the `corbandit model` commands have in common."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from corbandit.errors import FileError, OptionError

if TYPE_CHECKING:
    from corbandit.model.files.model_file import Document

Out = Annotated[Path, Option(help="The model file to write.")]
Values = Annotated[
    list[str] | None,
    Option(metavar="WORD=NUMBER", help="As Yes=1,Maybe=0.3,No=0; Unsure= is no answer."),
]

# A word may hold commas, as "$1,000 or more" does, so only a number before one ends the pair.
_VALUE = re.compile(r"\s*(?!\d+,\D)(.+?)=\s*([+-]?(?:\d+\.?\d*|\.\d+))?\s*(?:[,;]|$)")


def column_option(holds: str) -> Any:
    return Option(metavar="COLUMN", help=holds)


def parse_values(given: list[str] | None) -> dict[str, float | None] | None:
    values: dict[str, float | None] = {}
    for text in given or ():
        pairs = list(_VALUE.finditer(text))
        if not pairs or "".join(pair[0] for pair in pairs).strip() != text.strip():
            raise OptionError(f"--values: write Yes=1,Maybe=0.3,No=0, with points, not {text!r}")
        values |= {pair[1]: float(pair[2]) if pair[2] else None for pair in pairs}
    return values or None


def check_out(out: Path, *inputs: Path | str | None) -> None:
    from corbandit.model.files.output import check_writable

    check_writable(out)
    if os.path.realpath(out) in {os.path.realpath(given) for given in inputs if given}:
        raise FileError(f"{out}: --out would overwrite the data; choose another path")


def saved(document: "Document", out: Path) -> dict[str, Any]:
    """Write the model, and return the start of the command's summary."""
    from corbandit.model.files.model_file import save

    save(document, out)
    model = document.model
    return {"out": str(out), "arms": list(model.arms), "states": list(model.states)}
