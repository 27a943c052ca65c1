import sys

import pyarrow as pa
import pytest

import gramian as gm
from csv_files.shops import COLUMNS, lines, read, write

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


@pytest.mark.parametrize("delimiter", ";\t|")
@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("title", [["Title"], ["Title", ""], ["Shops, north, 2024"] * 9])
def test_a_title_that_hides_the_delimiter_is_named_with_its_cures(path, title, mark, delimiter):
    rows = ["y;x", *["1.5;2.5", "4.1;5.2"] * 5]
    write(path, [*title, *(row.replace(";", delimiter).replace(".", mark) for row in rows)])
    with pytest.raises(gm.DataError, match=r"title, which hides its delimiter.*skip.*delim"):
        read(path)
    table = {"y": [1.5, 4.1] * 5, "x": [2.5, 5.2] * 5}
    assert read(path, delim=delimiter) == read(path, skip=len(title)) == table


def test_a_footer_does_not_hide_that_cause(path):
    with pytest.raises(gm.DataError, match="title, which hides its delimiter"):
        read(write(path, ["Shops", *lines(";"), "Source: the tills"]))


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
    with pytest.raises(gm.DataError, match=r"not UTF-8.*encoding"):
        read(path)
    assert read(path, encoding="latin-1")["town"] == ["Malmö"]
    assert read(write(path, lines(), encoding="utf-16"), encoding="utf-16") == COLUMNS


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
    with pytest.raises(gm.DataError, match="may be data and no header"):
        read(path)


def test_a_name_on_two_lines_as_excel_saves_it(path):
    write(path, ['"price\n(USD)",y', "1,2"], "\r\n")
    assert read(path, new_line="\r\n") == {"price\n(USD)": [1], "y": [2]}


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
        ({"encoding": "cp1251"}, "cp1251"),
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


def test_without_duckdb_it_says_what_to_install(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(ModuleNotFoundError, match=r"gramian\[files\]"):
        read_csv([write(path, lines())])
