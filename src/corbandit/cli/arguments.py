"""Arguments that several commands take."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from corbandit.errors import OptionError

if TYPE_CHECKING:
    from corbandit.model.scenario import Mix

ScenarioArgument = Annotated[
    str, Argument(metavar="SCENARIO", help="A model file, or a name from `corbandit examples`.")
]
ModelArgument = Annotated[
    str, Argument(metavar="MODEL", help="A model file, or a name from `corbandit examples`.")
]
MixOption = Annotated[
    str | None,
    Option(
        help="The states' probabilities, as 0.7,0.2,0.1, or for ordered states a SciPy "
        "distribution, as 'beta(2,9)'; replaces the file's."
    ),
]
PoliciesOption = Annotated[
    list[str] | None,
    Option(
        "--policies",
        "--policy",
        "-p",
        help="name, name:option=value,... or your own module:Class; repeatable.",
    ),
]
RunsOption = Annotated[int, Option(help="Independent runs of each policy.")]
SeedOption = Annotated[int, Option(help="The same seed gives the same results.")]
WorkersOption = Annotated[int | None, Option(help="Threads to use.  [default: all cores]")]
PlotOption = Annotated[Path | None, Option(help="Draw a figure: a .png, .svg or .pdf file.")]
CsvOption = Annotated[Path | None, Option(help="Write the results to a tidy CSV file.")]
JsonOption = Annotated[bool, Option("--json", help="Print JSON and nothing else.")]


def parse_mix(text: str | None) -> "Mix | None":
    if text is None:
        return None
    if call := re.fullmatch(r"\s*(\w+)\((.*)\)\s*", text):
        return _distribution(*call.groups())
    words = re.findall(r"[^\s,;\[\]]+", text)
    try:
        return [_share(word) for word in words]
    except (ValueError, ZeroDivisionError):
        raise OptionError(f"--mix takes numbers such as 0.7,0.2,0.1, not {text!r}") from None


def _distribution(name: str, listed: str) -> "Mix":
    """A distribution typed as in SciPy, such as `beta(2, 9)` or `norm(5, scale=2)`."""
    from scipy import stats

    family = getattr(stats, name, None)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        raise OptionError(f"--mix: scipy.stats has no distribution {name!r}; try 'beta(2,9)'")
    pairs = [word.rpartition("=") for word in listed.split(",") if word.strip()]
    try:
        named = {key.strip(): float(value) for key, _, value in pairs if key}
        law: Mix = family(*(float(value) for key, _, value in pairs if not key), **named)
    except (TypeError, ValueError):
        takes = ", ".join(filter(None, (family.shapes, "loc", "scale" * hasattr(family, "pdf"))))
        raise OptionError(f"--mix: {name} takes numbers for {takes}, not {listed!r}") from None
    return law


def _share(word: str) -> float:
    """A probability typed as 0.25, 25% or 1/4."""
    if word.endswith("%"):
        return float(word[:-1]) / 100
    numerator, slash, denominator = word.partition("/")
    return float(numerator) / (float(denominator) if slash else 1)


def parse_pairs(
    option: str, given: list[str] | None, form: str = "NAME=VALUE", equals_in_name: bool = False
) -> dict[str, str]:
    """The names and values of a repeated option, such as `--term cost=2`."""
    pairs: dict[str, str] = {}
    for text in given or ():
        parts = text.rpartition("=") if equals_in_name else text.partition("=")
        name, equals, value = map(str.strip, parts)
        if not (name and equals):
            raise OptionError(f"{option}: write {form}, not {text!r}")
        if pairs.setdefault(name, value) != value:
            raise OptionError(f"{option}: {name!r} is given twice; keep one")
    return pairs


def split_policies(given: list[str]) -> list[str]:
    """Policies from a repeated option, each of which may list several: `ucb:bound=3,ts`."""
    before_a_name = r",(?![^,:]*=)"
    listed = (policy.strip() for text in given for policy in re.split(before_a_name, text))
    return [policy for policy in listed if policy]


def check_outputs(plot: Path | None = None, *files: Path | None, source: str | None = None) -> None:
    """Refuse an output that can't be written or would replace `source`, before the work starts."""
    from corbandit.model.files.output import check_writable
    from corbandit.report.figures import check_figure_path

    if plot is not None:
        check_figure_path(plot)
    for file in files:
        if file is not None:
            check_writable(file)
    paths = [os.path.realpath(path) for path in (source, plot, *files) if path is not None]
    for path in paths:
        if paths.count(path) > 1:
            raise OptionError(f"{path} is named twice and would be overwritten; choose another")
