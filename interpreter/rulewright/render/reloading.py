"""Plays a match again under other rules, and tells where it first differs."""

from collections.abc import Iterator
from itertools import islice

from attrs import frozen

from rulewright.diagnostics import Error, IllegalMove, PlayError, RulesError
from rulewright.interpreter import Position
from rulewright.render.events import named
from rulewright.render.model import Viewer
from rulewright.render.player_view import PlayerView
from rulewright.session.game import Game
from rulewright.session.match import Match, Moment

_MAX_NAMED = 4


@frozen
class Reloaded:
    """`match` has come as far as it could. A sentence is None if the viewer can see nothing of the sort."""

    match: Match
    difference: str | None
    stop: str | None


def replay_under(old: Match, game: Game, viewer: Viewer) -> Reloaded:
    """Recorded outcomes of chance are kept wherever they are still possible. Raises `PlayError` if it cannot start."""
    new = Match(game, old.seed, manual=True)
    _follow_chance(new, old.history[0], 0)
    difference = stop = None
    for number, moment in enumerate(old.history):
        where = _where(old, number, viewer)
        if number:
            kept = new.history.copy()
            try:
                _follow(new, moment)
            except Error as error:
                new.history = kept
                stop = f"The replay stops before {where}: {_cause(error, new, viewer)}"
                break
        if not difference:
            found = _differences(PlayerView(old.game, moment.position, viewer), PlayerView(game, new.position, viewer))
            if some := list(islice(found, _MAX_NAMED + 1)):
                listed = "; ".join(some[:_MAX_NAMED]) + ("; and more" if len(some) > _MAX_NAMED else "")
                difference = f"It first differs {'after' if number else 'at'} {where}: {listed}"
    new.manual = old.manual
    if not new.manual:
        new.settle()
    return Reloaded(new, difference, stop)


def _follow(new: Match, moment: Moment) -> None:
    first = len(new.history)
    if moment.edit is not None:
        new.edit(moment.edit)
    elif moment.events[0].kind == "move":
        new.settle()
        move, seat = moment.events[0].text, moment.events[0].seat
        if not new.over and new.position.seat != seat:
            raise IllegalMove(move, f"it is now {new.asked} who is asked")
        new.play(move)
    _follow_chance(new, moment, first)


def _follow_chance(new: Match, moment: Moment, first: int) -> None:
    for event in moment.events:
        if event.kind == "chance" and new.position.at_chance:
            position, _, rolled, _ = new.history[-1]
            possible = event.text in new.game.machine.steps(position)
            new.play(event.text if possible else new.game.machine.roll(position, new.seed, rolled))
    new.join(first)
    if not moment.position.at_chance:
        new.settle()


def _where(match: Match, number: int, viewer: Viewer) -> str:
    moment = match.history[number]
    if not number or moment.edit is not None:
        return f"step {number}, an edit" if number else "the start"
    event, sight = moment.events[0], PlayerView(match.game, moment.position, viewer)
    text = f"`{event.text}`" if sight.sees_all or event.seen_by(sight.seat) else "secret"
    return f"step {number} ({f'p{event.seat}' if event.seat else 'chance'} {text})"


def _cause(error: Error, new: Match, viewer: Viewer) -> str:
    sight = PlayerView(new.game, new.position, viewer)
    if isinstance(error, PlayError):
        return f"the rules fail\n{error.problem}" if sight.sees_all else f"the rules fail at {error.problem.span}"
    if isinstance(error, IllegalMove) and (sight.sees_all or sight.seat == new.position.seat):
        return error.reason if sight.sees_all else sight.why_not(error.move) or error.reason
    if isinstance(error, RulesError) and sight.sees_all:
        return f"it no longer fits the rules\n{error}"
    return "it can no longer be played"


def _differences(old: PlayerView, new: PlayerView) -> Iterator[str]:
    was, now = _texts(old), _texts(new)
    yield from (f"{name} is {text}, not {was[name]}" for name, text in now.items() if was.get(name, text) != text)
    if _asked(old.position) != _asked(new.position):
        yield f"{_asked(new.position)}, where before {_asked(old.position)}"
    elif new.position.seat and (new.seat == new.position.seat or (old.sees_all and new.sees_all)):
        before, after = (sight.game.machine.steps(sight.position) for sight in (old, new))
        yield from (f"`{move}` is now legal" for move in after if move not in before)
        yield from (f"`{move}` is no longer legal" for move in before if move not in after)
    ranked = [sight.standings() for sight in (old, new)]
    if ranked[0] and ranked[1]:
        for seat, (had, has) in enumerate(zip(ranked[0].scores, ranked[1].scores, strict=False), 1):
            if had != has and not any(was.get(name, text) != text for name, text in now.items()):
                yield f"p{seat} scores {has}, not {had}"
        if ranked[0].winners != ranked[1].winners:
            yield "the winners are others"


def _asked(position: Position) -> str:
    return "the game is over" if position.over else f"{f'p{position.seat}' if position.seat else 'chance'} is asked"


def _texts(sight: PlayerView) -> dict[str, str]:
    """Each entry of each field by its name, which is all that two sets of rules have in common."""
    return {
        " ".join(filter(None, named(field, entry))): sight.shown(field, entry).text
        for field in sight.game.graph.fields
        for entry in sight.entries(field)
    }
