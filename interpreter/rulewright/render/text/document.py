"""Rulebooks and reports as data, apart from how they are drawn. `changed` is true of what a variant made different."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, Literal, TypeVar

from attrs import field, frozen

from rulewright.graph.types import Grid
from rulewright.render.drawing.markup import Element
from rulewright.render.text import english
from rulewright.session.game import Game

EARLIER = "The earlier version:"

Part = TypeVar("Part", covariant=True)


@frozen
class Paragraph:
    text: str
    changed: bool = False


@frozen
class Line:
    """An item of a list. The `remark` is set apart, in smaller voice."""

    text: str
    inner: Sequence["Line"] = ()
    remark: str = ""
    changed: bool = False


@frozen
class BulletList:
    """A bulleted list. A `folded` one says exactly what the paragraphs above it say in short."""

    caption: str
    lines: Sequence[Line]
    folded: bool = False


@frozen
class TableCell:
    """A table's text, `marked` if it has changed. The `aside` is quieter: an interval, or what a name means.

    One that names a single copy of a thing has in `copy_of` that thing's name, and which copy it is.
    """

    text: str
    aside: str = ""
    marked: bool = False
    copy_of: tuple[str, int] | None = None


@frozen
class TextTable:
    """Rows of cells, each named by its first. A brief report shows only the rows in `brief`, if that is given."""

    headings: Sequence[str]
    rows: Sequence[Sequence[TableCell]]
    brief: Sequence[int] | None = None
    ordered: bool = False
    """Whether the whole table keeps its order, rather than begin with the brief rows."""

    @staticmethod
    def of_texts(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> "TextTable":
        return TextTable(list(headings), [list(map(TableCell, row)) for row in rows])

    @property
    def brief_rows(self) -> Sequence[Sequence[TableCell]]:
        return self.rows if self.brief is None else [self.rows[at] for at in self.brief]


@frozen
class Figure:
    drawing: Element
    caption: str = ""
    changed: bool = False


@frozen
class Gallery:
    """Drawings, which only a page can show. They repeat what the entry says, so no two galleries count as different."""

    figures: Sequence[Figure] = field(eq=False)


@frozen
class BoardDiagram:
    """An empty board, with each cell's name and ground for plain text, and its `drawing` for a page."""

    grid: Grid
    cells: Sequence[str]
    drawing: Element | None = field(default=None, eq=False)


Block = Paragraph | BulletList | TextTable | Gallery | BoardDiagram


@frozen
class Article:
    """One thing in a game, under a heading. The same thing has the same `key` in a game and in its variants.

    `former` is what the base game has instead, and `affected_by` links to changed entries that this one relies on.
    """

    key: str
    title: str
    blocks: Sequence[Block]
    within: str | None = None
    mark: Literal["New", "Changed", "Removed"] | None = None
    former: tuple[Block, ...] = ()
    affected_by: tuple[str, ...] = ()


@frozen
class Section(Generic[Part]):
    """A rulebook's entries, or a report's tables and charts, under a heading."""

    title: str
    parts: Sequence[Part]
    note: str = ""


@frozen
class Document:
    """`game` is where the pictures of its drawings are found."""

    title: str
    opening: Sequence[Block]
    sections: Sequence[Section[Article]]
    game: Game | None = field(default=None, eq=False)

    @property
    def entries(self) -> dict[str, Article]:
        return {entry.key: entry for section in self.sections for entry in section.parts}


def prose(*docs: str) -> list[Block]:
    return [Paragraph(text) for doc in docs for text in english.paragraphs(doc)]


def texts(*parts: Block | Line) -> Iterator[str]:
    for part in parts:
        match part:
            case Paragraph(text):
                yield text
            case Line(text, inner):
                yield text
                yield from texts(*inner)
            case BulletList(_, lines):
                yield from texts(*lines)
            case TextTable(_, rows):
                yield from (cell.text for row in rows for cell in row)


def links(*blocks: Block) -> list[str]:
    """The keys of the entries that are linked to, each once."""
    return list(dict.fromkeys(key for text in texts(*blocks) for _, key in english.runs(text) if key and ":" in key))
