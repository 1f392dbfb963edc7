"""Tells a viewer which cells of the rules have changed, and where a replay under them first differs or stops."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import starmap

from rulewright.diagnostics import Error, IllegalMove, PlayError, RulesError, counted, printable
from rulewright.interpreter import Position
from rulewright.interpreter.views import entry_name
from rulewright.render.look.components import components_of
from rulewright.render.look.styles import with_copies
from rulewright.render.model import DisplayValue, Viewer
from rulewright.render.view.player_view import PlayerView, failure_in_brief
from rulewright.runtime.observation import events_seen
from rulewright.session.game import Game
from rulewright.session.match import Entry, Match
from rulewright.session.reloading import Replay, renamed

_MAX_NAMED = 4
_MAX_CELLS = 12


class ReplayReport:
    """What there is to say of an `old` match's replay, to any viewer."""

    def __init__(self, old: Match, replay: Replay) -> None:
        self.old, self.replay = old, replay
        self.sentences = cache(self._sentences)

    def _sentences(self, viewer: Viewer) -> list[str]:
        """What differs, and lastly how far the replay went."""
        old, replay = self.old, self.replay
        found = [_changed_cells(old.game, replay.match.game), first_difference(old, replay, viewer)]
        sees_all = PlayerView(old.game, old.position, viewer).sees_all
        ending = "." if any(found) else f", and nothing {'' if sees_all else 'in sight '}differs."
        whole = f"Replayed all {counted(old.latest.number, 'step')}{ending}"
        return [sentence for sentence in (*found, why_stopped(old, replay, viewer) or whole) if sentence]


def _changed_cells(old: Game, new: Game) -> str | None:
    """A sentence on the members, cells, abilities and options that differ. They are rules, so anyone may know them."""
    names = renamed(old, new)
    found = [f"{was} is now called {now}" for was, now in names.items()]
    kinds = {kind.name: [names.get(member, member) for member in kind.members] for kind in old.graph.kinds}
    for kind in (kind for kind in new.graph.kinds if kind.name in kinds and not kind.layout):
        found += [f"{member} is new" for member in kind.members if member not in kinds[kind.name]]
        found += [f"{member} is gone" for member in kinds[kind.name] if member not in kind.indexes]
    was = {(kind, names.get(member, member), column): text for (kind, member, column), text in _cells(old)}
    for key, text in _cells(new):
        if was.get(key, text) != text:
            found.append(f"{' '.join(filter(None, key[1:]))} is {text}, not {was[key]}")
    return f"In the rules, {_listed(found, _MAX_CELLS)}." if found else None


def _cells(game: Game) -> Iterator[tuple[tuple[str, str, str], str]]:
    """Each constant and ability that the author wrote, by its kind, member and column. An option has only the last."""
    styles = components_of(game).styles
    for option in game.graph.options:
        yield ("", "", option.name), styles.shown(option.value, option.type).text
    for kind in game.graph.kinds:
        for column, table in game.graph.columns_of(kind).items():
            for member, value in zip(kind.members, table.values, strict=True):
                yield (kind.name, member, column), styles.shown(value, table.type).text
        for ability in game.outline.abilities_of(kind.name).values():
            bodies = {member: each.routine.body for each, members in ability.versions.items() for member in members}
            for number, member in enumerate(kind.members, 1):
                code = " ".join("; ".join(line.span.text for line in bodies.get(number, ())).split())
                yield (kind.name, member, ability.name), f"`{printable(code)}`" if code else "empty"


def _listed(differences: list[str], most: int) -> str:
    return "; ".join(differences[:most]) + (f"; and {len(differences) - most} more" if len(differences) > most else "")


def first_difference(old: Match, replay: Replay, viewer: Viewer) -> str | None:
    """A sentence on the first difference that the viewer can see, if there is one."""
    for was, now in zip(old.entries, replay.entries, strict=False):
        views = PlayerView(old.game, was.position, viewer), PlayerView(replay.match.game, now.position, viewer)
        if found := list(_differences(*views)):
            listed = _listed(found, _MAX_NAMED)
            return f"It first differs {'after' if was.number else 'at'} {_where(old, was, viewer)}: {listed}"
    return None


def why_stopped(old: Match, replay: Replay, viewer: Viewer) -> str | None:
    """A sentence on where and why the replay stopped, if it did."""
    if replay.error is None:
        return None
    cause = _cause(replay.error, replay.match.at(replay.entries[-1]), viewer)
    return f"The replay stops before {_where(old, old.entries[len(replay.entries)], viewer)}: {cause}"


def _where(match: Match, entry: Entry, viewer: Viewer) -> str:
    if not entry.number or entry.edit is not None:
        return f"step {entry.number}, an edit" if entry.number else "the start"
    view = PlayerView(match.game, entry.position, viewer)
    text = events_seen(entry.events, view.seat, view.sees_all)[0].text
    return f"step {entry.number} ({entry.mover or 'chance'} {'secret' if text is None else f'`{text}`'})"


def _cause(error: Error, new: Match, viewer: Viewer) -> str:
    view = PlayerView(new.game, new.position, viewer)
    if isinstance(error, PlayError):
        return f"the rules fail\n{error.problem}" if view.sees_all else failure_in_brief(new.game, error)
    if isinstance(error, IllegalMove) and (view.sees_all or view.seat == new.position.seat):
        return error.reason if view.sees_all else view.why_not(error.move) or error.reason
    if isinstance(error, RulesError) and view.sees_all:
        return f"it no longer fits the rules\n{error}"
    return "it can no longer be played"


def _differences(old: PlayerView, new: PlayerView) -> Iterator[str]:
    was, now = _values(old), _values(new)
    changed = [name for name, value in now.items() if was.get(name, value).text != value.text]
    yield from (f"{name} {_change(was[name], now[name])}" for name in changed)
    if _asked(old.position) != _asked(new.position):
        yield f"{_asked(new.position)}, where before {_asked(old.position)}"
    elif new.position.seat and (new.seat == new.position.seat or (old.sees_all and new.sees_all)):
        before, after = (view.game.machine.steps(view.position) for view in (old, new))
        yield from (f"`{move}` is now legal" for move in after if move not in before)
        yield from (f"`{move}` is no longer legal" for move in before if move not in after)
    ranked = [view.standings() for view in (old, new)]
    if ranked[0] and ranked[1]:
        for seat, (had, has) in enumerate(zip(ranked[0].scores, ranked[1].scores, strict=False), 1):
            if had != has and not changed:
                yield f"p{seat} scores {has}, not {had}"
        if ranked[0].winners != ranked[1].winners:
            yield "the winners are others"


def _change(was: DisplayValue, now: DisplayValue) -> str:
    """How a value differs. Of a collection, only the items that do are named."""
    had, has = _items(was), _items(now)
    if not had & has:
        return f"is {now.text}, not {was.text}"
    gained, lost = (" ".join(starmap(with_copies, part.items())) for part in (has - had, had - has))
    if gained and lost:
        return f"has {gained} in place of {lost}"
    return f"also has {gained}" if gained else f"lacks {lost}" if lost else "is in another order"


def _items(value: DisplayValue) -> Counter[str]:
    return Counter(token.label for token in value.tokens for _ in range(token.copies))


def _asked(position: Position) -> str:
    return "the game is over" if position.over else f"{f'p{position.seat}' if position.seat else 'chance'} is asked"


def _values(view: PlayerView) -> dict[str, DisplayValue]:
    """Each entry of each field by its name, which is all that two sets of rules have in common."""
    return {
        " ".join(filter(None, entry_name(field, entry.keys))): view.shown(field, entry)
        for field in view.game.graph.fields
        for entry in view.entries(field)
    }
