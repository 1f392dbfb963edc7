"""Builds statements, actions and the steps of scenarios from Lark's parse tree."""

from typing import Any, Literal

import lark
from attrs import evolve

from rulewright.diagnostics import Problem, RulesError, Span
from rulewright.syntax import tree
from rulewright.syntax.expressions import ExpressionBuilder, Quoted, refuse
from rulewright.syntax.reader import ParseTree
from rulewright.syntax.recovery import declared_names

# Rules whose parts are lines. A mistake in one of those spoils only that line.
_SEQUENCES = frozenset({"file", "statements", "block", "suite"})

Parameters = tuple[tree.Parameter, ...] | None


class StatementBuilder(ExpressionBuilder):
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

    def broken(self, span: Span, *_: lark.Token) -> tree.Broken:
        line = self.reader.lines.get(span.start)
        return tree.Broken(declared_names(line) if line else (), span=span)

    def if_statement(self, span: Span, *parts: Any) -> tree.If:
        return tree.If(parts[:-1], parts[-1], span=span)

    # Decisions

    def ask(
        self, span: Span, player: tree.Expression, choices: tuple[tree.Action | tree.Otherwise | tree.Broken, ...]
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
            return tree.Ask(player, tuple(actions), otherwise, span=span)
        if not any(isinstance(choice, tree.Broken) for choice in choices):
            refuse("syntax", "this `ask` offers no action", span, "add one, such as `action pass`")
        return tree.Broken(span=span)

    def action(
        self, span: Span, secret: str | None, name: tree.Name, parameters: Parameters, body: tree.Block
    ) -> tree.Action:
        return tree.Action(name, parameters or (), body, bool(secret), self.doc(span), span=span)

    # Scenarios

    def setting(self, span: Span, target: tree.Expression, value: tree.Expression) -> tree.Set:
        return tree.Set(target, value, span=span)

    def settings(self, span: Span, *settings: tree.Set) -> list[tree.Set]:
        return list(settings)

    def start(self, span: Span, phase: tree.Name | tree.Call) -> tree.Start:
        return tree.Start(phase if isinstance(phase, tree.Call) else tree.Call(phase, (), span=phase.span), span=span)

    def play(self, span: Span, word: Literal["play", "chance"], *moves: Quoted) -> list[tree.Play]:
        return [tree.Play(word, move.text, span=move.span) for move in moves]

    def refuse(self, span: Span, move: Quoted, because: Quoted | None) -> tree.Refuse:
        return tree.Refuse(move.text, because.text if because else None, span=span)
