"""The course of play with its arithmetic left out: phases, decisions, and the loops and branches round them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Literal

from attrs import frozen

from rulewright.analysis.outline import Definition
from rulewright.publish import steps
from rulewright.publish.phrases import Wording
from rulewright.publish.subject import Subject
from rulewright.syntax import tree


@frozen(eq=False)
class Stage:
    """A phase, or an effect that can end the game. A `return` leaves one of its `parts`: its body, or an `after`."""

    name: str
    is_phase: bool
    parts: tuple[Items, ...]
    asks: bool
    ends: bool


@frozen(eq=False)
class Decision:
    phase: str
    choices: tuple[tuple[tree.Action, Items], ...]
    otherwise: Items | None


@frozen(eq=False)
class Loop:
    """It goes on for a number of passes, while a condition holds, or until something leaves it."""

    caption: str
    ends: Literal["counted", "tested", "never"]
    body: Items


@frozen(eq=False)
class Branch:
    arms: tuple[tuple[str, Items], ...]
    otherwise: Items


@frozen(eq=False)
class Jump:
    """`outcome` says who wins, at an `end`."""

    word: Literal["break", "continue", "return", "end"]
    outcome: str = ""


Item = Stage | Decision | Loop | Branch | Jump
Items = tuple[Item, ...]


def inside(item: Item) -> list[Items]:
    match item:
        case Stage():
            return list(item.parts)
        case Decision():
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
        if not isinstance(item, Stage):
            for inner in inside(item):
                yield from own_items(inner)


def asks(items: Items) -> bool:
    return any(isinstance(item, Decision) or (isinstance(item, Stage) and item.asks) for item in own_items(items))


def _ends(items: Items) -> bool:
    found = own_items(items)
    return any(
        item.ends if isinstance(item, Stage) else isinstance(item, Jump) and item.word == "end" for item in found
    )


def skeleton(subject: Subject) -> Stage:
    return _Builder(subject).stage(subject.outline.definitions["main"])


def _matters(items: Items, *contained: str) -> bool:
    """Whether there is anything but the jumps that stay inside."""
    found = (item for item in own_items(items) if not isinstance(item, Loop | Branch))
    return any(not isinstance(item, Jump) or item.word not in contained for item in found)


class _Builder:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.stages: dict[Definition, Stage] = {}

    def stage(self, definition: Definition) -> Stage:
        if definition not in self.stages:
            wording, name = steps.wording_for(self.subject, definition), definition.name
            is_newest = self.subject.outline.definitions[name] is definition
            befores, afters = (self.subject.hooks(name, None, when) * is_newest for when in ("before", "after"))
            body = (*(statement for hook in befores for statement in hook.body), *definition.routine.body)
            parts = tuple(self.block(wording, block, {}) for block in (body, *(hook.body for hook in afters)))
            parts = tuple(part for part in parts if _matters(part, "return"))
            is_phase = definition.routine.role == "phase"
            self.stages[definition] = Stage(name, is_phase, parts, any(map(asks, parts)), any(map(_ends, parts)))
        return self.stages[definition]

    def block(self, wording: Wording, block: tree.Block, leaving: Mapping[str, Items]) -> Items:
        """`leaving` holds the `after` hooks that each kind of jump passes through."""
        return tuple(item for pair in steps.placed(wording, block) for item in self.statement(*pair, leaving))

    def statement(self, wording: Wording, statement: tree.Statement, leaving: Mapping[str, Items]) -> Items:
        assert wording.within
        match statement:
            case tree.Perform(tree.Call(tree.Name(name))):
                earlier = wording.within.previous if wording.within.name == name else None
                stage = self.stage(earlier or self.subject.outline.definitions[name])
                return (stage,) if stage.is_phase or stage.parts else ()
            case tree.If(arms, otherwise):
                branch = Branch(
                    tuple((wording.claim(arm.condition), self.block(wording, arm.body, leaving)) for arm in arms),
                    self.block(wording, otherwise or (), leaving),
                )
                if len(arms) == 1 and not branch.arms[0][1]:
                    branch = Branch(((wording.claim(arms[0].condition, holds=False), branch.otherwise),), ())
                return (branch,) if any(inside(branch)) else ()
            case tree.For() | tree.While() | tree.Repeat():
                inner, caption = steps.loop_caption(wording, statement)
                body = self.block(inner, statement.body, {"return": leaving.get("return", ())})
                if not _matters(body, "break", "continue"):
                    return ()
                if isinstance(statement, tree.Repeat) and not statement.times:
                    return (Loop(caption, "never", body),)
                return (Loop(caption, "tested" if isinstance(statement, tree.While) else "counted", body),)
            case tree.Ask(_, actions, fallback):
                choices = tuple((action, self.action(wording, action, leaving)) for action in actions)
                instead = self.block(wording, fallback.body, leaving) if fallback else None
                return (Decision(wording.within.name, choices, instead),)
            case tree.Jump(word):
                return (*leaving.get(word, ()), Jump(word, "the game ends" * (word == "end")))
            case tree.Return():
                return (*leaving.get("return", ()), Jump("return"))
            case tree.Win(winners):
                return (Jump("end", steps.victory(wording, winners)),)
        return ()

    def action(self, wording: Wording, action: tree.Action, leaving: Mapping[str, Items]) -> Items:
        assert wording.within
        befores, afters = (self.subject.hooks(wording.within.name, action.name.name, at) for at in ("before", "after"))
        wording = steps.with_parameters(wording, action.parameters)
        after = tuple(item for hook in afters for item in self.block(wording, hook.body, leaving))
        through = {word: (*after, *leaving.get(word, ())) for word in ("break", "continue", "return")}
        bodies = (*(hook.body for hook in befores), action.body)
        return (*(item for body in bodies for item in self.block(wording, body, through)), *after)
