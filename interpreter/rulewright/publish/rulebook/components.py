"""A rulebook's entries for what is on the table: kinds, boards, options and state."""

from collections import Counter
from collections.abc import Iterator

from rulewright.diagnostics import series
from rulewright.graph import expressions
from rulewright.graph.types import (
    BOOL,
    POLYOMINO,
    TEXT,
    Borders,
    CollectionType,
    Grid,
    IntType,
    Kind,
    Shape,
    Type,
    Value,
    kind_of,
    required,
)
from rulewright.graph.values import Pile, axis_keys, show
from rulewright.publish.print.inventory import Stock, empty_boards, stocks
from rulewright.publish.print.prototype import draw_item, size_of
from rulewright.render.drawing.board import draw_board
from rulewright.render.drawing.icons import with_symbols
from rulewright.render.drawing.markup import Element
from rulewright.render.look import guesses
from rulewright.render.look.components import Components, components_of
from rulewright.render.look.styles import TIMES
from rulewright.render.text.document import (
    Article,
    Block,
    BoardDiagram,
    Figure,
    Gallery,
    Paragraph,
    TableCell,
    TextTable,
    prose,
)
from rulewright.render.text.english import article, as_noun, capital, code, noun, one_line, plural, title, words
from rulewright.render.text.phrases import Wording, member_name
from rulewright.session.game import Game
from rulewright.syntax import tree, walk

_MAX_LISTED = 16
_SIDES = {4: "", 6: ", each with six sides,"}
_MAX_FACES = 400


def _layers(pile: Pile, type: CollectionType) -> str:
    def layer(bag: dict[int, int]) -> str:
        is_set = max(bag.values()) == 1
        text = shown(tuple(bag) if is_set else bag, CollectionType(Shape.SET if is_set else Shape.BAG, type.item))
        return text + ", shuffled" * (len(bag) > 1)

    return "from the top: " * (len(pile.layers) > 1) + ("; ".join(map(layer, pile.layers)) or "none")


def shown(value: Value, type: Type) -> str:
    if isinstance(type, CollectionType):
        if type.layered:
            return _layers(value, type)
        if type.shape is Shape.BAG:
            items = [f"{copies} {shown(item, type.item)}" for item, copies in value.items()]
        elif (kind := kind_of(type.item)) and type.shape is Shape.SET and len(value) == len(kind.members) > 2:
            return f"all {len(value)} {plural(noun(kind.name))}"
        elif (
            isinstance(type.item, IntType) and len(value) > 3 and value == tuple(range(value[0], value[0] + len(value)))
        ):
            return f"{value[0]} to {value[-1]}"
        else:
            items = [shown(item, type.item) for item in value]
        return ", ".join(items) or "none"
    if value is not None and (kind := kind_of(type)):
        name = kind.members[value - 1]
        return f"player {value}" if kind.name == "Player" else member_name(kind, name)
    return ("yes" if value else "no") if value is not None and required(type) == BOOL else one_line(show(value, type))


def kinds(game: Game) -> Iterator[Article]:
    components = components_of(game)
    boxed = {stock.name: stock for stock in stocks(components)}
    drawn = {board.kind: draw_board(components, board) for board in reversed(list(empty_boards(components)))}
    for declared in (each for each in game.outline.kinds() if components.is_shown(each.name.name)):
        kind = components.kinds[declared.name.name]
        blocks = prose(declared.doc, *_notes(game, declared))
        figures = _faces(components, boxed[kind.name]) if kind.name in boxed else []
        figures += [Figure(drawn[kind.name])] if kind.name in drawn and not kind.layout else []
        blocks += [Gallery(figures)] * bool(figures)
        blocks += _members(game, declared, kind, drawn.get(kind.name))
        yield Article(f"kind:{kind.name}", capital(plural(noun(kind.name))), blocks)


def _faces(components: Components, stock: Stock) -> list[Figure]:
    """Each face once, with its number of copies where the rules fix it."""
    size, figures = size_of(components, stock), []
    if len(stock.items) <= _MAX_FACES:
        for item in stock.items:
            copies = "" if item.copies == 1 or item.is_guess else f"{TIMES}{item.copies}"
            figures.append(Figure(draw_item(components, stock, item, size), copies))
    return figures


def _notes(game: Game, kind: tree.Kind) -> Iterator[str]:
    """The docs of the `extend` and `set` lines that are in force on a kind."""
    outline, name = game.outline, kind.name.name
    parts = [*outline.extensions.get(name, ()), *(change.value for change in outline.cells_of(kind))]
    spans = {part.span for part in parts}
    for each in game.rules.declarations:
        if isinstance(each, tree.Extend | tree.Set):
            yield each.doc * ((each.content if isinstance(each, tree.Extend) else each.value).span in spans)


def _members(game: Game, declared: tree.Kind, kind: Kind, board: Element | None) -> Iterator[Block]:
    columns, size, things = game.graph.columns_of(kind), len(kind.members), plural(noun(kind.name))
    if isinstance(kind.layout, Grid):
        grid, ground = kind.layout, next(iter(columns.values()), None)
        grounds = [shown(value, ground.type) for value in ground.values] if ground else [""] * size
        sides = _SIDES[len(grid.topology.tiling.sides)]
        yield Paragraph(f"There are {size} {things}{sides} in {grid.columns} columns and {grid.rows} rows.")
        yield BoardDiagram(
            grid, [f"{name} {ground}" for name, ground in zip(kind.members, grounds, strict=True)], board
        )
    elif kind.layout:
        cells = plural(noun(kind.layout.board.name))
        if isinstance(kind.layout, Borders):
            where, name = f"one between each two neighbouring {cells}", f"its two {cells}"
            if kind.layout.rim:
                where, name = f"{where} and one on each side of the rim", f"{name}, or by its one and a direction"
        else:
            where, name = f"at the corners of the {cells}", f"one of its {cells} and a compass point"
        example = f", such as {kind.members[0]}" if size else ""
        yield Paragraph(f"There are {size} {things}, {where}. Each is named by {name}{example}.")
    elif isinstance(declared.content, tree.Pieces):
        yield Paragraph(_pieces(kind))
    elif isinstance(declared.content, tree.Every):
        parts = (f"{words(name)} ({_values(column)})" for name, column in columns.items())
        yield Paragraph(
            f"There are {size} {things}, one for each {'combination of ' * (len(columns) > 1)}{series(parts)}."
        )
    else:
        for hint in (*guesses.COLOUR_COLUMNS, "image"):
            if hint in columns and required(columns[hint].type) == TEXT:
                del columns[hint]  # It is for drawing with.
        columns = {name: each for name, each in columns.items() if components_of(game).is_shown(each.name)}
        yield _listing(components_of(game), kind, columns)
        if any(required(column.type) == POLYOMINO for column in columns.values()):
            yield Paragraph("A shape is written as its rows from the top, with X for a square and a dot for a gap.")


def _pieces(kind: Kind) -> str:
    assert kind.cards
    cards, thing = kind.cards.kind, noun(kind.name)
    by_limit: dict[int, list[str]] = {}
    for name, limit in Counter(kind.counted_as).items():
        by_limit.setdefault(limit, []).append(member_name(cards, name))
    limits = (
        f"{limit} of each {noun(cards.name)}"
        if len(names) == len(cards.members)
        else f"{limit} of {'each of ' * (len(names) > 1)}{_briefly(names)}"
        for limit, names in by_limit.items()
    )
    most = f"There may be up to {'; and '.join(limits)}." if by_limit else "There are none in this game."
    return f"{capital(article(thing))} is made for {article(noun(cards.name))}, and lasts until it is destroyed. {most}"


def _values(column: expressions.Table) -> str:
    if isinstance(column.type, IntType):
        return f"{column.type.low} to {column.type.high}"
    return _briefly([shown(value, column.type) for value in dict.fromkeys(column.values)])


def _briefly(names: list[str]) -> str:
    return ", ".join(names if len(names) <= _MAX_LISTED else [*names[:3], "\N{HORIZONTAL ELLIPSIS}", names[-1]])


def _listing(components: Components, kind: Kind, columns: dict[str, expressions.Table]) -> Block:
    """A kind's members, as a sentence or a table. Copies that are alike share a row."""
    cells = [tuple(_cell(components, each, at) for each in columns.values()) for at in range(len(kind.members))]
    rows: list[tuple[TableCell, tuple[str, ...], int]] = []
    for row, indexes in kind.members_by_row().items():
        alike = [index - 1 for index in indexes]
        if len(alike) > 1 and len({cells[at] for at in alike}) == 1:
            rows.append((TableCell(words(row)), cells[alike[0]], len(alike)))
            continue
        for number, at in enumerate(alike, 1):
            copy_of = None if row == kind.members[at] else (words(row), number)
            rows.append((TableCell(words(kind.members[at]), copy_of=copy_of), cells[at], 1))
    counted = any(count > 1 for _, _, count in rows)
    if not columns and not counted:
        return Paragraph(f"The {plural(noun(kind.name))} are {series(name.text for name, _, _ in rows)}.")
    headings = [capital(noun(kind.name)), *map(title, columns), *["Copies"] * counted]
    return TextTable(headings, [[name, *map(TableCell, (*row, *[str(n)] * counted))] for name, row, n in rows])


def _cell(components: Components, column: expressions.Table, at: int) -> str:
    if (value := column.values[at]) in (None, (), {}, ""):
        return "\N{EN DASH}"
    return shown(with_symbols(components, value) if required(column.type) == TEXT else value, column.type)


def options(game: Game) -> Iterator[Article]:
    for option in game.graph.options:
        declared = game.outline.names[option.name]
        assert isinstance(declared, tree.Option)
        settings = (each for each in game.rules.declarations if isinstance(each, tree.Set))
        notes = (each.doc for each in settings if each.value is declared.default)
        value = shown(option.value, option.type)
        if any(isinstance(each, tree.Name) and each.name == "players" for each in walk.nodes(declared.default)):
            value = f"{Wording(game).value(declared.default)} (here {value})"
        text = f"It is {value}."
        if isinstance(option.type, IntType) and ".." in str(option.type):
            text += f" You may agree on any number from {option.type.low} to {option.type.high}."
        elif option.type == BOOL:
            text += " You may agree on yes or no."
        elif kind := kind_of(option.type):
            text += f" You may agree on any of: {_briefly([member_name(kind, name) for name in kind.members])}."
        yield Article(f"option:{option.name}", title(option.name), [*prose(declared.doc, *notes), Paragraph(text)])


def state(game: Game) -> Iterator[Article]:
    rows = [_field_row(game, field) for field in game.graph.fields if components_of(game).is_shown(field.full_name)]
    headings = ["What", "Meaning", "At first", "Seen by"]
    kept = [at for at in range(len(headings)) if any(row[at] not in ("", "everyone") for row in rows)]
    if rows:
        table = TextTable.of_texts((headings[at] for at in kept), ([row[at] for at in kept] for row in rows))
        yield Article("state", "What to keep track of", [table])


def _field_row(game: Game, field: expressions.Field) -> list[str]:
    outline = game.outline
    declared = outline.fields[field.owner.name, field.name] if field.owner else outline.names[field.name]
    assert isinstance(declared, tree.State)
    name = _field_name(game, field)
    if declared.index:
        kind = kind_of(field.axes[-1])
        name += f", for each {noun(kind.name) if kind else 'of ' + str(field.axes[-1]).replace('..', ' to ')}"
    owner = f"that {noun(field.owner.name)}" if field.owner else "the one that it is for"
    seen_by = Wording(game).labelled("self", owner).value(declared.seen_by) if declared.seen_by else "everyone"
    return [name, one_line(field.doc), _initial(field), seen_by]


def _field_name(game: Game, field: expressions.Field) -> str:
    """A field's name as the steps have it, with its label on the table."""
    name, label = as_noun(words(field.name), field.type) or code(field.name), game.display[field.full_name].label
    name += f" (\u201c{one_line(label)}\u201d)" if label and label.casefold() != name.casefold() else ""
    return f"each {noun(field.owner.name)}\u2019s {name}" if field.owner else name


def _initial(field: expressions.Field) -> str:
    if not field.axes:
        return shown(field.initial, field.type)
    holders: dict[str, dict[str, None]] = {}
    for key, value in zip(axis_keys(field.axes[0]), field.initial, strict=True):
        for _ in field.axes[1:]:
            value = value[0] if value else None
        text = "none" if value is None else shown(value, field.type)
        kind = kind_of(field.axes[0])
        holder = (
            member_name(kind.cards.kind, kind.counted_as[key - 1]) if kind and kind.cards else shown(key, field.axes[0])
        )
        holders.setdefault(text, {})[holder] = None
    usual = max(holders, key=lambda value: len(holders[value]), default="none")
    if len(holders) <= 1:
        return usual
    rest = [f"otherwise {usual}"] if len(holders[usual]) > 1 and holders.pop(usual) else []
    return "; ".join([*(f"{value} for {series(keys)}" for value, keys in holders.items()), *rest])
