"""Statements, as steps to follow."""

from collections.abc import Iterator, Sequence
from typing import assert_never

from rulewright.analysis import Definition
from rulewright.diagnostics import series
from rulewright.graph.call_graph import nodes_in_play, summary
from rulewright.graph.display import NOWHERE
from rulewright.graph.types import BOOL, Shape, is_pile
from rulewright.graph.walk import expressions_of
from rulewright.render.text.document import Line
from rulewright.render.text.english import (
    YOU,
    capital,
    code,
    has_code,
    is_plural,
    link,
    plain,
    sentence,
    title,
    uncapital,
)
from rulewright.render.text.phrases import NotSimple, Wording, readable
from rulewright.session.game import Game
from rulewright.syntax import tree, walk

JUMPS = {"break": "stop repeating", "continue": "go on to the next repeat", "return": "this phase is over"}
GAME_ENDS = "the game ends"
_JOINED_LENGTH = 160


def wording_for(game: Game, definition: Definition, quoted: set[str] | None = None) -> Wording:
    """The wording at the top of a routine. The one player whom it asks is addressed, or else the one called `me`."""
    asked = {each.player for each in walk.statements(definition.routine.body) if isinstance(each, tree.Ask)}
    names = [each.name for each in asked if isinstance(each, tree.Name)]
    wording = Wording(
        game, names[0] if len(names) == len(asked) == 1 else "me", definition, {}, set() if quoted is None else quoted
    )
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
    return link(heading(name), f"phase:{name}") if is_phase else link(title(name), f"term:{name}")


def loop_caption(wording: Wording, loop: tree.Loop) -> tuple[Wording, str]:
    match loop:
        case tree.For(clause):
            inner, ranges = each_of(wording, clause)
            return inner, f"for {ranges}"
        case tree.While(tree.Unary("not", condition)):
            return wording, f"until {wording.claim(condition)}"
        case tree.While(condition):
            return wording, f"as long as {wording.claim(condition)}"
        case tree.Repeat(tree.Number(times)):
            return wording, {1: "once", 2: "twice"}.get(times, f"{times} times")
    return wording, f"as many times as {wording.value(loop.times)}" if loop.times else "again and again"


def each_of(wording: Wording, clause: tree.Clause) -> tuple[Wording, str]:
    """The wording inside a `for`, and what it ranges over: "each card in your hand"."""
    inner, source = wording.bind(clause.variable), clause.source
    match source:
        case tree.Call(tree.Name("starting"), [first]) if not wording.called(source):
            where = f" in order from {wording.value(first)}"
        case tree.Call(tree.Name("reversed"), [items]) if wording.named_kind(items) and not wording.called(source):
            where = " in reverse order"
        case _:
            where = "" if wording.named_kind(source) else _source(wording, source, "in")
    condition = f", if {inner.claim(clause.condition)}" if clause.condition else ""
    return inner, wording.introduced(clause.variable, "each") + where + condition


def _source(wording: Wording, items: tree.Expression, joint: str) -> str:
    text = wording.value(items)
    if not has_code(text) and (isinstance(items, tree.Binary) or (joint == "in" and is_plural(plain(text)))):
        joint = "from" if isinstance(items, tree.Binary) else "among"
    return f" {joint} {text}"


def choice(wording: Wording, parameter: tree.Parameter) -> str:
    """What is chosen for a parameter of an action."""
    thing, named = (wording.introduced(parameter.name, each) for each in ("a", "the"))
    thing = thing.replace("a chosen ", "the chosen ")
    match source := parameter.source or parameter.type:
        case tree.Call(tree.Name("picks"), [items, size]) if not wording.called(source):
            return f"{named} from {wording.value(items)} (how many: {wording.value(size)})"
        case tree.Call(tree.Name("placements"), [shape, cells]) if not wording.called(source):
            return f"{named} on which to lay {wording.value(shape)}, within {wording.value(cells)}"
        case tree.Name("bool"):
            return f"yes or no for {named}"
        case tree.OptionalOf():
            return f"{thing} or none"
        case tree.CollectionOf() | None:
            return thing
    return thing if wording.named_kind(source) else thing + _source(wording, source, "from")


def those_asked(wording: Wording, ask: tree.Ask) -> tuple[Wording, str]:
    """The wording inside an `ask`, and for an `ask each`, who is asked: "each player in ..."."""
    return each_of(wording, ask.each) if ask.each else (wording, "")


def victory(wording: Wording, winners: tree.Expression) -> str:
    who = wording.value(winners)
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
            text = f"{capital(caption)}: {uncapital(lines[0].text)}"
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
        who = wording.value(node.player)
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
                is_you = wording.new_label(name) == YOU
                start = "from here on, \u201cyou\u201d means" if is_you else f"let {wording.introduced(name)} be"
                is_empty = isinstance(value, tree.Items) and not value.items
                yield _sentence(f"{start} {'empty' if is_empty else wording.value(value)}")
            case tree.Assign(place):
                if not _is_bookkeeping(wording.game, place):
                    yield _assignment(wording, node)
            case tree.Perform(call):
                yield _sentence(_performance(wording, call))
            case tree.Say(text, audience):
                yield _sentence(f"tell {wording.value(audience) if audience else 'everyone'}: {wording.value(text)}")
            case tree.Require() | tree.Pay() | tree.Broken():
                raise AssertionError(f"{node} is no step of a sound game")
            case _:
                assert_never(node)


def _sentence(text: str) -> Line:
    return Line(sentence(text))


def _answer(wording: Wording, value: tree.Expression) -> str:
    if wording.type_of(value) == BOOL and not isinstance(value, tree.Keyword):
        return f"it holds when {wording.claim(value)}"
    return f"it is {wording.value(value)}"


def _is_bookkeeping(game: Game, place: tree.Expression) -> bool:
    """Whether a place is a field that is shown `nowhere`, and on which nothing in play depends."""
    while isinstance(place, tree.Index):
        place = place.target
    reference = game.index.references.get((place.name if isinstance(place, tree.Attribute) else place).span)
    hidden = (each for each in game.graph.fields if game.display[each.full_name].region == NOWHERE)
    field = next(
        (each for each in hidden if reference and each.span.contains(reference.definition or reference.span)), None
    )
    if not field:
        return False
    nodes = (
        each for each in nodes_in_play(game.graph) if getattr(getattr(each, "place", None), "field", None) is not field
    )
    roots = [*(root for node in nodes for root in expressions_of(node))]
    return not any(field in summary(each).reads for each in (*roots, *game.graph.rank))


def _assignment(wording: Wording, statement: tree.Assign) -> Line:
    try:
        return _sentence(readable(_simple_assignment(wording, statement)))
    except NotSimple:
        return Line(wording.quotation(statement))


def _simple_assignment(wording: Wording, statement: tree.Assign) -> str:
    target, type = statement.place, wording.collection(statement.place)
    if wording.type_of(target) == BOOL and isinstance(statement.value, tree.Keyword):
        return f"from now on, {wording.simple_claim(target, statement.value.word == 'true')}"
    value, given = wording.simple_value(statement.value), wording.collection(statement.value)
    order = given and (", in order," if given.layered or given.shape is Shape.LIST else ", shuffled,")
    if isinstance(target, tree.Attribute) and is_pile(wording.type_of(target.target)):
        where = "on top of" if target.name.name == "top" else "under"
        return f"put {value}{order or ''} {where} {wording.simple_value(target.target)}"
    place = wording.simple_value(target)
    match statement.operator, statement.value:
        case "+=", _:
            return f"add {value} to {'the end of ' if type and type.shape is Shape.LIST else ''}{place}"
        case "-=", _:
            return f"take {value} from {place}"
        case _, tree.Keyword("none" | "nobody") | tree.Items(_, []):
            return f"{'empty' if type else 'clear'} {place}"
        case _ if is_pile(type):
            return f"make {place} of {value}{order or ''}".removesuffix(",")
    return f"play passes to {value}" if place == YOU else f"set {place} to {value}"


def _performance(wording: Wording, call: tree.Call | tree.AbilityCall) -> str:
    name, within, called = call.function.name, wording.within, wording.called(call)
    if not called:
        return f"{name} {wording.value(call.arguments[0])}"
    if isinstance(call, tree.AbilityCall):
        what = f"the ability {routine_link(wording.game, called.name)} of {wording.value(call.target)}"
    elif called.is_default and within and not within.is_default:
        what = f"the usual {routine_link(wording.game, called.name)}"
    elif within and called is within.previous:
        what = f"the earlier version of {title(name)}"
    else:
        what = routine_link(wording.game, name)
    verb = "play" if called.routine.role == "phase" and not called.ability else "carry out"
    arguments = list(map(wording.value, call.arguments))
    # A bare figure gets its parameter's name.
    for at, parameter in enumerate(called.routine.parameters[bool(called.ability) :]):
        if isinstance(call.arguments[at], tree.Number | tree.Keyword):
            arguments[at] = f"{code(parameter.name.name)} = {arguments[at]}"
    if [at for at, each in enumerate(call.arguments) if wording.kind_of(each) is wording.game.graph.seats] == [0]:
        player = arguments.pop(0)
        what += "" if player == YOU else f" for {player}"
    return f"{verb} {what}" + (f" with {series(arguments)}" if arguments else "")
