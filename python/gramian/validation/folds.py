"""Which rows are held out together."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian.arguments import whole_number
from gramian.arrays import GroupCodes, Mask
from gramian.data.frame import Level
from gramian.data.levels import recode
from gramian.errors import DataError
from gramian.model.fitted import Fitted
from gramian.model.side_columns import side_column
from gramian.text import counted

# Each repeat's seed is this far from the last: odd, and far from any seed that people choose.
_SEED_STRIDE = 0x9E3779B97F4A7C15


class Folds(NamedTuple):
    codes: GroupCodes
    """For each input row, its place among the labels; negative if it is in no fold."""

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

    def each_repeat(self, fit: Fitted) -> Iterator[Folds]:
        self._check()
        used = used_rows(fit)
        if self.folds is not None:
            yield _given(fit, self.folds, used)
            return
        units, noun, k = fit.core.rows().read, "row", int(self.k)
        if self.groups is not None:
            members, sizes = _groups(fit, self.groups, used)
            units, noun = len(sizes), "group"
        elif used is not None:
            units = int(np.count_nonzero(used))
        if k > units:
            raise DataError(f"{k:,} folds cannot be made of the fit's {counted(units, noun)}.")
        for repeat in range(self.repeats):
            seed = (int(self.seed) + repeat * _SEED_STRIDE) % 2**64 if self.shuffle else None
            if self.groups is not None:
                codes = np.append(_deal_groups(sizes, k, seed), np.int32(-1))[members]
            elif used is None:
                codes = _deal_rows(units, k, seed, fit.threads)
            else:
                codes = np.full(len(used), -1, np.int32)
                codes[used] = _deal_rows(units, k, seed, fit.threads)
            yield Folds(codes, range(k))

    def _check(self) -> None:
        whole_number("k", self.k, least=2)
        whole_number("seed", self.seed, least=0)
        if self.folds is not None and self.groups is not None:
            raise ValueError("Give folds or groups, not both.")
        is_random = self.shuffle and self.folds is None
        if whole_number("repeats", self.repeats, least=1) > 1 and not is_random:
            raise ValueError("Only shuffled folds differ from one repeat to the next.")


def used_rows(fit: Fitted) -> Mask:
    """None if the fit used every row."""
    return ~np.isnan(fit.read_rows(["fitted"])[0]) if fit.dropped_rows else None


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


def _labelled(fit: Fitted, given: Any, argument: str, used: Mask) -> tuple[Folds, NDArray[np.intp]]:
    """The labels that used rows have, sorted or as declared, and how many rows have each."""
    column = side_column(given, argument, fit.data.table, fit.data.alignment())
    codes, levels, ordered = column.categories
    if (unlabelled := codes < 0 if used is None else (codes < 0) & used).any():
        raise DataError(f"{argument} is missing in row {unlabelled.argmax()}, which the fit used.")
    sizes = np.bincount((codes if used is None else codes[used]).astype(np.intp, copy=False))
    present = np.flatnonzero(sizes).tolist()
    if not ordered:
        present.sort(key=levels.__getitem__)
    places = np.full(len(levels), -1)
    places[present] = np.arange(len(present))
    renumbered = recode(codes, places.tolist()).astype(np.int32, copy=False)
    labels: list[Any] = [levels[code] for code in present]
    if column.clock and argument == "folds":
        labels = list(map(column.clock.label, labels))
    return Folds(renumbered, labels), sizes[present]


def _given(fit: Fitted, labels: Any, used: Mask) -> Folds:
    folds, sizes = _labelled(fit, labels, "folds", used)
    if len(sizes) < 2:
        raise DataError("folds has one label in the rows that were used, so none is left to train.")
    return folds


def _groups(fit: Fitted, labels: Any, used: Mask) -> tuple[GroupCodes, NDArray[np.intp]]:
    groups, sizes = _labelled(fit, labels, "groups", used)
    return groups.codes, sizes
