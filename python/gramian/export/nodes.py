"""What a prediction computes for one row, as a graph that knows of no engine.

A number is a float64, with IEEE's infinities. Null and NaN both mean missing. A truth has three
values, as in SQL and R. Every operation is total, so a node may be computed for rows that do not
use it.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import batched
from typing import Any, NamedTuple

import numpy as np

from gramian.formula.operations import BINARY, LOGICAL_OPERATIONS, UNARY

type Operand = Node | float
type Key = str | float | int | Decimal
"""An int or a Decimal is compared with a column in the column's own type, without rounding."""

_CONNECTIVES = frozenset({"&", "|", "!", "all"})
_TRUTHS = LOGICAL_OPERATIONS | {"all", "is null", "is narrow", "truth"}
_ON_CONSTANTS: dict[str, Any] = {
    **UNARY,
    **BINARY,
    "round": UNARY["round"],
    "round to": BINARY["round"],
    "over": np.divide,
    "power": np.power,
    "fmod": np.fmod,
    "is null": np.isnan,
    "finite": lambda x: np.where(np.isfinite(x), x, np.nan),
    **dict.fromkeys(("without nan", "moderate", "scope"), np.positive),
}
# Engines recurse over a chain of operators, and SQLite allows a depth of 1,000 in all.
_LONGEST_CHAIN = 32


class Table(NamedTuple):
    keys: tuple[Key, ...]
    """In ascending order."""

    values: tuple[float, ...]
    strict: bool = False


class Node:
    """An operation, which has R's name if R has it. `data` is a constant, a column or a table.

    Its comparisons are the engine's own, in which NaN may be the largest number.
    """

    __slots__ = ("data", "operands", "operation")

    def __init__(self, operation: str, *operands: Node, data: Any = None) -> None:
        self.operation = operation
        self.operands = operands
        self.data = data

    @property
    def value(self) -> float | None:
        """None unless it is a constant."""
        return self.data if self.operation == "constant" else None

    def equals(self, other: Operand) -> Node:
        return apply("==", self, other)

    def __add__(self, other: Operand) -> Node:
        return apply("+", self, other)

    def __sub__(self, other: Operand) -> Node:
        return apply("-", self, other)

    def __rsub__(self, other: float) -> Node:
        return apply("-", other, self)

    def __mul__(self, other: Operand) -> Node:
        return apply("*", self, other)

    def __rmul__(self, other: float) -> Node:
        return apply("*", other, self)

    def __truediv__(self, other: Operand) -> Node:
        return apply("/", self, other)

    def __rtruediv__(self, other: float) -> Node:
        return apply("/", other, self)

    def __neg__(self) -> Node:
        return apply("*", -1, self)

    def __abs__(self) -> Node:
        return apply("abs", self)

    def __lt__(self, other: Operand) -> Node:
        return apply("<", self, other)

    def __le__(self, other: Operand) -> Node:
        return apply("<=", self, other)

    def __gt__(self, other: Operand) -> Node:
        return apply(">", self, other)

    def __ge__(self, other: Operand) -> Node:
        return apply(">=", self, other)

    def __and__(self, other: Node) -> Node:
        return apply("&", self, other)

    def __or__(self, other: Node) -> Node:
        return apply("|", self, other)

    def __invert__(self) -> Node:
        return apply("!", self)


def constant(value: float) -> Node:
    return Node("constant", data=float(value))


NULL = constant(math.nan)


def read(operation: str, name: str, *details: object) -> Node:
    """A column in one of its forms, or a fact about it."""
    return Node(operation, data=(name, *details))


def as_number(operand: Operand) -> Node:
    if not isinstance(operand, Node):
        return constant(operand)
    return Node("indicator", operand) if operand.operation in _TRUTHS else operand


def as_truth(node: Node) -> Node:
    if node.operation == "indicator":
        return node.operands[0]
    return node if node.operation in _TRUTHS else Node("truth", without_nan(node))


def apply(operation: str, *operands: Operand, data: Any = None) -> Node:
    """A node, with what is constant worked out: PostgreSQL would do so even in a dead branch."""
    nodes = [each if isinstance(each, Node) else constant(each) for each in operands]
    values = [node.value for node in nodes]
    if operation in _ON_CONSTANTS and None not in values:
        with np.errstate(all="ignore"):
            return constant(_ON_CONSTANTS[operation](*np.array(values)[:, np.newaxis])[0])
    match operation, values:
        case ("*", [1, _]) | ("+", [0, _]) | ("&", [1, _]) | ("|", [0, _]):
            return as_truth(nodes[1]) if operation in _CONNECTIVES else as_number(nodes[1])
        case ("*" | "/", [_, 1]) | ("+" | "-", [_, 0]):
            return as_number(nodes[0])
        case "/", [_, float(divisor)] if divisor != 0:
            operation = "over"
        case "where", [float(test), *_]:
            return as_number(nodes[1 if abs(test) > 0 else 2])
        case "where", _:
            return Node(operation, as_truth(nodes[0]), *map(as_number, nodes[1:]))
        case "indicator", _:
            return as_number(nodes[0])
    return Node(
        operation, *map(as_truth if operation in _CONNECTIVES else as_number, nodes), data=data
    )


def where(test: Node, yes: Operand, no: Operand = NULL) -> Node:
    """`no` unless the test is true, so also where it is missing."""
    return apply("where", test, yes, no)


def choice(test: Node, yes: Operand, no: Operand) -> Node:
    """Missing where the test is."""
    return where(test, yes, where(~test, no))


def over(dividend: Operand, divisor: Operand) -> Node:
    """A quotient whose divisor is never zero, in any row."""
    return apply("over", dividend, divisor)


def without_nan(node: Node) -> Node:
    """Null for NaN, so that comparisons are missing there."""
    node = as_number(node)
    is_free = node.operation in ("indicator", "logical", "days", "lookup", "without nan")
    return node if is_free else apply("without nan", node)


def is_null(node: Node) -> Node:
    return apply("is null", node)


def coalesce(first: Node, second: Operand) -> Node:
    if first.value is None:
        return first if second is NULL else apply("coalesce", first, second)
    return as_number(second) if math.isnan(first.value) else first


def chain(operation: str, operands: Iterable[Node]) -> Node:
    """The "sum" or "all" of one or more nodes, as a shallow tree."""
    nodes = list(operands)
    while len(nodes) > 1:
        groups = batched(nodes, _LONGEST_CHAIN, strict=False)
        nodes = [apply(operation, *group) if len(group) > 1 else group[0] for group in groups]
    return nodes[0]


def horner(coefficients: Sequence[Operand], x: Node) -> Node:
    """A polynomial, from its constant upwards."""
    total = as_number(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        total = total * x + coefficient
    return total


def lookup[Each: Key](key: Node, values: Mapping[Each, float]) -> Node:
    """The value of the key, and null for any other key."""
    keys: list[Any] = [each for each, value in values.items() if not math.isnan(value)]
    keys.sort()
    table = Table(tuple(keys), tuple([values[each] for each in keys]))
    return apply("lookup", key, data=table) if keys else NULL


def steps(x: Node, breaks: Sequence[Key], values: Iterable[float], *, strict: bool = False) -> Node:
    """`values[i]`, where `x` has reached i breaks, or passed them if `strict`. It is not NaN."""
    table = Table(tuple(breaks), tuple(map(float, values)), strict)
    return apply("steps", x, data=table) if breaks else where(~is_null(x), table.values[0])
