"""All that one page is sent, as JSON data. Whatever it says of the match comes from `present`, for that visitor."""

from collections.abc import Iterator

from attrs import evolve

from rulewright import render
from rulewright.graph.values import Json
from rulewright.interpreter import EvalError
from rulewright.render.events import changes
from rulewright.session.match import Match, Moment
from rulewright.web.revisions import Revision
from rulewright.web.table import HOST
from rulewright.web.visitors import Visitor

_MAX_PREVIEWED = 40


class Chronicle:
    """Remembers the words for each entry of the history, as every move would otherwise work them all out again."""

    def __init__(self) -> None:
        self._told: dict[tuple[render.Viewer, int], tuple[Moment, list[Json]]] = {}

    def since(self, first: int, match: Match, viewer: render.Viewer) -> list[Json]:
        return [each for entry in range(first, len(match.history)) for each in self._entry(entry, match, viewer)]

    def _entry(self, entry: int, match: Match, viewer: render.Viewer) -> list[Json]:
        known = self._told.get((viewer, entry))
        if known is None or known[0] is not match.history[entry]:
            told = [render.as_json(each) for each in render.event_log(match, viewer, entry, entry + 1)]
            known = self._told[viewer, entry] = (match.history[entry], told)
        return known[1]


def view(visitor: Visitor, chronicle: Chronicle, log_length: int | None, revision: Revision | None) -> Json:
    table, match, is_host = visitor.table, visitor.table.match, visitor.role == HOST
    viewer = visitor.viewer if table.has_secrets else None
    scene = render.scene(match, viewer)
    if not visitor.may_move:
        scene = evolve(scene, offers=())
    moves = match.moves() if visitor.may_move else []
    first = max(0, len(match.history) - log_length) if log_length else 0
    return {
        "position": table.stamp,
        "role": visitor.role,
        "viewer": visitor.viewer,
        "plays": visitor.seats,
        "awaited": visitor.awaited,
        "scene": render.as_json(scene),
        "landings": {} if table.has_secrets or len(moves) > _MAX_PREVIEWED else dict(_landings(match, scene)),
        "previews": {move: render.preview(match, move) for move in moves if len(moves) <= _MAX_PREVIEWED},
        "log": chronicle.since(first, match, viewer),
        "log_is_whole": not first,
        "seats": {each: {"sitter": visitor.sitter(each), "choices": visitor.sitters(each)} for each in table.seats},
        "links": {role: path for role, path in table.paths().items() if role != HOST} if is_host else {},
        "may": {"move": visitor.may_move, "undo": visitor.may_undo, "save": visitor.may_save, "host": is_host},
        "notice": table.notice and {"id": table.notice[0], "text": table.notice[1]},
        "trouble": table.trouble,
        "unsaved": table.unsaved and is_host,
        "revision": revision and {"id": revision.id, "mistakes": revision.mistakes if is_host else None},
    }


def _landings(match: Match, scene: render.Scene) -> Iterator[tuple[str, Json]]:
    """A number that always changes one cell of its own, as a column to drop into does, can be chosen on that cell."""
    cells = {cell.name: cell.kind for board in scene.boards if not board.owner for cell in board.cells}

    def cells_changed(move: str) -> list[str]:
        try:
            positions = match.position, match.game.machine.play(match.position, move)
        except EvalError:
            return []
        old, new = (render.PlayerView(match.game, position, None) for position in positions)
        return list({each.subject for each in changes(old, new) if each.subject and each.subject in cells})

    for offer in scene.offers:
        if cells and [(each.kind, each.pick) for each in offer.parameters] == [(None, False)]:
            changed = {word: cells_changed(f"{offer.action} {word}") for (word,) in offer.moves}
            if len({found[0] for found in changed.values() if len(found) == 1}) == len(changed):
                yield offer.action, {word: {"kind": cells[cell], "name": cell} for word, (cell,) in changed.items()}
