"""A rulebook's entries for phases with their actions, and for the rules and effects that they use."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rulewright.analysis import Ability, Body, Definition
from rulewright.diagnostics import series
from rulewright.publish.rulebook import steps
from rulewright.render.text.document import EARLIER, Article, Block, BulletList, Line, Paragraph, prose, texts
from rulewright.render.text.english import YOU, noun, plain, title, words
from rulewright.render.text.phrases import Wording
from rulewright.session.game import Game
from rulewright.syntax import tree


def entries(game: Game, name: str) -> Iterator[Article]:
    """The routine's own entry, and then one for each of its actions."""
    quoted: set[str] = set()
    first = list(_entries(game, name, quoted))
    return _entries(game, name, quoted) if quoted else iter(first)


def _entries(game: Game, name: str, quoted: set[str]) -> Iterator[Article]:
    definition, writer = game.outline.definitions[name], steps.Steps(name)
    is_phase = definition.routine.role == "phase"
    key = f"{'phase' if is_phase else 'term'}:{name}"
    code, ability = game.outline.routine_body(definition), definition.ability
    definition = ability.default if ability else definition
    wording = steps.wording_for(game, definition, quoted)
    before = [line for hook in code.before for line in writer.block(wording, hook.body)]
    own = writer.block(wording, definition.routine.body)
    lines = [*before, *(_by_default(ability, own) if ability else own), *_afterwards(writer, wording, code)]
    body = [*_docs(definition.routine.doc, code), *_exactly(wording, definition, lines, code.hooks)]
    while definition.previous and calls_earlier(definition, lines):
        definition = definition.previous
        wording = steps.wording_for(game, definition, quoted)
        lines = writer.block(wording, definition.routine.body)
        body += prose(f"{EARLIER} {definition.routine.doc}")
        body += _exactly(wording, definition, lines, [])
    yield Article(key, steps.heading(name), body)
    yield from action_entries(writer, key)


def action_entries(writer: steps.Steps, key: str) -> Iterator[Article]:
    """An entry, within that of the key, for each action that the writer has met."""
    seen: Counter[str] = Counter()
    # An action's own steps may offer more actions, so this list grows.
    for wording, action in writer.offered:
        own = steps.action_key(writer.name, action)
        yield Article(own + "'" * seen[own], title(action.name.name), _action(writer, wording, action), key)
        seen[own] += 1


def _by_default(ability: Ability, lines: list[Line]) -> list[Line]:
    if not ability.versions:
        return lines or [Line("Nothing happens.")]
    caption = f"Each {noun(ability.kind)} that has a version of its own, under Abilities, follows that. For any other"
    return [Line(f"{caption}:", lines) if lines else Line(f"{caption}, nothing happens.")]


def calls_earlier(definition: Definition, lines: list[Line]) -> bool:
    if definition.routine.role != "rule":
        return definition.previous in definition.in_force()
    return any(f"earlier {words(definition.bare_name)}" in plain(text) for text in texts(BulletList("", lines)))


def _docs(own: str, code: Body) -> list[Block]:
    return [*prose(own), *prose(*(hook.doc for hook in code.hooks))]


def _afterwards(writer: steps.Steps, wording: Wording, code: Body) -> list[Line]:
    lines = [line for hook in code.after for line in writer.block(wording, hook.body)]
    return [Line("Afterwards, unless the game is over:", lines)] if lines else []


def _exactly(wording: Wording, definition: Definition, lines: list[Line], hooks: Sequence[tree.Hook]) -> list[Block]:
    routine = definition.routine
    names = [each.name for each in routine.parameters]
    given = [wording.introduced(each) for each in names if routine.role != "phase" or wording.labels[each.name] != YOU]
    is_told = bool(routine.doc) and all(hook.doc for hook in hooks)
    is_one_step = routine.role == "phase" and len(routine.body) == len(lines) == 1 and not definition.ability
    if is_one_step and isinstance(routine.body[0], tree.Ask):
        has_choice = len(routine.body[0].actions) > 1
        if is_told:
            return [BulletList("Step by step", lines, folded=True)] if has_choice else []
        return [Paragraph(lines[0].text)] if has_choice or not lines[0].text.startswith("You ") else []
    caption = "Exactly" if routine.role == "rule" else "Step by step"
    return [BulletList(caption + (f", given {series(given)}" if given else ""), lines, folded=is_told)]


def _action(writer: steps.Steps, wording: Wording, action: tree.Action) -> list[Block]:
    code = wording.game.outline.action_body(writer.name, action)
    choices = []
    for parameter in action.parameters:
        choices.append(steps.choice(wording, parameter))
        wording = wording.bind(parameter.name)
    head = _Head()
    own = head.take(wording, action.body)
    rests = [*(head.take(own[0], hook.body) for hook in code.before), own]
    lines = [line for rest in rests for line in writer.block(*rest)] + _afterwards(writer, own[0], code)
    terms = [Line(f"Choose {series(choices)}.")] if choices else []
    terms += [*head.conditions, *head.costs]
    if action.secret:
        terms.append(Line("The others see only that you have moved."))
    body = _docs(action.doc, code)
    if action.doc and all(hook.doc for hook in code.hooks):
        return body + [BulletList("Step by step", [*terms, *lines], folded=True)] * bool(terms or lines)
    body += [BulletList("", terms)] * bool(terms) + [BulletList("Step by step", lines)] * bool(lines)
    return body or [Paragraph("Nothing happens.")]


class _Head:
    """The conditions and costs of an action."""

    def __init__(self) -> None:
        self.conditions: list[Line] = []
        self.costs: list[Line] = []

    def take(self, wording: Wording, body: tree.Block) -> tuple[Wording, tree.Block]:
        """Notes a block's head lines, and gives what is left of it."""
        length = max((at for at, each in enumerate(body, 1) if isinstance(each, tree.Require | tree.Pay)), default=0)
        for statement in body[:length]:
            match statement:
                case tree.Let(name, _, value):
                    self.conditions.append(Line(f"Let {wording.introduced(name)} be {wording.value(value)}."))
                    wording = wording.bind(name)
                case tree.Require(condition, reason):
                    remark = f"Else: {wording.value(reason)}" if reason else ""
                    self.conditions.append(Line(f"Only if {wording.claim(condition)}.", (), remark))
                case tree.Pay(amount, place, _):
                    self.costs.append(Line(f"Cost: {wording.value(amount)}, from {wording.value(place)}."))
        return wording, body[length:]
