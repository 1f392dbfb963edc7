"""Statements, as steps to follow."""

from collections.abc import Iterator, Sequence
from typing import assert_never

from rulewright.analysis import Definition
from rulewright.diagnostics import series
from rulewright.graph.types import BOOL, Shape, is_pile
from rulewright.publish.rulebook.phrases import Wording
from rulewright.render.text.document import Line
from rulewright.render.text.english import YOU, capital, link, title, words
from rulewright.session.game import Game
from rulewright.syntax import tree, walk

JUMPS = {"break": "stop repeating", "continue": "go on to the next repeat", "return": "this phase is over"}
GAME_ENDS = "the game ends"
_JOINED_LENGTH = 160


def wording_for(game: Game, definition: Definition) -> Wording:
    """The wording at the top of a routine. The one player whom it asks is addressed, or else the one called `me`."""
    asked = {each.player for each in walk.statements(definition.routine.body) if isinstance(each, tree.Ask)}
    names = [each.name for each in asked if isinstance(each, tree.Name)]
    wording = Wording(game, names[0] if len(names) == len(asked) == 1 else "me", definition)
    return with_parameters(wording, definition.routine.parameters)


def with_parameters(wording: Wording, parameters: Sequence[tree.Parameter]) -> Wording:
    for parameter in parameters:
        wording = wording.bind(parameter.name)
    return wording


def placed(wording: Wording, block: tree.Block) -> Iterator[tuple[Wording, tree.Statement]]:
    """Each statement of a block, with the wording that knows the locals above it."""
    for statement in block:
        yield wording, statement
        if isinstance(statement, tree.Let):
            wording = wording.bind(statement.name)


def action_key(phase: str, action: tree.Action) -> str:
    return f"action:{phase}.{action.name.name}"


def heading(name: str) -> str:
    return "From start to finish" if name == "main" else title(name)


def routine_link(game: Game, name: str) -> str:
    definition = game.outline.definitions[name]
    is_phase = definition.routine.role == "phase"
    if definition.ability:
        return link(title(definition.bare_name), f"{'phase' if is_phase else 'term'}:{name}")
    return link(heading(name), f"phase:{name}") if is_phase else link(words(name), f"term:{name}")


def loop_caption(wording: Wording, loop: tree.Loop) -> tuple[Wording, str]:
    match loop:
        case tree.For(clause):
            inner, ranges = wording.clauses([clause], "each", is_loop=True)
            return inner, f"for {ranges}"
        case tree.While(tree.Unary("not", condition)):
            return wording, f"until {wording.claim(condition)}"
        case tree.While(condition):
            return wording, f"as long as {wording.claim(condition)}"
        case tree.Repeat(tree.Number(times)):
            return wording, {1: "once", 2: "twice"}.get(times, f"{times} times")
    return wording, f"as many times as {wording.value(loop.times)}" if loop.times else "again and again"


def those_asked(wording: Wording, ask: tree.Ask) -> tuple[Wording, str]:
    """The wording inside an `ask`, and for an `ask each`, who is asked: "each player in ..."."""
    return wording.clauses([ask.each], "each", is_loop=True) if ask.each else (wording, "")


def victory(wording: Wording, winners: tree.Expression) -> str:
    who = wording.enclosed(winners)
    if who in ("nobody", "none", "nothing"):
        return "the game ends, and nobody wins"
    return "you win" if who == YOU else f"the game ends, won by {who}"


class Steps(walk.Visitor[Wording, Iterator[Line]]):
    """Words the body of one rule, effect or phase, and notes the actions that it offers on the way."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.offered: list[tuple[Wording, tree.Action]] = []

    def block(self, wording: Wording, block: tree.Block) -> list[Line]:
        return [line for pair in placed(wording, block) for line in self.visit(*pair)]

    def _under(self, caption: str, wording: Wording, block: tree.Block) -> Line:
        """A caption with its block under it; a short step is joined to the caption."""
        lines = self.block(wording, block)
        if not lines:
            return Line(f"{capital(caption)}, nothing happens.")
        if len(block) == len(lines) == 1 and not lines[0].inner and not isinstance(block[0], tree.If | tree.Loop):
            text = f"{capital(caption)}: {lines[0].text[0].lower()}{lines[0].text[1:]}"
            if len(text) <= _JOINED_LENGTH:
                return Line(text)
        return Line(f"{capital(caption)}:", lines)

    def visit_if(self, wording: Wording, node: tree.If) -> Iterator[Line]:
        for at, arm in enumerate(node.arms):
            yield self._under(f"{'otherwise, ' * bool(at)}if {wording.claim(arm.condition)}", wording, arm.body)
        if node.otherwise:
            yield self._under("otherwise", wording, node.otherwise)

    def visit_loop(self, wording: Wording, node: tree.Loop) -> Iterator[Line]:
        inner, caption = loop_caption(wording, node)
        yield self._under(caption, inner, node.body)

    def visit_ask(self, wording: Wording, node: tree.Ask) -> Iterator[Line]:
        wording, everyone = those_asked(wording, node)
        self.offered += [(wording, action) for action in node.actions]
        who = wording.enclosed(node.player)
        names = [link(title(action.name.name), action_key(self.name, action)) for action in node.actions]
        if names and everyone:
            verb = "chooses one of:" if len(names) > 1 else "chooses how to take the action"
            secrets = [name for name, action in zip(names, node.actions, strict=True) if action.secret]
            reveal = "reveal the choices" + (f" (but not {series(secrets, 'or')}), " if secrets else ", ")
            yield _sentence(f"at the same time and in secret, {everyone} {verb} {series(names, 'or')}")
            yield _sentence(
                f"when all have chosen, {reveal * (len(secrets) < len(names))}pay any costs, "
                "and then carry the choices out, one player after another"
            )
        elif names:
            verb = f"choose{'s' * (who != YOU)} one of:" if len(names) > 1 else "must take the action"
            yield _sentence(f"{who} {verb} {series(names, 'or')}")
        if node.otherwise:
            yield self._under(f"if {who} cannot", wording, node.otherwise.body)

    def visit_exit(self, wording: Wording, node: tree.Exit) -> Iterator[Line]:
        if isinstance(node, tree.Jump):
            yield _sentence(GAME_ENDS if node.word == "end" else JUMPS[node.word])
        elif isinstance(node, tree.Win):
            yield _sentence(victory(wording, node.winners))
        elif node.value and wording.within and wording.within.gives_value:
            yield _sentence(f"stop here; the result is {wording.value(node.value)}")
        elif node.value:
            yield _sentence(_answer(wording, node.value))
        else:
            yield _sentence(GAME_ENDS if self.name == "main" else f"skip the rest of {title(self.name)}")

    def visit_simple(self, wording: Wording, node: tree.Simple) -> Iterator[Line]:
        if not isinstance(node, tree.Perform) and (call := wording.performed(node)):
            yield _sentence(_performance(wording, call))
        match node:
            case tree.Let(name, _, value):
                label = wording.new_label(name)
                start = "from here on, \u201cyou\u201d means" if label == YOU else f"let {label} be"
                yield _sentence(f"{start} {wording.value(value)}")
            case tree.Assign():
                yield _sentence(_assignment(wording, node))
            case tree.Perform(call):
                yield _sentence(_performance(wording, call))
            case tree.Say(text, audience):
                yield _sentence(f"tell {wording.enclosed(audience) if audience else 'everyone'}: {wording.value(text)}")
            case tree.Require() | tree.Pay() | tree.Broken():
                raise AssertionError(f"{node} is no step of a sound game")
            case _:
                assert_never(node)


def _sentence(text: str) -> Line:
    return Line(f"{capital(text)}.")


def _answer(wording: Wording, value: tree.Expression) -> str:
    if wording.type_of(value) == BOOL and not isinstance(value, tree.Keyword):
        return f"it holds when {wording.claim(value)}"
    return f"it is {wording.value(value)}"


def _assignment(wording: Wording, statement: tree.Assign) -> str:
    place, value = wording.value(statement.place), wording.value(statement.value)
    type = wording.collection(statement.place)
    is_flag = wording.type_of(statement.place) == BOOL and not isinstance(statement.place, tree.Index)
    match statement.operator, statement.value:
        case "+=", _ if isinstance(end := statement.place, tree.Attribute) and is_pile(wording.type_of(end.target)):
            where = "on top of" if end.name.name == "top" else "under"
            return f"put {_as_stacked(wording, statement.value)} {where} {wording.value(end.target)}"
        case "+=", _:
            where = "the end of " if type and type.shape is Shape.LIST else ""
            return f"add {wording.enclosed(statement.value)} to {where}{place}"
        case "-=", _:
            return f"take {wording.enclosed(statement.value)} from {place}"
        case _, tree.Keyword("none" | "nobody") | tree.Items(_, []):
            return f"{'empty' if type else 'clear'} {place}"
        case _, tree.Keyword(word) if is_flag:
            return f"from now on, {wording.claim(statement.place, word == 'true')}"
        case _ if is_pile(type):
            return f"make {place} of {_as_stacked(wording, statement.value).removesuffix(',')}"
    if place == YOU:
        return f"play passes to {value}"
    return f"set {place} to {value}"


def _as_stacked(wording: Wording, items: tree.Expression) -> str:
    """What goes into a pile, with the order that it has there."""
    type = wording.collection(items)
    order = type and ("in order" if type.layered or type.shape is Shape.LIST else "shuffled")
    return wording.enclosed(items) + (f", {order}," if order else "")


def _performance(wording: Wording, call: tree.Call | tree.AbilityCall) -> str:
    if wording.is_built_in(call):
        return f"{call.function.name} {wording.value(call.arguments[0])}"
    name, within, called = call.function.name, wording.within, wording.called(call)
    if isinstance(call, tree.AbilityCall):
        what = wording.owned(call.target, routine_link(wording.game, called.name))
    elif called.is_default and within and not within.is_default:
        what = f"the usual {routine_link(wording.game, called.name)}"
    elif within and called is within.previous:
        what = f"the earlier version of {title(name)}"
    else:
        what = routine_link(wording.game, name)
    verb = "play" if called.routine.role == "phase" and not called.ability else "carry out"
    arguments = wording.arguments(call)
    if arguments and wording.kind_of(call.arguments[0]) is wording.game.graph.seats:
        player = arguments.pop(0)
        what += "" if player == YOU else f" for {player}"
    return f"{verb} {what}" + (f" with {series(arguments)}" if arguments else "")
