"""Puts drawings into a page that needs no other file."""

from base64 import b64encode
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from rulewright.render.designs.model import FRAME_STYLESHEET, Rule, rules_in, to_css
from rulewright.render.drawing.markup import STYLESHEET, Element, to_html
from rulewright.render.look.pictures import FILE_TYPES, find_file
from rulewright.session.game import Game

MAX_PICTURE_BYTES = 10 * 2**20
LINKED = "https://files.invalid"
"""No host has this name. A `Renderer` answers what a page asks of it from the game's folder."""

_PIECES = Path(__file__).with_name("pieces.css")
_BLANK = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg'/%3E"


class Embedder:
    """Writes drawings as HTML, and then the CSS that they need.

    A picture is in the CSS once, however many cards have it. There, an SVG file can run nothing and fetch nothing.
    """

    sources = "data:"
    """Where the page's policy must let pictures and fonts come from."""

    def __init__(self, game: Game | None) -> None:
        self.game = game
        self.left_out: list[str] = []
        self._numbers: dict[str, int] = {}
        self._rules: set[Rule] = set()

    def html(self, drawing: Element) -> Markup:
        self._rules.update(rules_in([drawing]))
        return Markup(to_html(drawing, self._address))

    def stylesheet(self) -> Markup:
        sheets = [path.read_text(encoding="utf-8") for path in (STYLESHEET, _PIECES, FRAME_STYLESHEET)]
        for name, number in self._numbers.items():
            if url := self._url(name):
                sheets.append(f'img[src$="#{number}"] {{ content: url({url}) !important; }}\n')
        return Markup("".join([*sheets, to_css(self._rules, self._url)]))

    def _address(self, name: str) -> str:
        return f"{_BLANK}#{self._numbers.setdefault(name, len(self._numbers))}"

    def _url(self, name: str) -> str:
        with suppress(OSError):
            path = find_file(self.game, name, FILE_TYPES) if self.game else None
            if path and 0 < path.stat().st_size <= MAX_PICTURE_BYTES:
                return self.url_of(name, path)
        self.left_out.append(name)
        return ""

    def url_of(self, name: str, path: Path) -> str:
        return f"data:{FILE_TYPES[path.suffix.lower()]};base64,{b64encode(path.read_bytes()).decode()}"


class Linker(Embedder):
    """Only names each picture, for a `Renderer` to hand over, as a deck's art is too much for one page."""

    sources = f"data: {LINKED}"

    def url_of(self, name: str, path: Path) -> str:
        return f"{LINKED}/?{quote(name)}"
