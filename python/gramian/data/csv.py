"""CSV files as a stream of Arrow batches. DuckDB decodes them and finds their dialect."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike, fspath
from typing import Any

from gramian.errors import import_extra

_BATCH_ROWS = 1 << 17


class CsvFiles:
    def __init__(self, paths: list[str], options: dict[str, Any]) -> None:
        self._paths = paths
        self._options = {"comment": "", "header": True, **options}
        self.names: list[str] = self._relation().columns

    def batches(self, columns: Sequence[str]) -> Iterator[Any]:
        """These columns of every row, in the order of the files, as `pyarrow.RecordBatch`es."""
        duckdb = import_extra("duckdb", "files")
        places = [duckdb.SQLExpression(f"#{self.names.index(name) + 1}") for name in columns]
        for batch in self._relation().select(*places).to_arrow_reader(_BATCH_ROWS):
            yield batch.rename_columns(list(columns))

    def _relation(self) -> Any:
        connection = import_extra("duckdb", "files").connect()
        connection.execute("SET enable_progress_bar = false")
        return connection.read_csv(self._paths, **self._options)


def read_csv(
    paths: Sequence[str | PathLike[str]], options: Mapping[str, Any] | None = None
) -> CsvFiles:
    """Look at the files' headers. `options` are explicit options of the reader."""
    return CsvFiles([fspath(path) for path in paths], dict(options or {}))
