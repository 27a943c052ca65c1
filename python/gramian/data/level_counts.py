"""A factor's levels over many batches."""

import heapq
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from gramian.data.frame import Categories, Level
from gramian.data.levels import level_counts


class LevelCounts(NamedTuple):
    """A factor's levels, with the rows of each."""

    counts: Mapping[Level, int]
    declared: frozenset[tuple[Level, Level]] = frozenset()
    """The pairs that some batch's declared order had next to each other."""

    @staticmethod
    def of(categories: Categories, *, is_declared: bool) -> LevelCounts:
        codes, levels, ordered = categories
        counts = dict(zip(levels, level_counts(codes, len(levels)).tolist(), strict=True))
        pairs = pairwise(levels) if is_declared and ordered else ()
        return LevelCounts(counts, frozenset(pairs))

    def merged(self, later: LevelCounts) -> LevelCounts:
        counts = Counter(self.counts)
        counts.update(later.counts)
        return LevelCounts(counts, self.declared | later.declared)

    def levels(self) -> tuple[Level, ...]:
        """Sorted, as far as the declared orders allow; and wholly so if they conflict."""
        # Beside a long decimal, 0.1 ranks as the decimal that it spells.
        types = set(map(type, self.counts))
        is_mixed = Decimal in types

        def value(level: Level) -> tuple[bool, Level]:
            is_spelled = is_mixed and isinstance(level, float)
            return isinstance(level, str), Decimal(repr(level)) if is_spelled else level

        ranked = sorted(self.counts) if len(types) == 1 else sorted(self.counts, key=value)
        if not self.declared:
            return tuple(ranked)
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
