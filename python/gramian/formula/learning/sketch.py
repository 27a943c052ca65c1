"""A column's low moments and its extremes, in a few numbers that merge."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gramian.arrays import Floats
from gramian.formula.polynomials import OrthogonalPolynomial, learn_orthogonal
from gramian.formula.samples import few_distinct

# Rows are condensed this many at a time, which bounds the memory that Lanczos' vectors take.
_BLOCK_ROWS = 1 << 16


@dataclass(frozen=True)
class Sketch:
    """A Gauss quadrature rule of the values: `size` weighted points that have the same sums of
    powers up to 2 size - 1. Those sums would themselves be hopelessly ill-conditioned.
    """

    size: int
    count: int
    low: float
    high: float
    offsets: Floats
    """The points less `low`, so that a distant origin costs them no digits."""

    weights: Floats
    distinct: Floats | None = None
    """The points themselves, while the values are no more than `size` different ones."""

    @staticmethod
    def of(values: Floats, size: int, counts: Floats | None = None) -> Sketch:
        """Each value stands for `counts` rows."""
        sketch = Sketch(size, 0, math.inf, -math.inf, np.empty(0), np.empty(0))
        for start in range(0, len(values), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            weights = np.ones(len(values[block])) if counts is None else counts[block].copy()
            sketch = sketch.merged(_of_values(values[block], weights, size))
        return sketch

    def merged(self, later: Sketch) -> Sketch:
        if not (self.count and later.count):
            return self if self.count else later
        weights = np.concatenate([self.weights, later.weights])
        if self.distinct is not None and later.distinct is not None:
            return _of_values(np.concatenate([self.distinct, later.distinct]), weights, self.size)
        low, high = min(self.low, later.low), max(self.high, later.high)
        offsets = np.concatenate([part.offsets + (part.low - low) for part in (self, later)])
        rule = _tabulated(offsets, weights, self.size) or _condensed(offsets, weights, self.size)
        return Sketch(self.size, self.count + later.count, low, high, *rule)

    def mean(self) -> float:
        return self.low + float(np.average(self.offsets, weights=self.weights))

    def spread_about(self, center: float) -> float:
        if self.count < 2:
            return math.nan
        squares = np.square(self.offsets + (self.low - center))
        return math.sqrt(np.sum(self.weights * squares) / (self.count - 1))

    def orthogonal(self) -> OrthogonalPolynomial | None:
        """Of degree `size - 1`."""
        if len(self.offsets) < self.size:
            return None
        center = self.mean()
        points = self.offsets + (self.low - center)
        basis = learn_orthogonal(points, self.size - 1, self.weights)
        return replace(basis, center=center, shifts=tuple(basis.center + s for s in basis.shifts))


def _of_values(values: Floats, counts: Floats, size: int) -> Sketch:
    count, low, high = int(counts.sum()), float(values.min()), float(values.max())
    if table := _tabulated(values, counts, size):
        return Sketch(size, count, low, high, table[0] - low, table[1], distinct=table[0])
    offsets = values - low
    rule = _tabulated(offsets, counts, size) or _condensed(offsets, counts, size)
    return Sketch(size, count, low, high, *rule)


def _tabulated(points: Floats, weights: Floats, size: int) -> tuple[Floats, Floats] | None:
    """The distinct points and their weights, unless they are more than `size`."""
    if (distinct := few_distinct(points, size)) is None:
        return None
    return distinct, np.bincount(distinct.searchsorted(points), weights).astype(np.float64)


def _condensed(points: Floats, weights: Floats, size: int) -> tuple[Floats, Floats]:
    """`size` points for more, by Lanczos' process and Golub and Welsch's eigenproblem."""
    total, span = weights.sum(), points.max()
    center = np.sum(points * weights) / total
    scaled = (points - center) / span
    vectors = np.empty((size, len(points)))
    vectors[0] = np.sqrt(weights / total)
    for k in range(1, size):
        following = scaled * vectors[k - 1]
        for _ in range(2):  # Once is not enough beside an outlier.
            following -= (vectors[:k] @ following) @ vectors[:k]
        vectors[k] = following / np.linalg.norm(following)
    nodes, directions = np.linalg.eigh((vectors * scaled) @ vectors.T)
    return center + span * nodes, total * np.square(directions[0])
