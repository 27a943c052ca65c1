"""The prediction as one SQL expression."""

import math
from collections.abc import Sequence
from itertools import pairwise

from gramian.arguments import choose
from gramian.errors import DataError
from gramian.export.compiler import compiled
from gramian.export.dialects import DIALECTS, Dialect
from gramian.export.equation import fitted_prediction, require_few_effects
from gramian.export.nodes import Node, Table
from gramian.model.results import Results

_JOINERS = {"sum": " + ", "all": " AND "}
# These reach the ends of float64's range from everyday values, and the others never do.
_EXTREME = frozenset({"exp", "^", "sinh", "cosh"})
_MODERATE = frozenset({"moderate", "indicator", "log", "log10", "lookup", "steps", "element"})
# The branches of a CASE are tried in turn, so a long table is a tree of them.
_BRANCHES = 12


def sql_of(results: Results, dialect: str) -> str:
    chosen = choose("dialect", dialect, DIALECTS)
    require_few_effects(results, chosen.most_effects, chosen.name)
    return as_sql(fitted_prediction(results), chosen)


def as_sql(node: Node, dialect: Dialect) -> str:
    return compiled(node, _Writer(dialect))


class _Writer:
    """The `Backend` of every dialect."""

    def __init__(self, dialect: Dialect) -> None:
        self.deepest, self.field, self.staged = dialect.deepest, dialect.field, dialect.staged
        self._dialect = dialect
        self._words = {
            "inf": dialect.number(math.inf),
            "nan": f"{dialect.float_type} 'nan'",
            "float": dialect.float_type,
        }
        self._extreme: set[Node] = set()
        self._names: dict[str | bytes, str] = {}

    def has(self, operation: str) -> bool:
        return operation in self._dialect.templates

    def rewritten(self, node: Node) -> Node:
        inherits = node.operation not in _MODERATE and not self._extreme.isdisjoint(node.operands)
        if inherits or node.operation in _EXTREME:
            self._extreme.add(node)
        return self._dialect.rewritten(node)

    def repeats(self, node: Node) -> list[int]:
        # NUL is in no SQL, so it can mark the operands.
        marks = [f"\0{place}\1" for place in range(len(node.operands))]
        return list(map(self.written(node, marks).count, marks))

    def written(self, node: Node, operands: Sequence[str]) -> str:
        operation, dialect = node.operation, self._dialect
        if node.value is not None:
            return dialect.number(node.value)
        if operation in _JOINERS:
            return f"({_JOINERS[operation].join(operands)})"
        if isinstance(table := node.data, Table):
            if operation == "element" or len(table.keys) > dialect.longest_case:
                return dialect.indexed(node, *operands)
            return self._case(node, operands[0], 0, len(table.values))
        template = dialect.templates[operation]
        if node in self._extreme:
            template = dialect.templates.get(f"extreme {operation}", template)
        if operation == "where" and math.isnan(node.operands[2].value or 0):
            template = template.replace(" ELSE {2}", "")
        column = None if operands else self._column(node.data[0])
        return template.format(*operands, column=column, **self._words)

    def _column(self, name: str) -> str:
        dialect = self._dialect
        if not name or "\0" in name:
            raise DataError(
                f"SQL has no way to name the column {name!r}. Rename it, and fit again."
            )
        if (other := self._names.setdefault(dialect.identity(name), name)) != name:
            raise DataError(
                f"{dialect.name} takes the columns {other!r} and {name!r} for one. Rename one of "
                "them, and fit again."
            )
        return dialect.identifier(name)

    def _case(self, node: Node, x: str, start: int, stop: int) -> str:
        """For the values `start:stop` of a "lookup" or "steps"."""
        literal, (keys, values, strict) = self._dialect.literal, node.data
        is_lookup = node.operation == "lookup"
        # A dialect with arrays leaves only short lookups to CASE.
        has_arrays = math.isfinite(self._dialect.longest_case)
        if is_lookup and (has_arrays or stop - start <= _BRANCHES):
            pairs = (
                f"WHEN {literal(keys[i])} THEN {literal(values[i])}" for i in range(start, stop)
            )
            return f"CASE {x} {' '.join(pairs)} END"
        if stop - start == 1:
            return literal(values[start])
        edges = [*range(start, stop, math.ceil((stop - start) / _BRANCHES)), stop]
        below, beyond = ("<=", ">") if strict else ("<", ">=")
        # A lookup's value starts at its own key, and a step's at the key before.
        bounds = [literal(keys[edge - (not is_lookup)]) for edge in edges[1:-1]]
        tests = [*(f"{below} {bound}" for bound in bounds), f"{beyond} {bounds[-1]}"]
        branches = (
            f"WHEN {x} {test} THEN {self._case(node, x, *span)}"
            for test, span in zip(tests, pairwise(edges), strict=True)
        )
        return f"CASE {' '.join(branches)} END"
