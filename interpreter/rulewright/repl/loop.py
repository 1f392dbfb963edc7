"""The loop: bots and forced moves play, the position is shown, and a line is read and carried out."""

import contextlib
import signal
import sys
import time
from collections.abc import Iterator
from types import FrameType

from rich.text import Text

from rulewright import render
from rulewright.bots.strongest import how_to_get_stronger
from rulewright.diagnostics import Error, IllegalMove, LookaheadError, PlayError, command_line, printable
from rulewright.graph.sight import has_private_knowledge
from rulewright.render.look.styles import prose
from rulewright.render.model import Offer
from rulewright.render.view.sentences import question
from rulewright.repl import commands, menus, output, screen, styles
from rulewright.repl.entry import (
    Mistyped,
    Reader,
    as_shown,
    named,
    next_words,
    numbered,
    placeholder,
    takes_numbers,
    usage,
)
from rulewright.repl.layout import wrapped
from rulewright.repl.session import TerminalSession
from rulewright.session import autosave
from rulewright.session.session import HUMAN

_SECONDS_BETWEEN_AUTOSAVES = 1.0
"""While bots play, or a script runs. The game is always saved before waiting for anyone."""


class Repl:
    """Reads lines and plays a session until it ends."""

    def __init__(self, session: TerminalSession) -> None:
        self.session = session
        self.terminal = session.terminal
        self._result_shown: object = None
        self._shown_to: str | None = None
        self._kept_at = time.monotonic()

    def run(self) -> int:
        """Plays until the input or the game ends, and gives the exit status."""
        status = 0
        try:
            with _leaving_on_signals():
                self._welcome()
                status = self._play()
        except (EOFError, commands.Quit):
            if not self.terminal.interactive and not self.session.match.over:
                self.terminal.show(output.position(self.session))
                asked = question(self.session.view)
                self.terminal.say(f"The game is not over: {self.session.match.asked} is to move. {asked}".strip())
        finally:
            self.session.keep(whole=True)
            with contextlib.suppress(OSError):
                self._farewell()
        return status

    def _welcome(self) -> None:
        session, game, width = self.session, self.session.match.game, self.terminal.width
        fresh = session.length == 1
        if fresh and (waiting := autosave.unfinished(game.title)):
            notice = f"You have an unfinished game of {game.title}. To resume it:\n{autosave.resume_command(waiting)}"
            if self.terminal.interactive and session.humans:
                session.remark(notice, "yellow")
            else:
                self.terminal.aside(notice)
        if not self.terminal.interactive or not session.humans:
            return
        if fresh:
            self.terminal.show(
                [Text(), styles.strong(printable(game.title)), *wrapped(Text(prose(game.graph.doc)), width)]
            )
        bots = ", ".join(dict.fromkeys(seat for seat in session.seats.values() if seat != HUMAN))
        who = f"You play {' and '.join(session.humans)}, against {bots}. " if bots else ""
        advice = "Type a move, the start of one, or its number; Tab completes. "
        advice += "For the rules type :help game, for the commands :help, and for advice :hint."
        session.remark(who + advice)
        if rival := next((player for player, seat in session.seats.items() if seat == session.strongest_bot), None):
            session.remark(how_to_get_stronger(game.graph, f"type :bot {rival} {{}}"))

    def _farewell(self) -> None:
        if path := self.session.storage.path:
            if not self.session.match.over:
                self.terminal.aside(f"The game is saved. To resume it:\n{autosave.resume_command(path)}")
            elif self.terminal.interactive:
                self.terminal.aside(f"To look back at this game:\n{command_line('replay', path)}")

    def _play(self) -> int:
        session, terminal = self.session, self.terminal
        while True:
            try:
                self._run_on()
                if session.match.over and not session.humans and not session.paused:
                    self._show_result()
                    return 0
                self._take_line()
            except Error as error:
                message = output.worded(session, error)
                if not terminal.interactive:
                    where = f"line {terminal.lines_read}: " if terminal.lines_read else ""
                    terminal.aside(message if message.startswith("error") else f"error: {where}{message}")
                    return 1
                session.remark(message, "" if "\n" in message else "yellow")
                if isinstance(error, PlayError):
                    session.remark("The game is as it was. You can mend the file and :reload, or :undo.")
                if isinstance(error, LookaheadError):
                    session.remark("If you go on, that bot shuns the lines that fail.")

    def _run_on(self) -> None:
        """Plays whatever needs no person. If that fails, it is paused, so that it does not fail for ever."""
        session = self.session
        try:
            while not session.match.over and not session.paused and self._step():
                if not self.terminal.interactive or not session.humans:
                    self.terminal.show(output.news(session))
                self._keep_if_due()
        except Error:
            session.paused = True
            raise

    def _step(self) -> bool:
        session, match = self.session, self.session.match
        if match.asked == "chance":
            if not match.manual:
                session.roll()
            return not match.manual
        if bot := session.bot_to_move:
            busy = self.terminal.busy(f"{match.asked} is thinking")
            with busy if bot.name != "random" else contextlib.nullcontext():
                move = bot.advise(match.history, match.seed)[0].move
        elif session.skips_forced and len(moves := match.moves()) == 1:
            move = moves[0]
        else:
            return False
        session.play(move)
        return True

    def _keep_if_due(self) -> None:
        if time.monotonic() - self._kept_at > _SECONDS_BETWEEN_AUTOSAVES:
            self.session.keep()
            self._kept_at = time.monotonic()

    def _take_line(self) -> None:
        session, match, terminal = self.session, self.session.match, self.terminal
        if terminal.more_is_waiting():
            self._keep_if_due()
        else:
            session.keep()
        if terminal.interactive:
            self._hand_over()
            if session.paused and not match.over:
                session.remark("Paused. Enter goes on.", styles.FAINT)
            output.situation(session)
        else:
            terminal.show(output.news(session))
            if match.over:
                self._show_result()
        line = terminal.ask(f"{match.asked or 'over'}> ", self._completions, session.screen.holder or "anyone")
        if line.startswith(commands.SIGNS) or line == "?":
            commands.carry_out(session, line)
        elif match.over and (terminal.interactive or line.isdecimal()):
            raise commands.Quit
        elif not line:
            session.paused = False
        elif not line.startswith("#") and (move := self._move(line)):
            session.play(move)

    def _show_result(self) -> None:
        session = self.session
        if self._result_shown is not session.match.position:
            self._result_shown = session.match.position
            result = screen.result(session.match, session.viewer, session.captions, self.terminal.width)
            self.terminal.show([*output.position(session), *result])

    def _hand_over(self) -> None:
        """Lets the holder read what they have learnt, wipes it, and waits for whoever is to have the keyboard."""
        session, terminal, screen = self.session, self.terminal, self.session.screen
        if session.peeking or not has_private_knowledge(session.match.game.graph):
            return
        if screen.lingers:
            terminal.show([Text(), *output.position(session), *output.news(session)])
            terminal.wait_for_enter(f"That is for {screen.holder} alone. Press Enter to hide it. ")
            screen.cover()
        if screen.awaited or self._shown_to not in (None, screen.holder):
            if self._shown_to or session.drawn or session.told:
                terminal.clear()
            session.drawn = None
        if following := next(iter(screen.awaited), None):
            terminal.wait_for_enter(f"Pass the keyboard to {following}, then press Enter. ")
            screen.take(following)
        if session.remarked_to not in (None, screen.holder):
            session.remarks.clear()
        self._shown_to, session.remarked_to = screen.holder, None

    def _move(self, line: str) -> str | None:
        """The move that a line begins, asking for what it lacks; None if the player thinks better of it."""
        session, match = self.session, self.session.match
        if match.asked == "chance":
            outcomes = match.moves()
            counts = not takes_numbers(outcomes)
            return named(line, outcomes) or (counts and numbered(line, outcomes)) or line
        reader = Reader(session.mover, scripted=not self.terminal.interactive)
        try:
            offer, words = reader.read(line)
        except IllegalMove as refusal:
            if line.split()[0].casefold() in commands.NAMES:
                raise Mistyped(f"{refusal}. Commands start with a colon: `:{line}`") from None
            raise
        while True:
            move, begun = " ".join([offer.action, *words]), self.terminal.interactive and reader.begun(offer, words)
            if not begun and (reason := reader.refusal(offer, words)):
                shown = as_shown(reader.view, [offer.action, *words], True) if self.terminal.interactive else move
                raise IllegalMove(shown, reason)
            if not begun and len(words) == len(offer.parameters):
                return move
            if not self.terminal.interactive:
                raise IllegalMove(move, f"it is written `{usage(offer.action, offer.parameters)}`")
            if (more := self._parameter(reader, offer, words)) is None:
                return None
            words = more

    def _parameter(self, reader: Reader, offer: Offer, words: list[str]) -> list[str] | None:
        """Asks until it has a word that leads on. Enter, Ctrl-C or a command gives the move up."""
        session, terminal, start = self.session, self.terminal, [offer.action, *words]
        begun = reader.begun(offer, words)
        words, cells = (words[:-1], words[-1:]) if begun else (words, [])
        options, scene = begun or next_words(offer, words), render.scene(session.match, reader.view.viewer)
        terminal.show(menus.parameter(session.match, scene, offer, words, options, terminal.width))
        while True:
            prompt = f"{as_shown(reader.view, start, True)} {styles.spelt(placeholder(offer.parameters[len(words)]))}? "
            try:
                answer = terminal.ask(prompt, lambda typed: reader.completions([*start, *typed]))
            except KeyboardInterrupt:
                return None
            if answer.startswith(commands.SIGNS):
                commands.carry_out(session, answer)
            if not answer or answer.startswith(commands.SIGNS):
                return None
            try:
                chosen = None if takes_numbers(options) else numbered(answer, options)
                more = reader.read_on(offer, words, chosen or " ".join([*cells, answer]))
                if not reader.begun(offer, more) and (reason := reader.refusal(offer, more)):
                    raise Mistyped(reason)
            except Mistyped as error:
                terminal.say(f"{error}. Enter goes back.".replace("?.", "?"), "yellow")
            else:
                return more

    def _completions(self, typed: list[str]) -> list[str]:
        if typed and typed[0].startswith(commands.SIGNS):
            return commands.completions(self.session, typed)
        if self.session.match.asked == "chance":
            return [] if typed else self.session.match.moves()
        return Reader(self.session.mover).completions(typed)


@contextlib.contextmanager
def _leaving_on_signals() -> Iterator[None]:
    """Makes an ordinary exit of being told to end or losing the terminal, so that the game is saved."""

    def leave(number: int, frame: FrameType | None) -> None:
        sys.exit(128 + number)

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    earlier = [(number, signal.signal(number, leave)) for number in numbers]
    try:
        yield
    finally:
        for number, handler in earlier:
            signal.signal(number, handler)
