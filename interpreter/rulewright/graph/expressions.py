"""Typed expressions. They change nothing, so only their errors show the order of evaluation: left to right.

A value may flow into a wider type with no node to say so: a `T` into a `T?`, a number into wider bounds, a
collection into one of the same shape with such items or more capacity, and a pile into a bag. The two sides of a
comparison or of a collection operation may differ in the same ways. Narrowing is always explicit, by `UNWRAP` or `FIT`.
"""

from __future__ import annotations

from enum import StrEnum, auto
from typing import TYPE_CHECKING

from attrs import field, frozen

from rulewright.diagnostics import Span
from rulewright.graph.types import RARE, IntType, Kind, MemberType, Type, Value

if TYPE_CHECKING:
    from rulewright.graph.flow import Routine

Axis = MemberType | IntType


@frozen
class Variable:
    """A parameter, local or loop variable. Each has its own `slot` in its routine. Analysis's own have no name."""

    slot: int
    name: str
    type: Type

    def at(self, span: Span) -> Local:
        """The variable as an expression or a place."""
        return Local(self, type=self.type, span=span)


@frozen(eq=False)
class Field:
    """Part of the state: one value for each combination of keys, as tuples nested in the order of `axes`.

    The first axis of a field from `each Owner has` is its `owner`. `type` is the type of one value. A list is
    `sized` if it states its `max`.
    """

    name: str
    owner: Kind | None
    axes: tuple[Axis, ...]
    type: Type
    initial: Value = field(repr=False)
    doc: str = field(repr=False)
    span: Span = field(repr=False)
    sized: bool = field(default=False, repr=False, metadata=RARE)

    @property
    def full_name(self) -> str:
        return f"{self.owner.name}.{self.name}" if self.owner else self.name


@frozen(eq=False)
class Table:
    """Constants, laid out as a field is: a column of a kind, board geometry, or an expression worked out in advance."""

    name: str
    axes: tuple[Axis, ...]
    type: Type
    values: Value = field(repr=False)

    @property
    def short_name(self) -> str:
        """A column's name without its kind's."""
        return self.name.rpartition(".")[2]


class Op(StrEnum):
    """Operations, with their operands. `c` and `d` are collections of the same shape, unless it says otherwise."""

    # Numbers. A result outside 32 bits is an error, and so is division by zero.
    ADD = auto()  # a, b
    SUBTRACT = auto()  # a, b
    MULTIPLY = auto()  # a, b
    DIVIDE = auto()  # a, b: rounds down
    REMAINDER = auto()  # a, b: has the sign of b
    ABS = auto()  # a
    MIN = auto()  # a, b: numbers or members
    MAX = auto()  # a, b: numbers or members

    # Comparisons
    EQUAL = auto()  # a, b: any values, none and collections too
    LESS = auto()  # a, b: numbers, members or bools
    AT_MOST = auto()  # a, b: numbers, members or bools

    # Logic. Only what is needed is evaluated.
    NOT = auto()  # a
    AND = auto()  # a, b
    OR = auto()  # a, b
    IF = auto()  # condition, then, otherwise
    OR_ELSE = auto()  # optional, fallback

    # Optionals, members and narrowing
    PRESENT = auto()  # x: an optional is not none, or a collection is not empty
    UNWRAP = auto()  # optional: none is an error
    FIT = auto()  # x: an error unless x is within the result's type: its bounds, items and capacity
    INDEX = auto()  # x: a member's index, or a bool as 0 or 1
    MEMBER = auto()  # n: the member with that index, or none

    # Making collections
    ITEMS = auto()  # x, y, ...: a set or bag leaves out none
    COUNTS = auto()  # x, n, y, m, ...: a bag; leaves out none; a negative count is an error
    RANGE = auto()  # low, high: a set of numbers, empty if high < low
    CONVERT = auto()  # c: its items, in its order, in the result's shape; a set or bag leaves out none
    PICKS = auto()  # c, fewest, most: the list of distinct parts of a set or bag, by size and then member order

    # Changing collections. More than 2**31 - 1 items in a bag is an error.
    JOIN = auto()  # c, d
    REMOVE = auto()  # c, d: without what is there of d; a list drops the first occurrences
    TAKE = auto()  # c, d: as REMOVE, but it is an error unless c includes d
    INTERSECT = auto()  # c, d: counting copies; a list keeps the first occurrences
    SCALE = auto()  # bag, n: a negative n is an error
    WITH_COPIES = auto()  # bag, x, n: a negative n is an error
    WITH_ITEM = auto()  # list, i, x: an index outside the list is an error
    SLICE = auto()  # list, first, last: clipped to the list
    REVERSED = auto()  # list

    # Reading collections
    COUNT = auto()  # c: counting copies
    CONTAINS = auto()  # c, x: x may be none
    INCLUDES = auto()  # c, d: c has all of d, counting copies
    COPIES = auto()  # bag, x
    ITEM = auto()  # list, i: counted from 1; an index outside the list is an error
    LONGEST_LINE = auto()  # cell, set: along the `Tiling.lines` of the cell's kind

    # Piles. `top` is a constant: true for the top, false for the bottom. An operation that changes a pile is the whole
    # value of an assignment, and its first operand is the place, or else for `STACK` the empty pile.
    LAYER = auto()  # pile, top: the layer at that end, as a bag
    STACK = auto()  # pile, c, top: adds a set or bag as a layer, a list as one an item, or a pile's; all must fit
    UNSTACK = auto()  # pile, bag, top: takes each item from the nearest layer that has it; none having it is an error

    # Shapes
    SHAPE = auto()  # text: the shape that it draws; an error if it draws none
    TURNED = auto()  # shape: with each of its turns
    FLIPPED = auto()  # shape: with each turn of both its faces
    AREA = auto()  # shape: how many cells it has
    PLACEMENTS = auto()  # set, shape: the list of the sets of those cells that the shape can cover, in member order


class Fold(StrEnum):
    """What a comprehension makes of its elements. `ANY`, `ALL` and `FIRST` stop at the deciding one, unless sorted."""

    COLLECT = auto()  # in the result's shape; a set or bag leaves out none
    COUNT = auto()
    SUM = auto()  # of numbers or of bags; only the total must fit in 32 bits
    ANY = auto()
    ALL = auto()
    MIN = auto()  # none if there are none, as for MAX, FIRST and LAST
    MAX = auto()
    FIRST = auto()  # where the elements are collections, the empty one stands for none
    LAST = auto()
    LEADERS = auto()  # the set of the elements whose keys tie for highest, leaving out none
    LEADER = auto()  # the only member of that set, else none


@frozen
class Typed:
    """The base of every expression."""

    type: Type = field(kw_only=True)
    span: Span = field(kw_only=True, eq=False, repr=False)


@frozen
class Constant(Typed):
    value: Value = field(hash=False)


@frozen
class Local(Typed):
    variable: Variable


@frozen
class Read(Typed):
    """One value of a field. Each key is within its axis."""

    field: Field
    keys: tuple[Expression, ...]


@frozen
class Lookup(Typed):
    """One value of a table. Each key is within its axis."""

    table: Table
    keys: tuple[Expression, ...]


@frozen
class Apply(Typed):
    """A call of a rule."""

    rule: Routine
    arguments: tuple[Expression, ...]


@frozen
class Operation(Typed):
    op: Op
    operands: tuple[Expression, ...]


@frozen
class Clause:
    variable: Variable
    source: Expression
    condition: Expression | None


@frozen
class Comprehension(Typed):
    """A fold over nested clauses. Each pass evaluates the element, then its `copies` (for a bag), then its `keys`.

    Keys are numbers; they sort the elements, highest first, keeping the order of ties.
    """

    fold: Fold
    clauses: tuple[Clause, ...]
    element: Expression
    copies: Expression | None = None
    keys: tuple[Expression, ...] = ()


@frozen
class Region(Typed):
    """All of the set `within` that `start` reaches. `neighbours` is a set, for the member in `variable`.

    With a `goal`, it is instead the fewest steps to that member, or none. The search is then breadth first, and
    evaluates `neighbours` for all that lie nearer than the goal.
    """

    start: Expression
    within: Expression
    variable: Variable
    neighbours: Expression
    goal: Expression | None = field(default=None, metadata=RARE)


@frozen
class Failure(Typed):
    """An error if it is ever evaluated, as a seat that the match lacks is.

    The value of its `subject`, which is given since the last step, stands for `{}` in the message.
    """

    code: str
    message: str
    subject: Variable | None = field(default=None, metadata=RARE)


Expression = Constant | Local | Read | Lookup | Apply | Operation | Comprehension | Region | Failure

Place = Local | Read

Message = tuple[str | Expression, ...]
"""Text for people: its parts, each value written out."""
