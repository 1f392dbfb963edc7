"""The parser, the syntax tree and the formatter."""

from rulewright.syntax import tree
from rulewright.syntax.decoding import decode, normalise
from rulewright.syntax.formatter import format_source, quoted_text
from rulewright.syntax.limits import MAX_BYTES
from rulewright.syntax.parsing import (
    parse,
    parse_cell_expression,
    parse_cell_statements,
    parse_expression,
    parse_statements,
)
from rulewright.syntax.spreadsheets import column_letters, name_from_text, parse_csv

__all__ = [
    "MAX_BYTES",
    "column_letters",
    "decode",
    "format_source",
    "name_from_text",
    "normalise",
    "parse",
    "parse_cell_expression",
    "parse_cell_statements",
    "parse_csv",
    "parse_expression",
    "parse_statements",
    "quoted_text",
    "tree",
]
