"""The instructions of one kernel function, in LLVM's language: values, memory, lists, loops and raising."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from types import NoneType
from typing import NamedTuple

from rulewright.native.ir.module import UNLIKELY, Module
from rulewright.native.kernels import GaveUp
from rulewright.native.kernels.layout import (
    CAPACITY,
    ITEMS,
    LENGTH,
    LIST_WORDS,
    WORD,
    Register,
    Type,
    is_address,
    item_of,
    laid_out,
    number_of,
    parts_of,
    required,
    words_of,
)

_MAX_LENGTH = 2**40  # More than any heap holds, and too few for a size to overflow.
_POISON = 0xA5
_INLINING = '"function-inline-threshold"="1000"'  # Checks make a function look larger to LLVM than it is.
_MAX_INLINED = 170
"""Lines of a function. To inline longer ones would take half as long again to compile, for no gain in speed."""


class Value(NamedTuple):
    ref: str
    type: Type

    def __str__(self) -> str:
        return f"{llvm_type(self.type)} {self.ref}"


class Place(NamedTuple):
    """Where a value is kept. Places in different `region`s never overlap. The `holder` is an object or a list."""

    address: str
    type: Type
    region: str
    holder: Value | None = None


class Single:
    """The type of a place that keeps a float in 32 bits."""


def llvm_type(type: Type) -> str:
    """A text, such as that of a vector's type, stands for itself."""
    if parts := parts_of(type):
        return f"{{{', '.join(map(llvm_type, parts))}}}"
    return (
        type if isinstance(type, str) else {int: "i64", float: "double", bool: "i1", Single: "float"}.get(type, "ptr")
    )


def result_type(type: Type) -> str:
    """What a function returns: its value, and whether it has raised instead."""
    return f"{{{llvm_type(type)}, i1}}"


def number(value: int) -> Value:
    return Value(str(int(value)), int)


NONE = Value("null", NoneType)


class Emitter:
    """Writes one function of a module."""

    def __init__(self, result: Type, module: Module) -> None:
        self.result, self.module = result, module
        self._names = count()
        self._prologue: list[str] = []
        self._lines: list[str] = []
        self._thrown: dict[type, str] = {}

    def finish(self, name: str, parameters: Sequence[str], linkage: str = "internal") -> None:
        for exception, label in self._thrown.items():
            self.run(f"unreachable\n{label}:")
            self.throw_number(number(number_of(exception)))
        type, listed = result_type(self.result), ", ".join(["ptr %heap", *parameters])
        raising = f"raised:\nret {type} {{{llvm_type(self.result)} poison, i1 true}}"
        inlining = "noinline" if len(self._lines) > _MAX_INLINED else _INLINING
        head = f'define {linkage} {type} @"{name}"({listed}) nounwind {inlining} {{'
        self.module.definitions.append("\n".join([head, *self._prologue, *self._lines, "unreachable", raising, "}"]))

    def run(self, instruction: str) -> None:
        self._lines.append(instruction)

    def emit(self, instruction: str, type: Type = None) -> Value:
        self.run(f"{(name := f'%v{next(self._names)}')} = {instruction}")
        return Value(name, type)

    def op(self, name: str, left: Value, right: Value | int) -> Value:
        """An instruction on two values of one type, as the processor does it."""
        operand = right.ref if isinstance(right, Value) else right
        return self.emit(f"{name} {left}, {operand}", bool if "cmp" in name else left.type)

    def select(self, condition: Value, then: Value, otherwise: Value) -> Value:
        return self.emit(f"select {condition}, {then}, {otherwise}", then.type)

    def intrinsic(self, name: str, result: Type, *operands: Value) -> Value:
        """Calls one of LLVM's own functions."""
        head = f"{llvm_type(result)} @llvm.{name}"
        self.module.declarations[name] = f"declare {head}({', '.join(llvm_type(each.type) for each in operands)})"
        if result != "void":
            return self.emit(f"call {head}({', '.join(map(str, operands))})", result)
        self.run(f"call {head}({', '.join(map(str, operands))})")
        return NONE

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

    def addresses_in(self, value: Value) -> list[Value]:
        return (
            [value]
            if is_address(value.type)
            else [each for part in self.split(value) for each in self.addresses_in(part)]
        )

    # Control

    def label(self) -> str:
        return f"L{next(self._names)}"

    def place(self, label: str) -> None:
        self.run(f"br label %{label}\n{label}:")

    def jump(self, label: str) -> None:
        self.run(f"br label %{label}\n{self.label()}:")

    def jump_if(self, condition: Value, label: str, rarely: bool = False) -> None:
        onward = self.label()
        self.run(f"br {condition}, label %{label}, label %{onward}{f', {UNLIKELY}' * rarely}\n{onward}:")

    def negated(self, condition: Value) -> Value:
        return self.op("xor", condition, 1)

    @contextmanager
    def when(self, condition: Value, rarely: bool = False) -> Iterator[None]:
        then, end = self.label(), self.label()
        self.jump_if(condition, then, rarely)
        self.jump(end)
        self.place(then)
        yield
        self.place(end)

    @contextmanager
    def counting(self, start: Value, stop: Callable[[], Value], step: int = 1) -> Iterator[tuple[Value, str, str]]:
        """A loop up to an end that may move. It gives the counter, and the labels to continue and to break at."""
        counter, top, onward, done = self.variable(start), self.label(), self.label(), self.label()
        self.place(top)
        index = self.load(counter)
        self.jump_if(self.op("icmp sge" if step > 0 else "icmp sle", index, stop()), done)
        yield index, onward, done
        self.place(onward)
        self.store(counter, self.op("add nsw", index, step))
        self.jump(top)
        self.place(done)

    def leave(self, value: Value) -> None:
        type = result_type(self.result)
        self.run(f"ret {type} {self.emit(f'insertvalue {type} zeroinitializer, {value}, 0').ref}\n{self.label()}:")

    def throw_number(self, exception: Value) -> None:
        self.store(self.register(Register.RAISED), exception)
        self.jump("raised")

    def throw_if(self, condition: Value, exception: type) -> None:
        self.jump_if(condition, self._thrown.setdefault(exception, self.label()), rarely=True)

    def present(self, value: Value, exception: type) -> Value:
        """A value that may be optional, as one that is not."""
        if required(value.type) != value.type:
            self.throw_if(self.op("icmp eq", value, NONE), exception)
        return Value(value.ref, required(value.type))

    def call(self, symbol: str, arguments: Sequence[Value], result: Type, attributes: str = "") -> Value:
        """Calls a kernel function. If that raises, so does this one."""
        type, operands = result_type(result), ", ".join(["ptr %heap", *map(str, arguments)])
        pair = self.emit(f'call {type} @"{symbol}"({operands}) {attributes}').ref
        self.jump_if(self.emit(f"extractvalue {type} {pair}, 1", bool), "raised", rarely=True)
        return self.emit(f"extractvalue {type} {pair}, 0", result)

    # Memory

    def slot(self, type: Type, at_first: Value | None = None) -> Place:
        room = f"[{words_of(type)} x i64]" if parts_of(type) else llvm_type(type)
        self._prologue.append(f"{(name := f'%s{next(self._names)}')} = alloca {room}")
        if at_first:
            self._prologue.append(f"store {at_first}, ptr {name}")
        return Place(name, type, "locals")

    def variable(self, value: Value) -> Place:
        self.store(place := self.slot(value.type), value)
        return place

    def word(self, base: str, index: int, type: Type, region: str, holder: Value | None = None) -> Place:
        return Place(self.emit(f"getelementptr inbounds i64, ptr {base}, i64 {index}").ref, type, region, holder)

    def register(self, register: Register, type: Type = int) -> Place:
        return self.word("%heap", int(register), type, register.name)

    def pointer(self, address: Value) -> Value:
        return self.emit(f"inttoptr {address} to ptr", object)

    def address(self, pointer: Value) -> Value:
        return self.emit(f"ptrtoint {pointer} to i64", int)

    def _access(self, place: Place) -> str:
        return f"ptr {place.address}, align 4, {self.module.alias_tag(place.region)}"

    def _parts(self, place: Place) -> list[Place]:
        parts = laid_out(parts_of(place.type))
        return [self.word(place.address, at, type, place.region, place.holder) for at, type in parts]

    def load(self, place: Place) -> Value:
        if parts := self._parts(place):
            return self.join(place.type, list(map(self.load, parts)))
        value = self.emit(f"load {llvm_type(place.type)}, {self._access(place)}", place.type)
        return self.emit(f"fpext {value} to double", float) if place.type is Single else value

    def store(self, place: Place, value: Value) -> None:
        if parts := self._parts(place):
            for part, each in zip(parts, self.split(value), strict=True):
                self.store(part, each)
            return
        if place.holder and is_address(place.type) and place.type is not Single and value.ref != NONE.ref:
            self._check_ages(place.holder, value)
        self.run(f"store {self.single(value) if place.type is Single else value}, {self._access(place)}")

    def single(self, value: Value) -> Value:
        return self.emit(f"fptrunc {value} to float", Single)

    def allocate(self, size: Value, lasting: bool = False) -> Value:
        """The address of so many bytes, a whole number of words. What is `lasting` outlives every `scratch` block."""
        top, ceiling = self.register(Register.TOP), self.register(Register.CEILING)
        low, high = self.load(top), self.load(ceiling)
        self.throw_if(self.op("icmp ugt", size, self.op("sub", high, low)), MemoryError)
        moved = self.op("sub", high, size) if lasting else self.op("add", low, size)
        self.store(ceiling if lasting else top, moved)
        return moved if lasting else low

    def new_words(self, words: Value, lasting: bool = False) -> Value:
        return self.pointer(self.allocate(self.op("mul", words, WORD), lasting))

    def copy_bytes(self, target: Value, source: Value, size: Value) -> None:
        self.intrinsic("memmove.p0.p0.i64", "void", target, source, size, Value("false", bool))

    def set_bytes(self, target: Value, byte: int, size: Value) -> None:
        self.intrinsic("memset.p0.i64", "void", target, Value(str(byte), "i8"), size, Value("false", bool))

    # Scratch blocks. Addresses only rise, so what lies at or above a block's mark was made within it.

    def _older_mark(self, mark: Value) -> Place:
        return self.word(mark.ref, 0, object, "older mark")

    def begin_scratch(self) -> Value:
        """Gives the block's mark."""
        mark, current = self.new_words(number(1)), self.register(Register.MARK, object)
        self.store(self._older_mark(mark), self.load(current))
        self.store(current, mark)
        return mark

    def end_scratch(self, mark: Value) -> None:
        self.store(self.register(Register.MARK, object), self.load(self._older_mark(mark)))
        top = self.register(Register.TOP)
        with self.when(self.op("icmp ne", self.load(self.register(Register.POISON)), 0), rarely=True):
            self.set_bytes(mark, _POISON - 256, self.op("sub", self.load(top), self.address(mark)))
        self.store(top, self.address(mark))
        self.run('fence syncscope("singlethread") seq_cst')  # The memory may next hold another region.

    def is_newer(self, pointer: Value, mark: Value) -> Value:
        """Whether something was made since a mark. What Python has lent lies outside the heap."""
        within = self.op("icmp ult", pointer, self.load(self.register(Register.END, object)))
        return self.op("and", self.op("icmp uge", pointer, mark), within)

    def _check_ages(self, holder: Value, held: Value) -> None:
        """Raises if some block will free what is held, but not its holder."""
        newest = self.load(self.register(Register.MARK, object))
        with self.when(self.op("icmp ult", holder, newest), rarely=True):
            mark, again = self.variable(newest), self.label()
            self.place(again)
            self.throw_if(self.is_newer(held, self.load(mark)), ReferenceError)
            self.store(mark, self.load(self._older_mark(self.load(mark))))
            self.jump_if(self.op("icmp ult", holder, self.load(mark)), again)

    # Lists

    def header(self, items: Value, word: int) -> Place:
        return self.word(items.ref, word, object if word == ITEMS else int, f"list {word}")

    def length(self, items: Value) -> Value:
        return self.load(self.header(items, LENGTH))

    def clamped(self, length: Value) -> Value:
        return self.intrinsic("smin.i64", int, self.intrinsic("smax.i64", int, length, number(0)), number(_MAX_LENGTH))

    def new_list(self, item: Type, length: Value, width: Value | None = None) -> Value:
        """A list whose items hold anything. If their type is not known yet, each takes `width` words."""
        length = self.clamped(length)
        words = self.op("add", self.op("mul", length, width or words_of(item)), LIST_WORDS)
        items = Value(self.new_words(words).ref, list[item])
        self.store(self.header(items, LENGTH), length)
        self.store(self.header(items, CAPACITY), length)
        self.store(self.header(items, ITEMS), Value(self.word(items.ref, LIST_WORDS, None, "").address, object))
        return items

    def within(self, index: Value, length: Value) -> Value:
        """An index that is checked. Only a constant counts from the end, as allowing any slows a search by 5%."""
        from_end = self.op("add", index, length)
        if index.ref.startswith("-"):
            index = from_end
        with self.when(self.op("icmp uge", index, length), rarely=True):
            errors = (number(number_of(each)) for each in (GaveUp, IndexError))
            self.throw_number(self.select(self.op("icmp ult", from_end, length), *errors))
        return index

    def item(self, items: Value, index: Value, is_new: bool = False) -> Place:
        """An item's place. A list that `is_new` is no older than anything that is put in it."""
        type, first = item_of(items.type), self.load(self.header(items, ITEMS))
        address = self.emit(f"getelementptr inbounds [{words_of(type)} x i64], {first}, {index}").ref
        return Place(address, type, f"item {llvm_type(type)}", None if is_new else items)

    def append(self, items: Value, value: Value, has_room: bool = False) -> None:
        length = self.length(items)
        if not has_room:
            with self.when(self.op("icmp eq", length, self.load(self.header(items, CAPACITY))), rarely=True):
                self.call("grow", [items, number(words_of(value.type))], NoneType, "noinline")
        self.store(self.item(items, length, has_room), value)
        self.store(self.header(items, LENGTH), self.op("add", length, 1))

    def write_grow(self) -> None:
        """Writes the function that doubles a list's room. That of a list from before this `scratch` block lasts."""
        items, width = Value("%items", object), Value("%width", int)
        capacity, larger = self.op("add", self.op("shl", self.length(items), 1), 8), self.slot(object)
        older = self.op("icmp ult", items, self.load(self.register(Register.MARK, object)))
        for lasting, condition in ((True, older), (False, self.negated(older))):
            with self.when(condition):
                self.store(larger, self.new_words(self.op("mul", capacity, width), lasting))
        size = self.op("mul", self.op("mul", self.length(items), width), WORD)
        self.copy_bytes(self.load(larger), self.load(self.header(items, ITEMS)), size)
        self.store(self.header(items, ITEMS), self.load(larger))
        self.store(self.header(items, CAPACITY), capacity)
        self.leave(NONE)
        self.finish("grow", [str(items), str(width)])

    # Python's lock

    def _python(self, register: Register, result: str, operand: str = "") -> str:
        return f"call {result} {self.load(self.register(register, object)).ref}({operand})"

    def release_python(self) -> None:
        self.store(self.register(Register.THREAD, object), self.emit(self._python(Register.SAVE_THREAD, "ptr"), object))

    def acquire_python(self) -> None:
        self.run(self._python(Register.RESTORE_THREAD, "void", str(self.load(self.register(Register.THREAD, object)))))

    def poll(self) -> None:
        """Runs Python's signal handlers. The exception that one raises stays set while native code unwinds."""
        self.acquire_python()
        status = self.emit(self._python(Register.CHECK_SIGNALS, "i32"), "i32")
        self.release_python()
        self.throw_if(self.op("icmp ne", status, 0), KeyboardInterrupt)
