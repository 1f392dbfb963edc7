"""Remembers a costly expression's values: while the fields that it reads stay the same, or within one loop."""

from collections.abc import Callable
from operator import attrgetter, itemgetter
from typing import ParamSpec, TypeVar

from rulewright.graph.call_graph import summary
from rulewright.graph.expressions import Apply, Comprehension, Expression, Operation, Region
from rulewright.graph.types import CollectionType, Value
from rulewright.graph.walk import free_variables
from rulewright.interpreter.closures import Closure, Frame, Meter, State
from rulewright.interpreter.state import StateLayout

P = ParamSpec("P")
T = TypeVar("T")

_MAX_REMEMBERED = 512
_MAX_WORK_REMEMBERED = 100_000  # Bounds the size of what is kept.


class Invariants:
    """The values that stay the same throughout a loop over placements, which are worked out and charged only once.

    Such a loop has thousands of passes, and each may well call a rule that looks at the whole board.
    """

    def __init__(self) -> None:
        self._known: dict[tuple[Closure, Value], Value] | None = None

    def loop(self, run: Callable[P, T]) -> Callable[P, T]:
        """A function that goes through placements, and changes no state."""

        def looping(*arguments: P.args, **keywords: P.kwargs) -> T:
            outer = self._known
            self._known = {} if outer is None else outer
            try:
                return run(*arguments, **keywords)
            finally:
                self._known = outer

        return looping

    def once(self, node: Expression, closure: Closure) -> Closure:
        """An expression's closure, behind the loop's cache if it is costly and does not name a placement."""
        is_costly = isinstance(node, Apply | Comprehension | Region)
        if not is_costly and not (isinstance(node, Operation) and isinstance(node.type, CollectionType)):
            return closure
        variables = free_variables(node)
        if any(isinstance(variable.type, CollectionType) for variable in variables):
            return closure
        arguments = itemgetter(*(variable.slot for variable in variables)) if variables else len

        def invariant(s: State, v: Frame) -> Value:
            if (known := self._known) is None:
                return closure(s, v)
            if (key := (closure, arguments(v))) not in known:
                # Its parts are charged in full, as `remembering` may charge the same again in another loop.
                self._known = None
                try:
                    known[key] = closure(s, v)
                finally:
                    self._known = known
            return known[key]

        return invariant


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
