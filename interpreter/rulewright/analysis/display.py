"""Checks the `show` lines against the finished game, and gathers what they say."""

import re
from collections.abc import Callable
from contextlib import nullcontext, suppress

from attrs import evolve, frozen

from rulewright.analysis.context import Context
from rulewright.analysis.conversions import describe
from rulewright.analysis.errors import CompileError, error
from rulewright.analysis.loader import Rules
from rulewright.analysis.program import SEAT, Program
from rulewright.analysis.sentences import Sentences, action_hint, documented, names_routine, show_routine
from rulewright.diagnostics import Span, counted, did_you_mean, series
from rulewright.graph.display import EDGES, FIGURES, MAX_TRACKS, NOWHERE, REGIONS, Display, Look, track_keys
from rulewright.graph.expressions import Axis, Field, Table
from rulewright.graph.flow import Routine
from rulewright.graph.types import (
    CollectionType,
    Grid,
    IntType,
    Kind,
    MemberType,
    Shape,
    Type,
    kind_named,
    kind_of,
    required,
)
from rulewright.graph.values import axis_keys
from rulewright.syntax import tree

_COLOUR = re.compile(r"[a-z]{3,20}|#[0-9a-f]{3}|#[0-9a-f]{6}")


@frozen
class _Subject:
    """What a `show` names. `thing` is a member's index, if it is a member of `kind`."""

    name: str
    thing: Kind | Field | Table | Routine | int
    span: Span
    kind: Kind | None = None


def make_display(program: Program, rules: Rules) -> Display:
    """A line that a later variant has left without meaning is dropped, as how a game looks must never break one."""
    looks: dict[str, Look] = {}
    sentences = Sentences()
    layers = [layer for layer in rules.layers if layer.header.role != "tests"]

    def thing(show: tree.Show, path: tuple[tree.Name, ...]) -> _Subject | None:
        """A phase may share its name with a member or a field. Then the line is said of each that it suits."""
        if not names_routine(program, path, show):
            return _subject(program, path)
        subject = None
        with suppress(CompileError):
            subject = _subject(program, path, may_lack=True)
        if not subject and any(each.word in ("in", "as") and each.names for each in show.clauses):
            looks.update(_note(program, path, show, looks))
            return None
        with suppress(CompileError) if subject else nullcontext():
            if show_routine(program, path, show, looks, sentences):
                return None
        return subject

    def apply(show: tree.Show) -> None:
        for subject in filter(None, [thing(show, path) for path in show.subjects]):
            look = evolve(
                looks.get(subject.name, Look()), rule=subject.thing if isinstance(subject.thing, Routine) else None
            )
            for clause in sorted(show.clauses, key=lambda clause: clause.word == "up"):  # It depends on the figure.
                look = _with_clause(program, look, subject, clause)
            if not show.clauses and not look.rule:
                message = f"this does not say how to show `{subject.span.text}`"
                raise error("bad-show", message, subject.span, 'add `as "a label"` or `in the north`, for example')
            looks[subject.name] = look

    for layer in layers:
        for show in (each for each in layer.declarations if isinstance(each, tree.Show)):
            with program.report.recovering() if layer is layers[-1] else suppress(CompileError):
                apply(show)
    return Display(looks, sentences)


def _note(program: Program, path: tuple[tree.Name, ...], show: tree.Show, looks: dict[str, Look]) -> dict[str, Look]:
    """The look of a phase or effect whose text is a reminder. Words on that line are only its heading."""
    name = path[-1]
    if not (definition := documented(program, path)):
        raise error("bad-show", f"`{name.name}` is no phase or effect with `##` lines to show", name.span)
    program.refer(name.span, definition.routine.name.span, None)
    look, heading = looks.get(definition.name, Look()), name.name.replace("_", " ")
    for clause in show.clauses:
        if clause.word == "as" and clause.text is not None:
            heading = clause.text
        elif clause.word == "in" and clause.names:
            look = evolve(look, region=_one_of(clause.names[0], REGIONS, "part of the table"))
        elif (clause.word, [each.name for each in clause.names]) != ("as", ["cards"]):
            raise error("bad-show", f"`{clause.span.brief}` cannot be said of a phase or effect", clause.span)
    return {definition.name: evolve(look, note=(heading, program.declared[definition]))}


def _subject(program: Program, path: tuple[tree.Name, ...], may_lack: bool = False) -> _Subject | None:
    """None for a seat that this match lacks, or if it `may_lack` one, which saves the search for a hint."""
    outline, name = program.outline, path[-1]
    if len(path) == 2:
        kind = program.kind_named(path[0])
        if kind is None and may_lack:
            return None
        if kind is None:
            known = [*(each.name for each in program.known_kinds()), *outline.definitions]
            raise program.unknown(path[0], f"there is no kind or phase `{path[0].name}` to show", known)
        kinds = [kind]
    else:
        declared = outline.names.get(name.name)
        if kind := program.kind_named(name):
            return _Subject(kind.name, kind, name.span, kind)
        if isinstance(declared, tree.State):
            return _field(program, declared, name)
        if isinstance(declared, tree.Routine) and declared.role == "rule":
            return _rule(program, name)
        kinds = [program.seats] if SEAT.fullmatch(name.name) else program.known_kinds()  # A wide board has a p1 too.
    found = [(kind, subject) for kind in kinds if (subject := _part(program, kind, name))]
    if len(found) > 1:
        message = f"`{name.name}` belongs to {series([kind.name for kind, _ in found])}"
        raise error("ambiguous", message, name.span, f"write `{found[0][0].name}.{name.name}`")
    if found or may_lack or SEAT.fullmatch(name.name):
        return found[0][1] if found else None
    names = [field for owner, field in outline.fields if any(kind.name == owner for kind in kinds)]
    names += [each for kind in kinds for each in (*program.columns(kind), *kind.members[:1000])]
    if hint := action_hint(program, name):
        raise error("unknown-name", f"`{name.name}` is an action, which is named with its phase", name.span, hint)
    message = f"there is no kind, member, column, field, rule or phase `{name.name}` to show"
    raise program.unknown(name, message, [*names, *outline.names])


def _part(program: Program, kind: Kind, name: tree.Name) -> _Subject | None:
    """A kind's field, column or member of that name."""
    full_name, column = f"{kind.name}.{name.name}", program.columns(kind).get(name.name)
    if declared := program.outline.fields.get((kind.name, name.name)):
        return _field(program, declared, name)
    if column and column.span:
        table = program.table(column, name.span)
        program.refer(name.span, column.span, table.type)
        return _Subject(full_name, table, name.span, kind)
    if name.name in kind.indexes:
        program.refer(name.span, program.member_span(kind, name.name), MemberType(kind))
        return _Subject(full_name, kind.indexes[name.name], name.span, kind)
    return None


def _field(program: Program, declared: tree.State, name: tree.Name) -> _Subject:
    field = program.field(declared)
    program.refer(name.span, declared.name.span, field.type)
    return _Subject(field.full_name, field, name.span, field.owner)


def _rule(program: Program, name: tree.Name) -> _Subject:
    rule = program.routine(program.outline.definitions[name.name], name.span)
    program.refer(name.span, rule.span, rule.result)
    takes = [each.type for each in rule.parameters]
    if len(takes) > 1 + (MemberType(program.seats) in takes) or not all(isinstance(each, MemberType) for each in takes):
        message = f"`{name.name}` cannot be shown on one thing"
        raise error(
            "bad-show", message, name.span, "a rule that is shown takes a member, a player and a member, or nothing"
        )
    return _Subject(rule.name, rule, name.span)


def _with_clause(program: Program, look: Look, subject: _Subject, clause: tree.ShowClause) -> Look:
    def need(holds: bool, what: str) -> Kind:
        if not holds:
            message = f"`{clause.span.brief}` is said of {what}, which `{subject.span.text}` is not"
            raise error("bad-show", message, clause.span)
        return subject.kind or program.seats

    def tables(kind: Kind, fits: Callable[[Type], bool], wanted: str) -> tuple[Table, ...]:
        return tuple(_table(program, (MemberType(kind),), name, fits, wanted) for name in clause.names)

    def is_number(type: Type) -> bool:
        return isinstance(type, IntType)

    thing = subject.thing
    keys = track_keys(thing, program.seats) if isinstance(thing, Field | Routine) else None
    match clause.word, clause.text:
        case "as", str(label):
            return evolve(look, label=label)
        case "as", _:
            if clause.names[0].name == "tracks":
                need(keys is not None, f"a field or rule with a number, or one for each of up to {MAX_TRACKS} keys")
            return evolve(look, figure=_one_of(clause.names[0], FIGURES, "figure"))
        case "in", str(text):
            need(isinstance(thing, Kind | int), "a kind or a member")
            if not _COLOUR.fullmatch(colour := text.lower().replace(" ", "")):
                raise error("bad-show", f'"{text}" is no colour', clause.span, 'write a CSS name, or as in "#2a7f62"')
            return evolve(look, colour=colour)
        case "in", _:
            shared = isinstance(thing, Field) and not thing.owner
            shared |= isinstance(thing, Routine) and not thing.parameters
            need(shared or isinstance(thing, Kind), "a kind, a state or a rule without parameters")
            return evolve(look, region=_one_of(clause.names[0], REGIONS, "part of the table"))
        case "nowhere", _:
            need(not isinstance(thing, int), "a kind, a column, a field or a rule")
            return evolve(look, region=NOWHERE)
        case "by", str(file):
            kind = need(isinstance(thing, Kind | int), "a kind or a member")
            need(not kind.layout and kind is not program.seats, "cards, tiles or tokens")
            return evolve(look, template=(file, clause.span))
        case "linked", _:
            kind = need(isinstance(thing, Kind), "a kind")
            return evolve(look, links=tables(kind, lambda type: kind_named(type) is kind, f"{kind.name}s")[0])
        case "linking", _:
            kind = need(isinstance(thing, Kind), "a kind")
            ends = tables(kind, lambda type: kind_named(type) not in (None, kind), "members of another kind")
            need(len({kind_named(each.type) for each in ends}) == 1, "what joins members of one kind")
            return evolve(look, ends=ends)
        case "at", _:
            kind = need(isinstance(thing, Kind) and not thing.layout, "a kind that is no board")
            return evolve(look, coordinates=tables(kind, is_number, "a number"))
        case "up", _:
            if look.figure != "tracks" or keys is None:
                is_owned = isinstance(thing, Field) and thing.owner is not None
                is_owned &= not (keys and isinstance(thing, Field) and thing.axes[1:] and is_number(thing.type))
                keys = (MemberType(need(is_owned, "a list that each member has, or what is shown `as tracks`")),)
            return evolve(look, limit=_table(program, keys, clause.number or clause.names[0], is_number, "a number"))
        case "turned", _:
            need(isinstance(thing, Field) and bool(kind_of(thing.type)), "a field that holds one member")
            assert isinstance(thing, Field)
            return evolve(look, turn=_turn(program, thing, clause.names[0]))
        case "edged", _ if len(clause.names) == 1:
            kind = need(isinstance(thing, Kind) and not thing.layout, "a kind of tiles")
            return evolve(look, sides=_sides(program, kind, clause.names[0]))
    need(isinstance(thing, Kind) and isinstance(thing.layout, Grid), "a board of cells")
    *sides, name = clause.names
    if not (owner := _subject(program, (name,))):
        return look
    if not isinstance(owner.thing, int) or not owner.kind:
        raise error("bad-show", f"`{name.name}` is no player or member, whose colour an edge could take", name.span)
    return evolve(
        look, edges=(*look.edges, *((_one_of(each, EDGES, "edge"), owner.kind, owner.thing) for each in sides))
    )


def _one_of(name: tree.Name, words: tuple[str, ...], what: str) -> str:
    if name.name not in words:
        hint = did_you_mean(name.name, words) or f"write one of: {', '.join(words)}"
        raise error("bad-show", f"there is no {what} `{name.name}`", name.span, hint)
    return name.name


def _turn(program: Program, field: Field, name: tree.Name) -> Field:
    """The number that turns what a field holds: a field with the same keys, or one of the member itself."""
    held, outline = kind_of(field.type), program.outline
    assert held is not None
    declared = [outline.fields.get((kind.name, name.name)) for kind in (field.owner, held) if kind]
    state = next((each for each in (*declared, outline.names.get(name.name)) if isinstance(each, tree.State)), None)
    if not state:
        _subject(program, (name,))  # A name that nothing has gets its own message.
    turn = _field(program, state, name).thing if state else None
    if not isinstance(turn, Field) or turn.axes not in (field.axes, (MemberType(held),)):
        hint = f"name a field with the same keys as `{field.name}`, or one that each {held.name} has"
        raise error("bad-show", f"`{name.name}` does not say how each `{field.name}` is turned", name.span, hint)
    if not isinstance(required(turn.type), IntType):
        raise error(
            "wrong-type", f"`{name.name}` should be a number of turns, but it is {describe(turn.type)}", name.span
        )
    return turn


def _sides(program: Program, kind: Kind, name: tree.Name) -> Table:
    def is_list(type: Type) -> bool:
        return isinstance(type, CollectionType) and type.shape is Shape.LIST and bool(kind_named(type))

    table = _table(program, (MemberType(kind),), name, is_list, "a list of members")
    usual = next((len(sides) for sides in table.values if len(sides) in (4, 6)), 4)
    for member, sides in zip(kind.members, table.values, strict=True):
        if len(sides) not in (0, usual):
            message = f"`{name.name}` of `{member}` lists {counted(len(sides), 'side')}, and not {usual}"
            raise error(
                "bad-show", message, name.span, "list 4 for a square or 6 for a hexagon, clockwise from the north"
            )
    return table


def _table(
    program: Program, axes: tuple[Axis, ...], name: tree.Name | tree.Number, fits: Callable[[Type], bool], wanted: str
) -> Table:
    """For each key of the one axis, if any: the value of a column, of a constant rule of the key, or of a constant."""
    context, key, word = Context(program), tree.Name("self", span=name.span), name.span.text
    variable = context.variables.new("self", axes[0]) if axes else None
    kind, declared = kind_of(axes[0]) if axes else None, program.outline.names.get(word)
    node: tree.Expression = name
    if variable and isinstance(name, tree.Name):
        context = context.bind("self", variable, name.span)
        if kind and (word in program.columns(kind) or not isinstance(declared, tree.Routine | tree.Option)):
            node = tree.Attribute(key, name, span=name.span)
        elif isinstance(declared, tree.Routine) and declared.parameters:
            node = tree.Call(name, (key,), span=name.span)
    value = context.settled(node)
    if not fits(value.type):
        raise error("wrong-type", f"`{word}` should give {wanted}, but it is {describe(value.type)}", name.span)
    value_of = program.constants.function(context.variables, value, variable)
    values = tuple(map(value_of, axis_keys(axes[0]))) if axes else value_of(None)
    return Table(f"{kind.name}.{word}" if kind else word, axes, value.type, values)
