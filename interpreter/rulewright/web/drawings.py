"""What the page needs to make a table look like its game: drawings, pictures, and answers about moves."""

from collections.abc import Iterator
from itertools import chain
from urllib.parse import urlencode

from starlette.responses import FileResponse, Response

from rulewright import render
from rulewright.graph.types import Shape, kind_named
from rulewright.graph.values import Json
from rulewright.render.designs.designs import Designs
from rulewright.render.designs.model import rules_in, to_css
from rulewright.render.drawing.faces import designs_of
from rulewright.render.drawing.table import TableDrawing
from rulewright.render.look.components import Components, components_of
from rulewright.render.look.pictures import FILE_TYPES, find_file
from rulewright.render.model import PlayerStatus
from rulewright.render.text.english import words
from rulewright.render.view.events import last_roll
from rulewright.render.view.explanations import cost, why_not_start
from rulewright.render.view.verdict import verdict_of
from rulewright.session.game import Game
from rulewright.session.match import Match
from rulewright.web.table import Refused

_MAX_SORTS = 10
# An SVG file that is opened by itself is a document, which must run nothing and fetch nothing.
_PICTURE_HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox",
    "cache-control": "private, max-age=60",
}
_PAGE = "\0"
"""Stands in CSS for the page's own address, which has its visitor's key."""


def current_designs(game: Game) -> Designs:
    """The faces of a game's templates as they are on disk now."""
    designs = designs_of(components_of(game))
    designs.refresh()
    return designs


def drawings(match: Match, scene: render.Scene) -> dict[str, Json]:
    designs = current_designs(match.game)
    drawing, ending = TableDrawing(components_of(match.game), scene), verdict_of(match, scene.viewer)
    mats = {player.token.name: drawing.mat(player) for player in scene.players}
    middle, subjects = drawing.middle(last_roll(match)), drawing.subjects()
    rules = rules_in(chain(middle, subjects, *mats.values())) if designs.watched else ()
    css = to_css(rules, lambda name: f'"{_PAGE}/picture?{urlencode({"name": name})}"')
    return {
        "drawing": {"middle": middle, "mats": mats, "subjects": subjects, "css": css, "version": designs.version},
        "totals": {
            player.token.name: list(_totals(components_of(match.game), scene, player)) for player in scene.players
        },
        "verdict": ending and render.as_json(ending),
    }


def _totals(components: Components, scene: render.Scene, player: PlayerStatus) -> Iterator[tuple[str, str]]:
    """What a player reckons with, each under its label: the score, their numbers, and their bags of a few sorts."""
    if player.score is not None and not scene.score_is_a_fact:
        yield scene.score_name, str(player.score)
    for fact in (each for each in player.facts if len(each.keys) <= 1 and each.value.tokens):
        type = field.type if (field := components.fields.get(fact.source)) else None
        kind = kind_named(type) if type else None
        if fact.value.sort == "number":
            yield fact.label, fact.value.text
        elif getattr(type, "shape", None) is Shape.BAG and kind and len(kind.members) <= _MAX_SORTS:
            yield fact.label, ", ".join(f"{each.copies} {words(each.label)}" for each in fact.value.tokens)


def explanation(match: Match, player: str | None, move: str) -> Json:
    """What the player who is asked may know of a move, or of the start of one."""
    view = render.PlayerView(match.game, match.position, player)
    if move in match.moves():
        return {"cost": cost(view, move), "effect": render.preview(match, move)}
    return {"reason": why_not_start(view, move)}


def picture(game: Game, name: str) -> Response:
    """A picture or a font that some face or icon of the game has."""
    components = components_of(game)
    kinds = (kind for kind in game.graph.kinds if not kind.layout)
    named = (components.styles.hint(kind, at, "image") for kind in kinds for at in range(len(kind.members)))
    is_named = name in designs_of(components).files or name in named
    if not (path := find_file(game, name, FILE_TYPES) if is_named else None):
        raise Refused(404, "There is no such picture.")
    return FileResponse(path, media_type=FILE_TYPES[path.suffix.lower()], headers=_PICTURE_HEADERS)
