"""An axis that has a place, and a name, for each level of a factor."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from gramian.drawing.lettering import distinctly_shortened, inches_for, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# In points, for names that are turned on end. Each takes this many times its size across.
_LARGEST, _SMALLEST, _SPACING = 8.5, 5.5, 1.25

# Up to this many levels have room to be dodged and shaded, and not only named.
_ROOMY_LEVELS, _ROOMY_INCHES = 30, 0.25


class LevelTicks(NamedTuple):
    names: list[str]

    @staticmethod
    def of(levels: Sequence[str]) -> LevelTicks:
        return LevelTicks(distinctly_shortened(levels, 24))

    @property
    def width(self) -> float:
        """The inches that the axis should have."""
        count = len(self.names)
        return max(min(count, _ROOMY_LEVELS) * _ROOMY_INCHES, count * _LARGEST * _SPACING / 72)

    def depth(self, width: float) -> float:
        """The inches that the names take under an axis of this width, beyond one line."""
        return 0 if self._lie_flat(width) else _LARGEST / 10 * inches_for(self.names)

    def draw(self, axes: Axes, width: float) -> int:
        """Returns 1, or how many levels there are for each name if no legible type would do."""
        count = len(self.names)
        room = 72 * width / count / _SPACING
        step = math.ceil(_SMALLEST / room)
        style = literal(self.names)
        if not self._lie_flat(width):
            style |= {"rotation": 90, "fontsize": min(step * room, _LARGEST)}
        axes.set_xticks(range(0, count, step), self.names[::step], **style)
        axes.set_xlim(-0.5, count - 0.5)
        return step

    def _lie_flat(self, width: float) -> bool:
        # Capitals and digits are wider than the average character.
        return len(self.names) * (1.1 * inches_for(self.names) + 0.06) <= width
