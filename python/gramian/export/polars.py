"""The prediction as a polars expression, in which every operation is native and row by row."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import reduce
from typing import TYPE_CHECKING, Literal

from gramian.data.times import DAY
from gramian.export.compiler import compiled
from gramian.export.equation import fitted_prediction, require_few_effects
from gramian.export.nodes import Key, Node, Table, apply
from gramian.export.searches import searched
from gramian.extras import import_extra
from gramian.model.results import Results

if TYPE_CHECKING:
    import polars as pl
else:
    pl = import_extra("polars", "polars")

# The export takes a few seconds at this many levels of fixed effects.
_MOST_EFFECTS = 1_000_000
# Every branch of a chain is computed for every row, so a longer table is hashed or searched.
_LONGEST_CHAIN = {"lookup": 4, "steps": 48}


def polars_of(results: Results) -> pl.Expr:
    from gramian.data.polars_columns import require_recent_polars

    require_recent_polars()
    require_few_effects(results, _MOST_EFFECTS, "polars")
    return as_polars(fitted_prediction(results))


def as_polars(node: Node) -> pl.Expr:
    code = compiled(node, _Writer())
    if not code.meta.root_names() and not code.meta.has_multiple_outputs():
        code = pl.repeat(code, pl.len())
    return code.alias("prediction")


def _column(name: str) -> pl.Expr:
    if name != "*" and not (name.startswith("^") and name.endswith("$")):
        return pl.col(name)
    # polars would read it as a pattern. `coalesce` raises if the escaped one matches nothing.
    return pl.coalesce(pl.col(f"^{pl.escape_regex(name)}$"))


def _by_unit(name: str, kind: str, scaled: Callable[[pl.Expr, int], pl.Expr]) -> pl.Expr:
    """`scaled` takes a column's ticks and the nanoseconds in one. Plain numbers give null."""
    column, types = _column(name), pl.selectors

    def ticks(unit: Literal["ns", "us"]) -> pl.Expr:
        dtype = pl.Datetime(unit, "UTC") if kind == "date" else pl.Duration(unit)
        return column.cast(dtype, strict=False).to_physical()

    fine = types.datetime("ns") | types.duration("ns") | types.by_dtype(pl.Time)
    return (
        pl.when(pl.dtype_of(column).matches(fine))
        .then(scaled(ticks("ns"), 1))
        .when(pl.dtype_of(column).matches(types.temporal()))
        .then(scaled(ticks("us"), 1000))
    )


def _nanoseconds(name: str, kind: str) -> pl.Expr:
    return _by_unit(name, kind, lambda ticks, tick: ticks.cast(pl.Int128) * tick)


def _days(name: str, kind: str) -> pl.Expr:
    return _by_unit(name, kind, lambda ticks, tick: ticks / _in_each_row(ticks, pl.lit(DAY / tick)))


def _in_each_row(x: pl.Expr, scalar: pl.Expr) -> pl.Expr:
    """Given a scalar, polars multiplies by its reciprocal, or repeatedly, which rounds twice."""
    return x.is_null().cast(pl.Float64) + scalar


def _is_narrow(name: str, bits: int) -> pl.Expr:
    dtype = pl.Float32 if bits == 32 else pl.Float16
    return pl.dtype_of(_column(name)).matches(pl.selectors.by_dtype(dtype))


def _number(name: str) -> pl.Expr:
    # The product raises for a column of dates, whose ticks the cast alone would pass on.
    return (_column(name) * 1).cast(pl.Float64)


_READINGS: dict[str, Callable[..., pl.Expr]] = {
    **dict.fromkeys(("number", "logical", "number or logical"), _number),
    "stored": _column,
    "text": lambda name: _column(name).cast(pl.String),
    "normal text": lambda name: _column(name).cast(pl.String).str.normalize("NFC"),
    "days": _days,
    "nanoseconds": _nanoseconds,
    "is narrow": _is_narrow,
}
_METHODS = {
    **{name: name for name in ("abs", "floor", "exp", "log", "log1p", "sqrt", "cbrt")},
    **{name: name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh")},
    "+": "add",
    "-": "sub",
    "*": "mul",
    **dict.fromkeys(("/", "over"), "truediv"),
    **dict.fromkeys(("^", "power"), "pow"),
    **dict(
        zip(("<", "<=", ">", ">=", "==", "!="), ("lt", "le", "gt", "ge", "eq", "ne"), strict=True)
    ),
    "&": "and_",
    "|": "or_",
    "!": "not_",
    "ceiling": "ceil",
    "is null": "is_null",
    "coalesce": "fill_null",
}
_OPERATIONS: dict[str, Callable[..., pl.Expr]] = {
    **{operation: getattr(pl.Expr, method) for operation, method in _METHODS.items()},
    **dict.fromkeys(("indicator", "rounded"), lambda x: x.cast(pl.Float64)),
    "sum": lambda *operands: reduce(operator.add, operands),
    "all": lambda *operands: reduce(operator.and_, operands),
    "truth": lambda x: x != 0,
    "atan2": pl.arctan2,
    # Its own loses digits near -1.
    "atanh": lambda x: x.abs().arctanh() * x.sign(),
    "round": lambda x: x.round(mode="half_to_even"),
    "where": lambda test, yes, no: pl.when(test).then(yes).otherwise(no),
    "moderate": lambda x: x,
    "without nan": lambda x: x.fill_nan(None),
    "finite": lambda x: x.replace([math.nan, math.inf, -math.inf], None),
    "spelled": lambda x: x.round_sig_figs(15).cast(pl.String).str.strip_suffix(".0"),
    "in each row": _in_each_row,
}


class _Writer:
    """The `Backend` of polars."""

    deepest = 100

    def has(self, operation: str) -> bool:
        return operation in _OPERATIONS

    def rewritten(self, node: Node) -> Node:
        operation = node.operation
        if operation in ("over", "power") and node.operands[1].value is not None:
            x, scalar = node.operands
            return apply(operation, x, apply("in each row", x, scalar))
        if operation in _LONGEST_CHAIN and len(node.data.keys) > _LONGEST_CHAIN[operation]:
            # Hashing needs keys of the column's own type, and that of a stored number is unknown.
            is_hashed = operation == "lookup" and node.operands[0].operation != "stored"
            return node if is_hashed else searched(node)
        return node

    def repeats(self, node: Node) -> list[int]:
        if node.operation in _LONGEST_CHAIN and not _is_hashed(node):
            return [len(node.data.values)]
        return [1 + (node.operation in ("atanh", "without nan"))] * len(node.operands)

    def written(self, node: Node, operands: Sequence[pl.Expr]) -> pl.Expr:
        if node.value is not None:
            return _literal(node.value)
        if isinstance(node.data, Table):
            return _from_table(node, *operands)
        if not operands:
            return _READINGS[node.operation](*node.data)
        return _OPERATIONS[node.operation](*operands)

    def field(self, name: str) -> pl.Expr:
        return pl.element().struct.field(name)

    def staged(self, stages: Sequence[Mapping[str, pl.Expr]], result: pl.Expr) -> pl.Expr:
        """By a list of one struct. In polars 1.36, `with_fields` copies a struct for each use."""
        first, *others = (
            pl.struct(code.alias(name) for name, code in stage.items()) for stage in stages
        )
        rows = pl.concat_list(first)
        for body in (*others, result):
            rows = rows.list.eval(body)
        return rows.list.first()


def _is_hashed(node: Node) -> bool:
    return node.operation == "lookup" and len(node.data.keys) > _LONGEST_CHAIN["lookup"]


def _literal(key: Key) -> pl.Expr:
    if isinstance(key, float):
        return pl.lit(None if math.isnan(key) else key, pl.Float64)
    return pl.lit(key)


def _series(keys: Sequence[Key]) -> pl.Series:
    if any(isinstance(key, Decimal) for key in keys):
        return pl.Series(list(map(Decimal, keys)))
    return pl.Series(keys, dtype=pl.Int128 if isinstance(keys[0], int) else None)


def _from_table(node: Node, x: pl.Expr) -> pl.Expr:
    keys, values, strict = node.data
    if node.operation == "element":
        array = _series(keys)
        # polars 1.36 takes a decimal out of a list at the wrong scale, so those are held as text.
        held = array.cast(pl.String) if array.dtype.is_decimal() else array
        items = pl.lit(held.to_list(), pl.List(held.dtype))
        return items.list.get(x.cast(pl.Int64), null_on_oob=True).cast(array.dtype)
    if _is_hashed(node):
        return x.replace_strict(
            _series(keys), _series(values), default=None, return_dtype=pl.Float64
        )
    bounds = list(map(_literal, keys))
    if node.operation == "lookup":
        tests = [x == bound for bound in bounds]
    else:
        tests = [x <= bound if strict else x < bound for bound in bounds] + [x.is_not_null()]
    found = _literal(math.nan)
    for test, value in zip(tests[::-1], values[::-1], strict=True):
        found = pl.when(test).then(_literal(value)).otherwise(found)
    return found
