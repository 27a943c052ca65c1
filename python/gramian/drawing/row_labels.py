"""The names of the extreme rows, beside their dots and clear of one another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from gramian.arrays import Floats
from gramian.drawing.canvas import BLUE, GREY
from gramian.drawing.lettering import literal, shortened
from gramian.text import display_width

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CHARACTERS = 24

# In points. The layout is not settled until the figure is drawn, so these are estimates.
_SHAPE = np.array([72, 52])  # A panel's size, for each inch of its width.
_FONT, _CHARACTER, _LINE, _GAP = 8, 5.2, 10, 4


def label_rows(
    axes: Axes, x: Floats, y: Floats, names: Sequence[str], inches: float = 3.75
) -> None:
    """Call this once the limits are final. Each label is on the side with more room."""
    panel = inches * _SHAPE
    axes.plot(x, y, "o", color=BLUE, markersize=4, mew=0, scalex=False, scaley=False, gid="extreme")
    corner, size = axes.viewLim.p0, axes.viewLim.size
    places = (np.column_stack([x, y]) - corner) / size * panel
    # Each is (left, right, height). A label must not cover another labelled dot.
    taken = [(across - 1, across + 1, up) for across, up in places]
    for point, (across, up), name in zip(zip(x, y, strict=True), places, names, strict=True):
        text = shortened(name, _MOST_CHARACTERS)
        width = _CHARACTER * display_width(text)
        roomy = 1 if across < panel[0] / 2 else -1
        inward = 1 if up < panel[1] / 2 else -1
        choices = [
            (side, lines * _LINE * inward, across + side * _GAP - width * (side < 0))
            for lines in range(6)
            for side in (roomy, -roomy)
        ]
        free = (
            (side, rise, left)
            for side, rise, left in choices
            if 0 <= left <= panel[0] - width
            and not any(
                left < end and start < left + width and abs(up + rise - height) < 0.9 * _LINE
                for start, end, height in taken
            )
        )
        side, rise, left = next(free, choices[0])
        taken.append((left, left + width, up + rise))
        leader = {"arrowstyle": "-", "color": GREY, "lw": 0.5, "shrinkA": 0, "shrinkB": 2}
        axes.annotate(
            text,
            point,
            (side * _GAP, rise),
            textcoords="offset points",
            arrowprops=leader | {"relpos": (side < 0, 0.5)} if rise else None,
            ha="left" if side > 0 else "right",
            va="center",
            fontsize=_FONT,
            bbox={"facecolor": "white", "alpha": 0.6, "linewidth": 0, "pad": 0.5},
            in_layout=False,
            gid="row label",
            **literal([text]),
        )
