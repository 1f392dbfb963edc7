"""A rulebook's entries for the members that have text, or versions of abilities, of their own."""

from collections import defaultdict
from collections.abc import Iterator

from rulewright.analysis import Definition
from rulewright.graph.types import Kind
from rulewright.publish.rulebook import routines, steps
from rulewright.render.drawing.icons import with_symbols
from rulewright.render.look.components import components_of
from rulewright.render.text.document import Article, Block, BulletList, Line, prose
from rulewright.render.text.english import capital, uncapital
from rulewright.render.text.phrases import member_name
from rulewright.session.game import Game


def members(game: Game) -> Iterator[Article]:
    """An entry for each such member, and then one for each action that it is the first to offer."""
    told: set[Definition] = set()
    for kind in (each for each in game.graph.kinds if components_of(game).is_shown(each.name)):
        for name, doc, versions in _rows(game, kind):
            key, lines, actions = f"member:{kind.name}.{name}", [], list[Article]()
            for version in versions:
                assert version.ability
                writer = steps.Steps(version.name)
                lines.append(_version(game, writer, version, steps.routine_link(game, version.ability.dispatcher.name)))
                if version not in told:
                    actions += routines.action_entries(writer, key)
                told.add(version)
            blocks: list[Block] = [*prose(*doc.splitlines())]
            blocks += [BulletList("Exactly" if doc else "", lines, folded=bool(doc))] * bool(lines)
            yield Article(key, capital(member_name(kind, name)), blocks)
            yield from actions


def _rows(game: Game, kind: Kind) -> Iterator[tuple[str, str, list[Definition]]]:
    """The name, text and versions of each member that has any. Copies that are all alike go by their row's name."""
    own: dict[int, list[Definition]] = defaultdict(list)
    for ability in game.outline.abilities_of(kind.name).values():
        for version, holders in ability.versions.items():
            for member in holders:
                own[member].append(version)
    docs, components = game.graph.member_docs.get(kind, {}), components_of(game)
    traits = [(with_symbols(components, docs.get(name, "")), own[member]) for name, member in kind.indexes.items()]
    by_name = dict(zip(kind.shared_names(traits), traits, strict=True))
    return ((name, doc, versions) for name, (doc, versions) in by_name.items() if doc or versions)


def _version(game: Game, writer: steps.Steps, version: Definition, caption: str) -> Line:
    """A version's steps, with those of any earlier version that it builds on. The default has an entry of its own."""
    wording = steps.wording_for(game, version)
    steps.Steps(version.name).block(wording, version.routine.body)  # It finds the names that are quoted.
    lines = writer.block(wording, version.routine.body)
    if version.previous and not version.previous.is_default and routines.calls_earlier(version, lines):
        lines.append(_version(game, writer, version.previous, "The earlier version"))
    if len(lines) == 1 and not lines[0].inner:
        return Line(f"{caption}: {uncapital(lines[0].text)}")
    return Line(f"{caption}:", lines)
