"""Files by path, glob or folder, each format by its own reader."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from gramian.data.sources.files.opened import Opened, Wanted
from gramian.data.sources.files.options import Options, option_name
from gramian.data.sources.files.paths import FoundFile, find_files
from gramian.data.sources.files.stamps import Stamps
from gramian.data.sources.files.storage import Stored, reading
from gramian.data.sources.source import Source
from gramian.errors import DataError
from gramian.extras import import_extra

_TEXT = "text"
_SUFFIXES = {
    "Parquet": ".parquet .parq .pq",
    "Feather": ".feather .arrow .ipc",
    "Excel": ".xlsx .xlsm .xlsb .xls .ods",
    "Stata": ".dta",
    "SAS": ".sas7bdat",
    "SAS transport": ".xpt",
    "SPSS": ".sav .zsav",
    "R data": ".rds .rda .rdata",
    "JSON": ".json .jsonl .ndjson",
    "XML": ".xml",
    "HTML": ".html .htm",
    "PDF": ".pdf",
    "HDF5": ".h5 .hdf5 .hdf",
    "NetCDF": ".nc",
    "MATLAB": ".mat",
    "NumPy": ".npy .npz",
    "pickle": ".pkl .pickle",
    "ORC": ".orc",
    "Avro": ".avro",
    "ARFF": ".arff",
    "EViews": ".wf1",
    "gretl": ".gdt",
    "Minitab": ".mtw .mwx",
    "dBase": ".dbf",
    "database": ".sqlite .sqlite3 .db .duckdb .mdb .accdb",
    "tar, 7z or RAR": ".tar .tgz .7z .rar",
}
_FORMATS = {suffix: form for form, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_ZIP_OR_OLE = (b"PK", b"\xd0\xcf")

_OF_ANY_TABLE = {"compression", "nrows", "nullstr", "extra_nullstr", "types"}
_OF_A_SHEET = {"sheet", "skip", "header", "names", "keep_empty_rows", "dateformat"}
_OPTIONS: dict[str, Collection[str]] = {
    _TEXT: set(Options._fields) - {"sheet"},
    "Excel": _OF_ANY_TABLE | _OF_A_SHEET | {"decimal_separator", "thousands"},
    **dict.fromkeys(("Stata", "SAS", "SAS transport", "SPSS"), _OF_ANY_TABLE | {"encoding"}),
    **dict.fromkeys(("Parquet", "Feather"), ()),
}
"""The formats that are read, and the options that each takes."""


def open_files(given: Sequence[Any], csv: Mapping[str, Any] | None, wanted: Wanted) -> Source:
    files = _find_all(given)
    stamps = Stamps([file.path for file in files])
    opened = _open(files, csv, wanted)
    return Source(
        opened.names,
        stamps.guarding(opened.reader),
        stored_index=opened.index_names,
        keeps_order=True,
        notices_changes=stamps.are_reliable,
        rows=opened.rows,
        label=os.path.commonpath([file.path for file in files]),
        notes=opened.notes,
        why_text=opened.why_text,
    )


def files_in(given: Sequence[Any]) -> list[str]:
    """The files that these paths, globs and folders stand for."""
    return [file.path for file in _find_all(given)]


def _find_all(given: Sequence[Any]) -> list[FoundFile]:
    return [file for each in given for file in find_files(os.path.expanduser(os.fsdecode(each)))]


def _open(files: list[FoundFile], csv: Mapping[str, Any] | None, wanted: Wanted) -> Opened:
    import_extra("pyarrow", "files")
    options = Options.of(csv)
    stored = [Stored.at(file.path, options.compression) for file in files]
    form, path = _format_of(stored[0]), stored[0].path
    for other in stored[1:]:
        if _format_of(other) != form:
            raise DataError(f"{path!r} is in {form} format, and {other.path!r} is not.")
    if form not in _OPTIONS:
        known = ", ".join(_OPTIONS)
        raise DataError(
            f"{path} is in a format that gramian does not read: {form}. Load it as a "
            f"table, or save it as one of: {known}."
        )
    if csv is not None and not _OPTIONS[form]:
        raise TypeError(f"csv= is for files that take options, and {path!r} is a {form} file.")
    for name in csv or ():
        if option_name(name) not in _OPTIONS[form]:
            raise TypeError(f"The option {name} of csv= is not for {form} files, such as {path!r}.")

    if form == _TEXT:
        from gramian.data.sources.files.delimited import open_delimited

        return open_delimited(stored, options, wanted)
    if form == "Excel":
        from gramian.data.sources.files.excel import open_workbooks

        return open_workbooks(stored, options, wanted)
    if form in ("Parquet", "Feather"):
        from gramian.data.sources.files.columnar import open_columnar

        return open_columnar(form, stored, [file.partition for file in files])
    from gramian.data.sources.files.labelled import open_labelled

    return open_labelled(form, stored, options, wanted)


def _format_of(file: Stored) -> str:
    """By its suffix. But Spark's Parquet files may have none, and many an .xls is text."""
    if file.suffix in _FORMATS and file.suffix != ".xls":
        return _FORMATS[file.suffix]
    with reading(file.path), file.open() as stream:
        start = stream.read(5)
    if file.suffix == ".xls":
        return "Excel" if start.startswith(_ZIP_OR_OLE) else "HTML" if start[:1] == b"<" else _TEXT
    # A header may start with these letters too, but a page's first byte is no letter.
    return "Parquet" if start[:4] == b"PAR1" and start[4:] in (b"\x15", b"\x19", b"\0") else _TEXT
