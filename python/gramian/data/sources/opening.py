"""Which kind of source the caller gave."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from gramian.data.sources import libraries
from gramian.data.sources.dask import DaskSource
from gramian.data.sources.files.formats import open_files
from gramian.data.sources.files.opened import Wanted
from gramian.data.sources.source import Source
from gramian.data.table import is_table, require_table
from gramian.data.vectors import is_instance
from gramian.errors import DataError
from gramian.text import no_column


def open_source(data: Any, csv: Mapping[str, Any] | None, wanted: Wanted) -> Source | None:
    """None if `data` is a table in memory, or is no kind of source."""
    paths = data if isinstance(data, list | tuple) and data else [data]
    if all(isinstance(path, str | os.PathLike) for path in paths):
        return open_files(paths, csv, wanted)
    if csv is not None:
        raise TypeError("csv= is for the paths of files.")
    if is_table(data):
        return None
    if is_instance(data, "polars", "LazyFrame"):
        return libraries.polars_source(data)
    if is_instance(data, "duckdb", "DuckDBPyRelation"):
        return libraries.duckdb_source(data)
    if is_instance(data, "dask.dataframe", "DataFrame"):
        return DaskSource(data)
    if is_instance(data, "pyarrow.dataset", "Dataset"):
        return libraries.dataset_source(data)
    if is_instance(data, "pyarrow.dataset", "Scanner"):
        return libraries.stream_source(data.to_reader())
    if hasattr(data, "__array__") or isinstance(data, bytes):
        return None
    if hasattr(data, "__arrow_c_stream__"):
        return libraries.stream_source(data)
    return libraries.iterable_source(data) if isinstance(data, Iterable) else None


def read_tables(
    source: Any,
    columns: Sequence[str] | None,
    csv: Mapping[str, Any] | None,
) -> Iterator[Any]:
    opened = open_source(source, csv, Wanted(columns or ()))
    if opened is None:
        table = require_table(source, "source")
        for name in columns or ():
            if name not in table:
                raise DataError(no_column("The source", name, table.names))
        return iter([source])
    return (_with_plain_text(batch) for batch in batches_of(opened, columns))


def batches_of(opened: Source, columns: Sequence[str] | None) -> Iterator[Any]:
    names = [*opened.header.names, *opened.header.stored_index]
    counts = Counter(names)
    # With no column at all, some readers would lose count of the rows.
    wanted = names if columns is None else list(dict.fromkeys(columns)) or names[:1]
    for name in wanted:
        if not counts[name]:
            raise DataError(no_column("The source", name, names))
        if counts[name] > 1:
            raise DataError(f"The source has more than one column named {name!r}. Rename one.")
    return (native for native, _ in opened.read(wanted))


def _with_plain_text(batch: Any) -> Any:
    if not is_instance(batch, "pyarrow", "RecordBatch"):
        return batch
    from gramian.data.arrow_columns import with_plain_text

    return with_plain_text(batch)
