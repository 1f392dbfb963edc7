"""What only a game's faces can tell: the mistakes in its templates, and the kinds that serve as icons."""

from rulewright.analysis import Analysis, Rules
from rulewright.diagnostics import Problem, RulesError
from rulewright.graph.types import Kind
from rulewright.render.drawing.faces import designs_of
from rulewright.render.drawing.icons import kinds_named
from rulewright.render.look.components import Components, components_of
from rulewright.session.game import Game
from rulewright.session.recipe import Recipe


def template_mistakes(rules: Rules, players: int, analysis: Analysis) -> list[Problem]:
    has_templates = any(look.template for look in analysis.display.looks.values())
    return designs_of(components).problems if has_templates and (components := _components(rules, players)) else []


def icon_kinds(rules: Rules, players: int) -> set[Kind]:
    """The kinds that a card's text or a template names in braces."""
    if not (components := _components(rules, players)):
        return set()
    texts = {value for column in components.graph.columns for value in column.values if isinstance(value, str)}
    texts.update(doc for docs in components.graph.member_docs.values() for doc in docs.values())
    texts.update(source.text for source in designs_of(components).sources)
    return kinds_named(components, "\n".join(texts))


def _components(rules: Rules, players: int) -> Components | None:
    try:
        return components_of(Game(Recipe("", (), {}, (), players), rules))
    except RulesError:  # The caller's settings mend a mistake, which a check without them reports.
        return None
