"""Choosing among a fit's terms."""

from gramian.selection.pruning import prune_vif
from gramian.selection.result import Selection
from gramian.selection.stepwise import step
from gramian.selection.submodels import submodel
from gramian.selection.subsets import best_subsets

__all__ = ["Selection", "best_subsets", "prune_vif", "step", "submodel"]
