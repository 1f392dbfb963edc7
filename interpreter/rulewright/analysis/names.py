"""Name resolution: what a name means alone, after a dot, or with an index."""

from collections.abc import Iterable, Iterator
from math import prod

from attrs import evolve, frozen

from rulewright.analysis import calls, piece_kinds, piles
from rulewright.analysis.arithmetic import bounds, calculate, clamped, integer
from rulewright.analysis.boards import geometry
from rulewright.analysis.context import Context
from rulewright.analysis.conversions import (
    convert,
    describe,
    is_nested,
    mismatch,
    misused_picks,
    operation,
    ordinal,
    unwrap,
    widest,
)
from rulewright.analysis.errors import Ambiguous, CompileError, error, try_each, unambiguous
from rulewright.analysis.index import Hole
from rulewright.analysis.outline import Ability
from rulewright.analysis.program import SEAT, Program
from rulewright.analysis.tables import skipped_column_hint
from rulewright.diagnostics import Problem, Span, counted
from rulewright.graph.expressions import Constant, Expression, Failure, Field, Lookup, Op, Read, Table
from rulewright.graph.polyominoes import is_drawing
from rulewright.graph.types import (
    BOOL,
    COUNT,
    HIGHEST,
    INT,
    LOWEST,
    POLYOMINO,
    CollectionType,
    Grid,
    IntType,
    Kind,
    MemberType,
    OptionalType,
    Shape,
    Type,
    item_of,
    kind_of,
    required,
    unlayered,
    values_of,
)
from rulewright.graph.values import axis_keys
from rulewright.syntax import tree

_FOREIGN = {"True": "true", "False": "false", "None": "none", "null": "none"}


@frozen
class _Unindexed:
    """A field that still needs its `[key]`."""

    field: Field
    keys: tuple[Expression, ...]


@frozen
class PileEnd:
    """`deck.top` or `deck.bottom`, which is a place but has no value."""

    pile: Read
    end: piles.End


def pile_end(context: Context, node: tree.Expression) -> PileEnd | None:
    if isinstance(node, tree.Attribute) and node.name.name in ("top", "bottom"):
        with unambiguous():
            found = _part(context, node, None)
        return found if isinstance(found, PileEnd) else None
    return None


def value(context: Context, node: tree.Name | tree.Attribute, hint: Type | None) -> Expression:
    try:
        found = _reference(context, node, hint)
    except CompileError as failure:
        if failure.problems and hint and required(hint) == POLYOMINO and is_drawing(text := node.span.text):
            raise error(
                "unknown-name", f"nothing is called `{text}`", node.span, f'write the shape as `"{text}"`'
            ) from None
        raise
    if isinstance(found, _Unindexed):
        axis, text = found.field.axes[-1], node.span.brief
        message = f"`{text}` has one value for each of {axis}, so it needs an index"
        raise error("wrong-type", message, node.span, f"write `{text}[x]`, or `[{text}[x] for x in {axis}]` for all")
    return found


def _reference(context: Context, node: tree.Expression, hint: Type | None) -> Expression | _Unindexed:
    found = _part(context, node, hint)
    if isinstance(found, PileEnd):
        raise piles.misused_end(found.pile, found.end, node.span)
    return found


def _part(context: Context, node: tree.Expression, hint: Type | None) -> Expression | _Unindexed | PileEnd:
    if isinstance(node, tree.Name):
        return _name(context, node, hint)
    if not isinstance(node, tree.Attribute):
        return context.check(node, hint)
    if kind := named_kind(context, node.target):
        found = _member_of(context, kind, node.name.name, node.span) or _copies(context, [kind], node.name, node.span)
        if found is None:
            raise context.program.unknown(node.name, f"{kind.name} has no member `{node.name.name}`", kind.members)
        return found
    _refuse_part_of_phase(context, node.target, node.name, node.span)
    owner = _owner(context, node.target, node.name.name)
    match piles.with_layers(owner), node.name.name:
        case Read() as pile, "top" | "bottom" as end:
            return PileEnd(pile, end)
    return _attribute(context, owner, node.name, node.span)


def ability_call(context: Context, node: tree.AbilityCall) -> tuple[Expression, Ability]:
    """The member whose ability is called, and that ability."""
    program, name = context.program, node.function
    _refuse_part_of_phase(context, node.target, name, node.span)
    owner = _owner(context, node.target, name.name)
    kind = kind_of(owner.type)
    if kind is None:
        hint = f"write it as a function, like `{name.name}(x)`; to add to a collection, use `+=`"
        if program.outline.ability_named(name.name):
            hint = "range over it with `for`"
        raise mismatch(owner, f"a member with the ability `{name.name}`", hint)
    if kind.cards and piece_kinds.is_cards(program, kind, name.name):
        owner, kind = piece_kinds.card_of(program, unwrap(owner)), kind.cards.kind
    abilities = program.outline.abilities_of(kind.name)
    if name.name in abilities:
        return unwrap(owner), abilities[name.name]
    if _has_field(program, kind, name.name) or (kind.cards and name.name == "exists"):
        raise error("wrong-type", f"`{name.name}` is a field, so it cannot be called", name.span, "remove the brackets")
    if name.name not in program.outline.definitions:
        program.outline.refuse_action(name, node.span)
    known = [*abilities, *(program.outline.abilities_of(kind.cards.kind.name) if kind.cards else ())]
    advice = f"write `{name.name}({node.target.span.brief})`" if name.name in program.outline.definitions else None
    raise program.unknown(name, f"{kind.name} has no ability `{name.name}`", known, advice)


def _refuse_part_of_phase(context: Context, target: tree.Expression, name: tree.Name, span: Span) -> None:
    """Refuses `phase.action`, which only a variant's headings may write."""
    program = context.program
    if not isinstance(target, tree.Name) or target.name in context.locals:
        return
    declared = program.outline.names.get(target.name)
    if not isinstance(declared, tree.Routine) or declared.role != "phase":
        return
    if not program.kinds_with(target.name) and not program.is_built_in_member(target.name):
        program.outline.refuse_action(name, span, target.name)
        hint = "an action cannot be called either: move its body to an effect"
        hint = f"write `let x = {target.name}(...)` first" if declared.result else hint
        raise error("wrong-type", f"`{target.name}` is a phase, which has no `{name.name}`", span, hint)


def performed_call(context: Context, value: tree.Expression) -> tree.Call | tree.AbilityCall | None:
    """The value if it calls `make`, or an effect or phase that gives one."""
    if isinstance(value, tree.Call):
        return value if calls.gives_value(context, value) or calls.on_pieces(context, value) == "make" else None
    if not isinstance(value, tree.AbilityCall):
        return None
    namesakes = (each for each in context.program.outline.abilities.values() if each.name == value.function.name)
    may_give = any(each.dispatcher.gives_value for each in namesakes)
    return value if may_give and ability_call(context, value)[1].dispatcher.gives_value else None


def _owner(context: Context, target: tree.Expression, field: str) -> Expression:
    """What stands before a dot. A field or an ability may settle a name that kinds share: `p1.coins`, `p1.row`."""
    program = context.program
    if isinstance(target, tree.Name) and program.outline.ability_named(field):
        kinds = [] if target.name in context.locals else program.kinds_with(target.name)
        having = [kind for kind in kinds if f"{kind.name}.{field}" in program.outline.abilities]
        if len(having) == 1 and (len(kinds) > 1 or program.is_built_in_member(target.name)):
            return context.settled(target, MemberType(having[0]))
    if isinstance(target, tree.Name) and program.is_built_in_member(name := target.name):
        built_in = program.directions if name in program.directions.indexes else program.seats
        having = [kind for kind in (*program.kinds_with(name), built_in) if _has_field(program, kind, field)]
        if len(having) == 1:
            return context.settled(target, MemberType(having[0]))
    return context.settled(target)


def _has_field(program: Program, kind: Kind, name: str) -> bool:
    return (kind.name, name) in program.outline.fields or name in program.columns(kind)


def named_kind(context: Context, node: tree.Type) -> Kind | None:
    if not isinstance(node, tree.Name) or node.name in context.locals:
        return None
    return context.program.kind_named(node)


def _field(field: Field, keys: tuple[Expression, ...], span: Span) -> Expression | _Unindexed:
    if len(keys) < len(field.axes):
        return _Unindexed(field, keys)
    return Read(field, keys, type=unlayered(field.type), span=span)


def _name(context: Context, node: tree.Name, hint: Type | None) -> Expression | _Unindexed:
    program, name, span = context.program, node.name, node.span
    if binding := context.locals.get(name):
        if binding.variable is None:
            raise CompileError
        if span != binding.span:  # A local that analysis makes up stands at the name of the rule that it is passed to.
            program.refer(span, binding.span, binding.variable.type)
        return binding.variable.at(span)
    if earlier := context.earlier_version(name):
        return calls.read_ability(context, calls.own_member(context, span), earlier, node, span)
    if name == "players":
        return integer(len(program.seats.members), span)
    if kind := program.kind_named(node):
        return piece_kinds.as_collection(program, kind, span)
    declared = program.outline.names.get(name)
    match declared:
        case tree.Option():
            option = program.option(declared)
            program.refer(span, declared.name.span, option.type)
            if isinstance(option.type, IntType):
                return integer(option.value, span)
            return Constant(option.value, type=option.type, span=span)
        case tree.State():
            field = program.field(declared)
            program.refer(span, declared.name.span, field.type)
            return _field(field, (), span)
        case tree.Routine("rule") if not context.definition(name).routine.parameters:
            return calls.apply_rule(context, node, (), hint, span)
    if member := _member(context, node, hint):
        return member
    if isinstance(declared, tree.Routine):
        raise calls.not_called(name, name, declared, span)
    # In a spreadsheet's column with no stated type, such a word is text.
    if (hint or context.within or not span.cell) and (copies := _row(context, node, hint)):
        return copies
    visible = {local: each.variable.type if each.variable else None for local, each in context.locals.items()}
    program.index.holes[span] = Hole(visible, hint)
    if name == "self":
        raise error(
            "misplaced", "`self` means something only in an ability, a field's starting value or `seen by`", span
        )
    raise program.unknown(
        node, f"nothing is called `{name}`", _visible_names(context, hint), _field_hint(context, name)
    )


def _member(context: Context, node: tree.Name, hint: Type | None) -> Expression | None:
    expected = hint and required(item_of(item_of(hint)))
    if isinstance(expected, MemberType) and (found := _member_of(context, expected.kind, node.name, node.span)):
        return found
    program = context.program
    kinds = [program.seats] if node.name in program.seats.indexes else program.kinds_with(node.name)
    if len(kinds) > 1:
        message = f"`{node.name}` is a member of {' and of '.join(kind.name for kind in kinds[:5])}"
        raise Ambiguous(Problem("ambiguous", message, node.span, f"write `{kinds[0].name}.{node.name}`, say"))
    for kind in (*kinds, program.seats, program.directions):
        if found := _member_of(context, kind, node.name, node.span):
            return found
    return None


def _row(context: Context, node: tree.Name, hint: Type | None) -> Expression | None:
    expected = hint and kind_of(item_of(hint))
    return _copies(context, [expected] if expected else [], node, node.span) or _copies(
        context, context.program.known_kinds(), node, node.span
    )


def _copies(context: Context, kinds: Iterable[Kind], name: tree.Name, span: Span) -> Expression | None:
    """The set of a row's copies."""
    program = context.program
    having = [kind for kind in kinds if name.name in program.rows(kind)]
    if len(having) > 1:
        message = f"`{name.name}` is a row of {' and of '.join(kind.name for kind in having[:5])}"
        raise Ambiguous(Problem("ambiguous", message, span, f"write `{having[0].name}.{name.name}`, say"))
    for kind in having:
        row, type = program.rows(kind)[name.name], CollectionType(Shape.SET, MemberType(kind))
        program.refer(span, row.span, type.item)
        return Constant(row.members, type=type, span=span)
    return None


def _member_of(context: Context, kind: Kind, name: str, span: Span) -> Expression | None:
    type = MemberType(kind)
    if name in kind.indexes:
        context.program.refer(span, context.program.member_span(kind, name), type)
        return Constant(kind.indexes[name], type=type, span=span)
    if kind is context.program.seats and SEAT.fullmatch(name):
        message = f"there is no {name} in a game of {counted(len(kind.members), 'player')}"
        return Failure("no-such-seat", message, type=type, span=span)
    return None


def _visible_names(context: Context, hint: Type | None) -> Iterator[str]:
    yield from context.locals
    yield from context.program.outline.names
    yield from ("players", "Player", "Direction")
    expected = hint and required(item_of(hint))
    kinds = [expected.kind] if isinstance(expected, MemberType) else context.program.known_kinds()
    yield from (member for kind in kinds for member in (*context.program.rows(kind), *kind.members))


def _field_hint(context: Context, name: str) -> str | None:
    """Advice for a field written without its owner, or for a word of another language."""
    if name in _FOREIGN:
        return f"write `{_FOREIGN[name]}`"
    outline = context.program.outline
    for local, binding in context.locals.items():
        if kind := binding.variable and kind_of(binding.variable.type):
            # A column counts only for `self`, whose own it is easily taken for.
            columns = context.program.columns(kind) if local == "self" else ()
            if name in (*outline.abilities_of(kind.name), *outline.fields_of(kind.name), *columns):
                return f"did you mean `{local}.{name}`?"
    return None


def _attribute(context: Context, owner: Expression, name: tree.Name, span: Span) -> Expression | _Unindexed:
    program, type = context.program, required(owner.type)
    if not isinstance(type, MemberType):
        hint = None
        if isinstance(type, CollectionType):
            hint = f"write `{owner.span.brief}[{name.name}]`" if type.shape is Shape.BAG else "range over it with `for`"
            if name.name in ("top", "bottom"):
                hint = piles.advice(owner, f"write `draw({span.brief})` or `{span.brief} += x`")
        raise mismatch(owner, f"a member with the field `{name.name}`", hint)
    kind, member = type.kind, unwrap(owner)
    if piece_kinds.is_cards(program, kind, name.name):
        return _attribute(context, piece_kinds.card_of(program, member), name, span)
    if declared := program.outline.fields.get((kind.name, name.name)):
        field = program.field(declared)
        program.refer(name.span, declared.name.span, field.type)
        return _field(field, (member,), span)
    columns = program.columns(kind)
    if column := columns.get(name.name):
        if isinstance(member, Constant) and column.cell and program.is_resolving(column):
            return evolve(column.cell(member.value), span=span)
        table = program.table(column, name.span)
        program.refer(name.span, column.span, table.type)
        return Lookup(table, (member,), type=table.type, span=span)
    if name.name == "index":
        return evolve(ordinal(member), span=span)
    abilities = program.outline.abilities_of(kind.name)
    if name.name in abilities:
        return calls.read_ability(context, member, abilities[name.name].dispatcher, name, span)
    known = [*abilities, *program.outline.fields_of(kind.name), *columns, "index"]
    hint = skipped_column_hint(program, kind, name.name)
    if cards := kind.cards:
        if name.name == "exists":
            return piece_kinds.exists(program, member, span)
        known += ["exists", *program.columns(cards.kind), *program.outline.abilities_of(cards.kind.name)]
        hint = skipped_column_hint(program, cards.kind, name.name)
        if (cards.kind.name, name.name) in program.outline.fields:
            hint = f"it is a field of its card, which all copies share: `{owner.span.brief}.{cards.column}.{name.name}`"
    elif piece := piece_kinds.having(program, kind, name.name):
        hint = f"only a {piece.name} that is made of it has that; in an ability of {kind.name}, `self` is the card"
    raise program.unknown(name, f"{describe(type)} has no field `{name.name}`", known, hint)


def index(context: Context, node: tree.Index, hint: Type | None) -> Expression:
    if kind := named_kind(context, node.target):
        return _member_at(context, kind, node)
    if len(node.indexes) != 1:
        raise error("wrong-arguments", "only a board or an `every` kind takes several indexes", node.span)
    (key,) = node.indexes
    target = _reference(context, node.target, hint and item_of(hint))
    if isinstance(target, _Unindexed):
        keys = (*target.keys, context.value(key, target.field.axes[-1]))
        return Read(target.field, keys, type=unlayered(target.field.type), span=node.span)
    match target.type, key:
        case CollectionType(Shape.BAG, item), _:
            found = context.settled(key, item)
            if piles.with_layers(target) and kind_of(item) and isinstance(required(found.type), IntType):
                message = f"`{target.span.brief}` is a pile, whose order is not decided until a card is drawn"
                raise error("wrong-type", message, node.span, f"write `let x = draw({target.span.brief})`")
            copies_of = convert(found, item if isinstance(item, MemberType) else INT)
            return operation(Op.COPIES, target, copies_of, type=COUNT, span=node.span)
        case CollectionType(Shape.LIST), _ if is_nested(target.type):
            raise misused_picks(target.type, node.span)
        case CollectionType(Shape.LIST), tree.Binary("..", first, last):
            return operation(
                Op.SLICE, target, *try_each(context.number, (first, last)), type=target.type, span=node.span
            )
        case CollectionType(Shape.LIST, item), _:
            return operation(Op.ITEM, target, context.number(key), type=item, span=node.span)
    hint_text = "`in` tells whether a set has an item" if isinstance(target.type, CollectionType) else None
    raise mismatch(target, "a list or a bag", hint_text)


def _member_at(context: Context, kind: Kind, node: tree.Index) -> Expression:
    declared = context.program.outline.names.get(kind.name)
    if len(node.indexes) > 1 and isinstance(declared, tree.Kind) and isinstance(declared.content, tree.Every):
        return _member_with(context, kind, [part.name.name for part in declared.content.parts], node)
    numbers, type = try_each(context.number, node.indexes), OptionalType(MemberType(kind))
    if len(numbers) == 1:
        return operation(Op.MEMBER, *numbers, type=type, span=node.span)
    if len(numbers) > 2 or not isinstance(kind.layout, Grid):
        hint = "a board takes a column and a row, an `every` kind its parts, and any kind one number"
        raise error("wrong-arguments", f"`{kind.name}` cannot take {len(numbers)} indexes", node.span, hint)
    # The table has a rim of none, which stands for everything beyond the board.
    span, sides = node.span, (kind.layout.columns, kind.layout.rows)
    keys = tuple(clamped(number, IntType(0, most + 1), span) for number, most in zip(numbers, sides, strict=True))
    return Lookup(geometry(context.program, kind, "at", span), keys, type=type, span=span)


def _member_with(context: Context, kind: Kind, parts: list[str], node: tree.Index) -> Expression:
    """The member of an `every` kind that has some parts. Each adds its offset to the index of the first member."""
    program, span = context.program, node.span
    if len(node.indexes) != len(parts):
        message = f"`{kind.name}` has {counted(len(parts), 'part')}, but is given {len(node.indexes)}"
        raise error("wrong-arguments", message, span, f"write `{kind.name}[{', '.join(parts)}]`")
    types = [program.table(program.columns(kind)[part], span).type for part in parts]
    sizes = [len(values_of(type) or ()) for type in types]

    def offset(at: int) -> Expression:
        type, stride = types[at], prod(sizes[at + 1 :])
        given = context.value(node.indexes[at], widest(type))
        if not isinstance(type, OptionalType):
            return _offset(given, type, 0, stride, len(kind.members))
        some = _offset(unwrap(given), type.item, stride, stride, len(kind.members))
        is_given = operation(Op.PRESENT, given, type=BOOL, span=span) if isinstance(given.type, OptionalType) else None
        return operation(Op.IF, is_given, some, integer(0, span), type=INT, span=span) if is_given else some

    index: Expression = integer(1, span)
    for each in try_each(offset, range(len(parts))):
        index = calculate(Op.ADD, index, each, span)
    return operation(Op.MEMBER, index, type=OptionalType(MemberType(kind)), span=span)


def _offset(part: Expression, type: Type, first: int, stride: int, members: int) -> Expression:
    """What a part adds to a member's index. A number outside its range takes the index below 1."""
    span, position = part.span, ordinal(part)
    low, high = (type.low, type.high) if isinstance(type, IntType) else (bounds(position).low, bounds(position).high)
    axis = IntType(max(low - 1, LOWEST), min(high + 1, HIGHEST))
    offsets = tuple(first + (key - low) * stride if low <= key <= high else -members for key in axis_keys(axis))
    key, result = clamped(position, axis, span), IntType(min(offsets), max(offsets))
    return Lookup(Table(f"offset of {span.brief}", (axis,), result, offsets), (key,), type=result, span=span)
