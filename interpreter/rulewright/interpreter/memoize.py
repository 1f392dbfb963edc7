"""Remembers a costly expression's values for as long as the fields that it reads stay the same."""

from operator import attrgetter, itemgetter

from rulewright.graph.call_graph import summary
from rulewright.graph.expressions import Expression
from rulewright.graph.types import CollectionType, Value
from rulewright.graph.walk import free_variables
from rulewright.interpreter.closures import Closure, Frame, Meter, State
from rulewright.interpreter.state import StateLayout

_MAX_REMEMBERED = 512
_MAX_WORK_REMEMBERED = 100_000  # Bounds the size of what is kept.


def remembering(node: Expression, closure: Closure, layout: StateLayout, meter: Meter) -> Closure:
    """The closure of an expression, behind a cache if it can have one."""
    does, variables = summary(node), free_variables(node)
    # The passes of loops must be counted each time.
    if does.loops or not does.reads or any(isinstance(variable.type, CollectionType) for variable in variables):
        return closure
    # Unchanged fields are the very same objects, which makes comparing them quick.
    read = attrgetter(*(layout.attribute[field] for field in does.reads))
    arguments = itemgetter(*(variable.slot for variable in variables)) if variables else len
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
