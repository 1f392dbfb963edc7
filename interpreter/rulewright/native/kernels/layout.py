"""The types of kernels, and how their values lie in memory. Every value takes one word of eight bytes.

An object is the number of its class and then its fields, a base class's first. A list is its length, its capacity and
the address of its items. None is the address 0.
"""

import inspect
import zlib
from collections.abc import Callable
from enum import IntEnum
from functools import cache
from types import GenericAlias, NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

Type = Any
"""`int`, `float`, `bool`, `NoneType`, a kernel class, or `list[T]`."""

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
        if annotation in (int, float, bool):
            raise TypeError("a number cannot be optional in a kernel")
    item = item_of(annotation)
    return annotation if item is None else GenericAlias(list, plain(item))


def item_of(type: Type) -> Type | None:
    """The type of a list's items; None for any other type."""
    return get_args(type)[0] if getattr(type, "__origin__", None) is list else None


@cache
def fields_of(cls: type) -> dict[str, tuple[int, Type]]:
    """Each field's word within an object, and its type."""
    return {name: (word, plain(hint)) for word, (name, hint) in enumerate(get_type_hints(cls).items(), 1)}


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
