"""The bases of `poly`."""

import math
from dataclasses import dataclass

import numpy as np

from gramian.arrays import Floats

# The recurrence's four vectors then stay in a core's cache.
_BLOCK_ROWS = 16_384


@dataclass(frozen=True, slots=True)
class RawPolynomial:
    """x, x², ... up to the power `width`."""

    width: int


@dataclass(frozen=True, slots=True)
class OrthogonalPolynomial:
    """Polynomials that are orthonormal over the rows they were learnt from.

    With u = x - center and q[0] = constant, they follow the recurrence
    norms[k] q[k+1] = (u - shifts[k]) q[k] - norms[k-1] q[k-1]. The center stays apart from the
    shifts, which would lose their low digits if it were large and added to them.
    """

    center: float
    constant: float
    shifts: tuple[float, ...]
    norms: tuple[float, ...]

    @property
    def width(self) -> int:
        return len(self.shifts)


def learn_orthogonal(
    values: Floats, degree: int, counts: Floats | None = None
) -> OrthogonalPolynomial:
    """Stieltjes' procedure, which holds two polynomials at a time.

    `values` must have more than `degree` distinct values. Each stands for `counts` rows.
    """
    center = float(np.average(values, weights=counts))
    constant = 1 / math.sqrt(values.size if counts is None else counts.sum())
    centered = values - center
    shifts: list[float] = []
    norms: list[float] = []
    lower, following, scratch = np.zeros(values.size), *np.empty((2, values.size))
    current = np.full(values.size, constant) if counts is None else constant * np.sqrt(counts)
    for _ in range(degree):
        # np.sum adds pairwise, in one order; a BLAS dot product's bits depend on its threads.
        np.multiply(centered, current, out=scratch)
        shifts.append(float(np.multiply(scratch, current, out=scratch).sum()))
        np.subtract(centered, shifts[-1], out=following)
        following *= current
        following -= lower
        norms.append(math.sqrt(np.square(following, out=scratch).sum()))
        np.multiply(current, norms[-1], out=lower)
        np.divide(following, norms[-1], out=current)
    return OrthogonalPolynomial(center, constant, tuple(shifts), tuple(norms))


def orthogonal_columns(basis: OrthogonalPolynomial, values: Floats) -> list[Floats]:
    columns = np.empty((basis.width, len(values)))
    for start in range(0, len(values), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        centered = values[block] - basis.center
        lower: Floats | float = 0.0
        current: Floats | float = basis.constant
        for following, shift, norm in zip(
            columns[:, block], basis.shifts, basis.norms, strict=True
        ):
            np.subtract(centered, shift, out=following)
            following *= current
            following -= lower
            following /= norm
            lower, current = norm * current, following
    return list(columns)


def raw_columns(basis: RawPolynomial, values: Floats) -> list[Floats]:
    # pow rounds once; repeated products would round at each step, in an ill-conditioned basis.
    return [values**power for power in range(1, basis.width + 1)]


def orthogonal_slopes(basis: OrthogonalPolynomial, values: Floats) -> list[Floats]:
    """The columns' derivatives, by that of their recurrence."""
    slopes = np.empty((basis.width, len(values)))
    for start in range(0, len(values), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        centered = values[block] - basis.center
        lower: Floats | float = 0.0
        current: Floats | float = 0.0
        columns: list[Floats | float] = [
            basis.constant,
            *orthogonal_columns(basis, values[block])[:-1],
        ]
        for following, column, shift, norm in zip(
            slopes[:, block], columns, basis.shifts, basis.norms, strict=True
        ):
            following[:] = ((centered - shift) * current + column - lower) / norm
            lower, current = norm * current, following
    return list(slopes)


def raw_slopes(basis: RawPolynomial, values: Floats) -> list[Floats]:
    return [power * values ** (power - 1) for power in range(1, basis.width + 1)]
