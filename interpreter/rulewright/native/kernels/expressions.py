"""The expressions of one kernel function, with its locals and the places that it assigns to.

Whatever is outside the subset raises a plain `TypeError` that says why, and `translating` adds where.
"""

import ast
import builtins
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import GenericAlias, NoneType
from typing import Any, NamedTuple

from rulewright.native.kernels import arithmetic, arrays
from rulewright.native.kernels.emitter import NONE, Emitter, Place, Single, Value, number
from rulewright.native.kernels.floats import Floats
from rulewright.native.kernels.layout import (
    LENGTH,
    Function,
    Type,
    body_of,
    fields_of,
    is_address,
    is_property,
    is_record,
    item_of,
    number_of,
    parts_of,
    required,
    symbol_of,
    words_of,
)

UNKNOWN = object()


class Refused(TypeError):
    """Source that is not in the subset, with its line."""


class Local(NamedTuple):
    """A variable, and the `number_of` the exception that reading it raises, or 0. LLVM drops what is known."""

    place: Place
    fault: Place


class Expressions(ABC):
    """Translates expressions. Types flow forward from the annotations, and a local has the type of its first value."""

    def __init__(self, function: Function, code: Emitter, classes: Sequence[type]) -> None:
        self.function, self.code, self.classes = function, code, classes
        self.locals: dict[str, Local] = {}
        self.unchecked, tree = hasattr(function, "unchecked"), body_of(function)
        self._assigned = {
            each.id for each in ast.walk(tree) if isinstance(each, ast.Name) and type(each.ctx) is ast.Store
        }

    @abstractmethod
    def call(self, node: ast.Call) -> Value: ...

    @abstractmethod
    def method_call(self, node: ast.Call, owner: Value, name: str) -> Value: ...

    @contextmanager
    def translating(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        try:
            yield
        except Refused:
            raise
        except (TypeError, ArithmeticError, LookupError, ValueError) as error:
            line, text = self.function.__code__.co_firstlineno + node.lineno - 1, ast.unparse(node).partition("\n")[0]
            raise Refused(f"{symbol_of(self.function)}, line {line}: `{text}` {error}") from error

    # Constants and conversions

    def static(self, node: ast.expr) -> Any:
        """The value of an expression that names only constants, classes and functions; else `UNKNOWN`."""
        for each in ast.walk(node):
            if isinstance(each, ast.Call | ast.List | ast.ListComp):
                return UNKNOWN
            known = isinstance(each, ast.Name) and (each.id in self.function.__globals__ or each.id in vars(builtins))
            if isinstance(each, ast.Name) and (each.id in self._assigned or each.id in self.locals or not known):
                return UNKNOWN
        return eval(compile(ast.Expression(node), "kernel", "eval"), self.function.__globals__)

    def constant(self, value: object) -> Value:
        match value:
            case None:
                return NONE
            case bool():
                return Value(str(value).lower(), bool)
            case int() if -(2**63) <= value < 2**63:
                return number(value)
            case float():
                return Value(f"0x{struct.pack('>d', value).hex()}", float)
            case tuple() if value:
                return self.joined(list(map(self.constant, value)), type(value) if hasattr(value, "_fields") else None)
        raise TypeError("is no number of 64 bits")

    def joined(self, parts: Sequence[Value], type: Type = None) -> Value:
        """A tuple or a record of some type, or else a tuple of the parts' own types."""
        type = type or GenericAlias(tuple, tuple(part.type for part in parts))
        if len(parts) != len(parts_of(type)):
            raise TypeError(f"has {len(parts)} parts, where {type} is needed")
        return self.code.join(type, list(map(self.converted, parts, parts_of(type))))

    def unpacked(self, value: Value) -> list[Value]:
        return [] if value.type is Floats else self.code.split(value)

    def converted(self, value: Value, type: Type) -> Value:
        """A value as a wider type. An int is no float, as Python would go on computing with it as an int."""
        own, wanted = required(value.type), required(type := float if type is Single else type)
        if (own, wanted) == (bool, int):
            return arithmetic.widened(self.code, value, int)
        if own != wanted and isinstance(wanted, GenericAlias) and parts_of(wanted):
            return self.joined(self.unpacked(value), wanted)
        inherits = wanted in self.classes and own in self.classes and issubclass(own, wanted)
        if own == wanted or inherits or (own is NoneType and wanted != type):
            return Value((self.code.present(value, TypeError) if wanted == type else value).ref, type)
        raise TypeError(
            f"is {value.type}, where {type} is needed" + ": write a float" * ((own, wanted) == (int, float))
        )

    def _common_type(self, one: Type, other: Type) -> Type:
        if {one, other} == {bool, int} or not is_address(one):
            return int if one != other and one is bool else one
        some, *rest = [required(each) for each in (one, other) if each is not NoneType] or [NoneType]
        if rest and some in self.classes:
            some = next((base for base in some.__mro__ if base in getattr(rest[0], "__mro__", ())), some)
        optional = any(each is NoneType or each != required(each) for each in (one, other))
        return some | None if optional and is_address(some) else some

    # Locals and other places

    def declare(self, name: str, type: Type) -> None:
        if name not in self.locals:
            self.locals[name] = Local(self.code.slot(type), self.code.slot(int, number(number_of(UnboundLocalError))))

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Tuple(targets):
                if len(parts := self.unpacked(value)) != len(targets):
                    raise TypeError(f"cannot unpack {value.type} into {len(targets)}")
                for each, part in zip(targets, parts, strict=True):
                    self.assign(each, part)
            case ast.Name(name):
                self.declare(name, value.type)
                self.code.store(self.locals[name].place, self.converted(value, self.locals[name].place.type))
                self.code.store(self.locals[name].fault, number(0))
            case _:
                place = self.locate(target)()
                self.code.store(place, self.converted(value, place.type))

    def type_of(self, target: ast.expr) -> Type:
        """The type of a target, if it has one yet: an empty list takes it."""
        match target:
            case ast.Name(name) if name in self.locals:
                return self.locals[name].place.type
            case ast.Tuple(targets):
                return GenericAlias(tuple, tuple(map(self.type_of, targets)))
            case ast.Subscript(items):
                return item_of(self.type_of(items))
            case ast.Attribute(owner, name) if (cls := required(self.type_of(owner))) in self.classes:
                return fields_of(cls).get(name, (0, None))[1]
        return None

    def locate(self, node: ast.expr) -> Callable[[], Place]:
        """Evaluates the parts of a target once. Its place is then found at each use, as a list may have moved."""
        match node:
            case ast.Name(name) if name in self.locals:
                if name in self._assigned:  # Any other is a parameter, which keeps its value.
                    fault = self.code.load(self.locals[name].fault)
                    with self.code.when(self.code.op("icmp ne", fault, 0), rarely=True):
                        self.code.throw_number(fault)
                return lambda: self.locals[name].place
            case ast.Attribute(source, name):
                owner = self.value(source)
                return lambda: self.field(owner, name)
            case ast.Subscript(source, index):
                items, at = self.value(source), self.integer(index)
                return lambda: self._item(items, at)
        raise TypeError("is not assigned before this, and is no constant")

    def field(self, owner: Value, name: str) -> Place:
        if required(owner.type) not in self.classes or name not in fields_of(required(owner.type)):
            raise TypeError("is no annotated field of a kernel")
        word, type = fields_of(required(owner.type))[name]
        return self.code.word(self.code.present(owner, AttributeError).ref, word, type, f"field {name} {word}", owner)

    def _item(self, items: Value, at: Value) -> Place:
        length = self.length(items)
        if not self.unchecked or at.ref.startswith("-"):
            at = self.code.within(at, length)
        return arrays.item(self.code, items, at) if items.type is Floats else self.code.item(items, at)

    def length(self, items: Value) -> Value:
        if items.type is Floats:
            return arrays.length(self.code, items)
        if not item_of(items.type):
            raise TypeError("needs a list")
        return self.code.length(self.code.present(items, TypeError))

    # Values

    def integer(self, node: ast.expr) -> Value:
        return self.converted(self.value(node), int)

    def truth(self, node: ast.expr) -> Value:
        code = self.code
        if isinstance(node, ast.BoolOp):
            return self._short_circuit(map(self.truth, node.values), isinstance(node.op, ast.Or))
        value = self.value(node)
        if parts_of(value.type):
            raise TypeError("tests a tuple or an array")
        if item_of(value.type):
            return self._short_circuit(self._has_items(value), until=False)
        return code.op("fcmp une" if value.type is float else "icmp ne", value, Value("zeroinitializer", None))

    def _has_items(self, items: Value) -> Iterator[Value]:
        if items.type != required(items.type):
            yield self.code.op("icmp ne", items, NONE)
        yield self.code.op("icmp ne", self.code.length(items), 0)

    def _short_circuit(self, operands: Iterator[Value], until: bool) -> Value:
        result, end = self.code.slot(bool), self.code.label()
        for holds in operands:
            if holds.type is not bool:
                raise TypeError("may be no bool: put it in bool()")
            self.code.store(result, holds)
            self.code.jump_if(holds if until else self.code.negated(holds), end)
        self.code.place(end)
        return self.code.load(result)

    def _comparisons(self, node: ast.Compare) -> Iterator[Value]:
        left = self.value(node.left)
        for op, comparator in zip(node.ops, node.comparators, strict=True):
            yield arithmetic.compare(self.code, op, left, left := self.value(comparator))

    def value(self, node: ast.expr, hint: Type = None, wraps: bool = False) -> Value:
        """An expression's value. A new list takes the type in `hint`. If it `wraps`, only 64 bits of it are wanted."""
        with self.translating(node):
            known = self.static(node)
            return self._value(node, hint, wraps) if known is UNKNOWN else self.constant(known)

    def _value(self, node: ast.expr, hint: Type, wraps: bool) -> Value:
        code = self.code
        match node:
            case ast.Name():
                return code.load(self.locate(node)())
            case ast.Subscript(source, index):
                return self._subscript(self.value(source), index)
            case ast.Attribute(source, name):
                owner = self.value(source)
                if is_record(owner.type) and name in owner.type._fields:
                    return code.split(owner)[list(owner.type._fields).index(name)]
                if is_property(required(owner.type), name):
                    return self.method_call(ast.Call(node, [], []), owner, name)
                return code.load(self.field(owner, name))
            case ast.NamedExpr(target, source):
                self.assign(target, result := self.value(source))
                return result
            case ast.Tuple(sources):
                hints = parts_of(hint) if len(parts_of(hint)) == len(sources) else [None] * len(sources)
                return self.joined(list(map(self.value, sources, hints)))
            case ast.BinOp(ast.List([item]), ast.Mult(), size):
                element = self.element(item, hint)
                items = code.new_list(element.type, self.integer(size))
                length = code.length(items)
                with code.counting(number(0), lambda: length) as (at, _, _):
                    code.store(code.item(items, at, is_new=True), element)
                return items
            case ast.List(sources) if sources or item_of(hint):
                elements = [self.element(each, hint) for each in sources]
                items = code.new_list(item_of(hint) or elements[0].type, number(len(elements)))
                for position, element in enumerate(elements):
                    place = code.item(items, number(position), is_new=True)
                    code.store(place, self.converted(element, place.type))
                return items
            case ast.ListComp(item, [clause]):
                return self._comprehension(item, clause, hint)
            case ast.BinOp(left, op, right):
                masks = (self.static(each) for each in (left, right) if isinstance(op, ast.BitAnd))
                wraps = isinstance(op, arithmetic.MODULAR) and (
                    wraps or any(isinstance(each, int) and each >= 0 for each in masks)
                )
                operands = self.value(left, wraps=wraps), self.value(right, wraps=wraps and type(op) is not ast.LShift)
                return arithmetic.binary(code, op, *operands, wraps or self.unchecked)
            case ast.UnaryOp(ast.Not(), operand):
                return code.negated(self.truth(operand))
            case ast.UnaryOp(ast.USub(), operand):
                return arithmetic.negative(code, self.value(operand))
            case ast.BoolOp(op, sources):
                return self._short_circuit(map(self.value, sources), isinstance(op, ast.Or))
            case ast.Compare(_, [_]):
                return next(self._comparisons(node))
            case ast.Compare():
                return self._short_circuit(self._comparisons(node), until=False)
            case ast.IfExp():
                return self._conditional(node, hint)
            case ast.Call():
                return self.call(node)
        raise TypeError("is not in the subset")

    def _subscript(self, whole: Value, index: ast.expr) -> Value:
        if whole.type is Floats and isinstance(index, ast.Slice) and not index.step:
            start = self.integer(index.lower) if index.lower else number(0)
            return arrays.view(
                self.code, whole, start, self.integer(index.upper) if index.upper else self.length(whole)
            )
        if parts := self.unpacked(whole):
            if not isinstance(at := self.static(index), int):
                raise TypeError("needs a constant index")
            return parts[at]
        return self.code.load(self._item(whole, self.integer(index)))

    def _conditional(self, node: ast.IfExp, hint: Type) -> Value:
        code, after_first, end = self.code, self.code.label(), self.code.label()
        with code.when(self.truth(node.test)):
            first = self.value(node.body, hint)
            code.jump(after_first)
        second = self.value(node.orelse, hint or first.type)
        chosen = code.variable(self.converted(second, self._common_type(first.type, second.type)))
        code.jump(end)
        code.place(after_first)  # Only now is the type known.
        code.store(chosen, self.converted(first, chosen.type))
        code.place(end)
        return code.load(chosen)

    def element(self, node: ast.expr, hint: Type) -> Value:
        value = self.value(node, item_of(hint))
        return self.converted(value, item_of(hint) or value.type)

    # Loops

    @contextmanager
    def iterating(
        self, target: ast.expr, source: ast.expr, begin: Callable[[Callable[[], Value], bool], None] | None = None
    ) -> Iterator[tuple[str, str]]:
        """A loop over a range or a list, which gives the labels to continue and to break at.

        `begin` first gets a way to count the passes, and whether that count is sure: a list may change on the way.
        """
        code, items, start, step = self.code, None, number(0), 1
        match source:
            case ast.Call(callee, [inner], []) if self.static(callee) is enumerate:
                numbered, source = True, inner
            case _:
                numbered = False
        match source:
            case ast.Call(callee, [_, *_] as ends, []) if self.static(callee) is range and len(ends) <= 3:
                start, stop = [start, *map(self.integer, ends[:2])][-2:]
                step = self.static(ends[2]) if ends[2:] else 1
                if not (step and isinstance(step, int)):
                    raise TypeError("needs a constant step")
                arithmetic.binary(
                    code, ast.Add(), stop, self.constant(step - step // abs(step))
                )  # The counter must fit.
            case _:
                stop = self.length(items := self.value(source))

        def passes() -> Value:
            span = arithmetic.binary(code, ast.Sub(), code.op("add", stop, step - step // abs(step)), start)
            return arithmetic.binary(code, ast.FloorDiv(), span, number(step))

        if begin:
            begin(passes, items is None)
        count = code.variable(number(0))
        with code.counting(start, lambda: self.length(items) if items else stop, step) as (index, onward, done):
            item = index
            if items:
                item = code.load(arrays.item(code, items, index) if items.type is Floats else code.item(items, index))
            before = code.load(count)
            code.store(count, code.op("add", before, 1))
            self.assign(target, self.joined([index if items else before, item]) if numbered else item)
            yield onward, done

    @contextmanager
    def generating(
        self, clause: ast.comprehension, begin: Callable[[Callable[[], Value], bool], None] | None = None
    ) -> Iterator[str]:
        """The loop of a comprehension, whose variables are its own. It gives the label to break at."""
        own = {each.id for each in ast.walk(clause.target) if isinstance(each, ast.Name)}
        hidden: dict[str, Local] = {}

        def enter(passes: Callable[[], Value], sure: bool) -> None:
            hidden.update({name: self.locals.pop(name) for name in own if name in self.locals})
            if begin:
                begin(passes, sure)

        with self.iterating(clause.target, clause.iter, enter) as (onward, done):
            for condition in clause.ifs:
                self.code.jump_if(self.code.negated(self.truth(condition)), onward)
            yield done
        self.locals = {name: local for name, local in self.locals.items() if name not in own} | hidden

    def _comprehension(self, item: ast.expr, clause: ast.comprehension, hint: Type) -> Value:
        code, made = self.code, list[tuple[Value, bool]]()
        width, define_width = code.forward()

        def begin(passes: Callable[[], Value], sure: bool) -> None:
            made.append((code.new_list(int, passes(), width), sure))
            code.store(code.header(made[0][0], LENGTH), number(0))

        with self.generating(clause, begin):
            element, ((untyped, has_room),) = self.element(item, hint), made
            define_width(words_of(element.type))
            code.append(items := Value(untyped.ref, GenericAlias(list, element.type)), element, has_room)
        return items
