"""The loop: bots and forced moves play, the position is shown, and a line is read and carried out."""

import contextlib
import shlex
import signal
import sys
import time
from collections.abc import Iterator
from types import FrameType

from rich.text import Text

from rulewright import render
from rulewright.bots.lineup import HUMAN
from rulewright.diagnostics import Error, IllegalMove, PlayError, printable
from rulewright.render.model import Offer
from rulewright.render.styles import prose
from rulewright.repl import autosaves, commands, menus, output, screen, styles
from rulewright.repl.entry import Mistyped, Reader, named, next_words, numbered, placeholder, takes_numbers, usage
from rulewright.repl.layout import wrapped
from rulewright.repl.sitting import Sitting

_SECONDS_BETWEEN_AUTOSAVES = 1.0
"""While bots play, or a script runs. The game is always saved before waiting for anyone."""


class Loop:
    def __init__(self, sitting: Sitting) -> None:
        self.sitting = sitting
        self.terminal = sitting.terminal
        self._result_shown: object = None

    def run(self) -> int:
        """Gives the exit status."""
        status = 0
        try:
            with _leaving_on_signals():
                self._welcome()
                status = self._play()
        except (EOFError, commands.Quit):
            if not self.terminal.interactive and not self.sitting.match.over:
                self.terminal.show(output.position(self.sitting))
                self.terminal.say(f"The game is not over: {self.sitting.match.asked} is to move.")
        finally:
            self.sitting.keep()
            with contextlib.suppress(OSError):
                self._farewell()
        return status

    def _welcome(self) -> None:
        sitting, game, width = self.sitting, self.sitting.match.game, self.terminal.width
        fresh = len(sitting.match.history) == 1
        if fresh and (waiting := autosaves.unfinished(game.title)):
            notice = f"You have an unfinished game of {game.title}. To resume it:\n{autosaves.resume_command(waiting)}"
            if self.terminal.interactive and sitting.humans:
                sitting.remark(notice, "yellow")
            else:
                self.terminal.aside(notice)
        if not self.terminal.interactive or not sitting.humans:
            return
        if fresh:
            self.terminal.show(
                [Text(), styles.strong(printable(game.title)), *wrapped(Text(prose(game.graph.doc)), width)]
            )
        bots = ", ".join(dict.fromkeys(seat for seat in sitting.seats.values() if seat != HUMAN))
        who = f"You play {' and '.join(sitting.humans)}, against {bots}. " if bots else ""
        advice = "Type a move, the start of one, or its number; Tab completes. "
        advice += "For the rules type :help game, for the commands :help, and for advice :hint."
        sitting.remark(who + advice)

    def _farewell(self) -> None:
        if path := self.sitting.autosave.path:
            if not self.sitting.match.over:
                self.terminal.aside(f"The game is saved. To resume it:\n{autosaves.resume_command(path)}")
            elif self.terminal.interactive:
                self.terminal.aside(f"To look back at this game:\nrulewright replay {shlex.quote(str(path))}")

    def _play(self) -> int:
        sitting, terminal = self.sitting, self.terminal
        while True:
            try:
                self._run_on()
                if sitting.match.over and not sitting.humans and not sitting.paused:
                    self._show_result()
                    return 0
                self._take_line()
            except Error as error:
                message = output.worded(sitting, error)
                if not terminal.interactive:
                    where = (
                        f"line {terminal.lines_read}: "
                        if terminal.lines_read and not message.startswith("error")
                        else ""
                    )
                    terminal.aside(message if message.startswith("error") else f"error: {where}{message}")
                    return 1
                sitting.remark(message, "" if "\n" in message else "yellow")
                if isinstance(error, PlayError):
                    sitting.remark("The game is as it was. You can mend the file and :reload, or :undo.")

    def _run_on(self) -> None:
        """Plays whatever needs no person. If that fails, it is paused, so that it does not fail for ever."""
        sitting, match = self.sitting, self.sitting.match
        try:
            while not match.over and not sitting.paused and self._step():
                if not self.terminal.interactive or not sitting.humans:
                    self.terminal.show(output.news(sitting))
                self._keep_if_due()
        except Error:
            sitting.paused = True
            raise

    def _step(self) -> bool:
        sitting, match = self.sitting, self.sitting.match
        player = match.asked or ""
        if player == "chance":
            if not match.manual:
                match.settle()
                sitting.undone.clear()
            return not match.manual
        if sitting.seats[player] != HUMAN:
            bot = sitting.bot(player, sitting.seats[player])
            with self.terminal.busy(f"{player} is thinking") if bot.name != "random" else contextlib.nullcontext():
                move = bot.choose(match)
        elif sitting.skips_forced and len(moves := match.moves()) == 1:
            move = moves[0]
        else:
            return False
        sitting.play(move)
        return True

    def _keep_if_due(self) -> None:
        if time.monotonic() - self.sitting.autosave.written_at > _SECONDS_BETWEEN_AUTOSAVES:
            self.sitting.keep()

    def _take_line(self) -> None:
        sitting, match, terminal = self.sitting, self.sitting.match, self.terminal
        self._keep_if_due() if terminal.more_is_waiting() else sitting.keep()
        if terminal.interactive:
            self._hand_over()
            if sitting.paused and not match.over:
                sitting.remark("Paused. Enter goes on.", styles.FAINT)
            output.situation(sitting)
        else:
            terminal.show(output.news(sitting))
            if match.over:
                self._show_result()
        line = terminal.ask(f"{match.asked or 'over'}> ", self._completions, sitting.at_keyboard or "anyone")
        if line.startswith(commands.SIGNS) or line == "?":
            commands.carry_out(sitting, line)
        elif match.over and (terminal.interactive or line.isdecimal()):
            raise commands.Quit
        elif not line:
            sitting.paused = False
        elif not line.startswith("#") and (move := self._move(line)):
            sitting.play(move)

    def _show_result(self) -> None:
        sitting = self.sitting
        if self._result_shown is not sitting.match.position:
            self._result_shown = sitting.match.position
            scene = render.scene(sitting.match, sitting.viewer)
            self.terminal.show(
                [*output.position(sitting), *screen.result(scene, sitting.captions, self.terminal.width)]
            )

    def _hand_over(self) -> None:
        sitting, asked = self.sitting, self.sitting.match.asked
        following = asked if asked in sitting.humans else None
        if not sitting.takes_turns_to_look or following == sitting.at_keyboard:
            return
        if sitting.at_keyboard or sitting.drawn or sitting.told:
            self.terminal.clear()
            # Remarks were worded for the player who has just left.
            if sitting.at_keyboard and not sitting.paused:
                sitting.remarks.clear()
        sitting.at_keyboard = sitting.drawn = None
        if following:
            self.terminal.ask(f"Pass the keyboard to {following}, then press Enter. ")
        sitting.at_keyboard = following

    def _move(self, line: str) -> str | None:
        """None if the player thinks better of it."""
        sitting, match = self.sitting, self.sitting.match
        if match.asked == "chance":
            outcomes = match.moves()
            counts = not takes_numbers(outcomes)
            return named(line, outcomes) or (counts and numbered(line, outcomes)) or line
        reader = Reader(sitting.mover, scripted=not self.terminal.interactive)
        try:
            offer, words = reader.read(line)
        except IllegalMove as refusal:
            if line.split()[0].casefold() in commands.NAMES:
                raise Mistyped(f"{refusal}. Commands start with a colon: `:{line}`") from None
            raise
        while True:
            move = " ".join([offer.action, *words])
            if reason := reader.refusal(offer, words):
                raise IllegalMove(move, reason)
            if len(words) == len(offer.parameters):
                return move
            if not self.terminal.interactive:
                raise IllegalMove(move, f"it is written `{usage(offer.action, offer.parameters)}`")
            if (more := self._parameter(reader, offer, words)) is None:
                return None
            words = more

    def _parameter(self, reader: Reader, offer: Offer, words: list[str]) -> list[str] | None:
        """Asks until it has a word that leads on. Enter, Ctrl-C or a command gives the move up."""
        sitting, terminal, options = self.sitting, self.terminal, next_words(offer, words)
        scene = render.scene(sitting.match, reader.sight.viewer)
        terminal.show(menus.parameter(sitting.match, scene, offer, words, terminal.width))
        while True:
            prompt = " ".join([offer.action, *words, f"{placeholder(offer.parameters[len(words)])}? "])
            try:
                answer = terminal.ask(prompt, lambda typed: [] if typed else options)
            except KeyboardInterrupt:
                return None
            if answer.startswith(commands.SIGNS):
                commands.carry_out(sitting, answer)
            if not answer or answer.startswith(commands.SIGNS):
                return None
            try:
                chosen = None if takes_numbers(options) else numbered(answer, options)
                more = reader.words(offer, [chosen] if chosen else answer.split(), words)
                if reason := reader.refusal(offer, more):
                    raise Mistyped(reason)
            except Mistyped as error:
                terminal.say(f"{error}. Enter goes back.".replace("?.", "?"), "yellow")
            else:
                return more

    def _completions(self, typed: list[str]) -> list[str]:
        if typed and typed[0].startswith(commands.SIGNS):
            return commands.completions(self.sitting, typed)
        if self.sitting.match.asked == "chance":
            return [] if typed else self.sitting.match.moves()
        return Reader(self.sitting.mover).completions(typed)


@contextlib.contextmanager
def _leaving_on_signals() -> Iterator[None]:
    """So that being told to end, or losing the terminal, saves the game and restores the terminal's modes."""

    def leave(number: int, frame: FrameType | None) -> None:
        sys.exit(128 + number)

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    earlier = [(number, signal.signal(number, leave)) for number in numbers]
    try:
        yield
    finally:
        for number, handler in earlier:
            signal.signal(number, handler)
