"""What a kernel class must be like, if a compiled object is to behave as Python's does."""

import ast
import inspect
from abc import ABC
from collections.abc import Collection

from rulewright.native.kernels.layout import (
    Function,
    body_of,
    defaults_of,
    fields_of,
    is_property,
    method_of,
    owner_of,
    signature_of,
    symbol_of,
)

_HOOKS = {"__new__", "__bool__", "__len__", "__getattr__", "__getattribute__", "__setattr__", "__del__"}
_Fields = frozenset[str]


def verify(cls: type, classes: Collection[type]) -> None:
    """Raises `TypeError` for a class whose bases, overriding or constructor native code would not follow."""
    base, *others = cls.__bases__
    if others or base not in (object, ABC, *classes):
        raise TypeError(f"{symbol_of(cls)} may have only one base, which is a kernel")
    for name in [*vars(cls), *fields_of(cls)]:
        if name in _HOOKS or (name != "__init__" and _shape(base, name) not in (None, _shape(cls, name))):
            raise TypeError(f"{symbol_of(cls)}.{name} changes how the class or its base behaves")
    if (constructor := method_of(cls, "__init__")) and not inspect.isabstract(cls):
        fields = frozenset(fields_of(cls).keys() - defaults_of(cls))
        if unset := _Construction(cls).after(constructor, fields):
            raise TypeError(f"{symbol_of(constructor)} may leave {', '.join(sorted(unset))} unset")


def _shape(cls: type, name: str) -> object:
    """What the users of a class's field or method rely on."""
    if name in fields_of(cls):
        return fields_of(cls)[name]
    if not (method := method_of(cls, name)) or name.startswith("__"):
        return None
    parameters, result = signature_of(method)
    defaults = [each.default for each in inspect.signature(method).parameters.values()]
    return is_property(cls, name), list(parameters.items())[1:], defaults, result


class _Construction:
    """Follows a constructor, and the methods that it calls, for as long as some fields may be unset."""

    def __init__(self, cls: type) -> None:
        self._cls = cls
        self._calls: list[tuple[Function, list[_Fields]]] = []  # with what is unset at each one's returns

    def after(self, method: Function, unset: _Fields) -> _Fields:
        if any(method is caller for caller, _ in self._calls):
            return unset
        self._calls.append((method, []))
        unset = self._in_turn(body_of(method).body, unset)
        return unset.union(*self._calls.pop()[1])

    def _in_turn(self, nodes: Collection[ast.AST], unset: _Fields) -> _Fields:
        for node in nodes:
            unset = unset and self._past(node, unset)
        return unset

    def _past(self, node: ast.AST, unset: _Fields) -> _Fields:
        method, returns = self._calls[-1]
        match node:
            case ast.Assign(targets, value):
                return self._in_turn([value, *targets], unset)
            case ast.Tuple(parts):
                return self._in_turn(parts, unset)
            case ast.Expr(value):
                return self._past(value, unset)
            case ast.If(test, then, otherwise):
                return self._in_turn([test, *then], unset) | self._in_turn([test, *otherwise], unset)
            case ast.AugAssign(ast.Attribute(ast.Name("self"), name)) | ast.Attribute(
                ast.Name("self"), name, ast.Load()
            ) if name in unset:
                raise TypeError(f"{symbol_of(method)} may read {name} while it is unset")
            case ast.Attribute(ast.Name("self"), name, ast.Store()):
                return unset - {name}
            case ast.Call(ast.Attribute(ast.Name("self") | ast.Call(ast.Name("super"))) as callee, given, named):
                return self._in_turn([*given, *named, callee], unset)
            case ast.Attribute(ast.Name("self") | ast.Call(ast.Name("super")) as owner, name):
                called = method_of(self._cls if isinstance(owner, ast.Name) else owner_of(method).__mro__[1], name)
                return self.after(called, unset) if called else unset
            case ast.Name("self"):
                raise TypeError(f"{symbol_of(method)} gives `self` away while {', '.join(sorted(unset))} may be unset")
            case ast.Return():
                returns.append(unset)
        for child in ast.iter_child_nodes(node):  # It may not run, so what it sets does not count.
            self._past(child, unset)
        return unset
