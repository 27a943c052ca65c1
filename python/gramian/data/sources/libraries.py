"""The lazy tables and the streams of polars, DuckDB and Arrow, and plain iterables of tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

from gramian.data.sources.files.storage import reading
from gramian.data.sources.source import INT96_UNIT, Source, batch_rows, no_rows
from gramian.data.table import index_names_in, names_in, require_table
from gramian.extras import import_extra


def polars_source(frame: Any) -> Source:
    import polars as pl

    from gramian.data.polars_columns import require_recent_polars

    require_recent_polars()
    names = frame.collect_schema().names()

    def batches(columns: Sequence[str]) -> Iterator[Any]:
        # By position, since polars reads a name such as `^.*$` as a pattern.
        chosen = frame.select(pl.nth([names.index(name) for name in columns]))
        yield from chosen.collect_batches(chunk_size=batch_rows(columns), maintain_order=True)

    # polars runs its query ahead of us on its own threads.
    return Source(names, batches, reads_ahead=False)


def duckdb_source(relation: Any) -> Source:
    import duckdb

    arrow = import_extra("pyarrow", "files")
    names = relation.columns
    # On a join, `#n` counts the columns of both inputs, with the keys that the join leaves out.
    # After `select *` it counts those of `names`.
    projected = relation.select(duckdb.StarExpression())

    def ordered(values: Any) -> Any:
        """DuckDB exports an ENUM in its declared order, but does not mark it so."""
        if not arrow.types.is_dictionary(values.type):
            return values
        return arrow.DictionaryArray.from_arrays(values.indices, values.dictionary, ordered=True)

    def batches(columns: Sequence[str]) -> Iterator[Any]:
        # By position, so that no name becomes SQL.
        places = [duckdb.SQLExpression(f"#{names.index(name) + 1}") for name in columns]
        for batch in projected.select(*places).to_arrow_reader(batch_rows(columns)):
            yield arrow.record_batch([*map(ordered, batch.columns)], names=list(columns))

    return Source(names, batches)


def dataset_source(dataset: Any) -> Source:
    datasets = import_extra("pyarrow.dataset", "files")
    options = {"batch_readahead": 1, "fragment_readahead": 1}
    is_parquet = isinstance(getattr(dataset, "format", None), datasets.ParquetFileFormat)
    if is_parquet:
        # With `pre_buffer`, Arrow keeps all that it has read of a file.
        options["fragment_scan_options"] = datasets.ParquetFragmentScanOptions(
            pre_buffer=False, use_buffered_stream=True, page_checksum_verification=True
        )

    def scans(columns: Sequence[str]) -> Iterator[Callable[..., Any]]:
        """One for each row group: a scan of a whole dataset runs hundreds of megabytes ahead."""
        try:
            fragments = dataset.get_fragments() if is_parquet else None
        except ValueError:  # A filtered dataset has none.
            fragments = None
        if fragments is None:
            yield dataset.to_batches
        for stored in fragments or ():
            fragment, schema = _with_int96_unit(stored, dataset.schema, columns)
            for group in fragment.split_by_row_group():
                yield partial(group.to_batches, schema=schema)

    def batches(columns: Sequence[str]) -> Iterator[Any]:
        with reading("The dataset"):
            for scan in scans(columns):
                yield from scan(columns=list(columns), batch_size=batch_rows(columns), **options)

    return Source(
        names_in(dataset.schema),
        batches,
        stored_index=index_names_in(dataset.schema),
        keeps_order=True,
    )


def _with_int96_unit(fragment: Any, schema: Any, columns: Sequence[str]) -> tuple[Any, Any]:
    """A Parquet fragment and its dataset's schema, set to read INT96 columns in `INT96_UNIT`."""
    arrow, datasets = import_extra("pyarrow", "files"), import_extra("pyarrow.dataset", "files")
    in_nanoseconds = [
        field
        for field in schema
        if field.name in columns
        and arrow.types.is_timestamp(field.type)
        and field.type.unit == "ns"
    ]
    if not in_nanoseconds:
        return fragment, schema
    int96 = {leaf.path for leaf in fragment.metadata.schema if leaf.physical_type == "INT96"}
    if not (fields := [field for field in in_nanoseconds if field.name in int96]):
        return fragment, schema
    for field in fields:
        coarser = field.with_type(arrow.timestamp(INT96_UNIT, field.type.tz))
        schema = schema.set(schema.get_field_index(field.name), coarser)
    reopened = datasets.ParquetFileFormat(coerce_int96_timestamp_unit=INT96_UNIT).make_fragment(
        fragment.open(),
        partition_expression=fragment.partition_expression,
        row_groups=[group.id for group in fragment.row_groups],
    )
    return reopened, schema


def stream_source(stream: Any) -> Source:
    """A source of anything with `__arrow_c_stream__`."""
    readers = import_extra("pyarrow", "files").RecordBatchReader
    reader = stream if isinstance(stream, readers) else readers.from_stream(stream)
    names, index_names = names_in(reader.schema), index_names_in(reader.schema)
    return Source(names, lambda _: reader, stored_index=index_names, can_read_again=False)


def iterable_source(tables: Iterable[Any]) -> Source:
    """Not read ahead, since the caller's code may refill one buffer or be tied to its thread."""
    iterator = iter(tables)
    peeked = [next(iterator, None)]
    if peeked[0] is None:
        raise no_rows()
    first = require_table(peeked[0], "Each batch")
    names, stored_index = first.names, first.stored_index

    def batches(_: Sequence[str]) -> Iterator[Any]:
        return chain(iter([peeked.pop()]), iterator) if peeked else iter(tables)

    can_read_again = not isinstance(tables, Iterator)
    return Source(
        names,
        batches,
        stored_index=stored_index,
        can_read_again=can_read_again,
        reads_ahead=False,
        keeps_order=isinstance(tables, Sequence),
    )
