"""Tells a viewer where a match, played again under other rules, first differs and why it stopped."""

from collections.abc import Iterator
from itertools import islice

from rulewright.diagnostics import Error, IllegalMove, PlayError, RulesError
from rulewright.interpreter import Position
from rulewright.interpreter.views import entry_name
from rulewright.render.model import Viewer
from rulewright.render.player_view import PlayerView
from rulewright.runtime.observation import events_seen
from rulewright.session.match import Entry, Match
from rulewright.session.reloading import Replay

_MAX_NAMED = 4


def first_difference(old: Match, replay: Replay, viewer: Viewer) -> str | None:
    """A sentence on the first difference that the viewer can see, if there is one."""
    for was, now in zip(old.entries, replay.entries, strict=False):
        views = PlayerView(old.game, was.position, viewer), PlayerView(replay.match.game, now.position, viewer)
        if some := list(islice(_differences(*views), _MAX_NAMED + 1)):
            listed = "; ".join(some[:_MAX_NAMED]) + ("; and more" if len(some) > _MAX_NAMED else "")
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
        return f"the rules fail\n{error.problem}" if view.sees_all else f"the rules fail at {error.problem.span}"
    if isinstance(error, IllegalMove) and (view.sees_all or view.seat == new.position.seat):
        return error.reason if view.sees_all else view.why_not(error.move) or error.reason
    if isinstance(error, RulesError) and view.sees_all:
        return f"it no longer fits the rules\n{error}"
    return "it can no longer be played"


def _differences(old: PlayerView, new: PlayerView) -> Iterator[str]:
    was, now = _texts(old), _texts(new)
    yield from (f"{name} is {text}, not {was[name]}" for name, text in now.items() if was.get(name, text) != text)
    if _asked(old.position) != _asked(new.position):
        yield f"{_asked(new.position)}, where before {_asked(old.position)}"
    elif new.position.seat and (new.seat == new.position.seat or (old.sees_all and new.sees_all)):
        before, after = (view.game.machine.steps(view.position) for view in (old, new))
        yield from (f"`{move}` is now legal" for move in after if move not in before)
        yield from (f"`{move}` is no longer legal" for move in before if move not in after)
    ranked = [view.standings() for view in (old, new)]
    if ranked[0] and ranked[1]:
        for seat, (had, has) in enumerate(zip(ranked[0].scores, ranked[1].scores, strict=False), 1):
            if had != has and not any(was.get(name, text) != text for name, text in now.items()):
                yield f"p{seat} scores {has}, not {had}"
        if ranked[0].winners != ranked[1].winners:
            yield "the winners are others"


def _asked(position: Position) -> str:
    return "the game is over" if position.over else f"{f'p{position.seat}' if position.seat else 'chance'} is asked"


def _texts(view: PlayerView) -> dict[str, str]:
    """Each entry of each field by its name, which is all that two sets of rules have in common."""
    return {
        " ".join(filter(None, entry_name(field, entry.keys))): view.shown(field, entry).text
        for field in view.game.graph.fields
        for entry in view.entries(field)
    }
