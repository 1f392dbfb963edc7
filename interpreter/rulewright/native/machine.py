"""Calls a game's machine code. A state is a string of bytes, which no call changes."""

from __future__ import annotations

import ctypes
import mmap
import struct
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Literal

from rulewright.native import Unavailable, cache, jit
from rulewright.native.codes import Codebook
from rulewright.native.control import FULL_FUEL, SLICE, Control, Stop
from rulewright.native.formats import NUMBER
from rulewright.native.layout import INDEX, OVERHANG, Layout

Judgement = Literal["result", "guide", "measures"]

_REGISTERS = struct.Struct(f"qQ{Control.REVIEWING - Control.RANDOM}q")
_MASK = 2**64 - 1
_LARGEST_STATE = 1 << 28


def build(layout: Layout, notify: Callable[[str], None] | None) -> cache.Compiled:
    """From the cache, if it is there."""
    graph, host = layout.codebook.graph, jit.host()
    if layout.state.size > _LARGEST_STATE:
        raise Unavailable("this game's state is too large for native code")
    # Scores are put down to actions by where they stand in the text, which the graph's digest leaves out.
    key = cache.key_of(graph, host, list(layout.codebook.scoring.values()))
    compiled = cache.read(key)
    if compiled is None:
        from rulewright.native.lower.exports import write_program

        if notify:
            notify(f"Compiling {graph.title} to native code.")
        try:
            source = write_program(layout, host.has_bmi2)
        except RecursionError:
            raise Unavailable("this game's rules are nested too deeply to compile") from None
        compiled = cache.Compiled(jit.compile_object(source.text, host), source.state_size, source.work_size)
        cache.write(key, compiled)
    return compiled


@lru_cache(maxsize=16)
def _library(object_file: bytes) -> jit.Library:
    return jit.Library(object_file)


def _scrambled(seed: int) -> int:
    """So that seeds which are close, or evenly spaced, start far apart."""
    bits = (seed ^ seed >> 32) * 0xBF58476D1CE4E5B9 & _MASK
    return (bits ^ bits >> 29) * 0x94D049BB133111EB & _MASK


class _Memory:
    """Zeroed memory that is this process's own even after a fork. Only the pages that are used cost anything."""

    def __init__(self, size: int) -> None:
        try:
            self.bytes = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
        except OSError as error:
            raise Unavailable(f"there is no memory for native code ({error})") from error
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self.bytes))


class Machine:
    def __init__(self, codebook: Codebook, notify: Callable[[str], None] | None = None) -> None:
        self.layout = layout = Layout(codebook)
        compiled = build(layout, notify)
        self._library = _library(compiled.object_file)
        names = ("step", "offers", "result", "guide", "measures", "begin_review", "games", "playouts")
        self._exports = {name: self._library.export(name) for name in names}
        self._size, self._record = compiled.state_size, codebook.size
        self._state, self._origin = _Memory(self._size + OVERHANG), _Memory(self._size)
        self._work = _Memory(compiled.work_size)
        self._control = memoryview(self._work.bytes)[: NUMBER.size * len(Control)].cast("q")
        self._loaded: bytes | None = None
        self.initial = layout.initial_state(self._size)

    def asked(self, state: bytes) -> int:
        return INDEX.unpack(state, self.layout.asked)

    def bytes_at(self, offset: int, size: int) -> bytes:
        """Some of the workspace."""
        return self._work.bytes[offset : offset + size]

    def _numbers(self, offset: int, count: int) -> tuple[int, ...]:
        return struct.unpack_from(f"{count}q", self._work.bytes, offset)

    def _call(self, name: str, state: bytes | None = None) -> bool:
        """Whether it stopped."""
        if state is not None and state is not self._loaded:
            self._state.bytes[: self._size] = self._loaded = state
        return bool(self._exports[name](self._state.address, self._work.address) & 1)

    def _set_registers(
        self, seed: int, chances: int = 0, given: bool = False, recording: bool = False, reviewing: bool = False
    ) -> None:
        registers = (0, _scrambled(seed), FULL_FUEL, SLICE, 0, chances, given, recording, 0, 0, reviewing)
        _REGISTERS.pack_into(self._work.bytes, 0, *registers)

    def _run(self, name: str, state: bytes | None = None) -> tuple[int, bytes]:
        """Calls until it no longer yields. Gives why it stopped, or 0, and the records of the steps that it logged."""
        control, log, records = self._control, self.layout.log, []
        while True:
            stopped = self._call(name, state)
            self._loaded = state = None
            if logged := control[Control.LOGGED]:
                records.append(self._work.bytes[log : log + logged * self._record])
            if not stopped or control[Control.STOP] != Stop.YIELDED:
                return control[Control.STOP], b"".join(records)
            control[Control.EFFORT], control[Control.LOGGED] = SLICE, 0

    def step(
        self, state: bytes, code: int | None, seed: int = 0, chances: int = 0, reviewing: bool = False
    ) -> tuple[int, bytes, bytes]:
        """Takes a step if given one, and up to so many more by chance. Gives why it stopped, the state and the log."""
        if code is not None:
            if code < 0 or code.bit_length() > 8 * self._record:
                return Stop.ILLEGAL, state, b""
            chosen = self.layout.chosen
            self._work.bytes[chosen : chosen + self._record] = code.to_bytes(self._record, "little")
        self._set_registers(seed, chances, code is not None, True, reviewing)
        stop, log = self._run("step", state)
        self._loaded = self._state.bytes[: self._size]
        return stop, self._loaded, log

    def offers(self, state: bytes) -> bytes | None:
        """The records of the steps on offer. This, like `weights` and `judge`, is None if native code cannot tell."""
        if self._call("offers", state):
            return None
        return self.bytes_at(self.layout.offers, self._control[Control.OFFERED] * self._record)

    def weights(self, state: bytes) -> Sequence[int] | None:
        return (
            None if self._call("offers", state) else self._numbers(self.layout.weights, self._control[Control.OFFERED])
        )

    def judge(self, what: Judgement, state: bytes, count: int) -> tuple[int, ...] | None:
        return None if self._call(what, state) else self._numbers(self.layout.row, count)

    def begin_review(self, state: bytes) -> None:
        self._call("begin_review", state)

    def _begin_batch(self, origin: bytes, games: int, decisions: int, chances: int) -> None:
        control = self._control
        self._origin.bytes[:] = origin
        control[Control.ORIGIN], control[Control.GAMES] = self._origin.address, games
        control[Control.MOST_DECISIONS], control[Control.MOST_CHANCES] = max(decisions, 0), max(chances, 0)
        control[Control.PLAYED] = control[Control.MIDWAY] = control[Control.DRAWS] = control[Control.ERRORS] = 0

    def games(self, origin: bytes, seeds: int, rows: int, count: int, limit: int, recording: bool = False) -> bytes:
        """Fills a row for each seed, given the addresses of both. Gives the log."""
        self._set_registers(0, recording=recording)
        self._begin_batch(origin, count, limit, limit)
        self._control[Control.SEEDS], self._control[Control.ROWS] = seeds, rows
        return self._run("games")[1]

    def playouts(
        self, origin: bytes, count: int, seed: int, decisions: int, chances: int
    ) -> tuple[tuple[float, ...], int, int] | None:
        """The totals, the draws and the errors, unless native code gave up."""
        control, totals = self._control, struct.Struct(f"{2 * self.layout.codebook.graph.players}d")
        self._set_registers(seed)
        self._begin_batch(origin, count, decisions, chances)
        self._work.bytes[self.layout.totals : self.layout.totals + totals.size] = bytes(totals.size)
        self._run("playouts")
        if control[Control.PLAYED] < count:
            return None
        return totals.unpack_from(self._work.bytes, self.layout.totals), control[Control.DRAWS], control[Control.ERRORS]
