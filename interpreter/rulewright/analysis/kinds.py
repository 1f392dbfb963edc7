"""A kind's members, and the constant fields that they have."""

from collections.abc import Sequence
from itertools import product
from math import prod

from rulewright.analysis import boards, piece_kinds, tables, type_names
from rulewright.analysis.context import Context
from rulewright.analysis.errors import duplicate, error, too_large, try_each
from rulewright.analysis.outline import Outline
from rulewright.analysis.program import LazyColumn, Program, ResolvedKind, computed
from rulewright.graph.topology import DIRECTIONS
from rulewright.graph.types import BOOL, MAX_MEMBERS, CollectionType, Grid, Kind, MemberType, values_of
from rulewright.graph.values import show
from rulewright.syntax import tree


def built_in_kinds(outline: Outline, players: int) -> dict[Kind, dict[str, LazyColumn]]:
    """`Player` and `Direction`, with their columns."""
    seats = Kind("Player", tuple(f"p{seat}" for seat in range(1, players + 1)))
    # A game's own `Direction` hides the built-in one.
    compass = Kind("compass Direction" if "Direction" in outline.names else "Direction", tuple(DIRECTIONS))
    bearings = {
        "opposite": computed(compass, "opposite", MemberType(compass), lambda direction: (direction + 3) % 8 + 1),
        "diagonal": computed(compass, "diagonal", BOOL, lambda direction: direction % 2 == 0),
    }
    return {seats: _rotation_columns(seats), compass: _rotation_columns(compass) | bearings}


def make_kind(program: Program, declared: tree.Kind) -> ResolvedKind:
    kind, columns, spans = _from_content(program, declared)
    return kind, _rotation_columns(kind) | columns, spans


def _from_content(program: Program, declared: tree.Kind) -> ResolvedKind:
    name = declared.name
    if name.name[0].islower() or name.name[0] == "_":
        hint = f"write `{name.name.strip('_').capitalize()}`"
        program.report.fail(error("bad-name", "a kind's name starts with a capital letter", name.span, hint))
    program.refer(name.span, name.span, None)
    match declared.content:
        case tree.Every(parts):
            return _every(program, declared, parts)
        case tree.Pieces():
            return piece_kinds.make_kind(program, declared, declared.content)
        case tree.Grid(hex, across, up):
            columns, rows = try_each(lambda side: Context(program).constant(side), (across, up))
            boards.check_size(columns, rows, declared.content.span)
            cells = tuple((column, row) for row in range(1, rows + 1) for column in range(1, columns + 1))
            return *boards.make_board(program, declared, Grid(hex, columns, rows, cells)), {}
        case tree.Map():
            return _map(program, declared, declared.content)
        case tree.PartsOf():
            return *boards.make_parts(program, declared, declared.content), {}
    return tables.make_listed(program, declared)


def _rotation_columns(kind: Kind) -> dict[str, LazyColumn]:
    size, type = len(kind.members), MemberType(kind)
    return {
        "next": computed(kind, "next", type, lambda member: member % size + 1),
        "previous": computed(kind, "previous", type, lambda member: (member - 2) % size + 1),
    }


def _every(program: Program, declared: tree.Kind, parts: Sequence[tree.Parameter]) -> ResolvedKind:
    types = try_each(lambda part: type_names.resolve(Context(program), part.type or part.name), parts)
    domains = [values_of(type) for type in types]
    for part, domain in zip(parts, domains, strict=True):
        if domain is None:
            raise error("bad-type", f"`{part.name.name}` needs a kind or a short range to go through", part.span)
    if prod(len(domain or ()) for domain in domains) > MAX_MEMBERS:
        raise too_large(f"{declared.name.name} has too many members", MAX_MEMBERS, declared.name.span)
    rows = list(product(*(domain or () for domain in domains)))
    names = [
        "_".join(show(value, type).replace("-", "minus") for value, type in zip(row, types, strict=True))
        for row in rows
    ]
    names = [f"{declared.name.name.lower()}_{name}" if name[0].isdigit() else name for name in names]
    if len(set(names)) < len(names):
        raise duplicate(f"two members of {declared.name.name} would have the same name", declared.name.span, None)
    kind = Kind(declared.name.name, tuple(names), None, declared.doc, declared.name.span)
    columns: dict[str, LazyColumn] = {}
    for at, (part, type) in enumerate(zip(parts, types, strict=True)):
        name = part.name
        if name.name in columns:
            raise duplicate(f"`{name.name}` is listed twice", name.span, columns[name.name].span)
        columns[name.name] = computed(kind, name.name, type, [None, *(row[at] for row in rows)].__getitem__, name.span)
    return kind, columns, {}


def _map(program: Program, declared: tree.Kind, drawn: tree.Map) -> ResolvedKind:
    context, name = Context(program), drawn.ground.name
    type = type_names.resolve(context, drawn.ground.type or name)
    if isinstance(type, CollectionType):
        raise error("bad-type", "each word of a map is a single value", drawn.ground.span)
    columns, rows = max(map(len, drawn.rows), default=0), len(drawn.rows)
    boards.check_size(columns, rows, drawn.span)
    words = {
        (column, row): word
        for row, line in enumerate(reversed(drawn.rows), 1)
        for column, word in enumerate(line, 1)
        if word is not None
    }
    kind, geometry = boards.make_board(program, declared, Grid(drawn.hex, columns, rows, tuple(words)))
    grounds = try_each(lambda word: context.constant(word, type), words.values())
    ground = computed(kind, name.name, type, [None, *grounds].__getitem__, name.span)
    spans = {member: word.span for member, word in zip(kind.members, words.values(), strict=True)}
    return kind, geometry | {name.name: ground}, spans
