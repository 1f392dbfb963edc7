"""What a template is given: a card's columns and text, and nothing that can change during a game."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from math import sqrt
from typing import Self
from urllib.parse import quote

from rulewright.diagnostics import printable
from rulewright.graph.types import POLYOMINO, CollectionType, Kind, Shape, Type, Value, kind_of, required
from rulewright.render.designs.sandbox import Record
from rulewright.render.look.components import Components
from rulewright.render.model import Face
from rulewright.render.text.english import capital

_MAX_REPEATED = 5


class Member(str, Record):
    """A member in a cell. It prints as its name for people, and also equals its name in the rules."""

    id: str
    icon: str
    entries: Callable[[], dict[str, object]]

    @classmethod
    def of(cls, face: Face, id: str, entries: Callable[[], dict[str, object]]) -> Self:
        member = cls(face.title.strip())
        member.id, member.icon, member.entries = id, f"{{{face.kind}.{id}}}", entries
        return member

    def entry(self, name: str) -> object:
        return self.entries()[name]

    def __eq__(self, other: object) -> bool:
        return other in (str(self), self.id) if type(other) is str else isinstance(other, Member) and self is other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.id)


class Items(list[object]):
    def __str__(self) -> str:
        return ", ".join(map(str, self))


class Bag(dict[object, int], Record):
    """How many there are of each item, which is 0 for any other of its kind."""

    kind: Kind | None = None

    def entry(self, name: str) -> int:
        return self.get(name, 0) if self.kind and name in self.kind.indexes else self[name]

    def __str__(self) -> str:
        return ", ".join(f"{copies} {item}" for item, copies in self.items())


def _icons(value: object) -> str:
    """A member's icon, or those of a collection. Many of a kind are a number and one icon."""
    if isinstance(value, Bag):
        value = [
            [item] * n if n <= _MAX_REPEATED else f"{n}\N{NO-BREAK SPACE}{_icons(item)}" for item, n in value.items()
        ]
    if isinstance(value, list):
        return " ".join(map(_icons, value))
    return value.icon if isinstance(value, Member) else "" if value is None else str(value)


def _fit(text: object, letters: int) -> float:
    """By how much to scale a text's type, so that it fills no more room than so many letters would."""
    lines = str(text or "").split("\n")
    return round(min(1.0, sqrt(letters / max(1, sum(map(len, lines)) + 12 * (len(lines) - 1)))), 2)


FILTERS: dict[str, Callable[..., object]] = {"icons": _icons, "fit": _fit}


class Values:
    """The values of one game's members."""

    def __init__(self, components: Components, faces: Callable[[Kind], Sequence[Face]]) -> None:
        self._components, self._faces = components, faces
        self._columns, self._member = cache(components.styles.columns), cache(self._made_member)

    def of(self, kind: Kind, at: int) -> dict[str, object]:
        face, token = self._faces(kind)[at], self._components.styles.tokens(kind)[at]
        columns = {table.short_name: self._value(table.values[at], table.type) for table in self._columns(kind)}
        text: Iterable[str] = face.text
        if "text" in columns:
            doc = face.text[:1] if self._components.graph.member_doc(kind, token.name) else ()
            text = dict.fromkeys(filter(None, (*doc, str(columns["text"] or ""))))
        given = {
            "id": kind.row_names[at],
            "game": self._components.graph.title,
            "colour": face.colour or "",
            "color": face.colour or "",
            "image": quote(face.picture or ""),
            "symbol": self._components.styles.hint(kind, at, "symbol") or "",
            "columns": {table.short_name: columns[table.short_name] for table in self._components.columns(kind)},
            "icon": f"{{{kind.name}.{token.name}}}",
        }
        return given | columns | {"name": capital(face.title.strip()), "text": "\n".join(text)}

    def _made_member(self, kind: Kind, at: int) -> Member:
        return Member.of(self._faces(kind)[at], kind.members[at], cache(lambda: self.of(kind, at)))

    def _value(self, value: Value, type: Type) -> object:
        if value is None:
            return None
        if isinstance(type, CollectionType):
            if type.shape is not Shape.BAG:
                return Items(self._value(item, type.item) for item in value)
            bag = Bag((self._value(item, type.item), copies) for item, copies in value.items())
            bag.kind = kind_of(type.item)
            return bag
        if kind := kind_of(type):
            return self._member(kind, value - 1)
        if required(type) == POLYOMINO:
            return f"{{shape {value}}}"
        return printable(value.strip()) if isinstance(value, str) else value
