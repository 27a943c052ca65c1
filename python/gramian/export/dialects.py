"""How each database spells the operations.

A template never fails on a value: outside its domain it gives null or NaN. Its operands need no
parentheses, and nor does it.
"""

import json
import math
import string
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import ClassVar
from unicodedata import normalize

from gramian.export.nodes import Key, Node, Table, constant, lookup, read
from gramian.export.searches import is_dense, searched

_ASCII_CASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
# Whole keys that lie close together need no search, so an array wins sooner.
_LONGEST_DENSE_CASE = 12

_SHARED = {
    **{symbol: f"({{0}} {symbol} {{1}})" for symbol in ("+", "-", "*", "<", "<=", ">", ">=")},
    **{name: f"{name}({{0}})" for name in ("abs", "floor", "ceiling", "trunc", "exp", "atan")},
    **{name: f"{name}({{0}})" for name in ("sinh", "cosh", "tanh", "asinh")},
    **{
        name: f"CASE WHEN abs({{0}}) < {{inf}} THEN {name}({{0}}) END"
        for name in ("sin", "cos", "tan")
    },
    **{
        name: f"CASE WHEN abs({{0}}) <= 1 THEN {name}({{0}}) END"
        for name in ("asin", "acos", "atanh")
    },
    **{
        name: f"CASE WHEN {{0}} > 0 THEN {own}({{0}}) WHEN {{0}} = 0 THEN -{{inf}} END"
        for name, own in (("log", "ln"), ("log10", "log10"))
    },
    "acosh": "CASE WHEN {0} >= 1 THEN acosh({0}) END",
    "sqrt": "CASE WHEN {0} >= 0 THEN sqrt({0}) END",
    "atan2": "atan2({0}, {1})",
    "/": "CASE WHEN {1} = 0 THEN {0} * {inf} ELSE {0} / {1} END",
    "over": "({0} / {1})",
    "^": "power({0}, {1})",
    "power": "power({0}, {1})",
    "==": "({0} = {1})",
    "!=": "({0} <> {1})",
    "truth": "({0} <> 0)",
    "&": "({0} AND {1})",
    "|": "({0} OR {1})",
    "!": "(NOT {0})",
    "is null": "({0} IS NULL)",
    "where": "CASE WHEN {0} THEN {1} ELSE {2} END",
    "coalesce": "coalesce({0}, {1})",
    "moderate": "{0}",
    "without nan": "nullif({0}, {nan})",
    "finite": "nullif(nullif(nullif({0}, {nan}), {inf}), -{inf})",
    "stored": "{column}",
    "spelled": "printf('%.15g', {0})",
    **dict.fromkeys(("number", "logical", "number or logical"), "CAST({column} AS {float})"),
    **dict.fromkeys(("indicator", "rounded"), "CAST({0} AS {float})"),
}
_LOG2 = "CASE WHEN {0} > 0 THEN log2({0}) WHEN {0} = 0 THEN -{inf} END"


class Dialect:
    name: str
    float_type: str
    templates: ClassVar[Mapping[str, str]]

    most_effects: int
    """Levels of fixed effects. With more, the database takes seconds to plan the query."""

    longest_case: float
    """A longer table is faster as arrays."""

    deepest = 100
    fence = "OFFSET 0"
    """Keeps the planner from writing a stage's values back into each place that uses them."""

    def identifier(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def identity(self, name: str) -> str | bytes:
        """Names with the same one are one column to the database."""
        return name.translate(_ASCII_CASE)

    def number(self, value: float) -> str:
        raise NotImplementedError

    def text(self, value: str) -> str:
        return "'" + value.replace("'", "''") + "'"

    def literal(self, key: Key) -> str:
        if isinstance(key, str):
            return self.text(key)
        return self.number(key) if isinstance(key, float) else f"{Decimal(key):f}"

    def rewritten(self, node: Node) -> Node:
        if node.operation == "is narrow":
            return node if node.data[1] == 32 and "is narrow" in self.templates else constant(0)
        if node.operation not in ("lookup", "steps") or math.isinf(self.longest_case):
            return node
        longest = _LONGEST_DENSE_CASE if is_dense(node) else self.longest_case
        return searched(node) if len(node.data.keys) > longest else node

    def indexed(self, node: Node, operand: str) -> str:
        """An "element", or a long "lookup" that it has left as it is."""
        raise NotImplementedError

    def field(self, name: str) -> str:
        return name

    def staged(self, stages: Sequence[Mapping[str, str]], result: str) -> str:
        queries = []
        for number, stage in enumerate(stages):
            fields = ", ".join(k if code == k else f"{code} AS {k}" for k, code in stage.items())
            source = f" FROM s{number}" if number else ""
            queries.append(f"s{number + 1} AS (SELECT {fields}{source} {self.fence})")
        return f"(WITH {', '.join(queries)} SELECT {result} FROM s{len(stages)})"


# Only epoch_ns takes each of DuckDB's types of time exactly, and it overflows 292 years from 1970.
_NEAR_TIME = "epoch_ns(CASE WHEN abs(epoch({column})) < 9e9 THEN {column} END)"
_FRACTION = "nanosecond({column}) % 1000000000"


class DuckDB(Dialect):
    name, float_type = "DuckDB", "DOUBLE"
    most_effects, longest_case = 100_000, 48
    templates: ClassVar = _SHARED | {
        "cbrt": "cbrt({0})",
        "log2": _LOG2,
        "fmod": "({0} % {1})",
        # Its nullif is a macro, which computes its operand twice.
        "without nan": "CASE WHEN NOT isnan({0}) THEN {0} END",
        "finite": "list_filter([{0}], lambda v: isfinite(v))[1]",
        "is narrow": "(typeof({column}) = 'FLOAT')",
        "text": "(CAST({column} AS VARCHAR) COLLATE C)",
        "normal text": "(nfc_normalize(CAST({column} AS VARCHAR)) COLLATE C)",
        "days": f"coalesce(CASE WHEN suffix(typeof({{column}}), '_NS') THEN {_NEAR_TIME} / 864e11 "
        f"ELSE {_NEAR_TIME} // 1000 / 864e8 END, epoch({{column}}) / 86400)",
        "nanoseconds": f"coalesce({_NEAR_TIME}, CAST(epoch({{column}}) - {_FRACTION} / 1e9 AS "
        f"HUGEINT) * 1000000000 + {_FRACTION})",
    }

    def number(self, value: float) -> str:
        if not math.isfinite(value):
            return f"CAST({'NULL' if math.isnan(value) else repr(str(value))} AS DOUBLE)"
        # Without an exponent it would be a DECIMAL.
        return text if "e" in (text := repr(value)) else text.removesuffix(".0") + "e0"

    def text(self, value: str) -> str:
        joined = " || chr(0) || ".join(map(super().text, value.split("\0")))
        return f"({joined})" if "\0" in value else joined

    def indexed(self, node: Node, operand: str) -> str:
        array = node.data.keys
        if isinstance(array[0], float):
            # One string is planned far faster than a list of literals.
            items = f"CAST('[{', '.join(map(repr, array))}]' AS DOUBLE[])"
        else:
            items = f"[{', '.join(map(self.literal, array))}]"
        return f"{items}[CAST({operand} AS BIGINT) + 1]"

    def field(self, name: str) -> str:
        # s.v1 would be taken for a field of the table's own column s.
        return f"s['{name}']"

    def staged(self, stages: Sequence[Mapping[str, str]], result: str) -> str:
        """A subquery would become a join, which is ten times as slow as a list of one struct."""
        first, *others = (
            f"struct_pack({', '.join(f'{k} := {code}' for k, code in stage.items())})"
            for stage in stages
        )
        calls = "".join(f", lambda s: {body})" for body in (*others, result))
        return f"{'list_transform(' * len(stages)}[{first}]{calls}[1]"


# PostgreSQL raises where IEEE's result overflows or underflows, which is beyond these logarithms.
_LEAST, _MOST = -744.4, 709.78


def _within_range(operator: str, logarithms: str, first_case: str) -> str:
    size = f"ln(abs({{0}})) {logarithms} ln(abs({{1}}))"
    return (
        f"CASE WHEN {first_case} WHEN {{0}} = 0 THEN {{0}} {operator} {{1}} "
        f"WHEN {size} < {_LEAST} THEN 0 WHEN {size} > {_MOST} THEN {{0}} * {{inf}} {operator} "
        f"CASE WHEN abs({{1}}) < {{inf}} THEN sign({{1}}) ELSE {{1}} END "
        f"ELSE {{0}} {operator} {{1}} END"
    )


_POWER = (
    "CASE WHEN {0} = 0 THEN CASE WHEN {1} < 0 THEN {inf} ELSE power({0}, {1}) END "
    "WHEN {0} = -{inf} AND {1} <> floor({1}) THEN power({inf}, {1}) "
    "WHEN {0} < 0 AND {1} <> floor({1}) THEN NULL "
    f"WHEN {{1}} * ln(abs({{0}})) < {_LEAST} THEN 0 "
    f"WHEN {{1}} * ln(abs({{0}})) BETWEEN {_MOST} AND {{inf}} "
    "THEN power(sign({0}), {1}) * {inf} "
    "ELSE power({0}, {1}) END"
)


class PostgreSQL(Dialect):
    name, float_type = "PostgreSQL", "float8"
    most_effects, longest_case = 100_000, 24
    templates: ClassVar = _SHARED | {
        "cbrt": "cbrt({0})",
        "round": "round({0})",
        "exp": f"CASE WHEN {{0}} < {_LEAST} THEN 0 WHEN {{0}} > {_MOST} THEN {{0}} * {{inf}} "
        "ELSE exp({0}) END",
        "^": _POWER,
        "extreme power": _POWER,
        "extreme *": _within_range("*", "+", "{1} = 0 THEN {0} * {1}"),
        **dict.fromkeys(
            ("extreme /", "extreme over"), _within_range("/", "-", "{1} = 0 THEN {0} * {inf}")
        ),
        "indicator": "CAST(CAST({0} AS integer) AS float8)",
        "logical": "CAST(CAST({column} AS integer) AS float8)",
        # No cast but the one to text takes both.
        "number or logical": "CASE CAST({column} AS text) WHEN 'true' THEN 1 WHEN 'false' THEN 0 "
        "ELSE CASE WHEN pg_typeof({column}) = regtype 'real' THEN CAST(CAST({column} AS text) AS "
        "real) ELSE CAST(CAST({column} AS text) AS float8) END END",
        "is narrow": "(pg_typeof({column}) = regtype 'real')",
        "spelled": "CAST(CAST({0} AS numeric) AS text)",
        "text": '(CAST({column} AS text) COLLATE "C")',
        "normal text": '(normalize(CAST({column} AS text), NFC) COLLATE "C")',
        "days": "(CAST(extract(epoch FROM {column}) * 1000000 AS float8) / 86400000000)",
        "nanoseconds": "(extract(epoch FROM {column}) * 1000000000)",
    }

    def identifier(self, name: str) -> str:
        # Drivers take % for a parameter, even within quotes.
        if "%" not in name:
            return super().identifier(name)
        return "U&" + super().identifier(name.replace("\\", "\\\\").replace("%", r"\0025"))

    def identity(self, name: str) -> str | bytes:
        return name.encode()[:63].decode(errors="ignore")

    def number(self, value: float) -> str:
        return "CAST(NULL AS float8)" if math.isnan(value) else f"float8 '{value!r}'"

    def text(self, value: str) -> str:
        # An E string means the same whatever standard_conforming_strings is.
        escaped = value.replace("\\", "\\\\").replace("%", r"\045")
        return "E" * (escaped != value) + super().text(escaped)

    def rewritten(self, node: Node) -> Node:
        if node.operation != "lookup" or not isinstance(node.data.keys[0], str):
            return super().rewritten(node)
        # Its text cannot hold NUL, so no row has such a level.
        entries = dict(zip(node.data.keys, node.data.values, strict=True))
        held = {key: value for key, value in entries.items() if "\0" not in key}
        return node if len(held) == len(entries) else lookup(node.operands[0], held)

    def indexed(self, node: Node, operand: str) -> str:
        table: Table = node.data
        if node.operation == "lookup":
            # An array of text is read from its start, whereas jsonb is searched.
            entries = json.dumps(
                dict(zip(table.keys, map(repr, table.values), strict=True)), ensure_ascii=False
            )
            return f"CAST(jsonb {self.text(entries)} ->> {operand} AS float8)"
        is_int8 = all(isinstance(key, int) and abs(key) < 2**63 for key in table.keys)
        kind = "float8" if isinstance(table.keys[0], float) else "int8" if is_int8 else "numeric"
        items = ",".join(map(str, table.keys))
        return f"(CAST('{{{items}}}' AS {kind}[]))[CAST({operand} AS integer) + 1]"


def _sqlite_time(per_second: str, fraction: str) -> str:
    """Of ISO text or of seconds. A fraction is read apart, since SQLite rounds to milliseconds."""
    text = "iif(substr({column}, 3, 1) = ':', '1970-01-01 ' || {column}, {column})"
    whole = f"unixepoch(substr({text}, 1, 19) || ltrim(substr({text}, 20), '.0123456789'))"
    count = f"{{}} * {per_second} + {fraction}"
    of_text = count.format(whole, f"CAST('0' || substr({text}, 20) AS REAL)")
    seconds = "CAST({column} AS INTEGER)"
    of_number = count.format(seconds, f"round({{column}} - {seconds}, 6)")
    return f"CASE typeof({{column}}) WHEN 'text' THEN {of_text} ELSE {of_number} END"


class SQLite(Dialect):
    name, float_type = "SQLite", "REAL"
    most_effects, longest_case = 10_000, math.inf
    # Before 3.46, its parser has a stack of 100 symbols.
    deepest = 12
    fence = "LIMIT 1 OFFSET 0"
    templates: ClassVar = _SHARED | {
        # It has no NaN, and gives null outside a domain.
        **{name: f"{name}({{0}})" for name in ("sin", "cos", "tan", "asin", "acos", "sqrt")},
        **{name: f"{name}({{0}})" for name in ("acosh", "atanh")},
        "log2": _LOG2,
        "fmod": "mod({0}, {1})",
        "pmin": "min({0}, {1})",
        "pmax": "max({0}, {1})",
        "without nan": "{0}",
        "finite": "nullif(nullif({0}, {inf}), -{inf})",
        # Any column may hold text, such as '' or 'NA', which a cast would take for 0.
        **dict.fromkeys(
            ("number", "logical", "number or logical"),
            "CASE WHEN {column} = CAST({column} AS NUMERIC) THEN CAST({column} AS REAL) END",
        ),
        "stored": "CASE WHEN {column} = CAST({column} AS NUMERIC) THEN {column} + 0 END",
        **dict.fromkeys(("text", "normal text"), "(CAST({column} AS TEXT) COLLATE BINARY)"),
        "days": f"({_sqlite_time('1e6', 'round({} * 1e9) / 1e3')} / 864e8)",
        "nanoseconds": _sqlite_time("1000000000", "CAST(round({} * 1e9) AS INTEGER)"),
    }

    def identifier(self, name: str) -> str:
        # In double quotes, a name that is no column's would be a string.
        return "`" + name.replace("`", "``") + "`"

    def number(self, value: float) -> str:
        return "NULL" if math.isnan(value) else repr(value).replace("inf", "9e999")

    def text(self, value: str) -> str:
        return f"CAST(x'{value.encode().hex()}' AS TEXT)" if "\0" in value else super().text(value)

    def rewritten(self, node: Node) -> Node:
        if node.operation != "lookup" or node.operands[0].operation != "normal text":
            return super().rewritten(node)
        # It cannot normalise text, so each level is listed in both of Unicode's forms.
        entries = list(zip(node.data.keys, node.data.values, strict=True))
        both = {normalize(form, key): value for form in ("NFD", "NFC") for key, value in entries}
        return lookup(read("text", *node.operands[0].data), both)


DIALECTS = {"duckdb": DuckDB(), "postgres": PostgreSQL(), "sqlite": SQLite()}
