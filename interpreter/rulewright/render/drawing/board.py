"""Draws a board as SVG: its cells or places, the ways between them, its marked edges, and all that is on it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from math import atan2, degrees, dist, hypot

from attrs import evolve

from rulewright.graph.topology import Point, centre
from rulewright.render.drawing.faces import describe, draw_face, face_of, spaced
from rulewright.render.drawing.figures import (
    badge_keys,
    draw_thing,
    draw_within,
    face_colour,
    figure_of,
    has_badges,
    icon,
    is_plain,
    label,
    moved,
    stands_for,
)
from rulewright.render.drawing.markup import Content, Element, element
from rulewright.render.look.colours import paint
from rulewright.render.look.components import Components
from rulewright.render.look.maps import Position
from rulewright.render.look.styles import UNKNOWN
from rulewright.render.model import Board, Face, Fact, Spot, Token

CELL = 100
"""How far apart two neighbouring cells are drawn."""

_PLAQUE = (112, 78)
_DOT = 13


def draw_board(components: Components, board: Board) -> Element:
    """A `figure` whose `--cells` is its width in cells, and whose `--aspect` is its width over its height."""
    return _Painter(components, board).figure()


def _unseen_fields(board: Board) -> list[str]:
    """The fields that are hidden on every cell, so that a `?` on each would say nothing."""
    hidden = Counter(thing.field for cell in board.cells for thing in cell.things if thing.token == UNKNOWN)
    return [field for field, cells in hidden.items() if cells == len(board.cells)]


def _points(outline: Iterable[Position], scale: float = 1) -> dict[str, str]:
    return {"points": " ".join(f"{x * scale:.1f},{y * scale:.1f}" for x, y in outline)}


def _box(width: float, height: float, corner: float = 0) -> dict[str, float]:
    return {"x": -width / 2, "y": -height / 2, "width": width, "height": height, "rx": corner}


def _turned(a: Position, b: Position) -> dict[str, str]:
    return {"transform": f"rotate({degrees(atan2(b[1] - a[1], b[0] - a[0])):.1f})"}


class _Painter:
    def __init__(self, components: Components, board: Board) -> None:
        self.components, self.unseen = components, _unseen_fields(board)
        self.board = board = evolve(board, cells=tuple(self._plainer(cell, board.owner) for cell in board.cells))
        self.look = components.display[board.kind]
        self.faces = {cell.name: self._face(cell) for cell in board.cells} if board.shape == "map" else {}
        self.has_plaques = any(face.facts or face.text or face.cost or face.picture for face in self.faces.values())
        long_routes = any(route.places > 1 for route in board.routes) and bool(self.faces)
        self.scale = (
            self._room_for_plaques() if self.has_plaques else 1.1 if long_routes else 1 if self.faces else CELL / 2
        )
        self.cells, self.borders, self.corners, self.routes = (
            list(map(self._placed, spots)) for spots in (board.cells, board.borders, board.corners, board.routes)
        )
        seeds = any(components.figure(components.fields[name]) == "seeds" for name in board.fields)
        self.style = "map" if self.faces else "lattice" if board.links else "grid"
        self.style = "pits" if self.style == "grid" and (seeds or self.look.figure == "pits") else self.style
        has_shapes = components.kinds[board.kind] in components.shapes_laid
        laid = (components.display[name].turn for name in board.fields)
        self.is_chequered = board.shape == "square" and not (self.look.colour or has_shapes or board.part or any(laid))
        self.grounds_differ = len({cell.ground for cell in board.cells}) > 1
        self.has_land = any(cell.ground and cell.ground.colour for cell in board.cells)

    def _plainer(self, cell: Spot, owner: str | None) -> Spot:
        """A cell without what is hidden everywhere. On a player's own board, a flag is that player's mark."""
        things = [thing for thing in cell.things if thing.field not in self.unseen]
        if owner:
            seats = self.components.graph.seats
            mark = self.components.styles.tokens(seats)[seats.indexes[owner] - 1]
            things = [evolve(each, role="marker", token=mark) if each.token.sort == "true" else each for each in things]
        return evolve(cell, things=tuple(things))

    def _room_for_plaques(self) -> float:
        """The least scale at which a link shows between any two plaques."""
        pairs = combinations((cell.centre for cell in self.board.cells), 2)
        gaps = (max(abs(a[0] - b[0]) / (_PLAQUE[0] + 22), abs(a[1] - b[1]) / (_PLAQUE[1] + 24)) for a, b in pairs)
        return 1 / max(0.5, min(gaps, default=1))

    def _face(self, spot: Spot) -> Face:
        face = face_of(self.components, Token(spot.name, spot.name, spot.name, spot.kind))
        assert face is not None
        return face

    def _projected(self, point: Point) -> Point:
        return round(point[0] * self.scale), round(-point[1] * self.scale * self.board.y_scale)

    def _placed(self, spot: Spot) -> Spot:
        """A spot in the picture's units, with its outline round its centre."""
        points = tuple(map(self._projected, spot.outline))
        # The middle of a hex's side is no point of the lattice.
        x, y = centre(points) if len(points) == 2 else self._projected(spot.centre)
        return evolve(spot, centre=(x, y), outline=tuple((a - x, b - y) for a, b in points))

    def figure(self) -> Element:
        board = self.board
        xs, ys = zip(*(self._projected(point) for cell in board.cells for point in cell.outline), strict=True)
        across, down = (_PLAQUE[0] / 2 + 14, _PLAQUE[1] / 2 + 18) if self.has_plaques else (52, 52)
        across, down = (across, down) if self.faces else (8, 8)
        left, top, right, bottom = min(xs) - across, min(ys) - down, max(xs) + across, max(ys) + down
        named = not self.faces and not board.owner
        margin = (22 + (right - left) / 60 + 12 * bool(board.edges)) * named
        frame = 26 if board.corners else 16 if board.edges else 2
        width, height = right - left + margin + frame, bottom - top + margin + frame
        panel = {"x": left, "y": top, "width": right - left, "height": bottom - top, "rx": 14}
        name = (f"{board.owner}'s " if board.owner else "") + self.components.label(board.kind)
        picture = element(
            "svg",
            {
                "viewBox": f"{left - margin:.0f} {top - frame:.0f} {width:.0f} {height:.0f}",
                "role": "group",
                "aria-label": name,
            },
            element("g.bed", {}, self._bed() if self.style == "grid" else element("rect", panel)),
            self._edges(),
            self._names(margin) if named else None,
            self._links(),
            self._layers(),
        )
        sizes: dict[str, str | float] = {"--aspect": width / height, "--cells": width / CELL}
        variables = {**sizes, "--board": paint(self.look.colour).get("--fill")}
        return element(f"figure.board.{self.style}", variables, picture, self._caption())

    def _bed(self) -> Iterator[Element]:
        name = "polygon.channel" if self.borders else "polygon"
        return (element(name, {**_points(cell.outline), **moved(cell.centre)}) for cell in self.cells)

    def _edges(self) -> Iterator[Element]:
        for edge in self.board.edges:
            title = element("title", {}, f"{spaced(edge.token.name)}'s edge")
            line = {**_points(map(self._projected, edge.ends)), **paint(face_colour(self.components, edge.token))}
            yield element("polyline.edge", line, title)

    def _links(self) -> Iterator[Element]:
        both = set(self.board.links)
        for a, b in self.board.links:
            start, end = self._projected(a), self._projected(b)
            if (b, a) not in both or a < b:
                yield element("polyline.link", _points((start, end)))
            if (b, a) not in both:
                arrow = element("path.arrow", {"d": "M-7 -8L9 0L-7 8z", **_turned(start, end)})
                yield element("g", moved(((start[0] + end[0]) / 2, (start[1] + end[1]) / 2)), arrow)

    def _layers(self) -> list[Content]:
        if self.faces:
            return [self._routes(), map(self._place, self.cells)]
        # Pieces stand on a track, and not under it.
        cells = [self._cell(cell, None if self.routes else self._contents(cell)) for cell in self.cells]
        lifted = [element("g.lifted", moved(cell.centre), self._contents(cell)) for cell in self.cells if self.routes]
        return [cells, self._routes(), lifted, map(self._border, self.borders), map(self._corner, self.corners)]

    def _spot(self, name: str, spot: Spot, *children: Content) -> Element:
        faces = [face_of(self.components, spot.ground)] if spot.ground else []
        said = [describe(self._face(spot), spot.facts), *(describe(face) for face in faces if face)]
        for thing in spot.things:
            whose = f"{thing.owner.name}'s " if thing.owner else ""
            said.append(f"{whose}{self.components.label(thing.field)} {spaced(thing.token.label)}")
        attributes = {**stands_for(spot, spot.ground), **moved(spot.centre), "data-spot": spot.name}
        attributes["data-mark"] = " ".join(filter(None, [f"{spot.kind}:{spot.name}", self.board.owner]))
        return element(f"g.spot.{name}", attributes, element("title", {}, "; ".join(said)), children)

    def _cell(self, cell: Spot, contents: Content) -> Element:
        inset = 0.84 if self.borders else 1 if self.routes else 0.96
        owners = [fact.value.tokens[0] for fact in cell.facts if fact.value.tokens]
        owner = next((token for token in owners if is_plain(self.components, token)), cell.owner)
        edge: dict[str, str] | dict[str, float]
        if self.style == "grid":
            tag, whole, edge = "polygon", _points(cell.outline, inset), _points(cell.outline, inset - 0.05)
            x, y = cell.centre
            odd = self.is_chequered and (x + y) / CELL % 2
            shade = "land" if cell.ground else "bare" if self.has_land else "odd" if odd else "even"
            ground = element(f"polygon.ground.{shade}", {**whole, **paint(cell.ground.colour if cell.ground else None)})
        else:
            tag, edge = "rect", self._pit(cell)
            ground = element("rect.pit", edge if self.style == "pits" else _box(22, 22, 11))
        return self._spot(
            "cell" if cell.things else "cell.vacant",
            cell,
            element("rect.reach", _box(CELL, CELL)) if self.style != "grid" else None,
            ground,
            element(f"{tag}.owned", {**edge, **paint(owner.colour)}) if owner else None,
            self._ground_name(cell, inset),
            contents if self.style == "grid" else None,
            element(f"{tag}.halo", edge),
            element(f"{tag}.glow", edge),
            None if self.style == "grid" else contents,
            None if cell.things else element("circle.dot", {"r": 9}),
        )

    def _store_offset(self, cell: Spot) -> float:
        """A pit that is alone in its column of a board with two rows spans both."""
        rows = {each.centre[1] for each in self.cells} if self.style == "pits" else set()
        alone = len(rows) == 2 and sum(each.centre[0] == cell.centre[0] for each in self.cells) == 1
        return sum(rows) / 2 - cell.centre[1] if alone else 0

    def _pit(self, cell: Spot) -> dict[str, float]:
        if self.style == "lattice":
            return _box(72, 72, 36)
        offset = self._store_offset(cell)
        box = _box(86, 86 + 2 * abs(offset), 43)
        return {**box, "y": box["y"] + offset}

    def _is_named(self, cell: Spot) -> bool:
        return bool(cell.ground) and self.grounds_differ and self.style == "grid" and not self.board.owner

    def _ground_name(self, cell: Spot, inset: float) -> Element | None:
        if not cell.ground or not self._is_named(cell):
            return None
        text = self.components.display[f"{cell.ground.kind}.{cell.ground.name}"].label or cell.ground.label
        text = spaced(text if len(text) <= 13 else cell.ground.symbol)[:13]
        face = face_of(self.components, cell.ground)
        if face and len(face.facts) == 1 and face.facts[0].value.sort == "number" and not text[-1].isdigit():
            text += f" {face.facts[0].value.text}"
        width, y = (88, -39) if self.board.shape == "square" else (62, -30)
        name = label("text.ground-name", text, width * inset, 13 * inset, y * inset)
        if self.routes:  # A track runs through the middle of each side.
            return element("g", moved((-26, 0)), label("text.ground-name", text, 36, 12, y))
        return element("g", paint(cell.ground.colour), name)

    def _contents(self, cell: Spot) -> Content:
        room = {"lattice": 74, "pits": 100}.get(self.style) or (100 if self.board.shape == "square" else 88)
        size = room * (0.84 if self.borders else 0.96)
        drawn = draw_within(self.components, cell, size, 0.19 if self._is_named(cell) else 0.06)
        offset = self._store_offset(cell)
        # A tile's name is along its top, and a hexagon has no room in the corners of a square.
        is_low, inset = len(self._said(cell)) == 1 and not self._is_named(cell), size / 2 - 9
        corner = (inset, inset if is_low else -inset)
        corner = corner if self.board.shape == "square" else (0, inset + 6) if is_low else (inset, -inset / 2)
        return [
            element("g", moved((0, offset)), drawn) if offset else drawn,
            self._remarks(cell, corner),
        ]

    def _said(self, spot: Spot) -> list[Fact]:
        """The shown rules' values that are written on a spot. A player's is its outline instead."""
        return [
            fact for fact in spot.facts if not fact.is_blank and not is_plain(self.components, fact.value.tokens[0])
        ]

    def _remarks(self, spot: Spot, at: Position) -> Iterator[Element]:
        """What is said of a spot, as small badges; on a printed cell, in words."""
        for row, fact in enumerate(said := self._said(spot)):
            holds = fact.value.holds
            text = "!" if holds else fact.value.tokens[0].symbol
            if self.board.printed and len(spot.outline) > 2:
                text = fact.label if holds else f"{fact.label} {spaced(fact.value.text)}"
                yield label("text.ground-name", text, 76, 14, 17 * (row - (len(said) - 1) / 2))
            else:
                parts = element("circle", {"r": 8}), label("text", text, 14, 11)
                yield element("g.badge" + ".warns" * holds, moved((at[0], at[1] + 17 * row)), parts)

    def _place(self, place: Spot) -> Element:
        face = self.faces[place.name]
        if self.has_plaques:
            box = _box(*_PLAQUE, 6)
            body: Content = element("foreignObject", box, draw_face(self.components, face, "tile", None, place.facts))
            at, size = (_PLAQUE[0] / 2 - 10, 8 - _PLAQUE[1] / 2), 48
        else:
            radius = 2 * _DOT if place.things else _DOT
            box, dot = _box(2 * radius, 2 * radius, radius), _box(2 * _DOT, 2 * _DOT, _DOT)
            name = label("text.place-name", face.title, 150, 19, -radius - 12)
            body = element("rect.town", {**dot, **paint(face.colour)}), name, self._remarks(place, (radius + 9, 0))
            at, size = (0, 4 * (len(place.things) > 1)), 48
        things = element("g", moved(at), draw_within(self.components, place, size))
        return self._spot("place", place, body, element("rect.halo", box), element("rect.glow", box), things)

    def _routes(self) -> Iterator[Element]:
        """Routes between the same two places lie side by side."""
        beside: dict[frozenset[Position], list[Spot]] = defaultdict(list)
        for bare, route in zip(self.board.routes, self.routes, strict=True):
            beside[frozenset(bare.outline)].append(route)
        for routes in beside.values():
            for at, route in enumerate(routes):
                yield self._route(route, 15 * (at - (len(routes) - 1) / 2))

    def _route(self, route: Spot, aside: float) -> Element:
        owners = [thing.token for thing in route.things if is_plain(self.components, thing.token)]
        others = [thing for thing in route.things if not is_plain(self.components, thing.token)]
        ends = sorted(route.outline)
        length = dist(*ends) - (2 * _DOT + 4 if self.faces else 0)
        count = route.places if self.faces and 0 < route.places <= 12 else 1
        colours = [owner.colour for owner in owners] or [self._face(route).colour]
        count = max(count, len(colours))
        step, gap = length / count, 3 if self.faces else -10 * bool(owners)
        name = "g.thing.bar" if owners else "g.spaces" if self.faces else "g.way"
        spaces = (
            element(
                name,
                paint(colours[at * len(colours) // count]),
                element(
                    "rect.body",
                    {**_box(step - gap, 13 if owners else 11, 5 if owners else 2), "x": at * step - (length - gap) / 2},
                ),
                element("circle.wheel", {"cx": (at + 0.5) * step - length / 2, "r": 3})
                if owners and self.faces
                else None,
            )
            for at in range(count)
        )
        # On a grid, the middle of each cell is left to the cell.
        reach = length if self.faces else length * 0.56
        lying = (
            spaces,
            element("rect.reach", _box(reach, 15 if aside else 30)),
            element("rect.glow", _box(reach + 2, 16, 6)),
        )
        turned = element("g", {"transform": f"{_turned(*ends)['transform']} translate(0,{aside})"}, lying)
        things = draw_within(self.components, evolve(route, things=tuple(others)), 34)
        return self._spot("route", route, turned, things, None if owners else self._remarks(route, (0, 0)))

    def _border(self, border: Spot) -> Element:
        (x, y), things = border.outline[0], border.things
        reach = _points([(x, y), (-y * 0.45, x * 0.45), (-x, -y), (y * 0.45, -x * 0.45)])
        glow = element("polyline.glow", _points(border.outline, 0.66))
        drawn = element("g", _turned((0, 0), (x, y)), self._bars(border))
        if not self._are_bars(border):
            step = min(24, hypot(x, y) * 1.5 / len(things)) / hypot(x, y)
            offsets = ((at - (len(things) - 1) / 2) * step for at in range(len(things)))
            radius = max(7, step * hypot(x, y) * 0.46)
            along = zip(things, offsets, strict=True)
            drawn = element("g", {}, (draw_thing(self.components, t, (x * by, y * by), radius) for t, by in along))
        return self._spot("border", border, element("polygon.reach", reach), drawn, glow, self._remarks(border, (0, 0)))

    def _are_bars(self, border: Spot) -> bool:
        """Whether things can lie end to end, as their colours tell them apart."""
        return all(
            thing.amount is None and (thing.token.colour or thing.token.sort in ("none", "true"))
            for thing in border.things
        )

    def _bars(self, border: Spot) -> Iterator[Element]:
        count, length = max(border.places, len(border.things)), hypot(*border.outline[0]) * 1.5
        for at in range(count):
            thing = border.things[at] if at < len(border.things) else None
            cubes = border.places and (not thing or figure_of(self.components, thing) == "cubes")
            width = min(20, length / count) if cubes else length / count
            box = {
                **_box(width - 5 * bool(cubes), 15 if cubes else 13, 3),
                "x": (at - count / 2) * width + 2.5 * bool(cubes),
            }
            if thing:
                chosen = {} if is_plain(self.components, thing.token) else stands_for(thing.token)
                yield element("g.thing.bar", {**paint(thing.token.colour), **chosen}, element("rect.body", box))
            else:
                yield element("rect.room", box)

    def _corner(self, corner: Spot) -> Element:
        things, glow = draw_within(self.components, corner, 44), {"r": 19 if corner.things else 9}
        parts = element("circle.reach", {"r": 18}), things, element("circle.glow", glow)
        return self._spot("corner", corner, parts, self._remarks(corner, (16, -16)))

    def _names(self, margin: float) -> Element:
        """The letters of cells such as `c4` below the board and their numbers to its left, following any lean."""
        lean, rise = self._projected(self.board.row_step)
        left, bottom = min(cell.centre[0] for cell in self.cells), max(cell.centre[1] for cell in self.cells)
        gap = CELL / 2 + 8 + margin * 0.6
        out = 1.1 * gap / CELL
        letters: dict[str, Position] = {}
        numbers: dict[str, Position] = {}
        for cell in self.cells:
            (x, y), (letter, number) = cell.centre, re.findall(r"\d+|\D+", cell.name)[-2:]
            letters.setdefault(letter, (x - lean * out, y - rise * out) if lean else (x, bottom + gap))
            numbers.setdefault(number, (x - gap, y) if lean else (left - gap, y))
        texts = (element("text", {"x": x, "y": y}, name) for name, (x, y) in (letters | numbers).items())
        return element("g.names", {"font-size": 10 + len(letters) * 0.8, "aria-hidden": "true"}, texts)

    def _caption(self) -> Element | None:
        """A key to what is drawn without its name."""
        components, keys = self.components, dict[str, Content]()
        things = [thing for spot in self.board.spots for thing in spot.things]
        for thing in things:
            is_figure = figure_of(components, thing) or components.is_single(thing.field)
            if thing.role == "marker" and is_figure:
                sample = evolve(thing, token=Token("", "", ""))
                keys[components.label(thing.field)] = icon(draw_thing(components, sample, (0, 0), 9))
        figures = [thing for spot in self.board.spots for thing in spot.things if has_badges(components, spot, thing)]
        keys |= {name: icon(drawn) for thing in figures for name, drawn in badge_keys(thing)}
        if len({thing.field for thing in things}) > 1:
            numbers = (thing.field for thing in things if thing.amount is not None and not thing.token.kind)
            keys |= {components.label(field): element("span.numeral", {}, "1") for field in numbers}
        for fact in (fact for spot in self.board.spots for fact in self._said(spot) if not self.has_plaques):
            keys[fact.label] = (
                element("span.warning", {}, "!") if fact.value.holds else element("span.numeral", {}, "1")
            )
        lettered = (thing.token for thing in things if thing.role != "marker" and not components.chessman(thing.token))
        written = [token for token in lettered if not is_plain(components, token) and token.turn is None]
        written += [
            token
            for thing in figures
            for fact in thing.facts
            if fact.source in components.fields and fact.value.tokens != (thing.owner,)
            for token in fact.value.tokens
        ]
        for token in self._explained(written):
            keys[spaced(token.name)] = element("span.chip", paint(token.colour), token.symbol)
        sides = (face.sides for thing in things if thing.sides and (face := face_of(components, thing.token)))
        keys |= {
            spaced(side.name): element("span.chip", paint(side.colour), "\N{EN SPACE}")
            for each in sides
            for side in each
        }
        keys |= {"the part in use": None} if self.board.part else {}
        keys |= {f"{components.label(field)} hidden": None for field in self.unseen}
        title = self.look.label and element("b", {}, self.look.label)
        entries = [element("span", {}, sign, name) for name, sign in keys.items()]
        return element("figcaption", {}, title, entries) if title or entries else None

    def _explained(self, written: Sequence[Token]) -> list[Token]:
        return [
            token
            for token in self.board.legend
            if token.kind and any(token.symbol in each.symbol and token.name in each.name for each in written)
        ]
