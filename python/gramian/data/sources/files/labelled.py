"""The files of Stata, SAS and SPSS, whose numbers may have labels. ReadStat reads them."""

import codecs
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

import pyarrow as pa
from pyarrow import compute

from gramian.data.sources.files.opened import Names, Opened, Wanted
from gramian.data.sources.files.options import Options
from gramian.data.sources.files.storage import Stored, interruptibly, reading
from gramian.extras import import_extra

_READERS = {
    "Stata": "read_dta",
    "SAS": "read_sas7bdat",
    "SAS transport": "read_xport",
    "SPSS": "read_sav",
}
_TYPES = {"number": pa.float64(), "logical": pa.bool_(), "date": pa.timestamp("us")}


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

    written = {file: read(file, metadataonly=True)[1].column_names for file in stored}
    names = {file: Names(file.path, written[file], wanted.names) for file in stored}
    for name in options.types:
        names[stored[0]].place(name)

    @cache
    def batch(file: Stored, columns: tuple[str, ...]) -> Any:
        used = [written[file][names[file].place(name)] for name in columns]
        cells, metadata = interruptibly(
            partial(read, file, usecols=used, row_limit=options.nrows or 0)
        )
        arrays = []
        for name, own in zip(columns, used, strict=True):
            is_single = metadata.readstat_variable_types[own] == "float"
            values = pa.array(cells.pop(own)[: options.nrows], pa.float32() if is_single else None)
            labels = metadata.variable_value_labels.get(own, {})
            with reading(f"The column {name!r} of {file.path}"):
                arrays.append(_labelled(_without(values, options.codes), labels, kinds.get(name)))
        return pa.record_batch(arrays, list(columns))

    def batches(columns: Sequence[str]) -> Iterator[Any]:
        return iter([batch(file, tuple(columns)) for file in stored])

    def why_text(name: str, complaint: str) -> str:
        return (
            f"In {stored[0].path}, {name!r} has value labels or text. For the numbers behind "
            f"labels, set the option types={{{name!r}: 'number'}}. {complaint}"
        )

    first = names[stored[0]]
    return Opened(first.all, batches, notes=first.notes, why_text=why_text)


def _without(values: Any, codes: Sequence[str]) -> Any:
    """These formats have no missing text but the empty one."""
    is_text = pa.types.is_string(values.type)
    for code in ["", *codes] if is_text else codes:
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            missing = pa.scalar(code).cast(values.type)
            values = compute.if_else(compute.equal(values, missing), None, values)
    return values


def _labelled(values: Any, labels: Mapping[Any, str], kind: str | None) -> Any:
    """A factor in the order of the codes, if each has a label.

    Labels on a few values, such as 99 for "refused", do not make a measurement a factor.
    """
    if kind in _TYPES:
        return values.cast(_TYPES[kind])
    if not (labels or kind) or values.null_count == len(values):
        return values
    distinct = values.unique().drop_null().sort()
    codes = distinct.to_pylist()
    if not (kind or labels.keys() >= set(codes)):
        return values
    levels = list(map(labels.get, codes, distinct.cast(pa.string()).to_pylist(), strict=True))
    counts = Counter(levels)
    # Two codes may share a label.
    levels = [
        own if counts[own] == 1 else f"{own} ({code})"
        for code, own in zip(codes, levels, strict=True)
    ]
    return pa.DictionaryArray.from_arrays(compute.index_in(values, distinct), levels, ordered=True)
