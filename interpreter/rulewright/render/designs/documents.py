"""Turns the HTML of a filled template into elements that can run nothing and fetch nothing.

nh3 parses and cleans it as a browser would. It drops in silence what is not allowed, so that is looked for first.
"""

from collections.abc import Callable, Iterable, Iterator
from html.parser import HTMLParser

import nh3
from tinycss2.serializer import serialize_string_value

from rulewright.render.designs.mistakes import FETCHES_NOTHING, Mistake
from rulewright.render.designs.model import Rule
from rulewright.render.designs.sandbox import LINE_BREAK
from rulewright.render.designs.stylesheets import PREFIX, Stylesheet, renamed, short_digest
from rulewright.render.drawing.icons import without_braces
from rulewright.render.drawing.markup import VOID, Element

MAX_ELEMENTS, MAX_DEPTH = 3000, 40

_TAGS = """
    abbr article aside b blockquote br caption center cite code col colgroup dd del div dl dt em figcaption figure
    footer h1 h2 h3 h4 h5 h6 header hr i img ins li main mark ol p pre q rp rt ruby s section small span strong sub sup
    table tbody td tfoot th thead tr u ul wbr
    svg circle clipPath defs ellipse g line linearGradient marker mask path pattern polygon polyline radialGradient rect
    stop symbol text textPath tspan use filter feBlend feColorMatrix feComposite feDisplacementMap feDropShadow feFlood
    feGaussianBlur feMerge feMergeNode feOffset feTurbulence
"""
_ATTRIBUTES = """
    align alt class colspan dir height id lang rowspan span src start style valign width
    baseFrequency clip-path clip-rule clipPathUnits color cx cy d dominant-baseline dx dy fill fill-opacity fill-rule
    filter filterUnits flood-color flood-opacity font-family font-size font-style font-weight fx fy gradientTransform
    gradientUnits href in in2 letter-spacing marker-end marker-mid marker-start markerHeight markerWidth mask maskUnits
    mode numOctaves offset opacity operator orient paint-order pathLength patternTransform patternUnits points
    preserveAspectRatio r refX refY result rx ry scale seed spreadMethod startOffset stdDeviation stop-color
    stop-opacity stroke stroke-dasharray stroke-dashoffset stroke-linecap stroke-linejoin stroke-miterlimit
    stroke-opacity stroke-width text-anchor transform type values vector-effect viewBox x x1 x2 y y1 y2
"""
_SPELLINGS = {name.lower(): name for name in (_TAGS + _ATTRIBUTES).split()}
_ALLOWED = {name.lower() for name in _TAGS.split()}
_UNDRAWN = {"style", "title", "desc", "metadata"}
_FRAME = {"html", "head", "body", "meta", "link", *_UNDRAWN}
_CSS_ESCAPES = {"&#34;": "\\22 ", "&#39;": "\\27 ", "&lt;": "\\3c ", "&gt;": "\\3e ", "&amp;": "\\26 ", LINE_BREAK: " "}
_CLEANER = nh3.Cleaner(
    tags=set(_TAGS.split()),
    clean_content_tags=_UNDRAWN,
    attributes={"*": set(_ATTRIBUTES.split())},
    generic_attribute_prefixes={"data-"},
    url_schemes={"data"},
)

Attributes = list[tuple[str, str | None]]


class Document(HTMLParser):
    """A filled template. Making and drawing one raise `Mistake`, with a line of the filled text.

    `styles` has each stylesheet's text, and the line on which it starts.
    """

    def __init__(self, html: str) -> None:
        super().__init__()
        self.html, self.styles = html, list[tuple[str, int]]()
        self._frame: dict[str, Attributes] = {"html": [], "body": []}
        self._lines: dict[str | None, int] = {}
        self._pictures: dict[str, int] = {}
        self._within, self._count = "", 0
        self.feed(html)
        if self._within or "<" in self.rawdata:
            line = self._lines[f"<{self._within}"] if self._within else self.getpos()[0]
            raise Mistake(f"this `<{self._within}>` is never closed" if self._within else "this is never closed", line)

    def handle_starttag(self, tag: str, attrs: Attributes) -> None:
        line, given = self.getpos()[0], dict(attrs)
        self._count += 1
        if self._count > MAX_ELEMENTS:
            raise Mistake(f"a card has at most {MAX_ELEMENTS:,} elements", line)
        if self._within:
            return
        if tag == "script" or (handler := next((name for name in given if name.startswith("on")), None)):
            raise Mistake(
                f"a template runs no script, so it cannot have `{'<script>' if tag == 'script' else handler}`", line
            )
        if tag not in _ALLOWED and tag not in _FRAME and ":" not in tag:
            raise Mistake(f"a card cannot have `<{tag}>`", line, "use `<div>`, `<span>`, `<img>` or `<svg>`")
        for name, value in attrs:
            self._lines.setdefault(value, line)
            if name in ("href", "xlink:href") and tag != "link" and not (value or "").startswith("#"):
                raise Mistake(f"`{name}` can name only a part of the card, as in `#star`", line, FETCHES_NOTHING)
        if tag in _UNDRAWN:
            self._within, self._lines[f"<{tag}"] = tag, line
        elif tag == "img" and not (address := given.get("src") or "").lower().startswith("data:"):
            self._pictures.setdefault(address, line)
        elif tag in self._frame:
            self._frame[tag] = [(name, value) for name, value in attrs if name in ("class", "style", "lang", "dir")]
        elif tag == "link" and "stylesheet" in (given.get("rel") or "").lower():
            self.styles.append((f'@import "{serialize_string_value(given.get("href") or "")}";', line))

    def handle_endtag(self, tag: str) -> None:
        if tag == self._within:
            self._within = ""

    def handle_data(self, data: str) -> None:
        if self._within == "style":
            for escaped, for_css in _CSS_ESCAPES.items():  # Values were escaped as HTML.
                data = data.replace(escaped, for_css)
            self.styles.append((data, self.getpos()[0]))

    def draw(
        self,
        sheet: Stylesheet,
        locate: Callable[[str, int], str | None],
        with_icons: Callable[[str], Iterable[Element | str]],
    ) -> tuple[Element, list[Rule]]:
        """The card, and the rules of its `style` attributes. `locate` gives the name of a picture that is on a line."""
        pictures = {address: locate(address.strip(), line) for address, line in self._pictures.items()}
        builder = _Builder(short_digest(self.html), sheet, pictures, with_icons, self._lines)
        for tag, attributes in self._frame.items():
            builder.handle_starttag(f"card-{tag}", attributes)
        builder.feed(_CLEANER.clean(self.html))
        builder.close()
        builder.handle_endtag("card-body")
        builder.handle_endtag("card-html")
        (root,) = builder.open[0][2]
        assert isinstance(root, Element)
        return root._replace(attributes={**root.attributes, **builder.ids}), builder.rules


class _Builder(HTMLParser):
    """Reads clean HTML, in which every element is closed. Ids get the `card`'s mark, as a page has many cards."""

    def __init__(
        self,
        card: str,
        sheet: Stylesheet,
        pictures: dict[str, str | None],
        with_icons: Callable[[str], Iterable[Element | str]],
        lines: dict[str | None, int],
    ) -> None:
        super().__init__()
        self.open: list[tuple[str, dict[str, str], list[Element | str]]] = [("", {}, [])]
        self.rules: list[Rule] = []
        self.ids: dict[str, str] = {}
        self._mark, self._sheet, self._pictures = f"{PREFIX}{card}-", sheet, pictures
        self._with_icons, self._lines = with_icons, lines

    def handle_starttag(self, tag: str, attrs: Attributes) -> None:
        classes, kept = list[str](), dict[str, str]()
        if len(self.open) > MAX_DEPTH:
            line = next((self._lines[value] for _, value in attrs if value in self._lines), 1)
            raise Mistake(f"elements are nested more than {MAX_DEPTH} deep", line, "look for one that is not closed")
        for name, value in attrs:
            line = self._lines.get(value, 1)
            try:
                self._attribute(name, (value or "").replace(LINE_BREAK, " "), classes, kept)
            except Mistake as mistake:
                raise Mistake(mistake.message, line + mistake.line - 1, mistake.hint) from None
        self.open.append((".".join([_SPELLINGS.get(tag, tag), *filter(_is_word, classes)]), kept, []))
        if tag in VOID:
            self.handle_endtag(tag)

    def _attribute(self, name: str, value: str, classes: list[str], kept: dict[str, str]) -> None:
        if name == "class":
            classes += [PREFIX + each for each in value.split()]
        elif name == "id":
            classes.append(f"{PREFIX}-{value}")
            kept["id"] = self._mark + value
            if value.replace("-", "_").isidentifier():
                self.ids[f"--{PREFIX}{value}"] = f"url(#{kept['id']})"
        elif name in ("href", "xlink:href"):
            kept["href"] = f"#{self._mark}{value[1:]}"
        elif name == "style":
            self.rules.append(self._sheet.inline(value))
            classes.append(self.rules[-1].name)
        elif name == "src" and value.lower().startswith("data:"):
            kept["src"] = value
        elif name == "src":
            kept.update({"data-picture": picture} if (picture := self._pictures.get(value)) else {})
        elif name == "font-family":
            kept[name] = self._sheet.font_family(value)
        elif name in ("fill", "stroke", "clip-path", "mask", "filter") or name.startswith("marker-"):
            kept[name] = self._sheet.paint(value)
        elif name.replace("-", "_").isidentifier():
            kept[_SPELLINGS.get(name) or renamed(name)] = value

    def handle_endtag(self, tag: str) -> None:
        name, attributes, children = self.open.pop()
        if tag != "img" or "data-picture" in attributes or "src" in attributes:
            self.open[-1][2].append(Element(name, attributes, tuple(children)))

    def handle_data(self, data: str) -> None:
        children = self.open[-1][2]
        if LINE_BREAK not in data and "{" not in data:
            children.append(data)
        elif any(name.partition(".")[0] == "svg" for name, _, _ in self.open):
            children.append(without_braces(data.replace(LINE_BREAK, " ")))
        else:
            for at, line in enumerate(data.split(LINE_BREAK)):
                children += [Element("br", {}, ())] * bool(at) + list(_prefixed(self._with_icons(line)))


def _is_word(name: str) -> bool:
    return "." not in name and len(name.split()) == 1


def _prefixed(nodes: Iterable[Element | str]) -> Iterator[Element | str]:
    for node in nodes:
        if isinstance(node, Element):
            attributes = {key if key == "data-picture" else renamed(key): each for key, each in node.attributes.items()}
            node = Element(node.name.replace(".", f".{PREFIX}"), attributes, tuple(_prefixed(node.children)))
        yield node
