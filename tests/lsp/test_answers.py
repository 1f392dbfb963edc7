"""Hovers, definitions and completion, without a connection. `@` is the cursor."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("pygls")

from unittest.mock import patch

from pygls.workspace import PositionCodec

import rulewright
from rulewright import syntax
from rulewright.analysis.builtins import BUILTINS, builtin
from rulewright.diagnostics import Source
from rulewright.lsp import navigation
from rulewright.lsp.completion import completions
from rulewright.lsp.cursor import cursor_at
from rulewright.lsp.outline import outline
from rulewright.lsp.symbols import Symbol, functions
from rulewright.lsp.texts import Text
from rulewright.lsp.workspace import Workspace
from rulewright.render.text.phrases import Wording

BASE = """\
game "Base" for 2 players
option goal: 1..9 = 3
kind Good: fish, salt
kind Boat:
    | name  | cargo | copies |
    | skiff | fish  | 2      |
state moored[1..2]: Boat?
each Player has
    goods: bag of Good
    boat: Boat?
## The boat of the first berth.
rule flagship = moored[1]
phase main:
    ask p1:
        ## Leave the harbour.
        action sail(b: Boat): p1.boat = b
"""
PLAYER = ["goods", "boat", "next", "previous", "index"]
BOAT = ["cargo", "next", "previous", "index"]
IN_PHASE = "phase extra(me: Player):\n    let wage = 2\n    "


@pytest.fixture(autouse=True)
def _no_neighbours(tmp_path, monkeypatch):
    """A file with no header is looked for in the games near it."""
    (folder := tmp_path / "far" / "away").mkdir(parents=True)
    monkeypatch.chdir(folder)


def editing(text, header='variant "V" of "base"\n'):
    before, after = (header + text).split("@")
    source = Source("v.rules", before + after + "\n")
    return Workspace({"base.rules": Source("base.rules", BASE), "v.rules": source}), cursor_at(source, len(before))


@pytest.mark.parametrize(
    ("text", "first"),
    [
        (IN_PHASE + "me.@", PLAYER),
        (IN_PHASE + "me.go@ods += fish", PLAYER),
        (IN_PHASE + "if me.boat.@", BOAT),
        (IN_PHASE + "if me.@\n        wage = 1", PLAYER),
        (IN_PHASE + "for g in me.next.@", PLAYER),
        (IN_PHASE + "wage = count({moored[1].@", BOAT),
        (IN_PHASE + "wage = first(p for p in Player if p.@)", PLAYER),
        (IN_PHASE + "wage = first(b for b in Boat).@", BOAT),
        (IN_PHASE + "wage = any(p.@", PLAYER),
        (IN_PHASE + 'say "all have {flagship.@', BOAT),
        (IN_PHASE + "me.goods += Good.@", ["fish", "salt"]),
        (IN_PHASE + "me.goods += @", ["fish", "salt", "wage", "me", "goal"]),
        (IN_PHASE + "if me.boat == sk@", ["skiff_1", "skiff_2", "wage"]),
        (IN_PHASE + "ask me:\n        action buy(b: Boat):\n            pay b.@", BOAT),
        (IN_PHASE + "ask each p in Player if p.@", PLAYER),
        (IN_PHASE + "ask each p in Player:\n        action rest: p.@", PLAYER),
        ("rule last(n: int) -> Boat? = last(n - 1).@", BOAT),
        ("after main.sail:\n    if b.@", BOAT),
        ("after @", ["main"]),
        ("replace action main.@", ["sail"]),
        ("replace rule @", ["flagship"]),
        ("set @", ["goal", "skiff_1", "skiff_2"]),
        ("set skiff.@", ["cargo", "copies"]),
        ("ru@", ["game"]),
        ('scenario "S":\n    expect asked.@', PLAYER),
        ('scenario "S":\n    given: p1.boat = @', ["skiff_1", "skiff_2"]),
        ('scenario "S":\n    play "@', ["sail"]),
    ],
)
def test_completion_puts_the_likeliest_first(text, first):
    names = [each.name for each in completions(*editing(text))]
    assert names[: len(first)] == first


@pytest.mark.parametrize("text", ["# me.@", IN_PHASE + 'say "me.@"', IN_PHASE + "wage = wage.@", "set goal = 1@"])
def test_nothing_is_offered_where_no_name_can_stand(text):
    assert completions(*editing(text)) == []


def test_the_words_that_pick_rows_are_offered_under_from():
    above = 'kind Bird from "birds.csv":\n    name = "Bird"\n    '
    assert [each.name for each in completions(*editing(above + "sk@"))] == ["skip", "keep", "join"]
    assert [each.name for each in completions(*editing(above + "skip @"))] == ["rows", "from"]


def test_a_header_offers_the_bundled_games():
    assert "pig" in [each.name for each in completions(*editing('variant "V" of "@', header=""))]


def test_a_file_with_a_broken_header_still_knows_its_own_names():
    found = completions(*editing("each Player has fame: count\nrule r(p: Player) = p.@", header="game for\n"))
    assert found[0].name == "fame"


@pytest.mark.parametrize(
    ("text", "signature", "line"),
    [
        (IN_PHASE + "wa@ge += 1", "wage: int", "    let wage = 2"),
        (IN_PHASE + "wa@ge += + (", "wage: int", "    let wage = 2"),
        (IN_PHASE + "me.bo@at = = 1", "each Player has boat: Boat?", "    boat: Boat?"),
        (IN_PHASE + "me.boat = Boat.ski@ff_2", "skiff_2: Boat\n    cargo = fish", "    | skiff | fish  | 2      |"),
        (IN_PHASE + "me.boat = flag@ship", "rule flagship: Boat?", "rule flagship = moored[1]"),
        ("replace rule flag@ship = skiff_1", "rule flagship: Boat", "rule flagship = moored[1]"),
        ("set go@al = 4", "option goal: 1..9 = 4", "option goal: 1..9 = 3"),
        ("set ski@ff.cargo = salt", "skiff: set of Boat\n    cargo = salt", "    | skiff | fish  | 2      |"),
        ("remove action main.sa@il", "action sail(b: Boat)", "        action sail(b: Boat): p1.boat = b"),
        (
            'scenario "S":\n    play "sa@il skiff_1"',
            "action sail(b: Boat)",
            "        action sail(b: Boat): p1.boat = b",
        ),
        ('scenario "S":\n    expect moo@red[1]', "state moored[1..2]: Boat?", "state moored[1..2]: Boat?"),
        ("rule r = cou@nt(Boat)", "count(collection)", None),
    ],
)
def test_what_a_name_stands_for(text, signature, line):
    workspace, cursor = editing(text)
    unit = workspace.unit("v.rules")
    assert navigation.symbol_at(unit, cursor).signature == signature
    found = navigation.definition_at(workspace, unit, cursor)
    assert (found and found.source.line(found.line)) == line


def test_a_built_in_function_needs_only_its_declaration(tmp_path):
    path = tmp_path / "game.rules"
    path.write_text('game "G" for 2 players\nstate pot: count\nphase main:\n    pot = same(pot)\n', encoding="utf-8")
    with patch.dict(BUILTINS):
        builtin("same(number)", "The number itself.", "{} as it is")(
            lambda context, call, hint: context.number(call.arguments[0])
        )
        game = rulewright.load(path)
        [assignment] = game.outline.definitions["main"].routine.body
        assert Wording(game).value(assignment.value) == "the pot as it is"
        assert Symbol("same", "function", "same(number)", "The number itself.") in functions()


@settings(max_examples=60)
@given(st.integers(0, len(BASE)), st.integers(0, 30), st.text('.("{ \n:#', max_size=2))
def test_any_half_made_edit_gets_answers(at, cut, typed):
    text = Text("base.rules", BASE[:at] + typed + BASE[at + cut :], PositionCodec())
    workspace, cursor = Workspace({text.name: text.source}), cursor_at(text.source, at + len(typed))
    symbol = navigation.symbol_at(workspace.unit(text.name), cursor)
    assert symbol is None or symbol.name == cursor.word.text
    assert all(each.name.isidentifier() for each in completions(workspace, cursor))
    for each in outline(text, syntax.parse(text.source)[0]):
        assert (
            each.name and each.range.start <= each.selection_range.start <= each.selection_range.end <= each.range.end
        )


@given(st.text("ab \r\n\u2028\u200b\U0001f3b2\u00e9\ufeff"), st.sampled_from(["utf-8", "utf-16", "utf-32"]))
def test_a_place_survives_the_way_to_the_editor_and_back(raw, encoding):
    text = Text("t", raw, PositionCodec(encoding))
    assert all(text.offset(text.position(offset)) == offset for offset in range(len(text.source.text) + 1))
