"""A table as journals print it: bands of labelled rows between rules, with notes below."""

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from gramian.layout.document import Grid, Ruled


class Number(NamedTuple):
    """A number that has been formatted. It may be in parentheses."""

    text: str
    stars: str = ""

    def halves(self) -> tuple[str, str]:
        """What stands before its decimal point, and the rest of it without the stars."""
        whole = re.split(r"[.e)]", self.text)[0]
        return whole, self.text[len(whole) :]


type Cell = str | Number
type Row = tuple[str, Sequence[Cell]]

type Formatter = Callable[[Sequence[Cell]], Sequence[str]]
"""Of a whole column, since its numbers are to line up."""

_RULE = "1px solid currentColor"


@dataclass(frozen=True)
class Bands:
    bands: Sequence[Sequence[Row]]
    """The first row of the first has the columns' headings."""

    notes: Sequence[str]

    @property
    def starts(self) -> list[int]:
        """The first row of each band after the first."""
        return list(accumulate(map(len, self.bands[:-1])))

    def formatted(self, formatter: Formatter) -> list[tuple[str, ...]]:
        """Every row, with its label as the first cell."""
        rows = [(label, *cells) for band in self.bands for label, cells in band]
        return list(zip(*map(formatter, zip(*rows, strict=True)), strict=True))

    def text(self) -> str:
        """Without the notes, like `html`."""
        header, *rows = (
            [label, *(f" {cell} " for cell in cells)]
            for label, *cells in self.formatted(on_decimal_points)
        )
        rules = [start - 1 for start in self.starts]
        return Ruled([Grid(header, rows, centred=range(1, len(header)), rules_above=rules)]).text()

    def html(self) -> str:
        def row(place: int, label: str, *cells: str) -> str:
            tag = "td" if place else "th"
            style = "padding: 0.15em 0.6em" + f"; border-top: {_RULE}" * (place in ruled)
            sides = [("left", label), *(("center", cell) for cell in cells)]
            tagged = (f'<{tag} style="text-align: {s}; {style}">{c}</{tag}>' for s, c in sides)
            # A notebook's stripes would part each estimate from its standard error.
            return f'<tr style="background: none">{"".join(tagged)}</tr>'

        ruled = {0, *self.starts}
        head, *body = (row(place, *cells) for place, cells in enumerate(self.formatted(_in_html)))
        return "\n".join(
            [
                f'<table style="border-collapse: collapse; border-bottom: {_RULE}; '
                'margin: 0 0 0.4em; font-variant-numeric: tabular-nums">',
                f'<thead style="border: none">{head}</thead>',
                "<tbody>",
                *body,
                "</tbody>\n</table>",
            ]
        )


def on_decimal_points(column: Sequence[Cell]) -> list[str]:
    """The numbers are padded to one width, so that they stay in line when they are centred."""
    before, after = _widths(column)

    def padded(number: Number) -> str:
        whole, rest = number.halves()
        return whole.rjust(before) + (rest + number.stars).ljust(after)

    return [cell if isinstance(cell, str) else padded(cell) for cell in column]


def _widths(column: Sequence[Cell]) -> tuple[int, int]:
    """The most characters that a number has before its decimal point, and from there on."""
    numbers = [(*cell.halves(), cell.stars) for cell in column if isinstance(cell, Number)]
    return (
        max((len(whole) for whole, _, _ in numbers), default=0),
        max((len(rest + stars) for _, rest, stars in numbers), default=0),
    )


def _in_html(column: Sequence[Cell]) -> list[str]:
    """Each half of a number has a box of one width, so it needs no monospaced font to line up."""
    before, after = _widths(column)

    def box(text: str, side: str, digits: int) -> str:
        style = f"display: inline-block; width: {digits}ch; text-align: {side}"
        return f'<span style="{style}">{html.escape(text)}</span>'

    def boxed(number: Number) -> str:
        whole, rest = number.halves()
        halves = box(whole, "right", before) + box(rest + number.stars, "left", after)
        return f'<span style="white-space: nowrap">{halves}</span>'

    return [html.escape(cell) if isinstance(cell, str) else boxed(cell) for cell in column]
