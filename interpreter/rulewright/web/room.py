"""Keeps a table going: bots move, the rules are watched, and pages hear of each change.

The table is touched only from the event loop, so requests take turns and need no lock. Bots think in a thread.
"""

import asyncio
import copy
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from functools import lru_cache
from typing import TypeVar

from rulewright.bots.lineup import HUMAN
from rulewright.bots.seats import Advice, Seat
from rulewright.diagnostics import Error
from rulewright.graph.values import Json
from rulewright.session.game import Game
from rulewright.session.match import Match
from rulewright.web.revisions import Revisions
from rulewright.web.table import BOTS, HostedTable, Refused
from rulewright.web.views import Chronicle, view
from rulewright.web.visitors import Visitor

PACE = 0.6
"""The fewest seconds that a bot's move takes, so that people can follow it."""

_LOOK_EVERY = 0.4
_PING_EVERY = 20

Result = TypeVar("Result")


class Room:
    def __init__(self, table: HostedTable, revisions: Revisions, pace: float = PACE) -> None:
        self.table, self.revisions = table, revisions
        self._pace = pace
        self._chronicle = Chronicle()
        self._changed = asyncio.Event()
        self._thinking = asyncio.Lock()
        self._hint: tuple[str, list[Advice]] | None = None
        self._closed = False
        table.on_change = self._wake

    async def run(self) -> None:
        await asyncio.gather(self._play_bots(), self._watch_rules())

    def close(self) -> None:
        self._closed = True
        self._wake()

    async def views(self, visitor: Visitor, log_length: int | None) -> AsyncIterator[Json]:
        """The visitor's view now and after each change, and None now and then to keep the line open."""
        while not self._closed and visitor.role in self.table.paths():
            changed = self._changed
            yield view(visitor, self._chronicle, log_length, self.revisions.latest)
            while not changed.is_set():
                try:
                    await asyncio.wait_for(changed.wait(), _PING_EVERY)
                except TimeoutError:
                    yield None

    def revised_game(self) -> Game | None:
        """That of the rules on disk, if they are sound and differ from those in play."""
        if self.revisions.look(self.table.match.game):
            self._wake()
        return self.revisions.latest.game if self.revisions.latest else None

    async def hint(self) -> list[Advice]:
        stamp = self.table.stamp
        async with self._thinking:
            if stamp == self.table.stamp and not (self._hint and self._hint[0] == stamp):
                match = _detached(self.table.match)
                self._hint = stamp, await _in_thread(lambda: Seat(BOTS[-1], self.table.warn).advise(match))
        if stamp != self.table.stamp or not self._hint:
            raise Refused(409, "The game has moved on.")
        return self._hint[1]

    def _wake(self) -> None:
        changed, self._changed = self._changed, asyncio.Event()
        changed.set()

    async def _watch_rules(self) -> None:
        while True:
            self.revised_game()
            await asyncio.sleep(_LOOK_EVERY)

    async def _play_bots(self) -> None:
        bots: dict[tuple[str, str], Seat] = {}
        match = self.table.match
        while True:
            if match is not self.table.match:
                match, bots = self.table.match, {}
            if not (turn := self._bots_turn()):
                await self._changed.wait()
                continue
            _, player, name = turn
            try:
                if (player, name) not in bots:
                    bots[player, name] = Seat(name, self.table.warn)
                move, _ = await asyncio.gather(self._choice(bots[player, name], match), asyncio.sleep(self._pace))
                if turn == self._bots_turn():
                    self.table.play(move)
            except Error as error:
                if turn == self._bots_turn():
                    reason = str(error) if isinstance(error, Refused) else self.table.failure(error)
                    self.table.trouble = f"The bot in seat {player} cannot move.\n{reason}"
                    self._wake()

    def _bots_turn(self) -> tuple[str, str, str] | None:
        player = self.table.match.asked or ""
        name = self.table.seats.get(player, HUMAN)
        return None if name == HUMAN or self.table.trouble else (self.table.stamp, player, name)

    async def _choice(self, bot: Seat, match: Match) -> str:
        match = _detached(match)
        async with self._thinking:
            return await _in_thread(lambda: bot.choose(match))


def _detached(match: Match) -> Match:
    """A copy for the bots' thread, as a machine serves one thread at a time, and writes its moves into a position."""
    twin = match.copy()
    twin.game = _with_own_machine(match.game)
    twin.history[-1] = twin.history[-1]._replace(position=copy.copy(match.position))
    return twin


@lru_cache(maxsize=2)
def _with_own_machine(game: Game) -> Game:
    return game.for_another_thread()


async def _in_thread(work: Callable[[], Result]) -> Result:
    """Unlike with `asyncio.to_thread`, Ctrl-C need not wait for a long search."""
    future: Future[Result] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
