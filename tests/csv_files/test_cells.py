from datetime import datetime

import pytest

import gramian as gm
from csv_files.shops import read, write

# More than a batch, and far more than the sample.
DEEP = 140_000


def column(path, cells, **options):
    write(path, ["id,x", *(f'{i},"{cell}"' for i, cell in enumerate(cells))])
    return read(path, **options)["x"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "0,5"], [1234.5, 0.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1,234", "0,125"], [1.234, 0.125]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1 234,5", "\u22122"], [1234.5, -2]),
        (["1'234.5", "+1E3"], [1234.5, 1000]),
        (["1", ".", "-", "#DIV/0!", "None"], [1, None, None, None, None]),
        (["a", ".", "-", "None", "NaN"], ["a", ".", "-", "None", None]),
        (["TRUE", "false", ""], [True, False, None]),
        (["F", "T"], ["F", "T"]),
        (["2020_01", "2020_02"], ["2020_01", "2020_02"]),
        (["1,5", "2.5"], ["1,5", "2.5"]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["1" * 20, "1"], ["1" * 20, "1"]),
        (["2024-01-02", "2024-01-02 03:04"], [datetime(2024, 1, 2), datetime(2024, 1, 2, 3, 4)]),
        (["2024-01-02T03:00:00+02:00"], [datetime(2024, 1, 2, 1)]),
        (["1 May 2024"], [datetime(2024, 5, 1)]),
        (["Aug 25, 2023"], [datetime(2023, 8, 25)]),
        (["01/02/2024", "13/02/2024"], [datetime(2024, 2, 1), datetime(2024, 2, 13)]),
    ],
    ids=str,
)
def test_spellings(path, cells, values):
    found = column(path, cells)
    assert found == values
    assert isinstance(found[0], bool) == isinstance(values[0], bool)


def test_what_is_ambiguous_names_the_column_a_cell_and_the_cure(path):
    cells = ["12", "1,234", "56,789"]
    with pytest.raises(gm.DataError, match=r"'x'.*'1,234'.*thousands=','.*decimal_separator=','"):
        column(path, cells)
    assert column(path, cells, thousands=",") == [12, 1234, 56789]
    assert column(path, cells, decimal_separator=",") == [12, 1.234, 56.789]
    assert column(path, cells, types={"x": "text"}) == cells


def test_the_other_columns_of_a_file_with_decimal_commas_count(path):
    assert read(write(path, ["y;x", "0,5;1,234"]))["x"] == [1.234]
    with pytest.raises(gm.DataError, match=r"'1.234' may be 1234 or 1.234"):
        read(write(path, ["y;x", "0,5;1.234"]))
    assert read(write(path, ["y;x", *["0,5;1"] * 1500, "0,5;1,25"]))["x"][-1] == 1.25


def test_an_ambiguous_date(path):
    with pytest.raises(gm.DataError, match=r"'x'.*'01/02/2024'.*dateformat"):
        column(path, ["01/02/2024"])
    assert column(path, ["01/02/2024"], dateformat="%m/%d/%Y") == [datetime(2024, 1, 2)]


@pytest.mark.parametrize("first", ["0", "#N/A"])
def test_rows_keep_their_order_in_a_file_that_threads_share(path, first):
    rows = range(1, 300_000)
    write(path, ["y,g,note", f"{first},a,", *(f"{row},a,{'.' * 60}" for row in rows)])
    assert read(path, columns=["y", "g"])["y"][1:] == list(rows)


def test_late_surprises_lose_and_repeat_no_row(path):
    cells = [*range(DEEP), "0.5", " #N/A ", 7]
    assert column(path, cells) == [*range(DEEP), 0.5, None, 7]


@pytest.mark.parametrize(
    ("usual", "stray", "count"),
    [
        ("1.5", "oops", DEEP),
        ("1.5", "1,234", 1500),
        ("1,5", "2.5", 1500),
        ("TRUE", "2", 1500),
        ("2024-01-02", "2024-02-30", 1500),
        ("9007199254740993", "1.5", 1500),
    ],
)
def test_a_stray_cell_is_refused_by_row_and_column(path, usual, stray, count):
    with pytest.raises(gm.DataError, match=f"row {count + 1:,} .*'{stray}' in the column 'x'"):
        column(path, [usual] * count + [stray])


def test_a_stray_cell_in_another_column_does_no_harm(path):
    write(path, ["y,x", *["1,2"] * 1500, "3,oops"])
    assert read(path, columns=["y"])["y"][-1] == 3


def test_a_column_that_starts_empty_takes_its_type_from_later_rows(path):
    assert column(path, [""] * 1500 + ["a"])[-2:] == [None, "a"]


def test_files_may_differ_in_all_but_their_types(tmp_path):
    first = write(tmp_path / "1.csv", ["y,g,h", "1,,a"])
    second = write(tmp_path / "2.csv", ["h;g;y", "07;b;2,5"])
    assert read(first, second) == {"y": [1, 2.5], "g": [None, "b"], "h": ["a", "07"]}
    with pytest.raises(gm.DataError, match=r"3\.csv, row 1 .*'many' in the column 'y'"):
        read(first, write(tmp_path / "3.csv", ["y,g,h", "many,a,a"]))
    with pytest.raises(gm.DataError, match=r"4\.csv has no column 'h'"):
        read(first, write(tmp_path / "4.csv", ["y,g", "1,a"]))
