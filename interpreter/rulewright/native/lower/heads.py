"""The heads of actions: listing every legal move, and testing one candidate."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod

from attrs import frozen

from rulewright.graph import flow
from rulewright.graph.expressions import Apply, Comprehension, Constant, Expression, Fold, Local
from rulewright.graph.parts import has_no_repeats
from rulewright.graph.types import CollectionType, kind_named
from rulewright.graph.walk import descendants
from rulewright.native.codes import Site
from rulewright.native.ir.builder import Label
from rulewright.native.ir.module import Function
from rulewright.native.lower.comprehensions import row_read_by
from rulewright.native.lower.expressions import Scope
from rulewright.native.lower.optimisations.narrowing import Narrowed, conjuncts, narrow
from rulewright.native.lower.program import Program
from rulewright.native.lower.records import Records
from rulewright.native.values.algebra import distinct
from rulewright.native.values.collection import Collection, Datum
from rulewright.native.values.picks import Picks
from rulewright.native.values.placements import Placements

Line = flow.Bind | Expression
"""A value to bind, or a condition that must hold."""

_MAX_CANDIDATES = 1 << 24
_MAX_LATER_SOURCE = 4096
_MAX_EAGER_COST = 48


@frozen
class HeadStage:
    """A parameter, and the lines up to the next one."""

    choose: flow.Choose
    lines: list[Line]
    may_repeat: bool


class ActionHead:
    """An action's head, as the `opening` lines before any parameter and then a stage for each."""

    def __init__(self, program: Program, site: Site) -> None:
        assert site.action
        self.site = site
        self.action = site.action
        self.opening: list[Line] = []
        self.stages: list[HeadStage] = []
        for line in self.action.head:
            if isinstance(line, flow.Choose):
                is_distinct = isinstance(line.variable.type, CollectionType) and has_no_repeats(
                    line.source, site.routine
                )
                self.stages.append(HeadStage(line, [], not is_distinct))
            elif isinstance(line, flow.Require):
                for part in conjuncts(line.condition):
                    self._earliest_place(program, part).append(part)
            else:
                self._earliest_place(program, line).append(line)

    def _earliest_place(self, program: Program, line: Line) -> list[Line]:
        """The lines that a line should join. A condition is hoisted past unnamed parameters that have values to try."""
        for stage in reversed(self.stages):
            source = stage.choose.source
            passes = isinstance(source, Constant) and source.value and not stage.lines
            if isinstance(line, flow.Bind) or not passes or stage.choose.variable.slot in program.free_slots(line):
                return stage.lines
        return self.opening

    def guard_sums(self, scope: Scope) -> None:
        """Makes sure in advance that no sum of a field overflows, which alone might keep moves from being sampled."""
        lines = [line for stage in self.stages for line in stage.lines]
        pending = [line.value if isinstance(line, flow.Bind) else line for line in lines]
        while pending:
            for part in descendants(pending.pop()):
                if isinstance(part, Apply) and (formula := scope.program.inlined(part.rule)):
                    pending.append(formula)
                elif isinstance(part, Comprehension) and part.fold is Fold.SUM:
                    read = row_read_by(scope, part)
                    if read and len(read.keys) == 1:
                        scope.field(read.field).need_summable()

    def values(self, scope: Scope) -> list[Datum]:
        return [scope.variable(parameter) for parameter in self.action.parameters]


def run_lines(scope: Scope, lines: Sequence[Line], refused: Label | None) -> None:
    """Runs some lines of a head. With no label to go to, the conditions are known to hold."""
    for line in lines:
        if isinstance(line, flow.Bind):
            scope.variables[line.variable.slot] = scope.value(line.value)
        elif refused:
            scope.require(line, refused)
        else:
            scope.assume(line)


@frozen
class Candidates:
    """The values to try for a parameter, and the lines that are still to run after its first tests."""

    stage: HeadStage
    narrowed: Narrowed
    later: Sequence[Line]

    @staticmethod
    def of(scope: Scope, stage: HeadStage) -> Candidates:
        tests: list[Expression] = []
        for line in stage.lines:
            if isinstance(line, flow.Bind):
                break
            tests.append(line)
        items = scope.source(stage.choose.source)
        if stage.may_repeat:
            items = distinct(items)
        narrowed = narrow(scope, stage.choose.variable, items, tests)
        return Candidates(stage, narrowed, stage.lines[len(tests) :])

    @property
    def items(self) -> Collection:
        return self.narrowed.items

    @property
    def all_pass(self) -> bool:
        return not self.narrowed.remaining and all(isinstance(line, flow.Bind) for line in self.later)

    @property
    def is_better_listed(self) -> bool:
        """Whether each try would take about as long as going through them all, and many may be needed."""
        return isinstance(self.items, Picks) or (isinstance(self.items, Placements) and not self.all_pass)

    def test(self, scope: Scope, item: Datum, refused: Label) -> None:
        _learn_from_source(scope, self.stage.choose.source, item)
        self.narrowed.test(scope, item, refused)
        run_lines(scope, self.later, refused)


def _learn_from_source(scope: Scope, source: Expression, item: Datum) -> None:
    """Assumes `c` of an item of `{x for x in C if c}`, which often shows that a later line cannot fail."""
    match source:
        case Comprehension(Fold.COLLECT, (clause,), Local(element)) if element == clause.variable:
            inner = scope.inner()
            inner.variables[element.slot] = item
            for condition in conjuncts(clause.condition):
                inner.assume(condition)


@frozen
class MoveListing:
    """The function that lists an action's legal moves, and what writing it showed about the head."""

    function: Function
    spans: list[int]
    """The most values that each parameter can have."""
    opening_cost: int
    opening_is_safe: bool
    rest_is_safe: bool
    """Whether nothing can fail once the first parameter's candidates are known."""

    @property
    def can_sample(self) -> bool:
        """Whether a move may be sampled. That leaves most candidates untried, so none of them may be able to fail."""
        small = all(span <= _MAX_LATER_SOURCE for span in self.spans[1:]) and prod(self.spans[1:]) <= _MAX_CANDIDATES
        return self.rest_is_safe and small

    @property
    def is_lazy(self) -> bool:
        """Whether an action without parameters is better tested only when it is drawn."""
        return not self.spans and self.opening_is_safe and self.opening_cost > _MAX_EAGER_COST


def write_listing(scope: Scope, head: ActionHead) -> MoveListing:
    code, refused = scope.code, scope.code.label()
    head.guard_sums(scope)
    run_lines(scope, head.opening, refused)
    opening_cost, opening_is_safe = code.cost, not code.risks
    found: list[tuple[Candidates, int]] = []

    def each_move(stages: Sequence[HeadStage]) -> Iterator[None]:
        if not stages:
            yield
            return
        candidates = Candidates.of(scope, stages[0])
        found.append((candidates, code.risks))
        for item in candidates.items.items():
            skip = code.label()
            candidates.test(scope, item, skip)
            yield from each_move(stages[1:])
            code.place(skip)

    for _ in each_move(head.stages):
        Records(code, scope.program.layout).offer(head.site, head.values(scope))
    code.place(refused)
    # Few of a kind's pieces exist, so most points of a later parameter over them would miss.
    is_sparse = any((kind := kind_named(stage.choose.variable.type)) and kind.cards for stage in head.stages[1:])
    is_listed = is_sparse or any(each.is_better_listed for each, _ in found)
    safe = not found or (code.risks == found[0][1] and not is_listed)
    return MoveListing(code.finish(), [each.items.max_items for each, _ in found], opening_cost, opening_is_safe, safe)
