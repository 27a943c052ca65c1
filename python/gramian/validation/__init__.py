"""How well a model predicts rows that it has not seen."""

from gramian.validation.cross_validation import cross_validate
from gramian.validation.neighbours import compare_knn
from gramian.validation.result import CrossValidation

__all__ = ["CrossValidation", "compare_knn", "cross_validate"]
