"""What could be typed at the cursor, the likeliest first.

The unfinished line is mended with a made-up name at the cursor, and analysed. Analysis then tells the type in front
of the dot, or the locals and the type that was expected where it met that name.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from rulewright import syntax
from rulewright.diagnostics import Source, Span
from rulewright.graph.display import EDGES, FIGURES, REGIONS
from rulewright.graph.types import is_pile, item_of, kind_of
from rulewright.lsp import symbols
from rulewright.lsp.cursor import Cursor
from rulewright.lsp.navigation import local_above
from rulewright.lsp.symbols import Symbol
from rulewright.lsp.workspace import CompilationUnit, Workspace
from rulewright.session import files
from rulewright.syntax import tree, walk
from rulewright.syntax.keywords import ROW_VERBS, Trait, accepted_in, having, starting

MAX_SUGGESTIONS = 1_000

_PLACEHOLDER = "completed_here_"
_ENDINGS = ("", ":", ": return", " = 0", f" from {_PLACEHOLDER}2", " else 0", f": action {_PLACEHOLDER}2")
_TARGET = re.compile(r"(?:^(?:before|after)|^(?:replace|remove)(?: secret)? action|\bbeside) +(?:(\w+)\.)?$")
_SETTING = re.compile(r"(?:^set|^\s+with(?:.*,)?) +(?:\w+\.)??(?:(\w+)\.)?$")
_REPLACED = re.compile(r"^(?:replace (?:(rule)|(phase|effect)|(kind|board)|(state))|(?:replace )?(each|extend)) +$")

_UNDER_FROM = re.compile(rf"(?:replace +)?(?:kind|extend) +\w+ +from .*\n(?:.*\n)*\s+(?:(?:{'|'.join(ROW_VERBS)}) .*)?")
_SHOW_WORDS = {"as": FIGURES, "in": ("the",), "the": REGIONS, "up": ("to",), "edged": ("by", *EDGES)}
_SHOW_WORDS |= dict.fromkeys(("linked", "turned"), ("by",))
_REPLACED_ABILITY = re.compile(r"^replace (?:rule|phase|effect) +(\w+)\.$")
# Up to a member in a block's heading or, with the colon, up to the name of a version.
_MEMBER_BLOCK = re.compile(r"(?:replace +)?(\w+) +(?:\w+ *, *)*(?:\w+ *(:) *)?")


def completions(workspace: Workspace, cursor: Cursor) -> list[Symbol]:
    typed = cursor.word.text[: cursor.offset - cursor.word.start].casefold()
    found: dict[str, Symbol] = {}
    for symbol in _candidates(workspace, cursor):
        found.setdefault(symbol.name, symbol)
    # Editors match what is typed in their own ways, so that is left to them unless there is too much to send.
    kept = (each for each in found.values() if len(found) <= MAX_SUGGESTIONS or each.name.casefold().startswith(typed))
    return list(islice((each for each in kept if not each.name.startswith(_PLACEHOLDER)), MAX_SUGGESTIONS))


def _words(words: Iterable[str]) -> Iterator[Symbol]:
    return (Symbol(word, "word") for word in words)


def _candidates(workspace: Workspace, cursor: Cursor) -> Iterable[Symbol]:
    source, before = cursor.word.source, cursor.before
    if cursor.region == "text" and re.match(r'(variant .*|tests) +of +"$', before):
        beside = (path.stem for path in Path(source.name).parent.glob(f"*{files.SUFFIX}") if path != Path(source.name))
        return _words(name for name in (*sorted(beside), *files.bundled()) if not name.endswith("_tests"))
    if cursor.region in ("comment", "text") or cursor.word.text[:1].isdigit():
        return ()
    if not before:
        owners = (each.kind for each in workspace.unit(source.name).analysis.outline.abilities.values())
        return (*_words(accepted_in("declaration")), *(Symbol(name, "kind") for name in owners))
    if cursor.region == "move":
        unit = workspace.unit(source.name)
        is_first = before.endswith('"') and not before.lstrip().startswith("chance")
        return symbols.actions(unit) if is_first else _all_members(unit)
    if _UNDER_FROM.fullmatch(source.text, cursor.declaration.start, cursor.word.start):
        return _words(ROW_VERBS if before.isspace() else ("rows", "from"))
    if before.startswith("show ") and '"' not in cursor.unclosed:
        return _in_show(workspace.unit(source.name), cursor)
    if found := _TARGET.search(before):
        unit = workspace.unit(source.name)
        if not found[1]:
            return _of_sort(unit, "phase")
        hookable = (each for each in symbols.abilities(unit, found[1]) if each.sort == "phase")
        return (*symbols.actions(unit, found[1]), *hookable)
    if found := _REPLACED_ABILITY.search(before):
        return symbols.abilities(workspace.unit(source.name), found[1])
    if (in_block := _in_member_block(workspace, cursor)) is not None:
        return in_block
    if found := _SETTING.search(before):
        return _settable(workspace.unit(source.name), found[1])
    if found := _REPLACED.search(before):
        sort = ("rule", "phase", "kind", "state", "kind")[(found.lastindex or 1) - 1]
        return _of_sort(workspace.unit(source.name), sort)
    unit = workspace.edited(_repaired(cursor)).unit(source.name)
    near = tuple(each for each in unit.declarations if each.span.end > cursor.word.start)[:1]
    node = _enclosing_node(near, Span(unit.source, cursor.word.start, cursor.word.start + len(_PLACEHOLDER)))
    return _names(unit, cursor, node) if cursor.owner is None else _after_dot(unit, cursor, node)


def _in_member_block(workspace: Workspace, cursor: Cursor) -> Iterable[Symbol] | None:
    """The members in the heading of a member's block, and the abilities where a version starts; else None."""
    heading, *lines = cursor.word.source.text[cursor.declaration.start : cursor.word.start].split("\n")
    found = _MEMBER_BLOCK.fullmatch(heading.partition("#")[0])
    if not found or found[1].islower():
        return None
    indents = [len(line) - len(line.lstrip()) for line in lines if line.strip()[:1] not in ("", "#")]
    if lines and (lines[-1].strip() or len(lines[-1]) > min(indents, default=len(lines[-1]))):
        return None
    unit = workspace.unit(cursor.word.file)
    if found[2]:
        return symbols.abilities(unit, found[1])
    scope = unit.analysis.scope
    kinds = [kind for kind in scope.kinds() if kind.name == found[1]]
    rows = (Symbol(name, "member", f"{name}: set of {kind.name}") for kind in kinds for name in scope.rows(kind))
    return (*rows, *(each for kind in kinds for each in symbols.members(kind)))


def _of_sort(unit: CompilationUnit, sort: str) -> Iterator[Symbol]:
    return (each for each in symbols.globals_of(unit) if each.sort == sort and each.name != "players")


def _all_members(unit: CompilationUnit) -> Iterator[Symbol]:
    return (each for kind in unit.analysis.scope.kinds() for each in symbols.members(kind))


def _settable(unit: CompilationUnit, row: str | None) -> Iterator[Symbol]:
    outline, scope = unit.analysis.outline, unit.analysis.scope
    listed = {each.name.name for each in outline.kinds() if outline.listings(each)}
    tables = {kind: [name for name, span in scope.columns(kind).items() if span] for kind in scope.kinds()}
    if row is None:
        yield from _of_sort(unit, "option")
    for kind in (kind for kind, columns in tables.items() if columns and kind.name in listed):
        if row in (None, kind.name):
            yield from symbols.members(kind)
        elif row in kind.indexes or row in scope.rows(kind):
            yield from (each for each in symbols.fields(unit, kind) if each.name in tables[kind])
            yield Symbol("copies", "field", "copies: count")


def _repaired(cursor: Cursor) -> Source:
    """The file with the made-up name, and the first ending that makes its line readable."""
    text, word, around = cursor.word.source.text, cursor.word, cursor.declaration
    end = word.start - len(cursor.before) + len(cursor.line)
    rest, start = text[word.end : end], word.start - around.start
    if cursor.before.startswith("show "):  # Only analysis reads the values in its text.
        return Source(word.file, text[: word.start] + _PLACEHOLDER + cursor.unclosed + text[end:])
    endings = [rest, f"{rest}:", f"{rest}: return", f"{rest} = 0", *(cursor.unclosed + each for each in _ENDINGS)]
    for ending in dict.fromkeys(endings):
        trial = Source("", text[around.start : word.start] + _PLACEHOLDER + ending + text[end : around.end])
        if _enclosing_node(syntax.parse(trial)[0].declarations, Span(trial, start, start + len(_PLACEHOLDER))):
            return Source(word.file, text[: word.start] + _PLACEHOLDER + ending + text[end:])
    return word.source


def _enclosing_node(declarations: tuple[tree.Declaration, ...], blank: Span) -> tree.Node | None:
    for node in walk.nodes(declarations):
        match node:
            case tree.AbilityCall(target, last) | tree.Attribute(target, last) if last.span == blank:
                return tree.Attribute(target, last, span=node.span)
            case tree.Binary("==" | "!=" | "+" | "-", _, part) | (tree.Name() as part) if part.span == blank:
                return node
    return None


def _in_show(unit: CompilationUnit, cursor: Cursor) -> Iterable[Symbol]:
    last, kinds = cursor.before.split()[-1], unit.analysis.scope.kinds()
    if cursor.owner is not None:
        named = [kind for kind in kinds if kind.name == cursor.owner]
        parts = (each for kind in named for each in (*symbols.fields(unit, kind), *symbols.members(kind)))
        return (*parts, *symbols.abilities(unit, cursor.owner), *symbols.actions(unit, cursor.owner))
    if last in _SHOW_WORDS:
        return _words(_SHOW_WORDS[last])
    if last in ("show", "by", "linking", "and", "at", "to") or last.endswith(","):
        fields = (each for kind in kinds for each in symbols.fields(unit, kind))
        return (*symbols.globals_of(unit), *fields, *_all_members(unit))
    return _words(("as", "in", "nowhere", "linked", "linking", "at", "edged", "turned", "up"))


def _after_dot(unit: CompilationUnit, cursor: Cursor, node: tree.Node | None) -> Iterable[Symbol]:
    kinds, owner = unit.analysis.scope.kinds(), cursor.owner or ""
    if named := next((kind for kind in kinds if kind.name == owner), None):
        return symbols.members(named)
    type = unit.index.types.get(node.target.span) if isinstance(node, tree.Attribute) else None
    if type is None and (local := local_above(unit, cursor, owner)):
        type = local.type
    if is_pile(type):
        return _words(("top", "bottom"))
    if type is not None:
        kind = kind_of(type)
        return symbols.fields(unit, kind) if kind else ()
    # Nothing tells its type, as in `any(p.` before the `for` is written.
    likely = [kind for kind in kinds if owner in kind.indexes]
    likely = likely or sorted(kinds, key=lambda kind: not kind.name.casefold().startswith(owner.casefold()))
    return (each for kind in likely for each in symbols.fields(unit, kind))


def _names(unit: CompilationUnit, cursor: Cursor, node: tree.Node | None) -> Iterator[Symbol]:
    hole = unit.index.holes.get(Span(unit.source, cursor.word.start, cursor.word.start + len(_PLACEHOLDER)))
    if hole:
        type = unit.index.types.get(node.left.span) if isinstance(node, tree.Binary) else hole.expected
        if expected := kind_of(type and item_of(type)):
            yield from symbols.members(expected)
        for name, type in reversed(list(hole.locals.items())):
            yield (
                Symbol(name[:-2], "function", f"{name[:-1]}player)")
                if name.endswith("()")
                else symbols.local(name, type)
            )
    if cursor.before.isspace():
        above = [each for each in unit.declarations if each.span.start <= cursor.offset]
        if above and isinstance(above[-1], tree.Scenario):
            yield from _words(starting("step"))
        yield from _words(starting("statement", "choice"))
    yield from symbols.globals_of(unit)
    yield from symbols.functions()
    yield from _words((*having(Trait.INFIX | Trait.CONSTANT | Trait.SUGGESTED), "bool", "int", "shape"))
    yield from _all_members(unit)
