"""The mistakes in a game's templates, which show when its faces are drawn."""

from rulewright.analysis import Analysis, Rules
from rulewright.diagnostics import Problem, RulesError
from rulewright.render.drawing.faces import designs_of
from rulewright.render.look.components import components_of
from rulewright.session.game import Game
from rulewright.session.recipe import Recipe


def template_mistakes(rules: Rules, players: int, analysis: Analysis) -> list[Problem]:
    if not any(look.template for look in analysis.display.looks.values()):
        return []
    try:
        game = Game(Recipe("", (), {}, (), players), rules)
    except RulesError:  # The caller's settings mend a mistake, which a check without them reports.
        return []
    return designs_of(components_of(game)).problems
