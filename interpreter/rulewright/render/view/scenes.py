"""A position as one viewer sees it."""

from collections import defaultdict
from itertools import starmap
from typing import cast

from rulewright.diagnostics import printable
from rulewright.graph import flow
from rulewright.graph.expressions import Read
from rulewright.graph.parts import are_placements
from rulewright.graph.types import CollectionType, kind_named
from rulewright.interpreter.position import Move
from rulewright.render.look.styles import prose
from rulewright.render.model import Offer, OfferParameter, Phase, PlayerStatus, Scene, Viewer
from rulewright.render.view.boards import boards
from rulewright.render.view.kind_tables import facts, kind_tables
from rulewright.render.view.player_view import PlayerView
from rulewright.render.view.sentences import question
from rulewright.render.view.subjects import subjects
from rulewright.render.view.tracks import tracks
from rulewright.render.view.windows import in_use
from rulewright.render.view.zones import with_zones
from rulewright.runtime.observation import common, phase_name
from rulewright.session.match import Match


def scene(match: Match, viewer: Viewer) -> Scene:
    graph, view = match.game.graph, PlayerView(match.game, match.position, viewer)
    offered, about = offers(view), subjects(view)
    return Scene(
        printable(graph.title),
        prose(graph.doc),
        viewer,
        match.asked,
        phases(view),
        tuple(in_use(view, board, match.latest) for board in boards(view)),
        _players(view),
        tuple(facts(view, None)[None]),
        tuple(kind_tables(view, offered, about)),
        offered,
        _score_is_a_fact(view),
        tuple(tracks(view)),
        about,
        question=question(view),
        score_name=view.components.label(name) if (name := _scoring_rule(view)) else "score",
    )


def _scoring_rule(view: PlayerView) -> str | None:
    """The name of the rule that gives the score, if one does."""
    return next((name for name in view.game.graph.headings[:1] if name in view.game.outline.definitions), None)


def _score_is_a_fact(view: PlayerView) -> bool:
    graph = view.game.graph
    if graph.rank and isinstance(key := graph.rank[0].formula, Read) and key.field.owner is graph.seats:
        return True
    return any(rule.name == _scoring_rule(view) for rule in view.components.shown_rules(graph.seats))


def phases(view: PlayerView) -> tuple[Phase, ...]:
    """The phases in progress. With secrets, only the player who is asked learns one: the innermost."""
    position = view.position
    if alike := view.look_alikes:
        name = phase_name(alike)
        return (Phase(name, common((prose(each.routine.doc) for each in alike), "")),) if name else ()
    routines = [each.routine for each in position.stack if each.routine.role == "phase" and not position.over]
    # A variant's phase that calls the one it replaces is still one phase.
    docs: dict[str, str] = {}
    for routine in routines:
        docs[routine.name] = docs.get(routine.name) or prose(routine.doc)
    if view.sees_all:
        return tuple(Phase(*each) for each in docs.items())
    return (Phase(routines[-1].name, docs[routines[-1].name]),) if view.seat and view.seat == position.seat else ()


def offers(view: PlayerView) -> tuple[Offer, ...]:
    position = view.position
    if not view.may_move:
        return ()
    moves = defaultdict(list)
    for text, move in view.game.machine.steps(position).items():
        moves[cast(Move, move).action].append(tuple(text.split(" ")[1:]))
    actions = cast(flow.Ask, position.stack[-1].node).actions
    if view.look_alikes:
        return tuple(_common_offer(view, actions[at].name, tuple(words)) for at, words in moves.items())
    return tuple(_offer(view, action, tuple(moves[at])) for at, action in enumerate(actions))


def _offer(view: PlayerView, action: flow.Action, moves: tuple[tuple[str, ...], ...]) -> Offer:
    plain = parameters(action, view.position.stack[-1].routine)
    return Offer(action.name, prose(action.doc), action.secret, with_zones(view, action, plain), moves)


def _common_offer(view: PlayerView, name: str, moves: tuple[tuple[str, ...], ...]) -> Offer:
    """An action with only what it has in each of the decisions that the viewer must not be able to tell apart."""
    found = [(action, each.routine) for each in view.look_alikes for action in each.ask.actions if action.name == name]
    versions = [action for action, _ in found]
    shared = tuple(
        OfferParameter(
            common((each.name for each in alike), "choice"),
            common((each.kind for each in alike), None),
            all(each.pick for each in alike),
            placed=all(each.placed for each in alike),
        )
        for alike in zip(*starmap(parameters, found), strict=True)
    )
    doc = common((prose(each.doc) for each in versions), "")
    return Offer(name, doc, all(each.secret for each in versions), shared, moves)


def parameters(action: flow.Action, routine: flow.Routine) -> tuple[OfferParameter, ...]:
    def parameter(choice: flow.Choose) -> OfferParameter:
        kind, is_pick = kind_named(choice.variable.type), isinstance(choice.variable.type, CollectionType)
        return OfferParameter(
            choice.variable.name, kind.name if kind else None, is_pick, placed=are_placements(choice, routine)
        )

    return tuple(parameter(line) for line in action.head if isinstance(line, flow.Choose))


def _players(view: PlayerView) -> tuple[PlayerStatus, ...]:
    graph, standings = view.game.graph, view.standings()
    held = facts(view, graph.seats)
    # While nobody has any of the first key, it is the later ones that count, and a score of 0 would mislead.
    scores = standings.scores if standings and graph.rank and (any(standings.scores) or not graph.rank[1:]) else None
    return tuple(
        PlayerStatus(
            token,
            tuple(held[at + 1]),
            scores[at] if scores else None,
            standings.places[at] if standings else None,
            standings is not None and at + 1 in standings.winners,
        )
        for at, token in enumerate(view.styles.tokens(graph.seats))
    )
