"""The account of points: the sources that the log, the end screen and reports put a score down to.

The sources of a score that is a sum are its terms, as they stand at the end. Those of any other score are the effects,
phases and actions that change it. What no source gave was there at the start.
"""

from typing import NamedTuple

from rulewright.graph import flow
from rulewright.graph.call_graph import reachable, summary
from rulewright.graph.expressions import Read
from rulewright.graph.game import Graph


class ScoreSource(NamedTuple):
    """A term; or a phase or effect, and the action within it, if any."""

    name: str
    action: str | None = None


def scoring_nodes(graph: Graph) -> dict[tuple[flow.Routine, int], ScoreSource]:
    """The assignments that can change a score which is no sum."""
    if graph.terms or not graph.rank:
        return {}
    scored = summary(graph.rank[0]).reads
    return {
        (routine, at): ScoreSource(routine.name, node.action)
        for routine in reachable([graph.main])
        for at, node in enumerate(routine.nodes)
        if isinstance(node, flow.Assign) and isinstance(node.place, Read) and node.place.field in scored
    }


def score_sources(graph: Graph) -> list[ScoreSource]:
    return [ScoreSource(term.short_name) for term in graph.terms] or list(dict.fromkeys(scoring_nodes(graph).values()))
