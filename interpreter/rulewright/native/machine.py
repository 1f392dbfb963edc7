"""Calls a game's machine code. A state is a string of bytes, which no call changes."""

from __future__ import annotations

import ctypes
import mmap
import struct
from array import array
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from rulewright.native import Unavailable, cache, jit
from rulewright.native.codes import Codebook
from rulewright.native.control import EFFORT_PER_CALL, FULL_FUEL, Control, Stop
from rulewright.native.formats import NUMBER
from rulewright.native.layout import GAMES_ONLY_EXPORTS, INDEX, MAX_VECTOR_BYTES, Layout

if TYPE_CHECKING:
    from rulewright.native.lower.exports import GeneratedCode

Judgement = Literal["result", "guide", "measures"]

_EXPORTS = ("step", "offers", "result", "guide", "measures", "begin_review", "review", "games", "playouts")
_MAX_STATE = 1 << 28


class Totals(NamedTuple):
    """The sums over a batch of playouts."""

    by_seat: tuple[float, ...]
    """The wins, then the values, then the scores."""
    draws: int
    errors: int
    unfinished: int


def generate(layout: Layout, host: jit.Host) -> GeneratedCode:
    """A game's program in LLVM's language."""
    from rulewright.native.lower.exports import write_program  # A game in the cache needs none of `lower`.

    try:
        return write_program(layout, host.has_bmi2)
    except RecursionError:
        raise Unavailable("this game's rules are nested too deeply to compile") from None


def build(layout: Layout, notify: Callable[[str], None] | None) -> cache.Compiled:
    """A game's machine code, from the cache if it is there."""
    graph, host = layout.codebook.graph, jit.host()
    if layout.state.size > _MAX_STATE:
        raise Unavailable("this game's state is too large for native code")
    key = cache.key_of(graph, host, layout.games_only)
    compiled = cache.read(key)
    if compiled is None:
        if notify:
            notify(f"Compiling {graph.title} to native code.")
        source = generate(layout, host)
        try:
            compiled = cache.Compiled(jit.compile_object(source.text, host), source.state_size, source.work_size)
        except RuntimeError as error:
            raise Unavailable(f"LLVM refused the code for this game ({error})") from error
        cache.write(key, compiled)
    return compiled


@lru_cache(maxsize=16)
def _library(object_file: bytes) -> jit.Library:
    return jit.Library(object_file)


class MappedMemory:
    """Zeroed memory that is this process's own even after a fork. Only the pages that are used cost anything."""

    def __init__(self, size: int) -> None:
        try:
            self.bytes = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
        except OSError as error:
            raise Unavailable(f"there is no memory for native code ({error})") from error
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self.bytes))


class Machine:
    """A game's machine code, with the memory that it runs in."""

    def __init__(
        self, codebook: Codebook, notify: Callable[[str], None] | None = None, games_only: bool = False
    ) -> None:
        self.layout = layout = Layout(codebook, games_only)
        compiled = build(layout, notify)
        self.compiled, self.library = compiled, _library(compiled.object_file)
        self._exports = {name: self.library.export(name) for name in (GAMES_ONLY_EXPORTS if games_only else _EXPORTS)}
        self._size, self._record = compiled.state_size, codebook.size
        self._state, self._origin = MappedMemory(self._size + MAX_VECTOR_BYTES), MappedMemory(self._size)
        self._work = MappedMemory(compiled.work_size)
        self._control = memoryview(self._work.bytes)[: NUMBER.size * len(Control)].cast("q")
        self._control[Control.FUEL], self._control[Control.EFFORT] = FULL_FUEL, EFFORT_PER_CALL
        self._fresh_control = self.bytes_at(0, layout.reset_end)
        self._totals = struct.Struct(f"{3 * codebook.graph.players}d")
        self._loaded: bytes | None = None
        self.initial = layout.initial_state(self._size)
        self.effort = 0
        """The steps and passes of loops so far."""

    def asked(self, state: bytes) -> int:
        return INDEX.unpack(state, self.layout.asked)

    def bytes_at(self, offset: int, size: int) -> bytes:
        """A copy of part of the workspace."""
        return self._work.bytes[offset : offset + size]

    def _numbers(self, offset: int, count: int) -> tuple[int, ...]:
        return struct.unpack_from(f"{count}q", self._work.bytes, offset)

    def _call(self, name: str, state: bytes | None = None) -> bool:
        """Calls an export once, and gives whether play stopped."""
        if state is not None and state is not self._loaded:
            self._state.bytes[: self._size] = self._loaded = state
        return bool(self._exports[name](self._state.address, self._work.address) & 1)

    def _reset(self, seed: int = 0) -> memoryview:
        self._work.bytes[: len(self._fresh_control)] = self._fresh_control
        self._control[Control.GENERATOR] = (seed & NUMBER.high) - (seed & -NUMBER.low)
        return self._control

    def _run(self, name: str, state: bytes | None = None) -> tuple[int | None, bytes]:
        """Calls until it no longer yields. Gives why it stopped, if it did, and the records that it logged."""
        control, log = self._control, []
        while True:
            try:
                stopped = self._call(name, state)
            finally:
                self._loaded = state = None
            if logged := control[Control.LOGGED]:
                log.append(self.bytes_at(self.layout.log, logged * self._record))
            self.effort += EFFORT_PER_CALL - control[Control.EFFORT]
            stop = control[Control.STOP] if stopped else None
            if stop != Stop.YIELDED:
                return stop, b"".join(log)
            control[Control.EFFORT], control[Control.LOGGED] = EFFORT_PER_CALL, 0

    def step(self, state: bytes, code: int | None, seed: int = 0, chances: int = 0) -> tuple[int | None, bytes, bytes]:
        """Takes a step if given one, and up to so many more by chance. Gives why it stopped, the state and the log."""
        control = self._reset(seed)
        if code is not None:
            if code < 0 or code.bit_length() > 8 * self._record:
                return Stop.ILLEGAL, state, b""
            chosen, control[Control.GIVEN] = self.layout.chosen, 1
            self._work.bytes[chosen : chosen + self._record] = code.to_bytes(self._record, "little")
        control[Control.CHANCES], control[Control.RECORDING] = chances, 1
        stop, log = self._run("step", state)
        self._loaded = self._state.bytes[: self._size]
        return stop, self._loaded, log

    def offers(self, state: bytes) -> bytes | None:
        """The records of the steps on offer. This, like `weights` and `judge`, is None if native code cannot tell."""
        if self._call("offers", state):
            return None
        return self.bytes_at(self.layout.offers, self._control[Control.OFFERED] * self._record)

    def weights(self, state: bytes) -> Sequence[int] | None:
        if self._call("offers", state):
            return None
        return self._numbers(self.layout.weights, self._control[Control.OFFERED])

    def judge(self, what: Judgement, state: bytes, count: int) -> tuple[int, ...] | None:
        return None if self._call(what, state) else self._numbers(self.layout.row, count)

    def begin_review(self) -> bytes:
        """Clears the tallies, and gives the state at the first step of a game that has one."""
        self._reset()
        self._run("begin_review", self.initial)
        return self._state.bytes[: self._size]

    def review(self, state: bytes, records: bytes) -> bytes | None:
        """Adds some steps to the tallies, and gives the state after them, if it can take them all."""
        self._reset()
        return self._state.bytes[: self._size] if self._replay("review", state, records) is None else None

    def _replay(self, name: str, state: bytes, records: bytes) -> int | None:
        given = array("q", records)
        self._control[Control.INPUT], self._control[Control.WANTED] = (
            given.buffer_info()[0],
            len(records) // self._record,
        )
        return self._run(name, state)[0]

    def _begin_batch(self, origin: bytes, count: int, seed: int, decisions: int, chances: int) -> memoryview:
        control = self._reset(seed)
        self._origin.bytes[:] = origin
        control[Control.ORIGIN], control[Control.WANTED] = self._origin.address, count
        control[Control.MAX_DECISIONS] = min(max(decisions, 0), NUMBER.high)
        control[Control.MAX_CHANCES] = min(max(chances, 0), NUMBER.high)
        return control

    def games(
        self, origin: bytes, seeds: int, output: int, count: int, limits: tuple[int, int], recording: bool
    ) -> bytes:
        """Plays a game for each seed, given the addresses of the seeds and the output. Gives the log.

        The `limits` are on a game's decisions and its chance steps.
        """
        control = self._begin_batch(origin, count, 0, *limits)
        control[Control.INPUT], control[Control.OUTPUT], control[Control.RECORDING] = seeds, output, recording
        return self._run("games")[1]

    def playouts(self, origin: bytes, count: int, seed: int, decisions: int, chances: int) -> Totals | None:
        """Plays random games from a state and sums their results. Gives None if native code gave up."""
        control = self._begin_batch(origin, count, seed, decisions, chances)
        if self._run("playouts")[0] is not None:
            return None
        by_seat = self._totals.unpack_from(self._work.bytes, self.layout.totals)
        return Totals(by_seat, control[Control.DRAWS], control[Control.ERRORS], control[Control.UNFINISHED])
