"""Lines of text, fitted to the width of a terminal, so that a turn's height is known before it is shown."""

from collections.abc import Iterable, Sequence

from rich.columns import Columns
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

Block = list[Text]

GUTTER = 3
MEASURER = Console(width=10_000, color_system=None)


def width_of(block: Iterable[Text]) -> int:
    return max((line.cell_len for line in block), default=0)


def wrapped(text: Text, width: int, lead: Text | str = "") -> Block:
    """Wraps a text. The first line starts with `lead`, and the others hang beneath what follows it."""
    lead = Text(lead) if isinstance(lead, str) else lead
    if lead.cell_len > width * 2 // 3:
        return [*wrapped(lead, width), *(wrapped(text, width, "  ") if text and width > 4 else [])]
    lines = text.wrap(MEASURER, max(1, width - lead.cell_len), overflow="fold")
    return _trimmed([(Text(" " * lead.cell_len) if at else lead) + line for at, line in enumerate(lines)])


def clipped(block: Block, most: int, width: int) -> Block:
    if len(block) <= most:
        return block
    last = block[most - 1].copy()
    last.truncate(width - 2)
    return [*block[: most - 1], last + " …"]


def flowed(items: Iterable[Text], width: int, gap: int = 1) -> Block:
    """Fills each line with as many whole items as fit."""
    lines: Block = []
    for item in items:
        if lines and lines[-1].cell_len + gap + item.cell_len <= width:
            lines[-1] = lines[-1] + " " * gap + item
        else:
            lines += wrapped(item, width) if item.cell_len > width else [item]
    return lines


def in_columns(items: Sequence[Text], width: int) -> Block:
    return _lines(Columns(items, padding=(0, GUTTER), equal=True), width)


def indented(block: Block) -> Block:
    return [Text("  ") + line for line in block]


def table(rows: Sequence[Sequence[Text]], width: int) -> Block:
    grid = Table.grid(padding=(0, 2))
    for column in range(len(rows[0])):
        grid.add_column(overflow="fold", no_wrap=not column and width_of(row[0] for row in rows) <= width // 3)
    for row in rows:
        grid.add_row(*row)
    return _lines(grid, width)


def shelved(blocks: Iterable[Block], width: int) -> list[Block]:
    """Puts each block beside or beneath an earlier one where there is room, and else on a new shelf."""
    shelves: list[list[Block]] = []
    for block in filter(None, blocks):
        if not any(_fit(block, shelf, width) for shelf in shelves):
            shelves.append([block])
    return [_joined(shelf) for shelf in shelves]


def _fit(block: Block, shelf: list[Block], width: int) -> bool:
    spare = width - sum(width_of(column) + GUTTER for column in shelf)
    for at, column in enumerate(shelf):
        low_enough = len(column) + 1 + len(block) <= max(map(len, shelf)) + (2 if at else 0)
        if low_enough and width_of(block) - width_of(column) <= spare + GUTTER:
            shelf[at] = [*column, Text(), *block]
            return True
    if width_of(block) <= spare:
        shelf.append(block)
    return width_of(block) <= spare


def _joined(shelf: list[Block]) -> Block:
    lines, start = [Text() for _ in max(shelf, key=len)], 0
    for column in shelf:
        for line, part in zip(lines, column, strict=False):
            line.append(" " * (start - line.cell_len)).append_text(part)
        start += width_of(column) + GUTTER
    return _trimmed(lines)


def _lines(laid_out: RenderableType, width: int) -> Block:
    lines = MEASURER.render_lines(laid_out, MEASURER.options.update_width(width), pad=False)
    return _trimmed([Text.assemble(*((part.text, part.style or "") for part in line)) for line in lines])


def _trimmed(block: Block) -> Block:
    for line in block:
        line.rstrip()
    return block
