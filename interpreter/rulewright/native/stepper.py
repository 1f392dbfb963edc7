"""Stepping through a game from Python, with one call of native code for each move. A state is plain bytes."""

from __future__ import annotations

import ctypes
import struct
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from math import prod
from typing import Any, TypeVar

from rulewright.graph.expressions import Field
from rulewright.graph.tensors import tensor_plan
from rulewright.graph.types import Value
from rulewright.native.control import ASKED_CHANCE, ASKED_NOBODY, Control, Stop
from rulewright.native.executable import Executable, MappedMemory
from rulewright.native.formats import NUMBER, Scalar, from_plain
from rulewright.native.layout import INDEX, MAX_VECTOR_BYTES, Layout, spans_of

T = TypeVar("T")

_FLOAT_BYTES = 4
_OBSERVER = int(Control.OBSERVER)
_MAX_TABLE = 1 << 12
_BYTES_REMEMBERED = 1 << 15


class Stepper:
    """A game's machine code with memory of its own. Threads take turns in it, as a race could crash the process."""

    def __init__(self, executable: Executable) -> None:
        self.layout, self.initial, self._library = executable.layout, executable.initial, executable.library
        self._size, self._record = executable.compiled.state_size, executable.layout.codebook.size
        self._offers = self.layout.offers
        self._request = struct.Struct(f"{self._size}sQ3q{self._record}s").pack_into
        self._reply = struct.Struct(f"{self._size}s3q").unpack_from
        state = MappedMemory(self._size + 4 * NUMBER.size + self._record + MAX_VECTOR_BYTES)
        work = MappedMemory(executable.compiled.work_size)
        self._state, self._work, self._lock = state.bytes, work.bytes, threading.Lock()
        self._addresses = ctypes.c_void_p(state.address), ctypes.c_void_p(work.address)
        self._control = memoryview(work.bytes)[: NUMBER.size * len(Control)].cast("q")
        self._export = lru_cache(self._bound)
        self._step = self._export("step")
        if self.layout.encodes:
            row = MappedMemory(_FLOAT_BYTES * tensor_plan(self.layout.codebook.graph).size)
            self._encode, self._floats = self._export("encode"), memoryview(row.bytes).cast("f")
            self._control[Control.OUTPUT] = row.address

    def _bound(self, name: str) -> Callable[[], int]:
        # Without types for its arguments, a call converts nothing.
        return partial(ctypes.CFUNCTYPE(ctypes.c_uint8)(self._library.address(name)), *self._addresses)

    def step(self, state: bytes, record: bytes, seed: int, rolled: int, rolls: int) -> tuple[bytes, int, bytes, int]:
        """Takes the step of a record, which must be on offer or empty, and then at most so many chance steps.

        Those are drawn from a seed of 64 bits, after `rolled` earlier ones. It may take fewer, so that Ctrl-C is heard.
        Gives the state, who is asked, the records on offer, followed at chance by their weights, and the rolls made.
        The state is empty if the rules fail, or native code gives up.
        """
        with self._lock:
            self._request(self._state, 0, state, seed, rolled, rolls, len(record), record)
            if self._step() & 1:
                return b"", 0, b"", 0
            state, asked, offered, made = self._reply(self._state)
            offers = self._work[self._offers : self._offers + offered * self._record]
            if asked == ASKED_CHANCE:
                offers += self._work[self.layout.weights : self.layout.weights + offered * NUMBER.size]
        return state, asked, offers, made

    def judge(self, state: bytes, name: str, count: int) -> tuple[int, ...] | None:
        """The first numbers that an export gives of a state: none if the rules fail, and None if it gives up."""
        with self._lock:
            self._state[: self._size] = state
            if self._export(name)() & 1:
                return None if self._control[Control.STOP] == Stop.GAVE_UP else ()
            return struct.unpack_from(f"{count}q", self._work, self.layout.row)

    def encode(self, state: bytes, seat: int, asks_nobody: bool, copy: Callable[[Any], T]) -> T | None:
        """A copy of the floats that a game which `encodes` writes for a seat from 0; None if it fails or gives up."""
        with self._lock:
            self._state[: self._size] = state
            if asks_nobody:
                self._state[self.layout.asked : self.layout.asked + INDEX.size] = INDEX.pack(ASKED_NOBODY)
            self._control[_OBSERVER] = seat
            return None if self._encode() & 1 else copy(self._floats)


def field_reader(layout: Layout) -> Callable[[bytes], list[Value]]:
    """A function that gives the values of a state's `stored_fields`, as the graph holds values."""
    readers, pattern, end = [], "", 0
    for field, place in layout.fields.items():
        size = place.format.size * prod(spans_of(field.axes))
        pattern, end = f"{pattern}{place.offset - end}x{size}s", place.offset + size
        # Most fields are as they were a step ago.
        readers.append(lru_cache(max(1, _BYTES_REMEMBERED // (size + 256)))(_reader(layout, field)))
    split = struct.Struct(pattern).unpack_from
    return lambda state: [read(data) for read, data in zip(readers, split(state), strict=True)]


def _reader(layout: Layout, field: Field) -> Callable[[bytes], Value]:
    format, spans, texts = layout.fields[field].format, spans_of(field.axes), layout.codebook.texts(field.type)
    count, convert = prod(spans), partial(from_plain, type=field.type, texts=texts)
    split: Callable[[bytes], Sequence[Value]]
    value: Callable[[Value], Value]
    if isinstance(format, Scalar):
        split, value = partial(format.unpack_many, at=0, count=count), convert
    else:
        split, value = struct.Struct(f"{format.size}s" * count).unpack, lambda data: convert(format.unpack(data))
    value = lru_cache(_MAX_TABLE if isinstance(format, Scalar) else max(count, 16))(value)

    def read(data: bytes) -> Value:
        values: Sequence[Value] = tuple(map(value, split(data)))
        for depth in reversed(range(1, len(spans))):
            span = spans[depth]
            values = tuple(values[row * span : (row + 1) * span] for row in range(prod(spans[:depth])))
        return values if spans else values[0]

    return read
