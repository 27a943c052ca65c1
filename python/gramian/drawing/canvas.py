"""What all the plots share: a figure to draw on, and their colours."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gramian.drawing.lettering import literal, shortened
from gramian.extras import import_extra
from gramian.text import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE = "#0072b2"
RED = "#d55e00"
GREY = "#777777"

# What fits in an inch, with room to spare, at the sizes of a title and of a footnote.
_TITLE_CHARACTERS = 10
_FOOTNOTE_CHARACTERS = 14


def new_figure(width: float, height: float, title: str = "") -> Figure:
    """The sizes are in inches. This is where matplotlib is first imported."""
    import_extra("matplotlib.figure", "plot")
    from gramian.drawing.figure import StandaloneFigure

    figure = StandaloneFigure(figsize=(width, height), layout="constrained")
    if title := shortened(" ".join(title.split()), int(width * _TITLE_CHARACTERS)):
        figure.suptitle(title, fontsize="medium", fontweight="bold", **literal([title]))
    return figure


def add_footnote(figure: Figure, sentences: Sequence[str]) -> None:
    if sentences:
        width = int(figure.get_figwidth() * _FOOTNOTE_CHARACTERS)
        text = textwrap.fill(one_line(" ".join(sentences)), width)
        figure.supxlabel(text, fontsize="small", color=GREY, **literal([text]))


def leave_blank(axes: Axes, reason: str) -> None:
    """Say why there is nothing to draw."""
    axes.set(xticks=[], yticks=[])
    text = textwrap.fill(reason, 36)
    axes.text(0.5, 0.5, text, transform=axes.transAxes, ha="center", va="center", color=GREY)
