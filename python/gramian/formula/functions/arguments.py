"""Match a call's arguments to a function's parameters, as R does, and read them as options."""

import math
from collections.abc import Sequence

from gramian.formula import syntax
from gramian.formula.scope import Scope
from gramian.formula.values import MAX_COUNT
from gramian.text import did_you_mean


class Arguments:
    """Keywords match first, whole or by a unique prefix; the other arguments fill in by position.

    `positional` and `named` list the parameters that may, and may not, be given by position.
    """

    def __init__(
        self, scope: Scope, call: syntax.Call, positional: Sequence[str], named: Sequence[str] = ()
    ) -> None:
        self._scope = scope
        self._call = call
        self._function = f"{call.function.name}()"
        self._given: dict[str, syntax.Node] = {}
        for argument in call.arguments:
            if argument.keyword is not None:
                parameter = self._parameter(argument, argument.keyword, [*positional, *named])
                self._given[parameter] = argument.value
        unfilled = (parameter for parameter in positional if parameter not in self._given)
        for argument in call.arguments:
            if argument.keyword is None:
                vacancy = next(unfilled, None)
                if vacancy is None:
                    usage = ", ".join([*positional, *(f"{name} =" for name in named)])
                    message = f"One argument too many for {call.function.name}({usage})."
                    raise scope.error(argument, message)
                self._given[vacancy] = argument.value

    def __contains__(self, parameter: str) -> bool:
        return parameter in self._given

    def __getitem__(self, parameter: str) -> syntax.Node:
        if parameter not in self._given:
            message = f"{self._function} needs its argument {parameter}."
            raise self._scope.error(self._call, message)
        return self._given[parameter]

    def number(self, parameter: str) -> float:
        node = self[parameter]
        numbers = self._scope.numbers(node)
        if len(numbers) != 1 or not math.isfinite(numbers[0]):
            raise self._scope.error(node, f"{parameter} must be one finite number.")
        return numbers[0]

    def count(self, parameter: str, default: int | None = None, least: int = 1) -> int:
        if default is not None and parameter not in self:
            return default
        number = self.number(parameter)
        if not (number.is_integer() and least <= number <= MAX_COUNT):
            message = f"{parameter} must be a whole number from {least} to {MAX_COUNT:,}."
            raise self._scope.error(self[parameter], message)
        return int(number)

    def flag(self, parameter: str, default: bool) -> bool:
        if parameter not in self:
            return default
        values = self._scope.constants(self[parameter])
        if values not in ((True,), (False,)):
            raise self._scope.error(self[parameter], f"{parameter} must be TRUE or FALSE.")
        return bool(values[0])

    def _parameter(self, argument: syntax.Argument, keyword: str, parameters: list[str]) -> str:
        matches = [name for name in parameters if name.startswith(keyword)]
        if keyword in matches:
            matches = [keyword]
        if len(matches) != 1:
            hint = did_you_mean(keyword, parameters) or f" It takes {', '.join(parameters)}."
            raise self._scope.error(argument, f"{self._function} has no argument {keyword}.{hint}")
        if matches[0] in self._given:
            raise self._scope.error(argument, f"The argument {matches[0]} is given twice.")
        return matches[0]


def unnamed_arguments(scope: Scope, call: syntax.Call, least: int) -> list[syntax.Node]:
    """The arguments of a function that takes any number of them."""
    name = call.function.name
    for argument in call.arguments:
        if argument.keyword is not None:
            raise scope.error(argument, f"{name}() takes no named arguments.")
    if len(call.arguments) < least:
        raise scope.error(call, f"{name}() needs {least} or more arguments.")
    return [argument.value for argument in call.arguments]
