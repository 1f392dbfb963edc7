"""Kernels at run time: compiling them, the memory that their objects live in, and proxies of those for Python."""

from __future__ import annotations

import ctypes
import inspect
import struct
from array import array
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from math import inf
from types import NoneType
from typing import Any, NamedTuple, NoReturn, ParamSpec, TypeVar, cast

from rulewright import resources
from rulewright.native import cache as disk
from rulewright.native import jit
from rulewright.native.executable import MappedMemory
from rulewright.native.kernels import KERNELS, GaveUp
from rulewright.native.kernels.floats import Floats
from rulewright.native.kernels.layout import (
    ITEMS,
    LENGTH,
    LIST_WORDS,
    NUMBERS,
    WORD,
    Function,
    Register,
    Type,
    defaults_of,
    fields_of,
    is_entry,
    is_property,
    is_record,
    item_of,
    laid_out,
    method_of,
    number_of,
    parts_of,
    required,
    signature_of,
    size_of,
    symbol_of,
    words_of,
)

P = ParamSpec("P")
T = TypeVar("T")

HEAP_BYTES = 1 << 30
_OVERHANG = 4096  # Vector loads may pass a state's end.
_ARGUMENT_WORDS = 512
# This kind of call keeps Python's lock, which a kernel then releases, and raises what a signal handler has set.
_ENTRY = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)
_FORMATS = {int: "q", float: "d"}


class _Program:
    """Some kernels as machine code. Only those of this package are kept on disk, as only its source is digested."""

    def __init__(self, classes: tuple[type, ...], host: jit.Host) -> None:
        packages = sorted({tuple(cls.__module__.split(".")[:2]) for cls in classes})
        ours = all(package[0] == "rulewright" for package in packages)
        # A kernel may call any function of its package, and name any constant.
        source = resources.source_digest(*(f"{package[-1]}/**/*.py" for package in packages))
        key = disk.key_of(None, tuple(map(symbol_of, classes)), source, host)
        if not (ours and (compiled := disk.read(key))):
            from rulewright.native.kernels.translate import translate

            compiled = disk.Compiled(jit.compile_object(translate(classes), host, True), 0, 0)
            if ours:
                disk.write(key, compiled)
        self._library = jit.Library(compiled.object_file)
        self.classes = {number_of(cls): cls for cls in classes}
        self.entry = cache(lambda method: _ENTRY(self._library.address(f"enter {symbol_of(method)}")))


_program = cache(_Program)


@cache
def _exception(number: int) -> type[BaseException]:
    classes = [BaseException]
    for cls in classes:  # It grows on the way.
        classes += cls.__subclasses__()
    return next(cls for cls in classes if number_of(cls) == number)


class _Given(NamedTuple):
    """A list or an array of Python's that has been copied in: its words as a value, and its items' bytes."""

    value: Any
    type: Type
    words: bytes
    items: bytes


class Heap:
    """Memory for the objects of kernels, which serves one thread at a time. Raises `Unavailable`.

    An object is reached through a proxy, and all else is copied in and out. What a call changes in a list that it was
    given is copied back. An `array` of words may stand for a list, and is copied faster.
    """

    poisons = False
    """Whether freed memory is overwritten, so that the tests would notice if it were used."""

    def __init__(self, classes: Sequence[type] = KERNELS, host: jit.Host | None = None, size: int = HEAP_BYTES) -> None:
        self._program = _program(tuple(sorted(classes, key=symbol_of)), host or jit.host())
        self._memory = MappedMemory(size)
        self._start = self._memory.address
        self._registers = memoryview(self._memory.bytes)[: WORD * len(Register)].cast("q")
        self._words = self._start + WORD * len(Register)
        self._registers[Register.END] = self._start + size - _OVERHANG
        self._lent: dict[int, object] = {}
        self.era = self._kept_era = object()
        self._first, self._image = self._words + WORD * _ARGUMENT_WORDS, b""
        self.clear()
        self._registers[Register.POISON] = self.poisons
        python = {
            Register.SAVE_THREAD: ctypes.pythonapi.PyEval_SaveThread,
            Register.RESTORE_THREAD: ctypes.pythonapi.PyEval_RestoreThread,
            Register.CHECK_SIGNALS: ctypes.pythonapi.PyErr_CheckSignals,
        }
        for register, function in python.items():
            self._registers[register] = ctypes.cast(function, ctypes.c_void_p).value or 0

    def new(self, cls: Callable[P, T], /, *arguments: P.args, **named: P.kwargs) -> T:
        """A new object of a kernel class."""
        assert isinstance(cls, type)
        if (constructor := method_of(cls, "__init__")) is None:
            return cast(T, self.filled(cls, {}))
        self.call(constructor, made := self._blank(cls, defaults_of(cls)), *arguments, **named)
        return cast(T, made)

    def filled(self, cls: Callable[[], T], fields: Mapping[str, object]) -> T:
        """A new object of a kernel class that has no constructor, with a value for every field."""
        assert isinstance(cls, type)
        if unset := fields_of(cls).keys() - defaults_of(cls) - fields.keys():
            raise TypeError(f"{symbol_of(cls)} needs {', '.join(sorted(unset))}")
        return cast(T, self._blank(cls, {**defaults_of(cls), **fields}))

    def _blank(self, cls: type, fields: Mapping[str, object]) -> _Proxy:
        if number_of(cls) not in self._program.classes or inspect.isabstract(cls):
            raise TypeError(f"{symbol_of(cls)} is abstract, or no kernel of this heap")
        made = _Proxy(self, self.copy_in(struct.pack("q", number_of(cls)).ljust(WORD * size_of(cls), b"\0")), cls)
        for name, value in fields.items():
            setattr(made, name, value)
        return made

    def keep(self) -> None:
        """Has `clear` put back the objects that there are now, as they are now."""
        assert self._registers[Register.CEILING] == self._registers[Register.END], "an older list has grown"
        self._image = self.read(self._first, self._registers[Register.TOP] - self._first)
        self._kept_era, self.era = self.era, object()

    def clear(self) -> None:
        """Frees every object that is not kept. Their proxies then raise `ReferenceError`."""
        self.era = object()
        self.write(self._first, self._image)
        self._registers[Register.TOP] = self._first + len(self._image)
        self._registers[Register.CEILING] = self._registers[Register.END]
        self._lent.clear()

    def bytes_in_use(self) -> int:
        registers = self._registers
        return registers[Register.TOP] - self._start + registers[Register.END] - registers[Register.CEILING]

    def lend(self, *values: Floats | array[int]) -> None:
        """Has kernels use some arrays where they lie, until `clear`. Other heaps may use them at the same time."""
        self._lent.update((id(each), each) for each in values)

    def address_of(self, proxy: _Proxy) -> int:
        if proxy._era is not self.era and proxy._era is not self._kept_era:
            raise ReferenceError("this object has been freed, or is of another heap")
        return proxy._address

    def call(self, method: Function, *arguments: object, **named: object) -> Any:
        (parameters, result), given = signature_of(method), dict[int, _Given]()
        if named or len(arguments) != len(parameters):
            (bound := inspect.signature(method).bind(*arguments, **named)).apply_defaults()
            arguments = tuple(bound.arguments.values())
        self.write(self._words, b"".join(map(partial(self.packed, given=given), arguments, parameters.values())))
        top = self._registers[Register.TOP]
        self._program.entry(method)(self._start, self._words)
        originals = {each.words: each.value for each in given.values()}
        for each in given.values():
            self._copy_back(each, originals, top)
        if raised := self._registers[Register.RAISED]:
            raise _exception(raised)()
        if result is NoneType:
            return None
        return self.unpacked(self.read(self._words, WORD * words_of(result)), result, originals, top)

    # Memory

    def read(self, address: int, size: int) -> bytes:
        if not 0 <= address - self._start <= len(self._memory.bytes):
            return ctypes.string_at(address, size)  # It has been lent.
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

    # Python's values

    def packed(self, value: Any, type: Type, given: dict[int, _Given]) -> bytes:
        """A value's words. What has been `given` before is not copied again, so it is still one list."""
        if id(value) in self._lent:
            if type is Floats:
                return struct.pack("2q", value.numbers.ctypes.data, len(value))
            length = len(value) // words_of(item_of(type))
            return struct.pack("q", self.copy_in(struct.pack("3q", length, length, value.buffer_info()[0])))
        if type is int and value.__class__ is int and -(2**63) <= value < 2**63:
            return struct.pack("q", value)
        if isinstance(value, _Proxy) and required(type) in value._class.__mro__:
            return struct.pack("q", self.address_of(value))
        if type in _FORMATS or (type is bool and value in (False, True)):
            return _packed_numbers([bool(value) if type is bool else value], type)
        if value is None and type != required(type):
            return bytes(WORD)
        if (known := given.get(id(value))) and known.type == required(type):
            return known.words
        if type is Floats and isinstance(value, Floats):
            if any(each.type is Floats and _overlap(value, each.value) for each in given.values()):
                raise TypeError("two views of one array cannot be copied into a kernel")
            items = value.numbers.tobytes()
            words = struct.pack("2q", self.copy_in(items + bytes(WORD)), len(value))
        elif (item := item_of(type)) and isinstance(value, list | array) and not known:
            if isinstance(value, array) and value.typecode == _FORMATS.get(item, "q"):
                items = value.tobytes()
            elif item in _FORMATS:
                items = _packed_numbers(value, item)
            else:
                items = b"".join(self.packed(each, item, given) for each in value)
            length = len(items) // (WORD * words_of(item))
            header = struct.pack("3q", length, length, self._registers[Register.TOP] + WORD * LIST_WORDS)
            words = struct.pack("q", self.copy_in(header + items))
        elif isinstance(value, tuple) and type is not Floats and len(value) == len(parts_of(type)) > 0:
            return b"".join(map(partial(self.packed, given=given), value, parts_of(type)))
        else:
            raise TypeError(f"a kernel needs {type}, not {value!r}")
        given[id(value)] = _Given(value, required(type), words, items)
        return words

    def unpacked(self, words: bytes, type: Type, originals: Mapping[bytes, Any], newest: float) -> Any:
        """A value from its words. A list from before the address `newest` is some object's, so its copy is frozen."""
        if type in NUMBERS:
            return bool(words[0] & 1) if type is bool else struct.unpack(_FORMATS[type], words)[0]
        if type is not Floats and (parts := parts_of(type)):
            spans = ((words[WORD * at : WORD * (at + words_of(part))], part) for at, part in laid_out(parts))
            values = [self.unpacked(*span, originals, newest) for span in spans]
            return type(*values) if is_record(type) else tuple(values)
        if words in originals or not (address := _word(words, 0)):
            return originals.get(words)
        if type is Floats:
            floats = Floats(_word(words, 1))
            floats.numbers.data.cast("B")[:] = self._items(words, type)
            floats.numbers.flags.writeable = address >= newest
            return floats
        if (item := item_of(type)) is None:
            return _Proxy(self, address, self._program.classes[_word(self.read(address, WORD), 0)])
        items = self._unpacked_items(self._items(words, type), item, originals, newest)
        return items if address >= newest else _Frozen(items)

    def _items(self, words: bytes, type: Type) -> bytes:
        if type is Floats:
            return self.read(_word(words, 0), 4 * _word(words, 1))
        header = self.read(_word(words, 0), WORD * LIST_WORDS)
        return self.read(_word(header, ITEMS), WORD * words_of(item_of(type)) * _word(header, LENGTH))

    def _unpacked_items(self, data: bytes, item: Type, originals: Mapping[bytes, Any], newest: float) -> list[Any]:
        if item in _FORMATS:
            return array(_FORMATS[item], data).tolist()
        size = WORD * words_of(item)
        return [self.unpacked(data[at : at + size], item, originals, newest) for at in range(0, len(data), size)]

    def _copy_back(self, given: _Given, originals: Mapping[bytes, Any], newest: int) -> None:
        if (items := self._items(given.words, given.type)) == given.items:
            return
        if given.type is Floats:
            given.value.numbers.data.cast("B")[:] = items
        elif isinstance(given.value, array):
            given.value[:] = array(given.value.typecode, items)
        else:
            given.value[:] = self._unpacked_items(items, item_of(given.type), originals, newest)


def _word(data: bytes, at: int) -> int:
    return int.from_bytes(data[WORD * at : WORD * (at + 1)], "little")


def _packed_numbers(numbers: Sequence[Any], type: Type) -> bytes:
    try:
        return array(_FORMATS.get(type, "q"), numbers).tobytes()
    except OverflowError as error:
        raise GaveUp from error


def _overlap(one: Floats, other: Floats) -> bool:
    import numpy as np

    return bool(np.shares_memory(one.numbers, other.numbers))


class _Frozen(list[Any]):
    """A copy of a list that a kernel holds. A change to it would be lost, so it refuses any."""

    def _refuse(self, *arguments: object, **named: object) -> NoReturn:
        raise TypeError("this is a copy of a kernel's list: assign a new list instead")

    append = extend = insert = remove = pop = clear = sort = reverse = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[type, tuple[list[Any]]]:
        return list, (list(self),)


class _Proxy:
    """An object in a heap, with the fields, properties and public methods of its class."""

    _heap: Heap
    _address: int
    _era: object
    _class: type

    def __init__(self, heap: Heap, address: int, cls: type) -> None:
        vars(self).update(_heap=heap, _address=address, _class=cls, _era=heap.era)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Proxy) and self._address == other._address

    def __hash__(self) -> int:
        return hash(self._address)

    def __getattr__(self, name: str) -> Any:
        if field := fields_of(self._class).get(name):
            words = self._heap.read(self._heap.address_of(self) + WORD * field[0], WORD * words_of(field[1]))
            return self._heap.unpacked(words, field[1], {}, inf)
        if not is_entry(name) or (method := method_of(self._class, name)) is None:
            raise AttributeError(name)
        call = partial(self._heap.call, method, self)
        return call() if is_property(self._class, name) else call

    def __setattr__(self, name: str, value: object) -> None:
        word, type = fields_of(self._class)[name]
        self._heap.write(self._heap.address_of(self) + WORD * word, self._heap.packed(value, type, {}))
