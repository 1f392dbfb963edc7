"""Values that are announced to all, and then kept as if they were secret."""

from collections.abc import Iterator

from attrs import Factory, define

from rulewright.check.leaks import Reads
from rulewright.check.warnings import warning
from rulewright.diagnostics import Label, Problem, Span
from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.game import Graph
from rulewright.graph.walk import children, descendants, expressions_of


@define
class _Fate:
    """Where the value of a variable goes. `kept` tells, for each hidden place, if the value replaces what was there."""

    kept: dict[ex.Field, tuple[Span, bool]] = Factory(dict)
    whispered: Span | None = None
    shown: bool = False
    acted_on: bool = False

    def include(self, other: "_Fate") -> None:
        self.kept = other.kept | self.kept
        self.whispered = self.whispered or other.whispered
        self.shown |= other.shown
        self.acted_on |= other.acted_on


def announcements(graph: Graph) -> Iterator[Problem]:
    reads = Reads(graph)
    fates: dict[flow.Routine, dict[int, _Fate]] = {}
    for routine in graph.routines if graph.secrets else ():
        if routine.role != "rule":
            fates[routine] = _fates(routine, reads, fates)
            for node in routine.nodes:
                if isinstance(node, flow.Chance):
                    yield from _drawn(routine, node, fates[routine][node.variable.slot], reads)
                elif isinstance(node, flow.Ask):
                    for action in node.actions:
                        yield from _chosen(action, fates[routine], reads)


def _drawn(routine: flow.Routine, chance: flow.Chance, fate: _Fate, reads: Reads) -> Iterator[Problem]:
    node: flow.Node = routine.nodes[chance.next]
    while isinstance(node, flow.Assign):
        node = routine.nodes[node.next]
    if not isinstance(node, flow.Reveal) or node.place or fate.shown:
        return
    # Putting a card back where it came from keeps nothing secret.
    source = reads.within(chance.source)
    labels = [Label(span, f"`{field.name}` is hidden") for field, (span, _) in fate.kept.items() if field not in source]
    labels += [Label(fate.whispered, "only some are told here")] if fate.whispered else []
    if labels:
        message = "an outcome that goes into a local is announced to all, but this one is meant to be hidden"
        hint = f"put it straight into a hidden field, as in `me.hand += {chance.span.brief}`"
        yield warning("leak", message, chance.span, hint, labels[0])


def _chosen(action: flow.Action, fates: dict[int, _Fate], reads: Reads) -> Iterator[Problem]:
    for line in () if action.secret else action.head:
        if not isinstance(line, flow.Choose) or (fate := fates[line.variable.slot]).shown or fate.acted_on:
            continue
        # What is taken in plain sight may go into a hidden hand; a sealed choice, or a card out of a hand, may not.
        if any(isinstance(part, ex.Read) and part.field not in reads.hidden for part in descendants(line.source)):
            continue
        for field, (span, replaces) in fate.kept.items():
            if replaces or reads.within(line.source):
                message = f"everyone sees the `{line.variable.name}` of this move, but it goes into a hidden field"
                label = Label(span, f"`{field.name}` is hidden")
                yield warning("leak", message, action.span, f"write `secret action {action.name}`", label)
                return


def _fates(routine: flow.Routine, reads: Reads, known: dict[flow.Routine, dict[int, _Fate]]) -> dict[int, _Fate]:
    """By slot. The last node goes first, so that a local's fate is known before the line that gives it its value."""
    fates = {variable.slot: _Fate() for variable in routine.variables}

    def note(slots: Iterator[int], fate: _Fate) -> None:
        for slot in slots:
            fates[slot].include(fate)

    for node in reversed(routine.nodes):
        match node:
            case flow.Assign(ex.Local(variable), value):
                note(_carried(value), fates[variable.slot])
            case flow.Assign(ex.Read(field) as place, value) if field in reads.hidden:
                note(_carried(value), _Fate({field: (place.span, not _reads(value, field))}))
            case flow.Call(callee, arguments) if callee in known:
                for parameter, argument in zip(callee.parameters, arguments, strict=True):
                    note(
                        _named(argument), known[callee][parameter.slot] if _is_plain(argument) else _Fate(acted_on=True)
                    )
            case flow.Say(message, audience):
                told = (slot for part in message if not isinstance(part, str) for slot in _named(part))
                note(told, _Fate(whispered=node.span) if audience else _Fate(shown=True))
            case flow.Assign(_, value):
                note(_carried(value), _Fate(shown=True))
                note((slot for root in expressions_of(node) for slot in _named(root)), _Fate(acted_on=True))
            case flow.Branch() | flow.Iterate():
                note(_named(expressions_of(node)[0]), _Fate(acted_on=True))
    return fates


def _reads(expression: ex.Expression, field: ex.Field) -> bool:
    return any(isinstance(part, ex.Read) and part.field is field for part in descendants(expression))


def _is_plain(expression: ex.Expression) -> bool:
    return any(True for _ in _carried(expression))


def _named(expression: ex.Expression) -> Iterator[int]:
    return (part.variable.slot for part in descendants(expression) if isinstance(part, ex.Local))


_CARRYING = (ex.Op.FIT, ex.Op.UNWRAP, ex.Op.ITEMS, ex.Op.CONVERT, ex.Op.JOIN, ex.Op.OR_ELSE)


def _carried(expression: ex.Expression) -> Iterator[int]:
    """The variables whose values are themselves the result, or items of it."""
    if isinstance(expression, ex.Local):
        yield expression.variable.slot
    elif isinstance(expression, ex.Operation) and expression.op in _CARRYING:
        for child in children(expression):
            yield from _carried(child)
