"""Code that hashes what one player observes, so that a bot can tell which histories would look the same to it."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from math import prod

from rulewright.graph import flow
from rulewright.graph.expressions import Field, Read
from rulewright.native.control import Control
from rulewright.native.formats import NUMBER, ListFormat, SortedFormat, scalar_of
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.memory import Address
from rulewright.native.ir.module import Function
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.words import Word, ones
from rulewright.native.layout import INDEX, spans_of
from rulewright.native.lower.expressions import Scope
from rulewright.native.lower.program import Program
from rulewright.native.lower.records import Records
from rulewright.native.values.collection import Collection, Datum, as_collection
from rulewright.native.values.stored import load

_HIDDEN = -(2**40)
_END = -(2**41)


class Digest:
    """A hash that grows in memory."""

    def __init__(self, address: Address) -> None:
        self.address = address

    def add_word(self, word: Word) -> None:
        mixed = ((self.address.word() ^ word) + 1) * 0x9E3779B97F4A7C15
        self.address.set_word(mixed ^ mixed >> 32)

    def add(self, value: Datum | int) -> None:
        if not isinstance(value, Collection):
            self.add_word(Word.bits_of(self.address.code.num(value)))
            return
        for item, copies in value.entries():
            self.add(item)
            self.add(copies)
        self.add(_END)

    def add_bytes(self, start: Address, size: int) -> None:
        """Hashes some bytes. It may read up to a word beyond them."""
        whole, rest = divmod(size, NUMBER.size)
        for index in start.code.count(0, whole):
            self.add_word(start.at(index, NUMBER.size).word())
        if rest:
            self.add_word(start.at(whole, NUMBER.size).word() & ones(8 * rest))


def _observer(code: FunctionBuilder) -> Num:
    return code.control(Control.OBSERVER).number() - 1


def _viewers(scope: Scope, field: Field, keys: Sequence[Num]) -> Collection | None:
    for secret in scope.program.graph.secrets:
        if secret.field is field:
            return as_collection(scope.apply(secret.viewers, keys[: len(secret.viewers.parameters)]))
    return None


def say(scope: Scope, node: flow.Say) -> None:
    """Writes a `say`. Its parts may fail, so they are worked out even if nobody listens; LLVM keeps only the checks."""
    code = scope.code
    parts = [zlib.crc32(part.encode()) if isinstance(part, str) else scope.value(part) for part in node.message]
    audience = scope.collection(node.audience) if node.audience else None
    if scope.program.layout.has_secrets:
        hears = (_observer(code) >= 0) & (audience.contains(_observer(code)) if audience else code.num(1))
        with code.when(hears, rarely=True):
            for part in (*parts, _END):
                Digest(code.control(Control.HEARD)).add(part)


def reveal(scope: Scope, place: Read | None) -> None:
    code = scope.code
    if place and place.field in scope.program.graph.hidden_fields:
        viewers = _viewers(scope, place.field, scope.numbers(place.keys[:1]))
        assert viewers
        with code.when(_observer(code) >= 0, rarely=True):
            code.control(Control.UNSEEN).set_number(~viewers.contains(_observer(code)))


def write_mark(program: Program) -> Function:
    """Writes a function that hashes the last step's trace, the view and the observer's moves to its pointer."""
    code = FunctionBuilder(program.module, 1)
    digest, asked = Digest(code.scratch(NUMBER.size)), code.state.at(program.layout.asked).number(INDEX)
    digest.address.set_number(code.control(Control.HEARD).number())
    digest.add(code.control(Control.UNSEEN).number())
    digest.add(asked)
    for field in program.graph.fields:
        _add_view(Scope(program, code), digest, field)
    with code.when(asked.eq(_observer(code))):
        _add_moves(program, code, digest)
    code.pointers[0].set_number(digest.address.number())
    return code.finish()


def _add_view(scope: Scope, digest: Digest, field: Field) -> None:
    code, place, spans = scope.code, scope.program.layout.fields[field], spans_of(field.axes)
    format, is_secret = place.format, field in scope.program.graph.hidden_fields
    rows, width = (spans[0], prod(spans[1:])) if is_secret and spans else (1, prod(spans))
    for row in code.count(0, rows):
        start = code.state.at(place.offset).at(row, width * format.size)
        viewers = _viewers(scope, field, [row + scalar_of(axis).low for axis in field.axes[:1]])
        visible = viewers.contains(_observer(code)) if viewers else code.num(1)
        with code.when(visible):
            if isinstance(format, ListFormat | SortedFormat):
                for index in code.count(0, width):
                    digest.add(load(start.at(index, format.size), format))
            else:
                digest.add_bytes(start, width * format.size)
        with code.when(~visible):
            for index in code.count(0, width):
                value = load(start.at(index, format.size), format)
                digest.add(value.count() + _HIDDEN if isinstance(value, Collection) else _HIDDEN)


def _add_moves(program: Program, code: FunctionBuilder, digest: Digest) -> None:
    """Hashes the moves on offer. A player sees the name of an action, but not which ask it belongs to."""
    records, format = Records(code, program.layout), program.codebook.site_format
    names = [site.action.name if site.action else "" for site in program.codebook.sites]
    table = code.table(b"".join(NUMBER.pack(zlib.crc32(name.encode())) for name in names))
    for index in code.count(0, records.offered()):
        record = records.on_offer(index)
        digest.add(table.at(records.site_number(record), NUMBER.size).number())
        digest.add_bytes(record.at(format.size), records.size - format.size)
