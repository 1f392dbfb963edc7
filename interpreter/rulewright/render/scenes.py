"""A position as one viewer sees it."""

from collections import defaultdict
from typing import cast

from rulewright.diagnostics import printable
from rulewright.graph import flow
from rulewright.graph.expressions import Read
from rulewright.graph.types import CollectionType, kind_named
from rulewright.interpreter.position import Move
from rulewright.render.boards import boards
from rulewright.render.model import Offer, OfferParameter, Phase, PlayerStatus, Scene, Viewer
from rulewright.render.player_view import PlayerView
from rulewright.render.sheets import facts, sheets
from rulewright.render.sources import with_sources
from rulewright.render.styles import prose
from rulewright.session.match import Match


def scene(match: Match, viewer: Viewer) -> Scene:
    graph, view = match.game.graph, PlayerView(match.game, match.position, viewer)
    offered = offers(view)
    return Scene(
        printable(graph.title),
        prose(graph.doc),
        viewer,
        match.asked,
        phases(view),
        tuple(boards(view)),
        _players(view),
        tuple(facts(view, None)[None]),
        tuple(sheets(view, offered)),
        offered,
        bool(graph.rank) and isinstance(key := graph.rank[0].formula, Read) and key.field.owner is graph.seats,
    )


def phases(view: PlayerView) -> tuple[Phase, ...]:
    position = view.position
    routines = [each.routine for each in position.stack if each.routine.role == "phase" and not position.over]
    # A variant's phase that calls the one it replaces is still one phase.
    docs: dict[str, str] = {}
    for routine in routines:
        docs[routine.name] = docs.get(routine.name) or prose(routine.doc)
    every = tuple(Phase(*each) for each in docs.items())
    return every if view.sees_all else every[-1:] if view.seat and view.seat == position.seat else ()


def offers(view: PlayerView) -> tuple[Offer, ...]:
    position = view.position
    if position.seat is None or not (view.sees_all or view.seat == position.seat):
        return ()
    moves = defaultdict(list)
    for text, move in view.game.machine.steps(position).items():
        moves[cast(Move, move).action].append(tuple(text.split(" ")[1:]))
    return tuple(
        Offer(
            action.name,
            prose(action.doc),
            action.secret,
            with_sources(view, action, parameters(action)),
            tuple(moves[at]),
        )
        for at, action in enumerate(cast(flow.Ask, position.stack[-1].node).actions)
    )


def parameters(action: flow.Action) -> tuple[OfferParameter, ...]:
    return tuple(
        OfferParameter(
            each.name, kind.name if (kind := kind_named(each.type)) else None, isinstance(each.type, CollectionType)
        )
        for each in action.parameters
    )


def _players(view: PlayerView) -> tuple[PlayerStatus, ...]:
    graph, standings = view.game.graph, view.standings()
    held = facts(view, graph.seats)
    return tuple(
        PlayerStatus(
            token,
            tuple(held[at + 1]),
            standings.scores[at] if standings and graph.rank else None,
            standings.places[at] if standings else None,
            standings is not None and at + 1 in standings.winners,
        )
        for at, token in enumerate(view.styles.tokens(graph.seats))
    )
