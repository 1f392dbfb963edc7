"""The game that is being described, with what analysis found out about its text."""

from collections.abc import Sequence
from functools import cached_property

from attrs import frozen

from rulewright.analysis import Analysis, Outline, Rules, analyse
from rulewright.diagnostics import RulesError, Span
from rulewright.graph.game import Graph
from rulewright.graph.types import Type
from rulewright.session.game import Game
from rulewright.session.recipe import parse_setting
from rulewright.syntax import tree


@frozen(eq=False, slots=False)
class Subject:
    """A game without errors: its text, its analysis and its graph."""

    rules: Rules
    analysis: Analysis
    graph: Graph

    @property
    def outline(self) -> Outline:
        return self.analysis.outline

    @cached_property
    def _types(self) -> dict[Span, Type]:
        named = {each.span: each.type for each in self.analysis.references if each.type}
        return {**named, **self.analysis.index.types}

    def type_of(self, node: tree.Node) -> Type | None:
        found = self._types.get(node.span)
        return self._types.get(node.name.span) if found is None and isinstance(node, tree.Attribute) else found


def subject_of(game: Game) -> Subject:
    return _analysed(game.rules, game.players, [parse_setting(*setting) for setting in game.recipe.settings])


def base_of(game: Game) -> Subject:
    """The game without its variants and settings, for the nearest number of players that it allows.

    Raises `RulesError` if it has a mistake that only a variant mends.
    """
    rules = Rules(game.rules.layers[:1], ())
    fewest, most = rules.player_range
    return _analysed(rules, min(max(game.players, fewest), most), [])


def _analysed(rules: Rules, players: int, settings: Sequence[tree.Set]) -> Subject:
    analysis = analyse(rules, players, settings)
    if analysis.graph is None:
        raise RulesError(analysis.problems)
    return Subject(rules, analysis, analysis.graph)
