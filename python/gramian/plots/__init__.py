"""Pictures of a fit. matplotlib is imported when the first is drawn."""

from gramian.plots.coefficients import plot_coefficients
from gramian.plots.correlations import plot_correlation
from gramian.plots.diagnostics import plot

__all__ = ["plot", "plot_coefficients", "plot_correlation"]
