"""Draws what stands on a spot of a board, as SVG round the origin: pieces, tiles, numbers and markers."""

from collections.abc import Iterator, Sequence
from math import ceil, cos, sin, sqrt
from string import digits
from typing import TypeVar

from attrs import evolve

from rulewright.render.drawing.faces import describe, designs_of, draw_chip, draw_face, face_of, spaced
from rulewright.render.drawing.markup import Content, Element, element
from rulewright.render.drawing.tiles import HEXAGON_HEIGHT
from rulewright.render.look import guesses
from rulewright.render.look.colours import paint
from rulewright.render.look.components import Components
from rulewright.render.look.maps import Position
from rulewright.render.model import DisplayValue, Face, Fact, Occupant, Spot, Token

T = TypeVar("T")

_OUTLINES = {
    "cubes": "M-.75 -.75h1.5v1.5h-1.5z",
    "squares": "M-1.22 -1.22h2.44v2.44h-2.44z",
    "pawns": "M-.7 .95v-.25q.45 -.25 .5 -.75h-.22v-.16h.2a.42 .42 0 1 1 .44 0h.2v.16h-.22q.05 .5 .5 .75v.25z",
    "houses": "M-.8 .8v-.9l.8 -.8l.8 .8v.9z",
    "towers": "M-.7 1l.15 -1.3l-.15 -.15v-.55h.32v.25h.22v-.25h.32v.25h.22v-.25h.32v.55l-.15 .15l.15 1.3z",
    "crosses": "M0 -.24l.6 -.6l.24 .24l-.6 .6l.6 .6l-.24 .24l-.6 -.6l-.6 .6l-.24 -.24l.6 -.6l-.6 -.6l.24 -.24z",
    "rings": "M-.88 0a.88 .88 0 1 0 1.76 0a.88 .88 0 1 0 -1.76 0zM-.56 0a.56 .56 0 1 1 1.12 0a.56 .56 0 1 1 -1.12 0z",
    "discs": "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0 -2 0z",
}
_POINTER = "M-.5 -.8L0 -1.35L.5 -.8z"
_GOLDEN_ANGLE = 2.39996
_MAX_SEEDS = 30
_MAX_CARDS = 4
_CORNERS = ((1, -1), (-1, -1), (-1, 1), (1, 1))
_LARGE = 60
"""The side of a spot that has room for a tile, or for a name above its things."""


def stands_for(*members: Spot | Token | None) -> dict[str, str | None]:
    """Marks an element, so that it is lit when one of these can be chosen."""
    return {"data-stands-for": " ".join(f"{each.kind}:{each.name}" for each in members if each and each.kind) or None}


def moved(to: Position) -> dict[str, str]:
    return {"transform": f"translate({to[0]:.1f},{to[1]:.1f})"}


def label(name: str, text: str, width: float, largest: float, y: float = 0) -> Element:
    """A text, in the largest type that fits a width."""
    return element(name, {"y": y or None, "font-size": min(largest, width / (0.58 * max(1, len(text))))}, text)


def figure_of(components: Components, thing: Occupant) -> str | None:
    """A member's own figure, or else that of the field which puts it there."""
    own = components.display[f"{thing.token.kind}.{thing.token.name}"].figure
    own = own or (components.piece_figure(thing.token) if thing.owner else None)
    return own or components.figure(components.fields[thing.field])


def is_plain(components: Components, token: Token) -> bool:
    """Whether a token is a player's or nobody's, and so says nothing but its colour."""
    return token.kind == components.graph.seats.name or token.sort == "none"


def is_card_on(components: Components, spot: Spot, thing: Occupant) -> bool:
    """Whether a thing is a piece that has room on its cell to be drawn as its card, with its fields."""
    kind = components.kinds.get(thing.token.kind or "")
    is_piece = bool(kind and kind.cards) and thing.role != "marker" and thing.amount is None
    return is_piece and len(spot.outline) > 2 and len(spot.things) <= _MAX_CARDS


def has_badges(components: Components, spot: Spot, thing: Occupant) -> bool:
    return bool(thing.facts) and not is_card_on(components, spot, thing) and not _is_tile(components, thing)


def draw_within(components: Components, spot: Spot, size: float, top: float = 0.06) -> list[Content]:
    """Draws things in a square of side `size`, below a `top` margin: tags along its foot, and all else in a grid."""
    if not spot.things:
        return []
    tags = [thing for thing in spot.things if _is_tag(components, thing, size)]
    things = [thing for thing in spot.things if thing not in tags]
    numbers = [thing for thing in things if thing.amount is not None and not thing.token.kind]
    owners = [
        thing for thing in things if thing.role == "content" and (thing.owner or is_plain(components, thing.token))
    ]
    # A number beside one player's piece is that piece's, as the size of a town is.
    count = str(numbers[0].amount) if len(numbers) == len(owners) == 1 and len(things) == 2 else None
    count = None if count and _is_tile(components, owners[0]) else count
    things = owners if count else things
    tiles = [thing for thing in things if _is_tile(components, thing)]
    tile = tiles[0] if len(tiles) == 1 and size > _LARGE and (not spot.ground or tiles[0].sides) else None
    things = [thing for thing in things if thing is not tile]
    top = 0.45 if tile and not tile.sides else top
    height = size * (1 - top - (0.2 if tags else 0.06))
    widest = size * (0.5 if any(thing.role != "content" for thing in things) and size > _LARGE and top > 0.1 else 0.88)
    widest = size * 0.55 if tile else widest
    drawn: list[Content] = [_tile(components, tile, size, len(spot.outline)) if tile else None]
    for thing, (x, y), step in in_grid(things, size * 0.92, height, widest):
        at = x, y + (top - 0.5) * size + height / 2
        if is_card_on(components, spot, thing):
            scaled = (
                f"{moved(at)['transform']} scale({(min(height, size * 0.9) if len(things) == 1 else step) / 90:.2f})"
            )
            drawn.append(element("g", {"transform": scaled}, _tile(components, thing, 88)))
        else:
            drawn.append(draw_thing(components, thing, at, step * 0.46, count))
    names = [(_tag_text(components, thing), face_colour(components, thing.token), thing.token) for thing in tags]
    return [*drawn, _tags(names, size, size * 0.39 if things or size > _LARGE else 0)]


def face_colour(components: Components, token: Token) -> str | None:
    face = face_of(components, token)
    return token.colour or (face.colour if face else None)


def in_grid(things: Sequence[T], width: float, height: float, widest: float) -> Iterator[tuple[T, Position, float]]:
    """Each thing with its place round the origin, and the side of its square."""

    def side(columns: int) -> float:
        return min(width / columns, height / ceil(len(things) / columns))

    columns = max(range(1, len(things) + 1), key=side, default=1)
    for at, thing in enumerate(things):
        (row, column), step = divmod(at, columns), min(side(columns), widest)
        in_row, rows = min(columns, len(things) - row * columns), ceil(len(things) / columns)
        yield thing, ((column - (in_row - 1) / 2) * step, (row - (rows - 1) / 2) * step), step


def _is_tile(components: Components, thing: Occupant) -> bool:
    """Whether a thing is drawn by its face. A player's piece is a figure instead, unless its face has more to say."""
    token = thing.token
    if thing.role != "content" or thing.amount is not None or token.copies > 1 or is_plain(components, token):
        return False
    face = face_of(components, token)
    if not face or figure_of(components, thing) == "squares" or components.chessman(token):
        return False
    if face.sides or face.symbol:
        return True
    says_more = face.facts or face.text or face.picture or thing.facts
    return len(token.symbol) > 2 and (not thing.owner or bool(says_more and not components.piece_figure(token)))


def _is_tag(components: Components, thing: Occupant, size: float) -> bool:
    """Whether a thing is only a word: a flag that is set, or a name with no room for a tile."""
    if thing.role == "marker":
        return not figure_of(components, thing) and not components.is_single(thing.field)
    return (thing.token.sort == "true" and len(thing.text) > 1) or (
        size <= _LARGE and not thing.owner and _is_tile(components, thing)
    )


def _tag_text(components: Components, thing: Occupant) -> str:
    if not _is_tile(components, thing):
        return components.label(thing.field)
    return components.display[f"{thing.token.kind}.{thing.token.name}"].label or spaced(thing.token.label)


def _tags(names: Sequence[tuple[str, str | None, Token]], size: float, y: float) -> Iterator[Element]:
    for at, (text, colour, token) in enumerate(names):
        width = min(max(size * 0.92, _LARGE) / len(names), 7.2 * len(text) + 8)
        where = (at - (len(names) - 1) / 2) * width, y
        box = {"x": 1 - width / 2, "y": -7.5, "width": width - 2, "height": 15, "rx": 4}
        parts = element("title", {}, f"{spaced(token.label)}: {text}"), element("rect.body", box)
        yield element("g.thing.marker", {**paint(colour), **moved(where)}, parts, label("text", text, width - 5, 12))


def _tile(components: Components, thing: Occupant, size: float, corners: int = 0) -> Element:
    face, owner, turn = face_of(components, thing.token), thing.owner, thing.token.turn
    assert face is not None
    # Sides must meet those of the next tile.
    sides = len(face.sides) or (corners if corners in (4, 6) and designs_of(components).draws_tile(face) else 0)
    width = size / (0.88 if sides == 6 else 1) / 0.96 if sides else size
    height = width * (HEXAGON_HEIGHT if sides == 6 else 1)
    box = {"x": -width / 2, "y": -height / 2, "width": width, "height": height}
    face = evolve(face, colour=owner.colour) if owner and not face.sides else face
    cube = element("div.owner", {}, draw_chip(components, owner)) if owner else None
    drawn = draw_face(
        components, face, "tile", {"--turn": turn, "data-sides": sides or None}, _beside_owner(thing), cube
    )
    inside = element("foreignObject", {**box, "transform": f"rotate({turn})" if turn else None}, drawn)
    return element("g.thing.tile", stands_for(thing.token), inside, element("rect.glow", box))


def _beside_owner(thing: Occupant) -> list[Fact]:
    """A thing's facts, but for the one that its colour tells."""
    return [fact for fact in thing.facts if not (guesses.is_owner(fact.name) and fact.value.tokens == (thing.owner,))]


def draw_thing(
    components: Components, thing: Occupant, at: Position, radius: float, count: str | None = None
) -> Element:
    """Draws a figure. A `count` is a number that belongs to it."""
    token, figure, name = thing.token, figure_of(components, thing), components.label(thing.field)
    if thing.amount is not None and not token.kind:
        if figure == "seeds":
            return element("g.thing.seeds", moved(at), _seeds(thing.amount, radius))
        radius = min(radius, 24)
        parts = element("title", {}, name), element("circle", {"r": radius})
        return element("g.thing.amount", moved(at), parts, label("text", str(thing.amount), radius * 1.6, radius * 1.1))
    plain, face, facts = is_plain(components, token), face_of(components, token), _beside_owner(thing)
    if thing.role == "marker" or (plain and thing.role == "piece" and components.is_single(thing.field)):
        figure = figure or "pawns"
    figure = figure if figure in _OUTLINES else "discs"
    has_name = not plain and figure in ("discs", "cubes", "squares")
    if count and has_name:  # The name takes the middle.
        facts.append(Fact("", "", DisplayValue(count, (Token(count, count, count, sort="number"),))))
    text = (None if has_name else count) if thing.amount is None else str(thing.amount)
    man = components.chessman(token) if thing.role != "marker" and not text else None
    if has_name and not text and not man:
        text = _short_name(thing, face, radius)
    said = describe(face, thing.facts) if face and not plain else token.name * bool(face)
    said = said if thing.role == "piece" and not plain else f"{name} {said}".strip()
    badges = list(_badges(components, facts, radius))
    radius *= 0.88 if facts or token.turn is not None else 1
    pointer = {"d": _POINTER, "transform": f"rotate({token.turn}) scale({radius:.1f})"}
    # Colour alone must not tell the players apart.
    sign = thing.owner or (token if plain and face and not text and figure in ("discs", "squares") else None)
    sign_size, sign_y = (0.35 * radius, 0.62 * radius) if thing.owner else (0.6 * radius, 0)
    largest = 0.9 if plain else 0.5 if thing.owner and face and text == face.title else 1.05
    ring = {"r": radius + 1}
    return element(
        f"g.thing.{figure}"
        + ".stone" * bool(plain or thing.owner)
        + ".nameless" * (not face and thing.role == "marker"),
        {
            **paint(thing.owner.colour if thing.owner else face_colour(components, token)),
            **moved(at),
            **({} if plain or thing.role == "marker" else stands_for(token)),
        },
        element("title", {}, f"{thing.owner.name}'s {said}" if thing.owner else said),
        None if token.turn is None else element("path.pointer", pointer),
        _chessman(man, radius) if man else draw_figure(figure, radius),
        label("text", text, radius * 1.6, radius * largest, radius * 0.2 * (figure == "houses")) if text else None,
        label("text.sign", sign.symbol, radius, sign_size, sign_y) if sign else None,
        None if plain else (element("circle.halo", ring), element("circle.glow", ring)),
        badges,
    )


def draw_figure(figure: str, radius: float) -> Content:
    shape = {"d": _OUTLINES[figure], "transform": f"scale({radius:.1f})"}
    shadow = element("path.shadow", {**shape, "transform": f"translate(0,{radius * 0.1:.1f}) {shape['transform']}"})
    return shadow, element("path.body", shape)


def icon(drawn: Content) -> Element:
    """A drawing of radius 10, for a legend."""
    return element("svg.icon", {"viewBox": "-11 -11 22 22", "aria-hidden": "true"}, drawn)


def _chessman(character: str, radius: float) -> Element:
    """The solid form takes a colour, and the selector keeps a phone from drawing an emoji."""
    solid = chr(ord(character) + 6) if character < "♚" else character
    return element("text.chessman", {"font-size": radius * 2.3}, solid + "\N{VARIATION SELECTOR-15}")


def _short_name(thing: Occupant, face: Face | None, radius: float) -> str:
    """What fits on a disc: how many it stands for, else its symbol, its name if there is room, or its initial."""
    token = thing.token
    if token.copies > 1:
        return str(token.copies)
    if not face or len(token.symbol) <= 3:
        return token.symbol if face or thing.role != "content" or thing.owner else thing.text.replace("■", "")
    if thing.owner and 3 * len(face.title) <= radius:
        return face.title
    return token.symbol[0].upper() + token.symbol[len(token.symbol.rstrip(digits)) :]


def _badges(components: Components, facts: Sequence[Fact], radius: float) -> Iterator[Element]:
    """What a piece carries, and what rules say of it. Each has its own corner, and stays clear of the next piece."""
    for fact, (x, y) in zip(facts, _CORNERS, strict=False):
        if not fact.is_blank:
            token, holds = next(iter(fact.value.tokens), None), fact.value.holds
            colour = token and face_colour(components, token)
            is_field = fact.source in components.fields
            text = "★" if holds else "?" if not token else token.symbol if is_field or not colour else ""
            size = radius * (0.46 if text and not holds else 0.34)
            reach = radius * 1.07 - size
            yield element(
                "g.badge" + ".holds" * holds,
                {**paint(colour or "white"), **moved((x * reach, y * reach))},
                element("circle", {"r": size}),
                label("text", text, size * 1.6, size * 1.5) if text else None,
            )


def badge_keys(thing: Occupant) -> Iterator[tuple[str, Content]]:
    """The name of each badge that a piece has, and a small piece that shows its corner."""
    for fact, (x, y) in zip(_beside_owner(thing), _CORNERS, strict=False):
        if not fact.is_blank:
            parts = element("circle", {"r": 5}), label("text", "★", 9, 9) if fact.value.holds else None
            badge = element("g.badge" + ".holds" * fact.value.holds, moved((5 * x, 5 * y)), parts)
            yield fact.label, (element("circle.blank", {"r": 8}), badge)


def _seeds(count: int, radius: float) -> Iterator[Element]:
    spread = radius * 0.8 / sqrt(max(min(count, _MAX_SEEDS), 9))
    for at in range(min(count, _MAX_SEEDS)):
        reach, turn = spread * sqrt(at + 0.4), at * _GOLDEN_ANGLE
        seed = {"cx": reach * cos(turn), "cy": reach * sin(turn), "r": min(radius * 0.2, spread * 0.95)}
        yield element(f"circle.seed.shade{at % 3}", seed)
    where = moved((radius * 0.82, radius * 0.82))
    yield element("g.badge", where, element("circle", {"r": 11}), label("text", str(count), 18, 14))
