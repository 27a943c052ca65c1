"""A fit for each group of rows, or for each window of them."""

from gramian.panels.groups import lm_by
from gramian.panels.windows import lm_rolling

__all__ = ["lm_by", "lm_rolling"]
