"""Builds a file's lines from Lark's parse tree: its header, declarations, statements and scenarios."""

from itertools import chain
from typing import Any, Literal

import lark
from attrs import evolve

from rulewright.diagnostics import Problem, RulesError, Span
from rulewright.syntax import tables, tree
from rulewright.syntax.expressions import ExpressionBuilder, Quoted, refuse
from rulewright.syntax.reader import ParseTree
from rulewright.syntax.recovery import declared_names

# Rules whose parts are lines. A mistake in one of those spoils only that line.
_SEQUENCES = frozenset({"file", "statements", "block", "suite"})

Parameters = tuple[tree.Parameter, ...] | None


class FileBuilder(ExpressionBuilder):
    """Builds whole lines. It reports an error in one, and leaves a `Broken` in its place."""

    def assemble(self, parsed: ParseTree) -> Any:
        if parsed.data not in _SEQUENCES:
            return super().assemble(parsed)
        # Blocks have a limit of their own, so they leave expressions their full depth.
        depth, self._depth = self._depth, 0
        nodes: list[Any] = []
        for child in parsed.children:
            assert isinstance(child, lark.Tree)
            try:
                built = self.build(child)
            except RulesError as error:
                for problem in error.problems:
                    self.reader.report(problem)
                built = self.broken(self.span_of(child))
            nodes += built if isinstance(built, list) else [built]
        self._depth = depth
        return tuple(nodes)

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

    def broken(self, span: Span, *_: lark.Token) -> tree.Broken:
        line = self.reader.lines.get(span.start)
        return tree.Broken(declared_names(line) if line else (), span=span)

    def if_statement(self, span: Span, *parts: Any) -> tree.If:
        return tree.If(parts[:-1], parts[-1], span=span)

    # Decisions

    def ask(
        self,
        span: Span,
        who: tree.Expression | tree.Clause,
        choices: tuple[tree.Action | tree.Otherwise | tree.Broken, ...],
    ) -> tree.Ask | tree.Broken:
        actions: list[tree.Action] = []
        otherwise = None
        for choice in choices:
            if isinstance(choice, tree.Action):
                actions.append(choice)
            elif isinstance(choice, tree.Otherwise) and otherwise:
                message = "this `ask` already has an `otherwise`"
                self.reader.report(Problem("misplaced", message, choice.span, "join the two"))
            elif isinstance(choice, tree.Otherwise):
                otherwise = choice
            elif choice.names:
                name = tree.Name(choice.names[0], span=choice.span)
                actions.append(tree.Action(name, (), (evolve(choice, names=()),), span=choice.span))
            else:
                otherwise = otherwise or tree.Otherwise((choice,), span=choice.span)
        if actions:
            player, each = (who.variable, who) if isinstance(who, tree.Clause) else (who, None)
            return tree.Ask(player, tuple(actions), otherwise, each, span=span)
        if not any(isinstance(choice, tree.Broken) for choice in choices):
            refuse("syntax", "this `ask` offers no action", span, "add one, such as `action pass`")
        return tree.Broken(span=span)

    def action(
        self, span: Span, secret: str | None, name: tree.Name, parameters: Parameters, body: tree.Block
    ) -> tree.Action:
        return tree.Action(name, parameters or (), body, bool(secret), self.doc(span), span=span)

    # Scenarios

    def settings(self, span: Span, *settings: tree.Set) -> list[tree.Set]:
        return list(settings)

    def start(self, span: Span, phase: tree.Name | tree.Call | tree.AbilityCall) -> tree.Start:
        return tree.Start(tree.Call(phase, (), span=phase.span) if isinstance(phase, tree.Name) else phase, span=span)

    def play(self, span: Span, word: Literal["play", "chance"], *moves: Quoted) -> list[tree.Play]:
        return [tree.Play(word, move.text, span=move.span) for move in moves]

    def refuse(self, span: Span, move: Quoted, because: Quoted | None) -> tree.Refuse:
        return tree.Refuse(move.text, because.text if because else None, span=span)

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

    def csv_file(
        self, span: Span, path: Quoted, sheet: Quoted | None, lines: tuple[tree.Node, ...]
    ) -> tree.Spreadsheet:
        headings = tuple(line for line in lines if isinstance(line, tree.Heading))
        rows = tuple(line for line in lines if isinstance(line, tree.RowLine))
        if len(headings) + len(rows) < len(lines):
            raise RulesError([])
        span = self.span(path.span.start, (lines[-1] if lines else sheet or path).span.end)
        return tree.Spreadsheet(path.text, sheet.text if sheet else None, headings, rows, span=span)

    def verb_column(self, span: Span, verb: str, type: tree.Type | None) -> tree.Column:
        """A column may be called `skip`, which the parser has taken for a keyword."""
        return tree.Column(tree.Name(verb, span=self.span(span.start, span.start + len(verb))), type, span=span)

    def row_line(self, span: Span, verb: tree.RowVerb, *ranges: tree.RowRange) -> tree.RowLine:
        return tree.RowLine(verb, ranges, span=self.span(span.start, ranges[-1].span.end))

    def row_range(
        self, span: Span, first: tree.Number | Quoted, last: tree.Number | Quoted | None, onward: bool = False
    ) -> tree.RowRange:
        if isinstance(first, tree.Number) and isinstance(last, tree.Number) and last.value < first.value:
            refuse("bad-table", "this range has no rows", span, f"write `{last.value}..{first.value}`")
        return tree.RowRange(_mark(first), _mark(last) if last else None, onward, span=span)

    def rows_onward(self, span: Span, first: tree.Number | Quoted) -> tree.RowRange:
        return self.row_range(span, first, None, onward=True)

    def heading(self, span: Span, column: tree.Column, text: Quoted) -> tree.Heading:
        if not text.text.strip():
            refuse("bad-table", "a heading cannot be empty", text.span, "quote the text at the top of the column")
        return tree.Heading(column, text.text, span=self.span(span.start, text.span.end))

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

    def introduced(self, span: Span, declared: tree.State | tree.Set) -> tree.State | tree.Set:
        """A field or a setting, after the keyword that makes it a declaration."""
        return evolve(declared, span=span, doc=self.doc(span))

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

    def routine(
        self, span: Span, role: Any, name: tree.Name, parameters: Parameters, result: tree.Type | None, body: tree.Block
    ) -> tree.Routine:
        return tree.Routine(role, name, parameters or (), body, result=result, span=span, doc=self.doc(span))

    def ability(self, span: Span, role: str, owner: tree.Name, name: tree.Name, *rest: Any) -> tree.Routine:
        routine = evolve(self.routine(span, role, name, *rest), owner=owner)
        if role == "measure":
            refuse("misplaced", "a measure cannot belong to a kind", owner.span, "write `rule`")
        if role == "rule" and not routine.body:
            refuse("syntax", f"the rule `{routine.full_name}` needs a default", name.span, "add one, such as `= 0`")
        return routine

    def member_block(
        self, span: Span, kind: tree.Name, members: tuple[tree.Name, ...], lines: tuple[tree.Version | tree.Broken, ...]
    ) -> tree.MemberBlock:
        versions = tuple(line for line in lines if isinstance(line, tree.Version))
        return tree.MemberBlock(kind, members, versions, span=span, doc=self.doc(span))

    def formula_version(self, span: Span, name: tree.Name, body: tree.Block) -> tree.Version:
        return tree.Version(name, body, True, self.doc(span), span=span)

    def block_version(self, span: Span, name: tree.Name, body: tree.Block) -> tree.Version:
        return tree.Version(name, body, False, self.doc(span), span=span)

    def formula(self, span: Span, value: tree.Expression) -> tree.Block:
        return (tree.Return(value, span=span),)

    def ranking(
        self, span: Span, role: Any, first: tree.Name, second: tree.Name | None, keys: tuple[tree.Expression, ...]
    ) -> tree.Ranking:
        if second and role != "guide":
            refuse("syntax", f"a game has one `{role}`, which has no name", first.span, "only a `guide` may have one")
        if keys[1:] and role == "team":
            refuse("syntax", "`team` has one key", keys[1].span, "players with equal keys are partners")
        return tree.Ranking(role, second or first, keys, first if second else None, span=span, doc=self.doc(span))

    def show_clause(self, span: Span, word: str, *parts: object) -> tree.ShowClause:
        text, quote = next((part for part in parts if isinstance(part, Quoted)), (None, None))
        names = tuple(part for part in parts if isinstance(part, tree.Name))
        number = next((part for part in parts if isinstance(part, tree.Number)), None)
        return tree.ShowClause(str(word), names, text, number, quote=quote, span=span)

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


def _mark(written: tree.Number | Quoted) -> int | str:
    return written.value if isinstance(written, tree.Number) else written.text
