"""The instructions of one kernel function, in LLVM's language: values, memory, lists, loops and raising."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from types import NoneType
from typing import NamedTuple

from rulewright.native.kernels.layout import (
    CAPACITY,
    ITEMS,
    LENGTH,
    LIST_WORDS,
    WORD,
    Register,
    Type,
    item_of,
    laid_out,
    number_of,
    parts_of,
    words_of,
)

RARELY = "!prof !0"


class Value(NamedTuple):
    ref: str
    type: Type

    def __str__(self) -> str:
        return f"{llvm_type(self.type)} {self.ref}"


class Place(NamedTuple):
    """Where a value is kept. Places in different `region`s never overlap."""

    address: str
    type: Type
    region: str


def llvm_type(type: Type) -> str:
    if parts := parts_of(type):
        return f"{{{', '.join(map(llvm_type, parts))}}}"
    return {int: "i64", float: "double", bool: "i1"}.get(type, "ptr")


def result_type(type: Type) -> str:
    """What a function returns: its value, and whether it has raised instead."""
    return f"{{{llvm_type(type)}, i1}}"


def number(value: int) -> Value:
    return Value(str(int(value)), int)


NONE = Value("null", NoneType)


class Emitter:
    """Writes one function. `regions` numbers the module's regions of memory."""

    def __init__(self, result: Type, regions: dict[str, int]) -> None:
        self.result, self._regions = result, regions
        self._names = count()
        self._slots: list[str] = []
        self._lines: list[str] = []

    def finish(self, head: str) -> str:
        raising = f"raised:\nret {result_type(self.result)} {{{llvm_type(self.result)} zeroinitializer, i1 true}}"
        return "\n".join([f"define {head} nounwind {{", *self._slots, *self._lines, "unreachable", raising, "}"])

    def run(self, instruction: str) -> None:
        self._lines.append(instruction)

    def emit(self, instruction: str, type: Type = None) -> Value:
        self.run(f"{(name := f'%v{next(self._names)}')} = {instruction}")
        return Value(name, type)

    def forward(self) -> tuple[Value, Callable[[int], None]]:
        """A constant that is not known yet, and the function that gives it its value."""
        value, line = self.emit("", int), len(self._lines) - 1

        def define(constant: int) -> None:
            self._lines[line] += f"add i64 {constant}, 0"

        return value, define

    # Tuples and records

    def join(self, type: Type, parts: Sequence[Value]) -> Value:
        whole = Value("poison", type)
        for at, part in enumerate(parts):
            whole = self.emit(f"insertvalue {whole}, {part}, {at}", type)
        return whole

    def split(self, whole: Value) -> list[Value]:
        return [self.emit(f"extractvalue {whole}, {at}", type) for at, type in enumerate(parts_of(whole.type))]

    # Control

    def label(self) -> str:
        return f"L{next(self._names)}"

    def place(self, label: str) -> None:
        self.run(f"br label %{label}\n{label}:")

    def jump(self, label: str) -> None:
        self.run(f"br label %{label}\n{self.label()}:")

    def jump_if(self, condition: Value, label: str, rarely: bool = False) -> None:
        onward = self.label()
        self.run(f"br {condition}, label %{label}, label %{onward}{f', {RARELY}' * rarely}\n{onward}:")

    def negated(self, condition: Value) -> Value:
        return self.emit(f"xor {condition}, true", bool)

    @contextmanager
    def when(self, condition: Value, rarely: bool = False) -> Iterator[None]:
        then, end = self.label(), self.label()
        self.jump_if(condition, then, rarely)
        self.jump(end)
        self.place(then)
        yield
        self.place(end)

    @contextmanager
    def counting(self, start: Value, stop: Value, step: int = 1) -> Iterator[tuple[Value, str, str]]:
        """A loop over a range. It gives the counter, and the labels to continue and to break at."""
        counter, top, onward, done = self.variable(start), self.label(), self.label(), self.label()
        self.place(top)
        index = self.load(counter)
        self.jump_if(self.emit(f"icmp {'sge' if step > 0 else 'sle'} {index}, {stop.ref}", bool), done)
        yield index, onward, done
        self.place(onward)
        self.store(counter, self.emit(f"add nsw {index}, {step}", int))
        self.jump(top)
        self.place(done)

    def leave(self, value: Value) -> None:
        type = result_type(self.result)
        self.run(f"ret {type} {self.emit(f'insertvalue {type} zeroinitializer, {value}, 0').ref}\n{self.label()}:")

    def throw(self, exception: type) -> None:
        self.store(self.register(Register.RAISED), number(number_of(exception)))
        self.jump("raised")

    def throw_if(self, condition: Value, exception: type) -> None:
        with self.when(condition, rarely=True):
            self.throw(exception)

    def call(self, symbol: str, arguments: Sequence[Value], result: Type, attributes: str = "") -> Value:
        """Calls a kernel function. If that raises, so does this one."""
        type, operands = result_type(result), ", ".join(["ptr %heap", *map(str, arguments)])
        pair = self.emit(f'call {type} @"{symbol}"({operands}) {attributes}').ref
        self.jump_if(self.emit(f"extractvalue {type} {pair}, 1", bool), "raised", rarely=True)
        return self.emit(f"extractvalue {type} {pair}, 0", result)

    def pointer(self, address: Value) -> str:
        return self.emit(f"inttoptr {address} to ptr").ref

    # Memory

    def slot(self, type: Type) -> Place:
        self._slots.append(f"{(name := f'%s{next(self._names)}')} = alloca [{words_of(type)} x i64]")
        return Place(name, type, "locals")

    def variable(self, value: Value) -> Place:
        self.store(place := self.slot(value.type), value)
        return place

    def word(self, base: str, index: int | str, type: Type, region: str) -> Place:
        return Place(self.emit(f"getelementptr inbounds i64, ptr {base}, i64 {index}").ref, type, region)

    def register(self, register: Register, type: Type = int) -> Place:
        return self.word("%heap", int(register), type, register.name)

    def _tag(self, place: Place) -> str:
        return f"!tbaa !{self._regions.setdefault(place.region, 2 + 2 * len(self._regions))}"

    def _parts(self, place: Place) -> list[Place]:
        return [self.word(place.address, at, type, place.region) for at, type in laid_out(parts_of(place.type))]

    def load(self, place: Place) -> Value:
        if parts := self._parts(place):
            return self.join(place.type, list(map(self.load, parts)))
        return self.emit(f"load {llvm_type(place.type)}, ptr {place.address}, {self._tag(place)}", place.type)

    def store(self, place: Place, value: Value) -> None:
        if parts_of(place.type):
            for part, each in zip(self._parts(place), self.split(value), strict=True):
                self.store(part, each)
        else:
            self.run(f"store {value}, ptr {place.address}, {self._tag(place)}")

    def allocate(self, size: Value, lasting: bool = False) -> Value:
        """The address of so many bytes, a whole number of words. What is `lasting` outlives every `scratch` block."""
        top, ceiling = self.register(Register.TOP), self.register(Register.CEILING)
        low, high = self.load(top), self.load(ceiling)
        self.throw_if(self.emit(f"icmp ugt {size}, {self.emit(f'sub {high}, {low.ref}').ref}", bool), MemoryError)
        moved = self.emit(f"sub {high}, {size.ref}" if lasting else f"add {low}, {size.ref}", int)
        self.store(ceiling if lasting else top, moved)
        return moved if lasting else low

    def _words(self, words: Value, lasting: bool = False) -> str:
        return self.pointer(self.allocate(self.emit(f"mul {words}, {WORD}", int), lasting))

    def new_object(self, cls: type, words: int) -> Value:
        address = self._words(number(words))
        self.run(f"store [{words} x i64] zeroinitializer, ptr {address}")
        self.store(self.word(address, 0, int, "class"), number(number_of(cls)))
        return Value(address, cls)

    # Lists

    def header(self, items: Value, word: int) -> Place:
        return self.word(items.ref, word, list if word == ITEMS else int, f"list {word}")

    def length(self, items: Value) -> Value:
        return self.load(self.header(items, LENGTH))

    def new_list(self, item: Type, length: Value, width: Value | None = None) -> Value:
        """A list whose items hold anything. If their type is not known yet, each takes `width` words."""
        length = self.emit(f"call i64 @llvm.smax.i64({length}, i64 0)", int)
        words = self.emit(f"mul {length}, {width.ref if width else words_of(item)}", int)
        items = Value(self._words(self.emit(f"add {words}, {LIST_WORDS}", int)), list[item])
        self.store(self.header(items, LENGTH), length)
        self.store(self.header(items, CAPACITY), length)
        self.store(self.header(items, ITEMS), Value(self.word(items.ref, LIST_WORDS, None, "").address, list))
        return items

    def item(self, items: Value, index: Value, checked: bool = False) -> Place:
        if checked:
            self.throw_if(self.emit(f"icmp uge {index}, {self.length(items).ref}", bool), IndexError)
        type = item_of(items.type)
        first = self.load(self.header(items, ITEMS))
        address = self.emit(f"getelementptr inbounds [{words_of(type)} x i64], {first}, {index}").ref
        return Place(address, type, f"item {llvm_type(type)}")

    def append(self, items: Value, value: Value) -> None:
        length = self.length(items)
        with self.when(self.emit(f"icmp eq {length}, {self.load(self.header(items, CAPACITY)).ref}", bool), True):
            capacity = self.emit(f"add {self.emit(f'shl {length}, 1', int)}, 8", int)
            width = words_of(value.type)
            larger = self._words(self.emit(f"mul {capacity}, {width}", int), lasting=True)
            size = self.emit(f"mul {length}, {WORD * width}", int)
            self.copy_bytes(larger, self.load(self.header(items, ITEMS)).ref, size)
            self.store(self.header(items, ITEMS), Value(larger, list))
            self.store(self.header(items, CAPACITY), capacity)
        self.store(self.item(items, length), value)
        self.store(self.header(items, LENGTH), self.emit(f"add {length}, 1", int))

    def copy_bytes(self, target: str, source: str, size: Value) -> None:
        self.run(f"call void @llvm.memmove.p0.p0.i64(ptr {target}, ptr {source}, {size}, i1 false)")

    # Python's lock

    def _python(self, register: Register, result: str, operand: str = "") -> str:
        return f"call {result} {self.load(self.register(register, list)).ref}({operand})"

    def release_python(self) -> None:
        self.store(self.register(Register.THREAD, list), self.emit(self._python(Register.SAVE_THREAD, "ptr"), list))

    def acquire_python(self) -> None:
        self.run(self._python(Register.RESTORE_THREAD, "void", str(self.load(self.register(Register.THREAD, list)))))

    def poll(self) -> None:
        """Runs Python's signal handlers. The exception that one raises stays set while native code unwinds."""
        self.acquire_python()
        status = self.emit(self._python(Register.CHECK_SIGNALS, "i32")).ref
        self.release_python()
        self.throw_if(self.emit(f"icmp ne i32 {status}, 0", bool), KeyboardInterrupt)
