"""Rewrites a template's CSS so that it can stand in any page, and reaches only its own card.

Each rule is put under a class of its own, which the cards that have the rule carry. Classes, ids, data attributes and
fonts get new names, which the page does not use. `url()` may name only a file of the game.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import tinycss2
from tinycss2.serializer import serialize_identifier, serialize_string_value

from rulewright.diagnostics import Source
from rulewright.render.designs.mistakes import FETCHES_NOTHING, Mistake
from rulewright.render.designs.model import FILE, Rule

PREFIX = "t-"

_ABOVE_THE_PAGE = ":not(#_#_#_)"
"""It matches anything, and outweighs the page's own selectors."""
_OWN_CLASS = FILE * 2
_ELEMENTS = {"html": "card-html", "body": "card-body"}
_UNITS = {"vw": "cqw", "vh": "cqh", "vmin": "cqmin", "vmax": "cqmax", "dvh": "cqh", "dvw": "cqw"}
_MILLIMETRES = {"mm": 1, "cm": 10, "in": 25.4, "pt": 25.4 / 72, "px": 25.4 / 96}
_FETCHING = {"src", "image", "image-set", "-webkit-image-set", "element", "-moz-element"}
_CONDITIONS = ("media", "supports", "container")

Node = Any


def renamed(name: str) -> str:
    return f"data-{PREFIX}{name[5:]}" if name.lower().startswith("data-") else name


def short_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


class Stylesheet:
    """The CSS of one filled template. Its methods raise `Mistake`.

    `locate` gives the name of a picture or font from a file and the address in it, or None to leave it out.
    `read` gives a stylesheet likewise. `size` is that of an `@page` rule, in millimetres.
    """

    def __init__(
        self,
        texts: Iterable[tuple[str, int]],
        template: Source,
        locate: Callable[[Source, str, int], str | None],
        read: Callable[[Source, str, int], Source],
    ) -> None:
        self.size: tuple[float, float] | None = None
        self._template = self._source = template
        self._locate, self._read, self._taken = locate, read, {template.name}
        found = [rule for text, line in texts for rule in self._parsed(text, line, template)]
        faces = (rule for _, rule in found if rule.type == "at-rule" and rule.lower_at_keyword == "font-face")
        self._fonts = {_family(each.value)[1] for rule in faces for each in _named_in(rule, "font-family")} - {""}
        self.inline, self.rules = cache(self._inline), list[Rule]()
        for place, (self._source, rule) in enumerate(found):
            try:
                self.rules.append(_named(self._rule(rule, f"{_OWN_CLASS}{_ABOVE_THE_PAGE} "), place))
            except Mistake as mistake:
                raise mistake if self._source is template else mistake.within(self._source) from None
        self._source = template

    def _inline(self, declarations: str) -> Rule:
        """The rule for a `style` attribute. The element that has it carries the class too."""
        body = self._block(tinycss2.parse_component_value_list(declarations), None)
        return _named(f"{_OWN_CLASS}{_ABOVE_THE_PAGE * 3}{{{body}}}", -1)

    def font_family(self, text: str) -> str:
        return self._families(tinycss2.parse_component_value_list(text))

    def paint(self, text: str) -> str:
        """An attribute of SVG that may name a gradient, a mask or a filter."""
        if "(" in text and FILE in (text := self._value(tinycss2.parse_component_value_list(text))):
            raise Mistake("`url()` can name only a part of the card here, as in `url(#star)`", 1)
        return text

    def _parsed(self, text: str, line: int, source: Source) -> Iterator[tuple[Source, Node]]:
        """The rules of a text that starts on a line, with those that it imports."""
        # Comments are kept within a rule, where they part one token from the next.
        rules = tinycss2.parse_stylesheet("\n" * (line - 1) + text, skip_whitespace=True)
        for rule in (each for each in rules if each.type != "comment"):
            if rule.type != "at-rule" or rule.lower_at_keyword != "import":
                yield source, rule
                continue
            try:
                address = next(filter(None, map(_address, rule.prelude)), "")
                imported = self._read(source, address, rule.source_line)
            except Mistake as mistake:
                raise mistake if source is self._template else mistake.within(source) from None
            if imported.name not in self._taken:
                self._taken.add(imported.name)
                yield from self._parsed(imported.text, 1, imported)

    def _rule(self, rule: Node, scope: str | None, is_nested: bool = False) -> str:
        line = rule.source_line
        if rule.type == "declaration" and (is_nested or scope is None):
            is_font = rule.lower_name in ("font", "font-family") or rule.name.startswith("--")
            if rule.name.startswith("--") or ":" not in rule.value:
                value = self._families(rule.value) if is_font else self._value(rule.value)
                return f"{serialize_identifier(rule.name)}:{value}{'!important' * rule.important};"
            raise Mistake(f"the value of `{rule.name}` runs on into the next", line, "end it with `;`")
        if rule.type == "qualified-rule" and scope is not None:
            selectors = (self._selector(each).strip() for each in _split(rule.prelude))
            # A nested selector is within its parent, unless it says otherwise.
            scoped = (each if is_nested and "&" not in each else scope + each for each in selectors)
            return f"{','.join(scoped)}{{{self._block(rule.content, scope)}}}"
        if rule.type != "at-rule" or scope is None:
            raise Mistake("this is not CSS that can be read", line, "look for a missing `:`, `;` or bracket")
        word = rule.lower_at_keyword
        if word in _CONDITIONS and rule.content is not None:
            inner = "".join(self._rule(each, scope, is_nested) for each in _contents(rule.content))
            return f"@{word}{self._value(rule.prelude)}{{{inner}}}"
        if word == "font-face" and all(
            _family(each.value)[1] in self._fonts for each in _named_in(rule, "font-family")
        ):
            return f"@font-face{{{self._block(rule.content, None)}}}"
        if word == "page":
            for size in _named_in(rule, "size"):
                self.size = _size(size)
        elif word != "charset":
            raise Mistake(f"a card cannot have `@{word}` here", line)
        return ""

    def _block(self, content: Sequence[Node], scope: str | None) -> str:
        return "".join(self._rule(each, scope, is_nested=True) for each in _contents(content))

    def _selector(self, tokens: Sequence[Node]) -> str:
        parts: list[str] = []
        for token in tokens:
            before = parts[-1] if parts else ""
            if token.type == "ident" and before == ".":
                parts.append(serialize_identifier(PREFIX + token.value))
            elif token.type == "ident" and (before, token.lower_value) == (":", "root"):
                parts.append("is(card-html)")
            elif token.type == "ident" and before != ":" and token.lower_value in _ELEMENTS:
                parts.append(_ELEMENTS[token.lower_value])
            elif token.type == "hash":
                parts.append(f":is(#_,.{serialize_identifier(f'{PREFIX}-{token.value}')})")
            elif token.type == "function":
                parts.append(f"{serialize_identifier(token.name)}({self._selector(token.arguments)})")
            elif token == ";":
                raise Mistake("a selector cannot have `;` in it", token.source_line, "look for a missing bracket")
            else:
                parts.append(self._value([token]))
        return "".join(parts)

    def _families(self, tokens: Sequence[Node]) -> str:
        """A list of fonts, with the new names of those that the template brings."""
        parts = []
        for part in _split(tokens):
            before, family = _family(part, self._fonts)
            own = f' "{PREFIX}{short_digest(self._template.name + family)}"'
            parts.append(self._value(before) + own if family in self._fonts else self._value(part))
        return ",".join(parts)

    def _value(self, tokens: Sequence[Node]) -> str:
        return "".join(map(self._token, tokens))

    def _token(self, token: Node) -> str:
        line = token.source_line
        match token.type:
            case "url" | "function" if token.type == "url" or token.lower_name == "url":
                if (address := _address(token)).startswith("#"):
                    return f"var({serialize_identifier(f'--{PREFIX}{address[1:]}')})"
                if address.lower().startswith("data:"):
                    return _without_tags(f'url("{serialize_string_value(address)}")')
                name = self._locate(self._source, address, line)
                return f"url({FILE}{name}{FILE})" if name else "none"
            case "function" if token.lower_name in _FETCHING:
                raise Mistake(f"a card cannot have `{token.name}()`", line, f"write `url()`; {FETCHES_NOTHING}")
            case "function":
                return f"{serialize_identifier(token.name)}({self._value(token.arguments)})"
            case "() block" | "[] block" | "{} block":
                return f"{token.type[0]}{self._value(token.content)}{token.type[1]}"
            case "ident":
                return str(serialize_identifier(renamed(token.value)))
            case "dimension" if token.lower_unit == "rem":
                return f"{16 * token.value:g}px"
            case "dimension" if token.lower_unit in _UNITS:
                return f"{token.representation}{_UNITS[token.lower_unit]}"
            case "error":
                raise Mistake("a bracket or a quote is not matched here", line)
            case "whitespace" | "comment":
                return " "
            case "literal" if token.value in ("/", "\\"):
                return " / " if token.value == "/" else " "  # Lest it end a tag, or start a comment or an escape.
        return _without_tags(token.serialize())


def _without_tags(css: str) -> str:
    """A token that cannot end a `style` element."""
    return css.replace("</", "<\\/")


def _named(css: str, place: int) -> Rule:
    name = f"r{short_digest(f'{place}{css}')}"
    return Rule(place, name, css.replace(_OWN_CLASS, f".{name}"))


def _contents(tokens: Sequence[Node] | None) -> list[Node]:
    return list(tinycss2.parse_blocks_contents(tokens or [], skip_comments=True, skip_whitespace=True))


def _named_in(rule: Node, name: str) -> list[Node]:
    return [each for each in _contents(rule.content) if each.type == "declaration" and each.lower_name == name]


def _split(tokens: Sequence[Node]) -> list[list[Node]]:
    parts: list[list[Node]] = [[]]
    for token in tokens:
        parts.append([]) if token == "," else parts[-1].append(token)
    return parts


def _address(token: Node) -> str:
    if token.type == "function":
        return "".join(map(_address, token.arguments))
    return str(token.value).strip() if token.type in ("url", "string") else ""


def _family(tokens: Sequence[Node], among: set[str] | None = None) -> tuple[Sequence[Node], str]:
    """What comes before the name of a font at the end of a value, and that name: the longest, or one `among` some."""
    for at in range(max(0, len(tokens) - 20), len(tokens)):
        words = [each for each in tokens[at:] if each.type not in ("whitespace", "comment")]
        if all(each.type in ("ident", "string") for each in words):
            name = " ".join(each.value for each in words).lower()
            if among is None or name in among:
                return tokens[:at], name
    return tokens, ""


def _size(declaration: Node) -> tuple[float, float]:
    lengths = [each for each in declaration.value if each.type != "whitespace"]
    sides = [_MILLIMETRES.get(each.lower_unit, 0) * each.value if each.type == "dimension" else 0 for each in lengths]
    if len(sides) not in (1, 2) or not all(10 <= side <= 400 for side in sides):
        message = "a card's size is its width and its height, each from 10 to 400 mm"
        raise Mistake(message, declaration.source_line, "write `size: 70mm 120mm`, for example")
    return round(sides[0], 2), round(sides[-1], 2)
