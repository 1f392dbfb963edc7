"""What a game needs beside its printed parts: markers, pawns, counters and dice, with the most that can be in use."""

from collections.abc import Iterator
from math import prod
from typing import Literal, NamedTuple

from rulewright.diagnostics import counted, series
from rulewright.graph import flow
from rulewright.graph.call_graph import nodes_in_play
from rulewright.graph.display import shape_of, source_name
from rulewright.graph.expressions import Field
from rulewright.graph.types import (
    CollectionType,
    IntType,
    Kind,
    OptionalType,
    Shape,
    item_of,
    kind_named,
    kind_of,
    required,
)
from rulewright.graph.values import axis_keys
from rulewright.render.drawing.faces import spaced
from rulewright.render.look.components import Components
from rulewright.render.text.english import noun, plural
from rulewright.render.view.boards import placing_field

_MOST_SIDES = 100


class Things(NamedTuple):
    """Things that are alike; with no `copies`, plenty. `number` is a die's sides, or where a counter starts."""

    name: str
    form: Literal["marker", "pawn", "die", "counter"]
    copies: int | None = 1
    colour: str | None = None
    number: int = 0


class Supply(NamedTuple):
    phrase: str
    things: list[Things]


def supplies(components: Components) -> list[Supply]:
    fields = [field for field in components.graph.fields if components.is_drawn(field)]
    fields = [field for field in fields if components.figure(field) not in ("squares", "cards")]
    found = [*_coloured(components, fields), *_markers(components, fields), *_on_tracks(components), *_dice(components)]
    numbers = (
        each for each in fields if isinstance(required(each.type), IntType) and components.figure(each) != "dice"
    )
    kept = [each for each in numbers if components.display[each.full_name].figure != "tracks"]
    if names := list(dict.fromkeys(components.label(each.full_name).lower() for each in kept)):
        counters = [things for field in kept for things in _counters(components, field)]
        found.append(Supply(f"counters, or pencil and paper, for {series(names)}", counters))
    return found


def _each(components: Components, things: Things, kind: Kind | None) -> list[Things]:
    """Some things for each member of a kind, in its colour."""
    tokens = components.styles.tokens(kind) if kind else []
    return [things._replace(name=f"{things.name} of {spaced(each.label)}", colour=each.colour) for each in tokens] or [
        things
    ]


def _counters(components: Components, field: Field) -> list[Things]:
    """A counter for a shared number, or for each player's. Numbers on other things are kept with markers."""
    label, seats = components.label(field.full_name), components.graph.seats
    if not field.axes:
        return [Things(label, "counter", number=field.initial or 0)]
    if field.axes[1:] or kind_of(field.axes[0]) is not seats:
        return [Things(label, "marker", None)]
    counters = _each(components, Things(label, "counter"), seats)
    return [each._replace(number=start or 0) for each, start in zip(counters, field.initial, strict=True)]


def _coloured(components: Components, fields: list[Field]) -> Iterator[Supply]:
    """What players leave on things, as many as there is room for, and what is nobody's in a list of those."""
    seats = components.graph.seats
    if any(kind_named(line.type) is seats for line in components.graph.box):
        return
    held = [each for each in fields if kind_named(each.type) is seats and each.axes and each.owner is not seats]
    neutral = [
        each for each in held if isinstance(each.type, CollectionType) and isinstance(each.type.item, OptionalType)
    ]
    for some, whose in ((held, "in each player's colour"), (neutral, "in a neutral colour")):
        for figure in dict.fromkeys(components.figure(field) for field in some):
            rooms = {field: _room(components, field) for field in some if components.figure(field) == figure}
            places = [f"{room or 'any number'} for the {_holders(field)}" for field, room in rooms.items()]
            count = sum(filter(None, rooms.values())) if all(rooms.values()) else None
            phrase = f"{_at_most(count)} {figure or 'markers'} {whose}" + (f": {series(places)}" if places[1:] else "")
            things = Things(figure or "markers", "pawn" if figure == "pawns" else "marker", count)
            yield Supply(phrase, _each(components, things, seats if some is held else None))


def _at_most(count: int | None) -> str:
    return f"at most {count}" if count else "plenty of"


def _holders(field: Field) -> str:
    return plural(noun(field.owner.name)) if field.owner else noun(field.name)


def _room(components: Components, field: Field) -> int | None:
    """How often a field can name one player; None for no limit."""
    stock = components.fields.get(f"{components.graph.seats.name}.{plural(field.name)}")
    if stock and not stock.axes[1:] and isinstance(stock.type, IntType) and max(stock.initial) > 0:
        return int(max(stock.initial))  # Each `follower` comes out of a player's `followers`.
    entries = prod(len(axis_keys(axis)) for axis in field.axes)
    if not isinstance(type := field.type, CollectionType) or type.shape is Shape.SET:
        return entries
    if components.display[field.full_name].limit:
        return sum(components.places(field, member) for member in axis_keys(field.axes[0]))
    return entries * type.capacity if type.capacity and field.sized else None


def _markers(components: Components, fields: list[Field]) -> Iterator[Supply]:
    """What stands on a spot, and what marks one player. A piece with one place is printed."""
    graph = components.graph
    for field in fields:
        kind, label, figure = kind_named(field.type), components.label(field.full_name), components.figure(field)
        if not kind or not (components.is_spot(kind) or (kind is graph.seats and not field.axes)):
            continue
        holder = kind_of(field.axes[0]) if field.axes else None
        if holder and (
            components.is_spot(holder) or (holder is not graph.seats and placing_field(graph, holder, components.maps))
        ):
            continue
        each = f" for each {noun(holder.name)}" if holder else ""
        if isinstance(field.type, CollectionType):
            most = field.type.capacity if field.sized else len(kind.members) if field.type.shape is Shape.SET else None
            if kind is not graph.seats:
                phrase = f"{_at_most(most)} {figure or 'markers'}{each}, for {label.lower()}"
                yield Supply(phrase, _each(components, Things(label, "marker", most), holder))
        elif holder and holder is not graph.seats:
            phrase = f"{counted(len(holder.members), 'marker')}, one for each {noun(holder.name)}'s {label.lower()}"
            yield Supply(phrase, _each(components, Things(label, "marker"), holder))
        else:
            phrase = f"a pawn{each}" if holder else f"a marker for {label.lower()}"
            yield Supply(phrase, _each(components, Things("pawn" if holder else label, "pawn"), holder))


def _on_tracks(components: Components) -> Iterator[Supply]:
    seats = components.graph.seats
    for source in (source for sources in components.tracks for source in sources):
        axes, type = shape_of(source)
        keys = [len(axis_keys(axis)) for axis in axes if kind_of(axis) is not seats]
        if kind := kind_named(type):
            keys.append(len(kind.members))
        elif isinstance(type, CollectionType):
            continue  # How many it holds is a matter of play.
        owners, label = seats if seats in map(kind_of, axes) else None, components.label(source_name(source)).lower()
        whose = " in each player's colour" * bool(owners)
        things = _each(components, Things(label, "marker", prod(keys)), owners)
        yield Supply(f"{counted(prod(keys), 'marker')}{whose}, for {label}", things)


def _dice(components: Components) -> Iterator[Supply]:
    """Dice are counted by the fields that hold them."""
    rolls = (
        node.variable.type for node in nodes_in_play(components.graph) if isinstance(node, flow.Chance) and node.is_die
    )
    for sides in sorted({each.high for each in rolls if isinstance(each, IntType) and each.high <= _MOST_SIDES}):
        fields = [each for each in components.graph.fields if components.figure(each) == "dice"]
        fields = [each for each in fields if item_of(required(each.type)) == IntType(1, sides)]
        sizes = [each.type.capacity if each.sized and isinstance(each.type, CollectionType) else 0 for each in fields]
        count = sum(
            (size or 0) * prod(map(len, map(axis_keys, each.axes))) for size, each in zip(sizes, fields, strict=True)
        )
        known = count if count > 1 and all(sizes) else None
        yield Supply(f"{known or ''} dice with {sides} sides".strip(), [Things("dice", "die", known, number=sides)])
