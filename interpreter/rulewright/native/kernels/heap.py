"""Kernels at run time: compiling them, the memory that their objects live in, and proxies of those for Python."""

from __future__ import annotations

import builtins
import ctypes
import hashlib
import inspect
import struct
import sys
from array import array
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from types import NoneType
from typing import Any, ParamSpec, TypeVar, cast

from rulewright.native import cache as disk
from rulewright.native import jit
from rulewright.native.executable import MappedMemory
from rulewright.native.kernels import KERNELS
from rulewright.native.kernels.layout import (
    CAPACITY,
    ITEMS,
    LENGTH,
    LIST_WORDS,
    WORD,
    Register,
    Type,
    fields_of,
    is_record,
    item_of,
    laid_out,
    method_of,
    number_of,
    parts_of,
    signature_of,
    size_of,
    symbol_of,
    words_of,
)

P = ParamSpec("P")
T = TypeVar("T")

HEAP_BYTES = 1 << 30
_ARGUMENT_WORDS = 512
# This kind of call keeps Python's lock, which a kernel then releases, and raises what a signal handler has set.
_ENTRY = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)
_FORMATS = {float: "d", bool: "?7x"}


class _Program:
    """Some kernels as machine code."""

    def __init__(self, classes: tuple[type, ...]) -> None:
        host, modules = jit.host(), [sys.modules[cls.__module__] for cls in classes]
        # A kernel may call any function beside it, and name any constant.
        folders = {Path(inspect.getfile(module)).parent for module in modules}
        sources = [path.read_bytes() for folder in sorted(folders) for path in sorted(folder.glob("*.py"))]
        key = disk.key_of(None, tuple(map(symbol_of, classes)), hashlib.sha256(b"\0".join(sources)).digest(), host)
        if (compiled := disk.read(key)) is None:
            from rulewright.native.kernels.translate import translate

            disk.write(key, compiled := disk.Compiled(jit.compile_object(translate(classes), host, True), 0, 0))
        self._library = jit.Library(compiled.object_file)
        named = [value for module in (builtins, *modules) for value in vars(module).values() if inspect.isclass(value)]
        self.classes = {number_of(cls): cls for cls in (*named, *classes)}
        self.entry = cache(lambda method: _ENTRY(self._library.address(f"enter {symbol_of(method)}")))


_program = cache(_Program)


class Heap:
    """Memory for the objects of kernels, which serves one thread at a time. Raises `Unavailable`.

    Numbers, tuples, records and lists are copied on their way in and out, and an object is reached through a proxy.
    An `array` of words may stand for a list, and is copied faster.
    """

    def __init__(self, classes: Sequence[type] = KERNELS) -> None:
        self._program = _program(tuple(sorted(classes, key=symbol_of)))
        self._memory = MappedMemory(HEAP_BYTES)
        self._start = self._memory.address
        self._registers = memoryview(self._memory.bytes)[: WORD * len(Register)].cast("q")
        self._words = self._start + WORD * len(Register)
        self.clear()
        python = {
            Register.SAVE_THREAD: ctypes.pythonapi.PyEval_SaveThread,
            Register.RESTORE_THREAD: ctypes.pythonapi.PyEval_RestoreThread,
            Register.CHECK_SIGNALS: ctypes.pythonapi.PyErr_CheckSignals,
        }
        for register, function in python.items():
            self._registers[register] = ctypes.cast(function, ctypes.c_void_p).value or 0

    def new(self, cls: Callable[P, T], /, *arguments: P.args, **named: P.kwargs) -> T:
        """A new object of a kernel class."""
        assert isinstance(cls, type) and number_of(cls) in self._program.classes, "its module was imported too late"
        address = self.copy_in(struct.pack("q", number_of(cls)).ljust(WORD * size_of(cls), b"\0"))
        made = _Proxy(self, address, cls)
        if constructor := method_of(cls, "__init__"):
            self.call(constructor, made, *arguments, **named)
        return cast(T, made)

    def clear(self) -> None:
        """Frees every object."""
        self._registers[Register.TOP] = self._words + WORD * _ARGUMENT_WORDS
        self._registers[Register.CEILING] = self._start + HEAP_BYTES - 4096  # Vector loads may pass a state's end.

    def call(self, method: Callable[..., object], *arguments: object, **named: object) -> Any:
        parameters, result = signature_of(method)
        if named or len(arguments) < len(parameters):
            (bound := inspect.signature(method).bind(*arguments, **named)).apply_defaults()
            arguments = bound.args
        self.write(self._words, b"".join(map(self.packed, arguments, parameters.values())))
        self._registers[Register.RAISED] = 0
        self._program.entry(method)(self._start, self._words)
        if raised := self._registers[Register.RAISED]:
            raise self._program.classes[raised]()
        return None if result is NoneType else self.value_at(self._words, result)

    # Memory

    def read(self, address: int, size: int) -> bytes:
        return self._memory.bytes[address - self._start : address - self._start + size]

    def write(self, address: int, data: bytes) -> None:
        self._memory.bytes[address - self._start : address - self._start + len(data)] = data

    def copy_in(self, data: bytes) -> int:
        """The address of a new copy of some bytes."""
        address = self._registers[Register.TOP]
        if address + len(data) + WORD > self._registers[Register.CEILING]:
            raise MemoryError
        self.write(address, data)
        self._registers[Register.TOP] += len(data) + -len(data) % WORD
        return address

    def packed(self, value: Any, type: Type) -> bytes:
        """A value's words."""
        if parts := parts_of(type):
            return b"".join(self.packed(*each) for each in zip(value, parts, strict=True))
        if isinstance(value, _Proxy):
            value = vars(value)["_address"]
        elif value is not None and (item := item_of(type)):
            if isinstance(value, array):
                items = value.tobytes()
            elif item in (int, float):
                items = struct.pack(f"{len(value)}{_FORMATS.get(item, 'q')}", *value)
            else:
                items = b"".join(self.packed(each, item) for each in value)
            length = len(items) // (WORD * words_of(item))
            header = {LENGTH: length, CAPACITY: length, ITEMS: self.copy_in(items)}
            value = self.copy_in(struct.pack(f"{LIST_WORDS}q", *(header[word] for word in range(LIST_WORDS))))
        return struct.pack(_FORMATS.get(type, "q"), value or 0)

    def value_at(self, address: int, type: Type) -> Any:
        if parts := parts_of(type):
            values = [self.value_at(address + WORD * at, part) for at, part in laid_out(parts)]
            return type(*values) if is_record(type) else tuple(values)
        (word,) = struct.unpack("d" if type is float else "q", self.read(address, WORD))
        if type in (int, float, bool):
            return bool(word & 1) if type is bool else word
        if not word:
            return None
        if (item := item_of(type)) is None:
            return _Proxy(self, word, self._program.classes[self.value_at(word, int)])
        length, items = (self.value_at(word + WORD * at, int) for at in (LENGTH, ITEMS))
        if item in (int, float):
            return memoryview(self.read(items, WORD * length)).cast("d" if item is float else "q").tolist()
        return [self.value_at(items + WORD * words_of(item) * at, item) for at in range(length)]


class _Proxy:
    """An object in a heap, with the fields, properties and public methods of its class."""

    _heap: Heap
    _address: int
    _class: type

    def __init__(self, heap: Heap, address: int, cls: type) -> None:
        vars(self).update(_heap=heap, _address=address, _class=cls)

    def __getattr__(self, name: str) -> Any:
        if field := fields_of(self._class).get(name):
            return self._heap.value_at(self._address + WORD * field[0], field[1])
        if (method := method_of(self._class, name)) is None:
            raise AttributeError(name)
        call = partial(self._heap.call, method, self)
        return call() if isinstance(getattr(self._class, name), property) else call

    def __setattr__(self, name: str, value: object) -> None:
        word, type = fields_of(self._class)[name]
        self._heap.write(self._address + WORD * word, self._heap.packed(value, type))
