"""Remembers a costly expression's values for as long as the fields that it reads stay the same."""

from operator import attrgetter, itemgetter

from rulewright.graph import flow
from rulewright.graph.expressions import Apply, Expression, Field, Read
from rulewright.graph.types import CollectionType, Value
from rulewright.graph.walk import descendants, expressions_of, free_variables
from rulewright.interpreter.closures import Closure, Frame, Meter, State
from rulewright.interpreter.state import StateLayout

_MAX_REMEMBERED = 512
_MAX_WORK_REMEMBERED = 100_000  # Bounds the size of what is kept.


class Memoizer:
    def __init__(self, layout: StateLayout, meter: Meter) -> None:
        self.layout = layout
        self.meter = meter
        self._read_by: dict[flow.Routine, set[Field] | None] = {}

    def _fields(self, *roots: Expression) -> set[Field] | None:
        """None if a rule in it loops: the passes of loops must be counted each time."""
        fields: set[Field] = set()
        for part in (part for root in roots for part in descendants(root)):
            if isinstance(part, Read):
                fields.add(part.field)
            elif isinstance(part, Apply):
                if (read := self._fields_of(part.rule)) is None:
                    return None
                fields |= read
        return fields

    def _fields_of(self, rule: flow.Routine) -> set[Field] | None:
        if rule not in self._read_by:
            loops = any(isinstance(node, flow.Pass | flow.Advance) for node in rule.nodes)
            roots = (root for node in rule.nodes for root in expressions_of(node))
            self._read_by[rule] = None if loops else self._fields(*roots)
        return self._read_by[rule]

    def remembering(self, node: Expression, closure: Closure) -> Closure:
        fields, variables = self._fields(node), free_variables(node)
        if not fields or any(isinstance(variable.type, CollectionType) for variable in variables):
            return closure
        # Unchanged fields are the very same objects, which makes comparing them quick.
        read = attrgetter(*(self.layout.attribute[field] for field in fields))
        arguments = itemgetter(*(variable.slot for variable in variables)) if variables else len
        meter = self.meter
        latest: tuple[Value, dict[Value, tuple[Value, int]]] = (object(), {})

        def remembered(s: State, v: Frame) -> Value:
            nonlocal latest
            seen, known = latest
            if (now := read(s)) is not seen and now != seen:
                latest = (now, known := {})
            key = arguments(v)
            # The work is charged again, so that whether a step is too much never depends on what was played before.
            if (found := known.get(key)) is not None and found[1] <= meter.work:
                meter.work -= found[1]
                return found[0]
            before = meter.work
            value = closure(s, v)
            if before - meter.work < _MAX_WORK_REMEMBERED and len(known) < _MAX_REMEMBERED:
                known[key] = (value, before - meter.work)
            return value

        return remembered
