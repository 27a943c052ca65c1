"""A report that prints as text and shows as HTML in a notebook. All of its content is text."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

from gramian.text import display_width, one_line


@dataclass(frozen=True)
class Grid:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left_aligned: Sequence[int] = (0,)

    def text(self) -> str:
        lines = [[one_line(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(display_width, column)) for column in zip(*lines, strict=True)]

        def padded(column: int, cell: str) -> str:
            gap = " " * (widths[column] - display_width(cell))
            return cell + gap if column in self.left_aligned else gap + cell

        return "\n".join(
            " ".join(padded(column, cell) for column, cell in enumerate(line)).rstrip()
            for line in lines
        )

    def html(self) -> str:
        def row(cells: Sequence[str], tag: str) -> str:
            sides = ["left" if i in self.left_aligned else "right" for i in range(len(cells))]
            tagged = (
                f'<{tag} style="text-align: {side}">{html.escape(cell)}</{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )
            return f"<tr>{''.join(tagged)}</tr>"

        body = "\n".join(row(cells, "td") for cells in self.rows)
        head = row(self.header, "th")
        return f"<table>\n<thead>{head}</thead>\n<tbody>\n{body}\n</tbody>\n</table>"


Section = Sequence[str | Grid]


@dataclass(frozen=True, repr=False)
class Document:
    """`print` it, or leave it as the last value of a notebook's cell."""

    sections: Sequence[Section]

    def __repr__(self) -> str:
        return "\n\n".join(
            "\n".join(item.text() if isinstance(item, Grid) else one_line(item) for item in section)
            for section in self.sections
            if section
        )

    def _repr_html_(self) -> str:
        def item_html(item: str | Grid) -> str:
            return item.html() if isinstance(item, Grid) else f"<div>{html.escape(item)}</div>"

        sections = "\n".join(
            '<div style="margin-bottom: 1em">' + "\n".join(map(item_html, section)) + "</div>"
            for section in self.sections
            if section
        )
        # The classes keep a notebook from reading names such as `$a$` as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">\n{sections}\n</div>'
