"""Points of a game on native code. The interpreter replays their steps only for what native code cannot tell."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import Any, TypeVar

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
_MAX_LABELS = 1 << 16
_LISTS_REMEMBERED = 1 << 11
_SHORT_LIST_BYTES = 128
_HEAVY_BYTES = 1 << 13
_HEAVY_BYTES_KEPT = 1 << 24


class Labels(dict[int | bytes, T]):
    """What a function makes of the text of each step, by the step's code or its record."""

    def __init__(self, codebook: Codebook, label: Callable[[str], T]) -> None:
        self._codebook, self._label, self._size = codebook, label, codebook.size
        self._records = re.compile(b".{%d}" % codebook.size, re.DOTALL).findall
        self.of_few = lru_cache(_LISTS_REMEMBERED)(self.of_all)

    def __missing__(self, step: int | bytes) -> T:
        if len(self) > _MAX_LABELS:
            self.clear()
        code = step if isinstance(step, int) else int.from_bytes(step, "little")
        label = self[step] = self._label(self._codebook.text(code))
        return label

    def of_all(self, records: bytes) -> tuple[T, ...]:
        steps = memoryview(records).cast("Q").tolist() if self._size == 8 else self._records(records)
        return tuple(map(self.__getitem__, steps))


class NativeGame:
    """What the points of one compiled game share. `machine` is the interpreter that stands behind them.

    Its replays are `branching` as `History.play` means it.
    """

    def __init__(self, executable: Executable, machine: Machine, branching: bool = False) -> None:
        self.machine, self.stepper, self.branching = machine, Stepper(executable), branching
        self.codebook = executable.layout.codebook
        self.record_size, self.texts = self.codebook.size, Labels(self.codebook, str)
        self._heavy: deque[tuple[NativePoint, int]] = deque()
        self._heavy_bytes = 0

    @cached_property
    def origin(self) -> NativePoint | None:
        """The first point of every game; None if native code cannot reach it."""
        return Source(self, self.stepper.initial, partial(History.start, self.machine)).taking(None)

    def follow(self, history: History) -> NativePoint | None:
        """The same point on native code, given one that has no edits; None if native code cannot reach it."""
        point = self.origin
        for step in history.steps:
            point = point and point.taking(point.moves().index(step))
        if point := point and point.taking(None):  # A point of its own, which the origin is not.
            point.before, point._history = None, history
        return point

    def keep(self, point: NativePoint) -> None:
        """Notes a point whose contents are large. Only the latest such points keep theirs."""
        state, offers = point.restored()
        self._heavy.append((point, size := len(state) + 2 * len(offers)))
        self._heavy_bytes += size
        while self._heavy_bytes > _HEAVY_BYTES_KEPT and len(self._heavy) > 2:
            oldest, size = self._heavy.popleft()
            self._heavy_bytes -= size
            if oldest.before and oldest is not point:
                oldest.contents = oldest._texts = None

    @cached_property
    def fields(self) -> Callable[[bytes], list[Value]]:
        return field_reader(self.stepper.layout)


def native_game(
    machine: Machine, compiles: bool = True, encodes: bool = False, branching: bool = False
) -> NativeGame | None:
    """A game on native code, if that can run here and would be quicker. Unless it `compiles`, only from the cache."""
    try:
        layout = Layout(Codebook(machine.graph), encodes=encodes)
        if layout.state.size > _MAX_STATE_BYTES or not (compiles or is_cached(layout)):
            return None
        executable = Executable(layout.codebook, encodes=encodes)
        return NativeGame(executable, machine, branching) if len(executable.initial) <= _MAX_STATE_BYTES else None
    except Unavailable:
        return None


class NativePoint:
    """A `Point` on native code. The step of a `record`, if any, and chance by a `seed` led to it from the one `before`.

    Its `contents` are its state and its offers, as `Stepper.step` gives them.
    """

    __slots__ = (
        "_history",
        "_texts",
        "before",
        "contents",
        "depth",
        "game",
        "over",
        "record",
        "rolled",
        "seat",
        "seed",
    )

    game: NativeGame
    before: NativePoint | None
    record: bytes
    seed: int | None
    depth: int
    rolled: int
    seat: int | None
    over: bool
    contents: tuple[bytes, bytes] | None
    _texts: tuple[str, ...] | None
    _history: History | None

    @property
    def machine(self) -> Machine:
        return self.game.machine

    # Playing on

    def after(self, step: str | None, seed: int | None = None, limit: int = NO_LIMIT, branching: bool = False) -> Point:
        try:
            index = None if step is None else (self._texts or self.moves()).index(step)
        except ValueError:
            index = self._index_meant(tidied(step))
        return (index != -1 and self.taking(index, seed, limit)) or self.history.after(step, seed, limit, branching)

    def _index_meant(self, step: str) -> int:
        """The index of the step on offer that a text stands for, or -1."""
        texts = self.moves()
        meant = step if step in texts else self.history.in_full(step)
        return texts.index(meant) if meant in texts else -1

    def taking(self, step: int | bytes | None, seed: int | None = None, limit: int = NO_LIMIT) -> NativePoint | None:
        """As `after`, for a step's index among those on offer, or its record. None wherever native code stops."""
        game, depth, rolled = self.game, self.depth, self.rolled
        state, offers = self.contents or self.restored()
        size = game.record_size
        record = offers[step * size : step * size + size] if isinstance(step, int) else step or b""
        if record:
            depth += 1
            if not self.seat:
                rolled += 1
        bits = rolls = 0
        if seed is not None:
            bits, rolls = seed & _SEED_MASK, limit - depth if limit - depth < MAX_CHANCE_STEPS else MAX_CHANCE_STEPS
        state, asked, offers, made = game.stepper.step(state, record, bits, rolled, rolls)
        while made < rolls and asked == ASKED_CHANCE:
            state, asked, offers, more = game.stepper.step(state, b"", bits, rolled + made, rolls - made)
            made += more
        if not state or made == MAX_CHANCE_STEPS:
            return None
        point = NativePoint()
        point.game, point.before, point.record = game, self, record
        point.seed, point.depth, point.rolled = seed, depth + made, rolled + made
        point.seat, point.over = asked + 1 if asked >= 0 else None, asked == ASKED_NOBODY
        point.contents, point._texts, point._history = (state, offers), None, None
        if len(state) + len(offers) > _HEAVY_BYTES:
            game.keep(point)
        return point

    # The past

    def restored(self) -> tuple[bytes, bytes]:
        """Its contents, made again if they were dropped."""
        point, missing = self._back_to(lambda point: point.contents)
        for each in missing:
            again = point.taking(each.record, each.seed, each.depth)
            assert again
            point, each.contents = again, again.contents
            self.game.keep(each)
        assert self.contents
        return self.contents

    @property
    def history(self) -> History:
        if not self._history:
            point, missing = self._back_to(lambda point: point._history or not point.before)
            for each in missing:
                step = self.game.texts[each.record] if each.record else None
                each._history = point.history.after(step, each.seed, each.depth, self.game.branching)
                point = each
        assert self._history
        return self._history

    @property
    def steps(self) -> list[str]:
        first, since = self._back_to(lambda point: point._history or not point.depth)
        steps = [
            *(first.history.steps if first.depth else ()),
            *(self.game.texts[point.record] for point in since if point.record),
        ]
        return steps if len(steps) == self.depth else self.history.steps  # What a seed has drawn is not kept.

    def _back_to(self, has: Callable[[NativePoint], object]) -> tuple[NativePoint, list[NativePoint]]:
        """The nearest point that has something, and the points from there to this one."""
        point, since = self, []
        while not has(point):
            since.append(point)
            assert point.before
            point = point.before
        return point, since[::-1]

    # Questions

    def moves(self) -> list[str]:
        texts = self._texts = self._texts or self.labelled(self.game.texts)
        return [*texts]

    def labelled(self, labels: Labels[T]) -> tuple[T, ...]:
        """The label of each step on offer."""
        offers = (self.contents or self.restored())[1]
        if not self.seat:
            offers = offers[: self._weights_start(offers)]
        return labels.of_few(offers) if len(offers) <= _SHORT_LIST_BYTES else labels.of_all(offers)

    def weights(self) -> list[int]:
        offers = b"" if self.seat else (self.contents or self.restored())[1]
        return memoryview(offers)[self._weights_start(offers) :].cast("q").tolist() if offers else []

    def _weights_start(self, offers: bytes) -> int:
        return len(offers) // (self.game.record_size + NUMBER.size) * self.game.record_size

    def standings(self) -> Standings:
        return self.try_standings() or self.history.standings()

    def try_standings(self) -> Standings | None:
        players, state = self.machine.graph.players, (self.contents or self.restored())[0]
        if not (row := self.game.stepper.judge(state, "result", 3 * players)):
            return self.history.try_standings() if row is None else None
        won = [seat + 1 for seat in range(players) if row[players + seat]]
        return Standings(row[:players], row[2 * players :], tuple(won))

    def encoded(self, seat: int, ended: bool, copy: Callable[[Any], T]) -> T | None:
        """A copy of a seat's observation, with nobody asked if the game has `ended`; None if native code stops."""
        return self.game.stepper.encode((self.contents or self.restored())[0], seat - 1, ended, copy)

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
        self.game, self.depth, self.rolled, self.contents = game, 0, 0, (state, b"")
        self.before, self._history, self._find_history = None, None, find_history

    @property
    def history(self) -> History:
        return self._find_history()
