"""The files of Stata, SAS and SPSS, whose numbers may have labels. ReadStat reads them."""

import codecs
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import pyarrow as pa
from pyarrow import compute

from gramian.data.sources.files.opened import Names, Opened, Wanted
from gramian.data.sources.files.options import Options
from gramian.data.sources.files.storage import Stored, interruptibly, reading
from gramian.extras import import_extra
from gramian.text import listing

_READERS = {
    "Stata": "read_dta",
    "SAS": "read_sas7bdat",
    "SAS transport": "read_xport",
    "SPSS": "read_sav",
}
_TYPES: dict[str | None, Any] = {
    "number": pa.float64(),
    "logical": pa.bool_(),
    "date": pa.timestamp("us"),
}


def open_labelled(form: str, stored: Sequence[Stored], options: Options, wanted: Wanted) -> Opened:
    """The model's columns are read whole, and held for later passes."""
    reader = getattr(import_extra("pyreadstat", "files"), _READERS[form])
    encoding = options.encoding and codecs.lookup(options.encoding).name
    kinds = dict.fromkeys(wanted.text or (), "text") | options.types

    def read(file: Stored, **arguments: Any) -> Any:
        with reading(file.path, form), file.seekable() as stream:
            # This format counts no rows, but comes in records of 80 bytes.
            if form == "SAS transport" and stream.seek(0, os.SEEK_END) % 80:
                raise EOFError("it was cut short.")
            stream.seek(0)
            return reader(stream, encoding=encoding, output_format="dict", **arguments)

    written = interruptibly(lambda: {f: read(f, metadataonly=True)[1].column_names for f in stored})
    names = {file: Names(file.path, written[file], wanted.names) for file in stored}
    notes = names[stored[0]].notes
    for name in options.types:
        names[stored[0]].place(name)

    @cache
    def batch(file: Stored, columns: tuple[str, ...]) -> Any:
        used = [written[file][names[file].place(name)] for name in columns]
        cells, metadata = read(file, usecols=used, row_limit=options.nrows or 0)
        arrays = []
        for name, own in zip(columns, used, strict=True):
            is_single = metadata.readstat_variable_types[own] == "float"
            labels = metadata.variable_value_labels.get(own, {})
            with reading(f"The column {name!r} of {file.path}"):
                values = pa.array(cells.pop(own), pa.float32() if is_single else None)
                values = _without(values[: options.nrows], options.codes)
                kind = kinds.get(name) if values.null_count < len(values) else None
                if labels and name not in kinds and values.null_count < len(values):
                    kind, note = _kind_of_labelled(name, values, labels)
                    notes.extend({*note}.difference(notes))
                arrays.append(
                    _levels(values, labels)
                    if kind == "text"
                    else values.cast(_TYPES.get(kind, values.type))
                )
        return pa.record_batch(arrays, list(columns))

    def batches(columns: Sequence[str]) -> Iterator[Any]:
        return iter(interruptibly(lambda: [batch(file, tuple(columns)) for file in stored]))

    def why_text(name: str, complaint: str) -> str:
        return (
            f"In {stored[0].path}, {name!r} has value labels or text. For the numbers behind "
            f"labels, set the option types={{{name!r}: 'number'}}. {complaint}"
        )

    return Opened(names[stored[0]].all, batches, notes=notes, why_text=why_text)


def _without(values: Any, codes: Sequence[str]) -> Any:
    """These formats have no missing text but the empty one."""
    is_text = pa.types.is_string(values.type)
    for code in ["", *codes] if is_text else codes:
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            missing = pa.scalar(code).cast(values.type)
            values = compute.if_else(compute.equal(values, missing), None, values)
    return values


def _kind_of_labelled(
    name: str, values: Any, labels: Mapping[Any, str]
) -> tuple[str | None, list[str]]:
    """And any note. A label on a few values, such as 99 for "refused", makes no factor."""
    codes = values.unique().drop_null().to_pylist()
    labelled = [f"{code!r} for {labels[code]!r}" for code in codes if code in labels]
    if len(labelled) == len(codes):
        return "text", []
    note = (
        f"{name!r} is read without its labels, which only some values have: {listing(labelled, 3)}."
        " The option nullstr makes codes missing, and types can make them 'text'."
    )
    return None, [note] * bool(labelled)


def _levels(values: Any, labels: Mapping[Any, str]) -> Any:
    """In the order of the codes. A code with no label, or a shared one, is named by its digits."""
    distinct = values.unique().drop_null().sort()
    counts, levels = Counter(labels.values()), []
    for code, digits in zip(
        distinct.to_pylist(), distinct.cast(pa.string()).to_pylist(), strict=True
    ):
        label = labels.get(code, digits)
        levels.append(f"{label} ({digits})" if counts[label] > 1 else label)
    codes = compute.index_in(values, distinct)
    return pa.DictionaryArray.from_arrays(codes, pa.array(levels, pa.string()), ordered=True)
