"""Which rows are held out together."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian.arguments import whole_number
from gramian.arrays import Codes, GroupCodes
from gramian.data.columns import Column
from gramian.data.frame import Level
from gramian.data.level_index import LevelIndex
from gramian.data.levels import recode
from gramian.data.rows import Key, Pass, Vector
from gramian.data.table import Table
from gramian.data.values import PerBatch
from gramian.errors import DataError
from gramian.model.results import Results
from gramian.text import counted

# Each repeat's seed is this far from the last: odd, and far from any seed that people choose.
_SEED_STRIDE = 0x9E3779B97F4A7C15


class Folds(NamedTuple):
    key: Key
    """Each input row's place among the labels; negative if it is in no fold."""

    labels: Sequence[Level]


class Scheme(NamedTuple):
    """The arguments of `cross_validate` that decide the folds."""

    k: int
    repeats: int
    shuffle: bool
    seed: int
    folds: Any
    groups: Any

    def describe(self, count: int) -> str:
        kind = "shuffled" if self.shuffle else "ordered"
        if self.folds is not None:
            return f"{count:,} given folds"
        whole = "" if self.groups is None else " of whole groups"
        repeated = f", repeated {self.repeats:,} times" if self.repeats > 1 else ""
        return f"{count:,} {kind} folds{whole}{repeated}"

    def each_repeat(self, fit: Results) -> Iterator[Folds]:
        self._check()
        if self.folds is not None:
            labelled = _Labelled(fit, self.folds, "folds")
            if (count := len(labelled.labels)) < 2:
                raise DataError(
                    "folds has one label in the rows that were used, so none is left to train."
                )
            yield Folds(Key(count, labelled.codes(np.arange(count))), labelled.labels)
            return
        groups = None if self.groups is None else _Labelled(fit, self.groups, "groups")
        used = None if groups else fit.used_rows()
        units = len(groups.sizes) if groups else fit.core.rows().read - fit.dropped_rows
        if (k := int(self.k)) > units:
            noun = "group" if groups else "row"
            raise DataError(f"{k:,} folds cannot be made of the fit's {counted(units, noun)}.")
        for repeat in range(self.repeats):
            seed = (int(self.seed) + repeat * _SEED_STRIDE) % 2**64 if self.shuffle else None
            codes: Vector
            if groups:
                codes = groups.codes(_deal_groups(groups.sizes, k, seed))
            elif used is None:
                codes = _deal_rows(units, k, seed, fit.threads)
            else:
                codes = np.full(len(used), -1, np.int32)
                codes[used] = _deal_rows(units, k, seed, fit.threads)
            yield Folds(Key(k, codes), range(k))

    def _check(self) -> None:
        whole_number("k", self.k, least=2)
        whole_number("seed", self.seed, least=0)
        if self.folds is not None and self.groups is not None:
            raise ValueError("Give folds or groups, not both.")
        is_random = self.shuffle and self.folds is None
        if whole_number("repeats", self.repeats, least=1) > 1 and not is_random:
            raise ValueError("Only shuffled folds differ from one repeat to the next.")


def _deal_rows(rows: int, k: int, seed: int | None, threads: int) -> GroupCodes:
    if seed is not None:
        return _core.shuffled_folds(rows, k, seed, threads)
    numbers = np.arange(k, dtype=np.int32)
    return np.repeat(numbers, rows // k + (numbers < rows % k))


def _deal_groups(sizes: NDArray[np.intp], k: int, seed: int | None) -> GroupCodes:
    """Lines the groups up, and cuts the line where it comes nearest to equal numbers of rows."""
    count, numbers = len(sizes), np.arange(k, dtype=np.int32)
    order = np.arange(count) if seed is None else _core.shuffled_folds(count, count, seed, 1)
    middles = np.cumsum(sizes[order]) - sizes[order] / 2
    starts = np.searchsorted(middles, numbers * (sizes.sum() / k))
    # Beside a very large group, each fold still gets one.
    starts = np.maximum.accumulate(starts - numbers).clip(max=count - k) + numbers
    codes = np.empty(count, np.int32)
    codes[order] = np.repeat(numbers, np.diff(starts, append=count))
    return codes


class _Labelled:
    """The labels that used rows have, sorted or as declared, and how many rows have each."""

    def __init__(self, fit: Results, given: Any, argument: str) -> None:
        rows = fit.frame.rows
        self._name = None
        counts: NDArray[Any] | None
        if rows.keeps_order or not (isinstance(given, str) and rows.table and given in rows.table):
            column, counts = rows.column(given, argument), fit.used_rows()
        else:
            # Each batch will look its own labels up, wherever it is and in whatever order.
            self._name, (column, counts) = given, _tabulated(fit, given)
        self._codes, self._levels, ordered = column.categories
        if (
            unlabelled := self._codes < 0 if counts is None else (self._codes < 0) & (counts > 0)
        ).any():
            row = "a row that" if self._name else f"row {unlabelled.argmax()}, which"
            raise DataError(f"{argument} is missing in {row} the fit used.")
        sizes = np.bincount(self._codes + np.intp(1), counts, len(self._levels) + 1)[1:]
        self._present = np.flatnonzero(sizes).tolist()
        if not ordered:
            self._present.sort(key=self._levels.__getitem__)
        self.sizes = sizes[self._present].astype(np.intp)
        self.labels: list[Any] = [self._levels[code] for code in self._present]
        if column.clock and argument == "folds":
            self.labels = list(map(column.clock.label, self.labels))

    def codes(self, of_labels: NDArray[Any]) -> Vector:
        """For each row, the code of its label."""
        places = np.full(len(self._levels), -1)
        places[self._present] = of_labels
        if self._name is None:
            return recode(self._codes, places).astype(np.int32, copy=False)
        return PerBatch(
            [self._name], partial(_places, LevelIndex(self._levels), self._name, places)
        )


def _places(index: LevelIndex, name: str, places: NDArray[Any], table: Table) -> Codes:
    return recode(index.codes(name, table), places)


def _tabulated(fit: Results, name: str) -> tuple[Column, NDArray[Any]]:
    """The distinct values of a source's column, and how many used rows have each."""
    from gramian.data.sources.rows import SourceRows, columns_read_by
    from gramian.data.sources.tabulation import Tabulation

    rows, read = fit.frame.rows, fit.frame.to_read()
    assert isinstance(rows, SourceRows)
    columns, work = [name, *columns_read_by(read.parts())], partial(_tabulate, fit, read, name)
    cells = rows.map_reduce(columns, work, partial(reduce, Tabulation.merged), Tabulation.condensed)
    return cells.pieces.columns()[name], cells.totals()[0]


def _tabulate(fit: Results, read: Pass, name: str, table: Any) -> Any:
    from gramian.data.sources.tabulation import Tabulation

    used = fit.used_among(read.of_batch(table), table.rows)
    return Tabulation.of(table, [name], [used], merges_rows=True)
