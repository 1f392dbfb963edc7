"""The things that names stand for, found by name alone. That works on a line that analysis could not read."""

from collections.abc import Iterator, Sequence
from typing import Literal

from attrs import frozen

from rulewright.analysis import BUILTINS, widest
from rulewright.diagnostics import Span
from rulewright.graph.types import Kind, Type
from rulewright.graph.values import show_briefly
from rulewright.lsp.workspace import CompilationUnit
from rulewright.syntax import tree, walk

Sort = Literal["kind", "member", "option", "state", "field", "rule", "phase", "action", "local", "function", "word"]

KIND_NAMES: dict[Sort, str] = {
    "kind": "Enum",
    "member": "EnumMember",
    "option": "Constant",
    "state": "Variable",
    "local": "Variable",
    "field": "Field",
    "rule": "Function",
    "function": "Function",
    "phase": "Class",
    "action": "Method",
    "word": "Keyword",
}
"""The protocol's name for each sort, as a kind of completion and as a kind of symbol."""

_BUILT_IN_NAMES = {
    "Player": ("kind Player", "The seats: p1, p2 and so on."),
    "players": ("players: int", "How many play."),
    "Direction": ("kind Direction", "The eight compass points, from north clockwise."),
}


@frozen
class Symbol:
    """A named thing. `signature` is how a rules file would declare it; what is built in has no `definition`."""

    name: str
    sort: Sort
    signature: str = ""
    doc: str = ""
    definition: Span | None = None
    owner: str = ""


def _parameters(parameters: Sequence[tree.Parameter]) -> str:
    texts = (f"{each.name.name} in {each.source.span.brief}" if each.source else each.span.brief for each in parameters)
    return f"({', '.join(texts)})" if parameters else ""


def declared(declaration: tree.Option | tree.Kind | tree.State | tree.Routine, result: Type | None = None) -> Symbol:
    name = declaration.name.name
    sort: Sort
    match declaration:
        case tree.Option(_, type, default):
            sort, signature = "option", f"option {name}: {type.span.brief} = {default.span.brief}"
        case tree.Kind(_, content):
            is_board = isinstance(content, tree.Grid | tree.Map | tree.PartsOf)
            sort, signature = "kind", f"{'board' if is_board else 'kind'} {name}"
        case tree.State(owner, _, index, type, initial, seen_by):
            sort, signature = ("field", f"each {owner.name} has") if owner else ("state", "state")
            signature += f" {name}{f'[{index.span.brief}]' if index else ''}: {type.span.brief}"
            signature += (f" = {initial.span.brief}" if initial else "") + (
                f" seen by {seen_by.span.brief}" if seen_by else ""
            )
        case tree.Routine(role, _, parameters):
            sort = "rule" if role in ("rule", "measure") else "phase"
            signature = f"{role} {declaration.full_name}{_parameters(parameters)}" + (
                f"{':' if sort == 'rule' else ' ->'} {widest(result)}" if result else ""
            )
    kind = declaration.owner if isinstance(declaration, tree.State | tree.Routine) else None
    return Symbol(name, sort, signature, declaration.doc, declaration.name.span, kind.name if kind else "")


def action(offered: tree.Action) -> Symbol:
    signature = f"{'secret ' * offered.secret}action {offered.name.name}{_parameters(offered.parameters)}"
    return Symbol(offered.name.name, "action", signature, offered.doc, offered.name.span)


def version(block: tree.MemberBlock, own: tree.Version) -> Symbol:
    signature = f"{block.kind.name} {', '.join(member.name for member in block.members)}: {own.name.name}"
    sort: Sort = "rule" if own.is_formula else "phase"
    return Symbol(own.name.name, sort, signature, own.doc or block.doc, own.name.span, block.members[0].name)


def abilities(unit: CompilationUnit, kind: str) -> Iterator[Symbol]:
    return (_typed(unit, each.declared) for each in unit.analysis.outline.abilities_of(kind).values())


def _typed(unit: CompilationUnit, declaration: tree.Option | tree.Kind | tree.State | tree.Routine) -> Symbol:
    return declared(declaration, unit.type_at(declaration.name.span))


def local(name: str, type: Type | None, definition: Span | None = None) -> Symbol:
    """A local's symbol. A number is shown as `int` unless its author stated its bounds."""
    is_stated = definition and definition.source.text.startswith(":", definition.end)
    return Symbol(name, "local", f"{name}: {type if is_stated else widest(type)}" if type else name, "", definition)


def globals_of(unit: CompilationUnit) -> Iterator[Symbol]:
    yield from (_typed(unit, each) for each in unit.analysis.outline.names.values())
    for name, (signature, doc) in _BUILT_IN_NAMES.items():
        yield Symbol(name, "kind" if name[0].isupper() else "option", signature, doc)


def functions() -> Iterator[Symbol]:
    for name, overloads in BUILTINS.items():
        usages, docs = zip(*((each.usage, each.doc) for each in overloads), strict=True)
        yield Symbol(name, "function", " or ".join(usages), " ".join(docs))


def actions(unit: CompilationUnit, phase: str | None = None) -> Iterator[Symbol]:
    outline = unit.analysis.outline
    yield from (action(each) for name in outline.definitions if phase in (name, None) for each in outline.actions(name))
    if phase is None:
        for ability in outline.abilities.values():
            yield from (action(each) for one in ability.definitions() for each in walk.actions(one.routine.body))


def members(kind: Kind) -> Iterator[Symbol]:
    return (Symbol(name, "member", f"{name}: {kind.name}") for name in kind.members)


def member(unit: CompilationUnit, kind: Kind, name: str) -> Symbol | None:
    """The symbol of a member, or of a row that stands for its copies, with its cells of the kind's table."""
    scope = unit.analysis.scope
    if not (indexes := (kind.indexes[name],) if name in kind.indexes else scope.rows(kind).get(name)):
        return None
    at = indexes[0] - 1
    signature = f"{name}: {kind.name}" if name in kind.indexes else f"{name}: set of {kind.name}"
    for label, table in scope.tables(kind).items():
        signature += f"\n    {label} = {show_briefly(table.values[at], table.type)}"
    doc = scope.member_docs(kind).get(kind.members[at], kind.doc)
    return Symbol(name, "member", signature, doc, scope.member_span(kind, kind.members[at]))


def _own_fields(unit: CompilationUnit, kind: Kind) -> Iterator[Symbol]:
    """A kind's fields: those that the author declared and its abilities, the columns, and those built in."""
    yield from map(declared, unit.analysis.outline.fields_of(kind.name).values())
    yield from abilities(unit, kind.name)
    for name, span in sorted(unit.analysis.scope.columns(kind).items(), key=lambda pair: pair[1] is None):
        type = f": {widest(found)}" if (found := unit.type_at(span)) else ""
        yield Symbol(name, "field", f"{kind.name}.{name}{type}", "", span)
    yield Symbol("index", "field", f"{kind.name}.index: int", "Its place in its kind, from 1.")


def fields(unit: CompilationUnit, kind: Kind) -> Iterator[Symbol]:
    """All that can follow a member's dot. A piece has its card's columns and abilities too."""
    own = list(_own_fields(unit, kind))
    if not kind.cards:
        return iter(own)
    exists = Symbol("exists", "field", f"{kind.name}.exists: bool", "Whether it is in play.", kind.span)
    changing = unit.analysis.outline.fields_of(kind.cards.kind.name)
    cards = [each for each in _own_fields(unit, kind.cards.kind) if each.name not in changing]
    first: dict[str, Symbol] = {}
    for each in sorted([*own, exists, *cards], key=lambda each: not each.definition):
        first.setdefault(each.name, each)
    return iter(first.values())
