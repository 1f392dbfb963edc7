"""The parser, the syntax tree and the formatter."""

from rulewright.syntax import tree
from rulewright.syntax.decoding import decode, normalise
from rulewright.syntax.formatter import format_source, on_one_line, quoted_text
from rulewright.syntax.limits import MAX_BYTES, MAX_WORKBOOK_BYTES
from rulewright.syntax.parsing import (
    parse,
    parse_cell_expression,
    parse_cell_statements,
    parse_expression,
    parse_header,
    parse_statements,
)

__all__ = [
    "MAX_BYTES",
    "MAX_WORKBOOK_BYTES",
    "decode",
    "format_source",
    "normalise",
    "on_one_line",
    "parse",
    "parse_cell_expression",
    "parse_cell_statements",
    "parse_expression",
    "parse_header",
    "parse_statements",
    "quoted_text",
    "tree",
]
