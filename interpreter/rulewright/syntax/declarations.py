"""Builds headers and declarations from Lark's parse tree."""

from itertools import chain
from typing import Any

import lark
from attrs import evolve

from rulewright.diagnostics import Problem, Span
from rulewright.syntax import tables, tree
from rulewright.syntax.expressions import Quoted, refuse
from rulewright.syntax.reader import ParseTree
from rulewright.syntax.statements import Parameters, StatementBuilder


class FileBuilder(StatementBuilder):
    def build_file(self, parsed: ParseTree) -> tree.File:
        nodes = self.build(parsed)
        header = nodes[0] if nodes and isinstance(nodes[0], tree.Header) else None
        declarations: list[tree.Declaration] = []
        for node in nodes[1:] if header else nodes:
            if not isinstance(node, tree.Header):
                declarations.append(node)
            elif header:
                message = "this file already has a header"
                self.reader.report(Problem("misplaced", message, node.span, "move this one to a file of its own"))
            else:
                header = node
                if not all(isinstance(earlier, tree.Broken) for earlier in declarations):
                    message = "the header must come first"
                    self.reader.report(Problem("misplaced", message, node.span, "move it to the top of the file"))
        return tree.File(self.source, header, tuple(declarations))

    # Headers

    def game(self, span: Span, title: Quoted, players: tuple[int, int]) -> tree.Header:
        return tree.Header("game", title.text, None, players, self.doc(span), span=span)

    def variant(self, span: Span, title: Quoted, base: Quoted, players: tuple[int, int] | None) -> tree.Header:
        return tree.Header("variant", title.text, base.text, players, self.doc(span), span=span)

    def tests(self, span: Span, base: Quoted) -> tree.Header:
        return tree.Header("tests", "", base.text, None, self.doc(span), span=span)

    def players(self, span: Span, fewest: tree.Number, most: tree.Number | None) -> tuple[int, int]:
        return fewest.value, (most or fewest).value

    # Components

    def members(self, span: Span, *lines: tuple[tree.Name, ...]) -> tree.Members:
        names = tuple(chain.from_iterable(lines))
        return tree.Members(names, span=self.span(names[0].span.start, names[-1].span.end))

    def every(self, span: Span, parts: tuple[tree.Parameter, ...]) -> tree.Every:
        span = self.span(self.source.text.index("every", span.start), span.end)
        if not parts:
            refuse("syntax", "`every` needs something to combine", span, "such as `every (suit: Suit, rank: 1..13)`")
        return tree.Every(parts, span=span)

    def table(self, span: Span, rows: tuple[lark.Token, ...]) -> tree.Table:
        return tables.read_table(self, self._row_spans(rows))

    def csv_file(self, span: Span, path: Quoted) -> tree.CsvFile:
        return tree.CsvFile(path.text, span=path.span)

    def grid(self, span: Span, hex: str | None, columns: tree.Expression, rows: tree.Expression) -> tree.Grid:
        return tree.Grid(bool(hex), columns, rows, span=span)

    def map(self, span: Span, hex: str | None, ground: tree.Parameter, rows: tuple[lark.Token, ...]) -> tree.Map:
        if ground.source:
            refuse("syntax", "a map states the type of its words", ground.span, "such as `map of ground: Ground`")
        return tree.Map(bool(hex), ground, tables.read_map(self, self._row_spans(rows)), span=span)

    def _row_spans(self, rows: tuple[lark.Token, ...]) -> list[Span]:
        return [self.span(row.start_pos or 0, row.end_pos or 0) for row in rows]

    # State

    def field(
        self,
        span: Span,
        name: tree.Name,
        index: tree.Type | None,
        type: tree.Type,
        initial: tree.Expression | None,
        seen_by: tree.Expression | None,
    ) -> tree.State:
        return tree.State(None, name, index, type, initial, seen_by, span=span, doc=self.doc(span))

    def state(self, span: Span, field: tree.State) -> tree.State:
        return evolve(field, span=span, doc=self.doc(span))

    def each(
        self, span: Span, owner: tree.Name, fields: tuple[tree.State | tree.Broken, ...]
    ) -> list[tree.State | tree.Broken]:
        shared_doc = self.doc(span) if len(fields) == 1 else ""
        return [
            evolve(field, owner=owner, doc=field.doc or shared_doc)
            if isinstance(field, tree.State)
            else evolve(field, names=tuple(field.span.text.replace(":", " ").replace("[", " ").split()[:1]))
            for field in fields
        ]

    # Rules

    def routine(self, span: Span, role: Any, name: tree.Name, parameters: Parameters, body: tree.Block) -> tree.Routine:
        return tree.Routine(role, name, parameters or (), body, span=span, doc=self.doc(span))

    def formula(self, span: Span, value: tree.Expression) -> tree.Block:
        return (tree.Return(value, span=span),)

    def include(self, span: Span, path: Quoted) -> tree.Include:
        return tree.Include(path.text, span=span, doc=self.doc(span))

    def scenario(self, span: Span, title: Quoted, lines: tuple[tree.Set | tree.Step, ...]) -> tree.Scenario:
        settings: list[tree.Set] = []
        steps: list[tree.Step] = []
        for line in lines:
            if not isinstance(line, tree.Set):
                steps.append(line)
            elif all(isinstance(step, tree.Broken) for step in steps):
                settings.append(line)
            else:
                refuse("misplaced", "`with` must come before a scenario's steps", line.span, "move it to the top")
        return tree.Scenario(title.text, tuple(settings), tuple(steps), span=span, doc=self.doc(span))

    # Variants

    def replacement(self, span: Span, declared: Any) -> list[tree.Declaration]:
        if not isinstance(declared, list):
            return [evolve(declared, replaces=True, span=span, doc=self.doc(span))]
        shared_doc = self.doc(span) if len(declared) == 1 else ""
        return [
            evolve(field, replaces=True, doc=field.doc or shared_doc) if isinstance(field, tree.State) else field
            for field in declared
        ]

    def set(self, span: Span, setting: tree.Set) -> tree.Set:
        return evolve(setting, span=span, doc=self.doc(span))

    def add_action(
        self,
        span: Span,
        secret: str | None,
        name: tree.Name,
        parameters: Parameters,
        phase: tree.Name,
        beside: tree.Name,
        body: tree.Block,
    ) -> tree.AddAction:
        action = self.action(span, secret, name, parameters, body)
        return tree.AddAction(action, phase, beside, span=span, doc=action.doc)

    def replace_action(
        self,
        span: Span,
        secret: str | None,
        phase: tree.Name,
        name: tree.Name,
        parameters: Parameters,
        body: tree.Block,
    ) -> tree.ReplaceAction:
        action = self.action(span, secret, name, parameters, body)
        return tree.ReplaceAction(phase, action, span=span, doc=action.doc, replaces=True)
