"""How a table writes its numbers."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gramian.layout.bands import Cell, Number
from gramian.layout.numbers import fixed_digits

# From here on, a double has no decimals to show.
_LARGEST_FIXED = 1e15


@dataclass(frozen=True)
class Style:
    digits: int
    decimals: int | None
    stars: Sequence[float]

    def real(self, value: float) -> Cell:
        return _cell(self._text(value), value)

    def estimate(self, value: float, p: float) -> Cell:
        return _cell(self._text(value), value, "*" * sum(p < limit for limit in self.stars))

    def error(self, value: float) -> Cell:
        return _cell(f"({self._text(value)})", value)

    def criterion(self, value: float) -> Cell:
        # Only differences between these matter, so their size must not cost them decimals.
        return replace(self, decimals=1 if self.decimals is None else self.decimals).real(value)

    def p_value(self, value: float) -> Cell:
        if self.decimals is None:
            least, bound = sys.float_info.epsilon, "2.2e-16"
        else:
            least, bound = 10.0**-self.decimals, self._text(10.0**-self.decimals)
        return Number(f"<{bound}") if value < least else self.real(value)

    def count(self, value: float) -> Cell:
        # As text it is centred. On the decimal point, a million rows would unbalance the column.
        return f"{int(value):,}"

    def legend(self) -> str:
        limits = enumerate(sorted(self.stars, reverse=True), start=1)
        return "; ".join(f"{'*' * count} p < {limit:g}" for count, limit in limits)

    def _text(self, value: float) -> str:
        if self.decimals is not None and abs(value) < _LARGEST_FIXED:
            return f"{value:z.{self.decimals}f}"
        return fixed_digits(value, self.digits)


def _cell(text: str, value: float, stars: str = "") -> Cell:
    """NaN and Inf are words, with no decimal point to line up."""
    return Number(text, stars) if math.isfinite(value) else text + stars
