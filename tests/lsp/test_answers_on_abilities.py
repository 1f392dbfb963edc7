"""What an editor knows about abilities. `@` is the cursor."""

import pytest

pytest.importorskip("pygls")

from pygls.workspace import PositionCodec

from rulewright import syntax
from rulewright.diagnostics import Source
from rulewright.lsp import navigation
from rulewright.lsp.completion import completions
from rulewright.lsp.cursor import cursor_at
from rulewright.lsp.outline import outline
from rulewright.lsp.texts import Text
from rulewright.lsp.workspace import Workspace

BASE = """\
game "Base" for 2 players
kind Card:
    | name | cost | copies |
    | hut  | 1    | 2      |
    | keep | 2    | 1      |
## When it is played.
phase Card.played(me: Player)
rule Card.fame = self.cost
## A stronghold.
Card keep:
    played:
        ask me:
            action pass
phase main: keep.played(p1)
"""


def editing(text):
    before, after = ('variant "V" of "base"\n' + text).split("@")
    source = Source("v.rules", before + after + "\n")
    return Workspace({"base.rules": Source("base.rules", BASE), "v.rules": source}), cursor_at(source, len(before))


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Card @", ["hut", "hut_1"]),
        ("replace Card hut, k@", ["hut", "hut_1"]),
        ("Card hut:\n    @", ["played", "fame"]),
        ("Card hut: f@", ["played", "fame"]),
        ("Card hut:\n    fame = 1\n    p@", ["played", "fame"]),
        ("Card hut:\n    fame = self.@", ["played", "fame", "cost"]),
        ("Card hut:\n    played:\n        @", ["me", "self"]),
        ("phase p(c: Card): c.pl@(p1)", ["played"]),
        ("kind Unit: up to 2 of each c in Card\nrule r(u: Unit) = u.@", ["c", "exists", "played", "fame", "cost"]),
        ("before Card.@", ["played"]),
        ("replace rule Card.@", ["played", "fame"]),
        ('scenario "S":\n    play "@', ["pass"]),
    ],
)
def test_completion(text, first):
    assert [each.name for each in completions(*editing(text))][: len(first)] == first


@pytest.mark.parametrize(
    ("text", "signature", "doc", "line"),
    [
        ("phase p(c: Card): c.pl@ayed(p1)", "phase Card.played(me: Player)", "When it is played.", 7),
        ("effect e -> bool: return true\nafter main: let x = @e()", "effect e -> bool", "", 2),
        ("rule r = keep.fa@me", "rule Card.fame: int", "", 8),
        ("Card hut: pla@yed: end", "phase Card.played(me: Player)", "When it is played.", 7),
        ("replace Card keep: played: pla@yed(me)", "Card keep: played", "A stronghold.", 11),
        ("after Card.pla@yed: end", "phase Card.played(me: Player)", "When it is played.", 7),
        ("Card ke@ep: fame = 1", "keep: Card\n    cost = 2", "A stronghold.", 5),
        ("rule r = count(h@ut)", "hut: set of Card\n    cost = 1", "", 4),
    ],
)
def test_hover_and_definition(text, signature, doc, line):
    workspace, cursor = editing(text)
    unit = workspace.unit("v.rules")
    symbol = navigation.symbol_at(unit, cursor)
    assert (symbol.signature, symbol.doc) == (signature, doc)
    assert navigation.definition_at(workspace, unit, cursor).line == line


def test_the_outline_has_blocks_with_their_versions():
    source = Source("base.rules", BASE)
    entries = {each.name: each for each in outline(Text(source.name, BASE, PositionCodec()), syntax.parse(source)[0])}
    assert list(entries) == ["Card", "Card.played", "Card.fame", "Card keep", "main"]
    [version] = entries["Card keep"].children
    assert (version.name, version.children[0].name) == ("played", "pass")
