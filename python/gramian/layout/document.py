"""A report that prints as text and shows as HTML in a notebook. All of its content is text."""

import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gramian.text import display_width, one_line


@dataclass(frozen=True)
class Grid:
    header: Sequence[str]
    """Empty if there is none."""

    rows: Sequence[Sequence[str]]
    left_aligned: Sequence[int] = (0,)
    centred: Sequence[int] = ()
    least_widths: Sequence[int] = ()
    rules_above: Sequence[int] = ()
    """The rows that have a line over them."""

    def text(self, least_width: int = 0) -> str:
        """The first column takes up whatever is needed to reach `least_width`."""
        heading = [self.header] if self.header else []
        lines = [[one_line(cell) for cell in row] for row in (*heading, *self.rows)]
        widths = [max(map(display_width, column)) for column in zip(*lines, strict=True)]
        for column, least in enumerate(self.least_widths):
            widths[column] = max(widths[column], least)
        width = sum(widths) + len(widths) - 1
        if width < least_width:
            widths[0] += least_width - width

        def padded(column: int, cell: str) -> str:
            gap = widths[column] - display_width(cell)
            before = {"left": 0, "center": gap // 2, "right": gap}[self._side(column)]
            return " " * before + cell + " " * (gap - before)

        texts = [
            " ".join(map(padded, range(len(line)), line, strict=True)).rstrip() for line in lines
        ]
        for row in sorted(self.rules_above, reverse=True):
            texts.insert(len(heading) + row, "-" * max(width, least_width))
        return "\n".join(texts)

    def html(self) -> str:
        def row(cells: Sequence[str], tag: str, is_ruled: bool = False) -> str:
            rule = "; border-top: 1px solid" * is_ruled
            tagged = (
                f'<{tag} style="text-align: {self._side(column)}{rule}">'
                f"{html.escape(cell.strip())}</{tag}>"
                for column, cell in enumerate(cells)
            )
            return f"<tr>{''.join(tagged)}</tr>"

        body = "\n".join(row(r, "td", i in self.rules_above) for i, r in enumerate(self.rows))
        head = f"<thead>{row(self.header, 'th')}</thead>\n" if self.header else ""
        return f"<table>\n{head}<tbody>\n{body}\n</tbody>\n</table>"

    def _side(self, column: int) -> str:
        if column in self.centred:
            return "center"
        return "left" if column in self.left_aligned else "right"


@dataclass(frozen=True)
class Ruled:
    """Grids one above another, at one width, between double lines."""

    grids: Sequence[Grid]
    title: str = ""

    def text(self) -> str:
        lines = (line for grid in self.grids for line in grid.text().split("\n"))
        width = max(map(display_width, lines))
        rule = "=" * width
        title = [self.title.center(width).rstrip()] if self.title else []
        return "\n".join([*title, *(f"{rule}\n{grid.text(width)}" for grid in self.grids), rule])

    def html(self) -> str:
        title = [f"<div><b>{html.escape(self.title)}</b></div>"] if self.title else []
        return "\n".join([*title, *(grid.html() for grid in self.grids)])


@dataclass(frozen=True)
class Rendered:
    """A part that something else lays out, and escapes."""

    text: Callable[[], str]
    html: Callable[[], str]


_Item = str | Grid | Ruled | Rendered
Section = Sequence[_Item]


@dataclass(frozen=True, repr=False)
class Document:
    """A report, such as `Fit.summary` gives. It prints as text, and shows as HTML in a notebook."""

    sections: Sequence[Section]

    def __repr__(self) -> str:
        return "\n\n".join(
            "\n".join(one_line(item) if isinstance(item, str) else item.text() for item in section)
            for section in self.sections
            if section
        )

    def _repr_html_(self) -> str:
        def item_html(item: _Item) -> str:
            return f"<div>{html.escape(item)}</div>" if isinstance(item, str) else item.html()

        sections = "\n".join(
            '<div style="margin-bottom: 1em">' + "\n".join(map(item_html, section)) + "</div>"
            for section in self.sections
            if section
        )
        # The classes keep a notebook from reading names such as `$a$` as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">\n{sections}\n</div>'


class Printable:
    """A result that prints as text, and shows as HTML in a notebook."""

    def _document(self) -> Document:
        raise NotImplementedError

    def __repr__(self) -> str:
        return repr(self._document())

    def _repr_html_(self) -> str:
        return self._document()._repr_html_()
