"""What sort of game a graph is: whether it has secrets or luck, and whether it is cooperative."""

from functools import lru_cache

from rulewright.graph import flow
from rulewright.graph.call_graph import nodes_in_play
from rulewright.graph.expressions import Constant
from rulewright.graph.game import Graph
from rulewright.graph.search import reached
from rulewright.graph.walk import arms, successors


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


def has_luck(graph: Graph) -> bool:
    """Whether a chance step can come. One that an option turns off cannot."""

    def onward(place: tuple[flow.Routine, int]) -> list[tuple[flow.Routine, int]]:
        routine, node = place[0], place[0].nodes[place[1]]
        if isinstance(node, flow.Branch) and isinstance(node.condition, Constant):
            return [(routine, node.then if node.condition.value else node.otherwise)]
        called = [(node.routine, 0)] if isinstance(node, flow.Call) else []
        return called + [(routine, to) for to in successors(node)]

    return any(isinstance(routine.nodes[at], flow.Chance) for routine, at in reached([(graph.main, 0)], onward))


def cooperative(graph: Graph) -> bool:
    """Whether the players win or lose together, as a lone player does."""
    return graph.teams == (0,) * graph.players


def tells_all_from_nobody(graph: Graph) -> bool:
    """Whether one `win` names all the players and another nobody, so that a win which all share is no draw."""
    named = (node.winners for node in nodes_in_play(graph) if isinstance(node, flow.End) and node.winners)
    return {0, graph.players} <= {len(arm.value) for each in named for arm in arms(each) if isinstance(arm, Constant)}


def names_winners(graph: Graph) -> bool:
    """Whether a `win` can end the game."""
    return any(isinstance(node, flow.End) and node.winners is not None for node in nodes_in_play(graph))
