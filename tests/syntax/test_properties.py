"""Any text gives a tree or a problem; and whatever parses, the formatter keeps."""

import re
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from rulewright.diagnostics import RulesError
from rulewright.sheets.tables import read_table
from rulewright.syntax import decode, format_source, parse, parse_expression, parse_statements, tree
from rulewright.syntax.keywords import RESERVED
from rulewright.syntax.tokens import scan
from syntax.helpers import SOUND_FILES, meaning, source, walk

quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)

PARAGRAPHS = [text for path in SOUND_FILES for text in path.read_text(encoding="utf-8").split("\n\n")]
PIECES = [
    *sorted(RESERVED),
    *["kind", "state", "each", "has", "set", "of", "every", "replace", "scenario", "given", "a", "1", "..", "##"],
    *"()[]{}:,.=-|#\"\\'?;/\n\t \u201c\u0301\x00",
    *["\n    ", "\n        ", "\n    | "],
]
pieces = st.sampled_from(PIECES)
soup = st.lists(pieces, max_size=25).flatmap(lambda words: st.sampled_from([" ".join(words), "".join(words)]))


@st.composite
def mutants(draw):
    words = re.findall(r"\w+| +|.|\n", draw(st.sampled_from(PARAGRAPHS)))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(words)))
        words[at : at + draw(st.integers(0, 3))] = draw(st.lists(pieces, max_size=2))
    return "".join(words)


@st.composite
def untidy(draw):
    """A sound paragraph with other spaces, indentation, comments and line breaks."""
    text = draw(st.sampled_from(PARAGRAPHS).filter(lambda text: not parse(source(text))[1]))
    chance = draw(st.randoms(use_true_random=True))
    step = chance.choice([" ", "  ", "\t", "      "])
    result, end, depth = [], 0, 0
    for token in scan(source(text), 0, len(text)):
        gap = text[end : token.start]
        if end == 0 or text[end - 1] == "\n":
            result.append(gap.replace("    ", step))
        elif token.kind == "NEWLINE":
            result.append(chance.choice(["", "", "  ", " #a", "\n\n", "\n#b", "\n         # c"]))
        else:
            result.append(gap + chance.choice(["", " ", "\t", "\n  " if depth and "." not in result[-1] else ""]))
        result.append(token.text.replace(" |", "   |") if token.kind == "ROW" else token.text)
        end, depth = token.end, depth + (token.kind in "([{") - (token.kind in ")]}")
    return "".join(result)


def comments(text):
    return [token.text.rstrip() for token in scan(source(text), 0, len(text)) if token.kind == "COMMENT"]


def check_formatting(text):
    tidy = format_source(source(text))
    assert meaning(parse(source(tidy))[0]) == meaning(parse(source(text))[0])
    assert comments(tidy) == comments(source(text).text)
    assert format_source(source(tidy)) == tidy


def check_parsing(text):
    file, problems = parse(source(text))
    for problem in problems:
        assert 0 <= problem.span.start <= problem.span.end <= len(file.source.text)
        assert problem.hint
        assert problem.message in str(problem) or not problem.message.isprintable()
    if not problems:
        assert not any(isinstance(node, tree.Broken) for node in walk(file))
        check_formatting(text)


@quick
@given(st.one_of(st.text(), soup))
def test_any_text_gives_a_result_or_a_problem(text):
    check_parsing(text)
    for read in (parse_expression, parse_statements):
        with suppress(RulesError):
            read(source(text))


@quick
@given(mutants())
def test_a_mutated_example_gives_a_tree_or_a_problem(text):
    check_parsing(text)


@quick
@given(st.lists(st.one_of(pieces, st.sampled_from([",", ";", "\n", '"', "name"])), max_size=20))
def test_any_sheet_gives_a_full_table_or_a_problem(cells):
    sheet = source("name," + "".join(cells))
    try:
        table = read_table(sheet, tree.Spreadsheet("a.csv", span=sheet.whole), "Row", (), ())
    except RulesError as error:
        assert error.problems
    else:
        assert all(len(row) == len(table.columns) for row in table.rows)


@quick
@given(st.sampled_from([b"", b"\xff\xfe", b"\xef\xbb\xbf"]), st.binary())
def test_any_bytes_give_clean_text_or_a_problem(mark, data):
    with suppress(RulesError):
        assert not {"\r", "\0"} & set(decode(mark + data, "a.rules").text)


@quick
@given(untidy())
def test_formatting_keeps_the_tree_and_comments_and_is_idempotent(text):
    check_formatting(text)
