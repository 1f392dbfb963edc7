"""The one layout of a rules file. It sets spaces, indentation and blank lines, and leaves line breaks to the author."""

import re
from itertools import groupby

from attrs import Factory, define

from rulewright.diagnostics import RulesError, Source, Span, display_width
from rulewright.syntax import tables
from rulewright.syntax.keywords import CONSTANTS
from rulewright.syntax.layout import Line, physical_lines
from rulewright.syntax.parsing import parse_with
from rulewright.syntax.reader import Reader
from rulewright.syntax.tokens import CLOSERS, OPENERS, Token, scan

_INDENT = "    "
_TIGHT_BEFORE = frozenset({",", ";", ":", ".", "..", "?", *OPENERS})
_TIGHT_AFTER = frozenset({".", "..", *CLOSERS})
_VALUE_ENDS = frozenset({"NAME", "NUMBER", "TEXT", "self", *CONSTANTS, *OPENERS})
# One long cell, such as a card's text, does not pad every other row out to its width.
_MAX_COLUMN_WIDTH = 100


@define
class _Output:
    """A line of the result. A row of a table or map has `cells` until its neighbours' widths are known."""

    depth: int = 0
    code: str = ""
    comment: str = ""
    cells: list[str] | None = None
    table: Line | None = None
    is_separator: bool = False
    written_indent: int = 0

    @property
    def is_code(self) -> bool:
        return bool(self.code or self.table)

    @property
    def is_blank(self) -> bool:
        return not self.is_code and not self.comment


def format_source(source: Source) -> str:
    """The text in its standard layout, with the same tree and comments. Raises RulesError for syntax errors."""
    reader = Reader(source)
    _, problems = parse_with(reader)
    if problems:
        raise RulesError(problems)
    lines = _Formatter(reader).lines()
    _place_comments(lines)
    rows: dict[Line, list[_Output]] = {}
    for line in lines:
        if line.table:
            rows.setdefault(line.table, []).append(line)
    for table, its_rows in rows.items():
        _align(its_rows, is_map=table.words[0] == "board")
    return _render(lines)


@define
class _Formatter:
    """Spaces and indents each line, token by token."""

    reader: Reader
    parents: dict[Line, Line] = Factory(dict)
    # For each open bracket, the depth of the line on which it opened.
    brackets: list[int] = Factory(list)
    previous: Token | None = None
    after_sign: bool = False

    def lines(self) -> list[_Output]:
        source = self.reader.source
        self.parents = {child: line for line in self.reader.lines.values() for child in line.children}
        return [self._line(tokens) for tokens in physical_lines(scan(source, 0, len(source.text)))]

    def _line(self, tokens: list[Token]) -> _Output:
        output = _Output()
        if not tokens:
            return output
        text = self.reader.source.text
        output.written_indent = len(text[text.rfind("\n", 0, tokens[0].start) + 1 : tokens[0].start].expandtabs(4))
        if tokens[-1].kind == "COMMENT":
            output.comment = tokens.pop().text.rstrip()
        if self.brackets:
            output.depth = self.brackets[-1] + (not tokens or tokens[0].kind not in OPENERS)
            output.written_indent = -1
        elif tokens:
            line = self.reader.lines[tokens[0].start]
            output.depth, self.previous = self._depth(line), None
            if tokens[0].kind == "ROW":
                self._split_row(output, tokens[0], self.parents[line])
                return output
        output.code = self._join(tokens, output.depth)
        return output

    def _depth(self, line: Line) -> int:
        return self._depth(self.parents[line]) + 1 if line in self.parents else 0

    def _split_row(self, output: _Output, token: Token, table: Line) -> None:
        row = token.span(self.reader.source)
        output.table, output.is_separator = table, tables.is_separator(row)
        if table.words[0] == "board":
            output.cells = [word.text for word in tables.split_words(row)]
        elif not output.is_separator:
            cells = (scan(cell.source, cell.start, cell.end) for cell in tables.split_cells(row))
            output.cells = [_Formatter(self.reader)._join(tokens, 0) for tokens in cells]

    def _join(self, tokens: list[Token], depth: int) -> str:
        pieces: list[str] = []
        for token in tokens:
            if pieces and self._spaced(token):
                pieces.append(" ")
            pieces.append(f'"{token.text[1:-1]}"' if token.kind == "TEXT" else token.text)
            if token.kind in CLOSERS:
                self.brackets.append(depth)
            elif token.kind in OPENERS:
                depth = min(depth, self.brackets.pop())
            self.after_sign = token.kind == "-" and not self._after_value()
            self.previous = token
        return "".join(pieces)

    def _spaced(self, token: Token) -> bool:
        assert self.previous
        if token.text in _TIGHT_BEFORE or self.previous.kind in _TIGHT_AFTER or self.after_sign:
            return False
        return not (token.kind in ("(", "[") and self._after_value())

    def _after_value(self) -> bool:
        """Whether a bracket here would be a call or an index, and a minus a subtraction."""
        last = self.previous
        if last is None or last.kind not in _VALUE_ENDS:
            return False
        if last.start not in self.reader.keywords:
            return True
        # The parser takes these as keywords even where they turn out to be names.
        return last.text in ("set", "bag", "list", "pile") or (last.text == "every" and not self._in_kind(last))

    def _in_kind(self, token: Token) -> bool:
        text = self.reader.source.text
        start = text.rfind("\n", 0, token.start) + 1
        line = self.reader.lines.get(token.start - len(text[start : token.start].lstrip()))
        return line is not None and line.words[0] == "kind" and line.words[3] == "every"


def _place_comments(lines: list[_Output]) -> None:
    """Levels each comment with the code below it, unless it was written as the tail of a block."""
    below = _Output()
    for line in reversed(lines):
        if line.is_code and line.written_indent >= 0:
            below = line
        elif line.comment and not line.is_code and line.written_indent >= 0:
            line.depth = below.depth
            if line.written_indent <= below.written_indent:
                line.written_indent = -1
    open_blocks: list[_Output] = []
    for line in lines:
        if line.written_indent < 0 or line.is_blank:
            continue
        if line.is_code:
            open_blocks[line.depth :] = [line]
        else:
            around = (block.depth for block in open_blocks if block.written_indent <= line.written_indent)
            line.depth = max([line.depth, *around])


def _align(rows: list[_Output], *, is_map: bool) -> None:
    filled = [row.cells or [] for row in rows if not row.is_separator]
    widths = [
        max([1, *(width for width in map(display_width, column) if width <= _MAX_COLUMN_WIDTH)])
        for column in zip(*filled, strict=True)
    ]
    separator = ["-" * (sum(widths) + len(widths) - 1)] if is_map else ["-" * width for width in widths]
    for row in rows:
        cells = zip(row.cells or [], widths, strict=False)
        padded = (
            separator if row.is_separator else [cell + " " * (width - display_width(cell)) for cell, width in cells]
        )
        row.code = f"| {(' ' if is_map else ' | ').join(padded)} |"


def _render(lines: list[_Output]) -> str:
    """Joins the lines, with blank ones shrunk to one and the comments of neighbours aligned."""
    paragraphs = []
    for is_blank, paragraph in groupby(lines, key=lambda line: line.is_blank):
        if is_blank:
            continue
        texts: list[str] = []
        for is_remarked, group in groupby(paragraph, key=lambda line: bool(line.code and line.comment)):
            run = [(_INDENT * line.depth + line.code, line.comment) for line in group]
            column = max(
                (display_width(code) for code, _ in run if display_width(code) <= _MAX_COLUMN_WIDTH), default=0
            )
            for code, comment in run:
                texts.append(code + " " * (max(0, column - display_width(code)) + 2) * is_remarked + comment + "\n")
        paragraphs.append("".join(texts))
    return "\n".join(paragraphs)


def on_one_line(span: Span) -> str:
    """A part of a file without its comments and line breaks."""
    text = re.sub(r'("(?:\\.|[^"\\])*")|#.*', lambda found: found[1] or "", span.text)
    return re.sub(r"(?<=[(\[{]) *\n\s*|\s*\n\s*(?=[)\]}])|(\s*\n\s*)", lambda found: " " * bool(found[1]), text)


def quoted_text(text: str) -> str:
    """A text as a rules file writes it."""
    return '"' + re.sub(r'["\\{}]', r"\\\g<0>", text) + '"'
