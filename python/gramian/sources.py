"""Any source's batches, as tables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

__all__ = ["tables_of"]


def tables_of(
    source: Any, columns: Sequence[str] | None, csv: Mapping[str, Any] | None = None
) -> Iterator[Any]:
    """Read any source in batches, in order.

    Args:
        source: Anything that `lm` takes as its data.
        columns: Those that each batch must have; None asks for all.
        csv: For files: explicit options of the reader, as for `lm`.

    Returns:
        An iterator of pandas, polars or Arrow tables. Files give `pyarrow.RecordBatch`es.
    """
    from gramian.data.sources.opening import read_tables

    return read_tables(source, columns, csv)
