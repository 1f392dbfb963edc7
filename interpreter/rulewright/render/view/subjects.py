"""What a decision is about, such as the tile that was just drawn: it may lie in a local, which no zone shows."""

from collections.abc import Iterator
from functools import lru_cache

from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.call_graph import summary
from rulewright.graph.control_flow import after_assignments
from rulewright.graph.places import Decision
from rulewright.graph.sight import is_in_doubt, knows_local, sights_of
from rulewright.graph.taint import RoutineVariable, taint_of
from rulewright.graph.traits import hides_state
from rulewright.graph.types import (
    CollectionType,
    IntType,
    Kind,
    MemberType,
    OptionalType,
    Type,
    item_of,
    kind_named,
    kind_of,
)
from rulewright.graph.values import show
from rulewright.graph.walk import free_variables, unconverted
from rulewright.render.look.components import Components
from rulewright.render.look.styles import prose
from rulewright.render.model import Fact
from rulewright.render.text.english import words
from rulewright.render.view.player_view import PlayerView

_MOST = 3
_MOST_ITEMS = 6


def subjects(view: PlayerView) -> tuple[Fact, ...]:
    """The locals that the viewer knows and, for the player to move, the fields. Only a field has a `source`."""
    position = view.position
    if not position.seat or view.look_alikes:
        return ()
    top = position.stack[-1]
    decision = Decision(top.routine, top.at)
    variables, fields = _about(view.components, decision)
    found: dict[str, Fact] = {}
    for routine, variable in variables:
        if _is_known(view, decision, routine, variable):
            frame = next(each for each in reversed(position.stack) if each.routine is routine)
            value = view.styles.shown(frame.variables[variable.slot], variable.type)
            if value.tokens and (value.count or 1) <= _MOST_ITEMS:
                kind, name = kind_named(variable.type), variable.name
                name = name if len(name) > 2 else view.components.label(kind.name).lower() if kind else "number"
                found.setdefault(value.text, Fact(name, "", value, words(name)))
    for field in fields if view.may_move else ():
        entry = next(each for each in view.entries(field) if each.keys in ((), (position.seat,)))
        if (value := view.shown(field, entry)).tokens:
            label, keys = view.components.label(field.full_name), tuple(map(show, entry.keys, field.axes))
            found[value.text] = Fact(field.name, prose(field.doc), value, label, field.full_name, keys)
    return tuple(found.values())[:_MOST]


def _is_known(view: PlayerView, decision: Decision, routine: flow.Routine, variable: ex.Variable) -> bool:
    graph, is_asked = view.game.graph, view.may_move
    if view.sees_all or not hides_state(graph):
        return True
    if is_in_doubt(graph, decision, is_asked):
        return False
    if routine is decision.routine:
        return knows_local(graph, decision, variable, view.seat, is_asked)
    return not taint_of(graph).secrets(routine, variable.at(routine.span))


@lru_cache(maxsize=256)
def _about(components: Components, decision: Decision) -> tuple[list[RoutineVariable], list[ex.Field]]:
    graph, ask = components.graph, decision.ask
    sight = sights_of(graph).get(decision)
    if not sight or not sight.knows_place:
        return [], []
    heads = (line for action in ask.actions for line in action.head)
    offered = {each for line in heads if isinstance(line, flow.Choose) for each in free_variables(line.source)}
    variables = [
        (routine, variable)
        for routine, variable in sight.known
        if _is_a_thing(components, routine, variable)
        if not isinstance(variable.type, CollectionType)
        or (routine is decision.routine and variable not in offered and _is_dealt(routine, variable))
    ]
    # A bare "accept" is about what was proposed, unless a question says what that is.
    is_told = (decision.routine, ask.span) in components.display.sentences
    if not is_told and not any(action.parameters for action in ask.actions):
        given = {*decision.routine.parameters, *(each for a in decision.routine.actions for each in a.parameters)}
        variables += [each for each in sight.known if each[1] in given and _is_a_term(components, each[1].type)]
    bodies = (node for node in decision.routine.nodes if getattr(node, "action", None) in {a.name for a in ask.actions})
    reads = {field for node in (ask, *bodies) for field in summary(node).reads}
    fields = [
        field
        for field in graph.fields
        if field in reads and field.axes in ((), (MemberType(graph.seats),)) and components.is_drawn(field)
        if (kind := kind_of(field.type)) and _is_handled(components, kind) and field in summary(graph.main).writes
        # What a player always has is their role, and a piece of theirs stays where it is.
        if not field.axes or (isinstance(field.type, OptionalType) and not kind.cards)
    ]
    return variables, fields


def _is_a_thing(components: Components, routine: flow.Routine, variable: ex.Variable) -> bool:
    """Whether a variable holds cards or tiles, or anything else that was drawn. Dice lie on the table already."""
    if kind := kind_named(variable.type):
        is_plain = kind is not components.graph.seats and not components.is_spot(kind)
        return (
            is_plain
            and components.is_shown(kind.name)
            and (_is_handled(components, kind) or _is_dealt(routine, variable))
        )
    return isinstance(item_of(variable.type), IntType) and _is_dealt(routine, variable)


def _is_a_term(components: Components, type: Type) -> bool:
    kind = kind_named(type)
    if not kind:
        return isinstance(item_of(type), IntType)
    return kind is not components.graph.seats and components.is_shown(kind.name)


def _is_handled(components: Components, kind: Kind) -> bool:
    """Whether a kind is of cards, or of tiles that are laid on a board."""
    is_laid = any((key := kind_of(axis)) and key.layout for field in components.holders(kind) for axis in field.axes)
    return kind is not components.graph.seats and not components.is_spot(kind) and (components.is_card(kind) or is_laid)


def _is_dealt(routine: flow.Routine, variable: ex.Variable) -> bool:
    return any(isinstance(place, ex.Local) and place.variable is variable for place in _dealt_to(routine))


def _dealt_to(routine: flow.Routine) -> Iterator[ex.Expression]:
    """The places that get the outcomes of chance, other than those of dice."""
    for node in routine.nodes:
        if isinstance(node, flow.Chance) and not node.is_die:
            yield node.variable.at(node.span)
            for each in routine.nodes[node.next : after_assignments(routine.nodes, node.next)]:
                if isinstance(each, flow.Assign) and unconverted(node.source) != each.place:
                    yield each.place
