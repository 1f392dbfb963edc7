"""The face of a card or tile, and its drawing, for the page and for paper alike."""

from collections.abc import Iterable
from functools import lru_cache, partial
from math import sqrt

from attrs import evolve

from rulewright.diagnostics import printable
from rulewright.graph.expressions import Table
from rulewright.graph.types import IntType, Kind, TextType, kind_named, kind_of, required
from rulewright.render.designs.designs import Designs
from rulewright.render.drawing.icons import with_icons, without_braces
from rulewright.render.drawing.markup import Attributes, Content, Element, element
from rulewright.render.drawing.polyominoes import draw_polyomino
from rulewright.render.drawing.tiles import draw_tile
from rulewright.render.look import guesses
from rulewright.render.look.colours import TINTS, paint
from rulewright.render.look.components import Components
from rulewright.render.look.pictures import find_picture
from rulewright.render.look.styles import TIMES, prose
from rulewright.render.model import Face, Fact, Token

_LINES_ON_A_CARD, _LETTERS_IN_A_LINE = 9, 16


def spaced(name: str) -> str:
    return name.replace("_", " ")


@lru_cache(maxsize=256)
def faces(components: Components, kind: Kind) -> tuple[Face, ...]:
    """Each member's face, in order. Copies share one, which names them all. A piece has its card's."""
    styles = components.styles
    if kind.cards:
        cards = (faces(components, kind.cards.kind)[card - 1] for card in kind.cards.members)
        return tuple(
            evolve(face, kind=kind.name, members=(token.name,), colour=token.colour or face.colour)
            for face, token in zip(cards, styles.tokens(kind), strict=True)
        )
    made = [_face(components, kind, at, colour) for at, colour in enumerate(_colours(components, kind))]
    copies: dict[Face, list[str]] = {}
    for face, token in zip(made, styles.tokens(kind), strict=True):
        copies.setdefault(face, []).append(token.name)
    shared = {face: evolve(face, members=tuple(names)) for face, names in copies.items()}
    return tuple(shared[face] for face in made)


@lru_cache(maxsize=8)
def designs_of(components: Components) -> Designs:
    return Designs(components, partial(faces, components))


def face_of(components: Components, token: Token) -> Face | None:
    kind = components.kinds.get(token.kind or "")
    if not kind:
        return None
    face = faces(components, kind)[kind.indexes[token.name] - 1]
    if not kind.cards:
        return face
    numbers = token.label.removeprefix(kind.row_names[kind.indexes[token.name] - 1])
    return evolve(face, title=face.title + spaced(numbers))


def _colours(components: Components, kind: Kind) -> list[str | None]:
    """Each member's own colour, else that of its suit, faction or level, else a tint of its own if they are few."""
    styles, own = components.styles, [token.colour for token in components.styles.tokens(kind)]
    if any(own):
        return own
    columns = styles.columns(kind)
    suits = [table for table in columns if (suit := kind_of(table.type)) and suit is not kind and not suit.layout]
    for table in sorted(suits, key=lambda table: not any(styles.token(v, table.type).colour for v in table.values)):
        if len(set(table.values)) <= len(TINTS):
            return [v and (styles.token(v, table.type).colour or TINTS[(v - 1) % len(TINTS)]) for v in table.values]
    if level := components.numbers(kind, *guesses.LEVEL_COLUMNS):
        return [TINTS[(value - 1) % len(TINTS)] for value in level.values]
    handled = components.is_card(kind) or not columns
    rows = dict.fromkeys(styles.stems(kind))
    if not handled or len(rows) > len(TINTS) or kind in components.maps:
        return own
    tints = dict(zip(rows, TINTS, strict=False))
    return [tints[stem] for stem in styles.stems(kind)]


def _face(components: Components, kind: Kind, at: int, colour: str | None) -> Face:
    styles = components.styles
    token, parts = styles.tokens(kind)[at], styles.parts(kind)
    declared = components.display[f"{kind.name}.{token.name}"].label
    picture, stem = styles.hint(kind, at, "image"), token.name if parts else styles.stems(kind)[at]
    spelling = printable(kind.spellings[at]) if kind.spellings and stem == kind.row_names[at] else ""
    picture = picture if picture and find_picture(components.game, picture) else None
    docs = (prose(doc),) if (doc := components.graph.member_doc(kind, token.name)) else ()
    face = Face(kind.name, (), declared or spelling or spaced(stem), colour, text=docs, picture=picture)
    if table := components.sides(kind):
        sides = styles.shown(table.values[at], table.type).tokens
        face = evolve(
            face, colour=_ground(components, table), sides=tuple(_painted(components, side) for side in sides)
        )
    if face.sides or components.is_turned(kind):
        face = evolve(face, symbol=styles.hint(kind, at, "symbol") or "")
    if pieces := [styles.token(table.values[at], table.type) for table in parts]:
        suit = next((piece for piece in pieces if piece.symbol in guesses.SUITS), None)
        rank = next((piece for piece in pieces if piece is not suit and (suit or not piece.kind)), None)
        # The name says all of a part, unless a `show` line has words for it.
        told = [table for table in parts if components.display[table.name].label]
        if rank and len(pieces) == 2 and not (declared or docs or told):
            other = pieces[pieces[0] is rank]
            tall = any(str(value) == "13" for table in parts for value in table.values)
            index = guesses.COURTS.get(rank.name, rank.name) if suit and (tall or rank.kind) else rank.name
            return evolve(face, rank=spaced(index), suit=other.symbol if suit else spaced(other.name))
        values = ((table, styles.shown(table.values[at], table.type)) for table in told)
        return evolve(face, facts=tuple(Fact(t.short_name, "", value, components.label(t.name)) for t, value in values))
    facts, texts, shapes, cost = [], [], [], None
    for table in components.columns(kind):
        name, value = table.short_name, styles.shown(table.values[at], table.type)
        if name.lower() in guesses.COST_COLUMNS and isinstance(table.type, IntType) and cost is None:
            cost = table.values[at]
        elif value.sort == "shape":
            shapes.append(table.values[at])
        elif isinstance(required(table.type), TextType):
            texts += ["\n".join(map(prose, table.values[at].strip().splitlines()))] if table.values[at] else []
        elif not value.is_blank:
            facts.append(Fact(name, "", value, components.label(table.name)))
    texts = [*docs, *(text for text in texts if text not in docs)]
    return evolve(face, cost=cost, facts=tuple(facts), text=tuple(texts), shapes=tuple(shapes))


def _painted(components: Components, token: Token) -> Token:
    """A member with a colour in any case."""
    if token.colour or not token.kind:
        return token
    kind = components.kinds[token.kind]
    is_first_way = token.name == next(filter(guesses.is_way, kind.members), None)
    tint = "ivory" if is_first_way else TINTS[(kind.indexes[token.name] - 1) % len(TINTS)]
    return evolve(token, colour=guesses.side_colour(token.name) or tint)


def _ground(components: Components, sides: Table) -> str | None:
    """The colour that ways run across: that of the first member which is no way."""
    kind = kind_named(sides.type)
    tokens = components.styles.tokens(kind) if kind else ()
    return next((_painted(components, each).colour for each in tokens if not guesses.is_way(each.name)), None)


def describe(face: Face, more: Iterable[Fact] = ()) -> str:
    """A face in one line."""
    facts = [f"{fact.label} {spaced(fact.value.text)}" for fact in (*face.facts, *more) if not fact.is_blank]
    facts += [f"sides {spaced(' '.join(side.label for side in face.sides))}"] * bool(face.sides)
    said = ", ".join([f"cost {face.cost}"] * (face.cost is not None) + facts)
    return " ".join([face.title + (f": {said}." if said else "." * bool(face.text)), *map(without_braces, face.text)])


def draw_face(
    components: Components,
    face: Face,
    form: str = "card",
    attributes: Attributes | None = None,
    facts: Iterable[Fact] = (),
    *more: Content,
) -> Element:
    """Draws a face as a `card`, a `tile` or a `plaque`. `facts` are what holds of it now, and `more` lies on it."""
    attributes = {**paint(face.colour), "title": describe(face), **(attributes or {})}
    picture = element("img", {"data-picture": face.picture, "alt": ""}) if face.picture else None
    shown = [fact for fact in (*face.facts, *facts) if not fact.is_blank]
    if framed := designs_of(components).framed(face, form, attributes, shown, partial(_fact, components), more):
        return framed
    art = None
    if face.sides or face.symbol:
        short = (fact for fact in shown if fact.value.count is None)
        said = [fact.label if fact.value.holds else f"{fact.label} {spaced(fact.value.text)}" for fact in short]
        art = draw_tile(face, [*[face.title] * (not face.symbol), *said][:4] if form == "tile" else ())
        if form == "tile":
            return element("div.face.tile.whole", attributes, picture, art, more)
        art, picture = element("div.whole", {}, picture, art), None
    # A piece's own state stands apart from what is printed on its card, and so does one player's value.
    is_piece = (kind := components.kinds.get(face.kind)) is not None and kind.cards is not None
    own = [fact for fact in shown if fact.personal or (is_piece and fact not in face.facts)]
    listed, state = (
        element(name, {}, (_fact(components, fact) for fact in some)) if some else None
        for name, some in (("dl", [fact for fact in shown if fact not in own]), ("dl.state", own))
    )
    more = (state, *more)
    if face.rank and form == "card":
        pip = len(face.suit) == 1
        corner = element("b.index", {}, face.rank, element("span", {}, face.suit) if pip else None)
        middle = picture or element("i.suit" if len(face.suit) > 1 else "i.pip", {}, face.suit or face.rank)
        style = "numbered" if not face.suit else "playing" if pip else "ranked"
        return element(f"div.face.card.{style}", attributes, corner if face.suit else None, middle, listed, more)
    lines = (
        sum(max(1, 0.5 + sum(min(1, len(each.label) / 8) for each in fact.value.tokens)) for fact in shown)
        + sum(len(text) / _LETTERS_IN_A_LINE + 0.5 for text in face.text)
        + 4 * bool(picture or art)
        + 3 * bool(face.shapes)
    )
    room = _LINES_ON_A_CARD if form == "card" else _LINES_ON_A_CARD / 3
    is_listed = any(not fact.personal for fact in shown)
    bare = not (is_listed or face.text or picture or art or face.shapes or face.cost is not None)
    longest = max(map(len, face.title.split()), default=1) + 3 * (face.cost is not None)
    fit = {"--fit": min(1.0, sqrt(room / max(lines, 1))), "--title": min(1.0, (7 if bare else 11) / longest)}
    return element(
        f"div.face.{form}" + ".bare" * bare,
        {**attributes, **fit, "data-initial": face.title[:1] if bare else None},
        element("h4", {}, element("span", {}, face.title), _cost(face.cost)),
        picture,
        art,
        element("div.shapes", {}, map(draw_polyomino, face.shapes)) if face.shapes else None,
        listed,
        (element("p", {}, with_icons(components, text)) for text in face.text),
        more,
    )


def _cost(cost: int | None) -> Element | None:
    return None if cost is None else element("b.cost", {"title": "cost"}, str(cost))


def _fact(components: Components, fact: Fact) -> Element:
    value = fact.value
    tokens = [] if value.holds else [draw_chip(components, token) for token in value.tokens]
    return element("div", {}, element("dt", {}, fact.label), element("dd", {}, "?" if value.hidden else tokens))


def draw_chip(components: Components, token: Token, attributes: Attributes | None = None) -> Element:
    """Draws one value in a line of text: a number, a player's cube, or a member's name on its colour."""
    times = element("small", {}, f"{TIMES}{token.copies}") if token.copies > 1 else None
    face = face_of(components, token)
    if token.kind == components.graph.seats.name or token.sort == "none":
        named = {"title": token.name if face else "nobody's", "role": "img", "aria-label": token.name}
        cube = element(
            "span.cube", {**paint(token.colour), **named, **(attributes or {})}, token.name[1:] if face else None
        )
        return element("span", {}, cube, times) if times else cube
    if token.sort == "shape":
        return element("span.shapes", {}, draw_polyomino(token.name))
    if not face:
        return element("b.number" if token.sort == "number" else "b", attributes, token.label, times)
    title = face.rank + face.suit if len(face.suit) == 1 else face.title
    return element("span.chip", {**paint(face.colour), "title": describe(face), **(attributes or {})}, title, times)
