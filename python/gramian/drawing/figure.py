"""The kind of figure that every plot returns. Importing this module imports matplotlib."""

import io

from matplotlib.figure import Figure


class StandaloneFigure(Figure):
    """A figure that pyplot knows nothing of until it is shown.

    pyplot keeps each of its figures alive until it is closed, and a notebook shows each one twice
    if it is also the cell's value.
    """

    def show(self, warn: bool = True) -> None:
        """Open a window, and in a script wait until it is closed. In a notebook, draw in place."""
        from matplotlib import pyplot

        if self.canvas.manager is None or not pyplot.fignum_exists(self.canvas.manager.num):
            pyplot.figure(self)
        try:
            pyplot.show()
        finally:
            if not pyplot.isinteractive():
                pyplot.close(self)

    def _repr_png_(self) -> bytes:
        # A notebook only learns how to show a plain figure once pyplot has made one.
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()
