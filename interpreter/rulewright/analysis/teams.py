"""Who are partners: by the `team` line, or else by the sets of players that the `win` lines name."""

from contextlib import suppress
from itertools import product

from attrs import evolve

from rulewright.analysis import routines
from rulewright.analysis.arithmetic import calculate, integer
from rulewright.analysis.context import Context
from rulewright.analysis.conversions import operation, ordinal
from rulewright.analysis.program import Program, tabulate
from rulewright.graph import flow
from rulewright.graph.call_graph import reachable, reachable_nodes, summary
from rulewright.graph.expressions import Expression, Local, Lookup, Op
from rulewright.graph.game import Graph
from rulewright.graph.types import BOOL, INT, LOWEST, IntType, MemberType, OptionalType, kind_of
from rulewright.graph.values import flatten
from rulewright.graph.walk import arms, free_variables
from rulewright.interpreter import EvalError, Frame
from rulewright.interpreter.evaluator import Evaluator
from rulewright.syntax import tree

_MAX_VALUES = 16


def team_key(program: Program, line: tree.Ranking) -> flow.Routine:
    context, player = Context(program).declare(line.variable, MemberType(program.seats))
    key = context.settled(line.keys[0])
    number = ordinal(key)
    if isinstance(key.type, OptionalType):
        present = operation(Op.PRESENT, key, type=BOOL, span=key.span)
        seat = ordinal(Local(player, type=player.type, span=key.span))
        alone = calculate(Op.ADD, integer(LOWEST, key.span), seat, key.span)
        number = operation(Op.IF, present, number, alone, type=INT, span=key.span)
    return routines.formula(context, "team", 1, number)


def with_teams(program: Program, graph: Graph, stated: flow.Routine | None) -> Graph:
    """The graph, with its `team` and `teams`."""
    seats = graph.seats.indexes.values()
    if stated and _changes(graph, stated):
        return evolve(graph, team=stated)
    keys = [_constant_key(program, graph, stated, seat) for seat in seats] if stated else _implied_keys(graph)
    teams = tuple(map(list(dict.fromkeys(keys)).index, keys))
    if stated or len(set(teams)) == len(teams):
        return evolve(graph, team=stated, teams=teams)
    context, type, span = Context(program), IntType(0, max(teams)), graph.main.span
    player = context.variables.new("p", MemberType(graph.seats))
    table = tabulate(graph.seats, "team", type, lambda seat: teams[seat - 1])
    lookup = Lookup(table, (player.at(span),), type=type, span=span)
    return evolve(graph, team=routines.formula(context, "team", 1, lookup), teams=teams)


def _changes(graph: Graph, code: flow.Routine | Expression) -> bool:
    return bool(summary(code).reads & summary(graph.main).writes)


def _constant_key(program: Program, graph: Graph, rule: flow.Routine, seat: int) -> object:
    evaluator = Evaluator(graph)
    try:
        return evaluator.call(rule, evaluator.layout.initial(), seat)
    except EvalError as failure:
        program.report.add(failure.problem)
        return seat


def _implied_keys(graph: Graph) -> list[object]:
    """A key for each seat, equal for those that no `win` can part."""
    seats = list(graph.seats.indexes.values())
    ends = [(each, node) for each in reachable([graph.main]) for node in each.nodes if isinstance(node, flow.End)]
    sides: set[tuple[int, ...]] = set()
    for routine, winners in ((routine, arm) for routine, end in ends if end.winners for arm in arms(end.winners)):
        if (found := _sides(graph, winners, [None] * len(routine.variables))) is None:
            return list(seats)
        sides |= found
    sides.discard(())
    if sides <= {tuple(seats)}:
        # Nobody is named alone, so it is for `rank` to part them.
        returns = any(isinstance(graph.main.nodes[at], flow.Return) for at in reachable_nodes(graph.main))
        ranks = bool(graph.rank) and (returns or any(end.winners is None for _, end in ends))
        is_shared = bool(graph.rank) and not any(key.formula and free_variables(key.formula) for key in graph.rank)
        return [0] * len(seats) if is_shared or (sides and not ranks) else list(seats)
    return [frozenset(side for side in sides if seat in side) or seat for seat in seats]


def _sides(graph: Graph, winners: Expression, frame: Frame) -> set[tuple[int, ...]] | None:
    """Every set that a `win` can name, whichever players its variables are; None if the state decides."""
    if isinstance(winners, Lookup) and not _changes(graph, winners):
        return set(flatten(winners.table.values, len(winners.table.axes)))
    variables = list(free_variables(winners))
    kinds = [kind for each in variables if (kind := kind_of(each.type)) and len(kind.members) <= _MAX_VALUES]
    if _changes(graph, winners) or len(kinds) < len(variables) or len(variables) > 2:
        return None
    found, evaluator = set(), Evaluator(graph)
    closure, state = evaluator.expression(winners), evaluator.layout.initial()
    for values in product(*(kind.indexes.values() for kind in kinds)):
        for variable, value in zip(variables, values, strict=True):
            frame[variable.slot] = value
        with suppress(EvalError):  # It may name a seat that this match lacks.
            found.add(closure(state, frame))
    return found
