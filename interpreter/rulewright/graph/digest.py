"""The digest of what affects play. Whatever is made from a graph and kept, as machine code and weights are, has it in
its key, and so outlasts an edit of wording, of looks or of where a line stands.

It takes in all that is not left out below, so a new part of the graph counts until someone decides otherwise.
"""

import hashlib
from collections.abc import Iterable
from copy import copy
from typing import Any

import attrs

from rulewright.graph import expressions as ex
from rulewright.graph import flow, polyominoes
from rulewright.graph.call_graph import summary
from rulewright.graph.game import Graph
from rulewright.graph.texts import holds_text, texts_of, wordings_of
from rulewright.graph.types import Kind, Value, is_pile, kind_named
from rulewright.graph.values import Pile

_LEFT_OUT: dict[type, set[str]] = {
    Graph: {"title", "player_range", "options", "headings", "box", "member_docs", "measures", "invariants"},
    Kind: {"spellings"},
    ex.Table: {"name"},  # One that analysis works out is named by its text.
    ex.Failure: {"message"},
}


def play_digest(graph: Graph, *others: flow.Routine) -> str:
    """The digest of all that a game's play and its bots can depend on, and of some routines, such as its measures.

    Beside what play runs, a bot may judge by any rule that reads state, and by a column that links members; and where
    secrets may flow is worked out from every effect and phase.
    """
    routines = tuple(each for each in graph.routines if each.role != "rule" or summary(each).reads)
    links = tuple(each for each in graph.columns if kind_named(each.type))
    hasher = _Hasher(graph)
    parts = [hasher.of(attrs.evolve(graph, routines=routines, columns=links), [each.name for each in links], others)]
    # Which `always` is broken first matters only to the interpreter, which words the error.
    parts += sorted(hasher.branch().of(each) for each in graph.invariants)
    return hashlib.sha256(b"".join(parts)).hexdigest()


class _Hasher:
    """Hashes parts of one graph. What has an identity, as a field or a text has, is known by its number."""

    def __init__(self, graph: Graph) -> None:
        self._objects: dict[int, int] = {}
        self._texts = {text: number for number, text in enumerate(texts_of(graph))}
        self._wordings = wordings_of(graph)
        self._words = {"none", "false", "true", *(member for kind in graph.kinds for member in kind.members)}

    def branch(self) -> "_Hasher":
        """A hasher whose further numbers are its own."""
        other = copy(self)
        other._objects, other._texts = dict(self._objects), dict(self._texts)
        return other

    def of(self, *roots: object) -> bytes:
        digest, pending = hashlib.sha256(repr(list(map(self._text, list(self._texts)))).encode()), list(roots)
        while pending:
            item = pending.pop()
            if attrs.has(kind := type(item)):
                digest.update(kind.__name__.encode())
                if kind.__eq__ is object.__eq__:
                    # Two fields or routines that look alike are still two.
                    digest.update(f"#{self._objects.get(id(item))}".encode())
                    if id(item) in self._objects:
                        continue
                    self._objects[id(item)] = len(self._objects)
                pending += self._parts(item)
            elif isinstance(item, dict):
                pending.append(tuple(item.items()))
            elif isinstance(item, tuple):
                digest.update(f"({len(item)}".encode())
                pending += item
            else:
                digest.update(f"{item!r},".encode())
        return digest.digest()

    def _parts(self, item: Any) -> Iterable[object]:
        for name in attrs.fields_dict(type(item)):
            part = getattr(item, name)
            if name in ("doc", "span", "origin") or name in _LEFT_OUT.get(type(item), ()):
                continue
            if name == "reason":
                yield tuple(each for each in part if not isinstance(each, str))
            elif isinstance(item, flow.Say) and name == "message":
                yield tuple(self._wordings[each] if isinstance(each, str) else each for each in part)
            elif isinstance(item, ex.Constant | ex.Table | ex.Field) and name in ("value", "values", "initial"):
                yield repr(self._value(part) if holds_text(item.type) or is_pile(item.type) else part)
            else:
                yield part

    def _value(self, value: Value) -> object:
        if isinstance(value, tuple):
            return list(map(self._value, value))
        return self._text(value) if isinstance(value, str) else value.layers if isinstance(value, Pile) else value

    def _text(self, text: str) -> object:
        """A text counts for which others it equals, and for its letters only if it is a name or draws a shape."""
        number = self._texts.setdefault(text, len(self._texts))
        has_meaning = text in self._words or polyominoes.is_drawing(text) or polyominoes.is_shape(text)
        return (number, text) if has_meaning else number
