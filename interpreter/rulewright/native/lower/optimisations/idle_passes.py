"""Leaving out, before a `for` loop starts, the items for which its first condition would only skip the body."""

from itertools import takewhile

from rulewright.graph import call_graph, flow
from rulewright.graph.control_flow import ControlFlow, defined_by
from rulewright.graph.expressions import Apply, Expression, Local, Read, Variable
from rulewright.graph.walk import descendants
from rulewright.native.lower.expressions import Scope
from rulewright.native.lower.optimisations.narrowing import conjuncts, narrow, negated
from rulewright.native.values.collection import Collection


def skip_idle_passes(scope: Scope, cfg: ControlFlow, start: flow.Iterate, source: Collection) -> Collection:
    """The items worth a pass. The loop still makes its tests, which the processor then always predicts."""
    top, advance = start.next, cfg.nodes[start.next]
    if not isinstance(advance, flow.Advance) or start.cursor.slot in cfg.live_across_steps or top not in cfg.loops:
        return source
    match cfg.nodes[advance.body]:
        case flow.Branch(condition, then, otherwise) if top in (then, otherwise):
            tests = conjuncts(condition if otherwise == top else negated(condition))
        case _:
            return source
    body = [cfg.nodes[at] for at in cfg.loops[top] - {top}]
    invariant = list(takewhile(lambda test: _is_loop_invariant(scope, test, advance.variable, body), tests))
    narrowed = narrow(scope, advance.variable, source, invariant)
    if narrowed.applied:
        scope.code.burn(source.count() - narrowed.items.count())  # The passes that are left out count too.
    return narrowed.items


def _is_loop_invariant(scope: Scope, test: Expression, variable: Variable, body: list[flow.Node]) -> bool:
    """Whether no pass of the loop can change how a test goes for a later item."""

    def is_own(read: Read) -> bool:
        return any(isinstance(key, Local) and key.variable == variable for key in read.keys[-1:])

    parts = list(descendants(test))
    reads = [part for part in parts if isinstance(part, Read)]
    shared = {read.field for read in reads if not is_own(read)}
    shared.update(field for part in parts if isinstance(part, Apply) for field in call_graph.summary(part.rule).reads)
    for node in body:
        to_own = isinstance(node, flow.Assign) and isinstance(node.place, Read) and is_own(node.place)
        if not call_graph.summary(node).writes.isdisjoint(
            shared if to_own else shared | {read.field for read in reads}
        ):
            return False
    changing = {each.slot for node in body for each in defined_by(node)}
    return changing.isdisjoint(scope.program.free_slots(test))
