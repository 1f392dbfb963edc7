"""Draws a board with characters: compactly if each cell holds one short symbol, and else with the cells' outlines."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import accumulate, pairwise
from string import ascii_uppercase, digits

from attrs import evolve
from rich.cells import cell_len, set_cell_size
from rich.style import Style
from rich.text import Text

from rulewright.graph.topology import Point
from rulewright.render.look.styles import NOBODY, UNKNOWN
from rulewright.render.model import Board, Occupant, Spot, Token
from rulewright.render.text.english import capital, noun
from rulewright.repl import styles
from rulewright.repl.layout import MEASURER, Block, flowed, width_of, wrapped

_COMPACT = 3
_LEAST_HEXAGON = 5
_QUARTERS = (
    *("│─│─", "└┌┐┘", "├┬┤┴", "╰╭╮╯", "╵╶╷╴", "┃━┃━", "┗┏┓┛", "┣┳┫┻", "║═║═", "╚╔╗╝", "╠╦╣╩", "┼┼┼┼"),
    *("↑→↓←", "↗↘↙↖", "▲▶▼◀", "◣◤◥◢", "|-|-", "/\\/\\", "^>v<", "++++"),
)
"""Characters that become one another in quarter turns, clockwise."""
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_JOINTS = {"es": "┌", "sw": "┐", "en": "└", "nw": "┘", "ens": "├", "nsw": "┤", "esw": "┬", "enw": "┴", "ensw": "┼"}


class _Canvas:
    """A grid of characters, whose rows and columns may be any numbers. What is put later covers what was before."""

    def __init__(self) -> None:
        self.rows: dict[int, dict[int, tuple[str, Style]]] = defaultdict(dict)

    def put(self, row: int, column: int, text: Text) -> None:
        for at, letter in enumerate(text.plain):
            style = text.get_style_at_offset(MEASURER, at)
            if not (size := cell_len(letter)) and column - 1 in self.rows[row]:
                self.rows[row][column - 1] = (self.rows[row][column - 1][0] + letter, style)
            for part in range(size):
                self.rows[row][column + part] = ("" if part else letter, style)
            column += size

    def centre(self, row: int, column: int, text: Text) -> None:
        self.put(row, column - (text.cell_len - 1) // 2, text)

    def lines(self) -> Block:
        left = min(column for row in self.rows.values() for column in row)
        rows = (self.rows[number] for number in range(min(self.rows), max(self.rows) + 1))
        return [
            Text.assemble(*(row.get(column, " ") for column in range(left, max(row, default=left - 1) + 1)))
            for row in rows
        ]


def draw(board: Board, width: int, lit: Collection[str] = (), bare: bool = False) -> Block:
    """Draws a board, with its title and legend unless `bare`. `lit` are the cells that can be chosen now."""
    board, notes = _abbreviated(_turned(board))
    compact = _is_compact(board)
    empty = {cell.name for cell in board.cells if not cell.things}
    lit = lit if (compact or _sides_of(board)) and set(lit) < empty else ()
    if board.shape == "square" and board.cells == board.spots and _sides_of(board):
        picture = _edged(board, lit)
    elif (board.links or board.routes) and board.shape == "square" and not (board.borders or board.corners):
        picture = _network(board, lit)
    else:
        outlined = evolve(board, borders=board.borders + board.routes)
        picture = _compact(board, lit) if compact else _OUTLINE_STYLES[board.shape](outlined, width)
    if width_of(picture) > width:
        picture = _listed(board, width)
    if bare and not board.owner:
        return [*picture, *flowed(notes, width, 2)]
    room = min(width, max(width_of(picture), 36))
    title = styles.strong(f"{board.owner}'s {noun(board.kind)}" if board.owner else capital(noun(board.kind)))
    title += styles.faint(", the part in use" * board.part)
    return [
        *wrapped(styles.faint(_drawn(board)), room, title + styles.faint(" · " if board.fields else "")),
        *picture,
        *flowed([*_legend(board, lit), *notes], room, 2),
    ]


def _turned(board: Board) -> Board:
    """A board on which each text says how its thing is turned: by another character, its sides, or an arrow."""
    letters, step = _sides_of(board), 60 if board.shape == "hex" else 90

    def worded(thing: Occupant) -> Occupant:
        turn, symbol = thing.token.turn, thing.token.symbol
        if thing.sides:
            return evolve(thing, text="".join(letters[side] for side in thing.sides))
        if turn is None:
            return thing
        if step == 90 and len(symbol) == 1 and (ring := next((each for each in _QUARTERS if symbol in each), None)):
            return evolve(thing, text=thing.text.replace(symbol, ring[(ring.index(symbol) + turn // 90) % 4]))
        return evolve(thing, text=thing.text + ("↑→↓←" if step == 90 else "↖↗→↘↙←")[turn // step])

    return evolve(board, cells=tuple(evolve(cell, things=tuple(map(worded, cell.things))) for cell in board.cells))


def _sides_of(board: Board) -> dict[Token, str]:
    """A letter for each member that is on the side of some tile."""
    found: dict[Token, str] = {}
    sides = {side for cell in board.cells for thing in cell.things for side in thing.sides}
    for side in sorted(sides, key=lambda side: side.name):
        found[side] = next(
            (each for each in side.symbol + side.name + ascii_uppercase if each not in found.values()), "?"
        )
    return found


def _edged(board: Board, lit: Collection[str]) -> Block:
    """Draws each tile as a cross of its sides, with whatever stands on it in the middle."""
    canvas, letters = _Canvas(), _sides_of(board)
    middles = [_things(evolve(cell, things=tuple(t for t in cell.things if not t.sides))) for cell in board.cells]
    half = max(1, width_of(middles)) // 2 + 2
    left, bottom = (min(cell.centre[axis] for cell in board.cells) for axis in (0, 1))
    for cell, middle in zip(board.cells, middles, strict=True):
        row, column = -3 * cell.centre[1] // 2, cell.centre[0] * half
        sides = next((thing.sides for thing in cell.things if thing.sides), ())
        for side, (down, across) in zip(sides, ((-1, 0), (0, half - 1), (1, 0), (0, 1 - half)), strict=False):
            canvas.put(row + down, column + across, styles.inked(letters[side], side))
        bare = Text(_light(board)) if cell.name in lit else styles.faint("□" if sides else styles.EMPTY)
        canvas.centre(row, column, middle or bare)
        canvas.put(row, (left - 1) * half - 1 - len(_number(cell)), styles.faint(_number(cell)))
        canvas.centre(-3 * bottom // 2 + 2, column, styles.faint(_letters(cell)))
    return canvas.lines()


def _abbreviated(board: Board) -> tuple[Board, list[Text]]:
    """A board whose texts are short enough never to cover one another, and a key to the letters that stand for some.

    A number needs no name if it is the only one that its spots have. A hexagon's sides hold three characters.
    """
    numbers = Counter(
        kind for kind, _ in {(spot.kind, t.field) for spot in board.spots for t in spot.things if t.amount}
    )
    letters: dict[str, str] = {}
    signs: dict[str, str] = {}

    def lettered(thing: Occupant, text: str) -> Occupant:
        first, again = divmod(len(letters), len(ascii_uppercase))
        return evolve(thing, text=letters.setdefault(text, ascii_uppercase[again] + (str(first) if first else "")))

    def short(spot: Spot, cramped: bool = False) -> Spot:
        alone = board.shape == "hex" and numbers[spot.kind] == 1
        things = [evolve(t, text=str(t.amount)) if alone and t.amount and not t.token.kind else t for t in spot.things]
        for fact in (fact for fact in spot.facts if fact.value.sort == "number" and not fact.is_blank):
            # The first rule's numbers are raised, and those of others have a letter.
            sign = signs.setdefault(fact.label, fact.label[:1] + "'" * (len(signs) - 1) + ":" if signs else "ⁿ")
            text = fact.value.text.translate(_RAISED) if sign == "ⁿ" else sign + fact.value.text
            things.append(Occupant("marker", "", UNKNOWN, text))
        for fact in (fact for fact in spot.facts if fact.value.holds):
            things.append(Occupant("marker", "", UNKNOWN, letters.setdefault(fact.label, "!" * (1 + len(letters)))))
        if cramped and sum(cell_len(thing.text) for thing in things) > _COMPACT:
            widths = [cell_len(thing.text) if cell_len(thing.text) <= 2 else 1 for thing in things]
            if sum(widths) > _COMPACT:
                things = [lettered(things[0], " ".join(thing.text for thing in things))]
            things = [thing if cell_len(thing.text) <= 2 else lettered(thing, thing.text) for thing in things]
        return evolve(spot, things=tuple(things))

    on_lines = (
        tuple(short(spot, board.shape == "hex") for spot in some)
        for some in (board.borders, board.corners, board.routes)
    )
    borders, corners, routes = on_lines
    shortened = evolve(board, cells=tuple(map(short, board.cells)), borders=borders, corners=corners, routes=routes)
    return shortened, [
        Text(letter) + styles.faint(f" {styles.spelt(text)}") for text, letter in (signs | letters).items()
    ]


def _drawn(board: Board) -> str:
    """The fields that are drawn on a board, such as `tile, canal cubes`."""
    names = (name.removeprefix(f"{board.kind}.").removeprefix("Player.") for name in board.fields)
    return ", ".join(noun(name.replace(".", " ")) for name in names)


def _is_hinted(ground: Token | None) -> bool:
    return ground is not None and bool(ground.colour or ground.symbol != ground.name)


def _is_compact(board: Board) -> bool:
    grounds = {cell.ground.symbol for cell in board.cells if cell.ground and _is_hinted(cell.ground)}
    if board.borders or board.corners or board.routes or (len(grounds) > 1 and board.fields):
        return False
    return all(_things(cell).cell_len <= _COMPACT for cell in board.cells)


def _things(spot: Spot) -> Text:
    words = _words(spot)
    return Text("" if all(word.cell_len == 1 and not word.plain.isalnum() for word in words) else " ").join(words)


def _words(spot: Spot) -> list[Text]:
    """The text of each thing on a spot. Markers come last, as they are the longest."""
    things = sorted(spot.things, key=lambda thing: thing.role == "marker")
    empty = spot.places - len(things) if len(spot.outline) == 2 else 0
    return [
        *(styles.inked(styles.spelt(thing.text), thing.token) for thing in things),
        *[styles.faint(styles.EMPTY)] * empty,
    ]


def _initials(board: Board) -> dict[Token, str]:
    """The shortest starts that tell apart the grounds that have no symbol."""
    plain = list(
        dict.fromkeys(cell.ground for cell in board.cells if cell.ground and cell.ground.symbol == cell.ground.name)
    )
    if len(plain) < 2:
        return dict.fromkeys(plain, styles.EMPTY)
    size = next(size for size in range(1, 1000) if len({each.name[:size] for each in plain}) == len(plain))
    return {each: each.name[:size] for each in plain}


def _legend(board: Board, lit: Collection[str]) -> Iterator[Text]:
    uses = Counter(token.symbol for token in board.legend)
    for token in board.legend:
        if uses[token.symbol] == 1:
            yield styles.inked(styles.spelt(token.symbol), token) + _meaning(token)
    yield from (styles.inked(letter, side) + _meaning(side) for side, letter in _sides_of(board).items())
    if _is_compact(board):
        initials, bare = _initials(board), {cell.ground for cell in board.cells if not cell.things}
        yield from (
            styles.faint(each) + _meaning(ground)
            for ground, each in initials.items()
            if ground in bare and each != styles.EMPTY
        )
    if lit:
        yield Text(_light(board)) + styles.faint(" legal")


def _meaning(token: Token) -> Text:
    return styles.faint(" nobody" if token == NOBODY else f" {styles.spelt(token.name)}")


def _light(board: Board) -> str:
    """What marks a cell that can be chosen."""
    return "*" if any(cell.ground and cell.ground.symbol == "+" for cell in board.cells) else "+"


def _letters(cell: Spot) -> str:
    return cell.name.rstrip(digits)


def _number(cell: Spot) -> str:
    return cell.name.removeprefix(_letters(cell))


def _compact(board: Board, lit: Collection[str]) -> Block:
    initials, light = _initials(board), _light(board)

    def word(cell: Spot) -> Text:
        if cell.things or cell.name in lit:
            return _things(cell) or Text(light)
        if cell.ground and cell.ground.colour:
            return styles.inked(initials.get(cell.ground, cell.ground.symbol), cell.ground)
        return styles.faint(initials.get(cell.ground, cell.ground.symbol) if cell.ground else styles.EMPTY)

    canvas, words = _Canvas(), [word(cell) for cell in board.cells]
    widest = max(width_of(words), *(len(_letters(cell)) for cell in board.cells))
    half, (lean, rise) = (widest + 2) // 2, board.row_step
    if not lean and len({cell.centre[0] for cell in board.cells}) <= 4:
        half = max(half, 2)
    left, bottom = (min(cell.centre[axis] for cell in board.cells) for axis in (0, 1))
    labelled = set()
    for cell, text in zip(board.cells, words, strict=True):
        x, y = cell.centre
        canvas.centre(-y // rise, x * half, text)
        if _number(cell) not in labelled:
            canvas.put(
                -y // rise, (x if lean else left) * half - half - 1 - len(_number(cell)), styles.faint(_number(cell))
            )
        if _letters(cell) not in labelled:
            canvas.centre(-(y if lean else bottom) // rise + 1, (x - lean) * half, styles.faint(_letters(cell)))
        labelled |= {_number(cell), _letters(cell)}
    return canvas.lines()


def _network(board: Board, lit: Collection[str]) -> Block:
    """Draws cells as points, with a line for each link, and on each route what lies there."""

    def word(cell: Spot) -> Text:
        ground = styles.inked(cell.ground.symbol, cell.ground) if cell.ground and board.routes else Text()
        return Text(" ").join(filter(None, [ground, _things(cell)])) or Text(_light(board) if cell.name in lit else "+")

    canvas, words = _Canvas(), [word(cell) for cell in board.cells]
    half = (width_of(words) + width_of(map(_things, board.routes))) // 2 + 2 + bool(board.routes)
    rise = 2 if board.routes or len({cell.centre[1] for cell in board.cells}) <= 8 else 1

    def place(point: Point) -> tuple[int, int]:
        return -point[1] * rise // 2, point[0] * half

    owned = [(route.outline, route.things[0].token) for route in board.routes if route.things]
    for (a, b), owner in (*((link, None) for link in board.links), *owned):
        (top, left), (bottom, right) = sorted((place(a), place(b)))
        steps = bottom - top or right - left
        stroke = "─" if top == bottom else "│" if left == right else "\\" if left < right else "/"
        for at in range(1, steps):
            text = styles.inked(stroke, owner) if owner else styles.faint(stroke)
            canvas.put(top + (bottom - top) * at // steps, left + (right - left) * at // steps, text)
    for route in board.routes:
        canvas.centre(*place(route.centre), _things(route))
    left, bottom = (min(cell.centre[axis] for cell in board.cells) for axis in (0, 1))
    for cell, text in zip(board.cells, words, strict=True):
        row, column = place(cell.centre)
        canvas.centre(row, column, text)
        canvas.put(row, left * half - half - len(_number(cell)), styles.faint(_number(cell)))
        canvas.centre(place((0, bottom))[0] + 1, column, styles.faint(_letters(cell)))
    return canvas.lines()


def _contents(cell: Spot, width: int) -> Block:
    ground = (
        [
            Text.assemble(
                (set_cell_size(styles.spelt(cell.ground.symbol).center(width), width), styles.fill(cell.ground))
            )
        ]
        if cell.ground
        else []
    )
    whole = _things(cell)
    return ground + ([whole] if 0 < whole.cell_len <= width else flowed(_words(cell), width))


def _inner_width(board: Board, most: int) -> int:
    """A cell's width: enough for all that is on any to stand on one line if there is room, and always for a word."""
    grounds = max((cell_len(cell.ground.symbol) for cell in board.cells if cell.ground), default=1)
    words = width_of(word for cell in board.cells for word in _words(cell))
    return max(grounds, min(words, 8), min(most, 14, width_of(map(_things, board.cells))))


def _boxes(board: Board, width: int) -> Block:
    xs, ys = ({cell.centre[axis] for cell in board.cells} for axis in (0, 1))
    # What lies on a line spills over it, to the right first.
    on_lines = max(1, width_of(map(_things, board.borders + board.corners)))
    margins, margin = on_lines + 1, on_lines // 2 + 1
    room = (width - 4) // ((max(xs) - min(xs)) // 2 + 1) - 1
    if not (board.borders or board.corners) and width_of(map(_things, board.cells)) + 2 > room:
        margins = margin = 0
    inner = _inner_width(board, room - margins)
    pitch = inner + margins + 1
    # Where nothing lies on the lines, a cell's ground is written on the one above it.
    headed = bool(board.fields) and not (board.borders or board.corners)
    contents = {cell.centre: _contents(evolve(cell, ground=None) if headed else cell, inner) for cell in board.cells}
    rows = range(max(ys), min(ys) - 1, -2)
    heights = [max([1, *(len(lines) for (_, y), lines in contents.items() if y == row)]) for row in rows]
    line_of = dict(
        zip(range(max(ys) + 1, min(ys) - 2, -2), accumulate(heights, lambda a, b: a + b + 1, initial=0), strict=True)
    )
    line_of |= {row: (line_of[row + 1] + line_of[row - 1]) // 2 for row in rows}

    def place(point: Point) -> tuple[int, int]:
        return line_of[point[1]], (point[0] - 1) * pitch // 2

    canvas = _Canvas()
    joints: dict[Point, set[str]] = defaultdict(set)
    for cell in board.cells:
        (bottom, left), (top, _) = place(cell.outline[0]), place(cell.outline[2])
        for row in (top, bottom):
            canvas.put(row, left, styles.faint("─" * pitch))
        for row in range(top + 1, bottom):
            canvas.put(row, left, styles.faint("│" + " " * (pitch - 1) + "│"))
        for corner, ways in zip(cell.outline, ("en", "nw", "sw", "es"), strict=True):
            joints[corner].update(ways)
        for row, line in enumerate(contents[cell.centre], top + 1):
            canvas.put(row, left + 1 + margin + (inner - line.cell_len) // 2, line)
        canvas.centre(line_of[min(ys) - 1] + 1, place(cell.centre)[1], styles.faint(_letters(cell)))
        canvas.put(top + 1, place((min(xs) - 1, max(ys)))[1] - 1 - len(_number(cell)), styles.faint(_number(cell)))
    for corner, joined in joints.items():
        canvas.put(*place(corner), styles.faint(_JOINTS["".join(sorted(joined))]))
    for cell in board.cells:
        if headed and cell.ground:
            name = Text.assemble((f" {styles.spelt(cell.ground.symbol)} "[: pitch - 1], styles.fill(cell.ground)))
            canvas.centre(place(cell.outline[2])[0], place(cell.centre)[1], name)
    for spot in board.borders + board.corners:
        canvas.centre(*place(spot.centre), _things(spot))
    return canvas.lines()


def _hexagons(board: Board, width: int) -> Block:
    xs = [point[0] for cell in board.cells for point in cell.outline]
    most = (width - 3) // (max(xs) - min(xs)) * 2 - 3
    inner = min(_inner_width(board, most), max(most, _LEAST_HEXAGON)) | 1
    half = max(4 if (max(xs) - min(xs)) * 4 < width else 3, (inner + 3) // 2)
    contents = [[styles.faint(cell.name), *_contents(cell, max(inner, 3))] for cell in board.cells]
    height = max(3, *map(len, contents))

    def place(point: Point) -> tuple[int, int]:
        row, part = divmod(point[1] + 1, 3)
        return -row * (height + 1) - part * (height - 1) // 2, point[0] * half

    def between(a: Point, b: Point) -> tuple[int, int]:
        return (place(a)[0] + place(b)[0]) // 2, (place(a)[1] + place(b)[1]) // 2

    canvas = _Canvas()
    for cell, lines in zip(board.cells, contents, strict=True):
        for a, b in pairwise((*cell.outline, cell.outline[0])):
            if a[0] != b[0]:
                canvas.put(*between(a, b), styles.faint("/" if (b[0] - a[0]) * (b[1] - a[1]) > 0 else "\\"))
            else:
                for row in range(place(max(a, b))[0], place(min(a, b))[0]):
                    canvas.put(row, place(a)[1], styles.faint("│"))
        for corner in cell.outline:
            canvas.put(*place(corner), styles.faint(styles.EMPTY))
        x, y = cell.centre
        for row, line in enumerate(lines, place((x, y + 1))[0]):
            canvas.centre(row, x * half, line)
    for spot in board.borders + board.corners:
        canvas.centre(*between(spot.outline[0], spot.outline[-1]), Text().join(_words(spot)))
    return canvas.lines()


def _listed(board: Board, width: int) -> Block:
    spots = (spot for spot in board.spots if spot.things)
    items = (styles.faint(f"{styles.spelt(spot.name)} ") + _things(spot) for spot in spots)
    return [*wrapped(styles.faint("The terminal is too narrow to draw it."), width), *flowed(items, width, 3)]


_OUTLINE_STYLES = {"square": _boxes, "hex": _hexagons}
