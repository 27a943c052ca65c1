"""A design as plain data, from which related designs can be made."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from gramian import _core

PartPlan: TypeAlias = tuple[Sequence[int], _core.Coding]
"""A factor's input and its coding, or one or more numeric inputs."""

TermPlan: TypeAlias = Sequence[PartPlan]


class Blueprint(NamedTuple):
    """The fields of the core's `Design`. Every int is a position among the inputs."""

    input_names: Sequence[str]
    factors: Sequence[tuple[int, int, bool]]
    """The input, its number of levels, and whether levels with no rows stay in the model."""

    terms: Sequence[TermPlan]
    intercept: bool
    responses: Sequence[int]
    offsets: Sequence[int]
    weights: int | None
    frequencies: int | None
    absorbed: Sequence[int] = ()
    finds_constant: bool = False

    computed: Sequence[tuple[int, Sequence[int]]] = ()
    """Each input that is computed, and the columns that it comes from: see `Input`."""

    def design(self) -> _core.Design:
        return _core.Design(*self)


def numeric_part(input: int) -> PartPlan:
    return ((input,), _core.Coding.full)
