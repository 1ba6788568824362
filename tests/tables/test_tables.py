import numpy as np
import pandas as pd
import pytest

from corbandit import CorbanditError
from corbandit.tables import delimited, grids
from corbandit.tables.reading import read_table

CLEAN = "city,reward\nSão Paulo,0.45\nZürich,1200.5\nZürich,\n"


def listed(names):
    return [None if pd.isna(name) else name for name in names]


@pytest.fixture
def read(tmp_path):
    def saved(content, **options):
        path = tmp_path / "log.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, ["city", "reward"], **options)

    return saved


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", ",,\n\n"),
        CLEAN.replace("ü", "u\u0308"),
        f"Rewards by city, 2024\n\n{CLEAN}Total,1200.95\n",
        "sep=;\ncity;reward\nSão Paulo;0,45\nZürich;1.200,5\nZürich;N/A\n",
        ' City , REWARD \n São  Paulo ,45%\nZürich,"$1,200.50"\nZÜRICH, n/a\n',
    ],
)
def test_files_as_people_save_them(read, content):
    table = read(content)
    names, codes = table.column("city").groups()
    assert (names, codes.tolist()) == (["São Paulo", "Zürich"], [0, 1, 1])
    np.testing.assert_array_equal(table.column("reward").numbers(), [0.45, 1200.5, np.nan])


@pytest.mark.parametrize("name", ["Brand™", "déjà été créé", "東京"])
def test_valid_utf8_is_never_read_as_something_else(read, name):
    assert listed(read(f"city,reward\n{name},1\n").column("city").texts()) == [name]


def test_a_guessed_encoding_is_noted_and_can_be_given(read):
    content = "city,reward\nŁódź,1\n".encode("cp1250")
    assert "encoding=" in read(content).notes[0]
    assert listed(read(content, encoding="cp1250").column("city").texts()) == ["Łódź"]


@pytest.mark.parametrize(
    ("cells", "decimal", "number"),
    [
        ("a;1.234\nb;2,5", None, 1234),
        ("a;1,234\nb;2,5", None, 1.234),
        ("a;1.234\nb;2.5", None, 1.234),
        ("a;1.234", ",", 1234),
        ("a;1,234", ".", 1234),
        ("a;\uff14\uff0e\uff15", None, 4.5),
        ("a;(1\u00a0234)", None, -1234),
    ],
)
def test_what_settles_the_decimal_mark(read, cells, decimal, number):
    assert read(f"city;reward\n{cells}\n", decimal=decimal).column("reward").numbers()[0] == number


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("city;reward\n999,5;1\n1.200;2\n", ["999.5", "1200"]),
        ("city,reward\n1.100,1\n1.200,2\n", ["1.100", "1.200"]),
        ("city,reward\nBern.,1\nBern,2\n\uff22ern,3\nC++,1\nC,1\n", ["Bern", "C++", "C"]),
    ],
)
def test_which_spellings_are_one_name(read, content, names):
    assert read(content).column("city").groups().names == names


def test_cells_are_numbers_only_where_the_names_are():
    column = read_table({"arm": ["$1,200.00", "1,5", None]}).column("arm")
    assert listed(column.names_like(["1200", "1.5"])) == ["1200", "1.5", None]
    assert listed(column.names_like(["$1,200.00"])) == ["$1,200.00", "1.5", None]
    assert listed(column.verbatim()) == ["$1,200.00", "1,5", None]


def test_a_long_question_is_named_by_a_pattern():
    ask = "Please say how much you like the food of"
    table = read_table({f"{ask} Peru?": [1], f"{ask} Chile? [1-5]": [2]})
    assert table.column("*chile? [1-5]").numbers() == [2]
    with pytest.raises(CorbanditError, match=r"fits columns 'Please say h\.\.\.*.* of Peru\?', "):
        table.column("Please*")
    with pytest.raises(CorbanditError, match=rf"'\*Peru\*' would find '{ask} Peru"):
        table.column("Peru")


def test_na_is_north_america_only_among_codes():
    table = read_table({"region": ["EU", "NA"], "roast": ["None", "NA"]})
    assert listed(table.column("region").texts()) == ["EU", "NA"]
    assert listed(table.column("roast").texts()) == ["None", None]


@pytest.mark.parametrize("dtype", ["string", "Int64", "category", object])
def test_a_frames_missing_values(dtype):
    table = read_table(pd.DataFrame({"reward": pd.Series([*range(300), None], dtype=dtype)}))
    np.testing.assert_array_equal(table.column("reward").numbers(), [*range(300), np.nan])


def test_a_workbook_keeps_its_row_numbers(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"about": ["x"]}).to_excel(book, sheet_name="About")
        frame = pd.DataFrame({"reward": [1.234, "?"]})
        frame.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
    assert "sheet=" in read_table(tmp_path / "book.xlsx").notes[0]
    assert read_table(tmp_path / "book.xlsx", ["reward"]).columns == ("reward",)
    with pytest.raises(CorbanditError, match="row 5, column 'reward'"):
        read_table(tmp_path / "book.xlsx", sheet="Data").column("reward").numbers()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("\n,,\n", "empty"),
        ("city,score\na,1\n", "no column 'reward'; the columns are 'city', 'score'"),
        ("reward,reward\n1,2\n", "columns 1, 2 are all called"),
        ('Title\n\ncity,reward\n"a\nb",1\n\nc,good\n', "line 7, column 'reward': 'good' isn't"),
        ("city,reward\na,5\nb,no\n", "line 3.*isn't a number"),
        ("city,reward\na,inf\n", "line 2.*isn't a number"),
        ("city;reward\na;1.234\n", "line 2.*could be 1.234 or 1234.*decimal="),
        ("city;reward\na;1,234\n", "line 2.*could be 1234 or 1.234.*decimal="),
        ("city,reward\na,1\nb,1,5\nc,2\n", "line 3: more cells"),
        ("city,reward\n" + "a,1\n" * 99 + "b,1,5\n", "line 101: more cells"),
        ('city,reward\na,1\n"b,2\n', "line 3: a quote is never closed"),
        (b"\x89PNG\r\n\0\0", "not a text file"),
        (b"PK\x03\x04 cut short", "not a readable .xlsx"),
    ],
)
def test_bad_files(read, content, message):
    with pytest.raises(CorbanditError, match=f"log.csv: .*{message}"):
        read(content).column("reward").numbers()


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_rows_of_any_width_keep_their_lines_across_the_parsers_blocks(read, monkeypatch, end):
    monkeypatch.setattr(delimited, "_BLOCK", 64)
    rows = ["a,1", "b", '"c\nd",2', "", ' "e, f", 3', "g,4,,"] * 50
    table = read(end.join(["Title", "", "city,reward", *rows, "h,x"]))
    assert listed(table.column("city").texts())[:-1] == ["a", "b", "c d", "e, f", "g"] * 50
    assert table.lines[:-1].tolist() == [7 * at + of for at in range(50) for of in (4, 5, 6, 9, 10)]
    with pytest.raises(CorbanditError, match="line 354, column 'reward'"):
        table.column("reward").numbers()


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(grids, "MAX_TABLE_BYTES", 10)
    with pytest.raises(CorbanditError, match="larger than the limit"):
        read(CLEAN)


DAYS = "Mon,5\nTue,7\nWed,6\n"


@pytest.mark.parametrize(
    "body",
    [
        f"{DAYS}Total,18\nAverage,6\nMax,7\n",
        f"{DAYS}Average,6\nTotal,18\n",
        f"{DAYS}Average,6\n",
        f"{DAYS}TOTAL:,18\n\nSource: the till\n",
        f"Total,18\n{DAYS}",
        "Mon,5\nTue,7\nTotal,12\nWed,6\nTotal,6\n",
        "Mon,5\nTue,7\nWeek 1 total,12\nWed,6\n",
        "Mon,5\nTue,7\nSubtotal,12\nWed,6\nSubtotal,6\nGrand Total,18\n",
    ],
)
def test_totals_are_left_out_with_a_note(read, body):
    table = read(f"city,reward\n{body}")
    assert listed(table.column("city").texts()) == ["Mon", "Tue", "Wed"]
    assert [note[:19] for note in table.notes] == ["left out the totals"]


def test_subtotals_are_found_throughout_a_long_file(read):
    blocks = (f"{day}a,1\n{day}b,2\n{day} Total,3\n" for day in range(1000))
    assert read("city,reward\n" + "".join(blocks)).column("reward").numbers().sum() == 3000


@pytest.mark.parametrize(
    "body",
    [
        "Total,1\nShell,1\nTotal,0\nShell,0\nEsso,0\n",
        "Crest,4\nColgate Total,5\nOral-B,\nElmex\n",
        "Poor,1\nFair,2\nGood,9\nAverage,3\n",
    ],
)
def test_a_name_that_sounds_like_a_total_is_kept(read, body):
    assert len(read(f"city,reward\n{body}")) == body.count("\n")


@pytest.mark.parametrize(
    ("cells", "decimal", "numbers"),
    [("4,50\n5\n5,20", ",", [4.5, 5, 5.2]), ("950\n1,200", ".", [950, 1200])],
)
def test_one_column_of_numbers_with_commas(read, cells, decimal, numbers):
    with pytest.raises(CorbanditError, match="decimal="):
        read(f"reward\n{cells}\n")
    assert (
        read(f"reward\n{cells}\n", decimal=decimal).column("reward").numbers().tolist() == numbers
    )


def test_a_formulas_error_is_missing_in_either_format(read, tmp_path):
    frame = pd.DataFrame({"city": ["a", "b"], "reward": [1, "#DIV/0!"]})
    frame.to_excel(tmp_path / "book.xlsx", index=False)
    for table in (read(frame.to_csv(index=False)), read_table(tmp_path / "book.xlsx")):
        np.testing.assert_array_equal(table.column("reward").numbers(), [1, np.nan])
