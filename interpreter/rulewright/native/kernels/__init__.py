"""Kernels: classes and functions in a small, typed subset of Python, which run as they are or as machine code.

    @kernel
    class Counter:
        counts: list[int]

        def __init__(self, size: int) -> None:
            self.counts = [0] * size

    Heap().new(Counter, 3)    # behaves as Counter(3) does, but lives and runs in native code

docs/backend.md lists the subset. `translate` writes the code, `layout` lays objects out and `heap` calls into them.
This module and `floats` are what a kernel's own source needs.
"""

import ctypes
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

Class = TypeVar("Class", bound=type)
Function = TypeVar("Function", bound=Callable[..., object])

KERNELS: list[type] = []


class GaveUp(Exception):
    """Work that native code has no room for, such as a number of over 64 bits. Python must do that work again."""


def kernel(cls: Class) -> Class:
    """Marks a class for compiling, with every function that its methods call. Its fields are its annotations."""
    KERNELS.append(cls)
    return cls


def unchecked(function: Function) -> Function:
    """Promises that a function's indexes are in range and its ints fit, so that its loops can be vectorised."""
    vars(function)["unchecked"] = True
    return function


def scratch() -> AbstractContextManager[None]:
    """A block whose new objects native code frees at its end. It raises `ReferenceError` if one would outlive it."""
    return nullcontext()


def poll() -> None:
    """Lets Python handle a signal, so that Ctrl-C raises `KeyboardInterrupt` in native code too."""


def store(address: int, number: int, size: int = 8) -> None:
    """Writes a signed number at an address. Its size in bytes must be a constant."""
    ctypes.memmove(address, number.to_bytes(size, sys.byteorder, signed=True), size)


# Raw memory, which only native code has.


def allocate(size: int) -> int:
    """The address of so many new bytes, which hold anything."""
    raise NotImplementedError


def load(address: int, size: int = 8) -> int:
    """The signed number at an address. Its size in bytes must be a constant."""
    raise NotImplementedError


def copy_bytes(target: int, source: int, size: int) -> None:
    raise NotImplementedError


def call_export(function: int, state: int, workspace: int) -> bool:
    """Calls one of a compiled game's exports by its address. Says whether play stopped."""
    raise NotImplementedError
