"""Code that hashes what players observe, so that a bot can tell which histories would look the same to it.

Every hash is of what is written or shown, and never of the line of the rules that it came from.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from math import prod

from rulewright.graph import flow
from rulewright.graph import types as ty
from rulewright.graph.expressions import Field, Read
from rulewright.graph.texts import wordings_of
from rulewright.native.control import Control
from rulewright.native.formats import NUMBER, ListFormat, PileFormat, Scalar, SortedFormat, none_of, scalar_of
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.memory import Address, MutableWord
from rulewright.native.ir.module import Function
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.words import Word, ones
from rulewright.native.layout import INDEX, MAX_SAID, spans_of
from rulewright.native.lower.exports.driver import refuel, unmetered
from rulewright.native.lower.expressions import Scope
from rulewright.native.lower.fields import FieldAccess
from rulewright.native.lower.program import Program
from rulewright.native.lower.records import Records
from rulewright.native.values.collection import Collection, Datum, as_collection
from rulewright.native.values.piles import StoredPile
from rulewright.native.values.stored import load
from rulewright.native.vocabulary import COPIES, tag_of

_HIDDEN = -(2**40)
_END = -(2**41)
_GOLDEN = 0x9E3779B97F4A7C15
_ODD = 0xBF58476D1CE4E5B9


def _stirred(word: Word) -> Word:
    mixed = (word + 1) * _GOLDEN
    return mixed ^ mixed >> 32


def _scrambled(number: Num) -> Word:
    """A hash that can be summed over the items of a set or a bag."""
    return _stirred(_stirred(Word.bits_of(number)))


def _sketched(place: Word, copies: Num) -> Word:
    """What some copies of a name add to its bucket."""
    return (place * COPIES + 1) * Word.bits_of(copies)


class Digest:
    """A hash that grows in memory."""

    def __init__(self, address: Address) -> None:
        self.address = address

    @staticmethod
    def new(code: FunctionBuilder) -> Digest:
        digest = Digest(code.scratch(NUMBER.size))
        digest.address.set_word(Word.of(code, 0))
        return digest

    def add_word(self, word: Word) -> None:
        self.address.set_word(_stirred(self.address.word() ^ word))

    def add(self, value: Datum | int) -> None:
        if not isinstance(value, Collection):
            self.add_word(Word.bits_of(self.address.code.num(value)))
            return
        for item, copies in value.entries():
            self.add(item)
            self.add(copies)
        self.add(_END)

    def add_bytes(self, start: Address, size: int) -> None:
        """Hashes some bytes, each word apart so that none waits for the last. It may read up to a word beyond them."""
        code, (whole, rest) = start.code, divmod(size, NUMBER.size)
        if whole:
            total = MutableWord(Word.of(code, 0))
            for index in code.count(0, whole):
                mixed = _stirred(start.at(index, NUMBER.size).word() ^ (Word.bits_of(index) + 1) * _ODD)
                total.set(total.get() + mixed * mixed + mixed)
            self.add_word(total.get())
        if rest:
            self.add_word(start.at(whole, NUMBER.size).word() & ones(8 * rest))


def viewers_of(scope: Scope, field: Field, keys: Sequence[Num]) -> Collection | None:
    for secret in scope.program.graph.secrets:
        if secret.field is field:
            return as_collection(scope.apply(secret.viewers, keys[: len(secret.viewers.parameters)]))
    return None


def _name(program: Program, code: FunctionBuilder, value: Num, type: ty.Type) -> Num:
    match type:
        case ty.OptionalType(item):
            absent = value.eq(none_of(item))
            present = _name(program, code, absent.select(scalar_of(item).low, value), item)
            return absent.select(program.layout.vocabulary.name("none"), present)
        case ty.IntType():
            return (value < 0).select(value, value + program.layout.vocabulary.name(0))
        case ty.MemberType(kind):
            words: Sequence[str] = kind.members
        case ty.BoolType():
            words = ("false", "true")
        case _:
            words = program.codebook.texts(type)
    names = [program.layout.vocabulary.name(word) for word in words] or [0]
    if names == list(range(names[0], names[0] + len(names))):
        return value + names[0]
    return code.table(b"".join(map(NUMBER.pack, names))).at(value, NUMBER.size).number(Scalar(0, max(names)))


def _names_in(program: Program, code: FunctionBuilder, value: Datum, type: ty.Type) -> Iterator[tuple[Num, Num]]:
    """A loop over the names in a value, with the copies of each."""
    if not isinstance(value, Collection):
        yield _name(program, code, value, type), code.num(1)
        return
    for item, copies in value.entries():
        for name, inner in _names_in(program, code, item, ty.item_of(type)):
            yield name, copies * inner


def _watched_seats(scope: Scope) -> Iterator[Num]:
    """A loop over the seats, which runs only while a step is watched."""
    if scope.program.layout.hides_steps:
        with scope.code.when(scope.code.control(Control.WATCHING).number(), rarely=True):
            yield from scope.code.count(0, scope.program.graph.players, trips=0)


def say(scope: Scope, node: flow.Say) -> None:
    """Writes a `say`. Its parts may fail, so they are worked out even if nobody listens; LLVM keeps only the checks."""
    code, layout, tag = scope.code, scope.program.layout, tag_of(scope.program.graph, node)
    names = wordings_of(scope.program.graph)
    parts = [zlib.crc32(names[part].encode()) if isinstance(part, str) else scope.value(part) for part in node.message]
    audience = scope.collection(node.audience) if node.audience else None
    for seat in _watched_seats(scope):
        with code.when(audience.contains(seat) if audience else code.num(1)):
            number = code.work.at(layout.says).at(seat, NUMBER.size).add(1)
            heard = Digest(code.work.at(layout.heard).at(seat, NUMBER.size))
            for part in (*parts, _END):
                heard.add(part)
            _note_said(scope, seat, -number, Word.of(code, tag), code.num(1), -1 - tag)
            for at, (source, part) in enumerate(zip(node.message, parts, strict=True)):
                if not isinstance(source, str) and not isinstance(part, int):
                    for name, copies in _names_in(scope.program, code, part, source.type):
                        _note_said(scope, seat, name, _scrambled(number * -len(parts) + at), copies, tag + at + 1)
        if node.announcement:
            mover = parts[0]
            assert isinstance(mover, Num)
            code.work.at(layout.announced).at(mover, NUMBER.size).set_number(1)


def _note_said(scope: Scope, seat: Num, name: Num, place: Word, copies: Num, tag: int) -> None:
    """Keeps a name for the seat's next sketch and for `GameState.told`, if there is room."""
    code, count = scope.code, scope.code.control(Control.SAID)
    with code.when(count.number() < MAX_SAID):
        entry = code.work.at(scope.program.layout.said).at(count.add(1) - 1, 4 * NUMBER.size)
        entry.set_number(seat)
        entry.at(1, NUMBER.size).set_number(name)
        entry.at(2, NUMBER.size).set_word(_sketched(place, copies))
        entry.at(3, NUMBER.size).set_number(tag)


def reveal(scope: Scope, place: Read | None) -> None:
    code = scope.code
    if place and place.field in scope.program.graph.hidden_fields:
        viewers = viewers_of(scope, place.field, scope.numbers(place.keys[:1]))
        assert viewers
        for seat in _watched_seats(scope):
            code.work.at(scope.program.layout.unseen).at(seat, NUMBER.size).set_number(~viewers.contains(seat))


class ObservationExports:
    """Writes the exports behind the methods of `runtime/model.py` that tell what a seat observes.

    Each takes its arguments from the control registers, and leaves its number in `Control.ANSWER`.
    """

    def __init__(self, program: Program) -> None:
        self.program, self.layout, self.vocabulary = program, program.layout, program.layout.vocabulary
        self._text = self._write_text()

    def writers(self) -> dict[str, Callable[[FunctionBuilder], None]]:
        exports = (self.watch, self.view, self.sketch, self.options, self.text, self.find, self.names)
        return {export.__name__: export for export in exports}

    def watch(self, code: FunctionBuilder) -> None:
        """Gets ready for the chosen step: nobody has heard anything, and only a secret move is unseen."""
        records, asked = Records(code, self.layout), code.state.at(self.layout.asked).number(INDEX)
        secret = code.table(bytes(bool(site.action and site.action.secret) for site in self.program.codebook.sites))
        is_secret = secret.at(records.site_number(records.chosen)).number(Scalar(0, 1, 1)).truth
        code.control(Control.SAID).set_number(0)
        for seat in code.count(0, self.program.graph.players):
            code.work.at(self.layout.says).at(seat, NUMBER.size).set_number(0)
            code.work.at(self.layout.heard).at(seat, NUMBER.size).set_number(0)
            code.work.at(self.layout.announced).at(seat, NUMBER.size).set_number(0)
            code.work.at(self.layout.unseen).at(seat, NUMBER.size).set_number(is_secret & asked.ne(seat))

    # Views

    def _rows(self, code: FunctionBuilder, field: Field) -> Iterator[tuple[Num, Address, int, Num]]:
        """A loop over the parts of a field that are seen whole or not at all: its number, start, length and which."""
        place, spans = self.layout.fields[field], spans_of(field.axes)
        pool = self.program.graph.pool_of(field.axes[0]) if spans else None
        by_key = pool or (field in self.program.graph.hidden_fields and spans)
        rows, width = (spans[0], prod(spans[1:])) if by_key else (1, prod(spans))
        for row in code.count(0, rows):
            keys = [row + scalar_of(axis).low for axis in field.axes[:1]]
            existing = as_collection(FieldAccess(code, self.layout, pool.existing).read([])) if pool else None
            with code.when(existing.contains(keys[0])) if existing else nullcontext():
                viewers = viewers_of(Scope(self.program, code), field, keys)
                visible = viewers.contains(code.control(Control.OBSERVER).number()) if viewers else code.num(1)
                yield row, code.state.at(place.offset).at(row, width * place.format.size), width, visible

    def view(self, code: FunctionBuilder) -> None:
        refuel(code)
        digest = Digest.new(code)
        digest.add(code.state.at(self.layout.asked).number(INDEX))
        for field in self.program.graph.observed_fields:
            format = self.layout.fields[field].format
            for _, start, width, visible in self._rows(code, field):
                with code.when(visible):
                    if isinstance(format, PileFormat):
                        for index in code.count(0, width):
                            for layer in StoredPile(start.at(index, format.size), format).layers(top=True):
                                digest.add(layer)
                            digest.add(_END)
                    elif isinstance(format, ListFormat | SortedFormat):
                        for index in code.count(0, width):
                            digest.add(load(start.at(index, format.size), format))
                    else:
                        digest.add_bytes(start, width * format.size)
                with code.when(~visible):
                    for index in code.count(0, width):
                        value = load(start.at(index, format.size), format)
                        digest.add(value.count() + _HIDDEN if isinstance(value, Collection) else _HIDDEN)
        code.control(Control.ANSWER).set_word(digest.address.word() >> 1)

    def sketch(self, code: FunctionBuilder) -> None:
        """Sums, in the bucket of each name, a hash of every place where the observer sees it or has just heard it."""
        refuel(code)
        code.work.at(self.layout.sketch).clear(NUMBER.size * self.vocabulary.buckets)
        for index in code.count(0, code.control(Control.SAID).number(), trips=0):
            entry = code.work.at(self.layout.said).at(index, 4 * NUMBER.size)
            with code.when(entry.number().eq(code.control(Control.OBSERVER).number())):
                self._add_to_bucket(entry.at(1, NUMBER.size).number(), entry.at(2, NUMBER.size).word())
        for field in self.program.graph.observed_fields:
            place = self.layout.fields[field]
            for row, start, width, visible in self._rows(code, field):
                with code.when(visible):
                    for index in code.count(0, width):
                        where = _scrambled((row * width + index) * place.format.size + place.offset)
                        value = load(start.at(index, place.format.size), place.format)
                        for name, copies in _names_in(self.program, code, value, field.type):
                            self._add_to_bucket(name, _sketched(where, copies))

    def _add_to_bucket(self, name: Num, amount: Word) -> None:
        named = self.vocabulary.named
        index = name.within(0, named - 1).select(name, name % (self.vocabulary.buckets - named) + named)
        bucket = name.code.work.at(self.layout.sketch).at(index, NUMBER.size)
        bucket.set_word(bucket.word() + amount)

    # Steps

    def _hashed(self, code: FunctionBuilder, value: Datum, type: ty.Type) -> Word:
        """The hash of a parameter as it is written, with two names exchanged. Order counts only in a list."""
        if not isinstance(value, Collection):
            name = _name(self.program, code, value, type)
            one, other = code.control(Control.ONE_NAME).number(), code.control(Control.OTHER_NAME).number()
            return _scrambled(name.eq(one).select(other, name.eq(other).select(one, name)))
        total = MutableWord(Word.of(code, 0))
        for item, copies in value.entries():
            before = total.get() * _ODD if value.shape is ty.Shape.LIST else total.get()
            total.set(before + self._hashed(code, item, ty.item_of(type)) * Word.bits_of(copies))
        return total.get()

    def _write_text(self) -> Function:
        """Writes a function that hashes the text of the record at its pointer."""
        code = FunctionBuilder(self.program.module, 1)
        records, sites = Records(code, self.layout), self.program.codebook.sites
        for number in code.cases(records.site_number(code.pointers[0]), range(len(sites))):
            site = sites[number]
            text = Word.of(code, zlib.crc32(site.action.name.encode()) if site.action else 0)
            for parameter, value in zip(site.parameters, records.values(code.pointers[0], site), strict=True):
                text = text * _ODD + self._hashed(code, value, parameter.variable.type)
            code.control(Control.ANSWER).set_word(text & ones(63))
        return unmetered(code.finish())

    def _text_of(self, code: FunctionBuilder, record: Address) -> Num:
        refuel(code)
        code.call(self._text, record)
        return code.control(Control.ANSWER).number()

    def text(self, code: FunctionBuilder) -> None:
        self._text_of(code, Records(code, self.layout).chosen)

    def options(self, code: FunctionBuilder) -> None:
        """Hashes the texts of the steps that have been listed."""
        records, total = Records(code, self.layout), MutableWord(Word.of(code, 0))
        for index in code.count(0, records.offered(), trips=0):
            total.set(total.get() * _ODD + Word.bits_of(self._text_of(code, records.on_offer(index))) + 1)
        code.control(Control.ANSWER).set_word(total.get() >> 1)

    def find(self, code: FunctionBuilder) -> None:
        """Gives the index of the listed step that has the wanted text, or -1."""
        records, found = Records(code, self.layout), code.label()
        for index in code.count(0, records.offered(), trips=0):
            with code.when(self._text_of(code, records.on_offer(index)).eq(code.control(Control.WANTED).number())):
                code.control(Control.ANSWER).set_number(index)
                code.jump(found)
        code.control(Control.ANSWER).set_number(-1)
        code.place(found)

    def names(self, code: FunctionBuilder) -> None:
        """Puts the chosen step's first names where a sketch goes, and gives their number."""
        refuel(code)
        records, sites, count = Records(code, self.layout), self.program.codebook.sites, code.control(Control.ANSWER)
        count.set_number(0)
        for number in code.cases(records.site_number(records.chosen), range(len(sites))):
            site = sites[number]
            for parameter, value in zip(site.parameters, records.values(records.chosen, site), strict=True):
                for name, _ in _names_in(self.program, code, value, parameter.variable.type):
                    with code.when(count.number() < self.vocabulary.buckets):
                        code.work.at(self.layout.sketch).at(count.add(1) - 1, NUMBER.size).set_number(name)
