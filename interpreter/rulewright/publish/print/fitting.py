"""Fits a face into a box of a fixed size, by choosing the size of its type.

A printed page runs no script and its fonts are not known, so text is measured as if in the widest usual font.
"""

from collections.abc import Callable, Iterable
from unicodedata import east_asian_width

from rulewright.render.drawing.faces import designs_of, draw_face, face_of
from rulewright.render.drawing.markup import Content, Element, element
from rulewright.render.look.components import Components
from rulewright.render.model import Face, Fact

_WIDTHS = {**dict.fromkeys("ijl.,:;'| ", 0.33), **dict.fromkeys("Ifrt!()-", 0.42), **dict.fromkeys("mwMW@%+=<>#&", 1.0)}
_BOLD = 1.16
_SMALLEST = 0.02


def fitted(components: Components, face: Face, form: str, width: float, height: float, *more: Content) -> Element:
    """A `card` or `tile` of so many millimetres. Whatever is `more` gets the lower two fifths of it."""
    if designs_of(components).of(face):
        box = {"--width": width, "--height": height, "--type": min(width, height) / 14}
        return element("div.fitted", box, draw_face(components, face, form, None, (), *more))
    across = 7.2 if face.rank and form == "card" else 10.5 if form == "card" else 7
    type_size = min(width / across, height / 4.5)
    room, depth = width / type_size - 0.2, height / type_size * (0.6 if more else 1) - 0.4
    # These figures follow the paddings and font sizes of `drawing.css`.
    large = 1.15 if form == "tile" else 1
    words, beside = face.title.split(), 0.9 + (0 if face.cost is None else 0.9 + 0.75 * len(str(face.cost)))
    line = room / large - beside

    def title_height(scale: float) -> float:
        return large * (0.4 + max(1.35, 1.2 * _lines(_widths(words, _BOLD * scale), line, 0.4 * scale)))

    longest = max(_widths(words, _BOLD), default=0)
    has_body = face.facts or face.text or face.picture or face.shapes
    limit = max(depth * (0.3 if has_body else 0.6 if form == "card" else 1), title_height(_SMALLEST))
    heading = _largest(lambda scale: longest * scale <= line and title_height(scale) <= limit)
    depth -= title_height(heading) + (max(3, 0.35 * depth) if face.picture else 0)
    depth -= max(3, 0.45 * depth) if face.shapes else 0
    body = _largest(lambda scale: _body_height(components, face, room, scale) <= depth)
    sizes = {"--width": width, "--height": height, "--type": type_size, "--heading": heading, "--body": body}
    return element("div.fitted", sizes, draw_face(components, face, form, None, (), *more))


def _largest(fits: Callable[[float], bool]) -> float:
    return next((percent / 100 for percent in range(100, 2, -2) if fits(percent / 100)), _SMALLEST)


def _body_height(components: Components, face: Face, room: float, scale: float) -> float:
    small, large = 0.82 * scale, 0.88 * scale
    paragraphs = (
        0.5 + 1.2 * sum(_lines(_widths(line.split()), room / small - 1.1, 0.33) for line in text.split("\n"))
        for text in face.text
    )
    facts = [fact for fact in face.facts if not fact.value.is_blank]
    rows = [list(_parts(components, fact)) for fact in facts]
    line = room / large - 1
    if any(width > line for row in rows for width in row):
        return float("inf")  # A chip cannot be broken.
    return small * sum(paragraphs) + large * (0.5 * bool(rows) + sum(0.1 + 1.5 * _lines(r, line, 0.35) for r in rows))


def _parts(components: Components, fact: Fact) -> Iterable[float]:
    yield from _widths([fact.label])
    for token in fact.value.tokens:
        face = face_of(components, token)
        text = (face.title if face else token.label) + (f"__{token.copies}" if token.copies > 1 else "")
        yield sum(_widths([text], 0.92 if face else _BOLD)) + 1.1 * bool(face)


def _widths(words: Iterable[str], scale: float = 1) -> list[float]:
    return [scale * sum(map(_width, word)) for word in words]


def _width(letter: str) -> float:
    if not letter.isascii():
        return 1.2 if east_asian_width(letter) in "WF" or not letter.isalpha() else 0.8
    return _WIDTHS.get(letter, 0.78 if letter.isupper() else 0.64)


def _lines(widths: Iterable[float], line: float, gap: float) -> int:
    """How many lines some words take. One that is longer than a line is broken."""
    lines, used, line = 1, -gap, max(line, 1)
    for width in widths:
        if used > 0 and used + gap + width > line:
            lines, used = lines + 1, -gap
        used += gap + width
        while used > line:
            lines, used = lines + 1, used - max(line - 1, 0.5)
    return lines


def lines_taken(text: str, line: float) -> int:
    """How many lines a text takes, if one is so many times the size of its type."""
    return _lines(_widths(text.split()), line, 0.33)
