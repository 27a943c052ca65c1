"""Pictures of a cross-validation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from gramian.errors import import_extra
from gramian.formula.frame import Floats
from gramian.formula.labels import level_label
from gramian.report.numbers import significant

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_MOST_TICKS = 12
_LONGEST_UPRIGHT_LABEL = 2

# More points than this only paint over one another.
_MOST_POINTS = 20_000


def scores_by_fold(title: str, folds: "pd.DataFrame", means: Sequence[float]) -> "Figure":
    figure = _figure(title, width=10)
    places, distinct = folds["fold"].factorize()
    labels = [level_label(label) for label in distinct]
    ticks = range(0, len(labels), -(-len(labels) // _MOST_TICKS))
    rotation = 90 if max(map(len, labels)) > _LONGEST_UPRIGHT_LABEL else 0
    names = {"rmse": "RMSE", "mae": "MAE", "r2": "R²"}
    for axes, column, mean in zip(figure.subplots(1, 3), names, means, strict=True):
        axes.plot(places, folds[column], "o", alpha=0.8)
        axes.axhline(mean, color="C3", linestyle="--", linewidth=1)
        axes.set_xticks(ticks, [labels[t] for t in ticks], rotation=rotation, parse_math=False)
        axes.set(title=f"{names[column]} (mean {significant(mean)})", xlabel="Fold")
    return figure


def errors_by_row(title: str, predictions: Floats, errors: Floats, rmse: float) -> "Figure":
    figure = _figure(title, width=6)
    axes = figure.subplots()
    rows = np.flatnonzero(~np.isnan(errors))
    if len(rows) > _MOST_POINTS:
        largest = np.argpartition(-np.abs(errors[rows]), _MOST_POINTS // 20)[: _MOST_POINTS // 20]
        axes.set_title(f"A sample of {len(rows):,} rows, and the largest errors", fontsize="small")
        rows = np.union1d(rows[:: len(rows) // _MOST_POINTS], rows[largest])
    axes.plot(predictions[rows], errors[rows], ".", alpha=0.6)
    axes.axhline(0, color="grey", linewidth=1)
    axes.axhline(rmse, color="C3", linestyle="--", linewidth=1, label=f"RMSE {significant(rmse)}")
    axes.axhline(-rmse, color="C3", linestyle="--", linewidth=1)
    axes.set(xlabel="Prediction from the other rows", ylabel="Error")
    axes.legend(loc="upper right")
    return figure


def _figure(title: str, width: float) -> "Figure":
    pyplot = import_extra("matplotlib.pyplot", "plot")
    figure: Figure = pyplot.figure(figsize=(width, 3.8), layout="constrained")
    figure.suptitle(title)
    return figure
