"""The look that every figure shares, and saving one."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corbandit.errors import FileError
from corbandit.model.files.output import check_writable, replacing
from corbandit.report.fonts import explain_missing_glyphs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = (".png", ".svg", ".pdf")

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("-", "--", "-.", ":")

_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
}


def check_figure_path(path: str | PathLike[str]) -> None:
    """Refuse a path that a figure can't be saved to. This doesn't import Matplotlib."""
    if Path(path).suffix.lower() not in FORMATS:
        raise FileError(f"{path}: a figure's name must end in {', '.join(FORMATS)}")
    check_writable(path)


@contextmanager
def drawing(path: str | PathLike[str] | None, width: float, height: float) -> Iterator["Figure"]:
    """Yield a figure, sized in inches, and save it afterwards if there is a path."""
    import matplotlib
    from matplotlib.figure import Figure

    if path is not None:
        check_figure_path(path)
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        if path is not None:
            save_figure(figure, path)
        else:
            explain_missing_glyphs(figure)


def save_figure(figure: "Figure", path: str | PathLike[str]) -> None:
    check_figure_path(path)
    explain_missing_glyphs(figure)
    with replacing(path) as draft:
        figure.savefig(draft)


def literal(name: str, most: int = 48) -> str:
    """A user's name as a label: never read as mathematics, never hidden, and not too long."""
    short = name if len(name) <= most else f"{name[: most - 1]}…"
    escaped = short.replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped  # legends skip "_name"


def labelled_places(count: int, most: int, first: Iterable[int] = ()) -> list[int]:
    """Which of `count` rows to label, with room for `most`. Those in `first` have priority."""
    step = -(-count // most)
    places: list[int] = []
    for place in (*first, *range(0, count, step)):
        if all(abs(place - taken) >= step for taken in places):
            places.append(place)
    return sorted(places)


def line_style(index: int) -> dict[str, Any]:
    """A colour and a dash for the index-th curve, distinct in print too."""
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}
