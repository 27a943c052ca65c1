"""Names from the data, as they go on a plot."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from gramian.text import display_width, one_line

_INCHES_A_CHARACTER = 0.08


def shortened(name: str, most: int = 40) -> str:
    """On one line. The middle goes first, since dummies and products differ at their ends."""
    name = one_line(name)
    if len(name) <= most:
        return name
    return f"{name[: most // 2]}…{name[-((most - 1) // 2) :]}"


def distinctly_shortened(names: Sequence[str], most: int) -> list[str]:
    """Longer than `most`, up to three times, if some would otherwise look alike."""
    for length in range(most, 3 * most + 1, 4):
        if len(set(short := [shortened(name, length) for name in names])) == len(names):
            break
    return short


def inches_for(names: Iterable[str]) -> float:
    """About how wide the longest is, as a tick's label."""
    return _INCHES_A_CHARACTER * max(map(display_width, names), default=0)


def literal(texts: Iterable[str]) -> dict[str, Any]:
    """The properties under which matplotlib draws these texts as they are written."""
    import matplotlib

    properties: dict[str, Any] = {"parse_math": False, "usetex": False}
    if unusual := {character for text in texts for character in text if not character.isascii()}:
        families = tuple(matplotlib.rcParams["font.family"])
        properties["fontfamily"] = [*families, *_fallbacks(families, frozenset(unusual))]
    return properties


@lru_cache(64)
def _fallbacks(families: tuple[str, ...], characters: frozenset[str]) -> list[str]:
    """Installed fonts for what the user's own lack: matplotlib's default has no Korean, for one."""
    from matplotlib import font_manager

    def lacking(path: str, wanted: set[str]) -> set[str]:
        font = font_manager.get_font(path)
        return {character for character in wanted if not font.get_char_index(ord(character))}

    own = font_manager.findfont(font_manager.FontProperties(family=list(families)))
    missing = lacking(own, set(characters))
    found = []
    for entry in sorted(font_manager.fontManager.ttflist, key=lambda entry: entry.name):
        if not missing:
            break
        # The font of last resort has a placeholder for every character.
        if entry.style != "normal" or entry.weight != 400 or entry.name.startswith("Last Resort"):
            continue
        try:
            rest = lacking(entry.fname, missing)
        except OSError, RuntimeError:  # matplotlib's list outlives the fonts that are removed.
            continue
        if rest != missing:
            found.append(entry.name)
            missing = rest
    return found
