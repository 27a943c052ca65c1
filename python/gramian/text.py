"""Names from the data, as they go into messages and tables."""

import unicodedata
from collections.abc import Callable, Collection, Iterable


def did_you_mean(wrong: str, known: Iterable[str], show: Callable[[str], str] = str) -> str:
    """A sentence, after a space, that offers the names nearest to `wrong`; or else nothing."""
    import difflib

    by_folded: dict[str, list[str]] = {}
    for name in known:
        by_folded.setdefault(folded(name), []).append(name)
    close = difflib.get_close_matches(folded(wrong), by_folded)
    nearest = [show(name) for key in close for name in by_folded[key]]
    return f" Did you mean {' or '.join(nearest)}?" if nearest else ""


def nearest_column(
    wrong: str, names: Iterable[str], index_names: Collection[str], show: Callable[[str], str]
) -> str:
    """As `did_you_mean`, for a table that may have a pandas index."""
    if wrong in index_names:
        return " It is in the pandas index: .reset_index() makes it a column."
    for name in (every := list(names)):
        if unicodedata.normalize("NFC", name) == unicodedata.normalize("NFC", wrong):
            return f" It has that name in another Unicode form: {name!a}."
    return did_you_mean(wrong, every, show)


def no_column(holder: str, name: str, names: Iterable[str]) -> str:
    return f"{holder} has no column {name!r}.{did_you_mean(name, names, repr)}"


def choices(wrong: str, known: Collection[str], noun: str) -> str:
    """What follows a sentence that names an unknown thing: the nearest, and all that there are."""
    every = f"Its {noun} are {listing(map(repr, known), 30)}." if known else f"It has no {noun}."
    return f"{did_you_mean(wrong, known, repr)} {every}"


def listing(items: Iterable[str], most: int = 8) -> str:
    """The first few items, with a count of the rest."""
    every = list(items)
    rest = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(every[:most]) + rest


def folded(text: str) -> str:
    """`text` without its case, its outer spaces and its choice of Unicode form."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def display_width(text: str) -> int:
    """The columns that `text` takes in a terminal."""
    return len(text) if text.isascii() else sum(map(_character_width, text))


def _character_width(character: str) -> int:
    # Marks join the character before them, and so do Korean's separate vowels and finals.
    if unicodedata.category(character) in ("Mn", "Me", "Cf") or "\u1160" <= character <= "\u11ff":
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
