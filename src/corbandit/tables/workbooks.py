"""One sheet of a workbook: .xlsx, .xls or .ods. Calamine reads the cells."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import chain
from xml.etree import ElementTree

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from corbandit.arrays import Ints
from corbandit.errors import FileError, unknown
from corbandit.phrasing import argument
from corbandit.tables.grids import MAX_ROWS, TOP_ROWS, Cells, Grid, check_extent

# A formula whose result is empty text has the type "str", and so does have a value.
_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v>([^<]*))?'
)
_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_1904_IN_XLS = b"\x22\x00\x02\x00\x01\x00\x0e\x00"  # its record, and the start of the next


def workbook_grid(
    content: bytes, sheet: str | None, count_expected: Callable[[Iterable[object]], int]
) -> Grid:
    """The named sheet, or else the first visible one with the most expected cells near its top."""
    try:
        about, sources = _xlsx_parts(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        kinds = [of for of in book.sheets_metadata if of.typ == SheetTypeEnum.WorkSheet]
        shown = [of.name for of in kinds if of.visible == SheetVisibleEnum.Visible]
        if sheet is not None and sheet not in book.sheet_names:
            raise FileError(unknown("sheet", sheet, book.sheet_names))

        def likeness(name: str) -> tuple[int, bool]:
            top = book.get_sheet_by_name(name).to_python(nrows=TOP_ROWS)
            return count_expected(chain(*top)), bool(top)

        name = sheet or (max(shown, key=likeness) if len(shown) != 1 else shown[0])
        cells = book.get_sheet_by_name(name)
        rows = cells.to_python(skip_empty_area=False)
    except FileError:
        raise
    except (CalamineError, zipfile.BadZipFile, SyntaxError, LookupError, ValueError, OSError):
        raise FileError(
            "not a readable .xlsx, .xls or .ods workbook; save it again, with no password"
        ) from None
    check_extent(columns=len(rows[0]) if rows else 0)
    note = f"read sheet {name!r} of {len(shown)}; {argument('sheet')} picks another"
    return Grid(
        [Cells.of(np.array(column, object)) for column in zip(*rows, strict=True)],
        np.arange(1, len(rows) + 1),
        notes=[note] * (len(shown) > 1),
        unsaved=_unsaved(sources.get(name, b""), b'fullCalcOnLoad="1"' in about),
        merges=[(at, first, last) for (first, at), (last, _) in cells.merged_cell_ranges or ()],
        counts_from_1904=bool(re.search(rb'date1904="(1|true)"', about)) or _1904_IN_XLS in content,
    )


def _xlsx_parts(content: bytes) -> tuple[bytes, dict[str, bytes]]:
    """The XML of the workbook and of each sheet, for what Calamine doesn't report."""
    if not content.startswith(b"PK"):
        return b"", {}
    archive = zipfile.ZipFile(io.BytesIO(content))
    check_extent(size=sum(part.file_size for part in archive.filelist))
    if "xl/workbook.xml" not in archive.namelist():
        return b"", {}
    about, sources = archive.read("xl/workbook.xml"), {}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for sheet in ElementTree.fromstring(about).iterfind(".//{*}sheet"):
        [target] = (targets[value] for key, value in sheet.items() if key.endswith("}id"))
        xml = sources[sheet.get("name", "")] = archive.read("xl/" + target.split("xl/")[-1])
        corner = _CORNER.search(xml, endpos=4096)
        if corner and _position(corner[1]) * int(corner[2]) > 4 * MAX_ROWS:
            raise FileError(
                f"sheet {sheet.get('name')!r} reaches to {(corner[1] + corner[2]).decode()}, and "
                "would fill the memory; delete the rows and columns beyond its table"
            )
    return about, sources


def _unsaved(xml: bytes, awaits_calculation: bool) -> dict[int, Ints]:
    """A program that writes formulas can't work them out, and stores nothing for them, or 0."""
    stored: defaultdict[int, dict[int, bytes]] = defaultdict(dict)
    for letters, row, value in _FORMULA.findall(xml) if b"<f" in xml else ():
        stored[_position(letters)][int(row)] = value
    unsaved = {}
    for position, values in stored.items():
        blanks = {b"", b"0"} if awaits_calculation and {*values.values()} <= {b"", b"0"} else {b""}
        unsaved[position] = np.array([row for row in values if values[row] in blanks], np.int64)
    return unsaved


def _position(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1
