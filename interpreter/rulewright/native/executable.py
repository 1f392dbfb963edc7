"""A game's machine code: building it, and calling it from Python to play or review whole games."""

from __future__ import annotations

import ctypes
import mmap
import struct
from array import array
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from rulewright.native import Unavailable, cache, jit
from rulewright.native.codes import Codebook
from rulewright.native.control import EFFORT_PER_CALL, FULL_FUEL, Control, Stop
from rulewright.native.formats import NUMBER
from rulewright.native.layout import INDEX, MAX_VECTOR_BYTES, Layout

if TYPE_CHECKING:
    from rulewright.native.lower.exports.writer import GeneratedCode

_MAX_STATE = 1 << 28
_EFFORT_TO_FLATTEN = 4_000_000  # A short run is not worth a second program.
_EFFORT_PER_FLAT_CALL = 8 * EFFORT_PER_CALL  # Its steps are short, and it has no log to fill.


def generate(layout: Layout, host: jit.Host) -> GeneratedCode:
    """A game's program in LLVM's language."""
    from rulewright.native.lower.exports.writer import write_program  # A game in the cache needs none of `lower`.

    try:
        return write_program(layout, host.has_bmi2)
    except RecursionError:
        raise Unavailable("this game's rules are nested too deeply to compile") from None


def _key(layout: Layout) -> str:
    return cache.key_of(layout.codebook.graph, jit.host(), layout.games_only, layout.encodes)


def is_cached(layout: Layout) -> bool:
    return cache.read(_key(layout)) is not None


def build(layout: Layout, notify: Callable[[str], None] | None) -> cache.Compiled:
    """A game's machine code, from the cache if it is there."""
    graph, host = layout.codebook.graph, jit.host()
    if layout.state.size > _MAX_STATE:
        raise Unavailable("this game's state is too large for native code")
    key = _key(layout)
    compiled = cache.read(key)
    if compiled is None:
        if notify:
            notify(f"Compiling {graph.title} to native code.")
        source = generate(layout, host)
        try:
            object_file = jit.compile_object(source.text, host)
        except RuntimeError as error:
            raise Unavailable(f"LLVM refused the code for this game ({error})") from error
        compiled = cache.Compiled(object_file, source.state_size, source.work_size, source.flat_text.encode())
        cache.write(key, compiled)
    return compiled


def _build_flat(text: bytes) -> bytes:
    """The object file of a flattened program."""
    key = cache.key_of(None, jit.host(), text)
    if (compiled := cache.read(key)) is None:
        cache.write(key, compiled := cache.Compiled(jit.compile_object(text.decode(), jit.host()), 0, 0))
    return compiled.object_file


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


class Executable:
    """A game's machine code, with a state and a workspace to run it in. It `starts` if it can reach the first step."""

    def __init__(
        self,
        codebook: Codebook,
        notify: Callable[[str], None] | None = None,
        games_only: bool = False,
        encodes: bool = False,
    ) -> None:
        self.layout = layout = Layout(codebook, games_only, encodes)
        self.compiled = compiled = build(layout, notify)
        self.library = _library(compiled.object_file)
        self._export = lru_cache(self.library.export)
        self._state = MappedMemory(compiled.state_size + MAX_VECTOR_BYTES)
        self._origin, self._work = MappedMemory(compiled.state_size), MappedMemory(compiled.work_size)
        self._control = memoryview(self._work.bytes)[: NUMBER.size * len(Control)].cast("q")
        self.initial = layout.initial_state(compiled.state_size)
        self._bulk_effort = 0
        self.effort = self.instructions = 0
        """The steps and passes of loops so far, and the instructions that were counted."""
        self.starts = self._start("advance")
        self._origin.bytes[:] = self._state.bytes[: compiled.state_size]

    @property
    def asked(self) -> int:
        return INDEX.unpack(self._state.bytes[: self.layout.point], self.layout.asked)

    def bytes_at(self, offset: int, size: int) -> bytes:
        """A copy of part of the workspace."""
        return self._work.bytes[offset : offset + size]

    def _call(self, export: jit.Export) -> bool:
        """Calls an export once, and gives whether play stopped."""
        return bool(export(self._state.address, self._work.address) & 1)

    def _run(self, name: str, registers: dict[Control, int]) -> tuple[int | None, bytes]:
        """Calls until it no longer yields. Gives why it stopped, if it did, and the records that it logged."""
        control, log = self._control, []
        self._work.bytes[: control.nbytes] = bytes(control.nbytes)
        for register, value in {Control.FUEL: FULL_FUEL, **registers}.items():
            control[register] = value
        export, allowed = self._export(name), EFFORT_PER_CALL
        may_flatten = name == "games" and self.compiled.flat_text and not control[Control.RECORDING]
        while True:
            if may_flatten and self._bulk_effort >= _EFFORT_TO_FLATTEN:  # It can take over in the middle of a game.
                export, allowed, may_flatten = self._flat[1], _EFFORT_PER_FLAT_CALL, False
            control[Control.EFFORT], control[Control.LOGGED] = allowed, 0
            stop = control[Control.STOP] if self._call(export) else None
            if logged := control[Control.LOGGED]:
                log.append(self.bytes_at(self.layout.log, logged * self.layout.codebook.size))
            self.effort += (spent := allowed - control[Control.EFFORT])
            self._bulk_effort += spent if may_flatten else 0
            if stop != Stop.YIELDED:
                self.instructions += control[Control.INSTRUCTIONS]
                return stop, b"".join(log)

    @cached_property
    def _flat(self) -> tuple[jit.Library, jit.Export]:
        """The flattened program, and its export for games in bulk."""
        library = _library(_build_flat(self.compiled.flat_text))
        return library, library.export("games")

    def _start(self, name: str) -> bool:
        self._state.bytes[: len(self.initial)] = self.initial
        return self._run(name, {})[0] in (Stop.PAUSED, Stop.OVER)

    def games(self, seeds: int, output: int, count: int, limits: tuple[int, int], recording: bool) -> bytes:
        """Plays a game for each seed, given the addresses of the seeds and the output. Gives the log.

        The `limits` are on a game's decisions and its chance steps.
        """
        decisions, chances = (min(max(limit, 0), NUMBER.high) for limit in limits)
        registers = {
            Control.ORIGIN: self._origin.address,
            Control.INPUT: seeds,
            Control.OUTPUT: output,
            Control.WANTED: count,
            Control.MAX_DECISIONS: decisions,
            Control.MAX_CHANCES: chances,
            Control.RECORDING: recording,
        }
        return self._run("games", registers)[1]

    def begin_review(self) -> bool:
        """Clears the tallies, and goes to the first step of a game. Says whether it could."""
        return self._start("begin_review")

    def review(self, records: bytes) -> bool:
        """Takes some more steps, and adds them to the tallies. Says whether it could take them all."""
        given, count = array("q", records), len(records) // self.layout.codebook.size
        return self._run("review", {Control.INPUT: given.buffer_info()[0], Control.WANTED: count})[0] is None

    def judge(self, name: str, count: int) -> tuple[int, ...] | None:
        """The first numbers that an export gives of the game under review: none if the rules fail.

        It is None if native code gives up.
        """
        if self._call(self._export(name)):
            return None if self._control[Control.STOP] == Stop.GAVE_UP else ()
        return struct.unpack_from(f"{count}q", self._work.bytes, self.layout.row)
