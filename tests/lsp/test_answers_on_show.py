"""What editors are told in a `show` line."""

import pytest

from rulewright.diagnostics import Source
from rulewright.lsp.completion import completions
from rulewright.lsp.cursor import cursor_at
from rulewright.lsp.workspace import Workspace

GAME = 'game "G" for 2 players\nstate pot: count\neach Player has purse: count\nphase main:\n'
GAME += "    for me in Player:\n        ask me:\n            action stake(amount: 1..3)\n"


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("show ", "pot"),
        ("show Player.", "purse"),
        ("show ", "main"),
        ("show main.", "stake"),
        ('show main.stake as "{me} stakes {', "amount"),
        ('show main as "You have {me.', "purse"),
        ("show pot ", "nowhere"),
        ("show pot as ", "dice"),
        ("show pot in the ", "north"),
        ("show pot as ", "tracks"),
        ("show pot ", "turned"),
        ("show pot turned ", "by"),
        ("show pot turned by ", "purse"),
        ("show pot edged ", "by"),
    ],
)
def test_each_part_is_completed(line, word):
    source = Source("game.rules", GAME + line)
    found = completions(Workspace({source.name: source}), cursor_at(source, len(source.text)))
    assert word in [symbol.name for symbol in found]


def test_a_name_leads_to_its_declaration():
    source = Source("game.rules", GAME + "show purse nowhere\n")
    references = Workspace({source.name: source}).unit(source.name).analysis.references
    (found,) = (each for each in references if each.span.start == source.text.rindex("purse"))
    assert found.definition.start == source.text.index("purse")


@pytest.mark.parametrize("name", ["main", "stake", "amount"])
def test_a_name_in_a_sentence_leads_to_its_declaration(name):
    source = Source("game.rules", GAME + 'show main.stake as "{amount}"\n')
    references = Workspace({source.name: source}).unit(source.name).analysis.references
    (found,) = (each for each in references if each.span.start == source.text.rindex(name))
    assert found.definition.start == source.text.index(name)
