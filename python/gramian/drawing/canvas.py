"""What all the plots share: a figure to draw on, and their colours."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from gramian.drawing.lettering import literal, shortened
from gramian.extras import import_extra
from gramian.text import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE = "#0072b2"
RED = "#d55e00"
GREY, PALE = "#777777", "#aaaaaa"
PALETTE = (BLUE, RED, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#998800")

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


class Sheet(NamedTuple):
    """A figure of our own, or the caller's, of which only the axes that were `lent` are ours."""

    figure: Figure
    lent: Axes | None = None

    @staticmethod
    def around(ax: object) -> Sheet:
        """From the argument `ax`."""
        if not isinstance(ax, import_extra("matplotlib.axes", "plot").Axes):
            raise TypeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
        return Sheet(ax.get_figure(root=True), ax)

    @property
    def width(self) -> float:
        """In inches."""
        return self.lent.bbox.width / self.figure.dpi if self.lent else self.figure.get_figwidth()

    def add_footnote(self, sentences: Sequence[str]) -> None:
        if not sentences:
            return
        characters = max(int(self.width * _FOOTNOTE_CHARACTERS), 1)
        text = textwrap.fill(one_line(" ".join(sentences)), characters)
        style: dict[str, Any] = {"fontsize": "small", "color": GREY, **literal([text])}
        if self.lent:
            # It hangs from the x axis's lettering, wherever the layout puts that.
            style |= {"xycoords": (self.lent, self.lent.xaxis.label), "textcoords": "offset points"}
            self.lent.annotate(text, (0.5, 0), (0, -4), ha="center", va="top", **style)
        else:
            self.figure.supxlabel(text, **style)


def one_panel(ax: Axes | None, width: float, height: float, title: str) -> tuple[Sheet, Axes]:
    """The caller's `ax`, or else a new figure of this size and title."""
    if ax is not None:
        return Sheet.around(ax), ax
    figure = new_figure(width, height, title)
    return Sheet(figure), figure.subplots()


def label_axes(axes: Axes, x: str, y: str, suffix: str = "") -> None:
    """Name two axes of numbers after the user's own variables."""
    x, y = shortened(x, 32) + suffix, shortened(y, 36 - len(suffix)) + suffix
    axes.set_xlabel(x, **literal([x]))
    axes.set_ylabel(y, **literal([y]))
    space_numbers(axes)


def space_numbers(axes: Axes) -> None:
    """Few and short enough not to run into one another. Ticks that the caller chose stay."""
    from matplotlib import ticker

    for axis in (axes.xaxis, axes.yaxis):
        if isinstance(locator := axis.get_major_locator(), ticker.MaxNLocator):
            locator.set_params(nbins=6)
        if isinstance(formatter := axis.get_major_formatter(), ticker.ScalarFormatter):
            formatter.set_powerlimits((-3, 5))


def leave_blank(axes: Axes, reason: str) -> None:
    """Say why there is nothing to draw."""
    axes.set(xticks=[], yticks=[])
    text = textwrap.fill(reason, 30)
    style = {"ha": "center", "va": "center", "color": GREY, **literal([text])}
    axes.text(0.5, 0.5, text, transform=axes.transAxes, **style)
