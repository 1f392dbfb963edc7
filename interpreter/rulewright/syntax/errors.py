"""Says, in a designer's words, why the parser refused a line."""

import unicodedata
from collections.abc import Callable

from rulewright.diagnostics import Problem, did_you_mean, series
from rulewright.syntax import forms, recovery
from rulewright.syntax.limits import LONGEST_NAME
from rulewright.syntax.refusal import Refusal
from rulewright.syntax.tokens import OPENERS, QUOTES, RESERVED, Token

_MAX_LISTED = 7
_COMPARERS = ("==", "!=", "<", "<=", ">", ">=", "in", "is")
_VALUES = ("NAME", "NUMBER", "TEXT", "true", "false", "none", "nobody", "self")
_OPERATORS = ("and", "or", "not", "+", "-", "*", "//", "%", "&", "..", "=", "+=", "-=", *_COMPARERS)


def explain(refusal: Refusal) -> Problem:
    """The first explanation that fits. Those that know the cause come before those that see only the symptom."""
    explainers: tuple[Callable[[Refusal], Problem | None], ...] = (
        _left_behind,
        _broken_quote,
        _not_a_token,
        lambda refusal: refusal.line.fault,
        _reserved_word,
        _wrong_start,
        _wrong_operator,
        _wrong_declaration,
        _wrong_statement,
        _missing_colon,
        _wrong_neighbours,
    )
    return next(filter(None, (explainer(refusal) for explainer in explainers)), None) or _unexpected(refusal)


def _left_behind(r: Refusal) -> Problem | None:
    """A line that another program put there."""
    tokens = r.line.tokens
    start, whole = "".join(token.text for token in tokens[:7]), tokens[0]._replace(end=tokens[:8][-1].end)
    if start.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        hint = "keep one of the two versions, and remove the lines that mark them"
        return r.problem("wrong-symbol", "this line is left from a merge conflict", hint, whole)
    if start.startswith("```"):
        return r.problem("wrong-symbol", "this line is Markdown, copied with the rules", "remove it", whole)
    return None


def _broken_quote(r: Refusal) -> Problem | None:
    for token in r.line.tokens:
        if token.kind == "BAD" and token.text[0] in QUOTES:
            return r.problem("unclosed", "this text is never closed", 'end it with `"` on the same line', token)
    return None


def _not_a_token(r: Refusal) -> Problem | None:
    text = r.found.text
    if (r.found.kind == "//" and r.at == 0) or (text == "/" and r.near(1).kind == "*"):
        return r.problem("wrong-symbol", "this is not how a comment starts", "write `#`")
    if r.found.kind != "BAD":
        return None
    if (dots := text.find("\N{HORIZONTAL ELLIPSIS}")) >= 0:
        token = Token("BAD", text[dots], r.found.start + dots, r.found.start + dots + 1)
        return r.problem("wrong-symbol", f"`{token.text}` means nothing in a rules file", forms.SYMBOLS["..."], token)
    if text[0] in "0123456789" and "." in text:
        hint = "scale it up: write `x * 3 // 2` for one and a half times x"
        return r.problem("bad-number", f"numbers are whole, so {r.quote(r.found)} is not one", hint)
    if text[0] in "0123456789":
        hint = "a name starts with a letter, a number has only digits, and multiplying needs `*`"
        return r.problem("bad-number", f"{r.quote(r.found)} is neither a number nor a name", hint)
    if text.isidentifier():
        return r.problem("too-large", f"this name has more than {LONGEST_NAME} letters", "shorten it")
    if text not in forms.SYMBOLS:
        odd = next(at for at, letter in enumerate(text) if not (letter if at == 0 else f"_{letter}").isidentifier())
        text = text[odd]
        token = Token("BAD", text, r.found.start + odd, r.found.start + odd + 1)
    else:
        token = r.found
    shown = f"`{text}`" if text.isprintable() else f"the character U+{ord(text):04X}"
    hint = "remove it; a name has only letters, digits and `_`"
    if len(text) == 1 and (plain := unicodedata.normalize("NFKC", text)) != text and plain.isascii():
        hint = f"write `{plain}`"
    return r.problem("wrong-symbol", f"{shown} means nothing in a rules file", forms.SYMBOLS.get(text, hint), token)


def _reserved_word(r: Refusal) -> Problem | None:
    def named(token: Token) -> Problem:
        message = f"`{token.text}` is a reserved word, so it cannot be a name"
        return r.problem("reserved-word", message, f"choose another, such as `{token.text}_`", token)

    found, last = r.found, r.last
    starts_line = r.at == 0 and r.context != "fragment"
    if found.kind in RESERVED and ("NAME" in r.expected or starts_line):
        following = r.near(1).kind
        if starts_line:
            is_name = following in ("=", "+=", "-=", ".") or (
                r.context in ("field", "member") and following in (":", ",")
            )
            is_name = is_name or (r.context == "member" and following == "END")
        elif r.wants_value:
            is_name = found.kind not in ("and", "or", "if", "else", "for", "in", "is", "not", "by", "then")
            is_name = is_name and (last.kind != ":" or bool(r.bracket) or following in ("=", "+=", "-="))
        else:
            is_name = found.kind not in ("in", "by", "action") or following in ("in", "by", ":", "=", ",", "END")
        return named(found) if is_name else None
    if last.kind in RESERVED - {"let"} and r.at == 1 and found.kind in ("=", "+=", "-=", "."):
        return named(last)
    return None


def _wrong_start(r: Refusal) -> Problem | None:
    """A line that is in the wrong place, or whose first word is no keyword."""
    first, context = r.line.tokens[0], r.context
    if context == "fragment" or r.at > 1 or (r.at == 1 and context not in ("statement", "field")):
        return None
    sort = recovery.sort_of(r.line)
    if (sort and sort != context) or (context == "member" and first.kind == "ROW"):
        what, hint = forms.LINES[sort or "member"]
        if (sort, context) == ("statement", "step"):
            hint = "put it under `given:`"
        elif (sort, context) == ("statement", "choice"):
            hint = "indent it under an action, or move it out of the `ask`"
        elif (sort, context) == ("statement", "declaration") and r.line.words[1] == "=":
            hint = "write `rule`, `state` or `option` to declare it, or `set` to change an option"
        return r.problem("misplaced", f"this is {what}, but {forms.CONTENTS[context]}", hint, first)
    if first.kind in ("elif", "else") and r.at == 0 and not recovery.continues_expression(r.line):
        return r.problem("misplaced", f"this `{first.text}` follows no `if`", "put it level with its `if`, right after")
    if r.at == 0 and context in ("statement", "declaration", "step") and recovery.continues_expression(r.line):
        return r.problem("syntax", "this looks like more of the line above", forms.BREAK_IN_BRACKETS)
    if context not in forms.KEYWORDS or (r.at == 1 and first.kind != "NAME"):
        return None
    words = forms.KEYWORDS[context]
    fix = forms.FOREIGN_WORDS.get(first.text) or did_you_mean(first.text, words)
    if r.at == 1 and not (fix and r.found.kind in (*_VALUES, ":", "not", "END")):
        return None
    listed = series([f"`{word}`" for word in words if word not in ("game", "variant", "tests")][:9], "or")
    message = f"{forms.LINES[context][0]} cannot start with {r.quote(first)}"
    return r.problem("syntax", message, fix or f"it starts with a word such as {listed}", first)


def _wrong_operator(r: Refusal) -> Problem | None:
    found, last = r.found.kind, r.last.kind
    if found == "=" and r.bracket == "(" and "?" in r.expected:
        return r.problem("syntax", "a parameter has no default value", "remove the `=` and what follows it")
    if found == "=" and "==" in r.expected and (r.bracket or all(token.text != "seen" for token in r.taken)):
        return r.problem("wrong-symbol", "`=` gives a value, and here a value is compared", "write `==`")
    if found == "==" and "=" in r.expected:
        return r.problem("wrong-symbol", "`==` compares, and here a value is given", "write `=`")
    if last == "is" or (last == "not" and r.near(-2).kind == "is"):
        hint = "write `none`" if r.found.text.lower() in ("none", "null", "nil") else "compare with `==` or `!=`"
        return r.problem("syntax", "`is` tests only for `none`", hint)
    if (found in _COMPARERS or (found, r.near(1).kind) == ("not", "in")) and "and" in r.expected:
        return r.problem("syntax", "comparisons cannot be chained", "join two with `and`, as in `1 < x and x < 5`")
    if found == ".." and "and" in r.expected:
        return r.problem("syntax", "a range has only two ends", "write it like `1..6`")
    if found == "not" and r.wants_value:
        return r.problem("syntax", f"`not` cannot follow {r.quote(r.last)}", "put brackets round `not` and its value")
    if (
        found == "-"
        and r.context in ("member", "declaration", "field")
        and r.last.end == r.found.start
        and last == "NAME"
    ):
        return r.problem("syntax", "a name cannot hold a `-`", "join its words with `_`")
    if found == "?" and "if" in r.expected:
        return r.problem("wrong-symbol", "`?` only follows a type", "to choose a value, write `a if condition else b`")
    if found == ":" and r.bracket == "[" and "]" in r.expected:
        return r.problem("wrong-symbol", "`:` cannot stand in `[ ]`", "a part is `items[1..3]`, and a bag `{wood: 2}`")
    if found == "(" and r.near(-2).kind == ".":
        hint = f"write it as a function, like `{r.last.text}(x)`; to add to a collection, use `+=`"
        return r.problem("syntax", "what follows a dot is a field, and cannot be called", hint)
    if r.found.text in ("AND", "OR", "And", "Or", "mod", "div") and "and" in r.expected:
        word = {"mod": "%", "div": "//"}.get(r.found.text, r.found.text.lower())
        return r.problem("wrong-symbol", f"{r.quote(r.found)} is not an operator", f"write `{word}`")
    return None


def _wrong_declaration(r: Refusal) -> Problem | None:
    first, found = r.line.words[0], r.found
    if r.expected >= {"TEXT"} and not r.wants_value and found.kind in ("NAME", "NUMBER", *RESERVED):
        return r.problem("syntax", "this needs double quotes round it", r.example)
    if found.kind in (",", ")") and r.bracket == "(" and {":", "in"} <= r.expected:
        message = f"the parameter {r.quote(r.last)} needs a type"
        return r.problem("syntax", message, f"such as `{r.last.text}: Player`", r.last)
    is_state = r.context == "field" or first in ("state", "each")
    if (
        (is_state or first == "option")
        and found.kind in ("=", "END")
        and ":" in r.expected
        and "NAME" not in r.expected
    ):
        return r.problem("syntax", f"{r.quote(r.last)} needs a type", r.example, r.last)
    if is_state and found.kind == "=" and any(token.text == "seen" for token in r.taken):
        return r.problem("syntax", "the starting value comes before `seen by`", "as in `pot: count = 1 seen by nobody`")
    if is_state and found.kind == "," and r.bracket == "[":
        return r.problem("syntax", "a field has only one index", "combine the two in an `every` kind, or use a board")
    if found.text == "of" and r.near(-2).text == "of":
        hint = "give a kind a field that is a collection, or index one: `state piles[1..3]: set of Card`"
        return r.problem("syntax", "a collection cannot hold collections", hint)
    if r.line.lists_members and found.kind == "NUMBER" and "NAME" in r.expected and not r.wants_value:
        return r.problem("syntax", "a member's name starts with a letter", "for numbers, use a range such as `1..6`")
    if r.last.text == "replace" and r.at == 1 and r.context == "declaration":
        hint = "it goes before a rule, effect, phase, action, kind, board, state, each, measure, rank or guide"
        return r.problem("syntax", "`replace` cannot change this", hint)
    if first == "option" and found.kind == "END" and "=" in r.expected:
        return r.problem("syntax", "an option needs a default", r.example)
    if first in ("phase", "effect") and found.kind == "=" and ":" in r.expected:
        return r.problem("syntax", f"only a rule has a value, and this is {_a(first)}", "write `rule`, or use a colon")
    return None


def _wrong_statement(r: Refusal) -> Problem | None:
    found, last = r.found, r.last
    if last.kind == "else" and found.kind == "if":
        return r.problem("syntax", "`else if` is one word here", "write `elif`", found._replace(start=last.start))
    if last.kind == ":" and not r.bracket and found.kind in ("if", "for", "while", "repeat", "ask"):
        message = f"`{found.text}` opens a block of its own, so it cannot follow a colon"
        return r.problem("syntax", message, "move it to the next line, indented")
    if found.kind == "then" and ":" in r.expected:
        return r.problem("missing-colon", "a colon comes before a block, not `then`", "write `:`")
    if "else" in r.expected and "_NEWLINE" not in r.expected and ":" not in r.expected and found.kind != "NAME":
        return r.problem("syntax", "this `if` gives a value, so it needs an `else`", "write `a if condition else b`")
    if found.kind == "else" and any(token.kind == "for" for token in r.taken) and r.expected & {":", *OPENERS}:
        return r.problem("syntax", "the `if` after a `for` only filters", "put brackets round `a if c else b`")
    if found.kind == "for" and r.expected & {")", "_NEWLINE", "$END"}:
        hint = "write `[x for x in items]`, or `{x for x in items}` for a set"
        return r.problem("syntax", "this `for` needs `[ ]` or `{ }`, unless it is a function's only argument", hint)
    if found.kind in ("+", "-", "*", "//") and "+=" in r.expected:
        return r.problem("syntax", "this value is not used", "to change it, write `=`, `+=` or `-=`")
    if found.kind == "END" and "+=" in r.expected:
        if "(" in r.expected and r.near(-2).kind != ".":
            return r.problem("syntax", "a name alone does nothing", f"to run it, write `{last.text}()`", last)
        return r.problem("syntax", "this value is not used", "to change it, add `=`, `+=` or `-=` and a value")
    if found.kind == ":" and r.at == 1 and r.context == "statement" and last.kind == "NAME":
        return r.problem("syntax", "a local is declared with `let`", f"write `let {last.text}`", last)
    return None


def _missing_colon(r: Refusal) -> Problem | None:
    if ":" not in r.expected or r.found.kind in ("=", ",", *OPENERS) or (r.bracket == "{" and "}" in r.expected):
        return None
    if r.context == "fragment" and r.at == 1 and r.found.kind != "END":
        hint = "join the words of its name with `_`, or put a colon before its type"
        return r.problem("bad-table", "a column's name is one word", hint)
    after = Token("END", "", r.last.end, r.last.end)
    if r.found.kind == "END" and (r.line.children or "=" not in r.expected):
        return r.problem("missing-colon", "this line needs a colon at its end", "add `:`")
    later_colon = any(token.kind == ":" for token in r.line.tokens[r.at :])
    if r.found.kind in (*_VALUES, *recovery.STATEMENT_WORDS) and not later_colon and "_NEWLINE" not in r.expected:
        return r.problem("missing-colon", f"a colon is missing after {r.quote(r.last)}", "add `:`", after)
    return None


def _wrong_neighbours(r: Refusal) -> Problem | None:
    found, last = r.found, r.last
    if found.kind == "END" and r.wants_value and last.kind in _OPERATORS:
        hint = forms.BREAK_IN_BRACKETS if r.line.children else "finish the line"
        return r.problem("syntax", f"a value is missing after {r.quote(last)}", hint)
    if last.kind == "TEXT" and last.end == found.start and last.text.count("{") > last.text.count("}"):
        hint = "quotes cannot stand in a text's braces: choose between whole texts"
        return r.problem("syntax", "the text ends here, inside braces", hint)
    if found.text.startswith(tuple(QUOTES)) and last.text == "f" and last.end == found.start:
        return r.problem("syntax", "any text shows the values in its braces", "remove the `f`", last)
    if found.kind == "NAME" and (close := did_you_mean(found.text, filter(str.islower, sorted(r.expected)))):
        return r.problem("syntax", f"{r.quote(found)} cannot stand here", close)
    if found.kind in _VALUES and "," in r.expected and last.kind in (*_VALUES, *OPENERS):
        hint = "add a comma" + (", or join the words of one name with `_`" if found.kind == last.kind == "NAME" else "")
        return r.problem("syntax", f"something is missing between {r.quote(last)} and {r.quote(found)}", hint)
    if found.kind == "NAME" and last.kind == "NAME" and r.context == "fragment":
        hint = "join the words of a name with `_`, or put text in double quotes"
        return r.problem("syntax", f"something is missing between {r.quote(last)} and {r.quote(found)}", hint)
    return None


def _unexpected(r: Refusal) -> Problem:
    expected = set(r.expected)
    wanted = []
    if r.wants_value:
        is_type = (r.last.kind == ":" and "return" not in expected and r.bracket != "{") or r.last.text == "of"
        wanted.append("a statement" if "return" in expected else "a type" if is_type else "a value")
        expected &= set(OPENERS)
    elif "NAME" in expected:
        expected -= {"set", "bag", "list", "every"}
    if "+" in expected:
        expected -= {*_OPERATORS, "if", ".", "[", "(", "?", "for", "max"} - {"="}
    elif "." in expected and "[" in expected:
        expected -= {".", "["}
    plain = {"NAME": "a name", "NUMBER": "a number", "TEXT": "a text in quotes", "ROW": "a row that starts with `|`"}
    ends = {"_NEWLINE": "the end of the line", "$END": "nothing more"}
    wanted += [plain.get(kind, f"`{kind}`") for kind in sorted(expected - {*ends, "BROKEN", "_DEDENT", "_INDENT"})]
    wanted += ["an operator"] * ("+" in r.expected) + [words for kind, words in ends.items() if kind in expected][:1]
    needed = series(wanted or ["something else"], "or")
    if len(wanted) > _MAX_LISTED:
        needed = "something else"
    if r.found.kind == "END":
        message = f"{needed} must follow {r.quote(r.last)}"
        return r.problem("syntax", message, r.example or "add what is missing")
    message = f"{r.quote(r.found)} cannot stand here, where {needed} belongs"
    return r.problem("syntax", message, r.example or "remove it, or add what is missing before it")


def _a(noun: str) -> str:
    return f"an {noun}" if noun[0] in "aeiou" else f"a {noun}"
