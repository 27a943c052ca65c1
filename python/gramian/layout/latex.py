"""Text, numbers and tables as LaTeX source."""

import operator
import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce

from gramian.layout.bands import Bands, Cell, Number
from gramian.text import display_width, one_line

# pdfLaTeX lacks Greek letters and these signs, or draws them poorly, except in mathematics.
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_SYMBOLS = {
    unicodedata.lookup(
        f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name.replace('mbda', 'mda')}"
    ): f"\\{name}"
    for name in _GREEK.split()
}
_SYMBOLS |= {"\N{MULTIPLICATION SIGN}": r"\times", "\N{MINUS SIGN}": "-"}
_SYMBOLS |= {"≤": r"\leq", "≥": r"\geq", "²": "^2", "³": "^3"}

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {symbol: f"${source}$" for symbol, source in _SYMBOLS.items()}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        # In LaTeX's default encoding these five come out as other characters.
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)

# Widths in Computer Modern, with "e" for a power of ten. They only centre a column's numbers.
_DIGIT_EMS = 0.5
_EMS = {"-": 0.78, "<": 0.78, "(": 0.39, ")": 0.39, ".": 0.28, "*": 0.41, "e": 1.8}

# Under even the narrowest table, a note's lines may have this many characters.
_LEAST_NOTE_WIDTH = 45


def escaped(text: str) -> str:
    # pdfLaTeX knows an accented letter, but not an accent that follows its letter.
    composed = unicodedata.normalize("NFC", one_line(text))
    source = re.sub("-(?=-)", "-{}", composed.translate(_ESCAPES))
    # At the start of a row, these would be read as part of the line break or the rule before it.
    return "{}" + source if source.lstrip().startswith(("[", "*")) else source


def tabular(table: Bands, *, booktabs: bool) -> str:
    top, middle, bottom = (
        (r"\toprule", r"\midrule", r"\bottomrule") if booktabs else (r"\hline",) * 3
    )
    rows = table.formatted(_column)
    lines = [" & ".join(row) + r" \\" for row in rows]
    for start in reversed(table.starts):
        lines.insert(start, middle)
    # A note that was wider than the table would stretch its last column.
    width = max(display_width(table.text().partition("\n")[0]), _LEAST_NOTE_WIDTH)
    notes = [
        rf"\multicolumn{{{len(rows[0])}}}{{l}}{{\footnotesize {escaped(line)}}} \\"
        for note in table.notes
        for line in textwrap.wrap(note, width, break_long_words=False, break_on_hyphens=False)
    ]
    begin = rf"\begin{{tabular}}{{l{'c' * (len(rows[0]) - 1)}}}"
    return "\n".join([begin, top, *lines, bottom, *notes, r"\end{tabular}", ""])


def _column(cells: Sequence[Cell]) -> list[str]:
    """The numbers line up on their decimal points, in any font and with no package.

    Each starts a box of one width, after a phantom of the glyphs that others have before the point
    and it lacks. Every digit counts as 0, since all are as wide.
    """
    numbers = [cell for cell in cells if isinstance(cell, Number)]
    glyphs = {number: Counter(re.sub(r"\d", "0", number.halves()[0])) for number in numbers}
    every = reduce(operator.or_, glyphs.values(), Counter[str]())
    after = max((_ems(number.halves()[1] + number.stars) for number in numbers), default=0)
    box = rf"\makebox[{_ems(every.elements()) + after:.1f}em][l]"

    def boxed(number: Number) -> str:
        # TeX would space out a minus sign that came after anything else.
        lacking = "".join(sorted((every - glyphs[number]).elements(), key=lambda g: g != "-"))
        phantom = rf"\phantom{{{_mathematics(lacking)}}}" if lacking else ""
        return f"{box}{{{phantom}{_mathematics(*number)}}}"

    return [escaped(cell) if isinstance(cell, str) else boxed(cell) for cell in cells]


def _ems(glyphs: Iterable[str]) -> float:
    return sum(_EMS.get(glyph, _DIGIT_EMS) for glyph in glyphs)


def _mathematics(text: str, stars: str = "") -> str:
    source = re.sub(r"e([+-]\d+)", lambda found: rf"\times10^{{{int(found[1])}}}", text)
    source = source.replace("<", "{<}")
    return "$" + source + (f"{{}}^{{{stars}}}" if stars else "") + "$"
