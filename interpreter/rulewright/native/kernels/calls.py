"""The calls in one kernel function: of functions, methods, constructors and what is built in."""

import ast
import builtins
import inspect
import math
import typing
from abc import abstractmethod
from collections.abc import Sequence

from rulewright.native import kernels
from rulewright.native.kernels import arithmetic, arrays
from rulewright.native.kernels.emitter import NONE, Value, number
from rulewright.native.kernels.expressions import UNKNOWN, Expressions
from rulewright.native.kernels.floats import Floats
from rulewright.native.kernels.layout import (
    LENGTH,
    WORD,
    Function,
    Type,
    defaults_of,
    fields_of,
    is_property,
    is_record,
    item_of,
    method_of,
    number_of,
    owner_of,
    parts_of,
    plain,
    required,
    signature_of,
    size_of,
)


class Calls(Expressions):
    """Translates calls. All kernels are known at once, so a method that is overridden is a switch on the class."""

    @abstractmethod
    def invoke(self, function: Function, arguments: Sequence[Value]) -> Value:
        """Calls a function that is translated in its turn."""

    def call(self, node: ast.Call) -> Value:
        callee = self.static(node.func)
        match node.func:
            case ast.Attribute(ast.Call(ast.Name("super"), []), name):
                inherited = self._method(owner_of(self.function).__mro__[1], name, called=True)
                return self._direct_call(node, inherited, self.code.load(self.locals["self"].place))
            case ast.Attribute(source, name) if callee is UNKNOWN:
                owner = self.value(source)
                if item_of(owner.type) and not node.keywords:
                    return self._list_call(self.code.present(owner, AttributeError), name, node.args)
                if is_record(owner.type) and name == "_replace" and not node.args:
                    return self._replaced(owner, node.keywords)
                if name.startswith("__"):
                    raise TypeError("calls a special method, whose signature a subclass may change")
                self._method(required(owner.type), name, called=True)
                return self.method_call(node, owner, name)
        if is_record(callee):
            return self.code.join(callee, self._arguments(node, callee, parts_of(callee)))
        if callee in self.classes:
            return self._new_object(node, callee)
        if inspect.isfunction(callee) and callee.__module__ not in (kernels.__name__, typing.__name__):
            return self._direct_call(node, callee)
        if node.keywords:
            raise TypeError("is not in the subset")
        return self._built_in(callee, node.args)

    def _arguments(self, node: ast.Call, function: Function, types: Sequence[Type], *given: Value) -> list[Value]:
        """The arguments in the order of the parameters. They are evaluated in the order in which they are written."""
        named = {str(each.arg): each.value for each in node.keywords}
        (bound := inspect.signature(function).bind(*given, *node.args, **named)).apply_defaults()
        typed = list(zip(bound.arguments.values(), types, strict=True))
        hints = {id(each): type for each, type in typed}
        values = {id(each): self.value(each, hints[id(each)]) for each in (*node.args, *named.values())}
        values |= {id(each): each for each in given}
        return [self.converted(values.get(id(each)) or self.constant(each), type) for each, type in typed]

    def _direct_call(self, node: ast.Call, function: Function, *given: Value) -> Value:
        return self.invoke(function, self._arguments(node, function, [*signature_of(function)[0].values()], *given))

    # Objects

    def _method(self, cls: Type, name: str, called: bool = False) -> Function:
        method = method_of(cls, name) if cls in self.classes or is_record(cls) or cls is Floats else None
        if not method or (called and is_property(cls, name)):
            raise TypeError("is no method of a kernel")
        return method

    def _concrete(self, base: type) -> list[type]:
        return [cls for cls in self.classes if issubclass(cls, base) and not inspect.isabstract(cls)]

    def _is_of(self, owner: Value, cls: type) -> Value:
        return self.code.op("icmp eq", self.code.load(self.code.word(owner.ref, 0, int, "class")), number_of(cls))

    def method_call(self, node: ast.Call, owner: Value, name: str) -> Value:
        code, owner = self.code, self.code.present(owner, AttributeError)
        declared = self._method(owner.type, name)
        arguments = self._arguments(node, declared, [owner.type, *[*signature_of(declared)[0].values()][1:]], owner)
        if owner.type is Floats:
            return arrays.operation(code, name, arguments)
        versions = {cls: self._method(cls, name) for cls in self._concrete(owner.type)} or {owner.type: declared}
        *_, usual = versions.values()
        result, end = code.slot(signature_of(declared)[1]), code.label()
        for cls, method in versions.items():
            if method is not usual:
                with code.when(self._is_of(owner, cls)):
                    code.store(result, self.invoke(method, arguments))
                    code.jump(end)
        code.store(result, self.invoke(usual, arguments))
        code.place(end)
        return code.load(result)

    def _new_object(self, node: ast.Call, cls: type) -> Value:
        code, constructor = self.code, method_of(cls, "__init__")
        if inspect.isabstract(cls) or (
            not constructor and (node.args or node.keywords or fields_of(cls).keys() - defaults_of(cls))
        ):
            raise TypeError("is abstract, or has no constructor to set its fields")
        made = Value(code.new_words(number(size_of(cls))).ref, cls)
        code.store(code.word(made.ref, 0, int, "class"), number(number_of(cls)))
        for name, default in defaults_of(cls).items():
            place = self.field(made, name)
            code.store(place, self.converted(self.constant(default), place.type))
        if constructor:
            self._direct_call(node, constructor, made)
        return made

    def _cast(self, value: Value, type: Type) -> Value:
        """A value as a type. It raises `TypeError` if an object is not of a subclass that it is said to be."""
        if type not in self.classes or required(value.type) not in type.__mro__:
            return self.converted(value, type)
        value = self.code.present(value, TypeError)
        for cls in self._concrete(value.type):
            if not issubclass(cls, type):
                self.code.throw_if(self._is_of(value, cls), TypeError)
        return Value(value.ref, type)

    # What is built in

    def _replaced(self, record: Value, changes: Sequence[ast.keyword]) -> Value:
        parts = dict(zip(record.type._fields, self.code.split(record), strict=True))
        for each in changes:
            parts[each.arg] = self.value(each.value, parts[each.arg].type)
        return self.joined(list(parts.values()), record.type)

    def _list_call(self, items: Value, name: str, arguments: Sequence[ast.expr]) -> Value:
        code = self.code
        match name, arguments:
            case "append", [item]:
                code.append(items, self.element(item, items.type))
                return NONE
            case "clear", []:
                code.store(code.header(items, LENGTH), number(0))
                return NONE
            case "pop", []:
                code.throw_if(code.op("icmp eq", code.length(items), 0), IndexError)
                code.store(code.header(items, LENGTH), last := code.op("sub", code.length(items), 1))
                return code.load(code.item(items, last))
        raise TypeError("is not in the subset")

    def _fold(self, how: object, element: ast.expr, clause: ast.comprehension) -> Value:
        """`sum`, `any` or `all` of a generator. A sum of floats is refused, as Python's own rounding varies."""
        code = self.code
        result = code.variable(number(0) if how is sum else self.constant(how is all))
        with self.generating(clause) as done:
            if how is sum:
                term = self.integer(element)
                code.store(result, arithmetic.binary(code, ast.Add(), code.load(result), term, self.unchecked))
            else:
                code.store(result, holds := self.truth(element))
                code.jump_if(holds if how is any else code.negated(holds), done)
        return code.load(result)

    def _built_in(self, callee: object, arguments: Sequence[ast.expr]) -> Value:
        code = self.code
        match callee, arguments:
            case typing.cast, [type, source]:
                return self._cast(self.value(source), plain(self.static(type)))
            case builtins.bool, [source]:
                return self.truth(source)
            case builtins.sum | builtins.any | builtins.all, [ast.GeneratorExp(element, [clause])]:
                return self._fold(callee, element, clause)
            case builtins.len, [source]:
                return self.length(self.value(source))
            case builtins.min | builtins.max, [_, _, *_]:
                return arithmetic.extreme(code, ast.Lt() if callee is min else ast.Gt(), [*map(self.value, arguments)])
            case builtins.abs, [source]:
                return arithmetic.absolute(code, self.value(source))
            case builtins.int, [source]:
                return arithmetic.truncated(code, self.value(source))
            case builtins.float, [source]:
                return arithmetic.widened(code, self.value(source), float)
            case math.sqrt, [source]:
                return arithmetic.square_root(code, self.value(source))
            case _, [source] if callee is Floats:
                return arrays.new(code, self.integer(source))
        if getattr(callee, "__module__", None) != kernels.__name__:
            raise TypeError("is not in the subset")
        return self._raw(callee, [self.converted(self.value(each, wraps=True), int) for each in arguments])

    def _raw(self, callee: object, words: Sequence[Value]) -> Value:
        """The functions on raw memory, which only native code has. It is one region, apart from all objects."""
        code, raw = self.code, self.code.module.alias_tag("raw")
        match callee, words:
            case kernels.allocate, [size]:
                return code.allocate(code.op("and", code.op("add", size, WORD - 1), -WORD))
            case kernels.load, [address, *sizes]:
                bits = 8 * int(sizes[0].ref if sizes else WORD)
                loaded = code.emit(f"load i{bits}, {code.pointer(address)}, align 1, {raw}", int)
                return loaded if bits == 64 else code.emit(f"sext i{bits} {loaded.ref} to i64", int)
            case kernels.call_export, [function, state, workspace]:
                operands = f"{code.pointer(state)}, {code.pointer(workspace)}"
                return code.emit(f"call i1 {code.pointer(function).ref}({operands}), {raw}", bool)
            case kernels.store, [address, value, *sizes]:
                bits = 8 * int(sizes[0].ref if sizes else WORD)
                stored = value if bits == 64 else code.emit(f"trunc {value} to i{bits}", int)
                code.run(f"store i{bits} {stored.ref}, {code.pointer(address)}, align 1, {raw}")
            case kernels.copy_bytes, [target, source, size]:
                code.copy_bytes(code.pointer(target), code.pointer(source), size)
            case kernels.poll, []:
                code.poll()
            case _:
                raise TypeError("is not in the subset")
        return NONE
