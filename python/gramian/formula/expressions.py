"""What a variable computes, as plain data: the formula with all that was learnt filled in.

A numeric expression gives a float64 for each row, with 0 and 1 for a logical and NaN for a missing
value. A factor expression gives a level's label. `evaluation` runs them.
"""

from dataclasses import dataclass
from typing import TypeAlias

from gramian.data.frame import Kind
from gramian.formula.intervals import Intervals
from gramian.formula.operations import LOGICAL_OPERATIONS


@dataclass(frozen=True, slots=True)
class Column:
    """A table's column, and its kind at the fit. It may serve as a number or as a factor."""

    name: str
    kind: Kind


@dataclass(frozen=True, slots=True)
class Constant:
    value: float
    logical: bool = False


@dataclass(frozen=True, slots=True)
class Unary:
    operation: str
    operand: "Numeric"


@dataclass(frozen=True, slots=True)
class Fold:
    """Binary operations, applied from left to right."""

    operations: tuple[str, ...]
    operands: tuple["Numeric", ...]


@dataclass(frozen=True, slots=True)
class NumberChoice:
    test: "Numeric"
    yes: "Numeric"
    no: "Numeric"


@dataclass(frozen=True, slots=True)
class AmongNumbers:
    """`%in%`, which as in R is never missing."""

    operand: "Numeric"
    values: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class AmongLevels:
    """`%in%` for a factor. None among the labels stands for the missing value."""

    operand: "Categorical"
    labels: tuple[str | None, ...]


@dataclass(frozen=True, slots=True)
class SameLevel:
    left: "Categorical"
    right: "Categorical"


@dataclass(frozen=True, slots=True)
class Text:
    """The same level in every row; missing if None."""

    label: str | None


@dataclass(frozen=True, slots=True)
class Distinct:
    """A level for each value of a computed number or logical."""

    operand: "Numeric"


@dataclass(frozen=True, slots=True)
class Cut:
    operand: "Numeric"
    intervals: Intervals
    labels: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Relabel:
    """Rename the levels in `old`."""

    operand: "Categorical"
    old: tuple[str, ...]
    new: tuple[str, ...]
    drops_others: bool
    """Whether any other level becomes missing. If not, it is an unseen level."""


@dataclass(frozen=True, slots=True)
class LevelChoice:
    test: "Numeric"
    yes: "Categorical"
    no: "Categorical"


@dataclass(frozen=True, slots=True)
class Presence:
    """One level, in each row that has a value."""

    operand: "Expression"


Numeric: TypeAlias = (
    Column | Constant | Unary | Fold | NumberChoice | AmongNumbers | AmongLevels | SameLevel
)
Categorical: TypeAlias = Column | Text | Distinct | Cut | Relabel | LevelChoice | Presence
Expression: TypeAlias = Numeric | Categorical


def is_logical(expression: Numeric) -> bool:
    match expression:
        case Column():
            return expression.kind == "logical"
        case Constant():
            return expression.logical
        case Unary():
            return expression.operation in LOGICAL_OPERATIONS
        case Fold():
            return expression.operations[-1] in LOGICAL_OPERATIONS
        case NumberChoice():
            return is_logical(expression.yes) and is_logical(expression.no)
    return True


def operands_of(expression: Expression) -> tuple[Expression, ...]:
    match expression:
        case Column() | Constant() | Text():
            return ()
        case Fold():
            return expression.operands
        case NumberChoice() | LevelChoice():
            return (expression.test, expression.yes, expression.no)
        case SameLevel():
            return (expression.left, expression.right)
    return (expression.operand,)


def columns_of(expression: Expression) -> tuple[str, ...]:
    """The columns that evaluating `expression` reads, in order of first mention."""
    if isinstance(expression, Column):
        return (expression.name,)
    names = (name for operand in operands_of(expression) for name in columns_of(operand))
    return tuple(dict.fromkeys(names))
