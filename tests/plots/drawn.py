"""Reads back what a figure holds."""

import io

import numpy as np
from matplotlib.text import Text


def artists(axes, gid):
    return [artist for artist in axes.get_children() if artist.get_gid() == gid]


def line(axes, gid):
    (found,) = artists(axes, gid)
    return tuple(np.asarray(values, dtype=float) for values in found.get_data())


def labels(axes):
    """Each labelled row's name, and the point that it is beside."""
    return {label.get_text(): label.xy for label in artists(axes, "row label")}


def words(figure):
    return " ".join(" ".join(text.get_text() for text in figure.findobj(Text)).split())


def render(figure):
    figure.savefig(io.BytesIO(), format="raw", dpi=30)


def overlaps(texts):
    """Whether any two of these touch. Their figure must have been drawn."""
    boxes = [Text.get_window_extent(text) for text in texts]
    return any(a.overlaps(b) for place, a in enumerate(boxes) for b in boxes[:place])


def dots(axes):
    """The x and the y of all the rows, one group after another."""
    return np.vstack([found.get_xydata() for found in artists(axes, "rows")]).T


def band(axes, curve=0):
    """The x, and the lower and upper edges."""
    (path,) = artists(axes, "band")[curve].get_paths()
    x, places = np.unique(path.vertices[:, 0], return_inverse=True)
    edges = np.full((2, len(x)), np.nan)
    np.fmin.at(edges[0], places, path.vertices[:, 1])
    np.fmax.at(edges[1], places, path.vertices[:, 1])
    return x, *edges


def texts(found):
    return [text.get_text() for text in found]
