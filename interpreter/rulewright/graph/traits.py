"""What sort of game a graph is: whether it has secrets or luck, and whether it is cooperative."""

from functools import lru_cache

from rulewright.graph import flow
from rulewright.graph.call_graph import nodes_in_play, parts_of, reachable_nodes
from rulewright.graph.expressions import Constant, Expression, Local, Op, Operation
from rulewright.graph.game import Graph


@lru_cache(maxsize=8)
def has_secrets(graph: Graph) -> bool:
    """Whether anything is kept from anyone: a field, a move or a `say`."""
    whispers = any(isinstance(node, flow.Say) and node.audience is not None for node in nodes_in_play(graph))
    return whispers or hides_state(graph)


def hides_state(graph: Graph) -> bool:
    """Whether a field or a move is kept from anyone. A private `say` alone hides nothing of the position."""
    return bool(graph.secrets) or hides_steps(graph)


@lru_cache(maxsize=8)
def hides_steps(graph: Graph) -> bool:
    """Whether a move or a chance outcome can go unseen. If none can, each player can work out every hidden field."""
    hidden = graph.hidden_fields
    return any(
        (isinstance(node, flow.Ask) and any(action.secret for action in node.actions))
        or (isinstance(node, flow.Reveal) and node.place is not None and node.place.field in hidden)
        for node in nodes_in_play(graph)
    )


@lru_cache(maxsize=8)
def has_luck(graph: Graph) -> bool:
    """Whether there is a chance step, or a step that someone must guess."""
    return hides_steps(graph) or any(isinstance(node, flow.Chance) for node in nodes_in_play(graph))


@lru_cache(maxsize=8)
def cooperative(graph: Graph) -> bool:
    """Whether the players win or lose together, as a lone player does."""
    if graph.players == 1:
        return True
    named = [part for node in nodes_in_play(graph) if isinstance(node, flow.End) for part in _branches(node.winners)]
    sizes = {len(part.value) if isinstance(part, Constant) else None for part in named}
    shared_rank = bool(graph.rank) and not any(map(_reads_its_player, graph.rank))
    return sizes <= {0, graph.players} and (shared_rank or (graph.players in sizes and not _ends_by_rank(graph)))


def names_winners(graph: Graph) -> bool:
    """Whether a `win` can end the game."""
    return any(isinstance(node, flow.End) and node.winners is not None for node in nodes_in_play(graph))


def _ends_by_rank(graph: Graph) -> bool:
    """Whether `rank` can pick the winners, at an `end` or when `main` returns."""
    returns = any(isinstance(graph.main.nodes[at], flow.Return) for at in reachable_nodes(graph.main))
    ends = any(isinstance(node, flow.End) and node.winners is None for node in nodes_in_play(graph))
    return bool(graph.rank) and (returns or ends)


def _branches(expression: Expression | None) -> list[Expression]:
    if isinstance(expression, Operation) and expression.op is Op.IF:
        return [part for branch in expression.operands[1:] for part in _branches(branch)]
    return [] if expression is None else [expression]


def _reads_its_player(key: flow.Routine) -> bool:
    return any(isinstance(part, Local) and part.variable in key.parameters for part in parts_of([key]))
