"""Parquet and Feather. Each file is read in its own types, so that none is narrowed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import pyarrow as pa

from gramian.data.arrow_columns import is_text_type, with_encoded_text
from gramian.data.pandas_metadata import pandas_metadata
from gramian.data.sources.files.opened import Opened
from gramian.data.sources.files.partitions import typed_partitions
from gramian.data.sources.files.storage import Stored, reading
from gramian.data.sources.source import INT96_UNIT, Reader, batch_rows
from gramian.data.table import index_names_in, names_in
from gramian.errors import DataError

type _Contents = tuple[Any, int | None, Reader]
"""A file's schema, its number of rows if that is known, and its batches."""

# Without a buffer Arrow loads a column's whole row group, and a file may be one row group.
# Pages are larger than this, so Arrow reads them directly and not through the buffer.
_BUFFER_BYTES = 1 << 12

# Text that takes more for each row has thousands of levels, or is not stored as codes.
_MOST_CODE_BYTES = 2


def open_columnar(form: str, stored: Sequence[Stored], folders: Sequence[dict[str, str]]) -> Opened:
    """`folders` has each file's `key=value` folders."""

    @contextmanager
    def opened(file: Stored) -> Iterator[_Contents]:
        with (
            reading(repr(file.path), form),
            file.seekable() if file.is_packed else pa.OSFile(file.path) as stream,
        ):
            yield (_parquet if form == "Parquet" else _feather)(stream)

    with opened(stored[0]) as (schema, rows, _):
        partitions = typed_partitions(folders, pandas_metadata(schema).text)

    def batches(columns: Sequence[str]) -> Iterator[Any]:
        for file, keys in zip(stored, partitions, strict=True):
            with opened(file) as (own_schema, _, read):
                own = set(own_schema.names)
                for name in columns:
                    if name not in own and name not in keys:
                        raise DataError(f"{file.path!r} has no column {name!r}.")
                for batch in read([name for name in columns if name in own]):
                    for name in (name for name in columns if name not in own):
                        batch = batch.append_column(name, pa.repeat(keys[name], len(batch)))
                    yield batch

    for key in partitions[0]:
        if key not in schema.names:
            schema = schema.append(pa.field(key, partitions[0][key].type))
    return Opened(
        names_in(schema), batches, index_names_in(schema), rows if len(stored) == 1 else None
    )


def _parquet(stream: Any) -> _Contents:
    from pyarrow import parquet

    opened = partial(
        parquet.ParquetFile,
        stream,
        buffer_size=_BUFFER_BYTES,
        pre_buffer=False,
        coerce_int96_timestamp_unit=INT96_UNIT,
        page_checksum_verification=True,
    )
    file = opened()

    def batches(columns: Sequence[str]) -> Iterator[Any]:
        text = _encoded_text(file, columns)
        reader = opened(metadata=file.metadata, read_dictionary=text) if text else file
        for batch in reader.iter_batches(batch_rows(columns), columns=columns):
            yield with_encoded_text(batch, text) if text else batch

    return file.schema_arrow, file.metadata.num_rows, batches


def _encoded_text(file: Any, columns: Sequence[str]) -> list[str]:
    """Those of text with few levels, whose codes are quicker to read and to fit."""
    schema = file.schema_arrow
    plain = set(columns) - pandas_metadata(schema).categorical
    text = {own.name for own in schema if own.name in plain and is_text_type(own.type)}
    if not (text and file.num_row_groups):
        return []
    group = file.metadata.row_group(0)
    chunks = (
        own for own in map(group.column, range(group.num_columns)) if own.path_in_schema in text
    )
    most = _MOST_CODE_BYTES * group.num_rows
    return [own.path_in_schema for own in chunks if own.total_uncompressed_size < most]


def _feather(stream: Any) -> _Contents:
    schema = pa.ipc.open_file(stream).schema

    def batches(columns: Sequence[str]) -> Iterator[Any]:
        places = [place for name in columns for place in schema.get_all_field_indices(name)]
        file = pa.ipc.open_file(stream, options=pa.ipc.IpcReadOptions(included_fields=places))
        return map(file.get_batch, range(file.num_record_batches))

    return schema, None, batches
