"""The parser, the syntax tree and the formatter."""

from rulewright.syntax import tree
from rulewright.syntax.cell_text import name_from_text
from rulewright.syntax.decoding import SPREADSHEET_SUFFIXES, decode, is_spreadsheet, is_workbook, normalise
from rulewright.syntax.formatter import format_source, quoted_text
from rulewright.syntax.limits import MAX_BYTES, MAX_WORKBOOK_BYTES
from rulewright.syntax.parsing import (
    parse,
    parse_cell_expression,
    parse_cell_statements,
    parse_expression,
    parse_statements,
)
from rulewright.syntax.spreadsheets import column_letters, line_for, parse_csv, select_sheet
from rulewright.syntax.workbooks import decode_workbook, sheets_of, without_other_sheets

__all__ = [
    "MAX_BYTES",
    "MAX_WORKBOOK_BYTES",
    "SPREADSHEET_SUFFIXES",
    "column_letters",
    "decode",
    "decode_workbook",
    "format_source",
    "is_spreadsheet",
    "is_workbook",
    "line_for",
    "name_from_text",
    "normalise",
    "parse",
    "parse_cell_expression",
    "parse_cell_statements",
    "parse_csv",
    "parse_expression",
    "parse_statements",
    "quoted_text",
    "select_sheet",
    "sheets_of",
    "tree",
    "without_other_sheets",
]
