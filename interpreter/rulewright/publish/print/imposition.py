"""Lays a prototype out on sheets of paper, with cut marks, and writes them as one HTML page. Lengths are in mm."""

from collections.abc import Iterator, Sequence
from itertools import product

from attrs import evolve, frozen

from rulewright.diagnostics import series, wrong_call
from rulewright.publish.embedding import Embedder
from rulewright.publish.print.prototype import MARGIN, Cutouts, Deck, PrintedBoard, Prototype, Size
from rulewright.render.drawing.markup import Element
from rulewright.render.text.templates import environment

PAPERS = {"a4": Size(210, 297), "letter": Size(215.9, 279.4)}
MAX_SHEETS = 300
MAX_BOARD_SHEETS = 36
_GAP = 2


@frozen
class Window:
    """The part of a board that one page shows, from its corner at `x` and `y`, once it is `turned` on its side."""

    board: PrintedBoard
    x: float
    y: float
    turned: bool


@frozen
class Side:
    """One side of a sheet: pieces at their corners, to be cut at `xs` and `ys`. A blank one keeps the backs in step."""

    caption: str = ""
    xs: Sequence[float] = ()
    ys: Sequence[float] = ()
    pieces: Sequence[tuple[float, float, Element]] = ()
    window: Window | None = None
    is_back: bool = False


def impose(prototype: Prototype, paper: Size, backs: bool) -> list[Side]:
    """The pages in order. With `backs`, each is followed by its other side, for turning over on the long edge."""
    by_size = {deck.size: [each for each in prototype.decks if each.size == deck.size] for deck in prototype.decks}
    sheets = [sheet for decks in by_size.values() for sheet in _deck_sheets(decks, paper)]
    sheets += [sheet for cutouts in prototype.cutouts for sheet in _cutout_sheets(cutouts, paper)]
    sheets += [(page, Side()) for board in prototype.boards for page in _board_pages(board, paper)]
    if len(sheets) > MAX_SHEETS:
        message = f"that would take {len(sheets):,} sheets, and the most is {MAX_SHEETS}"
        raise wrong_call(message, "print fewer with --copies, or smaller ones with --card")
    return [page for sheet in sheets for page in sheet[: 1 + backs]]


def to_html(prototype: Prototype, pages: Sequence[Side], paper: Size, embedder: Embedder) -> str:
    template = environment(__package__).get_template("prototype.html.jinja")
    return template.render(prototype=prototype, pages=pages, paper=paper, embedder=embedder)


def _cuts(length: float, count: int, paper: float) -> list[float]:
    """The edges of a row of pieces. It is centred, so that its back lies behind it."""
    return [round((paper - count * length) / 2 + at * length, 3) for at in range(count + 1)]


def _deck_sheets(decks: Sequence[Deck], paper: Size) -> Iterator[tuple[Side, Side]]:
    """The fronts and backs of decks of one size, which share sheets."""
    width, height = size = decks[0].size
    columns, rows = int((paper.width - 2 * MARGIN) // width), int((paper.height - 2 * MARGIN) // height)
    if not columns or not rows:
        message = f"{decks[0].title.lower()} of {size} do not fit on the paper"
        raise wrong_call(message, "give a smaller --card or --cell")
    xs, ys, each = _cuts(width, columns, paper.width), _cuts(height, rows, paper.height), columns * rows
    pieces = [(deck, front) for deck in decks for front in deck.fronts]
    for start in range(0, len(pieces), each):
        fronts, backs, titles = [], [], []
        for at, (deck, front) in enumerate(pieces[start : start + each]):
            row, column = divmod(at, columns)
            fronts.append((xs[column], ys[row], front))
            backs.append((xs[columns - 1 - column], ys[row], deck.back))
            titles.append(deck.title)
        page = Side(series(dict.fromkeys(titles)), xs, ys[: row + 2], fronts)
        yield page, evolve(page, caption=f"{page.caption}: backs", pieces=backs, is_back=True)


def _cutout_sheets(cutouts: Cutouts, paper: Size) -> Iterator[tuple[Side, Side]]:
    """Shapes in rows, the tallest first, each row taking those that still fit. They are cut along their outlines."""
    left, right, bottom = MARGIN, paper.width - MARGIN, paper.height - MARGIN
    waiting = sorted(cutouts.pieces, key=lambda piece: (-piece.height, -piece.width))
    while waiting:
        fronts, backs, y = [], [], MARGIN
        while tallest := next((piece for piece in waiting if y + piece.height <= bottom), None):
            x, passed = left, []
            for piece in waiting:
                if piece.height <= tallest.height and x + piece.width <= right:
                    fronts.append((x, y, piece.front))
                    backs.append((round(paper.width - x - piece.width, 3), y, piece.back))
                    x += piece.width + _GAP
                else:
                    passed.append(piece)
            waiting, y = passed, y + tallest.height + _GAP
        page = Side(cutouts.title, (left, right), (MARGIN, y - _GAP), fronts)
        yield page, evolve(page, caption=f"{page.caption}: backs", pieces=backs, is_back=True)


def _board_pages(board: PrintedBoard, paper: Size) -> Iterator[Side]:
    """A board in equal parts."""
    size = board.size.lying_on(paper)
    columns, rows = size.pages(paper)
    if columns * rows > MAX_BOARD_SHEETS:
        message = f"the board {board.title} would take {columns * rows:,} sheets, and the most is {MAX_BOARD_SHEETS}"
        raise wrong_call(message, "give a smaller --cell")
    width, height = size.width / columns, size.height / rows
    for row, column in product(range(rows), range(columns)):
        place = f": row {row + 1} of {rows}, column {column + 1} of {columns}" * (columns * rows > 1)
        window = Window(board, round(column * width, 3), round(row * height, 3), size != board.size)
        yield Side(board.title + place, _cuts(width, 1, paper.width), _cuts(height, 1, paper.height), window=window)
