"""Parquet and CSV files, by path, glob or folder."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from gramian.data.csv import read_csv
from gramian.data.pandas_metadata import pandas_metadata
from gramian.data.sources.paths import FoundFile, find_files
from gramian.data.sources.source import Reader, Source, batch_rows
from gramian.data.sources.stamps import Stamps
from gramian.data.table import index_names_in, names_in
from gramian.errors import DataError
from gramian.extras import import_extra

INT96_UNIT = "us"
"""For Spark's and Hive's timestamps, which in Arrow's default of nanoseconds wrap after 2262."""

_PARQUET_MAGIC = b"PAR1"
_PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")

# Without a buffer Arrow loads a column's whole row group, and a file may be one row group.
# Pages are larger than this, so Arrow reads them directly and not through the buffer.
_BUFFER_BYTES = 1 << 12


class _Opened(NamedTuple):
    names: Sequence[str]
    reader: Reader
    index_names: Sequence[str] = ()
    rows: int | None = None


def open_files(
    given: Sequence[Any], csv: Mapping[str, Any] | None, text: Sequence[str] | None = None
) -> Source:
    """`text` is for new rows, as in `_csv_for_new_rows`."""
    files = _find_all(given)
    stamps = Stamps([file.path for file in files])
    opened = _open(files, csv, text)
    return Source(
        opened.names,
        stamps.guarding(opened.reader),
        stored_index=opened.index_names,
        keeps_order=True,
        notices_changes=stamps.are_reliable,
        rows=opened.rows,
    )


def _csv_for_new_rows(csv: Mapping[str, Any], text: Sequence[str]) -> dict[str, Any]:
    """Every row gets a prediction. What was `text` at the fit is so again, since its
    levels may all look like numbers in this file, as 007 does."""
    types = {**dict.fromkeys(text, "text"), **csv.get("types", {})}
    return {"keep_empty_rows": True, **csv, "types": types}


def files_in(given: Sequence[Any]) -> list[str]:
    """The files that these paths, globs and folders stand for."""
    return [file.path for file in _find_all(given)]


def _find_all(given: Sequence[Any]) -> list[FoundFile]:
    return [file for each in given for file in find_files(os.path.expanduser(os.fsdecode(each)))]


def _open(
    files: list[FoundFile], csv: Mapping[str, Any] | None, text: Sequence[str] | None
) -> _Opened:
    paths = [file.path for file in files]
    parquet = [path for path in paths if is_parquet(path)]
    if not parquet:
        options = csv if text is None else _csv_for_new_rows(csv or {}, text)
        table = read_csv(paths, options, marks_utc=text is not None)
        return _Opened(table.names, table.batches)
    if len(parquet) < len(paths):
        other = next(path for path in paths if path not in parquet)
        raise DataError(f"{parquet[0]!r} is a Parquet file, and {other!r} is not.")
    if csv is not None:
        raise TypeError(f"csv= is for CSV files, and {parquet[0]!r} is a Parquet file.")
    return _open_parquet(files)


def is_parquet(path: str) -> bool:
    if path.lower().endswith(_PARQUET_SUFFIXES):
        return True
    with reading(repr(path)), open(path, "rb") as file:
        if file.read(len(_PARQUET_MAGIC)) != _PARQUET_MAGIC:
            return False
        file.seek(-len(_PARQUET_MAGIC), os.SEEK_END)
        return file.read() == _PARQUET_MAGIC


def _open_parquet(files: list[FoundFile]) -> _Opened:
    """Each file is read in its own types, so that none is narrowed to those of the first."""
    arrow, parquet = import_extra("pyarrow", "files"), import_extra("pyarrow.parquet", "files")
    from gramian.data.sources.partitions import typed_partitions

    @contextmanager
    def opened(path: str) -> Iterator[Any]:
        with (
            reading(repr(path), arrow.ArrowException),
            parquet.ParquetFile(
                path,
                buffer_size=_BUFFER_BYTES,
                pre_buffer=False,
                coerce_int96_timestamp_unit=INT96_UNIT,
                page_checksum_verification=True,
            ) as file,
        ):
            yield file

    with opened(files[0].path) as first:
        schema = first.schema_arrow
        rows = first.metadata.num_rows if len(files) == 1 else None
    text_keys = pandas_metadata(schema).text
    partitions = typed_partitions([file.partition for file in files], text_keys)

    def batches(columns: Sequence[str]) -> Iterator[Any]:
        for (path, _), keys in zip(files, partitions, strict=True):
            with opened(path) as file:
                own = set(file.schema_arrow.names)
                for name in columns:
                    if name not in own and name not in keys:
                        raise DataError(f"{path!r} has no column {name!r}.")
                stored = [name for name in columns if name in own]
                for batch in file.iter_batches(batch_rows(columns), columns=stored):
                    for name in (name for name in columns if name not in own):
                        batch = batch.append_column(name, arrow.repeat(keys[name], len(batch)))
                    yield batch

    for key in partitions[0]:
        if key not in schema.names:
            schema = schema.append(arrow.field(key, partitions[0][key].type))
    return _Opened(names_in(schema), batches, index_names_in(schema), rows)


@contextmanager
def reading(what: str, fault: type[Exception] = OSError) -> Iterator[None]:
    """Turns an `OSError` or a `fault` into a `DataError` that says what was being read."""
    try:
        yield
    except (OSError, fault) as error:
        raise DataError(f"{what} cannot be read: {error}") from error
