"""What a rulebook tells of without any `##` lines to go by."""

from rulewright.diagnostics import Span
from rulewright.publish.rulebook.book import rulebook
from rulewright.render.look.components import components_of
from rulewright.session.game import Game


def undocumented_in(game: Game) -> list[str]:
    """A line for each such declaration, with its place, in the order of the files."""
    graph, outline, told = game.graph, game.outline, rulebook(game).entries
    header = game.rules.layers[0].header
    found: list[tuple[Span, str, str]] = [(header.span, "the game", header.doc)]
    for name, declared in outline.names.items():
        for role in ("kind", "option"):
            found += [(declared.name.span, f"{role} {name}", declared.doc)] if f"{role}:{name}" in told else []
    shown = (field for field in graph.fields if components_of(game).is_shown(field.full_name))
    found += [(field.span, f"field {field.full_name}", field.doc) for field in shown]
    for name, definition in outline.definitions.items():
        routine = definition.ability.declared if definition.ability else definition.routine
        if f"phase:{name}" in told or f"term:{name}" in told:
            found.append((routine.name.span, f"{routine.role} {name}", routine.doc))
    for ability in outline.abilities.values():
        found += [(each.routine.name.span, f"ability {each.name}", each.routine.doc) for each in ability.versions]
    for phase, action in ((each.name, action) for each in graph.routines for action in each.actions):
        if f"action:{phase}.{action.name}" in told:
            found.append((action.span, f"action {phase}.{action.name}", action.doc))
    if rank := outline.rankings.get("rank"):
        found.append((rank.span, "rank", rank.doc))
    found.sort(key=lambda each: (each[0].file, each[0].start))
    return list(dict.fromkeys(f"{span}: {what}" for span, what, doc in found if not doc))
