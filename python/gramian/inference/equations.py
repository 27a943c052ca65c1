"""Reads linear equations in a fit's coefficients. Nothing is evaluated but exact arithmetic.

A name such as `I(x^2)` or `gA-1` can hold any character, so no grammar tells it from the operators
around it. Wherever an operand may stand, the longest of the fit's names that matches is taken.
"""

import math
import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from gramian.errors import FormulaError
from gramian.formula.messages import formula_error
from gramian.formula.syntax import Span
from gramian.text import did_you_mean

type Form = dict[int, Fraction]
"""A sum of multiples of coefficients, by their columns. None of its multiples is zero."""

CONSTANT = -1
"""The column of a form's constant."""

_NUMBER = re.compile(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_QUOTED = re.compile(r"`([^`]*)`")
_WORD = re.compile(r"(?:[^-+*/=,()\s]|\([^()]*\))+|\S")
_NAME_GOES_ON = re.compile(r"[\w.:(]")

# Well within Python's own limit on recursion.
_DEEPEST = 100


class Equation(NamedTuple):
    """That `form` is zero."""

    form: Form
    text: str


def read_equations(text: str, names: Sequence[str]) -> list[Equation]:
    """Commas separate equations, `a = b = c` is two, and one with no `=` is set to zero."""
    return _Reader(text, names).equations()


def combined(left: Form, multiple: Fraction, right: Form) -> Form:
    """`left + multiple * right`."""
    total = left | {column: left.get(column, 0) + multiple * v for column, v in right.items()}
    return {column: value for column, value in total.items() if value}


class _Reader:
    def __init__(self, text: str, names: Sequence[str]) -> None:
        self._text = text
        self._names = names
        self._place = 0

    def equations(self) -> list[Equation]:
        equations = self._chain()
        while self._take(","):
            equations += self._chain()
        if self._place < len(self._text):
            raise self._error("An operator is needed here: +, -, *, / or =.")
        return equations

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
        form = self._operand(depth)
        while True:
            self._skip_spaces()
            start = self._place
            if self._take("/"):
                divisor = self._operand(depth)
                if list(divisor) != [CONSTANT]:
                    raise self._error("Only a number other than 0 can be a divisor.", start)
                form = combined({}, 1 / divisor[CONSTANT], form)
            elif self._take("*") or (_is_number(form) and self._starts_name()):
                other = self._operand(depth)
                if not (_is_number(form) or _is_number(other)):
                    raise self._error("A product of coefficients is not linear.", start)
                number, rest = (form, other) if _is_number(form) else (other, form)
                form = combined({}, number.get(CONSTANT, Fraction(0)), rest)
            else:
                return form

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
            return combined({}, Fraction(sign), self._operand(depth + 1))
        if self._take("("):
            form = self._sum(depth + 1)
            if not self._take(")"):
                raise self._error("A closing parenthesis is needed here.")
            return form
        raise self._unknown()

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
        if word is None or word[0] in "*/=,)":
            return self._error("A coefficient or a number is needed here.")
        self._place = word.end()
        name = word[0].strip("`")
        hint = did_you_mean(name, self._names, repr)
        return self._error(f"The fit has no coefficient {name!r}.{hint}", start)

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
