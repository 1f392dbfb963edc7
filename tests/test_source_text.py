"""Above the analyser, source text and worded messages are only ever quoted."""

import ast
from pathlib import Path

import pytest

import rulewright

PACKAGE = Path(rulewright.__file__).parent
READERS = ("analysis/", "diagnostics/", "sheets/", "syntax/")
# An editor's text is often half typed, comments are in no tree, and a file that cannot name a part need not be parsed.
READERS += ("lsp/", "check/warnings.py", "check/targets.py")
READERS += ("session/migration.py",)  # It edits the text of an old save.
TEXTS = {"text", "brief"}
HOLDERS = {"span", "source", "first_line", "whole"}
SEARCHES = {"startswith", "endswith", "split", "rsplit", "partition", "rpartition", "find", "index", "count"}
SEARCHES |= {"removeprefix", "removesuffix", "isdigit", "isdecimal", "splitlines"}
PATTERNS = {"match", "fullmatch", "search", "findall", "finditer", "sub", "split"}


def is_text(node, known):
    """Whether an expression has source text, a problem's message or a worded error in it."""
    match node:
        case ast.Attribute(ast.Attribute(attr=holder) | ast.Name(id=holder), attr) if attr in TEXTS:
            return holder in HOLDERS or holder.endswith("_span")
        case ast.Attribute(ast.Attribute(attr=holder) | ast.Name(id=holder), "message"):
            return holder in ("problem", "error")
        case ast.Call(ast.Name("str"), [ast.Name("error" | "problem")]):
            return True
        case ast.Name(name):
            return name in known
        case ast.Call(ast.Attribute(receiver, method), arguments):
            return is_text(receiver, known) or (method == "join" and any(is_text(each, known) for each in arguments))
        case ast.Subscript(value) | ast.NamedExpr(value=value):
            return is_text(value, known)
        case ast.BoolOp(values=values):
            return any(is_text(each, known) for each in values)
    return False


def readings(source):
    """The lines at which such a text is searched, split or compared with a literal."""
    for function in (each for each in ast.walk(ast.parse(source)) if isinstance(each, ast.FunctionDef)):
        known = set()
        for node in ast.walk(function):
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name) and is_text(node.value, known):
                known.add(node.targets[0].id)
        for node in ast.walk(function):
            match node:
                case ast.Call(ast.Attribute(receiver, method)) if method in SEARCHES and is_text(receiver, known):
                    yield node.lineno
                case ast.Call(ast.Attribute(_, method), arguments) if method in PATTERNS:
                    yield from (node.lineno for each in arguments if is_text(each, known))
                case ast.Compare(left, _, [right]):
                    pairs = ((left, right), (right, left))
                    yield from (node.lineno for a, b in pairs if is_text(a, known) and isinstance(b, ast.Constant))


@pytest.mark.parametrize(
    "line",
    [
        '"".join(node.source.span.text.split()) == "1..6"',
        'refusal.line.span.text.startswith("pay")',
        're.findall("x", declared.default.span.text)',
        'text = key.span.brief; text.partition("(")',
        '"max" in span.text',
        'str(error).startswith("error")',
        '_PLACE.search(problem.message or "")',
    ],
)
def test_a_reading_is_found(line):
    assert list(readings(f"def f(): {line}"))


def test_nothing_above_the_analyser_reads_source_text():
    names = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    checked = {name: path for name, path in names.items() if not name.startswith(READERS)}
    assert len(checked) > 200
    assert [f"{name}:{line}" for name, path in checked.items() for line in readings(path.read_text("utf-8"))] == []
