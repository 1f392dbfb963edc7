"""What the page needs to make a table look like its game: drawings, pictures, and answers about moves."""

from starlette.responses import FileResponse, Response

from rulewright import render
from rulewright.graph.values import Json
from rulewright.render.drawing.faces import faces
from rulewright.render.drawing.table import TableDrawing
from rulewright.render.look.components import components_of
from rulewright.render.look.pictures import MEDIA_TYPES, find_picture
from rulewright.render.view.events import last_roll
from rulewright.render.view.explanations import cost, why_not_start
from rulewright.render.view.verdict import verdict_of
from rulewright.session.game import Game
from rulewright.session.match import Match
from rulewright.web.table import Refused

# An SVG file that is opened by itself is a document, which must run nothing and fetch nothing.
_PICTURE_HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox",
    "cache-control": "private, max-age=60",
}


def drawings(match: Match, scene: render.Scene) -> dict[str, Json]:
    drawing, ending = TableDrawing(components_of(match.game), scene), verdict_of(match, scene.viewer)
    mats = {player.token.name: drawing.mat(player) for player in scene.players}
    return {
        "drawing": {"middle": drawing.middle(last_roll(match)), "mats": mats, "subjects": drawing.subjects()},
        "verdict": ending and render.as_json(ending),
    }


def explanation(match: Match, player: str | None, move: str) -> Json:
    """What the player who is asked may know of a move, or of the start of one."""
    view = render.PlayerView(match.game, match.position, player)
    if move in match.moves():
        return {"cost": cost(view, move), "effect": render.preview(match, move)}
    return {"reason": why_not_start(view, move)}


def picture(game: Game, name: str) -> Response:
    """A picture that some face of the game has."""
    components = components_of(game)
    named = (face.picture for kind in game.graph.kinds if not kind.layout for face in faces(components, kind))
    path = find_picture(game, name) if name in named else None
    if not path:
        raise Refused(404, "There is no such picture.")
    return FileResponse(path, media_type=MEDIA_TYPES[path.suffix.lower()], headers=_PICTURE_HEADERS)
