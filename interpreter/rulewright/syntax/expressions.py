"""Builds expressions and types from Lark's parse tree."""

import re
from typing import Any, Literal, NamedTuple, NoReturn, cast

import lark

from rulewright.diagnostics import Problem, RulesError, Span
from rulewright.syntax import tree
from rulewright.syntax.keywords import CONSTANTS, RESERVED
from rulewright.syntax.limits import MAX_EXPRESSION_DEPTH, MAX_NUMBER
from rulewright.syntax.reader import ParseTree, Reader
from rulewright.syntax.tokens import is_name

# Rules that only choose between words, and are built as those words.
_WORDS = frozenset(
    {
        *("valued", "acting", "ordering", "moment", "secret", "hex", "parts", "shape", "assigner", "jumper", "mover"),
        *("comparer", "none_test", "adder", "multiplier", "row_verb"),
    }
)
# Rules that are built as a tuple of their parts.
_GROUPS = frozenset({"pair", "keys", "names", "rows", "parameters", "no_block", "subjects", "subject"})
# Rules whose node has, as its last field, all the parts that are left.
_OPEN_ENDED = frozenset({"index", "call", "ability_call", "counts", "show"})
_ESCAPE = re.compile(r"\\(.)")
_ESCAPE_OR_BRACE = re.compile(r"\\.|[{}]")
_PLAIN_ITEM = re.compile(r"\s*+(\w++)\s*+(?::\s*+(\w++)\s*+)?(?:,|$)")


class Quoted(NamedTuple):
    """A text in which braces mean nothing: a title, a path or a move."""

    text: str
    span: Span


Loops = tuple[tuple[tree.Clause, ...], tuple[tree.Expression, ...]]
"""A comprehension's clauses, and its sorting keys."""


def refuse(code: str, message: str, span: Span, hint: str) -> NoReturn:
    raise RulesError([Problem(code, message, span, hint)])


class ExpressionBuilder:
    """Builds each rule with the method of its name, or else as the node of its name from its parts.

    It raises `RulesError` for what the grammar allows and the language does not.
    """

    def __init__(self, reader: Reader, within: Span | None = None) -> None:
        """Makes a builder whose nodes all have the span `within`, if that is given."""
        self.reader = reader
        self.source = reader.source
        self._within = within
        self._depth = 0

    def span(self, start: int, end: int) -> Span:
        return self._within or Span(self.source, start, end)

    def span_of(self, parsed: ParseTree) -> Span:
        return self.span(0, 0) if parsed.meta.empty else self.span(parsed.meta.start_pos, parsed.meta.end_pos)

    def build(self, parsed: ParseTree | lark.Token | None) -> Any:
        if not isinstance(parsed, lark.Tree):
            return parsed
        if parsed.data in _WORDS:
            return " ".join(map(str, parsed.children))
        # Each loop of a comprehension runs inside the one before.
        levels = len(parsed.children) - 1 if parsed.data == "loops" else 1
        self._depth += levels
        try:
            if self._depth > MAX_EXPRESSION_DEPTH:
                message = f"this is nested or chained more than {MAX_EXPRESSION_DEPTH} deep"
                refuse("too-deep", message, self.span_of(parsed), "give parts of it names, with `let` or `rule`")
            return self.assemble(parsed)
        finally:
            self._depth -= levels

    def assemble(self, parsed: ParseTree) -> Any:
        parts = [self.build(child) for child in parsed.children]
        if parsed.data in _GROUPS:
            return tuple(parts)
        span = self.span_of(parsed)
        if method := getattr(self, parsed.data, None):
            return method(span, *parts)
        node = getattr(tree, parsed.data.title().replace("_", ""))
        if parsed.data in _OPEN_ENDED:
            last = len(node.__match_args__) - 1
            parts[last:] = [tuple(parts[last:])]
        if issubclass(node, tree.Declared):
            return node(*parts, span=span, doc=self.doc(span))
        return node(*parts, span=span)

    def doc(self, span: Span) -> str:
        line = self.reader.lines.get(span.start)
        return line.doc if line else ""

    def read_expression(self, start: int, end: int, *, explain: bool = True) -> tree.Expression:
        """The expression in part of the source. Most cells of a large table are too plain to need the parser."""
        plain = self._plain_value(start, end) or self._plain_collection(start, end)
        if plain:
            self.reader.budget.spend(1, plain.span)
            return plain
        return cast(tree.Expression, self.build(self.reader.read_fragment("expression", start, end, explain=explain)))

    def _plain_value(self, start: int, end: int) -> tree.Expression | None:
        text = self.source.text[start:end]
        if text in CONSTANTS:
            return self.constant(self.span(start, end), text)
        if text.isascii() and text.isdigit():
            return self.number(self.span(start, end), text)
        return self.name(self.span(start, end), text) if is_name(text) and text not in RESERVED else None

    def _plain_collection(self, start: int, end: int) -> tree.Expression | None:
        text = self.source.text
        if end - start < 2 or text[start] + text[end - 1] not in ("{}", "[]"):
            return None
        items, counts, at = [], [], start + 1
        while at < end - 1:
            match = _PLAIN_ITEM.match(text, at, end - 1)
            item = self._plain_value(*match.span(1)) if match else None
            if not match or not item:
                return None
            self.reader.budget.spend(1, item.span)
            items.append(item)
            if match[2]:
                count = self._plain_value(*match.span(2))
                if not count:
                    return None
                counts.append(count)
            at = match.end()
        span = self.span(start, end)
        if not counts:
            return self.set_items(span, *items) if text[start] == "{" else self.list_items(span, *items)
        is_bag = text[start] == "{" and len(counts) == len(items)
        return tree.Counts(tuple(zip(items, counts, strict=True)), span=span) if is_bag else None

    # Single tokens

    def name(self, span: Span, token: str) -> tree.Name:
        return tree.Name(str(token), span=span)

    def constant(self, span: Span, token: str) -> tree.Keyword:
        return tree.Keyword(cast(Any, str(token)), span=span)

    def number(self, span: Span, token: str) -> tree.Number:
        digits = token.lstrip("0") or "0"
        if len(digits) > len(str(MAX_NUMBER)) or int(digits) > MAX_NUMBER:
            refuse("bad-number", "this number is too large", span, f"the largest is {MAX_NUMBER - 1}")
        return tree.Number(int(digits), span=span)

    def quoted(self, span: Span, token: str) -> Quoted:
        return Quoted(_ESCAPE.sub(r"\1", token[1:-1]), span)

    def text(self, span: Span, token: lark.Token) -> tree.Text:
        text = self.source.text
        at, end = cast(int, token.start_pos) + 1, cast(int, token.end_pos) - 1
        parts: list[str | tree.Expression] = []
        depth = 0
        for mark in _ESCAPE_OR_BRACE.finditer(text, at, end):
            if mark[0] == "{":
                depth += 1
                if depth == 1:
                    parts.append(_ESCAPE.sub(r"\1", text[at : mark.start()]))
                    at = mark.start()
            elif mark[0] == "}" and depth:
                depth -= 1
                if depth == 0:
                    parts.append(self._inserted(at, mark.end()))
                    at = mark.end()
        if depth:
            hint = "close it with `}`, or write `\\{` for a plain brace"
            refuse("unclosed", "this `{` in a text is never closed", self.span(at, at + 1), hint)
        parts.append(_ESCAPE.sub(r"\1", text[at:end]))
        return tree.Text(tuple(part for part in parts if part != ""), span=span)

    def _inserted(self, start: int, end: int) -> tree.Expression:
        inside = self.source.text[start + 1 : end - 1]
        if not inside.strip() or "#" in inside:
            hint = "put a value in them, or write `\\{` for a plain brace"
            refuse("syntax", "braces in a text show a value, and these hold none", self.span(start, end), hint)
        return self.read_expression(start + 1, end - 1)

    # Operators

    def conditional(
        self, span: Span, then: tree.Expression, condition: tree.Expression, otherwise: tree.Expression
    ) -> tree.Conditional:
        return tree.Conditional(condition, then, otherwise, span=span)

    def binary(self, span: Span, left: tree.Expression, operator: str, right: tree.Expression) -> tree.Binary:
        return tree.Binary(str(operator), left, right, span=span)

    def prefix(self, span: Span, operator: str, operand: tree.Expression) -> tree.Unary:
        return tree.Unary("-" if operator == "-" else "not", operand, span=span)

    def suffix(self, span: Span, operand: tree.Expression, test: Literal["is none", "is not none"]) -> tree.Unary:
        return tree.Unary(test, operand, span=span)

    # Collections

    def list_items(self, span: Span, *items: tree.Expression) -> tree.Items:
        return tree.Items("[", items, span=span)

    def set_items(self, span: Span, *items: tree.Expression) -> tree.Items:
        return tree.Items("{", items, span=span)

    def list_comprehension(self, span: Span, element: tree.Expression, loops: Loops) -> tree.Comprehension:
        return tree.Comprehension("[", element, None, *loops, span=span)

    def set_comprehension(self, span: Span, element: tree.Expression, loops: Loops) -> tree.Comprehension:
        return tree.Comprehension("{", element, None, *loops, span=span)

    def bare_comprehension(self, span: Span, element: tree.Expression, loops: Loops) -> tree.Comprehension:
        return tree.Comprehension("", element, None, *loops, span=span)

    def bag_comprehension(
        self, span: Span, pair: tuple[tree.Expression, tree.Expression], loops: Loops
    ) -> tree.Comprehension:
        return tree.Comprehension("{", *pair, *loops, span=span)

    def loops(self, span: Span, *parts: Any) -> Loops:
        return parts[:-1], parts[-1] or ()

    # Types

    def collection_of(
        self,
        span: Span,
        shape: tree.CollectionWord,
        item: tree.Type,
        capacity: tree.Expression | None,
    ) -> tree.CollectionOf:
        if capacity and shape not in ("list", "pile"):
            refuse("syntax", f"only a list or a pile has a `max`, not a {shape}", capacity.span, "remove the `max`")
        return tree.CollectionOf(shape, item, capacity, span=span)

    def ranging_parameter(
        self, span: Span, name: tree.Name, source: tree.Expression, reason: tree.Expression | None
    ) -> tree.Parameter:
        return tree.Parameter(name, None, source, reason, span=span)
