"""Compiled games on disk. An entry that is missing, damaged or cannot be written only costs the time to compile."""

from __future__ import annotations

import hashlib
import struct

from attrs import frozen

from rulewright import resources, storage
from rulewright.graph.digest import play_digest
from rulewright.graph.game import Graph

_SIZES = struct.Struct("<QQQ")
_MAX_ENTRIES = 1024


@frozen
class Compiled:
    """A game's machine code, and the bytes that it needs for a state and for its workspace."""

    object_file: bytes
    state_size: int
    work_size: int
    flat_text: bytes = b""
    """The text of the flattened program, if there is one. It is compiled only once many games are played."""


def key_of(graph: Graph | None, *others: object) -> str:
    """The key of the code for a game's play and measures, or with no graph for kernels, and of some plain data."""
    generator = resources.source_digest("native/**/*.py", "graph/*.py")  # Any change to it makes old entries stale.
    return hashlib.sha256(
        generator + repr((graph and play_digest(graph, *graph.measures), others)).encode()
    ).hexdigest()


def _entries() -> storage.Cache:
    return storage.Cache("native", ".compiled", _MAX_ENTRIES)


def read(key: str) -> Compiled | None:
    if (body := _entries().read(key)) is None:
        return None
    length, state_size, work_size = _SIZES.unpack_from(body)
    end = _SIZES.size + length
    return Compiled(body[_SIZES.size : end], state_size, work_size, body[end:])


def write(key: str, compiled: Compiled) -> None:
    sizes = _SIZES.pack(len(compiled.object_file), compiled.state_size, compiled.work_size)
    _entries().write(key, sizes + compiled.object_file + compiled.flat_text)
