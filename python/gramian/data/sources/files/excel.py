"""Workbooks. A sheet is written out as text, and so has a text file's header and cells."""

import csv
import io
from collections.abc import Sequence
from functools import partial
from typing import Any

from gramian.data.sources.files.delimited import open_delimited
from gramian.data.sources.files.opened import Opened, Wanted
from gramian.data.sources.files.options import Options
from gramian.data.sources.files.storage import Stored, interruptibly, reading
from gramian.errors import DataError
from gramian.extras import import_extra
from gramian.text import listing, no_column


def open_workbooks(stored: Sequence[Stored], options: Options, wanted: Wanted) -> Opened:
    sheets = [interruptibly(partial(_sheet_of, each, options)) for each in stored]
    as_text = options._replace(delim=",", escape='"')
    texts, (_, name, every) = [text for text, *_ in sheets], sheets[0]
    if options.sheet is not None or len(every) == 1:
        return open_delimited(texts, as_text, wanted)
    choice = f"The option sheet chooses among {listing(map(repr, every))}."
    try:
        opened = open_delimited(texts, as_text, wanted)
    except DataError as error:
        raise DataError(f"{error} {choice}") from None
    if absent := [own for own in wanted.names if own not in opened.names]:
        raise DataError(f"{no_column(texts[0].path, absent[0], opened.names)} {choice}")
    return opened._replace(notes=[*opened.notes, f"Read the first sheet, {name!r}. {choice}"])


def _sheet_of(stored: Stored, options: Options) -> tuple[Stored, str, list[str]]:
    """As text, with its name and those of all the sheets."""
    calamine = import_extra("python_calamine", "files")
    with reading(stored.path, "Excel"), stored.seekable() as stream:
        book = calamine.load_workbook(stream)
        names = [s.name for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
        # The command line has only text for a position.
        choices = {key: name for place, name in enumerate(names) for key in (place, str(place))}
        name = (choices | {name: name for name in names}).get(options.sheet or 0)
        if name is None:
            known = listing(map(repr, names))
            raise DataError(f"{stored.path} has no sheet {options.sheet!r}. It has {known}.")
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows = sheet.to_python(skip_empty_area=False)
    text = io.StringIO()
    written = partial(_written, options.decimal_mark or ".")
    csv.writer(text, lineterminator="\n").writerows(map(written, row) for row in rows)
    content = text.getvalue().encode()
    return Stored(f"{stored.path} (sheet {name!r})", partial(io.BytesIO, content)), name, names


def _written(mark: str, cell: Any) -> Any:
    if not isinstance(cell, float):
        return cell
    digits = repr(cell).removesuffix(".0")
    # One more zero shows that the mark of 1.204 is a decimal's.
    return (digits + "0" * (digits[-4:-3] == "." and abs(cell) < 1000)).replace(".", mark)
