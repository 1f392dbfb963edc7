"""What values and fields are called in a sentence: as the table writes them, and never as a move or the rules do."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING

from rulewright.diagnostics import printable, series
from rulewright.graph.expressions import Field
from rulewright.graph.types import (
    BOOL,
    Borders,
    CollectionType,
    Corners,
    Kind,
    MemberType,
    Shape,
    Type,
    Value,
    kind_of,
)
from rulewright.graph.values import each_copy
from rulewright.interpreter.filled_text import FilledText
from rulewright.render.drawing.faces import face_of
from rulewright.render.look import guesses
from rulewright.render.look.components import Components
from rulewright.render.look.styles import TIMES
from rulewright.render.text import english

if TYPE_CHECKING:
    from rulewright.render.view.player_view import PlayerView

_MAX_LISTED = 14


def name_of(view: PlayerView, value: Value, type: Type) -> str:
    """A value in words, such as `Q♠`, `ash pup` or `2 wood and 1 clay`."""
    if isinstance(type, CollectionType):
        names = [name_of(view, each, type.item) for each in each_copy(value)]
        names = ["neutral" if name == "nobody" else name for name in names]
        kind = kind_of(type.item)
        if type.shape is Shape.LIST or not kind or len(set(names)) == len(names):
            return series(names, most=_MAX_LISTED)
        if view.components.is_card(kind) or any(name[:1].isdigit() for name in names):
            return series(
                (f"{name} {TIMES}{n}" if n > 1 else name for name, n in Counter(names).items()), most=_MAX_LISTED
            )
        return series((f"{n} {name}" for name, n in Counter(names).items()), most=_MAX_LISTED)
    token, kind = view.styles.token(value, type), kind_of(type)
    if kind is view.game.graph.seats or not kind or value is None:
        return "nobody" if value is None and kind is view.game.graph.seats else token.label
    if kind.layout:
        return printable(view.game.display[f"{kind.name}.{token.name}"].label or _spot(kind, token.name))
    face = face_of(view.components, token)
    assert face
    if view.components.is_spot(kind) and not view.game.display[f"{kind.name}.{token.name}"].label:
        if kind in view.components.maps:
            return english.capital(printable(face.title))
        if (joined := view.components.ends(kind)) and re.search(r"_|\d", token.name):
            return "\N{EN DASH}".join(name_of(view, end, MemberType(joined[0])) for end in joined[1][value - 1])
    return printable(face.rank + face.suit if face.suit and face.suit in guesses.SUITS else face.title)


def _spot(board: Kind, name: str) -> str:
    cell, _, rest = name.partition("_")
    if isinstance(board.layout, Corners):
        return f"{cell} {rest.upper()}"
    if isinstance(board.layout, Borders):
        return f"{cell}\N{EN DASH}{rest}" if rest in board.layout.board.indexes else f"{cell}\u2019s {rest} side"
    return english.words(name)


def worded(view: PlayerView, text: str) -> str:
    """What a `say` or a reason says, with its values in words."""
    if not isinstance(text, FilledText):
        return printable(text)
    parts = (name_of(view, each.value, each.expression.type) if each.expression else each.text for each in text.parts)
    return printable("".join(parts))


def field_name(components: Components, field: Field) -> str:
    """A field's label. Its kind lends a noun to one that has none: "passed cards", "cards in play"."""
    label, kind = english.one_line(components.label(field.full_name)) or field.name, kind_of(field.type)
    if components.display[field.full_name].label or field.type == BOOL:
        return label
    return english.as_noun(label, field.type) or (english.noun(kind.name) if kind else f"\u201c{label}\u201d")


def owner_and_label(view: PlayerView, field: Field, keys: tuple[Value, ...]) -> tuple[str, str]:
    """The member that has an entry, if one does, and the field's name with any keys of its own."""
    names = [(name_of(view, key, axis), kind_of(axis)) for key, axis in zip(keys, field.axes, strict=True)]
    owner, label = names.pop(0)[0] if field.owner else "", field_name(view.components, field)
    for name, kind in names:
        if kind:
            label += f" {'at' if view.components.is_spot(kind) else 'for'} {name}"
        elif english.is_plural(label.split()[-1]):  # One of the `rows` is row 2.
            label = f"{english.singular(label)} {name}"
        else:
            label = f"row {name} of the {label}" if english.is_plural(label) else f"{label} {name}"
    return owner, label
