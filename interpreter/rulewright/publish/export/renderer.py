"""Draws pages as PDF and as pixels with a Chromium that is on the machine, so that they look as in the browser."""

import os
import shutil
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import Any
from urllib.parse import unquote

import playwright.sync_api as playwright
from PIL import Image

from rulewright.diagnostics import Error
from rulewright.publish.embedding import LINKED, Linker
from rulewright.publish.print.prototype import Size
from rulewright.render.drawing.markup import Element
from rulewright.render.look.pictures import FILE_TYPES, find_file
from rulewright.render.text.templates import environment
from rulewright.session.game import Game

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge")
_SWITCHES = ["--disable-gpu", "--disable-quic", "--font-render-hinting=none", "--disable-lcd-text"]
_FONTS_LOADED = "document.fonts.ready.then(() => null)"
# A line counts as lost if its middle is outside the face, or outside a box that clips it.
_CUT_OFF = """[...document.querySelectorAll(".face.own > .sheet")].filter(sheet => {
    const texts = document.createTreeWalker(sheet, NodeFilter.SHOW_TEXT), range = document.createRange();
    while (texts.nextNode()) {
        if (!texts.currentNode.data.trim()) continue;
        range.selectNode(texts.currentNode);
        const middles = [...range.getClientRects()].map(line => [line.x + line.width / 2, line.y + line.height / 2]);
        for (let box = texts.currentNode.parentNode; box !== sheet.parentNode; box = box.parentNode) {
            if (box !== sheet && getComputedStyle(box).overflow === "visible") continue;
            const {left, right, top, bottom} = box.getBoundingClientRect();
            if (middles.some(([x, y]) => x < left || x > right || y < top || y > bottom)) return true;
        }
    }
}).map(sheet => sheet.parentNode.querySelector("h4").textContent)"""
_PATIENCE_MS = 300_000


class Renderer:
    """One page of a browser, which runs no script and is offline.

    `left_out` has the pictures that it could not use, and `cut_off` the faces whose text does not fit their template.
    """

    def __init__(self, browser: playwright.Browser, game: Game) -> None:
        self.left_out, self.cut_off = list[str](), list[str]()
        self._game, self._page = game, browser.new_page(java_script_enabled=False, offline=True, no_viewport=True)
        self._page.set_default_timeout(_PATIENCE_MS)
        self._tools = self._page.context.new_cdp_session(self._page)
        self._page.route(f"{LINKED}/**", self._hand_over)

    def _hand_over(self, route: playwright.Route) -> None:
        if path := find_file(self._game, unquote(route.request.url.partition("?")[2]), FILE_TYPES):
            headers = {"access-control-allow-origin": "*", "content-type": FILE_TYPES[path.suffix.lower()]}
            route.fulfill(body=path.read_bytes(), headers=headers)
        else:
            route.abort()

    def _load(self, html: str) -> None:
        self._page.set_content(html)
        self._page.evaluate(_FONTS_LOADED)
        self.cut_off += self._page.evaluate(_CUT_OFF)

    def pdf(self, html: str) -> bytes:
        self._load(html)
        return self._page.pdf(prefer_css_page_size=True, print_background=True)

    def sheet(
        self, drawings: Sequence[Element | None], size: Size, pixels: tuple[int, int], columns: int
    ) -> Image.Image:
        """Drawings of one size in rows, each of so many pixels, on a clear ground."""
        (width, height), embedder = pixels, Linker(self._game)
        template = environment(__package__).get_template("sheet.html.jinja")
        html = template.render(
            drawings=drawings, size=size, width=width, height=height, columns=columns, embedder=embedder
        )
        self.left_out += embedder.left_out
        whole = {"width": columns * width, "height": -(-len(drawings) // columns) * height}
        self._tools.send("Emulation.setDeviceMetricsOverride", {**whole, "deviceScaleFactor": 1, "mobile": False})
        self._load(html)
        # Playwright's own screenshot spends most of its time on compressing.
        self._tools.send("Emulation.setDefaultBackgroundColorOverride", {"color": {"r": 0, "g": 0, "b": 0, "a": 0}})
        shot = self._tools.send("Page.captureScreenshot", {"format": "png", "optimizeForSpeed": True})
        return Image.open(BytesIO(b64decode(shot["data"]))).convert("RGBA")


def on_white(image: Image.Image) -> Image.Image:
    ground = Image.new("RGB", image.size, "white")
    ground.paste(image, mask=image)
    return ground


@contextmanager
def renderer(game: Game) -> Iterator[Renderer]:
    try:
        with playwright.sync_playwright() as driver, _launch(driver) as browser:
            yield Renderer(browser, game)
    except playwright.Error as error:
        raise Error(f"the browser could not draw this: {error.message}") from None


def _launch(driver: playwright.Playwright) -> playwright.Browser:
    named = os.environ.get("CHROMIUM")
    choices: list[dict[str, Any]] = [{"executable_path": path} for path in map(shutil.which, _PROGRAMS) if path]
    choices += [{"channel": "chrome"}, {"channel": "msedge"}, {}]
    for choice in [{"executable_path": shutil.which(named) or named}] if named else choices:
        for sandboxed in (True, False):  # Its sandbox does not start as root, nor in most containers.
            try:
                return driver.chromium.launch(args=_SWITCHES, chromium_sandbox=sandboxed, **choice)
            except playwright.Error:
                continue
    if named:
        raise Error(f"CHROMIUM names {named}, which does not start as Chromium, Chrome or Edge")
    raise Error(
        "this needs Chromium, Chrome or Edge, and none was found that starts. Install one, "
        "or run `playwright install chromium`, or set CHROMIUM to the path of one"
    )
