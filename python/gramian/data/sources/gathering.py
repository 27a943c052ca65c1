"""Whole columns of a source, for what must group or rank all its rows."""

from collections.abc import Mapping, Sequence
from functools import partial, reduce
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian.arrays import Mask
from gramian.data.columns import Column, FactorColumn, NumberColumn
from gramian.data.frame import Categories, Exact, FloatType
from gramian.data.level_counts import LevelCounts
from gramian.data.level_index import LevelIndex
from gramian.data.levels import MISSING, recode
from gramian.data.sources.batch import BatchTable
from gramian.data.sources.records import ColumnRecord
from gramian.data.sources.source import Header, Source, no_rows
from gramian.data.table import Table
from gramian.data.times import TIME_KINDS, Nanoseconds
from gramian.data.vectors import Alignment


class Piece(NamedTuple):
    """A copy of some rows of a column, which pickles. A blank one has no values."""

    record: ColumnRecord
    rows: int
    categories: Categories | None = None
    numbers: NDArray[Any] | None = None
    storage: FloatType = np.float64
    is_integer: bool = False

    exact: Exact | None = None
    """For times, long decimals and IDs beyond 2^53, which would run together as float64."""

    @staticmethod
    def of(column: Column, record: ColumnRecord, rows: NDArray[np.intp] | None = None) -> Piece:
        def taken(values: NDArray[Any]) -> NDArray[Any]:
            return values.copy() if rows is None else values[rows]

        count = column.rows if rows is None else len(rows)
        if record.kind is None:
            return Piece(record, count)
        if isinstance(column, FactorColumn):
            found = column.categories
            ordered = found.ordered and not column.is_text
            return Piece(record, count, Categories(taken(found.codes), found.levels, ordered))
        numbers = taken(column.numbers(0, column.rows))
        is_integer = column.kind == "number" and column.integers is not None
        exact = (
            None if is_integer and np.nanmax(np.abs(numbers), initial=0) < 2**53 else column.exact
        )
        if exact is not None and exact.values.dtype.kind != "f":
            missing = None if exact.missing is None else taken(exact.missing)
            exact = Exact(taken(exact.values), missing, exact.tick)
        else:
            exact = None
        stored = narrowed(numbers) if is_integer else numbers.astype(column.storage, copy=False)
        return Piece(record, count, None, stored, column.storage, is_integer, exact)


def narrowed(numbers: NDArray[Any]) -> NDArray[Any]:
    """In the narrowest integer type that holds them all exactly, if one does."""
    if numbers.itemsize == 1 or not (numbers.size and np.abs(numbers).max() < 2**31):
        return numbers
    whole = numbers.astype(np.min_scalar_type(-1 - int(np.abs(numbers).max())))
    return whole if (whole == numbers).all() else numbers


class Pieces(NamedTuple):
    """Some columns of consecutive rows."""

    batches: tuple[Mapping[str, Piece], ...]

    @staticmethod
    def of(names: Sequence[str], table: BatchTable) -> Pieces:
        return Pieces(({n: Piece.of(table.column(n), ColumnRecord.of(table, n)) for n in names},))

    def merged(self, later: Pieces) -> Pieces:
        return Pieces(self.batches + later.batches)

    def columns(self, *, as_keys: bool = True) -> dict[str, Column]:
        """`as_keys`, a float32 among float64s is the decimal that its level is named by."""
        return {
            name: _joined([own[name] for own in self.batches], as_keys) for name in self.batches[0]
        }

    def record(self, name: str) -> ColumnRecord:
        return reduce(ColumnRecord.merged, [own[name].record for own in self.batches])


def table_of(columns: Mapping[str, Column], header: Header) -> Table:
    """It has all the header's names, but only `columns` can be read."""
    names, rows = header.names + header.stored_index, next(iter(columns.values())).rows
    alignment = Alignment.of("the source", rows)
    return Table(names, lambda place: columns[names[place]], alignment, header.stored_index)


def held_table(source: Source, names: Sequence[str]) -> Table:
    """Some of its columns in memory, from one reading."""
    work = partial(_pieces_of, source.header, names)
    pieces = source.map_reduce(names, work, partial(reduce, Pieces.merged), Pieces._make)
    if pieces is None:
        raise no_rows(source)
    return table_of(pieces.columns(as_keys=False), source.header)


def _pieces_of(header: Header, names: Sequence[str], native: Any, first_row: int) -> Pieces:
    return Pieces.of(names, BatchTable(header, names, native, first_row))


def _joined(pieces: Sequence[Piece], as_keys: bool) -> Column:
    if as_keys and len({piece.storage for piece in pieces if piece.record.kind}) > 1:
        pieces = list(map(_widened, pieces))
    record = reduce(ColumnRecord.merged, [piece.record for piece in pieces])
    ends = [0, *accumulate(piece.rows for piece in pieces)]
    filled = [
        (slice(*bounds), piece)
        for bounds, piece in zip(pairwise(ends), pieces, strict=True)
        if piece.record.kind is not None
    ]
    join = _joined_factor if record.kind == "factor" else _joined_numbers
    return join(filled, record, ends[-1])


def _widened(piece: Piece) -> Piece:
    if piece.numbers is None or piece.storage is np.float64:
        return piece
    return piece._replace(numbers=piece.numbers.astype(str).astype(np.float64), storage=np.float64)


def _joined_factor(filled: list[tuple[slice, Piece]], record: ColumnRecord, rows: int) -> Column:
    found = [(share, piece.categories) for share, piece in filled if piece.categories]
    seen = dict.fromkeys(chain.from_iterable(own.levels for _, own in found), 0)
    declared = frozenset(pair for _, own in found if own.ordered for pair in pairwise(own.levels))
    index = LevelIndex(LevelCounts(seen, declared).levels())
    codes = np.full(rows, MISSING, np.int32)
    for share, own in found:
        codes[share] = recode(own.codes, index.places(own.levels, MISSING))
    categories = Categories(codes, tuple(index.levels))
    return FactorColumn(rows, lambda: categories, record.is_text)


def _joined_numbers(filled: list[tuple[slice, Piece]], record: ColumnRecord, rows: int) -> Column:
    storages = {piece.storage for _, piece in filled}
    storage = storages.pop() if len(storages) == 1 else np.float64
    numbers = np.full(rows, np.nan, storage)
    for share, piece in filled:
        numbers[share] = piece.numbers
    whole = NumberColumn.stored(_core.Columns.from_array(numbers), storage=storage)
    whole.kind, whole.zone = record.kind or "number", record.zone
    unrounded = [(share, piece.exact) for share, piece in filled if piece.exact]
    ticks = {exact.tick for _, exact in unrounded}
    whole.tick = ticks.pop() if len(ticks) == 1 else 1
    join = partial(_exactly, unrounded, numbers, whole.tick)
    if whole.kind in TIME_KINDS or (filled and all(piece.is_integer for _, piece in filled)):
        whole.integers = join
    elif unrounded:
        whole.decimals = join
    return whole


def _exactly(
    unrounded: list[tuple[slice, Exact]], numbers: NDArray[Any], tick: Nanoseconds
) -> tuple[NDArray[Any], Mask]:
    """As Python's numbers, unless one integer type holds every batch."""
    missing = np.isnan(numbers)
    others = np.where(missing, 0, numbers)
    if not unrounded:
        return others.astype(np.int64), missing if missing.any() else None
    for share, _ in unrounded:
        others[share] = 0
    dtype = np.result_type(*{exact.values.dtype for _, exact in unrounded})
    is_integer = dtype.kind in "iu" and all(exact.tick == tick for _, exact in unrounded)
    with np.errstate(invalid="ignore"):
        is_integer = is_integer and (others.astype(dtype) == others).all()
    values = others.astype(dtype if is_integer else object)
    for share, exact in unrounded:
        values[share] = exact.values
        if exact.tick != tick:
            values[share] *= exact.tick
    return values, missing if missing.any() else None
