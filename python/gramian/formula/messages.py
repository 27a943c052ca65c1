"""Messages with carets under their place in the formula."""

from gramian.errors import FormulaError
from gramian.formula.syntax import Span
from gramian.text import display_width, one_line

# Characters shown before, under and after the carets; three times this fits a terminal's line.
_CONTEXT = 30


def pointing_at(formula: str, place: Span, message: str) -> str:
    """`message`, then the formula (or the stretch near `place`) with carets under `place`."""
    stop = min(place.stop, place.start + _CONTEXT)
    first, last = max(place.start - _CONTEXT, 0), stop + _CONTEXT
    before = ("..." if first else "") + one_line(formula[first : place.start])
    marked = one_line(formula[place.start : stop])
    after = one_line(formula[stop:last]) + ("..." if last < len(formula) else "")
    carets = " " * display_width(before) + "^" * max(display_width(marked), 1)
    return f"{message}\n  {before}{marked}{after}\n  {carets}"


def formula_error(formula: str, place: Span, message: str) -> FormulaError:
    error = FormulaError(pointing_at(formula, place, message))
    error.place = place.start, place.stop
    return error
