"""Bots that users write: finding them, what they are given, and what to say when they go wrong."""

from __future__ import annotations

import importlib
import importlib.util
import sys
import traceback
from functools import cache, lru_cache, partial
from importlib.machinery import SourceFileLoader
from pathlib import Path
from random import Random
from types import ModuleType
from typing import TYPE_CHECKING, Protocol

from attrs import frozen

from rulewright.diagnostics import Error, did_you_mean, printable, wrong_call
from rulewright.graph.values import Json
from rulewright.runtime.history import Point

_MOVES_SHOWN = 6


class BotError(Error):
    """A user's bot raised an exception, or chose a move that is not legal."""


class _Deferring:
    """What lets a turn make its `view` only once it is read, as that takes longer than all the rest of a move."""

    __slots__ = ("_look",)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name == "view":
                object.__setattr__(self, name, self._look())
            return object.__getattribute__(self, name)


@frozen(kw_only=True)
class Turn(_Deferring):
    """All that a bot is given: who it is, `match.view(player)`, `match.moves()`, and a seeded generator."""

    player: str
    view: Json
    moves: list[str]
    random: Random


class Bot(Protocol):
    """A bot of your own. One that is given by name is made with no arguments, once for each seat of each game."""

    def choose(self, turn: Turn, /) -> str:
        """One of `turn.moves`."""


def bot_class(name: str) -> type[Bot]:
    """The class that `file.py:Class` or `package.module:Class` names."""
    place, _, attribute = name.rpartition(":")
    module = _module(place)
    found = getattr(module, attribute, None)
    if found is None:
        classes = [each for each, value in vars(module).items() if isinstance(value, type) and _chooses(value)]
        hint = did_you_mean(attribute, classes) or (f"its bots are {', '.join(classes)}" if classes else None)
        raise wrong_call(f"`{place}` has no class `{attribute}`", hint)
    if not isinstance(found, type) or not _chooses(found):
        raise wrong_call(f"`{name}` is not a bot", "a bot is a class with a method `choose(self, turn)`")
    return found


def new_bot(name: str) -> Bot:
    made = bot_class(name)
    try:
        return made()
    except (Exception, SystemExit) as error:
        raise _blamed(name, "as it was made", error) from error


def checked_bot(bot: Bot) -> Bot:
    if isinstance(bot, type) or not _chooses(bot):
        hint = 'give a name such as "mcts", or an object with a method `choose(turn)`'
        raise wrong_call(f"{bot!r} is not a bot", hint)
    return bot


@frozen
class UserAgent:
    """A user's bot in one seat of one game."""

    bot: Bot
    name: str

    def choose(self, point: Point, random: Random) -> str:
        """Its move for the player who is asked."""
        seat, moves, may_fail = point.seat, point.moves(), point.machine.graph.secrets
        view = point.view(seat) if may_fail else None  # A `seen by` that fails is no fault of the bot's.
        turn = Turn(player=(player := f"p{seat}"), view=view, moves=moves.copy(), random=random)
        if not may_fail:
            object.__delattr__(turn, "view")
            object.__setattr__(turn, "_look", partial(point.view, seat))
        try:
            move = self.bot.choose(turn)
        except (Exception, SystemExit) as error:
            raise _blamed(self.name, f"choosing for {player}", error) from error
        if isinstance(move, str) and move in moves:
            return move
        legal = ", ".join(moves[:_MOVES_SHOWN]) + " ..." * (len(moves) > _MOVES_SHOWN)
        message = f"the bot `{self.name}` chose {move!r:.200} for {player}, but the legal moves are: {legal}"
        raise BotError(printable(message))


def _chooses(bot: object) -> bool:
    return callable(getattr(bot, "choose", None))


def _module(place: str) -> ModuleType:
    if is_file := place.lower().endswith(".py"):
        try:
            path = _resolved(Path(place).expanduser().absolute())
            found = path.is_file()
        except (OSError, RuntimeError, ValueError):
            found = False
        if not found:
            raise wrong_call(f"there is no file `{place}`")
    elif not all(part.isidentifier() for part in place.split(".")):
        raise wrong_call(f"`{place}` is neither a .py file nor a module", "write my_bot.py:Bot or package.module:Bot")
    try:
        return _file(path) if is_file else importlib.import_module(place)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{place}.".startswith(f"{error.name}."):
            raise wrong_call(
                f"there is no module `{place}`", "a file is named with its ending, as in my_bot.py:Bot"
            ) from None
        raise wrong_call(f"`{place}` cannot be imported: {_described(error)}") from error


_resolved = lru_cache(maxsize=64)(Path.resolve)  # A bot is looked up for each seat of each game.


@cache
def _file(path: Path) -> ModuleType:
    # Under a name of its own, so that a file called random.py hides nothing.
    loader = SourceFileLoader(f"rulewright_bot_{abs(hash(path))}", str(path))
    spec = importlib.util.spec_from_file_location(loader.name, path, loader=loader)
    assert spec
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # As a script can, it may import the files beside it.
    loader.exec_module(module)
    return module


def _blamed(name: str, when: str, error: BaseException) -> BotError:
    return BotError(printable(f"the bot `{name}` failed {when}: {_described(error)}"))


def _described(error: BaseException) -> str:
    """The error, and the outermost file of the user's at the last line that it had reached."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename not in (__file__, importlib.__file__) and not frame.filename.startswith("<frozen")
    ]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    where = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}{': ' * bool(str(error))}{error}{where}"
