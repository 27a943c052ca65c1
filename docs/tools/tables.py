"""Reads and rewrites the tables of a Markdown page, which is where each measured figure is kept."""

import re
from collections.abc import Sequence
from pathlib import Path

DOCS = Path(__file__).parents[1]


def _find(text: str, heading: str) -> re.Match[str]:
    """The first table between this heading and the next, as group 1."""
    pattern = rf"^#+ {re.escape(heading)}\n(?:(?![#|]).*\n)*((?:\|.*\n)+)"
    if match := re.search(pattern, text, re.MULTILINE):
        return match
    raise LookupError(f"There is no table under the heading {heading!r}.")


def read_table(page: Path, heading: str) -> list[dict[str, str]]:
    """Each row's cells, by the names of their columns."""
    lines = _find(page.read_text(encoding="utf-8"), heading)[1].splitlines()
    names, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in lines)
    return [dict(zip(names, row, strict=True)) for row in rows]


def write_table(page: Path, heading: str, rows: Sequence[dict[str, str]]) -> None:
    """Puts these rows in place of the table."""
    text = page.read_text(encoding="utf-8")
    start, stop = _find(text, heading).span(1)
    lines = [f"| {' | '.join(cells)} |\n" for cells in (rows[0], *(row.values() for row in rows))]
    lines.insert(1, "|---" * len(rows[0]) + "|\n")
    page.write_text(text[:start] + "".join(lines) + text[stop:], encoding="utf-8")
