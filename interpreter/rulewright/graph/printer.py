"""The graph as text for people to read, in the manner of a compiler's IR.

A variable is written `%name.slot`, a field `@name` and a table `#name`. An operation is its `Op` applied to its
operands. Nodes are numbered, and `-> n` is an edge. Nothing reads this form back: `export` has the one for programs.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TypeVar, assert_never

from rulewright.graph import call_graph, flow
from rulewright.graph import expressions as ex
from rulewright.graph.expressions import Axis, Expression, Message, Op, Variable
from rulewright.graph.game import Graph
from rulewright.graph.types import CollectionType, Type, Value
from rulewright.graph.values import clipped, show

T = TypeVar("T")

_TYPED_OPS = (Op.FIT, Op.MEMBER, Op.ITEMS, Op.CONVERT)
"""The operations whose meaning depends on the type of their result."""
_INDENT = "    "
_MAX_SHOWN = 100
"""The characters of a kind's members, a table's values or a field's initial value. JSON has them all."""


def graph_to_text(graph: Graph) -> str:
    routines = call_graph.all_routines(graph)
    parts = [*call_graph.parts_of(routines), *call_graph.invariant_parts(graph)]
    tables = dict.fromkeys([*graph.columns, *(part.table for part in parts if isinstance(part, ex.Lookup))])
    printer = _Printer(routines, tables)
    sections = [printer.declarations(graph), *map(printer.routine, routines), printer.roles(graph)]
    return "\n".join("".join(f"{line}\n" for line in section) for section in sections)


class _Printer:
    def __init__(self, routines: Iterable[flow.Routine], tables: Iterable[ex.Table]) -> None:
        self._routines = _distinct_names({routine: _quoted(routine.name) for routine in routines})
        self._tables = _distinct_names({table: f"#{_quoted(table.name)}" for table in tables})

    def declarations(self, graph: Graph) -> Iterator[str]:
        yield f"game {_text(graph.title)}, {graph.players} players"
        for option in graph.options:
            yield f"option {option.name}: {_type(option.type)} = {_value(option.value, option.type)}"
        for kind in graph.kinds:
            of = f", pieces of {kind.cards.kind.name}" if kind.cards else ""
            yield f"kind {kind.name}{of}: {clipped(', '.join(kind.members), _MAX_SHOWN)}"
        for table, name in self._tables.items():
            yield f"table {name}{_array(table.axes, table.type, table.values)}"
        for field in graph.stored_fields:
            yield f"field @{_quoted(field.full_name)}{_array(field.axes, field.type, field.initial)}"

    def roles(self, graph: Graph) -> Iterator[str]:
        """What the game uses its routines for."""
        for secret in graph.secrets:
            yield f"secret @{secret.field.full_name} seen by: {self._routines[secret.viewers]}"
        for invariant in graph.invariants:
            yield f"always: {self.expression(invariant.check.condition)}"
        guides = {f"guide {name}": keys for name, keys in graph.named_guides.items()}
        roles = {"rank": graph.rank, "terms": graph.terms, "guide": graph.guide, **guides, "measures": graph.measures}
        for role, rules in (roles | {"team": (graph.team,) if graph.team else ()}).items():
            if rules:
                yield f"{role}: {', '.join(self._routines[rule] for rule in rules)}"
        for contents in graph.box:
            yield f"box: {self.expression(contents)}"
        yield f"start: {self._routines[graph.main]}"

    def routine(self, routine: flow.Routine) -> Iterator[str]:
        result = f" -> {_type(routine.result)}" if routine.result else ""
        role = routine.role if routine.counted else f"uncounted {routine.role}"
        yield f"{role} {self._routines[routine]}({', '.join(map(_declared, routine.parameters))}){result}:"
        for variable in routine.variables[len(routine.parameters) :]:
            yield f"{_INDENT}var {_declared(variable)}"
        for at, node in enumerate(routine.nodes):
            yield f"{_INDENT}{at}: {self._node(node)}"
            if isinstance(node, flow.Ask):
                for action in node.actions:
                    secrecy = "announced " if action.announced else "secret " if action.secret else ""
                    yield f"{_INDENT * 2}{secrecy}action {action.name} -> {action.body}"
                    yield from (_INDENT * 3 + self._head_line(line) for line in action.head)

    def _node(self, node: flow.Node) -> str:
        write = self.expression
        match node:
            case flow.Assign(place, value, next):
                return f"{write(place)} = {write(value)} -> {next}"
            case flow.Branch(condition, then, otherwise):
                return f"branch {write(condition)} -> {then}, else -> {otherwise}"
            case flow.Pass(next):
                return f"pass -> {next}"
            case flow.Iterate(cursor, source, next):
                return f"{_variable(cursor)} = iterate {write(source)} -> {next}"
            case flow.Advance(cursor, variable, body, done):
                return f"{_variable(variable)} = advance {_variable(cursor)} -> {body}, done -> {done}"
            case flow.Call(routine, arguments, next):
                taker = f"{_variable(node.result)} = " if node.result else ""
                return f"{taker}call {self._routines[routine]}({self._list(arguments)}) -> {next}"
            case flow.Return(value):
                return "return" + self._optional(" ", value)
            case flow.Chance(variable, source, next):
                return f"{_variable(variable)} = chance {write(source)} -> {next}"
            case flow.Reveal(place, next):
                return f"reveal{self._optional(' to viewers of ', place)} -> {next}"
            case flow.Say(message, audience, next):
                verb = "announce" if node.announcement else "say"
                return f"{verb} {self._message(message)}{self._optional(' to ', audience)} -> {next}"
            case flow.End(winners):
                return "end" + self._optional(" won by ", winners)
            case flow.Ask(player, _, otherwise):
                others = f" before {_variable(node.waiting)}" if node.waiting else ""
                return f"ask {write(player)}{others}" + ("" if otherwise is None else f", otherwise -> {otherwise}")
            case _:
                assert_never(node)

    def _head_line(self, line: flow.HeadLine) -> str:
        match line:
            case flow.Choose(variable, source):
                return f"{_variable(variable)} = choose {self.expression(source)}"
            case flow.Bind(variable, value):
                return f"{_variable(variable)} = {self.expression(value)}"
            case flow.Require(condition):
                return f"require {self.expression(condition)}"
            case _:
                assert_never(line)

    def expression(self, node: Expression) -> str:
        write = self.expression
        match node:
            case ex.Constant(value):
                return _value(value, node.type)
            case ex.Local(variable):
                return _variable(variable)
            case ex.Read(field, keys):
                return f"@{_quoted(field.full_name)}" + (f"[{self._list(keys)}]" if keys else "")
            case ex.Lookup(table, keys):
                return self._tables[table] + (f"[{self._list(keys)}]" if keys else "")
            case ex.Apply(rule, arguments):
                return f"apply {self._routines[rule]}({self._list(arguments)})"
            case ex.Operation(op, operands):
                return f"{op}{f'<{_type(node.type)}>' if op in _TYPED_OPS else ''}({self._list(operands)})"
            case ex.Comprehension(fold, clauses, element, copies, keys):
                name = f"{fold}<{_type(node.type)}>" if fold is ex.Fold.COLLECT else fold
                loops, order = "".join(map(self._clause, clauses)), f" by {self._list(keys)}" if keys else ""
                return f"{name}({write(element)}{self._optional(': ', copies)}{loops}{order})"
            case ex.Region(start, within, variable, neighbours, goal):
                opening = f"distance({write(start)}, {write(goal)}" if goal else f"region({write(start)}"
                return f"{opening}, {write(within)}, {_variable(variable)} => {write(neighbours)})"
            case ex.Failure(code, message):
                return f"fail({code}, {_text(message)})"
            case _:
                assert_never(node)

    def _clause(self, clause: ex.Clause) -> str:
        source, condition = self.expression(clause.source), self._optional(" if ", clause.condition)
        return f" for {_variable(clause.variable)} in {source}{condition}"

    def _list(self, nodes: Iterable[Expression]) -> str:
        return ", ".join(map(self.expression, nodes))

    def _optional(self, prefix: str, node: Expression | None) -> str:
        return "" if node is None else prefix + self.expression(node)

    def _message(self, message: Message) -> str:
        return " ".join(_text(part) if isinstance(part, str) else self.expression(part) for part in message)


def _distinct_names(names: dict[T, str]) -> dict[T, str]:
    """Numbers the repeats of a name, such as a definition and the variant's that replaced it: `f`, `f'2`."""
    uses: Counter[str] = Counter()
    distinct = {}
    for named, name in names.items():
        uses[name] += 1
        distinct[named] = name if uses[name] == 1 else f"{name}'{uses[name]}"
    return distinct


def _variable(variable: Variable) -> str:
    return f"%{variable.name}.{variable.slot}" if variable.name else f"%{variable.slot}"


def _declared(variable: Variable) -> str:
    return f"{_variable(variable)}: {_type(variable.type)}"


def _type(type: Type) -> str:
    if isinstance(type, CollectionType) and type.capacity is not None:
        return f"{type} max {type.capacity}"
    return str(type)


def _value(value: Value, type: Type) -> str:
    return _text(value) if isinstance(value, str) else show(value, type)


def _array(axes: tuple[Axis, ...], type: Type, values: Value) -> str:
    def nested(values: Value, depth: int) -> str:
        return f"({', '.join(nested(part, depth - 1) for part in values)})" if depth else _value(values, type)

    keys = f"[{', '.join(map(str, axes))}]" if axes else ""
    return f"{keys}: {_type(type)} = {clipped(nested(values, len(axes)), _MAX_SHOWN)}"


def _text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _quoted(name: str) -> str:
    """A name, in quotes if it is a phrase or an expression, as those that analysis gives can be."""
    return name if name.replace(".", "_").isidentifier() else _text(name)
