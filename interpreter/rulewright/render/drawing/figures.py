"""Draws what stands on a spot of a board, as SVG round the origin: pieces, tiles, numbers and markers."""

from collections.abc import Iterator, Sequence
from math import ceil, cos, sin, sqrt
from string import digits

from rulewright.render.drawing.faces import describe, draw_face, face_of, spaced
from rulewright.render.drawing.markup import Content, Element, element
from rulewright.render.look.colours import paint
from rulewright.render.look.components import Components
from rulewright.render.look.maps import Position
from rulewright.render.model import Face, Fact, Occupant, Spot, Token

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
_GOLDEN_ANGLE = 2.39996
_MAX_SEEDS = 30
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
    return own or components.figure(components.fields[thing.field])


def is_plain(components: Components, token: Token) -> bool:
    """Whether a token is a player's or nobody's, and so says nothing but its colour."""
    return token.kind == components.graph.seats.name or token.sort == "none"


def draw_within(components: Components, spot: Spot, size: float, top: float = 0.06) -> list[Content]:
    """Draws things in a square of side `size`, below a `top` margin: tags along its foot, and all else in a grid."""
    building, figure = _building(components, spot)
    tags = [thing for thing in spot.things if thing is not building and _is_tag(components, thing, size)]
    things = [thing for thing in spot.things if thing is not building and thing not in tags]
    numbers = [thing for thing in things if thing.amount is not None and not thing.token.kind]
    owners = [thing for thing in things if thing.role == "content" and is_plain(components, thing.token)]
    # A number beside one player's piece is that piece's, as the size of a town is.
    count = str(numbers[0].amount) if len(numbers) == len(owners) == 1 and len(things) == 2 else None
    things = owners if count else things
    tiles = [thing for thing in things if _is_tile(components, thing)]
    tile = tiles[0] if len(tiles) == 1 and size > _LARGE and not spot.ground else None
    things = [thing for thing in things if thing is not tile]
    top = 0.45 if tile else top
    height = size * (1 - top - (0.2 if tags else 0.06))
    widest = size * (0.5 if any(thing.role != "content" for thing in things) and size > _LARGE and top > 0.1 else 0.88)
    drawn: list[Content] = [_tile(components, tile, size) if tile else None]
    for thing, (x, y), step in _in_grid(things, size * 0.92, height, widest):
        at = x, y + (top - 0.5) * size + height / 2
        drawn.append(draw_thing(components, thing, at, step * 0.46, count, figure if thing in owners else None))
    names = [(_tag_text(components, thing), face_colour(components, thing.token), thing.token) for thing in tags]
    return [*drawn, _tags(names, size, size * 0.39 if things or size > _LARGE else 0)]


def _building(components: Components, spot: Spot) -> tuple[Occupant | None, str | None]:
    """What a spot's one owner has there, such as a city, with the figure that is drawn for both."""
    contents = [thing for thing in spot.things if thing.role == "content" and thing.token.kind]
    named = [thing for thing in contents if not is_plain(components, thing.token)]
    if len(contents) - len(named) == 1:
        for thing in named:
            figure = components.piece_figure(components.kinds[thing.token.kind or ""], thing.token.name)
            if figure in _OUTLINES and components.is_single(thing.field):
                return thing, figure
    return None, None


def face_colour(components: Components, token: Token) -> str | None:
    face = face_of(components, token)
    return token.colour or (face.colour if face else None)


def _in_grid(
    things: Sequence[Occupant], width: float, height: float, widest: float
) -> Iterator[tuple[Occupant, Position, float]]:
    def side(columns: int) -> float:
        return min(width / columns, height / ceil(len(things) / columns))

    columns = max(range(1, len(things) + 1), key=side, default=1)
    for at, thing in enumerate(things):
        (row, column), step = divmod(at, columns), min(side(columns), widest)
        in_row, rows = min(columns, len(things) - row * columns), ceil(len(things) / columns)
        yield thing, ((column - (in_row - 1) / 2) * step, (row - (rows - 1) / 2) * step), step


def _is_tile(components: Components, thing: Occupant) -> bool:
    named = thing.role == "content" and thing.token.kind and not is_plain(components, thing.token)
    named = named and figure_of(components, thing) != "squares"
    return bool(named) and len(thing.token.symbol) > 2 and thing.token.copies == 1 and thing.amount is None


def _is_tag(components: Components, thing: Occupant, size: float) -> bool:
    """Whether a thing is only a word: a flag that is set, or a name with no room for a tile."""
    if thing.role == "marker":
        return not figure_of(components, thing) and not components.is_single(thing.field)
    return (thing.token.sort == "true" and len(thing.text) > 1) or (size <= _LARGE and _is_tile(components, thing))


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


def _tile(components: Components, thing: Occupant, size: float) -> Element:
    face, box = face_of(components, thing.token), {"x": -size / 2, "y": -size / 2, "width": size, "height": size}
    assert face is not None
    inside = element("foreignObject", box, draw_face(components, face, "tile", None, thing.facts))
    return element("g.thing.tile", stands_for(thing.token), inside, element("rect.glow", box))


def draw_thing(
    components: Components,
    thing: Occupant,
    at: Position,
    radius: float,
    text: str | None = None,
    figure: str | None = None,
) -> Element:
    token, figure, name = thing.token, figure or figure_of(components, thing), components.label(thing.field)
    if thing.amount is not None and not token.kind:
        if figure == "seeds":
            return element("g.thing.seeds", moved(at), _seeds(thing.amount, radius))
        radius = min(radius, 24)
        parts = element("title", {}, name), element("circle", {"r": radius})
        return element("g.thing.amount", moved(at), parts, label("text", str(thing.amount), radius * 1.6, radius * 1.1))
    plain, face = is_plain(components, token), face_of(components, token)
    if thing.role == "marker" or (plain and thing.role == "piece" and components.is_single(thing.field)):
        figure = figure or "pawns"
    figure = figure if figure in _OUTLINES else "discs"
    if text is None and thing.amount is not None:
        text = str(thing.amount)
    if text is None and not plain and figure in ("discs", "cubes", "squares"):
        text = _short_name(thing, face)
    said = describe(face, thing.facts) if face and not plain else token.name * bool(face)
    shape = {"d": _OUTLINES[figure], "transform": f"scale({radius:.1f})"}
    ring = {"r": radius + 1}
    return element(
        f"g.thing.{figure}" + ".stone" * plain + ".nameless" * (not face and thing.role == "marker"),
        {
            **paint(face_colour(components, token)),
            **moved(at),
            **({} if plain or thing.role == "marker" else stands_for(token)),
        },
        element("title", {}, said if thing.role == "piece" and not plain else f"{name} {said}".strip()),
        element("path.shadow", {**shape, "transform": f"translate(0,{radius * 0.1:.1f}) {shape['transform']}"}),
        element("path.body", shape),
        label("text", text, radius * 1.6, radius * (0.9 if plain else 1.05), radius * 0.2 * (figure == "houses"))
        if text
        else None,
        # Colour alone must not tell the players apart.
        label("text.sign", token.symbol, radius, radius * 0.6)
        if plain and face and not text and figure in ("discs", "squares")
        else None,
        None if plain else (element("circle.halo", ring), element("circle.glow", ring)),
        _badges(components, thing.facts, radius),
    )


def _short_name(thing: Occupant, face: Face | None) -> str:
    """What fits on a disc: how many it stands for, else its symbol, else its initial and any number."""
    token = thing.token
    if token.copies > 1:
        return str(token.copies)
    if not face or len(token.symbol) <= 3:
        return token.symbol if face or thing.role != "content" else thing.text.replace("■", "")
    return token.symbol[0].upper() + token.symbol[len(token.symbol.rstrip(digits)) :]


def _badges(components: Components, facts: Sequence[Fact], radius: float) -> Iterator[Element]:
    """What a piece carries, and what rules say of it, round its rim. Each fact keeps its own place."""
    for fact, (x, y) in zip(facts, ((0.8, -0.8), (-0.8, -0.8), (-0.8, 0.8), (0.8, 0.8)), strict=False):
        if not fact.value.is_blank:
            token, holds = next(iter(fact.value.tokens), None), fact.value.holds
            colour = token and face_colour(components, token)
            is_field = fact.source in components.fields
            text = "★" if holds else "?" if not token else token.symbol if is_field or not colour else ""
            size = radius * (0.55 if text and not holds else 0.42)
            yield element(
                "g.badge" + ".holds" * holds,
                {**paint(colour or "white"), **moved((x * radius, y * radius))},
                element("circle", {"r": size}),
                label("text", text, size * 1.8, size * 1.5) if text else None,
            )


def _seeds(count: int, radius: float) -> Iterator[Element]:
    spread = radius * 0.8 / sqrt(max(min(count, _MAX_SEEDS), 9))
    for at in range(min(count, _MAX_SEEDS)):
        reach, turn = spread * sqrt(at + 0.4), at * _GOLDEN_ANGLE
        seed = {"cx": reach * cos(turn), "cy": reach * sin(turn), "r": min(radius * 0.2, spread * 0.95)}
        yield element(f"circle.seed.shade{at % 3}", seed)
    where = moved((radius * 0.82, radius * 0.82))
    yield element("g.badge", where, element("circle", {"r": 11}), label("text", str(count), 18, 14))
