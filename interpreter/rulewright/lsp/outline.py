"""A file's outline. It needs only the syntax tree, so it stands whatever else is wrong."""

from collections.abc import Iterator
from typing import assert_never

from lsprotocol.types import DocumentSymbol, SymbolKind

from rulewright.lsp import symbols
from rulewright.lsp.texts import Text
from rulewright.syntax import tree, walk


def outline(text: Text, file: tree.File) -> Iterator[DocumentSymbol]:
    def entry(
        label: str,
        kind: SymbolKind,
        whole: tree.Node,
        name: tree.Node | None = None,
        body: tree.Block = (),
        detail: str = "",
    ) -> DocumentSymbol:
        selected = text.range(name.span if name else whole.span.first_line)
        return DocumentSymbol(label, kind, text.range(whole.span), selected, detail or None, children=offered(body))

    def offered(body: tree.Block) -> list[DocumentSymbol]:
        return [
            entry(each.name.name, SymbolKind.Method, each, each.name, (), symbols.action(each).signature)
            for each in walk.actions(body)
        ]

    for each in file.declarations:
        match each:
            case tree.Option() | tree.Kind() | tree.State() | tree.Routine():
                symbol, body = symbols.declared(each), walk.body_of(each)
                owner = f"{each.owner.name}." if isinstance(each, tree.State | tree.Routine) and each.owner else ""
                kind = SymbolKind[symbols.KIND_NAMES[symbol.sort]]
                yield entry(owner + symbol.name, kind, each, each.name, body, symbol.signature)
            case tree.MemberBlock(kind_name, members, versions):
                label = f"{kind_name.name} {', '.join(member.name for member in members)}"
                block = entry(label, SymbolKind.EnumMember, each, members[0])
                block.children = [
                    entry(one.name.name, SymbolKind.Function, one, one.name, one.body) for one in versions
                ]
                yield block
            case tree.AddAction(action, phase) | tree.ReplaceAction(phase, action):
                yield entry(f"{phase.name}.{action.name.name}", SymbolKind.Method, each, action.name, action.body)
            case tree.Hook(when, routine, hooked, body):
                label = f"{when} {routine.name}" + (f".{hooked.name}" if hooked else "")
                yield entry(label, SymbolKind.Event, each, hooked or routine, body)
            case tree.Scenario(title):
                yield entry(title.strip() or "scenario", SymbolKind.String, each, detail="scenario")
            case tree.Ranking():
                yield entry(each.title, SymbolKind.Operator, each, each.name)
            case tree.Broken(names):
                yield from (entry(name, SymbolKind.Null, each) for name in names[:1] if name != "*")
            case tree.Box():
                yield entry("box", SymbolKind.Operator, each)
            case tree.Always() | tree.Show() | tree.Include() | tree.Set() | tree.Extend() | tree.RemoveAction():
                yield entry(each.span.first_line.brief.removesuffix(":"), SymbolKind.Property, each)
            case _:
                assert_never(each)
