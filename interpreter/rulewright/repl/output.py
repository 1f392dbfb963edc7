"""Decides what the person at the screen is shown, and when."""

from functools import cache, partial

from rich.text import Text

from rulewright import render
from rulewright.diagnostics import Error, LookaheadError, PlayError, RulesError
from rulewright.render.view.player_view import failure_in_brief
from rulewright.repl import menus, screen, styles
from rulewright.repl.entry import Reader
from rulewright.repl.layout import Block, wrapped
from rulewright.repl.screen import Detail
from rulewright.repl.session import TerminalSession

_MAX_NEWS = 40
_MIN_NEWS = 3
_DETAILS = ((Detail.TURN, False), (Detail.TURN, True), (Detail.LEAST, True))
_LEAST_HEIGHT = 40
"""The lines that a turn and its prompt may take, even on a lower terminal."""
_TIMES_EXPLAINED = 3


def news(session: TerminalSession) -> Block:
    """What has happened since the viewer was last told."""
    first = max(session.told.get(session.viewer, session.first_news), session.length - _MAX_NEWS)
    session.told[session.viewer] = session.length
    return log(session, first)


def log(session: TerminalSession, first: int, whole: bool = False) -> Block:
    entries = render.event_log(session.match, session.viewer, first)
    players = session.view.styles.tokens(session.match.game.graph.seats)
    return screen.log_lines(entries, players, session.terminal.width, whole)


def position(session: TerminalSession) -> Block:
    return screen.position(render.scene(session.match, session.viewer), session.captions, session.terminal.width)


def situation(session: TerminalSession, whole: bool = False) -> None:
    """Shows the position if the turn has passed, and else what the next choice is about; if `whole`, every table."""
    match, terminal, drawn = session.match, session.terminal, session.drawn
    remarks, session.remarks = session.remarks, []
    now = session.drawn = (match.latest, session.viewer)
    if drawn == now and not whole:
        terminal.show(remarks)
        return
    scene = render.scene(match, session.viewer)
    since = match.latest.back_to(session.told.get(session.viewer, session.first_news))
    movers = {event.seat for entry in since for event in entry.events if event.kind == "move"}
    # Chance that follows a move has often dealt a new round.
    dealt = sum(event.kind == "chance" for entry in since for event in entry.events) > 1
    upset = dealt or match.over or any(entry.edit for entry in since) or drawn is None or drawn[1] != now[1]
    is_all = whole or upset or not (movers <= {match.position.seat} or match.asked == "chance")
    told, remarks = news(session), [*remarks, *[Text()] * bool(remarks)]
    height = max(_LEAST_HEIGHT, terminal.console.height if terminal.interactive else 0)
    in_detail = cache(partial(screen.position, scene, session.captions, terminal.width))
    table = [] if is_all else screen.in_question(scene, terminal.width)
    # Docs shrink, and then legends go, until the turn fits the screen.
    for detail, briefly in _DETAILS:
        if is_all:
            table = in_detail(Detail.WHOLE if whole else detail)
        menu = remarks + choices(session, scene, briefly)
        if (room := height - len(table) - len(menu) - 3) >= min(len(told), _MIN_NEWS) or whole:
            break
    else:
        if room < -height // 4 and is_all:  # Nothing will make it fit, so nothing is held back.
            table, room = in_detail(Detail.TURN), len(told)
    session.explained.update(
        {each.doc for each in scene.phases[-1:]} | {each.doc for each in scene.offers if each.moves}
    )
    told = told if whole else _latest(told, max(room, _MIN_NEWS))
    terminal.show([Text(), *table, *told, *[Text()] * bool(told), *menu])


def _latest(lines: Block, most: int) -> Block:
    """The last whole steps of the log that fit, or else the start of the last one."""
    if len(lines) <= most:
        return lines
    starts = [at for at, line in enumerate(lines) if not line.plain.startswith(" ")] or [0]
    first = next((at for at in starts if len(lines) - at < most), starts[-1])
    return [styles.faint("… :log has the rest"), *lines[first:][: most - 1]]


def choices(session: TerminalSession, scene: render.Scene, briefly: bool = False) -> Block:
    match, width = session.match, session.terminal.width
    if match.over:
        leaving = styles.faint("Enter leaves; :undo, :log, :save and :scenario still work.")
        return [*screen.result(match, session.viewer, session.captions, width), *wrapped(leaving, width)]
    if match.asked == "chance":
        return menus.outcomes(match, width)
    if not scene.offers:
        return []
    known = {doc for doc, times in session.explained.items() if times >= _TIMES_EXPLAINED}
    return menus.decision(match, scene, width, known, Reader(session.mover).numbers_moves, briefly)


def worded(session: TerminalSession, error: Error) -> str:
    """An error's message, without the values and moves that the viewer may not know."""
    if isinstance(error, PlayError) and not session.view.sees_all:
        advice = "The details could tell a secret. After :view all, try again to see them."
        code = "" if isinstance(error, LookaheadError) else f"[{error.problem.code}]"
        return f"error{code}: {failure_in_brief(session.match.game, error)}\n{advice}"
    if isinstance(error, RulesError) and all(not problem.span.source.text for problem in error.problems):
        return "; ".join(filter(None, (part for problem in error.problems for part in (problem.message, problem.hint))))
    return str(error)
