"""Workbooks as programs and people leave them."""

import re
import zipfile
from contextlib import contextmanager
from datetime import date

import pandas as pd
import pytest
from xlsxwriter import Workbook

import corbandit as cb
from corbandit.tables.pulls import read_pulls

BREAD = cb.problems.stocking(price=3, cost=1)
ROWS = [("date", "item", "demand"), ("2025-03-07", "rye", 4), ("2025-03-08", "rye", 6)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "book.xlsx"


@contextmanager
def sheet_of(path, rows=ROWS, **options):
    with Workbook(path, options) as book:
        sheet = book.add_worksheet("sales")
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
        yield sheet


def days(path, **options):
    rows = read_pulls(BREAD, path, time="date", group="item", **options)
    dates = rows.instants.astype("datetime64[D]").astype(str)
    return list(zip(dates, rows.situations.groups.tolist(), rows.pulls.outcomes, strict=True))


def rewrite(path, name, pattern, replacement):
    with zipfile.ZipFile(path) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    parts[name], count = re.subn(pattern, replacement, parts[name], count=1)
    assert count
    with zipfile.ZipFile(path, "w") as archive:
        for part, content in parts.items():
            archive.writestr(part, content)


def test_a_formula_that_was_never_worked_out_is_no_zero(path):
    with sheet_of(path) as sheet:
        sheet.write_formula("C3", "=C2+2")
    with pytest.raises(
        cb.CorbanditError, match=r"row 3, column 'demand'.* open the workbook.*save"
    ):
        days(path)
    rewrite(path, "xl/workbook.xml", b' fullCalcOnLoad="1"', b"")  # as a spreadsheet saves it
    assert days(path)[1] == ("2025-03-08", "rye", 0)


def test_formulas_with_their_values_or_in_other_columns_are_read(path):
    with sheet_of(path) as sheet:
        sheet.write_formula("C3", "=C2+2", None, 6)
        sheet.write_formula("D3", "=C3*3")
    assert days(path) == ROWS[1:]


def test_a_merged_cell_belongs_to_each_of_its_rows(path):
    rows = [ROWS[0], *((f"2025-03-{day}", None, day) for day in range(10, 20))]
    with sheet_of(path, rows) as sheet:
        sheet.merge_range("B2:B11", "rye")
    assert days(path) == [(f"2025-03-{day}", "rye", day) for day in range(10, 20)]


def test_a_merged_quantity_is_not_counted_twice(path):
    with sheet_of(path) as sheet:
        sheet.merge_range("C2:C3", 10)
    with pytest.raises(cb.CorbanditError, match="'demand' has a cell that is merged"):
        days(path)


def test_a_hidden_sheet_is_read_only_by_name(path):
    with Workbook(path) as book:
        old, new = book.add_worksheet("old"), book.add_worksheet("new")
        new.activate()
        old.hide()
        for at, row in enumerate(ROWS):
            new.write_row(at, 0, row)
            old.write_row(at, 0, (*row[:2], 99) if at else row)
    assert days(path) == ROWS[1:]
    assert days(path, sheet="old")[0][2] == 99


def test_styles_are_no_concern(path):
    with sheet_of(path):
        pass
    rewrite(path, "xl/styles.xml", rb"<fill>.*?</fill>", b"<fill/>")
    assert days(path) == ROWS[1:]


@pytest.mark.parametrize("epoch", [date(1899, 12, 30), date(1904, 1, 1)])
def test_serial_dates_count_from_the_workbooks_own_epoch(path, epoch):
    rows = [((date.fromisoformat(day) - epoch).days, *rest) for day, *rest in ROWS[1:]]
    with sheet_of(path, [ROWS[0], *rows], date_1904=epoch.year == 1904):
        pass
    assert days(path) == ROWS[1:]


def test_a_stray_cell_far_away_does_not_fill_the_memory(path):
    with sheet_of(path):
        pass
    rewrite(path, "xl/worksheets/sheet1.xml", b'ref="A1:C3"', b'ref="A1:XFD1048576"')
    with pytest.raises(cb.CorbanditError, match="reaches to XFD1048576"):
        days(path)


def test_an_open_document(tmp_path):
    spaces = " ".join(
        f'xmlns:{of}="urn:oasis:names:tc:opendocument:xmlns:{of}:1.0"' for of in ("office", "table")
    )
    cell = '<table:table-cell office:value-type="string" office:string-value="{}"/>'
    rows = "".join(f"<table:table-row>{(cell * 3).format(*row)}</table:table-row>" for row in ROWS)
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:spreadsheet {spaces}><table:table table:name="a">{rows}</table:table>'
            "</office:spreadsheet>",
        )
    assert days(tmp_path / "book.ods") == ROWS[1:]


def test_dates_beside_times(path):
    times = pd.to_datetime(["2025-03-07 00:00", "2025-03-08 23:30"])
    pd.DataFrame({"date": times, "item": "rye", "demand": [4, 6]}).to_excel(path, index=False)
    assert days(path) == ROWS[1:]
