"""From nodes to an engine's expression, whose size is in proportion to their number.

An expression is a tree, so a node that is used twice is written twice, and nesting would double it
at each level. A large one is instead computed once, in a stage, and later stages use it by name.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Protocol

from gramian.export.elementary import ELEMENTARY
from gramian.export.nodes import Node, Table, apply
from gramian.export.special import SPECIAL

_RECIPES = ELEMENTARY | SPECIAL
# A stage takes about as long as this many operations, and is harder to read.
_MOST_REPEATED = 40
# A node that needs more named values than this is named too, so that stages need not carry them.
_MOST_CARRIED = 8
# What these cost, in operations.
_COSTS = {"days": 12, "nanoseconds": 12, "normal text": 12}


class Backend[Code](Protocol):
    deepest: int
    """How deeply it may nest operations within one stage."""

    def has(self, operation: str) -> bool:
        """Whether it needs no recipe for the operation."""

    def rewritten(self, node: Node) -> Node:
        """What it would have in place of this node, or else the node. Operands come first."""

    def repeats(self, node: Node) -> Sequence[int]:
        """How many times `written` uses each operand."""

    def written(self, node: Node, operands: Sequence[Code]) -> Code: ...

    def field(self, name: str) -> Code:
        """A value of the stage before."""

    def staged(self, stages: Sequence[Mapping[str, Code]], result: Code) -> Code:
        """Only the first stage reads columns, so the fields' names cannot hide any."""


def compiled[Code](root: Node, backend: Backend[Code]) -> Code:
    return _written(_Lowering(backend).of(root), backend)


def _in_order(root: Node, is_leaf: Callable[[Node], bool]) -> Iterator[Node]:
    """Each node once, after its operands. A graph may be deeper than Python's stack."""
    seen, waiting = set(), [(root, False)]
    while waiting:
        node, is_ready = waiting.pop()
        if is_ready:
            yield node
        elif node not in seen:
            seen.add(node)
            waiting.append((node, True))
            if not is_leaf(node):
                waiting += [(operand, False) for operand in reversed(node.operands)]


class _Lowering[Code]:
    """Rewrites a graph into the operations that a backend has, and merges equal nodes."""

    def __init__(self, backend: Backend[Code]) -> None:
        self._backend = backend
        self._lowered: dict[Node, Node] = {}
        self._by_content: dict[object, Node] = {}

    def of(self, root: Node) -> Node:
        lowered = self._lowered
        for node in _in_order(root, lowered.__contains__):
            if node not in lowered:
                operands = [lowered[operand] for operand in node.operands]
                content = node.operation, node.data, *operands
                if (found := self._by_content.get(content)) is None:
                    found = self._by_content[content] = self._one(node, operands)
                lowered[node] = lowered[found] = found
        return lowered[root]

    def _one(self, node: Node, operands: list[Node]) -> Node:
        operation = node.operation
        if operation in _RECIPES and not self._backend.has(operation):
            return self.of(_RECIPES[operation](*operands))
        if tuple(operands) != node.operands:
            node = apply(operation, *operands, data=node.data)
            if node.operation != operation or node.operands != tuple(operands):
                return self.of(node)
        other = self._backend.rewritten(node)
        return node if other is node else self.of(other)


def _written[Code](root: Node, backend: Backend[Code]) -> Code:
    """A "scope" has stages of its own, so that a model of many terms has no wide stage."""
    stage_of, named = _stages(root, backend)
    names: dict[Node, str] = {}
    wanted: dict[Node, None] = {}

    def write(node: Node, stage: int) -> Code:
        is_earlier = node in named and stage_of[node] < stage
        reads_columns = node.value is None and not _within(node)
        if is_earlier or (reads_columns and stage > 0):
            wanted[node] = None
            return backend.field(names.setdefault(node, f"v{len(names) + 1}"))
        if node.operation == "scope":
            return _written(node.operands[0], backend)
        return backend.written(node, [write(operand, stage) for operand in node.operands])

    result = write(root, stage_of[root])
    stages = []
    for stage in reversed(range(stage_of[root])):
        fields = list(wanted)
        wanted.clear()
        stages.append({names[node]: write(node, stage) for node in fields})
    return backend.staged(stages[::-1], result) if stages else result


def _within(node: Node) -> tuple[Node, ...]:
    return () if node.operation == "scope" else node.operands


def _stages[Code](root: Node, backend: Backend[Code]) -> tuple[dict[Node, int], set[Node]]:
    """The first stage that can compute each node, and the nodes that get a name."""
    nodes = list(_in_order(root, lambda node: not _within(node)))
    repeats = {
        node: list(zip(node.operands, backend.repeats(node), strict=True)) if _within(node) else []
        for node in nodes
    }
    uses: Counter[Node] = Counter()
    for pairs in repeats.values():
        for operand, count in pairs:
            uses[operand] += count
    stage_of, size_of, depth_of = dict[Node, int](), dict[Node, int](), dict[Node, int]()
    named, needs_of = set[Node](), dict[Node, set[Node]]()
    for node, pairs in repeats.items():
        own = len(node.data.keys) if isinstance(node.data, Table) else _COSTS.get(node.operation, 1)
        size = own + sum(count * size_of[operand] for operand, count in pairs)
        depth = 1 + max((depth_of[operand] for operand, _ in pairs), default=0)
        stage_of[node] = max((stage_of[each] + (each in named) for each, _ in pairs), default=0)
        is_costly = (uses[node] - 1) * size > _MOST_REPEATED or depth >= backend.deepest
        needs = set[Node]().union(*(needs_of[operand] for operand, _ in pairs))
        if node.value is None and (is_costly or len(needs) > _MOST_CARRIED):
            named.add(node)
            size, depth, needs = 1, 1, {node}
        size_of[node], depth_of[node], needs_of[node] = size, depth, needs
    return stage_of, named
