"""Long tables, for engines in which a long CASE is slow: by indexing into constant arrays."""

import math
from collections.abc import Sequence

from gramian.export.elementary import is_whole
from gramian.export.nodes import Key, Node, Table, apply, constant, is_null, where, without_nan

# An array with a place for every whole number in a range may be this many times its keys.
_SPARSEST = 4


def is_dense(node: Node) -> bool:
    """Whether it is a "lookup" whose keys can index an array themselves."""
    keys = node.data.keys
    if node.operation != "lookup" or not isinstance(keys[0], float):
        return False
    return keys[-1] - keys[0] < _SPARSEST * len(keys) and all(key.is_integer() for key in keys)


def searched(node: Node) -> Node:
    """A "lookup" or "steps" whose time for a row grows as the logarithm of its length, at most."""
    (x,), (keys, values, strict) = node.operands, node.data
    if node.operation == "steps":
        return where(~is_null(x), _element(values, _reached(x, keys, strict=strict)))
    if is_dense(node):
        first, last = keys[0], keys[-1]
        spread = [math.nan] * int(last - first + 1)
        for key, value in zip(keys, values, strict=True):
            spread[int(key - first)] = value
        index = where((x >= first) & (x <= last) & is_whole(x), x - first)
        return without_nan(_element(spread, index))
    index = _reached(x, keys[1:], strict=False)
    return where(_element(keys, index).equals(x), _element(values, index))


def _element(array: Sequence[Key], index: Node) -> Node:
    """Counted from 0, and null beyond the end."""
    return apply("element", index, data=Table(tuple(array), ()))


def _reached(x: Node, keys: Sequence[Key], *, strict: bool) -> Node:
    """How many keys `x` has reached, found a bit at a time. Each key is in just one array."""
    count = constant(0)
    for bit in reversed(range(len(keys).bit_length())):
        middle = _element(keys[2**bit - 1 :: 2 ** (bit + 1)], count)
        count = 2 * count + where(x > middle if strict else x >= middle, 1, 0)
    return count
