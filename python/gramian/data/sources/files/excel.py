"""Workbooks. A sheet is written out as text, and so has a text file's header and cells."""

import csv
import io
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from gramian.data.sources.files.delimited import open_delimited
from gramian.data.sources.files.header import find_layout
from gramian.data.sources.files.opened import Names, Opened, Wanted
from gramian.data.sources.files.options import Options
from gramian.data.sources.files.storage import Stored, interruptibly, reading
from gramian.errors import DataError
from gramian.extras import import_extra
from gramian.text import listing


def open_workbooks(stored: Sequence[Stored], options: Options, wanted: Wanted) -> Opened:
    options = options._replace(delim=",", escape='"')
    sheets = interruptibly(lambda: [_sheet_of(each, options, wanted) for each in stored])
    opened = open_delimited([text for text, _ in sheets], options, wanted)
    return opened._replace(notes=[*opened.notes, *dict.fromkeys(n for _, n in sheets if n)])


def _sheet_of(stored: Stored, options: Options, wanted: Wanted) -> tuple[Stored, str]:
    """The first that has most of the model's names, unless one is chosen; and any note."""
    calamine = import_extra("python_calamine", "files")
    with reading(stored.path, "Excel"), stored.seekable() as stream:
        book = calamine.load_workbook(stream)
        names = [s.name for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
        known = listing(map(repr, names))
        # The command line has only text for a position.
        choices = {key: name for place, name in enumerate(names) for key in (place, str(place))}
        choices |= {name: name for name in names}
        if options.sheet is not None and options.sheet not in choices:
            raise DataError(f"{stored.path} has no sheet {options.sheet!r}. It has {known}.")
        found: list[tuple[float, int, str, Stored]] = []
        for name in names if options.sheet is None else [choices[options.sheet]]:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
            text = _as_text(f"{stored.path} (sheet {name!r})", rows, options.decimal_mark or ".")
            found.append((_names_lacking(text, options, wanted), len(found), name, text))
            if not found[-1][0]:
                break
        *_, name, text = min(found)
    has_choice = options.sheet is None and len(names) > 1
    return text, f"Read the sheet {name!r}. The option sheet chooses among {known}." * has_choice


def _names_lacking(text: Stored, options: Options, wanted: Wanted) -> float:
    try:
        _, header, _ = find_layout(text, options, wanted.names)
    except DataError:
        return math.inf
    return len(set(wanted.names).difference(Names(text.path, header, wanted.names).all))


def _as_text(label: str, rows: list[list[Any]], mark: str) -> Stored:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(partial(_written, mark), r) for r in rows)
    return Stored(label, partial(io.BytesIO, text.getvalue().encode()))


def _written(mark: str, cell: Any) -> Any:
    if not isinstance(cell, float):
        return cell
    digits = repr(cell).removesuffix(".0")
    # One more zero shows that the mark of 1.204 is a decimal's.
    return (digits + "0" * (digits[-4:-3] == "." and abs(cell) < 1000)).replace(".", mark)
