"""Rows of the design on a grid: an axis for each key of a result, and then one for the columns."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian.arrays import Floats
from gramian.data import outputs
from gramian.errors import DataError

# 2 GB of float64.
_MOST_CELLS = 1 << 28

type Operand = tuple[Floats, Sequence[Hashable]]
"""An array, and what each of its axes stands for."""


class Grid:
    """In a result, as in R, the first axis varies fastest."""

    def __init__(self, sizes: Mapping[Hashable, int], width: int) -> None:
        self.sizes = dict(sizes)
        self.count = int(np.prod(list(sizes.values()), dtype=object))
        require_room(self.count, width)

    def term_columns(self, operands: Sequence[Operand], parts: int) -> Floats:
        """A row of one term's columns for each point.

        The axes named 0, 1 and so on are the columns of the term's parts. The operands are
        multiplied, and summed over every axis that is neither one of those nor the grid's.
        """
        numbers: dict[Hashable, int] = {}
        arguments: list[Any] = []
        for array, axes in operands:
            arguments += [array, [numbers.setdefault(axis, len(numbers)) for axis in axes]]
        own = [axis for axis in reversed(self.sizes) if axis in numbers]
        # Unoptimised, it calls no BLAS, whose bits would depend on the threads.
        columns = np.einsum(*arguments, [numbers[a] for a in (*own, *reversed(range(parts)))])
        shape = [size if axis in numbers else 1 for axis, size in reversed(self.sizes.items())]
        columns = columns.reshape(*shape, -1)
        whole = np.broadcast_to(columns, (*reversed(self.sizes.values()), columns.shape[-1]))
        return whole.reshape(self.count, -1)

    def places(self, axis: Hashable) -> NDArray[np.intp]:
        """Each point's place along one axis."""
        places = np.unravel_index(np.arange(self.count), list(self.sizes.values()), order="F")
        return places[list(self.sizes).index(axis)]


def require_room(rows: int, width: int) -> None:
    if rows * max(width, 1) > _MOST_CELLS:
        raise DataError(
            f"This asks for {rows:,} estimates of {width:,} numbers each, and the limit is "
            f"{_MOST_CELLS:,} in all. Ask for fewer variables, or choose some levels with at=."
        )


def key_column(keys: Any, places: Any) -> Any:
    """For a table of results."""
    is_text = isinstance(keys, np.ndarray) and keys.dtype == object
    return (outputs.text(keys.tolist()) if is_text else getattr(keys, "array", keys)).take(places)
