"""A page of panels, of which some may be wider than the rest. Each takes the first room for it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from gramian.drawing.canvas import Sheet, new_figure
from gramian.drawing.level_ticks import LevelTicks
from gramian.text import counted, listing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Six rows of four.
MOST_PANELS = 24

# In inches: a panel alone and among others, and what of its width the y axis's lettering takes.
_ALONE, _AMONG, _MARGIN = (7, 4.4), (3.3, 2.7), 0.75
_WIDEST = 20


class Panel(NamedTuple):
    axes: Axes

    width: float
    """Of its x axis, in inches. The layout is not settled until it is drawn, so this is a guess."""


def panel_grid(
    ticks: Sequence[LevelTicks | None], title: str, ax: Axes | None, argument: str
) -> tuple[Sheet, list[Panel]]:
    """`ticks` has those of each panel whose axis is of levels. `argument` chooses the panels."""
    count = len(ticks)
    if ax is not None:
        sheet = Sheet.around(ax)
        if count > 1:
            raise ValueError(f"ax holds one panel, and there are {count}. Choose with {argument}=.")
        return sheet, [Panel(ax, sheet.width)]
    width, height = _ALONE if count == 1 else _AMONG
    needs = [_MARGIN + (each.width if each else 0) for each in ticks]
    columns = 2 if count == 4 else min(count, 3 if count <= 9 else 4)
    page = max(columns * width, min(max(needs), _WIDEST))
    columns = 1 if count == 1 else round(page / width)
    width = page / columns

    places, used, depths = [], [0] * count, dict[int, float]()
    for own, need in zip(ticks, needs, strict=True):
        span = min(math.ceil(need / width), columns)
        row = next(row for row, taken in enumerate(used) if taken + span <= columns)
        places.append((row, used[row], span))
        depths[row] = max(depths.get(row, 0), own.depth(span * width - _MARGIN) if own else 0)
        used[row] += span
    figure = new_figure(page, 0.8 + len(depths) * height + sum(depths.values()), title)
    grid = figure.add_gridspec(len(depths), columns)
    return Sheet(figure), [
        Panel(figure.add_subplot(grid[row, start : start + span]), span * width - _MARGIN)
        for row, start, span in places
    ]


def note_of_rest(names: Sequence[str], argument: str) -> list[str]:
    """Of the panels beyond `MOST_PANELS`."""
    if not (rest := names[MOST_PANELS:]):
        return []
    more = counted(len(rest), "more panel")
    return [f"There is no room for {more} ({listing(rest, 4)}): choose with {argument}=."]
