"""What `tune` may change, and what it aims at."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
from attrs import evolve, field, frozen

from rulewright.diagnostics import counted, did_you_mean, wrong_call
from rulewright.graph.game import Graph
from rulewright.graph.types import Kind, kind_of
from rulewright.graph.values import show
from rulewright.lab.accumulators import Numbers
from rulewright.lab.intervals import Estimate
from rulewright.lab.selection import Group, Request, groups_of
from rulewright.lab.statistics import Effect, Results, dotted
from rulewright.lab.strength import MARGIN, leads_in
from rulewright.lab.tally import Tally
from rulewright.lab.thresholds import NUMBER, matching, unknown_statistic
from rulewright.runtime.simulator import Topic

MAX_VALUES = 10_000
_RANGE = re.compile(r"(-?\d{1,10})\s*\.\.\s*(-?\d{1,10})")
_GOAL = re.compile(rf"\s*([^\s=]+)\s*==?\s*(?:even|({NUMBER})\s*(%?))\s*")
_EXAMPLES = "as in 'seat = even', 'decisions = 200' or 'draws = 5%'"
SHARE_TOLERANCE, AVERAGE_TOLERANCE = 0.02, 0.05


@frozen
class Knob:
    """An option or a table's cell, the `values` that it may be given, and the one that it has `now`, as rules text.

    A cell has the `kind` and the `row` that it is in.
    """

    name: str
    values: tuple[str, ...]
    now: str
    kind: Kind | None = None
    row: str = ""

    @property
    def places(self) -> list[float]:
        """Where each value lies, and last the present one: from 0 to 1 by number, or else by the order given."""
        every = (*self.values, self.now)
        if all(re.fullmatch(r"-?\d+", each) for each in every):
            numbers = list(map(int, every))
        else:
            numbers = [self.values.index(each) if each in self.values else -1 for each in every]
        return [(number - min(numbers)) / (max(numbers) - min(numbers) or 1) for number in numbers]


def read_knob(name: str, parts: Sequence[str], graph: Graph) -> Knob:
    """A knob from its name, and its values and ranges."""
    values: list[str] = []
    for part in parts:
        low, high = map(int, ends.groups()) if (ends := _RANGE.fullmatch(part)) else (0, 0)
        if not part or low > high or high - low >= MAX_VALUES:
            raise wrong_call(
                f"`{part}` is no value or range for `{name}`",
                f"write 1..12 or 2,4,8, with at most {MAX_VALUES:,} values",
            )
        values += map(str, range(low, high + 1)) if ends else [part]
    if len(set(values)) < 2:
        raise wrong_call(f"--vary gives `{name}` only one value", "give a range such as 1..12, or use --set")
    return Knob(name, tuple(dict.fromkeys(values)), *_present_value(name, graph))


def _present_value(name: str, graph: Graph) -> tuple[str, Kind | None, str]:
    known: dict[str, tuple[str, Kind | None, str]] = {
        option.name: (show(option.value, option.type), None, "") for option in graph.options
    }
    for table in graph.columns:
        kind, column = kind_of(table.axes[0]), table.short_name
        assert kind
        for names, prefix in product((kind.members, kind.row_names), ("", f"{kind.name}.")):
            for row, value in zip(names, table.values, strict=True):
                known.setdefault(f"{prefix}{row}.{column}", (show(value, table.type), kind, row))
    if name not in known:
        raise wrong_call(
            f"there is no option or table cell `{name}`", did_you_mean(name, known) or "a cell is written ROW.COLUMN"
        )
    return known[name]


@frozen
class Goal:
    """That some statistics each be a `target`, or with None that they be even. `names` are those that it stands for.

    One with a `group` is that the cards which it shows be ordinary among their like, to within a `margin`. One
    that comes less often than its `full_reach` counts as weaker.
    """

    text: str
    pattern: str
    target: float | None
    percent: bool
    names: tuple[str, ...] = ()
    is_share: bool = False
    is_effect: bool = False
    group: Group | None = None
    margin: float = MARGIN
    full_reach: Mapping[Topic, float] = field(factory=dict, eq=False)

    @staticmethod
    def ordinary(group: Group) -> Goal:
        text = f"{','.join(each.member or each.action for each in group.shown)} = even"
        return Goal(text, text, 0, False, tuple(f"lead.{dotted(each)}" for each in group.shown), True, True, group)

    def estimates(self, results: Results) -> dict[str, Estimate]:
        if self.group:
            return {
                f"lead.{dotted(topic)}": lead for topic, lead in leads_in(results, self.group, self.full_reach).items()
            }
        return {name: each for name in self.names if (each := results[name]) and math.isfinite(each.low)}

    def among(self, unplayed: Results) -> Goal:
        """The goal for one game. Refuses one that could never be met."""
        known = unplayed.statistics
        if not (names := matching(self.pattern, known)):
            raise unknown_statistic(self.pattern, known, "statistic", _EXAMPLES)
        if self.target is None and len(names) < 2 and not isinstance(known[names[0]], Effect):
            names = [name for name in known if name.startswith(f"{self.pattern}.") and not name.endswith(".winners")]
            if len(names) < 2:
                raise wrong_call(
                    f"`{self.pattern}` is one statistic, so it cannot be even", "give it a number, or name several"
                )
        if len(sorts := {(known[name].is_share, isinstance(known[name], Effect)) for name in names}) > 1:
            raise wrong_call(
                f"`{self.pattern}` stands for {counted(len(names), 'statistic')} of different sorts", "narrow it"
            )
        ((is_share, is_effect),) = sorts
        if self.percent and not is_share:
            raise wrong_call(f"`{names[0]}` is an average, not a share", f"leave the % out of `{self.text}`")
        if is_share and self.target is not None and not -is_effect <= self.target <= 1:
            raise wrong_call(f"`{names[0]}` is a share, so `{self.text}` cannot be met", "write it as in 55% or 0.55")
        return evolve(self, names=tuple(names), is_share=is_share, is_effect=is_effect)

    def misses(self, values: Numbers) -> Numbers:
        """How far each statistic, in the last axis, is from its aim, in tolerances. Within 1 meets the goal."""
        aim = np.median(values, axis=-1, keepdims=True) if self.target is None else np.array(self.target)
        return np.asarray((values - aim) / self.tolerance(aim))

    def tolerance(self, aim: Numbers) -> Numbers | float:
        if self.is_share:
            return self.margin if self.is_effect else SHARE_TOLERANCE
        return np.maximum(AVERAGE_TOLERANCE * abs(aim), AVERAGE_TOLERANCE)


def read_goal(text: str) -> Goal:
    if not (match := _GOAL.fullmatch(text)):
        raise wrong_call(f"`{text}` is not a goal", f"write a statistic, =, and a number or `even`, {_EXAMPLES}")
    pattern, number, percent = match.groups()
    target = None if number is None else float(f"{number}e-2" if percent else number)
    return Goal(" ".join(text.split()), pattern, target, bool(percent))


class Aims:
    """Some goals as they were given, for one game. With none, every card that is varied is to be ordinary.

    Which route a card is judged on is told by a survey, which must watch the `candidates`.
    """

    def __init__(self, goals: Sequence[Goal], knobs: Sequence[Knob], unplayed: Results) -> None:
        self._catalogue, self._unplayed = unplayed.plan.version.catalogue, unplayed
        self._varied = {
            (knob.kind, subject)
            for knob in knobs
            if knob.kind
            for subject in self._catalogue.called(knob.row, knob.kind)
        }
        for knob in () if goals else knobs:
            if knob.kind and knob.row in knob.kind.members and knob.row not in self._catalogue.names(knob.kind):
                (row,), column = self._catalogue.called(knob.row, knob.kind), knob.name.rpartition(".")[2]
                raise wrong_call(f"`{knob.row}` is only one copy of `{row}`", f"vary them all, as `{row}.{column}`")
        named = {goal: self._cards_in(goal) for goal in goals}
        self._goals = [goal.among(unplayed) for goal in goals if not named[goal]]
        self._cards = Request(members=set().union(*named.values()) if goals else self._varied)
        self._named = unplayed.subjects_of(name for goal in self._goals for name in goal.names)
        self.needs_trials = bool(self._named or self._cards.members)
        self.candidates = self._cards.candidates(self._catalogue, self._named)

    def settled(self, survey: Tally) -> list[Goal]:
        """The goals in full. Of many cards that one names, only those that are varied decide the search."""
        groups = self._cards.groups(self._catalogue, survey, even_if_unmet=True)
        judged = {(group.route.kind, topic.member) for group in groups for topic in group.shown}
        for kind, name in self._cards.members:
            if (kind, name) not in judged:
                hint = "add a --goal, such as 'CARD = even' for a card that it affects, or 'seat = even'"
                raise wrong_call(
                    f"`{name}` comes to no player by a move or a draw, so it cannot be made ordinary", hint
                )
        return [*map(Goal.ordinary, groups), *(each for goal in self._goals for each in self._narrowed(goal))]

    def _cards_in(self, goal: Goal) -> set[tuple[Kind, str]]:
        """Those of a goal such as `idol = even`."""
        if goal.target is not None or matching(goal.pattern, self._unplayed.statistics):
            return set()
        kinds = [kind for kind in self._catalogue.graph.kinds if not kind.cards]
        found = [
            {(kind, each) for kind in kinds for each in self._catalogue.called(name, kind)}
            for name in goal.pattern.split(",")
        ]
        return set().union(*found) if all(found) else set()

    def _narrowed(self, goal: Goal) -> list[Goal]:
        topics, routes = self._unplayed.subjects_of(goal.names), self._catalogue.route_of
        varied = {topic for topic in topics if (routes[topic].kind, topic.member) in self._varied}
        if goal.is_effect and goal.target is None and (varied or len(topics) == 1):
            return [
                evolve(Goal.ordinary(each), text=goal.text) for each in groups_of(varied or topics, self._catalogue)
            ]
        names = (name for name in goal.names if self._unplayed.subjects_of([name]) & varied)
        return [evolve(goal, names=tuple(names)) if varied else goal]
