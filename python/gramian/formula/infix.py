"""What the operators inside an expression mean: arithmetic, comparisons, %in% and ranges."""

import math
from typing import TYPE_CHECKING

import numpy as np

from gramian.formula import expressions as ex
from gramian.formula import syntax
from gramian.formula.labels import expression_label
from gramian.formula.operations import BINARY, COMPARISONS
from gramian.formula.values import MAX_COUNT, Factor, Value, Vector, is_constant

if TYPE_CHECKING:
    from gramian.formula.scope import Scope


def chain_value(scope: Scope, chain: syntax.Chain) -> Value:
    symbols = tuple(operator.symbol for operator in chain.operators)
    if symbols[0] == ":":
        return _range(scope, chain)
    if symbols[0] == "%in%":
        return _membership(scope, *chain.operands)
    values = list(map(scope.value, chain.operands))
    if any(isinstance(value, Vector) and len(value.values) != 1 for value in values) and not any(
        isinstance(value, Factor) for value in values
    ):
        return _vector_arithmetic(scope, chain)
    if symbols[0] in COMPARISONS:
        return _comparison(scope, symbols[0], *chain.operands)
    first, second, *others = operands = scope.operands(chain.operands)
    if symbols[0] == "-" and (elapsed := _elapsed(first, second)):
        return ex.Fold(symbols[1:], (elapsed, *others)) if others else elapsed
    return ex.Fold(symbols, operands)


def _comparison(scope: Scope, symbol: str, *nodes: syntax.Node) -> ex.Numeric:
    values = list(map(scope.single, nodes))
    for side in (0, 1):
        operand, other = values[side], values[1 - side]
        if isinstance(operand, Factor) or is_constant(operand) or not is_constant(other):
            continue
        if not isinstance(other, Factor) or ex.clock_of(operand):
            operand, (bound,) = scope.against(operand, nodes[1 - side])
            pair = (operand, ex.Constant(bound))
            return ex.Fold((symbol,), pair[::-1] if side else pair)
    if symbol in ("==", "!=") and any(isinstance(value, Factor) for value in values):
        same = ex.SameLevel(_comparable(scope, *nodes), _comparable(scope, *nodes[::-1]))
        return same if symbol == "==" else ex.Unary("!", same)
    left, right = scope.operands(nodes)
    if ex.is_date(left) != ex.is_date(right):
        message = (
            f"Only one of {' and '.join(map(expression_label, nodes))} is a date. "
            "as.numeric() makes a date its days since 1970."
        )
        raise scope.error(syntax.Span(nodes[0].start, nodes[1].stop), message)
    elapsed = _elapsed(left, right)
    return ex.Fold((symbol,), (elapsed, ex.Constant(0.0)) if elapsed else (left, right))


def _comparable(scope: Scope, node: syntax.Node, other: syntax.Node) -> ex.Categorical:
    """One side of a comparison with a factor, which goes by the levels' labels."""
    value = scope.single(node)
    if is_constant(value):
        factor = scope.single(other)
        of = factor.expression if isinstance(factor, Factor) else None
        return ex.Text(scope.labels(node, of)[0])
    if not isinstance(value, Factor):
        message = f"{expression_label(node)} is not text, so it cannot be compared with text."
        raise scope.error(node, message)
    return value.expression


def _membership(scope: Scope, left: syntax.Node, right: syntax.Node) -> ex.Numeric:
    operand = scope.single(left)
    if isinstance(operand, Factor):
        return ex.AmongLevels(operand.expression, scope.labels(right, operand.expression))
    if not ex.clock_of(operand) and any(isinstance(c, str) for c in scope.constants(right)):
        raise scope.error(right, f"{expression_label(left)} is not text, and these values are.")
    operand, values = scope.against(operand, right)
    return ex.AmongNumbers(operand, tuple(values))


def _range(scope: Scope, chain: syntax.Chain) -> Vector:
    if not all(is_constant(scope.value(node)) for node in chain.operands):
        message = "Inside a function, : makes a range, such as 1:4. Write * for a product."
        raise scope.error(chain.operators[0], message)
    ends = [end for node in chain.operands for end in scope.numbers(node)]
    if len(ends) != 2 or not abs(ends[1] - ends[0]) < MAX_COUNT:
        message = f"A range has one number at each end, and at most {MAX_COUNT:,} values."
        raise scope.error(chain, message)
    step = math.copysign(1.0, ends[1] - ends[0])
    return Vector(tuple(ends[0] + step * i for i in range(int(abs(ends[1] - ends[0])) + 1)))


def _vector_arithmetic(scope: Scope, chain: syntax.Chain) -> Vector:
    values, *others = operands = [np.array(scope.numbers(node)) for node in chain.operands]
    if len({operand.size for operand in operands} - {1}) > 1:
        raise scope.error(chain, "These lists of values differ in length.")
    for operator, operand in zip(chain.operators, others, strict=True):
        values = BINARY[operator.symbol](values, operand)
    return Vector(tuple(values.tolist()))


def _elapsed(left: ex.Numeric, right: ex.Numeric) -> ex.Elapsed | None:
    if isinstance(left, ex.Column) and isinstance(right, ex.Column) and left.kind == right.kind:
        return ex.Elapsed(left, right) if ex.clock_of(left) else None
    return None
