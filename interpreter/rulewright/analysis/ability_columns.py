"""Turns the columns that bear an ability's name into members' blocks, so that nothing else meets code in a cell."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from attrs import evolve

from rulewright import syntax
from rulewright.analysis.errors import Report, error
from rulewright.diagnostics import RulesError, did_you_mean
from rulewright.syntax import tree
from rulewright.syntax.keywords import RESERVED

Declarations = tuple[tree.Declaration, ...]

_TWO_WORDS = re.compile(r"(\w+) +(\w+)")


def lift_versions(layers: Sequence[Declarations], report: Report) -> list[Declarations]:
    """Each layer's declarations, with a block in front of a table for each of its cells that holds a version."""
    roles: dict[str, dict[str, str]] = {}
    broken: set[str] = set()
    for each in (each for layer in layers for each in layer):
        if isinstance(each, tree.Routine) and each.owner and each.name.name not in ("name", "copies"):
            roles.setdefault(each.owner.name, {})[each.name.name] = each.role
        elif isinstance(each, tree.Broken):
            broken.update(each.names)

    def lifted(each: tree.Declaration) -> Iterator[tree.Declaration]:
        if isinstance(each, tree.Kind | tree.Extend) and isinstance(table := each.content, tree.Table):
            abilities = roles.get(each.name.name, {})
            astray = _columns_with_stray_code(table, each.name, abilities, broken, report)
            yield from _blocks(table, each.name, abilities, report)
            if "name" in astray:
                yield tree.Broken(("*", each.name.name), span=each.span)
                return
            yield from [tree.Broken(tuple(astray), span=each.span)] * bool(astray)
            each = evolve(each, content=_without(table, {*abilities, *astray}))
        yield each

    return [tuple(new for old in layer for new in lifted(old)) for layer in layers]


def _without(table: tree.Table, names: Collection[str]) -> tree.Table:
    kept = [at for at, column in enumerate(table.columns) if column.name.name not in names]
    if len(kept) == len(table.columns):
        return table
    rows = tuple(tuple(row[at] for at in kept) for row in table.rows)
    return evolve(table, columns=tuple(table.columns[at] for at in kept), rows=rows)


def _blocks(table: tree.Table, kind: tree.Name, roles: Mapping[str, str], report: Report) -> Iterator[tree.MemberBlock]:
    names = [column.name.name for column in table.columns]
    if "name" not in names or not roles:
        return
    for row in table.rows:
        member = row[names.index("name")].value
        for name, cell in zip(names, row, strict=True):
            if name in roles and cell.text and isinstance(member, tree.Name):
                is_rule = roles[name] == "rule"
                body = _body(cell, f"{kind.name}.{name}", is_rule, report)
                version = tree.Version(tree.Name(name, span=cell.span), body, is_rule, span=cell.span)
                yield tree.MemberBlock(kind, (member,), (version,), span=cell.span)


def _body(cell: tree.Cell, ability: str, is_rule: bool, report: Report) -> tree.Block:
    try:
        if is_rule:
            return (tree.Return(syntax.parse_cell_expression(cell), span=cell.span),)
        return syntax.parse_cell_statements(cell)
    except RulesError as failure:
        if (prose := _TWO_WORDS.match(cell.text)) and RESERVED.isdisjoint(prose.groups()):
            message = f"this column holds {'values' if is_rule else 'statements'} for `{ability}`, but this is prose"
            report.fail(error("bad-cell", message, cell.span, "give the column of text, or the ability, another name"))
        else:
            report.add(*failure.problems)
        return (tree.Broken(span=cell.span),)


def _columns_with_stray_code(
    table: tree.Table, kind: tree.Name, abilities: Collection[str], broken: Collection[str], report: Report
) -> list[str]:
    """Reports each column of a rules file's table that holds statements, although it is no ability's."""
    found = []
    for at, name in enumerate(column.name.name for column in table.columns):
        cells = (row[at] for row in table.rows if name not in abilities)
        cell = next((cell for cell in cells if cell.text and not cell.value and not cell.span.cell), None)
        if cell is None:
            continue
        found.append(name)
        if cell.text in RESERVED and not did_you_mean(name, abilities):
            message = f"`{cell.text}` is a reserved word, so it cannot be a name"
            hint = f'choose another name, or write `"{cell.text}"` for text'
            report.fail(error("reserved-word", message, cell.span, hint))
        elif name not in broken:
            message = f"this cell holds a statement, but {kind.name} has no ability `{name}`"
            hint = did_you_mean(name, abilities) or f"write a value, or declare `effect {kind.name}.{name}(...)`"
            report.fail(error("bad-cell", message, cell.span, hint))
    return found
