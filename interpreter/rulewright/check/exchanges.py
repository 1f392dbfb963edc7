"""Trials of code that belongs to a few members of a large kind, such as one card's ability.

Random games come to such code too seldom to say that a branch in it is dead. But they often come to the place where a
variable takes some other member, by which the code is then chosen. A *trial* takes the state of such a moment,
exchanges the two members throughout, and runs on from there. So each of 500 cards is tried wherever any was played.
Any other member that a branch names, as a combination does, is exchanged for one that lies somewhere on the table.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from random import Random
from typing import NamedTuple

from rulewright.check.builds import Build
from rulewright.check.coverage import CoverageTracer, Mark, Spot, mark
from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.call_graph import in_use
from rulewright.graph.control_flow import after_assignments, edges
from rulewright.graph.types import CollectionType, Kind, Shape, Type, Value, kind_named, kind_of, unlayered
from rulewright.graph.values import Pile
from rulewright.graph.walk import descendants, expressions_of
from rulewright.interpreter import EvalError, Frame, Position, State, views
from rulewright.interpreter.position import Activation

ENOUGH_TRIALS = 100
_LARGE_KIND = 16
_MAX_SAMPLES = 4_000  # Of one origin.
_MAX_STEPS = 8  # Of one trial.
_TRIAL_WORK = 300
_STRIDE = 1_000_003  # A prime, so that its multiples take the samples in a scattered order.


class _Origin(NamedTuple):
    """The node at which a variable has just taken a member."""

    spot: Spot
    variable: ex.Variable


class _Sample(NamedTuple):
    origin: _Origin
    state: State
    frame: Frame


_Members = tuple[Kind, Sequence[int]]
_Trial = tuple[_Sample, int]


class Exchanges:
    """The trials in one build of a game, from the moments of the games that are played after it is made.

    `trials` counts those that came to each mark's node. The marks in `pending` could have more.
    """

    def __init__(self, build: Build, tracer: CoverageTracer, random: Random) -> None:
        self.trials: Counter[Mark] = Counter()
        self.pending: set[Mark] = set()
        self._machine, self._tracer, self._random = build.machine, tracer, random
        self._listeners = build.listeners
        self._owners = {
            version.routine.name.span: members
            for ability in build.analysis.outline.abilities.values()
            for version, members in ability.versions.items()
        }
        self._samples: dict[_Origin, list[_Sample]] = {}
        self._met: Counter[_Origin] = Counter()
        self._fruitful: list[_Sample] = []
        self._sampling = True
        routines = in_use(self._machine.graph)
        self._callers: defaultdict[flow.Routine, list[Spot]] = defaultdict(list)
        self._named: dict[Spot, _Members] = {}
        for routine in routines:
            self._index(routine)
        self._origins = {routine: list(_origins_in(routine)) for routine in routines if not self._is_version(routine)}
        self._targets: dict[Mark, tuple[Spot, dict[_Origin, Sequence[int]]]] = {}
        for routine in routines:
            for at, node in enumerate(routine.nodes):
                marks = [*_marks_of(node), *[mark(routine.span, "entered")] * (at == 0 and self._is_version(routine))]
                if marks and (ways := self._ways_to((routine, at))):
                    self._targets |= dict.fromkeys(marks, ((routine, at), ways))
        for origin in dict.fromkeys(origin for _, ways in self._targets.values() for origin in ways):
            self._samples[origin] = []
            build.listeners.setdefault(origin.spot, []).append(partial(self._sample, origin))

    def __contains__(self, wanted: Mark) -> bool:
        return wanted in self._targets

    def run(self, wanted: Callable[[], set[Mark]]) -> None:
        """Tries for each wanted mark in turn, until it is made or has had every sample. Raises `OutOfWork`."""
        self._sampling = False
        sought = {each for each in self._targets if each[2] == "entered"} | wanted()
        begun: set[Mark] = set()
        while fresh := sorted((sought & self._targets.keys()) - begun):
            begun.update(fresh)
            self.pending.update(fresh)
            queue = deque((each, self._trials_for(each)) for each in fresh)
            while queue:
                target, trials = queue.popleft()
                if target not in self._tracer.marks and (trial := next(trials, None)):
                    self._try(target, *trial)
                    queue.append((target, trials))
                else:
                    self.pending.remove(target)
            sought = wanted()  # What has been reached may have more inside it.

    # Where the trials for a mark begin

    def _is_version(self, routine: flow.Routine) -> bool:
        return routine.span in self._owners and not routine.counted

    def _index(self, routine: flow.Routine) -> None:
        """Notes what a routine calls, and the members that each node is about: its owners, or the last tested for."""
        named: _Members | None = None
        for at, node in enumerate(routine.nodes):
            parts = [part for root in expressions_of(node) for part in descendants(root)]
            called = [node.routine] if isinstance(node, flow.Call) else []
            for callee in called + [part.rule for part in parts if isinstance(part, ex.Apply)]:
                self._callers[callee].append((routine, at))
            if self._is_version(routine) and (kind := _large_kind(routine.parameters[0].type)):
                named = kind, self._owners[routine.span]
            elif isinstance(node, flow.Branch):
                named = next(filter(None, map(_members_in, parts)), named)
            if named:
                self._named[routine, at] = named

    def _ways_to(self, target: Spot) -> dict[_Origin, Sequence[int]]:
        """The nearest origins from which some members lead to a node, with those members."""
        ways: defaultdict[_Origin, list[int]] = defaultdict(list)
        waiting: list[tuple[Spot, _Members | None]] = [(target, None)]
        seen = {target}
        for (routine, at), named in waiting:  # It grows on the way.
            origins = []
            if named := named or self._named.get((routine, at)):
                origins = [each for each in self._origins.get(routine, ()) if kind_of(each.variable.type) is named[0]]
                for origin in origins:
                    ways[origin] += named[1]
            if not origins:
                waiting += [(caller, named) for caller in self._callers[routine] if caller not in seen]
                seen.update(self._callers[routine])
        return dict(ways)

    def _sample(self, origin: _Origin, state: State, frame: Frame) -> None:
        """Keeps a fair sample of an origin's moments."""
        if self._sampling and frame[origin.variable.slot]:
            samples, self._met[origin] = self._samples[origin], self._met[origin] + 1
            at = len(samples) if len(samples) < _MAX_SAMPLES else self._random.randrange(self._met[origin])
            if at < _MAX_SAMPLES:
                samples[at : at + 1] = [_Sample(origin, self._machine.evaluator.layout.copy(state), frame.copy())]

    # Trials

    def _trials_for(self, target: Mark) -> Iterator[_Trial]:
        """Each sample once, but first those that have made other marks: like cards have like conditions."""
        (_, ways), taken = self._targets[target], 0
        count = sum(len(self._samples[origin]) for origin in ways)
        start = self._random.randrange(count or 1)
        for number in range(start, start + count):
            while taken < len(self._fruitful):
                sample, taken = self._fruitful[taken], taken + 1
                if sample.origin in ways:
                    yield sample, self._random.choice(ways[sample.origin])
            at = number * _STRIDE % count
            for origin, members in ways.items():
                if 0 <= at < len(self._samples[origin]):
                    yield self._samples[origin][at], self._random.choice(members)
                at -= len(self._samples[origin])

    def _try(self, target: Mark, sample: _Sample, member: int) -> None:
        spot, visits = self._targets[target][0], list[None]()
        self._listeners.setdefault(spot, []).append(lambda state, frame: visits.append(None))
        try:
            with suppress(EvalError):  # No game may lead to such a state, so what fails in it is no mistake.
                self._play(sample, member, spot)
        finally:
            self._listeners[spot].pop()
        self.trials[target] += bool(visits)
        made = target[2] != "entered" and target in self._tracer.marks
        if made and not any(each is sample for each in self._fruitful):
            self._fruitful.append(sample)

    def _play(self, sample: _Sample, member: int, target: Spot) -> None:
        machine, layout, ((routine, at), variable) = self._machine, self._machine.evaluator.layout, sample.origin
        kind, frame, state = kind_of(variable.type), sample.frame.copy(), layout.copy(sample.state)
        assert kind
        other, frame[variable.slot] = frame[variable.slot], member
        swap = {member: other, other: member}
        for partner in self._partners(target, kind):
            stand_in = self._on_the_table(state, kind)
            if stand_in and not swap.keys() & {partner, stand_in}:
                swap |= {partner: stand_in, stand_in: partner}
        for field in machine.graph.observed_fields:
            value = _exchanged(layout.get(state, field), field.axes, field.type, kind, swap)
            setattr(state, layout.attribute[field], value)
        machine.budget.spend(_TRIAL_WORK + len(kind.members) // 2)
        machine.charge()
        if routine.role == "rule":
            machine.evaluator.rule(routine)(state, frame)
            return
        position = machine.resume(Position(state, ()), Activation(routine, at, frame))
        for _ in range(_MAX_STEPS):
            if position.over:
                return
            self._tracer.offer(position)
            position = machine.play(position, self._random.choice(list(machine.steps(position))))

    def _partners(self, target: Spot, kind: Kind) -> Iterator[int]:
        """A member for each constant of a kind that a node names."""
        for root in expressions_of(target[0].nodes[target[1]]):
            for named in filter(None, map(_members_in, descendants(root))):
                if named[0] is kind and named[1]:
                    yield self._random.choice(named[1])

    def _on_the_table(self, state: State, kind: Kind) -> int | None:
        """A member from one of the places that hold any, each place being as likely."""
        fields = (field for field in self._machine.graph.fields if kind_named(field.type) is kind)
        position = Position(state, ())
        held = [value for field in fields for _, value in views.entries(self._machine, position, field) if value]
        value = self._random.choice(held) if held else None
        return value if value is None or isinstance(value, int) else self._random.choice(list(value))


def _large_kind(type: Type) -> Kind | None:
    kind = kind_named(type)
    return kind if kind and len(kind.members) > _LARGE_KIND else None


def _members_in(part: ex.Expression) -> _Members | None:
    if isinstance(part, ex.Constant) and part.value and (kind := _large_kind(part.type)):
        return kind, [each for each in part.value if each] if isinstance(part.type, CollectionType) else [part.value]
    return None


def _marks_of(node: flow.Node) -> list[Mark]:
    if isinstance(node, flow.Ask):
        return [mark(action.span, "legal") for action in node.actions]
    return [mark(node.span, "true"), mark(node.span, "false")] if isinstance(node, flow.Branch) else []


def _origins_in(routine: flow.Routine) -> Iterator[_Origin]:
    """A rule can only be run from its start, and an outcome of chance only once it is revealed."""
    inner = [] if routine.role == "rule" else [edge for node in routine.nodes for edge in edges(node)]
    for at, variables in [(0, routine.parameters), *inner]:
        following = routine.nodes[after_assignments(routine.nodes, at)]
        spot = routine, following.next if isinstance(following, flow.Reveal) else at
        yield from (_Origin(spot, variable) for variable in variables)


def _exchanged(value: Value, axes: Sequence[ex.Axis], type: Type, kind: Kind, swap: dict[int, int]) -> Value:
    """A field's value, with two members of a kind in each other's places."""
    if not any(kind_named(each) is kind for each in (*axes, type)):
        return value
    if axes:
        rows = [_exchanged(row, axes[1:], type, kind, swap) for row in value]
        if kind_of(axes[0]) is kind:
            rows = [rows[swap.get(key, key) - 1] for key in range(1, len(rows) + 1)]
        return tuple(rows)
    if not isinstance(type, CollectionType):
        return swap.get(value, value)
    if type.layered:
        return Pile.of(_exchanged(layer, (), unlayered(type), kind, swap) for layer in value.layers)
    items = [swap.get(each, each) for each in value]
    if type.shape is Shape.BAG:
        return dict(sorted(zip(items, value.values(), strict=True)))
    return tuple(sorted(items) if type.shape is Shape.SET else items)
