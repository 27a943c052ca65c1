"""The lazy tables and the streams of polars, DuckDB and Arrow, and plain iterables of tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

from gramian.data.table import names_in, require_table
from gramian.extras import import_extra
from gramian.sources.source import Source, batch_rows, no_rows


def polars_source(frame: Any) -> Source:
    import polars as pl

    names = frame.collect_schema().names()

    def batches(columns: Sequence[str]) -> Iterator[Any]:
        # By position, since polars takes some names for patterns.
        chosen = frame.select(pl.nth([names.index(name) for name in columns]))
        yield from chosen.collect_batches(chunk_size=batch_rows(columns), maintain_order=True)

    # polars runs its query ahead of us on its own threads.
    return Source(names, batches, reads_ahead=False)


def duckdb_source(relation: Any) -> Source:
    duckdb, arrow = import_extra("duckdb", "files"), import_extra("pyarrow", "files")
    names = relation.columns

    def ordered(values: Any) -> Any:
        """DuckDB exports an ENUM in its declared order, but does not mark it so."""
        if not arrow.types.is_dictionary(values.type):
            return values
        return arrow.DictionaryArray.from_arrays(values.indices, values.dictionary, ordered=True)

    def batches(columns: Sequence[str]) -> Iterator[Any]:
        # By position, so that no name becomes SQL.
        places = [duckdb.SQLExpression(f"#{names.index(name) + 1}") for name in columns]
        for batch in relation.select(*places).to_arrow_reader(batch_rows(columns)):
            yield arrow.record_batch([*map(ordered, batch.columns)], names=list(columns))

    return Source(names, batches)


def dataset_source(dataset: Any) -> Source:
    options = {"batch_readahead": 1, "fragment_readahead": 1}
    is_parquet = getattr(getattr(dataset, "format", None), "default_extname", None) == "parquet"
    if is_parquet:
        # Otherwise Arrow keeps all that it has read of a file.
        scan = import_extra("pyarrow.dataset", "files").ParquetFragmentScanOptions
        options["fragment_scan_options"] = scan(pre_buffer=False, use_buffered_stream=True)

    def scans() -> Iterator[Callable[..., Any]]:
        """Arrow's scanner runs hundreds of megabytes ahead, unless it is given less to scan."""
        try:
            fragments = dataset.get_fragments() if is_parquet else None
        except ValueError:  # A filtered dataset has none.
            fragments = None
        if fragments is None:
            yield dataset.to_batches
        for fragment in fragments or ():
            for group in fragment.split_by_row_group():
                yield partial(group.to_batches, schema=dataset.schema)

    def batches(columns: Sequence[str]) -> Iterator[Any]:
        for scan in scans():
            yield from scan(columns=list(columns), batch_size=batch_rows(columns), **options)

    return Source(names_in(dataset.schema), batches)


def stream_source(stream: Any) -> Source:
    """Of anything with `__arrow_c_stream__`."""
    readers = import_extra("pyarrow", "files").RecordBatchReader
    reader = stream if isinstance(stream, readers) else readers.from_stream(stream)
    return Source(names_in(reader.schema), lambda _: reader, can_read_again=False)


def iterable_source(tables: Iterable[Any]) -> Source:
    """Never read ahead: the caller's code may refill one buffer, or be tied to its thread."""
    iterator = iter(tables)
    peeked = [next(iterator, None)]
    if peeked[0] is None:
        raise no_rows()
    names = require_table(peeked[0], "Each batch").names

    def batches(_: Sequence[str]) -> Iterator[Any]:
        return chain(iter([peeked.pop()]), iterator) if peeked else iter(tables)

    can_read_again = not isinstance(tables, Iterator)
    return Source(names, batches, can_read_again=can_read_again, reads_ahead=False)
