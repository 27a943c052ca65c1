from datetime import datetime

import pandas as pd
import pytest

import gramian as gm
from files.shops import read, write

# More than a block, and far more than the sample.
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
        (["1" * 20, "1"], [int("1" * 20), 1]),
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
        ("1.5", "1,25", DEEP),
        ("1,5", "2.5", DEEP),
        ("TRUE", "2", DEEP),
        ("2024-01-02", "2024-02-30", 1500),
        ("2024-01-02", "now", 1500),
        ("1", "2024_01", DEEP),
        ("1", "0x10", DEEP),
    ],
)
def test_a_stray_cell_is_refused_by_row_and_column(path, usual, stray, count):
    with pytest.raises(gm.DataError, match=f"row {count + 1:,} .*'{stray}' in the column 'x'"):
        column(path, [usual] * count + [stray])


@pytest.mark.parametrize(
    ("usual", "cell", "value"),
    [
        ("1.5", "1,234.5", 1234.5),
        ("1", "2,5", 2.5),
        ("1", " ? ", None),
        ("1", "9007199254740993", 9007199254740993),
        ("1", "1" * 20, int("1" * 20)),
        ("2024-01-02", "2024-01-02 00:00:00.000000001", pd.Timestamp(2024, 1, 2, nanosecond=1)),
        ("2024-01-02", "2024-01-02T03:00+02:00", datetime(2024, 1, 2, 1)),
    ],
)
def test_a_late_cell_reads_as_an_early_one(path, usual, cell, value):
    assert column(path, [cell, usual])[0] == column(path, [usual] * DEEP + [cell])[-1] == value


@pytest.mark.parametrize("start", [10**17, 10**19, 10**40])
def test_long_keys_stay_apart_across_batches(tmp_path, start):
    keys = [[100_000, 2, 3], [100_000, start, start + 1]]
    paths = [
        write(
            tmp_path / f"{part}.csv",
            ["y,id", *(f"{key % 7 + y},{key}" for key in own for y in (0, 1))],
        )
        for part, own in enumerate(keys)
    ]
    means = [key % 7 + 0.5 for own in keys for key in own for _ in (0, 1)]
    for formula in ("y ~ factor(id)", "y ~ 1 | id"):
        assert gm.lm(formula, paths).predict(paths) == pytest.approx(means)


@pytest.mark.parametrize("option", ["nullstr", "extra_nullstr"])
def test_a_missing_code_matches_by_value(path, option):
    assert column(path, ["-99", "-99.00", "-9.9e1", "99.5"], **{option: -99}) == [None] * 3 + [99.5]
    assert column(path, ["-9,90", "1,5"], **{option: [-9.9]}) == [None, 1.5]
    assert column(path, ["1900-01-01 00:00", "2024-01-02"], **{option: "1900-01-01"})[0] is None
    assert column(path, ["a", "-99", "-99.0"], **{option: -99}) == ["a", None, "-99.0"]


def test_only_extra_codes_keep_the_usual_ones(path):
    assert column(path, ["NA", "x", "DE"], nullstr="x") == ["NA", None, "DE"]
    assert column(path, ["NA", "x", "DE"], extra_nullstr="x") == [None, None, "DE"]


@pytest.mark.parametrize(
    "rows",
    [
        ["y;x", "1.204;1", "2.531;2"],
        ["y\tx", "1.204\t1", "980\t2", "1.530\t3"],
        ["y,x", '1.204,"9,90"'],
        ["y|x|month", "1.204|9,90|01.2024"],
        ["y;x", *["1;1"] * DEEP, "1.204;1"],
    ],
    ids=["semicolons", "trailing zero", "quoted comma", "both marks", "late"],
)
def test_a_point_that_may_mark_thousands_is_not_guessed(path, rows):
    with pytest.raises(gm.DataError, match=r"shops\.csv.*'y'.*'1.204'.*thousands='.'"):
        read(write(path, rows), columns=["y"])
    assert 1204 in read(path, columns=["y"], thousands=".")["y"]
    assert 1.204 in read(path, columns=["y"], decimal_separator=".")["y"]


def test_another_column_or_file_settles_the_point(tmp_path, path):
    assert read(write(path, ["y;x", "1.204;0.5"]))["y"] == [1.204]
    sure = write(tmp_path / "1.csv", ["y;x", "980,5;1"])
    unsure = write(tmp_path / "2.csv", ["y;x", "1.204;1"])
    assert read(sure, unsure)["y"] == read(unsure, sure)["y"][::-1] == [980.5, 1204]


def test_an_earlier_file_settles_the_order_of_day_and_month(tmp_path):
    paths = [write(tmp_path / f"{day}.csv", ["y,day", f"1,{day}/02/2024"]) for day in (13, 1)]
    assert read(*paths)["day"] == [datetime(2024, 2, 13), datetime(2024, 2, 1)]


def test_a_word_for_nothing_is_a_level_if_later_cells_are_text(path):
    assert column(path, ["none"] * DEEP + ["drug"])[-2:] == ["none", "drug"]


def test_a_stray_cell_in_another_column_does_no_harm(path):
    write(path, ["y,x", *["1,2"] * 1500, "3,oops"])
    assert read(path, columns=["y"])["y"][-1] == 3


def test_a_column_that_starts_empty_takes_its_type_from_later_rows(path):
    assert column(path, [""] * 1500 + ["a"])[-2:] == [None, "a"]


def test_files_may_differ_in_all_but_their_types(tmp_path):
    first = write(tmp_path / "1.csv", ["y,g,h", "1,,a"])
    second = write(tmp_path / "2.csv", ["h;g;y", "07;b;2,5"])
    assert read(second, write(tmp_path / "5.csv", ["y,g,h", "1.5,a,7"]))["y"] == [2.5, 1.5]
    assert read(first, second) == {"y": [1, 2.5], "g": [None, "b"], "h": ["a", "07"]}
    with pytest.raises(gm.DataError, match=r"3\.csv, row 1 .*'many' in the column 'y'"):
        read(first, write(tmp_path / "3.csv", ["y,g,h", "many,a,a"]))
    with pytest.raises(gm.DataError, match=r"4\.csv has no column 'h'"):
        read(first, write(tmp_path / "4.csv", ["y,g", "1,a"]))
