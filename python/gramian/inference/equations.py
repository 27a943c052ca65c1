"""Reads equations and expressions in a fit's coefficients. None is ever run as code.

A name such as `I(x^2)` or `gA-1` can hold any character, so no grammar tells it from the operators
around it. Wherever an operand may stand, the longest of the fit's names that matches is taken.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gramian.errors import FormulaError
from gramian.formula.derivatives import BINARY_SLOPES, UNARY_SLOPES
from gramian.formula.messages import formula_error
from gramian.formula.operations import BINARY, UNARY
from gramian.formula.syntax import Span
from gramian.text import choices, listing

type Form = dict[int, Fraction]
"""A sum of multiples of coefficients, by their columns. None of its multiples is zero."""

CONSTANT = -1
"""The column of a form's constant."""

_NUMBER = re.compile(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_QUOTED = re.compile(r"`([^`]*)`")
_WORD = re.compile(r"(?:[^-+*/^=,()\s]|\([^()]*\))+|\S")
_CALL = re.compile(r"(\w+)\(")
_END_OF_TERM = re.compile(r"\s*(==?\s*0\s*)?(?=,|\Z)")
_NAME_GOES_ON = re.compile(r"[\w.:(]")

# Well within Python's own limit on recursion.
_DEEPEST = 100


class Equation(NamedTuple):
    """That `form` is zero."""

    form: Form
    text: str

    term: str | None = None
    """If it comes of naming a whole term."""


class Tangent(NamedTuple):
    """An expression, as the plane that touches it at the estimates."""

    form: Form
    text: str

    arguments: list[Form]
    """Those of its nonlinear operations, whose values it depends on."""

    is_defined: bool


def listed_texts(given: Iterable[str | Iterable[str]], what: str) -> list[str]:
    """From a function's arguments, each of which is a text or a list of them."""
    lists = (x if isinstance(x, Iterable) and not isinstance(x, str) else [x] for x in given)
    texts = [text for each in lists for text in each]
    if not texts or not all(isinstance(text, str) for text in texts):
        raise TypeError(f"Give one or more {what}.")
    return texts


def read_equations(
    text: str, names: Sequence[str], terms: Mapping[str, Sequence[int]] = {}
) -> list[Equation]:
    """Commas separate equations, `a = b = c` is two, and one with no `=` is set to zero.

    One of the `terms`, alone or set to zero, stands for an equation for each of its columns.
    """
    return _Reader(text, names, terms).equations()


def read_tangents(text: str, names: Sequence[str], estimates: Sequence[float]) -> list[Tangent]:
    """Commas separate expressions, and `a = b` is `a - b`."""
    return _Reader(text, names, {}, estimates).tangents()


def combined(left: Form, multiple: Fraction, right: Form) -> Form:
    """`left + multiple * right`."""
    total = left | {column: left.get(column, 0) + multiple * v for column, v in right.items()}
    return {column: value for column, value in total.items() if value}


class _Reader:
    def __init__(
        self,
        text: str,
        names: Sequence[str],
        terms: Mapping[str, Sequence[int]],
        estimates: Sequence[float] | None = None,
    ) -> None:
        """Without `estimates`, whatever is not linear is refused."""
        self._text = text
        self._names = names
        self._terms = terms
        self._estimates = estimates
        self._place = 0
        self._arguments: list[Form] = []
        self._is_defined = True

    def equations(self) -> list[Equation]:
        equations = self._term() or self._chain()
        while self._take(","):
            equations += self._term() or self._chain()
        self._require_end()
        return equations

    def tangents(self) -> list[Tangent]:
        tangents: list[Tangent] = []
        while not tangents or self._take(","):
            start, self._arguments, self._is_defined = self._place, [], True
            chain = self._chain()
            whole = self._text[start : self._place].strip()
            tangents += [
                Tangent(form, text if len(chain) > 1 else whole, self._arguments, self._is_defined)
                for form, text, _ in chain
            ]
        self._require_end()
        return tangents

    def _require_end(self) -> None:
        if self._place < len(self._text):
            raise self._error("An operator is needed here: +, -, *, /, ^ or =.")

    def _term(self) -> list[Equation]:
        self._skip_spaces()
        for label, columns in self._terms.items():
            stop = _end_of(label, self._text, self._place)
            end = _END_OF_TERM.match(self._text, stop)
            if end and stop > self._longest_name()[1]:
                self._place = end.end()
                return [Equation({j: Fraction(1)}, f"{self._names[j]} = 0", label) for j in columns]
        return []

    def _chain(self) -> list[Equation]:
        sides = [self._side()]
        while self._take("==") or self._take("="):
            sides.append(self._side())
        if len(sides) == 1:
            sides.append(({}, "0"))
        return [
            Equation(combined(left, Fraction(-1), right), f"{left_text} = {right_text}")
            for (left, left_text), (right, right_text) in pairwise(sides)
        ]

    def _side(self) -> tuple[Form, str]:
        start = self._place
        return self._sum(0), self._text[start : self._place].strip()

    def _sum(self, depth: int) -> Form:
        total = self._product(depth)
        while sign := self._sign():
            total = combined(total, Fraction(sign), self._product(depth))
        return total

    def _product(self, depth: int) -> Form:
        form = self._power(depth)
        while True:
            self._skip_spaces()
            start = self._place
            if self._take("/"):
                divisor = self._power(depth)
                if list(divisor) == [CONSTANT]:
                    form = combined({}, 1 / divisor[CONSTANT], form)
                elif divisor and self._estimates is not None:
                    form = self._applied("/", [form, divisor], start)
                else:
                    raise self._error("Only a number other than 0 can be a divisor.", start)
            elif self._take("*") or (_is_number(form) and self._starts_name()):
                other = self._power(depth)
                if _is_number(form) or _is_number(other):
                    number, rest = (form, other) if _is_number(form) else (other, form)
                    form = combined({}, number.get(CONSTANT, Fraction(0)), rest)
                else:
                    form = self._applied("*", [form, other], start)
            else:
                return form

    def _power(self, depth: int) -> Form:
        base = self._operand(depth)
        start = self._place
        if self._take("^") or self._take("**"):
            return self._applied("^", [base, self._power(depth + 1)], start)
        return base

    def _applied(self, operation: str, operands: list[Form], start: int) -> Form:
        """The tangent of an operation at the estimates."""
        varying = [form for form in operands if not _is_number(form)]
        if varying and self._estimates is None:
            raise self._error("This is not linear. gm.contrast takes such expressions.", start)
        self._arguments += varying
        points = list(map(self._value_of, operands))
        with np.errstate(all="ignore"):
            if len(operands) == 1:
                value, slopes = UNARY[operation](*points), [UNARY_SLOPES[operation](*points)]
            else:
                value = BINARY[operation](*points)
                slopes = [partial(*points) for partial in BINARY_SLOPES[operation]]
        changes = [
            each for each in zip(slopes, points, operands, strict=True) if each[2] in varying
        ]
        if not np.isfinite(np.hstack([value, *(slope for slope, _, _ in changes)])).all():
            if not varying:
                raise self._error("This is not a finite number.", start)
            self._is_defined = False
            return varying[0]
        tangent = combined({}, Fraction(float(value)), {CONSTANT: Fraction(1)})
        for slope, point, form in changes:
            departure = combined(form, -Fraction(point), {CONSTANT: Fraction(1)})
            tangent = combined(tangent, Fraction(float(slope)), departure)
        return tangent

    def _value_of(self, form: Form) -> Any:
        estimates = self._estimates or ()
        terms = (m if j == CONSTANT else m * Fraction(estimates[j]) for j, m in form.items())
        try:
            return np.float64(sum(terms))
        except OverflowError:
            raise self._error("This is too large.") from None

    def _operand(self, depth: int) -> Form:
        self._skip_spaces()
        start = self._place
        if depth > _DEEPEST:
            raise self._error("This is nested too deeply.")
        column, stop = self._longest_name()
        number = _NUMBER.match(self._text, start)
        if number and number.end() >= stop:
            self._place = number.end()
            value = float(number[0])
            if math.isinf(value):
                raise self._error("This number is too large.", start)
            # By way of its shortest spelling, so that 0.1 + 0.2 is 0.3.
            return {CONSTANT: Fraction(repr(value))} if value else {}
        if stop > start:
            self._place = stop
            return {column: Fraction(1)}
        if sign := self._sign():
            return combined({}, Fraction(sign), self._power(depth + 1))
        if self._take("("):
            return self._enclosed(depth)
        if (call := _CALL.match(self._text, start)) and call[1] in UNARY_SLOPES:
            self._place = call.end()
            return self._applied(call[1], [self._enclosed(depth)], start)
        raise self._unknown()

    def _enclosed(self, depth: int) -> Form:
        form = self._sum(depth + 1)
        if not self._take(")"):
            raise self._error("A closing parenthesis is needed here.")
        return form

    def _sign(self) -> int:
        return 1 if self._take("+") else -1 if self._take("-") else 0

    def _starts_name(self) -> bool:
        """For `2 x`, which is `2 * x`."""
        return self._longest_name()[1] > self._place and not self._text.startswith(
            ("+", "-"), self._place
        )

    def _longest_name(self) -> tuple[int, int]:
        """Its column and where it ends, which is here if there is none."""
        start = self._place
        matches = (
            # Of two names that differ only in their spaces, the one that is spelt exactly wins.
            (_end_of(name, self._text, start), self._text.startswith(name, start), column)
            for column, name in enumerate(self._names)
        )
        stop, _, column = max(matches, default=(start, False, CONSTANT))
        if stop > start:
            return column, stop
        quoted = _QUOTED.match(self._text, self._place)
        if quoted and quoted[1] in self._names:
            return self._names.index(quoted[1]), quoted.end()
        return CONSTANT, self._place

    def _unknown(self) -> FormulaError:
        start = self._place
        word = _QUOTED.match(self._text, start) or _WORD.match(self._text, start)
        if word is None or word[0] in "*/^=,)":
            return self._error("A coefficient or a number is needed here.")
        self._place = word.end()
        name = word[0].strip("`")
        known = choices(name, self._names, "coefficients")
        if whole := [label for label in self._terms if label not in self._names]:
            known += f" These terms may be tested whole: {listing(map(repr, whole))}."
        return self._error(f"The fit has no coefficient {name!r}.{known}", start)

    def _skip_spaces(self) -> None:
        while self._text[self._place : self._place + 1].isspace():
            self._place += 1

    def _take(self, symbol: str) -> bool:
        self._skip_spaces()
        found = self._text.startswith(symbol, self._place)
        self._place += len(symbol) * found
        return found

    def _error(self, message: str, start: int | None = None) -> FormulaError:
        place = Span(self._place if start is None else start, self._place)
        return formula_error(self._text, place, message)


def _is_number(form: Form) -> bool:
    return form.keys() <= {CONSTANT}


def _end_of(name: str, text: str, start: int) -> int:
    """Where `name` ends if it is at `start`, or else `start`. Spaces in parentheses are free."""
    place, depth = start, 0
    if text.startswith(name, start):
        place += len(name)
    else:
        for character in name:
            if depth > 0 and character == " ":
                continue
            while depth > 0 and text.startswith(" ", place):
                place += 1
            if not text.startswith(character, place):
                return start
            place += 1
            depth += (character == "(") - (character == ")")
    return start if _NAME_GOES_ON.match(text, place) else place
