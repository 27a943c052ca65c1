"""The parts of a message that teach: a caret under the place, and the nearest names."""

import difflib
import unicodedata
from collections.abc import Callable, Iterable

from gramian.errors import FormulaError
from gramian.formula.syntax import Span

# Characters shown before, under and after the carets; three times this fits a terminal's line.
_CONTEXT = 30


def pointing_at(formula: str, place: Span, message: str) -> str:
    """`message`, then the formula (or the stretch near `place`) with carets under `place`."""
    stop = min(place.stop, place.start + _CONTEXT)
    first, last = max(place.start - _CONTEXT, 0), stop + _CONTEXT
    before = ("..." if first else "") + _one_line(formula[first : place.start])
    marked = _one_line(formula[place.start : stop])
    after = _one_line(formula[stop:last]) + ("..." if last < len(formula) else "")
    carets = " " * _width(before) + "^" * max(_width(marked), 1)
    return f"{message}\n  {before}{marked}{after}\n  {carets}"


def formula_error(formula: str, place: Span, message: str) -> FormulaError:
    return FormulaError(pointing_at(formula, place, message))


def did_you_mean(wrong: str, known: Iterable[str], show: Callable[[str], str] = str) -> str:
    """A sentence, after a space, that offers the names nearest to `wrong`; or else nothing."""
    by_folded: dict[str, list[str]] = {}
    for name in known:
        by_folded.setdefault(folded(name), []).append(name)
    close = difflib.get_close_matches(folded(wrong), by_folded)
    nearest = [show(name) for key in close for name in by_folded[key]]
    return f" Did you mean {' or '.join(nearest)}?" if nearest else ""


def listing(items: Iterable[str], most: int = 8) -> str:
    """The first few items, with a count of the rest."""
    every = list(items)
    rest = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(every[:most]) + rest


def folded(text: str) -> str:
    """`text` without its case, its outer spaces and its choice of Unicode form."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _width(text: str) -> int:
    """The columns that `text` takes in a terminal."""
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if not unicodedata.combining(character)
    )
