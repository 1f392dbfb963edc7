"""The types of kernels, and how their values lie in memory, in words of eight bytes.

A tuple or a record (a `NamedTuple`) is its parts, one after another, and any other value is one word.
An object is the number of its class and then its fields, a base class's first. A list is its length, its capacity and
the address of its items. None is the address 0.
"""

import inspect
import zlib
from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import cache
from itertools import accumulate
from types import GenericAlias, NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

Type = Any
"""`int`, `float`, `bool`, `NoneType`, a kernel class, `list[T]`, `tuple[T, U]` or a record's class."""

WORD = 8
LENGTH, CAPACITY, ITEMS, LIST_WORDS = range(4)


class Register(IntEnum):
    """The words at the start of a heap. Objects are allocated upward from them, and lists that grow from the end."""

    TOP = 0
    CEILING = 1
    RAISED = 2  # the `number_of` an exception's class
    THREAD = 3  # Python's thread state, while its lock is released
    SAVE_THREAD = 4  # the addresses of three functions of Python's
    RESTORE_THREAD = 5
    CHECK_SIGNALS = 6


def plain(annotation: Any) -> Type:
    """The type that an annotation gives. An optional object or list is held as any other is."""
    if get_origin(annotation) in (Union, UnionType):
        (annotation,) = (each for each in get_args(annotation) if each is not NoneType)
        if annotation in (int, float, bool) or parts_of(annotation):
            raise TypeError("only an object or a list can be optional in a kernel")
    if (origin := get_origin(annotation)) in (list, tuple):
        return GenericAlias(origin, tuple(map(plain, get_args(annotation))))
    return annotation


def item_of(type: Type) -> Type | None:
    """The type of a list's items; None for any other type."""
    return get_args(type)[0] if getattr(type, "__origin__", None) is list else None


def is_record(type: Type) -> bool:
    return inspect.isclass(type) and issubclass(type, tuple)


@cache
def parts_of(type: Type) -> tuple[Type, ...]:
    """The types of the parts of a tuple or a record. Any other type has none."""
    if is_record(type):
        return tuple(map(plain, get_type_hints(type).values()))
    return get_args(type) if getattr(type, "__origin__", None) is tuple else ()


@cache
def words_of(type: Type) -> int:
    """How many words a value takes."""
    return sum(map(words_of, parts_of(type))) or 1


def laid_out(types: Iterable[Type], first: int = 0) -> list[tuple[int, Type]]:
    """Each of some types with the word at which it starts, if they lie one after another."""
    types = list(types)
    return list(zip(accumulate(map(words_of, types), initial=first), types, strict=False))


def size_of(cls: type) -> int:
    """How many words an object takes."""
    return 1 + sum(words_of(type) for _, type in fields_of(cls).values())


@cache
def fields_of(cls: type) -> dict[str, tuple[int, Type]]:
    """Each field's word within an object, and its type."""
    hints = get_type_hints(cls)
    return dict(zip(hints, laid_out(map(plain, hints.values()), 1), strict=True))


@cache
def signature_of(function: Callable[..., object]) -> tuple[dict[str, Type], Type]:
    """The type of each parameter, a method's `self` included, and of the result."""
    hints = {name: plain(hint) for name, hint in get_type_hints(function).items()}
    names = inspect.signature(function).parameters
    return {name: owner_of(function) if name == "self" else hints[name] for name in names}, hints["return"]


def owner_of(method: Callable[..., object]) -> type:
    owner: type = method.__globals__[method.__qualname__.split(".")[0]]
    return owner


def method_of(cls: type, name: str) -> Callable[..., object] | None:
    """A method, or a property's getter."""
    found = inspect.getattr_static(cls, name, None)
    return found.fget if isinstance(found, property) else found if inspect.isfunction(found) else None


def symbol_of(thing: Any) -> str:
    return f"{thing.__module__}.{thing.__qualname__}"


def number_of(cls: type) -> int:
    return zlib.crc32(symbol_of(cls).encode())
