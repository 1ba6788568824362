"""Finding a model by its path or its example's name, in either format."""

import json
from os import PathLike
from pathlib import Path

from corbandit.errors import FileError, located, unknown
from corbandit.model.files import authors_text, model_file

MAX_FILE_BYTES = 256 * 2**20
EXAMPLES = Path(__file__).parents[2] / "examples"
_SPREADSHEETS = (".xlsx", ".xls", ".ods")


def example_names() -> list[str]:
    """The bundled scenarios, which load by name."""
    return sorted(path.stem for path in EXAMPLES.glob("*.json"))


def load(source: str | PathLike[str]) -> model_file.Document:
    if not isinstance(source, str | PathLike):
        raise FileError(f"expected a path or an example's name, not {type(source).__name__}")
    with located(source):
        path = Path(source)
        if str(source) in example_names() and not path.is_file():
            path = EXAMPLES / f"{source}.json"
        if path.suffix.lower() in _SPREADSHEETS:
            raise FileError("a spreadsheet isn't a model yet; see `corbandit model --help`")
        text = _read(path)
        if not text.strip():
            raise FileError("the file is empty")
        is_json = path.suffix.lower() == ".json" or text.lstrip().startswith(("{", "["))
        return model_file.parse(text) if is_json else authors_text.parse(text)


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise FileError(f"larger than the limit of {MAX_FILE_BYTES >> 20} MB for a model")
        content = path.read_bytes()
        return content.decode(json.detect_encoding(content))
    except FileNotFoundError:
        raise FileError(f"no such file{_example_hint(path)}") from None
    except OSError as error:
        raise FileError(f"can't be read ({error.strerror})") from None
    except UnicodeDecodeError as error:
        raise FileError(f"byte {error.start + 1} isn't UTF-8; save the file as UTF-8") from None


def _example_hint(path: Path) -> str:
    if path.stem in example_names():
        return f"; for the bundled example, give just {path.stem}"
    return "" if path.suffix else f", and an {unknown('example', path.name, example_names())}"
