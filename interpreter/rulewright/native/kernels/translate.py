"""The translator from kernels to LLVM's language: one pass over each function's Python syntax tree.

This file has the module and the statements, which build on `calls` and `expressions`. Each function returns its value
with a flag that says whether it has raised, so an exception is a chain of early returns.
"""

import ast
from collections.abc import Sequence
from types import NoneType, UnionType

from rulewright.native.ir.module import BumpAllocator, Module
from rulewright.native.kernels import GaveUp, arithmetic, scratch
from rulewright.native.kernels.calls import Calls
from rulewright.native.kernels.classes import verify
from rulewright.native.kernels.emitter import NONE, Emitter, Value, number, result_type
from rulewright.native.kernels.layout import (
    LENGTH,
    Function,
    Register,
    body_of,
    is_entry,
    item_of,
    laid_out,
    method_of,
    number_of,
    plain,
    signature_of,
    symbol_of,
)

_MAX_RECURSION = 200


def translate(classes: Sequence[type]) -> str:
    """The code of some kernels. Python can call each one's constructor and public methods, as `enter <symbol>`."""
    module = _Module(classes)
    for cls in classes:
        verify(cls, classes)
    for cls in classes:
        for name in filter(is_entry, vars(cls)):
            if method := method_of(cls, name):
                module.write_entry(method)
    return str(module)


class _Module(Module):
    def __init__(self, classes: Sequence[type]) -> None:
        super().__init__(BumpAllocator(), has_bmi2=False)
        self.classes = classes
        self._finished: dict[Function, bool] = {}
        Emitter(NoneType, self).write_grow()

    def call(self, code: Emitter, function: Function, arguments: Sequence[Value], attributes: str = "") -> Value:
        """Calls a function, and writes it if it is new. A call that closes a circle is counted, to spare the stack."""
        if function not in self._finished:
            self._finished[function] = False
            _Statements(self, function).write()
            self._finished[function] = True
        if self._finished[function]:
            return code.call(symbol_of(function), arguments, signature_of(function)[1], attributes)
        depth = code.load(counter := code.register(Register.DEPTH))
        code.throw_if(code.op("icmp eq", depth, _MAX_RECURSION), GaveUp)
        code.store(counter, code.op("add", depth, 1))
        result = code.call(symbol_of(function), arguments, signature_of(function)[1])
        code.store(counter, depth)
        return result

    def write_entry(self, method: Function) -> None:
        """Writes the way in from Python, which takes the arguments from some words and leaves the result there."""
        (parameters, result), code = signature_of(method), Emitter(NoneType, self)
        for register in (Register.MARK, Register.DEPTH, Register.RAISED):
            code.store(code.register(register), number(0))
        words = [code.word("%words", at, type, "words") for at, type in laid_out(parameters.values())]
        code.store(words[0]._replace(type=result), self.call(code, method, list(map(code.load, words)), "noinline"))
        code.leave(NONE)
        code.finish(inner := f"inner {symbol_of(method)}", ["ptr %words"])
        code = Emitter(NoneType, self)
        code.release_python()
        code.emit(f'call {result_type(NoneType)} @"{inner}"(ptr %heap, ptr %words)')
        code.acquire_python()
        code.leave(NONE)
        code.finish(f"rulewright_enter {symbol_of(method)}", ["ptr %words"], linkage="")


class _Statements(Calls):
    """Translates one function."""

    def __init__(self, module: _Module, function: Function) -> None:
        self._module = module
        self._parameters, self._result = signature_of(function)
        super().__init__(function, Emitter(self._result, module), module.classes)
        self._loops: list[tuple[str, str, int]] = []  # where to continue and to break, and the scratch blocks outside
        self._marks: list[Value] = []  # of the scratch blocks that are open

    def write(self) -> None:
        arguments = {name: Value(f"%{name}.given", type) for name, type in self._parameters.items()}
        for name, value in arguments.items():
            self.assign(ast.Name(name), value)
        self._block(body_of(self.function).body)
        self._return_nothing()
        self.code.finish(symbol_of(self.function), list(map(str, arguments.values())))

    def invoke(self, function: Function, arguments: Sequence[Value]) -> Value:
        return self._module.call(self.code, function, arguments)

    def _block(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            with self.translating(statement):
                self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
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
                result = self.value(value, declared := plain(self.static(annotation)))
                self.declare(name, declared)
                self.assign(target, result)
            case ast.AugAssign(target, op, value):
                find = self.locate(target)
                result, place = (
                    arithmetic.binary(code, op, code.load(find()), self.value(value), self.unchecked),
                    find(),
                )
                code.store(place, self.converted(result, place.type))
            case ast.Delete([ast.Subscript(source, ast.Slice(ast.expr() as start, None, None))]):
                self._truncate(self.value(source), self.integer(start))
            case ast.If(test, body, otherwise):
                end = code.label()
                with code.when(self.truth(test)):
                    self._block(body)
                    code.jump(end)
                self._block(otherwise)
                code.place(end)
            case ast.While(test, body, []):
                top, done = code.label(), code.label()
                code.place(top)
                code.jump_if(code.negated(self.truth(test)), done)
                self._loop_body(body, top, done)
                code.jump(top)
                code.place(done)
            case ast.For(target, source, body, []):
                with self.iterating(target, source) as (onward, done):
                    self._loop_body(body, onward, done)
            case ast.Continue() | ast.Break():
                onward, done, outside = self._loops[-1]
                self._free_scratch(outside)
                code.jump(done if isinstance(node, ast.Break) else onward)
            case ast.Return(None):
                self._return_nothing()
            case ast.Return(ast.expr() as value):
                self._return(self.converted(self.value(value, self._result), self._result))
            case ast.Raise(ast.Name() as name, None) if issubclass(exception := self.static(name), BaseException):
                code.throw_number(number(number_of(exception)))
            case ast.Assert(test):
                code.throw_if(code.negated(self.truth(test)), AssertionError)
            case ast.With([ast.withitem(ast.Call(manager, [], []), None)], body) if self.static(manager) is scratch:
                self._marks.append(code.begin_scratch())
                self._block(body)
                self._free_scratch(len(self._marks) - 1)
                self._marks.pop()
            case _:
                raise TypeError("is not in the subset")

    def _loop_body(self, body: Sequence[ast.stmt], onward: str, done: str) -> None:
        self._loops.append((onward, done, len(self._marks)))
        self._block(body)
        self._loops.pop()

    def _truncate(self, items: Value, start: Value) -> None:
        code, length = self.code, self.length(items)
        if not item_of(items.type):
            raise TypeError("needs a list")
        start = code.select(code.op("icmp slt", start, 0), code.clamped(code.op("add", start, length)), start)
        code.store(code.header(items, LENGTH), arithmetic.extreme(code, ast.Lt(), [start, length]))

    def _return_nothing(self) -> None:
        if self._result is NoneType or isinstance(self._result, UnionType):
            self._return(NONE)
        else:
            self.code.throw_number(number(number_of(TypeError)))

    def _return(self, result: Value) -> None:
        if self._marks:
            for address in self.code.addresses_in(result):
                self.code.throw_if(self.code.is_newer(address, self._marks[0]), ReferenceError)
        self._free_scratch(0)
        self.code.leave(result)

    def _free_scratch(self, kept: int) -> None:
        """Ends all but so many of the open blocks. A local that is left with what they made can no longer be read."""
        code = self.code
        if mark := next(iter(self._marks[kept:]), None):
            for place, fault in self.locals.values():
                with code.when(code.op("icmp eq", code.load(fault), 0)):
                    for address in code.addresses_in(code.load(place)):
                        with code.when(code.is_newer(address, mark)):
                            code.store(fault, number(number_of(ReferenceError)))
            code.end_scratch(mark)
