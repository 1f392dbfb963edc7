"""A rulebook as GitHub's Markdown. Whatever an author wrote stays text."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape

from rulewright.diagnostics import series
from rulewright.graph.topology import COLUMN_WIDTH
from rulewright.render.text.document import (
    Article,
    Block,
    BoardDiagram,
    BulletList,
    Document,
    Line,
    Paragraph,
    TableCell,
    TextTable,
)
from rulewright.render.text.english import ALIAS, CODE, STRONG, plain, runs

_SPECIAL = re.compile(r"[\\`*<\[\]|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|#+$|!$")
_OPENS_BLOCK = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+#>=])")
_CHANGED = " **(changed)**"


def to_markdown(document: Document) -> str:
    return "\n\n".join(_MarkdownWriter(document).parts()) + "\n"


def escaped(text: str) -> str:
    return _SPECIAL.sub(lambda found: "".join(f"\\{letter}" for letter in found[0]), text)


def _heading(entry: Article) -> str:
    return f"{entry.title} ({entry.mark.lower()})" if entry.mark else entry.title


class _MarkdownWriter:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.anchors: dict[str, str] = {}
        headings = [("", document.title)]
        for section in document.sections:
            headings += [("", section.title), *((entry.key, _heading(entry)) for entry in section.parts)]
        # These are the anchors that GitHub and most other readers give to headings.
        used: Counter[str] = Counter()
        for key, heading in headings:
            slug = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            self.anchors[key] = f"{slug}-{used[slug]}" if used[slug] else slug
            used[slug] += 1

    def parts(self) -> Iterator[str]:
        yield f"# {escaped(self.document.title)}"
        yield from self.blocks(self.document.opening)
        for section in self.document.sections:
            yield from [f"## {section.title}"] if section.title else []
            for entry in section.parts:
                yield f"{'####' if entry.within else '###'} {escaped(_heading(entry))}"
                yield from self.blocks(entry.blocks)
                if entry.affected_by:
                    yield f"**See the change to** {self.text(series(entry.affected_by))}."
                if entry.former:
                    quoted = "\n\n".join(["In the base game:", *self.blocks(entry.former)])
                    yield "\n".join(f"> {line}".rstrip() for line in quoted.split("\n"))

    def text(self, text: str) -> str:
        return _OPENS_BLOCK.sub(r"\1\\\2", "".join(self.run(label, key) for label, key in runs(text)))

    def run(self, label: str, key: str | None) -> str:
        if key in (CODE, ALIAS):
            ticks = "`" * (1 + max(map(len, re.findall("`+", label)), default=0))
            return f"{ticks} {label} {ticks}" if "`" in label else f"`{label}`"
        if key == STRONG:
            return f"**{escaped(label)}**"
        return f"[{escaped(label)}](#{self.anchors[key]})" if key and key in self.anchors else escaped(label)

    def blocks(self, blocks: Iterable[Block]) -> Iterator[str]:
        for block in blocks:
            match block:
                case Paragraph(text, changed):
                    yield self.text(text) + _CHANGED * changed
                case BulletList(caption, lines, folded=True):
                    yield f"<details><summary>{escape(plain(caption))}</summary>"
                    yield "\n".join(self.lines(lines, ""))
                    yield "</details>"
                case BulletList(caption, lines):
                    if caption:
                        yield f"*{self.text(caption)}:*"
                    yield "\n".join(self.lines(lines, ""))
                case TextTable(headings, rows):
                    yield _table([list(map(self.text, headings)), *(list(map(self.cell, row)) for row in rows)])
                case BoardDiagram():
                    yield _picture(block)

    def cell(self, cell: TableCell) -> str:
        text = re.sub(r"(?<!\\)\|", r"\\|", self.text(cell.text))  # Even in code, a bar would end the cell.
        return f"**{text}**" if cell.marked and text else text

    def lines(self, lines: Iterable[Line], indent: str) -> Iterator[str]:
        for line in lines:
            remark = f" *{self.text(line.remark)}*" if line.remark else ""
            yield f"{indent}- {self.text(line.text)}{remark}{_CHANGED * line.changed}"
            yield from self.lines(line.inner, indent + "  ")


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [min(max(3, *map(len, column)), 40) for column in zip(*rows, strict=True)]
    ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in ruled)


def _picture(board: BoardDiagram) -> str:
    """The cells' names and grounds, with each row shifted as its tiling has it."""
    grid, (lean, _) = board.grid, board.grid.topology.tiling.row_step
    texts = (cell.strip().replace("`", "'") for cell in board.cells)
    labels = dict(zip(grid.cells, texts, strict=True))
    width = (max(map(len, labels.values()), default=0) + 3) // 2 * 2
    lines = [
        " " * (lean * (row - grid.rows) * width // COLUMN_WIDTH)
        + "".join(labels.get((column, row), "").ljust(width) for column in range(1, grid.columns + 1))
        for row in range(grid.rows, 0, -1)
    ]
    return "```text\n" + textwrap.dedent("\n".join(map(str.rstrip, lines))) + "\n```"
