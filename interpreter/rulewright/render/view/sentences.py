"""A move as a sentence, and a decision as a question.

A `show` line's words are used only if the viewer knows all that they need. Whether that is so must itself tell
nothing, so it follows from the rules alone, or from what the viewer sees.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple, cast

from rulewright.diagnostics import printable
from rulewright.graph import flow
from rulewright.graph.display import Sentence
from rulewright.graph.expressions import Local, Read, Variable
from rulewright.graph.places import Decision, places_of, usage
from rulewright.graph.sight import is_in_doubt, knows_local
from rulewright.graph.taint import bare
from rulewright.graph.types import BOOL, IntType, Kind, MemberType, Type, Value, kind_named, required
from rulewright.graph.walk import descendants, expressions_of, free_variables, is_variable
from rulewright.interpreter import EvalError
from rulewright.interpreter.position import Move
from rulewright.render.look import guesses
from rulewright.render.text import english, verbs
from rulewright.render.view.names import name_of
from rulewright.render.view.player_view import PlayerView
from rulewright.render.view.subjects import subjects
from rulewright.runtime.observation import common
from rulewright.session.game import Game


class _Plan(NamedTuple):
    """What may be said to one viewer: a `sentence` after some of the head's `lets`, or else the parameters.

    Of those, a name is empty, or a type is None, where it could tell look-alike decisions apart.
    """

    sentence: Sentence | None
    lets: list[flow.Bind]
    parameters: list[tuple[str, Type | None]]


def question(view: PlayerView) -> str:
    """What the phase asks of the player who is to move, if it says and the viewer may know."""
    if not view.may_move or not view.game.display.sentences or view.look_alikes:
        return ""
    return _said(view, _plan_for(view, None), view.position.stack[-1].variables)


def move_sentence(view: PlayerView, step: str) -> str:
    """A legal move of the view's position, for a viewer who has learnt that move."""
    top, move = view.position.stack[-1], cast(Move, view.game.machine.steps(view.position)[step])
    action, frame = cast(flow.Ask, top.node).actions[move.action], top.variables.copy()
    for parameter, value in zip(action.parameters, move.values, strict=True):
        frame[parameter.slot] = value
    plan = _plan_for(view, move.action)
    given = [
        _argument(view, name, value, type)
        if type
        else verbs.Argument(name, english.words(word).replace("+", ", "), "thing")
        for (name, type), value, word in zip(plan.parameters, move.values, step.split(" ")[1:], strict=True)
        if word != "none" or value is not None
    ]
    return english.with_stop(_said(view, plan, frame) or f"p{view.position.seat} {_default(view, action.name, given)}")


def _default(view: PlayerView, action: str, given: list[verbs.Argument]) -> str:
    """What a player does, in words that are made from names. A move that only says where lays what was drawn."""
    verb, _, rest = english.words(action).partition(" ")
    things = [each for each in given if each.sort == "thing"]
    if not rest and [each.is_place for each in things] == [True]:
        drawn = [token for fact in subjects(view) if not fact.source for token in fact.value.tokens]
        if len(drawn) == 1 and (kind := view.components.kinds.get(drawn[0].kind or "")) and _lays(view, action, kind):
            given = [_argument(view, english.noun(kind.name), kind.indexes[drawn[0].name], MemberType(kind)), *given]
    is_thing = rest in guesses.FIGURES or rest in (english.noun(name) for name in view.components.kinds)
    if is_thing and not english.is_plural(rest) and all(each.noun != rest or each.is_place for each in given):
        rest = english.article(rest)
    return verbs.predicate(f"{verb} {rest}".strip(), given)


def _lays(view: PlayerView, action: str, kind: Kind) -> bool:
    """Whether an action's body stores or passes on a local of a kind."""
    body = [node for node in view.position.stack[-1].routine.nodes if getattr(node, "action", None) == action]
    values = [node.value for node in body if isinstance(node, flow.Assign)]
    values += (each for node in body if isinstance(node, flow.Call) for each in node.arguments)
    return any(isinstance(bare(each), Local) and kind_named(each.type) is kind for each in values)


def _argument(view: PlayerView, name: str, value: Value, type: Type) -> verbs.Argument:
    text, is_number = name_of(view, value, type), isinstance(required(type), IntType)
    if kind := kind_named(type):
        return verbs.Argument(name, text, "thing", english.noun(kind.name), view.components.is_spot(kind))
    return verbs.Argument(name, text, "flag" if required(type) == BOOL else "number" if is_number else "thing")


def _said(view: PlayerView, plan: _Plan, variables: list[Value]) -> str:
    if not plan.sentence:
        return ""
    frame = variables + [None] * (plan.sentence.slots - len(variables))
    try:
        for line in plan.lets:
            frame[line.variable.slot] = view.evaluate(line.value, frame)
        parts = [
            part if isinstance(part, str) else name_of(view, view.evaluate(part, frame), part.type)
            for part in plan.sentence.message
        ]
    except EvalError:
        return ""
    return printable("".join(parts)).strip()


def _plan_for(view: PlayerView, action: int | None) -> _Plan:
    position = view.position
    return _plan(
        view.game, Decision(*position.stack[-1][:2]), action, view.sees_all, view.seat, view.seat == position.seat
    )


@lru_cache(maxsize=4096)
def _plan(game: Game, decision: Decision, at: int | None, sees_all: bool, seat: int | None, is_asked: bool) -> _Plan:
    action = None if at is None else decision.ask.actions[at]
    alike = [] if sees_all or not action else _look_alikes(game, action, is_asked)
    versions = zip(action.parameters if action else (), *(each.parameters for _, each in alike), strict=True)
    parameters = [(common((p.name for p in same), ""), common((p.type for p in same), None)) for same in versions]
    if action and not alike:
        parameters = [(_role(decision.routine, action, each), each.type) for each in action.parameters]
    sentence = game.display.sentences.get((decision.routine, (action or decision.ask).span))
    if not sentence or (alike and not common((_meaning(game, *each) for each in alike), None)):
        return _Plan(None, [], parameters)
    needed, lets = set(_variables(sentence)), list[flow.Bind]()
    for line in reversed(action.head if action else ()):
        if isinstance(line, flow.Bind) and line.variable in needed:
            lets.insert(0, line)
            needed |= free_variables(line.value)
    outer = needed.difference(action.variables if action else ())
    is_known = sees_all or all(knows_local(game.graph, decision, each, seat, is_asked) for each in outer)
    return _Plan(sentence if is_known and outer <= set(decision.ask.scope) else None, lets, parameters)


def _role(routine: flow.Routine, action: flow.Action, parameter: Variable) -> str:
    """A parameter's name. A number with a short one is called after what it picks, or after a way round."""
    parts = (part for line in action.head for root in expressions_of(line) for part in descendants(root))
    keyed = (part for part in parts if isinstance(part, Read) and parameter.at(part.span) in map(bare, part.keys))
    stores = (
        each.place for each in routine.nodes if isinstance(each, flow.Assign) and is_variable(each.value, parameter)
    )
    turned = (each for each in stores if isinstance(each, Read) and parameter.type in (IntType(0, 3), IntType(0, 5)))
    is_short = len(parameter.name) <= 2 and isinstance(parameter.type, IntType)
    return next((english.singular(each.field.name) for each in chain(keyed, turned) if is_short), parameter.name)


def _look_alikes(game: Game, action: flow.Action, is_asked: bool) -> list[tuple[Decision, flow.Action]]:
    """The actions whose moves are written as this one's are, if a secret may pick among them."""
    decisions = places_of(game.graph).decisions
    found = [(each, other) for each in decisions for other in each.ask.actions if usage(other) == usage(action)]
    return found if found[1:] and any(is_in_doubt(game.graph, each, is_asked) for each, _ in found) else []


def _meaning(game: Game, decision: Decision, action: flow.Action) -> object:
    """What is equal for two actions if their sentences read alike for any move; None if that is not sure."""
    sentence, player = game.display.sentences.get((decision.routine, action.span)), bare(decision.ask.player)
    roles = {each: at for at, each in enumerate(action.parameters, 1)}
    roles |= {player.variable: 0} if isinstance(player, Local) else {}
    if not sentence or not roles.keys() >= set(_variables(sentence)):
        return None
    return sentence.span, {(each.name, each.type, roles[each]) for each in _variables(sentence)}


def _variables(sentence: Sentence) -> Iterator[Variable]:
    return (each for part in sentence.message if not isinstance(part, str) for each in free_variables(part))
