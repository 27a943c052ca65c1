"""Text and tables as Markdown, in GitHub's dialect."""

import re
from collections.abc import Sequence

from gramian.layout.bands import Bands, Cell, Number, on_decimal_points
from gramian.text import display_width, one_line

# Besides CommonMark's own: cells, strikethrough, mathematics, and pandoc's powers and citations.
_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~$^@]")

# The place in a line's start where a backslash keeps it from opening a list.
_LIST_MARKER = re.compile(r"^\d+(?=[.)] )|^(?=[-+] )")

# A row of dashes needs a colon at each end, and one dash.
_LEAST_WIDTH = 3


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text).strip())


def pipe_table(table: Bands) -> str:
    header, *rows = table.formatted(_column)
    first, *others = map(display_width, header)
    sides = [":" + "-" * (first - 1), *(f":{'-' * (width - 2)}:" for width in others)]
    lines = [f"| {' | '.join(row)} |" for row in (header, sides, *rows)]
    notes = [_LIST_MARKER.sub(r"\g<0>\\", escaped(note)) for note in table.notes]
    return "\n\n".join(["\n".join(lines), *notes]) + "\n"


def _column(cells: Sequence[Cell]) -> list[str]:
    """Padded to one width, so that the source reads as a table too."""
    texts = on_decimal_points(
        [escaped(c) if isinstance(c, str) else Number(*map(escaped, c)) for c in cells]
    )
    width = max(_LEAST_WIDTH, *map(display_width, texts))
    return [text + " " * (width - display_width(text)) for text in texts]
