"""Code for assignments. A pile is changed in place, and a list grows and has an item changed so."""

from functools import partial

from rulewright.graph import flow
from rulewright.graph.expressions import Constant, Expression, Local, Op, Operation, Place, Read
from rulewright.graph.types import CollectionType, OptionalType, Shape, is_pile, item_of
from rulewright.native.formats import ListFormat, none_of, scalar_of
from rulewright.native.ir.memory import Accumulator, Address
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.vectors import Vector
from rulewright.native.lower.expressions import Scope
from rulewright.native.lower.fields import region_of
from rulewright.native.lower.operations import allows
from rulewright.native.lower.variables import Locals, unfitted
from rulewright.native.values.algebra import fit
from rulewright.native.values.building import as_list, store
from rulewright.native.values.collection import Collection, Datum, as_number
from rulewright.native.values.dense import ListVector
from rulewright.native.values.piles import StoredPile


def assign(variables: Locals, node: flow.Assign) -> None:
    scope, place = variables.scope, node.place
    match unfitted(node.value), place.type:
        case Operation(Op.JOIN, (same, more)), CollectionType(Shape.LIST) as type if same == place:
            _InPlace(variables, place, type).append(more)
        case Operation(Op.WITH_ITEM, (same, index, item)), CollectionType() as type if same == place:
            _InPlace(variables, place, type).replace(index, item)
        case Operation(Op.STACK | Op.UNSTACK) as change, _ if isinstance(place, Read):
            _change_pile(scope, place, change)
        case _ if isinstance(place, Local):
            variables.define(place.variable, scope.value(node.value))
        case _ if not isinstance(place, Local):
            scope.field(place.field).write(scope.numbers(place.keys), scope.value(node.value))


def _change_pile(scope: Scope, place: Read, change: Operation) -> None:
    (old, operand, top), pile = change.operands, scope.pile(place)
    assert isinstance(top, Constant)
    given: StoredPile | Collection
    match operand:
        case Read() if is_pile(operand.type):
            given = scope.pile(operand).copied()  # It may be this very pile.
        case Operation(Op.ITEMS, (single,)) if not isinstance(single.type, OptionalType):
            number = scope.number(single)
            given = ListVector(Vector.splat(number, 1), scalar_of(single.type))
        case _:
            given = scope.collection(operand)
    if isinstance(old, Constant):
        pile.clear()
    if isinstance(given, StoredPile):
        for layer in given.layers(not top.value):
            pile.add(layer, top.value)
    elif change.op is Op.UNSTACK:
        for item in given.items():
            pile.take(as_number(item), top.value)
    elif given.shape is Shape.LIST:
        row = as_list(given)
        for number in scope.code.count(0, row.length):
            index = row.length - number - 1 if top.value else number
            with scope.code.when(as_number(row.nth(index)).ne(none_of(item_of(operand.type)))):
                pile.add(row.part(index, index + 1), top.value)
    else:
        pile.add(given, top.value)
    scope.code.forget(region_of(place.field))


class _InPlace:
    """A list that is changed where it lies."""

    def __init__(self, variables: Locals, place: Place, type: CollectionType) -> None:
        self._scope, self._code, self._type = variables.scope, variables.code, type
        if isinstance(place, Local):
            slot = variables.slot(place.variable)
            self._address, format = slot.address, slot.format
        else:
            access = self._scope.field(place.field)
            self._address, format = access.address(self._scope.numbers(place.keys)), access.format
        assert isinstance(format, ListFormat)
        self._format = format
        self._length = self._address.number(format.length)

    def _put(self, index: Num, item: Datum) -> None:
        if isinstance(item, Num):
            self._code.check(allows(self._type.item, item))
        store(self._place(index), self._format.item, item)

    def _place(self, index: Num) -> Address:
        return self._address.at(self._format.length.size).at(index, self._format.item.size)

    def append(self, more: Expression) -> None:
        items, code, added = self._scope.collection(more), self._code, Accumulator(self._code)
        length = self._length + items.count()
        (code.need if self._type.capacity is None else code.check)(length <= self._format.capacity)
        if isinstance(items, ListVector):
            fit(items, partial(allows, self._type.item), None)
            self._place(self._length).store(items.values.resized(8 * self._format.item.size).ref)
        else:
            for item in items.items():
                self._put(self._length + added.add(1), item)
        self._address.set_number(length, self._format.length)

    def replace(self, index: Expression, item: Expression) -> None:
        at, new = self._scope.number(index), self._scope.value(item)
        self._code.check(at.within(1, self._length))
        self._put(at - 1, new)
