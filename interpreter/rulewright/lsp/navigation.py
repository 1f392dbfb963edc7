"""What the name under the cursor stands for: hovers, definitions and uses."""

from collections.abc import Iterator
from contextlib import suppress

from attrs import evolve

from rulewright import syntax
from rulewright.analysis import Reference, Role, Unreadable, widest
from rulewright.diagnostics import RulesError, Source, Span
from rulewright.graph.types import MemberType, kind_of
from rulewright.lsp import symbols
from rulewright.lsp.cursor import Cursor
from rulewright.lsp.symbols import Symbol
from rulewright.lsp.workspace import CompilationUnit, Workspace
from rulewright.syntax import tree, walk


def symbol_at(unit: CompilationUnit, cursor: Cursor) -> Symbol | None:
    if not cursor.word.text or cursor.region in ("comment", "text"):
        return None
    reference = _reference_at(unit, cursor.word)
    if reference:
        return _referred(unit, reference, cursor)
    return next((each for each in _by_name(unit, cursor) if each.name == cursor.word.text), None)


def definition_at(workspace: Workspace, unit: CompilationUnit, cursor: Cursor) -> Span | None:
    """Where the name is declared; from a declaration that replaces another, the one that was replaced."""
    if cursor.region == "text" and (source := _named_file(workspace, unit, cursor.offset)):
        return Span(source, 0, 0)
    symbol = symbol_at(unit, cursor)
    if symbol and symbol.definition == cursor.word:
        alike = (each for each in _declared(unit) if (each.name, each.sort) == (symbol.name, symbol.sort))
        earlier = [each.definition for each in alike if each.owner == symbol.owner]
        is_replacement = cursor.line.startswith("replace") and cursor.word in earlier[1:]
        return earlier[earlier.index(cursor.word) - 1] if is_replacement else cursor.word
    return symbol.definition if symbol else None


def uses_at(unit: CompilationUnit, cursor: Cursor, with_definition: bool) -> list[Span]:
    symbol = symbol_at(unit, cursor)
    if symbol is None or symbol.definition is None:
        return []
    found = (each.span for each in unit.index.references.values() if each.definition == symbol.definition)
    spans = {span for span in found if span.text.rpartition(".")[2] == symbol.name} - {symbol.definition}
    return sorted(spans | ({symbol.definition} if with_definition else set()), key=lambda span: (span.file, span.start))


def _reference_at(unit: CompilationUnit, word: Span) -> Reference | None:
    """The reference that ends with this word, as that of `Suit.clubs` does."""
    references = unit.index.references
    longer = (each for each in references.values() if each.span.end == word.end and each.span.source == word.source)
    return references.get(word) or next(longer, None)


def _referred(unit: CompilationUnit, reference: Reference, cursor: Cursor) -> Symbol:
    name, type, definition = cursor.word.text, reference.type, reference.definition
    if known := next((each for each in _declared(unit) if (each.definition, each.name) == (definition, name)), None):
        if known.sort == "rule" and (result := unit.type_at(definition)):
            return evolve(known, signature=f"{known.signature}: {widest(result)}")
        # A `set` may have changed an option since it was declared.
        return next((each for each in symbols.globals_of(unit) if each.definition == definition), known)
    member = symbols.member(unit, type.kind, name) if isinstance(type, MemberType) else None
    if member and member.definition == definition:
        return member
    return symbols.local(name, type, definition)


def _declared(unit: CompilationUnit) -> Iterator[Symbol]:
    """The symbols of every layer, the base's first, whether or not they are still in force."""
    for each in unit.rules.declarations:
        if isinstance(each, tree.Option | tree.Kind | tree.State | tree.Routine):
            yield symbols.declared(each)
        elif isinstance(each, tree.MemberBlock):
            yield from (symbols.version(each, version) for version in each.versions)
        yield from map(symbols.action, walk.actions(walk.body_of(each)))


def _by_name(unit: CompilationUnit, cursor: Cursor) -> Iterator[Symbol]:
    name, kinds = cursor.word.text, unit.analysis.scope.kinds()
    if cursor.region == "move":
        yield from symbols.actions(unit)
    elif cursor.owner is not None:
        if cursor.owner in unit.analysis.outline.definitions:
            yield from symbols.actions(unit, cursor.owner)
            # As written, the phase also has the actions that a variant has removed.
            for declared in unit.rules.declarations:
                if isinstance(declared, tree.Routine) and declared.name.name == cursor.owner:
                    yield from map(symbols.action, walk.actions(declared.body))
        owner = local_above(unit, cursor, cursor.owner)
        likely = [kind for kind in kinds if cursor.owner in kind.indexes or (owner and kind is kind_of(owner.type))]
        yield from (each for kind in likely or kinds for each in symbols.fields(unit, kind))
    else:
        if local := local_above(unit, cursor, name):
            yield symbols.local(name, local.type, local.definition)
        yield from symbols.globals_of(unit)
        if unit.source.text.startswith("(", cursor.word.end):
            yield from symbols.functions()
    yield from filter(None, (symbols.member(unit, kind, name) for kind in kinds))


def local_above(unit: CompilationUnit, cursor: Cursor, name: str) -> Reference | None:
    """The nearest local of this name in the declaration that the cursor is in."""
    text, top = unit.source.text, cursor.declaration.start
    nearby = (
        each
        for span, each in unit.index.references.items()
        if span.source == unit.source and top < span.start < cursor.offset and span.text == name
        if each.definition == span and each.type and text[span.start - 1] != "."
    )
    return max(nearby, key=lambda each: each.span.start, default=None)


def _named_file(workspace: Workspace, unit: CompilationUnit, offset: int) -> Source | None:
    """The base, part or table that is named at this place."""
    file = syntax.parse(unit.source)[0]
    header = file.header
    named: list[tuple[str, Role, Span]] = [(header.base, "base", header.span)] if header and header.base else []
    for each in file.declarations:
        match each:
            case tree.Include(path):
                named.append((path, "include", each.span))
            case tree.Kind(_, tree.Spreadsheet() as csv) | tree.Extend(_, tree.Spreadsheet() as csv):
                named.append((csv.path, "table", csv.span))
    for reference, role, span in named:
        if span.start <= offset <= span.end:
            with suppress(Unreadable, RulesError):
                return workspace.read(reference, role, unit.source)
    return None
