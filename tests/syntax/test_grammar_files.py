"""The files in grammar/, and the cache of the parser's tables."""

import json
import os
import re

import lark
import pytest

from rulewright.resources import GRAMMAR
from rulewright.syntax import grammar, keywords
from rulewright.syntax.tokens import TEXT
from support import ROOT
from syntax.helpers import CORNERS, EXAMPLES


@pytest.fixture
def builds(monkeypatch, tmp_path):
    """Counts builds of the tables in an empty cache, and makes them quick."""
    built, calls = grammar.parser(), []
    monkeypatch.setenv("RULEWRIGHT_CACHE_DIR", str(tmp_path / "cache"))

    class Counting(lark.Lark):
        def __new__(cls, *arguments, **options):
            if not arguments:
                return object.__new__(cls)
            calls.append(arguments)
            return built

    monkeypatch.setattr(lark, "Lark", Counting)
    return calls


def test_the_tables_are_built_once_and_again_if_damaged(tmp_path, builds):
    grammar.load_parser()
    assert grammar.load_parser().terminals
    assert len(builds) == 1
    [cached] = (tmp_path / "cache" / "grammar").iterdir()
    cached.write_bytes(cached.read_bytes()[:-100])
    grammar.load_parser()
    grammar.load_parser()
    assert len(builds) == 2


def test_another_user_s_entry_is_never_loaded(builds, monkeypatch):
    grammar.load_parser()
    other = os.getuid() + 1
    monkeypatch.setattr(os, "getuid", lambda: other)
    grammar.load_parser()
    assert len(builds) == 2


def test_a_cache_that_cannot_be_written_is_harmless(tmp_path, builds):
    (tmp_path / "cache").touch()
    assert grammar.load_parser().terminals


def test_the_grammar_has_no_conflict(caplog):
    with caplog.at_level("WARNING", lark.logger.name):
        lark.Lark((GRAMMAR / "rules.lark").read_text(encoding="utf-8"), debug=True, **grammar._OPTIONS)
    assert [record.getMessage() for record in caplog.records if "conflict" in record.getMessage()] == []


def test_the_grammar_has_the_keywords_of_the_table():
    assert set(filter(str.isalpha, grammar.terminals())) == set(keywords.KEYWORDS)


@pytest.mark.parametrize(
    "kind, start, opening",
    [
        ("declaration", "file", ""),
        ("statement", "statements", "if NAME : end _NEWLINE"),
        ("choice", "statements", "ask NAME :"),
        ("step", "file", "scenario TEXT :"),
    ],
)
def test_the_table_knows_which_keywords_start_each_kind_of_line(kind, start, opening):
    terminals, parser = grammar.terminals(), grammar.parser().parse_interactive(start=start)
    for word in opening.split():
        parser.feed_token(lark.Token(terminals.get(word, word), word, 0, end_pos=0))
    following = parser.accepts()
    accepted = {word for word, terminal in terminals.items() if word.isalpha() and terminal in following}
    # An assignment may start with any of these, and a variant may add a secret action.
    values = {*keywords.CONSTANTS, "self", "set", "bag", "list", "pile", "every"}
    others = {"statement": values, "declaration": {"secret"}}.get(kind, set())
    assert accepted == {*keywords.accepted_in(kind), *others}


def test_the_manual_lists_the_reserved_words():
    manual = (ROOT / "docs" / "language.md").read_text(encoding="utf-8")
    assert set(re.search(r"words are reserved:\s+`(.+?)`", manual, re.DOTALL)[1].split()) == keywords.RESERVED


def test_the_textmate_grammar_colours_every_keyword():
    repository = json.loads((GRAMMAR / "rules.tmLanguage.json").read_text(encoding="utf-8"))["repository"]
    lines = [line for path in (CORNERS, *EXAMPLES.glob("*.rules")) for line in path.read_text("utf-8").splitlines()]
    coloured = set()
    for pattern in repository["lines"]["patterns"] + repository["expression"]["patterns"]:
        scopes = {"0": pattern} if "name" in pattern else pattern.get("captures", {})
        for group, scope in scopes.items():
            if scope["name"].startswith(("keyword", "storage", "constant.language", "variable.language")):
                matches = (match for line in [*lines, 'tests of "a"'] for match in re.finditer(pattern["match"], line))
                coloured |= {word for match in matches for word in (match[int(group)] or "").split()}
    assert set(filter(str.isalpha, coloured)) == set(keywords.KEYWORDS)


@pytest.mark.parametrize("text", ['"a “b” c"', "“a # b”", "„a“", '“a"', "”a”"])
def test_the_textmate_grammar_ends_a_text_where_the_language_does(text):
    repository = json.loads((GRAMMAR / "rules.tmLanguage.json").read_text(encoding="utf-8"))["repository"]
    line = f'{text} to "me"'
    (pattern,) = (each for each in repository["text"]["patterns"] if re.match(each["begin"], line))
    assert line[: re.compile(pattern["end"]).search(line, 1).end()] == re.match(TEXT, line)[0] == text
