"""The bases of `poly`."""

import math
from dataclasses import dataclass

import numpy as np

from gramian.arrays import Floats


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
    lower: Floats | float = 0.0
    current = np.full(values.size, constant) if counts is None else constant * np.sqrt(counts)
    for _ in range(degree):
        # np.sum adds pairwise, in one order; a BLAS dot product's bits depend on its threads.
        shifts.append(float(np.sum(centered * current * current)))
        following = (centered - shifts[-1]) * current - lower
        norms.append(math.sqrt(np.sum(following * following)))
        lower, current = norms[-1] * current, following / norms[-1]
    return OrthogonalPolynomial(center, constant, tuple(shifts), tuple(norms))


def orthogonal_columns(basis: OrthogonalPolynomial, values: Floats) -> list[Floats]:
    centered = values - basis.center
    columns = []
    lower: Floats | float = 0.0
    current: Floats | float = basis.constant
    for shift, norm in zip(basis.shifts, basis.norms, strict=True):
        following = centered - shift
        following *= current
        following -= lower
        following /= norm
        columns.append(following)
        lower, current = norm * current, following
    return columns


def raw_columns(basis: RawPolynomial, values: Floats) -> list[Floats]:
    # pow rounds once; repeated products would round at each step, in an ill-conditioned basis.
    return [values**power for power in range(1, basis.width + 1)]
