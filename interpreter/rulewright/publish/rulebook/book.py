"""Puts a game's rulebook together, in the order in which a new player needs it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from rulewright.diagnostics import RulesError, player_counts, series
from rulewright.graph.types import BOOL
from rulewright.publish.rulebook import abilities, changes, components, routines
from rulewright.publish.rulebook.skeleton import Items, Jump, Loop, Stage, asks, overview, own_items, skeleton
from rulewright.publish.rulebook.steps import GAME_ENDS, routine_link
from rulewright.render.look.pictures import pictured_base
from rulewright.render.text.document import (
    Article,
    Block,
    BulletList,
    Document,
    Line,
    Paragraph,
    Section,
    links,
    prose,
    texts,
)
from rulewright.render.text.english import capital, code, has_code, one_line
from rulewright.render.text.phrases import Wording
from rulewright.session.game import Game
from rulewright.syntax import tree

_QUOTED = f"A step that is not simple to put into words stands {code('as it is written')}. There, {code('me')} is you."


def rulebook(game: Game) -> Document:
    """A game's rulebook, in which whatever variants or settings make different from the base game is marked."""
    if game.recipe.settings or any(layer.header.role == "variant" for layer in game.rules.layers):
        with suppress(RulesError):
            return _marked(game)
    return _document(game)


def rulebook_of_changes(game: Game) -> Document:
    headers = [layer.header for layer in game.rules.layers]
    opening = [*prose(*(each.doc for each in headers if each.role == "variant"))]
    if game.rules.player_range != headers[0].players:
        opening.append(Paragraph(f"It is for {player_counts(*game.rules.player_range)}."))
    return changes.only_marked(_marked(game), one_line(headers[0].title), opening)


def _marked(game: Game) -> Document:
    removals = (each for each in game.rules.declarations if isinstance(each, tree.RemoveAction))
    reasons = {f"action:{each.phase.name}.{each.name.name}": each.doc for each in removals}
    return changes.marked(_document(game), _document(pictured_base(game)), reasons)


def _document(game: Game) -> Document:
    main = skeleton(game)
    before, during, after = _split_at_main_loop(main)
    told = {"main"}
    # A phase that is part of the game's main loop belongs there, although set-up may use it too.
    course = _phases(game, during, told)
    set_up = _phases(game, before, told)
    sections = [
        Section("Components", list(components.kinds(game))),
        Section("Options", list(components.options(game))),
        Section("Set-up", [*components.state(game), *set_up]),
        Section("The course of play", [*_whole_game(game, main, outlined=len(told) > 2), *course]),
        Section("Abilities", list(abilities.members(game))),
        Section("The end of the game", [*_phases(game, after, told), _winning(game, main)]),
    ]
    sections.append(Section("Terms", _terms(game, (entry for each in sections for entry in each.parts))))
    opening = list(_opening(game))
    if any(map(has_code, texts(*(block for each in sections for entry in each.parts for block in entry.blocks)))):
        opening.append(Paragraph(_QUOTED))
    return Document(one_line(game.title), opening, [each for each in sections if each.parts], game)


def _whole_game(game: Game, main: Stage, outlined: bool) -> list[Article]:
    """The entries of `main`. Its outline comes first, unless the author has told the game in words."""
    whole = list(routines.entries(game, "main"))
    if not outlined:
        return whole
    if game.outline.definitions["main"].routine.doc:
        return [*whole, Article("glance", "Outline", [BulletList("Every phase, in order", overview(main), True)])]
    return [Article("glance", "At a glance", [BulletList("", overview(main))]), *whole]


def _opening(game: Game) -> Iterator[Block]:
    fewest, most = game.graph.player_range
    figures = f" Tables and starting values are those for {game.graph.players}." * (fewest < most)
    yield Paragraph(f"For {player_counts(fewest, most)}.{figures}")
    for header in (layer.header for layer in game.rules.layers):
        if header.role == "game":
            yield from prose(header.doc)
        elif header.role == "variant":
            yield from prose(f"With the variant \u201c{header.title}\u201d. {header.doc}")


def _split_at_main_loop(main: Stage) -> tuple[Items, Items, Items]:
    """What comes before the loops in which players decide, those loops, and what comes after them."""
    items = main.items
    deciding = [at for at, item in enumerate(items) if asks((item,))]
    loops = [at for at in deciding if isinstance(items[at], Loop)]
    first, last = (loops or deciding or [0])[0], (deciding or [len(items)])[-1]
    return items[:first], items[first : last + 1], items[last + 1 :]


def _phases(game: Game, items: Items, told: set[str]) -> list[Article]:
    entries: list[Article] = []
    for stage in _stages(items, set()):
        if stage.is_phase and stage.name not in told:
            told.add(stage.name)
            entries += routines.entries(game, stage.name)
    return entries


def _stages(items: Items, seen: set[Stage]) -> Iterator[Stage]:
    """The stages among some items and within them, in the order in which play comes to them."""
    for item in own_items(items):
        if isinstance(item, Stage) and item not in seen:
            seen.add(item)
            yield item
            yield from _stages(item.items, seen)


def _winning(game: Game, main: Stage) -> Article:
    winning = [stage for stage in _stages((main,), set()) if _names_winners(stage)]
    rank, blocks = game.outline.rankings.get("rank"), []
    if rank:
        blocks += prose(rank.doc)
    if winning:
        places = series(dict.fromkeys(routine_link(game, stage.name) for stage in winning))
        rest = (
            "The others are ranked as follows, and so is everyone if it ends in another way"
            if rank
            else "If it ends in another way, it is a draw"
        )
        blocks.append(Paragraph(f"The game can be won outright: see {places}. {rest}."))
    if rank:
        wording = Wording(game).bind(rank.variable)
        first, *others = (_merit(wording, rank.variable, key) for key in rank.keys)
        lines = [Line(f"{capital(first)}."), *(Line(f"In a tie, {key}.") for key in others)]
        lines.append(Line(capital(f"players who are {'still ' * bool(others)}tied share their place.")))
        blocks.append(BulletList("Exactly" if rank.doc else "", lines, folded=bool(rank.doc)))
    if team := game.outline.rankings.get("team"):
        key = Wording(game).bind(team.variable).value(team.keys[0])
        teams = game.graph.teams or ()
        seats = [[str(seat) for seat, own in enumerate(teams, 1) if own == each] for each in dict.fromkeys(teams)]
        said = [f"Players {series(each)} are partners." for each in seats if len(each) > 1]
        blocks += prose(
            team.doc, " ".join(said) if teams else f"Players for whom this is the same are partners: {key}."
        )
    return Article("winning", "Who wins", blocks or [Paragraph("Nobody: the game ends in a draw.")])


def _merit(wording: Wording, player: tree.Name, key: tree.Expression) -> str:
    is_flag = wording.type_of(key) == BOOL
    text = wording.claim(key) if is_flag else wording.value(key)
    text += f", where {code(player.name)} is the player" * has_code(text)
    return f"a player comes first if {text}" if is_flag else f"the highest wins: {text}"


def _names_winners(stage: Stage) -> bool:
    jumps = (item for item in own_items(stage.items) if isinstance(item, Jump))
    return any(jump.outcome and not jump.outcome.endswith((GAME_ENDS, "nobody wins")) for jump in jumps)


def _terms(game: Game, entries: Iterable[Article]) -> list[Article]:
    """The rules and effects that the other entries lead to, which leaves out those for bots and reports."""
    found: dict[str, Article] = {}
    keys = links(*(block for entry in entries for block in entry.blocks))
    for key in keys:
        if key.startswith("term:") and key not in found:
            (found[key],) = routines.entries(game, key.removeprefix("term:"))
            keys += links(*found[key].blocks)
    return sorted(found.values(), key=lambda entry: entry.title.casefold())
