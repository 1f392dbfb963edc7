"""Closures for expressions, for rules, and for the nodes that rules share with phases."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import assert_never

from rulewright.diagnostics import Problem, Span
from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.call_graph import is_recursive
from rulewright.graph.game import Graph
from rulewright.graph.parts import may_be_placements
from rulewright.graph.taint import size_of_field
from rulewright.graph.texts import placings
from rulewright.graph.types import Value, kind_named
from rulewright.graph.values import axis_keys, show, size, speller
from rulewright.graph.walk import children, expressions_of, weight
from rulewright.interpreter import collections, recursion
from rulewright.interpreter.closures import Closure, EvalError, Frame, Meter, OperationError, State, Tracer, fault
from rulewright.interpreter.comprehensions import comprehension, region, unlisted
from rulewright.interpreter.filled_text import FilledText, Filling
from rulewright.interpreter.memoize import Invariants, P, T, remembering
from rulewright.interpreter.operations import operation
from rulewright.interpreter.state import StateLayout, lookup

Step = Callable[[State, Frame], int]
"""Runs a node, and gives the next."""


class Evaluator:
    """Compiles each expression, rule and plain node to a closure, once."""

    def __init__(self, graph: Graph | None = None, tracer: Tracer | None = None, meter: Meter | None = None) -> None:
        self.layout = StateLayout(graph.stored_fields if graph else ())
        self._pools = {pool.kind: pool for pool in graph.pools} if graph else {}
        self.meter = meter or Meter()
        self.tracer = tracer or Tracer()
        self.invariants = Invariants() if graph and placings(graph) else None
        self._rules: dict[flow.Routine, Closure] = {}
        self._in_progress: Counter[flow.Routine] = Counter()

    def expression(self, node: ex.Expression) -> Closure:
        closure = self._expression(node)
        return self.invariants.once(node, closure) if self.invariants else closure

    def over(self, sources: Sequence[ex.Expression], run: Callable[P, T]) -> Callable[P, T]:
        """A function that ranges over some collections. If they are placements, its invariants are cached."""
        if self.invariants and any(may_be_placements(source.type) for source in sources):
            return self.invariants.loop(run)
        return run

    def _expression(self, node: ex.Expression) -> Closure:
        match node:
            case ex.Constant(value):
                return lambda s, v: value
            case ex.Local(variable):
                slot = variable.slot
                return lambda s, v: v[slot]
            case ex.Read():
                return self._read(node)
            case ex.Lookup():
                return lookup(node, self.expression)
            case ex.Operation(op) if self.tracer.on_read and (whole := size_of_field(node)):
                read, measure = self.layout.reader(whole, self.expression), size if op is ex.Op.COUNT else bool
                return lambda s, v: measure(read(s, v))
            case ex.Operation():
                return operation(self, node)
            case ex.Apply():
                return self._apply(node)
            case ex.Comprehension() | ex.Region():
                closure = region(self, node) if isinstance(node, ex.Region) else comprehension(self, node)
                closure = self.over(children(node), closure)
                is_traced = self.tracer.on_node or self.tracer.on_read
                return closure if is_traced else remembering(node, closure, self.layout, self.meter)
            case ex.Failure(code, message, subject):

                def fail(s: State, v: Frame) -> Value:
                    text = message.replace("{}", show(v[subject.slot], subject.type)) if subject else message
                    raise EvalError(Problem(code, text, node.span))

                return fail
            case _:
                assert_never(node)

    def _read(self, node: ex.Read) -> Closure:
        read, on_read = self.layout.reader(node, self.expression), self.tracer.on_read
        if on_read is None:
            return read
        key = self.expression(node.keys[0]) if node.keys else None

        def traced(s: State, v: Frame) -> Value:
            on_read(node, key and key(s, v))
            return read(s, v)

        return traced

    def message(self, message: ex.Message, as_move: bool = False) -> Closure:
        """A closure that gives a `FilledText`."""

        def filled(part: str | ex.Expression) -> Closure:
            if isinstance(part, str):
                return lambda s, v: Filling(part)
            value, kind = self.expression(part), kind_named(part.type)
            write = speller(part.type) if as_move else partial(show, type=part.type)
            key = self.expression(part.keys[0]) if isinstance(part, ex.Read) and part.keys else None

            def fill(s: State, v: Frame) -> Filling:
                found = value(s, v)
                if as_move or not (kind and kind.cards):
                    return Filling(write(found), part, found, key and key(s, v))
                name = partial(kind.piece_name, existing=self.layout.get(s, self._pools[kind].existing))
                return Filling(show(found, part.type, name), part, found)

            return fill

        parts = [filled(part) for part in message]
        return lambda s, v: FilledText.of([part(s, v) for part in parts])

    def call(self, rule: flow.Routine, state: State, *arguments: Value) -> Value:
        """A rule's value, with a fresh allowance of work."""
        self.meter.reset()
        return self.rule(rule)(state, frame_for(rule, arguments))

    def rule(self, rule: flow.Routine, span: Span | None = None) -> Closure:
        """A rule's closure, which takes the rule's own frame. A recursive rule blames `span` for a call too many."""
        return self._counting(rule, span or rule.span) if is_recursive(rule) else self._body(rule)

    def _body(self, rule: flow.Routine) -> Closure:
        if rule not in self._rules:
            formula = rule.formula
            self._rules[rule] = self.expression(formula) if formula and not self.tracer.on_node else self._block(rule)
        return self._rules[rule]

    def _counting(self, rule: flow.Routine, span: Span) -> Closure:
        """A call of a recursive rule. The body is compiled when it first runs, as compiling it leads back here."""
        recursion.make_room()
        bodies, in_progress, meter, trace = self._rules, self._in_progress, self.meter, self.tracer.on_recursion
        limit = flow.MAX_CALLS["rule"] if rule.counted else None

        def counting(s: State, v: Frame) -> Value:
            if (depth := in_progress[rule]) == limit:
                raise recursion.too_deep(rule, v, span)
            meter.work -= recursion.WORK_OF_A_CALL
            if trace:
                trace(rule, True)
            try:
                in_progress[rule] = depth + 1
                return (bodies.get(rule) or self._body(rule))(s, v)
            except EvalError as error:
                raise recursion.blamed_on(rule, error) from None
            except RecursionError:
                raise recursion.out_of_stack(rule, span) from None
            finally:
                in_progress[rule] = depth
                if trace:
                    trace(rule, False)

        return counting

    def _apply(self, node: ex.Apply) -> Closure:
        body, meter = self.rule(node.rule, node.span), self.meter
        arguments = [self.expression(argument) for argument in node.arguments]
        spare = [None] * (len(node.rule.variables) - len(arguments))
        cost = weight(node.rule.formula) + 4 + len(spare) // 8

        def apply(s: State, v: Frame) -> Value:
            meter.work -= cost
            if meter.work < 0:
                raise meter.exhausted(node.span)
            frame = []
            for argument in arguments:
                frame.append(argument(s, v))
            return body(s, frame + spare)

        return apply

    def _block(self, rule: flow.Routine) -> Closure:
        results = {
            at: self.expression(node.value)
            for at, node in enumerate(rule.nodes)
            if isinstance(node, flow.Return) and node.value
        }
        steps = [self.step(node) for node in rule.nodes]
        costs = [node_cost(node) for node in rule.nodes]
        meter, on_node = self.meter, self.tracer.on_node

        def run(s: State, v: Frame) -> Value:
            at = 0
            while True:
                if on_node:
                    on_node(rule, at, s, v)
                meter.work -= costs[at]
                if meter.work < 0:
                    raise meter.exhausted(rule.nodes[at].span)
                if (step := steps[at]) is None:
                    return results[at](s, v)
                at = step(s, v)

        return self.over([node.source for node in rule.nodes if isinstance(node, flow.Iterate)], run)

    def step(self, node: flow.Node) -> Step | None:
        """A node's closure; None for one that leaves its routine or shows in the game's record."""
        match node:
            case flow.Assign():
                return self._assign(node)
            case flow.Branch(condition, then, otherwise):
                holds = self.expression(condition)
                return lambda s, v: then if holds(s, v) else otherwise
            case flow.Pass():
                return self._pass(node)
            case flow.Iterate():
                return self._iterate(node)
            case flow.Advance():
                return self._advance(node)
            case flow.Call() | flow.Return() | flow.Ask() | flow.Chance() | flow.Reveal() | flow.Say() | flow.End():
                return None
            case _:
                assert_never(node)

    def _assign(self, node: flow.Assign) -> Step:
        value, following = self.expression(node.value), node.next
        if isinstance(node.place, ex.Local):
            slot = node.place.variable.slot

            def assign_local(s: State, v: Frame) -> int:
                v[slot] = value(s, v)
                return following

            return assign_local
        store, on_write = self.layout.writer(node.place, self.expression), self.tracer.on_write

        def assign_field(s: State, v: Frame) -> int:
            store(s, v, value(s, v))
            if on_write:
                on_write(node, s)
            return following

        return assign_field

    def _pass(self, node: flow.Pass) -> Step:
        def count(s: State, v: Frame) -> int:
            self.meter.count_pass(node.span)
            return node.next

        return count

    def _iterate(self, node: flow.Iterate) -> Step:
        """Starts a loop. Its cursor is the items, and how many of them have been used."""
        source, slot = unlisted(self, node.source), node.cursor.slot

        def iterate(s: State, v: Frame) -> int:
            items = source(s, v)
            if isinstance(items, dict):
                try:
                    items = collections.bag_to_list(items)
                except OperationError as error:
                    raise fault(error.code, error.message, node.source, v) from None
                self.meter.spend(len(items), node.span)
            v[slot] = (items, 0)
            return node.next

        return iterate

    def _advance(self, node: flow.Advance) -> Step:
        cursor, slot, count_pass = node.cursor.slot, node.variable.slot, self.meter.count_pass

        def advance(s: State, v: Frame) -> int:
            items, used = v[cursor]
            if used == len(items):
                return node.done
            count_pass(node.span)
            v[slot] = items[used]
            v[cursor] = (items, used + 1)
            return node.body

        return advance


def frame_for(routine: flow.Routine, arguments: Sequence[Value]) -> Frame:
    return [*arguments, *[None] * (len(routine.variables) - len(arguments))]


def node_cost(node: flow.Node) -> int:
    """The work of running a node once; writing to a field copies a row of it."""
    axes = node.place.field.axes if isinstance(node, flow.Assign) and isinstance(node.place, ex.Read) else ()
    return 2 + weight(*expressions_of(node)) // 2 + sum(len(axis_keys(axis)) for axis in axes) // 16
