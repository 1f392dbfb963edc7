"""Random games in bulk, in native code. It only finds the games that matter, which the interpreter then plays again.

Native code tells no more than that a game failed, so all that is looked for is made a failure: in `inspecting`, an
error of a `seen by` or of the `guide`; in `trapping`, code that no game has reached yet.
"""

import hashlib
from collections.abc import Collection, Iterator

import numpy as np
from attrs import evolve

from rulewright.check.coverage import Mark, mark
from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.call_graph import all_routines, in_use, invariant_parts, parts_of, summary
from rulewright.graph.game import Graph, Invariant
from rulewright.graph.types import BOOL, COUNT, CollectionType, Shape, values_of
from rulewright.runtime.history import MAX_CHANCE_STEPS
from rulewright.runtime.simulator import Simulator, Status
from rulewright.runtime.work import SECOND, OutOfWork

_FIRST_BATCH = 8
_MAX_BATCH = 1 << 14
_PATIENCE = 30  # Among so many games some are merely long, so one must outlast this many times the limit.


def compiling_work(graph: Graph) -> float:
    """About what it takes to compile a game. It counts even if the cache has the code, so that reports never differ."""
    return (0.1 + 0.0008 * (sum(1 for _ in parts_of(in_use(graph))) + len(invariant_parts(graph)))) * SECOND


def inspecting(graph: Graph) -> Graph:
    """The graph, with an `always` that evaluates each `seen by` and key of the `guide` that depends on the state."""
    rules = [rule for rule in (*(secret.viewers for secret in graph.secrets), *graph.guide_keys) if summary(rule).reads]
    return evolve(graph, invariants=(*graph.invariants, *map(_evaluating, rules))) if rules else graph


def _evaluating(rule: flow.Routine) -> Invariant:
    """An invariant that calls a rule with each argument, and holds unless that fails."""
    assert rule.result is not None
    span, variables = rule.span, [ex.Variable(0, "", each.type) for each in rule.parameters]
    arguments = tuple(ex.Local(each, type=each.type, span=span) for each in variables)
    value: ex.Expression = ex.Apply(rule, arguments, type=rule.result, span=span)
    if isinstance(rule.result, CollectionType):
        value = ex.Operation(ex.Op.COUNT, (value,), type=COUNT, span=span)
    holds: ex.Expression = ex.Operation(ex.Op.EQUAL, (value, value), type=BOOL, span=span)
    for each in variables:
        keys = ex.Constant(tuple(values_of(each.type) or ()), type=CollectionType(Shape.SET, each.type), span=span)
        holds = ex.Comprehension(ex.Fold.ALL, (ex.Clause(each, keys, None),), holds, type=BOOL, span=span)
    return Invariant(flow.Require(holds, (), span=span), len(variables))


def trapping(graph: Graph, wanted: Collection[Mark]) -> Graph:
    """Makes a graph fail wherever it would earn one of some marks. The graph is changed, so nothing may share it."""

    def trap(node: flow.Placed) -> ex.Expression:
        return ex.Failure("never-reached", "this was never reached before", type=BOOL, span=node.span)

    def trapped(node: flow.Node) -> flow.Node:
        if isinstance(node, flow.Ask):
            actions = [
                evolve(action, head=(*action.head, flow.Require(trap(action), (), span=action.span)))
                if mark(action.span, "legal") in wanted
                else action
                for action in node.actions
            ]
            return evolve(node, actions=tuple(actions))
        if isinstance(node, flow.Branch):
            for op, sought in ((ex.Op.AND, mark(node.span, "true")), (ex.Op.OR, mark(node.span, "false"))):
                if sought in wanted:
                    condition = ex.Operation(op, (node.condition, trap(node)), type=BOOL, span=node.span)
                    node = evolve(node, condition=condition)
        return node

    for routine in all_routines(graph):
        # Callers hold the routine itself, perhaps in a circle, so it cannot be replaced by a copy.
        object.__setattr__(routine, "nodes", tuple(map(trapped, routine.nodes)))
    return graph


class Sweep:
    """The games of one simulator, whose seeds follow from a name. A game may take so many `decisions`."""

    def __init__(self, simulator: Simulator, name: str, decisions: int) -> None:
        self.simulator = simulator
        self.decisions = decisions
        self.played = self.finished = 0
        self._first_seed = int.from_bytes(hashlib.blake2b(name.encode(), digest_size=7).digest())

    def stopped(self, games: int, work: float, endless: bool) -> Iterator[tuple[list[str], bool]]:
        """Plays so many games, or for about so much work, and gives the steps of each that fails.

        With `endless`, it also gives the first that does not end, marked false. Raises `OutOfWork` past the
        simulator's own limit.
        """
        simulator, batch, spent = self.simulator, _FIRST_BATCH, 0.0
        largest, allowance = _MAX_BATCH, simulator.work.limit - simulator.work.spent
        tries_to_end = _FIRST_BATCH if endless else 0
        while self.played < games and spent < work:
            first = self._first_seed + self.played
            seeds = np.arange(first, first + min(batch, games - self.played), dtype=np.uint64)
            try:
                results = simulator.games(seeds, self.decisions, MAX_CHANCE_STEPS)
            except OutOfWork:
                if largest == _FIRST_BATCH:
                    raise
                # A few games with an endless loop use up the work, and their results would be lost with the batch.
                batch = largest = _FIRST_BATCH
                simulator.work.allow(allowance)
                continue
            self.played += len(seeds)
            self.finished += int((results.status == Status.FINISHED).sum())
            spent += results.work
            for seed in seeds[results.status == Status.ERROR]:
                yield self._steps(int(seed)), True
            for seed in seeds[results.status == Status.UNFINISHED][:tries_to_end]:
                tries_to_end -= 1
                longer = simulator.games([int(seed)], _PATIENCE * self.decisions, _PATIENCE * MAX_CHANCE_STEPS)
                if longer.status[0] == Status.UNFINISHED:
                    tries_to_end = 0
                    yield self._steps(int(seed)), False
                    break
            batch = max(1, int(min(8 * batch, largest, self.played * (work - spent) / max(spent, 1))))

    def _steps(self, seed: int) -> list[str]:
        record = self.simulator.record(seed, self.decisions, MAX_CHANCE_STEPS)
        return [self.simulator.codebook.text(code) for code in record.steps]
