"""Words syntax errors for a designer.

The parser tells only which token it rejected and which it would have taken. A list of explainers looks at that, and at
the tokens around, for the errors that people make. In `if coins = 3:` the parser rejects `=` where it would take `==`,
so `_wrong_operator` answers "write `==`". If none fits, `_unexpected` lists what was expected.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable

from attrs import frozen

from rulewright.diagnostics import Problem, Source, Span, did_you_mean, series
from rulewright.syntax import hints, recovery
from rulewright.syntax.keywords import (
    CONSTANTS,
    KEYWORDS,
    RESERVED,
    ROW_VERBS,
    LineKind,
    Trait,
    accepted_in,
    block_under,
    having,
    starting,
)
from rulewright.syntax.layout import Line
from rulewright.syntax.limits import MAX_NAME_LENGTH
from rulewright.syntax.tokens import CLOSERS, OPENERS, QUOTES, Token

_MAX_LISTED = 7
_COMPARERS = ("==", "!=", "<", "<=", ">", ">=", "in", "is")
_BARE_SHAPE = re.compile(r'(?<![\w"./])[X.]++(?:/[X.]++)++(?![\w"/])')
_VALUES = ("NAME", "NUMBER", "TEXT", "self", *CONSTANTS)
_OPERATORS = ("and", "or", "not", "+", "-", "*", "//", "%", "&", "..", "=", "+=", "-=", *_COMPARERS)
_COMPOUND = [word for word in starting("statement") if block_under(word) and word not in having(Trait.CONTINUES)]


@frozen
class ParseFailure:
    """Where the parser stopped: after `at` tokens of the line, wanting one of the terminals in `expected`."""

    source: Source
    line: Line
    at: int
    expected: set[str]
    context: LineKind

    def near(self, offset: int) -> Token:
        tokens, at = self.line.tokens, self.at + offset
        return tokens[at] if 0 <= at < len(tokens) else Token("END", "", tokens[-1].end, tokens[-1].end)

    @property
    def found(self) -> Token:
        return self.near(0)

    @property
    def last(self) -> Token:
        return self.near(-1)

    @property
    def taken(self) -> list[Token]:
        return self.line.tokens[: self.at]

    @property
    def wants_value(self) -> bool:
        return {"NAME", "NUMBER"} <= self.expected

    @property
    def bracket(self) -> str:
        """The innermost bracket that is open, if any."""
        brackets = [""]
        for token in self.taken:
            if token.kind in CLOSERS:
                brackets.append(token.kind)
            elif token.kind in OPENERS:
                brackets.pop()
        return brackets[-1]

    @property
    def example(self) -> str | None:
        first = self.line.words[0]
        if self.context == "field":
            return "a field looks like `coins: count = 4`"
        if self.context == "version" or (self.context == "declaration" and self.line.starts_member_block):
            return hints.MEMBER_BLOCK
        if self.context == "member" and any(token.text == "=" for token in self.line.tokens):
            return 'a spreadsheet\'s column is named like `points = "Victory points"`'
        if self.context == "member" and first in ROW_VERBS:
            return f'a spreadsheet\'s rows are picked like `{first} rows "Total", 7, 12..15`, or `{first} rows from 20`'
        if self.context == "member":
            return "members look like `clubs, hearts`, or are rows of a table"
        if first == "action" and self.context == "declaration":
            example = hints.REPLACED_ACTION if self.line.tokens[0].text == "replace" else hints.ADDED_ACTION
        elif first == "kind" and "up" in self.line.words[3:4]:
            example = hints.PIECES
        elif first in starting(self.context) and KEYWORDS[first].example:
            example = KEYWORDS[first].example
        else:
            return None
        return f"such a line looks like `{example}`"

    def quote(self, token: Token) -> str:
        return f"`{token.span(self.source).brief}`"

    def problem(self, code: str, message: str, hint: str | None, token: Token | None = None) -> Problem:
        return Problem(code, message, (token or self.found).span(self.source), hint)


def explain(failure: ParseFailure) -> Problem:
    """The first explanation that fits. Those that know the cause come before those that see only the symptom."""
    explainers: tuple[Callable[[ParseFailure], Problem | None], ...] = (
        _left_behind,
        _broken_quote,
        _bare_shape,
        _not_a_token,
        lambda failure: failure.line.error,
        _reserved_word,
        _wrong_version,
        _wrong_start,
        _wrong_operator,
        _wrong_declaration,
        _wrong_clause,
        _wrong_statement,
        _missing_colon,
        _wrong_neighbours,
    )
    return next(filter(None, (explainer(failure) for explainer in explainers)), None) or _unexpected(failure)


def _left_behind(f: ParseFailure) -> Problem | None:
    """Explains a line that another program put there."""
    tokens = f.line.tokens
    start, whole = "".join(token.text for token in tokens[:7]), tokens[0]._replace(end=tokens[:8][-1].end)
    if start.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        hint = "keep one of the two versions, and remove the lines that mark them"
        return f.problem("wrong-symbol", "this line is left from a merge conflict", hint, whole)
    if start.startswith("```"):
        return f.problem("wrong-symbol", "this line is Markdown, copied with the rules", "remove it", whole)
    return None


def _broken_quote(f: ParseFailure) -> Problem | None:
    for token in f.line.tokens:
        if token.kind == "BAD" and token.text[0] in QUOTES:
            return f.problem("unclosed", "this text is never closed", 'end it with `"` on the same line', token)
    return None


def _bare_shape(f: ParseFailure) -> Problem | None:
    start = f.line.tokens[0].start
    for found in _BARE_SHAPE.finditer(f.source.text, start, f.line.tokens[-1].end):
        if found.start() <= f.found.start <= found.end() and "X" in found[0]:
            whole = Token("BAD", found[0], *found.span())
            return f.problem(
                "wrong-symbol", "only a spreadsheet has shapes with no quotes", f'write `"{found[0]}"`', whole
            )
    return None


def _not_a_token(f: ParseFailure) -> Problem | None:
    text = f.found.text
    if (f.found.kind == "//" and f.at == 0) or (text == "/" and f.near(1).kind == "*"):
        return f.problem("wrong-symbol", "this is not how a comment starts", "write `#`")
    if f.found.kind != "BAD":
        return None
    if (dots := text.find("\N{HORIZONTAL ELLIPSIS}")) >= 0:
        token = Token("BAD", text[dots], f.found.start + dots, f.found.start + dots + 1)
        return f.problem("wrong-symbol", f"`{token.text}` means nothing in a rules file", hints.SYMBOLS["..."], token)
    if text[0] in "0123456789" and "." in text:
        hint = "scale it up: write `x * 3 // 2` for one and a half times x"
        return f.problem("bad-number", f"numbers are whole, so {f.quote(f.found)} is not one", hint)
    if text[0] in "0123456789":
        hint = "a name starts with a letter, a number has only digits, and multiplying needs `*`"
        return f.problem("bad-number", f"{f.quote(f.found)} is neither a number nor a name", hint)
    if text.isidentifier():
        return f.problem("too-large", f"this name has more than {MAX_NAME_LENGTH} letters", "shorten it")
    if text not in hints.SYMBOLS:
        odd = next(at for at, letter in enumerate(text) if not (letter if at == 0 else f"_{letter}").isidentifier())
        text = text[odd]
        token = Token("BAD", text, f.found.start + odd, f.found.start + odd + 1)
    else:
        token = f.found
    shown = f"`{text}`" if text.isprintable() else f"the character U+{ord(text):04X}"
    hint = "remove it; a name has only letters, digits and `_`"
    if len(text) == 1 and (plain := unicodedata.normalize("NFKC", text)) != text and plain.isascii():
        hint = f"write `{plain}`"
    return f.problem("wrong-symbol", f"{shown} means nothing in a rules file", hints.SYMBOLS.get(text, hint), token)


def _reserved_word(f: ParseFailure) -> Problem | None:
    def named(token: Token) -> Problem:
        message = f"`{token.text}` is a reserved word, so it cannot be a name"
        return f.problem("reserved-word", message, f"choose another, such as `{token.text}_`", token)

    found, last = f.found, f.last
    starts_line = f.at == 0 and f.context != "fragment"
    if found.kind in RESERVED and ("NAME" in f.expected or starts_line):
        following = f.near(1).kind
        if starts_line:
            is_name = following in ("=", "+=", "-=", ".") or (
                f.context in ("field", "member") and following in (":", ",")
            )
            is_name = is_name or (f.context == "member" and following == "END")
        elif f.wants_value:
            is_name = found.kind not in having(Trait.INFIX)
            is_name = is_name and (last.kind != ":" or bool(f.bracket) or following in ("=", "+=", "-="))
        else:
            is_name = found.kind not in ("in", "by", "action") or following in ("in", "by", ":", "=", ",", "END")
        return named(found) if is_name else None
    if last.kind in RESERVED - {"let"} and f.at == 1 and found.kind in ("=", "+=", "-=", "."):
        return named(last)
    return None


def _wrong_version(f: ParseFailure) -> Problem | None:
    """Explains a line of a member's block, or the version after its colon, that does not start as a version does."""
    words, in_block = f.line.words, f.context == "declaration" and f.line.starts_member_block
    if f.context == "declaration" and f.found.kind == "." and f.near(-2).kind == "." and f.near(-3).text[:1].isupper():
        hint = f"replace the version, as in `replace {f.near(-3).text} x:`, or the default"
        return f.problem("bad-change", "a variant cannot name an action inside an ability", hint, f.near(1))
    if in_block and f.found.kind == "." and f.last.text == words[1]:
        return f.problem("syntax", "a version stands under its member, or after its colon", hints.MEMBER_BLOCK)
    start = next((at + 1 for at, token in enumerate(f.taken) if token.kind == ":"), None) if in_block else 0
    if start is None or not (in_block or f.context == "version") or f.at > start + 1 or f.found.kind == "END":
        return None
    first = f.near(start - f.at)
    if f.found.kind == "(" and any(token.kind in (":", "=") for token in f.line.tokens[f.at :]):
        return f.problem("syntax", "a version sees its ability's parameters, and lists none", "remove the brackets")
    if first.text in ("rule", "effect", "phase") and f.found.kind == "NAME":
        return f.problem("syntax", "a version starts with its ability's name", f"remove `{first.text}`", first)
    if f.found.kind in (".", "(", "[", "+=", "-=", *starting("statement", "choice")):
        hint = "put it under an ability's name, such as `played:`"
        return f.problem("misplaced", f"this is a statement, but {hints.CONTENTS['version']}", hint, first)
    return None


def _wrong_start(f: ParseFailure) -> Problem | None:
    """Explains a line that is in the wrong place, or whose first word is no keyword."""
    first, context = f.line.tokens[0], f.context
    if context == "fragment" or f.at > 1 or (f.at == 1 and context not in ("statement", "field")):
        return None
    sort = recovery.kind_of(f.line)
    if (sort and sort != context) or (context == "member" and first.kind == "ROW"):
        what, hint = hints.LINES[sort or "member"]
        if (sort, context) == ("statement", "step"):
            hint = "put it under `given:`"
        elif (sort, context) == ("statement", "choice"):
            hint = "indent it under an action, or move it out of the `ask`"
        elif (sort, context) == ("statement", "declaration") and f.line.words[1] == "=":
            hint = "write `rule`, `state` or `option` to declare it, or `set` to change an option"
        return f.problem("misplaced", f"this is {what}, but {hints.CONTENTS[context]}", hint, first)
    if first.kind in having(Trait.CONTINUES) and f.at == 0 and not recovery.continues_expression(f.line):
        return f.problem("misplaced", f"this `{first.text}` follows no `if`", "put it level with its `if`, right after")
    if f.at == 0 and context in ("statement", "declaration", "step") and recovery.continues_expression(f.line):
        return f.problem("syntax", "this looks like more of the line above", hints.BREAK_IN_BRACKETS)
    words = accepted_in(context)
    if not words or (f.at == 1 and first.kind != "NAME"):
        return None
    fix = hints.FOREIGN_WORDS.get(first.text) or did_you_mean(first.text, words)
    if f.at == 1 and not (fix and f.found.kind in (*_VALUES, ":", "not", "END")):
        return None
    listed = series([f"`{word}`" for word in words if word not in ("game", "variant", "tests")][:9], "or")
    message = f"{hints.LINES[context][0]} cannot start with {f.quote(first)}"
    return f.problem("syntax", message, fix or f"it starts with a word such as {listed}", first)


def _wrong_operator(f: ParseFailure) -> Problem | None:
    found, last = f.found.kind, f.last.kind
    if found == "=" and f.bracket == "(" and "?" in f.expected:
        return f.problem("syntax", "a parameter has no default value", "remove the `=` and what follows it")
    if found == "=" and "==" in f.expected and (f.bracket or all(token.text != "seen" for token in f.taken)):
        return f.problem("wrong-symbol", "`=` gives a value, and here a value is compared", "write `==`")
    if found == "==" and "=" in f.expected:
        return f.problem("wrong-symbol", "`==` compares, and here a value is given", "write `=`")
    if last == "is" or (last == "not" and f.near(-2).kind == "is"):
        hint = "write `none`" if f.found.text.lower() in ("none", "null", "nil") else "compare with `==` or `!=`"
        return f.problem("syntax", "`is` tests only for `none`", hint)
    if (found in _COMPARERS or (found, f.near(1).kind) == ("not", "in")) and "and" in f.expected:
        return f.problem("syntax", "comparisons cannot be chained", "join two with `and`, as in `1 < x and x < 5`")
    if found == ".." and "and" in f.expected:
        return f.problem("syntax", "a range has only two ends", "write it like `1..6`")
    if found == "not" and f.wants_value:
        return f.problem("syntax", f"`not` cannot follow {f.quote(f.last)}", "put brackets round `not` and its value")
    if (
        found == "-"
        and f.context in ("member", "declaration", "field")
        and f.last.end == f.found.start
        and last == "NAME"
    ):
        return f.problem("syntax", "a name cannot hold a `-`", "join its words with `_`")
    if found == "->":
        return f.problem("wrong-symbol", "`->` cannot stand here", hints.SYMBOLS[found])
    if found == "?" and "if" in f.expected:
        return f.problem("wrong-symbol", "`?` only follows a type", "to choose a value, write `a if condition else b`")
    if found == ":" and f.bracket == "[" and "]" in f.expected:
        return f.problem("wrong-symbol", "`:` cannot stand in `[ ]`", "a part is `items[1..3]`, and a bag `{wood: 2}`")
    if f.found.text in ("AND", "OR", "And", "Or", "mod", "div") and "and" in f.expected:
        word = {"mod": "%", "div": "//"}.get(f.found.text, f.found.text.lower())
        return f.problem("wrong-symbol", f"{f.quote(f.found)} is not an operator", f"write `{word}`")
    return None


def _wrong_declaration(f: ParseFailure) -> Problem | None:
    first, found = f.line.words[0], f.found
    if f.expected >= {"TEXT"} and not f.wants_value and found.kind in ("NAME", "NUMBER", *RESERVED):
        return f.problem("syntax", "this needs double quotes round it", f.example)
    if found.kind in (",", ")") and f.bracket == "(" and {":", "in"} <= f.expected:
        message = f"the parameter {f.quote(f.last)} needs a type"
        return f.problem("syntax", message, f"such as `{f.last.text}: Player`", f.last)
    is_state = f.context == "field" or first in ("state", "each")
    if (
        (is_state or first == "option")
        and found.kind in ("=", "END")
        and ":" in f.expected
        and "NAME" not in f.expected
    ):
        return f.problem("syntax", f"{f.quote(f.last)} needs a type", f.example, f.last)
    if is_state and found.kind == "=" and any(token.text == "seen" for token in f.taken):
        return f.problem("syntax", "the starting value comes before `seen by`", "as in `pot: count = 1 seen by nobody`")
    if is_state and found.kind == "," and f.bracket == "[":
        return f.problem("syntax", "a field has only one index", "combine the two in an `every` kind, or use a board")
    if found.text == "of" and f.near(-2).text == "of":
        hint = "give a kind a field that is a collection, or index one: `state piles[1..3]: set of Card`"
        return f.problem("syntax", "a collection cannot hold collections", hint)
    if f.line.lists_members and found.kind == "NUMBER" and "NAME" in f.expected and not f.wants_value:
        return f.problem("syntax", "a member's name starts with a letter", "for numbers, use a range such as `1..6`")
    if f.last.text == "replace" and f.at == 1 and f.context == "declaration":
        hint = (
            "it goes before a rule, effect, phase, action, kind, board, state, each, measure, rank, guide, team or box"
        )
        return f.problem("syntax", "`replace` cannot change this", hint)
    if first == "option" and found.kind == "END" and "=" in f.expected:
        return f.problem("syntax", "an option needs a default", f.example)
    if first in ("phase", "effect") and found.kind == "=" and ":" in f.expected:
        what = "a phase" if first == "phase" else "an effect"
        hint = "write `rule`, or use a colon; to give a value, state its type with `->`, and `return` it"
        return f.problem("syntax", f"only a rule is written with `=`, and this is {what}", hint)
    return None


def _wrong_statement(f: ParseFailure) -> Problem | None:
    found, last = f.found, f.last
    if [token.text for token in f.taken[:2]] == ["ask", "each"] and "in" in f.expected and f.at == 3:
        hint = f"write `ask each {last.text if last.text.islower() else 'me'} in Player:`"
        return f.problem("syntax", "`ask each` needs a name, `in`, and the players to ask", hint)
    if last.kind == "else" and found.kind == "if":
        return f.problem("syntax", "`else if` is one word here", "write `elif`", found._replace(start=last.start))
    if last.kind == ":" and not f.bracket and found.kind in _COMPOUND:
        message = f"`{found.text}` opens a block of its own, so it cannot follow a colon"
        return f.problem("syntax", message, "move it to the next line, indented")
    if found.kind == "then" and ":" in f.expected:
        return f.problem("missing-colon", "a colon comes before a block, not `then`", "write `:`")
    if "else" in f.expected and "_NEWLINE" not in f.expected and ":" not in f.expected and found.kind != "NAME":
        return f.problem("syntax", "this `if` gives a value, so it needs an `else`", "write `a if condition else b`")
    if found.kind == "else" and any(token.kind == "for" for token in f.taken) and f.expected & {":", *OPENERS}:
        return f.problem("syntax", "the `if` after a `for` only filters", "put brackets round `a if c else b`")
    if found.kind == "for" and f.expected & {")", "_NEWLINE", "$END"}:
        hint = "write `[x for x in items]`, or `{x for x in items}` for a set"
        return f.problem("syntax", "this `for` needs `[ ]` or `{ }`, unless it is a function's only argument", hint)
    if found.kind in ("+", "-", "*", "//") and "+=" in f.expected:
        return f.problem("syntax", "this value is not used", "to change it, write `=`, `+=` or `-=`")
    if found.kind == "END" and "+=" in f.expected:
        if "(" in f.expected and f.near(-2).kind != ".":
            return f.problem("syntax", "a name alone does nothing", f"to run it, write `{last.text}()`", last)
        if f.near(-2).kind == ".":
            hint = "to change it, add `=`, `+=` or `-=` and a value; to run an ability, add `()`"
            return f.problem("syntax", "this value is not used", hint)
        return f.problem("syntax", "this value is not used", "to change it, add `=`, `+=` or `-=` and a value")
    if found.kind == ":" and f.at == 1 and f.context == "statement" and last.kind == "NAME":
        return f.problem("syntax", "a local is declared with `let`", f"write `let {last.text}`", last)
    return None


def _missing_colon(f: ParseFailure) -> Problem | None:
    if "rows" in f.expected:
        return None
    if ":" not in f.expected or f.found.kind in ("=", ",", *OPENERS) or (f.bracket == "{" and "}" in f.expected):
        return None
    if f.context == "fragment" and f.at == 1 and f.found.kind != "END":
        hint = "join the words of its name with `_`, or put a colon before its type"
        return f.problem("bad-table", "a column's name is one word", hint)
    after = Token("END", "", f.last.end, f.last.end)
    if f.found.kind == "END" and (f.line.children or "=" not in f.expected):
        return f.problem("missing-colon", "this line needs a colon at its end", "add `:`")
    later_colon = any(token.kind == ":" for token in f.line.tokens[f.at :])
    if f.found.kind in (*_VALUES, *starting("statement")) and not later_colon and "_NEWLINE" not in f.expected:
        return f.problem("missing-colon", f"a colon is missing after {f.quote(f.last)}", "add `:`", after)
    return None


def _wrong_clause(f: ParseFailure) -> Problem | None:
    if f.line.words[0] != "show" or "nowhere" not in f.expected:
        return None
    clauses = sorted(filter(str.islower, f.expected))
    hint = did_you_mean(f.found.text, clauses) or f"a clause starts with one of: {', '.join(clauses)}"
    return f.problem("syntax", f"a `show` line cannot go on with {f.quote(f.found)}", hint)


def _wrong_neighbours(f: ParseFailure) -> Problem | None:
    found, last = f.found, f.last
    if found.kind == "END" and f.wants_value and last.kind in _OPERATORS:
        hint = hints.BREAK_IN_BRACKETS if f.line.children else "finish the line"
        return f.problem("syntax", f"a value is missing after {f.quote(last)}", hint)
    if last.kind == "TEXT" and last.end == found.start and last.text.count("{") > last.text.count("}"):
        hint = "quotes cannot stand in a text's braces: choose between whole texts"
        return f.problem("syntax", "the text ends here, inside braces", hint)
    if found.text.startswith(tuple(QUOTES)) and last.text == "f" and last.end == found.start:
        return f.problem("syntax", "any text shows the values in its braces", "remove the `f`", last)
    if found.kind == "NAME" and (close := did_you_mean(found.text, filter(str.islower, sorted(f.expected)))):
        return f.problem("syntax", f"{f.quote(found)} cannot stand here", close)
    if found.kind in _VALUES and "," in f.expected and last.kind in (*_VALUES, *OPENERS):
        hint = "add a comma" + (", or join the words of one name with `_`" if found.kind == last.kind == "NAME" else "")
        return f.problem("syntax", f"something is missing between {f.quote(last)} and {f.quote(found)}", hint)
    if found.kind == "NAME" and last.kind == "NAME" and f.context == "fragment":
        hint = "join the words of a name with `_`, or put text in double quotes"
        return f.problem("syntax", f"something is missing between {f.quote(last)} and {f.quote(found)}", hint)
    return None


def _unexpected(f: ParseFailure) -> Problem:
    expected = set(f.expected)
    wanted = []
    if f.wants_value:
        is_type = (f.last.kind == ":" and "return" not in expected and f.bracket != "{") or f.last.text == "of"
        wanted.append("a statement" if "return" in expected else "a type" if is_type else "a value")
        expected &= set(OPENERS)
    elif "NAME" in expected:
        expected -= {"set", "bag", "list", "pile", "every"}
    if "+" in expected:
        expected -= {*_OPERATORS, "if", ".", "[", "(", "?", "for", "max"} - {"="}
    elif "." in expected and "[" in expected:
        expected -= {".", "["}
    plain = {"NAME": "a name", "NUMBER": "a number", "TEXT": "a text in quotes", "ROW": "a row that starts with `|`"}
    ends = {"_NEWLINE": "the end of the line", "$END": "nothing more"}
    wanted += [plain.get(kind, f"`{kind}`") for kind in sorted(expected - {*ends, "BROKEN", "_DEDENT", "_INDENT"})]
    wanted += ["an operator"] * ("+" in f.expected) + [words for kind, words in ends.items() if kind in expected][:1]
    needed = series(wanted or ["something else"], "or")
    if len(wanted) > _MAX_LISTED:
        needed = "something else"
    if f.found.kind == "END":
        message = f"{needed} must follow {f.quote(f.last)}"
        return f.problem("syntax", message, f.example or "add what is missing")
    message = f"{f.quote(f.found)} cannot stand here, where {needed} belongs"
    return f.problem("syntax", message, f.example or "remove it, or add what is missing before it")


# Lines that the parser takes, but that are wrongly indented


def missing_block(source: Source, line: Line) -> Problem:
    last = line.tokens[-1]
    hint = "indent the lines that belong to it"
    if line.words[0] in ("action", "otherwise"):
        hint += ", or drop the colon if it does nothing"
    return Problem("bad-indent", "nothing is indented under this line", last.span(source), hint)


def needless_indent(source: Source, line: Line) -> Problem:
    """The problem with a line that is complete, yet has lines indented under it."""
    child = line.children[0]
    span = child.tokens[0].span(source)
    if recovery.continues_expression(child):
        return Problem("bad-indent", "this looks like more of the line above", span, hints.BREAK_IN_BRACKETS)
    may_have_block = line.words[0] in ("action", "otherwise", "rule", "effect", "phase")
    has_formula = any(token.kind == "=" for token in line.tokens)
    if may_have_block and recovery.kind_of(child) != "choice" and not _has_block(line) and not has_formula:
        end = Span(source, line.tokens[-1].end, line.tokens[-1].end)
        return Problem("missing-colon", "this line needs a colon before its block", end, "add `:`")
    hint = "move it level with the line above"
    if line.words[0] in having(Trait.ONE_LINER):
        hint += ", or move what follows that line's colon into the block"
    return Problem("bad-indent", "this line is indented, but the line above opens no block", span, hint)


def without_cascades(problems: list[Problem], out_of_level: list[Problem], lines: list[Line]) -> list[Problem]:
    """Drops the errors of indentation that follow from an earlier misplaced line of the same declaration."""
    starts = [line.start for line in lines if recovery.kind_of(line) == "declaration"]
    first_astray: dict[int, int] = {}
    for problem in problems:
        if problem.code in ("bad-indent", "misplaced") and problem not in out_of_level:
            declaration = bisect_right(starts, problem.span.start)
            first_astray[declaration] = min(first_astray.get(declaration, problem.span.start), problem.span.start)

    def follows_on(problem: Problem) -> bool:
        at = problem.span.start
        return problem in out_of_level and first_astray.get(bisect_right(starts, at), at) < at

    return [problem for problem in problems if not follows_on(problem)]


def _has_block(line: Line) -> bool:
    depth = 0
    for token in line.tokens:
        depth += (token.kind in CLOSERS) - (token.kind in OPENERS)
        if token.kind == ":" and depth == 0:
            return True
    return False
