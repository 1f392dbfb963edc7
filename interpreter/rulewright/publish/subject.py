"""The game that is being described, with what analysis found out about its text."""

from functools import cached_property

from attrs import evolve, frozen

from rulewright.analysis import Analysis, Outline, Rules, analyse
from rulewright.diagnostics import Span
from rulewright.graph.game import Graph
from rulewright.graph.types import Type
from rulewright.session.game import Game
from rulewright.session.recipe import parse_setting
from rulewright.syntax import tree


@frozen(eq=False, slots=False)
class Subject:
    """A game without errors: its text, its analysis and its graph."""

    game: Game
    analysis: Analysis
    graph: Graph

    @property
    def rules(self) -> Rules:
        return self.game.rules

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
    analysis = analyse(game.rules, game.players, [parse_setting(*setting) for setting in game.recipe.settings])
    assert analysis.graph is not None
    return Subject(game, analysis, analysis.graph)


def base_of(game: Game) -> Game:
    """The game without its variants and settings, for the nearest number of players that it allows.

    Raises `RulesError` if it has a mistake that only a variant mends.
    """
    rules = Rules(game.rules.layers[:1], ())
    fewest, most = rules.player_range
    return Game(evolve(game.recipe, players=min(max(game.players, fewest), most), settings=()), rules)
