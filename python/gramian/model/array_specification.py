"""A model of given columns, for `lm_fit`."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from gramian import _core
from gramian.arguments import names_from
from gramian.data.columns import NumberColumn
from gramian.data.frame import Kind, changed_kind
from gramian.data.numpy_columns import array_column, as_array, is_real, stored_columns
from gramian.data.rows import Feed, Rows, feed_of
from gramian.data.table import Table, as_table
from gramian.data.times import TIME_KINDS, require_same_clock
from gramian.data.vectors import Alignment, as_column, is_instance, require_numbers
from gramian.errors import DataError
from gramian.model.blueprint import Blueprint, numeric_part
from gramian.model.covariance import Request
from gramian.model.side_columns import side_numbers
from gramian.model.specification import INTERCEPT, Data
from gramian.model.weights import Extras, Weighting

_USE_A_FORMULA = " gm.lm takes a formula, and makes factors of such columns."
_MOST_NAMES_IN_TEXT = 8

_Item = TypeVar("_Item")


class TimePredictor(NamedTuple):
    place: int
    kind: Kind
    zone: str | None


_Times: TypeAlias = tuple[TimePredictor, ...]


class ArraySpecification(NamedTuple):
    predictors: tuple[str, ...]
    """The columns of X."""

    table_columns: tuple[str, ...] | None
    """What the predictors were called in the table that was fitted, if it named them."""

    response: str
    intercept: bool
    weighting: Weighting
    offsets: tuple[str, ...] = ()
    absorbed: tuple[str, ...] = ()
    selected: tuple[int, ...] | None = None
    """The predictors that are terms, if not all of them."""

    times: _Times | None = ()
    """The predictors that are dates or durations. A model of saved format 1 does not say."""

    @property
    def text(self) -> str:
        return f"{self.response} ~ {self.right_side}"

    @property
    def right_side(self) -> str:
        names = list(self.term_labels)
        if len(names) > _MOST_NAMES_IN_TEXT:
            names[_MOST_NAMES_IN_TEXT - 2 : -1] = ["..."]
        right = names if self.intercept else ["0", *names]
        return " + ".join(right) or "1"

    @property
    def input_names(self) -> list[str]:
        return [*self.predictors, self.response, *self.weighting.names]

    @property
    def term_labels(self) -> tuple[str, ...]:
        return self._of_terms(self.predictors)

    def blueprint(self) -> Blueprint:
        width = len(self.predictors)
        terms = [[numeric_part(j)] for j in self._of_terms(range(width))]
        weights = self.weighting.positions(width + 1)
        return Blueprint(
            self.input_names, (), terms, self.intercept, [width], (), *weights, finds_constant=True
        )

    def design(self) -> _core.Design:
        return _design(self)

    def keeping(self, terms: Sequence[int]) -> "ArraySpecification":
        positions = self._of_terms(range(len(self.predictors)))
        return self._replace(selected=tuple([positions[term] for term in terms]))

    def coefficient_names(self, fit: _core.Fit) -> tuple[str, ...]:
        return (INTERCEPT, *self.term_labels) if self.intercept else self.term_labels

    def new_data(self, fit: _core.Fit, new: Any, *, scored: bool = False, y: Any = None) -> Data:
        if scored and y is None:
            raise TypeError("A fit of arrays is scored with score(X, y).")
        table = as_table(new, "X")
        if table is None and is_instance(new, "pandas", "Series") and self._is_row(new):
            table = as_table(new.to_frame().T, "X")
        if table is None:
            apart = self.selected is not None
            feeds, times, alignment = _array_feeds(new, len(self.term_labels), apart)
        else:
            feeds, times = _table_feeds(table, self._columns_in(table))
            if not feeds and table.names:
                # A dict has no number of rows until one of its columns is read.
                table.column(table.names[0])
            alignment = table.alignment()
        rows = alignment.rows or 0
        given, feeds = feeds, self._in_place_of_predictors(feeds, rows)
        if self.times is not None and (times or self.times):
            if given is not feeds and self.selected is not None:
                times = tuple([time._replace(place=self.selected[time.place]) for time in times])
            self._require_fitted_kinds(times, Rows(feeds, rows))
        response = feed_of(side_numbers(y, "y", table, alignment)) if scored else None
        feeds.append(response or _core.Columns.absent(rows, 1))
        feeds.append(_core.Columns.absent(rows, len(self.weighting.names)))
        return Data(Rows(feeds, rows, alignment.index), table)

    def _of_terms(self, by_predictor: Sequence[_Item]) -> tuple[_Item, ...]:
        if self.selected is None:
            return tuple(by_predictor)
        return tuple([by_predictor[j] for j in self.selected])

    def _require_fitted_kinds(self, times: Sequence[TimePredictor], rows: Rows) -> None:
        fitted, found = (
            {time.place: time[1:] for time in each} for each in (self.times or (), times)
        )
        for place in self._of_terms(range(len(self.predictors))):
            (was, old_zone), (kind, zone) = (
                each.get(place, ("number", None)) for each in (fitted, found)
            )
            # A column with no values may be of any type.
            is_apart = len(rows.feeds) == len(self.predictors)
            if (was, old_zone) == (kind, zone) or (
                is_apart and np.isnan(rows.numbers(place)).all()
            ):
                continue
            name = repr(self.predictors[place])
            if was != kind:
                raise changed_kind(name, was, kind)
            require_same_clock(name, old_zone, zone)

    def _is_row(self, series: Any) -> bool:
        """Whether this is one row of a frame, whose index names the columns."""
        names = self.table_columns or self.predictors
        return len(self.term_labels) > 1 or (len(names) > 1 and tuple(series.index) == names)

    def _in_place_of_predictors(self, feeds: list[Feed], rows: int) -> list[Feed]:
        """New data has every column of X, or just the selected ones."""
        width, found = len(self.predictors), sum(feed.count for feed in feeds)
        if found == width:
            return feeds
        if self.selected is None or found != len(self.selected):
            kept = "" if self.selected is None else f", and keeps {len(self.selected)}"
            raise DataError(f"X has {found} columns, but the model was fitted on {width}{kept}.")
        given, absent = dict(zip(self.selected, feeds, strict=True)), _core.Columns.absent(rows, 1)
        return [given.get(j, absent) for j in range(width)]

    def _columns_in(self, table: Table) -> Sequence[str]:
        """By name where both sides have names, and otherwise by position."""
        for names in (self.table_columns, self.predictors):
            if names is not None and all(name in table for name in self._of_terms(names)):
                return self._of_terms(names)
        is_unnamed = self.table_columns is None and self.predictors == _default_names(
            len(self.predictors)
        )
        if is_unnamed or _is_numbered(table.names):
            return table.names
        return self._of_terms(self.table_columns or self.predictors)


def specify_arrays(
    X: Any, y: Any, intercept: bool, names: Sequence[str] | None, extras: Extras
) -> tuple[ArraySpecification, Data, Request | None]:
    table = as_table(X, "X")
    table_columns = None
    if table is None:
        feeds, times, alignment = _array_feeds(X)
        own_names = [getattr(X, "name", None) or "x1"] if _is_series(X) else None
    else:
        taken = {*extras.column_names, y if isinstance(y, str) else None}
        columns = tuple(name for name in table.names if name not in taken)
        _core.check_width(len(columns))
        feeds, times = _table_feeds(table, columns)
        alignment = table.alignment()
        table_columns = None if _is_numbered(columns) else columns
        own_names = None if table_columns is None else list(table_columns)
    width = sum([feed.count for feed in feeds])
    feeds.append(feed_of(side_numbers(y, "y", table, alignment)))
    weighting, weight_feeds, request = extras.read(table, alignment)
    response = y if isinstance(y, str) else (_is_series(y) and y.name) or "y"
    specification = ArraySpecification(
        _predictor_names(own_names if names is None else names, width, intercept),
        table_columns,
        str(response),
        intercept,
        weighting,
        times=times,
    )
    rows = Rows(feeds + weight_feeds, alignment.rows or 0, alignment.index)
    return specification, Data(rows, table), request


def _is_series(values: object) -> bool:
    return hasattr(values, "name") and (
        is_instance(values, "pandas", "Series") or is_instance(values, "polars", "Series")
    )


def _is_numbered(names: Sequence[str]) -> bool:
    """Whether these are the labels that pandas gives to columns that have none."""
    return all(name == str(position) for position, name in enumerate(names))


def _table_feeds(table: Table, names: Sequence[str]) -> tuple[list[Feed], _Times]:
    return _feeds([require_numbers(table.column(name), name, _USE_A_FORMULA) for name in names])


def _feeds(columns: Sequence[NumberColumn]) -> tuple[list[Feed], _Times]:
    times = [
        TimePredictor(j, c.kind, c.zone) for j, c in enumerate(columns) if c.kind in TIME_KINDS
    ]
    return list(map(feed_of, columns)), tuple(times)


def _array_feeds(
    X: Any, row_width: int = 1, apart: bool = False
) -> tuple[list[Feed], _Times, Alignment]:
    """A vector is one column, or one row if rows are known to be wider.

    With `apart`, each column has a feed to itself.
    """
    alignment = Alignment()
    if _is_series(X) and row_width == 1:
        column = require_numbers(as_column(X, "X"), "X", _USE_A_FORMULA)
        alignment.add("X", column.rows, X)
        return *_feeds([column]), alignment
    array, missing = as_array(X, "X")
    if array.ndim == 1:
        shape = (1, len(array)) if row_width > 1 else (len(array), 1)
        array, missing = array.reshape(shape), None if missing is None else missing.reshape(shape)
    if array.ndim != 2:
        found = f"has the shape {array.shape}" if array.ndim else f"is {type(X).__name__}"
        raise DataError(f"X must be a matrix with a row for each observation, but {found}.")
    _core.check_width(array.shape[1])
    alignment.add("X", len(array))
    if is_real(array) and not apart:
        return [stored_columns(array, missing)], (), alignment
    columns = [
        array_column(array[:, j], None if missing is None else missing[:, j], "X")
        for j in range(array.shape[1])
    ]
    return *_feeds([require_numbers(c, "X", _USE_A_FORMULA) for c in columns]), alignment


def _predictor_names(names: Sequence[str] | None, width: int, intercept: bool) -> tuple[str, ...]:
    if names is None:
        return _default_names(width)
    checked = tuple(names_from("names", names))
    if len(checked) != width:
        raise DataError(f"There are {len(checked)} names for the {width} columns of X.")
    counts = Counter([INTERCEPT, *checked] if intercept else checked)
    if len(counts) < width + intercept:
        raise DataError(f"More than one column is named {counts.most_common(1)[0][0]!r}.")
    return checked


# Small fits come in loops, where these two would take a tenth of the time.
@lru_cache(16)
def _default_names(width: int) -> tuple[str, ...]:
    return tuple(f"x{j + 1}" for j in range(width))


@lru_cache(16)
def _design(model: ArraySpecification) -> _core.Design:
    return model.blueprint().design()
