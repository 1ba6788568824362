"""Gathering a study's scenarios, each under its own name."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from corbandit.errors import FileError, ModelError, OptionError, located
from corbandit.evaluate.simulation.regret import check_scenario
from corbandit.model.files.loading import load
from corbandit.model.names import as_name
from corbandit.model.scenario import Scenario

Source: TypeAlias = str | PathLike[str]
Scenarios: TypeAlias = Source | Iterable[Source] | Mapping[str, Scenario | Source]

_SUFFIXES = (".json", ".txt")


def named_scenarios(scenarios: Scenarios) -> dict[str, Scenario]:
    """Load them all now, so that a bad file is refused before any work."""
    named: dict[str, Scenario] = {}
    for name, given in _with_names(scenarios):
        if name in named:
            raise OptionError(f"two scenarios are named {name!r}; remove or rename one")
        named[name] = _loaded(given) if isinstance(given, str | PathLike) else given
        with located(name):
            check_scenario(named[name])
    if not named:
        raise OptionError("give at least one scenario")
    return named


def scenario_seed(seed: int, name: str) -> int:
    """A seed that no other scenario affects. Its 48 bits survive a spreadsheet."""
    return int.from_bytes(hashlib.sha256(f"{seed} {name!a}".encode()).digest()[:6])


def _loaded(source: Source) -> Scenario:
    document = load(source)
    with located(source):
        if document.mix is None:  # a study takes no mix of its own, so the usual advice is wrong
            raise ModelError(
                f"there is no mix; give the {len(document.model.states)} states' probabilities "
                'under "mix" in the file'
            )
        return document.scenario()


def _with_names(scenarios: Scenarios) -> Iterator[tuple[str, Scenario | Source]]:
    if isinstance(scenarios, Mapping):
        yield from ((as_name(name), given) for name, given in scenarios.items())
        return
    is_one = isinstance(scenarios, str) or not isinstance(scenarios, Iterable)
    for source in [scenarios] if is_one else scenarios:  # type: ignore[union-attr]
        if not isinstance(source, str | PathLike):
            raise OptionError(
                f"expected a folder, a file or an example's name, not {type(source).__name__}; "
                'give scenarios made in Python with their names, as {"name": scenario}'
            )
        files = _files_in(Path(source)) if Path(source).is_dir() else [source]
        yield from ((Path(file).stem, file) for file in files)


def _files_in(folder: Path) -> list[Source]:
    try:
        visible = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise FileError(f"{folder}: can't be read ({error.strerror})") from None
    files: list[Source] = [path for path in visible if path.suffix.lower() in _SUFFIXES]
    if not files:
        raise FileError(f"{folder}: it has no .json or .txt file; give a folder of scenarios")
    return files
