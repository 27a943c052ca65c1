"""Give a variable's syntax its meaning in a table: resolve names, check types, learn constants."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from gramian import _core
from gramian.arrays import Floats
from gramian.data.frame import Categories, Frame
from gramian.data.levels import LOGICAL_LEVELS, level_counts, present_levels
from gramian.errors import DataError, FormulaError
from gramian.formula import expressions as ex
from gramian.formula import syntax
from gramian.formula.evaluation import Batch
from gramian.formula.labels import expression_label, level_label, level_labels, name_label
from gramian.formula.messages import formula_error, pointing_at
from gramian.formula.operations import BINARY
from gramian.formula.samples import HeldSample, Sample
from gramian.formula.text_checks import refuse_numbers_as_text
from gramian.formula.variables import Basis, Contrast
from gramian.text import did_you_mean

# A cap on degrees, knots, intervals and ranges, so that a slip of the finger cannot fill memory.
MAX_COUNT = 1_000

# Not reserved words: a column of the same name comes first.
_NAMED_CONSTANTS = {
    **dict.fromkeys(("T", "True"), ex.Constant(1.0, logical=True)),
    **dict.fromkeys(("F", "False"), ex.Constant(0.0, logical=True)),
    **dict.fromkeys(("pi", "np.pi"), ex.Constant(math.pi)),
    "np.inf": ex.Constant(math.inf),
    "np.nan": ex.Constant(math.nan, logical=True),
}

_MISPLACED_CALLS = {
    "cbind": "cbind() lists responses, as the whole left side. Join predictors with +.",
    "offset": "offset() is a term of its own, on the right side.",
    "Q": "Put an awkward column name in backquotes: `my col`.",
}


@dataclass(frozen=True, slots=True)
class Factor:
    expression: ex.Categorical
    levels: tuple[str, ...]
    contrast: Contrast = "treatment"
    requested: bool = True
    """False for a bare column, which the formula does not itself call a factor. Its levels are
    left empty until `Scope.factor` is asked, since a comparison needs none."""


@dataclass(frozen=True, slots=True)
class Expanded:
    """A number and the basis that makes several columns of it."""

    expression: ex.Numeric
    basis: Basis


@dataclass(frozen=True, slots=True)
class Vector:
    """Constants, such as `c(1, 2)`. NaN is the missing value, among strings too."""

    values: tuple[float | str, ...]


Value: TypeAlias = ex.Numeric | Factor | Expanded | Vector
Function: TypeAlias = Callable[["Scope", syntax.Call], Value]


class Scope:
    """One formula and one table. Columns and functions are looked up separately."""

    # A batch has neither, and what was noted of all of a source's batches has only the levels.
    has_all_rows = has_all_levels = True

    def __init__(self, text: str, frame: Frame, functions: Mapping[str, Function]) -> None:
        self.text = text
        self.frame = frame
        self.columns: dict[str, None] = {}
        """The columns named so far, in order."""
        self._functions = functions
        self._values: dict[int, Value] = {}

    def error(self, place: syntax.Span, message: str) -> FormulaError:
        return formula_error(self.text, place, message)

    def data_error(self, place: syntax.Span, message: str) -> DataError:
        return DataError(pointing_at(self.text, place, message))

    def value(self, node: syntax.Node) -> Value:
        """What `node` means. A function may ask twice, and nothing is learnt twice."""
        if id(node) not in self._values:
            self._values[id(node)] = self._resolve(node)
        return self._values[id(node)]

    def single(self, node: syntax.Node) -> ex.Numeric | Factor:
        """The value of `node`, which must have one number or level for each row."""
        value = self.value(node)
        if isinstance(value, Expanded):
            message = "A basis of several columns can be a term, but not part of an expression."
            raise self.error(node, message)
        if isinstance(value, Vector):
            if len(value.values) != 1:
                raise self.error(node, "A list of values cannot stand for a column.")
            only = value.values[0]
            return Factor(ex.Text(only), (only,)) if isinstance(only, str) else ex.Constant(only)
        return value

    def numeric(self, node: syntax.Node) -> ex.Numeric:
        value = self.single(node)
        if not isinstance(value, Factor):
            return value
        if not value.requested and isinstance(value.expression, ex.Column):
            refuse_numbers_as_text(self.frame, value.expression.name, may_be_factor=False)
        message = f"A number is needed here, and {expression_label(node)} is text or a factor."
        raise self.error(node, message)

    def categorical(self, node: syntax.Node) -> ex.Categorical:
        """What gives the level of `node` in each row. Each distinct value of a number is one."""
        value = self.single(node)
        if isinstance(value, Factor):
            return value.expression
        return value if isinstance(value, ex.Column) else ex.Distinct(value)

    def factor(self, node: syntax.Node) -> Factor:
        """`node` as a factor, with its levels."""
        value, expression = self.single(node), self.categorical(node)
        if isinstance(value, Factor) and value.requested:
            return value
        if not isinstance(value, Factor) and ex.is_logical(value):
            return Factor(expression, LOGICAL_LEVELS)
        assert isinstance(expression, ex.Column | ex.Distinct)
        return Factor(expression, self._levels(expression, node))

    def constants(self, node: syntax.Node) -> tuple[float | str, ...]:
        """The values of `node`, which must not change from row to row. A logical is a bool."""
        value = self.value(node)
        if isinstance(value, Vector):
            return value.values
        if isinstance(value, Expanded) or not _is_constant(value):
            raise self.error(node, "A constant is needed here, and this changes from row to row.")
        if isinstance(value, Factor):
            codes, labels = Batch(self.frame, 0, 1, "").factor(value.expression)
            return (labels[codes[0]] if codes[0] >= 0 else math.nan,)
        number = Batch(self.frame, 0, 1, "").constant(value)
        return (bool(number) if ex.is_logical(value) and not math.isnan(number) else number,)

    def numbers(self, node: syntax.Node) -> list[float]:
        """Constants, of which none may be text or missing."""
        constants = self.constants(node)
        if any(isinstance(item, str) or math.isnan(item) for item in constants):
            raise self.error(node, "Numbers are needed here, with none missing.")
        return list(map(float, constants))

    def labels(self, node: syntax.Node) -> tuple[str | None, ...]:
        """Constants as the levels they would name, with None for the missing value."""
        return tuple(
            None if isinstance(item, float) and math.isnan(item) else level_label(item)
            for item in self.constants(node)
        )

    def whole_table(self, node: syntax.Node) -> Batch:
        return Batch(self.frame, 0, self.frame.rows, expression_label(node))

    def sample(self, expression: ex.Numeric, call: syntax.Call) -> Sample:
        """What `call` learns from: `expression` in every row where it is present."""
        if not ex.columns_of(expression):
            raise self.error(call, f"{call.function.name}() needs a column to work on.")
        return self.sample_of(expression, call)

    def sample_of(self, expression: ex.Numeric, call: syntax.Call) -> Sample:
        values = self.present_values(expression, call)
        if not values.size:
            raise self.nothing_to_learn(call)
        return HeldSample(values)

    def present_values(self, expression: ex.Numeric, call: syntax.Call) -> Floats:
        values = self.values_to_learn_from(expression, call)
        missing = np.isnan(values)
        return values[~missing] if missing.any() else values

    def nothing_to_learn(self, call: syntax.Call) -> DataError:
        return self.data_error(call, f"{expression_label(call)} has no values to learn from.")

    def categories(self, expression: ex.Column | ex.Distinct, node: syntax.Node) -> Categories:
        return self.whole_table(node).categories(expression)

    def present_levels(self, expression: ex.Categorical, call: syntax.Call) -> Collection[str]:
        return present_levels(self.whole_table(call).factor(expression))

    def require_all_levels(self, call: syntax.Call) -> None:
        """For a call that goes by the positions of levels. A whole table has them all."""

    def check_text(self, name: str) -> None:
        """Of a column that is about to become a factor unasked."""
        refuse_numbers_as_text(self.frame, name, may_be_factor=True)

    def values_to_learn_from(self, expression: ex.Numeric, call: syntax.Call) -> Floats:
        return self.whole_table(call).numbers(expression)

    def _resolve(self, node: syntax.Node) -> Value:
        match node:
            case syntax.Name():
                return self._name(node)
            case syntax.Number():
                return ex.Constant(node.value, node.logical)
            case syntax.String():
                return Factor(ex.Text(node.value), (node.value,))
            case syntax.Parentheses():
                return self.value(node.inner)
            case syntax.Prefix():
                return ex.Unary(node.operator, self.numeric(node.operand))
            case syntax.Chain():
                return self._chain(node)
            case syntax.Call():
                return self._call(node)
        raise self.error(node, '"." stands for the other columns only as a term on the right side.')

    def _name(self, node: syntax.Name) -> Value:
        name = node.name
        if name not in self.frame:
            if name in _NAMED_CONSTANTS:
                return _NAMED_CONSTANTS[name]
            nearest = did_you_mean(name, self.frame.names, name_label)
            raise self.error(node, f"The table has no column {name_label(name)}.{nearest}")
        self.columns[name] = None
        column = ex.Column(name, self.frame.kind(name))
        if column.kind == "factor":
            return Factor(column, (), requested=False)
        return column

    def _levels(self, expression: ex.Column | ex.Distinct, node: syntax.Node) -> tuple[str, ...]:
        codes, levels, ordered = self.categories(expression, node)
        # The core would refuse these too, but only after seconds spent sorting and labelling them.
        if len(levels) > (most := _core.max_term_columns):
            count = np.count_nonzero(level_counts(codes, len(levels)))
            if count > most:
                message = (
                    f"{expression_label(node)} has {count:,} levels, and a factor may have "
                    f"{most:,}. If it identifies rows, leave it out; otherwise pool rare levels."
                )
                raise self.data_error(node, message)
        labels = level_labels(levels)
        return tuple(dict.fromkeys(labels if ordered else sorted(labels)))

    def _call(self, call: syntax.Call) -> Value:
        name = call.function.name
        if name in _MISPLACED_CALLS:
            raise self.error(call.function, _MISPLACED_CALLS[name])
        if name not in self._functions:
            nearest = did_you_mean(name, self._functions) or (
                " A formula runs no Python: compute the column first, and put it in the table."
            )
            raise self.error(call.function, f"Formulas have no function {name}().{nearest}")
        return self._functions[name](self, call)

    def _chain(self, chain: syntax.Chain) -> Value:
        symbols = tuple(operator.symbol for operator in chain.operators)
        if symbols[0] == ":":
            return self._range(chain)
        if symbols[0] == "%in%":
            return self._membership(*chain.operands)
        values = list(map(self.value, chain.operands))
        if symbols[0] in ("==", "!=") and any(isinstance(value, Factor) for value in values):
            same = ex.SameLevel(*map(self._comparable, chain.operands))
            return same if symbols[0] == "==" else ex.Unary("!", same)
        if any(isinstance(value, Vector) and len(value.values) != 1 for value in values):
            return self._vector_arithmetic(chain)
        return ex.Fold(symbols, tuple(map(self.numeric, chain.operands)))

    def _comparable(self, node: syntax.Node) -> ex.Categorical:
        """One side of a comparison with a factor, which goes by the levels' labels."""
        value = self.single(node)
        if isinstance(value, Factor):
            return value.expression
        if not _is_constant(value):
            message = f"{expression_label(node)} is not text, so it cannot be compared with text."
            raise self.error(node, message)
        return ex.Text(self.labels(node)[0])

    def _membership(self, left: syntax.Node, right: syntax.Node) -> ex.Numeric:
        operand = self.single(left)
        if isinstance(operand, Factor):
            return ex.AmongLevels(operand.expression, self.labels(right))
        values = self.constants(right)
        if any(isinstance(value, str) for value in values):
            raise self.error(right, f"{expression_label(left)} is not text, and these values are.")
        return ex.AmongNumbers(operand, tuple(map(float, values)))

    def _range(self, chain: syntax.Chain) -> Vector:
        if not all(_is_constant(self.value(node)) for node in chain.operands):
            message = "Inside a function, : makes a range, such as 1:4. Write * for a product."
            raise self.error(chain.operators[0], message)
        ends = [end for node in chain.operands for end in self.numbers(node)]
        if len(ends) != 2 or not abs(ends[1] - ends[0]) < MAX_COUNT:
            message = f"A range has one number at each end, and at most {MAX_COUNT:,} values."
            raise self.error(chain, message)
        step = math.copysign(1.0, ends[1] - ends[0])
        return Vector(tuple(ends[0] + step * i for i in range(int(abs(ends[1] - ends[0])) + 1)))

    def _vector_arithmetic(self, chain: syntax.Chain) -> Vector:
        values, *others = operands = [np.array(self.numbers(node)) for node in chain.operands]
        if len({operand.size for operand in operands} - {1}) > 1:
            raise self.error(chain, "These lists of values differ in length.")
        for operator, operand in zip(chain.operators, others, strict=True):
            values = BINARY[operator.symbol](values, operand)
        return Vector(tuple(values.tolist()))


def _is_constant(value: Value) -> bool:
    if isinstance(value, Vector):
        return True
    return not ex.columns_of(value.expression if isinstance(value, Factor | Expanded) else value)
