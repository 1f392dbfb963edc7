"""The HTTP routes. Only the page that is served with them uses them, so they may change in any release."""

import json
from functools import lru_cache
from pathlib import Path

from sse_starlette import EventSourceResponse
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from rulewright.bots.strongest import how_to_get_stronger
from rulewright.diagnostics import Error, PlayError, printable
from rulewright.graph.values import Json
from rulewright.publish.rulebook.book import rulebook
from rulewright.publish.rulebook.html import to_html
from rulewright.render.designs.model import FRAME_STYLESHEET
from rulewright.render.drawing.markup import STYLESHEET
from rulewright.session.game import Game
from rulewright.web import drawings, review
from rulewright.web.guards import read_body
from rulewright.web.room import Room
from rulewright.web.table import Refused
from rulewright.web.visitors import Visitor

MAX_BYTES = 16 * 2**10
MAX_SAVE_BYTES = 8 * 2**20

_STATIC = Path(__file__).parent / "static"
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_RULEBOOK_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; base-uri 'none'; "
    "frame-ancestors 'none'; sandbox"
)
_LOG_LENGTH = 30
_HINTS = 3


def application(room: Room) -> Starlette:
    routes = _Routes(room)
    return Starlette(
        routes=[
            Route("/", PlainTextResponse("To sit at this table you need a link. Ask whoever started it for one.")),
            Route("/static/{name}", _static),
            Route("/t/{key}", routes.page),
            Route("/t/{key}/rules", routes.rules),
            Route("/t/{key}/picture", routes.picture),
            Route("/t/{key}/events", routes.events),
            Route("/t/{key}/load", routes.load, methods=["POST"]),
            Route("/t/{key}/{command}", routes.command, methods=["POST"]),
        ],
        exception_handlers={Error: routes.refusal},
    )


async def _static(request: Request) -> Response:
    # The types are ours, because some systems' own tables call a script plain text.
    for path in (*_STATIC.iterdir(), STYLESHEET, FRAME_STYLESHEET):
        if path.name == request.path_params["name"] and path.suffix in _TYPES:
            return FileResponse(path, media_type=_TYPES[path.suffix])
    raise Refused(404, "There is no such file.")


class _Routes:
    def __init__(self, room: Room) -> None:
        self.room, self.table = room, room.table

    async def page(self, request: Request) -> Response:
        self._visitor(request)
        return FileResponse(_STATIC / "index.html", media_type="text/html")

    async def rules(self, request: Request) -> Response:
        self._visitor(request)
        game = self.table.match.game
        page = _rulebook(game, drawings.current_designs(game).version)
        return HTMLResponse(page, headers={"content-security-policy": _RULEBOOK_POLICY})

    async def picture(self, request: Request) -> Response:
        self._visitor(request)
        name = request.query_params.get("name", "")
        return drawings.picture(self.table.match.game, name)

    async def events(self, request: Request) -> Response:
        visitor = self._visitor(request)
        if request.method == "HEAD":
            return Response()
        # A forgotten page that reconnects must not claim a seat which the host has taken back.
        if "again" not in request.query_params:
            visitor.arrive()
        views = self.room.views(visitor, _log_length(request))
        return EventSourceResponse(json.dumps(view, separators=(",", ":")) async for view in views)

    async def load(self, request: Request) -> Response:
        visitor = self._visitor(request)
        visitor.require_host()
        visitor.load(await read_body(request, MAX_SAVE_BYTES), self.room.revised_game())
        return _json({})

    async def command(self, request: Request) -> Response:
        visitor = self._visitor(request)
        words = _words(await read_body(request, MAX_BYTES))
        name = request.path_params["command"]
        # What others choose at an `ask each` changes nothing for those who have yet to.
        fresh = self.table.stamps if name in ("move", "take") else [self.table.stamp]
        if name in ("move", "undo", "redo", "hint", "take") and words.get("position") not in fresh:
            raise Refused(409, "The game has moved on since you chose that.")
        match name, words:
            case "move", {"move": move}:
                visitor.move(move)
            case "undo", _:
                visitor.undo()
            case "redo", _:
                visitor.redo()
            case "take", {"player": player}:
                visitor.take_screen(player)
            case "leave", _:
                visitor.leave_screen()
            case "note", {"text": text}:
                return _json({"at": visitor.note(text, words.get("moment"), words.get("by"))})
            case "games", _:
                return _json(review.games(visitor))
            case "review", _:
                return _json(review.moment(visitor, words, _log_length(request)))
            case "resume", {"game": game, "rules": rules}:
                visitor.resume(game, rules)
            case "hint", _:
                visitor.require_turn()
                if not visitor.may_hint:
                    raise Refused(409, "A hint must wait until the players before you have chosen.")
                bot, graph = self.table.strongest_bot, self.table.match.game.graph
                advice = [each._asdict() for each in (await self.room.hint(bot))[:_HINTS]]
                stronger = how_to_get_stronger(graph, "name {} in the --bots of serve")
                return _json({"advice": advice, "bot": bot, "stronger": stronger})
            case "explain", {"move": move}:
                mover, is_current = visitor.require_turn(), words.get("position") in self.table.stamps
                return _json(drawings.explanation(self.table.turned_to(mover), mover, move) if is_current else {})
            case "seat", {"player": player, "sitter": sitter}:
                visitor.seat(player, sitter)
            case "save", _:
                return _json({"save": visitor.save()})
            case "restart", _:
                visitor.restart()
            case "replay", _:
                visitor.replay(self.room.revised_game())
            case _:
                raise Refused(400, "There is no such request.")
        return _json({})

    async def refusal(self, request: Request, error: Exception) -> Response:
        text = self.table.failure(error) if isinstance(error, PlayError) else str(error)
        return PlainTextResponse(printable(text), error.status if isinstance(error, Refused) else 422)

    def _visitor(self, request: Request) -> Visitor:
        if not (role := self.table.role_of(request.path_params["key"])):
            raise Refused(404, "This link leads to no seat at this table. Ask whoever started it for a new one.")
        return Visitor(self.table, role, request.query_params.get("page"))


@lru_cache(maxsize=1)
def _rulebook(game: Game, designs_version: str) -> str:
    return to_html(rulebook(game))


def _log_length(request: Request) -> int | None:
    return None if "whole_log" in request.query_params else _LOG_LENGTH


def _words(body: bytes) -> dict[str, str]:
    try:
        words = json.loads(body)
    except (ValueError, RecursionError):
        words = None
    if not isinstance(words, dict) or not all(isinstance(word, str) for word in words.values()):
        raise Refused(400, "A request must be a JSON object of texts.")
    return words


def _json(data: Json) -> Response:
    return Response(json.dumps(data), media_type="application/json")
