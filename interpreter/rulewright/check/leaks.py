"""Ways in which players learn what a `seen by` hides from them."""

import random
from collections import Counter
from collections.abc import Iterator
from typing import cast

from rulewright.check.budget import MeteredMachine
from rulewright.check.warnings import warning
from rulewright.diagnostics import Label, Problem
from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.game import Graph
from rulewright.graph.types import CollectionType, IntType, MemberType, Shape, Type, Value, required, values_of
from rulewright.graph.values import axis_keys, size
from rulewright.graph.walk import descendants, expressions_of
from rulewright.interpreter import EvalError, Position
from rulewright.interpreter.choices import AskNode
from rulewright.interpreter.position import Move

_MAX_ITEMS = 100_000


class Reads:
    """The hidden fields that expressions read, through the rules that they call too."""

    def __init__(self, graph: Graph) -> None:
        self.hidden = {secret.field for secret in graph.secrets}
        self._by_rule: dict[flow.Routine, dict[ex.Field, None]] = {}

    def within(self, expression: ex.Expression) -> dict[ex.Field, ex.Expression]:
        """Each with the first part that leads to it."""
        found: dict[ex.Field, ex.Expression] = {}
        for part in descendants(expression):
            if isinstance(part, ex.Read) and part.field in self.hidden:
                found.setdefault(part.field, part)
            elif isinstance(part, ex.Apply):
                found = dict.fromkeys(self._rule(part.rule), part) | found
        return found

    def head(self, action: flow.Action) -> dict[ex.Field, ex.Expression]:
        """Not in the reasons, which have no bearing on what is legal."""
        lines = (self.within(expressions_of(line)[0]) for line in reversed(action.head))
        return {field: part for line in lines for field, part in line.items()}

    def _rule(self, rule: flow.Routine) -> dict[ex.Field, None]:
        if rule not in self._by_rule:
            roots = (root for node in rule.nodes for root in expressions_of(node))
            self._by_rule[rule] = {field: None for root in roots for field in self.within(root)}
        return self._by_rule[rule]


class Peeks:
    """Changes what a player cannot see, keeping the size of each collection, to learn if the legal moves change."""

    def __init__(self, machine: MeteredMachine, generator: random.Random) -> None:
        self.machine = machine
        self.generator = generator
        self._reads = Reads(machine.graph)
        self._heads: dict[tuple[flow.Routine, int], list[dict[ex.Field, ex.Expression]]] = {}

    def at(self, position: Position) -> Iterator[Problem]:
        routine, at, variables = position.stack[-1]
        decision = cast(AskNode, self.machine.stop(routine, at))
        if (routine, at) not in self._heads:
            self._heads[routine, at] = [self._reads.head(action) for action in decision.node.actions]
        heads, moves = self._heads[routine, at], cast(dict[str, Move], position.steps)
        for field in dict.fromkeys(field for head in heads for field in head):
            layout = self.machine.evaluator.layout
            values = self._disguised(position, field)
            if values == layout.get(position.state, field):
                continue
            state = layout.copy(position.state)
            setattr(state, layout.attribute[field], values)
            try:
                others = decision.moves(state, variables)
            except EvalError:
                continue  # The made-up position may be one that the rules never allow.
            finally:
                self.machine.charge()
            for text in sorted(moves.keys() ^ others.keys())[:1]:
                part = heads[(moves.get(text) or others[text]).action][field]
                message = f"whether p{position.seat} may play `{text}` depends on `{field.name}`, hidden from them"
                hint = "the list of legal moves gives it away; allow the move, and test this in its body"
                yield warning("leak", message, part.span, hint, Label(field.span, "hidden here"))

    def _disguised(self, position: Position, field: ex.Field) -> Value:
        machine = self.machine
        values = machine.evaluator.layout.get(position.state, field)
        if not field.axes:
            seen = position.seat in (machine.viewers(position.state, field) or ())
            return values if seen else self._another(values, field.type)
        keys = enumerate(axis_keys(field.axes[0]))
        unseen = [at for at, key in keys if position.seat not in (machine.viewers(position.state, field, key) or ())]
        changed = list(values)
        # That another player holds something is plain to see at a table; where a hidden piece stands is not.
        movable = not isinstance(field.type, CollectionType) and field.axes[0] != MemberType(machine.graph.seats)
        if movable and self.generator.random() < 0.5:
            for at, other in zip(unseen, self.generator.sample(unseen, len(unseen)), strict=True):
                changed[at] = values[other]
        else:
            for at in unseen:
                row = values[at] if field.axes[1:] else (values[at],)
                row = tuple(self._another(value, field.type) for value in row)
                changed[at] = row if field.axes[1:] else row[0]
        return tuple(changed)

    def _another(self, value: Value, type: Type) -> Value:
        generator = self.generator
        self.machine.budget.spent += 10
        if not isinstance(type, CollectionType):
            type = required(type)
            if isinstance(type, IntType) and value is not None and type.high - type.low > 100:
                return min(max(generator.choice((0, value + generator.randint(-20, 20))), type.low), type.high)
            return None if value is None else generator.choice(values_of(type) or (value,))
        items, count = values_of(type.item), size(value)
        if not items or count > _MAX_ITEMS:
            return value
        self.machine.budget.spent += 10 * count
        self.machine.budget.check()
        if type.shape is Shape.SET:
            return tuple(sorted(generator.sample(items, count)))
        chosen = generator.choices(items, k=count)
        return dict(sorted(Counter(chosen).items())) if type.shape is Shape.BAG else tuple(chosen)
