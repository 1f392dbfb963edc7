"""Exchanging two cards, or other values, wherever a step names them."""

from functools import lru_cache

from rulewright.graph.types import IntType, Kind, MemberType, Value, item_of, kind_of, required
from rulewright.runtime.simulator import Code, Codebook

Name = tuple[Kind | None, int]
"""A member of a kind, or a number."""

_REMEMBERED = 1 << 15


class Renamer:
    def __init__(self, codebook: Codebook) -> None:
        self._codebook = codebook
        self.names = lru_cache(_REMEMBERED)(self._names)
        self.renamed = lru_cache(_REMEMBERED)(self._renamed)

    def _names(self, code: Code) -> tuple[Name, ...]:
        site, values = self._codebook.step(code)
        names: list[Name] = []
        for parameter, value in zip(site.parameters, values, strict=True):
            single = required(item_of(parameter.variable.type))
            if isinstance(single, MemberType | IntType):
                names += ((kind_of(single), item) for item in _items(value) if item is not None)
        return tuple(names)

    def _renamed(self, code: Code, kind: Kind | None, one: int, other: int) -> Code | None:
        """The step with `one` for `other` and `other` for `one`; None if that takes a number out of its range."""
        site, values = self._codebook.step(code)
        exchange, changed = {one: other, other: one}, list(values)
        for at, (parameter, value) in enumerate(zip(site.parameters, values, strict=True)):
            single = required(item_of(parameter.variable.type))
            if not isinstance(single, MemberType | IntType) or kind_of(single) is not kind:
                continue
            items: list[Value] = [exchange.get(item, item) for item in _items(value)]
            if isinstance(single, IntType) and not all(n is None or single.low <= n <= single.high for n in items):
                return None
            if isinstance(value, dict):
                changed[at] = {item: items.count(item) for item in sorted(items)}
            else:
                changed[at] = tuple(sorted(items)) if isinstance(value, tuple) else items[0]
        return self._codebook.code(site, changed)


def _items(value: Value) -> list[Value]:
    """The items of a pick from a bag or a set, or a single value."""
    if isinstance(value, dict):
        return [item for item, copies in value.items() for _ in range(copies)]
    return list(value) if isinstance(value, tuple) else [value]
