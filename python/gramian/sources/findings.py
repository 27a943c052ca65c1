"""What is noted of each batch beside its summary. Each kind merges with that of later rows."""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gramian import _core
from gramian.arrays import Floats
from gramian.data.frame import KIND_WORDS, Categories, Kind, Level
from gramian.data.levels import level_counts
from gramian.errors import DataError
from gramian.formula.samples import HeldSample

Topic: TypeAlias = tuple[str, str]
"""A kind of finding, and the label of the expression that it is about."""

Findings: TypeAlias = Mapping[Topic, Any]


def merged_findings(earlier: Mapping[Any, Any], later: Mapping[Any, Any]) -> dict[Any, Any]:
    both = {key: earlier[key].merged(later[key]) for key in earlier.keys() & later.keys()}
    return {**earlier, **later, **both}


class ColumnRecord(NamedTuple):
    name: str
    kind: Kind | None
    """None while it has had no value, since a blank column's type is only its writer's guess."""

    is_text: bool
    fingerprint: tuple[int, int]
    zone: str | None = None

    def merged(self, later: "ColumnRecord") -> "ColumnRecord":
        if self.kind and later.kind and self.kind != later.kind:
            raise DataError(
                f"The column {self.name!r} is {KIND_WORDS[self.kind]} in earlier rows, and "
                f"{KIND_WORDS[later.kind]} in later ones. Give it one type throughout."
            )
        zones = [record.zone or "UTC" for record in (self, later)]
        if self.kind and later.kind and zones[0] != zones[1]:
            raise DataError(
                f"The column {self.name!r} is in the time zone {zones[0]} in earlier rows, and in "
                f"{zones[1]} in later ones. Give it one zone throughout."
            )
        fingerprint = _core.join_fingerprints(self.fingerprint, later.fingerprint)
        is_text = self.is_text or later.is_text
        kind, zone = self.kind or later.kind, self.zone or later.zone
        return ColumnRecord(self.name, kind, is_text, fingerprint, zone)


class Census(NamedTuple):
    """A factor's levels, with the rows of each."""

    counts: Mapping[Level, int]
    declared: frozenset[tuple[Level, Level]] = frozenset()
    """The pairs that some batch's declared order had next to each other."""

    @staticmethod
    def of(categories: Categories, *, is_declared: bool) -> "Census":
        codes, levels, ordered = categories
        counts = dict(zip(levels, level_counts(codes, len(levels)).tolist(), strict=True))
        pairs = pairwise(levels) if is_declared and ordered else ()
        return Census(counts, frozenset(pairs))

    def merged(self, later: "Census") -> "Census":
        counts = Counter(self.counts)
        counts.update(later.counts)
        return Census(counts, self.declared | later.declared)

    def levels(self) -> tuple[Level, ...]:
        """Sorted, as far as the declared orders allow; and wholly so if they conflict."""
        # Beside a long decimal, 0.1 ranks as the decimal that it spells.
        is_mixed = Decimal in map(type, self.counts)

        def value(level: Level) -> tuple[bool, Level]:
            is_spelled = is_mixed and isinstance(level, float)
            return isinstance(level, str), Decimal(repr(level)) if is_spelled else level

        ranked = sorted(self.counts, key=value)
        ranks = {level: rank for rank, level in enumerate(ranked)}
        followers: dict[int, list[int]] = {}
        for before, after in self.declared:
            followers.setdefault(ranks[before], []).append(ranks[after])
        waiting = Counter(ranks[after] for _, after in self.declared)
        ready = [rank for rank in range(len(ranked)) if not waiting[rank]]
        order = []
        while ready:
            order.append(heapq.heappop(ready))
            for rank in followers.get(order[-1], ()):
                waiting[rank] -= 1
                if not waiting[rank]:
                    heapq.heappush(ready, rank)
        return tuple([ranked[rank] for rank in order] if len(order) == len(ranked) else ranked)


class Labels(frozenset[str]):
    """The levels that a computed factor has rows of."""

    def merged(self, later: "Labels") -> "Labels":
        return Labels(self | later)


class Values(NamedTuple):
    """All of a column, until its quantiles at `shares` have been taken."""

    shares: Sequence[float]
    pieces: tuple[tuple[Floats, Floats | None], ...]
    """Each batch's values, and their frequencies if there are any."""

    def merged(self, later: "Values") -> "Values":
        return Values(self.shares, self.pieces + later.pieces)

    def quantiles(self) -> list[float]:
        values = np.concatenate([values for values, _ in self.pieces])
        counts = [counts for _, counts in self.pieces if counts is not None]
        return HeldSample(values, np.concatenate(counts) if counts else None).quantiles(self.shares)


def lessons_of(findings: Findings) -> Findings:
    """What later passes need of a whole pass's findings, which is never a column."""
    return {
        topic: found.quantiles() if isinstance(found, Values) else found
        for topic, found in findings.items()
    }
