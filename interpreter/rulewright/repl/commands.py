"""The commands. Each starts with a sign that no action's name can have."""

import os
import shlex
from collections.abc import Callable
from itertools import count
from pathlib import Path

from attrs import evolve, frozen
from rich.text import Text

from rulewright import render
from rulewright.bots.lineup import HUMAN, OPPONENT, checked_seats, saved_seats
from rulewright.diagnostics import IllegalMove, counted, did_you_mean
from rulewright.render.player_view import Hidden
from rulewright.repl import autosaves, help, menus, output, scenarios, screen, styles
from rulewright.repl.autosaves import Autosave
from rulewright.repl.entry import Mistyped, Reader, either, named, next_words, takes_numbers
from rulewright.repl.layout import clipped, table, wrapped
from rulewright.repl.sitting import Origin, Sitting
from rulewright.session import saves
from rulewright.session.game import Game
from rulewright.session.recipe import read_recipe

SIGNS = (":", "/")

_LOG_ENTRIES = 20
_MAX_ADVICE = 3
_MAX_REASONS = 12


class Quit(Exception):
    pass


@frozen
class Command:
    arguments: str
    purpose: str
    run: Callable[[Sitting, str], None]
    words: Callable[[Sitting], list[str]] | None


NAMES: dict[str, Command] = {}


def _command(
    usage: str, words: Callable[[Sitting], list[str]] | None = None
) -> Callable[[Callable[[Sitting, str], None]], Callable[[Sitting, str], None]]:
    """The function's docstring is what `:help` says of it, and `words` are its completions."""

    def register(run: Callable[[Sitting, str], None]) -> Callable[[Sitting, str], None]:
        name, _, arguments = usage.partition(" ")
        NAMES[name] = Command(arguments, run.__doc__ or "", run, words)
        return run

    return register


def carry_out(sitting: Sitting, line: str) -> None:
    word, rest = [*line[1:].split(maxsplit=1), "", ""][:2]
    word = {"": "help", "?": "help", "h": "help", "exit": "quit"}.get(word, word)
    name = named(word, NAMES)
    if name is None:
        raise Mistyped(f"there is no command `:{word}`; {did_you_mean(word, NAMES) or ':help lists them'}")
    command = NAMES[name]
    if (rest and not command.arguments) or (not rest and command.arguments[:1] not in ("", "[")):
        raise Mistyped(f"it is written `{f':{name} {command.arguments}'.strip()}`")
    try:
        command.run(sitting, rest)
    except OSError as error:
        if error.filename is None:
            raise
        raise Mistyped(f"cannot use {error.filename}: {error.strerror}") from None


def completions(sitting: Sitting, typed: list[str]) -> list[str]:
    name = typed[0][1:]
    if name == "why":
        return Reader(sitting.mover).completions(typed[1:])
    words = NAMES[name].words if name in NAMES else None
    return words(sitting) if words else [] if name else list(NAMES)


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


def _topics(sitting: Sitting) -> list[str]:
    return help.topics(sitting.match.game.graph)


@_command("help [NAME]", _topics)
def _help(sitting: Sitting, topic: str) -> None:
    """Explain the game, or any phase, action or name in it."""
    terminal = sitting.terminal
    if topic and not topic.startswith(SIGNS) and (topic not in NAMES or topic in _topics(sitting)):
        terminal.show(help.about(sitting.mover, topic, terminal.width))
        return
    names = [_one_of(topic.lstrip("".join(SIGNS)), list(NAMES))] if topic else NAMES
    rows = [(styles.strong(f":{name} ") + NAMES[name].arguments, Text(NAMES[name].purpose)) for name in names]
    if not topic:
        terminal.show([*help.overview(sitting.mover, terminal.width), Text()])
    terminal.show(table(rows, terminal.width))
    if not topic:
        terminal.say("The game itself is explained above, and by :help game.", styles.FAINT)


@_command("show")
def _show(sitting: Sitting, _: str) -> None:
    """Draw the whole position again."""
    sitting.drawn = None
    if not sitting.terminal.interactive:
        sitting.terminal.show(output.position(sitting))


@_command("moves")
def _moves(sitting: Sitting, _: str) -> None:
    """List every legal move."""
    match, terminal = sitting.match, sitting.terminal
    reader = Reader(sitting.mover, scripted=not terminal.interactive)
    if match.asked == "chance":
        terminal.show(menus.outcomes(match, terminal.width, not takes_numbers(match.moves())))
    elif reader.offers:
        terminal.show(menus.every_move(reader.offers, terminal.width, reader.numbers_moves))
    else:
        terminal.say("The game is over." if match.over else f"Only {match.asked} may know them.")


@_command("why MOVE")
def _why(sitting: Sitting, text: str) -> None:
    """Say why a move is refused, or what it would do."""
    reader, terminal = Reader(sitting.mover), sitting.terminal
    try:
        offer, words = reader.read(text.removeprefix("not "))
    except IllegalMove as refusal:
        terminal.say(str(refusal))
        return
    move = " ".join([offer.action, *words])
    if len(words) < len(offer.parameters):
        rows = [(Text(f"{move} {word}"), Text(reason)) for word, reason in reader.reasons(offer, words)]
        terminal.show(clipped(table(rows, terminal.width), _MAX_REASONS, terminal.width) if rows else [])
        if legal := next_words(offer, words):
            terminal.say(f"`{move}` can go on with {either(legal)}.")
    elif reason := reader.refusal(offer, words):
        terminal.say(f"cannot play `{move}`: {reason}")
    else:
        effect = render.preview(sitting.match, move)
        terminal.say(f"`{move}` is legal{f': {effect}' if effect else '.'}")


@_command("hint [BOT]", lambda _: ["mcts", "greedy"])
def _hint(sitting: Sitting, name: str) -> None:
    """Ask a bot that knows only what you know."""
    match, terminal = sitting.match, sitting.terminal
    if match.asked not in sitting.humans or match.asked is None:
        raise Mistyped("no person is to move, so there is nothing to advise on")
    with terminal.busy("thinking"):
        advice = sitting.bot(match.asked, name or OPPONENT).advise(match)
    for at, (move, effort, _) in enumerate(advice[:_MAX_ADVICE]):
        share = styles.faint("" if effort is None else f"  {effort:.0%} of the search")
        terminal.show(wrapped(styles.strong(move) + share, terminal.width, " or " if at else "Try "))


@_command("undo [N]")
def _undo(sitting: Sitting, times: str) -> None:
    """Take back your last choice, and the bots' moves since."""
    history = sitting.match.history
    for done in range(_count(times, 1)):
        entry = next((at for at in range(len(history) - 1, 0, -1) if sitting.is_chosen_by_a_person(at)), None)
        if entry is None:
            if done:
                break
            raise Mistyped("there is nothing to undo")
        taken = render.event_log(sitting.match, sitting.viewer, entry, entry + 1)[0]
        sitting.undone.append(history[entry:])
        del history[entry:]
        sitting.remark(f"Took back {taken.player or taken.kind} {taken.steps[0] or '(in secret)'}.")
    sitting.rewound()
    sitting.paused = not sitting.humans


@_command("redo [N]")
def _redo(sitting: Sitting, times: str) -> None:
    """Play again what was taken back."""
    if not sitting.undone:
        raise Mistyped("there is nothing to redo")
    for _ in range(min(_count(times, 1), len(sitting.undone))):
        sitting.match.history += sitting.undone.pop()


@_command("log [N|all]", lambda _: ["all"])
def _log(sitting: Sitting, how_many: str) -> None:
    """Tell what has happened, in full."""
    match = sitting.match
    first = 0 if how_many == "all" else max(0, len(match.history) - _count(how_many, _LOG_ENTRIES))
    players = sitting.sight.styles.tokens(match.game.graph.seats)
    event_log = render.event_log(match, sitting.viewer, first)
    sitting.terminal.show(screen.news(event_log, players, sitting.terminal.width, whole=True))


@_command("view [SEAT|all]", lambda sitting: [*sitting.seats, render.ALL])
def _view(sitting: Sitting, seat: str) -> None:
    """Look behind the screen; alone, stop looking."""
    sitting.peeking = _one_of(seat, [*sitting.seats, render.ALL]) if seat else None
    sitting.told[sitting.viewer] = len(sitting.match.history)
    if sitting.peeking:
        seen = "everything" if sitting.peeking == render.ALL else f"what {sitting.peeking} sees"
        sitting.remark(f"You see {seen}, until you type :view alone.")
    _show(sitting, "")


@_command("eval EXPRESSION", _topics)
def _eval(sitting: Sitting, expression: str) -> None:
    """Work out an expression, such as count(Player)."""
    try:
        sitting.terminal.say(sitting.sight.value(expression))
    except Hidden as error:
        raise Mistyped(f"{error}; `:view all` looks behind the screen") from None


@_command("set PLACE = VALUE", _topics)
def _set(sitting: Sitting, statement: str) -> None:
    """Change a field, as a scenario's `given` does."""
    sitting.match.edit(statement)
    sitting.undone.clear()


@_command("chance manual|auto", lambda _: ["manual", "auto"])
def _chance(sitting: Sitting, mode: str) -> None:
    """Choose the outcomes of chance yourself, or stop."""
    sitting.match.manual = _one_of(mode, ["manual", "auto"]) == "manual"
    sitting.remark(
        "You choose every outcome of chance, hidden ones too." if sitting.match.manual else "Chance settles itself."
    )


@_command("roll")
def _roll(sitting: Sitting, _: str) -> None:
    """With manual chance, let the dice decide this time."""
    match = sitting.match
    if match.asked != "chance":
        raise Mistyped("no chance step is pending")
    entries = len(match.history)
    sitting.play(match.game.machine.roll(match.position, match.seed, match.history[-1].rolled))
    match.settle()
    match.join(entries)


@_command("bot SEAT [BOT|human]", lambda sitting: [*sitting.seats, HUMAN, "random", "greedy", "mcts"])
def _bot(sitting: Sitting, text: str) -> None:
    """Hand a seat to random, greedy or mcts, or take it back."""
    seat, name = [*text.split(maxsplit=1), OPPONENT][:2]
    player = _one_of(seat, list(sitting.seats))
    (sitting.seats[player],) = checked_seats([name], 1)
    sitting.at_keyboard = sitting.at_keyboard if sitting.at_keyboard in sitting.humans else None
    sitting.paused = False
    sitting.remark(f"{player} is now played by {'a person' if name == HUMAN else name}.")


@_command("auto on|off", lambda _: ["on", "off"])
def _auto(sitting: Sitting, mode: str) -> None:
    """Whether a lone legal move plays itself."""
    sitting.plays_forced = _one_of(mode, ["on", "off"]) == "on"
    sitting.remark(f"A lone legal move now {'plays itself' if sitting.plays_forced else 'waits for you'}.")


@_command("save [FILE]")
def _save(sitting: Sitting, name: str) -> None:
    """Write the game to a file, with its rules."""
    path = _path(name) if name else _unused(sitting, ".json")
    saves.write(sitting.match, path, sitting.notes(path.absolute().parent))
    sitting.terminal.quote(f"Saved. To resume it: {autosaves.resume_command(path)}")


def _unused(sitting: Sitting, ending: str) -> Path:
    paths = (Path(f"{autosaves.file_stem(sitting.match.game.title)}-{number}{ending}") for number in count(1))
    return next(path for path in paths if not path.exists())


@_command("load FILE")
def _load(sitting: Sitting, name: str) -> None:
    """Go on with a saved game instead of this one."""
    opened = saves.read(path := _path(name))
    seats, players = list(sitting.seats.values()), opened.match.game.players
    _set_aside(sitting)
    seats = saved_seats(opened.notes, opened.match.game.players) or [*seats, *[seats[-1]] * players][:players]
    sitting.seat_at(opened.match, seats, Origin.of_save(opened, path), Autosave(path))
    sitting.remark(f"Loaded {path}.")


def _set_aside(sitting: Sitting) -> None:
    sitting.keep()
    if sitting.autosave.path:
        sitting.remark(f"The game as it was is kept; to return to it:\n:load {sitting.autosave.path}")


@_command("reload [GAME]")
def _reload(sitting: Sitting, name: str) -> None:
    """Replay under the edited rules, and say what differs."""
    old, origin = sitting.match, Origin(str(_path(name))) if name else sitting.origin
    recipe, rules = read_recipe(origin.game, origin.variants)
    game = Game(evolve(recipe, players=old.game.players, settings=old.game.recipe.settings), rules)
    replayed = render.replay_under(old, game, sitting.viewer)
    autosave, at_keyboard = sitting.autosave, sitting.at_keyboard
    steps = len(old.history) - 1
    whole = f"Replayed all {counted(steps, 'step')}{'.' if replayed.difference else ', and nothing differs.'}"
    for sentence in filter(None, [f"Reloaded {game.title}.", replayed.difference, replayed.stop or whole]):
        sitting.remark(sentence)
    if replayed.stop:
        _set_aside(sitting)
        autosave = Autosave()
    sitting.seat_at(replayed.match, list(sitting.seats.values()), origin, autosave, saved=False)
    sitting.at_keyboard, sitting.first_news = at_keyboard, len(replayed.match.history)


@_command("scenario [FILE]")
def _scenario(sitting: Sitting, name: str) -> None:
    """Write the game so far as a scenario that passes."""
    path = _path(name) if name else _unused(sitting, ".rules")
    if not name and sitting.sight.sees_all:
        sitting.terminal.quote(scenarios.passing(sitting.match, "The game so far"))
        return
    path = path if path.suffix == ".rules" else Path(f"{path}.rules")
    scenarios.write(sitting.match, path, sitting.origin)
    sitting.terminal.quote(f"Wrote a scenario that passes. To run it: rulewright check {shlex.quote(str(path))}")


@_command("quit")
def _quit(sitting: Sitting, _: str) -> None:
    """Leave. The game is kept, as it always is."""
    raise Quit
