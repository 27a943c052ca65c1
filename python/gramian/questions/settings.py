"""The values that predictors are set to, and the model's variables at those values."""

import math
from collections.abc import Iterable, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian.arguments import as_real
from gramian.arrays import Floats
from gramian.data.columns import Column, FactorColumn
from gramian.data.frame import Categories
from gramian.data.identity import as_level
from gramian.data.numpy_columns import array_column, time_column
from gramian.data.table import Table
from gramian.data.times import DAY, Clock, Nanoseconds
from gramian.data.vectors import Alignment
from gramian.errors import DataError
from gramian.formula import expressions as ex
from gramian.formula.labels import level_label
from gramian.formula.literals import LiteralError, level_named, time_of
from gramian.formula.variables import FactorVariable
from gramian.model.predictors import Piece, Predictor, Predictors
from gramian.text import choices, listing

type Stored = Mapping[str, tuple[NDArray[Any], str | None]]
"""For some columns by name, their values and their time zone."""


class Setting(NamedTuple):
    """Some values of one predictor."""

    keys: Any
    """As a result shows them."""

    labels: list[str]

    values: NDArray[Any] | None
    """As the predictor's column would hold them, if it has one."""

    codes: NDArray[np.intp] | None = None
    """Of a factor."""

    def pick(self, place: int) -> Setting:
        one = slice(place, place + 1)
        values, codes = (None if each is None else each[one] for each in (self.values, self.codes))
        return Setting(self.keys[one], self.labels[one], values, codes)


type Settings = dict[Predictor, Setting]


def settings_of(predictors: Predictors, at: Mapping[str, Any] | None) -> Settings:
    """From the argument `at`."""
    if at is not None and not isinstance(at, Mapping):
        raise TypeError(f'at must be a dict, such as {{"x": [1, 2]}}, not {type(at).__name__}.')
    settings: Settings = {}
    for name, given in (at or {}).items():
        predictor = predictors.find(str(name))
        is_one = isinstance(given, str) or not isinstance(given, Iterable)
        values = [given] if is_one else list(given)
        if predictor in settings or not values:
            raise DataError(f"at must give one or more values of {predictor.name!r}, once.")
        try:
            settings[predictor] = _given(predictor, values)
        except LiteralError as error:
            raise DataError(f"at, for {predictor.name!r}: {error}") from None
    return settings


def at_levels(predictor: Predictor, codes: Iterable[int] | None = None) -> Setting:
    """By default, all that were fitted."""
    factor = predictor.factor
    assert factor is not None
    places = np.fromiter(predictor.codes if codes is None else codes, np.intp)
    labels = [factor.levels[code] for code in places.tolist()]
    column = predictor.column
    if factor.logical or (column and column.kind == "logical"):
        truths = np.array([label == "TRUE" for label in labels], np.bool_)
        return Setting(truths, labels, truths, places)
    if column and (clock := ex.clock_of(column)):
        times = _at_times(clock, [time_of(label, clock) for label in labels])
        return times._replace(codes=places)
    is_number = column and column.kind == "number"
    values = np.array([_number_in(label) for label in labels] if is_number else labels, object)
    return Setting(np.array(values.tolist()) if is_number else values, labels, values, places)


def at_numbers(predictor: Predictor, numbers: Iterable[float]) -> Setting:
    """Times are in days."""
    assert predictor.column is not None
    values = np.fromiter(numbers, np.float64)
    if np.isnan(values).all():
        # The mean of a column that no fitted row has, which the model must allow for.
        return Setting(values, ["NA"] * len(values), values)
    if clock := ex.clock_of(predictor.column):
        return _at_times(clock, [1000 * round(days * (DAY // 1000)) for days in values.tolist()])
    return Setting(values, [level_label(value) for value in values.tolist()], values)


def with_codes(predictor: Predictor, column: ex.Column, setting: Setting) -> Setting | None:
    """From a setting of the column behind a factor. None unless each value has a fitted level."""
    assert predictor.factor is not None
    assert setting.values is not None
    table = table_with({column.name: (setting.values, column.zone)}, len(setting.values))
    codes = predictor.factor.codes_or_missing(table).astype(np.intp)
    return setting._replace(codes=codes) if np.isin(codes, predictor.codes).all() else None


def stored(settings: Iterable[tuple[Predictor, Setting]]) -> Stored:
    return {
        predictor.column.name: (setting.values, predictor.column.zone)
        for predictor, setting in settings
        if predictor.column and setting.values is not None
    }


def table_with(columns: Stored, rows: int, others: Table | None = None) -> Table:
    """These columns, in which one value may stand for every row, and then the `others`."""
    names = [*columns, *(name for name in (others.names if others else ()) if name not in columns)]

    def read(position: int) -> Column:
        if others and (name := names[position]) not in columns:
            return others.column(name)
        values, zone = columns[names[position]]
        if len(values) == 1 and isinstance(label := values[0], str):
            categories = Categories(np.zeros(rows, np.int8), (label,))
            return FactorColumn(rows, lambda: categories, is_text=True)
        values = np.broadcast_to(values, rows)
        if values.dtype.kind in "Mm":
            return time_column(values, None, names[position], zone)
        return array_column(values, None, names[position])

    return Table(names, read, Alignment.of("at", rows))


def columns_at(predictors: Predictors, piece: Piece, settings: Settings) -> Floats:
    """The piece's columns, after an axis for the settings of each of the predictors behind it."""
    variable = piece.variable
    behind = predictors.of_variable[variable.label]
    shape = [len(settings[each].labels) for each in behind]
    if behind[0].factor is variable:
        return coded(piece, settings[behind[0]].codes)
    places = np.indices(shape).reshape(len(shape), -1)
    own = stored((each, settings[each]) for each in behind)
    spread = {n: (v[at], zone) for (n, (v, zone)), at in zip(own.items(), places, strict=True)}
    table = table_with(spread, math.prod(shape))

    def refuse(rows: NDArray[np.bool_], fault: str) -> None:
        if rows.any():
            pairs = zip(behind, places[:, rows.argmax()], strict=True)
            where = listing(f"{each.name} is {settings[each].labels[at]}" for each, at in pairs)
            raise DataError(f"{variable.label} {fault} where {where}.")

    if isinstance(variable, FactorVariable):
        codes = variable.codes_or_missing(table)
        is_fitted = np.isin(codes, piece.codes)
        refuse(~is_fitted, "has no level that was fitted")
        columns = coded(piece, codes)
    else:
        columns = np.column_stack(variable.evaluate(table, 0, table.rows))
        refuse(~np.isfinite(columns).all(axis=1), "is infinite or undefined")
    return columns.reshape(*shape, -1)


def coded(piece: Piece, codes: Any) -> Floats:
    """A factor's columns, with a row for each of these codes."""
    indicators: Floats = np.equal.outer(codes, piece.codes).astype(np.float64)
    if piece.coding == _core.Coding.sum:
        return indicators[:, :-1] - indicators[:, -1:]
    return indicators[:, 1:] if piece.coding == _core.Coding.treatment else indicators


def _given(predictor: Predictor, values: list[Any]) -> Setting:
    if factor := predictor.factor:
        known = dict(zip(predictor.levels, predictor.codes, strict=True))
        labels = [level_named(_literal(value), factor.expression) for value in values]
        if not all(label in known for label in labels) and predictor.column is None:
            computed = _through_expression(predictor, factor, values)
            if computed is not None:
                return computed
        for value, label in zip(values, labels, strict=True):
            if label not in known:
                raise DataError(
                    f"The factor {predictor.name} has no level {_literal(value)!r}."
                    + choices(str(label), known, "levels")
                )
        return at_levels(predictor, [known[str(label)] for label in labels])
    assert predictor.column is not None
    if clock := ex.clock_of(predictor.column):
        return _at_times(clock, [time_of(_literal(value), clock) for value in values])
    numbers = [float(v) if isinstance(v, bool | np.bool_ | Decimal) else as_real(v) for v in values]
    for value, number in zip(values, numbers, strict=True):
        if not math.isfinite(number):
            raise LiteralError(f"{value!r} is not a finite number.")
    setting = at_numbers(predictor, numbers)
    return setting._replace(keys=np.array(values)) if set(map(type, values)) == {int} else setting


def _through_expression(
    predictor: Predictor, factor: FactorVariable, values: list[Any]
) -> Setting | None:
    """Values of `x` for a factor such as `cut(x, 3)`. None unless each gives a fitted level."""
    column, *others = ex.leaves_of(factor.expression).values()
    if others:
        return None
    if column.kind == "factor":
        texts = np.array([level_label(_literal(value)) for value in values], object)
        setting = Setting(texts, texts.tolist(), texts)
    else:
        try:
            setting = _given(Predictor(predictor.name, column), values)
        except LiteralError:
            return None
    return with_codes(predictor, column, setting)


def _literal(value: Any) -> Any:
    # ISO text keeps the offset, which a level's name leaves out.
    return value.isoformat() if isinstance(value, datetime) else as_level(value)


def _at_times(clock: Clock, times: list[Nanoseconds]) -> Setting:
    unit, tick = ("ns", 1) if any(time % 1000 for time in times) else ("us", 1000)
    kind = "M" if clock.kind == "date" else "m"
    values = np.array([int(time // tick) for time in times]).view(f"{kind}8[{unit}]")
    return Setting(clock.as_pandas(times), list(map(clock.label, times)), values)


def _number_in(label: str) -> Any:
    return as_level(Decimal(label))
