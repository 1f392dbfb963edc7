"""Points of a game on native code. The interpreter replays their steps only for what native code cannot tell."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import TypeVar

from rulewright.graph.types import Value
from rulewright.graph.values import Json
from rulewright.interpreter import EvalError, Machine, Position, Standings, views
from rulewright.native import Unavailable
from rulewright.native.codes import Codebook
from rulewright.native.control import ASKED_CHANCE, ASKED_NOBODY
from rulewright.native.executable import Executable, is_cached
from rulewright.native.formats import NUMBER
from rulewright.native.layout import Layout
from rulewright.native.stepper import Stepper, field_reader
from rulewright.runtime.history import MAX_CHANCE_STEPS, NO_LIMIT, History, Point, tidied

T = TypeVar("T")

_SEED_MASK = 2**64 - 1
_MAX_STATE_BYTES = 1 << 18  # Each step copies the state, whereas the interpreter shares what does not change.
_MAX_TEXTS = 1 << 16
_LISTS_REMEMBERED = 1 << 11
_SHORT_LIST_BYTES = 256
_HEAVY_BYTES = 1 << 13
_HEAVY_BYTES_KEPT = 1 << 24

_Contents = tuple[bytes, bytes, tuple[str, ...]]
"""A state, its offers as `Stepper.step` gives them, and their texts."""


class _Texts(dict[int | bytes, str]):
    """The texts of steps, by their codes or their records."""

    def __init__(self, codebook: Codebook) -> None:
        self._codebook = codebook

    def __missing__(self, step: int | bytes) -> str:
        if len(self) > _MAX_TEXTS:
            self.clear()
        text = self[step] = self._codebook.text(step if isinstance(step, int) else int.from_bytes(step, "little"))
        return text


class NativeGame:
    """What the points of one compiled game share. `machine` is the interpreter that stands behind them."""

    def __init__(self, executable: Executable, machine: Machine) -> None:
        codebook = executable.layout.codebook
        self.machine, self.stepper, self.record_size = machine, Stepper(executable), codebook.size
        self._text = _Texts(codebook).__getitem__
        self._records = re.compile(b".{%d}" % codebook.size, re.DOTALL).findall
        self.remembered_texts = lru_cache(_LISTS_REMEMBERED)(self.texts)
        self._heavy: deque[tuple[NativePoint, int]] = deque()
        self._heavy_bytes = 0

    def follow(self, history: History) -> NativePoint | None:
        """The same point on native code, given one that has no edits; None if native code cannot reach it."""
        point = self.origin
        for step in history.steps:
            point = point and point.stepped(step)
        if point := point and point.stepped(None):
            point.before, point._history = None, history
        return point

    @cached_property
    def origin(self) -> NativePoint | None:
        return Source(self, self.stepper.initial, partial(History.start, self.machine)).stepped(None)

    def texts(self, offers: bytes, at_chance: bool) -> tuple[str, ...]:
        if at_chance:
            offers = offers[: len(offers) // (self.record_size + NUMBER.size) * self.record_size]
        steps = memoryview(offers).cast("Q").tolist() if self.record_size == NUMBER.size else self._records(offers)
        return tuple(map(self._text, steps))

    def keep(self, point: NativePoint, size: int) -> None:
        """Notes a point whose contents are large. Only the latest such points keep theirs."""
        self._heavy.append((point, size))
        self._heavy_bytes += size
        while self._heavy_bytes > _HEAVY_BYTES_KEPT and len(self._heavy) > 2:
            oldest, size = self._heavy.popleft()
            self._heavy_bytes -= size
            if oldest.before:
                oldest.contents = None

    @cached_property
    def fields(self) -> Callable[[bytes], list[Value]]:
        return field_reader(self.stepper.layout)


def native_game(machine: Machine, compiles: bool = True) -> NativeGame | None:
    """A game on native code, if that can run here and would be quicker. Unless it `compiles`, only from the cache."""
    try:
        layout = Layout(Codebook(machine.graph))
        if layout.state.size > _MAX_STATE_BYTES or not (compiles or is_cached(layout)):
            return None
        executable = Executable(layout.codebook)
        return NativeGame(executable, machine) if len(executable.initial) <= _MAX_STATE_BYTES else None
    except Unavailable:
        return None


class NativePoint:
    """A `Point` on native code, which `step` and then chance by `seed` have led to from the point `before`."""

    __slots__ = ("_history", "before", "contents", "depth", "game", "over", "rolled", "seat", "seed", "step")

    game: NativeGame
    before: NativePoint | None
    step: str | None
    seed: int | None
    depth: int
    rolled: int
    seat: int | None
    over: bool
    contents: _Contents | None
    _history: History | None

    @property
    def machine(self) -> Machine:
        return self.game.machine

    def after(self, step: str | None, seed: int | None = None, limit: int = NO_LIMIT, branching: bool = False) -> Point:
        if point := self.stepped(step, seed, limit):
            return point
        if step is not None and step not in self.moves():
            meant = tidied(step) if tidied(step) in self.moves() else self.history.in_full(tidied(step))
            point = self.stepped(meant, seed, limit)
        return point or self.history.after(step, seed, limit, branching)

    def stepped(self, step: str | None, seed: int | None = None, limit: int = NO_LIMIT) -> NativePoint | None:
        """As `after`, but None for a step that is not on offer as it is written, and wherever native code stops."""
        game, depth, rolled, record = self.game, self.depth, self.rolled, b""
        state, offers, texts = self.contents or self.restored()
        if step is not None:
            try:
                start = texts.index(step) * game.record_size
            except ValueError:
                return None
            record, depth = offers[start : start + game.record_size], depth + 1
            if not self.seat:
                rolled += 1
        bits, rolls = 0, 0
        if seed is not None:
            bits, rolls = seed & _SEED_MASK, limit - depth if limit - depth < MAX_CHANCE_STEPS else MAX_CHANCE_STEPS
        state, asked, offers, made = game.stepper.step(state, record, bits, rolled, rolls)
        while asked == ASKED_CHANCE and made < rolls:
            state, asked, offers, more = game.stepper.step(state, b"", bits, rolled + made, rolls - made)
            made += more
        if not state or made == MAX_CHANCE_STEPS:
            return None
        spell = game.remembered_texts if len(offers) <= _SHORT_LIST_BYTES else game.texts
        point = NativePoint()
        point.game, point.before, point.step = game, self, step
        point.seed, point.depth, point.rolled = seed, depth + made, rolled + made
        point.seat, point.over = asked + 1 if asked >= 0 else None, asked == ASKED_NOBODY
        point.contents, point._history = (state, offers, spell(offers, asked == ASKED_CHANCE)), None
        if len(state) + len(offers) > _HEAVY_BYTES:
            game.keep(point, len(state) + 2 * len(offers))
        return point

    def restored(self) -> _Contents:
        """Its contents, made again if they were dropped."""
        point, missing = self._back_to(lambda point: point.contents)
        for each in missing:
            again = point.stepped(each.step, each.seed, each.depth)
            assert again
            point = again
        if missing:
            self.contents = point.contents
            self.game.keep(self, sum(map(len, self.restored()[:2])))
        assert self.contents
        return self.contents

    @property
    def history(self) -> History:
        if not self._history:
            point, missing = self._back_to(lambda point: point._history or not point.before)
            for each in missing:
                each._history = point.history.after(each.step, each.seed, each.depth)
                point = each
        assert self._history
        return self._history

    def _back_to(self, has: Callable[[NativePoint], object]) -> tuple[NativePoint, list[NativePoint]]:
        """The nearest point that has something, and the points from there to this one."""
        point, since = self, []
        while not has(point):
            since.append(point)
            assert point.before
            point = point.before
        return point, since[::-1]

    def moves(self) -> list[str]:
        return [*(self.contents or self.restored())[2]]

    def weights(self) -> list[int]:
        if self.seat or self.over:
            return []
        _, offers, texts = self.contents or self.restored()
        return memoryview(offers)[len(texts) * self.game.record_size :].cast("q").tolist()

    def standings(self) -> Standings:
        players, state = self.machine.graph.players, (self.contents or self.restored())[0]
        if (row := self.game.stepper.judge(state, "result", 3 * players)) is None:
            return self.history.standings()
        won = [seat + 1 for seat in range(players) if row[players + seat]]
        return Standings(row[:players], row[2 * players :], tuple(won))

    def view(self, seat: int | None) -> Json:
        return self.read(views.view_json, seat)

    def read(self, reader: Callable[..., T], *arguments: object) -> T:
        game = self.game
        fields = game.machine.evaluator.layout.holding(game.fields((self.contents or self.restored())[0]))
        position = Position(fields, (), self.seat, self.standings() if self.over else None)
        try:
            return reader(game.machine, position, *arguments)
        except EvalError:
            return self.history.read(reader, *arguments)


class Source(NativePoint):
    """A state from elsewhere, with a way to find its history. Its `after(None)` is a whole point, at a depth of 0."""

    def __init__(self, game: NativeGame, state: bytes, find_history: Callable[[], History]) -> None:
        self.game, self.depth, self.rolled, self.contents = game, 0, 0, (state, b"", ())
        self.before, self._history, self._find_history = None, None, find_history

    @property
    def history(self) -> History:
        return self._find_history()
