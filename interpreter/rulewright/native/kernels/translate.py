"""The translator from kernels to LLVM's language: one pass over each function's Python syntax tree.

Types flow forward from the annotations, and a local has the type of its first value. Each function returns its value
with a flag that says whether it has raised, so an exception is a chain of early returns. All the kernels are known at
once, so a method that is overridden is a switch on the object's class, and any other is a direct call.

Numbers behave as Python's do while they stay within 64 bits, beyond which they wrap. No floating-point operation is
fused or reordered, so every processor gives the same results.
"""

import ast
import builtins
import inspect
import math
import struct
import textwrap
import typing
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import GenericAlias, NoneType
from typing import Any

from rulewright.native import kernels
from rulewright.native.kernels.emitter import NONE, Emitter, Place, Value, llvm_type, number, result_type
from rulewright.native.kernels.layout import (
    LENGTH,
    WORD,
    Register,
    Type,
    fields_of,
    is_record,
    item_of,
    laid_out,
    method_of,
    number_of,
    owner_of,
    parts_of,
    plain,
    signature_of,
    size_of,
    symbol_of,
    words_of,
)

Function = Callable[..., object]

_DECLARATIONS = """
declare i64 @llvm.smax.i64(i64, i64)
declare double @llvm.sqrt.f64(double)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
!0 = !{!"branch_weights", i32 1, i32 100000}
!1 = !{!"memory"}
"""
_ON_INTS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.LShift: "shl", ast.RShift: "ashr"}
_ON_BITS = {ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor"}
_ON_FLOATS = {ast.Add: "fadd", ast.Sub: "fsub", ast.Mult: "fmul", ast.Div: "fdiv"}
_COMPARISONS = {
    ast.Eq: ("eq", "oeq"),
    ast.NotEq: ("ne", "une"),
    ast.Is: ("eq", "oeq"),
    ast.IsNot: ("ne", "une"),
    ast.Lt: ("slt", "olt"),
    ast.LtE: ("sle", "ole"),
    ast.Gt: ("sgt", "ogt"),
    ast.GtE: ("sge", "oge"),
}
_NUMBERS = (bool, int, float)
_UNKNOWN = object()


def translate(classes: Sequence[type]) -> str:
    """The code of some kernels. Python can call each one's constructor and public methods: see `entry_name`."""
    module = _Module(classes)
    for cls in classes:
        for name in vars(cls):
            if (method := method_of(cls, name)) and (name == "__init__" or not name.startswith("_")):
                module.write_entry(method)
    return module.finish()


def entry_name(method: Function) -> str:
    return f"enter {symbol_of(method)}"


class _Module:
    def __init__(self, classes: Sequence[type]) -> None:
        self.classes = classes
        self.regions: dict[str, int] = {}
        self._definitions: list[str] = []
        self._wanted: list[Function] = []

    def symbol(self, function: Function) -> str:
        """The name of a function, which is written in its turn."""
        if function not in self._wanted:
            self._wanted.append(function)
        return symbol_of(function)

    def write_entry(self, method: Function) -> None:
        """Writes the way in from Python: it takes the arguments from some words, and leaves the result in the first."""
        (parameters, result), code = signature_of(method), Emitter(NoneType, self.regions)
        words = [code.word("%words", at, type, "words") for at, type in laid_out(parameters.values())]
        value = code.call(self.symbol(method), list(map(code.load, words)), result, "noinline")
        code.store(words[0]._replace(type=result), value)
        code.leave(NONE)
        inner = f"inner {symbol_of(method)}"
        self._definitions.append(code.finish(f'internal {result_type(NoneType)} @"{inner}"(ptr %heap, ptr %words)'))
        code = Emitter(NoneType, self.regions)
        code.release_python()
        code.emit(f'call {result_type(NoneType)} @"{inner}"(ptr %heap, ptr %words)')
        code.acquire_python()
        code.leave(NONE)
        head = f'{result_type(NoneType)} @"rulewright_{entry_name(method)}"(ptr %heap, ptr %words)'
        self._definitions.append(code.finish(head))

    def finish(self) -> str:
        for function in self._wanted:  # It grows on the way.
            self._definitions.append(_Function(self, function).write())
        tags = (
            f'!{at} = !{{!{at + 1}, !{at + 1}, i64 0}}\n!{at + 1} = !{{!"{at}", !1, i64 0}}'
            for at in self.regions.values()
        )
        return "\n".join([*self._definitions, _DECLARATIONS, *tags])


class _Function:
    """Translates one function."""

    def __init__(self, module: _Module, function: Function) -> None:
        self.module, self.function = module, function
        self.parameters, self.result = signature_of(function)
        self.code = Emitter(self.result, module.regions)
        self.checked = not hasattr(function, "unchecked")
        self.locals: dict[str, Place] = {}
        self.loops: list[tuple[str, str, int]] = []  # where to continue and to break, and the scratch blocks outside
        self.marks: list[Value] = []  # the heap's top at the start of each scratch block

    def write(self) -> str:
        (tree,) = ast.parse(textwrap.dedent(inspect.getsource(self.function))).body
        assert isinstance(tree, ast.FunctionDef)
        arguments = [Value(f"%{name}.given", type) for name, type in self.parameters.items()]
        self.locals = {name: self.code.variable(value) for name, value in zip(self.parameters, arguments, strict=True)}
        self.block(tree.body)
        self.code.leave(NONE) if self.result is NoneType else self.code.throw(AssertionError)
        listed = ", ".join(["ptr %heap", *map(str, arguments)])
        return self.code.finish(f'internal {result_type(self.result)} @"{symbol_of(self.function)}"({listed})')

    def refuse(self, node: ast.AST, why: str = "is not in the subset") -> typing.NoReturn:
        line = self.function.__code__.co_firstlineno + getattr(node, "lineno", 1) - 1
        raise TypeError(f"{symbol_of(self.function)}, line {line}: `{ast.unparse(node)}` {why}")

    # Statements

    def block(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self.statement(statement)

    def statement(self, node: ast.stmt) -> None:
        code = self.code
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case ast.Expr(value):
                self.value(value)
            case ast.Assign(targets, value):
                result = self.value(value, self.type_of(targets[0]))
                for target in targets:
                    self.assign(target, result)
            case ast.AnnAssign(ast.Name(name) as target, annotation, ast.expr() as value):
                self.locals[name] = code.slot(plain(self.static(annotation)))
                self.assign(target, self.value(value, self.locals[name].type))
            case ast.AugAssign(target, op, value):
                place = self.place(target)
                result = self.binary(node, op, code.load(place), self.value(value))
                code.store(place, self.converted(node, result, place.type))
            case ast.Delete([ast.Subscript(items, ast.Slice(ast.expr() as start, None, None))]):
                length = code.header(self.value(items), LENGTH)
                code.store(length, self.extreme(node, ast.Lt(), [self.value(start), code.load(length)]))
            case ast.If(test, body, otherwise):
                end = code.label()
                with code.when(self.truth(test)):
                    self.block(body)
                    code.jump(end)
                self.block(otherwise)
                code.place(end)
            case ast.While(test, body, []):
                top, done = code.label(), code.label()
                code.place(top)
                code.jump_if(code.negated(self.truth(test)), done)
                self.loop_body(body, top, done)
                code.jump(top)
                code.place(done)
            case ast.For(target, source, body, []):
                with self.iterating(target, source) as (_, onward, done):
                    self.loop_body(body, onward, done)
            case ast.Continue() | ast.Break():
                self.free_scratch(self.loops[-1][2])
                code.jump(self.loops[-1][1] if isinstance(node, ast.Break) else self.loops[-1][0])
            case ast.Return(value):
                result = self.converted(node, self.value(value, self.result), self.result) if value else NONE
                self.free_scratch(0)
                code.leave(result)
            case ast.Raise(ast.Name() as exception):
                code.throw(self.static(exception))
            case ast.Assert(test):
                code.throw_if(code.negated(self.truth(test)), AssertionError)
            case ast.With([ast.withitem(ast.Call(manager), None)], body) if self.static(manager) is kernels.scratch:
                self.marks.append(code.load(code.register(Register.TOP)))
                self.block(body)
                self.free_scratch(len(self.marks) - 1)
                self.marks.pop()
            case _:
                self.refuse(node)

    def free_scratch(self, kept: int) -> None:
        if self.marks[kept:]:
            self.code.store(self.code.register(Register.TOP), self.marks[kept])
            self.code.run('fence syncscope("singlethread") seq_cst')  # The memory may next hold another region.

    def loop_body(self, body: Sequence[ast.stmt], onward: str, done: str) -> None:
        self.loops.append((onward, done, len(self.marks)))
        self.block(body)
        self.loops.pop()

    @contextmanager
    def iterating(
        self, target: ast.expr, source: ast.expr, sized: Callable[[Value], None] = lambda size: None
    ) -> Iterator[tuple[Value, str, str]]:
        """A loop over a range or a list. It gives the pass's number and two labels; `sized` first gets the length."""
        code, counter, items, start, step = self.code, None, None, number(0), 1
        if isinstance(source, ast.Call) and self.static(source.func) is enumerate and isinstance(target, ast.Tuple):
            (counter, target), (source,) = target.elts, source.args
        if isinstance(source, ast.Call) and self.static(source.func) is range:
            *firsts, stop = (self.converted(source, self.value(each), int) for each in source.args[:2])
            start, step = firsts[0] if firsts else start, self.static(source.args[2]) if source.args[2:] else 1
        else:
            stop = code.length(items := self.list_value(source))
        span = code.emit(f"sub {stop}, {start.ref}", int)
        sized(code.emit(f"sdiv {code.emit(f'add {span}, {step - step // abs(step)}', int)}, {step}", int))
        with code.counting(start, stop, step) as (index, onward, done):
            self.assign(target, code.load(code.item(items, index)) if items else index)
            passes = code.emit(f"sdiv {code.emit(f'sub {index}, {start.ref}', int)}, {step}", int)
            if counter:
                self.assign(counter, passes)
            yield passes, onward, done

    # Places

    def assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Tuple):
            if len(parts := self.code.split(value)) != len(target.elts):
                self.refuse(target, f"cannot be unpacked from {value.type}")
            for each, part in zip(target.elts, parts, strict=True):
                self.assign(each, part)
            return
        if isinstance(target, ast.Name) and target.id not in self.locals:
            self.locals[target.id] = self.code.slot(value.type)
        place = self.place(target)
        self.code.store(place, self.converted(target, value, place.type))

    def type_of(self, target: ast.expr) -> Type:
        """The type of a local or of a field, if it has one yet: an empty list takes it."""
        match target:
            case ast.Name(name) if name in self.locals:
                return self.locals[name].type
            case ast.Tuple(targets):
                return GenericAlias(tuple, tuple(map(self.type_of, targets)))
            case ast.Attribute(owner, name) if (cls := self.type_of(owner)) in self.module.classes:
                return fields_of(cls).get(name, (0, None))[1]
        return None

    def place(self, node: ast.expr) -> Place:
        match node:
            case ast.Name(name) if name in self.locals:
                return self.locals[name]
            case ast.Attribute(owner):
                return self.field(node, self.value(owner))
            case ast.Subscript(source, index):
                return self.item(self.value(source), index)
        self.refuse(node)

    def item(self, items: Value, index: ast.expr) -> Place:
        if not item_of(items.type):
            self.refuse(index, "is the index of no list")
        at = self.converted(index, self.value(index), int)
        if at.ref.startswith("-"):
            at = self.code.emit(f"add {self.code.length(items)}, {at.ref}", int)
        return self.code.item(items, at, self.checked)

    def field(self, node: ast.Attribute, owner: Value) -> Place:
        if owner.type not in self.module.classes or node.attr not in fields_of(owner.type):
            self.refuse(node, "is no annotated field of a kernel")
        word, type = fields_of(owner.type)[node.attr]
        return self.code.word(owner.ref, word, type, f"field {node.attr} {word}")

    # Expressions

    def static(self, node: ast.expr) -> Any:
        """The value of an expression that names only constants, classes and functions; else `_UNKNOWN`."""
        names = [each.id for each in ast.walk(node) if isinstance(each, ast.Name)]
        known = vars(builtins) | self.function.__globals__
        if any(name in self.locals or name not in known for name in names):
            return _UNKNOWN
        if any(isinstance(each, ast.Call | ast.List | ast.ListComp | ast.NamedExpr) for each in ast.walk(node)):
            return _UNKNOWN
        return eval(compile(ast.Expression(node), "kernel", "eval"), self.function.__globals__)

    def constant(self, node: ast.AST, value: object) -> Value:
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
                parts = [self.constant(node, each) for each in value]
                return self.joined(node, parts, type(value) if hasattr(value, "_fields") else None)
        self.refuse(node, "is no number of 64 bits")

    def joined(self, node: ast.AST, parts: Sequence[Value], type: Type = None) -> Value:
        """A tuple or a record of some type, or else a tuple of the parts' own types."""
        type = type or GenericAlias(tuple, tuple(part.type for part in parts))
        if len(parts) != len(parts_of(type)):
            self.refuse(node, f"has {len(parts)} parts, where {type} is needed")
        return self.code.join(type, [self.converted(node, *each) for each in zip(parts, parts_of(type), strict=True)])

    def converted(self, node: ast.AST, value: Value, type: Type) -> Value:
        """A value as a wider type: a bool as an int, either as a float, and an object as its base class."""
        if value.type == type:
            return value
        if value.type in _NUMBERS and type in _NUMBERS[_NUMBERS.index(value.type) :]:
            how = "zext" if type is int else "uitofp" if value.type is bool else "sitofp"
            return self.code.emit(f"{how} {value} to {llvm_type(type)}", type)
        if parts_of(value.type) and parts_of(type) and not is_record(type):
            return self.joined(node, self.code.split(value), type)
        if llvm_type(type) == "ptr" and (value.type is NoneType or type in getattr(value.type, "__mro__", ())):
            return Value(value.ref, type)
        self.refuse(node, f"is {value.type}, where {type} is needed")

    def alike(self, node: ast.AST, values: Sequence[Value], narrowest: type = bool) -> list[Value]:
        """Numbers as the widest of their types."""
        widest = max((narrowest, *(each.type for each in values if each.type in _NUMBERS)), key=_NUMBERS.index)
        return [self.converted(node, each, widest) for each in values]

    def truth(self, node: ast.expr) -> Value:
        code = self.code
        if isinstance(node, ast.BoolOp):
            result, end = code.slot(bool), code.label()
            for operand in node.values:
                code.store(result, holds := self.truth(operand))
                code.jump_if(holds if isinstance(node.op, ast.Or) else code.negated(holds), end)
            code.place(end)
            return code.load(result)
        value = self.value(node)
        if parts_of(value.type):
            self.refuse(node, "is always true")
        holds = code.emit(f"{'fcmp une' if value.type is float else 'icmp ne'} {value}, zeroinitializer", bool)
        if not item_of(value.type):
            return holds
        length = code.variable(number(0))
        with code.when(holds):
            code.store(length, code.length(value))
        return self.compare(node, ast.NotEq(), code.load(length), number(0))

    def list_value(self, node: ast.expr) -> Value:
        value = self.value(node)
        return value if item_of(value.type) else self.refuse(node, "is no list")

    def value(self, node: ast.expr, hint: Type = None) -> Value:
        code = self.code
        if (known := self.static(node)) is not _UNKNOWN:
            return self.constant(node, known)
        match node:
            case ast.Name():
                return code.load(self.place(node))
            case ast.Subscript(source, index):
                if not (parts := code.split(whole := self.value(source))):
                    return code.load(self.item(whole, index))
                if (at := self.static(index)) not in range(-len(parts), len(parts)):
                    self.refuse(node, "needs a constant index within the tuple")
                return parts[typing.cast(int, at)]
            case ast.Tuple(sources) if sources:
                hints = parts_of(hint) if len(parts_of(hint)) == len(sources) else [None] * len(sources)
                return self.joined(node, list(map(self.value, sources, hints)))
            case ast.Attribute(source, name):
                owner = self.value(source)
                if is_record(owner.type) and name in owner.type._fields:
                    return code.split(owner)[list(owner.type._fields).index(name)]
                if inspect.isclass(owner.type) and method_of(owner.type, name):
                    getter = self.record_call if is_record(owner.type) else self.method_call
                    return getter(ast.Call(node, [], []), owner, name)
                return code.load(self.field(node, owner))
            case ast.NamedExpr(target, source):
                self.assign(target, result := self.value(source))
                return result
            case ast.BinOp(ast.List([item]), ast.Mult(), size):
                element = self.element(item, hint)
                items = code.new_list(element.type, self.converted(size, self.value(size), int))
                with code.counting(number(0), code.length(items)) as (at, _, _):
                    code.store(code.item(items, at), element)
                return items
            case ast.List(sources) if sources or item_of(hint):
                elements = [self.element(each, hint) for each in sources]
                items = code.new_list(item_of(hint) or elements[0].type, number(len(elements)))
                for at, element in enumerate(elements):
                    code.store(code.item(items, number(at)), self.converted(node, element, item_of(items.type)))
                return items
            case ast.ListComp(item, [ast.comprehension(target, source, conditions)]):
                return self.comprehension(item, target, source, conditions, hint)
            case ast.BinOp(left, op, right):
                return self.binary(node, op, self.value(left), self.value(right))
            case ast.UnaryOp(ast.Not(), operand):
                return code.negated(self.truth(operand))
            case ast.UnaryOp(ast.USub(), operand):
                return self.binary(node, ast.Mult(), number(-1), self.value(operand))
            case ast.BoolOp(_, operands):
                if (
                    not all(isinstance(each, ast.Compare | ast.UnaryOp | ast.BoolOp) for each in operands)
                    and hint is not bool
                ):
                    self.refuse(node, "may be no bool: put it in bool()")
                return self.truth(node)
            case ast.Compare(left, [op], [right]):
                return self.compare(node, op, self.value(left), self.value(right))
            case ast.Compare(left, [lower, upper], [ast.Name() as middle, right]):
                halves: list[ast.expr] = [ast.Compare(left, [lower], [middle]), ast.Compare(middle, [upper], [right])]
                return self.truth(ast.BoolOp(ast.And(), halves))
            case ast.IfExp(test, then, otherwise):
                end = code.label()
                with code.when(self.truth(test)):
                    first = self.value(then, hint)
                    chosen = code.variable(self.converted(then, first, hint) if hint else first)
                    code.jump(end)
                code.store(chosen, self.converted(otherwise, self.value(otherwise, chosen.type), chosen.type))
                code.place(end)
                return code.load(chosen)
            case ast.Call():
                return self.call(node)
        self.refuse(node)

    def element(self, node: ast.expr, hint: Type) -> Value:
        value = self.value(node, item_of(hint))
        return self.converted(node, value, item_of(hint) or value.type)

    def comprehension(
        self, item: ast.expr, target: ast.expr, source: ast.expr, conditions: Sequence[ast.expr], hint: Type
    ) -> Value:
        code, made, outer = self.code, list[Value](), dict(self.locals)
        width, define_width = code.forward()
        hidden = {each.id for each in ast.walk(target) if isinstance(each, ast.Name)}

        def sized(size: Value) -> None:
            made.append(code.new_list(int, size, width))
            code.store(code.header(made[0], LENGTH), number(0))
            self.locals = {name: place for name, place in outer.items() if name not in hidden}

        with self.iterating(target, source, sized) as (_, onward, _):
            for condition in conditions:
                code.jump_if(code.negated(self.truth(condition)), onward)
            element = self.element(item, hint)
            define_width(words_of(element.type))
            items, length = Value(made[0].ref, list[element.type]), code.length(made[0])  # type: ignore[name-defined]
            code.store(code.item(items, length), element)
            code.store(code.header(items, LENGTH), code.emit(f"add {length}, 1", int))
        self.locals = outer
        return items

    def binary(self, node: ast.AST, op: ast.operator, left: Value, right: Value) -> Value:
        code, kind = self.code, type(op)
        left, right = self.alike(node, [left, right], float if kind is ast.Div else bool if kind in _ON_BITS else int)
        if kind in (ast.Div, ast.FloorDiv, ast.Mod) and self.checked:
            code.throw_if(self.compare(node, ast.Eq(), right, number(0)), ZeroDivisionError)
        if name := (_ON_FLOATS if left.type is float else _ON_INTS | _ON_BITS).get(kind):
            return code.emit(f"{name} {left}, {right.ref}", left.type)
        if left.type is float or kind not in (ast.FloorDiv, ast.Mod):
            self.refuse(node)
        # The processor rounds toward zero, and Python down.
        rest = code.emit(f"srem {left}, {right.ref}", int)
        opposed = self.compare(node, ast.Lt(), code.emit(f"xor {rest}, {right.ref}", int), number(0))
        rounded = code.emit(f"and {opposed}, {self.compare(node, ast.NotEq(), rest, number(0)).ref}", bool)
        if kind is ast.Mod:
            return code.emit(f"add {rest}, {code.emit(f'select {rounded}, {right}, i64 0').ref}", int)
        return self.binary(node, ast.Sub(), code.emit(f"sdiv {left}, {right.ref}", int), rounded)

    def compare(self, node: ast.AST, op: ast.cmpop, left: Value, right: Value) -> Value:
        if type(op) not in _COMPARISONS or (left.type in _NUMBERS) == isinstance(op, ast.Is | ast.IsNot):
            self.refuse(node)
        if parts_of(left.type) or parts_of(right.type):
            self.refuse(node, "compares tuples: compare their parts")
        if left.type in _NUMBERS:
            left, right = self.alike(node, [left, right], int)
        on_ints, on_floats = _COMPARISONS[type(op)]
        how = f"fcmp {on_floats}" if left.type is float else f"icmp {on_ints}"
        return self.code.emit(f"{how} {left}, {right.ref}", bool)

    def extreme(self, node: ast.AST, beats: ast.cmpop, values: Sequence[Value]) -> Value:
        best, *others = self.alike(node, values)
        for other in others:
            best = self.code.emit(f"select {self.compare(node, beats, other, best)}, {other}, {best}", best.type)
        return best

    # Calls

    def call(self, node: ast.Call) -> Value:
        code, callee = self.code, self.static(node.func)
        match node.func:
            case ast.Attribute(ast.Call(ast.Name("super")), name):
                inherited = method_of(owner_of(self.function).__mro__[1], name) or self.refuse(node)
                return self.direct_call(node, inherited, [code.load(self.locals["self"])])
            case ast.Attribute(source, name) if callee is _UNKNOWN:
                owner = self.value(source)
                if is_record(owner.type):
                    return self.record_call(node, owner, name)
                return (self.list_call if item_of(owner.type) else self.method_call)(node, owner, name)
        if is_record(callee):
            return code.join(callee, self.arguments(node, callee, [], parts_of(callee)))
        if callee in self.module.classes:
            made = code.new_object(callee, size_of(callee))
            if constructor := method_of(callee, "__init__"):
                self.direct_call(node, constructor, [made])
            return made
        if callee is typing.cast:
            return Value(self.value(node.args[1]).ref, plain(self.static(node.args[0])))
        if callee is bool:
            return self.truth(node.args[0])
        if callee in (sum, any, all) and isinstance(node.args[0], ast.GeneratorExp):
            return self.fold(node, callee, node.args[0])
        if inspect.isfunction(callee) and callee.__module__ != kernels.__name__:
            return self.direct_call(node, callee, [])
        return self.primitive(node, callee, [self.value(each) for each in node.args])

    def arguments(
        self, node: ast.Call, function: Function, given: Sequence[Value], types: Sequence[Type] = ()
    ) -> list[Value]:
        bound = inspect.signature(function).bind(
            *given, *node.args, **{str(each.arg): each.value for each in node.keywords}
        )
        bound.apply_defaults()
        values = []
        for each, type in zip(bound.arguments.values(), types or signature_of(function)[0].values(), strict=True):
            if not isinstance(each, Value):
                each = self.value(each, type) if isinstance(each, ast.expr) else self.constant(node, each)
            values.append(self.converted(node, each, type))
        return values

    def direct_call(self, node: ast.Call, function: Function, given: Sequence[Value]) -> Value:
        arguments = self.arguments(node, function, given)
        return self.code.call(self.module.symbol(function), arguments, signature_of(function)[1])

    def method_call(self, node: ast.Call, owner: Value, name: str) -> Value:
        code, declared = self.code, owner.type in self.module.classes and method_of(owner.type, name)
        if not declared:
            self.refuse(node, "is no method of a kernel")
        arguments, end = self.arguments(node, declared, [owner]), code.label()
        result = code.slot(signature_of(declared)[1])
        concrete = [cls for cls in self.module.classes if issubclass(cls, owner.type) and not inspect.isabstract(cls)]
        versions = {cls: method_of(cls, name) or declared for cls in concrete} or {owner.type: declared}
        *_, usual = versions.values()
        for cls, method in versions.items():
            if method is not usual:
                number_here = code.load(code.word(owner.ref, 0, int, "class"))
                with code.when(code.emit(f"icmp eq {number_here}, {number_of(cls)}", bool)):
                    code.store(result, code.call(self.module.symbol(method), arguments, result.type))
                    code.jump(end)
        code.store(result, code.call(self.module.symbol(usual), arguments, result.type))
        code.place(end)
        return code.load(result)

    def record_call(self, node: ast.Call, record: Value, name: str) -> Value:
        if name != "_replace":
            return self.direct_call(node, method_of(record.type, name) or self.refuse(node), [record])
        parts = dict(zip(record.type._fields, self.code.split(record), strict=True))
        for each in node.keywords:
            parts[each.arg] = self.value(each.value, parts[each.arg].type if each.arg in parts else None)
        return self.refuse(node) if node.args else self.joined(node, list(parts.values()), record.type)

    def list_call(self, node: ast.Call, items: Value, name: str) -> Value:
        code = self.code
        match name, node.args:
            case "append", [item]:
                code.append(items, self.element(item, items.type))
                return NONE
            case "clear", []:
                code.store(code.header(items, LENGTH), number(0))
                return NONE
            case "pop", []:
                last = code.emit(f"sub {code.length(items)}, 1", int)
                value = code.load(code.item(items, last, checked=True))
                code.store(code.header(items, LENGTH), last)
                return value
        self.refuse(node)

    def fold(self, node: ast.Call, how: object, generator: ast.GeneratorExp) -> Value:
        """`sum`, `any` or `all` of a generator. A sum of floats is refused, as Python's own rounding varies."""
        code, (clause,), outer = self.code, generator.generators, dict(self.locals)
        result = code.variable(number(0) if how is sum else self.constant(node, how is all))
        names = [each.id for each in ast.walk(clause.target) if isinstance(each, ast.Name)]

        def hide_outer(size: Value) -> None:
            self.locals = {name: place for name, place in outer.items() if name not in names}

        with self.iterating(clause.target, clause.iter, hide_outer) as (_, onward, done):
            for condition in clause.ifs:
                code.jump_if(code.negated(self.truth(condition)), onward)
            if how is sum:
                total = self.binary(node, ast.Add(), code.load(result), self.value(generator.elt))
                code.store(result, self.converted(node, total, int))
            else:
                code.store(result, holds := self.truth(generator.elt))
                code.jump_if(holds if how is any else code.negated(holds), done)
        self.locals = outer
        return code.load(result)

    def primitive(self, node: ast.Call, callee: object, values: list[Value]) -> Value:
        code = self.code
        match callee, values:
            case builtins.len, [items] if item_of(items.type):
                return code.length(items)
            case builtins.min | builtins.max, [_, _, *_]:
                return self.extreme(node, ast.Lt() if callee is min else ast.Gt(), values)
            case builtins.abs, [value]:
                return self.extreme(node, ast.Gt(), [value, self.binary(node, ast.Mult(), number(-1), value)])
            case builtins.int, [value] if value.type is float:
                return code.emit(f"fptosi {value} to i64", int)
            case builtins.int | builtins.float, [value]:
                return self.converted(node, value, callee)
            case math.sqrt, [value]:
                return code.emit(f"call double @llvm.sqrt.f64({self.converted(node, value, float)})", float)
            case kernels.allocate, [size]:
                return code.allocate(code.emit(f"and {code.emit(f'add {size}, {WORD - 1}', int)}, {-WORD}", int))
            case kernels.load, [address, *sizes]:
                bits = 8 * int(sizes[0].ref if sizes else WORD)
                loaded = code.emit(f"load i{bits}, ptr {code.pointer(address)}, align 1", int)
                return loaded if bits == 64 else code.emit(f"sext i{bits} {loaded.ref} to i64", int)
            case kernels.call_export, [function, state, workspace]:
                operands = f"ptr {code.pointer(state)}, ptr {code.pointer(workspace)}"
                return code.emit(f"call i1 {code.pointer(function)}({operands})", bool)
            case kernels.store, [address, value]:
                code.run(f"store {self.converted(node, value, int)}, ptr {code.pointer(address)}, align 1")
            case kernels.copy_bytes, [target, source, size]:
                code.copy_bytes(code.pointer(target), code.pointer(source), size)
            case kernels.poll, []:
                code.poll()
            case _:
                self.refuse(node)
        return NONE
