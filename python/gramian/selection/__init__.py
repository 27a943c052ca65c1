"""Choosing among a fit's terms."""

from gramian.selection.result import Selection
from gramian.selection.stepwise import step
from gramian.selection.submodels import submodel
from gramian.selection.subsets import best_subsets

__all__ = ["Selection", "best_subsets", "step", "submodel"]
