"""A position as one viewer sees it."""

from collections import defaultdict
from typing import cast

from rulewright.diagnostics import printable
from rulewright.graph import flow
from rulewright.graph.expressions import Read
from rulewright.graph.types import CollectionType, kind_named
from rulewright.interpreter.position import Move
from rulewright.render.boards import boards
from rulewright.render.model import Offer, Parameter, Phase, Player, Scene, Viewer
from rulewright.render.player_view import PlayerView
from rulewright.render.sheets import facts, sheets
from rulewright.render.styles import prose
from rulewright.session.match import Match


def scene(match: Match, viewer: Viewer) -> Scene:
    graph, sight = match.game.graph, PlayerView(match.game, match.position, viewer)
    offered = offers(sight)
    return Scene(
        printable(graph.title),
        prose(graph.doc),
        viewer,
        match.asked,
        phases(sight),
        tuple(boards(sight)),
        _players(sight),
        tuple(facts(sight, None)[None]),
        tuple(sheets(sight, offered)),
        offered,
        bool(graph.rank) and isinstance(key := graph.rank[0].formula, Read) and key.field.owner is graph.seats,
    )


def phases(sight: PlayerView) -> tuple[Phase, ...]:
    position = sight.position
    routines = [each.routine for each in position.stack if each.routine.role == "phase" and not position.over]
    # A variant's phase that calls the one it replaces is still one phase.
    docs: dict[str, str] = {}
    for routine in routines:
        docs[routine.name] = docs.get(routine.name) or prose(routine.doc)
    every = tuple(Phase(*each) for each in docs.items())
    return every if sight.sees_all else every[-1:] if sight.seat and sight.seat == position.seat else ()


def offers(sight: PlayerView) -> tuple[Offer, ...]:
    position = sight.position
    if position.seat is None or not (sight.sees_all or sight.seat == position.seat):
        return ()
    moves = defaultdict(list)
    for text, move in sight.game.machine.steps(position).items():
        moves[cast(Move, move).action].append(tuple(text.split(" ")[1:]))
    return tuple(
        Offer(action.name, prose(action.doc), action.secret, parameters(action), tuple(moves[at]))
        for at, action in enumerate(cast(flow.Ask, position.stack[-1].node).actions)
    )


def parameters(action: flow.Action) -> tuple[Parameter, ...]:
    return tuple(
        Parameter(
            each.name, kind.name if (kind := kind_named(each.type)) else None, isinstance(each.type, CollectionType)
        )
        for each in action.parameters
    )


def _players(sight: PlayerView) -> tuple[Player, ...]:
    graph, standings = sight.game.graph, sight.standings()
    held = facts(sight, graph.seats)
    return tuple(
        Player(
            token,
            tuple(held[at + 1]),
            standings.scores[at] if standings and graph.rank else None,
            standings.places[at] if standings else None,
            standings is not None and at + 1 in standings.winners,
        )
        for at, token in enumerate(sight.styles.tokens(graph.seats))
    )
