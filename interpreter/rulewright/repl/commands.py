"""The commands. Each starts with a sign that no action's name can have."""

import os
from collections.abc import Callable
from itertools import count, islice
from pathlib import Path

from attrs import frozen
from rich.text import Text

from rulewright import render
from rulewright.bots.registry import BOTS
from rulewright.bots.strongest import how_to_get_stronger
from rulewright.diagnostics import IllegalMove, command_line, did_you_mean
from rulewright.render.view.differences import ReplayReport
from rulewright.render.view.events import log_of
from rulewright.render.view.explanations import reasons
from rulewright.render.view.player_view import Hidden
from rulewright.repl import help, menus, output, scenarios, styles
from rulewright.repl.entry import Mistyped, Reader, as_shown, either, named, next_words
from rulewright.repl.layout import clipped, table, wrapped
from rulewright.repl.session import TerminalSession
from rulewright.session import autosave, saves
from rulewright.session.autosave import Autosave
from rulewright.session.record import Record
from rulewright.session.reloading import Origin, replay_under
from rulewright.session.session import HUMAN, checked_seats, saved_seats

SIGNS = (":", "/")

_LOG_ENTRIES = 20
_MAX_ADVICE = 3
_MAX_REASONS = 12


class Quit(Exception):
    pass


_Run = Callable[[TerminalSession, str], None]


@frozen
class Command:
    arguments: str
    purpose: str
    run: _Run
    words: Callable[[TerminalSession], list[str]] | None


NAMES: dict[str, Command] = {}


def _command(usage: str, words: Callable[[TerminalSession], list[str]] | None = None) -> Callable[[_Run], _Run]:
    """Registers a command. Its docstring is what `:help` says of it, and `words` are its completions."""

    def register(run: _Run) -> _Run:
        name, _, arguments = usage.partition(" ")
        NAMES[name] = Command(arguments, run.__doc__ or "", run, words)
        return run

    return register


def carry_out(session: TerminalSession, line: str) -> None:
    word, rest = [*line[1:].split(maxsplit=1), "", ""][:2]
    word = {"": "help", "?": "help", "h": "help", "exit": "quit"}.get(word, word)
    name = named(word, NAMES)
    if name is None:
        raise Mistyped(f"there is no command `:{word}`; {did_you_mean(word, NAMES) or ':help lists them'}")
    command = NAMES[name]
    if (rest and not command.arguments) or (not rest and command.arguments[:1] not in ("", "[")):
        raise Mistyped(f"it is written `{f':{name} {command.arguments}'.strip()}`")
    try:
        command.run(session, rest)
    except OSError as error:
        if error.filename is None:
            raise
        raise Mistyped(f"cannot use {error.filename}: {error.strerror}") from None


def completions(session: TerminalSession, typed: list[str]) -> list[str]:
    name = typed[0][1:]
    if name == "why":
        return Reader(session.mover).completions(typed[1:])
    words = NAMES[name].words if name in NAMES else None
    return words(session) if words else [] if name else list(NAMES)


def _one_of(word: str, choices: list[str]) -> str:
    if found := named(word, choices):
        return found
    raise Mistyped(f"`{word}` is not {either(choices)}")


def _count(text: str, default: int) -> int:
    if text and not (text.isdecimal() and len(text) < 10 and int(text) > 0):
        raise Mistyped(f"`{text}` is not a number from 1 up")
    return int(text or default)


def _path(text: str) -> Path:
    try:
        is_possible = b"\0" not in os.fsencode(text)
    except UnicodeEncodeError:
        is_possible = False
    if not is_possible:
        raise Mistyped("that name has a character which no file's name can have here")
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"
    path = Path(text[1:-1] if quoted else text)
    return path.expanduser() if path.parts[:1] == ("~",) else path


def _topics(session: TerminalSession) -> list[str]:
    return help.topics(session.match.game.graph)


@_command("help [NAME]", _topics)
def _help(session: TerminalSession, topic: str) -> None:
    """Explain the game, or any phase, action or name in it."""
    terminal = session.terminal
    if topic and not topic.startswith(SIGNS) and (topic not in NAMES or topic in _topics(session)):
        terminal.show(help.about(session.mover, topic, terminal.width))
        return
    names = [_one_of(topic.lstrip("".join(SIGNS)), list(NAMES))] if topic else NAMES
    rows = [(styles.strong(f":{name} ") + NAMES[name].arguments, Text(NAMES[name].purpose)) for name in names]
    if not topic:
        terminal.show([*help.overview(session.mover, terminal.width), Text()])
    terminal.show(table(rows, terminal.width))
    if not topic:
        terminal.say("The game itself is explained above, and by :help game.", styles.FAINT)


@_command("show")
def _show(session: TerminalSession, _: str) -> None:
    """Draw the whole position again, with every table."""
    if session.terminal.interactive:
        output.situation(session, whole=True)
    else:
        session.terminal.show(output.position(session))


@_command("moves")
def _moves(session: TerminalSession, _: str) -> None:
    """List every legal move."""
    match, terminal = session.match, session.terminal
    reader = Reader(session.mover, scripted=not terminal.interactive)
    if match.asked == "chance":
        terminal.show(menus.outcomes(match, terminal.width))
    elif reader.offers:
        terminal.show(menus.every_move(reader.offers, terminal.width, reader.numbers_moves))
    else:
        terminal.say("The game is over." if match.over else f"Only {match.asked} may know them.")


@_command("why MOVE")
def _why(session: TerminalSession, text: str) -> None:
    """Say why a move is refused, or what it would do."""
    reader, terminal = Reader(session.mover), session.terminal
    try:
        offer, words = reader.read(text.removeprefix("not "))
    except IllegalMove as refusal:
        terminal.say(str(refusal))
        return
    move = " ".join([offer.action, *words])
    if len(words) < len(offer.parameters):
        found = reasons(reader.view, offer.action, words)
        rows = [(Text(as_shown(reader.view, [offer.action, *words, word], True)), Text(why)) for word, why in found]
        terminal.show(clipped(table(rows, terminal.width), _MAX_REASONS, terminal.width) if rows else [])
        if legal := next_words(offer, words):
            terminal.say(f"`{styles.spelt(move)}` can go on with {either(legal)}.")
    elif reason := reader.refusal(offer, words):
        terminal.say(f"cannot play `{move}`: {reason}")
    else:
        effect = render.preview(session.match, move)
        terminal.say(f"`{move}` is legal{f': {effect}' if effect else '.'}")


@_command("hint [BOT]", lambda _: [name for name, bot in BOTS.items() if bot.looks_ahead])
def _hint(session: TerminalSession, name: str) -> None:
    """Ask a bot that knows only what you know."""
    match, terminal = session.match, session.terminal
    if match.asked not in session.humans or match.asked is None:
        raise Mistyped("no person is to move, so there is nothing to advise on")
    with terminal.busy("thinking"):
        bot = session.bot(match.asked, name or session.strongest_bot)
        advice = bot.advise(match.history, match.seed)
    for at, (move, effort, _) in enumerate(advice[:_MAX_ADVICE]):
        share = styles.faint("" if effort is None else f"  {effort:.0%} of the search")
        terminal.show(
            wrapped(
                styles.strong(as_shown(session.mover, move.split(" "), True)) + share,
                terminal.width,
                " or " if at else "Try ",
            )
        )
    if not name:
        session.remark(f"That is from {bot.name}. {how_to_get_stronger(match.game.graph, 'type :hint {}')}")


@_command("undo [N]")
def _undo(session: TerminalSession, times: str) -> None:
    """Take back your last choice, and the bots' moves since."""
    choices = islice(iter(session.undo, None), _count(times, 1))
    if not session.latest_choices():
        raise Mistyped("there is nothing to undo")
    for choice in choices:
        if choice.entry:
            taken = log_of(session.match.game, choice.entry, session.viewer)[0]
            session.remark(f"Took back: {taken.text or taken.summary}")
        else:
            session.remark(f"Took back the choice of {choice.mover}.")


@_command("redo [N]")
def _redo(session: TerminalSession, times: str) -> None:
    """Play again what was taken back."""
    most = _count(times, 1)
    if not session.record.redo:
        raise Mistyped("there is nothing to redo")
    while most and session.redo():
        most -= 1


@_command("log [N|all]", lambda _: ["all"])
def _log(session: TerminalSession, how_many: str) -> None:
    """Tell what has happened, in full."""
    first = 0 if how_many == "all" else max(0, session.length - _count(how_many, _LOG_ENTRIES))
    session.terminal.show(output.log(session, first, whole=True))


@_command("note TEXT")
def _note(session: TerminalSession, text: str) -> None:
    """Attach a remark to this moment, for `rulewright replay`."""
    asked = session.match.asked
    author = session.screen.holder or (asked if asked in session.humans else None) or "someone"
    session.record.add_note(session.match.latest, author, text)
    session.remark(f"Noted at step {session.match.latest.number}.")


@_command("view [SEAT|all]", lambda session: [*session.seats, render.ALL])
def _view(session: TerminalSession, seat: str) -> None:
    """Look behind the screen; alone, stop looking."""
    session.peeking = _one_of(seat, [*session.seats, render.ALL]) if seat else None
    session.told[session.viewer] = session.length
    if session.peeking == render.ALL:
        session.renew_bots()
    if session.peeking:
        seen = "everything" if session.peeking == render.ALL else f"what {session.peeking} sees"
        session.remark(f"You see {seen}, until you type :view alone.")
    _show(session, "")


@_command("eval EXPRESSION", _topics)
def _eval(session: TerminalSession, expression: str) -> None:
    """Work out an expression, such as count(Player)."""
    try:
        session.terminal.say(session.view.value(expression))
    except Hidden as error:
        raise Mistyped(f"{error}; `:view all` looks behind the screen") from None


@_command("set PLACE = VALUE", _topics)
def _set(session: TerminalSession, statement: str) -> None:
    """Change a field, as a scenario's `given` does."""
    session.edit(statement)


@_command("chance manual|auto", lambda _: ["manual", "auto"])
def _chance(session: TerminalSession, mode: str) -> None:
    """Choose the outcomes of chance yourself, or stop."""
    session.match.manual = _one_of(mode, ["manual", "auto"]) == "manual"
    session.remark(
        "You choose every outcome of chance, hidden ones too." if session.match.manual else "Chance settles itself."
    )


@_command("roll")
def _roll(session: TerminalSession, _: str) -> None:
    """With manual chance, let the dice decide this time."""
    if session.match.asked != "chance":
        raise Mistyped("no chance step is pending")
    session.roll()
    session.paused = False


@_command("bot SEAT [BOT|human]", lambda session: [*session.seats, HUMAN, *BOTS])
def _bot(session: TerminalSession, text: str) -> None:
    """Hand a seat to a bot, or take it back."""
    seat, name = [*text.split(maxsplit=1), ""][:2]
    name = name or session.strongest_bot
    player = _one_of(seat, list(session.seats))
    session.seat(player, *checked_seats([name], 1))
    session.paused = False
    session.remark(f"{player} is now played by {'a person' if name == HUMAN else name}.")


@_command("auto on|off", lambda _: ["on", "off"])
def _auto(session: TerminalSession, mode: str) -> None:
    """Whether a lone legal move plays itself."""
    session.plays_forced = _one_of(mode, ["on", "off"]) == "on"
    session.remark(f"A lone legal move now {'plays itself' if session.plays_forced else 'waits for you'}.")


@_command("save [FILE]")
def _save(session: TerminalSession, name: str) -> None:
    """Write the game to a file, with its rules."""
    path = _path(name) if name else _unused(session, ".json")
    saves.write(session.match, path, session.notes(path.absolute().parent))
    session.terminal.quote(f"Saved. To resume it: {autosave.resume_command(path)}")


def _unused(session: TerminalSession, ending: str) -> Path:
    paths = (Path(f"{autosave.file_stem(session.match.game.title)}-{number}{ending}") for number in count(1))
    return next(path for path in paths if not path.exists())


@_command("load FILE")
def _load(session: TerminalSession, name: str) -> None:
    """Go on with a saved game instead of this one."""
    save = saves.read(path := _path(name))
    record, before = Record.of_save(save), session.seats
    kept = _set_aside(session)
    session.origin, session.storage = Origin.of_save(save, path), Autosave(path)
    session.begin(save.match, saved_seats(save, session.seats.values()), record)
    session.mark_kept()
    seats = f"Its seats are {', '.join(session.seats.values())}; :bot changes one." if session.seats != before else None
    for sentence in filter(None, [kept, f"Loaded {path}.", seats]):
        session.remark(sentence)


def _set_aside(session: TerminalSession) -> str | None:
    """Keeps the game, and gives a sentence on where."""
    session.keep(whole=True)
    path = session.storage.path
    return f"The game as it was is kept; to return to it:\n:load {path}" if path else None


@_command("reload [GAME]")
def _reload(session: TerminalSession, name: str) -> None:
    """Replay under the edited rules, and say what differs."""
    old, origin = session.match, Origin(str(_path(name))) if name else session.origin
    replay = replay_under(old, origin.reload(old.game))
    kept = None
    if replay.error or old.over or len(session.record.lines(old)) > 1:
        kept, session.storage = _set_aside(session), Autosave()
    session.adopt(replay)
    session.origin = origin
    told = ReplayReport(old, replay).sentences(session.viewer)
    for sentence in filter(None, [f"Reloaded {replay.match.game.title}.", *told, kept]):
        session.remark(sentence)


@_command("scenario [FILE]")
def _scenario(session: TerminalSession, name: str) -> None:
    """Write the game so far as a scenario that passes."""
    path = _path(name) if name else _unused(session, ".rules")
    if not name and session.view.sees_all:
        session.terminal.quote(scenarios.passing(session.match, "The game so far"))
        return
    path = path if path.suffix == ".rules" else Path(f"{path}.rules")
    scenarios.write(session.match, path, session.origin)
    session.terminal.quote(f"Wrote a scenario that passes. To run it: {command_line('check', path)}")


@_command("quit")
def _quit(session: TerminalSession, _: str) -> None:
    """Leave. The game is kept, as it always is."""
    raise Quit
