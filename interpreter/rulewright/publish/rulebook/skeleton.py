"""The course of play with its arithmetic left out: phases, decisions, and the loops and branches round them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Literal

from attrs import frozen

from rulewright.analysis import Definition
from rulewright.diagnostics import series
from rulewright.publish.rulebook import steps
from rulewright.render.text.document import Line
from rulewright.render.text.english import capital, link, title, uncapital, words
from rulewright.render.text.phrases import Wording
from rulewright.session.game import Game
from rulewright.syntax import tree
from rulewright.syntax.walk import Visitor

_MAX_OVERVIEW_DEPTH = 3


@frozen(eq=False)
class Stage:
    """A phase, or an effect that can end the game. A `return` leaves one of its `parts`: its body, or an `after`.

    The parts of an ability are all its versions. They are alternatives, so it is never shown opened.
    """

    name: str
    is_phase: bool
    parts: tuple[Items, ...]
    asks: bool
    ends: bool
    is_ability: bool = False

    @property
    def items(self) -> Items:
        return sum(self.parts, ())


@frozen(eq=False)
class Choice:
    """An `ask`: its actions, each with what follows from it. `everyone` is who is asked by an `ask each`."""

    phase: str
    choices: tuple[tuple[tree.Action, Items], ...]
    otherwise: Items | None
    everyone: str


@frozen(eq=False)
class Loop:
    """A loop that goes on for a number of passes, while a condition holds, or until something leaves it."""

    caption: str
    ends: Literal["counted", "tested", "never"]
    body: Items


@frozen(eq=False)
class Branch:
    """An `if`: each arm's condition in words, with what follows from it."""

    arms: tuple[tuple[str, Items], ...]
    otherwise: Items


@frozen(eq=False)
class Jump:
    """A way out of a loop, a phase or the game. `outcome` says who wins, at an `end`."""

    word: Literal["break", "continue", "return", "end"]
    outcome: str = ""


Item = Stage | Choice | Loop | Branch | Jump
Items = tuple[Item, ...]


def _inside(item: Item) -> list[Items]:
    match item:
        case Choice():
            return [*(items for _, items in item.choices), item.otherwise or ()]
        case Loop():
            return [item.body]
        case Branch():
            return [*(items for _, items in item.arms), item.otherwise]
    return []


def own_items(items: Items) -> Iterator[Item]:
    """Every item, however deep, without entering the stages among them."""
    for item in items:
        yield item
        for inner in _inside(item):
            yield from own_items(inner)


def asks(items: Items) -> bool:
    return any(isinstance(item, Choice) or (isinstance(item, Stage) and item.asks) for item in own_items(items))


def has_jump(items: Items, *words: str) -> bool:
    """Whether there is a jump of one of these sorts. A stage that can end the game counts as an `end`."""
    return any(
        (isinstance(item, Jump) and item.word in words) or (isinstance(item, Stage) and item.ends and "end" in words)
        for item in own_items(items)
    )


def skeleton(game: Game) -> Stage:
    return _Builder(game).stage(game.outline.definitions["main"])


def _matters(items: Items, *contained: str) -> bool:
    """Whether there is anything but the jumps that stay inside."""
    found = (item for item in own_items(items) if not isinstance(item, Loop | Branch))
    return any(not isinstance(item, Jump) or item.word not in contained for item in found)


def _without_last_return(items: Items) -> Items:
    """A `return` at the very end, as one that gives a value, skips nothing."""
    return items[:-1] if isinstance(items[-1], Jump) and items[-1].word == "return" else items


@frozen
class _Place:
    """Where a statement stands: its wording, and the `after` hooks that each sort of jump passes through from there."""

    wording: Wording
    leaving: Mapping[str, Items]


class _Builder(Visitor[_Place, Items]):
    def __init__(self, game: Game) -> None:
        self.game = game
        self.stages: dict[Definition, Stage] = {}

    def stage(self, definition: Definition) -> Stage:
        if definition not in self.stages:
            name, is_phase, ability = definition.name, definition.routine.role == "phase", definition.ability
            # A call that closes a circle only names its stage.
            self.stages[definition] = Stage(name, is_phase, (), asks=False, ends=False)
            body = self.game.outline.routine_body(definition)
            blocks = [(definition, block) for block in (sum(body.main, ()), *(hook.body for hook in body.after))]
            if ability:
                blocks += [(each, each.routine.body) for each in ability.definitions()]
            made = (self.block(_Place(steps.wording_for(self.game, each), {}), block) for each, block in blocks)
            parts = tuple(_without_last_return(part) for part in made if _matters(part, "return"))
            items = sum(parts, ())
            self.stages[definition] = Stage(name, is_phase, parts, asks(items), has_jump(items, "end"), bool(ability))
        return self.stages[definition]

    def block(self, at: _Place, block: tree.Block) -> Items:
        placed = steps.placed(at.wording, block)
        return tuple(item for wording, node in placed for item in self.visit(_Place(wording, at.leaving), node))

    def visit_simple(self, at: _Place, node: tree.Simple) -> Items:
        called = at.wording.called(call) if (call := at.wording.performed(node)) else None
        if not called or (called.ability and not called.dispatches):
            return ()
        stage = self.stage(called)
        return (stage,) if stage.is_phase or stage.parts else ()

    def visit_exit(self, at: _Place, node: tree.Exit) -> Items:
        if isinstance(node, tree.Win):
            return (Jump("end", steps.victory(at.wording, node.winners)),)
        jump = (
            Jump("return") if isinstance(node, tree.Return) else Jump(node.word, steps.GAME_ENDS * (node.word == "end"))
        )
        return (*at.leaving.get(jump.word, ()), jump)

    def visit_if(self, at: _Place, node: tree.If) -> Items:
        arms = tuple((at.wording.claim(arm.condition), self.block(at, arm.body)) for arm in node.arms)
        branch = Branch(arms, self.block(at, node.otherwise or ()))
        if len(arms) == 1 and not arms[0][1]:
            branch = Branch(((at.wording.claim(node.arms[0].condition, holds=False), branch.otherwise),), ())
        return (branch,) if any(_inside(branch)) else ()

    def visit_loop(self, at: _Place, node: tree.Loop) -> Items:
        inner, caption = steps.loop_caption(at.wording, node)
        body = self.block(_Place(inner, {"return": at.leaving.get("return", ())}), node.body)
        if not _matters(body, "break", "continue"):
            return ()
        if isinstance(node, tree.Repeat) and not node.times:
            return (Loop(caption, "never", body),)
        return (Loop(caption, "tested" if isinstance(node, tree.While) else "counted", body),)

    def visit_ask(self, at: _Place, node: tree.Ask) -> Items:
        assert at.wording.within
        phase, (wording, everyone) = at.wording.within.name, steps.those_asked(at.wording, node)
        at = _Place(wording, at.leaving)
        choices = tuple((action, self.action(at, phase, action)) for action in node.actions)
        return (Choice(phase, choices, self.block(at, node.otherwise.body) if node.otherwise else None, everyone),)

    def action(self, at: _Place, phase: str, action: tree.Action) -> Items:
        body = self.game.outline.action_body(phase, action)
        wording = steps.with_parameters(at.wording, action.parameters)
        after = tuple(item for hook in body.after for item in self.block(_Place(wording, at.leaving), hook.body))
        through = _Place(
            wording, {word: (*after, *at.leaving.get(word, ())) for word in ("break", "continue", "return")}
        )
        return (*(item for block in body.main for item in self.block(through, block)), *after)


def overview(main: Stage) -> list[Line]:
    """The course of play at a glance, as a nested list."""
    return _Overview().lines(main.items, 1)


class _Overview:
    """Writes the list, down to the actions or a few levels of phases; the entries below tell the rest."""

    def __init__(self) -> None:
        self.opened: set[Stage] = set()
        self.within = ""

    def lines(self, items: Items, depth: int) -> list[Line]:
        return [line for item in items for line in self.item(item, depth)]

    def under(self, caption: str, items: Items, depth: int) -> Iterator[Line]:
        match self.lines(items, depth):
            case [Line(text, ())] if ": " not in text or isinstance(items[0], Stage):
                yield Line(f"{caption}: {uncapital(text)}")
            case [_, *_] as lines:
                yield Line(f"{caption}:", lines)

    def item(self, item: Item, depth: int) -> Iterator[Line]:
        match item:
            case Stage(name, is_phase, items=items):
                label = link(title(name), f"{'phase' if is_phase else 'term'}:{name}")
                is_plain = len(items) == 1 and isinstance(items[0], Choice) and len(items[0].choices) == 1
                is_plain |= item.is_ability
                if item in self.opened or depth >= _MAX_OVERVIEW_DEPTH + (len(items) == 1) or is_plain or not items:
                    yield Line(label)
                else:
                    self.opened.add(item)
                    outer, self.within = self.within, name
                    # The definition that a variant replaces is no level of its own.
                    yield from self.lines(items, depth) if name == outer else self.under(label, items, depth + 1)
                    self.within = outer
            case Choice(phase, choices):
                names = (link(words(each.name.name), steps.action_key(phase, each)) for each, _ in choices)
                yield Line(f"At the same time, {item.everyone}: " * bool(item.everyone) + series(names, "or"))
            case Loop(caption, _, body):
                yield from self.under(capital(caption), body, depth)
            case Branch(arms, otherwise):
                for at, (condition, items) in enumerate(arms):
                    caption = capital(f"{'otherwise, ' * bool(at)}if {condition}")
                    yield from self.under(caption, items, depth) if items else [Line(f"{caption}: carry on")]
                yield from self.under("Otherwise", otherwise, depth)
            case Jump(word, outcome):
                yield Line(capital(outcome or steps.JUMPS[word]))
