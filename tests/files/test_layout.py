import sys

import pyarrow as pa
import pytest

import gramian as gm
from files.shops import COLUMNS, lines, read, write

HEADER, *ROWS = lines()

SAVED_AS = {
    "clean": lines(),
    "semicolons": lines(";"),
    "tabs": lines("\t"),
    "decimal commas": lines(";", number=lambda x: repr(x).replace(".", ",")),
    "quoted": lines(cell='"{}"'),
    "spaces": lines(cell=" {} ", missing="NA"),
    "no-break spaces": lines(cell="{}\u00a0"),
    "empty rows": ["", HEADER, "", ",,", *ROWS[:2], "  ", *ROWS[2:], ",,", ""],
    "title": ["Shops", "", HEADER, *ROWS],
    "title with a comma": ["Shops, 2024", HEADER, *ROWS],
    "padded title": ["Shops,,", "Exported,2024,", ",,", HEADER, *ROWS],
    "Excel's sep line": ["sep=;", *lines(";")],
    "trailing delimiters": [HEADER, *(row + "," for row in ROWS)],
    "empty last columns": [row + ",," for row in lines()],
    "pandas' index": ["," + HEADER, *(f"{i},{row}" for i, row in enumerate(ROWS))],
    **{word: lines(missing=word) for word in ("NA", "#N/A", "N/A", "NULL", "<NA>", "\\N")},
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_it_reads_as_the_clean_file(path, form):
    assert read(write(path, SAVED_AS[form])) == COLUMNS


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
@pytest.mark.parametrize("title", [[], ["Shops", ""]])
def test_line_endings_and_a_byte_order_mark(path, ending, title):
    assert read(write(path, [*title, *lines()], ending, "utf-8-sig")) == COLUMNS


@pytest.mark.parametrize("delimiter", ";\t| ")
@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize(
    "title", [["Title"], ["Title", ""], ["Shops, north, 2024"] * 9, ["y by x"], ['"Open']]
)
def test_a_title_does_not_hide_the_delimiter(path, title, mark, delimiter):
    rows = ["y;x", *["1.5;2.5", "4.1;5.2"] * 5]
    write(path, [*title, *(row.replace(";", delimiter).replace(".", mark) for row in rows)])
    table = {"y": [1.5, 4.1] * 5, "x": [2.5, 5.2] * 5}
    assert read(path, columns=["y", "x"]) == table
    assert read(path, columns=["y"]) == {"y": table["y"]}
    assert read(path, skip=len(title)) == table


@pytest.mark.parametrize(
    "table",
    [{"Region": ["Region A", "Region B"]}, {"g": ["G", "g"]}, {"A": ["a", "b"], "B": ["b", "a"]}],
)
def test_a_row_that_repeats_the_names_is_data(path, table):
    rows = [table, *zip(*table.values(), strict=True)]
    assert read(write(path, [",".join(row) for row in rows]), columns=list(table)) == table


def test_mixed_line_endings(path):
    endings = ["\n", "\r\n", "\r", "\r\r\n", "\n", "\r", ""]
    path.write_text("".join(map(str.__add__, lines(), endings, strict=True)), newline="")
    assert read(path) == COLUMNS


@pytest.mark.parametrize("delimiter", ",\t ")
@pytest.mark.parametrize("names", [['"3"', '"1"', '"2"'], ["1", "2", "10"], ["b", "a", "c"]])
def test_rs_row_names(path, delimiter, names):
    rows = ['"y";"x"', *(f"{name};{row};{row}.5" for row, name in enumerate(names))]
    write(path, [row.replace(";", delimiter) for row in rows])
    assert read(path) == read(path, columns=["y", "x"]) == {"y": [0, 1, 2], "x": [0.5, 1.5, 2.5]}


def test_a_bare_decimal_comma_is_not_taken_for_a_row_name(path):
    assert read(write(path, ["y", "1,5", "2,5"]), columns=["y"]) == {"y": [1.5, 2.5]}
    assert read(write(path, ['"y"', '"1",5', '"2",5']), columns=["y"]) == {"y": [5, 5]}
    with pytest.raises(gm.DataError, match="more cells"):
        read(write(path, ["y,x", "2,1,5", "7,2,5", "3,4,5"]), columns=["y", "x"])


@pytest.mark.parametrize(
    "rows",
    [
        ["town y x", '"New York" 1 2', "Rome 30 4.5"],
        ["  town      y    x ", '"New York"  1    2 ', "Rome\t30\t 4.5"],
        ["town       y    x", "New York   1    2", "Rome      30  4.5"],
        ["# town y x", '"New York" 1 2', "Rome 30 4.5"],
    ],
    ids=["single", "aligned", "unquoted", "NumPy"],
)
def test_spaces(path, rows):
    table = {"town": ["New York", "Rome"], "y": [1, 30], "x": [2, 4.5]}
    assert read(write(path, rows), columns=list(table)) == table


def test_a_gap_among_spaces_shifts_no_cell(path):
    write(path, ["y  x  z", "1  2  3", "4     6", "7  8  9"])
    with pytest.raises(gm.DataError, match=r"row 2 .*fewer cells.*Write NA"):
        read(path, columns=["y", "x"])


def test_a_header_in_another_case_is_noted(path):
    write(path, ["SALES,Price,t", "1,2,0", "2,5,0", "4,6,0", "3,9,0"])
    fit = gm.lm("sales ~ poly(price, 1, raw = T)", path)
    assert "'SALES' as 'sales', 'Price' as 'price'" in fit.notes[0] in str(fit.summary())
    assert gm.lm_rolling("sales ~ price", path, window=4).notes[0] == fit.notes[0]
    assert fit.predict(path) == pytest.approx(fit.fitted)
    assert not gm.lm("SALES ~ Price", path).notes


@pytest.mark.parametrize(("header", "formula"), [("y,ab,AB", "y ~ Ab"), ("y,x,z", "y ~ x + X")])
def test_case_is_not_guessed(path, header, formula):
    with pytest.raises(gm.FormulaError, match="no column"):
        gm.lm(formula, write(path, [header, "1,2,3", "2,3,5"]))


def test_a_file_with_no_header_proposes_names(path):
    with pytest.raises(gm.DataError, match=r"shops\.csv has no column 'y', 'x'.*header=False"):
        read(write(path, ["1,5;2", "3;4"]), columns=["y", "x"])
    assert read(path, header=False, names=["y", "x"]) == {"y": [1.5, 3], "x": [2, 4]}


def test_a_delimiter_in_a_title_or_in_some_cells_is_no_fault(path):
    assert read(write(path, ["Shops", "north; south", *lines()])) == COLUMNS
    assert read(write(path, ["g", "a;b", "c", "d;e"])) == {"g": ["a;b", "c", "d;e"]}


@pytest.mark.parametrize(("suffix", "codec"), [("gz", "gzip"), ("zst", "zstd")])
def test_compressed_files_are_read_only_if_whole(path, suffix, codec):
    packed = path.with_suffix(f".csv.{suffix}")
    packed.write_bytes(pa.compress(write(path, lines()).read_bytes(), codec, asbytes=True))
    assert read(packed) == COLUMNS
    text = write(path, ["y,x", *(f"{i},{i % 97}" for i in range(10**5))]).read_bytes()
    whole = pa.compress(text, codec, asbytes=True)
    packed.write_bytes(whole[: len(whole) * 2 // 3])
    with pytest.raises(gm.DataError, match="cannot be read"):
        read(packed)


def test_another_encoding_must_be_named(path):
    write(path, ["y,town", "1,Malmö"], encoding="latin-1")
    with pytest.raises(gm.DataError, match=r"row 1 .*'town'.*not UTF-8.*cp1252"):
        read(path)
    assert read(path, columns=["y"]) == {"y": [1]}
    assert read(path, encoding="latin-1")["town"] == ["Malmö"]
    with pytest.raises(gm.DataError, match="encoding='utf-16'"):
        read(write(path, lines(), encoding="utf-16"), columns=["sales"])
    assert read(path, encoding="utf-16") == COLUMNS


@pytest.mark.parametrize("formula", ["y ~ größe", "y ~ ."])
def test_a_name_that_is_not_utf8(path, formula):
    write(path, ["y,größe", "1,2", "3,3", "4,7"], encoding="cp1252")
    with pytest.raises(gm.DataError, match=r"not UTF-8.*cp1252"):
        gm.lm(formula, path)
    assert gm.lm(formula, path, csv={"encoding": "cp1252"}).coef["größe"] == pytest.approx(0.5)


@pytest.mark.parametrize("encoding", ["cp1251", "koi8-r", "utf-16-be", "utf-32", "gb18030"])
def test_characters_that_straddle_reads(path, encoding):
    towns = [f"Город {row}" for row in range(90_000)]
    write(path, ["y,город", *(f"1,{town}" for town in towns)], "\r\n", encoding)
    assert read(path, encoding=encoding)["город"] == towns


@pytest.mark.parametrize("before", [0, 5000])
@pytest.mark.parametrize(("row", "words"), [("1,2", "fewer cells"), ("1,2,a,b", "more cells")])
def test_a_ragged_row_is_refused(path, before, row, words):
    write(path, [HEADER, *[ROWS[0]] * before, row, *ROWS])
    with pytest.raises(gm.DataError, match=words):
        read(path, columns=["sales"])


def test_short_rows_are_padded_on_request(path):
    assert read(write(path, ["a,b,c", "1,2", "3,4,5", "6,7,8"]), null_padding=True)["c"] == [
        None,
        5,
        8,
    ]


def test_data_is_not_skipped_as_a_title(path):
    write(path, ["y,x", "1,2", "3,4", *["5,6,7"] * 9])
    with pytest.raises(gm.DataError, match=r"row 3 .*more cells"):
        read(path)


def test_a_name_on_two_lines_as_excel_saves_it(path):
    write(path, ['"price\n(USD)",y', "1,2"], "\r\n")
    assert read(path) == read(path, new_line="\r\n") == {"price\n(USD)": [1], "y": [2]}


def test_apostrophes_are_not_quotes(path):
    assert read(write(path, ["y,g", "1,'t Hoek", "2,Jones'"]))["g"] == ["'t Hoek", "Jones'"]


def test_quotes_that_first_come_late(path):
    write(path, ["y,g", *["1,a"] * 5000, '2,"b,""c""\nd"'])
    assert read(path)["g"][-2:] == ["a", 'b,"c"\nd']


def test_cells_that_span_lines_beside_a_missing_value(path):
    write(path, ["y,g", '1,"a\nb"', "#N/A,c", ",", "3,d"])
    assert read(path) == {"y": [1, None, 3], "g": ["a\nb", "c", "d"]}


@pytest.mark.parametrize("first", ["1,a", "#N/A,a", '#N/A,"a\nb"'])
@pytest.mark.parametrize("after", [0, 3, 10**6])
def test_an_open_quote_does_not_swallow_the_rows_after_it(path, first, after):
    write(path, ["y,g", first, *["1,a"] * 5000, '2,"b', *["3,c"] * after])
    with pytest.raises(gm.DataError, match="stray quote"):
        read(path)


@pytest.mark.parametrize("between", [1, 300_000])
def test_two_stray_quotes_do_not_hide_the_rows_between(path, between):
    write(path, ["y,g", "1,a", '2,"b', *["3,c"] * between, '4,"d', "5,e"])
    with pytest.raises(gm.DataError, match=r"row 2 .*stray quote"):
        read(path)


@pytest.mark.parametrize(
    ("rows", "options", "cells"),
    [
        (['1,5" pipe', "2,b"], {}, ['5" pipe', "b"]),
        (['1, "a, b" ', '2, "c"'], {}, ["a, b", "c"]),
        ([r'1,"say \"hi\" now"', r"2,\N"], {}, ['say "hi" now', None]),
        ([r'1,"5\""', "2,b"], {}, ['5"', "b"]),
        ([r'1,"C:\dir\"', "2,b"], {}, ["C:\\dir\\", "b"]),
        (["1,'a,b'", '2,"c'], {"quote": "'"}, ["a,b", '"c']),
        (['1,"a', '2,b"'], {"quote": ""}, ['"a', 'b"']),
        (['1,"a#" # "why', "#2,x", "3,b#"], {"comment": "#"}, ["a#", "b"]),
    ],
    ids=str,
)
def test_quotes(path, rows, options, cells):
    assert read(write(path, ["y,g", *rows]), **options)["g"] == cells


@pytest.mark.parametrize("delimiter", ["::", "§", " "])
def test_other_delimiters(path, delimiter):
    write(path, [row.replace(";", delimiter) for row in ["y;x;g", "1;;10:30", '2;3;"a;b"']])
    table = {"y": [1, 2], "x": [None, 3], "g": ["10:30", f"a{delimiter}b"]}
    assert read(path, delim=delimiter) == table


def test_a_row_is_empty_only_if_the_columns_not_read_are_too(path):
    write(path, ["y,x", "1,2", ",3", ",", "4,5"])
    assert read(path, columns=["y"]) == {"y": [1, None, 4]}
    assert read(path, columns=["y"], keep_empty_rows=True) == {"y": [1, None, None, 4]}
    assert read(write(path, ["y", "1", "", "4"])) == {"y": [1, None, 4]}


def test_explicit_options(path):
    write(path, ["notes", "1:a", "# more notes", "-99:b"])
    options = {"skip": 1, "header": False, "names": ["y", "g"], "comment": "#", "nullstr": "-99"}
    assert read(path, sep=":", **options) == {"y": [1, None], "g": ["a", "b"]}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"delimeter": ";"}, "Did you mean delim"),
        ({"ignore_errors": True}, "not one of the CSV options"),
        ({"skip": "2"}, "must be a count"),
        ({"skip": True}, "must be a count"),
        ({"types": {"sales": "money"}}, "one of number, text"),
        ({"types": {"sale": "text"}}, "no column 'sale'"),
        ({"encoding": "ansi-ish"}, "not one of Python's encodings"),
        ({"compression": "rar"}, "must be one of"),
        ({"quote": "<<"}, "one ASCII character"),
    ],
)
def test_wrong_options(path, options, words):
    with pytest.raises(ValueError, match=words):
        read(write(path, lines()), **options)


def test_paths_and_names_are_taken_as_they_are(tmp_path):
    folder = tmp_path / "y=9"
    folder.mkdir()
    write(folder / "it's 1.csv", ["y", "7"])
    path = write(folder / "it's [1].csv", ['y,Y,"a""); DROP --",$1', "1,2,3,4"])
    assert read(path) == {"y": [1], "Y": [2], 'a"); DROP --': [3], "$1": [4]}


def test_a_repeated_name_matters_only_if_it_is_used(path):
    write(path, ["y,x,x", "1,2,3"])
    assert read(path, columns=["y"]) == {"y": [1]}
    with pytest.raises(gm.DataError, match="more than one column named 'x'"):
        read(path, columns=["x"])


@pytest.mark.parametrize("text", ["", "\n\n", ",,\n"])
def test_a_file_with_nothing_in_it(path, text):
    path.write_text(text)
    with pytest.raises(gm.DataError, match=r"empty|no rows"):
        read(path)


def test_a_header_alone_has_no_rows(path):
    with pytest.raises(gm.DataError, match=r"shops\.csv has no rows"):
        gm.lm("y ~ x", write(path, ["y,x"]))


def test_without_arrow_it_says_what_to_install(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ModuleNotFoundError, match=r"gramian\[files\]"):
        read(write(path, lines()))
