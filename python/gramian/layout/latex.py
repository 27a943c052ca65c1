"""Text and numbers as LaTeX source."""

import re

from gramian.text import one_line

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        # In LaTeX's default encoding these four come out as other characters.
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)


def escaped(text: str) -> str:
    source = re.sub("-(?=-)", "-{}", one_line(text).translate(_ESCAPES))
    # At the start of a row, these would be read as part of the line break before it.
    return "{}" + source if source.lstrip().startswith(("[", "*")) else source


def number(text: str, stars: str = "") -> str:
    """A formatted number, which may be in parentheses, as mathematics."""
    if not re.search(r"\d", text):
        return escaped(text + stars)
    scientific = re.sub(r"e([+-]\d+)", lambda found: rf"\times10^{{{int(found[1])}}}", text)
    return "$" + scientific.replace(",", "{,}") + (f"{{}}^{{{stars}}}" if stars else "") + "$"
