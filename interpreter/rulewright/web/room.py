"""Keeps a table going: bots move, the rules are watched, and pages hear of each change.

The table is touched only from the event loop, so requests take turns and need no lock. Bots think in a thread.
"""

import asyncio
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future
from contextlib import aclosing
from functools import partial
from pathlib import Path
from typing import TypeVar

from watchfiles import awatch

from rulewright.bots.agent import ScoredMove
from rulewright.bots.seats import Seat
from rulewright.diagnostics import Error, LookaheadError
from rulewright.graph.values import Json
from rulewright.render import Viewer
from rulewright.session.game import Game
from rulewright.session.match import Entry
from rulewright.session.reloading import RulesWatcher
from rulewright.web.drawings import current_designs
from rulewright.web.table import HostedTable, Refused
from rulewright.web.views import view
from rulewright.web.visitors import Visitor

PACE = 0.6
"""The fewest seconds that a bot's move takes, so that people can follow it."""

_LOOK_ANYWAY_MS = 3000
"""A folder on another machine sends no events."""

Result = TypeVar("Result")


class Room:
    """A table in the event loop."""

    def __init__(self, table: HostedTable, pace: float = PACE) -> None:
        self.table, self.revisions = table, RulesWatcher(table.origin)
        self._pace = pace
        self._changed = asyncio.Event()
        self._thinking = asyncio.Lock()
        self._hint: tuple[tuple[str, str], list[ScoredMove]] | None = None
        self._designs_version: str | None = None
        self._closed = asyncio.Event()
        table.on_change = self._wake

    async def run(self) -> None:
        await asyncio.gather(self._play_bots(), self._watch_rules())

    def close(self) -> None:
        self._closed.set()
        self._wake()

    async def views(self, visitor: Visitor, log_length: int | None) -> AsyncIterator[Json]:
        """The visitor's view now and after each change. A whole log is sent once, and then what it goes on with."""
        sent: tuple[Entry, Viewer] | None = None
        while not self._closed.is_set() and visitor.role in self.table.paths():
            self.revised_game()  # The game in play may now be one under other rules.
            changed, latest = self._changed, self.table.match.latest
            news = latest.back_to(sent[0].number) if sent and log_length is None else ()
            goes_on, sent = bool(news) and (news[0], visitor.viewer) == sent, (latest, visitor.viewer)
            shown = view(visitor, len(news) - 1 if goes_on else log_length, self.revisions.latest)
            yield shown | {"log_goes_on": goes_on}
            await changed.wait()

    def revised_game(self) -> Game | None:
        """The game of the rules on disk, if they are sound and differ from those in play."""
        if self.revisions.look(self.table.match.game):
            if self.revisions.latest:
                self.table.report = None
            self._wake()
        return self.revisions.latest.game if self.revisions.latest else None

    async def hint(self, bot: str) -> list[ScoredMove]:
        stamp = self.table.stamp
        async with self._thinking:
            if stamp == self.table.stamp and not (self._hint and self._hint[0] == (stamp, bot)):
                self._hint = (stamp, bot), await self._advice(self.table.bot(self.table.match.asked or "", bot))
        if stamp != self.table.stamp or not self._hint:
            raise Refused(409, "The game has moved on.")
        return self._hint[1]

    def _wake(self) -> None:
        changed, self._changed = self._changed, asyncio.Event()
        changed.set()

    def _look(self) -> set[Path]:
        """Takes up any change to the rules or a template, and gives the folders in which the next would show."""
        self.revised_game()
        designs = current_designs(self.table.match.game)
        if self._designs_version not in (None, designs.version):
            self._wake()
        self._designs_version = designs.version
        return self.revisions.folders | {path.parent for path in designs.watched if path.parent.is_dir()}

    async def _watch_rules(self) -> None:
        polls = None
        while not self._closed.is_set():
            folders = self._look()
            changes = awatch(
                *folders,
                watch_filter=None,
                recursive=False,
                rust_timeout=_LOOK_ANYWAY_MS,
                yield_on_timeout=True,
                force_polling=polls,
                stop_event=self._closed,
            )
            try:
                async with aclosing(changes):
                    async for _ in changes:
                        if self._look() != folders:
                            break
            except OSError:  # The system has no watch left, or a folder has just gone.
                polls = True
                await asyncio.sleep(1)

    async def _play_bots(self) -> None:
        table = self.table
        while True:
            turn = self._turn()
            try:
                if table.trouble or not (bot := table.bot_to_move):
                    await self._changed.wait()
                    continue
                advice, _ = await asyncio.gather(self._advice(bot), asyncio.sleep(self._pace))
                if turn == self._turn():
                    table.play(advice[0].move)
            except LookaheadError as error:
                table.caution = f"A bot met an error, and shuns the lines that fail.\n{table.failure(error)}"
                self._wake()
            except Error as error:
                if turn == self._turn():
                    reason = str(error) if isinstance(error, Refused) else table.failure(error)
                    table.trouble = f"The bot in seat {table.match.asked} cannot move.\n{reason}"
                    self._wake()

    def _turn(self) -> object:
        """What must stay the same while a bot thinks, for its move to be played."""
        return self.table.stamp, self.table.seats.get(self.table.match.asked or "")

    def _advice(self, bot: Seat) -> Awaitable[list[ScoredMove]]:
        return _in_thread(partial(bot.advise, self.table.match.history, self.table.match.seed))


async def _in_thread(work: Callable[[], Result]) -> Result:
    """Runs some work in a daemon thread, so that Ctrl-C need not wait for a long search."""
    future: Future[Result] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
