"""A paper prototype: what there is to cut out, each piece drawn at its true size in millimetres."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import ceil, prod
from typing import NamedTuple

from attrs import evolve, frozen

from rulewright.diagnostics import series, wrong_call
from rulewright.graph.types import Borders, Kind, kind_of
from rulewright.publish.print.fitting import fitted
from rulewright.publish.print.inventory import Item, Stock, empty_boards, empty_tracks, stocks
from rulewright.publish.print.polyominoes import Cutout, board_for, cutout
from rulewright.publish.print.stamps import stamp_of
from rulewright.publish.print.supplies import supplies
from rulewright.render.drawing.board import CELL, draw_board
from rulewright.render.drawing.faces import designs_of
from rulewright.render.drawing.markup import Element, element
from rulewright.render.drawing.tracks import SPACE, draw_tracks
from rulewright.render.look.colours import paint
from rulewright.render.look.components import Components, components_of
from rulewright.render.look.pictures import find_picture
from rulewright.render.look.styles import prose
from rulewright.render.text.english import capital, noun, plural
from rulewright.render.view.boards import placing_field
from rulewright.session.game import Game, base_of

MAX_PIECES = 5000
MARGIN = 7.5
"""What printers leave blank, with room for a cut mark. Three rows of poker cards just fit on Letter."""

_TOKEN = 20.0
_CELL, _LARGE_CELL, _CROWDED_CELL, _SPACE = 25, 42, 60, 13
_LEAST_SHARE = 0.8
_BORDER = 2.0
"""The white edge of a card, which forgives a crooked cut."""


class Size(NamedTuple):
    width: float
    height: float

    def __str__(self) -> str:
        return f"{round(self.width, 1):g} \N{MULTIPLICATION SIGN} {round(self.height, 1):g} mm"

    def scaled(self, factor: float) -> "Size":
        return Size(self.width * factor, self.height * factor)

    def pages(self, paper: "Size") -> tuple[int, int]:
        """How many pages it takes across, and down."""
        return ceil(self.width / (paper.width - 2 * MARGIN)), ceil(self.height / (paper.height - 2 * MARGIN))

    def lying_on(self, paper: "Size") -> "Size":
        """Upright or on its side, whichever takes fewer pages."""
        return min(self, Size(self.height, self.width), key=lambda size: prod(size.pages(paper)))


CARD_SIZES = {"poker": Size(63, 88), "bridge": Size(57, 88), "mini": Size(44, 63), "tarot": Size(70, 120)}


@frozen
class Deck:
    """Pieces of one size with one back. Each item of the `stock` has its drawing among the `faces`."""

    title: str
    size: Size
    stock: Stock
    faces: tuple[Element, ...]
    back: Element

    @property
    def fronts(self) -> list[Element]:
        return [face for item, face in zip(self.stock.items, self.faces, strict=True) for _ in range(item.copies)]

    @property
    def is_hexagonal(self) -> bool:
        return _is_hexagonal(self.stock.board)


@frozen
class Cutouts:
    """The shapes of one kind, on squares of so many millimetres."""

    title: str
    cell: float
    counted: tuple[tuple[Cutout, int], ...]

    @property
    def pieces(self) -> list[Cutout]:
        return [piece for piece, copies in self.counted for _ in range(copies)]


@frozen
class PrintedBoard:
    kind: str
    title: str
    size: Size
    drawing: Element


@frozen
class Prototype:
    """`notes` say where a number of copies is a guess, and what to take out of the base game."""

    game: Game
    stamp: str
    decks: tuple[Deck, ...]
    boards: tuple[PrintedBoard, ...]
    notes: tuple[str, ...]
    cutouts: tuple[Cutouts, ...] = ()
    base_stamp: str | None = None

    @property
    def supplies(self) -> list[str]:
        return [supply.phrase for supply in supplies(components_of(self.game))]

    def about(self, kind: str) -> str:
        """The `##` lines of a kind that is printed."""
        return prose(found.doc) if (found := components_of(self.game).kinds.get(kind)) else ""


def prototype(
    game: Game,
    paper: Size,
    card: Size | None = None,
    cell: float | None = None,
    copies: Mapping[str, int] | None = None,
    changes: bool = False,
) -> Prototype:
    """All of a game's pieces, or with `changes` those that its base game lacks. `copies` overrides the rules' own."""
    components, copies = components_of(game), copies or {}
    designs_of(components).require_sound()
    wanted, stamp = _recounted(components, stocks(components), copies), stamp_of(game)
    whole, notes = wanted, list[str]()
    cells = _cell_sizes(components, wanted, paper, cell)
    old_boards, base_stamp = [], None
    if changes:
        base = components_of(base_of(game))
        had = _recounted(base, stocks(base), copies, strict=False)
        # New tiles must match those that are already cut out.
        cells |= _cell_sizes(base, had, paper, cell)
        old_boards = list(_boards(base, cells))
        gone = (stock for stock in _beyond(base, had, components, wanted) if stock.size)
        notes += [f"Take out of the base game's {_title(each).lower()}: {_listed(each.items)}." for each in gone]
        wanted = list(_beyond(components, wanted, base, had))
        base_stamp = stamp_of(base.game)
    for stock, printed in zip(whole, wanted, strict=True):
        notes += _doubts(components, stock, printed)
    boards = [board for board in _boards(components, cells) if board not in old_boards]
    if (size := sum(stock.size for stock in wanted)) > MAX_PIECES:
        raise wrong_call(f"that would be {size:,} pieces, and the most is {MAX_PIECES:,}", "print fewer with --copies")
    decks, cutouts = [], []
    for stock in (stock for stock in wanted if stock.size):
        shaped, too_large = _cutouts(components, stock, paper, cells)
        cutouts += shaped
        if too_large:
            notes.append(
                f"These shapes are larger than a page, so give a smaller --cell: {series(too_large, most=10)}."
            )
        if too_large or not shaped or _needs_cards(components, stock):
            decks.append(_deck(components, stock, card, cells, stamp))
    return Prototype(game, stamp, tuple(decks), tuple(boards), tuple(notes), tuple(cutouts), base_stamp)


def _cutouts(
    components: Components, stock: Stock, paper: Size, cells: Mapping[str, float]
) -> tuple[list[Cutouts], list[str]]:
    """A kind's shapes as pieces for each size of cell, and the names of those that fit on no page."""
    pieces: dict[float, list[tuple[Cutout, int]]] = {}
    too_large = []
    for item in (item for item in stock.items if item.copies):
        for shape in item.face.shapes:
            if board := board_for(components, shape):
                cell = cells[board.name]
                if piece := cutout(item.face, shape, cell, (paper.width - 2 * MARGIN, paper.height - 2 * MARGIN)):
                    pieces.setdefault(cell, []).append((piece, item.copies))
                else:
                    too_large.append(item.face.title)
    title = f"{capital(noun(stock.name))} shapes"
    return [Cutouts(title, cell, tuple(found)) for cell, found in pieces.items()], too_large


def _needs_cards(components: Components, stock: Stock) -> bool:
    """Whether members have more to say than their shapes, or are held in secret, which a shape cannot be."""
    if stock.name not in components.kinds:
        return False
    faces, kind = [item.face for item in stock.items], components.kinds[stock.name]
    says_more = any(
        face.facts or face.text or face.picture or face.cost is not None or not face.shapes for face in faces
    )
    says_more |= any(map(designs_of(components).of, faces))
    return says_more or not components.graph.hidden_fields.isdisjoint(components.holders(kind))


def _doubts(components: Components, stock: Stock, printed: Stock) -> Iterator[str]:
    """The notes on what the `box` lacks, and on the copies that are guessed, with the line that settles them."""
    if lacking := [item.face.title for item in stock.items if item.is_guess and not item.copies]:
        yield f"The `box` has no {series(lacking, 'or', 10)}, which the rules bring into play."
    if guessed := [item for item in printed.items if item.is_guess and item.copies]:
        counts = {name: item.copies // len(item.face.members) for item in stock.items for name in item.face.members}
        shared = {name for kind in components.graph.kinds if kind.name != stock.name for name in kind.members}
        shared.update(components.game.outline.names)
        pairs = (f"{f'{stock.name}.' * (name in shared)}{name}: {n}" for name, n in counts.items() if n)
        yield (
            f"The rules do not settle how many of these {_title(stock).lower()} there are, so there are "
            f"{_listed(guessed)}. To say, correct this line and add it to the rules:\nbox {{{', '.join(pairs)}}}"
        )


def _title(stock: Stock) -> str:
    return capital(plural(noun(stock.label or stock.name)))


def _listed(items: Sequence[Item]) -> str:
    return series(f"{item.copies} \N{MULTIPLICATION SIGN} {item.face.title}" for item in items if item.copies)


def _recounted(
    components: Components, found: list[Stock], copies: Mapping[str, int], strict: bool = True
) -> list[Stock]:
    """Sets the copies of each face that is named by its row, by a member or by its kind. A row wins over a kind."""
    used = set()

    def recount(stock: Stock, item: Item) -> Item:
        kind = components.kinds.get(item.face.kind)
        own = [kind.row_names[kind.indexes[member] - 1] for member in item.face.members] if kind else []
        names = [each for name in (*own, *item.face.members) for each in (f"{stock.name}.{name}", name)]
        given = [name for name in (*names, stock.name) if name in copies]
        used.update(given)
        return evolve(item, copies=copies[given[0]], is_guess=False) if given else item

    found = [evolve(each, items=tuple(recount(each, item) for item in each.items)) for each in found]
    if strict and (unknown := [name for name in copies if name not in used]):
        hint = f"name one of {series((each.name for each in found), 'or')}, or a member of it" if found else None
        raise wrong_call(f"there is no card, tile or token called `{unknown[0]}`", hint)
    return found


def _beyond(components: Components, these: list[Stock], other: Components, those: list[Stock]) -> Iterator[Stock]:
    """The copies in one game that another has no equal of."""
    spare: Counter[object] = Counter()
    for item in (item for stock in those for item in stock.items):
        spare[_printed(other, item)] += item.copies
    for stock in these:
        items = []
        for item in stock.items:
            key = _printed(components, item)
            shared = min(spare[key], item.copies)
            spare[key] -= shared
            items.append(evolve(item, copies=item.copies - shared))
        yield evolve(stock, items=tuple(items))


def _printed(components: Components, item: Item) -> object:
    """What a piece says. A tint that was chosen for it is left out, as a new member can shift those of the others."""
    face, kind = item.face, components.kinds.get(item.face.kind)
    colour = components.styles.tokens(kind)[kind.indexes[face.members[0]] - 1].colour if kind else None
    facts = tuple((fact.label, fact.value.text) for fact in face.facts)
    picture = face.picture and find_picture(components.game, face.picture)
    design = repr(designs_of(components).of(face))
    return evolve(face, members=(), colour=colour, facts=()), facts, picture, item.places, design


def _cell_sizes(components: Components, found: list[Stock], paper: Size, given: float | None) -> dict[str, float]:
    """How far apart each board's cells are: further on a map or under tiles, and a little less if that saves paper.

    Tiles that tokens stand on have room for four.
    """
    large, graph = {*components.maps, *(stock.board for stock in found)}, components.graph
    sizes = {kind.name: given or (_LARGE_CELL if kind in large else _CELL) for kind in graph.kinds}
    if not given:
        tokens = (components.kinds[stock.name] for stock in found if stock.form == "token")
        stood_on = {kind_of(field.type) for kind in tokens if (field := placing_field(graph, kind))}
        sizes |= {stock.board.name: _CROWDED_CELL for stock in found if stock.board and stock.board in stood_on}
        usuals = dict(sizes)
        for board in (each for each in _boards(components, dict.fromkeys(sizes, 1)) if each.kind):
            usual = int(usuals[board.kind])
            tried = range(usual, int(usual * _LEAST_SHARE) - 1, -1)
            sheets = {cell: prod(board.size.scaled(cell).lying_on(paper).pages(paper)) for cell in tried}
            sizes[board.kind] = min(sheets, key=sheets.__getitem__)
    return sizes


def _boards(components: Components, cells: Mapping[str, float]) -> Iterator[PrintedBoard]:
    """The boards, and then the tracks, which are of no kind."""

    def printed(kind: str, title: str, figure: Element, scale: float) -> PrintedBoard:
        picture = next(each for each in figure.children if isinstance(each, Element) and each.name == "svg")
        size = Size(*map(float, str(picture.attributes["viewBox"]).split()[2:])).scaled(scale)
        return PrintedBoard(kind, capital(title), size, figure._replace(children=(picture,)))

    for board in empty_boards(components):
        title = components.label(board.kind) + (f" of {board.owner}" if board.owner else "")
        yield printed(board.kind, title, draw_board(components, board), cells[board.kind] / CELL)
    for tracks in empty_tracks(components):
        title = f"{'tracks' if tracks.tracks[1:] else 'track'} for {series(map(components.label, tracks.sources))}"
        yield printed("", title, draw_tracks(components, tracks), _SPACE / SPACE)


def _deck(components: Components, stock: Stock, card: Size | None, cells: Mapping[str, float], stamp: str) -> Deck:
    size = size_of(components, stock, card, cells[stock.board.name] if stock.board else _LARGE_CELL)
    stock = evolve(stock, items=tuple(item for item in stock.items if item.copies))
    # A token has no room for a stamp, and on a back it would tell new cards from old, as a variant's title would.
    mark = () if stock.form == "token" else (element("small.stamp", {}, stamp),)
    faces = (draw_item(components, stock, item, size) for item in stock.items)
    title = components.game.rules.layers[0].header.title
    names = [element("b", {}, capital(noun(stock.label or stock.name))), element("span", {}, title)]
    back = element("div.back", {"--type": min(size) / 11}, names[: 1 if stock.form == "token" else 2])
    return Deck(_title(stock), size, stock, tuple(face._replace(children=face.children + mark) for face in faces), back)


def size_of(components: Components, stock: Stock, card: Size | None = None, cell: float = _LARGE_CELL) -> Size:
    """A tile has the size of a cell as it is drawn, which leaves room for what lies on its borders."""
    if not (board := stock.board):
        designs = (designs_of(components).of(item.face) for item in stock.items)
        own = next((Size(*design.size) for design in designs if design and design.size), None)
        return own or Size(_TOKEN, _TOKEN) if stock.form == "token" else card or own or CARD_SIZES["poker"]
    has_borders = any(
        isinstance(each.layout, Borders) and each.layout.board is board for each in components.graph.kinds
    )
    width = round(cell * (0.84 if has_borders else 0.96), 1)
    return Size(width, width * 2 / 3**0.5 if _is_hexagonal(board) else width)


def _is_hexagonal(board: Kind | None) -> bool:
    return board is not None and len(board.topology.tiling.sides) == 6


def draw_item(components: Components, stock: Stock, item: Item, size: Size) -> Element:
    """Draws a piece so that it fills its size."""
    face, (width, height) = item.face, size
    is_designed = designs_of(components).of(face) is not None  # A template draws up to the edge.
    if _is_hexagonal(stock.board):
        corners = element("polygon", {"points": "1,0 2,1 2,3 1,4 0,3 0,1"})
        outline = element("svg", {"viewBox": "0 0 2 4", "preserveAspectRatio": "none"}, corners)
        inner = fitted(
            components, face, "tile", *(size if is_designed or face.sides else (width * 0.84, height * 0.54))
        )
        return element(
            "div.piece.hexagon", {**paint(face.colour), "--width": width, "--height": height}, outline, inner
        )
    rooms = [element("div.rooms", {}, element("span", {}, name), [element("i", {})] * n) for name, n in item.places]
    form, border = ("card", _BORDER) if stock.form in ("card", "mat") else ("tile", _BORDER / 3)
    border *= not (is_designed or (face.sides and form == "tile"))
    inner = fitted(components, face, form, width - 2 * border, height - 2 * border, *rooms)
    return element("div.piece", {"--width": width, "--height": height}, inner)
