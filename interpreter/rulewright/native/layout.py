"""Where things lie in a state and in the workspace. The program adds its variables and scratch memory after them."""

from collections.abc import Mapping
from math import prod

from attrs import frozen

from rulewright.graph import traits
from rulewright.graph.expressions import Axis, Field
from rulewright.graph.flow import MAX_MOVES
from rulewright.graph.types import CollectionType, IntType, MemberType, Shape, Value
from rulewright.graph.values import flatten
from rulewright.native.codes import Codebook
from rulewright.native.control import EFFORT_PER_CALL, Control
from rulewright.native.formats import (
    MAX_BITS,
    NUMBER,
    BitsFormat,
    Format,
    Scalar,
    format_of,
    round_up,
    scalar_of,
    to_plain,
)
from rulewright.native.ir.module import BumpAllocator
from rulewright.native.vocabulary import Vocabulary

INDEX = Scalar(-2, 2**31 - 1, 4)

MAX_VECTOR_BYTES = 512
"""The most bytes of a field that are read as one vector. As many must follow a state, as a vector may overhang it."""

MIN_LANES = 6
"""Fewer values than this are quicker one by one than as a vector."""

MAX_SAID = 4096
MAX_BROUGHT = 1024
EXTRA_BYTES = 1 << 14
"""The room for the locals and facts of `extras`."""

_MAX_PLANES = 7
_MIN_IN_PLANE = 6
_REGISTER_BYTES = 64
_OFFER_BYTES = 1 << 25


def lanes_for(values: int) -> int:
    return 1 << (values - 1).bit_length() if values <= 64 else round_up(values, 64)


def spans_of(axes: tuple[Axis, ...]) -> list[int]:
    return [scalar_of(axis).span for axis in axes]


@frozen
class FieldLayout:
    """Where a field's values lie: in a row, the last axis varying fastest.

    A field of few values also has bit planes: for each row along the last axis, the set of keys that have each value.
    """

    offset: int
    format: Format
    planes: int | None
    plane: BitsFormat | None
    is_vector: bool = False
    """Whether it is a short row of numbers, padded so that it can be written as one vector."""


class Layout:
    """The offsets of the fixed parts of a game's state and workspace.

    A program for `games_only` can start a game and play random ones, and compiles sooner for doing nothing else.
    One that `encodes` can also write observations as rows of numbers.
    """

    def __init__(self, codebook: Codebook, games_only: bool = False, encodes: bool = False) -> None:
        self.codebook, self.games_only, self.encodes = codebook, games_only, encodes
        graph = codebook.graph

        self.state = BumpAllocator()
        self.asked = self.state.reserve(INDEX.size)
        self.point = self.state.reserve(INDEX.size)  # the first site of the pending step, from 1; 0 before the start
        self.winners_format = format_of(CollectionType(Shape.SET, MemberType(graph.seats)))
        self.winners = self.state.reserve(self.winners_format.size)
        self.declared = self.state.reserve(NUMBER.size)  # whether the rules named the winners
        self.fields = {field: self._place(field) for field in graph.stored_fields}
        self.field_words = -(-self.state.size // NUMBER.size)

        seats, topics, record = graph.players, len(codebook.topics), codebook.size
        self.hides_steps, self.vocabulary = traits.hides_steps(graph) and not games_only, Vocabulary(codebook)
        self.measure_columns = sum(seats if measure.parameters else 1 for measure in graph.measures)
        self.row_length = 2 + 3 * seats + self.measure_columns
        self.max_offers = min(MAX_MOVES, _OFFER_BYTES // record)

        self.work = BumpAllocator(NUMBER.size * len(Control))
        self.chosen = self.work.reserve(record)
        self.row = self._numbers(max(self.row_length, seats * max(map(len, graph.guides))))
        self.scores = self._numbers(seats)
        self.gains = self._numbers(seats * len(codebook.sources))
        self.offered = self._numbers(seats * topics)
        self.taken = self._numbers(seats * topics)
        self.marks = self._numbers(1 + topics)  # a count of tallies, then the last one that met each topic
        self.review_end = self.work.size
        self.topics = self._numbers(1 + topics)  # how many the chosen move has, and then each
        self.brought = self._numbers(2 + MAX_BROUGHT)  # by the chosen step: to which seat, how many, and then each
        self.heard = self._numbers(seats)  # a hash of what each seat was told during a step
        self.unseen = self._numbers(seats)  # whether that step is hidden from it
        self.announced = self._numbers(seats)
        self.says = self._numbers(seats)  # how many messages it was told
        self.said = self._numbers(4 * MAX_SAID)  # for each name in those: the seat, the name, its place's hash, its tag
        flags = sum(prod(spans_of(field.axes[:1])) for field in graph.fields)
        self.extras = self.work.reserve(EXTRA_BYTES + round_up(flags, _REGISTER_BYTES) + _REGISTER_BYTES)
        self.sketch = self._numbers(self.vocabulary.buckets)
        self.log = self.work.reserve(record * (EFFORT_PER_CALL + 2))
        self.offers = self.work.reserve(record * self.max_offers)
        self.weights = self._numbers(self.max_offers)

    def _numbers(self, count: int) -> int:
        return self.work.reserve(NUMBER.size * count)

    def _place(self, field: Field) -> FieldLayout:
        format, spans = format_of(field.type), spans_of(field.axes)
        is_row = isinstance(field.type, IntType) and len(spans) == 1 and spans[0] >= MIN_LANES
        is_vector = is_row and scalar_of(field.type).span > _MAX_PLANES and format.size * spans[0] <= _REGISTER_BYTES
        if is_vector:
            offset = self.state.reserve(format.size * lanes_for(spans[0]), _REGISTER_BYTES)
            return FieldLayout(offset, format, None, None, is_vector=True)
        offset = self.state.reserve(format.size * prod(spans))
        if isinstance(format, Scalar) and format.span <= _MAX_PLANES and spans:
            plane = BitsFormat(scalar_of(field.axes[-1]))
            if _MIN_IN_PLANE <= spans[-1] <= MAX_BITS:
                return FieldLayout(
                    offset, format, self.state.reserve(plane.size * format.span * prod(spans[:-1])), plane
                )
        return FieldLayout(offset, format, None, None)

    def initial_state(self, size: int) -> bytes:
        return self.packed_fields({field.full_name: field.initial for field in self.fields}, size)

    def packed_fields(self, contents: Mapping[str, Value], size: int) -> bytes:
        """A state of so many bytes that holds nothing but the fields, given by their full names."""
        state = bytearray(size)
        for field, place in self.fields.items():
            texts = self.codebook.texts(field.type)
            flat = flatten(contents[field.full_name], len(field.axes))
            values = [to_plain(value, field.type, texts) for value in flat]
            data = b"".join(map(place.format.pack, values))
            state[place.offset : place.offset + len(data)] = data
            if place.planes is not None and place.plane and isinstance(place.format, Scalar):
                keys = place.plane.item
                data = b"".join(
                    place.plane.pack([keys.low + at for at in range(keys.span) if values[row + at] == value])
                    for row in range(0, len(values), keys.span)
                    for value in range(place.format.low, place.format.high + 1)
                )
                state[place.planes : place.planes + len(data)] = data
        return bytes(state)
