"""Searches of any directed graph, such as that of a routine's nodes or of the calls. None recurses in Python."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

T = TypeVar("T")


def reached(roots: Iterable[T], following: Callable[[T], Iterable[T]], avoiding: Iterable[T] = ()) -> Iterator[T]:
    """The roots and all that they lead to, each once, breadth first."""
    seen, pending = set(avoiding), deque(roots)
    while pending:
        if (item := pending.popleft()) not in seen:
            seen.add(item)
            yield item
            pending += following(item)


def postorder(roots: Iterable[T], following: Callable[[T], Iterable[T]]) -> list[T]:
    """The roots and all that they lead to, each after what it leads to, unless that leads back."""
    order: list[T] = []
    seen: set[T] = set()
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        item, expanded = pending.pop()
        if expanded:
            order.append(item)
        elif item not in seen:
            seen.add(item)
            pending += [(item, True), *((each, False) for each in reversed(list(following(item))))]
    return order


def predecessors(edges: Mapping[T, Iterable[T]]) -> defaultdict[T, set[T]]:
    found = defaultdict(set)
    for source, targets in edges.items():
        for target in targets:
            found[target].add(source)
    return found
