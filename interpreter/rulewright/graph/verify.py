"""The verifier: checks the invariants that the graph's classes document and that both executors rely on.

Analysis should never break one, so a violation is a bug in rulewright and not in a rules file. The tests run the
verifier; loading a game does not.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum, auto
from typing import NamedTuple, assert_never

from rulewright.graph import call_graph, flow
from rulewright.graph import expressions as ex
from rulewright.graph import types as ty
from rulewright.graph.control_flow import after_assignments, definitely_assigned
from rulewright.graph.expressions import Axis, Expression, Fold, Op, Variable
from rulewright.graph.game import Graph
from rulewright.graph.polyominoes import is_shape
from rulewright.graph.search import reached
from rulewright.graph.types import BOOL, INT, CollectionType, IntType, MemberType, OptionalType, Shape, Type, Value
from rulewright.graph.values import Pile, axis_keys, size
from rulewright.graph.walk import successors

Scope = frozenset[Variable]
"""The variables that have values."""


class Check(StrEnum):
    """The invariants."""

    EDGES = auto()  # Every edge leads to a node of its routine.
    SLOTS = auto()  # Every variable is at its slot in its routine, the parameters first.
    ASSIGNED = auto()  # A variable has a value, on every path, wherever it is read or listed in a `scope`.
    ARITY = auto()  # Operands, keys and arguments come in the right number.
    TYPES = auto()  # They, and all other values, have the types that their places need.
    KEYS = auto()  # A key is within its axis.
    VALUES = auto()  # Constants, tables and initial values are of their types.
    DECLARED = auto()  # A field in use is one of the graph's.
    ROLES = auto()  # A routine holds only what its role allows, and is used as its role says.
    CHANCE = auto()  # A `Chance` leads through assignments to a `Reveal`, and nothing else leads to one.
    ORDER = auto()  # A routine comes after those that it calls, unless they call it too and one of them is counted.
    SIZES = auto()  # What outlasts a step has a fixed size.


class Violation(NamedTuple):
    check: Check
    where: str
    message: str


def verify(graph: Graph) -> list[Violation]:
    """Every violation of an invariant. A sound graph has none."""
    verifier = _Verifier(graph)
    verifier.declarations()
    for routine in call_graph.all_routines(graph):
        verifier.routine(routine)
    return verifier.violations


class _Verifier:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.violations: list[Violation] = []
        self._player = MemberType(graph.seats)
        self._players = CollectionType(Shape.SET, self._player)
        self._where = "the graph"
        self._is_in_slot: Callable[[Variable], bool] = lambda variable: False
        self._tables_seen: set[ex.Table] = set()

    def _require(self, holds: bool, check: Check, message: str) -> bool:
        if not holds:
            self.violations.append(Violation(check, self._where, message))
        return holds

    def _expect(self, type: Type, sort: _Sort, what: str, check: Check = Check.TYPES) -> None:
        self._require(sort.accepts(type), check, f"{what} is {type}, not {sort.name}")

    # Declarations

    def declarations(self) -> None:
        graph = self.graph
        for field in graph.stored_fields:
            self._where = f"field {field.full_name}"
            self._require(_has_fixed_size(field.type), Check.SIZES, f"{field.type} has no capacity")
            self._require(_is_array(field.initial, field.axes, field.type), Check.VALUES, "a wrong initial value")
        for table in graph.columns:
            self._table(table)
        pieces = [kind for kind in graph.kinds if kind.cards and len(kind.cards.members) == len(kind.members)]
        self._require([pool.kind for pool in graph.pools] == pieces, Check.DECLARED, "the pools are not the pieces'")
        for secret in graph.secrets:
            self._declared(secret.field)
            self._rule_for("seen by", secret.viewers, [secret.field.axes[:1]], _within(self._players))
        for key in (*graph.rank, *graph.terms, *graph.guide_keys):
            self._rule_for("rank or guide", key, [[self._player]], _NUMBER)
        for measure in graph.measures:
            self._rule_for("measure", measure, [[], [self._player]], _SINGLE)
        self._where = "the graph"
        self._require(graph.main.role == "phase" and not graph.main.parameters, Check.ROLES, "`main` is no plain phase")
        for at, routine in enumerate(graph.routines):
            ahead = set(graph.routines[at:]).difference(call_graph.circle(routine))
            later = [callee.name for callee in call_graph.callees(routine) if callee in ahead]
            self._require(not _calls_itself_uncounted(routine), Check.ORDER, f"nothing limits `{routine.name}`")
            self._require(not later, Check.ORDER, f"`{routine.name}` comes before {later}, which it calls")
        for number, invariant in enumerate(graph.invariants):
            self._invariant(number, invariant.check, invariant.slots)

    def _invariant(self, number: int, check: flow.Require, slots: int) -> None:
        self._where, self._is_in_slot = f"invariant {number}", lambda variable: 0 <= variable.slot < slots
        self._head([check], (), frozenset())

    def _rule_for(self, use: str, rule: flow.Routine, signatures: Sequence[Sequence[Type]], result: _Sort) -> None:
        self._where = f"{use} {rule.name}"
        takes = [parameter.type for parameter in rule.parameters]
        gives = rule.role == "rule" and rule.result is not None and result.accepts(rule.result)
        self._require(gives and takes in map(list, signatures), Check.ROLES, "it is not a rule of the right signature")

    def _declared(self, field: ex.Field) -> None:
        self._require(
            field in self.graph.stored_fields, Check.DECLARED, f"`{field.full_name}` is not a field of the graph"
        )

    def _table(self, table: ex.Table) -> None:
        if table not in self._tables_seen:
            self._tables_seen.add(table)
            self._require(_is_array(table.values, table.axes, table.type), Check.VALUES, f"`{table.name}` is wrong")

    # Routines

    def routine(self, routine: flow.Routine) -> None:
        name, nodes, variables = f"{routine.role} {routine.name}", routine.nodes, routine.variables
        self._where, self._is_in_slot = name, lambda each: variables[each.slot : each.slot + 1] == (each,)
        self._require(all(map(self._is_in_slot, variables)), Check.SLOTS, "the variables are not in slot order")
        self._require(variables[: len(routine.parameters)] == routine.parameters, Check.SLOTS, "misplaced parameters")
        self._require(routine.result is not None or routine.role != "rule", Check.ROLES, "a rule has no result")
        astray = [to for to in (0, *(to for node in nodes for to in successors(node))) if not 0 <= to < len(nodes)]
        if not self._require(not astray, Check.EDGES, f"there is no node at {astray}"):
            return
        reveals = {after_assignments(nodes, node.next) for node in nodes if isinstance(node, flow.Chance)}
        lazy = {node.cursor for node in nodes if isinstance(node, flow.Iterate) and _is_lazy(node.source)}
        for at, scope in definitely_assigned(routine).items():
            self._where, node = f"{name}, node {at}", nodes[at]
            self._require(routine.role in _roles_of(node), Check.ROLES, f"a {routine.role} has {type(node).__name__}")
            self._require((at in reveals) == isinstance(node, flow.Reveal), Check.CHANCE, "unpaired Chance or Reveal")
            self._node(routine, node, scope)
            if isinstance(node, flow.Ask | flow.Chance | flow.Call):
                self._saved_scope(node.scope, scope, lazy)

    def _saved_scope(self, saved: Iterable[Variable], scope: Scope, lazy: set[Variable]) -> None:
        for variable in saved:
            self._read(variable, scope)
            is_fixed = variable in lazy or _has_fixed_size(variable.type)
            self._require(is_fixed, Check.SIZES, f"`{variable.name}` at slot {variable.slot} has no capacity")

    def _node(self, routine: flow.Routine, node: flow.Node, scope: Scope) -> None:
        match node:
            case flow.Assign(place, value):
                self._expression(place, scope | {place.variable} if isinstance(place, ex.Local) else scope)
                self._value(value, _within(place.type), scope)
            case flow.Branch(condition):
                self._value(condition, _BOOL, scope)
            case flow.Pass():
                pass
            case flow.Iterate(cursor, source):
                self._value(source, _COLLECTION, scope)
                self._bind(cursor, source.type, scope)
            case flow.Advance(cursor, variable):
                self._read(cursor, scope)
                self._bind(variable, ty.item_of(cursor.type), scope)
            case flow.Call(callee, arguments):
                self._require(callee.role != "rule", Check.ROLES, f"the rule `{callee.name}` is called as a statement")
                self._arguments(callee, arguments, scope)
                self._require(bool(node.result) == bool(callee.result), Check.ROLES, "a result is lost or invented")
                if node.result and callee.result:
                    self._bind(node.result, callee.result, scope)
                    self._require(_has_fixed_size(callee.result), Check.SIZES, f"{callee.result} has no capacity")
            case flow.Return(value):
                self._require((value is None) == (routine.result is None), Check.ROLES, "a value is lost or invented")
                self._value(value, _within(routine.result) if routine.result else _ANY, scope)
            case flow.Chance(variable, source):
                self._range_over(variable, source, scope)
            case flow.Reveal(place):
                self._value(place, _ANY, scope)
            case flow.Say(message, audience):
                self._message(message, scope)
                self._value(audience, _within(self._players), scope)
            case flow.End(winners):
                self._value(winners, _within(self._players), scope)
            case flow.Ask(player, actions):
                self._value(player, _within(self._player), scope)
                if node.waiting:
                    self._read(node.waiting, scope)
                    sealed = isinstance(player, ex.Local) and all(action.secret for action in actions)
                    self._require(sealed, Check.ROLES, "an `ask each` must ask its loop's variable, in secret")
                for action in actions:
                    self._head(action.head, action.parameters, scope)
            case _:
                assert_never(node)

    def _head(self, head: Iterable[flow.HeadLine], parameters: Sequence[Variable], scope: Scope) -> None:
        """Checks an action's head. A reason explains a whole move, so it sees the later parameters too."""
        for line in head:
            match line:
                case flow.Choose(variable, source, reason):
                    scope = self._range_over(variable, source, scope)
                    self._message(reason, scope.union(parameters))
                case flow.Bind(variable, value):
                    self._expression(value, scope)
                    scope = self._bind(variable, value.type, scope)
                case flow.Require(condition, reason):
                    self._value(condition, _BOOL, scope)
                    self._message(reason, scope.union(parameters))
                case _:
                    assert_never(line)

    def _message(self, message: ex.Message, scope: Scope) -> None:
        for part in message:
            if not isinstance(part, str):
                self._expression(part, scope)

    # Variables

    def _in_slot(self, variable: Variable) -> None:
        self._require(self._is_in_slot(variable), Check.SLOTS, f"`{variable.name}` is not at slot {variable.slot}")

    def _read(self, variable: Variable, scope: Scope) -> None:
        self._in_slot(variable)
        self._require(variable in scope, Check.ASSIGNED, f"`{variable.name}` at slot {variable.slot} may have no value")

    def _bind(self, variable: Variable, type: Type, scope: Scope) -> Scope:
        self._in_slot(variable)
        self._expect(type, _within(variable.type), f"the value of `{variable.name}`")
        return scope | {variable}

    def _range_over(self, variable: Variable, source: Expression, scope: Scope) -> Scope:
        self._value(source, _COLLECTION, scope)
        return self._bind(variable, ty.item_of(source.type), scope)

    # Expressions

    def _value(self, node: Expression | None, sort: _Sort, scope: Scope, check: Check = Check.TYPES) -> None:
        if node is not None:
            self._expression(node, scope)
            self._expect(node.type, sort, f"`{node.span.brief}`", check)

    def _values(self, of: str, nodes: Sequence[Expression], sorts: Sequence[_Sort], scope: Scope, check: Check) -> None:
        if self._require(len(nodes) == len(sorts), Check.ARITY, f"`{of}` takes {len(sorts)}, not {len(nodes)}"):
            for node, sort in zip(nodes, sorts, strict=True):
                self._value(node, sort, scope, check)

    def _arguments(self, callee: flow.Routine, nodes: Sequence[Expression], scope: Scope) -> None:
        self._values(callee.name, nodes, [_within(each.type) for each in callee.parameters], scope, Check.TYPES)

    def _expression(self, node: Expression, scope: Scope) -> None:
        self._expect(node.type, self._result(node, scope), f"the result of `{node.span.brief}`")

    def _result(self, node: Expression, scope: Scope) -> _Sort:
        """Checks the parts of an expression, and gives what its own type may be."""
        match node:
            case ex.Constant(value):
                self._require(_is_value(value, node.type), Check.VALUES, f"{value!r} is not of type {node.type}")
                return _ANY
            case ex.Local(variable):
                self._read(variable, scope)
                return _holding(variable.type)
            case ex.Read(field, keys):
                self._declared(field)
                self._values(field.full_name, keys, list(map(_within, field.axes)), scope, Check.KEYS)
                return _holding(field.type)
            case ex.Lookup(table, keys):
                self._table(table)
                self._values(table.name, keys, list(map(_within, table.axes)), scope, Check.KEYS)
                return _holding(table.type)
            case ex.Apply(rule, arguments):
                self._require(rule.role == "rule", Check.ROLES, f"the {rule.role} `{rule.name}` is used as a value")
                self._arguments(rule, arguments, scope)
                return _holding(rule.result) if rule.result else _ANY
            case ex.Operation(op, operands):
                sorts, result = _signature(node)
                self._values(op, operands, sorts, scope, Check.TYPES)
                return result
            case ex.Comprehension(_, clauses, element, copies, keys):
                self._require(bool(clauses), Check.ARITY, "a comprehension has no clause")
                for clause in clauses:
                    scope = self._range_over(clause.variable, clause.source, scope)
                    self._value(clause.condition, _BOOL, scope)
                for number in (copies, *keys):
                    self._value(number, _NUMBER, scope)
                sort, result = _fold_signature(node)
                self._value(element, sort, scope)
                return result
            case ex.Region(start, within, variable, neighbours, goal):
                members = CollectionType(Shape.SET, variable.type)
                self._value(start, _within(variable.type), scope)
                self._value(within, _within(members), scope)
                self._value(neighbours, _within(members), self._bind(variable, variable.type, scope))
                if goal:
                    self._value(goal, _within(variable.type), scope)
                return _like(OptionalType(IntType()) if goal else members)
            case ex.Failure(subject=subject):
                if subject:
                    self._read(subject, scope)
                return _ANY
            case _:
                assert_never(node)


def _calls_itself_uncounted(routine: flow.Routine) -> bool:
    def uncounted(caller: flow.Routine) -> list[flow.Routine]:
        return [callee for callee in call_graph.callees(caller) if not callee.counted]

    return not routine.counted and routine in reached(uncounted(routine), uncounted)


def _roles_of(node: flow.Node) -> tuple[flow.Role, ...]:
    """The roles of the routines that may hold a node."""
    if isinstance(node, flow.Ask) or (isinstance(node, flow.Call) and node.routine.role == "phase"):
        return ("phase",)
    writes_field = isinstance(node, flow.Assign) and isinstance(node.place, ex.Read)
    if writes_field or isinstance(node, flow.Call | flow.Chance | flow.Reveal | flow.Say | flow.End):
        return ("effect", "phase")
    return ("rule", "effect", "phase")


def _is_lazy(source: Expression) -> bool:
    """Whether a cursor keeps the operands of its source and not the items, and so needs no capacity."""
    return isinstance(source, ex.Operation) and source.op in (Op.RANGE, Op.PICKS)


# Types


class _Sort(NamedTuple):
    """A set of types."""

    name: str
    accepts: Callable[[Type], bool]


def _shaped(*shapes: Shape) -> _Sort:
    return _Sort(" or ".join(shapes), lambda type: isinstance(type, CollectionType) and type.shape in shapes)


def _within(wide: Type) -> _Sort:
    return _Sort(f"within {wide}", lambda type: _widens(type, wide))


def _holding(narrow: Type) -> _Sort:
    return _Sort(f"as wide as {narrow}", lambda type: _widens(narrow, type))


def _like(other: Type) -> _Sort:
    return _Sort(f"like {other}", lambda type: _erased(type) == _erased(other))


def _plain(other: Type) -> _Sort:
    """Like a type, and not optional."""
    return _Sort(f"a plain {other}", lambda type: _like(other).accepts(type) and not isinstance(type, OptionalType))


_ANY = _Sort("anything", lambda type: True)
_BOOL, _NUMBER, _POLYOMINO = _plain(BOOL), _plain(INT), _plain(ty.POLYOMINO)
_COLLECTION, _BAG, _LIST = _shaped(*Shape), _shaped(Shape.BAG), _shaped(Shape.LIST)
_PILE = _Sort("a pile", ty.is_pile)
_SINGLE = _Sort("a single value", lambda type: not isinstance(type, CollectionType))
_OPTIONAL = _Sort("optional", lambda type: isinstance(type, OptionalType))
_OPTIONAL_MEMBER = _Sort("an optional member", lambda type: bool(ty.kind_of(type)) and _OPTIONAL.accepts(type))
_ORDERED = _Sort("ordered", lambda type: isinstance(type, IntType | MemberType | ty.BoolType))
_CELL = _Sort("a cell", lambda type: isinstance(type, MemberType) and isinstance(type.kind.layout, ty.Grid))
_CELLS = _Sort("a set of cells", lambda type: _shaped(Shape.SET).accepts(type) and _CELL.accepts(ty.item_of(type)))


def _signature(node: ex.Operation) -> tuple[Sequence[_Sort], _Sort]:
    """What an operation's operands and its result may be. Later operands often depend on the first."""
    result, count = node.type, len(node.operands)
    first = node.operands[0].type if node.operands else result
    same, item = _like(first), _like(ty.item_of(first))
    match op := node.op:
        case Op.ADD | Op.SUBTRACT | Op.MULTIPLY | Op.DIVIDE | Op.REMAINDER:
            return [_NUMBER, _NUMBER], _NUMBER
        case Op.ABS:
            return [_NUMBER], _NUMBER
        case Op.MIN | Op.MAX:
            return [_ORDERED, _plain(first)], same
        case Op.EQUAL:
            return [_ANY, same], _BOOL
        case Op.LESS | Op.AT_MOST:
            return [_ORDERED, _plain(first)], _BOOL
        case Op.NOT:
            return [_BOOL], _BOOL
        case Op.AND | Op.OR:
            return [_BOOL, _BOOL], _BOOL
        case Op.IF:
            return [_BOOL, _within(result), _within(result)], _ANY
        case Op.OR_ELSE:
            return [_OPTIONAL, _within(result)], _holding(ty.required(first))
        case Op.PRESENT:
            return [_COLLECTION if isinstance(first, CollectionType) else _OPTIONAL], _BOOL
        case Op.UNWRAP:
            return [_OPTIONAL], _holding(ty.required(first))
        case Op.FIT:
            return [_ANY], same
        case Op.INDEX:
            return [_Sort("a member or bool", lambda type: isinstance(type, MemberType | ty.BoolType))], _NUMBER
        case Op.MEMBER:
            return [_NUMBER], _OPTIONAL_MEMBER
        case Op.ITEMS:
            return [_like(ty.item_of(result))] * count, _COLLECTION
        case Op.COUNTS:
            return [_like(ty.item_of(result)), _NUMBER] * (count // 2), _BAG
        case Op.RANGE:
            return [_NUMBER, _NUMBER], _like(CollectionType(Shape.SET, INT))
        case Op.CONVERT:
            return [_COLLECTION], _collection_of(ty.item_of(first))
        case Op.PICKS:
            return [_shaped(Shape.SET, Shape.BAG), _NUMBER, _NUMBER], _like(CollectionType(Shape.LIST, first))
        case Op.JOIN | Op.REMOVE | Op.TAKE | Op.INTERSECT:
            return [_COLLECTION, same], same
        case Op.SCALE:
            return [_BAG, _NUMBER], same
        case Op.WITH_COPIES:
            return [_BAG, item, _NUMBER], same
        case Op.WITH_ITEM:
            return [_LIST, _NUMBER, item], same
        case Op.SLICE:
            return [_LIST, _NUMBER, _NUMBER], same
        case Op.REVERSED:
            return [_LIST], same
        case Op.COUNT:
            return [_COLLECTION], _NUMBER
        case Op.CONTAINS:
            return [_COLLECTION, item], _BOOL
        case Op.INCLUDES:
            return [_COLLECTION, same], _BOOL
        case Op.COPIES:
            return [_BAG, item], _NUMBER
        case Op.ITEM:
            return [_LIST, _NUMBER], _holding(ty.item_of(first))
        case Op.LONGEST_LINE:
            return [_CELL, _like(CollectionType(Shape.SET, first))], _NUMBER
        case Op.LAYER:
            return [_PILE, _BOOL], _holding(ty.unlayered(first))
        case Op.STACK | Op.UNSTACK:
            return [_PILE, _collection_of(ty.item_of(first)) if op is Op.STACK else same, _BOOL], _holding(first)
        case Op.SHAPE:
            return [_plain(ty.TEXT)], _POLYOMINO
        case Op.TURNED | Op.FLIPPED:
            return [_POLYOMINO], _POLYOMINO
        case Op.AREA:
            return [_POLYOMINO], _NUMBER
        case Op.PLACEMENTS:
            return [_CELLS, _POLYOMINO], _like(CollectionType(Shape.LIST, first))
        case _:
            assert_never(op)


def _fold_signature(node: ex.Comprehension) -> tuple[_Sort, _Sort]:
    """What a comprehension's element and its result may be."""
    element = node.element.type
    or_none = element if isinstance(element, CollectionType) else OptionalType(ty.required(element))
    match node.fold:
        case Fold.COLLECT:
            return _ANY, _collection_of(element)
        case Fold.COUNT:
            return _ANY, _NUMBER
        case Fold.SUM:
            return (_BAG, _like(element)) if isinstance(element, CollectionType) else (_NUMBER, _NUMBER)
        case Fold.ANY | Fold.ALL:
            return _BOOL, _BOOL
        case Fold.MIN | Fold.MAX:
            return _ORDERED, _holding(or_none)
        case Fold.FIRST | Fold.LAST:
            return _ANY, _holding(or_none)
        case Fold.LEADERS:
            return _SINGLE, _like(CollectionType(Shape.SET, element))
        case Fold.LEADER:
            return _SINGLE, _holding(or_none)
        case _:
            assert_never(node.fold)


def _collection_of(item: Type) -> _Sort:
    return _Sort(
        f"a collection of {item}", lambda type: _COLLECTION.accepts(type) and _like(item).accepts(ty.item_of(type))
    )


def _erased(type: Type) -> Type:
    """A type without its `?`, bounds and capacity."""
    type = ty.required(type)
    if isinstance(type, CollectionType):
        return CollectionType(type.shape, _erased(type.item))
    return INT if isinstance(type, IntType) else type


def _widens(narrow: Type, wide: Type) -> bool:
    """Whether a value may flow from one type into another with no node to say so."""
    match narrow, wide:
        case _, OptionalType(item):
            return _widens(ty.required(narrow), item)
        case IntType(), IntType():
            return wide.low <= narrow.low and narrow.high <= wide.high
        case CollectionType(), CollectionType():
            most = _max_items(narrow)
            has_room = wide.capacity is None or (most is not None and most <= wide.capacity)
            is_alike = narrow.shape is wide.shape and (narrow.layered or not wide.layered)
            return is_alike and _widens(narrow.item, wide.item) and has_room
    return narrow == wide


def _max_items(type: CollectionType) -> int | None:
    values = ty.values_of(type.item) if type.shape is Shape.SET else None
    return min((most for most in (type.capacity, values and len(values)) if isinstance(most, int)), default=None)


def _has_fixed_size(type: Type) -> bool:
    if not isinstance(type, CollectionType):
        return True
    bounded = type.capacity is not None or (type.shape is not Shape.LIST and ty.values_of(type.item) is not None)
    return bounded and _has_fixed_size(type.item)


def _is_value(value: Value, type: Type) -> bool:
    match type:
        case ty.BoolType():
            return isinstance(value, bool)
        case IntType() | MemberType():
            return isinstance(value, int) and not isinstance(value, bool) and value in axis_keys(type)
        case ty.PolyominoType():
            return isinstance(value, str) and is_shape(value)
        case ty.TextType():
            return isinstance(value, str)
        case OptionalType(item):
            return value is None or _is_value(value, item)
        case CollectionType(shape, item, capacity):
            if not isinstance(value, Pile if type.layered else dict if shape is Shape.BAG else tuple):
                return False
            if not all(_is_value(each, item) for each in value) or (capacity is not None and size(value) > capacity):
                return False
            return shape is Shape.LIST or list(value) == sorted(set(value))
        case _:
            assert_never(type)


def _is_array(values: Value, axes: Sequence[Axis], type: Type) -> bool:
    """Whether nested tuples hold a value of a type for each combination of keys."""
    if not axes:
        return _is_value(values, type)
    whole = isinstance(values, tuple) and len(values) == len(axis_keys(axes[0]))
    return whole and all(_is_array(part, axes[1:], type) for part in values)
