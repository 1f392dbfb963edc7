"""The types of kernels, and how their values lie in memory, in words of eight bytes.

A tuple or a record (a `NamedTuple`) is its parts, one after another, and `Floats` is an address and a length. Any other
value is one word. An object is the address of its class's number and then its fields, a base class's first. A list is
the address of its length, its capacity and the address of its items. None is the address 0.
"""

import ast
import inspect
import textwrap
import zlib
from collections.abc import Callable, Iterable
from enum import IntEnum, auto
from functools import cache
from itertools import accumulate
from types import GenericAlias, NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from rulewright.native.kernels.floats import Floats

Type = Any
"""A number's type, `NoneType`, a kernel class, `list[T]`, `T | None`, `tuple[T, U]`, a record's class or `Floats`."""
Function = Callable[..., object]

NUMBERS = (bool, int, float)
WORD = 8
LENGTH, CAPACITY, ITEMS, LIST_WORDS = range(4)


class Register(IntEnum):
    """The words at the start of a heap. Objects are allocated upward from them, and older lists grow from the end."""

    TOP = 0
    CEILING = auto()
    END = auto()
    MARK = auto()  # where the innermost `scratch` block's memory begins, with a word that holds the mark before it
    POISON = auto()  # whether memory is overwritten when it is freed
    DEPTH = auto()  # of recursion
    RAISED = auto()  # the `number_of` an exception's class
    THREAD = auto()  # Python's thread state, while its lock is released
    SAVE_THREAD = auto()  # the addresses of three functions of Python's
    RESTORE_THREAD = auto()
    CHECK_SIGNALS = auto()


def plain(annotation: Any) -> Type:
    """The type that an annotation gives."""
    if get_origin(annotation) in (Union, UnionType):
        some, *others = (plain(each) for each in get_args(annotation) if each is not NoneType)
        if others or not is_address(some):
            raise TypeError("only an object or a list can be optional, and no other union is known")
        return some | None
    if (origin := get_origin(annotation)) in (list, tuple):
        return GenericAlias(origin, tuple(map(plain, get_args(annotation))))
    return annotation


@cache
def required(type: Type) -> Type:
    """A type without its `| None`."""
    return get_args(type)[0] if isinstance(type, UnionType) else type


def is_address(type: Type) -> bool:
    return type not in NUMBERS and not parts_of(type)


@cache
def item_of(type: Type) -> Type | None:
    """The type of the items of a list, which may be optional; None for any other type."""
    return get_args(required(type))[0] if getattr(required(type), "__origin__", None) is list else None


def is_record(type: Type) -> bool:
    return inspect.isclass(type) and issubclass(type, tuple)


@cache
def parts_of(type: Type) -> tuple[Type, ...]:
    """The types of the parts of a tuple, a record or `Floats`. Any other type has none."""
    if is_record(type):
        return tuple(plain(get_type_hints(type)[name]) for name in type._fields)
    if type is Floats:
        return object, int
    return get_args(type) if getattr(type, "__origin__", None) is tuple else ()


@cache
def words_of(type: Type) -> int:
    """How many words a value takes."""
    return sum(map(words_of, parts_of(type))) or 1


def laid_out(types: Iterable[Type], first: int = 0) -> list[tuple[int, Type]]:
    """Each of some types with the word at which it starts, if they lie one after another."""
    types = list(types)
    return list(zip(accumulate(map(words_of, types), initial=first), types, strict=False))


@cache
def fields_of(cls: type) -> dict[str, tuple[int, Type]]:
    """Each field's word within an object, and its type."""
    hints = get_type_hints(cls)
    return dict(zip(hints, laid_out(map(plain, hints.values()), 1), strict=True))


@cache
def defaults_of(cls: type) -> dict[str, object]:
    """The values that a class gives to fields."""
    return {name: getattr(cls, name) for name in fields_of(cls) if hasattr(cls, name)}


@cache
def size_of(cls: type) -> int:
    """How many words an object takes."""
    return 1 + sum(words_of(type) for _, type in fields_of(cls).values())


@cache
def signature_of(function: Function) -> tuple[dict[str, Type], Type]:
    """The type of each parameter, a method's `self` included, and of the result."""
    hints = {name: plain(hint) for name, hint in get_type_hints(function).items()}
    names = inspect.signature(function).parameters
    return {name: owner_of(function) if name == "self" else hints[name] for name in names}, hints["return"]


@cache
def body_of(function: Function) -> ast.FunctionDef:
    (tree,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    wraps = hasattr(function, "__wrapped__") or set(function.__code__.co_freevars) - {"__class__"}
    if wraps or not isinstance(tree, ast.FunctionDef):
        raise TypeError(f"{symbol_of(function)} is a wrapper or a closure")
    return tree


def owner_of(method: Function) -> type:
    owner: type = method.__globals__[method.__qualname__.split(".")[0]]
    return owner


@cache
def method_of(cls: type, name: str) -> Function | None:
    """A method, or a property's getter."""
    found = inspect.getattr_static(cls, name, None)
    return found.fget if isinstance(found, property) else found if inspect.isfunction(found) else None


def is_property(cls: Type, name: str) -> bool:
    return isinstance(getattr(cls, name, None), property)


def is_entry(name: str) -> bool:
    """Whether Python can call a method of this name."""
    return name == "__init__" or not name.startswith("_")


def symbol_of(thing: Any) -> str:
    return f"{thing.__module__}.{thing.__qualname__}"


@cache
def number_of(cls: type) -> int:
    return zlib.crc32(symbol_of(cls).encode())
