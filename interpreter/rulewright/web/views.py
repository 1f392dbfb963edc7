"""All that one page is sent, as JSON data. Whatever it says of the match comes from `render`, for that visitor."""

from collections.abc import Iterator
from functools import lru_cache

from attrs import evolve

from rulewright import render
from rulewright.graph.traits import has_secrets
from rulewright.graph.values import Json
from rulewright.render.view.differences import ReplayReport
from rulewright.render.view.events import changes_by, log_of
from rulewright.session.game import Game
from rulewright.session.match import Entry, Match
from rulewright.session.reloading import Revision
from rulewright.web.drawings import current_designs, drawings
from rulewright.web.table import HOST
from rulewright.web.visitors import Visitor

_MAX_PREVIEWED = 40


@lru_cache(maxsize=1 << 14)
def _log(game: Game, entry: Entry, viewer: render.Viewer) -> list[Json]:
    """An entry's part of the log, remembered, as every move would otherwise word them all again."""
    return [render.as_json(each) for each in log_of(game, entry, viewer)]


def picture(match: Match, viewer: render.Viewer, log_length: int | None, turn: Match | None = None) -> dict[str, Json]:
    """The part of a view that draws a position, in play or in review. `turn` has the viewer's moves, if any."""
    is_secret = has_secrets(match.game.graph)
    scene = render.scene(turn or match, viewer)
    viewer = viewer if is_secret else None
    scene = evolve(scene, viewer=viewer)
    if not turn:
        scene = evolve(scene, offers=(), question="")
    moves = turn.moves() if turn else []
    first = 0 if log_length is None else max(0, match.latest.number + 1 - log_length)
    return {
        "scene": render.as_json(evolve(scene, boards=(), tracks=(), subjects=())),  # The page gets those drawn.
        "landings": {} if is_secret or len(moves) > _MAX_PREVIEWED else dict(_landings(match, scene)),
        **drawings(match, scene),
        "log": [each for entry in match.latest.back_to(first) for each in _log(match.game, entry, viewer)],
        "log_is_whole": not first,
    }


def view(visitor: Visitor, log_length: int | None, revision: Revision | None) -> Json:
    table, is_host = visitor.table, visitor.role == HOST
    mover, choosing = visitor.mover, table.choosing if table.match.position.at_ask_each else []
    return picture(table.match, visitor.viewer, log_length, table.turned_to(mover) if mover else None) | {
        "turn": table.stamps[0],
        # A bot chooses when its turn comes, and keeps nobody waiting until then.
        "choosing": [player for player in choosing if player in (*table.humans, table.match.asked)],
        "chosen": table.record.early.get(visitor.viewer or ""),
        "position": table.stamp,
        "game": table.record.id,
        "moment": table.moment(table.record.id, table.match),
        "role": visitor.role,
        "viewer": visitor.viewer,
        "plays": visitor.seats,
        "awaited": next(iter(visitor.awaited), None),
        "takers": visitor.awaited,
        "lingers": visitor.lingers,
        "seats": {each: {"sitter": visitor.sitter(each), "choices": visitor.sitters(each)} for each in table.seats},
        "links": {role: (table.url or "") + path for role, path in table.paths().items() if is_host and role != HOST},
        "may": {
            "move": mover is not None,
            "hint": visitor.may_hint,
            "undo": visitor.undoable is not None,
            "redo": visitor.may_redo,
            "note": visitor.may_note,
            "save": visitor.may_save,
            "host": is_host,
        },
        "notice": table.notice and {"id": table.notice[0], "text": table.notice[1]},
        "report": _report(table.report, visitor.viewer) if table.report and is_host else None,
        "trouble": table.trouble or table.caution,
        "template_mistakes": "\n\n".join(map(str, current_designs(table.match.game).problems if is_host else ())),
        "unsaved": table.unsaved and is_host,
        # A broken edit is the host's business alone.
        "revision": {"id": revision.id, "mistakes": revision.mistakes}
        if revision and (is_host or revision.game)
        else None,
    }


def _report(report: ReplayReport, viewer: render.Viewer) -> str:
    *differences, outcome = report.sentences(viewer)
    return "\n".join([outcome, *differences])


def _landings(match: Match, scene: render.Scene) -> Iterator[tuple[str, Json]]:
    """The cells on which a number can be chosen: each changes one of its own, as a column to drop into does."""
    cells = {cell.name: cell.kind for board in scene.boards if not board.owner for cell in board.cells}

    def cells_changed(move: str) -> list[str]:
        return list({each.subject for each in changes_by(match, move) if each.subject and each.subject in cells})

    for offer in scene.offers:
        if cells and [(each.kind, each.pick) for each in offer.parameters] == [(None, False)]:
            changed = {word: cells_changed(f"{offer.action} {word}") for (word,) in offer.moves}
            if len({found[0] for found in changed.values() if len(found) == 1}) == len(changed):
                yield offer.action, {word: {"kind": cells[cell], "name": cell} for word, (cell,) in changed.items()}
