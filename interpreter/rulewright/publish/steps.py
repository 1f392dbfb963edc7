"""Statements, as steps to follow."""

from collections.abc import Iterator, Sequence

from rulewright.analysis import blocks
from rulewright.analysis.outline import Definition
from rulewright.diagnostics import series
from rulewright.graph.types import BOOL, Shape, kind_of
from rulewright.publish.phrases import Wording
from rulewright.publish.subject import Subject
from rulewright.render.document import Line
from rulewright.render.english import YOU, capital, link, title, words
from rulewright.syntax import tree

_JUMPS = {"break": "stop repeating", "continue": "go on to the next repeat", "end": "the game ends"}
_JOINED_LENGTH = 160


def wording_for(subject: Subject, definition: Definition) -> Wording:
    """The wording at the top of a routine. The one player whom it asks is addressed, or else the one called `me`."""
    asked = {each.player for each in blocks.statements(definition.routine.body) if isinstance(each, tree.Ask)}
    names = [each.name for each in asked if isinstance(each, tree.Name)]
    wording = Wording(subject, names[0] if len(names) == len(asked) == 1 else "me", definition)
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


def routine_link(subject: Subject, name: str) -> str:
    is_phase = subject.outline.definitions[name].routine.role == "phase"
    return link(heading(name), f"phase:{name}") if is_phase else link(words(name), f"term:{name}")


def loop_caption(wording: Wording, loop: tree.For | tree.While | tree.Repeat) -> tuple[Wording, str]:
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


def victory(wording: Wording, winners: tree.Expression) -> str:
    who = wording.enclosed(winners)
    if who in ("nobody", "none", "nothing"):
        return "the game ends, and nobody wins"
    return "you win" if who == YOU else f"the game ends, won by {who}"


class Steps:
    """Words the body of one rule, effect or phase, and notes the actions that it offers on the way."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.offered: list[tuple[Wording, tree.Action]] = []

    def block(self, wording: Wording, block: tree.Block) -> list[Line]:
        return [line for pair in placed(wording, block) for line in self._statement(*pair)]

    def _under(self, caption: str, wording: Wording, block: tree.Block) -> Line:
        """A short step is joined to its condition."""
        lines = self.block(wording, block)
        if not lines:
            return Line(f"{capital(caption)}, nothing happens.")
        if len(block) == len(lines) == 1 and not lines[0].inner and _is_simple(block[0]):
            text = f"{capital(caption)}: {lines[0].text[0].lower()}{lines[0].text[1:]}"
            if len(text) <= _JOINED_LENGTH:
                return Line(text)
        return Line(f"{capital(caption)}:", lines)

    def _statement(self, wording: Wording, statement: tree.Statement) -> Iterator[Line]:
        match statement:
            case tree.If(arms, otherwise):
                for at, arm in enumerate(arms):
                    yield self._under(f"{'otherwise, ' * bool(at)}if {wording.claim(arm.condition)}", wording, arm.body)
                if otherwise:
                    yield self._under("otherwise", wording, otherwise)
            case tree.For() | tree.While() | tree.Repeat():
                inner, caption = loop_caption(wording, statement)
                yield self._under(caption, inner, statement.body)
            case tree.Ask(player, actions, fallback):
                self.offered += [(wording, action) for action in actions]
                who = wording.enclosed(player)
                names = (link(title(action.name.name), action_key(self.name, action)) for action in actions)
                if actions:
                    verb = f"choose{'s' * (who != YOU)} one of:" if len(actions) > 1 else "must take the action"
                    yield Line(capital(f"{who} {verb} {series(names, 'or')}."))
                if fallback:
                    yield self._under(f"if {who} cannot", wording, fallback.body)
            case _:
                yield Line(f"{capital(self._simple(wording, statement))}.")

    def _leaving(self) -> str:
        return _JUMPS["end"] if self.name == "main" else f"skip the rest of {title(self.name)}"

    def _simple(self, wording: Wording, statement: tree.Statement) -> str:
        match statement:
            case tree.Let(name, _, value):
                label = wording.bind(name).labels[name.name]
                if label == YOU:
                    return f"from here on, \u201cyou\u201d means {wording.value(value)}"
                return f"let {label} be {wording.value(value)}"
            case tree.Assign():
                return _assignment(wording, statement)
            case tree.Perform(call):
                return _performance(wording, call)
            case tree.Jump(word):
                return _JUMPS[word]
            case tree.Return(value):
                return _answer(wording, value) if value else self._leaving()
            case tree.Win(winners):
                return victory(wording, winners)
            case tree.Say(text, audience):
                return f"tell {wording.enclosed(audience) if audience else 'everyone'}: {wording.value(text)}"
        raise AssertionError(f"{statement} stands only in the head of an action")


def _is_simple(statement: tree.Statement) -> bool:
    return not isinstance(statement, tree.If | tree.For | tree.While | tree.Repeat)


def _answer(wording: Wording, value: tree.Expression) -> str:
    if wording.subject.type_of(value) == BOOL and not isinstance(value, tree.Keyword):
        return f"it holds when {wording.claim(value)}"
    return f"it is {wording.value(value)}"


def _assignment(wording: Wording, statement: tree.Assign) -> str:
    place, value = wording.value(statement.place), wording.value(statement.value)
    type = wording.collection(statement.place)
    is_flag = wording.subject.type_of(statement.place) == BOOL and not isinstance(statement.place, tree.Index)
    match statement.operator, statement.value:
        case "+=", _:
            where = "the end of " if type and type.shape is Shape.LIST else ""
            return f"add {wording.enclosed(statement.value)} to {where}{place}"
        case "-=", _:
            return f"take {wording.enclosed(statement.value)} from {place}"
        case _, tree.Keyword("none" | "nobody") | tree.Items(_, []):
            return f"{'empty' if type else 'clear'} {place}"
        case _, tree.Keyword(word) if is_flag:
            return f"from now on, {wording.claim(statement.place, word == 'true')}"
    if place == YOU:
        return f"play passes to {value}"
    return f"set {place} to {value}"


def _performance(wording: Wording, call: tree.Call) -> str:
    name, within = call.function.name, wording.within
    if within and within.previous and within.name == name:
        what = f"the earlier version of {title(name)}"
    else:
        what = routine_link(wording.subject, name)
    verb = "play" if wording.subject.outline.definitions[name].routine.role == "phase" else "carry out"
    arguments = wording.arguments(call)
    if arguments and kind_of(wording.subject.type_of(call.arguments[0])) is wording.subject.graph.seats:
        player = arguments.pop(0)
        what += "" if player == YOU else f" for {player}"
    return f"{verb} {what}" + (f" with {series(arguments)}" if arguments else "")
