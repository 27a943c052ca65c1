"""Pictures of a cross-validation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from gramian.arrays import Floats
from gramian.drawing.canvas import BLUE, GREY, RED, Sheet, new_figure, one_panel
from gramian.drawing.cloud import draw_cloud
from gramian.drawing.lettering import literal, shortened
from gramian.formula.labels import level_label
from gramian.layout.numbers import significant

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_TICKS = 12
_LONGEST_UPRIGHT_LABEL, _LONGEST_LABEL = 2, 16


def scores_by_fold(
    title: str, folds: pd.DataFrame, means: Sequence[float], ax: Axes | None
) -> Figure:
    """`ax` has room only for the first measure."""
    figure = new_figure(10, 3.8, title) if ax is None else Sheet.around(ax).figure
    panels = figure.subplots(1, 3) if ax is None else [ax]
    places, distinct = folds["fold"].factorize()
    labels = [shortened(level_label(label), _LONGEST_LABEL) for label in distinct]
    ticks = range(0, len(labels), -(-len(labels) // _MOST_TICKS))
    rotation = 90 if max(map(len, labels)) > _LONGEST_UPRIGHT_LABEL else 0
    names = {"rmse": "RMSE", "mae": "MAE", "r2": "R²"}
    for axes, column, mean in zip(panels, names, means, strict=False):
        axes.plot(places, folds[column], "o", color=BLUE, alpha=0.8)
        axes.axhline(mean, color=RED, linestyle="--", linewidth=1)
        axes.set_xticks(ticks, [labels[t] for t in ticks], rotation=rotation, **literal(labels))
        axes.set(title=f"{names[column]} (mean {significant(mean)})", xlabel="Fold")
    return figure


def errors_by_row(
    title: str, predictions: Floats, errors: Floats, rmse: float, ax: Axes | None
) -> Figure:
    sheet, axes = one_panel(ax, 6, 3.8, title)
    known = ~np.isnan(errors)
    draw_cloud(axes, predictions[known], errors[known], None)
    axes.axhline(0, color=GREY, linewidth=1)
    axes.axhline(rmse, color=GREY, linestyle="--", linewidth=1, label=f"RMSE {significant(rmse)}")
    axes.axhline(-rmse, color=GREY, linestyle="--", linewidth=1)
    axes.set(xlabel="Prediction from the other rows", ylabel="Error")
    axes.legend(loc="upper right")
    return sheet.figure
