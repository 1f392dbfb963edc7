"""Decides what the person at the screen is shown, and when."""

from rich.text import Text

from rulewright import render
from rulewright.diagnostics import Error, PlayError, RulesError
from rulewright.repl import menus, screen, styles
from rulewright.repl.entry import Reader, takes_numbers
from rulewright.repl.layout import Block, wrapped
from rulewright.repl.sitting import Sitting

_MAX_NEWS = 40
_TIMES_EXPLAINED = 3


def news(sitting: Sitting) -> Block:
    """What has happened since the viewer was last told."""
    match, viewer, sight = sitting.match, sitting.viewer, sitting.sight
    first = max(sitting.told.get(viewer, sitting.first_news), len(match.history) - _MAX_NEWS)
    sitting.told[viewer] = len(match.history)
    players = sight.styles.tokens(match.game.graph.seats)
    return screen.news(render.event_log(match, viewer, first), players, sitting.terminal.width)


def position(sitting: Sitting) -> Block:
    return screen.position(render.scene(sitting.match, sitting.viewer), sitting.captions, sitting.terminal.width)


def situation(sitting: Sitting) -> None:
    """Before a prompt: the whole position if the turn has passed, and else only what the next choice is about."""
    match, terminal, drawn = sitting.match, sitting.terminal, sitting.drawn
    remarks, sitting.remarks = sitting.remarks, []
    now = sitting.drawn = (match.history[-1], sitting.viewer)
    if drawn == now:
        terminal.show(remarks)
        return
    scene = render.scene(match, sitting.viewer)
    since = match.history[sitting.told.get(sitting.viewer, 0) :]
    movers = {event.seat for moment in since for event in moment.events if event.kind == "move"}
    # Chance that follows a move has often dealt a new round.
    dealt = sum(event.kind == "chance" for moment in since for event in moment.events) > 1
    upset = dealt or match.over or any(moment.edit for moment in since) or drawn is None or drawn[1] != now[1]
    told = news(sitting)
    told += [Text()] * bool(told)
    if upset or not (movers <= {match.position.seat} or match.asked == "chance"):
        terminal.show([Text(), *screen.position(scene, sitting.captions, terminal.width), *told])
    else:
        terminal.show([Text(), *screen.in_question(scene, terminal.width), *told])
    terminal.show([*remarks, *[Text()] * bool(remarks), *choices(sitting, scene)])


def choices(sitting: Sitting, scene: render.Scene) -> Block:
    match, width = sitting.match, sitting.terminal.width
    if match.over:
        leaving = styles.faint("Enter leaves; :undo, :log, :save and :scenario still work.")
        return [*screen.result(scene, sitting.captions, width), *wrapped(leaving, width)]
    if match.asked == "chance":
        return menus.outcomes(match, width, not takes_numbers(match.moves()))
    if not scene.offers:
        return []
    known = {doc for doc, times in sitting.explained.items() if times >= _TIMES_EXPLAINED}
    lines = menus.decision(match, scene, width, known, Reader(sitting.mover).numbers_moves)
    sitting.explained.update(
        {each.doc for each in scene.phases[-1:]} | {each.doc for each in scene.offers if each.moves}
    )
    return lines


def worded(sitting: Sitting, error: Error) -> str:
    """An error in the rules names values and moves, which the viewer may not be allowed to know."""
    if isinstance(error, PlayError) and not sitting.sight.sees_all:
        advice = "The details could tell a secret. After :view all, try again to see them."
        return f"error[{error.problem.code}]: the rules fail at {error.problem.span}\n{advice}"
    if isinstance(error, RulesError) and all(not problem.span.source.text for problem in error.problems):
        return "; ".join(filter(None, (part for problem in error.problems for part in (problem.message, problem.hint))))
    return str(error)
