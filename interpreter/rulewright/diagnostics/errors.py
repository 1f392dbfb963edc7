"""The exceptions that leave rulewright."""

from collections.abc import Iterable

from rulewright.diagnostics.problems import Problem, printable
from rulewright.diagnostics.spans import Source

_MOVES_SHOWN = 12


class Error(Exception):
    """The base of every error that rulewright raises."""


class RulesError(Error):
    """A rules file is wrong. `problems` lists every mistake found."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.problems))


class SettingsError(RulesError):
    """A wrong call: it asks for a game, a number of players or an option that is not to be had."""


class IllegalMove(Error):
    """The rules refuse `move`, for `reason`."""

    def __init__(self, move: str, reason: str) -> None:
        super().__init__(move, reason)
        self.move = move
        self.reason = reason

    def __str__(self) -> str:
        return printable(f"cannot play `{self.move}`: {self.reason}")


class PlayError(Error):
    """The rules failed while playing. `moves` holds the moves and chance outcomes that led there."""

    def __init__(self, problem: Problem, moves: Iterable[str] = ()) -> None:
        self.problem = problem
        self.moves = list(moves)
        super().__init__(problem, self.moves)

    def __str__(self) -> str:
        if not self.moves:
            return str(self.problem)
        earlier = len(self.moves) - _MOVES_SHOWN
        moves = [f"({earlier} earlier steps)"] * (earlier > 0) + self.moves[-_MOVES_SHOWN:]
        return f"{self.problem}\nafter: {printable(', '.join(moves))}"


class LookaheadError(PlayError):
    """The rules fail in a line of play that a bot has tried out. It may give away what that bot's player knows."""


class SaveError(Error):
    """A saved game cannot be written or opened."""


def wrong_call(message: str, hint: str | None = None) -> SettingsError:
    """An error of the caller's, which has no place in any file."""
    return SettingsError([Problem("bad-setting", message, Source("", "").whole, hint)])
