"""Compiled games on disk. An entry that is missing, damaged or cannot be written only costs the time to compile."""

from __future__ import annotations

import hashlib
import struct

import attrs
from attrs import frozen

from rulewright import resources, storage
from rulewright.diagnostics import Source, Span
from rulewright.graph.game import Graph

_SIZES = struct.Struct("<QQ")
_MAX_ENTRIES = 256
_IGNORED_ATTRIBUTES = {"box", "doc", "origin", "spellings", "title"}


@frozen
class Compiled:
    """A game's machine code, and the bytes that it needs for a state and for its workspace."""

    object_file: bytes
    state_size: int
    work_size: int


def key_of(graph: Graph | None, *others: object) -> str:
    """A digest of all that a graph means, whatever its comments and wherever it came from, and of some plain data."""
    generator = resources.source_digest("native/**/*.py", "graph/*.py")  # Any change to it makes old entries stale.
    digest, numbers = hashlib.sha256(generator + repr(others).encode()), dict[int, int]()
    pending: list[object] = [graph]
    while pending:
        item = pending.pop()
        if attrs.has(kind := type(item)):
            if isinstance(item, Span | Source):
                continue
            if type(item).__eq__ is object.__eq__:
                # Two fields or routines that look alike are still two.
                digest.update(f"#{numbers.get(id(item))}".encode())
                if id(item) in numbers:
                    continue
                numbers[id(item)] = len(numbers)
            digest.update(type(item).__name__.encode())
            pending += [
                getattr(item, field.name) for field in attrs.fields(kind) if field.name not in _IGNORED_ATTRIBUTES
            ]
        elif isinstance(item, dict) and any(isinstance(part, tuple) for part in item.values()):
            digest.update(repr(list(item)).encode())
            pending += item.values()
        elif isinstance(item, tuple) and any(attrs.has(type(part)) for part in item):
            digest.update(f"({len(item)}".encode())
            pending += item
        else:
            digest.update(f"{item!r},".encode())
    return digest.hexdigest()


def _entries() -> storage.Cache:
    return storage.Cache("native", ".compiled", _MAX_ENTRIES)


def read(key: str) -> Compiled | None:
    body = _entries().read(key)
    return None if body is None else Compiled(body[_SIZES.size :], *_SIZES.unpack_from(body))


def write(key: str, compiled: Compiled) -> None:
    _entries().write(key, _SIZES.pack(compiled.state_size, compiled.work_size) + compiled.object_file)
