"""From a formula and its data to a model frame, whatever the data is."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from gramian.data.new_rows import source_of
from gramian.data.table import require_table
from gramian.errors import FormulaError
from gramian.formula.binding import columns_named_by
from gramian.formula.hints import with_backquote_hint
from gramian.model.extras import Extras
from gramian.model.frame import ModelFrame
from gramian.model.options import Options
from gramian.model.table_frames import table_frame
from gramian.model.vcov.protocol import Vcov

if TYPE_CHECKING:
    from gramian.data.sources.source import Source


def model_frame(
    formula: str, data: Any, extras: Extras, options: Options, csv: Mapping[str, Any] | None = None
) -> tuple[ModelFrame, Vcov | None]:
    """And the covariance, with its columns read."""
    source = source_for(formula, data, extras, csv)
    if source is None:
        table = require_table(data, "data")
        with hinting(formula, table.names):
            return table_frame(formula, table, extras)
    # A fit of a table does not pay for importing this.
    from gramian.model.source_frames import source_frame

    with hinting(formula, source.header.names), source.explaining():
        return source_frame(formula, source, extras, options)[:2]


def source_for(
    formula: str, data: Any, extras: Extras, csv: Mapping[str, Any] | None
) -> Source | None:
    return source_of(data, csv, lambda: [*columns_named_by(formula), *extras.column_names])


@contextmanager
def hinting(formula: str, names: Sequence[str]) -> Iterator[None]:
    """An error in the formula may be a column's name that needs backquotes."""
    try:
        yield
    except FormulaError as error:
        raise with_backquote_hint(error, formula, names) from None
