"""A game's flow chart: a box for each decision, in the order of play, with each phase drawn where it is played."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from attrs import Factory, define

from rulewright.publish.rulebook.skeleton import (
    Branch,
    Choice,
    Item,
    Items,
    Jump,
    Loop,
    Stage,
    has_jump,
    own_items,
    skeleton,
)
from rulewright.publish.rulebook.steps import GAME_ENDS
from rulewright.render.text.english import capital, one_line, plain, title, words
from rulewright.session.game import Game

_MAX_BOXES = 32
_MAX_REDRAWN = 2
_MAX_EDGES_BACK = 2
_MAX_DEPTH = 12


@define(eq=False)
class Box:
    """A node of the chart. `notes` say when, or how often, it is played."""

    shape: Literal["terminal", "phase", "decision", "test", "junction"]
    title: str = ""
    actions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    is_optional: bool = False


@define(eq=False)
class Frame:
    """A group of boxes that are played when, or as often as, its caption says."""

    caption: str
    is_optional: bool = False
    parts: list[Box | Frame] = Factory(list)

    def nodes(self) -> Iterator[Box]:
        for part in self.parts:
            yield from part.nodes() if isinstance(part, Frame) else [part]


class Edge(NamedTuple):
    source: Box
    target: Box
    label: str
    goes_back: bool


@define(eq=False)
class Chart:
    """A flow chart: its boxes, in nested frames, and its edges."""

    top: Frame
    edges: list[Edge]


class _Exit(NamedTuple):
    """An edge that has yet to find its target."""

    source: Box
    label: str = ""


_Exits = list[_Exit]


def flow_chart(game: Game) -> Chart:
    """A game's chart, with phases opened as deeply as fits on a screen; any deeper one is a single box."""
    main = skeleton(game)
    for depth in range(_MAX_DEPTH, 0, -1):
        chart = _ChartBuilder(one_line(game.title), depth).whole(main)
        if len(list(chart.top.nodes())) <= _MAX_BOXES:
            break
    return chart


def _caption(text: str) -> str:
    """A loop's caption without the names that it gives, which nothing in a chart uses."""
    return re.sub(" \\(\u201c.*?\u201d\\)", "", plain(text))


def _is_one_decision(items: Items) -> bool:
    match items:
        case [Stage(parts=[only], is_ability=False)]:
            return _is_one_decision(only)
    return len(items) == 1 and isinstance(items[0], Choice)


class _ChartBuilder:
    """Builds a chart. Each method takes the edges that lead in, and gives those that lead on."""

    def __init__(self, caption: str, depth: int) -> None:
        self.frame = Frame(caption)
        self.labels: dict[tuple[Box, Box, bool], list[str]] = {}
        self.jumps: dict[str, _Exits] = {"end": []}
        self.depth = depth
        self.boxes = 0
        self.sizes: dict[Stage, int] = {}

    def whole(self, main: Stage) -> Chart:
        exits = self.parts(main, [_Exit(self.add(Box("terminal", "Start"), []))])
        if exits := exits + self.jumps["end"]:
            self.add(Box("terminal", "End"), exits)
        return Chart(self.frame, list(self.edges()))

    def edges(self) -> Iterator[Edge]:
        """The edges, with no label on one that is the only way on."""
        targets = Counter(source for source, _, _ in self.labels)
        for (source, target, goes_back), labels in self.labels.items():
            shown = dict.fromkeys(label for label in labels if label) if targets[source] > 1 else {}
            yield Edge(source, target, " / ".join(shown), goes_back)

    def add(self, node: Box, exits: _Exits) -> Box:
        self.frame.parts.append(node)
        self.boxes += 1
        self.join(exits, node)
        return node

    def join(self, exits: _Exits, target: Box, goes_back: bool = False) -> None:
        for source, label in exits:
            self.labels.setdefault((source, target, goes_back), []).append(label)

    def items(self, items: Items, exits: _Exits) -> _Exits:
        for item in items:
            exits = self.item(item, exits) if exits else []
        return exits

    def item(self, item: Item, exits: _Exits) -> _Exits:
        match item:
            case Stage(is_ability=False) if (
                self.depth > 0 and (item.asks or item.ends) and self.sizes.get(item, 0) <= _MAX_REDRAWN
            ):
                before = self.boxes
                exits = self.opened(item, exits)
                self.sizes[item] = max(self.boxes - before, 1 + _MAX_REDRAWN * (not item.asks))
                return exits
            case Stage(name):
                box = self.add(Box("phase", title(name) + ", as before" * (item in self.sizes)), exits)
                self.jumps["end"] += [_Exit(box, GAME_ENDS)] * item.ends
                return [_Exit(box)]
            case Choice(phase, choices, otherwise):
                names = tuple(words(action.name.name) for action, _ in choices)
                box = self.add(Box("decision", "" if phase == "main" else title(phase), names), exits)
                box.notes = (f"{_caption(item.everyone)}, at the same time",) * bool(item.everyone)
                ways = [*zip(names, (items for _, items in choices), strict=True)]
                ways += [("no move", otherwise)] if otherwise is not None else []
                return [each for name, items in ways for each in self.items(items, [_Exit(box, name)])]
            case Loop():
                return self.loop(item, exits)
            case Branch():
                return self.branch(item, exits)
            case Jump(word, outcome):
                outcome = "" if outcome == GAME_ENDS else plain(outcome).removeprefix("the game ends, ")
                labelled = (_Exit(source, ": ".join(filter(None, (label, outcome)))) for source, label in exits)
                self.jumps[word].extend(labelled)
        return []

    def opened(self, stage: Stage, exits: _Exits) -> _Exits:
        """Draws a phase's inside, after a box that names it if it does not begin with its own decision."""
        first = next(own_items(stage.parts[0]))
        own = [each for each in own_items(stage.items) if isinstance(each, Choice)]
        if stage.is_phase and not own and not isinstance(first, Choice):
            exits = [_Exit(self.add(Box("phase", title(stage.name)), exits))]
        return self.parts(stage, exits)

    def parts(self, stage: Stage, exits: _Exits) -> _Exits:
        outer = self.jumps
        self.depth -= 1
        for part in stage.parts:
            self.jumps = {"end": outer["end"], "return": []}
            exits = self.items(part, exits) + self.jumps["return"]
        self.depth += 1
        self.jumps = outer
        return exits

    def loop(self, loop: Loop, exits: _Exits) -> _Exits:
        outer, caption = self.jumps, _caption(loop.caption)
        self.jumps = jumps = {**outer, "break": [], "continue": []}
        match loop:
            case Loop(_, "never", [Loop(inner, "counted", body)]) if not has_jump(body, "break"):
                loop, caption = Loop("", "never", body), f"{_caption(inner)}, again and again"
            case Loop(_, "never"):
                caption = ""
        # Out of a frame, the end of a pass would look like a way out of the phase or the game.
        if loop.ends == "counted" and not has_jump(loop.body, "return", "end"):
            exits = self.framed(Frame(caption), loop.body, exits) + jumps["continue"]
        elif not caption and len(loop.body) == 1 and isinstance(loop.body[0], Choice):
            start = len(self.frame.parts)
            again = self.items(loop.body, exits) + jumps["continue"]
            top = self.frame.parts[start]
            assert isinstance(top, Box)
            self.join(again, top, goes_back=True)
            exits = []
        else:
            top = self.add(Box("test", capital(caption)) if caption else Box("junction"), exits)
            again = self.items(loop.body, [_Exit(top)]) + jumps["continue"]
            if len({source for source, _ in again}) > _MAX_EDGES_BACK:
                again = [_Exit(self.add(Box("junction"), again))]
            self.join(again, top, goes_back=True)
            exits = [_Exit(top, "then")] * (loop.ends != "never")
        self.jumps = outer
        return exits + jumps["break"]

    def branch(self, branch: Branch, exits: _Exits) -> _Exits:
        arms = [(plain(condition), items) for condition, items in branch.arms]
        condition, items = arms[0]
        if len(arms) == 1 and not branch.otherwise and not any(isinstance(each, Jump) for each in own_items(items)):
            return self.framed(Frame(f"if {condition}", is_optional=True), items, exits)
        ways = (
            [("yes", items), ("no", branch.otherwise)] if len(arms) == 1 else [*arms, ("otherwise", branch.otherwise)]
        )
        test = self.add(Box("test", f"{capital(condition)}?") if len(arms) == 1 else Box("junction"), exits)
        return [each for label, items in ways for each in self.items(items, [_Exit(test, label)])]

    def framed(self, frame: Frame, items: Items, exits: _Exits) -> _Exits:
        """Draws items in a frame. Round one box, or a decision and all it leads to, that is a note in the box."""
        outer, self.frame = self.frame, frame
        exits = self.items(items, exits)
        self.frame = outer
        match frame.parts:
            case [Box() as first, *others] if not others or (frame.is_optional and _is_one_decision(items)):
                first.notes = (frame.caption, *first.notes)
                first.is_optional |= frame.is_optional
                outer.parts += frame.parts
            case [_, *_]:
                outer.parts.append(frame)
        return exits
