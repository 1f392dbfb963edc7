"""Code for assignments. A list grows, and has an item changed, in place."""

from functools import partial

from rulewright.graph import flow
from rulewright.graph.expressions import Expression, Local, Op, Operation, Place
from rulewright.graph.types import CollectionType, Shape
from rulewright.native.formats import ListFormat
from rulewright.native.ir.memory import Accumulator, Address
from rulewright.native.ir.numbers import Num
from rulewright.native.lower.operations import allows
from rulewright.native.lower.variables import Locals, unfitted
from rulewright.native.values.algebra import fit
from rulewright.native.values.building import store
from rulewright.native.values.collection import Datum
from rulewright.native.values.dense import ListVector


def assign(variables: Locals, node: flow.Assign) -> None:
    scope, place = variables.scope, node.place
    match unfitted(node.value), place.type:
        case Operation(Op.JOIN, (same, more)), CollectionType(Shape.LIST) as type if same == place:
            _InPlace(variables, place, type).append(more)
        case Operation(Op.WITH_ITEM, (same, index, item)), CollectionType() as type if same == place:
            _InPlace(variables, place, type).replace(index, item)
        case _ if isinstance(place, Local):
            variables.define(place.variable, scope.value(node.value))
        case _ if not isinstance(place, Local):
            scope.field(place.field).write(scope.numbers(place.keys), scope.value(node.value))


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
