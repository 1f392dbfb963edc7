"""The `leak` lint, as far as the taint analysis can be sure. What it only suspects, `deals.py` tries to prove."""

from collections.abc import Iterator

from rulewright.check.warnings import warning
from rulewright.diagnostics import Label, Problem, Span
from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.control_flow import after_assignments
from rulewright.graph.game import Graph
from rulewright.graph.taint import Origin, Origins, Sink, Taint, is_open, taint_of, tested
from rulewright.graph.types import CollectionType, OptionalType
from rulewright.graph.walk import children, descendants, free_variables


def certain_leaks(graph: Graph) -> Iterator[Problem]:
    """What is announced to all and then kept as a secret, and legal moves that depend on what nothing else tells."""
    if not graph.secrets:
        return
    taint = taint_of(graph)
    for routine in graph.routines:
        for at, node in enumerate(routine.nodes):
            if isinstance(node, flow.Chance):
                yield from _public_outcome(taint, routine, node)
            elif isinstance(node, flow.Assign):
                yield from _public_piece(taint, routine, node)
            elif isinstance(node, flow.Ask):
                for action in node.actions:
                    if is_open(action):
                        yield from _public_move(taint, routine, node, action)
                    for origin, span in list(surely_unknown(taint, routine, at, action).items())[:1]:
                        yield telling_moves(f"whether `{action.name}` is legal", origin, span)


def telling_moves(subject: str, origin: Origin, span: Span) -> Problem:
    """The warning that a list of legal moves gives a secret away."""
    message = f"{subject} depends on {secret_name(origin)}, which is hidden from the player who is asked"
    hint = "the list of legal moves gives it away; allow the move and test this in its body, or `say` it first"
    return warning("leak", message, span, hint, *([Label(origin.field.span, "hidden here")] if origin.field else []))


def secret_name(origin: Origin) -> str:
    return f"`{origin.field.name}`" if origin.field else "a secret move"


def surely_unknown(taint: Taint, routine: flow.Routine, at: int, action: flow.Action) -> Origins:
    """The secrets in an action's head that its player does not see, and that no rule can have let out."""
    ask, tests = routine.nodes[at], [*map(tested, action.head)]
    assert isinstance(ask, flow.Ask)
    if any(_may_be_plain(part) for test in tests for part in descendants(test)):
        return {}
    return {
        origin: span
        for origin, span in taint.unknown(routine, at, *tests).items()
        if origin.field and taint.sees(ask.player, origin) is False and origin.field not in taint.disclosed
    }


def _may_be_plain(part: ex.Expression) -> bool:
    """Whether it may ask only what is plain to see at a table: that something is there, or how much."""
    if isinstance(part, ex.Comprehension):
        return part.fold is ex.Fold.COUNT and not any(clause.condition for clause in part.clauses)
    if not isinstance(part, ex.Operation):
        return False
    operands = children(part)
    if part.op is ex.Op.EQUAL:
        return any(isinstance(each, ex.Constant) and each.value in (None, (), {}) for each in operands)
    if part.op not in (ex.Op.COUNT, ex.Op.PRESENT):
        return False
    whole = operands[0]
    return isinstance(whole.type, OptionalType) or (
        isinstance(whole.type, CollectionType) and not isinstance(whole, ex.Read)
    )


def _public_outcome(taint: Taint, routine: flow.Routine, chance: flow.Chance) -> Iterator[Problem]:
    node = routine.nodes[after_assignments(routine.nodes, chance.next)]
    sinks = taint.sinks(routine, chance.variable)
    if not isinstance(node, flow.Reveal) or node.place or any(sink.kind == "public" for sink in sinks):
        return
    # Putting a card back where it came from keeps nothing secret.
    source = {origin.field for origin in taint.secrets(routine, chance.source)}
    places = [place for place, _ in _stores(sinks) if place.field not in source]
    labels = [
        _hidden_label(place)
        for place in places
        if not (place.keys and taint.is_put_to_others(routine, chance.variable, place.keys[0]))
    ]
    labels += [Label(sink.node.span, "only some are told here") for sink in sinks if isinstance(sink.node, flow.Say)]
    if labels:
        message = "an outcome that goes into a local is announced to all, but this one is meant to be hidden"
        hint = f"put it straight into a hidden field, as in `me.hand += {chance.span.brief}`"
        yield warning("leak", message, chance.span, hint, labels[0])


def _public_move(taint: Taint, routine: flow.Routine, ask: flow.Ask, action: flow.Action) -> Iterator[Problem]:
    for line in action.head:
        if not isinstance(line, flow.Choose):
            continue
        sinks = [sink for sink in taint.sinks(routine, line.variable) if not _is_announcement(sink.node)]
        # What is taken in plain sight may go into a hidden hand; a sealed choice, or a card out of a hand, may not.
        if any(sink.kind != "hidden" for sink in sinks) or _fields_named(line.source) - taint.hidden:
            continue
        if taint.is_put_to_others(routine, line.variable, ask.player):
            continue
        for place, value in _stores(sinks):
            if place.field not in _fields_named(value) or taint.secrets(routine, line.source):
                message = f"everyone sees the `{line.variable.name}` of this move, but it goes into a hidden field"
                hint = f"write `secret action {action.name}`, or `say` it if all are meant to know"
                yield warning("leak", message, action.span, hint, _hidden_label(place))
                return


def _public_piece(taint: Taint, routine: flow.Routine, node: flow.Assign) -> Iterator[Problem]:
    """The warning for a piece that is made of a secret card, and then put only where it is hidden."""
    existing = {pool.existing for pool in taint.graph.pools}
    match node:
        case flow.Assign(ex.Read(field), ex.Operation(ex.Op.JOIN, (_, made))) if field in existing:
            sinks = [sink for piece in free_variables(made) for sink in taint.sinks(routine, piece)]
            stores = [place for place, _ in _stores(sinks)]
            is_shown = any(sink.kind == "public" and sink.node.span != node.span for sink in sinks)
            if stores and not is_shown and taint.secrets(routine, made):
                message = "everyone sees which pieces exist, so this gives its card away"
                hint = "make it of a blank card, and keep the real one in a hidden field of the piece"
                yield warning("leak", message, node.span, hint, _hidden_label(stores[0]))


def _is_announcement(node: flow.Node) -> bool:
    return isinstance(node, flow.Say) and node.announcement


def _stores(sinks: list[Sink]) -> Iterator[tuple[ex.Read, ex.Expression]]:
    """The place and the value of each assignment to a hidden field."""
    for kind, node in sinks:
        if kind == "hidden" and isinstance(node, flow.Assign) and isinstance(node.place, ex.Read):
            yield node.place, node.value


def _hidden_label(place: ex.Read) -> Label:
    return Label(place.span, f"`{place.field.name}` is hidden")


def _fields_named(expression: ex.Expression) -> set[ex.Field]:
    return {part.field for part in descendants(expression) if isinstance(part, ex.Read)}
