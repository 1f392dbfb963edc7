"""A player aid: the most of a rulebook that fits on one page.

The page runs no script, so its text is measured here, as if in the widest usual font. The figures follow the styles
of `aid.html.jinja`.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum, auto

from attrs import evolve

from rulewright.diagnostics import player_counts, series
from rulewright.publish.print.fitting import lines_taken
from rulewright.publish.rulebook.book import rulebook
from rulewright.render.text import english
from rulewright.render.text.document import (
    Article,
    Block,
    BulletList,
    Document,
    Line,
    Paragraph,
    Section,
    TextTable,
    prose,
)
from rulewright.session.game import Game

_HEIGHT, _COLUMN = 700, 250
"""In points, of each of the two columns. They fit both A4 and US Letter."""
_SIZES = (12, 11, 10, 9.5, 9, 8.5, 8, 7.5)
"""Of the type, in points."""
_MAX_ROWS, _MAX_COLUMNS, _MAX_NAMED, _MAX_PARTS = 14, 6, 24, 60


class _Detail(IntEnum):
    WHOLE = auto()
    SHORT_PHASES = auto()  # No phase has its steps, and one with actions has only its first sentence.
    SHORT = auto()  # Everything has only its first sentence.
    NAMES = auto()


def player_aid(game: Game) -> Document:
    """The goal, each phase with its actions, and who wins; then whichever tables and abilities there is room for."""
    book = rulebook(game)
    title = english.one_line(book.title)[:100]
    for detail in _Detail:
        aid = Document(title, list(_opening(game, detail)), [Section("", list(_course(book, detail)))])
        if type_size(aid):
            break
    parts = list(aid.sections[0].parts)

    def with_parts(entries: Sequence[Article]) -> Document:
        return evolve(aid, sections=[Section("", entries)])

    if not type_size(aid):
        note = Article("more", "And more", [Paragraph("The rest of the course of play is in the rulebook.")])
        kept = next(
            n
            for n in reversed(range(min(len(parts), _MAX_PARTS)))
            if not n or type_size(with_parts([*parts[:n], note, parts[-1]]))
        )
        return with_parts([*parts[:kept], note, parts[-1]])
    for extra in _references(book):
        parts += [extra] if type_size(with_parts([*parts, extra])) else []
    return with_parts(parts)


def _opening(game: Game, detail: _Detail) -> Iterator[Block]:
    goal = _told(prose(game.graph.doc)[:1], detail >= _Detail.SHORT)
    yield Paragraph(f"For {player_counts(game.players, game.players)}. {goal}".strip())


def _told(blocks: Sequence[Block], briefly: bool) -> str:
    text = " ".join(each.text for each in blocks if isinstance(each, Paragraph))
    return english.first_sentence(text, 200) if briefly else text


def _steps(entry: Article, detail: _Detail) -> list[Line]:
    """The steps that no words of the author's stand in for."""
    lists = (each for each in entry.blocks if isinstance(each, BulletList) and not each.folded)
    return [line for each in lists for line in each.lines] if detail < _Detail.SHORT or entry.key == "winning" else []


def _course(book: Document, detail: _Detail) -> Iterator[Article]:
    entries = [each for each in book.entries.values() if each.mark != "Removed"]
    for entry in (each for each in entries if each.key.startswith(("phase:", "glance", "winning"))):
        actions = [each for each in entries if each.within == entry.key]
        said = _told(entry.blocks, detail >= (_Detail.SHORT_PHASES if actions else _Detail.SHORT))
        is_outlined = detail > _Detail.WHOLE or (entry.key == "phase:main" and "glance" in book.entries)
        lines = [] if is_outlined and entry.key.startswith("phase:") else _steps(entry, detail)
        if detail is _Detail.NAMES and actions:
            said = f"{series((each.title for each in actions), 'or', _MAX_NAMED)}."
        else:
            lines += [_named(each, detail) for each in actions]
        blocks: list[Block] = [Paragraph(said)] if said else []
        if said or lines:
            yield Article(entry.key, entry.title, blocks + [BulletList("", lines)] * bool(lines))


def _named(entry: Article, detail: _Detail) -> Line:
    said = _told(entry.blocks, detail >= _Detail.SHORT)
    return Line(english.link(entry.title, english.STRONG) + f": {said}" * bool(said), _steps(entry, detail))


def _references(book: Document) -> Iterator[Article]:
    """The small tables, and then the texts of the members of each kind."""
    entries = [each for each in book.entries.values() if each.mark != "Removed"]
    kinds = (each for each in entries if each.key.startswith("kind:"))
    for entry, table in ((each, table) for each in kinds for table in each.blocks if isinstance(table, TextTable)):
        if len(table.rows) <= _MAX_ROWS and 2 < len(table.headings) <= _MAX_COLUMNS:
            yield Article(entry.key, entry.title, [table])
    abilities: dict[str, list[Line]] = {}
    for entry in (each for each in entries if each.key.startswith("member:")):
        abilities.setdefault(entry.key.removeprefix("member:").partition(".")[0], []).append(
            _named(entry, _Detail.WHOLE)
        )
    for kind, lines in abilities.items():
        yield Article(f"members:{kind}", english.capital(english.plural(english.noun(kind))), [BulletList("", lines)])


def type_size(aid: Document) -> float | None:
    """The largest size of type in which an aid fits its page, if any."""
    return next((size for size in _SIZES if _fits(aid, _COLUMN / size, _HEIGHT / size)), None)


def shares(table: TextTable) -> list[float]:
    """Each column's share of a table's width, by its longest text."""
    columns = zip(table.headings, *([cell.text for cell in row] for row in table.rows), strict=True)
    lengths = [min(max(map(len, column)), 28) + 3 for column in columns]
    return [each / sum(lengths) for each in lengths]


def _fits(aid: Document, width: float, height: float) -> bool:
    """Fills the columns with parts that cannot be broken. All lengths are in units of the type's size."""

    def lines(text: str, room: float = width) -> float:
        return 1.25 * lines_taken(english.plain(text), room)

    def heights(part: Block | Line, room: float = width) -> list[float]:
        if isinstance(part, BulletList):
            return [each for line in part.lines for each in heights(line, room - 1)]
        if isinstance(part, Paragraph | Line):
            inner = heights(BulletList("", part.inner), room) if isinstance(part, Line) else []
            return [0.25 + lines(part.text, room), *inner]
        assert isinstance(part, TextTable)
        rooms = [width * share / 0.9 - 0.4 for share in shares(part)]
        rows = [part.headings, *([cell.text for cell in row] for row in part.rows)]
        return [sum(0.9 * max(map(lines, row, rooms)) + 0.15 for row in rows)]

    parts = [1.8 * lines(aid.title, width / 2.1) + sum(sum(heights(each)) for each in aid.opening)]
    for entry in aid.entries.values():
        first, *others = [each for block in entry.blocks for each in heights(block)] or [0]
        parts += [0.9 + 1.1 * lines(entry.title, width / 1.3) + first, *others]
    columns, used = 1, 0.0
    for part in parts:
        columns, used = (columns, used + part) if used + part <= height else (columns + 1, part)
    return columns <= 2 and max(parts) <= height
