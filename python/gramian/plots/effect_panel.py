"""One predictor's panel: the adjusted rows, under curves with bands or means with intervals."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gramian.arrays import Floats
from gramian.data.times import Clock
from gramian.drawing.canvas import BLUE, PALE, PALETTE, RED, label_axes, leave_blank
from gramian.drawing.cloud import MOST_DOTS, draw_dots, draw_rows
from gramian.drawing.lettering import distinctly_shortened, inches_for, literal, shortened
from gramian.drawing.level_ticks import LevelTicks
from gramian.drawing.panel_grid import Panel
from gramian.extras import import_extra
from gramian.formula import expressions as ex
from gramian.plots.effect import Effect
from gramian.plots.predictor_rows import PredictorRows
from gramian.text import counted, listing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DASHES, _MARKERS = ("-", "--", ":"), "os^"
MOST_CURVES = len(PALETTE) * len(_DASHES)

# The share of a level's unit of the axis that its rows take, and of each cell's part of that.
_LEVEL_SHARE, _CELL_SHARE = 0.8, 0.7

# Multiples of the golden ratio spread the rows evenly, and the same way each time.
_GOLDEN = (5**0.5 - 1) / 2

_DARK = "#222222"


class EffectPanel(NamedTuple):
    x: PredictorRows
    by: PredictorRows | None
    effect: Effect

    margins: Floats | None
    """Half the width of each mean's interval."""

    counts: Floats | None
    """Each row's frequency."""

    shows_rows: bool

    def draw(self, panel: Panel, response: str) -> list[str]:
        """Returns notes on what could not be shown."""
        axes, x, effect = panel.axes, self.x, self.effect
        clock = x.column and ex.clock_of(x.column)
        label_axes(axes, x.name + " (days)" * bool(clock and clock.kind == "duration"), response)
        if np.isnan(effect.means).all():
            causes = "is aliased, or an interaction of it has empty cells"
            leave_blank(axes, f"Not estimable: {shortened(x.name)} {causes}.")
            return []
        notes = []
        if x.column and len(effect.nodes) > 2:
            self._draw_curves(axes, _date_axis(axes, clock) if clock else 0)
        else:
            notes += self._draw_levels(panel)
        if self.by:
            self._draw_legend(panel, self.by)
        if not self.shows_rows:
            return notes
        self._limit_height(axes)
        if lost := len(effect.is_placed) - np.count_nonzero(~np.isnan(effect.y)):
            rows = counted(int(lost), "row")
            notes.append(f"Not drawn against {x.name}, for lack of a value or a mean: {rows}.")
        return notes

    def _style(self, curve: int) -> dict[str, Any]:
        if not self.by:
            return {"color": RED, "linestyle": "-", "marker": "o"}
        turn, colour = divmod(curve, len(PALETTE))
        return {"color": PALETTE[colour], "linestyle": _DASHES[turn], "marker": _MARKERS[turn]}

    def _draw_rows(self, axes: Axes, x: Floats, levels: int | None = None) -> None:
        if not self.shows_rows:
            return
        effect = self.effect
        known = ~np.isnan(effect.y)
        x, y, curves = x[known], effect.y[known], effect.curves[known]
        if self.by and len(x) <= MOST_DOTS:
            for curve in range(len(effect.points)):
                own = curves == curve
                draw_dots(axes, x[own], y[own], self._style(curve)["color"], among=len(x))
        elif len(x):
            counts = None if self.counts is None else self.counts[known]
            draw_rows(axes, x, y, counts, colour=PALE if self.by else BLUE, levels=levels)

    def _draw_curves(self, axes: Axes, origin: float) -> None:
        effect = self.effect
        self._draw_rows(axes, effect.x + origin)
        for curve in range(len(effect.points)):
            rows = effect.x[effect.curves == curve]
            low, high = rows.min(initial=np.inf), rows.max(initial=-np.inf)
            own = (low <= effect.nodes) & (effect.nodes <= high)
            x, means = effect.nodes[own] + origin, effect.means[own, curve]
            style = self._style(curve)
            if len(x) > 1:
                del style["marker"]
            if self.margins is not None:
                band = means - self.margins[own, curve], means + self.margins[own, curve]
                shade: dict[str, Any] = {
                    "color": style["color"],
                    "alpha": 0.2,
                    "linewidth": 0,
                    "zorder": 2.1,
                }
                axes.fill_between(x, *band, gid="band", **shade)
            axes.plot(x, means, linewidth=1.8, zorder=3, gid="curve", **style)

    def _draw_levels(self, panel: Panel) -> list[str]:
        axes, effect, name = panel.axes, self.effect, self.x.name
        count, curves = effect.means.shape
        cell = _LEVEL_SHARE / curves
        centres = np.arange(count)[:, np.newaxis] + cell * (np.arange(curves) - (curves - 1) / 2)
        cells = np.searchsorted(effect.nodes, effect.x) * curves + effect.curves
        spread = (np.arange(len(cells)) * _GOLDEN + 0.5) % 1 - 0.5
        self._draw_rows(axes, centres.ravel()[cells] + _CELL_SHARE * cell * spread, count)

        size = float(np.clip(72 * panel.width / count * cell * 0.4, 4, 5))
        for curve, (x, means) in enumerate(zip(centres.T, effect.means.T, strict=True)):
            style = self._style(curve)
            style.update(linestyle="", zorder=3)
            if self.margins is not None:
                ends = means - self.margins[:, curve], means + self.margins[:, curve]
                axes.vlines(x, *ends, color=_DARK, linewidth=size / 4, zorder=2.5, gid="intervals")
                # Caps show an interval that is no longer than its mean's dot.
                axes.plot(np.tile(x, 2), np.ravel(ends), "_", color=_DARK, ms=2 * size, zorder=2.5)
            axes.plot(x, means, markersize=size, mec=_DARK, mew=size / 8, gid="means", **style)

        is_empty = np.bincount(cells, minlength=centres.size).reshape(count, curves) == 0
        if (is_empty & ~np.isnan(effect.means)).any():
            # The words have a strip of their own, under the intervals.
            low, high = axes.get_ylim()
            axes.set_ylim(low - 0.3 * (high - low), high)
        for level, curve in np.argwhere(is_empty | np.isnan(effect.means)).tolist():
            axes.text(
                centres[level, curve],
                0.02,
                "no rows" if is_empty[level, curve] else "not estimable",
                color=self._style(curve)["color"],
                transform=axes.get_xaxis_transform(),
                gid="empty cell",
                ha="center",
                rotation=90,
                fontsize=size + 2,
            )
        step = LevelTicks.of(self.x.at(effect.nodes).labels).draw(axes, panel.width)
        notes = [f"One level of {name} in {step} is named."] if step > 1 else []
        if factor := self.x.predictor.factor:
            fitted = set(self.x.predictor.levels)
            if absent := [level for level in factor.levels if level not in fitted]:
                notes.append(f"Levels of {name} that have no fitted rows: {listing(absent)}.")
        return notes

    def _draw_legend(self, panel: Panel, by: PredictorRows) -> None:
        """Outside the panel, where it covers no row: above it, unless it would be too deep."""
        from matplotlib.lines import Line2D

        names = distinctly_shortened(by.at(self.effect.points).labels, 24)
        title = shortened(by.name, 24)
        keys = [Line2D([], [], markersize=4, **self._style(c)) for c in range(len(names))]
        most = max(int(panel.width / (0.8 * inches_for(names) + 0.4)), 1)
        lines = math.ceil(len(keys) / most)
        place: dict[str, Any] = {
            "loc": "lower center",
            "bbox_to_anchor": (0.5, 1),
            "ncols": math.ceil(len(keys) / lines),
        }
        if lines > 2 and len(keys) > len(PALETTE):
            place = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
        # matplotlib leaves out a label that starts with an underscore, so these are set after.
        legend = panel.axes.legend(
            keys,
            ["key"] * len(keys),
            title=title,
            frameon=False,
            fontsize=8,
            title_fontsize=8,
            borderaxespad=0,
            labelspacing=0.2,
            columnspacing=1,
            handletextpad=0.4,
            **place,
        )
        for text, name in zip([legend.get_title(), *legend.texts], [title, *names], strict=True):
            text.set(text=name, **literal([name]))

    def _limit_height(self, axes: Axes) -> None:
        """A curve may run off to a pole, or a band be vast, and must not flatten the rows."""
        y = self.effect.y
        if not np.isnan(y).all() and (span := np.nanmax(y) - np.nanmin(y)) > 0:
            low, high = axes.get_ylim()
            axes.set_ylim(max(low, np.nanmin(y) - span), min(high, np.nanmax(y) + span))


def _date_axis(axes: Axes, clock: Clock) -> float:
    """Returns where matplotlib puts 1970-01-01, which is a date's 0. Durations stay numbers."""
    dates: Any = import_extra("matplotlib.dates", "plot")
    if clock.kind != "date":
        return 0
    zone = getattr(clock.as_pandas([0]), "tz", None) or dates.UTC
    axes.xaxis_date(zone)
    locator = dates.AutoDateLocator(zone, minticks=3, maxticks=7)
    axes.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator, zone))
    return float(dates.date2num(np.datetime64("1970-01-01")))
