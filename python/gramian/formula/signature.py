"""Formulas that learn nothing from the rows, and so are bound once for each kind of table."""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple, NoReturn

from gramian.data.frame import Frame, Kind
from gramian.errors import DataError, FormulaError, collecting_warnings
from gramian.formula.binding import bind, names_in_reach
from gramian.formula.terms import ModelTerms

# Loops over folds, groups or resamples fit the same few formulas again and again.
CACHED_SIGNATURES = 32


class Signature(NamedTuple):
    """A formula, and all that it can see of a table but the rows."""

    formula: str
    names: tuple[str, ...]
    """What the formula mentions, and what its `.` stands for."""

    dot_columns: tuple[str, ...]
    kinds: tuple[Kind | None, ...]
    """For each name; None where it is no column."""

    zones: tuple[str | None, ...] = ()
    """For each name, if any is a date."""


def signature_of(formula: str, frame: Frame, exclude: Collection[str]) -> Signature | None:
    """None if a column cannot be read, which `bind` will report in its turn."""
    names, dot_columns = names_in_reach(formula, frame, exclude)
    try:
        kinds = tuple([frame.kind(name) if name in frame else None for name in names])
    except DataError:
        return None
    if "date" not in kinds:
        return Signature(formula, names, dot_columns, kinds)
    zones = tuple([frame.zone(name) if name in frame else None for name in names])
    return Signature(formula, names, dot_columns, kinds, zones)


@lru_cache(CACHED_SIGNATURES)
def terms_of(signature: Signature) -> ModelTerms | None:
    """What `bind` gives for any table of this signature; None if it needs rows, warns or raises.

    It is shown nothing but the signature, so what is kept cannot be out of date.
    """
    frame = _WithoutRows(signature)
    try:
        with collecting_warnings() as warnings:
            terms = bind(signature.formula, frame)
    except _RowsNeededError, DataError, FormulaError:
        return None
    return None if warnings else terms


class _RowsNeededError(Exception):
    pass


class _WithoutRows:
    """Implements `Frame`. Only what `.` stands for is listed."""

    index_names = ()

    def __init__(self, signature: Signature) -> None:
        self.names = signature.dot_columns
        pairs = zip(signature.names, signature.kinds, strict=True)
        self._kinds = {name: kind for name, kind in pairs if kind is not None}
        self._zones = dict(zip(signature.names, signature.zones, strict=False))

    def __contains__(self, name: str) -> bool:
        return name in self._kinds

    def kind(self, name: str) -> Kind:
        return self._kinds[name]

    def zone(self, name: str) -> str | None:
        return self._zones.get(name)

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise _RowsNeededError

    is_text = numbers = storage = exact = categories = stored_categories = row_label = _refuse

    @property
    def rows(self) -> int:
        raise _RowsNeededError
